//! `ls`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Named;
use super::protocol::{Reply, Request};
use super::record::Record;
use crate::backend::Backend;
use crate::{Error, Name, Port, State};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Listed {
    /// On a daemon.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<Name>,
    pub name: Name,
    /// `running`, `paused`, `stopped` or `broken`.
    pub state: String,
    /// Why it is broken.
    pub problem: Option<String>,
    pub backend: Option<String>,
    pub image: Option<String>,
    pub workspace: Option<PathBuf>,
    pub cow: bool,
    pub clones: Vec<String>,
    pub ports: Vec<Port>,
    pub snapshots: Vec<Name>,
    #[schemars(with = "Option<String>")]
    pub created: Option<jiff::Timestamp>,
    /// Its keeper's.
    pub pid: Option<u32>,
}

/// By name.
pub async fn list(state: &State) -> Vec<Listed> {
    let mut all = Vec::new();
    for named in Named::all(state, &[]) {
        all.extend(named.listed().await);
    }
    all
}

impl Named {
    /// None if it does not exist.
    pub async fn listed(&self) -> Option<Listed> {
        let mut listed = Listed {
            id: None,
            name: self.name.clone(),
            state: "stopped".into(),
            problem: None,
            backend: None,
            image: None,
            workspace: None,
            cow: false,
            clones: Vec::new(),
            ports: Vec::new(),
            snapshots: self.snapshots(),
            created: None,
            pid: None,
        };
        match describe(self, &mut listed).await {
            Ok(()) => {}
            Err(Error::NoSuchSandbox(_)) => return None,
            Err(error) => (listed.state, listed.problem) = ("broken".into(), Some(error.to_string())),
        }
        Some(listed)
    }
}

async fn describe(named: &Named, listed: &mut Listed) -> Result<(), Error> {
    let Record { options, created, clones, .. } = named.record()?;
    let dockerfile = options.dockerfile.as_ref().map(|path| path.display().to_string());
    listed.image = options.image.as_ref().map(ToString::to_string).or(dockerfile);
    (listed.backend, listed.workspace) =
        (options.backend.as_ref().map(|backend| backend.name().into()), options.workspace().map(Into::into));
    (listed.cow, listed.clones, listed.created) = (options.is_layered(), clones.into_keys().collect(), Some(created));
    listed.ports = options.ports;
    if let Some(mut keeper) = named.connect().await?
        && let Ok(Reply::Status { is_paused, ports, pid }) = keeper.ask(&Request::Status).await
    {
        (listed.state, listed.ports, listed.pid) =
            (if is_paused { "paused" } else { "running" }.into(), ports, Some(pid));
    }
    Ok(())
}

/// A sandbox that needs the image with this id.
pub fn user_of_image(state: &State, id: &str) -> Option<String> {
    let uses_it = |record: Record| matches!(record.options.backend, Some(Backend::Native(Some(image))) if image == id);
    Named::all(state, &[]).find(|named| named.record().is_ok_and(uses_it)).map(|named| named.name.to_string())
}
