//! Compares options with a sandbox that exists. One that is left out, or that the sandbox already meets, is fine.

use std::fmt::Display;

use soundstage_backend::Mount;

use super::record::Record;
use crate::options::{mounts, ports};
use crate::{Choice, Error, Settings, show_size};

/// The first option that the sandbox does not meet: what was asked for, and what it has.
pub(crate) fn find(given: &Settings, record: &Record) -> Result<Option<(&'static str, String, String)>, Error> {
    let options = &record.options;
    let lower = |value: &dyn std::fmt::Debug| format!("{value:?}").to_lowercase();
    let limit = |limit: Option<soundstage_backend::Limit<u64>>| limit.map(|limit| limit.value);
    let has_all = |wanted: Vec<String>, has: Vec<String>| {
        (wanted.into_iter().find(|one| !has.contains(one)), if has.is_empty() { "none".into() } else { has.join(", ") })
    };

    let names_a_mount = given.workspace.is_some() || given.mount_cwd == Some(true) || given.volumes.is_some();
    // The current folder is a default, and no wish.
    let (workspace, volumes) = match names_a_mount {
        true => mounts(given, &options.host, &mut Vec::new())?,
        false => (None, Vec::new()),
    };
    let workspace = workspace.filter(|workspace| given.workspace.is_some() || workspace.host != workspace.guest);
    let volumes = volumes.iter().chain(given.volumes.iter().flatten()).map(mount).collect();
    let clone = |clone: &soundstage_kit::Blueprint| {
        let (service, had) = (clone.service().name(), record.clones.get(clone.service().name()));
        format!("{service}:{}", had.cloned().filter(|_| !clone.names_seed()).unwrap_or_else(|| clone.seed_name()))
    };

    // A variable may set these for every backend.
    let cluster = options.kubernetes();
    let on_a_cluster = |wanted: &Option<String>| wanted.clone().filter(|_| cluster.is_some());
    let placement = cluster.map(|it| given.cluster.difference(&it.placement)).unwrap_or_default();

    let comparisons = [
        (
            "--backend",
            (
                given
                    .backend
                    .filter(|choice| {
                        *choice != Choice::Auto || options.backend.as_ref().is_some_and(|has| has.name() == "local")
                    })
                    .map(|choice| lower(&choice)),
                or_none(options.backend.as_ref().map(|backend| backend.name())),
            ),
        ),
        ("--runtime", (given.runtime.clone(), or_none(options.runtime.as_ref()))),
        ("--namespace", (on_a_cluster(&given.cluster.namespace), or_none(cluster.map(|it| &it.access.namespace)))),
        ("--kube-context", (on_a_cluster(&given.cluster.context), or_none(cluster.map(|it| &it.access.context)))),
        ("the pod's", placement),
        ("--image", (given.image.as_ref().map(ToString::to_string), or_none(options.image.as_ref()))),
        (
            "--dockerfile",
            (
                given.dockerfile.as_ref().map(|path| path.display().to_string()),
                or_none(options.dockerfile.as_ref().map(|path| path.display())),
            ),
        ),
        ("--workspace", has_all(workspace.iter().map(mount).collect(), options.mounts().map(mount).collect())),
        ("--volume", has_all(volumes, options.mounts().map(mount).collect())),
        ("--cow", (given.cow.map(on_or_off), on_or_off(options.copy_on_write))),
        ("--hide", has_all(given.hide.clone(), options.hide.clone())),
        ("--profile", has_all(texts(given.profiles.clone()), texts(options.outfit.names.clone()))),
        ("--github-repo", has_all(texts(given.github_repos.clone()), texts(options.network.repositories.clone()))),
        ("--net", (given.net.map(|net| lower(&net)), lower(&record.net))),
        ("--allow", has_all(texts(given.allow.clone()), texts(options.network.allow.clone()))),
        ("--deny", has_all(texts(given.deny.clone()), texts(options.network.deny.clone()))),
        ("--route", has_all(texts(given.routes.clone()), texts(options.network.routes.clone()))),
        (
            "--secret",
            has_all(
                texts(given.secrets.clone()),
                options.network.secrets.iter().map(|own| own.grant.to_string()).collect(),
            ),
        ),
        (
            "--clone",
            has_all(
                given.clones.iter().flatten().map(clone).collect(),
                record.clones.iter().map(|(service, seed)| format!("{service}:{seed}")).collect(),
            ),
        ),
        ("--fault", has_all(texts(given.faults.clone()), texts(options.faults.clone()))),
        ("--clock", (given.clock.map(String::from), or_none(options.clock))),
        ("--publish", has_all(texts(ports(given)), texts(options.ports.clone()))),
        ("--memory", (given.memory.map(size), size(limit(options.limits.memory)))),
        ("--cpus", (given.cpus.map(or_none), or_none(options.limits.cpus.map(|limit| limit.value)))),
        ("--pids", (given.pids.map(or_none), or_none(limit(options.limits.pids)))),
        ("--disk", (given.disk.map(size), size(options.disk))),
        ("--idle-timeout", (given.idle_timeout.map(time), time(options.idle_timeout))),
    ];
    let differs = |(flag, (wanted, has)): (_, (Option<String>, String))| {
        Some((flag, wanted.filter(|wanted| *wanted != has)?, has))
    };
    Ok(comparisons.into_iter().find_map(differs))
}

fn mount(Mount { host, guest, writable }: &Mount) -> String {
    format!("{}:{}:{}", host.display(), guest.display(), if *writable { "rw" } else { "ro" })
}

fn size(bytes: Option<u64>) -> String {
    let exact = |bytes: u64| {
        if bytes.is_power_of_two() { show_size(bytes) } else { format!("{}m", bytes as f64 / f64::from(1 << 20)) }
    };
    or_none(bytes.map(exact))
}

fn on_or_off(is_on: bool) -> String {
    if is_on { "on" } else { "off" }.into()
}

fn time(time: Option<std::time::Duration>) -> String {
    or_none(time.map(|time| format!("{time:?}")))
}

fn texts(values: Vec<impl Display>) -> Vec<String> {
    values.iter().map(ToString::to_string).collect()
}

fn or_none(value: Option<impl Display>) -> String {
    value.map_or_else(|| "none".into(), |value| value.to_string())
}
