use serde_json::{Value, json};

use crate::client::{Client, NOW, each};

#[test]
fn a_new_issue_takes_the_next_number_and_makes_its_labels() {
    let github = Client::small_project();
    github.ok("POST ~/issues", json!({"title": 404, "labels": ["BUG", {"name": "ui"}], "assignee": "Theo-Sample"}));
    let issue = github.get("~/issues/7");
    assert_eq!(json!([issue["title"], issue["body"], issue["user"]["login"]]), json!(["404", null, "robin-standin"]));
    assert_eq!(each("name", &issue["labels"]), json!(["bug", "ui"]));
    assert_eq!(each("login", &issue["assignees"]), json!(["theo-sample"]));
    assert_eq!(github.get("~/labels/ui")["color"], "ededed");
    assert_eq!(github.get("~")["open_issues_count"], 5);
}

#[test]
fn a_refused_issue_says_why_and_uses_up_no_number() {
    let github = Client::small_project();
    let refused = |body: Value| github.refused(422, "POST ~/issues", body);
    assert_eq!(refused(json!({}))["message"], "Invalid request.\n\n\"title\" wasn't supplied.");
    assert_eq!(
        refused(json!({"title": " "}))["errors"],
        json!([{"resource": "Issue", "code": "missing_field", "field": "title"}])
    );
    assert_eq!(
        refused(json!({"title": "x", "labels": ["new"], "assignees": ["otto-nobody"]}))["errors"],
        json!([{"resource": "Issue", "code": "invalid", "field": "assignees", "value": "otto-nobody"}])
    );
    refused(json!({"title": "x".repeat(257)}));
    refused(json!({"title": "x", "body": "x".repeat(65_537)}));
    refused(json!({"title": "x", "milestone": 1}));
    refused(json!({"title": "x", "labels": Vec::from_iter((0..101).map(|n| n.to_string()))}));
    assert_eq!(github.ok("POST ~/issues", json!({"title": "x"}))["number"], 7);
}

#[test]
fn closing_and_reopening_move_an_issue_between_listings() {
    let github = Client::small_project();
    let update = |body: Value| {
        let issue = github.ok("PATCH ~/issues/4", body);
        json!([issue["state"], issue["state_reason"], issue["closed_at"], issue["closed_by"]["login"]])
    };
    assert_eq!(update(json!({"state_reason": "not_planned"})), json!(["open", null, null, null]));
    assert_eq!(update(json!({"state": "closed"})), json!(["closed", "completed", NOW, "robin-standin"]));
    assert_eq!(each("number", &github.get("~/issues")), json!([6, 5, 2]));
    assert_eq!(each("number", &github.get("~/issues?state=closed")), json!([4, 3, 1]));
    assert_eq!(update(json!({"state": "open"})), json!(["open", "reopened", null, null]));
    assert_eq!(each("number", &github.get("~/issues")), json!([6, 5, 4, 2]));
    github.refused(422, "PATCH ~/issues/4", json!({"title": "New", "state": "done"}));
}

#[test]
fn an_update_keeps_what_it_leaves_out_and_null_clears() {
    let github = Client::small_project();
    let before = github.get("~/issues/5");
    assert_eq!(github.ok("PATCH ~/issues/5", json!({"title": before["title"], "labels": ["enhancement"]})), before);
    let after = github.ok("PATCH ~/issues/5", json!({"body": null, "assignees": []}));
    assert_eq!(json!([after["body"], after["assignee"], after["updated_at"]]), json!([null, null, NOW]));
    assert_eq!((&after["title"], &after["labels"]), (&before["title"], &before["labels"]));
}

#[test]
fn an_outsider_edits_only_their_own_issues_and_never_triages() {
    let outsider = Client::small_project().outsider();
    let issue = outsider.ok("POST ~/issues", json!({"title": "x", "labels": ["bug"], "assignees": ["theo-sample"]}));
    assert_eq!(json!([issue["labels"], issue["assignees"], issue["author_association"]]), json!([[], [], "NONE"]));
    assert_eq!(outsider.ok("PATCH ~/issues/7", json!({"state": "closed"}))["state"], "closed");
    assert_eq!(outsider.ok("POST ~/issues/7/assignees", json!({"assignees": ["theo-sample"]}))["assignees"], json!([]));
    outsider.refused(403, "PATCH ~/issues/4", json!({"state": "closed"}));
    outsider.refused(403, "PUT ~/issues/7/lock", "");
    outsider.refused(403, "POST ~/issues/7/labels", json!(["bug"]));
}

#[test]
fn triage_access_closes_and_labels_but_does_not_reword() {
    let github = Client::seeded(
        "{users: [{login: mira}], repos: [{name: mira/app, collaborators: {robin-standin: triage},
          issues: [{title: x, author: mira}]}]}",
    );
    let issue = github.ok("PATCH /repos/mira/app/issues/1", json!({"state": "closed", "labels": ["bug"]}));
    assert_eq!(json!([issue["state"], issue["labels"][0]["name"]]), json!(["closed", "bug"]));
    github.refused(403, "PATCH /repos/mira/app/issues/1", json!({"title": "y"}));
}

#[test]
fn an_issue_has_at_most_ten_assignees() {
    let logins: Vec<_> = (0..11).map(|n| format!("user{n}")).collect();
    let users: Vec<_> = logins.iter().map(|login| json!({"login": login})).collect();
    let github = Client::seeded(
        &json!({"users": users, "repos": [{"name": "acme/webapp", "issues": [{"title": "x"}]}]}).to_string(),
    );
    let issue = github.ok("POST ~/issues/1/assignees", json!({"assignees": logins[..10]}));
    assert_eq!(each("login", &issue["assignees"]), json!(logins[..10]));
    github.refused(422, "POST ~/issues/1/assignees", json!({"assignees": logins[10..]}));
}
