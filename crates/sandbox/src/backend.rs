//! Chooses the backend, gets its image, and starts the guest on it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use soundstage_backend::docker::{DEFAULT_IMAGE, Docker};
use soundstage_backend::kubernetes::Kubernetes;
use soundstage_backend::{Limits, Spec, Started, local, native};
use soundstage_engine::Endpoint;
use soundstage_image::{Image, Login, Logins, Progress, Source};

use crate::dotenv::Cover;
use crate::profile::Furniture;
use crate::state::make_private;
use crate::{Choice, Error, Options};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Backend {
    /// With the id of its image.
    Native(Option<String>),
    Docker(Docker),
    Kubernetes(Box<Kubernetes>),
    Local,
}

impl Backend {
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Native(_) => "native",
            Self::Docker(_) => "docker",
            Self::Kubernetes(_) => "kubernetes",
            Self::Local => "local",
        }
    }
}

pub(crate) type Watcher<'a> = &'a mut dyn FnMut(Progress);

impl Options {
    /// Does what may be slow and is needed only once: it settles `auto`, and pulls or builds the image.
    pub fn prepare(&mut self, progress: Watcher<'_>) -> Result<(), Error> {
        let backend = match self.choice {
            _ if self.backend.is_some() || self.order.is_some() => return Ok(()),
            Choice::Local => Backend::Local,
            Choice::Kubernetes => self.on_kubernetes()?,
            Choice::Auto if self.dockerfile.is_none() => match self.try_native() {
                Err(error) if error.is_forbidden() => return self.fall_back(error, progress),
                _ => self.on_native(progress)?,
            },
            Choice::Native => self.on_native(progress)?,
            Choice::Auto | Choice::Docker => self.on_docker(Docker::find(Endpoint::of_user()?)?, progress)?,
        };
        self.backend = Some(backend);
        Ok(())
    }

    /// For `auto`, once `native` has been refused.
    pub(crate) fn fall_back(&mut self, refusal: Error, progress: Watcher<'_>) -> Result<(), Error> {
        let docker = match Endpoint::of_user().map_err(Into::into).and_then(Docker::find) {
            Ok(docker) => docker,
            Err(docker) => {
                let remedies = [refusal.hint(), docker.hint()].map(Option::unwrap_or_default);
                let remedies = format!("{}\nOr, for Docker: {}", remedies[0], remedies[1]);
                return Err(Error::NoBackend { native: refusal.to_string(), docker: docker.to_string(), remedies });
            }
        };
        self.notices
            .push(format!("{refusal}. So the backend is `docker`; `soundstage doctor` says how to get `native`"));
        self.backend = Some(self.on_docker(docker, progress)?);
        Ok(())
    }

    /// What `auto` has come to, once it is prepared.
    pub fn chosen(&self) -> Choice {
        match self.backend {
            Some(Backend::Native(_)) => Choice::Native,
            Some(Backend::Docker(_)) => Choice::Docker,
            Some(Backend::Kubernetes(_) | Backend::Local) | None => self.choice,
        }
    }

    pub(crate) fn docker(&self) -> Option<&Docker> {
        if let Some(Backend::Docker(docker)) = &self.backend { Some(docker) } else { None }
    }

    /// Whether the backend can mount nothing of this machine's.
    pub(crate) fn is_distant(&self) -> bool {
        self.kubernetes().is_some() || self.docker().is_some_and(|docker| !docker.is_local)
    }

    fn try_native(&self) -> Result<(), Error> {
        let guest = self.state.guest();
        let spec = Spec {
            host: &self.host,
            guest: guest.as_deref(),
            workspace: None,
            workspace_alias: None,
            copy_on_write: false,
            volumes: &[],
            kept: &[],
            installed: &[],
            folder: None,
            lasting: false,
            hidden: &[],
            pinned: &[],
            anchored: &[],
            masks: &[],
            authorities: &[],
            limits: &Limits::default(),
        };
        Ok(native::start(&spec, None).map(drop)?)
    }

    fn on_native(&mut self, progress: Watcher<'_>) -> Result<Backend, Error> {
        let obtain = |source| self.state.images().obtain(source, &Logins::of_user(), progress);
        let image = self.image.as_ref().map(obtain).transpose()?;
        if image.is_some() && !native::has_several_users() {
            let notice = "you have no subordinate ids, so root is the only user in the image and some packages will not \
                          install; `soundstage doctor` says how to get them";
            self.notices.push(notice.into());
        }
        Ok(Backend::Native(image.map(|image| image.id)))
    }

    fn on_docker(&mut self, mut docker: Docker, progress: Watcher<'_>) -> Result<Backend, Error> {
        self.runtime.as_ref().map_or(Ok(()), |runtime| docker.use_runtime(runtime))?;
        if let Some(volume) = self.volumes.first().filter(|_| !docker.is_local) {
            let (engine, path) = (&docker.endpoint, volume.host.display());
            return Err(Error::Invalid(format!(
                "the engine at {engine} is remote, so it cannot mount {path}; use `cp`"
            )));
        }
        if !docker.is_local && self.has_profile() {
            let engine = &docker.endpoint;
            return Err(Error::Invalid(format!(
                "the engine at {engine} is remote, so it cannot mount a profile's home"
            )));
        }
        if !docker.is_local && self.image.is_none() && self.dockerfile.is_none() {
            self.notices.push(format!("the engine is remote and no image is named, so the image is {DEFAULT_IMAGE}"));
            self.image = DEFAULT_IMAGE.parse().ok();
        }
        let logins = Logins::of_user();
        let login = |registry: &str| Ok::<_, Error>(logins.find(registry)?.map(for_the_engine));
        let mut relay = |soundstage_engine::Progress { step, done, total }| progress(Progress { step, done, total });
        match (&self.image, &self.dockerfile) {
            (Some(Source::Registry(reference)), _) => {
                let name = reference.to_string();
                if !docker.use_image(&name)? {
                    match self.state.images().cached(reference)? {
                        Some(image) => docker.adopt(&image.id, &image.root, &image.env)?,
                        None => docker
                            .pull(&name, login(reference.registry())?.as_ref(), &mut relay)
                            .map_err(|error| Error::Invalid(format!("cannot get the image {name}: {error}")))?,
                    }
                }
            }
            (Some(path), _) => {
                let image = self.state.images().obtain(path, &logins, progress)?;
                docker.adopt(&image.id, &image.root, &image.env)?;
            }
            (None, Some(dockerfile)) => {
                // A helper that is locked must not stop a build that needs no login.
                let with_login = |registry: String| login(&registry).ok().flatten().map(|login| (registry, login));
                let logins: Vec<_> = logins.registries().into_iter().filter_map(with_login).collect();
                let left_out = [self.out_of_sight(), Cover::withheld(self, None)?].concat();
                docker.build(dockerfile, &left_out, &logins, &mut relay)?;
            }
            (None, None) => {}
        }
        Ok(Backend::Docker(docker))
    }

    /// Canonical. What holds a mount is left out, since that would hide the mount.
    pub(crate) fn out_of_sight(&self) -> Vec<PathBuf> {
        let paths = self.hidden.iter().chain(&self.own_paths).filter_map(|path| path.canonicalize().ok());
        let holds_the_workspace =
            |path: &PathBuf| self.workspace().is_some_and(|workspace| workspace.starts_with(path));
        Vec::from_iter(paths.filter(|path| !holds_the_workspace(path)).collect::<BTreeSet<_>>())
    }

    /// The image is held for as long as the sandbox runs, so that nobody removes it.
    pub(crate) fn start_guest(
        &self,
        folder: Option<&Path>,
        lasting: bool,
        authorities: &[u8],
        cover: &Cover,
        furniture: &Furniture,
    ) -> Result<(Started, Option<Image>), Error> {
        for mount in self.mounts() {
            // The workload of an earlier start may have put a link there.
            match mount.host.canonicalize() {
                Ok(real) if real == mount.host => {}
                Ok(_) => {
                    return Err(Error::Invalid(format!(
                        "{} now leads through a link, so it is not mounted",
                        mount.host.display()
                    )));
                }
                Err(source) => return Err(Error::MountGone { path: mount.host.clone(), source }),
            }
        }
        let guest = matches!(self.backend, Some(Backend::Native(_)) | None).then(|| self.state.guest()).flatten();
        // Made now, or they would not be hidden: the workload could make them, and we would then obey what it wrote.
        let writable = self.writable();
        for path in self.own_paths.iter().filter(|path| !path.exists()) {
            let is_in_use = path.ends_with(self.state.folder().file_name().unwrap_or_default());
            if writable.iter().any(|mount| path.starts_with(mount))
                || is_in_use && self.mounts().any(|mount| path.starts_with(&mount.host))
            {
                make_private(path).map_err(|source| Error::State { path: path.clone(), source })?;
            }
        }
        let mut hidden = [self.out_of_sight(), cover.hidden.clone()].concat();
        hidden.sort();
        hidden.dedup();
        let spec = Spec {
            host: &self.host,
            guest: guest.as_deref(),
            workspace: self.workspace.as_ref(),
            workspace_alias: self.workspace_alias.as_deref(),
            copy_on_write: self.is_layered(),
            volumes: &self.volumes,
            kept: &furniture.kept,
            installed: &furniture.installed,
            folder,
            lasting,
            hidden: &hidden,
            pinned: &self.own_paths,
            anchored: &cover.hidden,
            masks: &cover.masks,
            authorities,
            limits: &self.limits,
        };
        Ok(match &self.backend {
            Some(Backend::Docker(docker)) => (docker.start(&spec)?, None),
            Some(Backend::Kubernetes(cluster)) => {
                (cluster.start(&spec, self.keeps(), self.disk, &self.state.of_a_daemon())?, None)
            }
            Some(Backend::Local) => (local::start(&spec)?, None),
            Some(Backend::Native(Some(id))) => {
                let image = self.state.images().by_id(id)?;
                (native::start(&spec, Some(native::Image { root: &image.root, env: &image.env }))?, Some(image))
            }
            Some(Backend::Native(None)) | None => (native::start(&spec, None)?, None),
        })
    }

    /// If not, its private files are in memory.
    pub(crate) fn needs_a_folder(&self) -> bool {
        self.copy_on_write || self.disk.is_some() || !matches!(self.backend, Some(Backend::Native(None)) | None)
    }
}

fn for_the_engine(Login { username, secret, is_identity_token }: Login) -> soundstage_engine::Login {
    soundstage_engine::Login { username, secret, is_identity_token }
}
