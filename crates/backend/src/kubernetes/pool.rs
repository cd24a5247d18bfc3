//! A daemon's warm pods. Each has a guest that nobody has claimed, and an open connection to it.
//!
//! A sandbox whose pod would be the same borrows one through a socket, and the pool relays that connection until the
//! sandbox has one of its own. So a warm start asks the cluster nothing, and the sandbox owes nothing to the daemon.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use soundstage_cluster::Client;
use soundstage_wire::message::{Message, receive, send};
use soundstage_wire::pod::{Greeting, UNCLAIMED_PATIENCE, WAIT};
use tokio::io::{AsyncReadExt, AsyncWriteExt, copy, split};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::Kubernetes;
use super::launch::new_name;
use super::link::Connection;
use super::manifest::Manifest;
use crate::{During, Error, Limits, socket};

const SOCKET: &str = "warm";
const ANSWER_DEADLINE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// One kind of pod to keep ready.
pub struct Wanted<'a> {
    pub kubernetes: &'a Kubernetes,
    pub limits: &'a Limits,
    pub disk: Option<u64>,
}

pub enum News {
    /// With the pod's name.
    Ready(String),
    Failed(Error),
}

/// Dropping it leaves its pods to end by themselves.
pub struct Pool {
    kinds: Arc<[Kind]>,
    tasks: Mutex<JoinSet<()>>,
}

struct Kind {
    kubernetes: Kubernetes,
    client: Client,
    manifest: Manifest,
    key: Key,
    /// Each ready pod takes its borrower through one of these.
    ready: Mutex<Vec<oneshot::Sender<UnixStream>>>,
    /// Those that are ours to delete.
    names: Mutex<BTreeSet<String>>,
}

/// All that makes one pod as good as another.
#[derive(PartialEq, Serialize, Deserialize)]
struct Key(Value);

#[derive(Serialize, Deserialize)]
struct Loan {
    pod: String,
    greeting: Greeting,
}

impl Message for Key {
    const LIMIT: usize = 1024 * 1024;
}
impl Message for Loan {
    const LIMIT: usize = 2 * Greeting::LIMIT;
}

impl Key {
    fn of(kubernetes: &Kubernetes, Manifest { pod, install }: &Manifest) -> Self {
        Self(json!([env!("CARGO_PKG_VERSION"), kubernetes.access, pod, install]))
    }
}

/// None if the daemon with this folder has no such pod ready.
pub(super) async fn borrow(
    folder: &Path,
    kubernetes: &Kubernetes,
    manifest: &Manifest,
) -> Option<(String, Connection)> {
    let pool = socket::connect(folder, SOCKET).ok()?;
    let mut pool = pool.set_nonblocking(true).and_then(|()| UnixStream::from_std(pool)).ok()?;
    send(&mut pool, &Key::of(kubernetes, manifest)).await.ok()?;
    let Loan { pod, greeting } = timeout(ANSWER_DEADLINE, receive(&mut pool)).await.ok()?.ok()?;
    Some((pod, Connection { io: Box::new(pool), greeting, carrier: None }))
}

impl Pool {
    /// Keeps `size` pods of each kind, on the runtime that this is called in.
    pub fn start(
        folder: &Path,
        wanted: &[Wanted<'_>],
        size: usize,
        tell: impl Fn(News) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let mut kinds: Vec<Kind> = Vec::new();
        for &Wanted { kubernetes, limits, disk } in wanted {
            // An empty layer takes a little room too.
            let manifest = kubernetes.manifest(limits, disk.map(|limit| (limit, 1)))?;
            let (client, key, (ready, names)) =
                (Client::new(&kubernetes.access)?, Key::of(kubernetes, &manifest), Default::default());
            if kinds.iter().all(|kind| kind.key != key) {
                kinds.push(Kind { kubernetes: kubernetes.clone(), client, manifest, key, ready, names });
            }
        }
        let listener = socket::listen(folder, SOCKET)
            .and_then(|it| it.set_nonblocking(true).and_then(|()| UnixListener::from_std(it)));
        let (kinds, tell, mut tasks) = (Arc::<[Kind]>::from(kinds), Arc::new(tell), JoinSet::new());
        tasks.spawn(answer(listener.during("listen for sandboxes that want a warm pod")?, kinds.clone()));
        for slot in 0..size * kinds.len() {
            let (kinds, tell) = (kinds.clone(), tell.clone());
            tasks.spawn(async move { kinds[slot % kinds.len()].keep_one(&*tell).await });
        }
        Ok(Self { kinds, tasks: tasks.into() })
    }

    pub fn ready(&self) -> usize {
        self.kinds.iter().map(|kind| locked(&kind.ready).iter().filter(|pod| !pod.is_closed()).count()).sum()
    }

    /// Deletes the pods that nobody has taken.
    pub async fn close(&self) {
        let mut tasks = std::mem::take(&mut *locked(&self.tasks));
        tasks.shutdown().await;
        for Kind { client, names, .. } in self.kinds.iter() {
            for (client, name) in locked(names).iter().map(|name| (client.clone(), name.clone())) {
                tasks.spawn(async move { drop(client.delete(&name).await) });
            }
        }
        tasks.join_all().await;
    }
}

async fn answer(listener: UnixListener, kinds: Arc<[Kind]>) {
    loop {
        match listener.accept().await {
            Ok((borrower, _)) => drop(tokio::spawn(introduce(borrower, kinds.clone()))),
            Err(_) => sleep(Duration::from_millis(50)).await,
        }
    }
}

/// Passes a borrower to a pod that suits it, or else hangs up.
async fn introduce(mut borrower: UnixStream, kinds: Arc<[Kind]>) -> Option<()> {
    let key = timeout(ANSWER_DEADLINE, receive::<Key>(&mut borrower)).await.ok()?.ok()?;
    let mut ready = locked(&kinds.iter().find(|kind| kind.key == key)?.ready);
    while let Err(again) = ready.pop()?.send(borrower) {
        borrower = again;
    }
    Some(())
}

impl Kind {
    async fn keep_one(&self, tell: impl Fn(News)) {
        let mut pause = Duration::ZERO;
        loop {
            let name = new_name();
            locked(&self.names).insert(name.clone());
            match self.kubernetes.launch(&self.client, &name, &self.manifest).await {
                Ok(connection) => {
                    let (sender, borrower) = oneshot::channel();
                    locked(&self.ready).retain(|pod| !pod.is_closed());
                    locked(&self.ready).push(sender);
                    tell(News::Ready(name.clone()));
                    if self.lend(&name, connection, borrower).await.is_none() {
                        let _ = self.client.delete(&name).await;
                    }
                    pause = Duration::ZERO;
                }
                Err(error) => {
                    tell(News::Failed(error));
                    pause = (2 * pause).clamp(Duration::from_secs(2), LONGEST_PAUSE);
                }
            }
            locked(&self.names).remove(&name);
            sleep(pause).await;
        }
    }

    /// None if nobody got the pod.
    async fn lend(
        &self,
        name: &str,
        mut connection: Connection,
        mut borrower: oneshot::Receiver<UnixStream>,
    ) -> Option<()> {
        let mut borrower = loop {
            tokio::select! {
                biased;
                // The guest says nothing until it is claimed, so this is the connection's end.
                _ = connection.io.read_u8() => return None,
                borrower = &mut borrower => break borrower.ok()?,
                () = sleep(UNCLAIMED_PATIENCE / 4) => connection.io.write_u8(WAIT).await.ok()?,
            }
        };
        locked(&self.names).remove(name);
        send(&mut borrower, &Loan { pod: name.into(), greeting: connection.greeting }).await.ok()?;
        let (mut from_borrower, mut to_borrower) = borrower.split();
        let (mut from_guest, mut to_guest) = split(connection.io);
        tokio::select! {
            _ = copy(&mut from_borrower, &mut to_guest) => {}
            _ = copy(&mut from_guest, &mut to_borrower) => {}
        }
        Some(())
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
