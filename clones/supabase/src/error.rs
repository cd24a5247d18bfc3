//! Each of the four services has its own form of error.

use std::sync::Arc;

use http::StatusCode;
use serde_json::{Value, json};
use soundstage_kit::{Rejection, Response};
use soundstage_sql::Role;

use crate::Call;
use crate::admit::{Caller, Service};
use crate::token::Flaw;

pub(crate) enum Error {
    Rejected(Rejection),
    Sql(soundstage_sql::Error),
    Token(Flaw),
    Worded(Box<Wording>),
}

#[derive(Clone)]
pub(crate) struct Wording {
    status: StatusCode,
    code: String,
    message: String,
    details: Value,
    hint: Option<String>,
}

impl Wording {
    fn new(status: u16, code: &str, message: impl Into<String>) -> Self {
        let status = StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_REQUEST);
        Self { status, code: code.into(), message: message.into(), details: Value::Null, hint: None }
    }
}

impl Error {
    /// `code` is the service's own name for it.
    pub(crate) fn new(status: StatusCode, code: &str, message: impl Into<String>) -> Self {
        Self::Worded(Wording::new(status.as_u16(), code, message).into())
    }

    pub(crate) fn bad(code: &str, message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, code, message)
    }

    pub(crate) fn unsupported(what: impl Into<String>) -> Self {
        Rejection::Unsupported(what.into()).into()
    }

    pub(crate) fn with_details(mut self, details: impl Into<Value>) -> Self {
        if let Self::Worded(wording) = &mut self {
            wording.details = details.into();
        }
        self
    }

    pub(crate) fn with_hint(mut self, hint: String) -> Self {
        if let Self::Worded(wording) = &mut self {
            wording.hint = Some(hint);
        }
        self
    }

    /// As the gateway would answer. [`reword`] changes that once the service is known.
    pub(crate) fn into_response(self) -> Response {
        let mut response = self.render(Service::Rest, true);
        response.extensions_mut().insert(Arc::new(self));
        response
    }

    fn wording(&self, service: Service, is_anonymous: bool) -> Wording {
        match (self, service) {
            (Self::Worded(wording), _) => Wording::clone(wording),
            (Self::Rejected(rejection), _) => {
                let code = match (rejection.status().as_u16(), service) {
                    (400, Service::Rest) => "PGRST102",
                    (400, Service::Auth) => "validation_failed",
                    (429, Service::Auth) => "over_request_rate_limit",
                    _ => rejection.status().canonical_reason().unwrap_or_default(),
                };
                Wording::new(rejection.status().as_u16(), code, rejection.to_string())
            }
            (Self::Token(Flaw::Expired), Service::Rest) => Wording::new(401, "PGRST303", "JWT expired"),
            (Self::Token(Flaw::Invalid), Service::Rest) => Wording::new(401, "PGRST301", "JWT could not be verified"),
            (Self::Token(flaw), _) => {
                let reason = if *flaw == Flaw::Expired { "token is expired" } else { "token could not be verified" };
                Wording::new(
                    403,
                    if service == Service::Auth { "bad_jwt" } else { "Unauthorized" },
                    format!("invalid JWT: {reason}"),
                )
            }
            (Self::Sql(error), Service::Rest) => {
                let wording = Wording::new(rest_status(&error.code, is_anonymous), &error.code, &error.message);
                Wording { details: error.detail.clone().into(), hint: error.hint.clone(), ..wording }
            }
            // Text with a NUL. Any other error may be a trigger's.
            (Self::Sql(error), Service::Auth) if ["22021", "22P05"].contains(&error.code.as_str()) => {
                Wording::new(400, "validation_failed", &error.message)
            }
            (Self::Sql(_), Service::Auth) => Wording::new(500, "unexpected_failure", "Database error saving user"),
            (Self::Sql(error), Service::Storage) => match error.code.as_str() {
                "42501" => Wording::new(403, "Unauthorized", "new row violates row-level security policy"),
                "23505" => Wording::new(409, "Duplicate", "The resource already exists"),
                code => Wording::new(if code.starts_with("22") { 400 } else { 500 }, "DatabaseError", &error.message),
            },
            (Self::Sql(error), Service::Management) => {
                let more = [("DETAIL", &error.detail), ("HINT", &error.hint)];
                let more = String::from_iter(
                    more.iter().filter_map(|(name, text)| Some(format!("{name}:  {}\n", text.as_ref()?))),
                );
                Wording::new(400, "", format!("Failed to run sql query: ERROR:  {error}\n{more}"))
            }
        }
    }

    fn render(&self, service: Service, is_anonymous: bool) -> Response {
        let Wording { mut status, code, message, details, hint } = self.wording(service, is_anonymous);
        let body = match service {
            Service::Rest if !code.is_empty() => {
                json!({"code": code, "details": details, "hint": hint, "message": message})
            }
            Service::Rest | Service::Management => json!({"message": message}),
            Service::Auth if details.is_null() => json!({"code": status.as_u16(), "error_code": code, "msg": message}),
            Service::Auth => {
                json!({"code": status.as_u16(), "error_code": code, "msg": message, code.as_str(): details})
            }
            Service::Storage => json!({"statusCode": status.as_str(), "error": code, "message": message}),
        };
        // Storage gives the true status of a caller's mistake only in the body.
        if service == Service::Storage && status.is_client_error() && status != StatusCode::TOO_MANY_REQUESTS {
            status = StatusCode::BAD_REQUEST;
        }
        let response = soundstage_kit::json(status, &body);
        if let Self::Rejected(rejection) = self { rejection.advise(response) } else { response }
    }
}

pub(crate) fn reword(call: &Call, response: &mut Response) {
    if let Some(error) = response.extensions_mut().remove::<Arc<Error>>() {
        let is_anonymous = !Caller::of(call).is_ok_and(|caller| caller.role != Role::Anon);
        *response = error.render(Service::of(&call.request), is_anonymous);
    }
}

/// PostgREST's status for an SQLSTATE. A function chooses one itself by raising `PT` and three digits.
fn rest_status(code: &str, is_anonymous: bool) -> u16 {
    match (code, code.get(..2).unwrap_or_default()) {
        ("23503" | "23505", _) => 409,
        ("25006", _) => 405,
        ("42883" | "42P01", _) => 404,
        ("42501", _) if is_anonymous => 401,
        ("42501", _) | (_, "0L" | "0P" | "28") => 403,
        ("P0001", _) => 400,
        ("21000" | "42P17", _)
        | (_, "09" | "25" | "2D" | "38" | "39" | "3B" | "40" | "54" | "55" | "57" | "58" | "P0" | "XX") => 500,
        (_, "08" | "53") => 503,
        (_, "PT") => {
            code[2..].parse().ok().filter(|status| (200..600).contains(status) && *status != 501).unwrap_or(500)
        }
        _ => 400,
    }
}

impl From<Rejection> for Error {
    fn from(rejection: Rejection) -> Self {
        Self::Rejected(rejection)
    }
}

impl From<soundstage_sql::Error> for Error {
    fn from(error: soundstage_sql::Error) -> Self {
        if error.is_unsupported() { Self::unsupported(&error.message) } else { Self::Sql(error) }
    }
}
