//! The flags of the commands that take scenarios or their reports.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ValueEnum, ValueHint, value_parser};
use soundstage_agent::builtin::MAX_STEPS;
use soundstage_scenario::JUDGE_BUDGET;

use super::{Format, SandboxArgs};

#[derive(clap::Args)]
pub(crate) struct Selection {
    /// Scenario files, or folders of them [default: `scenarios` in .archal.json]
    #[arg(value_name = "SCENARIO")]
    pub(crate) scenarios: Vec<PathBuf>,
    /// Only the scenarios that have one of these tags
    #[arg(long, alias = "tags", value_delimiter = ',')]
    pub(crate) tag: Vec<String>,
    /// Replace the scenario's seed with a built-in one or a file
    #[arg(long, value_name = "[SERVICE=]SEED", value_delimiter = ',')]
    pub(crate) seed: Vec<String>,
    /// Read the agent and defaults from this file [default: .archal.json]
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub(crate) config: Option<PathBuf>,
}

#[derive(clap::Args)]
pub(crate) struct ModelArgs {
    /// A model, such as anthropic/claude-sonnet-4-5. In a `run` with no other agent, the built-in one uses it. Otherwise
    /// it is --evaluator-model
    #[arg(short, long, value_name = "[PROVIDER/]NAME")]
    pub(crate) model: Option<String>,
    /// The model that judges and translates [default: the scenario's own, or one whose key is set]
    #[arg(long, value_name = "[PROVIDER/]NAME")]
    evaluator_model: Option<String>,
}

impl ModelArgs {
    /// Of the one that judges and translates.
    pub(crate) fn name(&self) -> Option<String> {
        self.evaluator_model
            .clone()
            .or(self.model.clone())
            .or_else(|| std::env::var("SOUNDSTAGE_MODEL").ok().filter(|name| !name.is_empty()))
    }
}

#[derive(clap::Args)]
pub(crate) struct Outputs {
    /// How to print the report
    #[arg(short, long, value_name = "FORMAT", default_value = "terminal")]
    pub(crate) output: ReportFormat,
    /// Also write it to a file. This can be repeated
    #[arg(long, value_name = "FORMAT=FILE", value_parser = destination)]
    pub(crate) report: Vec<(ReportFormat, PathBuf)>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum ReportFormat {
    Terminal,
    Json,
    Junit,
    Html,
}

fn destination(text: &str) -> Result<(ReportFormat, PathBuf), String> {
    let parts = text.split_once('=').filter(|(_, file)| !file.is_empty());
    let found = parts.and_then(|(format, file)| Some((ReportFormat::from_str(format, true).ok()?, file.into())));
    found.ok_or_else(|| "expected FORMAT=FILE, where FORMAT is terminal, json, junit or html".into())
}

#[derive(clap::Args)]
pub(crate) struct RunArgs {
    #[command(flatten)]
    pub(crate) selection: Selection,
    /// Run this task in place of a scenario, and have a model judge it
    #[arg(long, value_name = "TEXT", conflicts_with_all = ["scenarios", "tag"], allow_hyphen_values = true)]
    pub(crate) task: Option<String>,
    /// How many times to run each scenario [default: its `runs`, or 1]
    #[arg(short = 'n', long)]
    pub(crate) runs: Option<OsString>,
    /// How many runs to have going at once
    #[arg(short = 'j', long, value_name = "NUMBER", default_value_t = 1, value_parser = value_parser!(u16).range(1..=256))]
    pub(crate) parallel: u16,
    /// The mean score, 0 to 100, that each scenario needs [default: its own, or 100]
    #[arg(long, value_name = "SCORE")]
    pub(crate) pass_threshold: Option<OsString>,
    /// The agent's time limit for each run, such as 30s or 5m [default: the scenario's own, or 3m]
    #[arg(short, long, value_name = "DURATION")]
    pub(crate) timeout: Option<OsString>,
    /// Have each clone answer this many requests in a run, and refuse the rest as over its rate limit
    #[arg(long, value_name = "REQUESTS")]
    pub(crate) rate_limit: Option<u32>,
    /// First have a model translate what needs it, as `soundstage compile` does
    #[arg(long)]
    pub(crate) compile: bool,
    #[command(flatten)]
    pub(crate) model: ModelArgs,
    /// Use the built-in agent, though a config names another
    #[arg(long, conflicts_with = "agent")]
    pub(crate) built_in: bool,
    /// How often the built-in agent may ask its model in a run
    #[arg(long, value_name = "NUMBER", default_value_t = MAX_STEPS, value_parser = value_parser!(u32).range(1..))]
    pub(crate) max_steps: u32,
    /// How much of a run's record the judge is shown
    #[arg(long, value_name = "BYTES", default_value_t = JUDGE_BUDGET as u32, value_parser = value_parser!(u32).range(1000..))]
    pub(crate) judge_budget: u32,
    #[command(flatten)]
    pub(crate) outputs: Outputs,
    /// Print only the summary
    #[arg(short, long)]
    pub(crate) quiet: bool,
    /// Do not keep the report for `soundstage report`
    #[arg(long)]
    pub(crate) no_save: bool,
    /// The agent's command. It gets the prompt in AGENT_TASK, and its stdout is its answer
    #[arg(value_name = "AGENT", last = true)]
    pub(crate) agent: Vec<OsString>,
    #[command(flatten)]
    pub(crate) archal: ArchalArgs,
    #[command(flatten)]
    pub(crate) sandbox: SandboxArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "OpenClaw, and Archal's flags")]
pub(crate) struct ArchalArgs {
    /// Every run has a sandbox. With no other agent, this makes OpenClaw the agent
    #[arg(long = "sandbox")]
    pub(crate) is_sandboxed: bool,
    /// The `docker` backend
    #[arg(long, conflicts_with_all = ["backend", "no_docker"])]
    pub(crate) docker: bool,
    /// The `local` backend, which isolates nothing
    #[arg(long, conflicts_with = "backend")]
    pub(crate) no_docker: bool,
    /// Accept that on `local`, only clients that use a proxy reach the clones
    #[arg(long)]
    pub(crate) allow_low_fidelity_networking: bool,
    /// The home that its config, persona, memory and skills are copied from [default: ~/.openclaw]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub(crate) openclaw_home: Option<PathBuf>,
    /// Have it work in this folder, with a minimal config
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub(crate) openclaw_workspace: Option<PathBuf>,
    /// Its openclaw.json
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub(crate) openclaw_config: Option<PathBuf>,
    /// The version to install, or a folder where npm has installed it [default: latest]
    #[arg(long, value_name = "VERSION")]
    pub(crate) openclaw_version: Option<String>,
    /// A fresh home for each run, or one that is carried from run to run [default: isolated]
    #[arg(long, value_name = "MODE", value_parser = ["isolated", "stateful"])]
    pub(crate) openclaw_eval_mode: Option<String>,
}

#[derive(clap::Args)]
pub(crate) struct CheckArgs {
    #[command(flatten)]
    pub(crate) selection: Selection,
    /// How many runs to have going at once [default: the number of processors]
    #[arg(short = 'j', long, value_name = "NUMBER", value_parser = value_parser!(u16).range(1..=256))]
    pub(crate) parallel: Option<u16>,
    /// Show who missed each criterion, and the CEL that its English became
    #[arg(short, long)]
    pub(crate) verbose: bool,
    #[command(flatten)]
    pub(crate) format: Format,
    #[command(flatten)]
    pub(crate) sandbox: SandboxArgs,
}

#[derive(clap::Args)]
pub(crate) struct CompileArgs {
    #[command(flatten)]
    pub(crate) selection: Selection,
    /// A clone that `run` will be given
    #[arg(long, alias = "twin", value_name = "SERVICE[:SEED]")]
    pub(crate) clone: Vec<OsString>,
    #[command(flatten)]
    pub(crate) model: ModelArgs,
}

#[derive(clap::Args)]
pub(crate) struct ReportArgs {
    /// `latest`, `previous`, the start of a saved run's id, or a file from `-o json`
    #[arg(value_name = "RUN", default_value = "latest")]
    pub(crate) run: PathBuf,
    /// A later one, to compare the first with
    #[arg(value_name = "OTHER", conflicts_with = "report")]
    pub(crate) other: Option<PathBuf>,
    /// List the saved runs
    #[arg(long, conflicts_with_all = ["run", "report"])]
    pub(crate) list: bool,
    #[command(flatten)]
    pub(crate) outputs: Outputs,
}
