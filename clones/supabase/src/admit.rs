//! Who is calling. The gateway wants an API key, and each service then reads the bearer's token.

use http::StatusCode;
use serde_json::{Value, json};
use soundstage_kit::{Rejection, Request};
use soundstage_sql::{Role, Session};

use crate::error::Error;
use crate::token::{self, ANON_KEY, Flaw, SERVICE_KEY};
use crate::{Call, MANAGEMENT_HOST, Project, Result};

/// `clone serve` has one address for all, so the path says which service is meant.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Service {
    Rest,
    Auth,
    Storage,
    Management,
}

pub(crate) struct Caller {
    pub(crate) role: Role,
    pub(crate) claims: Value,
}

impl Service {
    pub(crate) fn of(request: &Request) -> Self {
        match request.path.split('/').nth(1) {
            Some("auth") => Self::Auth,
            Some("storage") => Self::Storage,
            Some("v1") => Self::Management,
            _ => Self::Rest,
        }
    }
}

fn api_key(request: &Request) -> Option<&str> {
    request.header("apikey").or(request.query_value("apikey"))
}

pub(crate) fn admit(request: &mut Request) -> Result<()> {
    let refuse = |message: &str| Err(Error::new(StatusCode::UNAUTHORIZED, "", message));
    if request.path.ends_with('/') {
        request.path.pop();
    }
    match (Service::of(request), api_key(request)) {
        (Service::Management, _) if request.bearer().is_some_and(|token| token.starts_with("sbp_")) => Ok(()),
        (Service::Management, _) => refuse("Unauthorized"),
        _ if request.host == MANAGEMENT_HOST => {
            Err(Rejection::Unsupported(format!("{} on {MANAGEMENT_HOST}", request.path)).into())
        }
        _ if !["/rest/", "/auth/"].iter().any(|guarded| request.path.starts_with(guarded)) => Ok(()),
        (_, None) => refuse("No API key found in request"),
        (_, Some(key)) if !token::is_well_formed(key) => refuse("Invalid API key"),
        _ => Ok(()),
    }
}

impl Caller {
    /// The key of another project is this one's anon key, whatever it claims.
    pub(crate) fn of(call: &Call) -> Result<Self> {
        let key = api_key(&call.request);
        let token = match call.request.bearer().filter(|token| Some(*token) != key) {
            Some(token) => token,
            None if key == Some(SERVICE_KEY) => SERVICE_KEY,
            None if key.is_some_and(token::is_well_formed) => ANON_KEY,
            None => return Err(Error::Token(Flaw::Invalid)),
        };
        let claims = token::verify(token, call.now).map_err(Error::Token)?;
        match serde_json::from_value(claims["role"].clone()) {
            Ok(role @ (Role::Anon | Role::Authenticated | Role::ServiceRole)) => Ok(Self { role, claims }),
            _ => Err(Rejection::Unsupported(format!("the role {:.60}", claims["role"].to_string())).into()),
        }
    }
}

impl Project {
    /// Under the caller's role, and with the settings that PostgREST gives to policies and functions.
    pub(crate) fn as_caller(&self, call: &Call) -> Result<Session> {
        let (Caller { role, claims }, request) = (Caller::of(call)?, &call.request);
        let headers =
            Value::from_iter(request.headers.iter().map(|(name, value)| (name.as_str(), json!(value.to_str().ok()))));
        Ok(Session::new(&self.database, call.now, role)
            .with_setting("request.jwt.claims", claims.to_string())
            .with_setting("request.headers", headers.to_string())
            .with_setting("request.method", request.method.to_string()))
    }
}
