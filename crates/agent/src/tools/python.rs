//! `run_python`.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use soundstage_sandbox::Error;

use super::{Call, Draft, Tool};
use crate::python::{self, Cell, End, Event, Kernel};

const LOST: &str = "Its variables are lost, and the next call starts afresh";

/// Runs Python as a notebook's cell. Variables and imports last between calls. It gives what was printed, the value of
/// the last expression, and Matplotlib's figures as pictures. Its packages are the sandbox's and those that
/// `install_package` adds to a scratch environment.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct RunPython {
    /// The code.
    code: String,
    /// Seconds after which it is interrupted.
    timeout: Option<f64>,
    /// Forget all variables and imports first.
    #[serde(default)]
    restart: bool,
}

impl Tool for RunPython {
    const NAME: &'static str = "run_python";
    const USES_NETWORK: bool = true;

    async fn run(self, call: &Call<'_>) -> Result<Draft, Error> {
        let (limit, sandbox) = (call.limit(self.timeout)?, call.sandbox().await?);
        if self.restart {
            python::stop(sandbox, python::DEFAULT).await?;
        }
        let cell = Cell { code: self.code, env: BTreeMap::new(), limit };
        let mut execution = Kernel::of(sandbox, python::DEFAULT, None).await?.run(cell).await?;
        let mut draft = Draft::default();
        let failure = loop {
            match execution.next().await? {
                Event::Stdout(text) | Event::Stderr(text) => draft.text.push(text.as_bytes()),
                Event::Result { forms, .. } => add(&forms, &mut draft),
                Event::Error { traceback, .. } => draft.fail(&traceback),
                Event::Ended(End::Finished(_)) => return Ok(draft),
                Event::Ended(End::Interrupted) => break format!("[timed out after {limit:?}. The variables are kept]"),
                Event::Ended(End::Killed) => {
                    break format!("[timed out after {limit:?}, and Python was ended. {LOST}]");
                }
                Event::Ended(End::Died(reason)) => break format!("[Python died: {reason}. {LOST}]"),
            }
        };
        draft.fail(&failure);
        Ok(draft)
    }
}

fn add(forms: &BTreeMap<String, Value>, draft: &mut Draft) {
    let form = |kind: &str| forms.get(kind)?.as_str();
    draft.text.push_line(&format!("{}\n", form("text/plain").unwrap_or_default()));
    let picture = form("image/png").or(form("image/jpeg")).map(|data| BASE64_STANDARD.decode(data).unwrap_or_default());
    if let Some(Err(error)) = picture.map(|picture| draft.show(&picture)) {
        draft.text.push_line(&format!("[not shown: {error}]\n"));
    }
}
