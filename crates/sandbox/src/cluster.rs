//! What a sandbox's options come to on the `kubernetes` backend, and a daemon's warm pool.

use soundstage_backend::docker::DEFAULT_IMAGE;
use soundstage_backend::kubernetes::{Access, Keeps, Kubernetes, News, Pool, Wanted};
use soundstage_image::Source;

use crate::backend::Backend;
use crate::settings::Cluster;
use crate::{Error, Options, State};

impl Options {
    /// It asks the cluster nothing, since a daemon does this for every sandbox.
    pub(crate) fn on_kubernetes(&mut self) -> Result<Backend, Error> {
        let refuse = |problem: String| Err(Error::Invalid(problem));
        if let Some(volume) = self.volumes.first() {
            let path = volume.host.display();
            return refuse(format!("a pod cannot mount {path} from this machine; put it in the image, or use `cp`"));
        }
        if self.has_profile() {
            return refuse(
                "a pod cannot mount a profile's home; give its hosts and keys with --allow and --secret".into(),
            );
        }
        let image = match (&self.image, &self.dockerfile) {
            (Some(Source::Registry(reference)), _) => reference.to_string(),
            (None, None) => {
                self.notices.push(format!("no image is named, so the pod's is {DEFAULT_IMAGE}"));
                self.image = DEFAULT_IMAGE.parse().ok();
                DEFAULT_IMAGE.into()
            }
            _ => {
                return refuse(
                    "a cluster takes images only from a registry; push this one, and name it with --image".into(),
                );
            }
        };
        let Cluster { kubeconfig, context, namespace, placement, .. } = self.cluster.clone();
        let access = Access::find(kubeconfig.as_deref(), context.as_deref(), namespace.as_deref());
        let access = access.map_err(soundstage_backend::Error::from)?;
        // In the workspace, the workload could read them, or write a plug-in for us to run.
        self.hidden.extend(access.secret_files());
        Ok(Backend::Kubernetes(Box::new(Kubernetes { access, image, runtime_class: self.runtime.clone(), placement })))
    }

    pub(crate) fn kubernetes(&self) -> Option<&Kubernetes> {
        if let Some(Backend::Kubernetes(kubernetes)) = &self.backend { Some(kubernetes) } else { None }
    }

    pub(crate) fn keeps(&self) -> Keeps {
        match () {
            () if self.is_named => Keeps::Everything,
            () if self.is_scored || self.is_copied_unasked() => Keeps::Workspace,
            () => Keeps::Nothing,
        }
    }
}

/// Keeps `size` pods ready for each of these prepared options that is on a cluster.
pub fn warm_pool(
    state: &State,
    all: &[Options],
    size: usize,
    tell: impl Fn(News) + Send + Sync + 'static,
) -> Result<Pool, Error> {
    let wanted = Vec::from_iter(all.iter().filter_map(|options| {
        Some(Wanted { kubernetes: options.kubernetes()?, limits: &options.limits, disk: options.disk })
    }));
    if wanted.is_empty() {
        return Err(Error::Invalid(
            "--warm keeps pods ready, so it needs --backend kubernetes, or a preset with that".into(),
        ));
    }
    Ok(Pool::start(&state.daemon()?, &wanted, size, tell)?)
}
