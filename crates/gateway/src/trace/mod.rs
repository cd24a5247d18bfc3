//! The record of everything that a sandbox asked of the network.

mod draft;
mod har;
mod recorder;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub(crate) use self::draft::{Draft, Sample};
pub use self::har::har;
pub(crate) use self::recorder::Recorder;

/// Is given each entry once it is complete.
pub type Sink = Box<dyn Fn(&Entry) + Send + Sync>;

/// A request that the gateway read, or a connection that it did not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// Milliseconds since the gateway started.
    pub at_ms: u64,
    #[serde(default)]
    pub time: Timestamp,
    /// The clone that answered.
    pub service: Option<String>,
    /// The vendor's name for the operation.
    pub operation: Option<String>,
    /// Whether it asked a clone for a change. That is for scoring, and is not saved.
    #[serde(skip)]
    pub writes: bool,
    /// The kind of fault that was injected.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
    /// A host name or an address.
    pub host: String,
    pub port: u16,
    pub outcome: Outcome,
    /// Why it was refused or failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Absent when the gateway did not read the connection.
    #[serde(flatten)]
    pub http: Option<Http>,
    /// Only in a detailed trace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exchange: Option<Box<Exchange>>,
}

/// The HTTP fields of an [`Entry`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Http {
    pub method: String,
    pub path: String,
    pub query: BTreeMap<String, String>,
    /// Parsed if it is JSON, otherwise text; null if there was none.
    pub body: serde_json::Value,
    /// The body was too long to keep, so `body` holds only its start, as text.
    pub body_truncated: bool,
    /// 0 if there was no answer.
    pub status: u16,
}

/// The rest of a request and its response. Credentials are redacted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    pub url: String,
    pub protocol: String,
    pub request_headers: Vec<(String, String)>,
    pub request_size: u64,
    pub response_headers: Vec<(String, String)>,
    /// Its start. None unless that is text.
    pub response_body: Option<String>,
    pub response_size: u64,
    /// Until the response began, and until it ended.
    pub wait_ms: u64,
    pub duration_ms: u64,
}

/// What the gateway did with a request or a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// A clone answered, perhaps with one of the vendor's errors.
    Answered,
    /// The vendor has this operation and the clone does not.
    Unsupported,
    /// It went to the real host.
    Passed,
    /// It went to the server that a route names.
    Routed,
    /// Policy or a limit refused it.
    Refused,
    /// It was allowed, but the host was unreachable or TLS failed.
    Failed,
}

/// A sandbox's entries, oldest first.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Trace {
    pub entries: Vec<Entry>,
    /// The trace reached its size limit, and later entries are missing.
    pub truncated: bool,
}

/// A trace as a file holds it.
#[derive(Serialize, Deserialize)]
pub struct Document {
    version: u32,
    requests: Vec<Entry>,
    truncated: bool,
}

impl Trace {
    /// The indexes of the entries that were writes, which a [`Document`] does not say.
    pub fn writes(&self) -> Vec<usize> {
        self.entries.iter().enumerate().filter_map(|(index, entry)| entry.writes.then_some(index)).collect()
    }

    pub fn with_writes(mut self, writes: &[usize]) -> Self {
        writes.iter().for_each(|index| self.entries.get_mut(*index).into_iter().for_each(|entry| entry.writes = true));
        self
    }
}

impl From<Trace> for Document {
    fn from(Trace { entries, truncated }: Trace) -> Self {
        Self { version: 1, requests: entries, truncated }
    }
}

impl From<Document> for Trace {
    fn from(Document { requests, truncated, .. }: Document) -> Self {
        Self { entries: requests, truncated }
    }
}
