//! The agent's tools, each defined once for MCP, the HTTP API and the built-in agent.
//!
//! A tool is the struct of its arguments, whose doc comments are what the model reads. None keeps anything on the host
//! between calls.

mod browser;
mod config;
mod data;
mod delegate;
mod desktop;
mod files;
mod outcome;
mod packages;
mod python;
mod schema;
mod setting;
mod shell;
mod snapshots;
mod syntax;
mod target;
mod text_file;

use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use soundstage_sandbox::{Error, Sandbox};
use tokio::sync::{OnceCell, Semaphore};
use tokio::time::timeout;

pub use self::config::Config;
use self::outcome::Draft;
pub use self::outcome::{Image, Outcome};
pub use self::target::{ByName, OnDaemon, Pending, Snapshots, Target, Visit};
use crate::builtin::Builtin;
use crate::invalid;

const ALL: &[Entry] = &[
    entry::<shell::Shell>(),
    entry::<files::Read>(),
    entry::<files::Write>(),
    entry::<files::Edit>(),
    entry::<files::Grep>(),
    entry::<python::RunPython>(),
    entry::<data::DataQuery>(),
    entry::<packages::InstallPackage>(),
    entry::<snapshots::Snapshot>(),
    entry::<snapshots::Restore>(),
    entry::<browser::Navigate>(),
    entry::<browser::Read>(),
    entry::<browser::Click>(),
    entry::<browser::Type>(),
    entry::<browser::Screenshot>(),
    entry::<desktop::Open>(),
    entry::<desktop::Screenshot>(),
    entry::<desktop::Mouse>(),
    entry::<desktop::Keyboard>(),
];
/// Beyond its limits, for starting what a call needs. It is the last resort against a sandbox that does not answer.
const SLACK: Duration = Duration::from_secs(180);

/// The limit on calls at once is shared by all who use one toolbox.
pub struct Toolbox {
    config: Config,
    turns: Semaphore,
    delegate: Option<Builtin>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "Tool")]
pub struct Definition {
    pub name: &'static str,
    pub description: String,
    /// The JSON Schema of its arguments, which are an object.
    pub schema: Value,
    /// It changes nothing.
    pub is_read_only: bool,
}

trait Tool: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &'static str;
    const KIND: Kind = Kind::Basic;
    const IS_READ_ONLY: bool = false;
    /// Its description says what the network allows.
    const USES_NETWORK: bool = false;

    fn run(self, call: &Call<'_>) -> impl Future<Output = Result<Draft, Error>> + Send;
}

/// What decides whether a tool is offered.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Basic,
    Data,
    Snapshots,
    /// It needs a network and a display of the sandbox's own.
    Graphical,
}

struct Entry {
    name: &'static str,
    kind: Kind,
    is_read_only: bool,
    uses_network: bool,
    describe: fn() -> (String, Value),
    run: for<'a, 'b> fn(Value, &'a Call<'b>) -> Pending<'a, Draft>,
}

struct Call<'a> {
    target: &'a dyn Target,
    limit: Duration,
    visit: OnceCell<Visit<'a>>,
}

const fn entry<T: Tool>() -> Entry {
    Entry {
        name: T::NAME,
        kind: T::KIND,
        is_read_only: T::IS_READ_ONLY,
        uses_network: T::USES_NETWORK,
        describe: schema::of::<T>,
        run: |arguments, call| {
            let tool = serde_path_to_error::deserialize::<_, T>(arguments);
            let tool = tool.map_err(|error| invalid(format!("the arguments will not do: {error}")));
            Box::pin(async move { tool?.run(call).await })
        },
    }
}

impl Toolbox {
    pub fn new(config: Config) -> Self {
        Self { turns: Semaphore::new(config.max_concurrent.into()), config, delegate: None }
    }

    /// With an agent, it also offers `delegate`.
    pub fn with_delegate(self, agent: Option<Builtin>) -> Self {
        Self { delegate: agent.filter(|_| self.config.is_enabled), ..self }
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// With the sandbox turned off there are none, and the target is not touched.
    pub async fn list(&self, target: &dyn Target) -> Result<Vec<Definition>, Error> {
        let basic = self.list_basic(target).await?;
        Ok(basic.into_iter().chain(self.delegate.iter().map(|_| delegate::definition())).collect())
    }

    /// All but `delegate`, so that no agent can start another.
    pub(crate) async fn list_basic(&self, target: &dyn Target) -> Result<Vec<Definition>, Error> {
        if !self.config.is_enabled {
            return Ok(Vec::new());
        }
        let visit = target.enter().await?;
        let overview = visit.overview();
        visit.leave(target).await;
        let (place, network) = (setting::place(&overview), setting::network(&overview));
        let define = |entry: &Entry| {
            let (purpose, schema) = (entry.describe)();
            let description = match entry.uses_network {
                true => format!("{purpose} {place} {network} A call may take {:?} at most.", self.config.limit),
                false => format!("{purpose} {}", setting::in_brief(&overview)),
            };
            Definition { name: entry.name, description, schema, is_read_only: entry.is_read_only }
        };
        let works = |entry: &&Entry| overview.is_isolated || entry.kind != Kind::Graphical;
        Ok(self.offered(target).filter(works).map(define).collect())
    }

    /// None if there is no such tool. Any other failure is an outcome, for the model to read. Dropping the future ends
    /// the work.
    pub async fn call(&self, target: &dyn Target, name: &str, arguments: Value) -> Option<Outcome> {
        match self.delegate.as_ref().filter(|_| name == delegate::NAME) {
            Some(agent) => Some(delegate::run(agent, self, target, arguments).await),
            None => self.call_basic(target, name, arguments).await,
        }
    }

    pub(crate) async fn call_basic(&self, target: &dyn Target, name: &str, arguments: Value) -> Option<Outcome> {
        let entry = self.offered(target).find(|entry| entry.name == name)?;
        let _turn = self.turns.acquire().await;
        let call = Call { target, limit: self.config.limit, visit: OnceCell::new() };
        let work = async {
            let draft = (entry.run)(if arguments.is_null() { json!({}) } else { arguments }, &call).await;
            draft.unwrap_or_else(|error| Draft::of_error(&error)).finish(call.visit.get().map(|visit| &**visit)).await
        };
        let outcome = match timeout(call.limit * 2 + SLACK, work).await {
            Ok(outcome) => outcome,
            Err(_) => Draft::of_error(&invalid("the sandbox does not answer")).finish(None).await,
        };
        if let Some(visit) = call.visit.into_inner() {
            visit.leave(target).await;
        }
        Some(outcome)
    }

    fn offered(&self, target: &dyn Target) -> impl Iterator<Item = &'static Entry> + use<> {
        let (Config { is_enabled, has_data_tools, .. }, has_snapshots) = (self.config, target.snapshots().is_some());
        ALL.iter().filter(move |entry| match entry.kind {
            Kind::Basic | Kind::Graphical => is_enabled,
            Kind::Data => is_enabled && has_data_tools,
            Kind::Snapshots => is_enabled && has_snapshots,
        })
    }
}

impl Call<'_> {
    /// Joined at first use, since `restore` would wait for its own visit to end.
    async fn sandbox(&self) -> Result<&Sandbox, Error> {
        Ok(self.visit.get_or_try_init(|| self.target.enter()).await?)
    }

    /// A model may ask for less time than it has, and never for more.
    fn limit(&self, seconds: Option<f64>) -> Result<Duration, Error> {
        match seconds {
            Some(seconds) if seconds <= 0.0 => Err(invalid("`timeout` must be a number of seconds above zero")),
            Some(seconds) => Ok(Duration::try_from_secs_f64(seconds).unwrap_or(self.limit).min(self.limit)),
            None => Ok(self.limit),
        }
    }
}
