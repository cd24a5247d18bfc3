//! Work that may block gets a thread of its own, and one owner gets only so many of those.

use std::sync::Arc;

use tokio::runtime::Handle;
use tokio::sync::Semaphore;

use crate::problem::{Problem, Result};

const AT_ONCE: usize = 32;

/// One owner's. Clones share them.
#[derive(Clone)]
pub(super) struct Turns(Arc<Semaphore>);

impl Default for Turns {
    fn default() -> Self {
        Self(Semaphore::new(AT_ONCE).into())
    }
}

impl Turns {
    /// As [`blocking`]. The turn lasts as long as the work, also if the caller has gone.
    pub(super) async fn take<T: Send + 'static>(
        &self,
        work: impl AsyncFnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let turn = self.0.clone().acquire_owned().await.map_err(Problem::internal)?;
        blocking(async move || (work().await, turn).0).await
    }
}

/// For work that may block, or is not `Send`. It goes on if the caller is dropped. It must not wait for other such work,
/// for which there may be no thread left.
pub(crate) async fn blocking<T: Send + 'static>(work: impl AsyncFnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let runtime = Handle::current();
    tokio::task::spawn_blocking(move || runtime.block_on(work())).await.map_err(Problem::internal)?
}
