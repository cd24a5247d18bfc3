//! Connections: TLS, HTTP/1.1 and HTTP/2, each with its deadlines.

use std::convert::{Infallible, identity};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto::Builder;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;
use soundstage_sandbox::remote::notice_a_dead_peer;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::{sleep, timeout};

use crate::{Daemon, detail, front};

const MANY_FILES: u64 = 65_536;
/// A connection's own, and the two to a sandbox, with one to spare.
const FILES_A_CONNECTION: u64 = 4;
const MAX_HEAD: usize = 64 * 1024;
const LINGER: Duration = Duration::from_secs(2);

/// A connection, for as long as it or what it was upgraded to lasts.
pub(crate) struct Connection {
    pub(crate) peer: SocketAddr,
    /// How many of its requests are under way.
    pub(crate) requests: watch::Sender<usize>,
    _room: OwnedSemaphorePermit,
}

/// Keepers inherit this. It is still low enough for a program that closes every descriptor that it might have.
pub(crate) fn allow_many_files() {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = current.map(|current| current.max(maximum.unwrap_or(MANY_FILES).min(MANY_FILES)));
    let _ = setrlimit(Resource::Nofile, Rlimit { current: wanted, maximum });
}

pub(crate) async fn accept(daemon: &Arc<Daemon>, listener: &TcpListener, routes: Router) {
    let files = getrlimit(Resource::Nofile).current.unwrap_or(MANY_FILES).min(MANY_FILES);
    let room = Arc::new(Semaphore::new((files / FILES_A_CONNECTION) as usize));
    while let Ok(permit) = room.clone().acquire_owned().await {
        match listener.accept().await {
            Ok((socket, peer)) => {
                let connection = Arc::new(Connection { peer, requests: watch::Sender::new(0), _room: permit });
                daemon.work.spawn(greet(daemon.clone(), socket, connection, routes.clone()));
            }
            Err(error) => {
                daemon.config.log.warn("not_accepted", json!({ "problem": error.to_string() }));
                sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

async fn greet(daemon: Arc<Daemon>, socket: TcpStream, connection: Arc<Connection>, routes: Router) {
    let _ = socket.set_nodelay(true).and_then(|()| notice_a_dead_peer(&socket));
    let Some(tls) = &daemon.tls else { return speak(&daemon, socket, connection, routes).await };
    match timeout(daemon.config.request_timeout, tls.current().accept(socket).into_fallible()).await {
        Ok(Ok(secured)) => speak(&daemon, secured, connection, routes).await,
        Ok(Err((error, mut socket))) => {
            // A load balancer's check connects and leaves.
            if error.kind() == std::io::ErrorKind::InvalidData {
                daemon.config.log.warn("tls_failed", json!({ "peer": connection.peer, "problem": error.to_string() }));
            }
            // A reset would reach the client before the alert that says why.
            let _ = socket.shutdown().await;
            let _ = timeout(LINGER, tokio::io::copy(&mut socket.take(MAX_HEAD as u64), &mut tokio::io::sink())).await;
        }
        Err(_) => {}
    }
}

async fn speak(
    daemon: &Arc<Daemon>,
    io: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    connection: Arc<Connection>,
    routes: Router,
) {
    let (patience, mut requests) = (daemon.config.request_timeout, connection.requests.subscribe());
    let mut builder = Builder::new(TokioExecutor::new());
    builder.http1().timer(TokioTimer::new()).header_read_timeout(patience).max_buf_size(8 * MAX_HEAD);
    builder.http2().timer(TokioTimer::new()).max_header_list_size(MAX_HEAD as u32);
    let service = service_fn(|request: http::Request<hyper::body::Incoming>| {
        let reword = if detail::is_expected(daemon, &request) { detail::reword } else { identity };
        let answer = front::answer(daemon.clone(), routes.clone(), connection.clone(), request.map(Body::new));
        async move { Ok::<_, Infallible>(reword(answer.await)) }
    });
    let mut served = std::pin::pin!(builder.serve_connection_with_upgrades(TokioIo::new(io), service));
    // hyper has no deadline for the first bytes, nor any for HTTP/2.
    let mut idle_for = async |time| loop {
        let is_idle = *requests.borrow_and_update() == 0;
        tokio::select! {
            _ = requests.changed() => {}
            () = sleep(time), if is_idle => return,
        }
    };
    tokio::select! {
        _ = &mut served => return,
        () = idle_for(patience) => {}
        () = daemon.stopping.cancelled() => {}
    }
    served.as_mut().graceful_shutdown();
    tokio::select! {
        _ = served => {}
        () = idle_for(if daemon.stopping.is_cancelled() { LINGER } else { patience }) => {}
    }
}
