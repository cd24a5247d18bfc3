//! Takes one request to a real host or a route's server, and brings back the answer. Neither body is held.

use http::request::Parts;
use http::uri::{PathAndQuery, Scheme};
use http::{HeaderValue, Request, StatusCode, Uri, Version, header};
use http_body_util::Either;
use hyper::body::Incoming;
use hyper::ext::ReasonPhrase;
use hyper::upgrade::OnUpgrade;
use tokio::sync::OwnedSemaphorePermit;

use super::body::Relayed;
use super::{Destination, Forwarder, Problem, Reply, Site, plain, tunnel, whole};
use crate::policy::Access;
use crate::secret::{Keyring, Masker, is_echoed};
use crate::trace::{Draft, Outcome};
use crate::upstream::Unreached;

impl Site {
    /// None to hang up.
    pub(super) async fn forward(
        &self,
        forwarder: &Forwarder,
        mut head: Parts,
        body: Incoming,
        turn: OwnedSemaphorePermit,
    ) -> Option<Reply> {
        if let Err(problem) = self.check_host(&head) {
            return Some(self.refuse(self.draft_of(&head), problem));
        }
        if let Destination::Real(Access::ByRequest) = forwarder.destination
            && let Err(refusal) = self.gateway.policy().request(&self.host, self.port, &head)
        {
            return Some(self.forbid(&refusal, &head, body).await);
        }
        let (mut draft, keyring) = (self.draft_of(&head), self.gateway.keyring());
        if let Destination::Real(_) = forwarder.destination {
            if let Err(problem) = self.swap(&keyring, &mut head) {
                return Some(self.refuse(draft, problem));
            }
            draft.goes_outside();
        }
        self.gateway.tally.add(self.host.bracketed(), self.port, None);
        draft.conclude(forwarder.destination.outcome(), None);
        draft.publish();

        let upgrade = head.extensions.remove::<OnUpgrade>();
        let Some(url) = self.prepare(forwarder, &mut head) else {
            return Some(self.refuse(draft, (StatusCode::BAD_REQUEST, "the request's target is not a path".into())));
        };
        let request = Request::from_parts(head, Relayed::request(body, draft.sent().clone()));
        let mut response = match forwarder.send(self, request, |request| self.address(forwarder, &url, request)).await {
            Ok(Some(response)) => response,
            Ok(None) => {
                draft.conclude(Outcome::Failed, Some("the host closed a kept connection without an answer".into()));
                return None;
            }
            Err(unreached) => return Some(self.fail(forwarder, draft, unreached)),
        };

        keyring.mask.headers(response.headers_mut());
        response.extensions_mut().remove::<ReasonPhrase>();
        draft.response(response.status(), response.headers());
        if let Some(client) = upgrade.filter(|_| response.status() == StatusCode::SWITCHING_PROTOCOLS) {
            tokio::spawn(tunnel::after_upgrade(client, hyper::upgrade::on(&mut response), Masker::new(keyring, false)));
            return Some(response.map(|_| Either::Left(Default::default())));
        }
        draft.publish();
        Some(response.map(|body| Either::Right(Relayed::response(body, Masker::new(keyring, true), draft, turn))))
    }

    fn swap(&self, keyring: &Keyring, head: &mut Parts) -> Result<(), Problem> {
        let is_safe = self.is_tls || self.host.is_localhost();
        if !is_safe || !self.gateway.policy().may_carry_secrets(&self.host, self.port, head) {
            return Ok(());
        }
        match keyring.swap(&self.host, self.port, head) {
            Ok(false) => {}
            // A value that came back compressed could not be masked.
            Ok(true) => {
                head.headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
                head.headers.remove(header::SEC_WEBSOCKET_EXTENSIONS);
            }
            Err(name) => {
                let reason = format!(
                    "the value of {name} is not known since the sandbox stopped; set it where `soundstage` runs"
                );
                self.gateway.notices.add(format!("refused {}:{}: {reason}", self.host, self.port));
                return Err((StatusCode::FORBIDDEN, reason));
            }
        }
        Ok(())
    }

    /// Leaves the server one way to read the request, and gives its whole URL.
    fn prepare(&self, forwarder: &Forwarder, head: &mut Parts) -> Option<Uri> {
        let headers = &mut head.headers;
        if headers.contains_key(header::TRANSFER_ENCODING) {
            headers.remove(header::CONTENT_LENGTH);
        }
        // Another protocol could carry requests that we would not see.
        let is_harmless = |protocol: &HeaderValue| match forwarder.destination {
            Destination::Real(Access::ByRequest) => protocol.as_bytes().eq_ignore_ascii_case(b"websocket"),
            _ => !protocol.as_bytes().to_ascii_lowercase().starts_with(b"h2"),
        };
        if !headers.get_all(header::UPGRADE).iter().all(is_harmless) {
            ["upgrade", "http2-settings", "connection"].into_iter().for_each(|name| _ = headers.remove(name));
        }

        let in_header = headers.remove(header::HOST).and_then(|named| Some(named.to_str().ok()?.to_owned()));
        let mut authority =
            head.uri.authority().map(ToString::to_string).or(in_header).unwrap_or_else(|| self.host.bracketed());
        let mut path = head.uri.path_and_query().map_or("/", PathAndQuery::as_str).to_owned();
        if let Destination::Route(route) = &forwarder.destination {
            headers.insert("x-forwarded-host", authority.parse().ok()?);
            headers.insert("x-forwarded-proto", HeaderValue::from_static(if self.is_tls { "https" } else { "http" }));
            path.insert_str(0, &route.prefix);
            authority = route.own_authority().unwrap_or(authority);
        }
        if forwarder.is_http2 {
            head.version = Version::HTTP_2;
        } else {
            head.version = head.version.min(Version::HTTP_11);
            // First, where servers expect it.
            let others = std::mem::take(headers);
            headers.insert(header::HOST, authority.parse().ok()?);
            headers.extend(others);
        }
        let is_tls = if let Destination::Route(route) = &forwarder.destination { route.is_tls } else { self.is_tls };
        let scheme = if is_tls { Scheme::HTTPS } else { Scheme::HTTP };
        Uri::builder().scheme(scheme).authority(authority).path_and_query(path).build().ok()
    }

    /// HTTP/2 and proxies take the whole URL, and other servers its path.
    fn address(&self, forwarder: &Forwarder, url: &Uri, request: &mut Request<Relayed>) {
        let path = url.path_and_query().cloned().unwrap_or(PathAndQuery::from_static("/"));
        let Some(login) = forwarder.via.lock().ok().and_then(|via| via.clone()) else {
            *request.uri_mut() = if forwarder.is_http2 { url.clone() } else { path.into() };
            return;
        };
        // A proxy dials what the URL says, so that is not the client's to choose.
        let (host, port) = match &forwarder.destination {
            Destination::Real(_) => (&self.host, self.port),
            Destination::Route(route) => (&route.host, route.port),
        };
        let port = if port == 80 { String::new() } else { format!(":{port}") };
        *request.uri_mut() = format!("http://{}{port}{path}", host.bracketed()).parse().unwrap_or_default();
        let login = login.filter(|_| !is_echoed(request.method()));
        request.headers_mut().extend(login.map(|login| (header::PROXY_AUTHORIZATION, login)));
    }

    fn fail(&self, forwarder: &Forwarder, mut draft: Draft, unreached: Unreached) -> Reply {
        let (host, port) = (&self.host, self.port);
        let reason = match (unreached, &forwarder.destination) {
            (Unreached::Refused(refusal), _) => {
                return self.refuse(draft, (StatusCode::FORBIDDEN, self.gateway.tell_of(&refusal, host, port)));
            }
            (Unreached::Failed(reason), Destination::Route(route)) => format!("the route {route}: {reason}"),
            (Unreached::Failed(reason), Destination::Real(_)) => reason,
        };
        self.gateway.notices.add(format!("{host}:{port} was out of reach: {reason}"));
        let text = format!("Soundstage could not reach {host}:{port}: {reason}.\n");
        draft.conclude(Outcome::Failed, Some(reason));
        whole(draft, plain(StatusCode::BAD_GATEWAY, text))
    }
}
