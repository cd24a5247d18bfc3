//! The record of everything that a sandbox asked of the network.

use std::collections::BTreeMap;

use serde::Serialize;

/// A clone request, a pass-through connection or a refusal.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Entry {
    /// Milliseconds since the gateway started.
    pub at_ms: u64,
    /// The clone that answered.
    pub service: Option<&'static str>,
    /// The vendor's name for the operation.
    pub operation: Option<String>,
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
}

/// The HTTP fields of an [`Entry`]. Headers are left out: they hold credentials.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Http {
    pub method: String,
    pub path: String,
    pub query: BTreeMap<String, String>,
    /// Parsed if it is JSON, otherwise text; null if there was none.
    pub body: serde_json::Value,
    /// The body was too long to keep, so `body` holds only its start, as text.
    pub body_truncated: bool,
    pub status: u16,
}

/// What the gateway did with a request or a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// A clone answered, perhaps with one of the vendor's errors.
    Answered,
    /// The vendor has this operation and the clone does not.
    Unsupported,
    /// The connection went to the real host, untouched.
    Passed,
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
