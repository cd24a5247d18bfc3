//! Tests of the built binary against the real kernel and real clients. `scripts/test` installs what they need.
#![allow(clippy::unwrap_used)]

/// Runs each function twice, on a fresh `Stage`: as root and as an ordinary user.
macro_rules! as_each_user {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use crate::stage::{Stage, User};

            #[test]
            fn as_root() {
                super::$test(&Stage::new(User::Root));
            }

            #[test]
            fn as_user() {
                super::$test(&Stage::new(User::Ordinary));
            }
        }
    )*};
}

mod bad_input;
mod clients;
mod clones;
mod config;
mod conformance;
mod daemon;
mod docker;
mod docker_runtime;
mod doctor;
mod dotenv;
mod exec;
mod fallbacks;
mod gateway;
mod gh;
mod git;
mod hostile_guest;
mod images;
mod install;
mod isolation;
mod kept_guest;
mod kubernetes;
mod lifetime;
mod mock_engine;
mod named;
mod network;
mod profiles;
mod python;
mod run;
mod scenarios;
mod stage;
mod toolchains;
mod tools;
mod trust;
mod vendors;
