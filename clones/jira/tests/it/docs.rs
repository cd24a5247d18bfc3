//! Keeps the pages in `docs` and the table of Jira's operations true.

use soundstage_jira::SERVICE;
use soundstage_rig::{check_reference, example_seed};

use crate::client::{Jira, busy, seeded, site};

#[test]
fn each_operation_is_one_of_jiras() {
    soundstage_rig::check_operations(SERVICE, include_str!("../../operations.txt"));
}

#[test]
fn the_reference_is_what_the_clone_serves() {
    let (small, large) = (site("small-project"), site("enterprise"));
    busy(&large);
    check_reference(SERVICE, "Jira", [small.instance.history(), large.instance.history()]);
}

#[test]
fn the_example_seed_works() {
    assert_eq!(seeded(&example_seed("jira-seeds.md")).find("sprint IN openSprints() AND status WAS 'To Do'"), "SHOP-2");
}
