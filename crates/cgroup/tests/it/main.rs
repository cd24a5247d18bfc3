//! Against the real kernel. `enforced` runs wherever limits can be had, and `as_root` runs it again in other settings.
#![allow(clippy::unwrap_used)]

mod as_root;
mod enforced;
mod systemd;
mod workload;
