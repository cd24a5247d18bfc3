//! A sandbox's life: started, given commands, and stopped.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use soundstage_backend::layer::{Changes, Layer};
use soundstage_backend::{Spec, Started, native};
use soundstage_gateway::Gateway;
use soundstage_gateway::trace::Trace;
use soundstage_kit::{Clock, Instance};
use soundstage_wire::message::{self, Ready, receive};
use soundstage_wire::{Incoming, Link, Open, Side};
use tokio::net::UnixStream;
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::timeout;

use crate::{Command, Error, Options, Process, environment, printable};

/// How long the guest may take to get ready, or to start a command.
const GUEST_DEADLINE: Duration = Duration::from_secs(30);
const LAST_FRAMES: Duration = Duration::from_secs(1);

/// Dropping it ends every process inside.
pub struct Sandbox {
    // Fields drop in order, and the layer can be removed only once the machine has stopped writing to it.
    machine: Box<dyn Send + Sync>,
    layer: Option<Layer>,
    link: Link,
    gateway: Option<(Arc<Gateway>, JoinHandle<()>)>,
    clones: Vec<Instance>,
    directory: PathBuf,
    env: Vec<(OsString, OsString)>,
    notices: Vec<String>,
}

/// What remains of a sandbox in which nothing runs any more.
pub struct Stopped {
    pub clones: Vec<Instance>,
    pub trace: Trace,
    layer: Option<Layer>,
}

impl Sandbox {
    /// The sandbox ends with the thread that calls this, at the latest.
    pub async fn start(options: &Options) -> Result<Self, Error> {
        let clones: Vec<Instance> = options.clones.iter().map(|blueprint| blueprint.start(Clock::wall())).collect();
        let gateway = options.network.clone().map(|policy| Gateway::new(policy, clones.clone())).transpose()?;

        let Started { stream, machine, layer, directory, mut env, mut notices } =
            start_guest(options, gateway.as_ref())?;
        let greeting = timeout(GUEST_DEADLINE, greet(stream, gateway.is_some())).await;
        let (link, incoming, ready) = greeting.map_err(|_| Error::Setup("the guest did not answer".into()))??;
        match ready {
            Ready::Yes => {}
            Ready::OnlyPorts(ports) => notices.push(format!(
                "this kernel lacks nftables' tproxy, so the sandbox can connect out only to ports {ports:?}, and its own \
                 servers cannot use those"
            )),
            Ready::Failed(reason) => return Err(Error::Setup(printable(&reason))),
        }
        notices.extend(options.workspace.notice());

        env.extend(environment::variables(gateway.is_some(), &clones));
        env.extend(options.env.iter().cloned());
        let gateway =
            gateway.map(Arc::new).map(|gateway| (gateway.clone(), tokio::spawn(serve_connections(gateway, incoming))));
        Ok(Self { machine, layer, link, gateway, clones, directory, env, notices })
    }

    /// Whatever is weaker, slower or other than the user would assume. A front end must show these.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    pub async fn spawn(&self, command: Command) -> Result<Process, Error> {
        let Command { argv, env, terminal, merge_output } = command;
        let term = terminal.map(|_| ("TERM".into(), "xterm-256color".into()));
        let env = term.into_iter().chain(self.env.iter().cloned()).chain(env).collect();
        let command = message::Command { argv, env, directory: self.directory.clone().into(), terminal, merge_output };
        let started = timeout(GUEST_DEADLINE, Process::start(&self.link, &command)).await;
        started.map_err(|_| Error::Setup("the guest did not start the command".into()))?
    }

    /// Ends every process inside, and waits for that.
    pub async fn stop(self) -> Stopped {
        drop(self.machine);
        let mut trace = Trace::default();
        if let Some((gateway, connections)) = self.gateway {
            // The link ends by itself once what the guest last sent has been read, and the trace needs that.
            let _ = timeout(LAST_FRAMES, connections).await;
            trace = gateway.trace();
        }
        self.link.close();
        Stopped { clones: self.clones, trace, layer: self.layer }
    }
}

impl Stopped {
    /// What changed in a copy-on-write workspace.
    pub fn changes(&self) -> Changes {
        self.layer.as_ref().map(Layer::changes).unwrap_or_default()
    }
}

fn start_guest(options: &Options, gateway: Option<&Gateway>) -> Result<Started, Error> {
    let (state, workspace) = (options.state_folder(), options.workspace.folder());
    let layers = state.join("layers");
    if options.copy_on_write {
        // Made now, or it would be missing from what is hidden.
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&layers);
        made.map_err(|source| Error::State { path: state.clone(), source })?;
    }
    let hidden = options.hidden.iter().chain([&state]).filter_map(|path| path.canonicalize().ok());
    let hidden: BTreeSet<_> =
        hidden.filter(|path| !workspace.is_some_and(|workspace| workspace.starts_with(path))).collect();
    Ok(native::start(&Spec {
        host: &options.host,
        workspace,
        layers: options.copy_on_write.then_some(&layers),
        hidden: &Vec::from_iter(hidden),
        authorities: &gateway.map(Gateway::authorities).unwrap_or_default(),
    })?)
}

async fn greet(
    stream: std::os::unix::net::UnixStream,
    network: bool,
) -> Result<(Link, Incoming, Ready), soundstage_wire::Error> {
    stream.set_nonblocking(true)?;
    let (reader, writer) = UnixStream::from_std(stream)?.into_split();
    let (link, incoming) = soundstage_wire::connect(reader, writer, Side::Host).await?;
    let ready = receive(&mut link.open(&Open::Setup { network })).await?;
    Ok((link, incoming, ready))
}

/// A connection is the only thing that the guest may ask of the host. They all end with the link.
async fn serve_connections(gateway: Arc<Gateway>, mut incoming: Incoming) {
    let mut connections = JoinSet::new();
    while let Some((open, stream)) = incoming.recv().await {
        if let Open::Connection { host, port } = open {
            connections.spawn(gateway.clone().serve(host, port, stream));
        }
        while connections.try_join_next().is_some() {}
    }
    // Connections that have only just arrived get their turn to enter the trace.
    tokio::task::yield_now().await;
    connections.shutdown().await;
}
