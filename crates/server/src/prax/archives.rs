//! A user's files as a tar, in and out. Either way it has no link, so that unpacking it is safe.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Component, Path};

use axum::response::Response;
use flate2::bufread::MultiGzDecoder;
use futures_util::TryStreamExt;
use http::StatusCode;
use serde_json::{Value, json};
use soundstage_sandbox::Kind;
use soundstage_tree::Metered;
use tar::{Archive, Builder, EntryType, Header};
use tokio::io::AsyncWriteExt;
use tokio::task::block_in_place;

use super::files::{At, copy};
use super::home::{Home, escape};
use super::users::Caller;
use crate::fleet::blocking;
use crate::problem::{Problem, Result};
use crate::request::{Json, Query, Upload};
use crate::response::streamed;

const MAX_MEMBERS: usize = 50_000;
/// The tar crate holds a long name in memory, however long.
const MAX_HEADERS: u64 = 64 * 1024;
const BLOCK: usize = 512;
const END: [u8; 2 * BLOCK] = [0; 2 * BLOCK];
const GZIP: [u8; 2] = [0x1f, 0x8b];

/// It has only plain files, by their paths from the user's folder.
pub(super) async fn pull(caller: Caller, Query(at): Query<At>) -> Result<Response> {
    let (home, place) = Home::open(&caller, &at.user_id, &at.path).await?;
    let walked = home.walk(place, true, MAX_MEMBERS).await?;
    if walked.truncated {
        return Err(too_many());
    }
    streamed("application/x-tar", async move |mut to| {
        for (path, file) in walked.entries.into_iter().filter(|(_, entry)| entry.kind == Kind::File) {
            let head = head(&path, EntryType::Regular, file.size, file.mode, file.modified)?;
            to.write_all(&head).await.map_err(Problem::internal)?;
            copy(&home, &path, file.size, &mut to).await?;
            let padding = file.size.wrapping_neg() as usize % BLOCK;
            to.write_all(&END[..padding]).await.map_err(Problem::internal)?;
        }
        to.write_all(&END).await.map_err(Problem::internal)
    })
    .await
}

/// The whole tar is checked before any of it is written.
pub(super) async fn push(caller: Caller, Query(at): Query<At>, mut upload: Upload) -> Result<Json<Value>> {
    let (home, place) = Home::open(&caller, &at.user_id, &at.path).await?;
    let (config, folder) = (&caller.daemon.config, home.whole(&place.path));
    let mut file = tempfile::tempfile_in(config.state.daemon()?).map_err(cannot_hold)?;
    while let Some(chunk) = upload.chunks.try_next().await? {
        block_in_place(|| file.write_all(&chunk)).map_err(cannot_hold)?;
    }
    let (tar, most) = (open(&file).map_err(cannot_hold)?, config.quotas.upload);
    let extracted = blocking(async move || count_files(tar, most)).await?;

    if place.entry.is_none() {
        let below = folder.strip_prefix(home.inside.directory()).map_err(Problem::internal)?;
        let now = jiff::Timestamp::now().as_second();
        let only_the_folder = [&head(below, EntryType::Directory, 0, 0o755, now)?, &END[..]].concat();
        home.inside.unpack_from(&only_the_folder[..], Path::new(".")).await?;
    }
    home.inside.upload_tar(open(&file).map_err(cannot_hold)?, &folder).await?;
    Ok(Json(json!({ "extracted": extracted })))
}

/// All that comes before a member's content.
fn head(path: &Path, kind: EntryType, size: u64, mode: u32, modified: i64) -> Result<Vec<u8>> {
    let (mut header, mut tar) = (Header::new_gnu(), Builder::new(Vec::new()));
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_mode(mode & 0o777);
    header.set_mtime(modified.max(0).unsigned_abs());
    header.set_uid(0);
    header.set_gid(0);
    tar.append_data(&mut header, path, io::empty()).map_err(Problem::invalid)?;
    Ok(std::mem::take(tar.get_mut()))
}

/// From its start, and decompressed.
fn open(file: &File) -> io::Result<Box<dyn Read + Send>> {
    let mut file = BufReader::new(file.try_clone()?);
    file.rewind()?;
    Ok(if file.fill_buf()?.starts_with(&GZIP) { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) })
}

/// Refuses a tar that has anything but files and folders with plain paths, or over `most` bytes in them.
fn count_files(from: impl Read, most: u64) -> Result<usize> {
    let malformed = |error| Problem::invalid(format!("the body is not a whole tar, plain or gzipped: {error}"));
    let allowance = Cell::new(MAX_HEADERS);
    let mut archive = Archive::new(Metered { from, allowance: &allowance });
    let (mut files, mut left) = (0, most);
    for (index, member) in archive.entries().map_err(malformed)?.enumerate() {
        let mut member = member.map_err(malformed)?;
        let (path, kind) = (member.path().map_err(malformed)?, member.header().entry_type());
        if index == MAX_MEMBERS {
            return Err(too_many());
        }
        if !path.components().all(|name| matches!(name, Component::Normal(_) | Component::CurDir)) {
            return Err(escape(path.display()));
        }
        if !(kind.is_file() || kind.is_dir() || kind.is_pax_global_extensions()) {
            return Err(Problem::invalid(format!("the tar's {} is neither a file nor a folder", path.display())));
        }
        left = left.checked_sub(member.size()).ok_or_else(|| Problem::too_large(most))?;
        allowance.set(member.size());
        io::copy(&mut member, &mut io::sink()).map_err(malformed)?;
        allowance.set(MAX_HEADERS);
        files += usize::from(kind.is_file());
    }
    Ok(files)
}

fn too_many() -> Problem {
    Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", format!("a tar has at most {MAX_MEMBERS} members"))
}

fn cannot_hold(error: io::Error) -> Problem {
    Problem::internal(format!("the daemon cannot hold the upload: {error}"))
}
