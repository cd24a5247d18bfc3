//! Finds the real values of `--secret`s and model keys, and decides what the sandbox holds in their place.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use serde::{Deserialize, Serialize};
use soundstage_gateway::{Grant, Key, Secret};
use soundstage_kit::Instance;

use crate::dotenv::Dotenvs;
use crate::{Choice, Error, Net, Options, Settings};

pub(crate) const MODEL_KEYS: [&str; 3] = [
    "ANTHROPIC_API_KEY=api.anthropic.com",
    "OPENAI_API_KEY=api.openai.com",
    "GEMINI_API_KEY=generativelanguage.googleapis.com,query:key",
];
/// Of one variable's different values in the workspace's files. The workload can write more, and each slows the mask.
const MAX_VALUES: usize = 8;

type Variables = Vec<(OsString, OsString)>;

/// A secret whose variable is set inside. Its value is never stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Declared {
    pub(crate) grant: Grant,
    placeholder: String,
    #[serde(skip)]
    pub(crate) value: Option<Secret>,
    #[serde(skip)]
    pub(crate) is_asked_for: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_lent: bool,
}

/// A secret that comes with its value. A daemon's caller chooses its name and its hosts, so its value is never looked
/// for in an environment or a file, nor put in a keeper's environment.
#[derive(Clone, Debug)]
pub struct Lent {
    pub grant: Grant,
    pub value: Secret,
    /// Or else it only fills a gap.
    pub replaces: bool,
}

impl Settings {
    /// Looks up the values of its secrets and variables now, for sandboxes that are made later.
    pub fn settled(mut self) -> Result<Self, Error> {
        let mut env = self.variables(self.workspace.as_deref())?;
        let declared = Declared::all(&std::mem::take(&mut self.secrets), &mut env, self.workspace.as_deref())?;
        let lend = |Declared { grant, value, .. }| Some(Lent { grant, value: value?, replaces: true });
        self.lent.extend(declared.into_iter().filter_map(lend));
        Ok(Self { env, env_wanted: Vec::new(), from_env_files: 0, ..self })
    }
}

/// A value that a caller hands to a keeper.
#[derive(Serialize, Deserialize)]
pub(crate) struct Offer {
    pub(crate) name: String,
    pub(crate) value: Secret,
    /// Or else it only fills a gap: a key that happens to be exported must not oust the one that was chosen.
    pub(crate) replaces: bool,
}

impl Declared {
    fn new(grant: Grant, value: Secret, is_asked_for: bool) -> Self {
        Self { placeholder: value.placeholder(grant.name()), grant, value: Some(value), is_asked_for, is_lent: false }
    }

    pub(crate) fn lent(Lent { grant, value, .. }: &Lent) -> Self {
        Self { is_lent: true, ..Self::new(grant.clone(), value.clone(), true) }
    }

    /// The values come from `given`, which loses them, or from our environment, or from the workspace's files.
    pub(crate) fn all(grants: &[Grant], given: &mut Variables, workspace: Option<&Path>) -> Result<Vec<Self>, Error> {
        let dotenvs = Dotenvs::of(workspace.filter(|_| !grants.is_empty()));
        let declare = |grant: &Grant| {
            let name = grant.name();
            let value = take(given, name).or_else(|| exported(name)).or_else(|| dotenvs.get(name).map(OsString::from));
            let value = value.ok_or("it is not set here, or in a .env file of the workspace");
            let value =
                value.and_then(|value| Secret::new(value.as_bytes())).map_err(|reason| invalid(name, reason))?;
            let declared = Self::new(grant.clone(), value, true);
            declared.conceal(given, declared.value.as_ref(), &dotenvs);
            Ok(declared)
        };
        grants.iter().map(declare).collect()
    }

    /// What a caller has for a sandbox that exists. `given` loses those values.
    pub(crate) fn offers(options: &Options, settings: &Settings, given: &mut Variables) -> Result<Vec<Offer>, Error> {
        let (all, mut offers) = (&options.network.secrets, Vec::new());
        let dotenvs = Dotenvs::of(options.workspace().filter(|_| !all.is_empty() && !given.is_empty()));
        for Lent { grant, value, replaces } in &settings.lent {
            let offer = || Offer { name: grant.name().into(), value: value.clone(), replaces: *replaces };
            offers.extend(all.iter().any(|declared| declared.grant == *grant).then(offer));
        }
        for declared in all.iter().filter(|declared| !declared.is_lent) {
            let (name, taken) = (declared.grant.name(), take(given, declared.grant.name()));
            let replaces = taken.is_some() || settings.secrets.iter().any(|named| named.name() == name);
            let value = match taken.or_else(|| exported(name)).map(|value| Secret::new(value.as_bytes())) {
                Some(Err(reason)) if replaces => return Err(invalid(name, reason)),
                value => value.and_then(Result::ok),
            };
            declared.conceal(given, value.as_ref(), &dotenvs);
            offers.extend(value.map(|value| Offer { name: name.into(), value, replaces }));
        }
        Ok(offers)
    }

    /// The same key often goes by two names. This hides `value`, and any that the variable has in a file.
    fn conceal(&self, variables: &mut Variables, value: Option<&Secret>, dotenvs: &Dotenvs) {
        let in_files = dotenvs.variables().filter(|(_, name, _)| *name == self.grant.name());
        for secret in value.cloned().into_iter().chain(in_files.flat_map(|(.., value)| Secret::new(value.as_bytes()))) {
            for (_, value) in &mut *variables {
                if let Some(concealed) = value.to_str().and_then(|text| secret.conceal(text, &self.placeholder)) {
                    *value = concealed.into();
                }
            }
        }
    }

    /// For the environment of the keeper that makes the sandbox.
    pub(crate) fn variable(&self) -> Option<(&str, &str)> {
        Some((self.grant.name(), self.value.as_ref().filter(|_| !self.is_lent)?.expose()))
    }
}

fn take(variables: &mut Variables, name: &str) -> Option<OsString> {
    variables.extract_if(.., |(given, _)| given == name).last().map(|(_, value)| value)
}

fn exported(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

fn invalid(name: &str, reason: &str) -> Error {
    Error::Invalid(format!("--secret {name} will not do: {reason}"))
}

impl Options {
    /// Makes a secret of each model key that is set here or in the workspace's files, unless the user has let it in.
    pub fn protect_model_keys(&mut self) -> Result<(), Error> {
        let (dotenvs, has_gateway) =
            (Dotenvs::of(self.workspace()), self.network.net != Net::None && self.choice != Choice::Local);
        for grant in self.other_model_keys().into_iter().filter(|_| has_gateway) {
            let name = grant.name();
            let Some(value) = exported(name).or_else(|| dotenvs.get(name).map(OsString::from)) else { continue };
            let value = Secret::new(value.as_bytes())
                .map_err(|reason| Error::Invalid(format!("{name} will not do: {reason}")))?;
            self.network.secrets.push(Declared::new(grant, value, false));
        }
        Ok(())
    }

    /// Those that the user has said nothing about.
    fn other_model_keys(&self) -> Vec<Grant> {
        let is_spoken_for = |name: &str| {
            self.env.iter().any(|(given, _)| given == name)
                || self.network.secrets.iter().any(|own| own.grant.name() == name)
        };
        MODEL_KEYS.iter().flat_map(|grant| grant.parse()).filter(|grant: &Grant| !is_spoken_for(grant.name())).collect()
    }
}

/// The keys of one start of a sandbox.
#[derive(Default)]
pub(crate) struct Keys {
    pub(crate) all: Vec<Key>,
    /// How many of those, from the first, are declared. The rest are only in the workspace's files.
    declared: usize,
}

impl Keys {
    pub(crate) fn gather(options: &Options, dotenvs: &Dotenvs, clones: &[Instance]) -> Self {
        // A clone's dummy stands for a known user, and no request would take the real value.
        let is_cloned = |grant: &Grant| {
            let has_dummy =
                |clone: &&Instance| clone.service().credentials().iter().any(|(name, _)| *name == grant.name());
            clones.iter().find(has_dummy).is_some_and(|clone| grant.is_only_for(|host| clone.answers(host)))
        };
        let key = |Declared { grant, placeholder, value, is_lent, .. }: &Declared| {
            let found = || exported(grant.name()).or_else(|| dotenvs.get(grant.name()).map(OsString::from));
            let value = value.clone().or_else(|| Secret::new(found().filter(|_| !is_lent)?.as_bytes()).ok());
            Key { grant: grant.clone(), placeholder: placeholder.clone(), value }
        };
        let mut all = Vec::from_iter(options.network.secrets.iter().filter(|own| !is_cloned(&own.grant)).map(key));
        let (declared, mut grants) = (all.len(), Vec::from_iter(all.iter().map(|key| key.grant.clone())));
        grants.retain(|grant| !options.network.secrets.iter().any(|own| own.is_lent && own.grant == *grant));
        grants.extend(
            dotenvs
                .variables()
                .next()
                .iter()
                .filter(|_| options.network.net != Net::None)
                .flat_map(|_| options.other_model_keys()),
        );

        // Whichever file the program loads, it gets the key that it would have got outside.
        for (_, name, value) in dotenvs.variables() {
            let grant = grants.iter().find(|grant| grant.name() == name);
            let Some((grant, value)) = grant.zip(Secret::new(value.as_bytes()).ok()) else { continue };
            let known = Vec::from_iter(all.iter().filter(|key| key.grant.name() == name).map(|key| key.value.as_ref()));
            if known.len() < MAX_VALUES && !known.contains(&Some(&value)) {
                let placeholder = value.placeholder(&format!("{name} {}", known.len()));
                all.push(Key { grant: grant.clone(), placeholder, value: Some(value) });
            }
        }
        Self { all, declared }
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = (OsString, OsString)> {
        self.all[..self.declared].iter().map(|key| (key.grant.name().into(), key.placeholder.clone().into()))
    }

    /// What a dotenv file shows for a variable that is a key.
    pub(crate) fn placeholder(&self, name: &str, value: &str) -> Option<String> {
        let is_named = |key: &&Key| key.grant.name() == name;
        let is_same = |key: &&Key| key.value.as_ref().is_some_and(|real| real.expose() == value.trim());
        let key = self.all.iter().filter(is_named).find(is_same).or(self.all[..self.declared].iter().find(is_named));
        key.map(|key| key.placeholder.clone())
    }

    /// Whether a variable has a key's name, or a key somewhere in its value.
    pub(crate) fn is_within(&self, name: &str, value: &str) -> bool {
        self.all
            .iter()
            .any(|key| key.grant.name() == name || key.value.iter().any(|real| real.conceal(value, "").is_some()))
    }

    /// Says whether anything changed.
    pub(crate) fn accept(&mut self, offers: Vec<Offer>) -> bool {
        let mut has_changed = false;
        for Offer { name, value, replaces } in offers {
            let key = self.all[..self.declared].iter_mut().find(|key| key.grant.name() == name);
            if let Some(key) = key.filter(|key| key.value.as_ref().is_none_or(|old| replaces && *old != value)) {
                (key.value, has_changed) = (Some(value), true);
            }
        }
        has_changed
    }

    pub(crate) fn notices(&self) -> impl Iterator<Item = String> {
        self.all.iter().filter(|key| key.value.is_none()).map(|key| {
            let name = key.grant.name();
            format!("the value of {name} is never stored, and it is not set here. Requests that need it are refused until it is")
        })
    }
}
