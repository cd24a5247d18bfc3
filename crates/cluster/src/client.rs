//! Requests about one namespace.

use std::sync::Arc;
use std::time::Duration;

use bytes::{Bytes, BytesMut};
use http::header::{CONTENT_TYPE, HOST, USER_AGENT};
use http::{Method, Request, Response, StatusCode};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use serde_json::Value;
use soundstage_https::host_of;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use crate::connect::{Cause, Server};
use crate::kubeconfig::Entry;
use crate::login::Login;
use crate::{Access, Error, quote};

const CONNECT_DEADLINE: Duration = Duration::from_secs(10);
/// Admission webhooks may take half of it.
const ANSWER_DEADLINE: Duration = Duration::from_secs(60);
const MAX_ANSWER: usize = 64 << 20;

/// Clones share their settings.
#[derive(Clone)]
pub struct Client(Arc<Settings>);

struct Settings {
    server: Server,
    cluster: Entry,
    user: Entry,
    namespace: String,
}

/// One pod's states, from its present one on.
pub struct Watch {
    client: Client,
    body: Incoming,
    unread: BytesMut,
}

/// A path below the namespace, and its query.
pub(crate) fn with_query<'a>(path: &str, query: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    format!("{path}?{}", form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish())
}

impl Client {
    /// It reads the settings, and asks the cluster nothing.
    pub fn new(access: &Access) -> Result<Self, Error> {
        let (cluster, user) = access.entries()?;
        Ok(Self(Settings { server: Server::of(&cluster)?, cluster, user, namespace: access.namespace.clone() }.into()))
    }

    /// Whether the server has to prove who it is.
    pub fn is_verified(&self) -> bool {
        self.0.server.is_verified()
    }

    /// Gives the pod as the cluster admitted it.
    pub async fn create(&self, pod: &Value) -> Result<Value, Error> {
        self.ask(Method::POST, "pods?fieldValidation=Strict", pod.to_string()).await
    }

    pub async fn get(&self, pod: &str) -> Result<Option<Value>, Error> {
        unless_missing(self.ask(Method::GET, &format!("pods/{pod}"), String::new()).await)
    }

    /// It is no error if the pod has gone. With no grace period at all, the scheduler would give its room to another pod
    /// before the node has it free, and the node would reject that one.
    pub async fn delete(&self, pod: &str) -> Result<(), Error> {
        unless_missing(self.ask(Method::DELETE, &format!("pods/{pod}?gracePeriodSeconds=1"), String::new()).await)
            .map(drop)
    }

    /// `kind` is `pods` or `events`.
    pub async fn list(&self, kind: &str, labels: &str, fields: &str) -> Result<Vec<Value>, Error> {
        let path = with_query(kind, [("labelSelector", labels), ("fieldSelector", fields), ("limit", "500")]);
        let list = self.ask(Method::GET, &path, String::new()).await?;
        Ok(list["items"].as_array().cloned().unwrap_or_default())
    }

    pub async fn watch(&self, pod: &str) -> Result<Watch, Error> {
        let path = with_query("pods", [("watch", "true"), ("fieldSelector", &*format!("metadata.name={pod}"))]);
        let body = self.send(Method::GET, &path, &[], Bytes::new()).await?.into_body();
        Ok(Watch { client: self.clone(), body, unread: BytesMut::new() })
    }

    async fn ask(&self, method: Method, path: &str, body: String) -> Result<Value, Error> {
        let response = self.send(method, path, &[(CONTENT_TYPE.as_str(), "application/json")], body.into()).await?;
        serde_json::from_slice(&self.whole(response).await?)
            .map_err(|_| self.unreachable("its answer is not JSON".into()))
    }

    async fn whole(&self, response: Response<Incoming>) -> Result<Bytes, Error> {
        let read = within(ANSWER_DEADLINE, Limited::new(response.into_body(), MAX_ANSWER).collect()).await;
        read.map(|body| body.to_bytes()).map_err(|cause| self.unreachable(cause))
    }

    pub(crate) async fn send(
        &self,
        method: Method,
        path: &str,
        headers: &[(&str, &str)],
        body: Bytes,
    ) -> Result<Response<Incoming>, Error> {
        let mut response = self.send_once(&method, path, headers, &body).await?;
        if response.status() == StatusCode::UNAUTHORIZED && Login::forget(&self.0.user) {
            response = self.send_once(&method, path, headers, &body).await?;
        }
        let status = response.status();
        if status.is_success() || status == StatusCode::SWITCHING_PROTOCOLS {
            return Ok(response);
        }
        let body = self.whole(response).await.unwrap_or_default();
        let said = serde_json::from_slice::<Value>(&body).unwrap_or_default()["message"].as_str().map(quote);
        let message = said.unwrap_or_else(|| quote(&format!("{status} {}", String::from_utf8_lossy(&body))));
        Err(Error::Refused { status: status.as_u16(), message })
    }

    async fn send_once(
        &self,
        method: &Method,
        path: &str,
        headers: &[(&str, &str)],
        body: &Bytes,
    ) -> Result<Response<Incoming>, Error> {
        let (Settings { server, namespace, .. }, own) = (&*self.0, self.0.clone());
        let login = spawn_blocking(move || Login::of(&own.cluster, &own.user)).await;
        let login = login.map_err(|error| self.unreachable(error.into()))??;
        let tls = server.tls(login.identity.as_ref())?;
        let uri = format!("{}/api/v1/namespaces/{namespace}/{path}", server.url.path().trim_end_matches('/'));
        let head = Request::builder().method(method).uri(uri).header(HOST, host_of(&server.url));
        let head = head.header(USER_AGENT, concat!("soundstage/", env!("CARGO_PKG_VERSION")));
        let all = login.headers.iter().map(|(name, value)| (*name, &**value)).chain(headers.iter().copied());
        let request = all.fold(head, |head, (name, value)| head.header(name, value)).body(Full::new(body.clone()));
        let request =
            request.map_err(|_| crate::kubeconfig::invalid("the kubeconfig's token or user cannot be sent"))?;
        let exchange = async {
            let mut sender = within(CONNECT_DEADLINE, server.connect(tls)).await?;
            within(ANSWER_DEADLINE, sender.send_request(request)).await
        };
        exchange.await.map_err(|cause| self.unreachable(cause))
    }

    pub(crate) fn unreachable(&self, cause: Cause) -> Error {
        let root = std::iter::successors(Some(&*cause as &dyn std::error::Error), |error| error.source()).last();
        Error::Unreachable { server: host_of(&self.0.server.url), cause: quote(&root.unwrap_or(&*cause).to_string()) }
    }
}

impl Watch {
    /// None once the pod has been deleted. After an error, start another watch. It is safe to cancel.
    pub async fn next(&mut self) -> Result<Option<Value>, Error> {
        loop {
            if let Some(end) = self.unread.iter().position(|byte| *byte == b'\n') {
                let event: Value = serde_json::from_slice(&self.unread.split_to(end + 1)).unwrap_or_default();
                return match event["type"].as_str() {
                    Some("ADDED" | "MODIFIED") => Ok(Some(event["object"].clone())),
                    Some("DELETED") => Ok(None),
                    _ => break,
                };
            }
            let Some(Ok(frame)) = self.body.frame().await.filter(|_| self.unread.len() < MAX_ANSWER) else { break };
            self.unread.extend(frame.into_data().unwrap_or_default());
        }
        Err(self.client.unreachable("it stopped reporting on the pod".into()))
    }
}

async fn within<T>(deadline: Duration, work: impl Future<Output = Result<T, impl Into<Cause>>>) -> Result<T, Cause> {
    timeout(deadline, work).await.map_err(|_| "it did not answer")?.map_err(Into::into)
}

fn unless_missing(result: Result<Value, Error>) -> Result<Option<Value>, Error> {
    match result {
        Err(error) if error.status() == Some(404) => Ok(None),
        result => result.map(Some),
    }
}
