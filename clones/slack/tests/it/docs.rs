//! Keeps the pages and the table of Slack's methods true.

use serde_json::json;
use soundstage_rig::{Client, check_reference, example_seed};
use soundstage_slack::SERVICE;

use crate::client::Slack;
use crate::seeds::busy_day;

#[test]
fn each_operation_is_one_of_slacks() {
    soundstage_rig::check_operations(SERVICE, include_str!("../../operations.txt"));
}

#[test]
fn the_reference_is_what_the_clone_serves() {
    let slack = Slack::team();
    busy_day(&slack);
    check_reference(SERVICE, "Slack", [slack.instance.history()]);
}

#[test]
fn the_example_seed_works() {
    let client = Client::seeded(SERVICE, &example_seed("slack-seeds.md")).unwrap();
    let slack = Slack(client.with("content-type", "application/json")).token("xoxb-any");
    let history = slack.call("conversations.history", json!({"channel": slack.channel("support")}));
    assert_eq!(history["messages"][0]["reply_count"], 1);
}
