//! Storage. Buckets and objects are rows that are read and written under the caller's role, so their policies decide.

mod buckets;
mod listing;
mod objects;
mod signed;
mod upload;

use http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use soundstage_sql::Session;

pub(crate) use self::upload::metadata;

use soundstage_kit::ok;

use crate::error::Error;
use crate::project::select;
use crate::{Call, Result, Route};

pub(crate) fn routes() -> Vec<Route> {
    [buckets::routes, objects::routes, signed::routes].iter().flat_map(|routes| routes()).collect()
}

#[derive(Serialize, Deserialize)]
struct Object {
    id: String,
    bucket_id: String,
    name: String,
    owner: Option<String>,
    metadata: Value,
    user_metadata: Value,
    created_at: jiff::Timestamp,
    updated_at: jiff::Timestamp,
    last_accessed_at: jiff::Timestamp,
}

/// Where an object is, or is to be.
struct Location {
    bucket: String,
    name: String,
}

impl Location {
    fn of(call: &Call) -> Result<Self> {
        Ok(Self { bucket: call.param("bucket")?, name: call.param("path")? })
    }

    fn key(&self) -> String {
        format!("{}/{}", self.bucket, self.name)
    }

    /// What a policy hides does not exist.
    fn find(&self, session: Session) -> Result<Object> {
        let sql = "select * from storage.objects where bucket_id = $1 and name = $2";
        select(session, sql, &[json!(self.bucket), json!(self.name)])?.pop().ok_or_else(no_object)
    }
}

fn no_object() -> Error {
    Error::new(StatusCode::NOT_FOUND, "not_found", "Object not found")
}

fn done(what: &str) -> Result {
    ok(json!({"message": format!("Successfully {what}")}))
}
