//! The flags of `soundstage clone`.

use std::ffi::OsString;
use std::net::{Ipv4Addr, SocketAddr};

use clap::{Subcommand, ValueEnum};
use soundstage_gateway::Host;
use soundstage_kit::Turn;
use soundstage_sandbox::Name;

use super::Format;

#[derive(Subcommand)]
pub(crate) enum CloneAction {
    /// List the clones, with their domains, seeds and operations
    List(Format),
    /// Serve clones on a port, with no sandbox, for an ordinary test suite
    Serve(ServeArgs),
    /// Print the JSON Schema of a clone's seeds
    Schema { service: OsString },
    /// Print a named sandbox's clone as a seed, or what a seed builds
    Export {
        #[arg(value_name = "SERVICE[:SEED]")]
        service: OsString,
        /// The sandbox
        #[arg(long)]
        name: Option<Name>,
        /// How to print it
        #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
        output: SeedOutput,
    },
    /// Show, set or advance the clock of a named sandbox's clones
    Clock {
        name: Name,
        /// A time such as 2030-01-31 or 2030-01-31T09:00:00Z, a step such as +3d, or `now`
        #[arg(allow_hyphen_values = true)]
        time: Option<Turn>,
        /// Make it stand still
        #[arg(long, conflicts_with = "start")]
        stop: bool,
        /// Let it run on
        #[arg(long)]
        start: bool,
        #[command(flatten)]
        format: Format,
    },
}

#[derive(clap::Args)]
pub(crate) struct ServeArgs {
    /// The clones. A seed is a built-in one's name, or a file
    #[arg(value_name = "SERVICE[:SEED]", required = true)]
    pub(crate) services: Vec<OsString>,
    /// Where to listen. Port 0 takes any that is free
    #[arg(long, value_name = "[ADDRESS:]PORT", default_value = "4470", value_parser = address)]
    pub(crate) listen: SocketAddr,
    /// Make requests fail, such as 'stripe POST /v1/refunds lost-response attempt=1'
    #[arg(long, value_name = "FAULT")]
    pub(crate) fault: Vec<OsString>,
    /// Start the clones' clock at a time such as 2030-01-31, or a step away such as +3d
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    pub(crate) clock: Option<OsString>,
    /// Send webhooks to any port of this host, such as localhost
    #[arg(long, value_name = "HOST")]
    pub(crate) webhook_host: Vec<Host>,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum SeedOutput {
    Yaml,
    Json,
}

pub(super) fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let port = text.strip_prefix("localhost").unwrap_or(text).trim_start_matches(':').parse::<u16>();
    let address = port.map(|port| (Ipv4Addr::LOCALHOST, port).into()).or_else(|_| text.parse());
    address.map_err(|_| "expected a port, or an address and a port such as 0.0.0.0:4470")
}
