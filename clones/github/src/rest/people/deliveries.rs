//! What a webhook was sent.

use http::header::LINK;
use http::{HeaderValue, StatusCode};
use serde::Deserialize;
use serde_json::json;
use soundstage_kit::{Id, Receipt, Response};

use super::hooks::hook_at;
use crate::error::{Error, Result};
use crate::model::GitHub;
use crate::model::people::Delivery;
use crate::rest::listing::page_size;
use crate::rest::{Call, Route, act, no_content, ok};
use crate::view::people as view;

pub(super) fn routes() -> Vec<Route> {
    const IN_REPO: &str = "/repos/{owner}/{repo}/hooks/{hook_id}/deliveries/{delivery_id}";
    const AGAIN_IN_REPO: &str = "/repos/{owner}/{repo}/hooks/{hook_id}/deliveries/{delivery_id}/attempts";
    const AGAIN_IN_ORG: &str = "/orgs/{org}/hooks/{hook_id}/deliveries/{delivery_id}/attempts";
    vec![
        Route::post("repos/ping-webhook", "/repos/{owner}/{repo}/hooks/{hook_id}/pings", ping),
        Route::post("repos/test-push-webhook", "/repos/{owner}/{repo}/hooks/{hook_id}/tests", test),
        Route::get("repos/list-webhook-deliveries", "/repos/{owner}/{repo}/hooks/{hook_id}/deliveries", list),
        Route::get("repos/get-webhook-delivery", IN_REPO, get),
        Route::post("repos/redeliver-webhook-delivery", AGAIN_IN_REPO, redeliver),
        Route::post("orgs/ping-webhook", "/orgs/{org}/hooks/{hook_id}/pings", ping),
        Route::get("orgs/list-webhook-deliveries", "/orgs/{org}/hooks/{hook_id}/deliveries", list),
        Route::get("orgs/get-webhook-delivery", "/orgs/{org}/hooks/{hook_id}/deliveries/{delivery_id}", get),
        Route::post("orgs/redeliver-webhook-delivery", AGAIN_IN_ORG, redeliver),
    ]
}

#[derive(Deserialize)]
struct Query {
    cursor: Option<String>,
    status: Option<Status>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Success,
    Failure,
}

fn delivery_at<'a>(github: &'a GitHub, call: &Call) -> Result<&'a Delivery> {
    let (hook, delivery) = (hook_at(github, call)?.id, github.people.deliveries.get(call.param("delivery_id")?));
    delivery.filter(|delivery| delivery.hook == hook).ok_or(Error::NOT_FOUND)
}

fn ping(github: &mut GitHub, call: &Call) -> Result<Response> {
    let hook = hook_at(github, call)?;
    github.add_delivery(hook.id, "ping", &view::ping_payload(github, act(call)?, hook), call.now);
    no_content()
}

/// A hook that does not take pushes gets nothing.
fn test(github: &mut GitHub, call: &Call) -> Result<Response> {
    let hook = hook_at(github, call)?;
    if let Some(payload) = view::test_payload(github, act(call)?, github.repo_at(call)?).filter(|_| hook.takes("push"))
    {
        github.add_delivery(hook.id, "push", &payload, call.now);
    }
    no_content()
}

fn list(github: &GitHub, call: &Call) -> Result<Response> {
    let (hook, Query { cursor, status }) = (hook_at(github, call)?.id, call.query()?);
    let first = cursor
        .map_or(Ok(Id::MAX), |cursor| cursor.parse())
        .or(Err(Error::Plain(StatusCode::BAD_REQUEST, "Invalid cursor")))?;
    let fits = |delivery: &Delivery| {
        let succeeded = github.receipt_of(delivery).is_some_and(Receipt::is_success);
        status.as_ref().is_none_or(|status| succeeded == (*status == Status::Success))
    };
    let mut rest = github.deliveries_to(hook).filter(|delivery| delivery.id <= first && fits(delivery));
    let mut response = ok::<Error>(Vec::from_iter(
        rest.by_ref().take(page_size(call)).map(|each| view::brief_delivery(github, each)),
    ))?;
    let next =
        rest.next().map(|next| format!("<{}>; rel=\"next\"", call.request.url_with("cursor", &next.id.to_string())));
    response.headers_mut().extend(next.and_then(|link| Some((LINK, HeaderValue::try_from(link).ok()?))));
    Ok(response)
}

fn get(github: &GitHub, call: &Call) -> Result<Response> {
    ok(view::delivery(github, delivery_at(github, call)?))
}

fn redeliver(github: &mut GitHub, call: &Call) -> Result<Response> {
    github.redeliver(delivery_at(github, call)?.id, call.now);
    Ok(soundstage_kit::json(StatusCode::ACCEPTED, &json!({})))
}
