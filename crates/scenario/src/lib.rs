//! Scenarios: parse, validate, decide, score and report.
//!
//! [`Scenario::load`] finds every mistake that needs no run, [`Scenario::run`] gathers a run's [`Facts`],
//! [`Scenario::judge`] turns them into a [`Run`], and a [`Report`] holds those. Nothing here knows a particular service.

mod changes;
mod check;
mod discover;
mod error;
mod facts;
mod hide;
mod parse;
mod report;
mod run;
mod scenario;
mod score;
mod seeds;
mod source;
pub mod terminal;
mod wording;

pub use changes::{Change, ChangeKind, FieldChange};
pub use check::Check;
pub use discover::discover;
pub use error::{Error, Warning};
pub use facts::{End, Facts, FileChange, FileStatus, Files, Text};
pub use hide::Hidden;
pub use report::{Report, ScenarioReport};
pub use scenario::{Context, Criterion, Scenario};
pub use score::{Finding, Run, Verdict};
pub use wording::escape;
