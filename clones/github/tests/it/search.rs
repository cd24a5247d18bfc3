use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::client::{Client, each};

fn target(kind: &str, query: &str) -> String {
    format!("/search/{kind}?per_page=100&q={}", String::from_iter(query.bytes().map(|byte| format!("%{byte:02X}"))))
}

fn numbers(github: &Client, query: &str) -> Value {
    each("number", &github.get(&target("issues", &format!("repo:acme/webapp {query}")))["items"])
}

#[test]
fn each_qualifier_of_an_issue_filters() {
    let github = Client::small_project();
    for (query, expected) in [
        ("is:closed", json!([3, 1])),
        ("label:bug -label:\"priority: high\"", json!([6])),
        ("label:bug,documentation state:open", json!([6, 4, 2])),
        ("(author:@me OR assignee:@me) type:issue", json!([4, 2])),
        ("no:assignee no:label", json!([3])),
        ("mentions:ines-madeup", json!([4])),
        ("commenter:theo-sample", json!([5, 1])),
        ("involves:otto-nobody NOT is:locked", json!([2])),
        ("reason:\"not planned\"", json!([3])),
        ("comments:>1", json!([2])),
        ("created:2030-05-18..2030-05-23", json!([5, 4])),
        ("updated:>@today-3d", json!([2])),
        ("closed:<2030-05-01", json!([1])),
        ("shareable", json!([5])),
        ("shareable in:title,body", json!([])),
        ("\"discount code\"", json!([2])),
        ("\"codes discount\"", json!([])),
        ("REJECTING postcode", json!([6])),
        ("is:open sort:comments-desc", json!([2, 5, 6, 4])),
        ("is:open ( sort:created-asc )", json!([2, 4, 5, 6])),
    ] {
        assert_eq!(numbers(&github, query), expected, "{query}");
    }
}

#[test]
fn each_qualifier_of_a_pull_request_filters() {
    let github = Client::named("enterprise-repo");
    for (query, expected) in [
        ("is:pr is:merged merged:<2030-05-20", json!([4])),
        ("draft:true status:pending", json!([7])),
        ("review:changes_requested status:failure", json!([6])),
        ("review-requested:@me head:search base:main", json!([5])),
        ("reviewed-by:theo-sample", json!([6, 4])),
        ("linked:pr milestone:1.1", json!([2, 1])),
        ("is:pr -linked:issue", json!([7, 4])),
    ] {
        assert_eq!(numbers(&github, query), expected, "{query}");
    }
}

#[test]
fn nothing_private_is_found() {
    let github = Client::small_project();
    for (kind, query) in
        [("issues", "truncated"), ("code", "pence"), ("repositories", "refunds"), ("commits", "is:private")]
    {
        assert_ne!(github.get(&target(kind, query))["total_count"], 0, "{kind}");
        assert_eq!(github.outsider().get(&target(kind, query))["total_count"], 0, "{kind}");
    }
    let refusal = |repo| github.outsider().refused(422, &format!("GET {}", target("issues", repo)), "");
    assert_eq!(refusal("repo:acme/billing"), refusal("repo:acme/nothing"));
}

#[test]
fn a_wrong_query_is_refused_and_a_long_answer_is_cut() {
    let github = Client::named("large-backlog");
    for query in [
        "",
        "is:purple",
        "comments:many",
        "author:nobody-at-all",
        "a OR",
        &format!("label:{}", ",".repeat(200)),
        "(a",
        &"(".repeat(50),
        &"a ".repeat(999),
    ] {
        github.refused(422, &format!("GET {}", target("issues", query)), "");
    }
    assert_eq!(github.get(&format!("{}&page=10", target("issues", "is:issue")))["total_count"], 1503);
    github.refused(422, &format!("GET {}&page=11", target("issues", "is:issue")), "");
    assert_eq!(numbers(&github, "payment log sort:reactions-+1"), json!([1501, 1502]));
}

const TERMS: &[&str] =
    &["is:open", "label:bug", "author:@me", "no:assignee", "comments:1..*", "basket", "\"wish list\""];

proptest! {
    #![proptest_config(soundstage_rig::cases(64))]

    #[test]
    fn the_operators_obey_logic(a in select(TERMS), b in select(TERMS)) {
        let github = Client::small_project();
        let count = |query: String| numbers(&github, &query).as_array().unwrap().len();
        prop_assert_eq!(count(format!("({a} OR {b})")) + count(format!("{a} AND {b}")), count(a.into()) + count(b.into()));
        prop_assert_eq!(count(format!("-{a} NOT {b}")), 6 - count(format!("({a} OR {b})")));
    }

    #[test]
    fn no_query_crashes_a_search(
        query in "(([-(\"]|is:|created:|size:|sort:|path:|OR |NOT )[a-z0-9é<>=.*,@)\\\\ ]{0,6}){0,6}",
    ) {
        let github = Client::small_project();
        for kind in ["issues", "repositories", "users", "code", "commits"] {
            let answer = github.send(&format!("GET {}", target(kind, &query)), "");
            prop_assert!(matches!(answer.status, 200 | 422), "{kind}: {answer:?}");
        }
    }
}
