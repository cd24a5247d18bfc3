//! What is the user's own, and the verdict on a file that may not be.
//!
//! Trust goes by content and not by path, so that a repository can be moved or copied.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::config::{self, Setting};
use super::finder::is_in_dot_git;
use super::reach::{Place, Reach, Witnesses};
use super::rules;
use crate::quote::escaped;
use crate::stamp::Stamp;
use crate::stored::{Bytes, Digest};

/// A larger file is known only by its stamp.
pub(crate) const MAX_ITEM_BYTES: u64 = 4 * 1024 * 1024;
const MAX_EARLIER_BYTES: usize = 16 * 1024 * 1024;
const MAX_PATH_BYTES: usize = 4096;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Role {
    Hook,
    /// A hook outside git's own folder.
    WorkHook,
    /// With the git folder, from which `core.worktree` is taken.
    Config(PathBuf),
    Todo,
    /// A link on the way to any of those.
    Link,
    /// A `.git` or a `commondir` that leads to this path, outside.
    WayOut(PathBuf),
}

pub(super) struct Item {
    pub role: Role,
    pub path: PathBuf,
    pub stamp: Stamp,
    /// None if it is too large, unreadable, or neither a file nor a link.
    pub bytes: Option<Vec<u8>>,
}

pub(super) struct Offence {
    /// Names what offends, up to the file's path.
    pub what: String,
    /// The file without the offending parts, unless it offends as a whole.
    pub cleaned: Option<Vec<u8>>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Earlier {
    pub mode: u32,
    pub bytes: Bytes,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Trust {
    marks: BTreeSet<Digest>,
    /// For putting back.
    earlier: BTreeMap<Bytes, Earlier>,
    earlier_bytes: usize,
    #[serde(skip)]
    pub is_unsaved: bool,
}

/// Something in a file that git would run, and that is suspect unless its mark is trusted.
struct Part {
    mark: Digest,
    setting: Option<Setting>,
    span: Option<std::ops::Range<usize>>,
}

fn mark(fields: &[&[u8]]) -> Digest {
    let joined: Vec<u8> = fields.iter().flat_map(|field| [&field.len().to_le_bytes(), *field].concat()).collect();
    Digest::of_bytes(&joined)
}

impl Item {
    pub(super) fn mark(&self) -> Digest {
        let Stamp { inode, mode, changed, .. } = self.stamp;
        let name = self.path.file_name().unwrap_or_default().as_bytes();
        // A hook that the user has switched off is not the same hook once it is executable.
        let kind = [u8::from(self.role == Role::Hook), u8::from(self.stamp.is_link()), u8::from(mode & 0o111 != 0)];
        match (&self.role, &self.bytes) {
            (Role::WayOut(to), _) => mark(&[b"way out", to.as_os_str().as_bytes()]),
            (_, Some(bytes)) => mark(&[b"file", name, &kind, bytes]),
            (_, None) => mark(&[b"stamp", &inode.to_le_bytes(), &changed.to_le_bytes()]),
        }
    }

    pub(super) fn settings(&self) -> Option<Vec<Setting>> {
        config::parse(self.bytes.as_ref().filter(|_| matches!(self.role, Role::Config(_)))?)
    }

    fn parts(&self, reach: &Reach, witnesses: &mut Witnesses) -> Vec<Part> {
        match (&self.role, self.settings(), &self.bytes) {
            (Role::Config(git), Some(settings), _) => {
                let mut is_suspect = |setting: &Setting| match &setting.value {
                    // A checkout writes there, so it may be neither outside nor among git's own files.
                    Some(to) if setting.key == b"core.worktree" => {
                        let to = Bytes(to[..to.len().min(MAX_PATH_BYTES)].to_vec()).into_path();
                        let (place, _) = reach.resolve(git, &to, witnesses);
                        !matches!(place, Place::Inside(to) if !is_in_dot_git(&to) && !to.starts_with(git))
                    }
                    _ => rules::runs_a_program(setting),
                };
                let part = |setting: Setting| Part {
                    mark: mark(&[b"setting", &setting.key, setting.value.as_deref().unwrap_or(b"\0")]),
                    span: Some(setting.span.clone()),
                    setting: Some(setting),
                };
                settings.into_iter().filter(|setting| is_suspect(setting)).map(part).collect()
            }
            (Role::Todo, _, Some(bytes)) => {
                let mut at = 0;
                let lines = bytes.split_inclusive(|&byte| byte == b'\n').filter_map(|line| {
                    at += line.len();
                    let span = Some(at - line.len()..at);
                    rules::is_exec(line).then(|| Part {
                        mark: mark(&[b"exec", line.trim_ascii()]),
                        setting: None,
                        span,
                    })
                });
                lines.collect()
            }
            _ => vec![Part { mark: self.mark(), setting: None, span: None }],
        }
    }
}

/// A path that exists only in the sandbox, such as one under `/workspace`, leads nowhere on the host. Where a path
/// under `/proc` leads depends on who follows it.
fn leads_somewhere(to: &Path) -> bool {
    to.starts_with("/proc")
        || to.starts_with("/dev")
        || to.components().any(|part| part == Component::ParentDir)
        || !to.symlink_metadata().is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound)
}

impl Trust {
    pub(super) fn learn(&mut self, item: &Item, reach: &Reach, witnesses: &mut Witnesses) {
        for part in item.parts(reach, witnesses) {
            self.is_unsaved |= self.marks.insert(part.mark);
        }
        self.remember(item, reach);
    }

    /// A hidden file is not kept: put back in a folder of the workload's making, it would be in sight.
    pub(super) fn remember(&mut self, item: &Item, reach: &Reach) {
        let Some(bytes) = item.bytes.clone().filter(|_| !reach.is_in_hidden(&item.path)) else { return };
        let (path, new) = (Bytes::of(&item.path), Earlier { mode: item.stamp.mode, bytes: Bytes(bytes) });
        if self.earlier.get(&path) != Some(&new) {
            self.forget(&path);
            let size = path.0.len() + new.bytes.0.len();
            if self.earlier_bytes + size <= MAX_EARLIER_BYTES {
                self.earlier_bytes += size;
                self.earlier.insert(path, new);
                self.is_unsaved = true;
            }
        }
    }

    /// What the user has deleted is not put back.
    pub(super) fn keep_only(&mut self, paths: &BTreeSet<Bytes>) {
        let gone: Vec<_> = self.earlier.keys().filter(|path| !paths.contains(path)).cloned().collect();
        gone.iter().for_each(|path| self.forget(path));
    }

    fn forget(&mut self, path: &Bytes) {
        if let Some(old) = self.earlier.remove(path) {
            self.earlier_bytes = self.earlier_bytes.saturating_sub(path.0.len() + old.bytes.0.len());
            self.is_unsaved = true;
        }
    }

    pub(super) fn earlier(&self, path: &Path) -> Option<&Earlier> {
        self.earlier.get(&Bytes::of(path))
    }

    pub(super) fn judge(&self, item: &Item, reach: &Reach, witnesses: &mut Witnesses) -> Option<Offence> {
        let mut parts = item.parts(reach, witnesses);
        parts.retain(|part| !self.marks.contains(&part.mark));
        let (is_whole, bytes) = (parts.first()?.span.is_none(), item.bytes.as_deref().unwrap_or_default());
        if is_whole {
            let what = match &item.role {
                Role::Hook | Role::WorkHook => "the git hook",
                Role::Config(_) | Role::Todo => "the unreadable git file",
                Role::Link => "the link",
                Role::WayOut(to) => leads_somewhere(to).then_some("the pointer out of the workspace")?,
            };
            return Some(Offence { what: what.into(), cleaned: None });
        }
        let (mut cleaned, mut at) = (Vec::new(), 0);
        for span in parts.iter().filter_map(|part| part.span.clone()) {
            cleaned.extend(&bytes[at..span.start]);
            at = span.end;
            // The line goes too, unless a section header shares it.
            let indent = cleaned.iter().rev().take_while(|byte| b" \t".contains(byte)).count();
            if item.role != Role::Todo && cleaned[..cleaned.len() - indent].ends_with(b"\n") {
                cleaned.truncate(cleaned.len() - indent);
                at += bytes[at..].iter().position(|&byte| byte == b'\n').map_or(0, |end| end + 1);
            }
        }
        cleaned.extend(&bytes[at..]);
        if item.role == Role::Todo {
            return Some(Offence { what: "the exec lines in".into(), cleaned: Some(cleaned) });
        }
        let keys: BTreeSet<_> = parts.iter().filter_map(|part| Some(&part.setting.as_ref()?.key)).collect();
        self.put_back(&item.path, &keys, &mut cleaned);
        let names: Vec<_> = keys.iter().take(8).map(|key| escaped(&key[..key.len().min(80)])).collect();
        let more = if keys.len() > names.len() { " and more" } else { "" };
        // The result is judged as any other file, so that cutting and joining cannot make a new setting.
        let result = Item { role: item.role.clone(), path: item.path.clone(), stamp: item.stamp, bytes: Some(cleaned) };
        let is_clean = result.parts(reach, witnesses).iter().all(|part| self.marks.contains(&part.mark));
        Some(Offence { what: format!("{}{more} in", names.join(", ")), cleaned: result.bytes.filter(|_| is_clean) })
    }

    /// Appends the values that these keys had.
    fn put_back(&self, path: &Path, keys: &BTreeSet<&Vec<u8>>, text: &mut Vec<u8>) {
        let earlier = self.earlier(path).and_then(|earlier| config::parse(&earlier.bytes.0)).unwrap_or_default();
        let kept: BTreeSet<_> = config::parse(text).into_iter().flatten().map(|it| (it.key, it.value)).collect();
        for setting in earlier.iter().filter(|setting| keys.contains(&setting.key)) {
            if !kept.contains(&(setting.key.clone(), setting.value.clone())) {
                text.extend((!text.ends_with(b"\n")).then_some(b'\n').into_iter().chain(setting.text()));
            }
        }
    }
}
