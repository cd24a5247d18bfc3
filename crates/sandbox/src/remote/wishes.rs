//! The user's options as a daemon takes them. What concerns the workspace is not among them: that is copied in.

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::path::Path;

use soundstage_backend::{EMPTY_WORKSPACE, Mount};
use soundstage_kit::Blueprint;

use super::Remote;
use super::api::{CloneSpec, SecretSpec, Spec};
use crate::{Choice, Error, Net, Options, Settings, printable};

/// A daemon, and those of the user's wishes that [`Options`] would blur with defaults.
#[derive(Clone, Debug)]
pub(crate) struct Order {
    pub(crate) remote: Remote,
    spec: Spec,
}

impl Order {
    /// `volumes` are those that are not the workspace.
    pub(crate) fn new(remote: &Remote, settings: &Settings, volumes: &[Mount]) -> Result<Self, Error> {
        settings.check_needs_no_profile()?;
        if settings.dockerfile.is_some() {
            return Err(Error::Invalid(
                "a daemon builds no --dockerfile; push the image, and name it with --image".into(),
            ));
        }
        if settings.cluster.is_from_flags {
            return Err(Error::Invalid(
                "a daemon's operator chooses its cluster and its pods; leave out the Kubernetes options".into(),
            ));
        }
        if let Some(volume) = volumes.iter().find(|volume| volume.guest.starts_with(EMPTY_WORKSPACE)) {
            let path = volume.guest.display();
            return Err(Error::Invalid(format!(
                "on a daemon the workspace is a copy, so nothing can be mounted at {path}"
            )));
        }
        Ok(Self { remote: remote.clone(), spec: expected(settings, volumes) })
    }
}

/// All but variables and secrets.
pub(super) fn expected(settings: &Settings, volumes: &[Mount]) -> Spec {
    let limit = |limit: Option<Option<String>>| limit.map(|limit| limit.unwrap_or_else(|| "none".into()));
    let number = |number: Option<Option<u64>>| limit(number.map(|it| it.map(|it| it.to_string())));
    let volume = |Mount { host, guest, writable }: &Mount| {
        format!("{}:{}:{}", host.display(), guest.display(), if *writable { "rw" } else { "ro" })
    };
    Spec {
        preset: settings.preset.clone(),
        backend: settings.backend.filter(|choice| *choice != Choice::Auto).map(|choice| word(&choice)),
        runtime: settings.runtime.clone(),
        image: settings.image.as_ref().map(ToString::to_string),
        volumes: volumes.iter().map(volume).collect(),
        clones: settings.clones.iter().flatten().map(clone).collect(),
        faults: texts(&settings.faults),
        clock: settings.clock.map(String::from),
        net: settings.net.map(|net| word(&net)),
        allow: texts(&settings.allow),
        deny: texts(&settings.deny),
        routes: texts(&settings.routes),
        publish: texts(&crate::options::ports(settings)),
        memory: number(settings.memory),
        cpus: limit(settings.cpus.map(|it| it.map(|it| it.to_string()))),
        pids: number(settings.pids),
        disk: number(settings.disk),
        idle_timeout: limit(settings.idle_timeout.map(|it| it.map(|it| it.as_secs_f64().to_string()))),
        ..Spec::default()
    }
}

/// With what a scenario has changed since the order was taken.
pub(super) fn complete(Order { spec, .. }: &Order, options: &Options) -> Result<Spec, Error> {
    let network = &options.network;
    let secrets = network.secrets.iter().filter_map(|declared| {
        Some(SecretSpec { grant: declared.grant.to_string(), value: declared.value.clone()?, fills_a_gap: false })
    });
    Ok(Spec {
        env: options.env.iter().map(variable).collect::<Result<_, _>>()?,
        clones: options.clones.iter().map(clone).collect(),
        faults: texts(&options.faults),
        clock: options.clock.map(String::from),
        secrets: secrets.collect(),
        only_models: network.spares_models && network.net == Net::Closed,
        avoid_production: network.avoids_production,
        ..spec.clone()
    })
}

fn variable((name, value): &(OsString, OsString)) -> Result<(String, String), Error> {
    let text = |text: &OsStr| text.to_str().map(String::from);
    let problem = || format!("{} is not in UTF-8, so it cannot be sent to a daemon", Path::new(name).display());
    text(name).zip(text(value)).ok_or_else(|| Error::Invalid(printable(&problem())))
}

fn clone(blueprint: &Blueprint) -> CloneSpec {
    let service = blueprint.service().name();
    match blueprint.custom_seed() {
        Some(seed) => CloneSpec::Custom { service: service.into(), seed: seed.clone() },
        None if blueprint.names_seed() => CloneSpec::BuiltIn(format!("{service}:{}", blueprint.seed_name())),
        None => CloneSpec::BuiltIn(service.into()),
    }
}

fn word(value: &dyn std::fmt::Debug) -> String {
    format!("{value:?}").to_lowercase()
}

fn texts(values: &[impl Display]) -> Vec<String> {
    values.iter().map(ToString::to_string).collect()
}
