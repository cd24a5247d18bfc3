#![allow(clippy::unwrap_used)]

mod calendar;
mod docs;
mod drive;
mod edge;
mod gmail;
mod sheets;
mod storm;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};
use soundstage_google::SERVICE;
use soundstage_rig::{Client, check};

const TOKEN: &str = "ya29.SoundstageDummy";
const MAIL: &str = "/gmail/v1/users/me";
const EVENTS: &str = "/calendar/v3/calendars/primary/events";

fn robin(seed: &str) -> Client {
    Client::named(SERVICE, seed).signed_in(TOKEN)
}

fn baseline() -> Client {
    robin("assistant-baseline")
}

fn escaped(text: &str) -> String {
    text.bytes().map(|byte| format!("%{byte:02X}")).collect()
}

fn raw(message: impl AsRef<[u8]>) -> Value {
    json!({"raw": BASE64_URL_SAFE.encode(message)})
}

#[track_caller]
fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("not text: {value}")).into()
}

/// One field of each record of a collection.
fn records(client: &Client, collection: &str, field: &str) -> Vec<Value> {
    client.instance.history().after[collection].iter().map(|record| record[field].clone()).collect()
}

fn word(words: &'static str) -> impl Strategy<Value = &'static str> + Clone {
    select(Vec::from_iter(words.split('|')))
}

/// Up to a dozen of these pieces, which `|` parts, in any order.
fn jumble(pieces: &'static str) -> impl Strategy<Value = String> {
    prop::collection::vec(word(pieces), 0..12).prop_map(|pieces| pieces.concat())
}

/// It may be refused, but not crash the clone, which `send` checks.
#[track_caller]
fn survives(client: &Client, line: &str, body: impl ToString) {
    let answer = client.send(line, body);
    assert!([200, 400, 403, 404, 501].contains(&answer.status), "{line}: {answer:?}");
}
