//! Client credentials, and the scope that each path needs.

use http::StatusCode;
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use soundstage_kit::{Rejection, Request, Response, loosely};

use crate::Call;
use crate::error::{Error, Result, check};
use crate::model::Ramp;

pub(crate) const DUMMY_ID: &str = "ramp_id_SoundstageDummy";
pub(crate) const DUMMY_SECRET: &str = "ramp_sec_SoundstageDummy";
pub(crate) const DUMMY_TOKEN: &str = "ramp_business_tok_SoundstageDummy";
const LIFETIME: SignedDuration = SignedDuration::from_hours(240);
const RESOURCES: [&str; 12] = [
    "bills",
    "business",
    "cards",
    "departments",
    "entities",
    "limits",
    "memos",
    "receipts",
    "reimbursements",
    "transactions",
    "users",
    "vendors",
];

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an app, like `{ client_id: a, client_secret: b, scopes: [users:read] }`")]
pub(crate) struct App {
    pub(crate) client_id: String,
    pub(crate) client_secret: String,
    /// Without them it has all.
    pub(crate) scopes: Option<Vec<String>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Grant {
    scopes: Option<Vec<String>>,
    pub(crate) expires: Timestamp,
}

pub(crate) fn is_scope(scope: &str) -> bool {
    matches!(scope.split_once(':'), Some((resource, "read" | "write")) if RESOURCES.contains(&resource))
}

fn has(scopes: &Option<Vec<String>>, scope: &str) -> bool {
    scopes.as_ref().is_none_or(|scopes| scopes.iter().any(|each| each == scope))
}

pub(crate) fn admit(ramp: &Ramp, request: &Request) -> Result<Option<Grant>> {
    let mut segments = request.path.strip_prefix("/developer/v1/").unwrap_or_default().split('/');
    let resource = segments.next().unwrap_or_default();
    if !RESOURCES.contains(&resource) {
        return Ok(None);
    }
    let token = request.bearer().ok_or(Error::Coded(
        StatusCode::UNAUTHORIZED,
        7002,
        "Authentication token not found".into(),
    ))?;
    let grant = match ramp.grants.find(token) {
        None if token == DUMMY_TOKEN => {
            ramp.app(DUMMY_ID).map(|app| Grant { scopes: app.scopes.clone(), expires: Timestamp::MAX })
        }
        found => found.cloned(),
    };
    // Ramp says 404 of a token that it does not know.
    let unknown = Error::Coded(StatusCode::NOT_FOUND, 7002, "Access token with given access_token not found".into());
    let grant = grant.ok_or(unknown)?;
    let writes = !request.method.is_safe() || segments.next() == Some("deferred");
    let scope = format!("{resource}:{}", if writes { "write" } else { "read" });
    if !has(&grant.scopes, &scope) {
        return Err(Error::Coded(
            StatusCode::FORBIDDEN,
            7100,
            format!("These scopes are not allowed for this token: {scope}"),
        ));
    }
    Ok(Some(grant))
}

#[derive(Deserialize)]
struct Form {
    grant_type: Option<String>,
    scope: Option<String>,
    token: Option<String>,
    client_id: Option<String>,
    client_secret: Option<String>,
}

fn client(ramp: &Ramp, call: &Call) -> Result<(App, Form)> {
    let pairs = || form_urlencoded::parse(&call.request.body).map(|(key, value)| (key, Value::from(value)));
    let form: Form = loosely(call.json().unwrap_or_else(|_| pairs().collect()))?;
    let basic = call.request.basic();
    let in_form = form.client_id.as_deref().zip(form.client_secret.as_deref());
    let given = basic.as_ref().and_then(|pair| pair.split_once(':')).or(in_form);
    let app = given.and_then(|(id, secret)| ramp.app(id).filter(|app| app.client_secret == secret)).cloned();
    let wrong = Error::Coded(StatusCode::UNAUTHORIZED, 7000, "Client credentials not found or malformed".into());
    Ok((app.ok_or(wrong)?, form))
}

/// A scope that the app lacks is left out of the token, and is no error.
pub(crate) fn token(ramp: &mut Ramp, call: &Call) -> Result<Response> {
    let (app, form) = client(ramp, call)?;
    if let Some(kind @ ("authorization_code" | "refresh_token")) = form.grant_type.as_deref() {
        return Err(Rejection::Unsupported(format!("the grant `{kind}`")).into());
    }
    check(form.grant_type.as_deref() == Some("client_credentials"), "grant_type", "Unsupported grant type.")?;
    let asked = form.scope.unwrap_or_default();
    let scopes = Vec::from_iter(asked.split_whitespace().filter(|scope| has(&app.scopes, scope)).map(String::from));
    let (scope, mut token) = (scopes.join(" "), String::new());
    ramp.grants.insert(|_, key| {
        token = key;
        Grant { scopes: Some(scopes), expires: call.now + LIFETIME }
    });
    let body = json!({"access_token": token, "token_type": "Bearer", "expires_in": LIFETIME.as_secs(), "scope": scope});
    Ok(soundstage_kit::json(StatusCode::OK, &body))
}

pub(crate) fn revoke(ramp: &mut Ramp, call: &Call) -> Result<Response> {
    let token = client(ramp, call)?.1.token;
    check(token.is_some(), "token", "Missing data for required field.")?;
    if let Some(id) = ramp.grants.id_of(&token.unwrap_or_default()) {
        ramp.grants.remove(id);
    }
    Ok(soundstage_kit::empty(StatusCode::OK))
}
