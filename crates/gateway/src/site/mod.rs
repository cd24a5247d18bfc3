//! Plays the host that a client believes it has connected to, and answers each request: from a clone, with a refusal,
//! or with what another server says.

mod body;
mod forward;
mod server;
mod session;
mod tunnel;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use http::request::Parts;
use http::{HeaderValue, Method, Request, Response, StatusCode, header};
use http_body_util::{BodyExt, Either, Full, LengthLimitError, Limited};
use hyper::body::{Body, Incoming};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::timeout;

use self::body::Relayed;
pub(crate) use self::server::IDLE_DEADLINE;
use self::server::MAX_HEADER_BYTES;
pub(crate) use self::session::{Destination, Forwarder};
use crate::cloned::Slot;
use crate::policy::Refusal;
use crate::trace::{Draft, Outcome};
use crate::{Gateway, Host};

const MAX_BODY: usize = 8 * 1024 * 1024;
/// How many request bodies are read at once. With [`MAX_BODY`], this bounds the memory that they take.
pub(crate) const MAX_UPLOADS: usize = 16;
/// How many requests are under way at once, which bounds the memory that their headers and buffers take.
pub(crate) const MAX_REQUESTS: usize = 1024;
const BODY_DEADLINE: Duration = Duration::from_secs(60);
/// A stream's body may never end.
const REFUSED_BODY_DEADLINE: Duration = Duration::from_secs(2);

pub(crate) enum Answer {
    Clone(Slot),
    Refusal(Refusal),
    Forward(Box<Forwarder>),
}

pub(crate) struct Site {
    gateway: Arc<Gateway>,
    host: Host,
    port: u16,
    is_tls: bool,
    answer: Answer,
    /// The connection's own entry, until a request takes it over.
    first: Mutex<Option<Draft>>,
}

type Problem = (StatusCode, String);
type Reply = Response<Either<Full<Bytes>, Relayed>>;

impl Site {
    pub(crate) fn new(
        gateway: Arc<Gateway>,
        host: Host,
        port: u16,
        is_tls: bool,
        answer: Answer,
        first: Option<Draft>,
    ) -> Arc<Self> {
        Arc::new(Self { gateway, host, port, is_tls, answer, first: first.into() })
    }

    /// None to hang up.
    pub(crate) async fn respond(&self, request: Request<Incoming>) -> Option<Reply> {
        let (head, body) = request.into_parts();
        let Ok(turn) = self.gateway.requests.clone().try_acquire_owned() else {
            let reason = format!("{MAX_REQUESTS} requests are under way already");
            return Some(self.refuse(self.draft_of(&head), (StatusCode::SERVICE_UNAVAILABLE, reason)));
        };
        // hyper checks its buffer only while the headers are incomplete, so one large read can get past it.
        let size: usize = head.headers.iter().map(|(name, value)| name.as_str().len() + value.len()).sum();
        if size + head.uri.path_and_query().map_or(0, |target| target.as_str().len()) > MAX_HEADER_BYTES as usize {
            let reason = format!("the headers are over {} KiB", MAX_HEADER_BYTES >> 10);
            return Some(self.refuse(self.draft(), (StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE, reason)));
        }
        match &self.answer {
            Answer::Clone(clone) => self.ask(clone, head, body).await,
            Answer::Refusal(refusal) => Some(self.forbid(refusal, &head, body).await),
            Answer::Forward(forwarder) => self.forward(forwarder, head, body, turn).await,
        }
    }

    fn draft(&self) -> Draft {
        let first = self.first.lock().unwrap_or_else(PoisonError::into_inner).take();
        first.unwrap_or_else(|| Draft::new(&self.gateway.recorder, &self.host, self.port))
    }

    fn draft_of(&self, head: &Parts) -> Draft {
        let mut draft = self.draft();
        draft.request(head, self.is_tls, self.gateway.keyring());
        if let Answer::Clone(clone) = &self.answer {
            draft.entry.service = Some(clone.get().service().name().into());
        }
        draft
    }

    async fn ask(&self, clone: &Slot, head: Parts, mut body: Incoming) -> Option<Reply> {
        let body = match self.check_host(&head) {
            Ok(()) => self.read(&mut body).await,
            Err(problem) => Err(problem),
        };
        let draft = self.draft_of(&head);
        let (body, upload) = match body {
            Ok(body) => body,
            Err(problem) => return Some(self.refuse(draft, problem)),
        };
        draft.sent().add(&body);
        let response = self.gateway.desk.ask(clone.get(), head, body, upload, draft).await?;
        Some(response.map(|body| Either::Left(Full::new(body))))
    }

    async fn forbid(&self, refusal: &Refusal, head: &Parts, mut body: Incoming) -> Reply {
        let (mut draft, reason) = (self.draft_of(head), self.gateway.tell_of(refusal, &self.host, self.port));
        draft.conclude(Outcome::Refused, Some(reason.clone()));
        // A client that is still sending would see a broken pipe instead of the reason.
        match timeout(REFUSED_BODY_DEADLINE, self.read(&mut body)).await {
            Ok(Ok((sent, _))) => draft.sent().add(&sent),
            // Dropping it now would reset an HTTP/2 stream, and curl would throw the answer away.
            _ => {
                let drain = async move { while let Some(Ok(_)) = body.frame().await {} };
                tokio::spawn(timeout(REFUSED_BODY_DEADLINE, drain));
            }
        }
        // An API's own clients show the reason only as a `message`.
        let takes_json = |accept: &HeaderValue| accept.to_str().is_ok_and(|accept| accept.contains("json"));
        if matches!(refusal, Refusal::Fenced(_)) && head.headers.get(header::ACCEPT).is_some_and(takes_json) {
            let message = serde_json::json!({ "message": format!("Soundstage refused this: {reason}") });
            let mut response = plain(StatusCode::FORBIDDEN, message.to_string());
            response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
            return whole(draft, response);
        }
        self.refuse(draft, (StatusCode::FORBIDDEN, reason))
    }

    /// The request must be for the host that was dialled. Otherwise the trace would name one and the client mean
    /// another, and a server that hosts both could hand one's secret to the other.
    fn check_host(&self, head: &Parts) -> Result<(), Problem> {
        let headers = head.headers.get_all(header::HOST);
        let is_ours = |named: &[u8]| {
            Host::of_authority(named)
                .is_some_and(|named| named == self.host || named.is_localhost() && self.host.is_localhost())
        };
        let mut named = headers
            .iter()
            .map(HeaderValue::as_bytes)
            .chain(head.uri.authority().map(|named| named.as_str().as_bytes()));
        if named.all(is_ours) && headers.iter().count() <= 1 && head.method != Method::CONNECT {
            return Ok(());
        }
        Err((StatusCode::MISDIRECTED_REQUEST, "the request names another host than the connection does".into()))
    }

    /// With its turn among the uploads, to be kept as long as the bytes are.
    async fn read(&self, body: &mut Incoming) -> Result<(Bytes, Option<OwnedSemaphorePermit>), Problem> {
        let too_large = || (StatusCode::PAYLOAD_TOO_LARGE, format!("the body is over {} MiB", MAX_BODY >> 20));
        if body.is_end_stream() {
            return Ok((Bytes::new(), None));
        }
        if body.size_hint().lower() > MAX_BODY as u64 {
            return Err(too_large());
        }
        let turn = self.gateway.uploads.clone().acquire_owned().await.ok();
        // Copied as it comes: a chunk of one byte may keep a whole buffer alive.
        let read = async {
            let (mut body, mut bytes) = (Limited::new(body, MAX_BODY), Vec::new());
            while let Some(frame) = body.frame().await.transpose()? {
                bytes.extend_from_slice(frame.data_ref().map_or(&[], |data| data));
            }
            Ok::<_, Box<dyn std::error::Error + Send + Sync>>(bytes)
        };
        match timeout(BODY_DEADLINE, read).await {
            Ok(Ok(body)) => Ok((body.into(), turn)),
            Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
            Ok(Err(_)) => Err((StatusCode::BAD_REQUEST, "the body was cut short".into())),
            Err(_) => Err((StatusCode::REQUEST_TIMEOUT, format!("the body took over {} s", BODY_DEADLINE.as_secs()))),
        }
    }

    fn refuse(&self, mut draft: Draft, (status, reason): Problem) -> Reply {
        let text = format!("Soundstage refused {}:{}: {reason}.\n", self.host, self.port);
        draft.conclude(Outcome::Refused, Some(reason));
        whole(draft, plain(status, text))
    }
}

pub(crate) fn plain(status: StatusCode, text: String) -> Response<Bytes> {
    let mut response = Response::new(text.into());
    *response.status_mut() = status;
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
    response
}

fn whole(mut draft: Draft, response: Response<Bytes>) -> Reply {
    draft.response(response.status(), response.headers());
    draft.received().add(response.body());
    response.map(|body| Either::Left(Full::new(body)))
}
