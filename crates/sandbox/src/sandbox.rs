//! The handle on a sandbox: started or joined, given commands, and stopped or left.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use serde::{Deserialize, Serialize};
use soundstage_backend::Scratch;
use soundstage_gateway::Contact;
use soundstage_gateway::trace::Trace;
use soundstage_kit::{History, Instance, Service};
use soundstage_wire::{Link, Open, Stream, message};
use soundstage_workspace::{Changes, Layer};
use tokio::time::timeout;

use crate::backend::Watcher;
use crate::named::Visit;
use crate::passing::Passing;
use crate::remote::Stay;
use crate::running::Context;
use crate::{Command, Error, GUEST_DEADLINE, Options, Process, Settings};

/// Dropping it ends its commands, and the sandbox too unless that is named.
pub struct Sandbox {
    pub(crate) link: Link,
    pub(crate) context: Context,
    pub(crate) notices: Vec<String>,
    pub(crate) holder: Holder,
}

pub(crate) enum Holder {
    Here(Box<Passing>),
    Keeper(Box<Visit>),
    Daemon(Box<Stay>),
}

/// What the host found once the commands had ended.
#[derive(Default, Serialize, Deserialize)]
pub struct Review {
    /// A front end must show these.
    pub notices: Vec<String>,
    /// The kernel killed a process for lack of memory.
    pub out_of_memory: bool,
    /// Why the sandbox was stopped, if it outgrew its disk limit.
    pub over_disk: Option<String>,
    /// What we failed to do at the end.
    pub failure: Option<String>,
    /// The hosts that were reached and refused, in a named sandbox that has a profile.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub contacts: Vec<Contact>,
}

/// What remains of a sandbox. Of a named one, that is only the review and the trace.
#[derive(Default)]
pub struct Stopped {
    pub(crate) clones: Vec<Instance>,
    /// Of the clones that a daemon had.
    pub(crate) reported: Vec<(&'static dyn Service, History)>,
    pub trace: Trace,
    pub review: Review,
    pub(crate) layer: Option<Layer>,
    pub(crate) _scratch: Option<Scratch>,
}

impl Sandbox {
    /// A sandbox with no name. It ends with the thread that calls this, at the latest.
    pub async fn start(options: Options, progress: Watcher<'_>) -> Result<Self, Error> {
        if let Some(order) = options.order.clone() {
            return Box::pin(Stay::create(&order, options, None)).await;
        }
        let mut passing = Box::new(Passing::start(options, progress).await?);
        let running = &mut passing.running;
        let (link, context, notices) =
            (running.link.clone(), running.context.clone(), std::mem::take(&mut running.notices));
        Ok(Self { link, context, notices, holder: Holder::Here(passing) })
    }

    /// Whatever is weaker, slower or other than the user would assume. A front end must show these.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    /// What a command finds in its environment.
    pub fn variable(&self, name: &str) -> Option<&OsStr> {
        self.context.env.iter().rfind(|(own, _)| own == name).map(|(_, value)| value.as_os_str())
    }

    pub fn memory_limit(&self) -> Option<u64> {
        self.options().limits.memory.map(|limit| limit.value)
    }

    pub fn options(&self) -> &Options {
        match &self.holder {
            Holder::Here(passing) => &passing.options,
            Holder::Keeper(visit) => &visit.options,
            Holder::Daemon(stay) => &stay.options,
        }
    }

    pub async fn spawn(&self, command: Command) -> Result<Process, Error> {
        let started = timeout(GUEST_DEADLINE, Process::start(&self.link, &self.complete(command))).await;
        started.map_err(|_| Error::Setup("the guest did not start the command".into()))?
    }

    pub(crate) fn complete(&self, command: Command) -> message::Command {
        let Command { argv, env, directory, terminal, merge_output, may_stop } = command;
        let term = terminal.map(|_| (OsString::from("TERM"), "xterm-256color".into()));
        let env = term.into_iter().chain(self.context.env.iter().cloned()).chain(env).collect();
        let directory = directory.map_or_else(|| self.directory().into(), |below| self.directory().join(below));
        message::Command { argv, env, directory: directory.into(), terminal, merge_output, may_stop }
    }

    /// Where commands run, as the sandbox sees it.
    pub fn directory(&self) -> &Path {
        Path::new(&self.context.directory)
    }

    /// A connection to a port on the sandbox's loopback. If nothing listens there, its first read fails.
    pub fn connect(&self, port: u16) -> Stream {
        self.link.open(&Open::Port(port))
    }

    /// For a process elsewhere: what it takes to run commands, and the bytes of a link of its own.
    pub fn share(&self) -> (Context, Stream) {
        (self.context.clone(), self.link.open(&Open::Link))
    }

    /// As with any shell, a command runs where its caller stands.
    pub(crate) fn stand_with_the_caller(&mut self, given: &Settings) {
        let here = std::env::current_dir().ok().filter(|_| given.workspace.is_none());
        let below = here.as_deref().zip(self.options().workspace()).and_then(|(here, top)| here.strip_prefix(top).ok());
        if let Some(below) = below.filter(|below| below.file_name().is_some()) {
            self.context.directory = self.directory().join(below).into();
        }
    }

    /// Ends every process inside, and waits for that. A named sandbox is only left, and goes on.
    pub async fn stop(self) -> Stopped {
        let fetched = if let Holder::Daemon(stay) = &self.holder { stay.fetch(&self).await } else { Ok(Vec::new()) };
        match self.holder {
            Holder::Here(passing) => passing.stop().await,
            Holder::Keeper(visit) => {
                self.link.close();
                visit.leave().await
            }
            Holder::Daemon(stay) => {
                self.link.close();
                stay.leave(fetched).await
            }
        }
    }
}

impl Stopped {
    /// What happened in each clone.
    pub fn histories(&mut self) -> Vec<(&'static dyn Service, History)> {
        self.clones.iter().map(|clone| (clone.service(), clone.history())).chain(self.reported.drain(..)).collect()
    }

    /// What changed in a copy-on-write workspace.
    pub fn changes(&self) -> Changes {
        self.layer.as_ref().map(Layer::changes).unwrap_or_default()
    }
}
