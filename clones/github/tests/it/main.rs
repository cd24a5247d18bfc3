#![expect(clippy::unwrap_used, reason = "a test's own set-up may panic")]

mod client;
mod comments;
mod docs;
mod edge;
mod history;
mod issues;
mod labels;
mod listings;
mod properties;
mod repos;
mod seeds;
