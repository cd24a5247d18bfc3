//! The tools and the sandbox that they act on, for `mcp` and `agent`.

use std::path::PathBuf;
use std::sync::Arc;

use soundstage_agent::tools::{ByName, Config, OnDaemon, Pending, Target, Toolbox, Visit};
use soundstage_sandbox::{Error, Options, Sandbox, Settings, State, Temporary};

use crate::args::BenchArgs;
use crate::clones::SERVICES;
use crate::place::{Kept, Place, either};
use crate::progress::Meter;
use crate::say::{self, FAILED, Failure, INVALID_INPUT};

const TURNED_OFF: &str = "SANDBOX_ENABLED is false, so there is no sandbox and no tool is offered";

pub(crate) struct Workbench {
    pub(crate) toolbox: Toolbox,
    pub(crate) target: Arc<dyn Target>,
    /// The host's folders that the sandbox can write to.
    pub(crate) distrusted: Vec<PathBuf>,
    end: End,
}

enum End {
    Nothing,
    /// Only a named sandbox has snapshots.
    Temporary(Temporary),
    /// On a daemon, only one with no name ends with its client.
    Passing(Arc<Sandbox>),
}

struct TurnedOff;

impl Target for TurnedOff {
    fn enter(&self) -> Pending<'_, Visit<'_>> {
        Box::pin(async { Err(Error::Invalid(TURNED_OFF.into())) })
    }
}

impl Workbench {
    /// The sandbox is made now, so that a wrong option stops the command and not each call.
    pub(crate) async fn open(BenchArgs { name, timeout, sandbox }: &BenchArgs, place: &Place) -> Result<Self, Failure> {
        let invalid = |error| Failure::of_sandbox(INVALID_INPUT, &error);
        let config = Config::of_variables().map_err(invalid)?;
        if !config.is_enabled {
            say::notice(TURNED_OFF);
            return Ok(Self {
                toolbox: Toolbox::new(config),
                target: Arc::new(TurnedOff),
                distrusted: Vec::new(),
                end: End::Nothing,
            });
        }
        let given =
            sandbox.settings(&[("timeout", timeout.as_deref())]).and_then(Config::with_image).map_err(invalid)?;
        let (given, state) = (Settings { remote: place.0.clone(), ..given }, State::of_user());
        let toolbox = Toolbox::new(Config { limit: given.timeout.unwrap_or(config.limit), ..config });
        let name = crate::named::or_variable(name.clone()).map_err(|reason| Failure::new(INVALID_INPUT, reason))?;
        let (kept, end) = match name {
            Some(name) => (place.named(name), End::Nothing),
            None if place.0.is_some() => {
                let options =
                    Options::new(&given.over_files(&state, SERVICES).map_err(invalid)?, state).map_err(invalid)?;
                let sandbox = Arc::new(Sandbox::start(options, &mut Meter::watcher()).await?);
                sandbox.notices().iter().for_each(say::notice);
                let distrusted = sandbox.options().distrusted();
                return Ok(Self { toolbox, target: sandbox.clone(), distrusted, end: End::Passing(sandbox) });
            }
            None => {
                let temporary = Temporary::reserve("tools", state, SERVICES).await?;
                (Kept::Here(temporary.named.clone()), End::Temporary(temporary))
            }
        };
        let sandbox = match either!(&kept, enter(&given, false, &mut Meter::watcher())) {
            Ok(sandbox) => sandbox,
            Err(error) => return end.come().await.and(Err(error.into())),
        };
        sandbox.notices().iter().for_each(say::notice);
        let distrusted = sandbox.options().distrusted();
        sandbox.stop().await.review.notices.iter().for_each(say::notice);
        let target: Arc<dyn Target> = match kept {
            Kept::Here(named) => Arc::new(ByName::new(named, given, |text| say::notice(text))),
            Kept::There(far) => Arc::new(OnDaemon { far, given, notice: |text| say::notice(text) }),
        };
        Ok(Self { toolbox, target, distrusted, end })
    }

    pub(crate) async fn close(self) -> Result<(), Failure> {
        drop(self.target);
        self.end.come().await
    }
}

impl End {
    async fn come(self) -> Result<(), Failure> {
        match self {
            Self::Nothing => {}
            Self::Temporary(temporary) => temporary.end().await?.iter().for_each(say::notice),
            Self::Passing(sandbox) => {
                let sandbox =
                    Arc::into_inner(sandbox).ok_or_else(|| Failure::new(FAILED, "the sandbox is still in use"))?;
                let review = sandbox.stop().await.review;
                review.notices.iter().for_each(say::notice);
                return review.over_disk.or(review.failure).map_or(Ok(()), |reason| Err(Failure::new(FAILED, reason)));
            }
        }
        Ok(())
    }
}
