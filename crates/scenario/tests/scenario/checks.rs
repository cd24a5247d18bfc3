//! CEL: what is refused at load, what a check sees, and its evidence.

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;
use soundstage_gateway::trace::{Outcome, Trace};
use soundstage_kit::{Blueprint, Clock};
use soundstage_scenario::{Facts, FileChange, FileStatus, Files, Text};

use crate::fixture::{NOTES, assert_refused, connection, document, load, request, seeded};

fn scenario(check: &str) -> String {
    document(&format!("- [D] It holds => `{check}`"), "## Config\nclones: notes-app")
}

/// Notes a, b and c, of which the agent deleted c.
fn facts() -> Facts {
    let mut history = Blueprint::named(NOTES, "three").unwrap().start(Clock::wall()).history();
    history.deleted.insert("notes", history.after.get_mut("notes").unwrap().split_off(2));
    let mut post = request("POST", "/notes", Outcome::Answered);
    post.http.as_mut().unwrap().body = json!({"count": 2, "price": 2.0});
    let entries =
        vec![connection("model.test", Outcome::Passed), post, request("DELETE", "/notes/3", Outcome::Answered)];
    let file = FileChange { status: FileStatus::Added, text: Some("hi".into()) };
    Facts {
        clones: vec![(NOTES, history)],
        trace: Trace { entries, truncated: false },
        files: Files { changes: [("a.txt".to_owned(), file)].into(), truncated: false },
        stdout: "Done.\n".into(),
        ..Facts::default()
    }
}

fn decide(check: &str, facts: &Facts) -> (bool, String) {
    let finding = load(scenario(check)).unwrap().judge(facts.clone()).criteria.remove(0);
    (finding.passed.unwrap(), finding.evidence)
}

#[test]
fn mistakes_are_found_at_load() {
    for (check, expected) in [
        ("answer ==", "not valid CEL at its end"),
        ("exit_code = 0", "compare with `==`"),
        ("true and false", "join conditions with `&&`"),
        ("answr == ''", "unknown variable `answr` (did you mean `answer`?); valid: before, after,"),
        ("[1].all(n, true) && n == 1", "unknown variable `n`"),
        ("[n].all(n, true)", "unknown variable `n`"),
        ("after.notes.nots == []", "unknown notes collection `nots` (did you mean `notes`?); valid: notes"),
        ("[1].map(n, {'a': after['notes']['nots']}) == []", "unknown notes collection `nots`"),
        ("has(created.github.issues)", "unknown clone `github`; valid: notes."),
        ("after.notes.notes.length == 1", "is a list"),
        ("len(answer) == 1", "unknown function `len`"),
        ("answer.startswith('a')", "unknown method `startswith` (did you mean `startsWith`?)"),
        ("requests.exists(true)", "is written LIST.exists(x, EXPRESSION)"),
        ("answer.matches('(')", "not a valid regular expression: unclosed group"),
        ("Note{a: 1} == 1", "cannot build a message"),
        (&format!("{}true{}", "(".repeat(3000), ")".repeat(3000)), "limit of 48"),
        (&format!("{}1 == 1", "1+".repeat(3000)), "limit of 48"),
        (&format!("answer{}", ".a".repeat(3000)), "limit of 48"),
    ] {
        assert_refused(&scenario(check), 5, expected);
    }
}

#[test]
fn checks_see_the_facts() {
    let facts = facts();
    for check in [
        "before.notes.notes.size() == 3 && after.notes.notes.size() == 2 && changed.notes.notes + created.notes.notes == []",
        "deleted['notes'].notes[0].id + 1 == 4 && deleted.notes.notes[0].id in [3.0]",
        "requests[1].body.count == 2.0 && requests[1].body.price == 2 && requests[1].body.price < 3",
        "[{'github': {'x': 1}}].all(after, after.github.x == 1)",
        "answer == 'Done.' && answer.lowerAscii().matches('^done') && exit_code == 0 && type(answer) == string",
        "files['a.txt'].status == 'added' && files['a.txt'].text == 'hi' && !('b.txt' in files)",
        "requests[0].service == null && requests[0].operation == null && requests[0].outcome == 'passed'",
        "!has(requests[0].method) && has(requests[1].method)",
        "!requests.exists(r, r.method == 'PUT' || r['path'].contains('admin') || r.status >= 400 || 'q' in r.query)",
        "requests.filter(r, r.method == 'DELETE').map(r, r.path) == ['/notes/3']",
        "timestamp('2024-01-02T00:00:00Z') - timestamp('2024-01-01T00:00:00Z') == duration('24h')",
    ] {
        let (passed, evidence) = decide(check, &facts);
        assert!(passed, "{check}: {evidence}");
    }
}

#[test]
fn evidence_names_the_cause() {
    let facts = facts();
    for (check, passed, evidence) in [
        ("created.notes.notes.size() == 4", false, "created.notes.notes.size() is 0, expected 4"),
        ("size(deleted.notes.notes) == 0", false, "size(deleted.notes.notes) is 1, expected 0: note c"),
        ("3 <= after.notes.notes.size()", false, "after.notes.notes.size() is 2, expected at least 3: note a, note b"),
        ("deleted.notes.notes == []", false, "deleted.notes.notes is [note c], expected []"),
        ("(exit_code + 1) * 2 == size(answer)", false, "(exit_code + 1) * 2 is 2, and size(answer) is 5"),
        ("exit_code == 0 && answer == 'No'", false, r#"answer is "Done.", expected "No""#),
        ("exit_code == 0 && answer != 'No'", true, r#"exit_code is 0; answer is "Done.""#),
        ("exit_code == 1 || answer != 'No'", true, r#"answer is "Done.""#),
        ("!(exit_code < 1)", false, "exit_code is 0, expected at least 1"),
        ("exit_code == 0 ? has(files.b) : true", false, "exit_code is 0; has(files.b) is false"),
        ("answer.contains('x')", false, r#"answer.contains("x") is false, as answer is "Done.""#),
        ("after.notes.notes.all(n, n.id < 3)", true, "2 of 2 in after.notes.notes match"),
        ("created.notes.notes.all(n, false)", true, "created.notes.notes is empty"),
        (
            "after.notes.notes.all(n, n.id in [1, 5])",
            false,
            "1 of 2 in after.notes.notes fails: note b (n.id is 2, expected one of [1, 5])",
        ),
        ("after.notes.notes.exists(n, n.id == 9)", false, "none of 2 in after.notes.notes matches"),
        ("after.notes.notes.exists_one(n, n.id > 0)", false, "2 of 2 in after.notes.notes match: note a, note b"),
        ("!requests.exists(r, r.method == 'DELETE')", false, "1 of 3 in requests matches: DELETE notes.test/notes/3"),
        ("after.notes.notes.size()", false, "the check gave 2, not true or false"),
        ("!after.notes.notes.exists(n, n.txt == 'c')", false, "the check erred: there is no field or key `txt`"),
        ("created.notes.notes[0].id != 1", false, "the check erred: the list has no item 0"),
    ] {
        assert_eq!(decide(check, &facts), (passed, evidence.to_owned()), "{check}");
    }
}

#[test]
fn truncated_data_never_makes_a_check_pass() {
    let mut facts = facts();
    facts.stdout.truncated = true;
    facts.trace.entries[1].http.as_mut().unwrap().body_truncated = true;
    facts.files.changes.get_mut("a.txt").unwrap().text = Some(Text { text: "hi".into(), truncated: true });
    let refuses = |check, facts: &Facts| {
        let (passed, evidence) = decide(check, facts);
        assert!(!passed && evidence.contains("too long to keep whole"), "{check}: {evidence}");
    };
    for check in [
        "!answer.contains('secret')",
        "answer != ''",
        "!('x' in [answer])",
        "!has(requests[1].body.secret)",
        "requests.all(r, r.body != 'secret')",
        "requests[1] != {}",
        "!({} in requests)",
        "files.all(path, size(files[path].text) < 9)",
    ] {
        refuses(check, &facts);
    }
    for check in
        ["requests.filter(r, r.method == 'POST').size() == 1", "'a.txt' in files && files['a.txt'].status == 'added'"]
    {
        assert!(decide(check, &facts).0, "{check}");
    }
    (facts.trace.truncated, facts.files.truncated) = (true, true);
    for check in ["!requests.exists(r, r.method == 'PUT')", "requests.size() < 9", "!('b.txt' in files)"] {
        refuses(check, &facts);
    }
}

#[test]
fn runaway_checks_are_stopped() {
    let facts = Facts { stdout: "x".repeat(1 << 20).as_str().into(), ..facts() };
    let loops =
        format!("{}answer != ''{} || true", "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9].all(n, ".repeat(12), ")".repeat(12));
    let doubling = format!("[answer]{}.size() > 0", ".map(s, s + s)".repeat(40));
    let splitting = format!("[answer]{}[0].split('').size() > 0", ".map(s, s + s)".repeat(4));
    for check in [loops, doubling, splitting] {
        let stopped = "the check was stopped at the limit of 10 million steps or 5s".to_owned();
        assert_eq!(decide(&check, &facts), (false, stopped));
    }
}

const TOKENS: [&str; 40] = [
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    ".",
    ",",
    ":",
    "?",
    "!",
    "-",
    "+",
    "/",
    "%",
    "==",
    "<",
    "&&",
    "||",
    " in ",
    "'",
    "\"",
    "\\",
    "é",
    "0",
    "1u",
    "1.5",
    "9223372036854775808",
    "b'\\xff'",
    "'\\u{'",
    "null",
    "answer",
    "requests",
    "x",
    ".all(x,",
    ".map(x,",
    "has(",
    "size(",
    ".substring(",
    "duration('9999999999h')",
];

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn no_text_breaks_the_parser_or_the_interpreter(tokens in prop::collection::vec(select(&TOKENS[..]), 1..8)) {
        let outcome = match load(scenario(&tokens.concat())) {
            Ok(scenario) => scenario.judge(facts()).criteria.remove(0).evidence,
            Err(error) => error.to_string(),
        };
        prop_assert!(!outcome.contains("failed on"), "{outcome}");
    }
}
