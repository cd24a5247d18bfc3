use serde::Deserialize;
use serde_json::json;
use soundstage_kit::Response;

use super::listing::page;
use super::{body, created, defer, edit, ok, set};
use crate::Call;
use crate::error::{Result, check, require};
use crate::model::{Department, Ramp, Role, Status, User};
use crate::view::{BUSINESS, ENTITY};

pub(super) fn business(ramp: &Ramp, _: &Call) -> Result<Response> {
    ok(
        json!({"id": BUSINESS, "business_name_legal": ramp.name(), "business_name_on_card": ramp.name(), "active": true}),
    )
}

pub(super) fn entities(ramp: &Ramp, call: &Call) -> Result<Response> {
    page(call, "Entity", [json!({"id": ENTITY, "entity_name": ramp.name(), "currency": "USD", "is_primary": true})])
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Named {
    name: String,
}

pub(super) fn add_department(ramp: &mut Ramp, call: &Call) -> Result<Response> {
    created(ramp, call, Department { name: body::<Named>(call)?.name, ..Department::default() })
}

pub(super) fn rename_department(ramp: &mut Ramp, call: &Call) -> Result<Response> {
    edit(ramp, call, |department: &mut Department| body(call).map(|Named { name }| department.name = name))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Invitation {
    email: String,
    first_name: String,
    last_name: String,
    role: Role,
    department_id: Option<String>,
    direct_manager_id: Option<String>,
}

pub(super) fn invite(ramp: &mut Ramp, call: &Call) -> Result<Response> {
    let Invitation { email, first_name, last_name, role, department_id, direct_manager_id } = body(call)?;
    check(role != Role::BusinessOwner, "role", "An owner cannot be invited.")?;
    let (department, manager, status) = (department_id, direct_manager_id, Status::InvitePending);
    let user = ramp.add(User { id: String::new(), email, first_name, last_name, role, status, department, manager })?;
    defer(ramp, "user_id", &user)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Changes {
    first_name: Option<String>,
    last_name: Option<String>,
    role: Option<Role>,
    department_id: Option<String>,
    direct_manager_id: Option<String>,
}

pub(super) fn update(ramp: &mut Ramp, call: &Call) -> Result<Response> {
    let changes: Changes = body(call)?;
    edit(ramp, call, |user: &mut User| {
        let moves_owner = |role: Role| role != user.role && [role, user.role].contains(&Role::BusinessOwner);
        require(!changes.role.is_some_and(moves_owner), "The owner of the business cannot be changed")?;
        set(&mut user.first_name, changes.first_name);
        set(&mut user.last_name, changes.last_name);
        set(&mut user.role, changes.role);
        set(&mut user.department, changes.department_id.map(Some));
        set(&mut user.manager, changes.direct_manager_id.map(Some));
        Ok(())
    })
}

pub(super) fn activate(ramp: &mut Ramp, call: &Call, is_on: bool) -> Result<Response> {
    edit(ramp, call, |user: &mut User| {
        let (from, to) =
            if is_on { (Status::UserInactive, Status::UserActive) } else { (Status::UserActive, Status::UserInactive) };
        require(user.role != Role::BusinessOwner, "The owner of the business is always active")?;
        require(user.status == from, if is_on { "The user is not inactive" } else { "The user is not active" })?;
        user.status = to;
        Ok(())
    })
}
