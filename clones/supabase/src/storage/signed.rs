//! URLs that carry their own right to read or write one object. Policies are checked when one is made.

use serde::Deserialize;
use serde_json::{Value, json};

use super::upload::{Upload, wants_upsert};
use super::{Location, buckets, objects, ok};
use crate::admit::Caller;
use crate::error::Error;
use crate::{Call, Project, Result, Route, token};

const UPLOAD_SECONDS: i64 = 2 * 3_600;
const MAX_PATHS: usize = 1_000;

pub(super) fn routes() -> Vec<Route> {
    const DOWNLOAD: &str = "/storage/v1/object/sign/{bucket}/{+path}";
    const UPLOAD: &str = "/storage/v1/object/upload/sign/{bucket}/{+path}";
    vec![
        Route::ask("storage/sign-url", DOWNLOAD, sign_one),
        Route::ask("storage/sign-urls", "/storage/v1/object/sign/{bucket}", sign_many),
        Route::get("storage/download-signed", DOWNLOAD, download),
        Route::ask("storage/sign-upload-url", UPLOAD, sign_upload),
        Route::put("storage/upload-signed", UPLOAD, upload),
    ]
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Signing {
    /// In seconds. The Python client sends it as text.
    expires_in: Value,
    #[serde(default)]
    paths: Vec<String>,
}

impl Signing {
    fn of(call: &Call) -> Result<Self> {
        call.lacks_body(&["transform"])?;
        Ok(call.body()?)
    }

    fn url(&self, call: &Call, at: &Location) -> Result<String> {
        let seconds =
            self.expires_in.as_i64().or_else(|| self.expires_in.as_str()?.parse().ok()).filter(|seconds| *seconds > 0);
        let seconds = seconds.ok_or_else(|| Error::bad("InvalidRequest", "body/expiresIn must be >= 1"))?;
        let claims = json!({"url": at.key(), "scope": "download", "exp": call.now.as_second().saturating_add(seconds)});
        Ok(format!("/object/sign/{}?token={}", at.key(), token::sign(&claims)))
    }
}

fn verify(call: &Call, scope: &str) -> Result<(Location, Value)> {
    let (at, token) = (Location::of(call)?, call.request.query_value("token").unwrap_or_default());
    let claims =
        token::verify(token, call.now).map_err(|_| Error::bad("InvalidJWT", "The token is invalid or has expired"))?;
    if claims["url"] != at.key() || claims["scope"] != scope {
        return Err(Error::bad("InvalidSignature", "Invalid signature"));
    }
    Ok((at, claims))
}

fn sign_one(project: &Project, call: &Call) -> Result {
    let (at, signing) = (Location::of(call)?, Signing::of(call)?);
    at.find(project.as_caller(call)?)?;
    ok(json!({"signedURL": signing.url(call, &at)?}))
}

fn sign_many(project: &Project, call: &Call) -> Result {
    let (bucket, signing) = (call.param::<String>("bucket")?, Signing::of(call)?);
    if signing.paths.len() > MAX_PATHS {
        return Err(Error::unsupported(format!("signing more than {MAX_PATHS} paths at once")));
    }
    let sql = "select name from storage.objects where bucket_id = $1 and name = any($2::text[])";
    let visible = project.as_caller(call)?.run(sql, &[json!(bucket), json!(signing.paths)])?.rows;
    let entry = |name: &String| {
        let at = Location { bucket: bucket.clone(), name: name.clone() };
        let url = visible.iter().any(|row| row[0].str() == name).then(|| signing.url(call, &at)).transpose()?;
        let error = url.is_none().then_some("Either the object does not exist or you do not have access to it");
        Ok(json!({"path": name, "signedURL": url, "error": error}))
    };
    ok(&signing.paths.iter().map(entry).collect::<Result<Vec<_>>>()?)
}

fn download(project: &Project, call: &Call) -> Result {
    objects::send(project, call, &verify(call, "download")?.0.find(project.as_owner(call.now))?)
}

/// The upload is tried on a copy of the database.
fn sign_upload(project: &Project, call: &Call) -> Result {
    let (at, owner, upserts) =
        (Location::of(call)?, Caller::of(call)?.claims["sub"].take(), wants_upsert(&call.request));
    buckets::find(project.as_owner(call.now), &at.bucket)?;
    at.write(&mut project.as_caller(call)?, &owner, [&Value::Null; 2], upserts)?;
    let end = call.now.as_second() + UPLOAD_SECONDS;
    let token =
        token::sign(&json!({"url": at.key(), "scope": "upload", "owner": owner, "upsert": upserts, "exp": end}));
    ok(json!({"url": format!("/object/upload/sign/{}?token={token}", at.key()), "token": token}))
}

fn upload(project: &mut Project, call: &Call) -> Result {
    let (at, claims) = verify(call, "upload")?;
    project.put_object(
        call,
        (project.as_owner(call.now), &claims["owner"]),
        &at,
        Upload::of(call)?,
        claims["upsert"] == true,
    )?;
    ok(json!({"Key": at.key()}))
}
