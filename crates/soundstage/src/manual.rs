//! What is generated from the commands' own help: completions and manual pages.

use std::path::Path;

use clap::CommandFactory;

use crate::args::Args;
use crate::say::{self, FAILED, Failure};

pub(crate) fn completions(shell: clap_complete::Shell) -> Result<u8, Failure> {
    // The generator would offer hidden commands too.
    let all = Args::command();
    let shown = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut command = clap::Command::new("soundstage").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "soundstage", &mut script);
    say::result(&String::from_utf8_lossy(&script)).map(|()| 0)
}

pub(crate) fn write_pages(folder: &Path) -> Result<u8, Failure> {
    let written = clap_mangen::generate_to(Args::command(), folder);
    written.map(|()| 0).map_err(|error| Failure::new(FAILED, format!("cannot write in {}: {error}", folder.display())))
}
