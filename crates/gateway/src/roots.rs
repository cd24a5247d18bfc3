//! The certificate authorities that the host trusts.

use std::{env, fs};

use memchr::memchr;
use memchr::memmem::Finder;

const STORES: &[&str] = &[
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

/// In PEM. Empty if the host has no store, and then it could not verify anyone either.
pub(crate) fn of_host() -> Vec<u8> {
    let mut stores = env::var_os("SSL_CERT_FILE").into_iter().chain(STORES.iter().map(Into::into));
    stores.find_map(|path| fs::read(path).ok()).map(certificates).unwrap_or_default()
}

/// A hand-made store may have a private key in it, which must stay outside. Every start pays for this, so it works
/// in place.
fn certificates(mut store: Vec<u8>) -> Vec<u8> {
    const BEGIN: &[u8] = b"-----BEGIN CERTIFICATE-----";
    const END: &[u8] = b"-----END CERTIFICATE-----";
    store.push(b'\n');
    let (begin, mut kept, mut read) = (Finder::new(BEGIN), 0, 0);
    while let Some(start) = begin.find(&store[read..]).map(|offset| read + offset) {
        read = start + BEGIN.len();
        let dashes = memchr(b'-', &store[read..]).map(|offset| read + offset);
        if let Some(end) = dashes.filter(|at| store[*at..].starts_with(END)) {
            read = end + END.len() + 1;
            store.copy_within(start..read, kept);
            kept += read - start;
            store[kept - 1] = b'\n';
        }
    }
    store.truncate(kept);
    store
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_certificates_are_taken_from_a_store() {
        let block = |label: &str, body: &str| format!("-----BEGIN {label}-----\n{body}\n-----END {label}-----\n");
        let (one, two, key) =
            (block("CERTIFICATE", "b25l"), block("CERTIFICATE", "dHdv"), block("PRIVATE KEY", "a2V5"));
        let store = format!("# comment\n{one}{key}-----BEGIN CERTIFICATE-----\ncut\n{key}{}", two.trim_end());
        assert_eq!(super::certificates(store.into()), (one + &two).into_bytes());
    }
}
