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
    pub fn new(policy: Policy, clones: Vec<Instance>) -> Result<Self, Error> {
        let uploads = Semaphore::new(answer::MAX_UPLOADS);
        Ok(Self { policy, clones, authority: Authority::new()?, recorder: Recorder::new(), uploads })
    }

    /// What the sandbox should trust, in PEM: our authority, and the host's own for what passes through.
    pub fn authorities(&self) -> Vec<u8> {
        [self.authority.certificate(), &roots::of_host()].concat().into_bytes()
    }

    pub fn trace(&self) -> Trace {
        self.recorder.trace()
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
        let refusal = match (self.clone_for(&host), self.policy.check(&host)) {
            (Some(clone), _) if [80, 443].contains(&port) => {
                let answer = Answer::Clone(clone.clone());
                return terminate::serve(self, host, port, stream, answer).await;
            }
            (Some(clone), _) => Refusal::ClonedPort(clone.service().name()),
            (None, Err(refusal)) => refusal,
            (None, Ok(())) => match upstream::dial(&host, port).await {
                Ok(socket) => {
                    self.recorder.connection(&host, port, Outcome::Passed, None);
                    return drop(relay(stream, socket).await);
                }
                // Dropping the stream resets the connection, which is what a client expects of a dead host.
                Err(Unreached::Failed(reason)) => {
                    self.recorder.connection(&host, port, Outcome::Failed, Some(reason));
                    return;
                }
                Err(Unreached::Refused(refusal)) => refusal,
            },
        };
        let entry = self.recorder.connection(&host, port, Outcome::Refused, Some(refusal.to_string()));
        terminate::serve(self, host, port, stream, Answer::Refusal { refusal, entry }).await;
    }

    fn clone_for(&self, host: &Host) -> Option<&Instance> {
        let name = host.name()?;
        self.clones.iter().find(|clone| clone.answers(name))
    }
}
