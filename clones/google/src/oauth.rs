//! Tokens: where they come from, and whom they stand for.

use std::collections::BTreeMap;

use http::StatusCode;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use soundstage_kit::{Request, Response, Route};

use crate::error::{Error, Result, lacks};
use crate::workspace::{User, Workspace, number_of};
use crate::{Call, edge, text};

pub(crate) const DUMMY_ACCESS_TOKEN: &str = "ya29.SoundstageDummy";
pub(crate) const DUMMY_REFRESH_TOKEN: &str = "1//SoundstageDummy";
pub(crate) const DUMMY_CLIENT_ID: &str = "soundstage-dummy.apps.googleusercontent.com";
pub(crate) const DUMMY_CLIENT_SECRET: &str = "GOCSPX-SoundstageDummy";

const LIFETIME: i64 = 3599;
const SCOPE_PREFIX: &str = "https://www.googleapis.com/auth/";
/// What a token that may do everything is said to have.
const WIDEST: &str = "https://mail.google.com/ gmail.settings.basic gmail.settings.sharing drive calendar spreadsheets \
                      contacts contacts.other.readonly directory.readonly userinfo.email userinfo.profile";

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Caller {
    pub(crate) user: String,
    /// Without their common prefix. None is all of them.
    scopes: Option<Vec<String>>,
    /// Whether a service account with domain-wide delegation acts as this user.
    pub(crate) is_delegated: bool,
    expires: Option<Timestamp>,
}

/// An access token that the clone has issued.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Grant {
    caller: Caller,
    refresh_token: Option<String>,
}

impl Caller {
    fn of(user: &User) -> Self {
        let scopes = user.scopes.as_ref().map(|scopes| scopes.iter().map(|scope| short(scope)).collect());
        Self { user: user.email.clone(), scopes, is_delegated: false, expires: None }
    }

    pub(crate) fn has(&self, scope: &str) -> bool {
        self.scopes.as_ref().is_none_or(|scopes| scopes.iter().any(|own| own == scope))
    }

    fn narrowed(self, asked: Option<&str>) -> Result<Self> {
        let Some(asked) = asked.filter(|asked| !asked.trim().is_empty()) else { return Ok(self) };
        let is_url = |scope: &str| scope.starts_with("https://") || ["openid", "email", "profile"].contains(&scope);
        let scopes = Vec::from_iter(asked.split_whitespace().map(short));
        if asked.len() > 8192 || !asked.split_whitespace().all(is_url) || !scopes.iter().all(|scope| self.has(scope)) {
            return Err(refusal("invalid_scope", "Invalid OAuth scope or ID token audience provided."));
        }
        Ok(Self { scopes: Some(scopes), ..self })
    }

    fn scope_list(&self) -> String {
        let all = self.scopes.clone().unwrap_or_else(|| WIDEST.split(' ').map(String::from).collect());
        let is_bare = |scope: &str| scope.contains(':') || ["openid", "email", "profile"].contains(&scope);
        Vec::from_iter(all.into_iter().map(|it| if is_bare(&it) { it } else { format!("{SCOPE_PREFIX}{it}") }))
            .join(" ")
    }
}

fn short(scope: &str) -> String {
    scope.trim_start_matches(SCOPE_PREFIX).into()
}

fn refusal(code: &'static str, description: &str) -> Error {
    Error::OAuth(400, code, description.into())
}

pub(crate) fn unauthenticated() -> Error {
    let message = "Request had invalid authentication credentials. Expected OAuth 2 access token.";
    Error::Api(401, "authError", message.into())
}

/// The file of Application Default Credentials.
pub(crate) fn default_credentials() -> String {
    let credentials = json!({
        "type": "authorized_user", "client_id": DUMMY_CLIENT_ID, "client_secret": DUMMY_CLIENT_SECRET,
        "refresh_token": DUMMY_REFRESH_TOKEN,
    });
    format!("{credentials:#}\n")
}

/// The user whom the seed gives this token, or the default user if it has the usual prefix.
fn holder(workspace: &Workspace, token: &str, prefix: &str) -> Option<Caller> {
    let seeded = workspace.users.iter().find(|user| user.tokens.iter().any(|own| own == token));
    let user = seeded.or_else(|| (token.starts_with(prefix) && token.len() <= 2048).then(|| workspace.default_user()));
    user.filter(|_| !workspace.revoked.contains_key(token)).map(Caller::of)
}

/// A service account's signed claims. The clone has no public keys, so it does not check the signature.
fn asserted(workspace: &Workspace, jwt: &str) -> Result<Caller> {
    #[derive(Deserialize)]
    struct Claims {
        iss: String,
        sub: Option<String>,
        scope: Option<String>,
    }
    let [_, claims, _] = jwt.splitn(4, '.').collect::<Vec<_>>()[..] else {
        return Err(refusal("invalid_request", "Bad Request"));
    };
    let claims = text::decode(claims).and_then(|claims| serde_json::from_slice::<Claims>(&claims).ok());
    let Claims { iss, sub, scope } = claims.ok_or_else(|| refusal("invalid_request", "Bad Request"))?;
    if !iss.ends_with(".gserviceaccount.com") {
        return Err(refusal("invalid_grant", "Invalid grant: account not found"));
    }
    let account = workspace.user(&iss).unwrap_or(workspace.default_user());
    let subject = match sub.filter(|sub| *sub != iss) {
        Some(sub) => workspace.user(&sub).ok_or_else(|| refusal("invalid_grant", "Invalid email or User ID"))?,
        None => account,
    };
    let is_delegated = subject.email != account.email;
    if is_delegated && !account.delegation {
        let description = "Client is unauthorized to retrieve access tokens using this method.";
        return Err(Error::OAuth(401, "unauthorized_client", description.into()));
    }
    Caller { user: subject.email.clone(), is_delegated, ..Caller::of(account) }.narrowed(scope.as_deref())
}

fn identify(workspace: &Workspace, token: &str) -> Option<Caller> {
    let Some(Grant { caller, refresh_token }) = workspace.grants.find(token) else {
        return holder(workspace, token, "ya29.").or_else(|| asserted(workspace, token).ok());
    };
    let is_revoked = workspace.revoked.contains_key(refresh_token.as_deref().unwrap_or(token));
    (!is_revoked).then(|| caller.clone())
}

/// None if the request has no token at all.
pub(crate) fn authenticate(workspace: &Workspace, request: &Request) -> Result<Option<Caller>> {
    let header = request.header("authorization").map(|_| request.bearer().unwrap_or_default());
    let token = header.or_else(|| request.query_value("access_token").or(request.query_value("oauth_token")));
    token.map(|token| identify(workspace, token).ok_or_else(unauthenticated)).transpose()
}

/// The caller, if there is one and its token has not run out.
pub(crate) fn signed_in(call: &Call) -> Result<&Caller> {
    let missing = "Request is missing required authentication credential. Expected OAuth 2 access token.";
    let caller = call.caller.as_ref().ok_or_else(|| Error::Api(401, "required", missing.into()))?;
    caller.expires.is_none_or(|at| call.now < at).then_some(caller).ok_or_else(unauthenticated)
}

pub(crate) fn routes() -> Vec<Route<Workspace>> {
    vec![
        Route::post("oauth2.token", "/token", token),
        Route::post("oauth2.revoke", "/revoke", revoke),
        Route::get("oauth2.tokeninfo", "/tokeninfo", token_info),
        Route::get("oauth2.userinfo.get", "/oauth2/v2/userinfo", user_info),
    ]
}

/// From the query, and from a body that is a form or JSON.
fn parameters(request: &Request) -> BTreeMap<String, String> {
    let json = serde_json::from_slice::<BTreeMap<String, String>>(&request.body);
    let mut all = json.unwrap_or_else(|_| form_urlencoded::parse(&request.body).into_owned().take(64).collect());
    all.extend(request.query.iter().cloned());
    all
}

fn token(workspace: &mut Workspace, call: &Call) -> Result<Response> {
    let given = parameters(&call.request);
    let optional = |name: &str| given.get(name).map(String::as_str).filter(|value| !value.is_empty());
    let required = |name: &str| {
        optional(name).ok_or_else(|| refusal("invalid_request", &format!("Missing required parameter: {name}")))
    };
    let (caller, refresh_token) = match optional("grant_type").unwrap_or_default() {
        "refresh_token" => {
            let token = required("refresh_token")?;
            if call.request.header("authorization").is_none_or(|header| !header.starts_with("Basic ")) {
                required("client_id").and(required("client_secret"))?;
            }
            let expired = || refusal("invalid_grant", "Token has been expired or revoked.");
            (holder(workspace, token, "1/").ok_or_else(expired)?.narrowed(optional("scope"))?, Some(token.into()))
        }
        "urn:ietf:params:oauth:grant-type:jwt-bearer" => {
            let caller = asserted(workspace, required("assertion")?)?;
            if caller.scopes.is_none() {
                return Err(refusal("invalid_scope", "Invalid OAuth scope or ID token audience provided."));
            }
            (caller, None)
        }
        "authorization_code" | "urn:ietf:params:oauth:grant-type:device_code" => {
            return Err(lacks("grants that need a person's consent"));
        }
        other => return Err(refusal("unsupported_grant_type", &format!("Invalid grant_type: {other}"))),
    };
    let caller = Caller { expires: call.now.checked_add(SignedDuration::from_secs(LIFETIME)).ok(), ..caller };
    let mut body = json!({"expires_in": LIFETIME, "scope": caller.scope_list(), "token_type": "Bearer"});
    workspace.grants.insert(|_, token| {
        body["access_token"] = token.into();
        Grant { caller, refresh_token }
    });
    Ok(soundstage_kit::json(StatusCode::OK, &body))
}

/// An access token takes its refresh token with it, and that all of its access tokens.
fn revoke(workspace: &mut Workspace, call: &Call) -> Result<Response> {
    let token = parameters(&call.request).remove("token").unwrap_or_default();
    let root = workspace.grants.find(&token).and_then(|grant| grant.refresh_token.clone()).unwrap_or(token);
    if holder(workspace, &root, "1/").or_else(|| holder(workspace, &root, "ya29.")).is_none() {
        return Err(refusal("invalid_token", "Token expired or revoked"));
    }
    workspace.revoked.insert(root, call.now);
    Ok(soundstage_kit::json(StatusCode::OK, &json!({})))
}

fn token_info(workspace: &Workspace, call: &Call) -> Result<Response> {
    let mut given = parameters(&call.request);
    if given.contains_key("id_token") {
        return Err(lacks("ID tokens"));
    }
    let bearer = || Some(call.request.header("authorization")?.split_once(' ')?.1.to_owned());
    let caller = given.remove("access_token").or_else(bearer).and_then(|token| identify(workspace, &token));
    let caller = caller.filter(|caller| caller.expires.is_none_or(|at| call.now < at));
    let caller = caller.ok_or_else(|| refusal("invalid_token", "Invalid Value"))?;
    let left = caller.expires.map_or(LIFETIME, |at| at.as_second() - call.now.as_second());
    let body = json!({
        "sub": number_of(&caller.user), "email": caller.user, "email_verified": "true", "scope": caller.scope_list(),
        "exp": (call.now.as_second() + left).to_string(), "expires_in": left.to_string(), "access_type": "offline",
    });
    Ok(soundstage_kit::json(StatusCode::OK, &body))
}

/// With the names of both version 2 and OpenID Connect, whose paths lead here too.
fn user_info(workspace: &Workspace, call: &Call) -> Result<Response> {
    let caller = signed_in(call)?;
    let is_allowed =
        ["openid", "email", "profile", "userinfo.email", "userinfo.profile"].iter().any(|it| caller.has(it));
    let user = workspace.user(&caller.user).filter(|_| is_allowed).ok_or_else(unauthenticated)?;
    let (id, (given, family)) = (number_of(&user.email), user.names());
    let mut body: Value = json!({
        "id": id, "sub": id, "email": user.email, "verified_email": true, "email_verified": true, "name": user.name,
        "given_name": given, "family_name": family, "hd": text::domain_of(&user.email),
    });
    if let Some(fields) = call.request.query_value("fields") {
        edge::Mask::parse(fields)?.select(&mut body);
    }
    Ok(soundstage_kit::json(StatusCode::OK, &body))
}
