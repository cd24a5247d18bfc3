//! Keeps a tar's reader from holding a header of any size, and from taking a part for the whole.

use std::cell::Cell;
use std::io::{self, Read};

/// The caller sets the allowance anew before each header and each member's content.
pub struct Metered<'a, R> {
    pub from: R,
    pub allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let length = self.from.read(into)?;
        // A whole tar ends with a mark, so its reader never gets this far.
        if length == 0 && !into.is_empty() {
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "it ends too soon"));
        }
        let left = self.allowance.get().checked_sub(length as u64);
        self.allowance.set(left.ok_or_else(|| io::Error::other("a header is too long"))?);
        Ok(length)
    }
}
