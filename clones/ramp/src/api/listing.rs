//! Filters, order and paging. They work on a record as it is shown.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::{Value, json};
use soundstage_kit::{Moment, Rejection, Response};

use self::Filter::{Ascending, Descending, From, Is, Lacks, To};
use super::ok;
use crate::Call;
use crate::error::{Error, Result, check};
use crate::model::Ramp;
use crate::view::{ENTITY, View};

#[derive(Clone, Copy)]
enum Filter {
    Is,
    From,
    To,
    /// With `true`, the field is null.
    Lacks,
    Ascending,
    Descending,
}

/// A kind of record, a parameter, what it does, and the field that it reads.
const FILTERS: &[(&str, &str, Filter, &str)] = &[
    ("User", "department_id", Is, "/department_id"),
    ("User", "email", Is, "/email"),
    ("User", "role", Is, "/role"),
    ("User", "status", Is, "/status"),
    ("Card", "user_id", Is, "/cardholder_id"),
    ("Card", "display_name", Is, "/display_name"),
    ("Limit", "user_id", Is, "/users"),
    ("Limit", "card_id", Is, "/cards"),
    ("Limit", "display_name", Is, "/display_name"),
    ("Transaction", "user_id", Is, "/card_holder/user_id"),
    ("Transaction", "department_id", Is, "/card_holder/department_id"),
    ("Transaction", "card_id", Is, "/card_id"),
    ("Transaction", "limit_id", Is, "/limit_id"),
    ("Transaction", "merchant_id", Is, "/merchant_id"),
    ("Transaction", "sk_category_id", Is, "/sk_category_id"),
    ("Transaction", "state", Is, "/state"),
    ("Transaction", "sync_status", Is, "/sync_status"),
    ("Transaction", "from_date", From, "/user_transaction_time"),
    ("Transaction", "to_date", To, "/user_transaction_time"),
    ("Transaction", "min_amount", From, "/amount"),
    ("Transaction", "max_amount", To, "/amount"),
    ("Transaction", "requires_memo", Lacks, "/memo"),
    ("Transaction", "order_by_date_asc", Ascending, "/user_transaction_time"),
    ("Transaction", "order_by_date_desc", Descending, "/user_transaction_time"),
    ("Transaction", "order_by_amount_asc", Ascending, "/amount"),
    ("Transaction", "order_by_amount_desc", Descending, "/amount"),
    ("Receipt", "transaction_id", Is, "/transaction_id"),
    ("Receipt", "created_after", From, "/created_at"),
    ("Receipt", "created_before", To, "/created_at"),
    ("Reimbursement", "user_id", Is, "/user_id"),
    ("Reimbursement", "state", Is, "/state"),
    ("Reimbursement", "direction", Is, "/direction"),
    ("Reimbursement", "from_date", From, "/created_at"),
    ("Reimbursement", "to_date", To, "/created_at"),
    ("Vendor", "name", Is, "/name"),
    ("Vendor", "is_active", Is, "/is_active"),
    ("Vendor", "external_vendor_id", Is, "/external_vendor_id"),
    ("Vendor", "vendor_owner_id", Is, "/vendor_owner_id"),
    ("Bill", "vendor_id", Is, "/vendor/id"),
    ("Bill", "invoice_number", Is, "/invoice_number"),
    ("Bill", "payment_status", Is, "/status"),
    ("Bill", "payment_method", Is, "/payment/payment_method"),
    ("Bill", "approval_status", Is, "/approval_status"),
    ("Bill", "from_due_date", From, "/due_at"),
    ("Bill", "to_due_date", To, "/due_at"),
    ("Bill", "from_issued_date", From, "/issued_at"),
    ("Bill", "to_issued_date", To, "/issued_at"),
    ("Bill", "from_created_at", From, "/created_at"),
    ("Bill", "to_created_at", To, "/created_at"),
];

/// With or without an offset, or a day alone.
pub(super) fn instant(text: &str) -> Option<Timestamp> {
    let at: Timestamp = ["", "Z", "T00:00:00Z"].iter().find_map(|end| format!("{text}{end}").parse().ok())?;
    Timestamp::from_second(at.as_second()).ok()
}

pub(super) fn moment(field: &str, text: &str) -> Result<Moment> {
    instant(text).map(Moment::At).ok_or_else(|| Error::Invalid(field.into(), "Not a valid date.".into()))
}

/// An amount or a time, as a number.
fn measure(record: &Value, field: &str) -> Option<f64> {
    let value = record.pointer(field)?;
    value.as_f64().or_else(|| Some(instant(value.as_str()?)?.as_second() as f64))
}

/// A record as it is shown, and whether it has passed the filters. One that has not can still be where a page starts.
type Row = (Value, bool);

fn narrow(rows: &mut [Row], name: &str, given: &str, filter: Filter, field: &str) -> Result {
    let mut keep =
        |wanted: &dyn Fn(&Value) -> bool| rows.iter_mut().for_each(|(record, is_in)| *is_in &= wanted(record));
    let hundredths = |(record, _): &Row| (measure(record, field).unwrap_or_default() * 100.0).round() as i64;
    match filter {
        Is => keep(&|record| match record.pointer(field) {
            Some(Value::String(text)) => text.eq_ignore_ascii_case(given),
            Some(Value::Array(items)) => items.iter().any(|item| item[name] == given),
            other => other.is_some_and(|value| value.to_string().eq_ignore_ascii_case(given)),
        }),
        From | To => {
            let bound =
                if field == "/amount" { given.parse().ok() } else { instant(given).map(|at| at.as_second() as f64) };
            check(bound.is_some(), name, "Not a valid value.")?;
            let is_within = |at: Option<f64>| if matches!(filter, From) { at >= bound } else { at <= bound };
            keep(&|record| is_within(measure(record, field)));
        }
        _ if !given.eq_ignore_ascii_case("true") => {
            check(given.eq_ignore_ascii_case("false"), name, "Not a valid boolean.")?
        }
        Lacks => keep(&|record| record.pointer(field).is_none_or(Value::is_null)),
        Ascending => rows.sort_by_cached_key(hundredths),
        Descending => rows.sort_by_cached_key(|row| Reverse(hundredths(row))),
    }
    Ok(())
}

pub(super) fn list<T: View>(ramp: &Ramp, call: &Call) -> Result<Response> {
    page(call, T::KIND, T::table(ramp).iter().map(|record| record.view(ramp, Some(call.now))))
}

pub(super) fn page(call: &Call, kind: &str, records: impl IntoIterator<Item = Value>) -> Result<Response> {
    let asked = |name| call.request.query_value(name).filter(|given| !given.is_empty());
    let wants_ended = asked("is_terminated").is_some_and(|given| given.eq_ignore_ascii_case("true"));
    let is_shown = |record: &Value| {
        let is_declined = record["state"] == "DECLINED" && asked("state").is_none();
        !is_declined
            && (record["state"] == "TERMINATED") == wants_ended
            && asked("entity_id").is_none_or(|id| id == ENTITY)
    };
    let mut rows =
        Vec::from_iter(records.into_iter().map(|record| (is_shown(&record), record)).map(|(is_in, it)| (it, is_in)));
    narrow(&mut rows, "", "true", Descending, "/user_transaction_time")?;
    for (name, given) in BTreeMap::from_iter(call.request.query.iter().filter(|(_, given)| !given.is_empty()).cloned())
    {
        match (kind, name.as_str(), given.as_str()) {
            (_, "start" | "page_size" | "entity_id", _)
            | ("Card" | "Limit", "is_terminated", _)
            | ("Transaction", "state", "ALL") => {}
            _ => {
                let known = FILTERS.iter().find(|(of, parameter, ..)| *of == kind && *parameter == name);
                let (.., filter, field) =
                    known.ok_or_else(|| Rejection::Unsupported(format!("the filter `{name}`")))?;
                narrow(&mut rows, &name, &given, *filter, field)?;
            }
        }
    }
    let size = asked("page_size").map_or(20, |size| size.parse().unwrap_or(0));
    check((2..=100).contains(&size), "page_size", "Must be between 2 and 100.")?;
    let start = asked("start").map_or(Some(0), |id| Some(rows.iter().position(|(record, _)| record["id"] == id)? + 1));
    let start = start.ok_or_else(|| Error::Invalid("start".into(), "Not an id in this list.".into()))?;
    let rest = Vec::from_iter(rows[start..].iter().filter(|(_, is_in)| *is_in).map(|(record, _)| record));
    let last = rest.get(size - 1).filter(|_| rest.len() > size).and_then(|record| record["id"].as_str());
    let next = last.map(|id| call.request.url_with("start", id));
    ok(json!({"data": rest[..size.min(rest.len())], "page": {"next": next}}))
}
