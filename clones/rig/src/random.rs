//! Property tests whose cases come from a fixed seed, so that a failure repeats.

use proptest::prelude::{ProptestConfig, Strategy};
use proptest::test_runner::{RngSeed, TestRunner};

pub fn cases(cases: u32) -> ProptestConfig {
    let usual = ProptestConfig::default();
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 200, ..usual }
}

/// For a test that asserts by panicking.
pub fn check<S: Strategy>(count: u32, strategy: S, test: impl Fn(S::Value)) {
    let run = |value| {
        test(value);
        Ok(())
    };
    TestRunner::new(cases(count)).run(&strategy, run).unwrap();
}
