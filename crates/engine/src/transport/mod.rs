//! Makes every kind of endpoint a plain socket, which two threads can share and either end can half close.

mod ssh;
mod tls;

use std::io::{self, ErrorKind, Read};
use std::net::TcpStream;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{env, thread};

use crate::endpoint::Address;
use crate::{Endpoint, Error, printable};

/// How long a helper has to say why it ended.
const LAST_WORDS: Duration = Duration::from_secs(2);

pub(crate) struct Connection {
    pub(crate) socket: UnixStream,
    /// From what stands between the socket and the engine: why it ended.
    complaint: Option<Receiver<String>>,
    _ssh: Option<ssh::Process>,
}

impl Connection {
    pub(crate) fn open(endpoint: &Endpoint, patience: Duration) -> Result<Self, Error> {
        let tls = match &endpoint.0 {
            Address::Tcp { tls: Some(files), .. } => Some(tls::configure(files)?),
            _ => None,
        };
        // Neither a name's lookup nor a full queue at a socket takes a deadline, so another thread does the waiting.
        let (address, (sender, outcome)) = (endpoint.0.clone(), mpsc::channel());
        let dialling = thread::Builder::new().spawn(move || drop(sender.send(Self::dial(address, tls, patience))));
        let outcome = dialling.and_then(|_| outcome.recv_timeout(patience).unwrap_or(Err(ErrorKind::TimedOut.into())));
        outcome.map_err(|error| diagnose(endpoint, &error))
    }

    fn dial(address: Address, tls: Option<rustls::ClientConfig>, patience: Duration) -> io::Result<Self> {
        let direct = |socket| Self { socket, complaint: None, _ssh: None };
        match address {
            Address::Unix(path) => UnixStream::connect(path).map(direct),
            Address::Tcp { host, port, .. } => {
                let tcp = TcpStream::connect((host.as_str(), port))?;
                tcp.set_nodelay(true)?;
                rustix::net::sockopt::set_socket_keepalive(&tcp, true)?;
                // All that is asked of it is the same for every stream socket.
                let Some(config) = tls else { return Ok(direct(OwnedFd::from(tcp).into())) };
                let (socket, complaint) = tls::start(config, host, tcp, patience)?;
                Ok(Self { socket, complaint: Some(complaint), _ssh: None })
            }
            Address::Ssh { user, host, port, socket } => ssh::start(user, &host, port, socket),
        }
    }
}

impl Read for Connection {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let outcome = self.socket.read(buffer);
        match outcome.as_ref().map_err(io::Error::kind) {
            Err(ErrorKind::WouldBlock) => Err(ErrorKind::TimedOut.into()),
            Ok(0) | Err(ErrorKind::ConnectionReset) if !buffer.is_empty() => {
                let complaint = self.complaint.take().and_then(|helper| helper.recv_timeout(LAST_WORDS).ok());
                complaint.map_or(outcome, |text| Err(io::Error::other(printable(&text))))
            }
            _ => outcome,
        }
    }
}

/// Turns a failure to get a first answer into its likely cause.
pub(crate) fn diagnose(endpoint: &Endpoint, error: &io::Error) -> Error {
    const START: &str = "Start it, with `sudo systemctl start docker` or Docker Desktop. If it listens elsewhere, as \
                         rootless Docker does, set DOCKER_HOST";
    let said = error.to_string();
    let (cause, remedy) = match (&endpoint.0, error.kind()) {
        (Address::Unix(_), ErrorKind::NotFound) if !is_installed() => {
            ("it is not installed", "Install Docker Engine 20.10 or later, or set DOCKER_HOST to one elsewhere")
        }
        (Address::Unix(_), ErrorKind::NotFound | ErrorKind::ConnectionRefused) => ("it is not running", START),
        (Address::Unix(_), ErrorKind::PermissionDenied) => (
            "permission denied",
            "Join the socket's group, with `sudo usermod -aG docker $USER`, and log in again; or use rootless Docker",
        ),
        (Address::Ssh { .. }, ErrorKind::NotFound) => ("`ssh` is not installed", "Install OpenSSH's client"),
        (Address::Ssh { .. }, _) => (&*said, "Check that `ssh HOST docker version` works without asking anything"),
        (_, ErrorKind::TimedOut | ErrorKind::WouldBlock) => {
            ("it does not answer", "Check that `docker version` works, and restart the engine if it hangs too")
        }
        (Address::Tcp { tls: Some(_), .. }, _) => {
            (&*said, "Check the address, and the certificates of DOCKER_CERT_PATH or of the context")
        }
        (Address::Tcp { .. }, _) => (&*said, "Check the address. If the engine wants TLS, set DOCKER_TLS_VERIFY=1"),
        (Address::Unix(_), _) => (&*said, "Check that `docker version` works"),
    };
    Error::Unreachable { endpoint: printable(&endpoint.to_string()), cause: cause.into(), remedy }
}

fn is_installed() -> bool {
    let has_it = |folder: &Path| ["docker", "dockerd"].iter().any(|program| folder.join(program).exists());
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|folder| has_it(&folder))
}
