//! What a caller may ask for. The operator's options are the defaults and the bounds, and these go beyond them.

use std::path::{Component, Path, PathBuf};
use std::str::FromStr;

use soundstage_gateway::{Grant, Rule, Secret};
use soundstage_image::{Reference, Source};
use soundstage_kit::Blueprint;
use soundstage_sandbox::remote::api::{CloneSpec, SecretSpec, Spec};
use soundstage_sandbox::{Choice, Lent, Net, Origin, Services, Settings, State, usual_name};

use crate::problem::{Problem, Result};

/// Of any one list among the options.
const MAX_ITEMS: usize = 1024;
const MAX_ENV: usize = 1024 * 1024;

#[derive(Clone, Default)]
pub struct Permits {
    pub paths: Vec<PathPermit>,
    pub backends: Vec<Choice>,
    /// What `allow` may name, though the network is closed or the host is private.
    pub hosts: Vec<Rule>,
    /// What may be pulled, with the operator's logins.
    pub images: Vec<glob::Pattern>,
    pub publish: bool,
}

/// `DIR[/*][:ro|rw]`: a folder that may be mounted, or each thing in it.
#[derive(Clone, Debug)]
pub struct PathPermit {
    /// Canonical.
    folder: PathBuf,
    is_for_children: bool,
    writable: bool,
}

impl PathPermit {
    /// How far below what it names a canonical path is, if it is there at all.
    fn depth_of(&self, path: &Path) -> Option<usize> {
        path.strip_prefix(&self.folder).ok()?.iter().count().checked_sub(self.is_for_children.into())
    }
}

impl FromStr for PathPermit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (path, writable) =
            text.strip_suffix(":ro").map_or((text.strip_suffix(":rw").unwrap_or(text), true), |it| (it, false));
        let (path, is_for_children) = path.strip_suffix("/*").map_or((path, false), |path| (path, true));
        Ok(Self {
            is_for_children,
            folder: Path::new(path).canonicalize().map_err(|error| format!("cannot use {path}: {error}"))?,
            writable,
        })
    }
}

fn refuse(what: impl std::fmt::Display, flag: &str) -> Problem {
    Problem::forbidden(format!("this daemon does not permit {what}"))
        .with_hint(format!("its operator can, with {flag}"))
}

impl Permits {
    /// The caller's options, and nothing of the daemon's machine that is not permitted.
    pub(crate) fn read(&self, spec: &Spec, base: &Settings, services: Services) -> Result<Settings> {
        let lengths = [spec.env.len(), spec.clones.len(), spec.secrets.len()];
        let lists = [
            ("volumes", &spec.volumes),
            ("hide", &spec.hide),
            ("faults", &spec.faults),
            ("allow", &spec.allow),
            ("deny", &spec.deny),
            ("routes", &spec.routes),
            ("publish", &spec.publish),
        ];
        let count = |list: &Vec<String>| list.iter().map(|item| item.split(',').count()).sum();
        if lists.iter().map(|(_, list)| count(list)).chain(lengths).any(|length| length > MAX_ITEMS) {
            return Err(Problem::invalid(format!("an option has more than {MAX_ITEMS} values")));
        }
        // Before they are parsed, since that would tell whether they exist.
        let image = spec.image.as_deref().filter(|image| matches!(image.trim().parse(), Ok(Source::Path(_))));
        let hosts = spec.volumes.iter().filter_map(|volume| volume.split(':').next());
        for path in hosts.chain(spec.workspace.as_deref()).chain(image).map(Path::new) {
            let is_plain = path.is_absolute() && !path.components().any(|part| part == Component::ParentDir);
            let real = path
                .ancestors()
                .find_map(|above| Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?)));
            if !real.is_some_and(|real| is_plain && self.has_path(&real, false, base)) {
                return Err(refuse(format!("the path {}", path.display()), "--permit-path"));
            }
        }

        let singles = [
            ("backend", &spec.backend),
            ("runtime", &spec.runtime),
            ("image", &spec.image),
            ("workspace", &spec.workspace),
            ("clock", &spec.clock),
            ("net", &spec.net),
            ("memory", &spec.memory),
            ("cpus", &spec.cpus),
            ("pids", &spec.pids),
            ("disk", &spec.disk),
            ("idle_timeout", &spec.idle_timeout),
        ];
        let singles = singles.into_iter().filter_map(|(key, value)| Some((key, value.as_ref()?)));
        let mut own = Settings { cow: spec.cow, ..Settings::default() };
        for (key, value) in
            singles.chain(lists.into_iter().flat_map(|(key, list)| list.iter().map(move |it| (key, it))))
        {
            own.set(key, value.as_ref(), &Origin { name: key, folder: Path::new("/"), services })?;
        }
        own.backend.take_if(|choice| *choice == Choice::Auto);
        own.env = variables(spec)?;
        own.clones = Some(spec.clones.iter().map(|clone| blueprint(clone, services)).collect::<Result<_>>()?);
        own.lent = spec.secrets.iter().map(lent).collect::<Result<_>>()?;
        Ok(own)
    }

    /// Lays the caller's options over the operator's, if they stay within those and the permits.
    pub(crate) fn admit(&self, mut own: Settings, base: &Settings, state: &State) -> Result<Settings> {
        if let Some((key, limit)) = own.loosens(base) {
            let flag = format!("--{}", key.replace('_', "-"));
            return Err(refuse(format!("a `{key}` that is looser than {limit}"), &flag));
        }
        if let Some(backend) = own.backend.filter(|it| base.backend != Some(*it) && !self.backends.contains(it)) {
            return Err(refuse(format!("the backend {backend:?}").to_lowercase(), "--permit-backend"));
        }
        if let Some(runtime) = own.runtime.as_ref().filter(|_| own.runtime != base.runtime) {
            return Err(refuse(format!("the runtime {runtime}"), "--runtime or a --preset"));
        }
        if let Some(route) = own.routes.iter().find(|route| !base.routes.contains(route)) {
            return Err(refuse(format!("the route {route}"), "--route or a --preset"));
        }
        let is_default = |port| base.publish.iter().flatten().any(|it| it == port);
        if let Some(port) = own.publish.iter().flatten().find(|port| !self.publish && !is_default(*port)) {
            let hint = "`soundstage url` reaches any port through the daemon. Its operator can give --permit-publish";
            return Err(refuse(format!("publishing {port} on its own machine"), "").with_hint(hint));
        }
        if own.cow == Some(false) && base.cow == Some(true) {
            return Err(refuse("writes to reach the workspace", "a --preset"));
        }
        self.check_paths(&own, base)?;
        if let Some(Source::Registry(image)) = own.image.as_ref().filter(|_| own.image != base.image) {
            self.check_image(image, state)?;
        }
        own.allow.retain(|rule| !base.allow.contains(rule));
        for rule in &own.allow {
            own.unvouched.extend((!self.vouches_for(rule, base)?).then(|| rule.clone()));
        }

        // These would replace the operator's. A clone may be there to keep the real service out of reach.
        let mut clones = own.clones.take().unwrap_or_default();
        let is_replaced = |clone: &&Blueprint| clones.iter().any(|own| own.service().name() == clone.service().name());
        let kept = Vec::from_iter(base.clones.iter().flatten().filter(|clone| !is_replaced(clone)).cloned());
        clones.extend(kept);
        let volumes = own.volumes.take().into_iter().chain(base.volumes.clone()).flatten().collect();
        let publish = own.publish.take().into_iter().chain(base.publish.clone()).flatten().collect();
        Ok(Settings { clones: Some(clones), volumes: Some(volumes), publish: Some(publish), ..own }.over(base.clone()))
    }

    /// `path` is canonical.
    fn has_path(&self, path: &Path, writable: bool, base: &Settings) -> bool {
        // One sandbox could swap a folder on the way for a link, just as it is mounted in another or is applied to.
        let volumes = base.volumes.iter().flatten().filter(|volume| volume.writable).map(|volume| &volume.host);
        let can_be_swapped = self.paths.iter().any(|permit| permit.writable && permit.depth_of(path) > Some(0))
            || volumes.chain(&base.workspace).any(|folder| path.starts_with(folder) && path != folder);
        let permits = |permit: &PathPermit| permit.depth_of(path).is_some() && (permit.writable || !writable);
        !can_be_swapped && self.paths.iter().any(permits)
            || !writable && base.image == Some(Source::Path(path.into()))
            || !writable && base.volumes.iter().flatten().any(|volume| volume.host == path)
    }

    /// Again, for what will really be mounted: a link may have changed since they were read.
    fn check_paths(&self, own: &Settings, base: &Settings) -> Result<()> {
        let is_default = |volume| base.volumes.iter().flatten().any(|it| it == volume);
        let volumes = own.volumes.iter().flatten().filter(|it| !is_default(*it)).map(|it| (&it.host, it.writable));
        let image = if let Some(Source::Path(path)) = &own.image { Some((path, false)) } else { None };
        let mut paths = volumes.chain(own.workspace.iter().map(|path| (path, true))).chain(image);
        match paths.find(|(path, writable)| !self.has_path(path, *writable, base)) {
            Some((path, true)) => Err(refuse(format!("writing to {}", path.display()), "--permit-path")),
            Some((path, false)) => Err(refuse(format!("the path {}", path.display()), "--permit-path")),
            None => Ok(()),
        }
    }

    fn check_image(&self, image: &Reference, state: &State) -> Result<()> {
        let name = image.to_string();
        // A `*` must not reach across the registry's name, or `ghcr.io*` would match another's.
        let fits = |pattern: &glob::Pattern| {
            let strict = glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
            let untagged =
                name.rsplit_once(':').map_or(name.as_str(), |(untagged, _)| untagged.trim_end_matches("@sha256"));
            pattern.matches_with(&name, strict) || pattern.matches_with(untagged, strict)
        };
        let is_stored = || state.images().cached(image).is_ok_and(|found| found.is_some());
        if self.images.iter().any(fits) || is_stored() {
            return Ok(());
        }
        Err(refuse(format!("the image {name}"), "--permit-image, or `soundstage image pull`"))
    }

    /// Whether the rule may lead to a private address. An error if it may not be had at all.
    fn vouches_for(&self, rule: &Rule, base: &Settings) -> Result<bool> {
        let mut covering = self.hosts.iter().chain(&base.allow).filter(|permit| permit.covers(rule)).peekable();
        let is_permitted = self.hosts.iter().any(|permit| permit.covers(rule));
        let is_reachable = covering.peek().is_some() || base.net.unwrap_or_default() == Net::Open;
        // A wildcard opens nothing private by itself, so neither does a name below it.
        let is_vouched_for = covering.any(|permit| !permit.is_wildcard());
        let widens = base.allow.iter().any(|other| rule.may_widen(other));
        if (is_permitted || is_reachable && !widens) && (is_vouched_for || !rule.is_private()) {
            return Ok(is_vouched_for);
        }
        Err(refuse(format!("reaching {rule}"), "--permit-host"))
    }
}

fn variables(spec: &Spec) -> Result<Vec<(std::ffi::OsString, std::ffi::OsString)>> {
    if spec.env.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>() > MAX_ENV {
        return Err(Problem::invalid("the variables take more than 1 MiB"));
    }
    crate::api::variables(&spec.env)
}

/// A seed is never a path, and names no folder.
fn blueprint(clone: &CloneSpec, services: Services) -> Result<Blueprint> {
    let select = |service: &str, seed| Blueprint::select(services, &usual_name(service), seed);
    let chosen = match clone {
        CloneSpec::BuiltIn(text) => {
            text.split_once(':').map_or_else(|| select(text, None), |(name, seed)| select(name, Some(seed)))
        }
        CloneSpec::Custom { service, seed } => {
            select(service, None).and_then(|empty| Blueprint::from_value(empty.service(), seed.clone()))
        }
    };
    chosen.map_err(|error| Problem::invalid(format!("clones: {error}")))
}

fn lent(SecretSpec { grant, value, fills_a_gap }: &SecretSpec) -> Result<Lent> {
    let invalid = |reason| Problem::invalid(format!("secrets: {reason}"));
    let (grant, value) =
        (grant.parse::<Grant>().map_err(invalid)?, Secret::new(value.expose().as_bytes()).map_err(invalid)?);
    Ok(Lent { grant, value, replaces: !fills_a_gap })
}
