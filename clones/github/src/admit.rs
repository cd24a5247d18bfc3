//! What GitHub does with every request before it looks for an operation.

use http::Method;
use soundstage_kit::Request;

use crate::error::{Error, Result};
use crate::hosts;
use crate::model::{GitHub, Viewer, is_token};

pub(crate) fn admit(github: &GitHub, request: &mut Request) -> Result<Viewer> {
    if request.host == hosts::API {
        if let Some(path) = named_path(github, &request.path) {
            request.path = path;
        }
        if request.headers.get("user-agent").is_none_or(|agent| agent.is_empty()) {
            return Err(Error::NoUserAgent);
        }
    } else if let Some(token) = request.query_value("token").filter(|_| request.method == Method::GET) {
        return Ok(github.sign_in_to_download(token));
    }
    if !request.headers.contains_key("authorization") {
        return Ok(Viewer::ANONYMOUS);
    }
    let token = token(request).ok_or(Error::BAD_CREDENTIALS)?;
    Ok(github.sign_in(&token))
}

fn token(request: &Request) -> Option<String> {
    let token = match request.basic() {
        Some(pair) => match pair.split_once(':')? {
            (token, "" | "x-oauth-basic") | (_, token) => token.to_owned(),
        },
        None => request.bearer().or(request.authorization("token"))?.to_owned(),
    };
    is_token(&token).then_some(token)
}

/// `/repositories/42/issues` is another name for `/repos/acme/webapp/issues`, and likewise for accounts.
fn named_path(github: &GitHub, path: &str) -> Option<String> {
    let (kind, rest) = path.strip_prefix('/')?.split_once('/')?;
    let (id, rest) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let id = id.parse().ok()?;
    match kind {
        "repositories" => Some(format!("/repos/{}{rest}", github.full_name(github.repos.get(id)?))),
        "organizations" => {
            let login = &github.accounts.get(id)?.login;
            let Some(team) = rest.strip_prefix("/team/") else { return Some(format!("/orgs/{login}{rest}")) };
            let (team, rest) = team.split_at(team.find('/').unwrap_or(team.len()));
            let team = github.people.teams.get(team.parse().ok()?).filter(|team| team.org == id)?;
            Some(format!("/orgs/{login}/teams/{}{rest}", team.slug))
        }
        "user" if rest == "/repos" => Some(format!("/users/{}{rest}", github.accounts.get(id)?.login)),
        _ => None,
    }
}
