//! `--disk`. An unprivileged program can set no quota, so the private files are measured, and a sandbox that has
//! outgrown its limit is killed.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use soundstage_backend::{Machine, PRIVATE};
use tokio::task::spawn_blocking;

use crate::{printable, show_size};

const PERIOD: Duration = Duration::from_millis(500);
/// What a sandbox that starts over its limit may still add. Even deleting files writes some.
const SLACK: u64 = 256 * 1024;
/// How long a sandbox that cannot be measured when it starts has to mend that.
const GRACE: Duration = Duration::from_secs(10);
/// The size when the sandbox was made, which is not the workload's doing: it may be a copy of the workspace.
const FIRST_SIZE: &str = "first-size";

pub(crate) struct Disk {
    machine: Arc<dyn Machine>,
    private: PathBuf,
    limit: u64,
    first_size: u64,
    started: Instant,
    /// The limit, or more while the sandbox is still over it from an earlier start.
    ceiling: Mutex<u64>,
    failure: OnceLock<String>,
}

impl Disk {
    pub(crate) fn new(machine: Arc<dyn Machine>, folder: &Path, limit: u64) -> Arc<Self> {
        let private = folder.join(PRIVATE);
        let (size, file) = (machine.size(&private).ok(), private.join(FIRST_SIZE));
        let first_size = fs::read_to_string(&file).ok().and_then(|text| text.parse().ok()).unwrap_or_else(|| {
            let _ = fs::write(&file, size.unwrap_or(0).to_string());
            size.unwrap_or(0)
        });
        let ceiling = size.map_or(u64::MAX, |size| limit.max(size.saturating_sub(first_size) + SLACK));
        Arc::new(Self {
            machine,
            private,
            limit,
            first_size,
            started: Instant::now(),
            ceiling: ceiling.into(),
            failure: OnceLock::new(),
        })
    }

    /// It spends at most a fifth of its time measuring.
    pub(crate) async fn watch(self: Arc<Self>) {
        let mut pause = PERIOD;
        while self.failure.get().is_none() {
            tokio::time::sleep(pause).await;
            let started = Instant::now();
            self.check().await;
            pause = PERIOD.max(4 * started.elapsed());
        }
    }

    /// Why the sandbox was killed, if it has been.
    pub(crate) async fn check(self: &Arc<Self>) -> Option<String> {
        let disk = self.clone();
        let _ = spawn_blocking(move || disk.check_now()).await;
        self.failure.get().cloned()
    }

    fn check_now(&self) {
        let mut ceiling = self.ceiling.lock().unwrap_or_else(PoisonError::into_inner);
        let limit = show_size(self.limit);
        let problem = match self.machine.size(&self.private).map(|size| size.saturating_sub(self.first_size)) {
            Ok(used) if used <= *ceiling => return *ceiling = self.limit.max((*ceiling).min(used + SLACK)),
            Ok(used) => format!("its private files take {}, which is over its disk limit of {limit}", show_size(used)),
            Err(_) if *ceiling == u64::MAX && self.started.elapsed() < GRACE => return,
            Err(error) => format!("its private files cannot be measured against its disk limit of {limit}: {error}"),
        };
        self.failure.get_or_init(|| printable(&format!("the sandbox was stopped: {problem}")));
        self.machine.kill();
    }
}
