//! The latest output of a job. Nothing is dropped that a follower has yet to read: the job waits instead.

use std::collections::VecDeque;

use soundstage_wire::job::MAX_OUTPUT;
use soundstage_wire::message::Channel;

const KEPT: usize = 1024 * 1024;
/// What a chunk costs beside its bytes, or a job that changes channel at every byte could take far more.
const OVERHEAD: usize = 64;

#[derive(Default)]
pub(super) struct Log {
    /// Each with its offset.
    chunks: VecDeque<(u64, Channel, Vec<u8>)>,
    size: usize,
    pub(super) end: u64,
}

impl Log {
    pub(super) fn push(&mut self, channel: Channel, bytes: &[u8]) {
        match self.chunks.back_mut() {
            Some((_, last, kept)) if *last == channel && kept.len() + bytes.len() <= MAX_OUTPUT => kept.extend(bytes),
            _ => {
                self.chunks.push_back((self.end, channel, bytes.into()));
                self.size += OVERHEAD;
            }
        }
        self.size += bytes.len();
        self.end += bytes.len() as u64;
    }

    /// Drops what lies before `needed`, as far as it must. False if that is not enough.
    pub(super) fn make_room(&mut self, needed: u64) -> bool {
        while self.size > KEPT {
            match self.chunks.front() {
                Some((offset, _, bytes)) if offset + bytes.len() as u64 <= needed => {
                    self.size -= bytes.len() + OVERHEAD
                }
                _ => return false,
            }
            self.chunks.pop_front();
        }
        true
    }

    /// The first that is kept of what comes at or after an offset.
    pub(super) fn read(&self, wanted: u64) -> Option<(u64, Channel, &[u8])> {
        let index = self.chunks.partition_point(|(offset, _, bytes)| offset + bytes.len() as u64 <= wanted);
        let (offset, channel, bytes) = self.chunks.get(index)?;
        Some((wanted.max(*offset), *channel, &bytes[wanted.saturating_sub(*offset) as usize..]))
    }
}
