//! The sandbox handle that every front end uses. It joins a backend's guest to a gateway.
//!
//! [`Settings`] are what the user says, and [`Options`] what that comes to. [`Sandbox::start`] makes a sandbox that ends
//! with its handle, and [`Named`] one that lasts. [`remote`] has the same on a daemon.

mod backend;
mod capture;
mod cluster;
mod disk;
mod dotenv;
mod environment;
mod error;
mod files;
mod github;
mod jobs;
mod named;
mod network;
mod options;
mod overview;
mod passing;
mod ports;
mod process;
mod profile;
mod programs;
mod proxy;
pub mod remote;
mod running;
mod sandbox;
mod secrets;
mod settings;
mod state;

use std::time::Duration;

pub use soundstage_backend::Mount;
pub use soundstage_backend::kubernetes::{News, Pool};
pub use soundstage_backend::native::{apparmor_profile, has_several_users};
pub use soundstage_gateway::{Contact, trace};
pub use soundstage_image::Progress;
pub use soundstage_wire::Stream;
pub use soundstage_wire::job::{Ending, Job, Terms};
pub use soundstage_wire::message::{Channel, Control, Event, INPUT_SAMPLE, Signal, Size};
pub use soundstage_wire::tool::{Act, Details, Entry, Kind, Match, Seen};
pub use soundstage_workspace::{Applied, Census, Change, Changes, Content, Diff, Status};

pub use self::capture::{Captured, Kept};
pub use self::cluster::warm_pool;
pub use self::dotenv::is_secret;
pub use self::error::Error;
pub use self::files::{MAX_READ, Matches};
pub use self::jobs::{Follower, Output};
pub use self::named::{KEEPER_COMMAND, Listed, Named, Temporary, TraceReader, keep, list, user_of_image};
pub use self::network::model_providers;
pub use self::options::Options;
pub use self::overview::Overview;
pub use self::process::{Command, Controls, Events, Process};
pub use self::profile::{Home, Profile, profiles};
pub use self::programs::{Programs, output_within};
pub use self::sandbox::{Review, Sandbox, Stopped};
pub use self::secrets::Lent;
pub use self::settings::values::{Name, Port, duration, show_size, size};
pub use self::settings::{
    Choice, Cluster, Net, Origin, Services, Settings, decode, is_inside, text_in, text_of, usual_name,
};
pub use self::state::State;

/// The most runs of one scenario.
pub const MAX_RUNS: u32 = 10_000;
/// How long the guest may take to get ready, or to start a command.
const GUEST_DEADLINE: Duration = Duration::from_secs(30);

/// Text from outside, made safe to print.
pub fn printable(text: &str) -> String {
    text.chars().map(|char| if char.is_control() { char::REPLACEMENT_CHARACTER } else { char }).collect()
}
