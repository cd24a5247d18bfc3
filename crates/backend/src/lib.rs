//! Starts the guest in isolation and hands back its stream.
