//! The sandbox that tools act on: one that the caller holds, or one that is joined for each call.

use std::ops::Deref;
use std::pin::Pin;

use soundstage_sandbox::remote::Far;
use soundstage_sandbox::{Error, Name, Named, Sandbox, Settings};
use tokio::sync::Mutex;

pub type Pending<'a, T> = Pin<Box<dyn Future<Output = Result<T, Error>> + Send + 'a>>;

pub trait Target: Send + Sync {
    /// Called once for each call of a tool, at most.
    fn enter(&self) -> Pending<'_, Visit<'_>>;

    /// With none, `snapshot` and `restore` are not offered.
    fn snapshots(&self) -> Option<&dyn Snapshots> {
        None
    }

    /// What a joined sandbox has to tell the user, and not the model.
    fn notice(&self, _text: &str) {}
}

/// Both return warnings of what was left out.
pub trait Snapshots: Send + Sync {
    fn snapshot<'a>(&'a self, tag: &'a Name) -> Pending<'a, Vec<String>>;
    fn restore<'a>(&'a self, tag: &'a Name) -> Pending<'a, Vec<String>>;
}

pub enum Visit<'a> {
    Held(&'a Sandbox),
    /// It is left when the call ends.
    Joined(Sandbox),
}

impl Deref for Visit<'_> {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        match self {
            Self::Held(sandbox) => sandbox,
            Self::Joined(sandbox) => sandbox,
        }
    }
}

impl Visit<'_> {
    pub(super) async fn leave(self, target: &dyn Target) {
        let Self::Joined(sandbox) = self else { return };
        sandbox.notices().iter().for_each(|notice| target.notice(notice));
        let review = sandbox.stop().await.review;
        review.notices.iter().chain(&review.over_disk).for_each(|notice| target.notice(notice));
    }
}

impl Target for Sandbox {
    fn enter(&self) -> Pending<'_, Visit<'_>> {
        Box::pin(async { Ok(Visit::Held(self)) })
    }
}

/// A named sandbox that exists.
pub struct ByName {
    /// One task at a time: the lock on a sandbox's folder blocks the thread, on which its holder may be waiting to run.
    named: Mutex<Named>,
    given: Settings,
    notice: fn(&str),
}

impl ByName {
    pub fn new(named: Named, given: Settings, notice: fn(&str)) -> Self {
        Self { named: named.into(), given, notice }
    }
}

impl Target for ByName {
    fn enter(&self) -> Pending<'_, Visit<'_>> {
        Box::pin(async { self.named.lock().await.join(&self.given, false).await.map(Visit::Joined) })
    }

    fn snapshots(&self) -> Option<&dyn Snapshots> {
        Some(self)
    }

    fn notice(&self, text: &str) {
        (self.notice)(text);
    }
}

impl Snapshots for ByName {
    fn snapshot<'a>(&'a self, tag: &'a Name) -> Pending<'a, Vec<String>> {
        Box::pin(async { self.named.lock().await.snapshot(tag).await })
    }

    fn restore<'a>(&'a self, tag: &'a Name) -> Pending<'a, Vec<String>> {
        Box::pin(async { self.named.lock().await.restore(tag).await })
    }
}

/// The same on a daemon.
pub struct OnDaemon {
    pub far: Far,
    pub given: Settings,
    pub notice: fn(&str),
}

impl Target for OnDaemon {
    fn enter(&self) -> Pending<'_, Visit<'_>> {
        Box::pin(async { self.far.join(&self.given, false).await.map(Visit::Joined) })
    }

    fn snapshots(&self) -> Option<&dyn Snapshots> {
        Some(self)
    }

    fn notice(&self, text: &str) {
        (self.notice)(text);
    }
}

impl Snapshots for OnDaemon {
    fn snapshot<'a>(&'a self, tag: &'a Name) -> Pending<'a, Vec<String>> {
        Box::pin(self.far.snapshot(tag))
    }

    fn restore<'a>(&'a self, tag: &'a Name) -> Pending<'a, Vec<String>> {
        Box::pin(self.far.restore(tag))
    }
}
