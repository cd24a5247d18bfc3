use std::str::FromStr;

use bytes::Bytes;
use http::{HeaderMap, Method};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::Model;

/// Why the kit turns a request down. Each model words these as its vendor would.
#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    #[error("The service has no such path.")]
    UnknownPath,
    #[error("The body is not JSON.")]
    NotJson,
    #[error("The body is not a JSON object.")]
    NotAnObject,
    /// `field` is empty where the fault lies in the body as a whole, as when a field is missing.
    #[error("{field}: {reason}")]
    InvalidBody { field: String, reason: String },
    #[error("{field}: {reason}")]
    InvalidQuery { field: String, reason: String },
    /// The vendor has this and the clone does not.
    #[error("This Soundstage clone does not implement {0}.")]
    Unsupported(String),
    #[error("This Soundstage clone has taken {} MiB of writes, which is its limit.", crate::WRITE_BUDGET >> 20)]
    Full,
    #[error("This Soundstage clone failed on the request and changed nothing. That is a bug in Soundstage.")]
    Crashed,
}

/// A request before routing.
#[derive(Debug)]
pub struct Request {
    /// In lower case.
    pub host: String,
    pub method: Method,
    /// Still percent-encoded.
    pub path: String,
    /// Decoded, in the order sent.
    pub query: Vec<(String, String)>,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Request {
    pub(crate) fn new(host: String, request: http::Request<Bytes>) -> Self {
        let (head, body) = request.into_parts();
        let query = form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes()).into_owned().collect();
        Self { host, method: head.method, path: head.uri.path().into(), query, headers: head.headers, body }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The last value of a query parameter.
    pub fn query_value(&self, name: &str) -> Option<&str> {
        self.query.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// This request's URL with one query parameter set, in its place if it is there already.
    pub fn url_with(&self, name: &str, value: &str) -> String {
        let kept = self.query.iter().map(|(key, old)| (key.as_str(), if key == name { value } else { old }));
        let added = self.query_value(name).is_none().then_some((name, value));
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(kept.chain(added)).finish();
        format!("https://{}{}?{query}", self.host, self.path)
    }
}

/// An admitted and routed request: all that a handler knows beyond the state.
pub struct Call<M: Model> {
    pub request: Request,
    pub caller: M::Caller,
    pub now: Timestamp,
    pub(crate) params: Vec<(&'static str, String)>,
}

impl<M: Model> Call<M> {
    /// A parameter of the path. One that does not parse names nothing, so it is an unknown path.
    pub fn param<T: FromStr>(&self, name: &str) -> Result<T, Rejection> {
        let value = self.params.iter().find(|(key, _)| *key == name);
        value.and_then(|(_, value)| value.parse().ok()).ok_or(Rejection::UnknownPath)
    }

    /// The query as a struct whose fields read from strings. An empty value counts as absent.
    pub fn query<T: DeserializeOwned>(&self) -> Result<T, Rejection> {
        let given = self.request.query.iter().filter(|(_, value)| !value.is_empty());
        let fields = given.map(|(key, value)| (key.clone(), Value::from(value.as_str()))).collect();
        typed(Value::Object(fields)).map_err(|(field, reason)| Rejection::InvalidQuery { field, reason })
    }

    /// The body, a JSON object, as a struct.
    pub fn body<T: DeserializeOwned>(&self) -> Result<T, Rejection> {
        if self.json()?.is_object() { self.any_body() } else { Err(Rejection::NotAnObject) }
    }

    /// The body, which may be any JSON value.
    pub fn any_body<T: DeserializeOwned>(&self) -> Result<T, Rejection> {
        typed(self.json()?).map_err(|(field, reason)| Rejection::InvalidBody { field, reason })
    }

    /// The body as JSON, whatever its content type claims. No body is an empty object.
    pub fn json(&self) -> Result<Value, Rejection> {
        if self.request.body.trim_ascii().is_empty() {
            return Ok(Value::Object(Map::new()));
        }
        serde_json::from_slice(&self.request.body).map_err(|_| Rejection::NotJson)
    }

    /// Refuses a body that asks for something through one of these fields, which the vendor has and the clone cannot
    /// honour. `null`, `false` and an empty string or list ask for nothing.
    pub fn lacks(&self, fields: &[&str]) -> Result<(), Rejection> {
        let body = self.json()?;
        let idle = |value: &Value| value.is_null() || value == false || value == "" || *value == Value::Array(vec![]);
        match fields.iter().find(|field| !idle(&body[**field])) {
            Some(field) => Err(Rejection::Unsupported(format!("the `{field}` parameter of this operation"))),
            None => Ok(()),
        }
    }
}

fn typed<T: DeserializeOwned>(value: Value) -> Result<T, (String, String)> {
    serde_path_to_error::deserialize(value)
        .map_err(|error| (error.path().to_string().trim_start_matches('.').into(), error.inner().to_string()))
}
