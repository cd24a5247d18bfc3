use serde_json::json;
use soundstage_apify::SERVICE;
use soundstage_kit::mint::scramble;
use soundstage_rig::check_export;

use crate::{account, keep_busy};

const QUERIES: [&str; 8] = [
    "",
    "name=leads&desc=1&limit=1",
    "lockSecs=5&clientKey=a&forefront=1",
    "waitForFinish=1e99&timeout=1",
    "offset=99999999999999999999",
    "format=csv&fields=,",
    "timeout=4294967295&maxItems=0",
    "webhooks=W3t9XQ==",
];

#[test]
fn no_wrong_type_or_missing_field_crashes_an_operation() {
    let client = account("");
    keep_busy(&client);
    soundstage_rig::check_wrong_input(&client);
}

#[test]
fn no_request_crashes_it_and_a_refused_one_changes_nothing() {
    let operations = SERVICE.operations();
    let request = json!({"url": "a", "uniqueKey": "a"});
    let bodies = [
        json!({}),
        json!(null),
        json!([request]),
        request,
        json!({"name": "b", "actId": "~price-watcher", "shop": "é", "search": "coffee"}),
    ];
    for mut state in 0..6 {
        let client = account("");
        keep_busy(&client);
        for _ in 0..250 {
            let mut below = |length: usize| {
                state = scramble(state);
                (state % length.max(1) as u64) as usize
            };
            let (operation, before) = (operations[below(operations.len())], client.instance.history().after);
            let segments = operation.path.split('/').map(|segment| {
                let (collection, key) = match segment {
                    "{actorId}" => ("actors", "id"),
                    "{actorTaskId}" => ("tasks", "id"),
                    "{runId}" | "{buildOrRunId}" => ("runs", "id"),
                    "{datasetId}" => ("datasets", "id"),
                    "{storeId}" => ("key_value_stores", "id"),
                    "{queueId}" => ("request_queues", "id"),
                    "{requestId}" => ("requests", "id"),
                    "{recordKey}" => ("records", "key"),
                    "{webhookId}" => ("webhooks", "id"),
                    plain => return plain,
                };
                before[collection]
                    .get(below(before[collection].len()))
                    .map_or("none", |record| record[key].as_str().unwrap())
            });
            let path = Vec::from_iter(segments).join("/");
            let line = format!("{} {path}?{}", operation.method, QUERIES[below(2) * below(QUERIES.len())]);
            let answer = client.send(&line, &bodies[below(bodies.len())]);
            let is_kept = answer.status < 300 || path.contains("run-sync");
            assert!(is_kept || client.instance.history().after == before, "{line}: {answer:?}");
            client.turn_clock(["+0s", "+10s", "-5s"][below(3)]);
        }
        check_export(&client);
    }
}
