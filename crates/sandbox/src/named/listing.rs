//! `ls`.

use std::path::PathBuf;

use serde::Serialize;

use super::Named;
use super::protocol::{Reply, Request};
use super::record::Record;
use super::snapshot::names_in;
use crate::backend::Backend;
use crate::state::SANDBOXES;
use crate::{Error, Name, Port, State};

#[derive(Serialize)]
pub struct Listed {
    pub name: Name,
    /// `running`, `paused`, `stopped` or `broken`.
    pub state: &'static str,
    /// Why it is broken.
    pub problem: Option<String>,
    pub backend: Option<&'static str>,
    pub image: Option<String>,
    pub workspace: Option<PathBuf>,
    pub cow: bool,
    pub clones: Vec<String>,
    pub ports: Vec<Port>,
    pub snapshots: Vec<Name>,
    pub created: Option<jiff::Timestamp>,
    /// Its keeper's.
    pub pid: Option<u32>,
}

/// By name.
pub async fn list(state: &State) -> Vec<Listed> {
    let mut all = Vec::new();
    for named in each(state) {
        let mut listed = Listed {
            name: named.name.clone(),
            state: "stopped",
            problem: None,
            backend: None,
            image: None,
            workspace: None,
            cow: false,
            clones: Vec::new(),
            ports: Vec::new(),
            snapshots: named.snapshots(),
            created: None,
            pid: None,
        };
        match describe(&named, &mut listed).await {
            Ok(()) => {}
            Err(Error::NoSuchSandbox(_)) => continue,
            Err(error) => (listed.state, listed.problem) = ("broken", Some(error.to_string())),
        }
        all.push(listed);
    }
    all
}

async fn describe(named: &Named, listed: &mut Listed) -> Result<(), Error> {
    let Record { options, created, clones, .. } = named.record()?;
    let dockerfile = options.dockerfile.as_ref().map(|path| path.display().to_string());
    listed.image = options.image.as_ref().map(ToString::to_string).or(dockerfile);
    (listed.backend, listed.workspace) =
        (options.backend.as_ref().map(Backend::name), options.workspace().map(Into::into));
    (listed.cow, listed.clones, listed.created) = (options.is_layered(), clones.into_keys().collect(), Some(created));
    listed.ports = options.ports;
    if let Some(mut keeper) = named.connect().await?
        && let Ok(Reply::Status { is_paused, ports, pid }) = keeper.ask(&Request::Status).await
    {
        (listed.state, listed.ports, listed.pid) = (if is_paused { "paused" } else { "running" }, ports, Some(pid));
    }
    Ok(())
}

/// A sandbox that needs the image with this id.
pub fn user_of_image(state: &State, id: &str) -> Option<String> {
    let uses_it = |record: Record| matches!(record.options.backend, Some(Backend::Native(Some(image))) if image == id);
    each(state).find(|named| named.record().is_ok_and(uses_it)).map(|named| named.name.to_string())
}

fn each(state: &State) -> impl Iterator<Item = Named> {
    names_in(&state.folder().join(SANDBOXES)).into_iter().map(|name| Named::new(name, state.clone(), &[]))
}
