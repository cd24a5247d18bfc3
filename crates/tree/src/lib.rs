//! File trees that a workload made, or can still change. They may have any depth and any modes, and a link anywhere.
//! So everything here works from the descriptor of a folder, and follows no link.

mod copy;
mod folder;
mod measure;
mod metered;
mod pack;
mod place;
mod remove;
pub mod text;
mod unpack;

use std::io;
use std::path::Path;

pub use copy::copy;
pub use folder::{Folder, replace_file, save};
pub use measure::measure;
pub use metered::Metered;
pub use pack::{pack, pack_own};
pub use place::{Distrusted, Place, check_links, create, open_file};
pub use remove::remove;
pub use unpack::unpack;

/// Each level of a walk holds a descriptor or two.
const MAX_DEPTH: usize = 256;

fn check_depth(depth: usize) -> io::Result<()> {
    if depth > MAX_DEPTH { Err(io::Error::other(format!("folders are nested over {MAX_DEPTH} deep"))) } else { Ok(()) }
}

/// Names the file that an error is about.
fn at<E: Into<io::Error>>(path: &Path) -> impl Fn(E) -> io::Error {
    move |error| {
        let error = error.into();
        io::Error::new(error.kind(), format!("{}: {error}", path.to_string_lossy().escape_debug()))
    }
}
