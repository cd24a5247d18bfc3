use serde_json::json;
use soundstage_discord::SERVICE;
use soundstage_rig::{Client, check_export, check_journal, check_reference, check_seeds, example_seed};

use crate::{BOT, Caller};

fn keep_busy(client: &Client) {
    let bot = Caller(client.with("authorization", BOT));
    bot.ok("POST /users/@me/channels", json!({"recipient_id": "<otto>"}));
    bot.ok(
        "POST /channels/<general>/messages",
        json!({"content": "Yes", "message_reference": {"message_id": "<Hello>"}}),
    );
    bot.ok("POST /channels/<general>/messages/<Yes>/threads", json!({"name": "More"}));
    bot.ok("POST /guilds/<guild>/channels", json!({"name": "Later", "type": 4}));
    bot.ok("PATCH /channels/<general>", json!({"parent_id": "<Later>"}));
    bot.ok("DELETE /channels/<support>", "");
    bot.ok("DELETE /guilds/<guild>/roles/<Contributors>", "");
}

#[test]
fn the_reference_is_what_the_clone_serves() {
    let bot = Caller::bot();
    keep_busy(&bot.0);
    check_reference(SERVICE, "Discord", [bot.0.instance.history()]);
}

#[test]
fn seeds_load_and_work_survives_a_restart_and_an_export() {
    check_seeds(SERVICE);
    Caller(check_export(&check_journal(&Caller::bot().0, keep_busy))).say("More", "Still here");
    let error = Client::seeded(SERVICE, "extends: empty\nmessages: [{channel: a}]").err().unwrap();
    assert_eq!(error.to_string(), "at messages[0]: channel: `a` is not in the seed");
}

#[test]
fn the_example_seed_works() {
    let bot = Caller(Client::seeded(SERVICE, &example_seed("discord-seeds.md")).unwrap().with("authorization", BOT));
    assert_eq!(bot.ok("GET /channels/<help>/messages", "")[0]["mentions"][0]["username"], "helper");
}

#[test]
fn no_wrong_type_or_missing_field_crashes_an_operation() {
    let bot = Caller::bot();
    keep_busy(&bot.0);
    soundstage_rig::check_wrong_input(&bot.0);
}
