//! A sandbox's network. Every connection that the workload makes arrives here, and goes to a clone, to the real host
//! untouched, or nowhere. The gateway knows no particular service, and believes nothing that the guest tells it.

mod address;
mod answer;
mod authority;
mod host;
mod policy;
mod recorder;
mod roots;
mod terminate;
pub mod trace;
mod upstream;

use std::sync::Arc;

use soundstage_kit::Instance;
use soundstage_wire::{Stream, relay};
use tokio::sync::Semaphore;

use crate::answer::Answer;
use crate::authority::Authority;
pub use crate::host::{Host, InvalidHost};
pub use crate::policy::Policy;
use crate::policy::Refusal;
use crate::recorder::Recorder;
use crate::trace::{Outcome, Trace};
use crate::upstream::Unreached;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot make a certificate: {0}")]
    Certificate(#[from] rcgen::Error),
    #[error("cannot set up TLS: {0}")]
    Tls(#[from] rustls::Error),
}

pub struct Gateway {
    policy: Policy,
    clones: Vec<Instance>,
    authority: Authority,
    recorder: Recorder,
    uploads: Semaphore,
}

impl Gateway {
    pub fn new(policy: Policy, clones: Vec<Instance>, lasting: bool) -> Result<Self, Error> {
        let uploads = Semaphore::new(answer::MAX_UPLOADS);
        Ok(Self { policy, clones, authority: Authority::new(lasting)?, recorder: Recorder::new(), uploads })
    }

    /// What the sandbox should trust, in PEM: our authority, and the host's own for what passes through.
    pub fn authorities(&self) -> Vec<u8> {
        let mut store = roots::of_host();
        store.splice(..0, self.authority.certificate().bytes());
        store
    }

    pub fn trace(&self) -> Trace {
        self.recorder.trace_since(0)
    }

    /// Where the trace has got to.
    pub fn mark(&self) -> usize {
        self.recorder.mark()
    }

    pub fn trace_since(&self, mark: usize) -> Trace {
        self.recorder.trace_since(mark)
    }

    /// Empties the trace.
    pub fn forget(&self) {
        self.recorder.forget();
    }

    /// Serves one of the workload's connections to its end.
    pub async fn serve(self: Arc<Self>, host: String, port: u16, stream: Stream) {
        let host = match host.parse::<Host>() {
            Ok(host) => host,
            Err(error) => {
                self.recorder.connection(host.escape_default(), port, Outcome::Refused, Some(error.to_string()));
                return;
            }
        };
        let clone = self.clone_for(&host).cloned();
        if let (Some(clone), 80 | 443) = (&clone, port) {
            return terminate::serve(self, host, port, stream, Answer::Clone(clone.clone())).await;
        }

        // Entered before the wait for a lookup, which the sandbox may not outlast.
        let entry = self.recorder.connection(&host, port, Outcome::Failed, Some("the sandbox ended first".into()));
        let dialled =
            match clone.map_or(self.policy.check(&host), |clone| Err(Refusal::ClonedPort(clone.service().name()))) {
                Ok(()) => upstream::dial(&host, port).await,
                Err(refusal) => Err(Unreached::Refused(refusal)),
            };
        match dialled {
            Ok(socket) => {
                self.recorder.conclude(entry, Outcome::Passed, None);
                let _ = relay(stream, socket).await;
            }
            // Dropping the stream resets the connection, which is what a client expects of a dead host.
            Err(Unreached::Failed(reason)) => self.recorder.conclude(entry, Outcome::Failed, Some(reason)),
            Err(Unreached::Refused(refusal)) => {
                self.recorder.conclude(entry, Outcome::Refused, Some(refusal.to_string()));
                terminate::serve(self, host, port, stream, Answer::Refusal { refusal, entry }).await;
            }
        }
    }

    fn clone_for(&self, host: &Host) -> Option<&Instance> {
        let name = host.name()?;
        self.clones.iter().find(|clone| clone.answers(name))
    }
}
