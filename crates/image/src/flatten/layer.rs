//! Reads a layer's tar stream into changes to a [`Tree`].

use std::cell::Cell;
use std::ffi::OsStr;
use std::io::{self, BufReader, ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path};

use tar::{Archive, Entry, EntryType};

use super::compression::{BUFFER, decompress};
use super::{Attributes, Node, Tree};
use crate::digest::{Digest, Hashed};

const WHITEOUT: &[u8] = b".wh.";
const OPAQUE: &[u8] = b".wh..opq";
/// The `tar` crate holds long names and PAX records in memory, whatever their size.
const MAX_HEADER: u64 = 1 << 20;

impl Tree {
    /// Applies a tar stream, compressed or not, and gives the digest of its uncompressed bytes.
    pub(crate) fn apply(&mut self, layer: impl Read) -> io::Result<Digest> {
        self.begin_layer();
        let mut stream = Hashed::new(BufReader::with_capacity(BUFFER, decompress(layer)?));
        let allowance = Cell::new(MAX_HEADER);
        for (index, entry) in Archive::new(Rationed(&mut stream, &allowance)).entries()?.enumerate() {
            let kind = if index == 0 { "not a tar archive" } else { "a damaged tar archive" };
            let mut entry = entry.map_err(|error| io::Error::new(error.kind(), format!("it is {kind} ({error})")))?;
            allowance.set(u64::MAX);
            let path = entry.path()?.into_owned();
            self.add(&path, &mut entry)
                .map_err(|error| io::Error::new(error.kind(), format!("{error}, at {path:?}")))?;
            io::copy(&mut entry, &mut io::sink())?;
            allowance.set(MAX_HEADER);
        }
        stream.finish()
    }

    fn add(&mut self, path: &Path, entry: &mut Entry<'_, impl Read>) -> io::Result<()> {
        let kind = entry.header().entry_type();
        if kind == EntryType::XGlobalHeader {
            return Ok(());
        }
        if path.components().any(|part| part == Component::ParentDir) {
            return Err(io::Error::other("a name may not contain `..`"));
        }
        if let (Some(parent), Some(name)) = (path.parent(), path.file_name()) {
            // Layers that AUFS made have its bookkeeping in folders with such names.
            if parent.iter().any(|part| part.as_bytes().starts_with(WHITEOUT)) {
                return Ok(());
            }
            match name.as_bytes().strip_prefix(WHITEOUT) {
                Some(b"" | b"." | b"..") => return Err(io::Error::other("a whiteout must name a file")),
                Some(OPAQUE) => return self.make_opaque(parent),
                Some(hidden) => return self.white_out(&parent.join(OsStr::from_bytes(hidden))),
                None => {}
            }
        }
        if entry.pax_extensions()?.into_iter().flatten().flatten().any(|it| it.key_bytes().starts_with(b"GNU.sparse."))
        {
            return Err(io::Error::other("sparse files in PAX format are not supported"));
        }

        let modified = entry.header().mtime().ok().and_then(|seconds| seconds.try_into().ok()).unwrap_or(0);
        let attributes = Attributes { mode: entry.header().mode()?, modified };
        let (target, size) = (entry.link_name()?.unwrap_or_default().into_owned(), entry.size());
        let mut content = entry.take(size);
        let node = match kind {
            EntryType::Directory => Node::Folder,
            // Before POSIX, a slash was all that marked a folder.
            EntryType::Regular if path.as_os_str().as_bytes().ends_with(b"/") => Node::Folder,
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => Node::File(&mut content),
            EntryType::Symlink => Node::Symlink(&target),
            EntryType::Link => Node::HardLink(&target),
            EntryType::Fifo => Node::Fifo,
            EntryType::Char | EntryType::Block => Node::Device,
            _ => return Err(io::Error::other(format!("the tar type {:?} is unknown", char::from(kind.as_byte())))),
        };
        let is_file = matches!(node, Node::File(_));
        self.put(path, node, attributes)?;
        if is_file && content.limit() > 0 { Err(ErrorKind::UnexpectedEof.into()) } else { Ok(()) }
    }
}

/// Fails once it has read its allowance.
struct Rationed<'a, R>(R, &'a Cell<u64>);

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        let left = self.1.get().checked_sub(count as u64);
        self.1.set(left.ok_or_else(|| io::Error::other(format!("a header is larger than {} MiB", MAX_HEADER >> 20)))?);
        Ok(count)
    }
}
