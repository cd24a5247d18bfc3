use http::HeaderValue;
use http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, ETAG};
use serde::Deserialize;
use serde_json::{Value, json};

use super::upload::{Upload, wants_upsert};
use super::{Location, Object, buckets, done, listing, no_object, ok};
use crate::admit::Caller;
use crate::error::Error;
use crate::{Call, Project, Result, Route};

pub(super) fn routes() -> Vec<Route> {
    const OBJECT: &str = "/storage/v1/object/{bucket}/{+path}";
    let lacking = |_: &Project, _: &Call| Err(Error::unsupported("the second version of listing objects"));
    vec![
        Route::post("storage/upload", OBJECT, |project, call| upload(project, call, wants_upsert(&call.request))),
        Route::put("storage/replace", OBJECT, |project, call| upload(project, call, true)),
        Route::get("storage/download", OBJECT, download),
        Route::get("storage/download-authenticated", "/storage/v1/object/authenticated/{bucket}/{+path}", download)
            .unlisted(),
        Route::get("storage/download-public", "/storage/v1/object/public/{bucket}/{+path}", download_public),
        Route::get("storage/object-info", "/storage/v1/object/info/{bucket}/{+path}", info),
        Route::delete("storage/delete-object", OBJECT, delete_one),
        Route::delete("storage/delete-objects", "/storage/v1/object/{bucket}", delete_many),
        Route::ask("storage/list-objects", "/storage/v1/object/list/{bucket}", listing::list),
        // Otherwise this would be an upload to the bucket `list-v2`.
        Route::ask("storage/list-objects-v2", "/storage/v1/object/list-v2/{bucket}", lacking).unlisted(),
        Route::post("storage/move", "/storage/v1/object/move", move_object),
        Route::post("storage/copy", "/storage/v1/object/copy", copy),
    ]
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Transfer {
    bucket_id: String,
    source_key: String,
    destination_key: String,
    destination_bucket: Option<String>,
}

#[derive(Deserialize)]
struct Removal {
    /// Whole names, in spite of the word.
    prefixes: Vec<String>,
}

fn upload(project: &mut Project, call: &Call, upserts: bool) -> Result {
    let (at, claims) = (Location::of(call)?, Caller::of(call)?.claims);
    let id = project.put_object(call, (project.as_caller(call)?, &claims["sub"]), &at, Upload::of(call)?, upserts)?;
    ok(json!({"Id": id, "Key": at.key()}))
}

/// Anyone may read from a public bucket.
fn readable(project: &Project, call: &Call) -> Result<Object> {
    let at = Location::of(call)?;
    let is_public = buckets::find(project.as_owner(call.now), &at.bucket)?.public;
    at.find(if is_public { project.as_owner(call.now) } else { project.as_caller(call)? })
}

fn download(project: &Project, call: &Call) -> Result {
    send(project, call, &readable(project, call)?)
}

fn download_public(project: &Project, call: &Call) -> Result {
    let is_public = buckets::find(project.as_owner(call.now), &call.param::<String>("bucket")?)?.public;
    if is_public { download(project, call) } else { Err(buckets::no_bucket()) }
}

/// A `Range` gets the whole file, as HTTP allows.
pub(super) fn send(project: &Project, call: &Call, object: &Object) -> Result {
    let (fact, bytes) =
        (|name| object.metadata[name].as_str(), project.contents.get(&object.id).ok_or_else(no_object)?);
    let mut response = soundstage_kit::content(fact("mimetype").unwrap_or("application/octet-stream"), bytes.0.clone());
    let attachment = call
        .request
        .query_value("download")
        .map(|name| if name.is_empty() { "attachment".into() } else { format!("attachment; filename={name:?}") });
    for (name, value) in
        [(ETAG, fact("eTag")), (CACHE_CONTROL, fact("cacheControl")), (CONTENT_DISPOSITION, attachment.as_deref())]
    {
        response
            .headers_mut()
            .extend(value.and_then(|value| HeaderValue::from_str(value).ok()).map(|value| (name, value)));
    }
    Ok(response)
}

fn info(project: &Project, call: &Call) -> Result {
    let object = readable(project, call)?;
    ok(json!({
        "id": object.id,
        "name": object.name,
        "bucket_id": object.bucket_id,
        "size": object.metadata["size"],
        "content_type": object.metadata["mimetype"],
        "cache_control": object.metadata["cacheControl"],
        "etag": object.metadata["eTag"],
        "metadata": object.user_metadata,
        "last_modified": object.updated_at,
        "created_at": object.created_at,
    }))
}

/// Those of the named objects, or of all, that the caller may delete.
pub(super) fn remove(
    project: &mut Project,
    call: &Call,
    bucket: &str,
    names: Option<Vec<String>>,
) -> Result<Vec<Object>> {
    let sql = "delete from storage.objects where bucket_id = $1 and ($2::text[] is null or name = any($2::text[])) returning *";
    let removed = project.change::<Object>(project.as_caller(call)?, sql, &[json!(bucket), json!(names)])?;
    for object in &removed {
        project.contents.remove(&object.id);
    }
    Ok(removed)
}

fn delete_one(project: &mut Project, call: &Call) -> Result {
    let Location { bucket, name } = Location::of(call)?;
    remove(project, call, &bucket, Some(vec![name]))?.pop().ok_or_else(no_object)?;
    done("deleted")
}

fn delete_many(project: &mut Project, call: &Call) -> Result {
    ok(&remove(project, call, &call.param::<String>("bucket")?, Some(call.body::<Removal>()?.prefixes))?)
}

fn transfer(project: &Project, call: &Call) -> Result<(Object, Location)> {
    call.lacks_body(&["metadata"])?;
    let Transfer { bucket_id, source_key, destination_key, destination_bucket } = call.body()?;
    let to = Location { bucket: destination_bucket.unwrap_or(bucket_id.clone()), name: destination_key };
    to.check()?;
    buckets::find(project.as_owner(call.now), &to.bucket)?;
    Ok((Location { bucket: bucket_id, name: source_key }.find(project.as_caller(call)?)?, to))
}

fn move_object(project: &mut Project, call: &Call) -> Result {
    let (object, to) = transfer(project, call)?;
    let sql = "update storage.objects set bucket_id = $2, name = $3, updated_at = now() where id = $1 returning id";
    project
        .change::<Value>(project.as_caller(call)?, sql, &[json!(object.id), json!(to.bucket), json!(to.name)])?
        .pop()
        .ok_or_else(no_object)?;
    done("moved")
}

fn copy(project: &mut Project, call: &Call) -> Result {
    let ((Object { id, metadata, user_metadata, .. }, to), claims) =
        (transfer(project, call)?, Caller::of(call)?.claims);
    let upload = Upload { bytes: project.contents.get(&id).ok_or_else(no_object)?.0.clone(), metadata, user_metadata };
    let id = project.put_object(
        call,
        (project.as_caller(call)?, &claims["sub"]),
        &to,
        upload,
        wants_upsert(&call.request),
    )?;
    ok(json!({"Id": id, "Key": to.key()}))
}
