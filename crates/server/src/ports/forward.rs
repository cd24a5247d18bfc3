//! One request to a server in a sandbox, over a connection of its own, and whatever that is upgraded to.

use std::sync::Arc;

use axum::body::Body;
use axum::response::Response;
use futures_util::TryStreamExt;
use http::header::{CONNECTION, HOST, UPGRADE};
use http::request::Parts;
use http::{HeaderMap, HeaderValue, Request, StatusCode};
use http_body_util::BodyExt;
use hyper::body::Body as _;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use tokio::io::copy_bidirectional;

use crate::Daemon;
use crate::fleet::Leased;
use crate::front::Seat;
use crate::problem::{Problem, Result};
use crate::request::{chunks, host_of};

const HOP_BY_HOP: [&str; 7] =
    ["connection", "keep-alive", "proxy-authorization", "proxy-connection", "te", "transfer-encoding", "upgrade"];
/// A reverse proxy in front would obey these, and serve what lies at another path or in its own files.
const FOR_PROXIES: [&str; 2] = ["x-accel-", "x-sendfile"];

pub(super) struct Target<'a> {
    pub(super) port: u16,
    pub(super) path: &'a str,
    pub(super) query: Option<&'a str>,
    /// What the client has before the path.
    pub(super) prefix: &'a str,
}

pub(super) async fn forward(
    daemon: &Daemon,
    seat: &Arc<Seat>,
    leased: &Arc<Leased>,
    target: &Target<'_>,
    mut head: Parts,
    body: Body,
) -> Result<Response> {
    let client = head.extensions.remove::<OnUpgrade>().filter(|_| head.headers.contains_key(UPGRADE));
    let request = onward(daemon, seat, target, &head, client.is_some(), body)?;
    let inside = Arc::new(leased.enter().await?);
    let failed = |error: hyper::Error| {
        let reason = if error.is_parse() { "what answers there is not HTTP" } else { "nothing answers there" };
        Problem::new(
            StatusCode::BAD_GATEWAY,
            "port_closed",
            format!("cannot reach the sandbox's port {}: {reason}", target.port),
        )
    };
    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(TokioIo::new(inside.connect(target.port))).await.map_err(failed)?;
    tokio::spawn(connection.with_upgrades());
    let mut response = sender.send_request(request).await.map_err(failed)?;

    let protocol = response.headers().get(UPGRADE).cloned();
    if response.status() == StatusCode::SWITCHING_PROTOCOLS {
        let unasked =
            || Problem::new(StatusCode::BAD_GATEWAY, "lost", "the sandbox's server switched protocols unasked");
        let (client, server) = (client.ok_or_else(unasked)?, hyper::upgrade::on(&mut response));
        let held = (seat.clone(), inside.clone());
        daemon.work.spawn(daemon.stopping.clone().run_until_cancelled_owned(async move {
            let (client, server) = tokio::try_join!(client, server).ok()?;
            let _ = copy_bidirectional(&mut TokioIo::new(client), &mut TokioIo::new(server)).await;
            drop(held);
            Some(())
        }));
    }
    let (theirs, body) = response.into_parts();
    let mut response = Response::new(Body::new(body.map_frame(move |frame| (frame, &inside).0)));
    *response.status_mut() = theirs.status;
    *response.headers_mut() = end_to_end(&theirs.headers, protocol.filter(|_| theirs.status.is_informational()));
    response.headers_mut().insert("x-accel-buffering", HeaderValue::from_static("no"));
    Ok(response)
}

fn onward(
    daemon: &Daemon,
    seat: &Seat,
    target: &Target<'_>,
    head: &Parts,
    upgrades: bool,
    body: Body,
) -> Result<Request<Body>> {
    let mut headers = end_to_end(&head.headers, head.headers.get(UPGRADE).filter(|_| upgrades).cloned());
    let (host, origin) = (host_of(head).unwrap_or("localhost"), daemon.origin_of(head));
    let peer = seat.connection.peer.ip().to_string();
    let client = crate::request::header(head, "x-forwarded-for").filter(|_| daemon.config.is_behind_proxy);
    let told = [
        (HOST.as_str(), host),
        ("x-forwarded-host", host),
        ("x-forwarded-for", client.unwrap_or(&peer)),
        ("x-forwarded-proto", origin.as_ref().and_then(|origin| origin.0.split(':').next()).unwrap_or("http")),
        ("x-forwarded-prefix", target.prefix),
    ];
    for (name, value) in told {
        headers.remove(name);
        headers.extend(
            value.parse().ok().filter(|_| !value.is_empty()).map(|value| (http::HeaderName::from_static(name), value)),
        );
    }
    let body = match body.is_end_stream() {
        true => body,
        false => {
            let chunks = chunks(body, daemon.config.quotas.upload, daemon.config.request_timeout)?;
            Body::from_stream(chunks.map_err(|problem| std::io::Error::other(problem.refusal.message)))
        }
    };
    let uri = target.query.map_or_else(|| target.path.into(), |query| format!("{}?{query}", target.path));
    let mut request = Request::builder().method(&head.method).uri(uri).body(body).map_err(Problem::invalid)?;
    *request.headers_mut() = headers;
    Ok(request)
}

fn end_to_end(headers: &HeaderMap, upgrade: Option<HeaderValue>) -> HeaderMap {
    let is_chunked = headers.contains_key("transfer-encoding");
    let is_passed_on = |name: &str| {
        let is_for_a_proxy = FOR_PROXIES.iter().any(|start| name.starts_with(start));
        !(HOP_BY_HOP.contains(&name) || is_for_a_proxy || is_chunked && name == "content-length")
    };
    let passed = headers
        .iter()
        .filter(|(name, _)| is_passed_on(name.as_str()))
        .map(|(name, value)| (name.clone(), value.clone()));
    let upgrade = upgrade.into_iter().flat_map(|to| [(CONNECTION, HeaderValue::from_static("Upgrade")), (UPGRADE, to)]);
    passed.chain(upgrade).collect()
}
