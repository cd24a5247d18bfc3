//! The actions of `soundstage profile`.

use std::path::PathBuf;

use clap::{Subcommand, ValueHint};
use soundstage_sandbox::Name;

use super::Format;

#[derive(Subcommand)]
pub(crate) enum ProfileAction {
    /// List the profiles that are built in, and your own
    #[command(alias = "ls")]
    List(Format),
    /// Print a profile's file, to read or to copy
    Show { name: Name },
    /// List the private homes that profiles have in your projects
    Homes(Format),
    /// Remove a profile's private home for a project, with its settings, history and logins
    Forget {
        name: Name,
        /// The project, which need not exist any more
        #[arg(long, value_name = "DIR", default_value = ".", value_hint = ValueHint::DirPath)]
        workspace: PathBuf,
    },
}
