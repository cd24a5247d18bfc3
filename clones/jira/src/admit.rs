//! Who is calling, and in which dialect. Every spelling of a path is rewritten to the one that the routes use.

use http::Method;
use soundstage_kit::{Id, Request, is_unset};

use crate::CLOUD_ID;
use crate::error::{Error, Result};
use crate::model::Jira;

/// Where OAuth apps and scoped tokens reach a site.
pub(crate) const GATEWAY: &str = "api.atlassian.com";
pub(crate) const RESOURCES: &str = "/oauth/token/accessible-resources";
pub(crate) const TENANT: &str = "/_edge/tenant_info";
pub(crate) const SERVER_INFO: &str = "/rest/api/3/serverInfo";

/// The APIs whose every operation is in `operations.txt`, so that any other path in them is the caller's mistake.
const KNOWN: [&str; 4] = ["/rest/api/", "/rest/agile/", "/rest/software/", "/rest/webhooks/"];

pub(crate) struct Caller {
    pub(crate) user: Id,
    /// What precedes `/rest` in a link.
    pub(crate) base: String,
    pub(crate) dialect: Dialect,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    /// Rich text is wiki markup. So it is in the agile API, and in webhooks.
    V2,
    /// Rich text is ADF.
    V3,
    /// The agile API's lists of issues under `/rest/software`: ADF, and paged by token.
    Software,
}

pub(crate) fn admit(jira: &Jira, request: &mut Request) -> Result<Caller> {
    let base = enter_site(request)?;
    let dialect = canonicalize(request);
    let path = request.path.as_str();
    let is_discovery = path == if request.host == GATEWAY { RESOURCES } else { TENANT };
    if !is_discovery && !KNOWN.iter().any(|prefix| path.starts_with(prefix)) {
        let product = if path.split('/').nth(1) == Some("wiki") { "Confluence: " } else { "" };
        return Err(Error::unsupported(format!("{product}{} {path}", request.method)));
    }
    let user = match request.header("authorization") {
        Some(_) => authenticate(jira, request),
        None => [SERVER_INFO, TENANT].contains(&path).then_some(jira.site().default_user),
    };
    Ok(Caller { user: user.ok_or(Error::UNAUTHENTICATED)?, base, dialect })
}

/// Takes the gateway's prefix off the path, and gives the base of links.
fn enter_site(request: &mut Request) -> Result<String> {
    if request.host != GATEWAY || request.path == RESOURCES {
        return Ok(format!("https://{}", request.host));
    }
    let Some((cloud, path)) = request.path.strip_prefix("/ex/jira/").and_then(|rest| rest.split_once('/')) else {
        return Err(Error::unsupported(format!("{} https://{GATEWAY}{}", request.method, request.path)));
    };
    if cloud != CLOUD_ID {
        return Err(Error::not_found("No site has that cloud id."));
    }
    request.path = format!("/{path}");
    Ok(format!("https://{GATEWAY}/ex/jira/{CLOUD_ID}"))
}

fn canonicalize(request: &mut Request) -> Dialect {
    let path = request.path.strip_suffix('/').filter(|path| !path.is_empty()).unwrap_or(&request.path);
    let lists_issues = request.method == Method::GET && (path.ends_with("/issue") || path.ends_with("/backlog"));
    let (path, dialect) = match Vec::from_iter(path.splitn(5, '/'))[..] {
        ["", "rest", "api", "3", rest] => (format!("/rest/api/3/{rest}"), Dialect::V3),
        // `latest` is still version 2.
        ["", "rest", "api", "2" | "latest", rest] => (format!("/rest/api/3/{rest}"), Dialect::V2),
        ["", "rest", "agile", "latest", rest] => (format!("/rest/agile/1.0/{rest}"), Dialect::V2),
        ["", "rest", "software", "1.0", rest] if lists_issues => (format!("/rest/agile/1.0/{rest}"), Dialect::Software),
        _ => (path.into(), Dialect::V2),
    };
    request.path = path;
    dialect
}

fn authenticate(jira: &Jira, request: &Request) -> Option<Id> {
    let (email, token) = match request.basic() {
        Some(pair) => {
            let (email, token) = pair.split_once(':').filter(|(email, _)| email.contains('@'))?;
            (Some(email.to_owned()), token.to_owned())
        }
        None => (None, request.bearer()?.to_owned()),
    };
    match jira.users.iter().find(|user| user.tokens.contains(&token)) {
        Some(user) => {
            (user.active && email.is_none_or(|email| email.eq_ignore_ascii_case(&user.email))).then_some(user.id)
        }
        None => is_well_formed(&token).then_some(jira.site().default_user),
    }
}

pub(crate) fn is_well_formed(token: &str) -> bool {
    !is_unset(token) && token.bytes().all(|byte| byte.is_ascii_graphic())
}
