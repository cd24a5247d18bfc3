//! The command line: arguments in, text out. Results go to stdout, and everything else to stderr.

mod agent;
mod args;
mod clones;
mod copy;
mod daemon;
mod doctor;
mod exec;
mod images;
mod job;
mod manual;
mod mcp;
mod named;
mod open;
mod place;
mod profiles;
mod progress;
mod say;
mod scenarios;
mod signals;
mod trace;
mod workbench;

use std::process::exit;

use soundstage_sandbox::remote::Access;

use crate::args::{Action, Args, CloneAction};
use crate::place::Place;
use crate::say::{Failure, INVALID_INPUT};

fn main() {
    let args = Args::read().unwrap_or_else(|error| {
        let _ = error.print();
        // The exit codes of these belong to their command, which may well use 2.
        let is_exec = std::env::args_os().nth(1).is_some_and(|action| action == "exec" || action == "shell");
        exit(if error.use_stderr() && is_exec { exec::OUR_FAILURE.into() } else { error.exit_code() })
    });
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap_or_else(|error| {
        exit(Failure::new(exec::OUR_FAILURE, format!("cannot start: {error}")).report().into())
    });
    let place = &place(&args.action, &args.remote.into()).unwrap_or_else(|failure| exit(failure.report().into()));
    let result = match args.action {
        Action::Exec(args) => runtime.block_on(exec::exec(args.common, args.command, place)),
        Action::Shell(args) => runtime.block_on(exec::shell(args, place)),
        Action::Run(args) => scenarios::run(*args, place, &runtime),
        Action::Check(args) => scenarios::check(&args, place),
        Action::Compile(args) => scenarios::compile(&args),
        Action::Report(args) => scenarios::report(&args),
        Action::Init { place } => scenarios::init(&place),
        Action::Mcp(args) => runtime.block_on(mcp::mcp(args, place)),
        Action::Agent(args) => runtime.block_on(agent::agent(args, place)),
        Action::Open { name, what, port } => runtime.block_on(open::open(place.named(name), what, port)),
        Action::Named(action) => runtime.block_on(named::act(action, place)),
        Action::Allow { name, rules } => runtime.block_on(named::allow(place.named(name), &rules)),
        Action::Profile(action) => profiles::act(action),
        Action::Cp { source, target } => runtime.block_on(copy::copy(&source, &target, place)),
        Action::Trace { name, follow, output } => runtime.block_on(trace::trace(place.named(name), follow, output)),
        Action::Url { name, port } => runtime.block_on(named::url(place.named(name), port.get())),
        Action::Serve(args) => daemon::serve(*args),
        Action::Image(action) => images::act(action),
        Action::Clone(action) => runtime.block_on(clones::act(action, place)),
        Action::Doctor { apparmor: true, .. } => doctor::print_profile(),
        Action::Doctor { format, .. } => runtime.block_on(doctor::doctor(format.output)),
        Action::Completions { shell } => manual::completions(shell),
        Action::ManPages { folder } => manual::write_pages(&folder),
        Action::Keep { folder } => {
            runtime.block_on(soundstage_sandbox::keep(folder, clones::SERVICES));
            Ok(0)
        }
    };
    // Dropping the runtime would wait for threads that are stuck in a write or a lookup.
    exit(result.unwrap_or_else(Failure::report).into())
}

/// Variables and the config name a daemon only for the commands that can use one.
fn place(action: &Action, access: &Access) -> Result<Place, Failure> {
    let code = match action {
        Action::Exec(_) | Action::Shell(_) => exec::OUR_FAILURE,
        Action::Run(_) | Action::Check(_) | Action::Named(_) | Action::Cp { .. } | Action::Trace { .. } => {
            INVALID_INPUT
        }
        Action::Agent(_)
        | Action::Allow { .. }
        | Action::Mcp(_)
        | Action::Open { .. }
        | Action::Url { .. }
        | Action::Clone(CloneAction::Clock { .. } | CloneAction::Export { name: Some(_), .. }) => INVALID_INPUT,
        _ if access.remote.is_some() => {
            return Err(Failure::new(INVALID_INPUT, "this command does not work with --remote"));
        }
        _ => return Ok(Place(None)),
    };
    Place::find(access).map_err(|error| Failure::of_sandbox(code, &error))
}
