//! A sandbox's network: TLS, policy and the trace.

pub mod trace;
