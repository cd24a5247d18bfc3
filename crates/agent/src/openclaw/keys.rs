//! Takes the keys out of an OpenClaw home. One whose host is known becomes a secret, and any other is left behind.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::Value;
use soundstage_sandbox::{Choice, Error, Origin, Programs, Services, Settings, is_secret};

/// A provider as OpenClaw names it, the variable that it reads the key from, and where that key goes.
const PROVIDERS: [(&str, &str, &str); 12] = [
    ("anthropic", "ANTHROPIC_API_KEY", "api.anthropic.com"),
    ("openai", "OPENAI_API_KEY", "api.openai.com"),
    ("google", "GEMINI_API_KEY", "generativelanguage.googleapis.com"),
    ("openrouter", "OPENROUTER_API_KEY", "openrouter.ai"),
    ("groq", "GROQ_API_KEY", "api.groq.com"),
    ("mistral", "MISTRAL_API_KEY", "api.mistral.ai"),
    ("xai", "XAI_API_KEY", "api.x.ai"),
    ("deepseek", "DEEPSEEK_API_KEY", "api.deepseek.com"),
    ("cerebras", "CEREBRAS_API_KEY", "api.cerebras.ai"),
    ("together", "TOGETHER_API_KEY", "api.together.xyz"),
    ("moonshot", "MOONSHOT_API_KEY", "api.moonshot.ai"),
    ("perplexity", "PERPLEXITY_API_KEY", "api.perplexity.ai"),
];
/// Shorter ones are words such as `none`, and would be found all over a workspace.
const SHORTEST_KEY: usize = 12;
/// Prints the saved logins of each database, which is a copy: even reading one makes files beside it.
const READ_LOGINS: &str = "for (const file of process.argv.slice(1)) {
  const db = new (require('node:sqlite').DatabaseSync)(file);
  for (const query of ['select store_json as it from auth_profile_store',
    \"select value_json as it from config_machine_state where state_key = 'authProfiles.store'\"]) {
    try { for (const { it } of db.prepare(query).all()) console.log(JSON.stringify(JSON.parse(it))); } catch {}
  }
}";

/// Where a config and its keys come from.
pub(super) struct Source<'a> {
    pub home: Option<&'a Path>,
    /// The config is that home's.
    pub has_own_config: bool,
    /// Both are the user's own. Any other may have come with a stranger's repository.
    pub is_the_users: bool,
    pub programs: Programs,
}

/// What was found, and what becomes of it.
#[derive(Default)]
pub(super) struct Keys {
    /// From the home's `.env` and the config's `env`.
    variables: BTreeMap<String, String>,
    /// By variable: the value and the host.
    granted: BTreeMap<String, (String, String)>,
    /// Where each was, for a notice.
    left_out: Vec<String>,
    /// Every value, to keep out of the files that are copied.
    pub values: Vec<String>,
    /// The model servers that the config names.
    hosts: Vec<String>,
}

impl Keys {
    /// Leaves no key in `config`. `dropped` is the rest of that file, whose keys are only kept out of the copy.
    pub(super) fn take(config: &mut Value, mut dropped: Value, source: &Source<'_>) -> Result<Self, Error> {
        let (mut keys, home) = (Self::default(), source.home);
        keys.scrub(&mut dropped, "");
        keys.left_out.clear();
        let env = config.as_object_mut().and_then(|sections| sections.remove("env")).unwrap_or_default();
        for (name, value) in [&env, &env["vars"]].into_iter().filter_map(Value::as_object).flatten() {
            keys.variables.extend(value.as_str().map(|value| (name.clone(), value.to_owned())));
        }
        let in_config = keys.variables.clone();
        if let Some(file) = home.map(|home| home.join(".env")).filter(|file| file.is_file()) {
            let mut read = Settings::default();
            read.set(
                "env_file",
                file.as_os_str(),
                &Origin { name: "OpenClaw's .env", folder: Path::new("."), services: &[] },
            )?;
            keys.variables.extend(
                read.env
                    .into_iter()
                    .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?))),
            );
        }
        // A config says where a key goes, so it may name only those of its own owner.
        let nameable = if source.has_own_config { keys.variables.clone() } else { in_config };
        let look_up = |name: &str| {
            nameable.get(name).cloned().or_else(|| std::env::var(name).ok().filter(|_| source.is_the_users))
        };
        let providers = config.pointer_mut("/models/providers").and_then(Value::as_object_mut);
        for (id, provider) in providers.into_iter().flatten() {
            keys.take_from_provider(id, provider, &look_up);
        }
        for (_, variable, host) in PROVIDERS {
            keys.variables.remove(variable).inspect(|value| keys.grant(variable, value, host));
        }
        home.inspect(|home| keys.take_logins(home, &source.programs));
        keys.scrub(config, "");
        for (name, value) in std::mem::take(&mut keys.variables) {
            match is_secret(&name, &value) {
                true if keys.granted.values().any(|(granted, _)| *granted == value) => {}
                true => keys.leave_out(name, &value),
                false => _ = keys.variables.insert(name, value),
            }
        }
        config["env"] = serde_json::json!({"vars": keys.variables});
        Ok(keys)
    }

    fn remember(&mut self, value: &str) {
        self.values.extend((value.len() >= SHORTEST_KEY).then(|| value.to_owned()));
    }

    fn grant(&mut self, variable: &str, value: &str, host: &str) {
        self.remember(value);
        self.granted.entry(variable.to_owned()).or_insert_with(|| (value.to_owned(), host.to_owned()));
    }

    fn leave_out(&mut self, place: String, value: &str) {
        self.remember(value);
        self.left_out.push(place);
    }

    fn take_from_provider(&mut self, id: &str, provider: &mut Value, look_up: &dyn Fn(&str) -> Option<String>) {
        let url = provider["baseUrl"].as_str().and_then(|url| url.parse::<ureq::http::Uri>().ok());
        let usual = PROVIDERS.iter().find(|(name, ..)| *name == id).map(|(.., host)| host.to_string());
        let Some(host) = url.as_ref().map(soundstage_https::host_of).or(usual) else { return };
        self.hosts.push(host.clone());
        let key = &provider["apiKey"];
        let named = key.as_str().and_then(|key| key.strip_prefix("${")?.strip_suffix('}'));
        let named = named.or(key["id"].as_str().filter(|_| key["source"] == "env"));
        let value = match named {
            Some(name) => look_up(name),
            None => key.as_str().map(String::from),
        };
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            let id = String::from_iter(
                id.chars().map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '_' }),
            );
            let variable = format!("MODEL_KEY_{}_{id}", self.granted.len() + 1);
            self.grant(&variable, &value, &host);
            provider["apiKey"] = format!("${{{variable}}}").into();
        }
    }

    /// The logins that `openclaw onboard` saves. A copy of an OAuth login would end the original when it is refreshed.
    fn take_logins(&mut self, home: &Path, programs: &Programs) {
        let agents =
            fs::read_dir(home.join("agents")).into_iter().flatten().flatten().map(|entry| entry.path().join("agent"));
        let mut agents = Vec::from_iter(agents);
        agents.sort_by_key(|folder| (!folder.ends_with("main/agent"), folder.clone()));
        let databases = agents
            .iter()
            .map(|folder| folder.join("openclaw-agent.sqlite"))
            .chain([home.join("state/openclaw.sqlite")]);
        let databases = Vec::from_iter(databases.filter(|file| file.is_file()));
        let saved = if databases.is_empty() { Some(String::new()) } else { logins_in(&databases, programs) };
        self.left_out
            .extend(saved.is_none().then(|| "its saved logins, which take Node 22 or later to read".to_owned()));
        let older = agents.iter().filter_map(|folder| fs::read_to_string(folder.join("auth-profiles.json")).ok());
        let stores = saved.iter().flat_map(|lines| lines.lines().map(String::from)).chain(older);
        for store in stores.filter_map(|text| serde_json::from_str::<Value>(&text).ok()) {
            for (id, profile) in store["profiles"].as_object().into_iter().flatten() {
                let provider = PROVIDERS.iter().find(|(name, ..)| profile["provider"] == *name);
                match provider.zip(profile["key"].as_str().or(profile["token"].as_str())) {
                    Some(((_, variable, host), key)) => self.grant(variable, key, host),
                    None => {
                        let values = ["key", "token", "access", "refresh"].map(|field| profile[field].as_str());
                        values.into_iter().flatten().for_each(|value| self.remember(value));
                        self.left_out.push(format!("the login {id}"));
                    }
                }
            }
        }
    }

    /// Removes whatever else looks like a credential.
    fn scrub(&mut self, value: &mut Value, place: &str) {
        match value {
            Value::Object(members) => members.retain(|key, member| self.keeps(key, member, &format!("{place}.{key}"))),
            Value::Array(items) => {
                // In a command line, the flag before a value names it.
                let mut flag = String::new();
                items.retain_mut(|item| {
                    let name = std::mem::replace(
                        &mut flag,
                        item.as_str().filter(|it| it.starts_with('-')).unwrap_or_default().to_owned(),
                    );
                    self.keeps(&name, item, place)
                });
            }
            _ => {}
        }
    }

    fn keeps(&mut self, name: &str, value: &mut Value, place: &str) -> bool {
        let is_reference = |text: &str| text.starts_with("${") && text.ends_with('}') && !text.contains(' ');
        match value.as_str() {
            Some(text) if !is_reference(text) && is_secret(name, text) => {
                self.leave_out(place.trim_start_matches('.').to_owned(), text);
                false
            }
            _ => {
                self.scrub(value, place);
                true
            }
        }
    }

    /// The variables that will hold a key.
    pub(super) fn has(&self, variable: &str) -> bool {
        self.granted.contains_key(variable)
    }

    pub(super) fn hand_over(
        self,
        settings: &mut Settings,
        services: Services,
        is_the_users: bool,
        notice: &mut dyn FnMut(String),
    ) -> Result<(), Error> {
        let origin = Origin { name: "a key of OpenClaw's", folder: Path::new("."), services };
        let is_local = settings.backend == Some(Choice::Local);
        for (variable, (value, host)) in self.granted {
            let is_given = settings.secrets.iter().any(|grant| grant.name() == variable)
                || settings.env.iter().any(|(name, _)| *name == *variable);
            if !is_given {
                settings.env.push((variable.clone().into(), value.into()));
                (!is_local)
                    .then(|| settings.set("secrets", format!("{variable}={host}").as_ref(), &origin))
                    .transpose()?;
            }
        }
        // A config that is only named may be a stranger's, so it opens nothing.
        for host in self.hosts.iter().filter(|_| is_the_users && !is_local) {
            let allowed = settings.allow.len();
            settings.set("allow", host.as_ref(), &origin)?;
            if soundstage_https::is_loopback(host) && !settings.allow[..allowed].contains(&settings.allow[allowed]) {
                notice(format!("the sandbox can reach {host}, where OpenClaw's config has a model"));
            }
        }
        let is_cloned =
            |name: &String| services.iter().any(|service| service.credentials().iter().any(|(own, _)| own == name));
        let left_out = Vec::from_iter(self.left_out.into_iter().filter(|name| !is_cloned(name)));
        if !left_out.is_empty() {
            notice(format!(
                "OpenClaw runs without these, as their host is not known: {}. `--secret VAR=HOST` gives it a key",
                left_out.join(", ")
            ));
        }
        Ok(())
    }
}

fn logins_in(databases: &[std::path::PathBuf], programs: &Programs) -> Option<String> {
    let folder = tempfile::tempdir().ok()?;
    let mut node = programs.command("node").ok()?;
    node.args(["-e", READ_LOGINS]).current_dir(&folder);
    for (index, database) in databases.iter().enumerate() {
        fs::copy(database, folder.path().join(format!("{index}.sqlite"))).ok()?;
        let _ = fs::copy(database.with_extension("sqlite-wal"), folder.path().join(format!("{index}.sqlite-wal")));
        node.arg(format!("{index}.sqlite"));
    }
    let output = node.output().ok().filter(|output| output.status.success())?;
    String::from_utf8(output.stdout).ok()
}
