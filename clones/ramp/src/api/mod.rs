//! The routes, and what their handlers share.

mod listing;
mod payables;
mod people;
mod spending;

use http::StatusCode;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use soundstage_kit::{Rejection, Response, Route, Write, ok, set};

use self::listing::list;
use crate::error::{Error, Result, check};
use crate::model::{
    Bill, Card, Department, Limit, Ramp, Receipt, Record, Reimbursement, Replay, Standing, Transaction, User, Vendor,
};
use crate::view::View;
use crate::{Call, oauth};

/// Each line is a method, an id, a path below `/developer/v1`, and a handler.
macro_rules! routes {
    ($($method:ident $id:literal $path:literal $handler:expr;)+) => {
        vec![$(Route::$method($id, concat!("/developer/v1", $path), $handler)),+]
    };
}

pub(crate) fn routes() -> Vec<Route<Ramp>> {
    use Standing::{Active, Suspended, Terminated};
    routes! {
        post "token/create" "/token" oauth::token;
        post "token/revoke" "/token/revoke" oauth::revoke;
        get "business/get" "/business" people::business;
        get "entities/list" "/entities" people::entities;

        get "departments/list" "/departments" list::<Department>;
        post "departments/create" "/departments" people::add_department;
        get "departments/get" "/departments/{id}" get::<Department>;
        patch "departments/update" "/departments/{id}" people::rename_department;

        get "users/list" "/users" list::<User>;
        get "users/get" "/users/{id}" get::<User>;
        patch "users/update" "/users/{id}" people::update;
        post "users/invite" "/users/deferred" people::invite;
        get "users/task" "/users/deferred/status/{id}" task;
        patch "users/deactivate" "/users/{id}/deactivate" |ramp, call| people::activate(ramp, call, false);
        patch "users/reactivate" "/users/{id}/reactivate" |ramp, call| people::activate(ramp, call, true);

        get "cards/list" "/cards" list::<Card>;
        get "cards/get" "/cards/{id}" get::<Card>;
        patch "cards/update" "/cards/{id}" spending::update_card;
        post "cards/create-virtual" "/cards/deferred/virtual" spending::add_card;
        get "cards/task" "/cards/deferred/status/{id}" task;
        post "cards/suspend" "/cards/{id}/deferred/suspension" |ramp, call| spending::turn_card(ramp, call, Suspended);
        post "cards/unsuspend" "/cards/{id}/deferred/unsuspension" |ramp, call| spending::turn_card(ramp, call, Active);
        post "cards/terminate" "/cards/{id}/deferred/termination" |ramp, call| spending::turn_card(ramp, call, Terminated);

        get "limits/list" "/limits" list::<Limit>;
        get "limits/get" "/limits/{id}" get::<Limit>;
        patch "limits/update" "/limits/{id}" spending::update_limit;
        post "limits/create" "/limits/deferred" spending::add_limit;
        get "limits/task" "/limits/deferred/status/{id}" task;
        post "limits/suspend" "/limits/{id}/suspension" |ramp, call| spending::turn_limit(ramp, call, Suspended);
        post "limits/unsuspend" "/limits/{id}/unsuspension" |ramp, call| spending::turn_limit(ramp, call, Active);
        post "limits/terminate" "/limits/{id}/deferred/termination" |ramp, call| spending::turn_limit(ramp, call, Terminated);

        get "transactions/list" "/transactions" list::<Transaction>;
        get "transactions/get" "/transactions/{id}" get::<Transaction>;
        get "memos/get" "/memos/{id}" spending::memo;
        post "memos/create" "/memos/{id}" spending::set_memo;
        get "receipts/list" "/receipts" list::<Receipt>;
        get "receipts/get" "/receipts/{id}" get::<Receipt>;
        post "receipts/upload" "/receipts" spending::upload_receipt;
        get "reimbursements/list" "/reimbursements" list::<Reimbursement>;
        get "reimbursements/get" "/reimbursements/{id}" get::<Reimbursement>;

        get "vendors/list" "/vendors" list::<Vendor>;
        post "vendors/create" "/vendors" payables::add_vendor;
        get "vendors/get" "/vendors/{id}" get::<Vendor>;
        patch "vendors/update" "/vendors/{id}" payables::update_vendor;
        delete "vendors/delete" "/vendors/{id}" payables::delete_vendor;
        get "vendors/contacts" "/vendors/{id}/contacts" payables::contacts;

        get "bills/list" "/bills" list::<Bill>;
        post "bills/create" "/bills" payables::add_bill;
        get "bills/get" "/bills/{id}" get::<Bill>;
        patch "bills/update" "/bills/{id}" payables::update_bill;
        delete "bills/archive" "/bills/{id}" payables::archive_bill;
    }
}

/// A deferred request with a key that its path has seen gets the first answer again.
pub(crate) fn once(ramp: &mut Ramp, call: &Call, handler: Write<Ramp>) -> Result<Response> {
    if !call.request.path.contains("/deferred") {
        return handler(ramp, call);
    }
    let key = call.json()?["idempotency_key"].as_str().map(|key| format!("{} {key}", call.request.path));
    check(key.is_some(), "idempotency_key", "Missing data for required field.")?;
    if let Some(Replay { status, body }) = key.as_ref().and_then(|key| ramp.replays.find(key)) {
        return Ok(soundstage_kit::json(StatusCode::from_u16(*status).unwrap_or_default(), body));
    }
    let response = handler(ramp, call)?;
    let (status, body) = (response.status().as_u16(), serde_json::from_slice(response.body()).unwrap_or_default());
    ramp.replays.insert_as(key, |_, _| Replay { status, body }).ok();
    Ok(response)
}

/// Ramp refuses a field that it does not know. Only some of those that it knows are known here, so any other is a 501.
fn body<T: DeserializeOwned>(call: &Call) -> Result<T> {
    let Value::Object(mut fields) = call.json()? else { return Err(Rejection::NotAnObject.into()) };
    fields.retain(|key, value| key != "idempotency_key" && !value.is_null());
    soundstage_kit::loosely(fields.into()).map_err(|rejection| match rejection {
        Rejection::InvalidBody { reason, .. } if reason.starts_with("unknown field") => {
            Rejection::Unsupported(format!("the field `{}`", reason.split('`').nth(1).unwrap_or_default())).into()
        }
        other => other.into(),
    })
}

fn id(call: &Call) -> Result<String> {
    Ok(call.param("id")?)
}

fn show(ramp: &Ramp, call: &Call, record: &impl View) -> Result<Response> {
    ok(record.view(ramp, Some(call.now)))
}

fn created(ramp: &mut Ramp, call: &Call, record: impl View) -> Result<Response> {
    let record = ramp.add(record)?;
    Ok(soundstage_kit::json(StatusCode::CREATED, &record.view(ramp, Some(call.now))))
}

fn get<T: View>(ramp: &Ramp, call: &Call) -> Result<Response> {
    show(ramp, call, ramp.get::<T>(&id(call)?)?)
}

fn edit<T: View>(ramp: &mut Ramp, call: &Call, change: impl FnOnce(&mut T) -> Result) -> Result<Response> {
    let record = ramp.change(&id(call)?, change)?;
    show(ramp, call, &record)
}

/// The work is already done when its task is first seen.
fn defer(ramp: &mut Ramp, key: &str, record: &impl Record) -> Result<Response> {
    let row =
        ramp.tasks.insert(|_, id| json!({"id": id, "status": "SUCCESS", "data": {key: record.id()}, "context": {}}));
    ok(json!({"id": ramp.tasks[row]["id"]}))
}

fn task(ramp: &Ramp, call: &Call) -> Result<Response> {
    ok(ramp.tasks.find(&id(call)?).ok_or_else(|| Error::missing("Task"))?)
}
