//! The dashboard: one page with no data in it, which calls the API with the token that its user types in.
//!
//! It is the body of the 401 that `/` gets, so no route is open without a token. It sets no cookie, so nothing that a
//! sandbox's page can make a browser send has any rights.

use std::sync::LazyLock;

use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, WWW_AUTHENTICATE};
use http::request::Parts;
use http::{Method, StatusCode};
use ring::digest::{SHA256, digest};

use crate::request::header;

/// Each after those that it imports.
const MODULES: [&str; 4] =
    [include_str!("base.mjs"), include_str!("terminal.mjs"), include_str!("panels.mjs"), include_str!("app.mjs")];

/// With its policy.
static PAGE: LazyLock<(String, String)> = LazyLock::new(|| {
    let lines = MODULES.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import "));
    let script = String::from_iter(lines.flat_map(|line| [line.strip_prefix("export ").unwrap_or(line), "\n"]));
    let hash = BASE64_STANDARD.encode(digest(&SHA256, script.as_bytes()));
    let page =
        include_str!("page.html").replace("/* STYLE */", include_str!("page.css")).replace("/* SCRIPT */", &script);
    let policy = format!(
        "default-src 'none'; script-src 'sha256-{hash}'; style-src 'unsafe-inline'; img-src data:; connect-src 'self'; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    );
    (page, policy)
});

pub(crate) fn is_wanted(head: &Parts) -> bool {
    head.method == Method::GET
        && head.uri.path() == "/"
        && header(head, "accept").is_some_and(|it| it.contains("text/html"))
}

pub(crate) fn page() -> Response {
    let (page, policy) = &*PAGE;
    let headers = [
        (CONTENT_TYPE, "text/html; charset=utf-8"),
        (CONTENT_SECURITY_POLICY, policy),
        (REFERRER_POLICY, "same-origin"),
        (WWW_AUTHENTICATE, "Bearer"),
    ];
    (StatusCode::UNAUTHORIZED, headers, page.as_str()).into_response()
}
