//! Tests with `docker` in their names use the engine of `scripts/with-engine`. The others play a faulty one.
#![allow(clippy::unwrap_used)]

mod docker_builds;
mod docker_requests;
mod docker_transports;
mod faults;
mod fixture;
