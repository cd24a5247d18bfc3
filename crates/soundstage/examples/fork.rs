//! Times the fork of a clone in memory, and the first write to the copy. `benches/all work` runs it.
#![allow(clippy::print_stdout)]

use std::error::Error;
use std::time::Instant;

use serde_json::json;
use soundstage_kit::{Blueprint, Clock};

const ISSUES: usize = 10_000;
const ROUNDS: usize = 101;

fn main() -> Result<(), Box<dyn Error>> {
    let seed = json!({"repos": [{"name": "acme/app", "filler_issues": ISSUES}]});
    let clone = Blueprint::from_value(soundstage_github::SERVICE, seed)?.start(Clock::wall());
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        let request = http::Request::post("/repos/acme/app/issues")
            .header("authorization", "token any")
            .header("user-agent", "fork")
            .body(r#"{"title": "a"}"#.into())?;
        let start = Instant::now();
        let copy = clone.fork();
        times[0].push(start.elapsed());
        let status = copy.handle("api.github.com", request).response.status();
        times[1].push(start.elapsed());
        assert_eq!(status, 201);
    }
    let [fork, write] = times.map(|mut all| *all.select_nth_unstable(ROUNDS / 2).1);
    println!("A clone with {ISSUES} issues forks in {fork:.0?}, or {write:.0?} with a write. The target is 1 ms.");
    Ok(())
}
