//! The user's own `ssh`, joined to `docker system dial-stdio` at the far end.

use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;

use super::Connection;

const MAX_COMPLAINT: u64 = 64 << 10;

pub(super) struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub(super) fn start(
    user: Option<String>,
    host: &str,
    port: Option<u16>,
    path: Option<String>,
) -> io::Result<Connection> {
    let (socket, far) = UnixStream::pair()?;
    let mut ssh = Command::new("ssh");
    // In a group of its own it outlasts a Ctrl-C that is meant for the workload, but cannot ask at the terminal.
    ssh.process_group(0).args(["-T", "-o", "BatchMode=yes", "-o", "ServerAliveInterval=30"]);
    ssh.args(user.iter().flat_map(|user| ["-l", user])).args(port.map(|port| format!("-p{port}")));
    ssh.args(["--", host, "docker"])
        .args(path.map(|path| format!("--host=unix://{path}")))
        .args(["system", "dial-stdio"]);
    ssh.stdin(OwnedFd::from(far.try_clone()?)).stdout(OwnedFd::from(far)).stderr(Stdio::piped());
    let mut process = Process(ssh.spawn()?);

    let (mut errors, (sender, complaint)) = (process.0.stderr.take().expect("it was piped"), mpsc::channel());
    thread::Builder::new().spawn(move || {
        let mut text = Vec::new();
        let _ = errors.by_ref().take(MAX_COMPLAINT).read_to_end(&mut text);
        let _ = io::copy(&mut errors, &mut io::sink());
        // A banner may come first.
        let text = String::from_utf8_lossy(&text);
        text.lines().rfind(|line| !line.trim().is_empty()).map(|line| sender.send(line.to_owned()));
    })?;
    Ok(Connection { socket, complaint: Some(complaint), _ssh: Some(process) })
}
