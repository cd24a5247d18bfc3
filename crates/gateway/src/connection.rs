//! Decides where one of the workload's connections goes, and takes it there.

use std::sync::Arc;
use std::time::Duration;

use soundstage_wire::{Stream, relay};
use tokio::io::AsyncWriteExt;

use crate::cloned::Slot;
use crate::opening::{Opening, Peeked};
use crate::policy::{Access, Refusal};
use crate::site::{Answer, Destination, Forwarder, IDLE_DEADLINE, Site};
use crate::trace::{Draft, Outcome};
use crate::upstream::{self, Socket, Unreached};
use crate::{Gateway, Host, Route};

/// SSH, mail and the like. Their clients would wait in vain for a greeting, so they are reset at once.
const SERVER_SPEAKS_FIRST: &[u16] = &[21, 22, 23, 25, 110, 143, 587, 3306, 5900];

enum Plan {
    Route(Route),
    Clone(Slot),
    Refuse(Refusal),
    Reach(Access),
}

pub(crate) struct Connection {
    pub(crate) gateway: Arc<Gateway>,
    pub(crate) host: Host,
    pub(crate) port: u16,
    pub(crate) client: Peeked<Stream>,
    /// Its entry in the trace, which its first request takes over.
    pub(crate) draft: Option<Draft>,
}

impl Connection {
    pub(crate) async fn serve(self) {
        // The client may mean another host than it dialled, and is believed once.
        if let Some(renamed) = self.follow_plan(true).await {
            renamed.follow_plan(false).await;
        }
    }

    async fn follow_plan(mut self, is_as_dialled: bool) -> Option<Self> {
        match self.plan(&self.host) {
            Plan::Reach(access) if is_as_dialled => return self.reach(access).await,
            // Dialling the name would send the request somewhere that the client did not choose.
            Plan::Reach(_) => self.refuse(Refusal::Disguised).await,
            Plan::Refuse(refusal) => self.refuse(refusal).await,
            Plan::Clone(clone) => {
                let opening = self.client.opening_within(IDLE_DEADLINE).await;
                Site::serve(self, opening, Answer::Clone(clone)).await;
            }
            Plan::Route(route) => {
                let opening = self.client.opening_within(IDLE_DEADLINE).await;
                self.forward(opening, Destination::Route(route), None).await;
            }
        }
        None
    }

    fn plan(&self, host: &Host) -> Plan {
        let (routes, policy) = (&self.gateway.routes, self.gateway.policy());
        match (Route::find(routes, host, self.port), self.gateway.clone_at(host), self.port) {
            (Some(route), ..) => Plan::Route(route.clone()),
            (_, Some(clone), 80 | 443) => Plan::Clone(clone.clone()),
            (_, Some(clone), _) => Plan::Refuse(Refusal::ClonedPort(clone.get().service().name())),
            _ => policy.connection(host, self.port).map_or_else(Plan::Refuse, Plan::Reach),
        }
    }

    fn draft(&mut self) -> &mut Draft {
        self.draft.get_or_insert_with(|| Draft::new(&self.gateway.recorder, &self.host, self.port))
    }

    fn conclude(&mut self, outcome: Outcome, reason: Option<String>) {
        self.draft().conclude(outcome, reason);
        self.draft().publish();
    }

    /// Dropping the stream resets the connection, which is what a client expects of a dead host.
    async fn reach(mut self, access: Access) -> Option<Self> {
        self.draft().publish();
        let has_secret = self.gateway.keyring().has_any_for(&self.host, self.port);
        let mut socket =
            match upstream::dial(&self.host, self.port, self.port == 80, Some(&self.gateway.policy())).await {
                Ok(socket) => socket,
                Err(unreached) => {
                    self.fail(unreached).await;
                    return None;
                }
            };
        self.conclude(Outcome::Passed, None);
        let opening = tokio::select! {
            biased;
            () = self.client.speaks() => self.client.opening().await,
            () = socket.io.speaks() => Opening::Nothing,
        };
        if let Some(name) = opening.name().filter(|name| self.yields_to(name)) {
            (self.draft().entry.host, self.host) = (name.to_string(), name.clone());
            self.conclude(Outcome::Failed, Some("the client sent no request".into()));
            return Some(self);
        }

        let may_swap = opening.may_be_https() || opening.is_plain_http() && self.host.is_localhost();
        match opening {
            // The client has only tried the port, or the server has tired of waiting.
            Opening::Nothing if socket.io.ahead().is_empty() && access == Access::ByRequest => {}
            Opening::Garbled if self.gateway.policy().refuses_names() && !self.host.is_localhost() => {
                self.refuse_after(opening, Refusal::Garbled).await;
            }
            _ if access == Access::ByRequest && !opening.is_plain_http() && !opening.may_be_https() => {
                let refusal = self.gateway.policy().unread(&self.host, self.port);
                self.refuse_after(opening, refusal).await;
            }
            _ if access == Access::ByRequest || has_secret && may_swap || socket.forwarder.is_some() => {
                self.forward(opening, Destination::Real(access), Some(socket)).await;
            }
            _ => self.pass(socket).await,
        }
        None
    }

    /// An address, or another name for it, must not be a way round what is said of a host.
    fn yields_to(&self, name: &Host) -> bool {
        match self.plan(name) {
            _ if *name == self.host || self.host.is_localhost() => false,
            // Whoever allows an address allows whatever is served there.
            Plan::Refuse(Refusal::Closed) => self.host.name().is_some(),
            Plan::Reach(Access::Whole) => false,
            _ => true,
        }
    }

    async fn pass(self, mut socket: Socket) {
        let Self { gateway, host, port, client, draft } = self;
        drop(draft);
        gateway.tally.add(host.bracketed(), port, None);
        if let Some(name) = gateway.keyring().spot(client.ahead()) {
            gateway.notices.add(format!(
                "{host}:{port} got only the placeholder of {name}: the real value goes over HTTPS, or to an allowed \
                 port of localhost, and only to the hosts that --secret names"
            ));
        }
        let (ahead, stream) = client.into_parts();
        if socket.io.write_all(&ahead).await.and(socket.io.flush().await).is_ok() {
            let _ = relay(stream, socket.io).await;
        }
    }

    async fn forward(mut self, opening: Opening, destination: Destination, socket: Option<Socket>) {
        if opening != Opening::Nothing {
            self.conclude(destination.outcome(), None);
            let forwarder = Forwarder::open(&self, &opening, destination, socket).await;
            Site::serve(self, opening, Answer::Forward(forwarder)).await;
        }
    }

    async fn fail(mut self, unreached: Unreached) {
        match unreached {
            Unreached::Refused(refusal) => self.refuse(refusal).await,
            Unreached::Failed(reason) => {
                // These are the user's to mend.
                if self.host.is_localhost() || reason.contains("_PROXY") {
                    self.gateway.notices.add(format!("{}:{} was out of reach: {reason}", self.host, self.port));
                }
                self.conclude(Outcome::Failed, Some(reason));
            }
        }
    }

    async fn refuse(mut self, refusal: Refusal) {
        self.note(&refusal);
        let patience = match self.port {
            80 | 443 => 10,
            port => u64::from(!SERVER_SPEAKS_FIRST.contains(&port)),
        };
        let opening = self.client.opening_within(Duration::from_secs(patience)).await;
        self.refuse_after(opening, refusal).await;
    }

    async fn refuse_after(mut self, opening: Opening, refusal: Refusal) {
        self.note(&refusal);
        // A client that kept this connection, as with HTTP/2, would go on being refused.
        let gateway = self.gateway.clone();
        tokio::select! {
            _ = Site::serve(self, opening, Answer::Refusal(refusal)) => {}
            () = gateway.widened.notified() => {}
        }
    }

    fn note(&mut self, refusal: &Refusal) {
        let reason = self.gateway.tell_of(refusal, &self.host, self.port);
        self.conclude(Outcome::Refused, Some(reason));
    }
}
