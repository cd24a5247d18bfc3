//! The guest's file tools. Each runs as a command, so it has the workload's rights and view, and no more.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

/// In a command, this is the guest's own program.
pub const GUEST: &str = "/proc/self/exe";
pub const FLAG: &str = "--tool";
/// What a tool exits with when its path does not exist.
pub const MISSING: u8 = 2;

/// A tool that fails says why on stderr.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tool {
    /// Writes a file to stdout.
    Read {
        path: OsString,
    },
    /// Replaces a file with `length` bytes of stdin, and makes its folders.
    Write {
        path: OsString,
        length: u64,
    },
    /// Writes a line of JSON for each [`Entry`] of a folder, by name.
    List {
        path: OsString,
    },
    /// Writes a line of JSON for each [`Match`] in a file or below a folder, up to `limit`.
    Grep {
        path: OsString,
        pattern: String,
        limit: usize,
    },
    /// Writes a tar in which `path` is called `name`.
    Pack {
        path: OsString,
        name: OsString,
    },
    /// Unpacks the tar on stdin as `cp` would copy something called `name` to `path`. With no name, the tar's entries
    /// go straight into the folder.
    Unpack {
        path: OsString,
        name: Option<OsString>,
    },
    /// Writes the [`Details`] of a path, as a line of JSON.
    Stat {
        path: OsString,
    },
    /// The same for all that is in a folder, down to `depth` levels. A folder comes just before its contents.
    Walk {
        path: OsString,
        depth: u32,
    },
    /// Writes a line of JSON for each thing that is [`Seen`] in a folder, until it is killed.
    Watch {
        path: OsString,
        is_recursive: bool,
    },
    /// As `mkdir -p`.
    MakeFolder {
        path: OsString,
    },
    /// As `mv -T`. It makes the folders above `to`.
    Rename {
        from: OsString,
        to: OsString,
    },
    /// As `rm -r`.
    Delete {
        path: OsString,
    },
    /// These three are for the host, where it needs a process in a user namespace.
    Remove {
        path: OsString,
    },
    Copy {
        from: OsString,
        to: OsString,
    },
    Measure {
        path: OsString,
    },
}

impl Tool {
    pub fn argv(&self) -> Vec<OsString> {
        vec![GUEST.into(), FLAG.into(), serde_json::to_string(self).expect("a tool is plain data").into()]
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub name: OsString,
    pub kind: Kind,
    pub size: u64,
    pub mode: u32,
    /// In seconds since 1970.
    pub modified: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    File,
    Folder,
    Link(OsString),
    Other,
}

/// In its text, whatever is not UTF-8 is U+FFFD.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Details {
    pub path: String,
    /// For a link, that of what it leads to, if that exists.
    pub kind: Option<Kind>,
    /// Of a link.
    pub target: Option<String>,
    pub size: u64,
    pub mode: u32,
    /// In seconds since 1970, and nanoseconds.
    pub modified: (i64, i32),
    pub owner: String,
    pub group: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Seen {
    /// The first. No later change is missed.
    Ready,
    /// `name` starts at the watched folder. It has `details` if it is still there.
    Change { name: String, act: Act, details: Option<Details> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Act {
    /// Or moved there.
    Created,
    Written,
    /// Its mode, owner or times have changed.
    Attributes,
    MovedAway,
    Removed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Match {
    pub path: OsString,
    /// From 1.
    pub line: u64,
    pub text: String,
    /// The line is longer than `text`.
    pub truncated: bool,
}
