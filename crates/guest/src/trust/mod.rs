//! The files through which runtimes that carry their own list of authorities come to trust the sandbox's. In an image
//! the guest writes them. On the host's root, which is read-only, the backend mounts them.

mod keystore;
mod search;

use std::borrow::Cow;

pub use self::search::{prefixes, search};

/// The system's store: the sandbox's own authority, and then the host's.
pub const STORE: &str = "/etc/ssl/certs/ca-certificates.crt";
/// Where other distributions' programs look for it.
pub const OTHER_STORES: &[&str] = &[
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/pki/tls/cert.pem",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];
/// The sandbox's own authority alone. `hook.py` names it too.
pub const OWN_AUTHORITY: &str = "/etc/soundstage/authority.crt";

const BEGIN: &str = "-----BEGIN CERTIFICATE-----";
const END: &str = "-----END CERTIFICATE-----\n";

/// What takes the place of a runtime's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Replacement {
    /// A copy of [`STORE`].
    Bundle,
    /// Java's `cacerts`.
    Keystore,
    /// Python's `urllib/__init__.py`.
    PythonHook,
}

impl Replacement {
    /// `authorities` is what [`STORE`] holds.
    pub fn content(self, authorities: &[u8]) -> Cow<'_, [u8]> {
        match self {
            Self::Bundle => authorities.into(),
            Self::Keystore => keystore::of(&String::from_utf8_lossy(authorities)).into(),
            Self::PythonHook => include_bytes!("hook.py").into(),
        }
    }
}

/// What [`OWN_AUTHORITY`] holds. A sandbox without a gateway has none.
pub fn own_authority(authorities: &[u8]) -> Option<&[u8]> {
    authorities.windows(END.len()).position(|text| text == END.as_bytes()).map(|end| &authorities[..end + END.len()])
}
