use serde_json::json;

use crate::client::{Client, each};

#[test]
fn a_label_is_found_at_its_own_url_and_in_any_case() {
    let github = Client::small_project();
    let label = github.ok("POST ~/labels", json!({"name": "Größe/XL + 100%"}));
    assert_eq!(github.get(label["url"].as_str().unwrap()), label);
    assert_eq!(github.get("~/labels/GOOD%20first%20Issue")["name"], "good first issue");
}

#[test]
fn a_wrong_label_is_refused() {
    let github = Client::small_project();
    for (line, body, field, code) in [
        ("POST ~/labels", json!({"name": "Bug"}), "name", "already_exists"),
        ("POST ~/labels", json!({"name": ""}), "name", "missing_field"),
        ("POST ~/labels", json!({"name": "x", "color": "#ff0000"}), "color", "invalid"),
        ("POST ~/labels", json!({"name": "x", "description": "x".repeat(101)}), "description", "custom"),
        ("PATCH ~/labels/bug", json!({"new_name": "Enhancement"}), "name", "already_exists"),
    ] {
        let error = &github.refused(422, line, body)["errors"][0];
        assert_eq!(json!([error["resource"], error["field"], error["code"]]), json!(["Label", field, code]));
    }
    github.outsider().refused(404, "POST ~/labels", json!({"name": "x"}));
}

#[test]
fn renaming_or_deleting_a_label_reaches_its_issues() {
    let github = Client::small_project();
    assert_eq!(github.ok("PATCH ~/labels/bug", json!({"new_name": "defect"}))["color"], "d73a4a");
    assert_eq!(each("number", &github.get("~/issues?labels=defect")), json!([6, 2]));
    github.refused(404, "GET ~/labels/bug", "");
    github.ok("DELETE ~/labels/defect", "");
    assert_eq!(each("name", &github.get("~/issues/2/labels")), json!(["priority: high"]));
}

#[test]
fn an_issues_labels_come_in_every_form_of_body() {
    let github = Client::small_project();
    let names = |line, body| each("name", &github.ok(line, body));
    assert_eq!(names("POST ~/issues/6/labels", json!(["a", "BUG"])), json!(["bug", "a"]));
    assert_eq!(names("POST ~/issues/6/labels", json!({"labels": [{"name": "b"}]})), json!(["bug", "a", "b"]));
    assert_eq!(names("PUT ~/issues/6/labels", json!([{"name": "b"}])), json!(["b"]));
    assert_eq!(github.refused(404, "DELETE ~/issues/6/labels/bug", "")["message"], "Label does not exist");
    github.refused(422, "POST ~/issues/6/labels", json!({"labels": []}));
    github.refused(422, "POST ~/issues/6/labels", json!({"labels": "bug"}));
    assert_eq!(names("PUT ~/issues/6/labels", json!({"labels": []})), json!([]));
}
