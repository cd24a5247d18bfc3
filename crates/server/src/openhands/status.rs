//! How a runtime is, asked anew each time and put in the words that OpenHands has for a pod.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;
use soundstage_sandbox::{Ending, Listed, Output, Sandbox};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::timeout;

use super::runtime::{Runtime, server_in};
use super::start::WORKERS;
use crate::problem::Result;
use crate::{Daemon, PublicUrl};

/// For the agent server's answer, and for its last words.
const PATIENCE: Duration = Duration::from_secs(4);
const MAX_LOGS: usize = 8 * 1024;
/// The SDK takes any `/` off the end of its URL, and then asserts that httpx, which wants one after a path, has left the
/// URL as it was. httpx reads this as a `/`, and the port proxy drops it.
const FOR_THE_SDK: &str = "//.";

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Status {
    Starting,
    Running,
    /// It has its files, and waits for `/resume`.
    Paused,
    Error,
}

#[derive(Serialize)]
pub(super) struct Described {
    pub(super) runtime_id: String,
    pub(super) session_id: String,
    pub(super) session_api_key: String,
    pub(super) image: String,
    pub(super) url: String,
    /// Each URL, with the port inside that it leads to.
    pub(super) work_hosts: BTreeMap<String, u16>,
    pub(super) status: Status,
    pub(super) status_detail: Option<String>,
    pub(super) pod_status: &'static str,
    /// The end of what a server that has died wrote.
    pub(super) pod_logs: String,
    pub(super) notices: Vec<String>,
}

struct Health {
    status: Status,
    detail: Option<String>,
    logs: String,
}

impl Health {
    fn new(status: Status, detail: &str) -> Self {
        Self { status, detail: (!detail.is_empty()).then(|| detail.into()), logs: String::new() }
    }
}

impl Runtime {
    pub(super) async fn describe(&self, daemon: &Daemon, base: &PublicUrl) -> Result<Described> {
        let sandbox = self.leased.describe().await?;
        let health = self.health(&sandbox.listed).await;
        let Health { status, detail, logs } =
            health.unwrap_or_else(|problem| Health::new(Status::Error, &problem.refusal.message));

        let id = self.id(base);
        let url = |port, below: &str| {
            let published = sandbox.listed.ports.iter().find(|it| it.sandbox == port && it.host != 0);
            let by_pattern = daemon.config.url_pattern.as_ref().zip(published).map(|(it, port)| it.with(port.host));
            by_pattern.map_or_else(|| format!("{}/{id}{below}", base.origin.0), |url| url.trim_end_matches('/').into())
        };
        let workers = WORKERS.into_iter().zip(["/work-1", "/work-2"]);
        Ok(Described {
            url: url(self.launch.port, if self.launch.is_from_sdk { FOR_THE_SDK } else { "" }),
            work_hosts: workers.map(|(port, below)| (url(port, below), port)).collect(),
            runtime_id: id,
            session_id: self.launch.session.clone(),
            session_api_key: sandbox.token,
            image: self.launch.image.clone(),
            status,
            status_detail: detail,
            pod_status: match status {
                Status::Starting => "pending",
                Status::Running => "ready",
                Status::Paused => "not found",
                Status::Error => "failed",
            },
            pod_logs: logs,
            notices: Vec::new(),
        })
    }

    /// It wakes no sandbox. One that is stopped counts as paused, since OpenHands never resumes what is `stopped`.
    async fn health(&self, listed: &Listed) -> Result<Health> {
        let stopped = || Health::new(Status::Paused, "the sandbox was stopped; resuming starts the agent server again");
        let inside = match listed.state.as_str() {
            "running" => self.leased.enter().await?,
            "paused" => return Ok(Health::new(Status::Paused, "")),
            "stopped" => return Ok(stopped()),
            other => return Ok(Health::new(Status::Error, listed.problem.as_deref().unwrap_or(other))),
        };
        let Some(job) = server_in(&inside).await? else { return Ok(stopped()) };
        Ok(match job.ending {
            None if answers(&inside, self.launch.port).await => Health::new(Status::Running, ""),
            None => Health::new(Status::Starting, &format!("nothing answers on port {} yet", self.launch.port)),
            Some(Ending { code, out_of_memory, .. }) => {
                let cause = if out_of_memory { ", out of memory" } else { "" };
                let health = Health::new(Status::Error, &format!("the agent server ended with code {code}{cause}"));
                Health { logs: last_words(&inside, job.id).await, ..health }
            }
        })
    }
}

async fn answers(sandbox: &Sandbox, port: u16) -> bool {
    let (mut server, mut start) = (sandbox.connect(port), [0; 5]);
    let ask = async {
        server.write_all(b"GET /health HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n").await?;
        server.read_exact(&mut start).await
    };
    matches!(timeout(PATIENCE, ask).await, Ok(Ok(_))) && start == *b"HTTP/"
}

async fn last_words(sandbox: &Sandbox, job: u64) -> String {
    let (mut tail, mut is_cut) = (Vec::new(), false);
    let read = async {
        let mut follower = sandbox.follow_job(job, Some(0)).await.ok()?;
        while let Output::Bytes { bytes, .. } = follower.next().await.ok()? {
            tail.extend(bytes);
            is_cut |= tail.len() > MAX_LOGS;
            tail.drain(..tail.len().saturating_sub(MAX_LOGS));
        }
        Some(())
    };
    let _ = timeout(PATIENCE, read).await;
    format!("{}{}", if is_cut { "[earlier output was cut]\n" } else { "" }, String::from_utf8_lossy(&tail))
}
