//! Drives the library with real shells, the real git and really mounted overlays.
#![cfg(test)]

mod apply;
mod audit;
mod diff;
mod scene;
