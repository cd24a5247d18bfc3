//! Reads a request's arguments, and finds out whose token it carries.

use http::{HeaderName, HeaderValue};
use serde_json::{Map, Value};
use soundstage_kit::{Id, Model, Rejection, Request};

use crate::FILES_HOST;
use crate::error::{Error, Result, ensure};
use crate::model::{BOT_SCOPES, DEFAULT_APP, Grant, Slack};

/// Of a call to a method. Parsed JSON can take a hundred times the size of its text.
pub(crate) const MAX_BODY: usize = 1 << 20;
const MAX_ARGUMENTS: usize = 200;
const MAX_TOKEN: usize = 255;

pub(crate) struct Caller {
    pub(crate) args: Map<String, Value>,
    pub(crate) token: String,
    /// The error waits for a handler that needs a caller.
    pub(crate) identity: Result<Identity, &'static str>,
}

pub(crate) enum Identity {
    /// A user token, which has every scope.
    Person(Id),
    Bot {
        user: Id,
        scopes: Vec<String>,
    },
    /// An app-level token, which only opens sockets.
    App(Id),
}

impl Caller {
    pub(crate) fn scopes_header(&self) -> Option<(HeaderName, HeaderValue)> {
        let scopes = match self.identity.as_ref().ok()? {
            Identity::Bot { scopes, .. } => scopes.join(","),
            Identity::Person(_) => format!("{},{}", BOT_SCOPES.join(","), crate::model::USER_SCOPES.join(",")),
            Identity::App(_) => "connections:write".into(),
        };
        Some((HeaderName::from_static("x-oauth-scopes"), scopes.try_into().ok()?))
    }
}

pub(crate) fn admit(slack: &Slack, request: &Request) -> Result<Caller> {
    let is_side = Slack::SIDE_HOSTS.contains(&request.host.as_str());
    let is_sign_in = request.path == "/" && request.query_value("redir").is_some();
    if !is_side && !is_sign_in && !request.path.starts_with("/api/") {
        return Err(Error::unsupported(format!("the page https://{}{}", request.host, request.path)));
    }
    let args = if is_side { Map::new() } else { arguments(request)? };
    let token = request.bearer().or(args.get("token").and_then(Value::as_str)).unwrap_or_default().to_owned();
    let identity = if is_side && request.host != FILES_HOST { Err("not_authed") } else { identify(slack, &token) };
    Ok(Caller { args, token, identity })
}

/// Slack's verbs say nothing, so this goes by the method's name.
pub(crate) fn may_write(request: &Request) -> bool {
    const READS: [&str; 6] = ["get", "list", "info", "lookup", "search", "validate"];
    const ALSO: [&str; 9] =
        ["test", "export", "fetch", "history", "replies", "connect", "activity", "metadata", "billableInfo"];
    let Some(method) = request.path.strip_prefix("/api/") else { return !request.method.is_safe() };
    let verb = method.rsplit('.').next().unwrap_or_default();
    !(READS.iter().any(|read| verb.starts_with(read)) || ALSO.contains(&verb) || verb.ends_with("Logs"))
}

/// The body's win over the query's.
fn arguments(request: &Request) -> Result<Map<String, Value>> {
    let mut args = Map::from_iter(request.query.iter().map(|(name, value)| (name.clone(), value.as_str().into())));
    if request.body.is_empty() {
        return Ok(args);
    }
    ensure(request.body.len() <= MAX_BODY, "request_too_large")?;
    let media_type = request.header("content-type").ok_or("missing_post_type")?;
    match media_type.split(';').next().unwrap_or_default().trim().to_lowercase().as_str() {
        "application/json" => match serde_json::from_slice(&request.body).map_err(|_| Rejection::NotJson)? {
            Value::Object(fields) => args.extend(fields),
            _ => return Err(Rejection::NotAnObject.into()),
        },
        "application/x-www-form-urlencoded" | "text/plain" => {
            let pairs = form_urlencoded::parse(&request.body).take(MAX_ARGUMENTS + 1);
            args.extend(pairs.map(|(name, value)| (name.into(), value.into())));
        }
        "multipart/form-data" => {
            let fields = request.multipart().ok_or("invalid_form_data")?.into_iter();
            args.extend(fields.map(|field| (field.name, String::from_utf8_lossy(&field.bytes).into())));
        }
        _ => return Err("invalid_post_type".into()),
    }
    ensure(args.len() <= MAX_ARGUMENTS, "invalid_form_data")?;
    Ok(args)
}

pub(crate) fn is_token(token: &str) -> bool {
    let is_plain = token.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    is_plain && token.len() <= MAX_TOKEN && !soundstage_kit::is_unset(token)
}

fn identify(slack: &Slack, token: &str) -> Result<Identity, &'static str> {
    let grant = match slack.tokens.get(token) {
        _ if token.is_empty() => return Err("not_authed"),
        _ if !is_token(token) => return Err("invalid_auth"),
        _ if slack.revocations.iter().any(|revoked| revoked.token == token) => return Err("token_revoked"),
        Some(grant) => *grant,
        None if token.starts_with("xapp-") => Grant::App(DEFAULT_APP),
        None if token.trim_start_matches("xoxe.").starts_with("xoxp-") => Grant::User(slack.team().default_user),
        None => Grant::User(slack.apps[DEFAULT_APP].user),
    };
    match grant {
        Grant::App(app) => Ok(Identity::App(app)),
        Grant::User(user) if slack.users[user].deleted => Err("account_inactive"),
        Grant::User(user) => Ok(match slack.app_of(user) {
            Some(app) => Identity::Bot { user, scopes: app.scopes.clone() },
            None => Identity::Person(user),
        }),
    }
}
