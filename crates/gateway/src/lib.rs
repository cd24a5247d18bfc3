//! A sandbox's network. Every connection that the workload makes arrives here, and goes to a clone, to a server of the
//! user's, to the real host, or nowhere. The gateway knows no particular service, and believes nothing that the guest
//! tells it.

/// Stores a type as the text that the user would write.
macro_rules! stored_as_text {
    ($type:ty) => {
        impl From<$type> for String {
            fn from(value: $type) -> Self {
                value.to_string()
            }
        }

        impl TryFrom<String> for $type {
            type Error = &'static str;

            fn try_from(text: String) -> Result<Self, Self::Error> {
                text.parse()
            }
        }
    };
}

mod address;
mod authority;
mod cloned;
mod connection;
mod host;
mod notices;
mod opening;
mod policy;
mod roots;
mod route;
mod secret;
mod site;
pub mod standalone;
mod tally;
pub mod trace;
mod upstream;

use std::sync::{Arc, Mutex, PoisonError};

use soundstage_kit::Instance;
use soundstage_wire::Stream;
use tokio::sync::{Notify, Semaphore};

use crate::authority::Authority;
pub use crate::cloned::Receivers;
use crate::cloned::{Desk, Slot};
use crate::connection::Connection;
pub use crate::host::{Host, InvalidHost};
use crate::notices::Notices;
use crate::opening::Peeked;
use crate::policy::Refusal;
pub use crate::policy::{Fence, Policy, Rule};
pub use crate::route::Route;
use crate::secret::Keyring;
pub use crate::secret::{Grant, Key, Secret};
pub use crate::tally::{Contact, Refused, Tally};
use crate::trace::{Draft, Outcome, Recorder, Sink, Trace};
pub use crate::upstream::tls::verifier;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot make a certificate: {0}")]
    Certificate(#[from] rcgen::Error),
    #[error("cannot set up TLS: {0}")]
    Tls(#[from] rustls::Error),
    #[error("the system gives no random numbers")]
    Random,
}

/// A route comes before a clone, and a clone before the policy.
pub struct Config {
    pub routes: Vec<Route>,
    pub clones: Vec<Instance>,
    pub policy: Policy,
    /// The trace also has headers, responses, and the requests that went to real hosts.
    pub is_detailed: bool,
    pub sink: Option<Sink>,
}

pub struct Gateway {
    routes: Vec<Route>,
    clones: Vec<Slot>,
    policy: Mutex<Arc<Policy>>,
    widened: Notify,
    tally: Tally,
    keyring: Mutex<Arc<Keyring>>,
    authority: Authority,
    recorder: Arc<Recorder>,
    notices: Notices,
    desk: Desk,
    uploads: Arc<Semaphore>,
    requests: Arc<Semaphore>,
}

impl Gateway {
    pub fn new(Config { routes, clones, policy, is_detailed, sink }: Config) -> Result<Self, Error> {
        Ok(Self {
            routes,
            clones: clones.into_iter().map(Slot::new).collect(),
            policy: Mutex::new(policy.into()),
            widened: Notify::new(),
            tally: Tally::default(),
            keyring: Mutex::default(),
            authority: Authority::new()?,
            recorder: Arc::new(Recorder::new(is_detailed, sink)),
            notices: Notices::default(),
            desk: Desk::new(),
            uploads: Arc::new(Semaphore::new(site::MAX_UPLOADS)),
            requests: Arc::new(Semaphore::new(site::MAX_REQUESTS)),
        })
    }

    /// What the sandbox should trust, in PEM: our authority, and the host's own for what passes through.
    pub fn authorities(&self) -> Vec<u8> {
        let mut store = roots::of_host();
        store.splice(..0, self.authority.certificate().bytes());
        store
    }

    /// These replace the keys that it had.
    pub fn set_keys(&self, keys: Vec<Key>) {
        *self.keyring.lock().unwrap_or_else(PoisonError::into_inner) = Arc::new(Keyring::new(keys));
    }

    /// Adds allowances, which [`Policy::check_widening`] has passed.
    pub fn widen(&self, rules: Vec<Rule>) {
        Arc::make_mut(&mut self.policy.lock().unwrap_or_else(PoisonError::into_inner)).allow.extend(rules);
        self.widened.notify_waiters();
    }

    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    /// What was refused or went wrong since the last call. A front end must show these.
    pub fn take_notices(&self) -> Vec<String> {
        self.notices.take()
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
        match host.parse::<Host>() {
            Ok(host) => {
                Connection { gateway: self, host, port, client: Peeked::new(stream), draft: None }.serve().await
            }
            Err(error) => {
                Draft::new(&self.recorder, host.escape_default(), port)
                    .conclude(Outcome::Refused, Some(error.to_string()));
            }
        }
    }

    fn clone_at(&self, host: &Host) -> Option<&Slot> {
        host.name().and_then(|name| self.clones.iter().find(|slot| slot.get().answers(name)))
    }

    fn clone_called(&self, name: &str) -> Option<&Slot> {
        self.clones.iter().find(|slot| slot.get().service().name() == name)
    }

    fn policy(&self) -> Arc<Policy> {
        self.policy.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn keyring(&self) -> Arc<Keyring> {
        self.keyring.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Tells the user of a refusal, and gives its reason.
    fn tell_of(&self, refusal: &Refusal, host: &Host, port: u16) -> String {
        let reason = refusal.explain(host, port);
        self.notices.add(format!("refused {}:{port}: {reason}", host.bracketed()));
        let refused = Refused { reason: refusal.to_string(), rule: refusal.remedy(host, port) };
        self.tally.add(host.bracketed(), port, Some(refused));
        reason
    }
}
