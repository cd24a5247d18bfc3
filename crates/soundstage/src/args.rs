//! The flags. Each is parsed here into a type that cannot be wrong.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{Parser, Subcommand, ValueEnum, value_parser};
use soundstage_kit::Blueprint;
use soundstage_sandbox::{Error, Options, Policy};
use soundstage_scenario::MAX_RUNS;

use crate::clones::SERVICES;

/// A disposable computer for AI agents, with stateful clones of the services that they call
#[derive(Parser)]
#[command(name = "soundstage", version)]
pub(crate) struct Args {
    #[command(subcommand)]
    pub(crate) action: Action,
}

#[derive(Subcommand)]
pub(crate) enum Action {
    /// Run a command in a fresh sandbox
    #[command(after_help = "Exits as the command did; 124 on time-out, 125 if Soundstage failed, 126 if the command \
                            cannot be run, 127 if it was not found, 128+N after signal N.")]
    Exec(ExecArgs),
    /// Run an agent through scenarios, and score what it did
    #[command(after_help = "Exits with the first that applies: 2 for invalid input, 1 if a scenario is below its \
                            threshold, 3 if a run was inconclusive, otherwise 0.")]
    Run(RunArgs),
    /// The clones of real services
    #[command(subcommand)]
    Clone(CloneAction),
}

#[derive(Subcommand)]
pub(crate) enum CloneAction {
    /// List the clones, with their domains, seeds and operations
    List {
        /// How to print the list
        #[arg(short, long, value_name = "FORMAT", default_value = "terminal")]
        output: Output,
    },
}

#[derive(clap::Args)]
pub(crate) struct ExecArgs {
    /// End the command after this long, such as 30s or 5m
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub(crate) timeout: Option<Duration>,
    /// Save the sandbox's requests, connections and refusals as JSON
    #[arg(long, value_name = "FILE")]
    pub(crate) trace: Option<PathBuf>,
    /// The command and its arguments
    #[arg(value_name = "CMD", required = true, trailing_var_arg = true)]
    pub(crate) command: Vec<OsString>,
    #[command(flatten)]
    pub(crate) sandbox: SandboxArgs,
}

#[derive(clap::Args)]
pub(crate) struct RunArgs {
    /// Scenario files, or folders of them
    #[arg(value_name = "SCENARIO", required = true)]
    pub(crate) scenarios: Vec<PathBuf>,
    /// How many times to run each scenario [default: its `runs`, or 1]
    #[arg(short = 'n', long, value_parser = value_parser!(u32).range(1..=i64::from(MAX_RUNS)))]
    pub(crate) runs: Option<u32>,
    /// How to print the report
    #[arg(short, long, value_name = "FORMAT", default_value = "terminal")]
    pub(crate) output: Output,
    /// The mean score, 0 to 100, that each scenario needs [default: its own, or 100]
    #[arg(long, value_name = "SCORE", value_parser = score)]
    pub(crate) pass_threshold: Option<f64>,
    /// The agent's time limit for each run, such as 30s or 5m [default: the scenario's own, or 3m]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub(crate) timeout: Option<Duration>,
    /// The agent's command. It gets the prompt in AGENT_TASK, and its stdout is its answer
    #[arg(value_name = "AGENT", last = true)]
    pub(crate) agent: Vec<OsString>,
    #[command(flatten)]
    pub(crate) sandbox: SandboxArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Sandbox options")]
pub(crate) struct SandboxArgs {
    /// The folder to work in, shown at the same path [default: the current folder]
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// Keep writes to the workspace in a private layer, which ends with the sandbox. `run` always does
    #[arg(long)]
    cow: bool,
    /// Set a variable, or pass in the host's. No other host variable gets in
    #[arg(long, value_name = "NAME[=VALUE]", value_parser = OsStringValueParser::new().try_map(variable))]
    env: Vec<(OsString, OsString)>,
    /// Answer a service's domains from a clone
    #[arg(long = "clone", value_name = "SERVICE[:SEED]", value_parser = blueprint)]
    clones: Vec<Blueprint>,
    /// What the sandbox can reach
    #[arg(long, value_name = "MODE", default_value = "open", env = "SOUNDSTAGE_NET")]
    net: Net,
    /// What isolates the sandbox
    #[arg(long, default_value = "auto", env = "SOUNDSTAGE_BACKEND")]
    backend: Backend,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Output {
    Terminal,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
enum Net {
    /// Clones and public hosts
    Open,
    /// Only clones
    Closed,
    /// Nothing
    None,
}

#[derive(Clone, Copy, ValueEnum)]
enum Backend {
    /// The best that works here
    Auto,
    /// Linux namespaces
    Native,
}

impl SandboxArgs {
    pub(crate) fn options(self) -> Result<Options, Error> {
        let Self { workspace, cow, env, clones, net, backend: Backend::Auto | Backend::Native } = self;
        let network = match net {
            Net::Open => Some(Policy::Open),
            Net::Closed => Some(Policy::Closed(Vec::new())),
            Net::None => None,
        };
        let options = Options { copy_on_write: cow, env, clones, network, ..Options::new(workspace.as_deref())? };
        options.validate().map(|()| options)
    }
}

fn variable(text: OsString) -> Result<(OsString, OsString), String> {
    let mut parts = text.as_bytes().splitn(2, |byte| *byte == b'=').map(OsStr::from_bytes);
    let name = parts.next().filter(|name| !name.is_empty()).ok_or("expected NAME or NAME=VALUE")?;
    let value = parts.next().map(OsString::from).or_else(|| env::var_os(name));
    Ok((name.into(), value.ok_or("it is not set here; set it, or give NAME=VALUE")?))
}

fn blueprint(text: &str) -> Result<Blueprint, soundstage_kit::SeedError> {
    let (service, seed) = text.split_once(':').map_or((text, None), |(service, seed)| (service, Some(seed)));
    Blueprint::select(SERVICES, service, seed)
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let duration = seconds.or_else(|| text.parse::<jiff::SignedDuration>().ok()?.try_into().ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a time above zero, such as 30s, 5m or 1h30m")
}

fn score(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|score| (0.0..=100.0).contains(score)).ok_or("expected a number from 0 to 100")
}
