//! Why a request failed. A dialect finds it among the response's extensions, and writes it in its own form.

use std::fmt::Display;

use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use soundstage_sandbox::remote::api::{NO_SUCH_SANDBOX, Refusal, SANDBOX_EXISTS};
use soundstage_sandbox::{Error, printable};

use crate::request::Json;

/// It may quote what a caller sent.
const MAX_MESSAGE: usize = 2000;

#[derive(Clone, Debug)]
pub(crate) struct Problem {
    pub(crate) status: StatusCode,
    pub(crate) refusal: Refusal,
}

pub(crate) type Result<T, E = Problem> = std::result::Result<T, E>;

impl Problem {
    pub(crate) fn new(status: StatusCode, code: &str, message: impl Display) -> Self {
        let message = printable(&String::from_iter(message.to_string().chars().take(MAX_MESSAGE)));
        Self { status, refusal: Refusal { code: code.into(), message, hint: None, retry_after: None } }
    }

    pub(crate) fn invalid(message: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "invalid", message)
    }

    pub(crate) fn unauthorized() -> Self {
        Self::new(StatusCode::UNAUTHORIZED, "unauthorized", "the token is wrong or missing")
    }

    pub(crate) fn forbidden(message: impl Display) -> Self {
        Self::new(StatusCode::FORBIDDEN, "forbidden", message)
    }

    pub(crate) fn not_found(message: impl Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", message)
    }

    pub(crate) fn no_such_sandbox(name: impl Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, NO_SUCH_SANDBOX, format!("there is no sandbox called {name}"))
    }

    pub(crate) fn too_large(limit: u64) -> Self {
        let message = format!("the body is over the limit of {}", soundstage_sandbox::show_size(limit));
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message)
    }

    pub(crate) fn too_slow() -> Self {
        Self::new(StatusCode::REQUEST_TIMEOUT, "too_slow", "the request took too long to arrive")
    }

    pub(crate) fn too_many(message: impl Display, retry_after: u64) -> Self {
        let mut problem = Self::new(StatusCode::TOO_MANY_REQUESTS, "too_many", message);
        problem.refusal.retry_after = Some(retry_after);
        problem
    }

    pub(crate) fn internal(message: impl Display) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", message)
    }

    pub(crate) fn with_hint(mut self, hint: impl Display) -> Self {
        self.refusal.hint = Some(hint.to_string());
        self
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let (status, code) = match &error {
            Error::NoSuchSandbox(_) => (StatusCode::NOT_FOUND, NO_SUCH_SANDBOX),
            Error::NoSuchFile(_) => (StatusCode::NOT_FOUND, "no_such_file"),
            Error::NoSuchJob(_) => (StatusCode::NOT_FOUND, "no_such_command"),
            Error::SandboxExists(_) => (StatusCode::CONFLICT, SANDBOX_EXISTS),
            Error::Paused(_) => (StatusCode::CONFLICT, "paused"),
            Error::SnapshotExists { .. } | Error::Contradiction { .. } | Error::Port { .. } | Error::Layer(_) => {
                (StatusCode::CONFLICT, "conflict")
            }
            Error::NotStarted { .. } => (StatusCode::UNPROCESSABLE_ENTITY, "not_started"),
            Error::Relayed { .. } | Error::Image(_) | Error::MountGone { .. } => {
                (StatusCode::UNPROCESSABLE_ENTITY, "failed")
            }
            Error::Invalid(_)
            | Error::NoLayer(_)
            | Error::ClonesWithoutNetwork
            | Error::Workspace { .. }
            | Error::WorkspaceTooWide(_) => (StatusCode::BAD_REQUEST, "invalid"),
            Error::Lost(_) | Error::Unanswered(_) | Error::Setup(_) => (StatusCode::BAD_GATEWAY, "lost"),
            _ => (StatusCode::INTERNAL_SERVER_ERROR, "internal"),
        };
        let mut problem = Self::new(status, code, &error);
        problem.refusal.hint = error.hint().map(Into::into);
        problem
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(&self.refusal)).into_response();
        response.headers_mut().extend(self.refusal.retry_after.map(|seconds| (RETRY_AFTER, seconds.into())));
        if self.status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(WWW_AUTHENTICATE, http::HeaderValue::from_static("Bearer"));
        }
        response.extensions_mut().insert(self);
        response
    }
}
