//! An app on the host's loopback, for whoever has its token. The token never enters the sandbox.
//!
//! A DevTools client has the token at the start of every path. A person's first address has it in the query, and trades
//! it for a cookie. Cookies ignore ports, so the pages are at a host name of their own below `localhost`.

use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header::{CONTENT_TYPE, COOKIE, HOST, ORIGIN, REFERER, SET_COOKIE};
use http::{HeaderValue, Request, Response, StatusCode};
use http_body_util::{Either, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use ring::digest::{SHA256, digest};
use soundstage_sandbox::{Error, Sandbox};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use super::App;
use super::http::send;
use crate::programs::Resident;
use crate::{browser, invalid, random_hex};

const COOKIE_NAME: &str = "soundstage-door";
const MAX_CONNECTIONS: usize = 256;
const FOR_EVER: Duration = Duration::from_secs(3650 * 24 * 3600);

type Answer = Response<Either<Incoming, Full<Bytes>>>;

pub struct Door {
    listener: TcpListener,
    resident: Resident,
    porter: Arc<Porter>,
}

struct Porter {
    sandbox: Arc<Sandbox>,
    app: App,
    /// With its port.
    host: String,
    token: String,
}

impl Door {
    /// Starts the app. Port 0 is any that is free.
    pub async fn open(sandbox: Arc<Sandbox>, app: App, port: u16) -> Result<Self, Error> {
        let failed = |error| invalid(format!("cannot listen on port {port}: {error}"));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(failed)?;
        let port = listener.local_addr().map_err(failed)?.port();
        let host = match app {
            App::Browser => format!("127.0.0.1:{port}"),
            App::Desktop | App::Editor => format!("{}.localhost:{port}", random_hex::<8>()?),
        };
        let resident = app.resident(&sandbox).await?;
        Ok(Self { listener, resident, porter: Arc::new(Porter { sandbox, app, host, token: random_hex::<24>()? }) })
    }

    /// It has the token in it.
    pub fn url(&self) -> String {
        let Porter { app, host, token, .. } = &*self.porter;
        if *app == App::Browser { format!("http://{host}/{token}") } else { format!("http://{host}/?token={token}") }
    }

    /// Until the app or the sandbox ends, which the error tells.
    pub async fn serve(self) -> Error {
        let accept = async {
            let mut connections = JoinSet::new();
            loop {
                while connections.try_join_next().is_some() {}
                if connections.len() >= MAX_CONNECTIONS {
                    connections.join_next().await;
                }
                let Ok((socket, _)) = self.listener.accept().await else {
                    tokio::time::sleep(Duration::from_millis(50)).await;
                    continue;
                };
                let (_, porter) = (socket.set_nodelay(true), self.porter.clone());
                let service = service_fn(move |request| porter.clone().answer(request));
                let mut server = http1::Builder::new();
                connections.spawn(
                    server.timer(TokioTimer::new()).serve_connection(TokioIo::new(socket), service).with_upgrades(),
                );
            }
        };
        tokio::select! {
            never = accept => never,
            ended = self.resident.ended(&self.porter.sandbox, FOR_EVER) => {
                ended.map_or_else(|error| error, |_| invalid(format!("{} has ended", self.resident.name)))
            }
        }
    }
}

impl Porter {
    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Result<Answer, Infallible> {
        let own = format!("http://{}", self.host);
        let answer = match self.app {
            _ if request.headers().get(ORIGIN).is_some_and(|origin| *origin != *own) => {
                Ok(plain(StatusCode::FORBIDDEN, "pages from elsewhere may not use this address"))
            }
            App::Browser => self.for_devtools(request).await,
            App::Desktop | App::Editor => self.for_a_person(request).await,
        };
        Ok(answer.unwrap_or_else(|error| plain(StatusCode::BAD_GATEWAY, &error.to_string())))
    }

    async fn for_devtools(&self, mut request: Request<Incoming>) -> Result<Answer, Error> {
        let path = request.uri().path().trim_matches('/').to_owned();
        let (token, path) = path.split_once('/').unwrap_or((&path, ""));
        if !self.is_token(token) {
            return Ok(unauthorized());
        }
        if path.starts_with("devtools/") && request.headers().contains_key("sec-websocket-key") {
            *request.uri_mut() = format!("/{path}").parse().map_err(invalid)?;
            request.headers_mut().insert(HOST, HeaderValue::from_static("127.0.0.1"));
            return self.forward(request).await;
        }
        Ok(match browser::listing(&self.sandbox, &format!("/{path}"), &format!("ws://{}/{token}", self.host)).await? {
            Some(listing) => whole(StatusCode::OK, "application/json", listing.to_string()),
            None => plain(StatusCode::NOT_FOUND, "this has /json, /json/version and the sockets that they name"),
        })
    }

    async fn for_a_person(&self, request: Request<Incoming>) -> Result<Answer, Error> {
        if request
            .uri()
            .query()
            .and_then(|query| query.strip_prefix("token="))
            .is_some_and(|given| self.is_token(given))
        {
            // Not a redirect: after a link from another site, that would come without a strict cookie.
            let next = self.app.first_page(&self.sandbox).replace('&', "&amp;");
            let page = format!(
                r#"<meta name="referrer" content="no-referrer"><meta http-equiv="refresh" content="0;url={next}">"#
            );
            let mut answer = whole(StatusCode::OK, "text/html", page);
            let cookie = format!("{COOKIE_NAME}={}; Path=/; HttpOnly; SameSite=Strict", self.token);
            answer.headers_mut().insert(SET_COOKIE, cookie.parse().map_err(invalid)?);
            return Ok(answer);
        }
        let cookies = request.headers().get_all(COOKIE).iter().filter_map(|line| line.to_str().ok());
        let mut cookies = cookies.flat_map(|line| line.split(';')).filter_map(|cookie| cookie.trim().split_once('='));
        if !cookies.any(|(name, value)| name == COOKIE_NAME && self.is_token(value)) {
            return Ok(unauthorized());
        }
        drop(cookies);
        self.forward(request).await
    }

    async fn forward(&self, mut request: Request<Incoming>) -> Result<Answer, Error> {
        for name in [COOKIE, REFERER] {
            request.headers_mut().remove(name);
        }
        let client = hyper::upgrade::on(&mut request);
        let mut response = send(&self.sandbox, self.app.port(), request).await?;
        response.headers_mut().remove(SET_COOKIE);
        if response.status() == StatusCode::SWITCHING_PROTOCOLS {
            let server = hyper::upgrade::on(&mut response);
            tokio::spawn(async move {
                let Ok((client, server)) = tokio::try_join!(client, server) else { return };
                let _ = tokio::io::copy_bidirectional(&mut TokioIo::new(client), &mut TokioIo::new(server)).await;
            });
        }
        Ok(response.map(Either::Left))
    }

    /// Digests, so that the time that it takes tells nothing.
    fn is_token(&self, given: &str) -> bool {
        digest(&SHA256, given.as_bytes()).as_ref() == digest(&SHA256, self.token.as_bytes()).as_ref()
    }
}

fn unauthorized() -> Answer {
    plain(StatusCode::UNAUTHORIZED, "this needs the whole address that `soundstage open` printed")
}

fn plain(status: StatusCode, text: &str) -> Answer {
    whole(status, "text/plain; charset=utf-8", format!("{text}\n"))
}

fn whole(status: StatusCode, kind: &'static str, body: String) -> Answer {
    let mut answer = Response::new(Either::Right(body.into()));
    *answer.status_mut() = status;
    answer.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    answer
}
