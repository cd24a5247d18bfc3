//! What an agent may be told about its sandbox. It has no secret, and no path but the sandbox's own.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::backend::Backend;
use crate::sandbox::Holder;
use crate::{Net, Sandbox, model_providers};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Overview {
    /// False on the `local` backend.
    pub is_isolated: bool,
    pub has_image: bool,
    pub directory: PathBuf,
    /// Writes to the working directory reach the host at once.
    pub shares_workspace: bool,
    pub net: Net,
    /// The hosts of its clones and routes.
    pub stand_ins: Vec<String>,
    pub allowed: Vec<String>,
    pub denied: Vec<String>,
}

impl Sandbox {
    pub fn overview(&self) -> Overview {
        if let Holder::Daemon(stay) = &self.holder {
            return stay.overview.clone();
        }
        let (options, network) = (self.options(), &self.options().network);
        let services = options.clones.iter().map(|clone| clone.service()).chain(options.kept_clones.iter().copied());
        let cloned = services.flat_map(|service| service.domains()).map(ToString::to_string);
        let spared = model_providers().filter(|_| network.spares_models).map(String::from);
        Overview {
            is_isolated: !matches!(options.backend, Some(Backend::Local)),
            has_image: options.image.is_some() || options.dockerfile.is_some() || options.is_distant(),
            directory: self.directory().into(),
            shares_workspace: options.workspace.is_some() && !options.is_layered(),
            net: network.net,
            stand_ins: cloned.chain(network.routes.iter().map(|route| route.domain().to_string())).collect(),
            allowed: network.allow.iter().map(ToString::to_string).chain(spared).collect(),
            denied: network.deny.iter().map(ToString::to_string).collect(),
        }
    }
}
