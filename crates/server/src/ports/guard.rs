//! Who may reach a sandbox's ports, and what keeps its pages from acting on the daemon or on another sandbox.

use axum::response::Response;
use http::HeaderValue;
use http::header::{AUTHORIZATION, CONTENT_SECURITY_POLICY, COOKIE, LOCATION, REFERRER_POLICY, SET_COOKIE};
use http::request::Parts;

use super::Address;
use crate::fleet::Leased;
use crate::problem::{Problem, Result};
use crate::request::header;
use crate::tokens::{bearer, is_same};
use crate::{Daemon, Origin};

pub(super) const TOKEN_PARAMETER: &str = "soundstage_token";
const TOKEN_HEADER: &str = "soundstage-token";
/// Where OpenHands' and E2B's clients put it. The server inside may need these too, so they are passed on.
const OTHER_HEADERS: [&str; 2] = ["x-session-api-key", "e2b-traffic-access-token"];
const OTHER_PARAMETERS: [&str; 2] = ["session_api_key", "tkn"];
const TOKEN_COOKIE: &str = "soundstage_token";
/// With no `allow-same-origin`, nor anything that lets a window out of the sandbox.
const NO_ORIGIN: &str =
    "sandbox allow-scripts allow-forms allow-popups allow-modals allow-downloads allow-pointer-lock";
/// With these, one answer would speak for the whole of the daemon's host.
const HOST_WIDE: [&str; 7] = [
    "alt-svc",
    "clear-site-data",
    "nel",
    "report-to",
    "reporting-endpoints",
    "service-worker-allowed",
    "strict-transport-security",
];

pub(super) struct Pass {
    pub(super) is_in_address: bool,
    /// Without our own parameter.
    pub(super) query: Option<String>,
    /// The token, if it came in the query and later requests will need it.
    for_cookie: Option<String>,
}

/// Also takes out of the request what the sandbox must not see.
pub(super) fn admit(daemon: &Daemon, leased: &Leased, address: &Address, head: &mut Parts) -> Result<Pass> {
    let (token, owner) = {
        let lease = leased.lease();
        (lease.token.clone(), lease.owner.clone())
    };
    let opens = |given: &str| is_same(given, &token);
    let is_in_address = address.token.as_deref().is_some_and(opens);
    let query = head.uri.query().map(str::to_owned);
    let is_in_query = form_urlencoded::parse(query.as_deref().unwrap_or_default().as_bytes())
        .any(|(name, value)| (name == TOKEN_PARAMETER || OTHER_PARAMETERS.contains(&&*name)) && opens(&value));
    let (caller, is_bearer) = (daemon.tokens.caller(&head.headers), bearer(&head.headers).is_some_and(opens));
    let is_in_header = OTHER_HEADERS.iter().chain([&TOKEN_HEADER]).filter_map(|name| header(head, name)).any(opens);

    let cookies = head.headers.get_all(COOKIE).into_iter().flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
    let (ours, theirs): (Vec<_>, Vec<_>) = cookies.map(|it| it.trim_ascii().to_vec()).partition(|it| is_ours(it));
    let value = |cookie: &Vec<u8>| Some(str::from_utf8(cookie).ok()?.split_once('=')?.1.to_owned());
    let has_cookie = address.port.is_some() && ours.iter().filter_map(value).any(|value| opens(&value));
    let is_shown = is_in_address || is_in_query || is_in_header || is_bearer || caller == Some(owner);
    if !is_shown && !has_cookie {
        return Err(Problem::unauthorized());
    }
    if !is_shown && !is_from_a_friend(daemon, head) {
        return Err(Problem::forbidden("a page from another origin made this request")
            .with_hint("open the URL that has the token in it. The operator's --allow-origin lets an origin in"));
    }

    if is_bearer || bearer(&head.headers).is_some_and(|token| daemon.tokens.owner(token).is_some()) {
        head.headers.remove(AUTHORIZATION);
    }
    if header(head, "x-api-key").is_some_and(|token| daemon.tokens.owner(token).is_some()) {
        head.headers.remove("x-api-key");
    }
    head.headers.remove(TOKEN_HEADER);
    // By path, the browser's cookies are those of the daemon's host.
    head.headers.remove(COOKIE);
    if address.port.is_some() && !theirs.is_empty() {
        head.headers.extend(HeaderValue::from_bytes(&theirs.join(&b"; "[..])).map(|line| (COOKIE, line)));
    }
    let others = |query: String| Vec::from_iter(query.split('&').filter(|pair| !is_ours(pair.as_bytes()))).join("&");
    let query = query.map(others).filter(|query| !query.is_empty());
    Ok(Pass { is_in_address, query, for_cookie: is_in_query.then_some(token) })
}

/// Of a cookie or a parameter.
fn is_ours(pair: &[u8]) -> bool {
    pair.trim_ascii().strip_prefix(TOKEN_COOKIE.as_bytes()).is_some_and(|rest| rest.trim_ascii().starts_with(b"="))
}

/// Sandboxes' subdomains are one site to a browser, so `SameSite` does not keep one's page from using another's cookie.
fn is_from_a_friend(daemon: &Daemon, head: &Parts) -> bool {
    let own = daemon.origin_of(head);
    let is_friend = |url: &str| {
        let origin = Vec::from_iter(url.splitn(4, '/').take(3)).join("/").parse::<Origin>();
        origin.is_ok_and(|origin| own.as_ref() == Some(&origin) || daemon.config.origins.contains(&origin))
    };
    match (header(head, "sec-fetch-site"), header(head, "origin").or_else(|| header(head, "referer"))) {
        (Some("same-origin" | "none"), _) => true,
        // A page can leave out its `Referer`, and a browser sends no `Sec-Fetch-Site` over plain HTTP.
        (_, page) => page.is_some_and(is_friend),
    }
}

pub(super) fn confine_to_subdomain(response: &mut Response, pass: &Pass, is_secure: bool) {
    // A cookie for the whole domain would go to every other sandbox, and so would this.
    let headers = response.headers_mut();
    headers.remove("clear-site-data");
    let own = |line: &HeaderValue| {
        let is_domain = |part: &&[u8]| part.trim_ascii().get(..6).is_some_and(|it| it.eq_ignore_ascii_case(b"domain"));
        let mut parts = line.as_bytes().split(|byte| *byte == b';');
        let parts = Vec::from_iter(
            parts
                .next()
                .filter(|pair| !is_ours(pair))
                .map(|pair| std::iter::once(pair).chain(parts.filter(|it| !is_domain(it))))?,
        );
        HeaderValue::from_bytes(&parts.join(&b';')).ok()
    };
    let mut cookies = Vec::from_iter(headers.get_all(SET_COOKIE).into_iter().filter_map(own));
    // `None` is for an allowed origin's frame. Browsers take it only with `Secure`.
    let terms = if is_secure { "Secure; SameSite=None" } else { "SameSite=Lax" };
    cookies.extend(
        pass.for_cookie.iter().flat_map(|token| format!("{TOKEN_COOKIE}={token}; Path=/; HttpOnly; {terms}").parse()),
    );
    headers.remove(SET_COOKIE);
    cookies.into_iter().for_each(|cookie| _ = headers.append(SET_COOKIE, cookie));
    // Or a page could join the daemon's origin through `document.domain`.
    headers.insert("origin-agent-cluster", HeaderValue::from_static("?1"));
}

pub(super) fn confine_to_path(response: &mut Response, prefix: &str) {
    let headers = response.headers_mut();
    HOST_WIDE.iter().chain([&SET_COOKIE.as_str()]).for_each(|name| drop(headers.remove(*name)));
    headers.append(CONTENT_SECURITY_POLICY, HeaderValue::from_static(NO_ORIGIN));
    // Its URL may have the token in it.
    headers.insert(REFERRER_POLICY, HeaderValue::from_static("no-referrer"));
    let location = headers.get(LOCATION).and_then(|location| location.to_str().ok());
    let moved = location.filter(|path| path.starts_with('/') && !path.starts_with("//") && !path.starts_with(prefix));
    if let Some(Ok(location)) = moved.map(|path| format!("{prefix}{path}").parse()) {
        headers.insert(LOCATION, location);
    }
}
