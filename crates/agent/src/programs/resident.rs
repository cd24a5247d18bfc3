//! A program that stays in the sandbox between calls. Its job's label is all that is needed to find it again.

use std::time::Duration;

use soundstage_sandbox::{Command, Control, Error, Job, Sandbox, Signal, Terms};
use tokio::time::{Instant, sleep, timeout};

use super::collect;
use crate::invalid;

const PREFIX: &str = "soundstage:";
const TO_START: Duration = Duration::from_secs(60);
const TO_END: Duration = Duration::from_secs(10);
const ASK_EVERY: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub(crate) struct Resident {
    pub(crate) id: u64,
    pub(crate) name: String,
    /// Whatever its starter wanted to be remembered.
    pub(crate) note: String,
}

/// Those that run, the oldest first.
pub(crate) async fn residents(sandbox: &Sandbox) -> Result<Vec<Resident>, Error> {
    let read = |job: Job| {
        let (name, note) = job.label.strip_prefix(PREFIX)?.split_once('\n')?;
        job.ending.is_none().then(|| Resident { id: job.id, name: name.into(), note: note.into() })
    };
    Ok(sandbox.jobs().await?.into_iter().filter_map(read).collect())
}

impl Resident {
    pub(crate) async fn find(sandbox: &Sandbox, name: &str) -> Result<Option<Self>, Error> {
        Ok(residents(sandbox).await?.into_iter().find(|resident| resident.name == name))
    }

    /// When several callers start one at once, the first job runs and the others never get past their gate.
    pub(crate) async fn find_or_start(
        sandbox: &Sandbox,
        name: &str,
        note: &str,
        mut command: Command,
    ) -> Result<Self, Error> {
        let resident = match Self::find(sandbox, name).await? {
            Some(resident) => resident,
            None => {
                command.argv.splice(..0, ["sh", "-c", r#"read -r _; exec "$@""#, "sh"].map(Into::into));
                let terms = Terms { label: format!("{PREFIX}{name}\n{note}"), has_input: true, ..Terms::default() };
                let id = sandbox.start_job(command, terms).await?.job.id;
                let own = Self { id, name: name.into(), note: note.into() };
                match Self::find(sandbox, name).await? {
                    Some(first) if first.id != id => own.end(sandbox).await.map(|()| first)?,
                    _ => own,
                }
            }
        };
        // The end of its input opens the gate. Every caller tries, as its starter may have gone before doing so.
        let _ = timeout(TO_END, sandbox.feed_job(resident.id, &[][..], true)).await;
        Ok(resident)
    }

    /// Asks until there is an answer. If the program ends first, the error has its last words.
    pub(crate) async fn ready<T, F>(&self, sandbox: &Sandbox, ask: impl Fn() -> F) -> Result<T, Error>
    where
        F: Future<Output = Option<T>>,
    {
        let answered = async {
            loop {
                match ask().await {
                    Some(answer) => return answer,
                    None => sleep(ASK_EVERY).await,
                }
            }
        };
        tokio::select! {
            answer = timeout(TO_START, answered) => {
                answer.map_err(|_| invalid(format!("{} has not answered for {TO_START:?}", self.name)))
            }
            reason = self.ended(sandbox, TO_START * 2) => Err(invalid(format!("cannot start {}: {}", self.name, reason?))),
        }
    }

    /// Waits for its end, and says why that came.
    pub(crate) async fn ended(&self, sandbox: &Sandbox, limit: Duration) -> Result<String, Error> {
        Ok(collect(sandbox.follow_job(self.id, Some(0)).await?, Instant::now() + limit).await?.failure())
    }

    /// With all that it started.
    pub(crate) async fn end(&self, sandbox: &Sandbox) -> Result<(), Error> {
        sandbox.control_job(self.id, Control::Signal(Signal::Kill)).await?;
        self.ended(sandbox, TO_END).await.map(drop)
    }
}
