//! Makes a pod, and sees it through to a guest that waits to be claimed.

use std::io::Cursor;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use soundstage_cluster::{Client, Watch};
use tokio::io::{join, sink};
use tokio::time::{Instant, sleep, timeout};

use super::link::Connection;
use super::manifest::{INSTALL, LABEL, Manifest, SANDBOX};
use super::status::{self, Fate};
use super::{Kubernetes, failed};
use crate::{Error, random_name};

const SCHEDULE_TIMEOUT: Duration = Duration::from_secs(5);
/// For each container. Nearly all of it is for pulling an image.
const START_DEADLINE: Duration = Duration::from_secs(15 * 60);
/// How long a request that failed for a passing reason is tried again.
const OUTAGE: Duration = Duration::from_secs(15);
const LOOK_EVERY: Duration = Duration::from_secs(2);
/// Past this age, a pod that has failed or is pending has no owner who still waits for it.
const FORGOTTEN: SignedDuration = SignedDuration::from_hours(1);

pub(super) fn new_name() -> String {
    format!("soundstage-{}", random_name())
}

impl Kubernetes {
    /// After a failure, the pod has gone.
    pub(super) async fn launch(&self, client: &Client, name: &str, manifest: &Manifest) -> Result<Connection, Error> {
        // The pod does not exist yet. This finds a missing right while that costs nothing.
        let (deleted, entered) = tokio::join!(client.delete(name), client.exec(name, SANDBOX, &manifest.install[..1]));
        deleted.and(entered.err().filter(|error| error.status() != Some(404)).map_or(Ok(()), Err))?;
        let patience = self.placement.schedule_timeout.unwrap_or(SCHEDULE_TIMEOUT);
        let mut launch = Launch { client, name, patience, watch: None, pod: Value::Null };
        let (launched, ()) = tokio::join!(launch.run(manifest), sweep(client));
        if launched.is_err() {
            let _ = patiently(|| client.delete(name)).await;
        }
        launched
    }
}

struct Launch<'a> {
    client: &'a Client,
    name: &'a str,
    /// For room in the quota, and on a node.
    patience: Duration,
    watch: Option<Watch>,
    pod: Value,
}

impl Launch<'_> {
    async fn run(&mut self, manifest: &Manifest) -> Result<Connection, Error> {
        let (client, name) = (self.client, self.name);
        manifest.check(&self.create(manifest.pod.clone()).await?)?;
        self.until_running(INSTALL).await?;
        let install = || async {
            let program = join(Cursor::new(soundstage_guest::BINARY), sink());
            client.exec(name, INSTALL, &manifest.install).await?.carry(program).await
        };
        patiently(install).await.map_err(|error| Error::Pod {
            problem: format!("cannot install the guest in the pod: {error}"),
            remedy: Some("--init-image must have `sh`, `head`, `chmod` and `sleep`, as BusyBox does"),
        })?;
        self.until_running(SANDBOX).await?;
        match patiently(|| Connection::open(client, name)).await {
            Ok(connection) => Ok(connection),
            // A guest that refuses to start is seen to run for a moment.
            Err(error) => {
                Err(timeout(OUTAGE, self.until_running("")).await.ok().and_then(Result::err).unwrap_or(error.into()))
            }
        }
    }

    async fn create(&self, mut pod: Value) -> Result<Value, Error> {
        pod["metadata"]["name"] = self.name.into();
        let started = Instant::now();
        loop {
            let error = match self.client.create(&pod).await {
                Ok(admitted) => return Ok(admitted),
                Err(error) => error,
            };
            // The cluster may have made it, and its answer been lost.
            if let Some(admitted) = self.client.get(self.name).await.ok().flatten() {
                return Ok(admitted);
            }
            // A quota counts a pod for a moment after it has gone, and a new namespace lacks its account for one.
            let may_pass = ["exceeded quota", "serviceaccount \"default\" not found"];
            let may_pass = error.is_passing() || may_pass.iter().any(|words| error.to_string().contains(words));
            if !may_pass || started.elapsed() > self.patience {
                return Err(error.into());
            }
            sleep(Duration::from_millis(500)).await;
        }
    }

    async fn until_running(&mut self, container: &str) -> Result<(), Error> {
        let (started, mut hindered) = (Instant::now(), None);
        while !status::is_running(&self.pod, container) {
            let is_quiet = !self.hear().await?;
            if let Some(fate) = Fate::of(&self.pod) {
                return Err(failed(format!("the pod {}", fate.words)));
            }
            if let Some((words, remedy)) = status::stuck(&self.pod) {
                return Err(Error::Pod { problem: format!("the pod cannot start: {words}"), remedy });
            }
            let obstacle = match status::unschedulable(&self.pod) {
                Some(words) => Some(Error::Pod {
                    problem: format!("the pod cannot be scheduled: {words}"),
                    remedy: Some("if the cluster adds nodes on demand, --schedule-timeout 5m waits for one"),
                }),
                None if is_quiet => self.warning().await.map(|words| failed(format!("the pod cannot start: {words}"))),
                None => None,
            };
            hindered = obstacle.as_ref().map(|_| hindered.unwrap_or_else(Instant::now));
            if let Some(error) = obstacle.filter(|_| hindered.is_some_and(|since| since.elapsed() >= self.patience)) {
                return Err(error);
            }
            if started.elapsed() > START_DEADLINE {
                return Err(failed(format!("the pod did not start within {START_DEADLINE:?}")));
            }
        }
        Ok(())
    }

    /// False if there is no news for a while.
    async fn hear(&mut self) -> Result<bool, Error> {
        let mut watch = match self.watch.take() {
            Some(watch) => watch,
            None => patiently(|| self.client.watch(self.name)).await?,
        };
        let news = match timeout(LOOK_EVERY.min(self.patience), watch.next()).await {
            Ok(Ok(news)) => news,
            Ok(Err(_)) => {
                sleep(LOOK_EVERY).await;
                self.pod = patiently(|| self.client.get(self.name)).await?.ok_or_else(deleted)?;
                return Ok(true);
            }
            Err(_) => {
                self.watch = Some(watch);
                return Ok(false);
            }
        };
        (self.watch, self.pod) = (Some(watch), news.ok_or_else(deleted)?);
        Ok(true)
    }

    /// We may have no right to read events.
    async fn warning(&self) -> Option<String> {
        status::last_warning(&self.client.list("events", "", &format!("involvedObject.name={}", self.name)).await.ok()?)
    }
}

fn deleted() -> Error {
    failed("the pod was deleted before it had started".into())
}

pub(super) async fn patiently<T, F>(mut request: impl FnMut() -> F) -> Result<T, soundstage_cluster::Error>
where
    F: Future<Output = Result<T, soundstage_cluster::Error>>,
{
    let started = Instant::now();
    loop {
        match request().await {
            Err(error) if error.is_passing() && started.elapsed() < OUTAGE => sleep(Duration::from_millis(500)).await,
            result => return result,
        }
    }
}

/// Deletes what is left of pods that their owners lost, whoever those were. One that still runs will end by itself.
async fn sweep(client: &Client) {
    let ours = format!("{}={}", LABEL.0, LABEL.1);
    let is_old = |pod: &Value| {
        let made = pod["metadata"]["creationTimestamp"].as_str().and_then(|time| time.parse::<Timestamp>().ok());
        made.is_some_and(|made| Timestamp::now().duration_since(made) > FORGOTTEN)
    };
    let all = client.list("pods", &ours, "status.phase!=Running").await.unwrap_or_default();
    let strays = all.iter().filter(|pod| pod["status"]["phase"] == "Succeeded" || is_old(pod));
    // Not so many that this start waits for them.
    for name in Vec::from_iter(strays.filter_map(|pod| pod["metadata"]["name"].as_str()).take(20)) {
        let _ = client.delete(name).await;
    }
}
