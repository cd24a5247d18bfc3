//! One of the daemon's sandboxes.

use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;
use soundstage_agent::tools::Toolbox;
use soundstage_sandbox::remote::api::Described;
use soundstage_sandbox::{Error, Lent, Name, Named, Sandbox, Settings, Stopped};
use tokio::runtime::Handle;
use tokio::sync::watch;

use super::{Lease, Turns};
use crate::Log;
use crate::problem::{Problem, Result};

const MAX_SNAPSHOTS: usize = 32;

pub(crate) struct Leased {
    pub(super) named: Named,
    pub(super) lease: Mutex<Lease>,
    /// Held while the lease is written, so that the last change is the one on disk.
    pub(super) writing: Mutex<()>,
    /// The values of its secrets, for a keeper that starts anew.
    pub(super) lent: Mutex<Vec<Lent>>,
    pub(super) stage: watch::Sender<Stage>,
    pub(super) max_lifetime: Option<Duration>,
    pub(super) turns: Turns,
    /// Held while its snapshots are counted and one is made.
    pub(super) snapshotting: tokio::sync::Mutex<()>,
    pub(super) log: Log,
    pub(crate) toolbox: OnceLock<Toolbox>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// Only its maker has it.
    Making,
    Ready,
    Gone,
}

/// A use of a sandbox. Dropping it ends its commands and connections, but not its jobs.
pub(crate) struct Inside {
    sandbox: Option<Sandbox>,
    leased: Arc<Leased>,
}

impl Leased {
    pub(crate) fn id(&self) -> &Name {
        self.named.name()
    }

    /// A dialect may keep a file of its own there.
    pub(crate) fn folder(&self) -> &std::path::Path {
        self.named.folder()
    }

    /// What its owner calls it.
    pub(crate) fn name(&self) -> Name {
        self.lease().name.clone().unwrap_or_else(|| self.id().clone())
    }

    pub(crate) fn lease(&self) -> MutexGuard<'_, Lease> {
        self.lease.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What a dialect has noted in the lease. None if the sandbox was made in some other way.
    pub(crate) fn note<T: serde::de::DeserializeOwned>(&self, dialect: &str) -> Option<T> {
        T::deserialize(self.lease().notes.get(dialect)?).ok()
    }

    /// The change is on disk before it holds.
    pub(crate) async fn update(self: &Arc<Self>, change: impl FnOnce(&mut Lease) + Send + 'static) -> Result<()> {
        let leased = self.clone();
        self.turns
            .take(async move || {
                let _writing = leased.writing.lock().unwrap_or_else(PoisonError::into_inner);
                let mut lease = leased.lease().clone();
                change(&mut lease);
                lease.write(leased.named.folder()).map_err(|error| match leased.named.folder().exists() {
                    true => Problem::internal(format!("cannot store the sandbox's lease: {error}")),
                    false => Problem::no_such_sandbox(leased.name()),
                })?;
                *leased.lease() = lease;
                Ok(())
            })
            .await
    }

    /// It counts from now.
    pub(crate) async fn set_lifetime(self: &Arc<Self>, lifetime: Option<Duration>) -> Result<()> {
        let ends = super::end_of(self.lease().created, lifetime, self.max_lifetime)?;
        self.update(move |lease| lease.ends = ends).await
    }

    /// For anything of [`Named`]'s, which may block. It goes on if the caller is dropped.
    pub(crate) async fn act<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl AsyncFnOnce(&Named) -> Result<T, Error> + Send + 'static,
    ) -> Result<T> {
        let leased = self.clone();
        self.turns.take(async move || work(&leased.named).await.map_err(|error| leased.explain(error))).await
    }

    /// It starts a sandbox that is stopped, and fails for one that is paused.
    pub(crate) async fn enter(self: &Arc<Self>) -> Result<Inside> {
        self.enter_expecting(Settings::default(), false).await
    }

    /// `expected` must not contradict the sandbox. Its secrets' values are taken over.
    pub(crate) async fn enter_expecting(self: &Arc<Self>, mut expected: Settings, trace: bool) -> Result<Inside> {
        let (offered, own_secrets) = (std::mem::take(&mut expected.lent), self.lease().own_secrets.clone());
        expected.secrets = offered.iter().map(|lent| lent.grant.clone()).collect();
        let mut lent = self.lent.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let mut has_changed = false;
        for offer in offered.into_iter().filter(|offer| own_secrets.iter().any(|name| name == offer.grant.name())) {
            lent.retain(|held| !offer.replaces || held.grant != offer.grant);
            lent.extend(lent.iter().all(|held| held.grant != offer.grant).then_some(offer));
            has_changed = true;
        }
        expected.lent = lent;
        let leased = self.clone();
        self.act(async move |named| {
            let sandbox = Some(named.join(&expected, trace).await?);
            if has_changed {
                *leased.lent.lock().unwrap_or_else(PoisonError::into_inner) = expected.lent;
            }
            Ok(Inside { sandbox, leased })
        })
        .await
    }

    /// Also starts a sandbox that is stopped, and gives it the values of its secrets.
    pub(crate) async fn resume(self: &Arc<Self>) -> Result<Vec<String>> {
        self.act(async |named| named.resume().await).await?;
        Ok(self.enter().await?.notices().to_vec())
    }

    pub(crate) async fn describe(&self) -> Result<Described> {
        let mut listed = self.named.listed().await.ok_or_else(|| Problem::no_such_sandbox(self.name()))?;
        (listed.id, listed.name) = (Some(self.id().clone()), self.name());
        let Lease { token, preset, labels, ends, .. } = self.lease().clone();
        Ok(Described { listed, token, preset, labels, ends, notices: Vec::new() })
    }

    pub(crate) async fn snapshot(self: &Arc<Self>, tag: Name) -> Result<Vec<String>> {
        let leased = self.clone();
        let make = async move |named: &Named| {
            let _alone = leased.snapshotting.lock().await;
            if named.snapshots().len() >= MAX_SNAPSHOTS {
                return Err(Error::Invalid(format!(
                    "a sandbox on a daemon can have {MAX_SNAPSHOTS} snapshots; remove one"
                )));
            }
            named.snapshot(&tag).await
        };
        self.act(make).await
    }

    pub(super) fn is_overdue(&self, now: Timestamp) -> bool {
        let lease = self.lease();
        self.max_lifetime.is_some_and(|most| lease.created.checked_add(most).is_ok_and(|last| last <= now))
    }

    /// Text about it, with the name that its owner knows.
    pub(crate) fn reword(&self, text: &str) -> String {
        text.replace(self.id().as_str(), self.name().as_str())
    }

    pub(super) fn explain(&self, error: Error) -> Problem {
        let mut problem = Problem::from(error);
        problem.refusal.message = self.reword(&problem.refusal.message);
        problem.refusal.hint = problem.refusal.hint.map(|hint| self.reword(&hint));
        problem
    }
}

impl Inside {
    /// The caller is then to stop it.
    pub(crate) fn into_sandbox(mut self) -> Sandbox {
        self.sandbox.take().expect("it is taken only at the end")
    }

    /// The notices are then the caller's to show. After a drop, they go to the log.
    pub(crate) async fn leave(mut self) -> Stopped {
        match self.sandbox.take() {
            Some(sandbox) => sandbox.stop().await,
            None => Stopped::default(),
        }
    }
}

impl Deref for Inside {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        self.sandbox.as_ref().expect("it is taken only at the end")
    }
}

impl Drop for Inside {
    fn drop(&mut self) {
        let (Some(sandbox), Ok(runtime)) = (self.sandbox.take(), Handle::try_current()) else { return };
        let leased = self.leased.clone();
        runtime.spawn(async move {
            let (before, review) = (sandbox.notices().to_vec(), sandbox.stop().await.review);
            let notices = Vec::from_iter(before.into_iter().chain(review.notices).chain(review.over_disk));
            if !notices.is_empty() && *leased.stage.borrow() != Stage::Gone {
                leased.log.info("notices", json!({ "sandbox": leased.id(), "notices": notices }));
            }
        });
    }
}
