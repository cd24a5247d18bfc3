//! Answers one HTTP request, from a clone or with a refusal, and puts it in the trace.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::request::Parts;
use http::uri::Authority;
use http::{HeaderValue, Request, Response, StatusCode, header};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Incoming};
use soundstage_kit::Instance;
use tokio::time::timeout;

use crate::policy::Refusal;
use crate::recorder::{EntryId, http_fields};
use crate::trace::{Entry, Outcome};
use crate::{Gateway, Host};

const MAX_BODY: usize = 8 * 1024 * 1024;
/// How many request bodies are read at once. With [`MAX_BODY`], this bounds the memory that they take.
pub(crate) const MAX_UPLOADS: usize = 16;
const BODY_DEADLINE: Duration = Duration::from_secs(60);

pub(crate) enum Answer {
    Clone(Instance),
    /// The connection is already in the trace as `entry`.
    Refusal {
        refusal: Refusal,
        entry: Option<EntryId>,
    },
}

/// What the client believes that it has connected to.
pub(crate) struct Site {
    pub(crate) gateway: Arc<Gateway>,
    pub(crate) host: Host,
    pub(crate) port: u16,
    pub(crate) answer: Answer,
}

type Problem = (StatusCode, String);

impl Site {
    pub(crate) async fn respond(&self, request: Request<Incoming>) -> Response<Full<Bytes>> {
        let (head, body) = request.into_parts();
        let response = match &self.answer {
            Answer::Clone(clone) => self.ask(clone, head, body).await,
            Answer::Refusal { refusal, entry } => {
                // A client that is still sending would see a broken pipe instead of the reason.
                let body = self.read(body).await.unwrap_or_default();
                if let Some(entry) = entry {
                    self.gateway.recorder.add_request(*entry, http_fields(&head, &body, StatusCode::FORBIDDEN));
                }
                self.refuse(StatusCode::FORBIDDEN, &refusal.to_string())
            }
        };
        response.map(Full::new)
    }

    async fn ask(&self, clone: &Instance, head: Parts, body: Incoming) -> Response<Bytes> {
        let mut entry =
            Entry { service: Some(clone.service().name()), ..self.gateway.recorder.entry(&self.host, self.port) };
        let body = match self.check_host(&head) {
            Ok(()) => self.read(body).await,
            Err(problem) => Err(problem),
        };
        let response = match &body {
            Ok(body) => {
                let reply = clone.handle(&entry.host, Request::from_parts(head.clone(), body.clone()));
                entry.operation = reply.operation;
                entry.outcome = if reply.supported { Outcome::Answered } else { Outcome::Unsupported };
                reply.response
            }
            Err((status, reason)) => {
                entry.reason = Some(reason.clone());
                self.refuse(*status, reason)
            }
        };
        entry.http = Some(http_fields(&head, &body.unwrap_or_default(), response.status()));
        self.gateway.recorder.add(entry);
        response
    }

    /// The request must be for the host that was dialled, or the trace would name one and the client mean another.
    fn check_host(&self, head: &Parts) -> Result<(), Problem> {
        let header = head.headers.get(header::HOST).map(HeaderValue::as_bytes);
        let is_ours = |named: &[u8]| {
            Authority::try_from(named).is_ok_and(|named| named.host().parse().as_ref() == Ok(&self.host))
        };
        if [header, head.uri.authority().map(|named| named.as_str().as_bytes())].into_iter().flatten().all(is_ours) {
            return Ok(());
        }
        Err((StatusCode::MISDIRECTED_REQUEST, "the request names another host than the connection does".into()))
    }

    async fn read(&self, body: Incoming) -> Result<Bytes, Problem> {
        let too_large = || (StatusCode::PAYLOAD_TOO_LARGE, format!("the body is over {} MiB", MAX_BODY >> 20));
        if body.is_end_stream() {
            return Ok(Bytes::new());
        }
        if body.size_hint().lower() > MAX_BODY as u64 {
            return Err(too_large());
        }
        let _turn = self.gateway.uploads.acquire().await;
        match timeout(BODY_DEADLINE, Limited::new(body, MAX_BODY).collect()).await {
            Ok(Ok(body)) => Ok(body.to_bytes()),
            Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
            Ok(Err(_)) => Err((StatusCode::BAD_REQUEST, "the body was cut short".into())),
            Err(_) => Err((StatusCode::REQUEST_TIMEOUT, format!("the body took over {} s", BODY_DEADLINE.as_secs()))),
        }
    }

    fn refuse(&self, status: StatusCode, reason: &str) -> Response<Bytes> {
        let mut response = Response::new(format!("Soundstage refused {}:{}: {reason}.\n", self.host, self.port).into());
        *response.status_mut() = status;
        response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
        response
    }
}
