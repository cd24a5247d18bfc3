//! The command line: arguments in, text out. Results go to stdout, and everything else to stderr.

mod args;
mod clones;
mod exec;
mod job;
mod run;
mod say;
mod signals;

use std::process::exit;

use clap::Parser;

use crate::args::{Action, Args, CloneAction};
use crate::say::Failure;

fn main() {
    let args = Args::try_parse().unwrap_or_else(|error| {
        let _ = error.print();
        // The exit codes of `exec` belong to its command, which may well use 2.
        let is_exec = std::env::args_os().nth(1).is_some_and(|action| action == "exec");
        exit(if error.use_stderr() && is_exec { exec::OUR_FAILURE.into() } else { error.exit_code() })
    });
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap_or_else(|error| {
        exit(Failure::new(exec::OUR_FAILURE, format!("cannot start: {error}")).report().into())
    });
    let result = match args.action {
        Action::Exec(args) => runtime.block_on(exec::exec(args)),
        Action::Run(args) => runtime.block_on(run::run(args)),
        Action::Clone(CloneAction::List { output }) => clones::list(output),
    };
    // Dropping the runtime would wait for threads that are stuck in a write or a lookup.
    exit(result.unwrap_or_else(Failure::report).into())
}
