//! Watching a folder: as a stream that ends with its client, or as a watcher that the client polls.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Value, json};
use soundstage_sandbox::{Act, Name, Seen};
use tokio::sync::{Notify, mpsc};
use tokio::time::timeout;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::entries::entry;
use super::rpc::Replies;
use super::{Call, resolve};
use crate::problem::{Problem, Result};
use crate::tokens::random;

/// Of those that are polled, in one sandbox. Each takes one of the machine's few inotify instances.
const MAX_WATCHERS: usize = 16;
/// More changes than this wait inside the sandbox, for a later poll.
const MAX_WAITING: usize = 1024;
/// A watcher ends when it has not been polled for so many of the daemon's request time-outs.
const PATIENCE: u32 = 20;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Wanted {
    path: String,
    recursive: bool,
    include_entry: bool,
    /// No folder is refused for its file system.
    #[serde(rename = "allowNetworkMounts")]
    _allow_network_mounts: bool,
}

/// The changes come only while `work` is awaited. That ends with the reason why there are no more.
struct Watch {
    changes: mpsc::Receiver<Seen>,
    work: BoxFuture<'static, Problem>,
}

impl Wanted {
    /// When it returns, no change is missed.
    async fn begin(&self, call: &Call) -> Result<Watch> {
        let inside = call.enter().await?;
        let (path, is_recursive) = (resolve(&inside, &self.path)?, self.recursive);
        let (to, mut changes) = mpsc::channel(MAX_WAITING);
        let mut work = Box::pin(async move { Problem::from(inside.watch(&path, is_recursive, to).await) });
        tokio::select! {
            Some(Seen::Ready) = changes.recv() => Ok(Watch { changes, work }),
            problem = &mut work => Err(problem),
        }
    }
}

fn event(seen: Seen, has_entry: bool) -> Option<Value> {
    let Seen::Change { name, act, details } = seen else { return None };
    let kind = match act {
        Act::Created => "EVENT_TYPE_CREATE",
        Act::Written => "EVENT_TYPE_WRITE",
        Act::Attributes => "EVENT_TYPE_CHMOD",
        Act::MovedAway => "EVENT_TYPE_RENAME",
        Act::Removed => "EVENT_TYPE_REMOVE",
    };
    Some(json!({ "name": name, "type": kind, "entry": details.filter(|_| has_entry).map(entry) }))
}

pub(super) async fn stream(call: Call, wanted: Wanted, replies: Replies) -> Result<()> {
    let Watch { mut changes, work } = wanted.begin(&call).await?;
    replies.send(json!({ "start": {} })).await?;
    let relay = async {
        let sign_of_life = json!({ "keepalive": {} });
        while let Some(seen) = replies.wait_for(changes.recv(), &sign_of_life).await? {
            if let Some(event) = event(seen, wanted.include_entry) {
                replies.send(json!({ "filesystem": event })).await?;
            }
        }
        Ok::<_, Problem>(())
    };
    let (problem, relayed) = tokio::join!(work, relay);
    relayed.and(Err(problem))
}

/// The polled ones, by their sandbox and id. They end with the daemon.
#[derive(Default)]
pub(crate) struct Watchers(Mutex<BTreeMap<(Name, String), Watcher>>);

struct Watcher {
    changes: mpsc::Receiver<Seen>,
    has_entries: bool,
    /// The client gets it after the last change.
    failure: Option<Problem>,
    polled: Arc<Notify>,
    _ends_it: DropGuard,
}

impl Watchers {
    fn all(&self) -> MutexGuard<'_, BTreeMap<(Name, String), Watcher>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) async fn create(call: Call, wanted: Wanted) -> Result<Value> {
    let Watch { changes, work } = wanted.begin(&call).await?;
    let (daemon, polled, ended) = (call.daemon, Arc::new(Notify::new()), CancellationToken::new());
    let key = (call.known.leased.id().clone(), random(16).map_err(Problem::internal)?);
    let (reply, _ends_it) = (json!({ "watcherId": key.1 }), ended.clone().drop_guard());
    {
        let mut all = daemon.e2b_watchers.all();
        if all.keys().filter(|(sandbox, _)| *sandbox == key.0).count() >= MAX_WATCHERS {
            let message = format!("the sandbox has reached its limit of {MAX_WATCHERS} watchers");
            return Err(Problem::too_many(message, 1).with_hint("stop one"));
        }
        let has_entries = wanted.include_entry;
        all.insert(key.clone(), Watcher { changes, has_entries, failure: None, polled: polled.clone(), _ends_it });
    }
    tokio::spawn(ended.run_until_cancelled_owned(async move {
        let watch = async {
            let problem = work.await;
            daemon.e2b_watchers.all().entry(key.clone()).and_modify(|watcher| watcher.failure = Some(problem));
            std::future::pending().await
        };
        let patience = daemon.config.request_timeout.saturating_mul(PATIENCE);
        tokio::select! {
            () = watch => {}
            () = async { while timeout(patience, polled.notified()).await.is_ok() {} } => {}
        }
        daemon.e2b_watchers.all().remove(&key);
    }));
    Ok(reply)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Chosen {
    watcher_id: String,
}

fn missing() -> Problem {
    Problem::not_found("there is no such watcher").with_hint("one ends with the daemon, or when it is long unpolled")
}

pub(super) async fn poll(call: Call, Chosen { watcher_id }: Chosen) -> Result<Value> {
    let mut all = call.daemon.e2b_watchers.all();
    let watcher = all.get_mut(&(call.known.leased.id().clone(), watcher_id)).ok_or_else(missing)?;
    watcher.polled.notify_one();
    let waiting = std::iter::from_fn(|| watcher.changes.try_recv().ok()).take(MAX_WAITING);
    let events = Vec::from_iter(waiting.filter_map(|seen| event(seen, watcher.has_entries)));
    match &watcher.failure {
        Some(problem) if events.is_empty() => Err(problem.clone()),
        _ => Ok(json!({ "events": events })),
    }
}

pub(super) async fn remove(call: Call, Chosen { watcher_id }: Chosen) -> Result<Value> {
    let removed = call.daemon.e2b_watchers.all().remove(&(call.known.leased.id().clone(), watcher_id));
    removed.map(|_| json!({})).ok_or_else(missing)
}
