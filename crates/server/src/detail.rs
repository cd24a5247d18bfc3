//! Errors as `{"detail"}`, which is where OpenHands' and Prax's clients look.

use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use crate::problem::Problem;
use crate::request::Json;
use crate::{Daemon, openhands, prax};

/// The path decides, since a wrong token is refused before any route is chosen.
pub(crate) fn is_expected<B>(daemon: &Daemon, request: &Request<B>) -> bool {
    let (path, prefix) = (request.uri().path(), daemon.config.public_url.as_ref().map_or("", |url| &url.prefix));
    let path = path.strip_prefix(prefix).filter(|rest| rest.starts_with('/')).unwrap_or(path);
    let is_below = |top: &&str| path.strip_prefix(top).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
    openhands::PATHS.iter().chain(prax::PATHS).any(is_below)
}

pub(crate) fn reword(response: Response) -> Response {
    let Some(Problem { refusal, .. }) = response.extensions().get() else { return response };
    let detail = refusal.hint.iter().fold(refusal.message.clone(), |message, hint| format!("{message}; {hint}"));
    let mut reworded = response.map(|_| Json(json!({ "detail": detail })).into_response().into_body());
    reworded.headers_mut().remove(http::header::CONTENT_LENGTH);
    reworded
}
