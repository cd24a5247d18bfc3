//! What GitHub does with every request before it looks for an operation.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use soundstage_kit::Request;

use crate::error::{Error, Result};
use crate::model::{GitHub, Viewer, is_token};

pub(crate) const API_HOST: &str = "api.github.com";

pub(crate) fn admit(github: &GitHub, request: &mut Request) -> Result<Viewer> {
    if request.host != API_HOST {
        // These paths are not the API's, so none may be mistaken for one of its operations.
        let path = std::mem::take(&mut request.path);
        return Err(Error::unsupported(format!("{} https://{}{path}", request.method, request.host)));
    }
    if let Some(path) = named_path(github, &request.path) {
        request.path = path;
    }
    if request.headers.get("user-agent").is_none_or(|agent| agent.is_empty()) {
        return Err(Error::NoUserAgent);
    }
    if wants_rendered_markdown(request) {
        return Err(Error::unsupported("the `html`, `text` and `full` media types of issues and comments"));
    }
    if !request.headers.contains_key("authorization") {
        return Ok(Viewer::ANONYMOUS);
    }
    let token = request.header("authorization").and_then(token).ok_or(Error::BAD_CREDENTIALS)?;
    Ok(github.sign_in(&token))
}

fn wants_rendered_markdown(request: &Request) -> bool {
    let accept = request.header("accept").unwrap_or_default();
    let rendered =
        accept.contains("vnd.github") && [".html", ".text", ".full"].iter().any(|form| accept.contains(form));
    rendered && request.path.split('/').any(|segment| segment == "issues")
}

fn token(authorization: &str) -> Option<String> {
    let (scheme, value) = authorization.split_once(' ')?;
    let token = match scheme.to_ascii_lowercase().as_str() {
        "bearer" | "token" => value.trim().to_owned(),
        "basic" => match String::from_utf8(STANDARD.decode(value.trim()).ok()?).ok()?.split_once(':')? {
            (token, "" | "x-oauth-basic") | (_, token) => token.to_owned(),
        },
        _ => return None,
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
        "organizations" if matches!(rest, "" | "/repos" | "/issues") => {
            Some(format!("/orgs/{}{rest}", github.accounts.get(id)?.login))
        }
        "user" if rest == "/repos" => Some(format!("/users/{}{rest}", github.accounts.get(id)?.login)),
        _ => None,
    }
}
