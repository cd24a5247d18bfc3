//! The REST API: a folder for each area, and in it a file of handlers for each resource.

mod actions;
mod checks;
mod code;
mod gists;
mod issues;
mod listing;
mod lookup;
mod meta;
mod people;
mod pulls;
mod releases;
mod root;
mod search;

use http::header::LOCATION;
use http::{HeaderValue, StatusCode};
use serde::Serialize;
use soundstage_kit::{Response, empty, json, no_content, ok};

use crate::error::Result;
use crate::model::{Act, GitHub};

pub(crate) type Call = soundstage_kit::Call<GitHub>;
pub(crate) type Route = soundstage_kit::Route<GitHub>;

pub(crate) fn routes() -> Vec<Route> {
    let areas = [
        root::routes(),
        meta::routes(),
        people::routes(),
        code::routes(),
        issues::routes(),
        pulls::routes(),
        checks::routes(),
        actions::routes(),
        releases::routes(),
        gists::routes(),
        search::routes(),
    ];
    areas.into_iter().flatten().collect()
}

/// The caller, who must be signed in, and the time.
pub(crate) fn act(call: &Call) -> Result<Act> {
    call.caller.act(call.now)
}

fn created(url: String, body: impl Serialize) -> Result<Response> {
    Ok(located(json(StatusCode::CREATED, &body), url))
}

/// 204 for yes and 404 for no.
fn whether(holds: bool) -> Result<Response> {
    if holds { no_content() } else { Err(crate::error::Error::NOT_FOUND) }
}

fn redirect(url: String) -> Result<Response> {
    Ok(located(empty(StatusCode::FOUND), url))
}

fn located(mut response: Response, url: String) -> Response {
    response.headers_mut().extend(HeaderValue::try_from(url).ok().map(|url| (LOCATION, url)));
    response
}
