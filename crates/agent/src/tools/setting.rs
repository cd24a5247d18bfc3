//! Tells the model where it runs, and what the network allows.

use soundstage_sandbox::{Net, Overview};

pub(super) fn in_brief(overview: &Overview) -> String {
    let place = if overview.is_isolated { "in the sandbox" } else { "on the user's own machine, with no isolation" };
    format!("It acts {place}, from {}.", overview.directory.display())
}

pub(super) fn place(overview: &Overview) -> String {
    let system = match (overview.is_isolated, overview.has_image) {
        (false, _) => "directly on the user's own machine, with no isolation",
        (true, true) => "in a Linux sandbox that was made from a container image",
        (true, false) => "in a Linux sandbox that has the host's programs read-only, and a home and /tmp of its own",
    };
    let writes = if overview.shares_workspace { "change the user's real files" } else { "stay in the sandbox" };
    format!("It runs {system}. The working directory is {}, and writes there {writes}.", overview.directory.display())
}

/// A clone's hosts are named as any others, since an agent under test should act as it would on the real service.
pub(super) fn network(overview: &Overview) -> String {
    let Overview { stand_ins, allowed, denied, .. } = overview;
    let named = [&stand_ins[..], allowed].concat().join(", ");
    let reach = match overview.net {
        Net::None => return "There is no network.".into(),
        Net::Open if !overview.is_isolated => "It has that machine's whole network".into(),
        Net::Open if named.is_empty() => "The network reaches public hosts, and no private ones".into(),
        Net::Open => format!("The network reaches {named} and other public hosts, and no other private ones"),
        Net::Closed if named.is_empty() => "The network is closed, so no host can be reached".into(),
        Net::Closed => format!("The network is closed, but for {named}"),
    };
    if denied.is_empty() { format!("{reach}.") } else { format!("{reach}. Refused: {}.", denied.join(", ")) }
}
