//! Auth, with email and password. No mail is sent: the project confirms an address at sign-up.

mod admin;
mod user;

use http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::json;
use soundstage_kit::mint::{MIXED, Shape};
use soundstage_kit::ok;
use soundstage_kit::{Id, empty};

use self::user::{Changes, User};
use crate::admit::Caller;
use crate::error::Error;
use crate::{Call, Project, Result, Route, token};

/// Of an access token.
const LIFETIME_SECONDS: i64 = 3_600;

/// What Auth calls a session.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Login {
    id: Id,
    key: String,
    user: String,
    /// How often it has been refreshed.
    generation: u64,
}

#[derive(Deserialize)]
struct Credentials {
    email: Option<String>,
    password: Option<String>,
    data: Option<user::Metadata>,
    refresh_token: Option<String>,
}

pub(crate) fn routes() -> Vec<Route> {
    let own = [
        Route::post("auth/sign-up", "/auth/v1/signup", sign_up),
        Route::post("auth/token", "/auth/v1/token", grant),
        Route::post("auth/sign-out", "/auth/v1/logout", sign_out),
        Route::get("auth/get-user", "/auth/v1/user", |project, call| ok(signed_in(project, call)?.0.view())),
        Route::put("auth/update-user", "/auth/v1/user", update_user),
    ];
    own.into_iter().chain(admin::routes()).collect()
}

fn unprocessable(code: &str, message: &str) -> Error {
    Error::new(StatusCode::UNPROCESSABLE_ENTITY, code, message)
}

fn require_bearer(call: &Call) -> Result<Caller> {
    match call.request.bearer() {
        Some(_) => Caller::of(call),
        None => Err(Error::new(StatusCode::UNAUTHORIZED, "no_authorization", "This endpoint requires a Bearer token")),
    }
}

fn signed_in<'a>(project: &'a Project, call: &Call) -> Result<(User, &'a Login)> {
    let (claims, forbidden) =
        (require_bearer(call)?.claims, |code, message| Error::new(StatusCode::FORBIDDEN, code, message));
    let id = claims["sub"].as_str().ok_or_else(|| forbidden("bad_jwt", "invalid claim: missing sub claim"))?;
    let user = project
        .user(call, "id", id)?
        .ok_or_else(|| forbidden("user_not_found", "User from sub claim in JWT does not exist"))?;
    let login = claims["session_id"].as_str().and_then(|key| project.logins.find(key));
    Ok((
        user,
        login.ok_or_else(|| forbidden("session_not_found", "Session from session_id claim in JWT does not exist"))?,
    ))
}

fn sign_up(project: &mut Project, call: &Call) -> Result {
    call.lacks_body(&["phone"])?;
    let Credentials { email, password, data, .. } = call.body()?;
    if email.is_none() {
        return Err(unprocessable("anonymous_provider_disabled", "Anonymous sign-ins are disabled"));
    } else if password.as_ref().is_none_or(String::is_empty) {
        return Err(Error::bad("validation_failed", "Signup requires a valid password"));
    }
    let changes = Changes { email, password, user_metadata: data, email_confirm: Some(true), ..Changes::default() };
    let user = project.create_user(call, changes, unprocessable("user_already_exists", "User already registered"))?;
    start(project, call, &user)
}

fn grant(project: &mut Project, call: &Call) -> Result {
    call.lacks_body(&["phone"])?;
    let Credentials { email, password, refresh_token, .. } = call.body()?;
    match call.request.query_value("grant_type").unwrap_or_default() {
        "password" => {
            let email = email.ok_or_else(|| Error::bad("validation_failed", "missing email or phone"))?;
            let user = project.user(call, "email", &email.to_lowercase())?;
            match user {
                Some(user) if project.has_password(call, &user, &password.unwrap_or_default())? => {
                    start(project, call, &user)
                }
                _ => Err(Error::bad("invalid_credentials", "Invalid login credentials")),
            }
        }
        "refresh_token" => refresh(project, call, &refresh_token.unwrap_or_default()),
        kind @ ("pkce" | "id_token" | "web3") => Err(Error::unsupported(format!("the grant type `{kind}`"))),
        _ => Err(Error::bad("invalid_credentials", "unsupported_grant_type")),
    }
}

fn start(project: &mut Project, call: &Call, user: &User) -> Result {
    user.check_may_sign_in(call.now)?;
    let user = project.note_sign_in(call, user)?;
    let id = project.logins.insert(|id, key| Login { id, key, user: user.id.clone(), generation: 0 });
    issue(project, call, id, &user)
}

/// The token before the latest gives the latest again, for a client that missed the answer.
fn refresh(project: &mut Project, call: &Call, token: &str) -> Result {
    let missing = || Error::bad("refresh_token_not_found", "Invalid Refresh Token: Refresh Token Not Found");
    let (key, generation) = project.refresh_tokens.get(token).cloned().ok_or_else(missing)?;
    let login = project.logins.find(&key).cloned().ok_or_else(missing)?;
    let user = project.user(call, "id", &login.user)?.ok_or_else(missing)?;
    user.check_may_sign_in(call.now)?;
    if generation + 1 < login.generation {
        return Err(Error::bad("refresh_token_already_used", "Invalid Refresh Token: Already Used"));
    }
    project.logins[login.id].generation = generation + 1;
    issue(project, call, login.id, &user)
}

fn issue(project: &mut Project, call: &Call, login: Id, user: &User) -> Result {
    let (Login { key, generation, .. }, user, now) = (project.logins[login].clone(), user.view(), call.now.as_second());
    let mut claims = json!({
        "iss": format!("https://{}/auth/v1", call.request.host),
        "sub": user["id"],
        "iat": now,
        "exp": now + LIFETIME_SECONDS,
        "aal": "aal1",
        "session_id": key,
    });
    for field in ["aud", "role", "email", "phone", "app_metadata", "user_metadata", "is_anonymous"] {
        claims[field] = user[field].clone();
    }
    let refresh_token = Shape::Token("", 22, MIXED).mint((login << 32) + generation);
    project.refresh_tokens.insert(refresh_token.clone(), (key, generation));
    ok(json!({
        "access_token": token::sign(&claims),
        "token_type": "bearer",
        "expires_in": LIFETIME_SECONDS,
        "expires_at": claims["exp"],
        "refresh_token": refresh_token,
        "user": user,
    }))
}

fn sign_out(project: &mut Project, call: &Call) -> Result {
    let own = signed_in(project, call)?.1.clone();
    let (ends_own, ends_others) = match call.request.query_value("scope").unwrap_or("global") {
        "global" => (true, true),
        "local" => (true, false),
        "others" => (false, true),
        other => return Err(Error::bad("validation_failed", format!("Unsupported logout scope {other:?}"))),
    };
    project
        .logins
        .remove_where(|login| login.user == own.user && if login.id == own.id { ends_own } else { ends_others });
    Ok(empty(StatusCode::NO_CONTENT))
}

fn update_user(project: &mut Project, call: &Call) -> Result {
    // A new address or number has to be confirmed by a message.
    call.lacks_body(&["email", "phone", "nonce", "current_password"])?;
    let (Credentials { password, data, .. }, (user, own)) = (call.body()?, signed_in(project, call)?);
    if let (Some(password), own) = (&password, own.id) {
        if project.has_password(call, &user, password)? {
            return Err(unprocessable("same_password", "New password should be different from the old password."));
        }
        project.logins.remove_where(|login| login.user == user.id && login.id != own);
    }
    ok(project.update_user(call, &user, Changes { password, user_metadata: data, ..Changes::default() })?.view())
}
