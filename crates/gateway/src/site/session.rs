//! The gateway's own connection to the server behind a site. There is one for each of the client's, speaking the same
//! version of HTTP, so nothing is translated and no two clients share anything.

use std::time::Duration;

use http::{HeaderValue, Request, Response};
use hyper::body::Incoming;
use hyper::client::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::Site;
use super::body::Relayed;
use super::server::{H2, HTTP1, HTTP2_BUFFER, MAX_HEADER_BYTES, MAX_HTTP2_STREAMS};
use crate::connection::Connection;
use crate::opening::{Opening, Peeked};
use crate::policy::Access;
use crate::trace::Outcome;
use crate::upstream::{self, Socket, Unreached};
use crate::{Host, Policy, Route};

const STREAM_WINDOW: u32 = 512 * 1024;
/// With any less, the responses that a client has yet to read would hold up the one that it is reading.
const CONNECTION_WINDOW: u32 = MAX_HTTP2_STREAMS * STREAM_WINDOW;
/// A server may answer before it has read a request, and never read the rest.
const REUSE_PATIENCE: Duration = Duration::from_secs(1);

pub(crate) enum Destination {
    Real(Access),
    Route(Route),
}

impl Destination {
    pub(crate) fn outcome(&self) -> Outcome {
        if matches!(self, Self::Route(_)) { Outcome::Routed } else { Outcome::Passed }
    }
}

pub(crate) struct Forwarder {
    pub(super) destination: Destination,
    pub(super) is_http2: bool,
    /// As in [`Socket`].
    pub(super) via: std::sync::Mutex<Option<Option<HeaderValue>>>,
    is_tls: bool,
    state: Mutex<State>,
}

enum State {
    Closed,
    Dialled(Socket),
    /// The next request is told.
    Failed(Unreached),
    Http1(http1::SendRequest<Relayed>),
    Http2(http2::SendRequest<Relayed>),
}

impl Forwarder {
    /// Before the client's handshake, so that the server's choice of protocol can be passed on.
    pub(crate) async fn open(
        connection: &Connection,
        opening: &Opening,
        destination: Destination,
        socket: Option<Socket>,
    ) -> Box<Self> {
        let (is_tls, offered) = match opening {
            Opening::Tls { protocols, .. } => {
                (true, protocols.iter().filter(|one| *one == H2 || *one == HTTP1).cloned().collect())
            }
            Opening::Http2 => (false, vec![H2.to_vec()]),
            _ => (false, Vec::new()),
        };
        let is_tls = if let Destination::Route(route) = &destination { route.is_tls } else { is_tls };
        let is_http2 = offered == [H2];
        let mut this = Self { destination, is_http2, via: None.into(), is_tls, state: State::Closed.into() };
        let Connection { gateway, host, port, .. } = connection;
        *this.state.get_mut() = match this.connect(&gateway.policy(), host, *port, socket, offered).await {
            Ok((socket, is_http2)) => {
                this.is_http2 |= is_http2;
                State::Dialled(socket)
            }
            Err(unreached) => State::Failed(unreached),
        };
        Box::new(this)
    }

    /// Says whether the server chose HTTP/2.
    async fn connect(
        &self,
        policy: &Policy,
        host: &Host,
        port: u16,
        socket: Option<Socket>,
        protocols: Vec<Vec<u8>>,
    ) -> Result<(Socket, bool), Unreached> {
        let (host, port, is_plain_http, policy) = match &self.destination {
            Destination::Real(_) => (host, port, port == 80, Some(policy)),
            Destination::Route(route) => (&route.host, route.port, !route.is_tls, None),
        };
        let socket = match socket {
            Some(socket) => socket,
            None => upstream::dial(host, port, is_plain_http, policy).await?,
        };
        if socket.forwarder.is_some() && (self.is_tls || self.is_http2) {
            return Err(Unreached::Failed("the proxy in HTTP_PROXY carries only plain HTTP/1.1".into()));
        }
        self.via.lock().iter_mut().for_each(|via| via.clone_from(&socket.forwarder));
        if !self.is_tls {
            return Ok((socket, false));
        }
        let tls = upstream::secure(socket.io, host, protocols).await.map_err(Unreached::Failed)?;
        let is_http2 = tls.get_ref().1.alpn_protocol() == Some(H2);
        Ok((Socket { io: Peeked::new(Box::new(tls)), forwarder: None }, is_http2))
    }

    /// For a look at it before any HTTP is spoken. [`Self::give_back`] undoes this.
    pub(super) async fn take_socket(&self) -> Option<Socket> {
        let mut state = self.state.lock().await;
        match std::mem::replace(&mut *state, State::Closed) {
            State::Dialled(socket) => Some(socket),
            other => {
                *state = other;
                None
            }
        }
    }

    pub(super) async fn give_back(&self, socket: Socket) {
        *self.state.lock().await = State::Dialled(socket);
    }

    /// A request that a closing connection never sent goes on a new one. `address` is called once there is one.
    ///
    /// None if a kept connection closed under the request. The client is to see just that, since it knows whether it may
    /// try again.
    pub(super) async fn send(
        &self,
        site: &Site,
        mut request: Request<Relayed>,
        address: impl Fn(&mut Request<Relayed>),
    ) -> Result<Option<Response<Incoming>>, Unreached> {
        let mut is_last = false;
        loop {
            let mut state = self.state.lock().await;
            let is_kept = self.make_ready(site, &mut state).await?;
            address(&mut request);
            let sent = match &mut *state {
                State::Http1(sender) => sender.try_send_request(request).await,
                State::Http2(sender) => {
                    let sent = sender.try_send_request(request);
                    drop(state);
                    sent.await
                }
                _ => return Err(Unreached::Failed("the connection was lost".into())),
            };
            match sent.map_err(|mut error| (error.take_message(), error.into_error())) {
                Ok(response) => return Ok(Some(response)),
                Err((Some(unsent), _)) if !is_last => (request, is_last) = (unsent, true),
                Err((_, error)) if is_kept && !error.is_parse() => return Ok(None),
                Err((_, error)) => return Err(failed(error)),
            }
        }
    }

    /// Says whether the connection has been used before.
    async fn make_ready(&self, site: &Site, state: &mut State) -> Result<bool, Unreached> {
        let is_ready = match state {
            State::Http1(sender) => matches!(timeout(REUSE_PATIENCE, sender.ready()).await, Ok(Ok(()))),
            State::Http2(sender) => sender.ready().await.is_ok(),
            _ => false,
        };
        if is_ready {
            return Ok(true);
        }
        let socket = match std::mem::replace(state, State::Closed) {
            State::Failed(unreached) => return Err(unreached),
            State::Dialled(socket) => socket,
            _ => {
                let protocol = if self.is_http2 { H2 } else { HTTP1 };
                self.connect(&site.gateway.policy(), &site.host, site.port, None, vec![protocol.into()]).await?.0
            }
        };
        *state = if self.is_http2 {
            let mut builder = http2::Builder::new(TokioExecutor::new());
            builder.initial_stream_window_size(STREAM_WINDOW).initial_connection_window_size(CONNECTION_WINDOW);
            builder.max_send_buf_size(HTTP2_BUFFER).max_header_list_size(MAX_HEADER_BYTES);
            let (sender, driver) = builder.handshake(TokioIo::new(socket.io)).await.map_err(failed)?;
            tokio::spawn(driver);
            State::Http2(sender)
        } else {
            let mut builder = http1::Builder::new();
            builder.preserve_header_case(true).max_headers(256).max_buf_size(4 * MAX_HEADER_BYTES as usize);
            let (sender, driver) = builder.handshake(TokioIo::new(socket.io)).await.map_err(failed)?;
            tokio::spawn(driver.with_upgrades());
            State::Http1(sender)
        };
        Ok(false)
    }
}

fn failed(error: hyper::Error) -> Unreached {
    let cause = std::error::Error::source(&error).map(|cause| format!(": {cause}")).unwrap_or_default();
    Unreached::Failed(format!("{error}{cause}"))
}
