//! The model client, the tools that an agent is given, and the agents that Soundstage can drive: any command,
//! OpenClaw, or its own.

pub mod apps;
pub mod browser;
pub mod builtin;
pub mod mcp;
mod model;
pub mod openclaw;
mod programs;
pub mod python;
pub mod tools;

use std::ffi::OsString;
use std::time::{Duration, Instant};

use ring::rand::{SecureRandom, SystemRandom};
use soundstage_sandbox::{Captured, Command, Error, Kept, Sandbox};

use self::builtin::Builtin;
pub use self::model::{Model, ModelError, Question, only_object};
use self::openclaw::OpenClaw;

/// Ours, and Archal's.
const TASK_VARIABLES: [&str; 2] = ["AGENT_TASK", "ARCHAL_ENGINE_TASK"];

pub enum Agent {
    /// It finds its task in a variable, and prints its answer.
    Command(Vec<OsString>),
    OpenClaw(Box<OpenClaw>),
    Builtin(Box<Builtin>, tools::Config),
}

/// An agent's go at a task.
pub struct Turn {
    pub outcome: Result<Captured, Mishap>,
    /// Without the time that it took to get ready.
    pub duration: Duration,
}

/// What kept an agent from its task, through no fault of its own.
pub enum Mishap {
    Sandbox(Error),
    /// What runs the agent did not start, or its model did not answer.
    Harness {
        reason: String,
        log: Kept,
    },
}

impl From<Error> for Mishap {
    fn from(error: Error) -> Self {
        Self::Sandbox(error)
    }
}

impl Agent {
    pub async fn act(&self, sandbox: &Sandbox, task: &str, limit: Duration) -> Turn {
        match self {
            Self::Command(argv) => {
                let env = TASK_VARIABLES.map(|name| (name.into(), task.into())).into();
                Turn::of(sandbox, Command { argv: argv.clone(), env, ..Command::default() }, limit).await
            }
            Self::OpenClaw(openclaw) => openclaw.act(sandbox, task, limit).await,
            Self::Builtin(agent, config) => agent.act(&tools::Toolbox::new(*config), sandbox, task, limit).await,
        }
    }
}

impl Turn {
    async fn of(sandbox: &Sandbox, command: Command, limit: Duration) -> Self {
        let started = Instant::now();
        let outcome = sandbox.capture(command, limit).await.map_err(Mishap::Sandbox);
        Self { outcome, duration: started.elapsed() }
    }
}

/// It is safe to print, whoever wrote it.
fn invalid(problem: impl std::fmt::Display) -> Error {
    Error::Invalid(String::from_iter(problem.to_string().chars().filter(|c| !c.is_control() || *c == '\n')))
}

/// Fit for a secret.
fn random_hex<const BYTES: usize>() -> Result<String, Error> {
    let mut bytes = [0; BYTES];
    SystemRandom::new().fill(&mut bytes).map_err(|_| invalid("the system gives no random numbers"))?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}
