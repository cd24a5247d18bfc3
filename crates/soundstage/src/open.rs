//! `soundstage open`: a named sandbox's browser, desktop or editor on this machine's loopback, until it is interrupted.

use std::sync::Arc;

use soundstage_agent::apps::{App, Door};
use soundstage_sandbox::Settings;

use crate::args::Opened;
use crate::place::{Kept, either};
use crate::say::{self, FAILED, Failure};
use crate::signals;

pub(crate) async fn open(sandbox: Kept, what: Opened, port: u16) -> Result<u8, Failure> {
    let app = match what {
        Opened::Browser => App::Browser,
        Opened::Desktop => App::Desktop,
        Opened::Editor => App::Editor,
    };
    let sandbox = Arc::new(either!(sandbox, join(&Settings::default(), false))?);
    sandbox.notices().iter().for_each(say::notice);
    let door = Door::open(sandbox, app, port).await?;
    let interrupted = signals::interruption().map_err(|error| Failure::new(FAILED, error))?;
    say::result(&format!("{}\n", door.url()))?;
    tokio::select! {
        _ = interrupted => Ok(0),
        error = door.serve() => Err(error.into()),
    }
}
