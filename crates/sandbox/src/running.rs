//! The host's side of a sandbox that runs: its machine, gateway, ports and limits. The process that made the sandbox
//! has this, or else its keeper.

use std::ffi::OsString;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use soundstage_backend::{Machine, Started};
use soundstage_gateway::trace::Sink;
use soundstage_gateway::{Config, Gateway, Receivers};
use soundstage_image::Image;
use soundstage_kit::Instance;
use soundstage_wire::message::{Ready, Setup, receive, send};
use soundstage_wire::{Incoming, Link, Open, Side};
use soundstage_workspace::Layer;
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::backend::Backend;
use crate::disk::Disk;
use crate::dotenv::{self, Cover, Dotenvs, Watch};
use crate::ports::Ports;
use crate::profile::Furniture;
use crate::proxy::{self, Proxy};
use crate::secrets::{Keys, Offer};
use crate::{Error, GUEST_DEADLINE, Options, environment, printable};

const LAST_FRAMES: Duration = Duration::from_secs(1);

/// What it takes to run commands in a sandbox, beside a link.
#[derive(Clone, Serialize, Deserialize)]
pub struct Context {
    pub(crate) directory: OsString,
    pub(crate) env: Vec<(OsString, OsString)>,
    pub(crate) has_its_limits: bool,
}

/// Dropping it ends every process inside.
pub(crate) struct Running {
    pub(crate) machine: Arc<dyn Machine>,
    pub(crate) link: Link,
    pub(crate) door: Option<UnixStream>,
    pub(crate) context: Context,
    pub(crate) gateway: Option<Arc<Gateway>>,
    pub(crate) ports: Ports,
    pub(crate) layer: Option<Layer>,
    pub(crate) notices: Vec<String>,
    keys: Mutex<Keys>,
    watch: Mutex<Watch>,
    disk: Option<Arc<Disk>>,
    /// Ends with the link.
    connections: JoinSet<()>,
    /// The watch on the disk, and the clones' timers and webhooks.
    background: JoinSet<()>,
    _image: Option<Image>,
    _proxy: Option<Proxy>,
    _furniture: Furniture,
}

impl Running {
    /// The sandbox ends with the thread that calls this, at the latest.
    pub(crate) async fn start(
        options: &Options,
        folder: Option<&Path>,
        lasting: bool,
        clones: &[Instance],
        sink: Option<Sink>,
    ) -> Result<Self, Error> {
        let is_local = matches!(options.backend, Some(Backend::Local));
        let mut ports = Ports::bind(&options.ports, is_local).await?;
        let dotenvs = Dotenvs::find(options, folder.filter(|_| lasting));
        let (network, keys) = (&options.network, Keys::gather(options, &dotenvs, clones));
        let config = network.policy().filter(|_| !is_local || options.is_proxied).map(|policy| {
            let (routes, clones) = (network.routes.clone(), clones.to_vec());
            Config { routes, clones, policy, is_detailed: options.has_detailed_trace, sink }
        });
        let gateway = config.map(Gateway::new).transpose()?.map(Arc::new);
        gateway.iter().for_each(|gateway| gateway.set_keys(keys.all.clone()));

        let authorities = gateway.as_ref().map(|gateway| gateway.authorities()).unwrap_or_default();
        let cover =
            Cover::plan(options, &dotenvs, &mut |name, value| dotenv::given(options, &keys, clones, name, value))?;
        folder.filter(|_| lasting).map_or(Ok(()), |folder| cover.remember(options, folder))?;
        let mut watch = Watch::new(options, &cover);
        let _furniture = options.furniture()?;
        let (started, _image) = options.start_guest(folder, lasting, &authorities, &cover, &_furniture)?;
        let Started { stream, door, machine, setup, layer, directory, mut env, mut notices, unlimited } = started;
        let has_its_limits = unlimited.is_none();
        notices.extend(unlimited.into_iter().chain(cover.notices).chain(network.notices()));
        if is_local || layer.as_ref().is_some_and(Layer::is_copy) {
            watch.only_mounts();
        }
        let proxy = match gateway.clone().filter(|_| is_local) {
            Some(gateway) => Some(Proxy::start(gateway).await?),
            None => None,
        };
        notices.extend(proxy.iter().map(|_| proxy::NOTICE.to_owned()));
        let is_caught = gateway.is_some() && !is_local;
        let [host_ports, allowed_ports] =
            [true, false].map(|hosts| if is_caught { network.ports(hosts) } else { Vec::new() });
        let logins = environment::logins(options, &env, clones, &keys);
        let setup = Setup { network: is_caught, host_ports, allowed_ports, logins, ..setup };
        let greeting = timeout(GUEST_DEADLINE, greet(stream, setup)).await;
        let (link, incoming, ready) = greeting
            .map_err(|_| Error::Setup("the guest did not answer".into()))?
            .map_err(|error| machine.failure().map_or(error.into(), Error::Setup))?;
        match ready {
            Ready::Yes => {}
            Ready::OnlyPorts(ports) => notices.push(format!(
                "this kernel cannot redirect connections with nftables, so the sandbox can connect out only to ports {ports:?}, and its own \
                 servers cannot use those"
            )),
            Ready::Failed(reason) => return Err(Error::Setup(printable(&reason))),
        }
        for (wanted, bound) in options.ports.iter().zip(&ports.bound) {
            notices.extend(
                (wanted.host == 0).then(|| format!("port {} is published at 127.0.0.1:{}", bound.sandbox, bound.host)),
            );
        }
        for path in options.writable().iter().filter(|_| options.copy_on_write) {
            notices.push(format!(
                "copy-on-write covers only the workspace, so writes to {} reach the host",
                path.display()
            ));
        }

        env.extend(environment::variables(is_caught, clones).chain(proxy.iter().flat_map(Proxy::variables)));
        env.extend(options.variables_in_home(&env));
        env.extend(keys.variables().chain(options.env.iter().cloned()));
        let machine = Arc::<dyn Machine>::from(machine);
        let disk = options.disk.zip(folder).map(|(limit, folder)| Disk::new(machine.clone(), folder, limit));
        let (mut connections, mut background) = (JoinSet::new(), JoinSet::new());
        connections.spawn(serve_connections(gateway.clone(), incoming));
        disk.iter().for_each(|disk| _ = background.spawn(disk.clone().watch()));
        clones.iter().for_each(|clone| clone.set_faults(&options.faults));
        gateway
            .iter()
            .for_each(|gateway| _ = background.spawn(gateway.clone().run_clones(Receivers::Inside(link.clone()))));
        ports.serve(&link);
        let context = Context { directory: PathBuf::into_os_string(directory), env, has_its_limits };
        Ok(Self {
            machine,
            link,
            door,
            context,
            gateway,
            ports,
            layer,
            notices,
            keys: keys.into(),
            watch: watch.into(),
            disk,
            connections,
            background,
            _image,
            _proxy: proxy,
            _furniture,
        })
    }

    /// Takes a caller's values for the secrets, and says which are still missing.
    pub(crate) fn offer(&self, offers: Vec<Offer>) -> Vec<String> {
        let mut keys = self.keys.lock().unwrap_or_else(PoisonError::into_inner);
        if keys.accept(offers) {
            self.gateway.iter().for_each(|gateway| gateway.set_keys(keys.all.clone()));
        }
        keys.notices().collect()
    }

    /// What the gateway has refused since the last call.
    pub(crate) fn take_refusals(&self) -> Vec<String> {
        self.gateway.iter().flat_map(|gateway| gateway.take_notices()).collect()
    }

    pub(crate) fn watch(&self) -> MutexGuard<'_, Watch> {
        self.watch.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Why the sandbox has been stopped, if it is over its disk limit.
    pub(crate) fn check_disk(&self) -> impl Future<Output = Option<String>> + use<> {
        let disk = self.disk.clone();
        async move { disk?.check().await }
    }

    /// Ends every process inside, and waits for that.
    pub(crate) async fn stop(&mut self) {
        // First, or a webhook that is under way would count as failed.
        self.background.abort_all();
        self.machine.kill();
        // The link ends by itself once what the guest last sent has been read, and the trace needs that.
        let _ = timeout(LAST_FRAMES, self.connections.join_next()).await;
        self.link.close();
        self.ports.close().await;
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.machine.kill();
    }
}

pub(crate) async fn link_over(stream: UnixStream) -> Result<(Link, Incoming), soundstage_wire::Error> {
    stream.set_nonblocking(true)?;
    let (reader, writer) = tokio::net::UnixStream::from_std(stream)?.into_split();
    soundstage_wire::connect(reader, writer, Side::Host).await
}

async fn greet(stream: UnixStream, setup: Setup) -> Result<(Link, Incoming, Ready), soundstage_wire::Error> {
    let (link, incoming) = link_over(stream).await?;
    let mut stream = link.open(&Open::Setup);
    send(&mut stream, &setup).await?;
    let ready = receive(&mut stream).await?;
    Ok((link, incoming, ready))
}

/// A connection is the only thing that the guest may ask of the host. They all end with the link.
pub(crate) async fn serve_connections(gateway: Option<Arc<Gateway>>, mut incoming: Incoming) {
    let mut connections = JoinSet::new();
    while let Some((open, stream)) = incoming.recv().await {
        if let (Open::Connection { host, port }, Some(gateway)) = (open, &gateway) {
            connections.spawn(gateway.clone().serve(host, port, stream));
        }
        while connections.try_join_next().is_some() {}
    }
    // Connections that have only just arrived get their turn to enter the trace.
    tokio::task::yield_now().await;
    connections.shutdown().await;
}
