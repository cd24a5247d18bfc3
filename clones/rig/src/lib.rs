//! What the tests of every clone share: a client with no network, and the checks that each clone must pass.
#![allow(clippy::unwrap_used, reason = "only tests call it")]

mod client;
mod duties;
mod random;
mod reference;
mod spoil;

pub use client::{Answer, Client, NOW, Sent, Socket, each};
pub use duties::{check_export, check_journal, check_seeds};
pub use random::{cases, check};
pub use reference::{check_operations, check_reference, example_seed};
pub use spoil::{check_wrong_input, wrong_values};
