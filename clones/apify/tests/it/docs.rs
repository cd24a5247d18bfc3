use serde_json::json;
use soundstage_apify::SERVICE;
use soundstage_rig::{Client, check_export, check_journal, check_reference, check_seeds, example_seed};

use crate::{account, keep_busy};

#[test]
fn the_reference_is_what_the_clone_serves() {
    let client = account("");
    keep_busy(&client);
    check_reference(SERVICE, "Apify", [client.instance.history()]);
    soundstage_rig::check_operations(SERVICE, include_str!("../../operations.txt"));
}

#[test]
fn seeds_load_and_work_survives_a_restart_and_an_export() {
    check_seeds(SERVICE);
    let exported = check_export(&check_journal(&account(""), keep_busy));
    exported.turn_clock("+1h");
    assert_eq!(exported.get("/v2/acts/example~places-scraper/runs/last/dataset")["data"]["itemCount"], 4);
    let error = Client::seeded(SERVICE, "tasks: [{name: a, actor: b}]").err().unwrap();
    assert_eq!(error.to_string(), "at tasks[0]: `b` is not among `actors`");
}

#[test]
fn the_example_seed_works() {
    let client = Client::seeded(SERVICE, &example_seed("apify-seeds.md")).unwrap().signed_in("apify_api_x");
    assert_eq!(
        client.get("/v2/actor-tasks/~daily/run-sync-get-dataset-items"),
        json!([{"title": "Kettle", "price": 24.5}])
    );
}
