//! Every port of every sandbox, through the daemon's own.
//!
//! | By | Address | The sandbox's pages |
//! |---|---|---|
//! | Path | `/ID/PORT/…` | Share the daemon's origin, so the browser is told to give them none |
//! | Subdomain | `PORT-ID.DOMAIN` | Have an origin for each port, and a cookie that counts only from there |
//!
//! In both, the sandbox's token may follow the id directly.

pub(crate) mod cdp;
mod forward;
mod guard;

use std::sync::Arc;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http::header::{LOCATION, ORIGIN};
use http::request::Parts;
use soundstage_sandbox::remote::api::PortUrls;

use self::guard::{Pass, TOKEN_PARAMETER};
use crate::fleet::{ID_LENGTH, Leased, TOKEN_LENGTH, is_id};
use crate::front::{self, Party, Seat};
use crate::problem::{Problem, Result};
use crate::request::host_of;
use crate::{Daemon, PublicUrl};

/// In a path, it stands where a port would.
pub(crate) const CDP: &str = "cdp";

/// What a request says of where it is going.
#[derive(Debug, PartialEq)]
pub(crate) struct Address {
    pub(crate) id: String,
    pub(crate) token: Option<String>,
    /// If it is by subdomain.
    pub(crate) port: Option<u16>,
}

impl Address {
    /// None if the request is for the daemon itself.
    pub(crate) fn of(head: &Parts) -> Option<Self> {
        Self::of_host(head).or_else(|| Self::new(head.uri.path().split('/').nth(1)?, None))
    }

    fn of_host(head: &Parts) -> Option<Self> {
        let (port, rest) = host_of(head)?.split_once('.')?.0.split_once('-')?;
        Self::new(&rest.to_ascii_lowercase(), Some(number(port)?))
    }

    /// `text` is an id, with or without a token.
    pub(crate) fn new(text: &str, port: Option<u16>) -> Option<Self> {
        let (id, token) = text.split_at_checked(ID_LENGTH).filter(|(id, _)| is_id(id))?;
        let is_token = token.len() == TOKEN_LENGTH && token.bytes().all(|byte| byte.is_ascii_hexdigit());
        (token.is_empty() || is_token).then(|| Self { id: id.into(), token: is_token.then(|| token.into()), port })
    }
}

/// In one spelling only, or a port would have many origins.
fn number(text: &str) -> Option<u16> {
    text.parse().ok().filter(|_| text.starts_with(|first| matches!(first, '1'..='9')))
}

pub(crate) fn is_subdomain(head: &Parts) -> bool {
    Address::of_host(head).is_some()
}

/// For what answers in a port's place.
pub(crate) fn admit(daemon: &Daemon, address: &Address, head: &mut Parts) -> Result<Arc<Leased>> {
    let leased = daemon.fleet.by_id(&address.id).ok_or_else(Problem::unauthorized)?;
    guard::admit(daemon, &leased, address, head).map(|_| leased)
}

pub(crate) async fn answer(
    daemon: &Daemon,
    seat: &Arc<Seat>,
    address: Address,
    mut head: Parts,
    body: Body,
) -> Result<Response> {
    let leased = daemon.fleet.by_id(&address.id).ok_or_else(Problem::unauthorized)?;
    let pass = guard::admit(daemon, &leased, &address, &mut head)?;
    seat.charge(Party::Sandbox(address.id.clone()))?;
    let Some(port) = address.port else { return by_path(daemon, seat, &leased, &pass, head, body).await };
    let (path, is_secure) =
        (head.uri.path().to_owned(), daemon.origin_of(&head).is_some_and(|it| it.0.starts_with("https")));
    let target = forward::Target { port, path: &path, prefix: "", query: pass.query.as_deref() };
    let mut response = forward::forward(daemon, seat, &leased, &target, head, body).await?;
    guard::confine_to_subdomain(&mut response, &pass, is_secure);
    Ok(response)
}

async fn by_path(
    daemon: &Daemon,
    seat: &Arc<Seat>,
    leased: &Arc<Leased>,
    pass: &Pass,
    head: Parts,
    body: Body,
) -> Result<Response> {
    let whole = head.uri.path().to_owned();
    let word = whole.split('/').nth(2).unwrap_or_default();
    let (named, usual) = {
        let names = &leased.lease().port_names;
        (names.get(word).copied().filter(|_| !word.is_empty()), names.get("").copied())
    };
    let found =
        number(word).or(named).or((word == CDP).then_some(0)).map(|port| (port, 3)).or(usual.map(|port| (port, 2)));
    let (port, parts) = found.ok_or_else(|| Problem::not_found("the path names no port; expected /ID/PORT/"))?;
    let (own, path) = whole.split_at(whole.match_indices('/').nth(parts - 1).map_or(whole.len(), |(at, _)| at));
    // OpenHands' SDK is given a URL that ends in `//.`, and some of its requests have lost the dot.
    let filler = ["//./", "//"].into_iter().find(|filler| parts == 2 && path.starts_with(filler));
    let path = filler.map_or(path, |filler| &path[filler.len() - 1..]);
    let prefix = format!("{}{own}", daemon.config.public_url.as_ref().map_or("", |url| &url.prefix));

    if word == CDP {
        let origin =
            daemon.config.public_url.as_ref().map(|url| url.origin.clone()).or_else(|| daemon.origin_of(&head));
        let origin = origin.ok_or_else(|| Problem::invalid("the request names no valid host"))?;
        return cdp::answer(daemon, seat, leased, (&format!("{}{prefix}", origin.0), path), head).await;
    }

    // The page has no origin, so to the browser its own requests are another's.
    let is_own_page = pass.is_in_address && head.headers.get(ORIGIN).is_some_and(|origin| origin == "null");
    let mut response = if is_own_page && front::is_preflight(&head) {
        front::preflight(&head)
    } else if path.is_empty() && head.method == http::Method::GET && !head.headers.contains_key(http::header::UPGRADE) {
        let query = head.uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        (StatusCode::TEMPORARY_REDIRECT, [(LOCATION, format!("{prefix}/{query}"))]).into_response()
    } else {
        let path = if path.is_empty() { "/" } else { path };
        let target = forward::Target { port, path, prefix: &prefix, query: pass.query.as_deref() };
        let mut response = forward::forward(daemon, seat, leased, &target, head, body).await?;
        guard::confine_to_path(&mut response, &prefix);
        response
    };
    if is_own_page {
        front::share_with(http::HeaderValue::from_static("null"), &mut response);
    }
    Ok(response)
}

impl Leased {
    /// Its id with its token: the first segment of a path that needs no other proof.
    pub(crate) fn key(&self) -> String {
        format!("{}{}", self.id(), self.lease().token)
    }
}

impl Daemon {
    pub(crate) async fn urls(&self, base: &PublicUrl, leased: &Leased, port: u16) -> Result<PortUrls> {
        let by_path = format!("{}{}/{}/{port}/", base.origin.0, base.prefix, leased.key());
        let by_subdomain = self.config.domain.as_ref().and_then(|_| self.page_url(base, leased, port, "/"));
        let published = leased.describe().await?.listed.ports.into_iter().find(|published| published.sandbox == port);
        let by_pattern = self.config.url_pattern.as_ref().zip(published).map(|(pattern, port)| pattern.with(port.host));
        let url = by_pattern.as_ref().or(by_subdomain.as_ref()).unwrap_or(&by_path).clone();
        Ok(PortUrls { url, by_path, by_subdomain, by_pattern })
    }

    /// For an application that needs an origin of its own. A browser finds any name below `localhost` by itself.
    pub(crate) fn page_url(&self, base: &PublicUrl, leased: &Leased, port: u16, page: &str) -> Option<String> {
        let (scheme, authority) = base.origin.0.split_once("://")?;
        let own_port = ["localhost:", "127.0.0.1:", "[::1]:"].iter().find_map(|host| authority.strip_prefix(host));
        let domain = self.domain(base).or(own_port.map(|own| format!("localhost:{own}")))?;
        let (joint, token) = (if page.contains('?') { '&' } else { '?' }, leased.lease().token.clone());
        Some(format!("{scheme}://{port}-{}.{domain}{page}{joint}{TOKEN_PARAMETER}={token}", leased.id()))
    }

    /// The operator's, with the port of the public URL.
    pub(crate) fn domain(&self, base: &PublicUrl) -> Option<String> {
        let port = base.origin.0.rsplit_once(':').and_then(|(_, port)| number(port)).map(|port| format!(":{port}"));
        self.config.domain.as_ref().map(|domain| format!("{}{}", domain.0, port.unwrap_or_default()))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_subdomain_has_one_spelling_and_wins_over_the_path(
            label in "(0|80|\\+|65536|){1,2}-?(a{20}|b{20}|g{20}|a{19})(c{32}|c|)",
            path in "/(d{20}|d{52}|d{21}|v1|)(/80|/|)",
        ) {
            let request = http::Request::get(&path).header("host", format!("{label}.example.com")).body(());
            match Address::of(&request.unwrap().into_parts().0) {
                Some(Address { id, token, port: Some(port) }) => prop_assert_eq!(format!("{port}-{id}{}", token.unwrap_or_default()), label),
                Some(Address { id, token, port: None }) => {
                    let first = id + &token.unwrap_or_default();
                    prop_assert_eq!(path.split('/').nth(1), Some(first.as_str()));
                }
                None => prop_assert!(![20, 52].contains(&path.matches('d').count())),
            }
        }
    }
}
