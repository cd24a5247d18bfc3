//! Published ports: each connection to the host's loopback becomes a stream to the guest.

use std::collections::BTreeSet;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use soundstage_wire::{Link, MAX_STREAMS, Open, relay};
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, watch};
use tokio::task::JoinSet;

use crate::{Error, Port, Sandbox};

/// More wait in the backlog. The other half of the guest's streams is for commands.
const MAX_CONNECTIONS: usize = MAX_STREAMS / 2;

pub(crate) struct Ports {
    /// With the host ports that were really taken.
    pub(crate) bound: Vec<Port>,
    /// How many connections are open.
    pub(crate) open: watch::Sender<usize>,
    listeners: Vec<(u16, TcpListener)>,
    tasks: JoinSet<()>,
}

impl Ports {
    /// If the sandbox has the host's own network, a port that keeps its number needs nothing.
    pub(crate) async fn bind(wanted: &[Port], shares_network: bool) -> Result<Self, Error> {
        let mut ports =
            Self { bound: Vec::new(), open: watch::Sender::new(0), listeners: Vec::new(), tasks: JoinSet::new() };
        for &Port { host, sandbox } in wanted {
            let failed = |source| Error::Port { port: host, source };
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, host)).await.map_err(failed)?;
            ports.bound.push(Port { host: listener.local_addr().map_err(failed)?.port(), sandbox });
            ports.listeners.extend((!shares_network || host != sandbox).then_some((sandbox, listener)));
        }
        Ok(ports)
    }

    pub(crate) fn serve(&mut self, link: &Link) {
        let room = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        for (port, listener) in self.listeners.drain(..) {
            self.tasks.spawn(accept(listener, port, link.clone(), room.clone(), self.open.clone()));
        }
    }

    pub(crate) async fn close(&mut self) {
        self.tasks.shutdown().await;
    }
}

impl Sandbox {
    /// Those that [`Sandbox::connect`] can reach, less the ones that stand for the host's.
    pub async fn listening_ports(&self) -> Result<BTreeSet<u16>, Error> {
        // The kernel may have no IPv6.
        let tables = [
            self.read("/proc/net/tcp".as_ref()).await?,
            self.read("/proc/net/tcp6".as_ref()).await.unwrap_or_default(),
        ];
        let port = |line: &str| {
            let [_, own, _, "0A", ..] = Vec::from_iter(line.split_whitespace().take(4))[..] else { return None };
            let (address, port) = own.split_once(':')?;
            let is_reachable = matches!(address.trim_start_matches('0'), "" | "100007F" | "1000000");
            u16::from_str_radix(port, 16).ok().filter(|_| is_reachable)
        };
        let mut ports = BTreeSet::from_iter(String::from_utf8_lossy(&tables.concat()).lines().filter_map(port));
        self.options().network.ports(true).iter().for_each(|port| _ = ports.remove(port));
        Ok(ports)
    }
}

async fn accept(listener: TcpListener, port: u16, link: Link, room: Arc<Semaphore>, open: watch::Sender<usize>) {
    loop {
        let Ok((mut socket, _)) = listener.accept().await else {
            // Out of descriptors, most likely.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let Ok(permit) = room.clone().acquire_owned().await else { return };
        let (stream, open) = (link.open(&Open::Port(port)), open.clone());
        open.send_modify(|count| *count += 1);
        tokio::spawn(async move {
            let _ = socket.set_nodelay(true);
            if relay(stream, &mut socket).await.is_err() {
                // A reset, so that the client cannot take a failure for the end of the data.
                let _ = socket.set_zero_linger();
            }
            open.send_modify(|count| *count -= 1);
            drop(permit);
        });
    }
}
