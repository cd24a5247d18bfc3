//! Records in Apify's shapes.

use jiff::Timestamp;
use serde_json::{Value, json};
use soundstage_kit::with;

use crate::model::{Actor, Apify, Kind, Options, QueuedRequest, Run, Status, Storage, Task, Webhook};

pub(crate) const USER_ID: &str = "uSoundstage000001";
const STORE_USER_ID: &str = "uSoundstage000002";

pub(crate) fn time(time: Timestamp) -> String {
    format!("{time:.3}")
}

fn options(options: Options) -> Value {
    json!({"build": "latest", "timeoutSecs": options.timeout(), "memoryMbytes": options.memory(), "maxItems": options.max_items})
}

fn build_id(actor: &Actor) -> String {
    actor.key.chars().rev().collect()
}

pub(crate) fn actor(apify: &Apify, actor: &Actor) -> Value {
    let (mut runs, is_built) = (apify.runs.iter().filter(|run| run.actor == actor.id), !actor.outcomes.is_empty());
    let last = runs.next_back();
    let mut stats =
        json!({"totalBuilds": u8::from(is_built), "totalRuns": runs.count() + last.iter().count(), "totalUsers": 1});
    last.iter().for_each(|last| stats["lastRunStartedAt"] = time(last.started_at).into());
    let latest =
        json!({"latest": {"buildId": build_id(actor), "buildNumber": "0.0.1", "finishedAt": time(actor.created_at)}});
    let own = json!({
        "id": actor.key,
        "userId": if actor.username == apify.username() { USER_ID } else { STORE_USER_ID },
        "username": actor.username,
        "createdAt": time(actor.created_at),
        "modifiedAt": time(actor.modified_at),
        "stats": stats,
        "versions": [],
        "defaultRunOptions": options(actor.fields.default_run_options),
        "taggedBuilds": if is_built { latest } else { json!({}) },
    });
    with(json!(actor.fields), own)
}

pub(crate) fn store_actor(apify: &Apify, record: &Actor) -> Value {
    let title = record.fields.title.as_ref().unwrap_or(&record.fields.name);
    let url = format!("https://apify.com/{}/{}", record.username, record.fields.name);
    with(actor(apify, record), json!({"title": title, "url": url, "currentPricingInfo": {"pricingModel": "FREE"}}))
}

pub(crate) fn task(apify: &Apify, task: &Task) -> Value {
    let actor = &apify.actors[task.actor];
    let own = json!({
        "id": task.key,
        "userId": USER_ID,
        "username": apify.username(),
        "actId": actor.key,
        "actName": actor.fields.name,
        "actUsername": actor.username,
        "options": options(task.fields.options.or(actor.fields.default_run_options)),
        "stats": {"totalRuns": apify.runs.iter().filter(|run| run.task.as_ref() == Some(&task.key)).count()},
        "createdAt": time(task.created_at),
        "modifiedAt": time(task.modified_at),
    });
    with(json!(task.fields), own)
}

pub(crate) fn run(apify: &Apify, run: &Run) -> Value {
    let (actor, ended) = (&apify.actors[run.actor], (run.status != Status::Running).then_some(run.ends));
    let seconds = ended.map_or(0, |ended| ended.duration_since(run.started_at).as_secs().max(0));
    let exit_code = [(Status::Succeeded, 0), (Status::Failed, 1)].into_iter().find(|(status, _)| *status == run.status);
    let [dataset, store, queue] = &run.storages;
    json!({
        "id": run.key,
        "actId": actor.key,
        "actorTaskId": run.task,
        "userId": USER_ID,
        "status": run.status,
        "statusMessage": run.message,
        "startedAt": time(run.started_at),
        "finishedAt": ended.map(time),
        "exitCode": exit_code.map(|(_, code)| code),
        "meta": {"origin": "API"},
        "stats": {"runTimeSecs": seconds, "durationMillis": seconds * 1_000, "restartCount": 0, "resurrectCount": run.resurrections},
        "options": with(options(run.options), json!({"diskMbytes": 2 * run.options.memory()})),
        "buildId": build_id(actor),
        "buildNumber": "0.0.1",
        "usageTotalUsd": 0,
        "defaultDatasetId": dataset,
        "defaultKeyValueStoreId": store,
        "defaultRequestQueueId": queue,
    })
}

pub(crate) fn storage(apify: &Apify, storage: &Storage) -> Value {
    let run = apify.runs.iter().find(|run| run.storages[storage.kind as usize] == storage.key);
    let count = apify.contents_of(storage.id).count();
    let shared = json!({
        "id": storage.key,
        "name": storage.name,
        "userId": USER_ID,
        "username": apify.username(),
        "actId": run.map(|run| &apify.actors[run.actor].key),
        "actRunId": run.map(|run| &run.key),
        "createdAt": time(storage.created_at),
        "modifiedAt": time(storage.modified_at),
        "accessedAt": time(storage.modified_at),
        "consoleUrl": format!("https://console.apify.com/storage/{}/{}", storage.kind.path(), storage.key),
    });
    let own = match storage.kind {
        Kind::Dataset => {
            let clean = apify.items_of(storage.id).filter(|item| item.keys().any(|key| !key.starts_with('#')));
            json!({"itemCount": count, "cleanItemCount": clean.count()})
        }
        Kind::Store => json!({}),
        Kind::Queue => {
            let handled = apify.requests_of(storage.id).filter(|request| request.fields.handled_at.is_some()).count();
            json!({
                "totalRequestCount": count,
                "handledRequestCount": handled,
                "pendingRequestCount": count - handled,
                "hadMultipleClients": false,
            })
        }
    };
    with(shared, own)
}

pub(crate) fn request(request: &QueuedRequest) -> Value {
    let fields = &request.fields;
    let own = json!({"id": fields.key(), "method": fields.method.as_deref().unwrap_or("GET"), "handledAt": fields.handled_at.map(time)});
    with(json!(fields), own)
}

pub(crate) fn webhook(webhook: &Webhook) -> Value {
    let own = json!({
        "id": webhook.key,
        "userId": USER_ID,
        "isAdHoc": webhook.fields.condition.actor_run_id.is_some(),
        "ignoreSslErrors": false,
        "createdAt": time(webhook.created_at),
        "modifiedAt": time(webhook.modified_at),
    });
    with(json!(webhook.fields), own)
}
