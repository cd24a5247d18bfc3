//! A small blocking client of the Docker Engine API, for Engine 20.10 and later. It knows nothing of sandboxes.
//!
//! An [`Endpoint`] says where the engine is, `transport` makes each kind of endpoint a plain socket, and `http` sends
//! one request on it.

mod attach;
mod build;
mod endpoint;
mod engine;
mod http;
mod images;
mod transport;

use std::fmt::Display;
use std::io;

pub use endpoint::Endpoint;
pub use engine::Engine;
pub use images::{Login, Progress};

/// How many characters of an engine's text are quoted.
const MAX_QUOTE: usize = 1000;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Something that the user wrote or set is wrong.
    #[error("{problem}")]
    Setting { problem: String, remedy: &'static str },
    #[error("cannot reach Docker at {endpoint}: {cause}")]
    Unreachable { endpoint: String, cause: String, remedy: &'static str },
    #[error("Docker says: {message}")]
    Refused { status: u16, message: String },
    /// The engine began a pull, an import or a build, and it went wrong.
    #[error("Docker says: {message}{}", output.iter().map(|line| format!("\n  | {line}")).collect::<String>())]
    Failed { message: String, output: Vec<String> },
    #[error("cannot {step}: {source}")]
    Step { step: String, source: io::Error },
}

impl Error {
    /// What the user can do about it.
    pub fn hint(&self) -> Option<&str> {
        match self {
            Self::Setting { remedy, .. } | Self::Unreachable { remedy, .. } => Some(remedy),
            _ => None,
        }
    }

    /// The HTTP status, if the engine refused the request.
    pub fn status(&self) -> Option<u16> {
        if let Self::Refused { status, .. } = self { Some(*status) } else { None }
    }

    /// The engine's own words, made printable.
    pub fn message(&self) -> Option<&str> {
        if let Self::Refused { message, .. } | Self::Failed { message, .. } = self { Some(message) } else { None }
    }
}

/// Makes text safe as a value in a query.
pub fn escape(text: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte);
    text.bytes().map(|byte| if is_plain(byte) { char::from(byte).into() } else { format!("%{byte:02X}") }).collect()
}

/// One short line that cannot steer a terminal.
fn printable(text: &str) -> String {
    let safe = |char: char| match char {
        '\n' | '\r' | '\t' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ if char.is_control() => char::REPLACEMENT_CHARACTER,
        _ => char,
    };
    text.trim().chars().take(MAX_QUOTE).map(safe).collect()
}

/// Names the step that an I/O error came from.
trait During<T> {
    fn during(self, step: impl Display) -> Result<T, Error>;
}

impl<T, E: Into<io::Error>> During<T> for Result<T, E> {
    fn during(self, step: impl Display) -> Result<T, Error> {
        self.map_err(|source| Error::Step { step: printable(&step.to_string()), source: source.into() })
    }
}

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases: 2000, rng_seed, failure_persistence: None, ..Default::default() }
}
