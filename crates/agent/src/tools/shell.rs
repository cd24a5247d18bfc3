//! `shell`.

use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use soundstage_sandbox::{Command, Ending, Error, Sandbox};

use super::{Call, Draft, Tool};
use crate::programs::{Ran, run, script};

pub(super) const BASH_OR_SH: &str = r#"command -v bash >/dev/null && exec bash -c -- "$1"; exec sh -c -- "$1""#;

/// Runs a command with bash, or sh where there is no bash, and gives its output. Each call has a new shell with no
/// input. What it starts in the background with `&` goes on running.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Shell {
    /// The command line.
    command: String,
    /// Where to run it. By default, the working directory.
    directory: Option<PathBuf>,
    /// Seconds after which it is ended, with all that it started.
    timeout: Option<f64>,
}

impl Tool for Shell {
    const NAME: &'static str = "shell";
    const USES_NETWORK: bool = true;

    async fn run(self, call: &Call<'_>) -> Result<Draft, Error> {
        let (limit, sandbox) = (call.limit(self.timeout)?, call.sandbox().await?);
        transcript(sandbox, Command { directory: self.directory, ..script(BASH_OR_SH, &[&self.command]) }, limit).await
    }
}

/// All that a command printed, in order, and then how it failed if it did.
pub(super) async fn transcript(sandbox: &Sandbox, command: Command, limit: Duration) -> Result<Draft, Error> {
    let Ran { ending, stdout, .. } = run(sandbox, Command { merge_output: true, ..command }, &[], limit).await?;
    let mut draft = Draft::from(stdout);
    match ending {
        Ending { timed_out: true, .. } => draft.fail(&format!("[timed out after {limit:?}, and was ended]")),
        Ending { code: 0, .. } => {}
        Ending { code, out_of_memory: true, .. } => draft.fail(&format!("[exit code {code}; memory ran out]")),
        Ending { code, .. } => draft.fail(&format!("[exit code {code}]")),
    }
    Ok(draft)
}
