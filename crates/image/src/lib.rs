//! Pulls and imports container images, and keeps each as one flattened folder. It knows nothing of sandboxes or mounts.

mod digest;
mod error;
mod flatten;
mod import;
mod logins;
mod manifest;
mod progress;
mod pull;
mod reference;
mod registry;
mod source;
mod store;
#[cfg(test)]
mod tests;

use error::During;
pub use error::Error;
pub use logins::{Login, Logins};
pub use progress::Progress;
pub use reference::Reference;
pub use source::Source;
pub use store::{Image, Listed, Store};
