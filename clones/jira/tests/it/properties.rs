use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Map, Value, json};
use soundstage_jira::SERVICE;
use soundstage_rig::{check, check_export};

use crate::client::{Jira, MIRA, busy, site};

fn word(words: &'static str) -> impl Strategy<Value = &'static str> + Clone {
    select(Vec::from_iter(words.split(' ')))
}

#[test]
fn no_text_crashes_a_search() {
    let jira = site("enterprise");
    let field =
        word("status key created due text labels sprint fixVersion cf[10016] timespent Severity assignee Rank é");
    let operator = word("= != < >= ~ !~ IN IS WAS CHANGED WAS\tNOT\tIN");
    let rest = word(
        "( ) , EMPTY Done PLAT-1 4.1 -1d 2147483647w -2147483648 99999999999999999 9999-12-31 1e308 '' '\"' '-' \\u00e9 \\ é \
        endOfYear(7969) startOfWeek(-999999) now() openSprints() linkedIssues(PLAT-5) BY DURING ON NOT AND ORDER\tBY",
    );
    check(3_000, (field, operator, prop::collection::vec(rest, 0..4)), |(field, operator, rest)| {
        let answer =
            jira.send("POST /rest/api/3/search/jql", json!({"jql": format!("{field} {operator} {}", rest.join(" "))}));
        assert!([200, 400, 501].contains(&answer.status), "{answer:?}");
    });
}

#[test]
fn and_or_and_not_are_those_of_sets() {
    let jira = site("sprint-active");
    let find = |jql: &str| BTreeSet::from_iter(jira.find(jql).split_whitespace().map(String::from));
    // None of these fields is ever empty, so each clause is true or false of every issue.
    let clauses = [
        "type = Bug",
        "status != Done",
        "priority > Medium",
        "created < -20d",
        "summary ~ note",
        "status WAS 'To Do'",
        "parent IS EMPTY",
    ];
    let (all, leaves) = (find("project = APP"), clauses.map(|clause| (clause.to_owned(), find(clause))));
    let tree = select(leaves.to_vec()).prop_recursive(4, 12, 2, move |inner| {
        let all = all.clone();
        prop_oneof![
            (inner.clone(), inner.clone()).prop_map(|(a, b)| (format!("{} AND {}", a.0, b.0), &a.1 & &b.1)),
            (inner.clone(), inner.clone()).prop_map(|(a, b)| (format!("({} OR {})", a.0, b.0), &a.1 | &b.1)),
            inner.prop_map(move |(jql, found)| (format!("NOT ({jql})"), &all - &found)),
        ]
    });
    check(200, tree, |(jql, expected)| assert_eq!(find(&jql), expected, "{jql}"));
}

#[test]
fn any_wiki_markup_becomes_a_valid_document() {
    let jira = site("small-project");
    let pieces = word(
        "a é \t \n \n\n * _ - + {{ }} [ ] | || \n*\u{a0} \n** # h1. bq. ---- {code} {code: {quote} {panel} } ~accountid: x://",
    );
    check(500, prop::collection::vec((pieces, any::<bool>()), 0..25), |pieces| {
        let markup =
            String::from_iter(pieces.iter().flat_map(|(piece, is_spaced)| [*piece, if *is_spaced { " " } else { "" }]));
        jira.ok("PUT /rest/api/2/issue/WEB-1", json!({"fields": {"description": markup}}));
        let fields = jira.get("/rest/api/3/issue/WEB-1?fields=description&expand=renderedFields")["fields"].take();
        jira.ok("PUT /rest/api/3/issue/WEB-6", json!({"fields": fields}));
    });
}

#[test]
fn a_duration_reads_back_as_it_is_shown() {
    let jira = site("small-project");
    check(100, 1..1_000_000_u32, |minutes| {
        let log = |body| jira.ok("POST /rest/api/2/issue/WEB-1/worklog", body);
        let shown = log(json!({"timeSpentSeconds": minutes * 60}))["timeSpent"].take();
        assert_eq!(log(json!({"timeSpent": shown}))["timeSpentSeconds"], minutes * 60);
    });
}

const NAMES: &str = "fields update transition id key name summary description parent labels assignee accountId project \
    issuetype add set remove body issues rankAfterIssue state startDate endDate timeSpent timeSpentSeconds jql type \
    inwardIssue outwardIssue object url title value released releaseDate originBoardId maxResults startAt expand boardId \
    nextPageToken orderBy issueIdsOrKeys issueUpdates moveIssuesTo deleteSubtasks customfield_10020 customfield_10051";
const WORDS: &str = "PLAT PLAT-2 OPS-1 Bug Blocks 1 11 101 -1 0 true closed 2030-01-01 9999-12-31 1h 99999999999999999999 é *all type=Bug";

fn fill(path: &str, pick: usize) -> String {
    let id = |kind: &str| match kind {
        "comment" => "40001",
        "worklog" => "50001",
        "attachment" | "content" => "60001",
        "issueLink" => "70001",
        "remotelink" => "80001",
        "component" => "11000",
        "version" => "12001",
        "sprint" => ["101", "102"][pick % 2],
        "project" | "createmeta" => ["PLAT", "OPS"][pick % 2],
        "issue" | "epic" => ["PLAT-8", "PLAT-1", "PLAT-5"][pick % 3],
        "board" | "webhook" | "priority" => "1",
        _ => "10000",
    };
    let segments = Vec::from_iter(path.split('/'));
    let filled =
        segments.windows(2).map(|pair| format!("/{}", if pair[1].starts_with('{') { id(pair[0]) } else { pair[1] }));
    String::from_iter(filled).replace("/api/3", ["/api/2", "/api/3"][pick / 6 % 2])
}

#[test]
fn no_request_crashes_and_a_refused_one_changes_nothing() {
    let start = site("enterprise").signed_in(MIRA);
    busy(&start);
    let before = start.instance.export().unwrap();
    let leaf = prop_oneof![word(WORDS).prop_map(Value::from), any::<i64>().prop_map(Value::from), Just(Value::Null)];
    let object = |values: BoxedStrategy<Value>| {
        prop::collection::vec((word(NAMES), values), 0..5).prop_map(|pairs| {
            Value::from(Map::from_iter(pairs.into_iter().map(|(name, value)| (name.to_owned(), value))))
        })
    };
    let value = leaf.prop_recursive(3, 12, 3, move |inner| {
        prop_oneof![prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from), object(inner)]
    });
    let request = (0..12_usize, word(NAMES), word(WORDS), object(value.boxed()));
    for operation in SERVICE.operations() {
        check(8, request.clone(), |(pick, name, value, body)| {
            let jira = start.at(start.instance.fork());
            let query = form_urlencoded::Serializer::new(String::new()).append_pair(name, value).finish();
            let status =
                jira.send(&format!("{} {}?{query}", operation.method, fill(operation.path, pick)), body).status;
            assert!(status < 500 || status == 501);
            match operation.method {
                "GET" => {}
                _ if status >= 400 => assert!(jira.instance.export().unwrap() == before),
                // Nothing is left dangling: the state still renders, and still makes a seed.
                _ if pick < 4 => assert_eq!(
                    check_export(&jira).instance.history().after["issues"],
                    jira.instance.history().after["issues"]
                ),
                _ => {}
            }
        });
    }
}
