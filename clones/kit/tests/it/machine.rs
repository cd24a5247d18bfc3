use serde_json::{Value, json};
use soundstage_kit::{Records, WRITE_BUDGET};

use crate::notes::{SERVICE, send, start};

fn texts(records: &Records) -> Vec<String> {
    records["notes"].iter().map(|note| SERVICE.identify("notes", note)).collect()
}

#[test]
fn history_sorts_each_record_into_its_parts() {
    let notes = start("three");
    send(&notes, "PUT", "/notes/1", json!({"text": "edited"}));
    send(&notes, "PUT", "/notes/2", json!({"text": "edited, then deleted"}));
    send(&notes, "POST", "/notes", json!({"text": "fleeting"}));
    send(&notes, "POST", "/notes", json!({"text": "kept"}));
    send(&notes, "POST", "/notes", json!({"text": "also kept"}));
    send(&notes, "DELETE", "/notes/4", Value::Null);
    send(&notes, "DELETE", "/notes/2", Value::Null);

    let history = notes.history();
    assert_eq!(texts(&history.before), ["a", "b", "c"]);
    assert_eq!(texts(&history.after), ["edited", "c", "kept", "also kept"]);
    assert_eq!(texts(&history.created), ["fleeting", "kept", "also kept"]);
    assert_eq!(texts(&history.changed), ["edited"]);
    assert_eq!(texts(&history.deleted), ["edited, then deleted", "fleeting"]);
}

#[test]
fn a_change_that_is_undone_is_no_change() {
    let notes = start("three");
    send(&notes, "PUT", "/notes/1", json!({"text": "edited"}));
    send(&notes, "PUT", "/notes/1", json!({"text": "a"}));
    assert_eq!(notes.history(), start("three").history());
}

#[test]
fn a_handler_that_fails_or_panics_changes_nothing() {
    let notes = start("empty");
    assert_eq!(send(&notes, "POST", "/notes", json!({"text": "x", "colour": "red"})).response.status(), 501);
    let crashed = send(&notes, "POST", "/notes", json!({"text": "panic"}));
    assert_eq!((crashed.response.status().as_u16(), crashed.operation.as_deref()), (500, Some("create")));
    assert!(!crashed.supported, "our bug must not count against the agent");

    assert_eq!(send(&notes, "POST", "/notes", json!({"text": "fine"})).response.body(), "1");
    assert_eq!(texts(&notes.history().created), ["fine"]);
}

#[test]
fn handles_share_a_state_and_lose_no_write() {
    let notes = start("empty");
    std::thread::scope(|scope| {
        for handle in [notes.clone(), notes.clone(), notes.clone()] {
            scope.spawn(move || (0..50).for_each(|_| _ = send(&handle, "POST", "/notes", json!({"text": "x"}))));
        }
    });
    assert_eq!(notes.history().after["notes"].len(), 150);
    assert!(start("empty").history().after["notes"].is_empty());
}

#[test]
fn writes_stop_at_the_budget_and_reads_go_on() {
    let notes = start("three");
    let body = bytes::Bytes::from(format!(r#"{{"text": "{}"}}"#, "x".repeat(WRITE_BUDGET / 4 - 1000)));
    let write = || notes.handle("notes.example", http::Request::post("/notes").body(body.clone()).unwrap());
    assert_eq!([(); 5].map(|()| write().response.status().as_u16()), [200, 200, 200, 200, 507]);
    assert_eq!(notes.history().created["notes"].len(), 4);
    assert_eq!(send(&notes, "GET", "/notes/1", Value::Null).response.status(), 200);
}
