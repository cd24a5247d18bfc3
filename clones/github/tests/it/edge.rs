//! What holds on every route.

use serde_json::json;
use soundstage_github::SERVICE;

use crate::client::{Client, each};

#[test]
fn a_token_is_a_seeded_identity_or_the_default_user() {
    let github = Client::small_project();
    for (authorization, login) in [
        ("Bearer ghp_anything", "robin-standin"),
        ("token ghp_mira_admin", "mira-example"),
        // `x:ghp_mira_admin`
        ("Basic eDpnaHBfbWlyYV9hZG1pbg==", "mira-example"),
    ] {
        assert_eq!(github.with("authorization", authorization).get("/user")["login"], login);
    }
    for malformed in ["Bearer ", "Bearer undefined", "Bearer $GITHUB_TOKEN", "ghp_bare", "Basic !"] {
        assert_eq!(github.with("authorization", malformed).refused(401, "GET ~", "")["message"], "Bad credentials");
    }
}

#[test]
fn anonymous_callers_read_what_is_public_and_write_nothing() {
    let anonymous = Client::small_project().anonymous();
    assert_eq!(anonymous.get("~/issues/2")["number"], 2);
    assert_eq!(each("name", &anonymous.get("/orgs/acme/repos")), json!(["webapp"]));
    anonymous.refused(404, "GET /repos/acme/billing/issues", "");
    assert_eq!(anonymous.refused(401, "GET /user", "")["message"], "Requires authentication");
    for operation in SERVICE.operations().iter().filter(|operation| operation.method != "GET") {
        anonymous.refused(401, &crate::properties::line(operation), "{}");
    }
}

#[test]
fn a_request_needs_a_user_agent() {
    let body = Client::small_project().without("user-agent").refused(403, "GET ~", "");
    assert!(body.as_str().unwrap().contains("User-Agent"));
}

#[test]
fn what_github_has_and_we_lack_is_501_with_its_id() {
    let github = Client::small_project();
    for (line, id) in [
        ("GET ~/pulls", "pulls/list"),
        ("GET ~/issues/events", "issues/list-events-for-repo"),
        ("GET ~/contents/", "repos/get-content"),
        ("GET ~/contents/src/main.rs", "repos/get-content"),
        ("GET ~/branches/feature/x/protection", "repos/get-branch-protection"),
        ("GET /search/issues?q=x", "search/issues-and-pull-requests"),
        ("POST /graphql", "graphql"),
    ] {
        let answer = github.send(line, "");
        assert_eq!((answer.status, answer.operation.as_deref()), (501, Some(id)), "{line}");
        assert!(answer.body["message"].as_str().unwrap().contains(id));
    }
}

#[test]
fn the_other_domains_are_501_whatever_the_path() {
    let github = Client::small_project();
    for host in &SERVICE.domains()[1..] {
        let answer = github.send(&format!("GET https://{host}/user"), "");
        assert_eq!((answer.status, answer.operation), (501, None), "{host}");
    }
}

#[test]
fn a_parameter_that_we_cannot_honour_is_501() {
    let github = Client::small_project().admin();
    github.refused(501, "GET ~/issues?issue_field_values=a:b", "");
    github.refused(501, "GET /issues?pulls=true", "");
    github.refused(501, "POST ~/issues", json!({"title": "x", "type": "Bug"}));
    github.refused(501, "POST ~/issues/2/labels", json!({"labels": [{"name": "new", "suggest": true}]}));
    github.refused(501, "POST /user/repos", json!({"name": "x", "auto_init": true}));
    github.refused(501, "PATCH ~", json!({"default_branch": "trunk"}));
    github.with("accept", "application/vnd.github.html+json").refused(501, "GET ~/issues/2", "");
    github.ok("POST /user/repos", json!({"name": "x", "auto_init": false}));
}

#[test]
fn an_invented_path_gets_githubs_404() {
    let github = Client::small_project();
    for line in ["POST ~/issues/2/close", "DELETE ~/issues/2", "GET ~/issues/", "GET /v3/user"] {
        let answer = github.send(line, "");
        assert_eq!(answer.operation, None, "{line}");
        let expected =
            json!({"message": "Not Found", "documentation_url": "https://docs.github.com/rest", "status": "404"});
        assert_eq!((answer.status, answer.body), (404, expected));
    }
}

#[test]
fn curls_habits_work() {
    let curl = Client::small_project().with("content-type", "application/x-www-form-urlencoded");
    assert_eq!(curl.ok("POST /repos/ACME/WebApp/issues/2", r#"{"state":"closed"}"#)["state"], "closed");
    assert_eq!(curl.refused(400, "POST ~/issues", "title=x")["message"], "Problems parsing JSON");
    assert_eq!(curl.refused(400, "PATCH ~/issues/2", "[]")["message"], "Body should be a JSON object");
    let head = curl.send("HEAD ~/issues?per_page=1", "");
    assert_eq!((head.status, head.body, head.headers.contains_key("link")), (200, json!(""), true));
}

#[test]
fn a_profile_update_keeps_what_it_leaves_out() {
    let github = Client::small_project();
    github.ok("PATCH /user", json!({"location": "Nowhere", "email": null}));
    let user = github.get("/users/Robin-Standin");
    assert_eq!(json!([user["name"], user["location"], user["email"]]), json!(["Robin Standin", "Nowhere", null]));
    github.refused(422, "PATCH /user", json!({"name": "New", "bio": "x".repeat(161)}));
}
