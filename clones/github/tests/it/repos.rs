use serde_json::json;

use crate::client::{Client, NOW, each};

#[test]
fn a_new_repository_has_a_tidy_name_its_settings_and_the_standard_labels() {
    let github = Client::named("empty");
    let answer = github.send("POST /user/repos", json!({"name": "My new repo", "has_wiki": false, "private": true}));
    assert_eq!(answer.headers["location"], "https://api.github.com/repos/robin-standin/My-new-repo");

    let repo = github.get("/repos/robin-standin/my-new-repo");
    assert_eq!(json!([repo["has_wiki"], repo["visibility"], repo["created_at"]]), json!([false, "private", NOW]));
    assert_eq!(github.get("/repos/robin-standin/my-new-repo/labels").as_array().unwrap().len(), 9);
    let taken = github.refused(422, "POST /user/repos", json!({"name": "MY-NEW-REPO"}));
    assert_eq!(taken["message"], "Repository creation failed.");
    assert_eq!(taken["errors"][0]["message"], "name already exists on this account");
    github.refused(422, "POST /user/repos", json!({"name": ".."}));
    github.refused(422, "POST /user/repos", json!({"name": "x", "merge_commit_title": "NONSENSE"}));
}

#[test]
fn the_default_user_writes_and_does_not_administer() {
    for seed in ["small-project", "stale-issues"] {
        let github = Client::named(seed);
        let permissions = json!({"admin": false, "maintain": false, "push": true, "triage": true, "pull": true});
        assert_eq!(github.get("~")["permissions"], permissions);
        github.refused(403, "DELETE ~", "");
        github.refused(404, "PATCH ~", json!({"private": true}));
    }
}

#[test]
fn whoever_makes_a_repository_in_an_organization_administers_it() {
    let github = Client::small_project();
    assert_eq!(github.ok("POST /orgs/acme/repos", json!({"name": "tools"}))["permissions"]["admin"], true);
    github.signed_in("ghp_theo_member").refused(403, "DELETE /repos/acme/tools", "");
    github.refused(404, "POST /orgs/mira-example/repos", json!({"name": "tools"}));
}

#[test]
fn a_private_repository_does_not_exist_for_others() {
    let github = Client::small_project();
    github.refused(404, "GET /repos/mira-example/notes", "");
    github.refused(404, "POST /repos/mira-example/notes/issues", json!({"title": "x"}));
    let id = &github.admin().get("/repos/mira-example/notes")["id"];
    github.refused(404, &format!("GET /repositories/{id}"), "");

    github.admin().ok("PATCH ~", json!({"visibility": "private"}));
    github.outsider().refused(404, "GET ~/issues/2", "");
    assert_eq!(each("number", &github.outsider().get("/issues?filter=created")), json!([1]));
}

#[test]
fn a_former_name_redirects_until_it_is_taken() {
    let github = Client::small_project().admin();
    let id = github.ok("PATCH ~", json!({"name": "shop"}))["id"].clone();
    let moved = github.send("GET ~/issues?state=closed", "");
    let location = format!("https://api.github.com/repositories/{id}/issues?state=closed");
    assert_eq!((moved.status, moved.headers["location"].to_str().unwrap()), (301, location.as_str()));
    assert_eq!(each("number", &github.get(&location)), json!([3, 1]));
    github.refused(307, "POST ~/issues", json!({"title": "x"}));

    github.ok("POST /orgs/acme/repos", json!({"name": "webapp"}));
    assert_eq!(github.get("~/issues"), json!([]));
    github.refused(422, "PATCH ~", json!({"name": "shop"}));
}

#[test]
fn an_archived_repository_is_read_only() {
    let github = Client::small_project().admin();
    github.ok("PATCH ~", json!({"archived": true}));
    for line in ["POST ~/issues", "POST ~/issues/2/comments", "DELETE ~/labels/bug", "PATCH ~"] {
        assert_eq!(github.refused(403, line, "{}")["message"], "Repository was archived so is read-only.");
    }
    github.ok("PATCH ~", json!({"archived": false}));
    github.ok("POST ~/issues", json!({"title": "Back"}));
}

#[test]
fn issues_can_be_switched_off() {
    let github = Client::small_project().admin();
    github.ok("PATCH ~", json!({"has_issues": false}));
    github.refused(410, "GET ~/issues/2", "");
    github.refused(410, "POST ~/issues", json!({"title": "x"}));
    assert_eq!(github.get("~/issues"), json!([]));
}
