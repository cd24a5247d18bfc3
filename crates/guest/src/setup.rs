//! The guest starts with the capabilities to set up the network. No command may inherit them.

use std::io;

use rustix::process::{DumpableBehavior, set_dumpable_behavior};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities, set_no_new_privs};

/// Must run on the guest's only thread, before any command starts.
pub(crate) fn give_up() -> io::Result<()> {
    let none = CapabilitySet::empty();
    // The ambient set empties with these.
    set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
    set_no_new_privs(true)?;
    // The workload has our user id. This keeps it from tracing us, and from taking the stream out of /proc/1/fd.
    set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    Ok(())
}
