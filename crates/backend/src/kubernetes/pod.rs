//! The host's hold on a pod. Only its deletion does not rest on the guest's program.

use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use soundstage_wire::pod::{Duty, FILES_VOLUME};
use soundstage_wire::tool::Tool;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::files::{Copies, Inside, Record, tool};
use super::launch::patiently;
use super::status::Fate;
use super::wait;
use crate::{Error, Machine};

/// How long the guest has to end by itself, before the node is left to kill it.
const LAST_WORDS: Duration = Duration::from_secs(3);

pub(super) struct Pod {
    pub(super) inside: Inside,
    /// The guest ends when this does.
    pub(super) stream: UnixStream,
    pub(super) link: Mutex<Option<JoinHandle<()>>>,
    /// It is set before the stream breaks.
    pub(super) fate: Arc<OnceLock<Fate>>,
    /// What is saved at the end.
    pub(super) copies: Copies,
    /// Of a named sandbox, which has a [`Record`] there.
    pub(super) folder: Option<PathBuf>,
    pub(super) frozen: Mutex<Vec<u32>>,
    pub(super) size: AtomicU64,
    pub(super) is_ending: AtomicBool,
    /// Once it has been killed: what went wrong, if anything did.
    pub(super) end: OnceLock<Option<String>>,
}

impl Pod {
    fn tell(&self, fate: &Fate) -> String {
        format!("the pod {} {}", self.inside.pod, fate.words)
    }

    fn end(&self) -> Option<String> {
        let Inside { client, pod } = &self.inside;
        // With no record, the sandbox is being removed.
        let is_wanted = self.folder.iter().all(|folder| !matches!(Record::read(folder), Ok(None)));
        let known = self.fate.get().filter(|_| is_wanted).cloned();
        let saved = match &known {
            Some(fate) if !fate.may_still_run => Err(None),
            _ if is_wanted => self.inside.save(&self.copies, true).map_err(Some),
            _ => Ok(()),
        };
        let fate = known.or_else(|| saved.is_err().then(|| wait(Fate::ask(client, pod)).ok()?).flatten());
        let link = self.link.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let (Err(error), false) = (&saved, fate.as_ref().is_some_and(|fate| fate.is_final)) {
            link.inspect(|link| link.abort());
            let again = if self.folder.is_some() { ", and the sandbox's next use tries again" } else { "" };
            let kept = |error| format!("{error}. The pod {pod} has the files until its --orphan-timeout{again}");
            return error.as_ref().map(kept).or(fate.map(|fate| self.tell(&fate)));
        }
        let _ = self.stream.shutdown(Shutdown::Write);
        wait(async {
            if let Some(mut link) = link {
                let _ = timeout(LAST_WORDS, &mut link).await;
                link.abort();
            }
            // Or else a later start does.
            let _ = patiently(|| client.delete(pod)).await;
        });
        match (&self.folder, fate.as_ref().filter(|_| saved.is_err())) {
            (Some(folder), Some(fate)) => {
                drop(Record { pod: pod.clone(), fate: Some(fate.words.clone()) }.write(folder))
            }
            (Some(folder), None) => Record::remove(folder),
            (None, _) => {}
        }
        fate.map(|fate| self.tell(&fate))
    }
}

impl Machine for Pod {
    fn kill(&self) {
        self.is_ending.store(true, Ordering::SeqCst);
        self.end.get_or_init(|| self.end());
    }

    fn freeze(&self, frozen: bool) -> Result<(), Error> {
        let mut stopped = self.frozen.lock().unwrap_or_else(PoisonError::into_inner);
        *stopped = match frozen {
            true => self.inside.ask("pause the sandbox", &Duty::Freeze.argv())?,
            false if stopped.is_empty() => Vec::new(),
            false => self.inside.ask("resume the sandbox", &Duty::Thaw(stopped.clone()).argv())?,
        };
        Ok(())
    }

    fn is_idle(&self) -> bool {
        false
    }

    fn oom_kills(&self) -> u64 {
        self.fate.get().is_some_and(|fate| fate.is_out_of_memory).into()
    }

    fn size(&self, _: &Path) -> Result<u64, Error> {
        let is_ending = || self.is_ending.load(Ordering::SeqCst) || self.fate.get().is_some();
        let has_gone = || matches!(wait(Fate::ask(&self.inside.client, &self.inside.pod)), Ok(Some(_)));
        if !is_ending() {
            match self.inside.ask("measure them", &tool(Tool::Measure { path: FILES_VOLUME.into() })) {
                Ok(size) => self.size.store(size, Ordering::Relaxed),
                // That is not the workload's doing, and the node has a limit too.
                Err(Error::Cluster(_)) => {}
                Err(_) if is_ending() || has_gone() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(self.size.load(Ordering::Relaxed))
    }

    fn failure(&self) -> Option<String> {
        let fate = || self.fate.get().map(|fate| self.tell(fate));
        self.end.get().cloned().unwrap_or_else(fate)
    }
}

impl Drop for Pod {
    fn drop(&mut self) {
        self.kill();
    }
}
