use std::str::FromStr;
use std::sync::Arc;

use bytes::Bytes;
use http::{HeaderMap, Method, StatusCode};
use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::{Meter, Model};

/// Once it is parsed, a small object takes about a hundred times its text.
const MAX_OBJECTS: usize = 200_000;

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
    /// From a fault. It is in seconds.
    #[error("Too many requests.")]
    RateLimited { retry_after: u64 },
    /// From a fault: the vendor's own 500, 502, 503 or 504. Its answer must not give away that it is a fault.
    #[error("{}", .0.canonical_reason().unwrap_or_default())]
    Outage(StatusCode),
    /// The vendor has this and the clone does not.
    #[error("This Soundstage clone does not implement {0}.")]
    Unsupported(String),
    #[error("This Soundstage clone has taken {} MiB of writes, which is its limit.", crate::WRITE_BUDGET >> 20)]
    Full,
    #[error("This Soundstage clone cannot save its state, and changed nothing: {0}.")]
    Unsaved(std::io::Error),
    #[error("This Soundstage clone failed on the request and changed nothing. That is a bug in Soundstage.")]
    Crashed,
}

impl Rejection {
    /// The usual one. A vendor that has another says so in [`Model::explain`].
    pub fn status(&self) -> StatusCode {
        match self {
            Self::UnknownPath => StatusCode::NOT_FOUND,
            Self::NotJson | Self::NotAnObject | Self::InvalidBody { .. } | Self::InvalidQuery { .. } => {
                StatusCode::BAD_REQUEST
            }
            Self::RateLimited { .. } => StatusCode::TOO_MANY_REQUESTS,
            Self::Outage(status) => *status,
            Self::Unsupported(_) => StatusCode::NOT_IMPLEMENTED,
            Self::Full | Self::Unsaved(_) => StatusCode::INSUFFICIENT_STORAGE,
            Self::Crashed => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }

    /// Adds `Retry-After`, if this is a rate limit.
    pub fn advise(&self, mut response: crate::Response) -> crate::Response {
        if let Self::RateLimited { retry_after } = self {
            response.headers_mut().insert(http::header::RETRY_AFTER, (*retry_after).into());
        }
        response
    }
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
        format!("https://{}{}{}", self.host, self.path, encode(kept.chain(added)))
    }

    /// The query with its `?`, or nothing.
    pub fn query_string(&self) -> String {
        encode(self.query.iter().map(|(key, value)| (key.as_str(), value.as_str())))
    }
}

fn encode<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
    if query.is_empty() { query } else { format!("?{query}") }
}

/// An admitted and routed request: all that a handler knows beyond the state.
pub struct Call<M: Model> {
    pub request: Request,
    pub caller: M::Caller,
    pub now: Timestamp,
    pub meter: Arc<Meter>,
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
        self.body_over(&())
    }

    /// The body as a struct, with the fields that it leaves out taken from `current`: an update.
    pub fn body_over<T: DeserializeOwned>(&self, current: &impl Serialize) -> Result<T, Rejection> {
        let Value::Object(given) = self.json()? else { return Err(Rejection::NotAnObject) };
        let mut fields = match serde_json::to_value(current) {
            Ok(Value::Object(fields)) => fields,
            _ => Map::new(),
        };
        fields.extend(given);
        typed(Value::Object(fields)).map_err(|(field, reason)| Rejection::InvalidBody { field, reason })
    }

    /// The body as JSON, whatever its content type claims. No body is an empty object.
    pub fn json(&self) -> Result<Value, Rejection> {
        if self.request.body.trim_ascii().is_empty() {
            return Ok(Value::Object(Map::new()));
        }
        if self.request.body.iter().filter(|byte| **byte == b'{').nth(MAX_OBJECTS).is_some() {
            let reason = format!("A Soundstage clone reads a body of at most {MAX_OBJECTS} objects.");
            return Err(Rejection::InvalidBody { field: String::new(), reason });
        }
        serde_json::from_slice(&self.request.body).map_err(|_| Rejection::NotJson)
    }

    /// Refuses a request that uses one of these query parameters, which the vendor has and the clone cannot honour.
    pub fn lacks_query(&self, names: &[&str]) -> Result<(), Rejection> {
        refuse(names.iter().find(|name| self.request.query_value(name).is_some_and(|value| !value.is_empty())))
    }

    /// The same for fields of the body.
    pub fn lacks_body(&self, fields: &[&str]) -> Result<(), Rejection> {
        let body = self.json()?;
        refuse(fields.iter().find(|field| !asks_nothing(&body[**field])))
    }
}

/// Whether a field with this value may as well be absent.
pub fn asks_nothing(value: &Value) -> bool {
    [json!(null), json!(false), json!(""), json!([]), json!({})].contains(value)
}

/// Whether its lists and objects nest no deeper than this. JSON that a clone stores has to parse again from within a
/// journal or a seed, where it lies deeper.
pub fn is_shallow(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(items) => levels > 0 && items.iter().all(|item| is_shallow(item, levels - 1)),
        Value::Object(fields) => levels > 0 && fields.values().all(|item| is_shallow(item, levels - 1)),
        _ => true,
    }
}

fn refuse(parameter: Option<&&str>) -> Result<(), Rejection> {
    parameter.map_or(Ok(()), |name| Err(Rejection::Unsupported(format!("the `{name}` parameter of this operation"))))
}

fn typed<T: DeserializeOwned>(value: Value) -> Result<T, (String, String)> {
    serde_path_to_error::deserialize(value)
        .map_err(|error| (error.path().to_string().trim_start_matches('.').into(), error.inner().to_string()))
}
