use http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use soundstage_sql::Session;

use super::{done, ok};
use crate::error::Error;
use crate::project::select;
use crate::{Call, Project, Result, Route};

const BUCKETS: &str =
    "select id, name, coalesce(owner::text, '') as owner, public, file_size_limit, allowed_mime_types,
    created_at, updated_at from storage.buckets";

#[derive(Serialize, Deserialize)]
pub(super) struct Bucket {
    id: String,
    name: String,
    owner: String,
    pub(super) public: bool,
    pub(super) file_size_limit: Option<u64>,
    pub(super) allowed_mime_types: Option<Vec<String>>,
    created_at: jiff::Timestamp,
    updated_at: jiff::Timestamp,
}

#[derive(Deserialize)]
struct Settings {
    id: Option<String>,
    name: Option<String>,
    public: Option<bool>,
    /// Bytes, or text like `20MB`.
    #[serde(default)]
    file_size_limit: Value,
    allowed_mime_types: Option<Vec<String>>,
    r#type: Option<String>,
}

pub(super) fn routes() -> Vec<Route> {
    const ALL: &str = "/storage/v1/bucket";
    const ONE: &str = "/storage/v1/bucket/{bucket}";
    vec![
        Route::get("storage/list-buckets", ALL, list),
        Route::post("storage/create-bucket", ALL, create),
        Route::get("storage/get-bucket", ONE, |project, call| ok(&bucket_at(project, call)?)),
        Route::put("storage/update-bucket", ONE, update),
        Route::delete("storage/delete-bucket", ONE, delete),
        Route::post("storage/empty-bucket", "/storage/v1/bucket/{bucket}/empty", empty),
    ]
}

pub(super) fn no_bucket() -> Error {
    Error::new(StatusCode::NOT_FOUND, "Bucket not found", "Bucket not found")
}

pub(super) fn find(session: Session, id: &str) -> Result<Bucket> {
    select(session, &format!("{BUCKETS} where id = $1"), &[id.into()])?.pop().ok_or_else(no_bucket)
}

fn bucket_at(project: &Project, call: &Call) -> Result<Bucket> {
    find(project.as_caller(call)?, &call.param::<String>("bucket")?)
}

impl Settings {
    /// `$1` to `$5` of the statements that make and change a bucket.
    fn parameters(self, id: &str) -> Result<[Value; 5]> {
        if let Some(kind) = self.r#type.filter(|kind| kind != "STANDARD") {
            return Err(Error::unsupported(format!("buckets of the type {kind:.40}")));
        }
        let units = [("GB", 1e9), ("MB", 1e6), ("KB", 1e3), ("B", 1.0)];
        let bytes = |text: &str| {
            units.iter().find_map(|(unit, size)| Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * size))
        };
        let limit = match &self.file_size_limit {
            Value::Null => None,
            given => {
                let size =
                    given.as_f64().or_else(|| bytes(&given.as_str()?.to_uppercase())).filter(|size| *size >= 0.0);
                Some(size.ok_or_else(|| {
                    Error::bad("InvalidRequest", "Invalid file size format, hint: use 20GB / 20MB / 30KB / 3B")
                })? as u64)
            }
        };
        Ok([json!(id), json!(self.name), json!(self.public), json!(limit), json!(self.allowed_mime_types)])
    }
}

fn list(project: &Project, call: &Call) -> Result {
    let given = |name| call.request.query_value(name).filter(|value| !value.is_empty());
    let order = super::listing::order(
        given("sortColumn").unwrap_or("created_at"),
        given("sortOrder"),
        &["id", "name", "created_at", "updated_at"],
    )?;
    let sql = format!("{BUCKETS} where strpos(lower(name), lower($1)) > 0 order by {order} limit $2 offset $3");
    let parameters = [json!(given("search").unwrap_or_default()), json!(given("limit")), json!(given("offset"))];
    ok(&select::<Bucket>(project.as_caller(call)?, &sql, &parameters)?)
}

fn create(project: &mut Project, call: &Call) -> Result {
    const CREATE: &str = "insert into storage.buckets (id, name, public, file_size_limit, allowed_mime_types, owner)
        values ($1, $2, coalesce($3, false), $4, $5, auth.uid())";
    let settings: Settings = call.body()?;
    let is_valid =
        |name: &String| (1..=100).contains(&name.len()) && !name.contains('/') && super::upload::is_valid_key(name);
    let invalid = || Error::bad("Invalid Input", "Bucket name invalid");
    let name = settings.name.clone().filter(is_valid).ok_or_else(invalid)?;
    // With a slash in it, a URL signed for this bucket would name a file of another.
    let id = Some(settings.id.clone().unwrap_or(name.clone())).filter(is_valid).ok_or_else(invalid)?;
    project.change::<Value>(project.as_caller(call)?, CREATE, &settings.parameters(&id)?)?;
    ok(json!({"name": name}))
}

fn update(project: &mut Project, call: &Call) -> Result {
    const UPDATE: &str =
        "update storage.buckets set public = $3, file_size_limit = $4, allowed_mime_types = $5, updated_at = now()
        where id = $1 returning id";
    let bucket = bucket_at(project, call)?;
    let parameters = call.body_over::<Settings>(&bucket)?.parameters(&bucket.id)?;
    project.change::<Value>(project.as_caller(call)?, UPDATE, &parameters)?.pop().ok_or_else(no_bucket)?;
    done("updated")
}

fn delete(project: &mut Project, call: &Call) -> Result {
    let id = [json!(bucket_at(project, call)?.id)];
    if !select::<Value>(project.as_owner(call.now), "select id from storage.objects where bucket_id = $1 limit 1", &id)?
        .is_empty()
    {
        return Err(Error::new(StatusCode::CONFLICT, "InvalidRequest", "The bucket you tried to delete is not empty"));
    }
    project
        .change::<Value>(project.as_caller(call)?, "delete from storage.buckets where id = $1 returning id", &id)?
        .pop()
        .ok_or_else(no_bucket)?;
    done("deleted")
}

fn empty(project: &mut Project, call: &Call) -> Result {
    super::objects::remove(project, call, &bucket_at(project, call)?.id, None)?;
    done("emptied")
}
