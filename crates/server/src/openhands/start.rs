//! `POST /start`: what OpenHands asks of a pod, as a sandbox's options.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::State;
use http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};
use soundstage_image::Source;
use soundstage_sandbox::remote::api::{SANDBOX_EXISTS, Spec};
use soundstage_sandbox::{Port, Settings};

use super::runtime::{KEY_VARIABLES, Launch, NOTE, Runtime, name_of};
use super::status::Described;
use crate::fleet::Wish;
use crate::problem::{Problem, Result};
use crate::request::Json;
use crate::tokens::{Owner, fingerprint, random};
use crate::{Daemon, PublicUrl};

const AGENT_SERVER: u16 = 60000;
const EDITOR: u16 = 60001;
pub(super) const WORKERS: [u16; 2] = [12000, 12001];
/// Of the agent server, the editor and the workers: their words in a path, and their fixed ports on the host.
const SERVICES: [(&str, u16); 4] = [("", 8000), ("vscode", 8001), ("work-1", 8011), ("work-2", 8012)];
/// What one `resource_factor` stands for, with one CPU.
const MEMORY: u64 = 2 << 30;
/// Of what the lease keeps.
const MAX_LAUNCH: usize = 64 * 1024;
const MAX_UNAPPLIED: usize = 32;

#[derive(Deserialize)]
pub(super) struct Start {
    image: String,
    command: Words,
    session_id: Option<String>,
    working_dir: Option<String>,
    environment: Option<BTreeMap<String, String>>,
    resource_factor: Option<f64>,
    image_pull_policy: Option<Pull>,
    /// Such as `run_as_user` and `runtime_class`, which its clients send unasked.
    #[serde(flatten)]
    others: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
enum Words {
    Script(String),
    Argv(Vec<String>),
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
enum Pull {
    Always,
    IfNotPresent,
    Never,
}

pub(super) async fn start(
    State(daemon): State<Arc<Daemon>>,
    owner: Owner,
    base: PublicUrl,
    Json(start): Json<Start>,
) -> Result<Json<Described>> {
    let (launch, notices) = (start.launch()?, start.unapplied());
    let draft = match daemon.fleet.create(owner.clone(), start.wish(&daemon, &launch)?).await {
        // Its SDK starts a session again whenever that is neither running nor paused.
        Err(problem) if problem.refusal.code == SANDBOX_EXISTS => {
            let same =
                Runtime::by_session(&daemon, &owner, &launch.session).await.ok().filter(|it| it.launch == launch);
            let message = "this session_id is in use, with another image, command or environment";
            let runtime = same.ok_or_else(|| Problem::new(StatusCode::CONFLICT, SANDBOX_EXISTS, message))?;
            runtime.run(&base).await?;
            return Ok(Json(Described { notices, ..runtime.describe(&daemon, &base).await? }));
        }
        made => made?,
    };
    let runtime = Runtime { leased: Arc::clone(&draft), launch };
    runtime.run(&base).await?;
    let notices = [notices, draft.notices.clone()].concat();
    // Its clients show none.
    if !notices.is_empty() {
        daemon.config.log.info("notices", json!({ "sandbox": draft.id(), "notices": notices }));
    }
    let described = Described { notices, ..runtime.describe(&daemon, &base).await? };
    draft.keep();
    Ok(Json(described))
}

impl Start {
    fn launch(&self) -> Result<Launch> {
        let (argv, words) = match &self.command {
            Words::Script(script) => {
                (vec!["sh".into(), "-c".into(), script.clone()], Vec::from_iter(script.split_whitespace()))
            }
            Words::Argv(argv) => (argv.clone(), argv.iter().map(String::as_str).collect()),
        };
        let session = self.session_id.clone().map_or_else(|| random(16), Ok).map_err(Problem::internal)?;
        if ["", "batch"].contains(&session.as_str()) || session.contains('/') {
            return Err(Problem::invalid("`session_id` cannot be empty or `batch`, or have a `/`"));
        }
        if words.is_empty() || self.image.trim().is_empty() {
            return Err(Problem::invalid("`command` and `image` cannot be empty"));
        }
        let kept = argv.iter().chain(&self.working_dir).chain([&session, &self.image]);
        if kept.map(|text| text.len() + 8).sum::<usize>() > MAX_LAUNCH {
            return Err(Problem::invalid("`command`, `image`, `session_id` and `working_dir` take more than 64 KiB"));
        }
        let mut words = words.into_iter().flat_map(|word| word.split('=')).skip_while(|word| *word != "--port");
        Ok(Launch {
            port: words.nth(1).and_then(|port| port.parse().ok()).filter(|port| *port != 0).unwrap_or(AGENT_SERVER),
            session,
            image: self.image.clone(),
            argv,
            is_from_sdk: matches!(self.command, Words::Script(_)),
            directory: self.working_dir.clone(),
            env: fingerprint(&json!(self.environment.clone().unwrap_or_default()).to_string()),
        })
    }

    fn unapplied(&self) -> Vec<String> {
        let others = self.others.iter().filter(|(_, value)| !value.is_null()).take(MAX_UNAPPLIED);
        let others = others.map(|(name, _)| format!("`{name:.64}` is not applied: the daemon's operator decides that"));
        let keys = KEY_VARIABLES.iter().filter(|name| self.environment.iter().any(|env| env.contains_key(**name)));
        let keys = keys.map(|name| format!("{name} is replaced with the runtime's session key"));
        let pull = "`image_pull_policy: Always` is not applied: only `soundstage image pull` fetches an image again";
        others.chain(keys).chain((self.image_pull_policy == Some(Pull::Always)).then(|| pull.into())).collect()
    }

    fn wish(self, daemon: &Daemon, launch: &Launch) -> Result<Wish> {
        let repository = self.image.rsplit('/').next().and_then(|last| last.split([':', '@']).next());
        let preset = daemon.fleet.presets().find(|preset| Some(*preset) == repository);
        let operators = daemon.fleet.base(preset)?;
        self.check_resources(operators)?;
        if preset.is_none() && self.image_pull_policy == Some(Pull::Never) {
            check_stored(daemon, &self.image)?;
        }

        let mut env = self.environment.unwrap_or_default();
        let editor = env.entry("OH_VSCODE_PORT".into()).or_insert(EDITOR.to_string());
        let editor = editor.parse().ok().filter(|port| *port != 0).unwrap_or(EDITOR);
        let services = SERVICES.into_iter().zip([launch.port, editor, WORKERS[0], WORKERS[1]]);
        // The fixed ports lead to the four services, wherever those listen inside.
        let is_fixed = operators.fixed_ports == Some(true);
        let published = services.clone().filter(|_| is_fixed || daemon.config.url_pattern.is_some());
        let published = published.map(|((_, fixed), sandbox)| Port { host: if is_fixed { fixed } else { 0 }, sandbox });
        let publish = Some(published.chain(operators.publish.iter().flatten().copied()).collect());
        Ok(Wish {
            spec: Spec {
                name: Some(name_of(&launch.session)?),
                preset: preset.map(Into::into),
                image: preset.is_none().then_some(self.image),
                env,
                ..Spec::default()
            },
            trusted: Settings { publish, fixed_ports: Some(false), ..Settings::default() },
            port_names: services.map(|((word, _), port)| (word.into(), port)).collect(),
            notes: [(NOTE.into(), json!(launch))].into(),
            ..Wish::default()
        })
    }

    /// A sandbox has the operator's limits. They must be at least what the factor asks for.
    fn check_resources(&self, operators: &Settings) -> Result<()> {
        let factor = self.resource_factor.unwrap_or(1.0);
        if factor <= 0.0 {
            return Err(Problem::invalid("`resource_factor` must be above 0"));
        }
        let memory = Some(Some((MEMORY as f64 * factor) as u64));
        let wanted = Settings { memory, cpus: Some(Some(factor)), ..Settings::default() };
        wanted.loosens(operators).filter(|_| factor > 1.0).map_or(Ok(()), |(key, limit)| {
            Err(Problem::forbidden(format!("a `resource_factor` of {factor} needs more {key} than {limit}"))
                .with_hint(format!("the daemon's operator can give that, with --{key}")))
        })
    }
}

fn check_stored(daemon: &Daemon, image: &str) -> Result<()> {
    match image.trim().parse() {
        Ok(Source::Registry(name)) if !daemon.config.state.images().cached(&name).is_ok_and(|it| it.is_some()) => {
            Err(Problem::invalid(format!("{name} is not stored, and `image_pull_policy` is `Never`")))
        }
        _ => Ok(()),
    }
}
