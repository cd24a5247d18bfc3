//! One cell as it runs. `kernel.py` is the other side.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use soundstage_sandbox::{Error, Stream};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::time::{Instant, timeout, timeout_at};

use super::{Cell, Kernel};
use crate::invalid;

const MAX_EVENT: usize = 16 << 20;
/// How long a cell may take to heed an interrupt.
const GRACE: Duration = Duration::from_secs(5);

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Stdout(String),
    Stderr(String),
    /// A figure, something displayed, or the value of the last expression, which is the main one.
    Result {
        /// By MIME type, always with `text/plain`. Pictures and PDF are in base64.
        forms: BTreeMap<String, Value>,
        is_main: bool,
    },
    Error {
        name: String,
        value: String,
        traceback: String,
    },
    /// The last.
    #[serde(skip)]
    Ended(End),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    /// With or without an error. It has the number of cells that the context has run.
    Finished(u64),
    /// Its time was up. The context keeps its variables.
    Interrupted,
    /// Its time was up, and it did not heed the interrupt. The context is gone.
    Killed,
    /// The kernel ended, for this reason. The context is gone.
    Died(String),
}

pub struct Execution<'a> {
    kernel: Kernel<'a>,
    stream: BufReader<Stream>,
    line: Vec<u8>,
    deadline: Instant,
    is_interrupted: bool,
}

impl<'a> Execution<'a> {
    pub(super) async fn start(kernel: Kernel<'a>, Cell { code, env, limit }: Cell) -> Result<Self, Error> {
        let mut stream = BufReader::new(kernel.sandbox.connect(kernel.port));
        let cell = format!("{}\n", json!({"code": code, "env": env, "seconds": limit.as_secs_f64()}));
        let hand_over = async {
            stream.write_all(format!("{}\n", kernel.password).as_bytes()).await?;
            stream.read_u8().await?;
            stream.write_all(cell.as_bytes()).await
        };
        match timeout(limit.max(GRACE * 2), hand_over).await {
            Ok(Ok(())) => {}
            Ok(Err(_)) => return Err(invalid("Python ended before it could run the code, and its variables are lost")),
            Err(_) => return Err(invalid("Python is still busy with earlier code, so this was not run")),
        }
        Ok(Self { kernel, stream, line: Vec::new(), deadline: Instant::now() + limit, is_interrupted: false })
    }

    /// Call it until [`Event::Ended`]. Each event is bounded, but their number is not.
    pub async fn next(&mut self) -> Result<Event, Error> {
        #[derive(Deserialize)]
        struct Finished {
            finished: u64,
        }
        if !self.read_line().await {
            return self.abandon().await.map(Event::Ended);
        }
        let line = std::mem::take(&mut self.line);
        match serde_json::from_slice(&line) {
            Ok(Finished { .. }) if self.is_interrupted => Ok(Event::Ended(End::Interrupted)),
            Ok(Finished { finished }) => Ok(Event::Ended(End::Finished(finished))),
            Err(_) => serde_json::from_slice(&line).map_err(|error| invalid(format!("Python sent nonsense: {error}"))),
        }
    }

    /// False if none will come.
    async fn read_line(&mut self) -> bool {
        loop {
            if Instant::now() >= self.deadline {
                if std::mem::replace(&mut self.is_interrupted, true) {
                    return false;
                }
                self.deadline = Instant::now() + GRACE;
                let _ = timeout(GRACE, self.stream.shutdown()).await;
            }
            let mut bounded = (&mut self.stream).take((MAX_EVENT - self.line.len()) as u64);
            if timeout_at(self.deadline, bounded.read_until(b'\n', &mut self.line)).await.is_ok() {
                return self.line.ends_with(b"\n");
            }
        }
    }

    async fn abandon(&self) -> Result<End, Error> {
        let Kernel { sandbox, resident, .. } = &self.kernel;
        if self.is_interrupted {
            return resident.end(sandbox).await.map(|()| End::Killed);
        }
        match resident.ended(sandbox, GRACE).await {
            Ok(reason) => Ok(End::Died(reason)),
            Err(_) => resident.end(sandbox).await.map(|()| End::Died("it stopped answering".into())),
        }
    }
}
