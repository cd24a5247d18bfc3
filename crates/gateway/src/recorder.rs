//! Builds the trace, within a fixed amount of memory.

use std::fmt::Display;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use http::StatusCode;
use http::request::Parts;
use serde_json::Value;

use crate::trace::{Entry, Http, Outcome, Trace};

/// Room for about 100,000 ordinary requests.
const MAX_TRACE_BYTES: usize = 128 * 1024 * 1024;
const MAX_KEPT_BODY: usize = 256 * 1024;
/// Generous guesses at what the allocator and a map add to their contents.
const ENTRY_OVERHEAD: usize = 512;
const MAP_OVERHEAD: usize = 512;
const VALUE_OVERHEAD: usize = 96;

#[derive(Clone, Copy)]
pub(crate) struct EntryId(usize);

pub(crate) struct Recorder {
    started: Instant,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    trace: Trace,
    bytes: usize,
    /// How many entries came before those in the trace.
    forgotten: usize,
}

impl Kept {
    fn entry(&mut self, EntryId(number): EntryId) -> Option<&mut Entry> {
        self.trace.entries.get_mut(number.checked_sub(self.forgotten)?)
    }

    fn has_room_for(&mut self, bytes: usize) -> bool {
        self.bytes = self.bytes.saturating_add(bytes);
        self.trace.truncated = self.bytes > MAX_TRACE_BYTES;
        !self.trace.truncated
    }
}

impl Recorder {
    pub(crate) fn new() -> Self {
        Self { started: Instant::now(), kept: Mutex::default() }
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn mark(&self) -> usize {
        let kept = self.kept();
        kept.forgotten + kept.trace.entries.len()
    }

    pub(crate) fn trace_since(&self, mark: usize) -> Trace {
        let kept = self.kept();
        let entries = kept.trace.entries.iter().skip(mark.saturating_sub(kept.forgotten)).cloned().collect();
        Trace { entries, truncated: kept.trace.truncated }
    }

    pub(crate) fn forget(&self) {
        let mut kept = self.kept();
        *kept = Kept { forgotten: kept.forgotten + kept.trace.entries.len(), ..Kept::default() };
    }

    /// An entry to fill in, refused until it says otherwise.
    pub(crate) fn entry(&self, host: impl Display, port: u16) -> Entry {
        let (at_ms, host) = (self.started.elapsed().as_millis() as u64, host.to_string());
        Entry { at_ms, service: None, operation: None, host, port, outcome: Outcome::Refused, reason: None, http: None }
    }

    pub(crate) fn add(&self, entry: Entry) -> Option<EntryId> {
        let mut kept = self.kept();
        if !kept.has_room_for(ENTRY_OVERHEAD + entry.host.len() + entry.http.as_ref().map_or(0, weight)) {
            return None;
        }
        kept.trace.entries.push(entry);
        Some(EntryId(kept.forgotten + kept.trace.entries.len() - 1))
    }

    pub(crate) fn connection(
        &self,
        host: impl Display,
        port: u16,
        outcome: Outcome,
        reason: Option<String>,
    ) -> Option<EntryId> {
        self.add(Entry { outcome, reason, ..self.entry(host, port) })
    }

    pub(crate) fn conclude(&self, entry: Option<EntryId>, outcome: Outcome, reason: Option<String>) {
        let mut kept = self.kept();
        if let Some(entry) = entry.and_then(|id| kept.entry(id)) {
            (entry.outcome, entry.reason) = (outcome, reason);
        }
    }

    /// A refused connection's first request completes its entry, and each later one gets its own.
    pub(crate) fn add_request(&self, id: EntryId, http: Http) {
        let mut kept = self.kept();
        let Some(connection) = kept.entry(id) else { return };
        if connection.http.is_some() {
            let entry = Entry {
                reason: connection.reason.clone(),
                http: Some(http),
                ..self.entry(&connection.host, connection.port)
            };
            drop(kept);
            self.add(entry);
        } else if kept.has_room_for(weight(&http))
            && let Some(connection) = kept.entry(id)
        {
            connection.http = Some(http);
        }
    }
}

pub(crate) fn http_fields(head: &Parts, body: &[u8], status: StatusCode) -> Http {
    let text = |bytes| Value::String(String::from_utf8_lossy(bytes).into_owned());
    let body_truncated = body.len() > MAX_KEPT_BODY;
    Http {
        method: head.method.to_string(),
        path: head.uri.path().to_owned(),
        query: form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes()).into_owned().collect(),
        body: match body {
            [] => Value::Null,
            _ if body_truncated => text(&body[..MAX_KEPT_BODY]),
            _ => serde_json::from_slice(body).unwrap_or_else(|_| text(body)),
        },
        body_truncated,
        status: status.as_u16(),
    }
}

fn weight(http: &Http) -> usize {
    let query: usize = http.query.iter().map(|(name, value)| VALUE_OVERHEAD + name.len() + value.len()).sum();
    http.method.len() + http.path.len() + query + value_weight(&http.body)
}

/// serde_json's own limit on nesting bounds this recursion.
fn value_weight(value: &Value) -> usize {
    VALUE_OVERHEAD
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(value_weight).sum(),
            Value::Object(fields) => {
                MAP_OVERHEAD + fields.iter().map(|(name, value)| name.len() + value_weight(value)).sum::<usize>()
            }
            _ => 0,
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_fills_the_trace_and_marks_it() {
        let recorder = Recorder::new();
        let head = http::Request::post("/a?b=c%20d").body(()).unwrap().into_parts().0;
        let http = http_fields(&head, &vec![b'x'; MAX_KEPT_BODY + 1], StatusCode::OK);
        assert_eq!((http.query["b"].as_str(), http.body_truncated), ("c d", true));

        let kept = (0..1000)
            .filter_map(|_| recorder.add(Entry { http: Some(http.clone()), ..recorder.entry("a.example", 443) }))
            .count();
        assert!((500..512).contains(&kept), "{kept}");
        assert!(recorder.connection("b.example", 443, Outcome::Passed, None).is_none());
        assert!(recorder.trace_since(0).truncated);

        recorder.forget();
        let mark = recorder.mark();
        recorder.connection("b.example", 443, Outcome::Passed, None);
        assert_eq!((recorder.trace_since(mark).entries.len(), recorder.trace_since(0).truncated), (1, false));
    }
}
