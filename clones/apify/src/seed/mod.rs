//! From a seed to an account, and back.

mod export;
mod format;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use soundstage_kit::{Blob, Id, Moment, Rejection, SeedError, load_each};

pub(crate) use self::export::export;
pub(crate) use self::format::Seed;
use crate::error::{Result, require};
use crate::model::{ActorFields, Apify, Condition, Kind, Launch, Options, Outcome, Record, TaskFields, WebhookFields};

struct Builder {
    apify: Apify,
    now: Timestamp,
}

pub(crate) fn build(seed: Seed, now: Timestamp) -> std::result::Result<Apify, SeedError> {
    let mut builder = Builder { apify: Apify::new(), now };
    builder.apify.account.insert(|_| seed.username.unwrap_or_else(|| "robin".into()));
    builder.each("actors", seed.actors, Builder::actor)?;
    builder.each("tasks", seed.tasks, Builder::task)?;
    builder.each("datasets", seed.datasets, Builder::dataset)?;
    builder.each("key_value_stores", seed.key_value_stores, Builder::store)?;
    builder.each("request_queues", seed.request_queues, Builder::queue)?;
    builder.each("runs", seed.runs, Builder::run)?;
    builder.each("webhooks", seed.webhooks, Builder::webhook)?;
    Ok(builder.apify)
}

/// As the API takes a name, which a seed may give with no user before it.
fn qualified(name: &str) -> String {
    if name.contains(['/', '~']) { name.into() } else { format!("~{name}") }
}

impl Builder {
    fn each<T>(
        &mut self,
        key: &str,
        items: Vec<T>,
        add: fn(&mut Self, T) -> Result,
    ) -> std::result::Result<(), SeedError> {
        load_each(key, items, |item| add(self, item).map_err(|error| error.message()))
    }

    fn time(&self, moment: Option<Moment>) -> Timestamp {
        moment.unwrap_or(Moment::Ago(SignedDuration::from_hours(30 * 24))).resolve(self.now)
    }

    fn actor_called(&self, name: &str) -> Result<Id> {
        let found = self.apify.actor(&qualified(name)).map(|actor| actor.id);
        require(found.is_ok(), "", format!("`{name}` is not among `actors`")).and(found)
    }

    fn task_called(&self, name: Option<&str>) -> Result<Option<Id>> {
        let found = name.map(|name| self.apify.task(&qualified(name)).map(|task| task.id));
        require(!matches!(found, Some(Err(_))), "", format!("`{}` is not among `tasks`", name.unwrap_or_default()))?;
        found.transpose()
    }

    fn actor(&mut self, seed: format::Actor) -> Result {
        let (username, name) = seed.name.split_once('/').unwrap_or((self.apify.username(), &seed.name));
        let fields = ActorFields {
            name: name.into(),
            title: seed.title,
            description: seed.description,
            categories: seed.categories,
            is_public: seed.public.unwrap_or(username != self.apify.username()),
            is_deprecated: seed.deprecated,
            default_run_options: Options { timeout_secs: seed.timeout, memory_mbytes: seed.memory, max_items: None },
        };
        let id = self.apify.add_actor(seed.id, username.into(), fields, self.time(seed.created))?;
        let actor = &mut self.apify.actors[id];
        (actor.required_input, actor.outcomes) =
            (seed.required_input, seed.results.unwrap_or_else(|| vec![Outcome::default()]));
        Ok(())
    }

    fn task(&mut self, seed: format::Task) -> Result {
        let options = Options { timeout_secs: seed.timeout, memory_mbytes: seed.memory, max_items: seed.max_items };
        let fields = TaskFields {
            name: seed.name,
            title: seed.title,
            description: seed.description,
            input: seed.input,
            options,
        };
        self.apify.add_task(seed.id, self.actor_called(&seed.actor)?, fields, self.time(seed.created)).map(drop)
    }

    fn dataset(&mut self, seed: format::Dataset) -> Result {
        let now = self.time(seed.created);
        let id = self.apify.add_storage(seed.id, Kind::Dataset, seed.name, now)?;
        self.apify.push_items(id, seed.items, now)
    }

    fn store(&mut self, seed: format::Store) -> Result {
        let now = self.time(seed.created);
        let store = self.apify.add_storage(seed.id, Kind::Store, seed.name, now)?;
        seed.records.iter().try_for_each(|(key, value)| self.apify.put_json(store, key, value, now))?;
        seed.files.into_iter().try_for_each(|(key, format::File { r#type, text, base64 })| {
            let value = text.map(|text| Blob(text.into())).or(base64.and_then(|base64| base64.try_into().ok()));
            require(value.is_some(), "", format!("the file `{key}` needs `text`, or valid `base64`"))?;
            self.apify.put_record(Record { store, key, content_type: r#type, value: value.unwrap_or_default() }, now)
        })
    }

    fn queue(&mut self, seed: format::Queue) -> Result {
        let now = self.time(seed.created);
        let queue = self.apify.add_storage(seed.id, Kind::Queue, seed.name, now)?;
        for (index, request) in seed.requests.into_iter().enumerate() {
            let request =
                if let Value::String(url) = request { json!({"url": url, "uniqueKey": url}) } else { request };
            let invalid = |error: serde_json::Error| Rejection::InvalidBody {
                field: format!("requests[{index}]"),
                reason: error.to_string(),
            };
            self.apify.enqueue(queue, serde_json::from_value(request).map_err(invalid)?, false, false, now)?;
        }
        Ok(())
    }

    /// One that would still be under way is left running.
    fn run(&mut self, seed: format::Run) -> Result {
        let (actor, task, started) =
            (self.actor_called(&seed.actor)?, self.task_called(seed.task.as_deref())?, self.time(seed.started));
        require(task.is_none_or(|task| self.apify.tasks[task].actor == actor), "", "the task is another actor's")?;
        let options = Options { timeout_secs: seed.timeout, memory_mbytes: seed.memory, max_items: seed.max_items };
        let storages = seed.as_it_was.as_ref().map(|past| past.storages.clone().map(Some)).unwrap_or_default();
        for (kind, key) in Kind::ALL.into_iter().zip(&storages) {
            let storage = key.as_ref().and_then(|key| self.apify.storages.find(key));
            require(
                storage.is_none_or(|storage| storage.kind == kind),
                "",
                "`storages` are a dataset, a store and a queue",
            )?;
        }
        let id = self.apify.start_run(
            actor,
            Launch { key: seed.id, task, input: seed.input.clone(), options, storages, webhooks: Vec::new() },
            started,
        )?;
        let run = &mut self.apify.runs[id];
        match seed.as_it_was {
            Some(past) => {
                (run.status, run.ends, run.input) = (past.status, past.ends.resolve(self.now), seed.input);
                (run.message, run.log) = (past.message, past.log);
            }
            None if run.ends <= self.now => _ = self.apify.end_run(id, self.apify.runs[id].ends),
            None => {}
        }
        Ok(())
    }

    fn webhook(&mut self, seed: format::Webhook) -> Result {
        let actor = seed.actor.map(|actor| self.actor_called(&actor)).transpose()?;
        let condition = Condition {
            actor_id: actor.map(|actor| self.apify.actors[actor].key.clone()),
            actor_task_id: self.task_called(seed.task.as_deref())?.map(|task| self.apify.tasks[task].key.clone()),
            actor_run_id: None,
        };
        let event_types = seed.events.unwrap_or_else(|| vec!["ACTOR.RUN.SUCCEEDED".into()]);
        let fields = WebhookFields {
            request_url: seed.url,
            event_types,
            condition,
            do_not_retry: seed.do_not_retry,
            description: seed.description,
        };
        self.apify.add_webhook(seed.id, fields, self.time(None)).map(drop)
    }
}
