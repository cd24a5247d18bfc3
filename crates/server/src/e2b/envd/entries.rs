//! Files and folders, but for their contents.

use std::path::{Path, PathBuf};

use http::StatusCode;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use soundstage_sandbox::{Details, Error, Kind, Sandbox};

use super::{Call, resolve};
use crate::problem::{Problem, Result};

/// The start of the year 1. An SDK cannot read an earlier time.
const EARLIEST: i64 = -62_135_596_800;

pub(super) fn entry(Details { path, kind, target, size, mode, modified, owner, group }: Details) -> Value {
    let (kind, letter) = match kind {
        Some(Kind::File) => ("FILE_TYPE_FILE", '-'),
        Some(Kind::Folder) => ("FILE_TYPE_DIRECTORY", 'd'),
        Some(Kind::Other) => ("FILE_TYPE_UNSPECIFIED", '?'),
        Some(Kind::Link(_)) | None => ("FILE_TYPE_SYMLINK", 'L'),
    };
    let rights =
        "rwxrwxrwx".chars().zip((0..9).rev()).map(|(right, bit)| if mode >> bit & 1 == 1 { right } else { '-' });
    json!({
        "name": name_of(path.as_ref()),
        "path": path,
        "type": kind,
        "size": size.min(i64::MAX as u64).to_string(),
        "mode": mode & 0o777,
        "permissions": String::from_iter(std::iter::once(if target.is_some() { 'L' } else { letter }).chain(rights)),
        "owner": owner,
        "group": group,
        "modifiedTime": Timestamp::new(modified.0.max(EARLIEST), modified.1).unwrap_or(Timestamp::MAX),
        "isSymlink": target.is_some(),
        "symlinkTarget": target,
    })
}

pub(super) fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).display().to_string()
}

async fn described(sandbox: &Sandbox, path: &Path) -> Result<Value> {
    Ok(json!({ "entry": entry(sandbox.stat(path).await?) }))
}

/// For what is not undone: an empty path, perhaps from a variable that is not set, must not mean the workspace.
fn resolve_named(sandbox: &Sandbox, path: &str) -> Result<PathBuf> {
    if path.is_empty() { Err(Problem::invalid("the path is empty")) } else { resolve(sandbox, path) }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct At {
    path: String,
}

pub(super) async fn stat(call: Call, At { path }: At) -> Result<Value> {
    let inside = call.enter().await?;
    described(&inside, &resolve(&inside, &path)?).await
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct List {
    path: String,
    depth: u32,
}

pub(super) async fn list(call: Call, List { path, depth }: List) -> Result<Value> {
    let inside = call.enter().await?;
    let found = inside.walk(&resolve(&inside, &path)?, depth.max(1)).await?;
    Ok(json!({ "entries": Vec::from_iter(found.into_iter().map(entry)) }))
}

pub(super) async fn make_folder(call: Call, At { path }: At) -> Result<Value> {
    let inside = call.enter().await?;
    let path = resolve(&inside, &path)?;
    if inside.stat(&path).await.is_ok_and(|found| found.kind == Some(Kind::Folder)) {
        return Err(Problem::new(StatusCode::CONFLICT, "conflict", format!("{} already exists", path.display())));
    }
    inside.make_folder(&path).await?;
    described(&inside, &path).await
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Rename {
    source: String,
    destination: String,
}

pub(super) async fn rename(call: Call, Rename { source, destination }: Rename) -> Result<Value> {
    let inside = call.enter().await?;
    let (from, to) = (resolve_named(&inside, &source)?, resolve_named(&inside, &destination)?);
    inside.rename(&from, &to).await?;
    described(&inside, &to).await
}

/// What is not there counts as removed.
pub(super) async fn remove(call: Call, At { path }: At) -> Result<Value> {
    let inside = call.enter().await?;
    match inside.delete(&resolve_named(&inside, &path)?).await {
        Ok(()) | Err(Error::NoSuchFile(_)) => Ok(json!({})),
        Err(error) => Err(error.into()),
    }
}
