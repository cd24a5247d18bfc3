//! Keeps the reference pages and the table of GitHub's operations true.

use serde_json::json;
use soundstage_github::SERVICE;
use soundstage_kit::History;
use soundstage_rig::{check_reference, example_seed};

use crate::client::Client;
use crate::properties::{SEEDS, line, operations_in_order, plausible_body};

#[test]
fn each_operation_is_one_of_githubs() {
    soundstage_rig::check_operations(SERVICE, include_str!("../../operations.txt"));
}

/// After every operation has been tried on the seed.
fn busy(seed: &str) -> History {
    let github = Client::named(seed).admin();
    let records = github.instance.history().before;
    let gist = github.ok("POST /gists", plausible_body())["id"].clone();
    for (line, body) in [
        (format!("POST /gists/{}/comments", gist.as_str().unwrap()).as_str(), r#"{"body": "x"}"#),
        ("PUT ~/collaborators/otto-nobody", ""),
        ("PUT /orgs/acme/memberships/otto-nobody", ""),
        ("POST /user/emails", r#"["a@example.com"]"#),
        ("POST ~/hooks", r#"{"config": {"url": "https://example.com"}}"#),
        ("POST ~/check-runs", &json!({"name": "x", "head_sha": records["branches"][0]["commit"]["sha"]}).to_string()),
    ] {
        github.send(line, body);
    }
    for operation in operations_in_order().iter().filter(|operation| operation.method != "DELETE") {
        github.send(&line(operation, &records), plausible_body());
    }
    github.instance.history()
}

#[test]
fn the_reference_is_what_the_clone_serves() {
    check_reference(SERVICE, "GitHub", SEEDS.iter().map(|seed| busy(seed)));
}

#[test]
fn the_example_seed_works() {
    assert_eq!(Client::seeded(&example_seed("seeds.md")).get("~/issues/1")["comments"], 1);
}
