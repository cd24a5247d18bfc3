use serde_json::json;

use crate::client::{Client, NOW, each};

#[test]
fn a_comment_is_activity_on_its_issue() {
    let github = Client::small_project();
    github.ok("POST ~/issues/4/comments", json!({"body": "Hello"}));
    let issue = github.get("~/issues/4");
    assert_eq!(json!([issue["comments"], issue["updated_at"]]), json!([1, NOW]));
    assert_eq!(
        github.refused(422, "POST ~/issues/4/comments", json!({"body": ""}))["errors"][0]["resource"],
        "IssueComment"
    );
    github.refused(404, "POST ~/issues/99/comments", json!({"body": "Hello"}));
}

#[test]
fn a_comment_belongs_to_its_author_and_its_repository() {
    let github = Client::small_project();
    let [ours, theirs] = [&github, &github.outsider()]
        .map(|caller| caller.ok("POST ~/issues/4/comments", json!({"body": "Hi"}))["id"].clone());
    github.outsider().refused(403, &format!("PATCH ~/issues/comments/{ours}"), json!({"body": "Defaced"}));
    github.outsider().refused(404, &format!("DELETE /repos/otto-nobody/dotfiles/issues/comments/{ours}"), "");
    github.outsider().ok(&format!("PATCH ~/issues/comments/{theirs}"), json!({"body": "Edited"}));
    assert_eq!(each("body", &github.get("~/issues/4/comments")), json!(["Hi", "Edited"]));
    github.ok(&format!("DELETE ~/issues/comments/{theirs}"), "");
    assert_eq!(each("id", &github.get("~/issues/4/comments")), json!([ours]));
}

#[test]
fn a_locked_issue_takes_comments_only_from_writers() {
    let github = Client::small_project();
    github.outsider().refused(403, "POST ~/issues/3/comments", json!({"body": "But"}));
    github.ok("POST ~/issues/3/comments", json!({"body": "Final word"}));
    github.refused(422, "PUT ~/issues/3/lock", json!({"lock_reason": "boring"}));
    github.ok("DELETE ~/issues/3/lock", "");
    github.outsider().ok("POST ~/issues/3/comments", json!({"body": "But"}));
    assert_eq!(github.get("~/issues/3")["comments"], 3);
}

#[test]
fn comments_filter_and_sort() {
    let github = Client::small_project();
    let ids = |target: &str| each("id", &github.get(target));
    let all = ids("~/issues/comments");
    let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|index| &all[index]);
    github.ok(&format!("PATCH ~/issues/comments/{b}"), json!({"body": "Edited"}));
    assert_eq!(ids("~/issues/comments?direction=desc"), all);
    assert_eq!(ids("~/issues/comments?sort=created&direction=desc"), json!([e, d, c, b, a]));
    assert_eq!(ids("~/issues/comments?sort=updated&direction=asc"), json!([a, c, d, e, b]));
    assert_eq!(ids("~/issues/comments?since=2030-05-28T00:00:00Z"), json!([b, e]));
    assert_eq!(ids("~/issues/2/comments?since=2030-06-01T00:00:00Z"), json!([b]));
}
