//! Shows what `apply` would do, as a patch against the host's files or as JSON.

use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use serde::ser::{Error as _, SerializeSeq, SerializeStruct};
use serde::{Serialize, Serializer};

use super::plan::{Plan, State};
use super::{Layer, Status, binary, hunks};
use crate::error::{During, Error};
use crate::folder::Folder;
use crate::quote::{for_git, listed};
use crate::stamp::Stamp;

/// A larger file is treated as binary, which streams.
const MAX_TEXT_BYTES: u64 = 8 * 1024 * 1024;

/// Reads the files as it is written out, one at a time, so the sandbox should stay frozen until then.
pub struct Diff(Plan);

/// A change to anything but a folder.
#[derive(Clone, Copy)]
struct Pair<'a> {
    path: &'a Path,
    old: Option<Side<'a>>,
    new: Option<Side<'a>>,
    conflict: bool,
}

#[derive(Clone, Copy)]
struct Side<'a>(&'a Folder, Stamp);

impl Layer {
    /// The changes at and below `paths`, or all of them. The sandbox must be frozen or stopped.
    pub fn diff(&self, paths: &[PathBuf]) -> Result<Diff, Error> {
        Plan::new(self, &self.saved_baseline()?, paths).map(Diff)
    }
}

impl Diff {
    pub fn write_patch(&self, to: &mut dyn Write) -> Result<(), Error> {
        let mut to = BufWriter::new(to);
        for pair in self.pairs().filter(|pair| !pair.is_gits_own()) {
            pair.write(&mut to).during("write the patch for", pair.path)?;
        }
        to.flush().map_err(|source| Error::Io { step: "write the patch".into(), source })
    }

    /// The files that the patch has.
    pub fn files(&self) -> Vec<(PathBuf, crate::Status)> {
        let status = |pair: &Pair<'_>| match (pair.old, pair.new) {
            (None, _) => crate::Status::Added,
            (_, None) => crate::Status::Deleted,
            _ => crate::Status::Modified,
        };
        self.pairs().filter(|pair| !pair.is_gits_own()).map(|pair| (pair.path.into(), status(&pair))).collect()
    }

    /// Conflicts, and what the patch does not show.
    pub fn notices(&self) -> Vec<String> {
        let mut notices = self.0.notices.clone();
        let mut tell = |what: &str, paths: Vec<&Path>| {
            notices.extend((!paths.is_empty()).then(|| format!("{what}: {}", listed(&paths))));
        };
        let conflicts = self.0.conflicts();
        tell("changed on the host too, so apply will refuse", conflicts.iter().map(AsRef::as_ref).collect());
        let those = |test: fn(&Pair<'_>) -> bool| {
            self.pairs().filter(|pair| !pair.is_gits_own() && test(pair)).map(|pair| pair.path).collect()
        };
        tell("too large to compare by line, so treated as binary", those(|pair| pair.is_large()));
        tell("a patch cannot show the new permissions of", those(|pair| pair.has_unseen_mode()));
        let folders = self.0.steps.iter().filter(|(path, step)| {
            let is_alone = step.old.is_some() && step.new.is_some() || self.0.below(path).nth(1).is_none();
            step.state != State::Done && step.is_only_a_folder() && is_alone && !is_gits_own(path)
        });
        tell("a patch cannot show the change to these folders", folders.map(|(path, _)| path.as_path()).collect());
        match self.pairs().filter(Pair::is_gits_own).count() {
            0 => {}
            1 => notices.push("the patch omits 1 changed file under .git, which apply carries".into()),
            count => notices.push(format!("the patch omits {count} changed files under .git, which apply carries")),
        }
        notices
    }

    fn pairs(&self) -> impl Iterator<Item = Pair<'_>> {
        self.0.steps.iter().filter(|(_, step)| step.state != State::Done).filter_map(|(path, step)| {
            let [old, new] = [(self.0.host.as_ref(), step.old), (Some(&self.0.upper), step.new)]
                .map(|(top, stamp)| Some(Side(top?, stamp.filter(|stamp| stamp.is_file() || stamp.is_link())?)));
            old.or(new).map(|_| Pair { path, old, new, conflict: step.state == State::Conflict })
        })
    }
}

/// `git apply` refuses a whole patch that names such a path.
fn is_gits_own(path: &Path) -> bool {
    path.iter().any(|name| name.eq_ignore_ascii_case(".git"))
}

impl Side<'_> {
    fn mode(self) -> &'static str {
        match self.1.mode & 0o100 {
            _ if self.1.is_link() => "120000",
            0 => "100644",
            _ => "100755",
        }
    }
}

impl Pair<'_> {
    fn is_gits_own(&self) -> bool {
        is_gits_own(self.path)
    }

    fn is_large(&self) -> bool {
        self.old.iter().chain(&self.new).any(|side| side.1.size > MAX_TEXT_BYTES)
    }

    fn has_unseen_mode(&self) -> bool {
        let differs =
            |(old, new): (Side<'_>, Side<'_>)| old.mode() == new.mode() && old.1.plain_mode() != new.1.plain_mode();
        self.old.zip(self.new).is_some_and(differs)
    }

    /// Both sides, unless one is binary.
    fn texts(&self) -> io::Result<Option<[Vec<u8>; 2]>> {
        if self.is_large() {
            return Ok(None);
        }
        let read = |side: Option<Side<'_>>| side.map_or(Ok(Vec::new()), |Side(top, stamp)| top.read(self.path, &stamp));
        Ok(Some([read(self.old)?, read(self.new)?]).filter(|texts| !texts.iter().any(|text| text.contains(&0))))
    }

    fn content(&self, side: Option<Side<'_>>) -> io::Result<(u64, Box<dyn Read>)> {
        side.map_or(Ok((0, Box::new(io::empty()))), |Side(top, stamp)| {
            Ok((stamp.size, top.content(self.path, &stamp)?))
        })
    }

    fn id(&self, side: Option<Side<'_>>) -> io::Result<String> {
        let (size, mut content) = self.content(side)?;
        if side.is_some() { binary::blob_id(size, &mut content) } else { Ok("0".repeat(40)) }
    }

    fn write(&self, to: &mut dyn Write) -> io::Result<()> {
        if self.old.zip(self.new).is_some_and(|(old, new)| old.1.kind() != new.1.kind()) {
            return Self { new: None, ..*self }.write(to).and_then(|()| Self { old: None, ..*self }.write(to));
        }
        let (old_id, new_id) = (self.id(self.old)?, self.id(self.new)?);
        let (modes, same_mode) = match (self.old.map(Side::mode), self.new.map(Side::mode)) {
            (Some(old), Some(new)) if old != new => (format!("old mode {old}\nnew mode {new}\n"), String::new()),
            (Some(old), None) => (format!("deleted file mode {old}\n"), String::new()),
            (None, Some(new)) => (format!("new file mode {new}\n"), String::new()),
            _ if old_id == new_id => return Ok(()),
            (same, _) => (String::new(), format!(" {}", same.unwrap_or_default())),
        };
        let (old_name, new_name) = (for_git("a/", self.path), for_git("b/", self.path));
        write!(to, "diff --git {old_name} {new_name}\n{modes}")?;
        if old_id == new_id {
            return Ok(());
        }
        writeln!(to, "index {old_id}..{new_id}{same_mode}")?;
        match self.texts()? {
            None => self.content(self.new).and_then(|(size, mut content)| binary::write(to, size, &mut content)),
            Some([old, new]) if old == new => Ok(()),
            Some([old, new]) => {
                writeln!(to, "--- {}", self.old.map_or("/dev/null", |_| &old_name))?;
                writeln!(to, "+++ {}", self.new.map_or("/dev/null", |_| &new_name))?;
                hunks::write(to, &old, &new)
            }
        }
    }

    fn entry(&self) -> io::Result<Entry> {
        let binary = !self.texts()?.is_some_and(|texts| texts.iter().all(|text| str::from_utf8(text).is_ok()));
        let mut patch = Vec::new();
        if !binary && !self.is_gits_own() {
            self.write(&mut patch)?;
        }
        let status = match (self.old, self.new) {
            (None, _) => Status::Added,
            (_, None) => Status::Deleted,
            _ => Status::Modified,
        };
        let path = self.path.to_str().map_or_else(|| for_git("", self.path), str::to_owned);
        let patch = String::from_utf8(patch).ok().filter(|patch| !patch.is_empty());
        Ok(Entry { path, status, conflict: self.conflict, binary, patch })
    }
}

#[derive(Serialize)]
struct Entry {
    path: String,
    status: Status,
    conflict: bool,
    binary: bool,
    patch: Option<String>,
}

struct Files<'a>(&'a Diff);

impl Serialize for Files<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut files = to.serialize_seq(None)?;
        for pair in self.0.pairs() {
            let failed = |error| S::Error::custom(format!("cannot read {}: {error}", listed(&[pair.path])));
            files.serialize_element(&pair.entry().map_err(failed)?)?;
        }
        files.end()
    }
}

impl Serialize for Diff {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut diff = to.serialize_struct("Diff", 2)?;
        diff.serialize_field("version", &1)?;
        diff.serialize_field("files", &Files(self))?;
        diff.end()
    }
}
