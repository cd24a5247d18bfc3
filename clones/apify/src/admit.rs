//! What comes before routing: the token, a compressed body, and the many other paths to a run or a storage.

use std::io::Read;

use http::StatusCode;
use soundstage_kit::Request;

use crate::api::runs::last_run;
use crate::error::{Error, Result, require};
use crate::model::{Apify, Kind};

const MAX_BODY: u64 = 9 << 20;

pub(crate) fn admit(apify: &Apify, request: &mut Request) -> Result {
    let refuse = |kind, message: &str| Err(Error::Typed(StatusCode::UNAUTHORIZED, kind, message.into()));
    match request.bearer().or(request.query_value("token")) {
        Some(token) if token.starts_with("apify_api_") => {}
        Some(_) => return refuse("user-or-token-not-found", "User was not found or authentication token is not valid"),
        None => return refuse("token-not-provided", "Authentication token was not provided"),
    }
    decompress(request)?;
    request.path = usual_path(apify, request)?;
    Ok(())
}

/// Both of Apify's clients compress what they send.
fn decompress(request: &mut Request) -> Result {
    let packed = &request.body[..];
    let reader: Box<dyn Read> = match request.header("content-encoding") {
        None | Some("identity") => return Ok(()),
        Some("gzip") => Box::new(flate2::read::GzDecoder::new(packed)),
        Some("deflate") => Box::new(flate2::read::ZlibDecoder::new(packed)),
        Some("br") => Box::new(brotli_decompressor::Decompressor::new(packed, 4096)),
        Some(_) => {
            return Err(Error::Typed(
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                "unsupported-content-encoding",
                "Unsupported content encoding".into(),
            ));
        }
    };
    let mut body = Vec::new();
    let read = reader.take(MAX_BODY + 1).read_to_end(&mut body);
    require(read.is_ok(), "invalid-input", "The body is not in its content encoding")?;
    if body.len() as u64 > MAX_BODY {
        return Err(Error::Typed(
            StatusCode::PAYLOAD_TOO_LARGE,
            "request-too-large",
            "The payload is over the limit of 9 MB".into(),
        ));
    }
    request.body = body.into();
    Ok(())
}

fn usual_path(apify: &Apify, request: &Request) -> Result<String> {
    let path = request.path.trim_end_matches('/').replace("%7E", "~").replace("%7e", "~");
    let mut segments = Vec::from_iter(path.split('/').skip(1));
    if let ["v2", old @ "acts", ..] = &mut segments[..] {
        *old = "actors";
    }
    let (run, rest) = match segments[..] {
        ["v2", "actors" | "actor-tasks", _, "runs", "last"] => (None, &[][..]),
        ["v2", group @ ("actors" | "actor-tasks"), name, "runs", "last", ref rest @ ..] => {
            (Some(last_run(apify, request, group == "actors", name)?), rest)
        }
        ["v2", "actors", _, "runs", run, ref rest @ ..] | ["v2", "actor-runs", run, ref rest @ ..] => {
            (Some(apify.runs.find(run).ok_or_else(|| Error::missing("Actor run"))?), rest)
        }
        _ => (None, &[][..]),
    };
    let Some(run) = run else { return Ok(format!("/{}", segments.join("/"))) };
    let kind = Kind::ALL.into_iter().find(|kind| kind.path().strip_suffix('s') == rest.first().copied());
    let (start, rest) = match (kind, rest) {
        (Some(kind), [_, more @ ..]) => (format!("{}/{}", kind.path(), run.storages[kind as usize]), more),
        (_, ["log"]) => (format!("logs/{}", run.key), &[][..]),
        _ => (format!("actor-runs/{}", run.key), rest),
    };
    Ok([&["", "v2", &start], rest].concat().join("/"))
}
