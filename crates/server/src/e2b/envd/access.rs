//! Who may use a sandbox's commands and files: whoever has its access token, or a URL that was signed with that.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use http::Method;
use http::request::Parts;
use jiff::Timestamp;
use ring::digest::{SHA256, digest};
use serde::Deserialize;

use super::{Known, MAX_PATH, gone};
use crate::Daemon;
use crate::e2b::SECRET_BYTES;
use crate::fleet::{ID_LENGTH, is_id};
use crate::ports::Address;
use crate::problem::{Problem, Result};
use crate::request::header;
use crate::tokens::is_same;

pub(super) const HEADER: &str = "x-access-token";

/// That of `/files`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct FileQuery {
    pub(super) path: String,
    username: String,
    signature: Option<String>,
    /// In seconds since 1970.
    signature_expiration: Option<i64>,
}

impl FileQuery {
    pub(super) fn of(head: &Parts) -> Result<Self> {
        crate::request::query(head)
    }

    fn is_signed_by(&self, token: &str, operation: &str) -> bool {
        let Self { path, username, signature, signature_expiration } = self;
        let end = signature_expiration.map(|end| format!(":{end}")).unwrap_or_default();
        let hash = digest(&SHA256, format!("{path}:{operation}:{username}:{token}{end}").as_bytes());
        let expected = format!("v1_{}", BASE64_STANDARD_NO_PAD.encode(hash));
        signature.as_ref().is_some_and(|signature| is_same(signature, &expected))
    }
}

/// Gives the sandbox, and the user that the request wants to be.
pub(super) fn admit(daemon: &Daemon, address: Option<Address>, head: &Parts) -> Result<(Known, Option<String>)> {
    let named = address.map(|address| address.id);
    let query = (head.uri.path() == "/files").then(|| FileQuery::of(head));
    let known = match (header(head, HEADER), &query) {
        (Some(token), _) => by_token(daemon, named, token)?,
        (None, Some(Ok(query))) => by_signature(daemon, named, &head.method, query)?,
        (None, _) => return Err(Problem::unauthorized()),
    };
    let user = query.transpose()?.map_or_else(|| basic_user(head), |query| Ok(query.username))?;
    Ok((known, Some(user).filter(|user| !user.is_empty())))
}

fn by_token(daemon: &Daemon, named: Option<String>, token: &str) -> Result<Known> {
    let id = token.get(..ID_LENGTH).filter(|id| is_id(id) && token.len() == ID_LENGTH + 2 * SECRET_BYTES);
    let id = id.filter(|id| named.is_none_or(|named| named == *id)).ok_or_else(Problem::unauthorized)?;
    // The token of a sandbox that has gone cannot be checked, and an SDK must be told that it has.
    let leased = daemon.fleet.by_id(id).ok_or_else(|| gone(""))?;
    Known::new(leased).filter(|known| is_same(token, &known.access_token())).ok_or_else(Problem::unauthorized)
}

fn by_signature(daemon: &Daemon, named: Option<String>, method: &Method, query: &FileQuery) -> Result<Known> {
    // With a colon in the user's name, another path could have the same signature.
    let is_plain = !query.username.contains(':') && query.path.len() + query.username.len() <= MAX_PATH;
    let candidates = match named {
        _ if !is_plain || query.signature.is_none() => Vec::new(),
        Some(id) => Vec::from_iter(daemon.fleet.by_id(&id)),
        // Under `E2B_SANDBOX_URL`, only the signature says which sandbox is meant.
        None => daemon.fleet.everyones(),
    };
    let operation = if method == Method::GET { "read" } else { "write" };
    let mut candidates = candidates.into_iter().filter_map(Known::new);
    let known = candidates.find(|known| query.is_signed_by(&known.access_token(), operation));
    let known = known.ok_or_else(Problem::unauthorized)?;
    if query.signature_expiration.is_some_and(|end| end < Timestamp::now().as_second()) {
        return Err(Problem::new(http::StatusCode::UNAUTHORIZED, "unauthorized", "the signature has expired"));
    }
    Ok(known)
}

/// A procedure's user is named as in `Authorization: Basic`, with no password.
fn basic_user(head: &Parts) -> Result<String> {
    let Some(encoded) = header(head, "authorization").and_then(|value| value.strip_prefix("Basic ")) else {
        return Ok(String::new());
    };
    let decoded = BASE64_STANDARD.decode(encoded).map_err(|_| Problem::invalid("the user's name is not Base64"))?;
    Ok(String::from_utf8_lossy(&decoded).split(':').next().unwrap_or_default().into())
}
