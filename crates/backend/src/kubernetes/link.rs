//! The guest's stream, carried over one connection through the API server after another.

use std::time::Duration;

use soundstage_cluster::{Client, Error};
use soundstage_wire::message::{receive, send};
use soundstage_wire::pod::{CLAIM, Claim, Duty, Greeting};
use soundstage_wire::resume::{Parting, Resumable};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, duplex};
use tokio::net::UnixStream;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::manifest::SANDBOX;
use super::status::Fate;

const BUFFER: usize = 512 * 1024;
const GREETING_DEADLINE: Duration = Duration::from_secs(20);
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// A borrowed connection serves for this long, so that the first command does not wait for one of our own.
const BORROW_FOR: Duration = Duration::from_millis(500);

pub(super) trait Io: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Io for T {}

/// One that the guest has greeted.
pub(super) struct Connection {
    pub(super) io: Box<dyn Io>,
    pub(super) greeting: Greeting,
    /// With none, it leads through the daemon's pool.
    pub(super) carrier: Option<JoinSet<Result<(), Error>>>,
}

impl Connection {
    pub(super) async fn open(client: &Client, pod: &str) -> Result<Self, Error> {
        let ((mut io, theirs), mut carrier) = (duplex(BUFFER), JoinSet::new());
        carrier.spawn(client.exec(pod, SANDBOX, &Duty::Connect.argv()).await?.carry(theirs));
        match timeout(GREETING_DEADLINE, receive(&mut io)).await {
            Ok(Ok(greeting)) => Ok(Self { io: Box::new(io), greeting, carrier: Some(carrier) }),
            _ => Err(match carrier.try_join_next() {
                Some(Ok(Err(error))) => error,
                _ => Error::Command("the guest did not answer".into()),
            }),
        }
    }
}

pub(super) struct Link {
    pub(super) client: Client,
    pub(super) pod: String,
    pub(super) claim: Claim,
    pub(super) stream: Resumable<UnixStream>,
}

impl Link {
    /// Returns when the stream has ended, with the cause if that is not our own wish.
    pub(super) async fn carry(&mut self, mut connection: Connection) -> Option<Fate> {
        loop {
            let Self { client, pod, claim, stream } = self;
            let is_borrowed = connection.carrier.is_none();
            let carried = async {
                let claimed =
                    connection.io.write_u8(CLAIM).await.is_ok() && send(&mut connection.io, claim).await.is_ok();
                if claimed { stream.carry(&mut connection.io).await } else { Ok(Parting::Dropped) }
            };
            let own = async {
                sleep(BORROW_FOR).await;
                Connection::open(client, pod).await
            };
            let parting = tokio::select! {
                parting = carried => parting,
                Ok(own) = own, if is_borrowed => {
                    connection = own;
                    continue;
                }
            };
            drop(connection);
            connection = match parting {
                Ok(Parting::Ended) => return None,
                Ok(Parting::Dropped) => match self.reconnect().await {
                    Ok(connection) => connection,
                    Err(fate) => return Some(fate),
                },
                Err(error) => return Some(Fate::told(&format!("was given up, because {error}"))),
            };
        }
    }

    /// It tries for as long as the guest waits.
    async fn reconnect(&self) -> Result<Connection, Fate> {
        let mut pause = Duration::ZERO;
        loop {
            sleep(pause).await;
            let error = match Fate::ask(&self.client, &self.pod).await {
                Ok(Some(fate)) => return Err(fate),
                Ok(None) => match Connection::open(&self.client, &self.pod).await {
                    Ok(connection) => return Ok(connection),
                    Err(error) => error,
                },
                Err(error) => error,
            };
            // The node takes a moment to report a container's end.
            if self.stream.heard().elapsed() > self.claim.patience + LONGEST_PAUSE {
                let words = format!("was out of reach for its --orphan-timeout of {:?}: {error}", self.claim.patience);
                return Err(Fate { is_final: false, ..Fate::told(&words) });
            }
            pause = (2 * pause).clamp(FIRST_PAUSE, LONGEST_PAUSE);
        }
    }
}
