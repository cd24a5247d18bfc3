use std::io::{self, Read};

/// How far one step has come, in bytes. A step is reported first with `done` at 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Progress {
    pub step: String,
    pub done: u64,
    pub total: Option<u64>,
}

pub(crate) type Report<'a> = &'a mut dyn FnMut(Progress);

const BYTES_BETWEEN_REPORTS: u64 = 1 << 20;

pub(crate) struct Meter<'a> {
    progress: Progress,
    report: Report<'a>,
}

impl<'a> Meter<'a> {
    pub(crate) fn start(step: String, total: Option<u64>, report: Report<'a>) -> Self {
        let progress = Progress { step, done: 0, total };
        report(progress.clone());
        Self { progress, report }
    }

    pub(crate) fn reach(&mut self, done: u64) {
        let before = std::mem::replace(&mut self.progress.done, done);
        let is_last = before != done && self.progress.total == Some(done);
        if is_last || before / BYTES_BETWEEN_REPORTS != done / BYTES_BETWEEN_REPORTS {
            (self.report)(self.progress.clone());
        }
    }

    pub(crate) fn count<R: Read>(&mut self, reader: R) -> Metered<'_, 'a, R> {
        Metered(reader, self)
    }
}

pub(crate) struct Metered<'m, 'a, R>(R, &'m mut Meter<'a>);

impl<R: Read> Read for Metered<'_, '_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| self.1.reach(self.1.progress.done + count as u64))
    }
}
