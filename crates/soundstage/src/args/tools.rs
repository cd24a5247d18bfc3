//! The flags of the commands that have the agent's tools.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, ValueEnum, ValueHint, value_parser};
use soundstage_agent::Model;
use soundstage_agent::builtin::{Builtin, MAX_STEPS};
use soundstage_sandbox::{Name, duration};

use super::SandboxArgs;
use crate::say::{Failure, INVALID_INPUT};

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Opened {
    /// Chromium's DevTools protocol, for Playwright's `connect_over_cdp`
    Browser,
    /// A live view, with mouse and keyboard
    Desktop,
    /// VS Code
    Editor,
}

#[derive(clap::Args)]
pub(crate) struct BenchArgs {
    /// Keep the sandbox under this name: it is made on first use, and used again after
    #[arg(long)]
    pub(crate) name: Option<Name>,
    /// The longest that one call of a tool may take [default: 5m]
    #[arg(long, value_name = "DURATION", allow_hyphen_values = true)]
    pub(crate) timeout: Option<OsString>,
    #[command(flatten)]
    pub(crate) sandbox: SandboxArgs,
}

#[derive(clap::Args)]
pub(crate) struct BuiltinArgs {
    /// The built-in agent's model, such as anthropic/claude-sonnet-4-5 [default: one whose key is set]
    #[arg(short, long, value_name = "[PROVIDER/]NAME")]
    model: Option<String>,
    /// How often it may ask the model, for one task
    #[arg(long, value_name = "NUMBER", default_value_t = MAX_STEPS, value_parser = value_parser!(u32).range(1..))]
    max_steps: u32,
}

impl BuiltinArgs {
    pub(crate) fn agent(&self) -> Result<Builtin, Failure> {
        let name = self.model.clone().or_else(|| std::env::var("SOUNDSTAGE_MODEL").ok());
        let model = Model::choose(name.as_deref()).map_err(|error| Failure::new(INVALID_INPUT, error))?;
        Ok(Builtin { model, max_steps: self.max_steps })
    }
}

#[derive(clap::Args)]
pub(crate) struct McpArgs {
    /// Also offer `delegate`, which hands a task to the built-in agent and spends your model's key
    #[arg(long)]
    pub(crate) delegate: bool,
    #[command(flatten)]
    pub(crate) builtin: BuiltinArgs,
    #[command(flatten)]
    pub(crate) bench: BenchArgs,
}

#[derive(clap::Args)]
#[command(group(ArgGroup::new("given").args(["task", "file"])))]
pub(crate) struct AgentArgs {
    /// What to do. With no task and no --file, each line of stdin is one, in one conversation
    pub(crate) task: Vec<String>,
    /// Read the task from this file
    #[arg(short, long, value_hint = ValueHint::FilePath)]
    pub(crate) file: Option<PathBuf>,
    /// Do it now and then at this interval, until interrupted. The file is read each time
    #[arg(long, value_name = "DURATION", value_parser = duration, requires = "given")]
    pub(crate) every: Option<Duration>,
    #[command(flatten)]
    pub(crate) builtin: BuiltinArgs,
    #[command(flatten)]
    pub(crate) bench: BenchArgs,
}
