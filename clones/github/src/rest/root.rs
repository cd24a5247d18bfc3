use soundstage_kit::{Response, object};

use super::{Call, Route, ok};
use crate::error::Result;
use crate::model::GitHub;
use crate::view::{API, WEB};

pub(super) fn routes() -> Vec<Route> {
    vec![Route::get("meta/root", "/", root)]
}

fn root(_: &GitHub, _: &Call) -> Result<Response> {
    let link = |path| format!("{API}{path}");
    let search = |kind| format!("{API}/search/{kind}?q={{query}}{{&page,per_page,sort,order}}");
    ok(object! {
        current_user_url: link("/user"),
        current_user_authorizations_html_url: format!("{WEB}/settings/connections/applications{{/client_id}}"),
        authorizations_url: link("/authorizations"),
        code_search_url: search("code"),
        commit_search_url: search("commits"),
        emails_url: link("/user/emails"),
        emojis_url: link("/emojis"),
        events_url: link("/events"),
        feeds_url: link("/feeds"),
        followers_url: link("/user/followers"),
        following_url: link("/user/following{/target}"),
        gists_url: link("/gists{/gist_id}"),
        issue_search_url: search("issues"),
        issues_url: link("/issues"),
        keys_url: link("/user/keys"),
        label_search_url: link("/search/labels?q={query}&repository_id={repository_id}{&page,per_page}"),
        notifications_url: link("/notifications"),
        organization_url: link("/orgs/{org}"),
        organization_repositories_url: link("/orgs/{org}/repos{?type,page,per_page,sort}"),
        organization_teams_url: link("/orgs/{org}/teams"),
        public_gists_url: link("/gists/public"),
        rate_limit_url: link("/rate_limit"),
        repository_url: link("/repos/{owner}/{repo}"),
        repository_search_url: search("repositories"),
        current_user_repositories_url: link("/user/repos{?type,page,per_page,sort}"),
        starred_url: link("/user/starred{/owner}{/repo}"),
        starred_gists_url: link("/gists/starred"),
        user_url: link("/users/{user}"),
        user_organizations_url: link("/user/orgs"),
        user_repositories_url: link("/users/{user}/repos{?type,page,per_page,sort}"),
        user_search_url: search("users"),
    })
}
