//! The handlers. Each platform route is written with version 3's path, and serves version 2 as well.

mod agile;
mod components;
mod find;
mod hooks;
mod issues;
mod paging;
mod projects;
mod request;
mod search;
mod site;
mod users;
mod versions;

use soundstage_kit::{created, no_content, ok};

use crate::model::{Actor, Jira};
use crate::view::View;

type Call = soundstage_kit::Call<Jira>;
type Route = soundstage_kit::Route<Jira>;

pub(crate) fn routes() -> Vec<Route> {
    let areas = [
        issues::routes,
        search::routes,
        projects::routes,
        components::routes,
        versions::routes,
        users::routes,
        site::routes,
        agile::routes,
        hooks::routes,
    ];
    areas.iter().flat_map(|routes| routes()).collect()
}

pub(crate) fn actor(call: &Call) -> Actor {
    Actor { user: call.caller.user, now: call.now }
}

fn view<'a>(jira: &'a Jira, call: &'a Call) -> View<'a> {
    View { jira, user: call.caller.user, base: &call.caller.base, dialect: call.caller.dialect }
}
