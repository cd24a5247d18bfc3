//! Gives a sandbox a pod with its files in it, and deals with the pod of an earlier start.

use std::fs::File;
use std::io::Read;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rustix::process::{getegid, geteuid};
use soundstage_cluster::Client;
use soundstage_wire::message::{Rights, Setup};
use soundstage_wire::pod::Claim;
use soundstage_wire::resume::Resumable;
use soundstage_workspace::Layer;

use super::files::{Copies, Inside, Record};
use super::launch::{new_name, patiently};
use super::link::{Connection, Link};
use super::manifest::HOME;
use super::pod::Pod;
use super::status::Fate;
use super::{BACKGROUND, Kubernetes, failed, pool, wait};
use crate::{During, EMPTY_WORKSPACE, Error, LAYER, PRIVATE, Spec, Started, image, trees};

const ORPHAN_TIMEOUT: Duration = Duration::from_secs(120);
/// A named sandbox's pod may have the only copy of a day's work.
const NAMED_ORPHAN_TIMEOUT: Duration = Duration::from_secs(3600);
const UNLIMITED: &str = "a pod has no limit on processes but the node's `podPidsLimit`; --pids none silences this";
const UNVERIFIED: &str = "the kubeconfig does not check who the cluster is, so others on the way can read the sandbox";

/// What comes back from the pod when it ends.
#[derive(Clone, Copy, PartialEq)]
pub enum Keeps {
    Nothing,
    Workspace,
    /// Also the home folder and `/tmp`, for a named sandbox.
    Everything,
}

impl Kubernetes {
    /// `pool` is the folder of a daemon that may have a pod ready.
    pub fn start(&self, spec: &Spec<'_>, keeps: Keeps, disk: Option<u64>, pool: &Path) -> Result<Started, Error> {
        let (client, folder) = (Client::new(&self.access)?, spec.own_folder()?);
        let mut notices = Vec::from_iter((!client.is_verified()).then(|| UNVERIFIED.to_owned()));
        notices.extend(self.retire(&client, folder)?);
        let layer = spec.copied_workspace((geteuid().as_raw(), getegid().as_raw()))?;
        let copies = Copies { workspace: layer.as_ref().map(Layer::upper), others: Copies::others_in(folder) };
        let storage = disk.map(|limit| trees::measure(&folder.join(PRIVATE)).map(|first| (limit, first)));
        let manifest = self.manifest(spec.limits, storage.transpose().during("measure the workspace")?)?;
        let (name, connection) = wait(async {
            if let Some(warm) = pool::borrow(pool, self, &manifest).await {
                return Ok(warm);
            }
            let name = new_name();
            self.launch(&client, &name, &manifest).await.map(|connection| (name, connection))
        })?;

        let (user, id) = self.placement.user();
        let mut setup = Setup { rights: Rights::NeverHad, sees_cgroup: true, ..Setup::default() };
        image::furnish(&mut setup, spec, &connection.greeting.env);
        let env = image::variables(&connection.greeting.env, (user, id, HOME.as_ref()), true);
        let usual = if keeps == Keeps::Everything { NAMED_ORPHAN_TIMEOUT } else { ORPHAN_TIMEOUT };
        let inside = Inside { client, pod: name };
        let (stream, mut pod) = claim(inside, connection, self.placement.orphan_timeout.unwrap_or(usual))?;
        // Until it has all its files, nothing may be saved from it.
        pod.inside.fill(&copies)?;
        if keeps == Keeps::Everything {
            Record { pod: pod.inside.pod.clone(), fate: None }.write(folder)?;
            pod.folder = Some(folder.into());
        }
        pod.copies = match keeps {
            Keeps::Nothing => Copies::default(),
            Keeps::Workspace => Copies { others: None, ..copies },
            Keeps::Everything => copies,
        };
        let (directory, unlimited) = (EMPTY_WORKSPACE.into(), spec.limits.pids.map(|_| UNLIMITED.into()));
        Ok(Started { stream, door: None, machine: Box::new(pod), setup, layer, directory, env, notices, unlimited })
    }

    /// Brings the folder of a named sandbox up to date with its pod, if it has one. The sandbox must be frozen, or have
    /// no keeper. If the pod has gone with newer files, that is an error once.
    pub fn fetch(&self, folder: &Path, has_keeper: bool) -> Result<(), Error> {
        let lost = save(&Client::new(&self.access)?, folder, !has_keeper)?;
        lost.map_or(Ok(()), |lost| Err(failed(format!("{lost}; try again to go on with those"))))
    }

    /// Forgets a named sandbox's pod, so that nothing more is saved from it. What it returns deletes the pod.
    pub fn disown(&self, folder: &Path) -> impl FnOnce() -> Result<(), Error> + use<> {
        let (record, access) = (Record::read(folder).ok().flatten(), self.access.clone());
        Record::remove(folder);
        move || record.map_or(Ok(()), |Record { pod, .. }| Ok(wait(Client::new(&access)?.delete(&pod))?))
    }

    /// Saves the files of a pod whose keeper was killed, and deletes it. Returns a notice if they are lost.
    fn retire(&self, client: &Client, folder: &Path) -> Result<Option<String>, Error> {
        let lost = save(client, folder, true)?;
        if let Some(Record { pod, .. }) = Record::read(folder)? {
            Record::remove(folder);
            wait(patiently(|| client.delete(&pod)))?;
        }
        Ok(lost)
    }
}

/// Returns a notice if the pod's files are lost.
fn save(client: &Client, folder: &Path, freezes: bool) -> Result<Option<String>, Error> {
    let Some(Record { pod, fate }) = Record::read(folder)? else { return Ok(None) };
    let ask = || Ok::<_, Error>(wait(Fate::ask(client, &pod))?.map(|fate| fate.words));
    let fate = match fate.map_or_else(ask, |fate| Ok(Some(fate)))? {
        Some(fate) => fate,
        None => {
            let workspace = Layer::open(&folder.join(PRIVATE).join(LAYER))?.map(|layer| layer.upper());
            let inside = Inside { client: client.clone(), pod: pod.clone() };
            match inside.save(&Copies { workspace, others: Copies::others_in(folder) }, freezes) {
                Ok(()) => return Ok(None),
                Err(error) => ask()?.ok_or(error)?,
            }
        }
    };
    Record::remove(folder);
    let _ = wait(client.delete(&pod));
    Ok(Some(format!("the pod {pod} {fate}. The sandbox's files are as they were when they were last fetched from it")))
}

/// Starts to carry the guest's stream.
fn claim(inside: Inside, connection: Connection, patience: Duration) -> Result<(UnixStream, Pod), Error> {
    let prepare = || {
        let ((stream, ours), mut key) = (UnixStream::pair()?, [0; 16]);
        File::open("/dev/urandom")?.read_exact(&mut key)?;
        let _runtime = BACKGROUND.enter();
        let ours = ours.set_nonblocking(true).and_then(|()| tokio::net::UnixStream::from_std(ours))?;
        std::io::Result::Ok((stream.try_clone()?, stream, Resumable::new(ours, patience), key))
    };
    let (given, stream, resumable, key) = prepare().during("make a stream for the guest")?;
    let Inside { client, pod } = inside.clone();
    let (mut link, fate) =
        (Link { client, pod, claim: Claim { key, patience }, stream: resumable }, Arc::new(OnceLock::new()));
    let told = fate.clone();
    let task = BACKGROUND.spawn(async move {
        if let Some(fate) = link.carry(connection).await {
            let _ = told.set(fate);
        }
    });
    let (copies, folder, frozen, size, is_ending, end) = Default::default();
    Ok((given, Pod { inside, stream, link: Some(task).into(), fate, copies, folder, frozen, size, is_ending, end }))
}
