//! TLS with a client certificate, behind a plain socket.

use std::io::{self, BufRead, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::{ClientConfig, ClientConnection, RootCertStore};
use soundstage_https::{Unverified, provider};

use crate::Error;
use crate::endpoint::Tls;

const SYSTEM_STORES: [&str; 3] =
    ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];

pub(super) fn configure(tls: &Tls) -> Result<ClientConfig, Error> {
    let [authority, certificate, key] = ["ca.pem", "cert.pem", "key.pem"].map(|name| tls.folder.join(name));
    let config = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
    let config = config.expect("ring supports the default versions");
    let config = if tls.verify {
        let mut stores = [authority.as_path()].into_iter().chain(SYSTEM_STORES.map(Path::new));
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates(stores.find(|store| store.exists()).unwrap_or(&authority))?);
        config.with_root_certificates(roots)
    } else {
        config.dangerous().with_custom_certificate_verifier(Arc::new(Unverified(provider())))
    };
    if !certificate.exists() && !key.exists() {
        return Ok(config.with_no_client_auth());
    }
    let secret = PrivateKeyDer::from_pem_file(&key).map_err(|error| unusable(&key, error))?;
    config.with_client_auth_cert(certificates(&certificate)?, secret).map_err(|error| unusable(&certificate, error))
}

fn certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>, Error> {
    match CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(found) if found.is_empty() => Err(unusable(file, "it holds no certificate")),
        outcome => outcome.map_err(|error| unusable(file, error)),
    }
}

fn unusable(file: &Path, cause: impl std::fmt::Display) -> Error {
    let remedy = "Docker's certificates are ca.pem, cert.pem and key.pem, in PEM and without a passphrase";
    Error::Setting { problem: format!("cannot use {}: {cause}", file.display()), remedy }
}

/// Shakes hands, and leaves a thread to carry the bytes. It reports the error that ends it, if one does.
pub(super) fn start(
    config: ClientConfig,
    host: String,
    mut tcp: TcpStream,
    patience: Duration,
) -> io::Result<(UnixStream, Receiver<String>)> {
    let name = ServerName::try_from(host).map_err(io::Error::other)?;
    let mut session = ClientConnection::new(config.into(), name).map_err(io::Error::other)?;
    tcp.set_read_timeout(Some(patience))?;
    while session.is_handshaking() {
        session.complete_io(&mut tcp)?;
    }
    let ((socket, plain), (sender, complaint)) = (UnixStream::pair()?, mpsc::channel());
    tcp.set_nonblocking(true)?;
    plain.set_nonblocking(true)?;
    thread::Builder::new()
        .spawn(move || carry(session, &tcp, &plain).map_err(|error| sender.send(error.to_string())))?;
    Ok((socket, complaint))
}

/// Neither direction ever waits for the other.
fn carry(mut session: ClientConnection, mut tcp: &TcpStream, mut plain: &UnixStream) -> io::Result<()> {
    let (mut buffer, mut has_input, mut can_send) = (vec![0; 32 << 10], true, true);
    loop {
        let has_output = loop {
            let mut reader = session.reader();
            let written = match reader.fill_buf() {
                Ok([]) => return Ok(()),
                // HTTP's own framing shows whether anything is missing.
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(()),
                Err(_) => break false,
                Ok(bytes) => unless_blocked(plain.write(bytes))?,
            };
            let Some(length) = written else { break true };
            reader.consume(length);
        };
        let is_sending = can_send && session.wants_write();
        let wants = |read: bool, write: bool| {
            [(read, PollFlags::IN), (write, PollFlags::OUT)]
                .into_iter()
                .filter_map(|(wanted, flag)| wanted.then_some(flag))
                .collect()
        };
        let on_plain: PollFlags = wants(has_input && !is_sending, has_output);
        let on_tcp: PollFlags = wants(!has_output, is_sending);
        // A hang-up is reported even when nothing is asked for, so only a socket whose turn it is may be watched.
        let watched = [(plain.as_fd(), on_plain, !is_sending || has_output), (tcp.as_fd(), on_tcp, !on_tcp.is_empty())];
        let mut watched: Vec<_> =
            watched.iter().filter(|(.., is_due)| *is_due).map(|(fd, flags, _)| PollFd::new(fd, *flags)).collect();
        rustix::io::retry_on_intr(|| poll(&mut watched, None))?;
        if !has_input && !is_sending && watched[0].revents().contains(PollFlags::HUP) {
            return Ok(());
        }

        if has_input && !is_sending {
            match unless_blocked(plain.read(&mut buffer))? {
                Some(0) => {
                    has_input = false;
                    session.send_close_notify();
                }
                Some(length) => session.writer().write_all(&buffer[..length])?,
                None => {}
            }
        }
        // An engine that has stopped reading may still have said why.
        if can_send && session.wants_write() && unless_blocked(session.write_tls(&mut tcp)).is_err() {
            (has_input, can_send) = (false, false);
            plain.shutdown(Shutdown::Read)?;
        }
        if !has_output && unless_blocked(session.read_tls(&mut tcp))?.is_some() {
            session.process_new_packets().map_err(io::Error::other)?;
        }
    }
}

fn unless_blocked(outcome: io::Result<usize>) -> io::Result<Option<usize>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
        outcome => outcome.map(Some),
    }
}
