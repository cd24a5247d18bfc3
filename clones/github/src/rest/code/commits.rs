use http::HeaderValue;
use http::header::LINK;
use serde::Deserialize;
use serde_json::{Value, json};
use soundstage_git::{Commit, Oid, Signature, Store, mailbox, unified};
use soundstage_kit::{Page, Response, object};

use super::raw::typed;
use crate::error::{Error, Result};
use crate::media;
use crate::model::GitHub;
use crate::rest::listing::{Date, is_since, page, page_within};
use crate::rest::{Call, Route, ok};
use crate::view::code as view;

pub(super) const FILES_IN_A_PAGE: usize = 300;

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("repos/list-commits", "/repos/{owner}/{repo}/commits", list),
        Route::get("repos/get-commit", "/repos/{owner}/{repo}/commits/{+ref}", get),
    ]
}

#[derive(Deserialize)]
struct Query {
    sha: Option<String>,
    path: Option<String>,
    author: Option<String>,
    committer: Option<String>,
    since: Option<Date>,
    until: Option<Date>,
}

impl Query {
    fn admits(&self, github: &GitHub, store: &Store, commit: &Commit) -> bool {
        let date = view::signed_at(&commit.committer);
        is_since(self.since, date)
            && self.until.is_none_or(|Date(until)| date <= until)
            && self.author.as_ref().is_none_or(|name| is_by(github, &commit.author, name))
            && self.committer.as_ref().is_none_or(|name| is_by(github, &commit.committer, name))
            && self.path.as_ref().is_none_or(|path| touches(store, commit, path.trim_matches('/')))
    }
}

/// `name` is a login or an address.
fn is_by(github: &GitHub, signature: &Signature, name: &str) -> bool {
    signature.email.eq_ignore_ascii_case(name)
        || github.signer(signature).is_some_and(|user| user.login.eq_ignore_ascii_case(name))
}

/// As in `git log -- PATH`, a merge counts only if it differs from each of its parents.
fn touches(store: &Store, commit: &Commit, path: &str) -> bool {
    let own = store.entry_at(commit.tree, path);
    let differs = |parent: &Oid| store.commit(*parent).and_then(|parent| store.entry_at(parent.tree, path)) != own;
    if commit.parents.is_empty() { own.is_some() } else { commit.parents.iter().all(differs) }
}

fn list(github: &GitHub, call: &Call) -> Result<Response> {
    let (repo, query) = (github.history_at(call)?, call.query::<Query>()?);
    let tip = github.resolve_commit(repo, query.sha.as_deref().unwrap_or("HEAD")).ok_or(Error::NOT_FOUND)?;
    let store = github.store(repo);
    let is_wanted = |oid: &Oid| store.commit(*oid).is_some_and(|commit| query.admits(github, store, &commit));
    page(call, store.log(&[tip], &[]).into_iter().filter(is_wanted), |oid| view::commit(github, repo, oid))
}

fn get(github: &GitHub, call: &Call) -> Result<Response> {
    github.history_at(call)?;
    let (repo, oid) = github.commit_at(call, "ref")?;
    let store = github.store(repo);
    match media::param(&call.request) {
        Some("sha") => return Ok(typed("application/vnd.github.sha", oid.to_string().into())),
        Some("diff") => {
            return Ok(typed("application/vnd.github.diff", unified(store, &store.diff_commit(oid)?).into()));
        }
        Some("patch") => return Ok(typed("application/vnd.github.patch", mailbox(store, &[oid])?.into())),
        _ => {}
    }
    let files = store.diff_commit(oid)?;
    let additions: usize = files.iter().map(|file| file.additions).sum();
    let deletions: usize = files.iter().map(|file| file.deletions).sum();
    long_page(call, files, FILES_IN_A_PAGE, |files| {
        json!(object! {
            ..view::commit(github, repo, oid),
            stats: object! { total: additions + deletions, additions: additions, deletions: deletions },
            files: Vec::from_iter(files.iter().map(|file| view::diff_entry(github, repo, oid, file))),
        })
    })
}

/// A page inside an object, which without `per_page` holds `size` items: more than that parameter could ask for.
pub(super) fn long_page<T>(
    call: &Call,
    items: Vec<T>,
    size: usize,
    wrap: impl FnOnce(Vec<T>) -> Value,
) -> Result<Response> {
    if call.request.query_value("per_page").is_some() {
        return page_within(call, items, |_, items| wrap(items));
    }
    let page = Page::new(call.request.query_value("page").and_then(|page| page.parse().ok()).unwrap_or(1), size);
    let link =
        |(rel, number): (_, usize)| format!("<{}>; rel=\"{rel}\"", call.request.url_with("page", &number.to_string()));
    let links = HeaderValue::try_from(Vec::from_iter(page.links(items.len()).map(link)).join(", "));
    let mut response = ok::<Error>(wrap(page.of(items.into_iter()).collect()))?;
    response.headers_mut().extend(links.ok().filter(|links| !links.is_empty()).map(|links| (LINK, links)));
    Ok(response)
}
