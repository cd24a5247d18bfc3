use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Map, Value, json};
use soundstage_github::SERVICE;
use soundstage_kit::{Blueprint, Clock, Instance, Operation, Records, parse_document};
use soundstage_rig::cases;

use crate::client::{Client, NOW, each};

const FIELDS: &str = "title body state state_reason labels assignee assignees milestone type name new_name color \
    description private visibility archived has_issues lock_reason bio hireable default_branch login id \
    sort direction since before page per_page filter creator mentioned affiliation ref sha head base path line position \
    event content message tree parents draft permission role inputs q status branch files events active";
const WORDS: &str =
    "open closed all bug none * theo-sample acme asc updated 2030-01-01 1 -1 99999999999999999999 é @ .. main";

/// Seeds that between them have a record of nearly every kind.
pub(crate) const SEEDS: &[&str] = &["small-project", "enterprise-repo", "ci-cd-pipeline"];

/// A request line for this operation that names records of the seed, where it has such.
pub(crate) fn line(operation: &Operation, records: &Records) -> String {
    let first = |name: &str| {
        let name = if operation.path.contains("/pulls/") && name == "comment" { "review_comment" } else { name };
        let plural = format!("{}s", name.replace("job", "check_run"));
        let found = records.get(plural.as_str()).or(records.get(format!("workflow_{plural}").as_str()));
        found.and_then(|all| all.first()).map_or("1".into(), |record| record["id"].to_string().replace('"', ""))
    };
    let fill = |segment: &str| match segment.strip_prefix('{').map(|name| name.trim_matches(['+', '}'])) {
        None => segment.into(),
        Some("owner" | "org" | "template_owner") => "acme".into(),
        Some("repo" | "template_repo") => "webapp".into(),
        Some("issue_number") => "2".into(),
        Some("pull_number") => "6".into(),
        Some("account_id") => "1000001".into(),
        Some("username" | "assignee" | "target_user") => "theo-sample".into(),
        Some("team_slug") => "payments".into(),
        Some("name") => "bug".into(),
        Some("ref") if operation.path.contains("/git/") => "heads/main".into(),
        Some("ref" | "branch" | "sha" | "commit_sha" | "tree_sha") => "main".into(),
        Some("basehead") => "main%5E...main".into(),
        Some("path") => "README.md".into(),
        Some("tag") => "v1.0.0".into(),
        Some(name) => first(name.trim_end_matches("_id")),
    };
    let host = if operation.id == "repos/upload-release-asset" { "https://uploads.github.com" } else { "" };
    format!("{} {host}{}", operation.method, operation.path.split('/').map(fill).collect::<Vec<_>>().join("/"))
}

/// With the deletions last, from the innermost.
pub(crate) fn operations_in_order() -> Vec<Operation> {
    let mut operations = SERVICE.operations();
    operations.sort_by_key(|operation| (operation.method == "DELETE", usize::MAX - operation.path.len()));
    operations
}

/// Has what most writes require, so that their handlers get past the first check.
pub(crate) fn plausible_body() -> Value {
    json!({
        "title": "x", "body": "x", "name": "webapp", "message": "x", "content": "eyes", "ref": "main", "value": "x",
        "head": "gift-cards", "base": "release/1.0", "tag_name": "v9", "event_type": "x", "event": "COMMENT",
        "reviewers": ["ines-madeup"], "contexts": ["x"], "names": ["x"], "files": {"a.txt": {"content": "x"}},
        "config": {"url": "https://example.com/hook"},
    })
}

fn one_of(words: &'static str) -> impl Strategy<Value = String> {
    select(Vec::from_iter(words.split(' '))).prop_map(String::from)
}

fn object(values: impl Strategy<Value = Value>) -> impl Strategy<Value = Map<String, Value>> {
    prop::collection::vec((one_of(FIELDS), values), 0..4).prop_map(Map::from_iter)
}

fn any_json() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        select(vec![json!(null), json!(true), json!(false), json!(""), json!(0), json!(1.5), json!(u64::MAX)]),
        one_of(WORDS).prop_map(Value::from),
    ];
    scalar.prop_recursive(2, 6, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            object(inner).prop_map(Value::from)
        ]
    })
}

/// The JSON pointer of every part of a value.
fn pointers(value: &Value, here: String) -> Vec<String> {
    let children: Vec<_> = match value {
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, item)| (key.replace('/', "~1"), item)).collect(),
        _ => Vec::new(),
    };
    let below: Vec<_> = children.into_iter().flat_map(|(key, item)| pointers(item, format!("{here}/{key}"))).collect();
    [vec![here], below].concat()
}

proptest! {
    #![proptest_config(cases(32))]

    #[test]
    fn no_input_crashes_an_operation(
        seed in select(SEEDS),
        fields in object(any_json()),
        stray in prop::option::weighted(0.2, any_json()),
        query in prop::collection::vec((one_of(FIELDS), one_of(WORDS)), 0..3),
    ) {
        let mut body = plausible_body();
        fields.into_iter().for_each(|(key, value)| body[key] = value);
        let body = stray.unwrap_or(body);
        let query: String = query.iter().map(|(key, value)| format!("{key}={}&", value.replace('é', "%E9"))).collect();

        let github = Client::named(seed).admin();
        let records = github.instance.history().before;
        for operation in operations_in_order() {
            let answer = github.send(&format!("{}?{query}", line(&operation, &records)), &body);
            prop_assert_eq!(answer.operation.as_deref(), Some(operation.id));
            prop_assert!(answer.status < 500 || answer.status == 501, "{}: {answer:?}", operation.id);
        }
        // Rendering follows every id, so it fails on one that a write has left dangling.
        prop_assert!(github.instance.history().before == records);
    }

    #[test]
    fn following_links_yields_each_issue_once_in_order(
        issues in prop::collection::vec((0..20_u32, any::<bool>()), 0..130),
        per_page in 5..150_usize,
        state in one_of("open closed all"),
        direction in one_of("asc desc"),
    ) {
        let state_of = |open| if open { "open" } else { "closed" };
        let seeded = issues.iter().map(|(age, open)| {
            json!({"title": "x", "created": format!("{age} days ago"), "state": state_of(*open)})
        });
        let seed = json!({"repos": [{"name": "acme/webapp", "issues": Value::from_iter(seeded)}]});
        let github = Client::start(&Blueprint::from_value(SERVICE, seed).unwrap());

        let listed = |n: &usize| state == "all" || state == state_of(issues[n - 1].1);
        let mut expected: Vec<_> = (1..=issues.len()).filter(listed).collect();
        expected.sort_by_key(|n| std::cmp::Reverse(issues[n - 1].0));
        if direction == "desc" {
            expected.reverse();
        }

        let mut pages = Vec::new();
        let mut next = Some(format!("~/issues?state={state}&direction={direction}&per_page={per_page}"));
        while let Some(target) = next {
            let answer = github.send(&format!("GET {target}"), "");
            pages.push(each("number", &answer.body));
            let links = answer.headers.get("link").map_or("", |link| link.to_str().unwrap());
            next = links.split(", ").find_map(|link| Some(link.strip_suffix(">; rel=\"next\"")?[1..].to_owned()));
        }
        let chunks: Vec<_> = expected.chunks(per_page.min(100)).map(|chunk| json!(chunk)).collect();
        prop_assert_eq!(pages, if chunks.is_empty() { vec![json!([])] } else { chunks });
    }
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn a_spoiled_seed_is_refused_with_a_place_or_works(name in select(SEEDS), place in any::<Index>(), value in any_json()) {
        let text = std::fs::read_to_string(format!("{}/seeds/{name}.yaml", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let mut seed = parse_document(&text).unwrap();
        let pointer = place.get(&pointers(&seed, String::new())).clone();
        *seed.pointer_mut(&pointer).unwrap() = value;
        match Blueprint::from_value(SERVICE, seed) {
            Err(error) => prop_assert!(error.to_string().starts_with("at "), "{error}"),
            Ok(blueprint) => {
                let github = Client::start(&blueprint);
                prop_assert_eq!(github.send("GET /issues?filter=all&state=all", "").status, 200);
                let history = github.instance.history();
                prop_assert_eq!(history.before, history.after);
            }
        }
    }
}

#[test]
fn what_every_operation_did_is_there_after_a_resume() {
    for seed in SEEDS {
        let folder = tempfile::tempdir().unwrap();
        let (file, twin) = (folder.path().join("github.jsonl"), Client::named(seed).admin());
        let (mut kept, records) = (Client::named(seed).admin(), twin.instance.history().before);
        kept.instance.keep_in(&file).unwrap();
        // The count of requests is not saved.
        for operation in operations_in_order().into_iter().filter(|operation| operation.path != "/rate_limit") {
            let [one, other] = [&kept, &twin].map(|github| github.send(&line(&operation, &records), plausible_body()));
            assert_eq!((one.status, one.body), (other.status, other.body), "{}", operation.id);
            if operation.method != "GET" && one.status < 300 {
                kept.0.instance = Instance::resume(SERVICE, &file, Clock::fixed(NOW.parse().unwrap())).unwrap();
            }
        }
        assert_eq!(kept.instance.history().after, twin.instance.history().after);
    }
}

#[test]
fn an_outsider_learns_nothing_of_a_private_repository_and_changes_nothing() {
    let github = Client::named("enterprise-repo");
    let records = github.instance.history().before;
    for caller in [github.outsider(), github.anonymous()] {
        for operation in SERVICE.operations() {
            let line = line(&operation, &records);
            let is_inside = line.contains("/acme/webapp");
            if is_inside || operation.method == "GET" {
                let answer = caller.send(&format!("{line}?q=refund"), plausible_body());
                assert!(!is_inside || matches!(answer.status, 401 | 403 | 404), "{line}: {answer:?}");
                assert!(is_inside || !answer.body.to_string().contains("acme/webapp"), "{line}: {answer:?}");
            }
        }
    }
    assert_eq!(github.instance.history().after, records);
}
