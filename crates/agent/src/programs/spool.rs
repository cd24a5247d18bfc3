//! Output of any length in bounded memory: its start, and past that only its end.

use std::collections::VecDeque;

const START: usize = 16 << 20;
const END: usize = 64 << 10;

#[derive(Default)]
pub(crate) struct Spool {
    start: Vec<u8>,
    end: VecDeque<u8>,
    length: u64,
}

impl Spool {
    pub(crate) fn push(&mut self, bytes: &[u8]) {
        self.length += bytes.len() as u64;
        self.start.extend(&bytes[..bytes.len().min(START - self.start.len())]);
        self.end.extend(&bytes[bytes.len().saturating_sub(END)..]);
        self.end.drain(..self.end.len().saturating_sub(END));
    }

    /// Adds text that starts on a line of its own.
    pub(crate) fn push_line(&mut self, text: &str) {
        if self.end.back().is_some_and(|last| *last != b'\n') {
            self.push(b"\n");
        }
        self.push(text.as_bytes());
    }

    /// Of all that was pushed.
    pub(crate) fn length(&self) -> u64 {
        self.length
    }

    /// The whole, unless that is over 16 MiB.
    pub(crate) fn kept(&self) -> &[u8] {
        &self.start
    }

    /// At most so many bytes, and no part of a character.
    pub(crate) fn start(&self, most: usize) -> String {
        let splits = |at: &usize| self.start.get(*at).is_some_and(is_continuation);
        let at = (most.saturating_sub(3)..=most).rev().find(|at| !splits(at)).unwrap_or(most);
        String::from_utf8_lossy(&self.start[..at.min(self.start.len())]).into()
    }

    pub(crate) fn end(&self, most: usize) -> String {
        let bytes = Vec::from_iter(self.end.range(self.end.len().saturating_sub(most)..).copied());
        let partial = bytes.iter().take(3).take_while(|byte| is_continuation(byte)).count();
        String::from_utf8_lossy(&bytes[partial..]).into()
    }
}

impl From<String> for Spool {
    fn from(text: String) -> Self {
        let mut spool = Self::default();
        spool.push(text.as_bytes());
        spool
    }
}

fn is_continuation(byte: &u8) -> bool {
    byte & 0xc0 == 0x80
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_splits_no_character() {
        let spool = Spool::from("aé€😀".repeat(3));
        for most in 0..40 {
            for part in [spool.start(most), spool.end(most)] {
                assert!(!part.contains(char::REPLACEMENT_CHARACTER) && part.len() <= most, "{most}: {part}");
                assert!(part.len() + 3 >= most.min(30), "{most}: {part}");
            }
        }
    }

    #[test]
    fn a_flood_keeps_its_start_and_its_end() {
        let mut spool = Spool::from("first".to_owned());
        (0..20).for_each(|_| spool.push(&vec![b'.'; 1 << 20]));
        spool.push_line("last");
        assert_eq!((spool.start(6), spool.end(6)), ("first.".into(), ".\nlast".into()));
        assert_eq!((spool.kept().len(), spool.end.len(), spool.length()), (START, END, (20 << 20) + 10));
    }
}
