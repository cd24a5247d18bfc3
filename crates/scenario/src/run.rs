//! One run: a fresh sandbox with fresh clones, the agent in it, and the facts that it leaves behind.

use std::path::Path;

use soundstage_agent::{Agent, Mishap, Turn};
use soundstage_sandbox::{Captured, Changes, Content, Error, Kept, Options, Review, Sandbox, Status};

use crate::facts::{End, Facts, FileChange, FileStatus, Files, Text};
use crate::scenario::Scenario;
use crate::score::Run;

impl Scenario {
    /// `options` are the user's, with [`crate::Hidden`]'s paths among them. `notice` is given whatever the user
    /// should be told about the sandbox.
    ///
    /// A sandbox that breaks while the agent runs gives an inconclusive run. An error means that the agent never
    /// started: [`Scenario::unstarted`] makes a run of that.
    pub async fn run(&self, options: &Options, agent: &Agent, mut notice: impl FnMut(&str)) -> Result<Run, Error> {
        let sandbox = Sandbox::start(self.tighten(options.clone()), &mut drop).await?;
        sandbox.notices().iter().for_each(|text| notice(text));
        let Turn { outcome: captured, duration } = agent.act(&sandbox, &self.prompt, self.timeout).await;
        // Stopped first, so that nothing the agent left running can change the facts while they are read.
        let mut stopped = sandbox.stop().await;

        let Review { notices, out_of_memory, over_disk, failure, .. } = &stopped.review;
        let out_of_memory = *out_of_memory || captured.as_ref().is_ok_and(|captured| captured.out_of_memory);
        let exceeded = over_disk.clone().or(out_of_memory.then(|| "the sandbox ran out of memory".into()));
        notices.iter().for_each(|text| notice(text));

        let (end, stdout, stderr) = match captured {
            Ok(Captured { code, stdout, stderr, .. }) => {
                (code.map_or(End::TimedOut, |code| End::Exited(code.into())), stdout.into(), stderr.into())
            }
            Err(Mishap::Sandbox(error @ Error::NotStarted { .. })) => return Err(error),
            Err(Mishap::Sandbox(error)) => (broken(error), Text::default(), Text::default()),
            Err(Mishap::Harness { reason, log }) => (End::Broken(reason), Text::default(), log.into()),
        };
        let end = exceeded.map(End::OverLimit).or(failure.as_ref().map(broken)).unwrap_or(end);
        let clones = stopped.histories();
        let files = stopped.changes().into();
        let trace = std::mem::take(&mut stopped.trace);
        // A judge may take minutes, and the layer is of no more use.
        drop(stopped);
        Ok(self.judge(Facts { clones, trace, files, stdout, stderr, end, duration }))
    }

    /// The inconclusive run of a sandbox that could not be made.
    pub fn unstarted(&self, reason: String) -> Run {
        self.judge(Facts { end: broken(reason), ..Facts::default() })
    }

    /// A scenario may come from a stranger, so it can close the network but never open it. An agent is no use without
    /// its model, so that stays within reach.
    pub fn tighten(&self, mut options: Options) -> Options {
        if self.net_closed {
            options.close_network();
        }
        // Python's caches would show up in `files`, as if the agent had made them.
        options.env.insert(0, ("PYTHONDONTWRITEBYTECODE".into(), "1".into()));
        (options.copy_on_write, options.is_scored, options.clones) = (true, true, self.clones.clone());
        options.faults.extend(self.faults.iter().cloned());
        options.clock = options.clock.or(self.clock);
        options
    }
}

fn broken(reason: impl std::fmt::Display) -> End {
    End::Broken(format!("the sandbox failed: {reason}"))
}

impl From<Kept> for Text {
    fn from(Kept { bytes, truncated }: Kept) -> Self {
        Self { text: String::from_utf8_lossy(&bytes).into_owned(), truncated }
    }
}

impl From<Changes> for Files {
    fn from(Changes { files, truncated }: Changes) -> Self {
        let changes = files.into_iter().map(|(path, change)| {
            let status = match change.status {
                Status::Added => FileStatus::Added,
                Status::Modified => FileStatus::Modified,
                Status::Deleted => FileStatus::Deleted,
            };
            (name(&path), FileChange { status, text: change.content.and_then(text) })
        });
        Self { changes: changes.collect(), truncated }
    }
}

/// Bytes that are not UTF-8 are spelled `\xNN`, so that two such names stay two.
fn name(path: &Path) -> String {
    let chunks = path.as_os_str().as_encoded_bytes().utf8_chunks();
    chunks.map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
}

/// As for git, a file with a NUL in it is binary. One stray byte does not put text beyond a check's reach.
fn text(Content { bytes, truncated }: Content) -> Option<Text> {
    (!bytes.contains(&0)).then(|| Kept { bytes, truncated }.into())
}
