//! What GitHub does to every response of its API: media types, ETags, and the headers of CORS, rate limits and scopes.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use http::header::{
    ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_METHODS, ACCESS_CONTROL_ALLOW_ORIGIN,
    ACCESS_CONTROL_EXPOSE_HEADERS, CACHE_CONTROL, CONTENT_TYPE, ETAG,
};
use http::{HeaderValue, Method, StatusCode};
use jiff::SignedDuration;
use soundstage_kit::{Allowance, Response, Usage};

use crate::rest::Call;
use crate::{hosts, media};

const SCOPES: &str = "admin:org, admin:repo_hook, delete_repo, gist, notifications, read:org, repo, user, workflow";

pub(crate) fn finish(call: &Call, response: &mut Response) {
    if call.request.host != hosts::API && call.request.host != hosts::UPLOADS {
        return;
    }
    if allow_any_origin(call, response) {
        return;
    }
    let is_json =
        response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"application/json"));
    let param = media::param(&call.request);
    if let Some(param @ ("html" | "text" | "full")) = param.filter(|_| is_json && call.request.path != "/graphql")
        && let Ok(mut body) = serde_json::from_slice(response.body())
    {
        media::render_bodies(&mut body, param);
        *response.body_mut() = body.to_string().into();
    }
    if call.request.method.is_safe() && response.status() == StatusCode::OK {
        validate(call, response);
    }

    let is_free = response.status() == StatusCode::NOT_MODIFIED || call.request.path == "/rate_limit";
    let resource = match call.request.path.as_str() {
        "/graphql" => "graphql",
        "/search/code" => "code_search",
        path if path.starts_with("/search/") => "search",
        _ => "core",
    };
    let (limit, usage) = spend(call, resource, (!is_free).into());
    let headers = response.headers_mut();
    headers.insert("x-ratelimit-limit", limit.into());
    headers.insert("x-ratelimit-remaining", limit.saturating_sub(usage.used).into());
    headers.insert("x-ratelimit-reset", usage.resets_at.as_second().into());
    headers.insert("x-ratelimit-used", usage.used.into());
    headers.insert("x-ratelimit-resource", HeaderValue::from_static(resource));
    let media_type = match param {
        Some(param) => format!("github.v3; param={param}{}", if is_json { "; format=json" } else { "" }),
        None => "github.v3; format=json".into(),
    };
    headers.extend(
        HeaderValue::try_from(media_type)
            .ok()
            .map(|value| (http::HeaderName::from_static("x-github-media-type"), value)),
    );
    if call.caller.id().is_some() {
        headers.insert("x-oauth-scopes", HeaderValue::from_static(SCOPES));
    }
}

/// True if the request was a browser's preflight, which is now answered.
fn allow_any_origin(call: &Call, response: &mut Response) -> bool {
    let is_preflight = call.request.method == Method::OPTIONS;
    if is_preflight {
        *response = Response::default();
        *response.status_mut() = StatusCode::NO_CONTENT;
        // The wildcard does not cover `Authorization`.
        response.headers_mut().insert(ACCESS_CONTROL_ALLOW_HEADERS, HeaderValue::from_static("Authorization, *"));
        response
            .headers_mut()
            .insert(ACCESS_CONTROL_ALLOW_METHODS, HeaderValue::from_static("GET, POST, PATCH, PUT, DELETE"));
    }
    for name in [ACCESS_CONTROL_ALLOW_ORIGIN, ACCESS_CONTROL_EXPOSE_HEADERS] {
        response.headers_mut().insert(name, HeaderValue::from_static("*"));
    }
    is_preflight
}

/// The caller's limit on a resource, and their use of it after this cost.
pub(crate) fn spend(call: &Call, resource: &'static str, cost: u64) -> (u64, Usage) {
    let (signed_in, anonymous, minutes) = match resource {
        "search" => (30, 10, 1),
        "code_search" => (10, 10, 1),
        _ => (5_000, 60, 60),
    };
    let limit = if call.caller.id().is_some() { signed_in } else { anonymous };
    let allowance = Allowance { name: resource, limit, window: SignedDuration::from_mins(minutes) };
    (limit, call.meter.spend(allowance, call.caller.id(), cost, call.now))
}

/// Adds the ETag, and makes it a 304 if the caller has this version.
fn validate(call: &Call, response: &mut Response) {
    let tag = format!("\"{:016x}\"", FixedState::default().hash_one((response.body(), response.headers().get("link"))));
    let known = call.request.header("if-none-match").unwrap_or_default();
    if known.split(',').any(|each| each.trim().trim_start_matches("W/") == tag) {
        (*response.status_mut(), *response.body_mut()) = (StatusCode::NOT_MODIFIED, Default::default());
        response.headers_mut().remove(CONTENT_TYPE);
    }
    response.headers_mut().extend(HeaderValue::try_from(format!("W/{tag}")).ok().map(|tag| (ETAG, tag)));
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("private, max-age=60, s-maxage=60"));
}
