//! `snapshot` and `restore`.

use schemars::JsonSchema;
use serde::Deserialize;
use soundstage_sandbox::{Error, Name};

use super::{Call, Draft, Kind, Snapshots, Tool};
use crate::invalid;

/// Saves the sandbox's own files, and the state of any cloned service, for `restore`. It saves no running program, no
/// Python variable, and no folder that is shared with the user.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Snapshot {
    /// A new name, of letters, digits, `_`, `.` and `-`.
    tag: String,
}

/// Ends every program in the sandbox, Python and the browser too, and puts back all that a snapshot saved.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Restore {
    /// The snapshot's name.
    tag: String,
}

impl Tool for Snapshot {
    const NAME: &'static str = "snapshot";
    const KIND: Kind = Kind::Snapshots;

    async fn run(self, call: &Call<'_>) -> Result<Draft, Error> {
        let (snapshots, tag) = prepare(call, &self.tag)?;
        Ok(report(format!("Saved the snapshot {tag}."), &snapshots.snapshot(&tag).await?))
    }
}

impl Tool for Restore {
    const NAME: &'static str = "restore";
    const KIND: Kind = Kind::Snapshots;

    async fn run(self, call: &Call<'_>) -> Result<Draft, Error> {
        let (snapshots, tag) = prepare(call, &self.tag)?;
        Ok(report(format!("Restored the snapshot {tag}."), &snapshots.restore(&tag).await?))
    }
}

fn prepare<'a>(call: &Call<'a>, tag: &str) -> Result<(&'a dyn Snapshots, Name), Error> {
    let snapshots = call.target.snapshots().ok_or_else(|| invalid("this sandbox has no snapshots"))?;
    Ok((snapshots, tag.parse().map_err(|form| invalid(format!("{tag:?} will not do for a tag: {form}")))?))
}

fn report(done: String, warnings: &[String]) -> Draft {
    warnings.iter().fold(done, |text, warning| format!("{text}\nWarning: {warning}.")).into()
}
