//! What the client's machine has of a daemon's sandbox: the options that it was made with, and the baseline of the
//! workspace that was copied in. It is laid out as a named sandbox's folder is, and holds the files only in passing.

use std::fs;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use rustix::process::{getegid, geteuid};
use soundstage_backend::{LAYER, PRIVATE, trees};
use soundstage_kit::Clock;
use soundstage_tree::{Place, pack};
use soundstage_wire::tool::Tool;
use soundstage_workspace::{Layer, Recipe};

use super::Remote;
use crate::dotenv::{self, Cover, Dotenvs};
use crate::files::{Blocking, read_from, with_skipped, write_to};
use crate::named::Record;
use crate::secrets::Keys;
use crate::state::{REMOTE, make_private};
use crate::{Error, Name, Options, Sandbox, State};

const SNAPSHOTS: &str = "snapshots";

pub(super) struct Mirror {
    pub(super) folder: PathBuf,
    state: State,
}

impl Mirror {
    /// Each daemon has a folder of its own, so that one cannot claim the id of another's sandbox.
    pub(super) fn shelf(state: &State, remote: &Remote) -> PathBuf {
        state.folder().join(REMOTE).join(String::from_iter(form_urlencoded::byte_serialize(remote.0.url.as_bytes())))
    }

    pub(super) fn of(state: &State, remote: &Remote, id: &Name) -> Self {
        Self { folder: Self::shelf(state, remote).join(id), state: state.clone() }
    }

    /// None if the sandbox was made elsewhere.
    pub(super) fn record(&self) -> Result<Option<Record>, Error> {
        Record::read(&self.folder, &self.state)
    }

    pub(super) fn layer(&self) -> Result<Option<Layer>, Error> {
        Ok(Layer::open(&self.folder.join(PRIVATE).join(LAYER))?)
    }

    /// Takes over the private files of `draft`.
    pub(super) fn establish(&self, draft: &Path, options: &Options) -> Result<(), Error> {
        let make = || {
            make_private(&draft.join(PRIVATE)).and_then(|()| make_private(&self.folder))?;
            fs::rename(draft.join(PRIVATE), self.folder.join(PRIVATE))?;
            Record::new(options.clone()).write(&self.folder)
        };
        make().map_err(self.failed())
    }

    pub(super) fn snapshot(&self, tag: &Name) -> Result<(), Error> {
        self.copy(&self.folder.join(PRIVATE), &self.folder.join(SNAPSHOTS).join(tag))
    }

    pub(super) fn restore(&self, tag: &Name) -> Result<(), Error> {
        self.copy(&self.folder.join(SNAPSHOTS).join(tag), &self.folder.join(PRIVATE))
    }

    pub(super) fn fork(&self, new: &Self) -> Result<(), Error> {
        let Some(record) = self.record()? else { return Ok(()) };
        self.copy(&self.folder.join(PRIVATE), &new.folder.join(PRIVATE))?;
        record.write(&new.folder).map_err(new.failed())
    }

    pub(super) fn forget_snapshot(&self, tag: &Name) -> Result<(), Error> {
        trees::remove(&self.folder.join(SNAPSHOTS).join(tag)).map_err(self.failed())
    }

    pub(super) fn forget(&self) -> Result<(), Error> {
        trees::remove(&self.folder).map_err(self.failed())
    }

    /// Only one `diff` or `apply` at a time may fill the layer.
    pub(super) fn lock(&self) -> Result<fs::File, Error> {
        fs::File::open(&self.folder).and_then(|folder| folder.lock().map(|()| folder)).map_err(self.failed())
    }

    /// It does nothing where there is nothing to copy.
    fn copy(&self, from: &Path, to: &Path) -> Result<(), Error> {
        let copy = || {
            let _lock = fs::File::open(&self.folder).and_then(|folder| folder.lock().map(|()| folder))?;
            make_private(to.parent().unwrap_or(to)).and_then(|()| trees::remove(to))?;
            trees::copy(from, to)
        };
        if from.exists() { copy().map_err(self.failed()) } else { Ok(()) }
    }

    fn failed(&self) -> impl Fn(io::Error) -> Error {
        |source| Error::State { path: self.folder.clone(), source }
    }
}

/// Copies the workspace into `folder`, less what is hidden and with its masks. Gives the notices too.
pub(super) fn copy_workspace(options: &Options, folder: &Path, lasting: bool) -> Result<(Layer, Vec<String>), Error> {
    let clones = Vec::from_iter(options.clones.iter().map(|blueprint| blueprint.start(Clock::wall())));
    let dotenvs = Dotenvs::find(options, None);
    let keys = Keys::gather(options, &dotenvs, &clones);
    let cover = Cover::plan(options, &dotenvs, &mut |name, value| dotenv::given(options, &keys, &clones, name, value))?;
    cover.remember(options, folder)?;
    let private = folder.join(PRIVATE);
    make_private(&private).map_err(|source| Error::State { path: private.clone(), source })?;
    let layer = Layer::copy(&Recipe {
        folder: &private.join(LAYER),
        base: options.workspace(),
        hidden: &[options.out_of_sight(), cover.hidden].concat(),
        masks: &cover.masks,
        owner: (geteuid().as_raw(), getegid().as_raw()),
        lasting,
    })?;
    Ok((layer, cover.notices))
}

/// The files are the sandbox's from now on.
pub(super) fn empty(layer: &Layer) -> Result<(), Error> {
    let upper = layer.upper();
    trees::remove(&upper).and_then(|()| fs::create_dir(&upper)).map_err(|source| Error::State { path: upper, source })
}

impl Sandbox {
    pub(super) async fn send_workspace(&self, layer: &Layer) -> Result<(), Error> {
        let (upper, tool) = (layer.upper(), Tool::Unpack { path: self.directory().into(), name: Some(".".into()) });
        let send = async move |stdin, _| {
            write_to(stdin, move |to| pack(&Place::source(&upper, None)?, LAYER.as_ref(), (0, 0), &[], to)).await
        };
        self.with_tool(tool, "copy the workspace to the daemon", send).await.map(drop)
    }

    /// Fills the layer with the workspace as the sandbox has it now.
    pub(super) async fn fetch_workspace(&self, layer: &Layer) -> Result<Vec<String>, Error> {
        let upper = layer.upper();
        let take = move |tar: &mut BufReader<Blocking>| trees::replace_from_tar(&upper, tar);
        let tool = Tool::Pack { path: self.directory().join(".").into(), name: LAYER.into() };
        let receive = async move |_, stdout| read_from(stdout, take).await;
        self.with_tool(tool, "fetch the workspace from the daemon", receive).await.map(with_skipped)
    }
}
