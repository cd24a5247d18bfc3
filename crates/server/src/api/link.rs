//! The WebSocket that `--remote` uses: a link to the guest, and the life of a sandbox that ends with it.

use std::sync::Arc;

use axum::extract::State;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::StatusCode;
use http::header::{CONNECTION, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_KEY, UPGRADE};
use http::request::Parts;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use serde_json::json;
use soundstage_sandbox::Settings;
use soundstage_sandbox::remote::api::{Asked, Told};
use soundstage_sandbox::remote::{Role, Tunnel};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::Catalog;
use crate::Daemon;
use crate::fleet::{Draft, Inside, Leased, Wish};
use crate::front::Seat;
use crate::problem::{Problem, Result};
use crate::tokens::Owner;

/// From RFC 6455.
const KEY_SUFFIX: &[u8] = b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11";

pub(super) fn declare(api: &mut Catalog) {
    api.add("link", "GET /v1/link", open)
        .says("Open the WebSocket of `--remote`. Its messages are for Soundstage's own client.")
        .responds(101, "A WebSocket.", json!({}));
}

async fn open(State(daemon): State<Arc<Daemon>>, owner: Owner, mut head: Parts) -> Result<Response> {
    let offer = head.extensions.remove::<OnUpgrade>().zip(head.headers.get(SEC_WEBSOCKET_KEY));
    let (upgrade, key) = offer.ok_or_else(|| {
        Problem::invalid("this route takes only a WebSocket").with_hint("a proxy in between must pass `Upgrade` on")
    })?;
    let proof = BASE64_STANDARD.encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, &[key.as_bytes(), KEY_SUFFIX].concat()));
    let seat = head.extensions.remove::<Arc<Seat>>();
    daemon.work.clone().spawn(async move {
        let mut tunnel = Tunnel::new(TokioIo::new(upgrade.await.ok()?), Role::Server).await;
        if let Err(problem) = converse(&daemon, owner, &mut tunnel).await {
            tunnel.send(&Told::Refused(problem.refusal)).await.ok()?;
        }
        tunnel.close().await;
        seat
    });
    let headers = [(CONNECTION, "Upgrade"), (UPGRADE, "websocket"), (SEC_WEBSOCKET_ACCEPT, &proof)];
    Ok((StatusCode::SWITCHING_PROTOCOLS, headers).into_response())
}

async fn converse(daemon: &Daemon, owner: Owner, tunnel: &mut Tunnel) -> Result<()> {
    let first = timeout(daemon.config.request_timeout, tunnel.receive()).await.map_err(|_| Problem::too_slow())??;
    let (leased, mut draft, inside) = begin(daemon, owner, first).await?;
    let (context, link) = inside.share();
    let notices =
        draft.iter().flat_map(|draft| &draft.notices).chain(inside.notices()).map(|notice| leased.reword(notice));
    let mut notices = Vec::from_iter(notices);
    notices.dedup();
    tunnel
        .send(&Told::Welcome {
            id: leased.id().clone(),
            context,
            overview: inside.overview(),
            memory: inside.memory_limit(),
            notices,
        })
        .await?;
    let (bytes, mut relay) = (tunnel.take_bytes()?, JoinSet::new());
    relay.spawn(async move {
        let (mut link, mut bytes) = (link, bytes);
        tokio::io::copy_bidirectional_with_sizes(&mut link, &mut bytes, 64 * 1024, 64 * 1024).await
    });

    let with_clones = loop {
        match tunnel.receive().await? {
            Asked::Keep => {
                leased.update(|lease| lease.is_passing = false).await?;
                draft.take().map(Draft::keep);
                tunnel.send(&Told::Kept).await?;
            }
            Asked::Leave { with_clones } => break with_clones,
            Asked::Join { .. } | Asked::Create { .. } => return Err(out_of_turn()),
        }
    };
    relay.shutdown().await;
    let mut stopped = inside.leave().await;
    // The client says so if one that it needs is missing.
    let clones = if with_clones { leased.act(async |named| named.histories().await).await.ok() } else { None };
    if draft.is_some() {
        stopped.review.notices.extend(daemon.fleet.remove(leased.clone(), "ended").await?);
    }
    stopped.review.notices.iter_mut().for_each(|notice| *notice = leased.reword(notice));
    let writes = stopped.trace.writes();
    Ok(tunnel
        .send(&Told::Left {
            review: stopped.review,
            trace: stopped.trace.into(),
            writes,
            clones: clones.unwrap_or_default(),
        })
        .await?)
}

async fn begin(daemon: &Daemon, owner: Owner, asked: Asked) -> Result<(Arc<Leased>, Option<Draft>, Inside)> {
    match asked {
        Asked::Join { sandbox, expected, trace } => {
            let leased = daemon.fleet.find(&owner, sandbox.as_str()).await?;
            let inside = leased.enter_expecting(daemon.fleet.expectation(&leased, *expected).await?, trace).await?;
            Ok((leased, None, inside))
        }
        Asked::Create { spec, trace, brings_workspace } => {
            let wish = Wish { spec: *spec, is_passing: true, brings_workspace, ..Wish::default() };
            let draft = daemon.fleet.create(owner, wish).await?;
            let inside = draft.enter_expecting(Settings::default(), trace).await?;
            Ok((Arc::clone(&draft), Some(draft), inside))
        }
        Asked::Keep | Asked::Leave { .. } => Err(out_of_turn()),
    }
}

fn out_of_turn() -> Problem {
    Problem::invalid("that message is out of turn")
}
