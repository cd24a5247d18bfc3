//! The log: a line of JSON for each event. No token, path or query is ever in it.

use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

/// It is given each line, with its newline.
#[derive(Clone)]
pub struct Log(pub Arc<dyn Fn(&str) + Send + Sync>);

#[derive(Serialize)]
struct Line<'a> {
    time: Timestamp,
    level: &'a str,
    event: &'a str,
    #[serde(flatten)]
    fields: Value,
}

impl Log {
    pub(crate) fn info(&self, event: &str, fields: Value) {
        self.write("info", event, fields);
    }

    pub(crate) fn warn(&self, event: &str, fields: Value) {
        self.write("warn", event, fields);
    }

    fn write(&self, level: &str, event: &str, mut fields: Value) {
        fields.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
        if let Ok(line) = serde_json::to_string(&Line { time: Timestamp::now(), level, event, fields }) {
            (self.0)(&(line + "\n"));
        }
    }
}
