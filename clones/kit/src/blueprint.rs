use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

use crate::machine::Running;
use crate::seed::{self, Locate};
use crate::{Clock, Instance, SeedError, Service, parse_document};

/// A service and a seed: all that is needed to start any number of identical clones.
#[derive(Clone)]
pub struct Blueprint {
    service: &'static dyn Service,
    seed: Source,
    names_seed: bool,
    file: Option<PathBuf>,
}

#[derive(Clone)]
enum Source {
    BuiltIn { name: &'static str, text: &'static str },
    Custom(Arc<Value>),
}

impl Blueprint {
    /// One of the service's built-in seeds. Only the name is checked; the seed is parsed at first use.
    pub fn named(service: &'static dyn Service, seed: &str) -> Result<Self, SeedError> {
        match service.seed_documents().iter().find(|(name, _)| *name == seed) {
            Some(&(name, text)) => {
                Ok(Self { service, seed: Source::BuiltIn { name, text }, names_seed: true, file: None })
            }
            None => Err(SeedError::UnknownSeed { service: service.name(), name: seed.into(), valid: service.seeds() }),
        }
    }

    /// A seed of the user's own, validated in full. It may name no folder.
    pub fn from_value(service: &'static dyn Service, seed: Value) -> Result<Self, SeedError> {
        Self::with_folders(service, seed, &|_| Err("a seed cannot name a folder here".into()))
    }

    /// As [`Self::from_value`]. A seed may be a stranger's, so `locate` decides which folders it can read, and gives
    /// the path of each.
    pub fn with_folders(service: &'static dyn Service, mut seed: Value, locate: Locate) -> Result<Self, SeedError> {
        for place in service.seed_folders() {
            seed::locate_folders(&mut seed, &Vec::from_iter(place.split('/')), "", locate)?;
        }
        let mut base = Value::Null;
        if let Some(name) = seed.as_object_mut().and_then(|fields| fields.remove("extends")) {
            let name = name.as_str().map_or_else(|| name.to_string(), String::from);
            base = Self::named(service, &name).map_err(|error| SeedError::at("extends", error))?.document()?;
            let own = std::mem::replace(&mut seed, base.clone());
            seed::extend(&mut seed, own);
        }
        service.boot(&seed, Clock::wall().now()).map_err(|error| seed::place_in_extension(error, &base))?;
        Ok(Self { service, seed: Source::Custom(Arc::new(seed)), names_seed: true, file: None })
    }

    /// The service called `name`, with a built-in seed: `empty` unless one is named.
    pub fn select(services: &[&'static dyn Service], name: &str, seed: Option<&str>) -> Result<Self, SeedError> {
        let service = services.iter().find(|service| service.name() == name).ok_or_else(|| {
            SeedError::UnknownService { name: name.into(), valid: services.iter().map(|each| each.name()).collect() }
        })?;
        Ok(Self { names_seed: seed.is_some(), ..Self::named(*service, seed.unwrap_or("empty"))? })
    }

    pub fn service(&self) -> &'static dyn Service {
        self.service
    }

    /// Notes where its seed was read from.
    pub fn read_from(self, file: PathBuf) -> Self {
        Self { file: Some(file), ..self }
    }

    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// Whether its seed reads from the user's disk.
    pub fn names_folders(&self) -> bool {
        let refuse = |_: &str| Err(String::new());
        let Source::Custom(seed) = &self.seed else { return false };
        let mut places = self.service.seed_folders().iter().map(|place| Vec::from_iter(place.split('/')));
        places.any(|place| seed::locate_folders(&mut Value::clone(seed), &place, "", &refuse).is_err())
    }

    /// A built-in seed's name, a file's path, or `custom`.
    pub fn seed_name(&self) -> String {
        match (&self.seed, &self.file) {
            (Source::BuiltIn { name, .. }, _) => (*name).into(),
            (_, Some(file)) => file.display().to_string(),
            _ => "custom".into(),
        }
    }

    /// None for a built-in one.
    pub fn custom_seed(&self) -> Option<&Value> {
        if let Source::Custom(seed) = &self.seed { Some(seed) } else { None }
    }

    /// False if its seed is `empty` only because none was named.
    pub fn names_seed(&self) -> bool {
        self.names_seed
    }

    /// A fresh clone. The seed's relative dates count back from this moment.
    pub fn start(&self, clock: Clock) -> Instance {
        Instance::new(self.clone(), clock, None)
    }

    pub(crate) fn logins(&self) -> Vec<(&'static str, String)> {
        match &self.seed {
            Source::BuiltIn { .. } => self.service.logins(&Value::Null),
            Source::Custom(seed) => self.service.logins(seed),
        }
    }

    fn document(&self) -> Result<Value, SeedError> {
        match &self.seed {
            Source::BuiltIn { text, .. } => parse_document(text),
            Source::Custom(seed) => Ok(Value::clone(seed)),
        }
    }

    pub(crate) fn boot(&self, now: Timestamp) -> Result<Box<dyn Running>, SeedError> {
        match &self.seed {
            Source::BuiltIn { text, .. } => self.service.boot(&parse_document(text)?, now),
            Source::Custom(seed) => self.service.boot(seed, now),
        }
    }
}

impl fmt::Debug for Blueprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seed = self.seed_name();
        f.debug_struct("Blueprint").field("service", &self.service.name()).field("seed", &seed).finish()
    }
}
