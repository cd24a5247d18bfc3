//! The DevTools protocol of a sandbox's Chromium. That answers only to `localhost`, and names itself in its listings.

use std::sync::Arc;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use http::HeaderValue;
use http::header::{HOST, ORIGIN, UPGRADE};
use http::request::Parts;
use soundstage_agent::apps::App;
use soundstage_agent::browser::listing;

use super::forward::{Target, forward};
use crate::Daemon;
use crate::fleet::Leased;
use crate::front::Seat;
use crate::problem::{Problem, Result};
use crate::request::Json;

/// It starts no browser: that would turn a link to a preview into a way to read any file.
///
/// `path` is as Chromium has it, and `sockets` is the URL, in HTTP, that a client puts before such a path.
pub(crate) async fn answer(
    daemon: &Daemon,
    seat: &Arc<Seat>,
    leased: &Arc<Leased>,
    (sockets, path): (&str, &str),
    mut head: Parts,
) -> Result<Response> {
    if path.starts_with("/devtools/") && head.headers.contains_key(UPGRADE) {
        head.headers.remove(ORIGIN);
        head.headers.insert(HOST, HeaderValue::from_static("127.0.0.1"));
        let target = Target { port: App::Browser.port(), path, query: None, prefix: "" };
        let mut response = forward(daemon, seat, leased, &target, head, Body::empty()).await?;
        super::guard::confine_to_path(&mut response, "");
        // Anything else would be a page of the sandbox's, at the daemon's origin.
        let is_open = response.status().is_informational();
        return if is_open { Ok(response) } else { Err(Problem::not_found("the browser has no such socket")) };
    }
    let missing = || Problem::not_found("this has /json, /json/version and the sockets that they name");
    let inside =
        Some(path).filter(|path| path.starts_with("/json")).map(|_| leased.enter()).ok_or_else(missing)?.await?;
    let found = listing(&inside, path, &sockets.replacen("http", "ws", 1)).await?;
    found.map(|found| Json(found).into_response()).ok_or_else(missing)
}
