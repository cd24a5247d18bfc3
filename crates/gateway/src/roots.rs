//! The certificate authorities that the host trusts.

use std::{env, fs};

const STORES: &[&str] = &[
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

/// In PEM. Empty if the host has no store, and then it could not verify anyone either.
pub(crate) fn of_host() -> String {
    let mut stores = env::var_os("SSL_CERT_FILE").into_iter().chain(STORES.iter().map(Into::into));
    let store = stores.find_map(|path| fs::read(path).ok()).unwrap_or_default();
    // Comments may be in any encoding, but the lossy conversion is too slow to use on every store.
    certificates(&str::from_utf8(&store).map_or_else(|_| String::from_utf8_lossy(&store), Into::into))
}

/// A hand-made store may have a private key in it, which must stay outside.
fn certificates(store: &str) -> String {
    const BEGIN: &str = "-----BEGIN CERTIFICATE-----";
    const END: &str = "-----END CERTIFICATE-----";
    let mut kept = String::with_capacity(store.len());
    let mut rest = store;
    while let Some((body, after)) =
        rest.split_once(BEGIN).and_then(|(_, after)| after.split_at_checked(after.find('-')?))
    {
        if after.starts_with(END) {
            kept.extend([BEGIN, body, END, "\n"]);
        }
        rest = after;
    }
    kept
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_certificates_are_taken_from_a_store() {
        let block = |label: &str, body: &str| format!("-----BEGIN {label}-----\n{body}\n-----END {label}-----\n");
        let (one, two) = (block("CERTIFICATE", "b25l"), block("CERTIFICATE", "dHdv"));
        let store = format!("# comment\n{one}{}-----BEGIN CERTIFICATE-----\ncut\n{two}", block("PRIVATE KEY", "a2V5"));
        assert_eq!(super::certificates(&store), one + &two);
    }
}
