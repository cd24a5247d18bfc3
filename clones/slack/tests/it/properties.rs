use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Map, Value, json};
use soundstage_rig::cases;
use soundstage_rig::{check_export, each};
use soundstage_slack::SERVICE;

use crate::client::{NOW, Slack, and};
use crate::seeds::busy_day;

const ARGUMENTS: &str = "channel channel_id channels channel_ids user users user_id user_ids ts timestamp thread_ts \
    text name blocks attachments metadata markdown_text chunks cursor limit count page oldest latest types query \
    post_at time file files profile usergroup handle changes criteria view prompts length filename topic num_minutes \
    is_private reply_broadcast force parse content_types document_content";

static BUSY: LazyLock<Slack> = LazyLock::new(|| {
    let slack = Slack::team_with("app: { request_url: 'http://localhost:3000' }");
    busy_day(&slack);
    slack
});

/// Has what most methods require, so that their handlers get past the first check.
static PLAUSIBLE: LazyLock<Value> = LazyLock::new(|| {
    let (records, theo) = (BUSY.instance.history().after, BUSY.user("theo"));
    let last = |name: &str| &records[name].last().unwrap()["id"];
    let message = records["messages"].iter().find(|message| message["text"] == "Edited").unwrap();
    let (channel, ts, document) = (&message["channel"], &message["ts"], json!({"type": "markdown", "markdown": "x"}));
    let ids = json!({
        "channel": channel, "channel_id": channel, "ts": ts, "timestamp": ts, "message_ts": ts, "thread_ts": ts,
        "user": theo, "users": theo, "user_id": theo, "user_ids": theo, "recipient_user_id": theo,
        "file": last("files"), "usergroup": last("usergroups"), "canvas_id": last("canvases"),
        "bookmark_id": last("bookmarks"), "reminder": last("reminders"),
        "scheduled_message_id": last("scheduled_messages"), "recipient_team_id": "T0SOUNDSTAGE",
    });
    and(
        &ids,
        json!({
            "text": "x", "name": "eyes", "title": "x", "topic": "x", "purpose": "x", "query": "x", "type": "link",
            "status": "x", "link": "https://example.com", "post_at": NOW + 600, "time": 60, "filename": "x",
            "length": 1, "presence": "away", "num_minutes": 5, "prompts": [], "view": {"type": "home", "blocks": []},
            "criteria": {"contains_text": "a"},
            "changes": [{"operation": "insert_at_end", "document_content": document}], "access_level": "read",
        }),
    )
});

fn words(list: &'static str) -> impl Strategy<Value = &'static str> + Clone {
    select(Vec::from_iter(list.split_whitespace()))
}

/// Pieces joined with nothing or with spaces.
fn jumble(pieces: &'static str) -> impl Strategy<Value = String> {
    prop::collection::vec(prop_oneof![3 => words(pieces), 1 => Just(" ")], 0..12).prop_map(|pieces| pieces.concat())
}

fn junk() -> impl Strategy<Value = Value> {
    let scalars = "* 0 -1 1.5 é [ {} @theo #general USLACKBOT U0SOUNDSTAGE im full 99999999999999999999 \
        18446744073709 section mrkdwn plain_text actions button image rich_text markdown plan task_update \
        markdown_text blocks replace";
    let keys = "type text elements fields block_id action_id id title status blocks tasks operation value event_type";
    let leaf = prop_oneof![
        4 => words(scalars).prop_map(Value::from),
        1 => any::<i64>().prop_map(Value::from),
        1 => any::<Option<bool>>().prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 16, 4, move |inner| {
        let object = prop::collection::vec((words(keys).prop_map(String::from), inner.clone()), 0..4);
        prop_oneof![prop::collection::vec(inner, 0..3).prop_map(Value::from), object.prop_map(Value::from_iter)]
    })
}

/// The rig asserts that nothing crashes.
#[test]
fn no_arguments_crash_a_method_or_leave_a_state_that_cannot_be_exported() {
    let changes = prop::collection::vec((words(ARGUMENTS).prop_map(String::from), junk()), 0..4);
    let tokens = words("xoxb-a xoxb-a xoxp-a xoxp-theo-member xoxp-mira-admin");
    let calls = prop::collection::vec((changes, tokens), SERVICE.operations().len());
    let operations = Just(SERVICE.operations()).prop_shuffle();
    proptest!(cases(24), |(operations in operations, calls in calls, checked in any::<Index>())| {
        let slack = Slack(BUSY.at(BUSY.instance.fork()));
        for (index, (operation, (changes, token))) in operations.iter().zip(calls).enumerate() {
            let before = (index % 8 == checked.index(8)).then(|| slack.instance.export().unwrap());
            let args = and(&PLAUSIBLE, Map::from_iter(changes).into());
            let answer = slack.token(token).send(&format!("POST {}", operation.path), args);
            prop_assert!([200, 501].contains(&answer.status) && answer.body["ok"].is_boolean());
            if let Some(before) = before.filter(|_| answer.body["ok"] == false) {
                prop_assert!(before == slack.instance.export().unwrap(), "{} failed and wrote", operation.id);
            }
        }
        slack.turn_clock("+1d");
        slack.instance.history();
        check_export(&slack);
        // Forks share their clock.
        slack.turn_clock("-1d");
    });
}

#[test]
fn storing_stored_text_again_changes_nothing() {
    let slack = Slack::team();
    let texts =
        jumble("< > & | @ # ! ( ) . * é &amp; &lt; theo general here U0SOUNDSTAGE https:// example.com mailto:");
    proptest!(cases(500), |(text in texts, link_names: bool)| {
        let post = |text: &Value, link_names| {
            let args = json!({"channel": "general", "text": text, "link_names": link_names});
            slack.call("chat.postMessage", args)["message"]["text"].take()
        };
        let stored = post(&format!("x {text}").into(), link_names);
        prop_assert_eq!(post(&stored, false), stored);
    });
}

#[test]
fn a_term_and_its_negation_split_the_messages() {
    let robin = Slack::team().robin();
    let total = |query: String| robin.call("search.messages", json!({"query": query}))["messages"]["total"].as_u64();
    let all = total("during:2030".into()).unwrap();
    let terms = (
        words("in: from: to: with: has: hasmy: is: on: before: after: during: a the"),
        jumble("@ # < > | : * - / é theo general 2030 05 31 -9999 99999 may link eyes"),
    );
    proptest!(cases(200), |((name, rest) in terms)| {
        let term = format!("{name}{}", rest.replace(' ', ""));
        prop_assert_eq!(total(term.clone()).unwrap() + total(format!("-{term}")).unwrap(), all);
        total(format!("{name}\"{rest} OR -"));
    });
}

#[test]
fn any_blocks_are_refused_or_kept_whole() {
    let slack = Slack::named("empty");
    let block = (
        words("section header context actions image markdown rich_text card plan"),
        words("text elements title"),
        junk(),
    );
    proptest!(cases(500), |((kind, field, value) in block)| {
        let block = json!({"type": kind, field: value, "block_id": "b"});
        let answer = slack.ok("POST /api/chat.postMessage", json!({"channel": "general", "blocks": [block]}));
        prop_assert!(answer["error"] == "invalid_blocks" || answer["message"]["blocks"] == json!([block]), "{answer}");
    });
}

#[test]
fn a_canvas_gives_back_its_markdown() {
    let slack = Slack::named("empty");
    proptest!(cases(200), |(lines in prop::collection::vec(jumble("# ``` | - é text"), 0..8))| {
        let markdown: String = ["Top".into()].iter().chain(&lines).map(|line| format!("{line}\n")).collect();
        let document = json!({"type": "markdown", "markdown": markdown});
        let canvas = slack.call("canvases.create", json!({"document_content": document}));
        prop_assert_eq!(&slack.call("canvases.getContent", canvas)["content"], &markdown);
    });
}

#[test]
fn pages_of_any_size_give_each_message_once() {
    let slack = Slack::named("busy-workspace");
    let channel = slack.channel("product");
    let all = each("ts", &slack.call("conversations.history", json!({"channel": channel, "limit": 999}))["messages"]);
    proptest!(cases(12), |(limit in 1..120, oldest in 0..2)| {
        let (mut cursor, mut pages) = (json!(""), Vec::new());
        while !cursor.is_null() {
            let args = json!({"channel": channel, "limit": limit, "oldest": oldest, "cursor": cursor});
            let mut page = slack.call("conversations.history", args);
            let stamps = each("ts", &page["messages"]).as_array().unwrap().clone();
            pages.insert(if oldest > 0 { 0 } else { pages.len() }, stamps);
            cursor = page["response_metadata"]["next_cursor"].take();
        }
        prop_assert_eq!(&Value::from(pages.concat()), &all);
    });
}
