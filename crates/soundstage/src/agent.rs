//! `soundstage agent`: the built-in agent, for one task, a conversation, or a task at intervals.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use soundstage_agent::builtin::{Builtin, Conversation, Stop};
use soundstage_scenario::escape;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::time::{MissedTickBehavior, interval};

use crate::args::AgentArgs;
use crate::place::Place;
use crate::say::{self, FAILED, Failure, INVALID_INPUT};
use crate::signals;
use crate::workbench::Workbench;

const MODEL_DOWN: u8 = 3;
const MAX_TASK: u64 = 1024 * 1024;

pub(crate) async fn agent(args: AgentArgs, place: &Place) -> Result<u8, Failure> {
    let agent = args.builtin.agent()?;
    let bench = Workbench::open(&args.bench, place).await?;
    let worked = async {
        let interrupted = signals::interruption().map_err(|error| Failure::new(FAILED, error))?;
        tokio::select! {
            result = work(&args, &agent, &bench) => result.map(|()| 0),
            Ok(code) = interrupted => Ok(code),
        }
    };
    let worked = worked.await;
    bench.close().await.and(worked)
}

async fn work(args: &AgentArgs, agent: &Builtin, bench: &Workbench) -> Result<(), Failure> {
    let begin = || agent.begin(&bench.toolbox, &*bench.target);
    let task = || args.file.as_deref().map_or_else(|| Ok(args.task.join(" ")), |path| read(path, bench));
    if args.file.is_none() && args.task.is_empty() {
        return converse(begin().await?).await;
    }
    let first = task()?;
    let Some(period) = args.every else {
        if first.trim().is_empty() {
            return Err(Failure::new(INVALID_INPUT, "the task is empty"));
        }
        return answer(&mut begin().await?, &first).await;
    };
    let mut beats = interval(period);
    beats.set_missed_tick_behavior(MissedTickBehavior::Skip);
    loop {
        beats.tick().await;
        // Each has a new conversation, and the file as it is now. One that fails does not stop the next.
        let beat = async {
            let task = task()?;
            if task.trim().is_empty() { Ok(()) } else { answer(&mut begin().await?, &task).await }
        };
        beat.await.map_err(Failure::report).ok();
    }
}

/// A line is a task.
async fn converse(mut conversation: Conversation<'_>) -> Result<(), Failure> {
    let (mut lines, is_terminal) = (BufReader::new(tokio::io::stdin()).lines(), io::stdin().is_terminal());
    loop {
        let _ = io::stderr().write_all(if is_terminal { b"\nYou: " } else { b"" });
        let line = lines
            .next_line()
            .await
            .map_err(|error| Failure::new(INVALID_INPUT, format!("cannot read stdin: {error}")))?;
        match line.as_deref().map(str::trim) {
            None => return Ok(()),
            Some("") => {}
            Some(task) => match answer(&mut conversation, task).await {
                Err(failure) if is_terminal => drop(failure.report()),
                answered => answered?,
            },
        }
    }
}

async fn answer(conversation: &mut Conversation<'_>, task: &str) -> Result<(), Failure> {
    let mut show = |text: &str| text.lines().for_each(|line| _ = writeln!(io::stderr(), "{}", escape(line)));
    match conversation.ask(task, &mut show).await {
        Ok(answer) => say::untrusted(format!("{}\n", answer.trim_end()).as_bytes()),
        Err(Stop::Model(error)) => Err(Failure::new(MODEL_DOWN, escape(&error.to_string()))),
        Err(Stop::Sandbox(error)) => Err(error.into()),
        Err(stop @ Stop::Steps(_)) => Err(Failure::new(FAILED, stop).with_hint("--max-steps allows more")),
    }
}

/// The agent may be able to replace the file, and must not get one of the host's that way.
fn read(path: &Path, bench: &Workbench) -> Result<String, Failure> {
    let text = soundstage_tree::open_file(path, &bench.distrusted)
        .and_then(|file| soundstage_sandbox::text_in(file, MAX_TASK));
    text.map_err(|error| Failure::new(INVALID_INPUT, escape(&format!("cannot read {}: {error}", path.display()))))
}
