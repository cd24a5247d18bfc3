//! What each fuzz target does with its input. It panics at a fault, and otherwise says whether the input was taken.
#![allow(clippy::unwrap_used, reason = "a panic is the finding")]

mod files;
mod queries;
mod stream;

pub use files::{criteria, layers, scenario};
pub use queries::{jql, postgrest, search};
pub use stream::wire;

/// `inputs` has what the fuzzer starts from, and what it has found. A name starts with `good` if the input is valid.
#[test]
fn every_kept_input_is_taken_or_refused() {
    let targets: [fn(&[u8]) -> bool; 7] = [wire, scenario, criteria, jql, search, postgrest, layers];
    for (name, target) in "wire scenario criteria jql search postgrest layers".split(' ').zip(targets) {
        for entry in std::fs::read_dir(format!("{}/inputs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap().flatten() {
            let is_good = entry.file_name().to_string_lossy().starts_with("good");
            assert_eq!(target(&std::fs::read(entry.path()).unwrap()), is_good, "{entry:?}");
        }
    }
}
