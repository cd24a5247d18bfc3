//! The REST API: a file of handlers for each resource.

mod assignees;
mod comments;
mod issue_labels;
mod issue_lists;
mod issues;
mod labels;
mod listing;
mod lookup;
mod orgs;
mod reference;
mod repo_lists;
mod repos;
mod root;
mod users;

use http::header::LOCATION;
use http::{HeaderValue, StatusCode};
use serde::Serialize;
use soundstage_kit::{Response, empty, json};

use crate::error::Result;
use crate::model::GitHub;

type Call = soundstage_kit::Call<GitHub>;
type Route = soundstage_kit::Route<GitHub>;

pub(crate) fn routes() -> Vec<Route> {
    let resources = [
        root::routes(),
        users::routes(),
        orgs::routes(),
        repo_lists::routes(),
        repos::routes(),
        issue_lists::routes(),
        issues::routes(),
        comments::routes(),
        labels::routes(),
        issue_labels::routes(),
        assignees::routes(),
    ];
    resources.into_iter().flatten().collect()
}

fn ok(body: impl Serialize) -> Result<Response> {
    Ok(json(StatusCode::OK, &body))
}

fn created(url: String, body: impl Serialize) -> Result<Response> {
    let mut response = json(StatusCode::CREATED, &body);
    response.headers_mut().extend(HeaderValue::try_from(url).ok().map(|url| (LOCATION, url)));
    Ok(response)
}

fn no_content() -> Result<Response> {
    Ok(empty(StatusCode::NO_CONTENT))
}
