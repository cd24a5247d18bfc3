//! The guest's duties in a Kubernetes pod. It starts there with no capabilities, so an init container has already set
//! up its network, and it cannot write to the image unless it is root.

mod connections;
pub(crate) mod trust;

use std::error::Error;
use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rustix::process::Signal;
use soundstage_guest::processes::{self, Process};
use soundstage_tree::{Place, pack_own};
use soundstage_wire::pod::{Duty, FILES_VOLUME};

use crate::network::seal;

pub(crate) fn run(duty: Duty) -> Result<(), Box<dyn Error>> {
    let volume = Path::new(FILES_VOLUME);
    match duty {
        Duty::Install { folders, files } => {
            for (name, mode) in folders {
                fs::create_dir_all(volume.join(&name))?;
                fs::set_permissions(volume.join(&name), Permissions::from_mode(mode))?;
            }
            files.iter().try_for_each(|(name, text)| fs::write(volume.join(name), text))?;
        }
        Duty::Seal => seal::close()?,
        Duty::Serve => crate::on_one_thread(connections::serve())?,
        Duty::Connect => connections::hand_over()?,
        Duty::Freeze => serde_json::to_writer(io::stdout(), &Vec::from_iter(freeze()?.iter().map(|it| it.id)))?,
        Duty::Thaw(ids) => thaw(processes::below(1).into_iter().filter(|process| ids.contains(&process.id))),
        Duty::Save { folder, freezes } => {
            freezes.then(freeze).transpose()?;
            // The standard handle would flush at each newline of a binary file.
            let mut out = BufWriter::with_capacity(128 * 1024, File::from(io::stdout().as_fd().try_clone_to_owned()?));
            pack_own(&Place::source(&volume.join(&folder), None)?, folder.as_ref(), &mut out)?;
            out.flush()?;
        }
    }
    Ok(())
}

/// What the host runs through the API server is not below the guest, and goes on.
fn freeze() -> io::Result<Vec<Process>> {
    let mut stopped = Vec::new();
    processes::stop_all(1, &mut stopped).inspect_err(|_| thaw(stopped.drain(..)))?;
    Ok(stopped)
}

fn thaw(stopped: impl DoubleEndedIterator<Item = Process>) {
    stopped.rev().for_each(|process| process.signal(Signal::CONT));
}
