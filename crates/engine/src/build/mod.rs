//! Building an image with the engine's classic builder. BuildKit would need a gRPC session back to us.

mod context;
mod ignore;

use std::collections::VecDeque;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::Value;

use self::context::{Context, DOCKERFILE};
use crate::engine::{Body, Request};
use crate::images::header;
use crate::{Engine, Error, Login, MAX_QUOTE, Progress, printable};

const QUOTED_LINES: usize = 15;

impl Engine {
    /// Returns the image's id. `left_out` holds canonical paths that are never sent, and `logins` is by registry, as
    /// in Docker's `config.json`.
    pub fn build(
        &self,
        dockerfile: &Path,
        context: &Path,
        left_out: &[PathBuf],
        logins: &[(String, Login)],
        progress: &mut dyn FnMut(Progress),
    ) -> Result<String, Error> {
        let context = Context::open(dockerfile, context, left_out)?;
        let logins: Value = logins.iter().map(|(registry, login)| (registry.as_str(), login.to_json())).collect();
        let path = format!("/build?version=1&rm=1&forcerm=1&dockerfile={DOCKERFILE}");
        let headers = &[("X-Registry-Config", &*header(&logins))];
        let body = Body::Tar(&mut |out: &mut dyn Write| context.pack(out));
        let (mut id, mut tail) = (None, Tail::default());
        progress(Progress { step: "Sending the build's files".into(), done: 0, total: None });
        let outcome = self.follow(Request { headers, body, ..Request::new("POST", &path) }, &mut |message| {
            let text = message["stream"].as_str().unwrap_or("");
            tail.add(text);
            instruction(text).into_iter().for_each(&mut *progress);
            // Each stage reports one.
            id = message["aux"]["ID"].as_str().map(printable).or(id.take());
        });
        let message = match (outcome, id) {
            (Ok(()), Some(id)) => return Ok(id),
            (Ok(()), None) => "the build made no image".into(),
            (Err(Error::Failed { message, .. }), _) => message,
            (Err(error), _) => return Err(error),
        };
        tail.add("\n");
        Err(Error::Failed { message, output: tail.lines.into() })
    }
}

/// From `Step 2/5 : RUN make`.
fn instruction(text: &str) -> Option<Progress> {
    let (count, step) = text.strip_prefix("Step ")?.split_once(" : ")?;
    let (number, total) = count.split_once('/')?;
    Some(Progress {
        step: printable(step),
        done: number.parse::<u64>().ok()?.saturating_sub(1),
        total: total.parse().ok(),
    })
}

/// The last lines of output, which comes in arbitrary pieces.
#[derive(Default)]
struct Tail {
    lines: VecDeque<String>,
    unfinished: String,
}

impl Tail {
    fn add(&mut self, text: &str) {
        // The engine paints standard error red.
        for char in text.replace("\x1b[91m", "").replace("\x1b[0m", "").chars() {
            if matches!(char, '\n' | '\r') {
                self.lines.extend(Some(printable(&self.unfinished)).filter(|line| !line.is_empty()));
                self.lines.drain(..self.lines.len().saturating_sub(QUOTED_LINES));
                self.unfinished.clear();
            } else if self.unfinished.len() < MAX_QUOTE {
                self.unfinished.push(char);
            }
        }
    }
}
