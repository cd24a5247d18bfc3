//! A named sandbox that goes with the process that made it, also if that is killed: its keeper then removes it, and
//! where it has none, whoever next makes such a sandbox does.

use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use soundstage_backend::random_name;

use super::Named;
use crate::{Error, Services, State};

/// Its owner holds a lock on this file.
const OWNER: &str = "owner";
const LOOK_EVERY: Duration = Duration::from_millis(500);

pub struct Temporary {
    pub named: Named,
    _lock: File,
}

impl Temporary {
    /// Takes a name that starts with `prefix`. The sandbox is made at its first use.
    pub async fn reserve(prefix: &str, state: State, services: Services) -> Result<Self, Error> {
        for stale in Named::all(&state, services).filter(|named| is_abandoned(&named.folder)) {
            let _ = stale.release().await;
        }
        let name = format!("{prefix}-{}", &random_name()[..8]).parse();
        let named = Named::new(name.map_err(|form: &str| Error::Invalid(form.into()))?, state, services);
        let (_gate, draft) = (named.claim()?, named.folder.join("owner.new"));
        // It must not be seen before it is locked.
        let lock = File::create(&draft).and_then(|lock| lock.lock().map(|()| lock)).map_err(named.failed())?;
        fs::rename(&draft, named.folder.join(OWNER)).map_err(named.failed())?;
        Ok(Self { named, _lock: lock })
    }

    /// Returns notices.
    pub async fn end(self) -> Result<Vec<String>, Error> {
        match self.named.release().await {
            Err(Error::NoSuchSandbox(_)) => Ok(Vec::new()),
            released => released,
        }
    }
}

impl Named {
    /// Work that was meant for the workspace, and is only on a remote engine, is never thrown away.
    pub(super) async fn release(&self) -> Result<Vec<String>, Error> {
        let mut notices = Vec::new();
        if self.record().is_ok_and(|record| record.options.is_copied_unasked()) {
            match self.apply(&[]).await {
                Ok(applied) => notices = applied.notices,
                Err(error) => {
                    fs::remove_file(self.folder.join(OWNER)).map_err(self.failed())?;
                    return Err(Error::Invalid(format!("{error}. The sandbox is kept as {}", self.name)));
                }
            }
        }
        Ok([notices, self.remove().await?].concat())
    }
}

pub(super) fn is_abandoned(folder: &Path) -> bool {
    File::open(folder.join(OWNER)).is_ok_and(|owner| owner.try_lock_shared().is_ok())
}

/// Never returns for a sandbox that is not temporary.
pub(super) async fn abandoned(folder: &Path) {
    while folder.join(OWNER).exists() {
        if is_abandoned(folder) {
            return;
        }
        tokio::time::sleep(LOOK_EVERY).await;
    }
    std::future::pending().await
}
