//! `soundstage mcp`: the tools on stdin and stdout, a message a line.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use serde_json::Value;
use soundstage_agent::mcp;
use soundstage_agent::tools::{Target, Toolbox};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};

use crate::args::McpArgs;
use crate::place::Place;
use crate::say::{self, FAILED, Failure};
use crate::signals;
use crate::workbench::Workbench;

const MAX_MESSAGE: u64 = 64 << 20;

pub(crate) async fn mcp(args: McpArgs, place: &Place) -> Result<u8, Failure> {
    let delegate = args.delegate.then(|| args.builtin.agent()).transpose()?;
    let bench = Workbench::open(&args.bench, place).await?;
    let served = serve(Toolbox::new(*bench.toolbox.config()).with_delegate(delegate), bench.target.clone()).await;
    bench.close().await.and(served)
}

/// Requests run side by side. At the end of the input, those under way are still answered.
async fn serve(toolbox: Toolbox, target: Arc<dyn Target>) -> Result<u8, Failure> {
    let interrupted = signals::interruption().map_err(|error| Failure::new(FAILED, error))?;
    let (toolbox, (sender, mut messages)) = (Arc::new(toolbox), mpsc::channel(1));
    tokio::spawn(read_messages(sender));
    let (mut requests, mut under_way) = (JoinSet::new(), HashMap::<String, AbortHandle>::new());
    let converse = async {
        let mut stdout = tokio::io::stdout();
        loop {
            let reply = tokio::select! {
                Some(message) = messages.recv() => match message {
                    Ok(message) => {
                        under_way.retain(|_, request| !request.is_finished());
                        mcp::cancelled(&message).and_then(|id| under_way.get(&id.to_string())).inspect(|it| it.abort());
                        let (toolbox, target, id) = (toolbox.clone(), target.clone(), message["id"].to_string());
                        under_way.insert(id, requests.spawn(async move { mcp::answer(&toolbox, &*target, message).await }));
                        None
                    }
                    Err(reply) => Some(reply),
                },
                Some(answered) = requests.join_next() => answered.ok().flatten(),
                else => return io::Result::Ok(()),
            };
            if let Some(reply) = reply {
                stdout.write_all(format!("{reply}\n").as_bytes()).await?;
                stdout.flush().await?;
            }
        }
    };
    let result = tokio::select! {
        written = converse => say::printed(written).map(|()| 0),
        Ok(code) = interrupted => Ok(code),
    };
    requests.shutdown().await;
    result
}

/// An error is the reply to a line that is not a message.
async fn read_messages(to: mpsc::Sender<Result<Value, Value>>) {
    let (mut stdin, mut is_skipping) = (BufReader::new(tokio::io::stdin()), false);
    loop {
        let mut line = Vec::new();
        let Ok(length @ 1..) = (&mut stdin).take(MAX_MESSAGE).read_until(b'\n', &mut line).await else { return };
        let is_cut = length as u64 == MAX_MESSAGE && !line.ends_with(b"\n");
        let message = match (std::mem::replace(&mut is_skipping, is_cut), is_cut) {
            (true, _) => continue,
            (false, true) => Err(mcp::unreadable(&format!("the message is over {} MiB", MAX_MESSAGE >> 20))),
            (false, false) if line.trim_ascii().is_empty() => continue,
            (false, false) => mcp::parse(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line)),
        };
        if to.send(message).await.is_err() {
            return;
        }
    }
}
