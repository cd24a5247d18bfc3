//! What the service key may do with users.

use http::{HeaderValue, StatusCode};
use serde_json::{Value, json};
use soundstage_sql::Role;

use super::user::{Changes, USERS, User};
use super::{ok, require_bearer, unprocessable};
use crate::error::Error;
use crate::project::select;
use crate::{Call, Project, Result, Route};

pub(super) fn routes() -> Vec<Route> {
    const ALL: &str = "/auth/v1/admin/users";
    const ONE: &str = "/auth/v1/admin/users/{id}";
    vec![
        Route::get("auth/admin-list-users", ALL, list),
        Route::post("auth/admin-create-user", ALL, create),
        Route::get("auth/admin-get-user", ONE, |project, call| ok(user_at(project, call)?.view())),
        Route::put("auth/admin-update-user", ONE, update),
        Route::delete("auth/admin-delete-user", ONE, delete),
    ]
}

fn require_admin(call: &Call) -> Result<()> {
    let is_admin = require_bearer(call)?.role == Role::ServiceRole;
    is_admin.then_some(()).ok_or_else(|| Error::new(StatusCode::FORBIDDEN, "not_admin", "User not allowed"))
}

fn user_at(project: &Project, call: &Call) -> Result<User> {
    require_admin(call)?;
    let user = project.user(call, "id", &call.param::<String>("id")?.to_lowercase())?;
    user.ok_or_else(|| Error::new(StatusCode::NOT_FOUND, "user_not_found", "User not found"))
}

fn changes(call: &Call) -> Result<Changes> {
    call.lacks_body(&["phone", "phone_confirm", "password_hash", "nonce"])?;
    Ok(call.body()?)
}

fn taken() -> Error {
    unprocessable("email_exists", "A user with this email address has already been registered")
}

fn list(project: &Project, call: &Call) -> Result {
    require_admin(call)?;
    call.lacks_query(&["filter", "sort"])?;
    let number = |name, default: u32| match call.request.query_value(name).filter(|text| !text.is_empty()) {
        Some(text) => text
            .parse::<u32>()
            .map(|it| it.max(1))
            .map_err(|_| Error::bad("validation_failed", "Bad Pagination Parameters")),
        None => Ok(default),
    };
    let (page, size) = (u64::from(number("page", 1)?), u64::from(number("per_page", 50)?));
    // The clock ticks in seconds, and the newest must come first within one too.
    let sql = format!("{USERS} order by created_at desc, row_number() over () desc limit $1 offset $2");
    let users = select::<User>(project.as_owner(call.now), &sql, &[size.into(), ((page - 1) * size).into()])?;
    let total =
        project.database.relation("auth", "users").map_or(0, |table| project.database.row_ids(table.id).count()) as u64;

    let link = |page, relation| format!("</admin/users?page={page}&per_page={size}>; rel=\"{relation}\"");
    let links = Vec::from_iter(
        (page * size < total).then(|| link(page + 1, "next")).into_iter().chain([link(total.div_ceil(size), "last")]),
    );
    let mut response =
        ok::<Error>(&json!({"aud": "authenticated", "users": Value::from_iter(users.iter().map(User::view))}))?;
    response.headers_mut().insert("x-total-count", total.into());
    response
        .headers_mut()
        .extend(HeaderValue::try_from(links.join(", ")).ok().map(|links| (http::header::LINK, links)));
    Ok(response)
}

fn create(project: &mut Project, call: &Call) -> Result {
    require_admin(call)?;
    ok(project.create_user(call, changes(call)?, taken())?.view())
}

fn update(project: &mut Project, call: &Call) -> Result {
    let (user, changes) = (user_at(project, call)?, changes(call)?);
    let holder =
        changes.email.as_ref().map(|email| project.user(call, "email", &email.to_lowercase())).transpose()?.flatten();
    if holder.is_some_and(|holder| holder.id != user.id) {
        return Err(taken());
    } else if changes.password.is_some() {
        project.logins.remove_where(|login| login.user == user.id);
    }
    ok(project.update_user(call, &user, changes)?.view())
}

fn delete(project: &mut Project, call: &Call) -> Result {
    let user = user_at(project, call)?;
    call.lacks_body(&["should_soft_delete"])?;
    project
        .change::<Value>(project.as_owner(call.now), "delete from auth.users where id = $1", &[json!(user.id)])
        .map_err(|error| match error {
            Error::Sql(_) => {
                Error::new(StatusCode::INTERNAL_SERVER_ERROR, "unexpected_failure", "Database error deleting user")
            }
            other => other,
        })?;
    project.logins.remove_where(|login| login.user == user.id);
    ok(json!({}))
}
