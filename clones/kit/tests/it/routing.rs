use serde_json::Value;

use crate::notes::{send, start};

#[test]
fn tells_ours_from_the_vendors_from_the_invented() {
    let notes = start("three");
    for (method, path, status, operation) in [
        ("GET", "/notes/1", 200, Some("get")),
        ("GET", "/notes/one", 404, Some("get")),
        ("GET", "/notes/shared", 501, Some("list-shared")),
        ("GET", "/notes/1/invented", 404, None),
        ("GET", "/notes/", 404, None),
        ("PATCH", "/notes/1", 404, None),
        ("OPTIONS", "*", 404, None),
    ] {
        let reply = send(&notes, method, path, Value::Null);
        let got = (reply.response.status().as_u16(), reply.operation.as_deref(), reply.supported);
        assert_eq!(got, (status, operation, status != 501), "{method} {path}");
    }
}

#[test]
fn a_parameter_is_decoded_and_may_span_segments() {
    let reply = send(&start("empty"), "GET", "/files/a%20b/raw/c%2Fd/raw", Value::Null);
    assert_eq!(reply.response.body(), r#""a b/raw/c/d""#);
}

#[test]
fn head_has_the_length_of_get_and_no_body() {
    let notes = start("three");
    let [get, head] = ["GET", "HEAD"].map(|method| send(&notes, method, "/notes/1", Value::Null).response);
    assert_eq!(head.headers()["content-length"], get.body().len().to_string());
    assert!(head.body().is_empty());
}

#[test]
fn answers_only_its_own_domains() {
    let notes = start("empty");
    for host in ["notes.example", "NOTES.example.", "a.notes.example", "a.b.notes.example"] {
        assert!(notes.answers(host), "{host}");
    }
    for host in ["", "example", "mynotes.example", ".notes.example", "notes.example.org"] {
        assert!(!notes.answers(host), "{host}");
    }
}
