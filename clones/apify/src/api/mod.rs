//! The handlers, and what they share.

mod account;
mod actors;
mod datasets;
mod queues;
pub(crate) mod runs;
mod storages;
mod stores;

use std::str::FromStr;

use http::StatusCode;
use serde_json::{Value, json};
use soundstage_kit::{Response, Written, no_content};

use crate::error::{Error, require};
use crate::model::Apify;

type Call = soundstage_kit::Call<Apify>;
type Route = soundstage_kit::Route<Apify>;
type Result<T = Response> = crate::error::Result<T>;

const MAX_PAGE: usize = 1_000;

pub(crate) fn routes() -> Vec<Route> {
    let all = [
        account::routes,
        actors::routes,
        datasets::routes,
        queues::routes,
        runs::routes,
        storages::routes,
        stores::routes,
    ];
    all.iter().flat_map(|routes| routes()).collect()
}

fn ok(data: Value) -> Result {
    Ok(soundstage_kit::json(StatusCode::OK, &json!({"data": data})))
}

fn created(data: Value) -> Result {
    Ok(soundstage_kit::json(StatusCode::CREATED, &json!({"data": data})))
}

/// For a write that stores more than it was sent.
fn costing(bytes: usize, response: Result) -> Result {
    response.map(|mut response| {
        response.extensions_mut().insert(Written(bytes));
        response
    })
}

fn flag(call: &Call, name: &str) -> bool {
    matches!(call.request.query_value(name), Some("1" | "true" | "True"))
}

fn parameter<T: FromStr>(call: &Call, name: &str) -> Result<Option<T>> {
    let value = call.request.query_value(name).filter(|value| !value.is_empty()).map(str::parse);
    require(
        !matches!(value, Some(Err(_))),
        "invalid-parameter",
        format!("The parameter \"{name}\" has an invalid value"),
    )?;
    Ok(value.and_then(std::result::Result::ok))
}

fn limit(call: &Call, default: usize) -> Result<usize> {
    Ok(parameter(call, "limit")?.filter(|limit| *limit > 0).unwrap_or(default).min(MAX_PAGE))
}

/// A page of records that come from the oldest.
fn page<T>(call: &Call, all: impl Iterator<Item = T>, show: impl Fn(T) -> Value) -> Result {
    let (offset, limit, desc) = (parameter(call, "offset")?.unwrap_or(0), limit(call, MAX_PAGE)?, flag(call, "desc"));
    let mut all = Vec::from_iter(all);
    if desc {
        all.reverse();
    }
    let (total, items) = (all.len(), Vec::from_iter(all.into_iter().skip(offset).take(limit).map(show)));
    ok(json!({"total": total, "offset": offset, "limit": limit, "count": items.len(), "desc": desc, "items": items}))
}

fn missing<T>(found: Option<T>, what: &str) -> Result<T> {
    found.ok_or_else(|| Error::missing(what))
}
