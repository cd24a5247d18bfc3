//! The commands and their flags.

mod clone;
mod cluster;
mod daemon;
mod profile;
mod remote;
mod sandbox;
mod scenario;
mod tools;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Parser, Subcommand, ValueEnum, ValueHint};
use soundstage_image::Reference;
use soundstage_sandbox::{KEEPER_COMMAND, Name};

pub(crate) use self::clone::{CloneAction, SeedOutput, ServeArgs};
pub(crate) use self::daemon::DaemonArgs;
pub(crate) use self::profile::ProfileAction;
use self::remote::RemoteArgs;
pub(crate) use self::sandbox::SandboxArgs;
pub(crate) use self::scenario::{
    ArchalArgs, CheckArgs, CompileArgs, ModelArgs, Outputs, ReportArgs, ReportFormat, RunArgs, Selection,
};

pub(crate) use self::tools::{AgentArgs, BenchArgs, McpArgs, Opened};

const EXIT_CODES: &str = "Exits as the command did; 124 on time-out, 125 if Soundstage failed, 126 if the command cannot \
                          be run, 127 if it was not found, 128+N after signal N.";

/// A disposable computer for AI agents, with stateful clones of the services that they call
#[derive(Parser)]
#[command(name = "soundstage", version)]
pub(crate) struct Args {
    #[command(subcommand)]
    pub(crate) action: Action,
    #[command(flatten)]
    pub(crate) remote: RemoteArgs,
}

impl Args {
    /// An agent calls `exec` by the hundred, so it does not wait for the other commands' parsers to be built.
    pub(crate) fn read() -> Result<Self, clap::Error> {
        #[derive(Parser)]
        enum Usual {
            Exec(ExecArgs),
        }
        let usual = |Usual::Exec(args)| Self { action: Action::Exec(args), remote: RemoteArgs::default() };
        Usual::try_parse().map(usual).or_else(|_| Self::try_parse())
    }
}

#[derive(Subcommand)]
pub(crate) enum Action {
    /// Run a command in a sandbox
    #[command(after_help = EXIT_CODES)]
    Exec(ExecArgs),
    /// Open a shell in a sandbox
    #[command(after_help = EXIT_CODES)]
    Shell(ShellArgs),
    /// Run an agent through scenarios, and score what it did
    #[command(after_help = "Exits with the first that applies: 2 for invalid input, 1 if a scenario is below its \
                            threshold, 3 if a run was inconclusive, otherwise 0.")]
    Run(Box<RunArgs>),
    /// Prove that scenarios can be passed and failed, by their [D] criteria
    #[command(
        after_help = "Exits with the first that applies: 2 for invalid input, 1 if a scenario is not proven, 3 if a \
                            sandbox failed, otherwise 0."
    )]
    Check(CheckArgs),
    /// Have a model translate scenarios' English into checks and seeds, once, and save those in lock files
    #[command(
        after_help = "Exits 2 for invalid input or a line that cannot be translated, and 3 if the model is down."
    )]
    Compile(CompileArgs),
    /// Show a saved run again, or compare two
    Report(ReportArgs),
    /// Write a first scenario
    Init {
        /// A folder, or a .md file
        #[arg(value_name = "PATH", default_value = "scenarios")]
        place: PathBuf,
    },
    /// Give an agent a sandbox's tools, as an MCP server on stdin and stdout
    #[command(
        after_help = "It also reads SANDBOX_ENABLED, SANDBOX_IMAGE, SANDBOX_TIMEOUT, SANDBOX_MAX_CONCURRENT and \
                            DATA_TOOLS_ENABLED."
    )]
    Mcp(McpArgs),
    /// Have the built-in agent do a task, with its model on this machine and its tools in a sandbox
    #[command(after_help = "Exits 2 for invalid input, 3 if the model is down, and 1 if the agent could not finish.")]
    Agent(AgentArgs),
    /// Print an address for a named sandbox's browser, desktop or editor, and serve it until interrupted
    Open {
        name: Name,
        what: Opened,
        /// The port on this machine's loopback [default: any that is free]
        #[arg(long, default_value = "0", hide_default_value = true)]
        port: u16,
    },
    #[command(flatten)]
    Named(NamedAction),
    /// Let a sandbox reach more hosts, while it runs
    Allow {
        name: Name,
        /// As for --allow
        #[arg(value_name = "HOST", required = true)]
        rules: Vec<OsString>,
    },
    /// The saved options that `--profile` names
    #[command(subcommand)]
    Profile(ProfileAction),
    /// Copy files into or out of a named sandbox
    #[command(
        after_help = "Write NAME:PATH for a path in a sandbox, FOLDER/. for a folder's contents, and - for a tar \
                            on stdin or stdout."
    )]
    Cp {
        #[arg(value_name = "SRC", value_hint = ValueHint::AnyPath)]
        source: OsString,
        #[arg(value_name = "DST", value_hint = ValueHint::AnyPath)]
        target: OsString,
    },
    /// Show a named sandbox's requests, connections and refusals
    Trace {
        name: Name,
        /// Go on showing them as they happen
        #[arg(short, long)]
        follow: bool,
        /// How to print them
        #[arg(short, long, value_name = "FORMAT", default_value = "terminal")]
        output: TraceOutput,
    },
    /// Print the URL at which a daemon shows a port of one of its sandboxes
    Url { name: Name, port: std::num::NonZeroU16 },
    /// Make sandboxes for others, behind an API
    #[command(
        after_help = "The sandbox options are each sandbox's defaults, and the loosest that a caller may ask for."
    )]
    Serve(Box<DaemonArgs>),
    /// The images that `--image` starts from
    #[command(subcommand)]
    Image(ImageAction),
    /// The clones of real services
    #[command(subcommand)]
    Clone(CloneAction),
    /// Try each backend, and say how to mend what does not work
    #[command(after_help = "Exits 1 if no backend can isolate a sandbox here, or the config is invalid.")]
    Doctor {
        /// Print the AppArmor profile that Ubuntu needs, and do nothing else
        #[arg(long)]
        apparmor: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Write the manual pages into a folder, for a package
    #[command(hide = true)]
    ManPages { folder: PathBuf },
    #[command(name = KEEPER_COMMAND, hide = true)]
    Keep { folder: PathBuf },
}

#[derive(Subcommand)]
pub(crate) enum NamedAction {
    /// List the named sandboxes
    Ls(Format),
    /// Remove named sandboxes, with their private files and snapshots
    Rm {
        #[arg(value_name = "NAME", required = true)]
        names: Vec<Name>,
    },
    /// Freeze a sandbox's processes
    Pause { name: Name },
    /// Let a paused sandbox go on, or start a stopped one
    Resume { name: Name },
    /// End a sandbox's processes, and keep its files
    Stop { name: Name },
    /// Show what a --cow sandbox has changed in its workspace
    Diff {
        name: Name,
        /// Only these files and folders, from the top of the workspace
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        format: Format,
    },
    /// Make a --cow sandbox's changes in the real workspace
    Apply {
        name: Name,
        /// Only these files and folders, from the top of the workspace
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// Save a sandbox's private files and its clones' state, but not process memory or host mounts
    Snapshot {
        name: Name,
        tag: Name,
        /// Remove that snapshot instead
        #[arg(long)]
        delete: bool,
    },
    /// End a sandbox's processes, and go back to a snapshot
    Restore { name: Name, tag: Name },
    /// Make a new sandbox from another's private files and clones' state, but not its process memory
    Fork { name: Name, new: Name },
}

#[derive(Subcommand)]
pub(crate) enum ImageAction {
    /// Fetch an image from a registry, with Docker's saved logins
    Pull {
        #[arg(value_name = "REF")]
        reference: Reference,
    },
    /// Take in a `docker save` or OCI archive, a tar of a root, or a folder
    Import {
        path: PathBuf,
        /// [default: the names in the archive, or the file's name]
        name: Option<Reference>,
    },
    /// List the images
    Ls(Format),
    /// Remove images
    Rm {
        #[arg(value_name = "NAME|ID", required = true)]
        names: Vec<String>,
    },
}

#[derive(clap::Args)]
pub(crate) struct Format {
    /// How to print the result
    #[arg(short, long, value_name = "FORMAT", default_value = "terminal")]
    pub(crate) output: Output,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Output {
    Terminal,
    Json,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum TraceOutput {
    Terminal,
    Json,
    Har,
}

/// What `exec` and `shell` share.
#[derive(clap::Args)]
pub(crate) struct CommandArgs {
    /// Keep the sandbox under this name: it is made on first use, and used again after
    #[arg(long)]
    pub(crate) name: Option<Name>,
    /// Stop the named sandbox after this long with no use. Its next use brings it back with its files
    #[arg(long, value_name = "DURATION", allow_hyphen_values = true)]
    pub(crate) idle_timeout: Option<OsString>,
    /// End the command and all that it started after this long, such as 30s or 5m
    #[arg(long, value_name = "DURATION", allow_hyphen_values = true)]
    pub(crate) timeout: Option<OsString>,
    /// Save the sandbox's requests, connections and refusals as JSON, or as HAR if FILE ends in .har
    #[arg(long, value_name = "FILE")]
    pub(crate) trace: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) sandbox: SandboxArgs,
}

#[derive(clap::Args)]
pub(crate) struct ExecArgs {
    /// The command and its arguments
    #[arg(value_name = "CMD", required = true, trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    pub(crate) command: Vec<OsString>,
    #[command(flatten)]
    pub(crate) common: CommandArgs,
}

#[derive(clap::Args)]
pub(crate) struct ShellArgs {
    /// Run this as `sh -c` would
    #[arg(short = 'c', value_name = "STRING", allow_hyphen_values = true)]
    pub(crate) script: Option<OsString>,
    /// The script's $0, $1 and so on
    #[arg(value_name = "ARG", requires = "script", trailing_var_arg = true)]
    pub(crate) arguments: Vec<OsString>,
    #[command(flatten)]
    pub(crate) common: CommandArgs,
}
