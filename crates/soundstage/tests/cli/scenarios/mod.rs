//! What surrounds a run: the judge, lock files, suites, reports, other tools' habits, and the library.

mod archal;
mod builtin;
mod check;
mod compile;
mod judge;
mod openclaw;
mod suites;
mod vocabulary;

use std::fs;

use serde_json::Value;

use crate::stage::{Stage, User};

const MODEL_PORT: u16 = 8099;
/// Sets a key and our scripted server for each provider.
const MODELS: &str = "export ANTHROPIC_API_KEY=made-up-anthropic ANTHROPIC_BASE_URL=http://127.0.0.1:8099 \
    OPENAI_API_KEY=made-up-openai OPENAI_BASE_URL=http://127.0.0.1:8099/v1 \
    GEMINI_API_KEY=made-up-gemini GOOGLE_GEMINI_BASE_URL=http://127.0.0.1:8099;";

/// A stage with a scripted model on its loopback.
struct Scripted(Stage);

impl Scripted {
    fn new(user: User) -> Self {
        let mut stage = Stage::new(user);
        stage.write("../model/replies.json", "[]");
        let server = stage.background(&format!("python3 $PROGRAMS/model.py {MODEL_PORT} ~/model"));
        stage.servers.push(server);
        Self(stage)
    }

    /// Also forgets what it was asked.
    fn will_reply(&self, replies: Value) {
        self.0.write("../model/replies.json", &replies.to_string());
        self.0.write("../model/asked.jsonl", "");
    }

    fn asked(&self) -> Vec<Value> {
        let log = fs::read_to_string(self.0.home.join("model/asked.jsonl")).unwrap();
        log.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

fn scenario(criteria: &str, rest: &str) -> String {
    format!("# Test\n## Prompt\nDo it.\n## Success Criteria\n{criteria}\n{rest}\n")
}
