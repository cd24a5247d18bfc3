//! Stands between what a workload writes and the user's own files.

mod audit;
mod census;
mod error;
mod folder;
mod index;
mod layer;
mod quote;
mod stamp;
mod stored;

pub use self::audit::Audit;
pub use self::census::Census;
pub use self::error::Error;
pub use self::index::tracked;
pub use self::layer::{Applied, Change, Changes, Content, Diff, Layer, Mask, Recipe, Status, UPPER, WORK};

/// A user id and a group id.
pub type Owner = (u32, u32);

/// Folders that tools fill. Where there is a budget, they come last.
fn is_bulky<'a>(path: impl IntoIterator<Item = &'a std::ffi::OsStr>) -> bool {
    const NAMES: [&str; 8] = ["node_modules", "target", ".venv", "venv", "__pycache__", ".cache", ".tox", "objects"];
    path.into_iter().any(|name| NAMES.iter().any(|bulky| name == *bulky))
}
