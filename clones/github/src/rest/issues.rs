use serde::Deserialize;
use soundstage_kit::{Id, Patch, Response};

use super::reference::{Reference, label_ids};
use super::{Call, Route, created, no_content, ok};
use crate::error::{Result, Violation};
use crate::model::{GitHub, Issue, LockReason, Permission, State, StateReason};
use crate::view;

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::post("issues/create", "/repos/{owner}/{repo}/issues", create),
        Route::get("issues/get", "/repos/{owner}/{repo}/issues/{issue_number}", get),
        Route::patch("issues/update", "/repos/{owner}/{repo}/issues/{issue_number}", update),
        Route::put("issues/lock", "/repos/{owner}/{repo}/issues/{issue_number}/lock", lock),
        Route::delete("issues/unlock", "/repos/{owner}/{repo}/issues/{issue_number}/lock", unlock),
    ]
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or an integer")]
enum Text {
    String(String),
    Integer(i64),
}

impl From<Text> for String {
    fn from(text: Text) -> Self {
        match text {
            Text::String(text) => text,
            Text::Integer(number) => number.to_string(),
        }
    }
}

#[derive(Deserialize)]
struct Create {
    title: Text,
    body: Option<String>,
}

#[derive(Deserialize)]
struct Update {
    title: Option<Text>,
    #[serde(default)]
    body: Patch<String>,
    state: Option<State>,
    state_reason: Option<StateReason>,
}

/// The fields of a creation or an update that need more than being the author.
#[derive(Deserialize)]
struct Triage {
    labels: Option<Vec<Reference>>,
    assignees: Option<Vec<Reference>>,
    #[serde(default)]
    assignee: Patch<String>,
    milestone: Option<Text>,
}

#[derive(Deserialize)]
struct Lock {
    lock_reason: Option<LockReason>,
}

fn create(github: &mut GitHub, call: &Call) -> Result<Response> {
    let repo = github.tracker_at(call)?;
    let Create { title, body } = call.body()?;
    call.lacks_body(&["type", "issue_field_values", "parent_issue_id"])?;
    let id = github.add_issue(repo.id, repo.next_number(), title.into(), call.caller.user()?, call.now)?;
    github.edit_issue(id, call.now, |issue| issue.body = body.filter(|body| !body.is_empty()))?;
    triage(github, call, id)?;
    created(view::issue_url(github, &github.issues[id]), view::issue(github, &github.issues[id]))
}

fn get(github: &GitHub, call: &Call) -> Result<Response> {
    ok(view::issue(github, github.issue_at(call)?))
}

fn update(github: &mut GitHub, call: &Call) -> Result<Response> {
    let (user, issue) = (call.caller.user()?, github.issue_at(call)?);
    let (id, update) = (issue.id, call.body::<Update>()?);
    if issue.author != user {
        let rewords = update.title.is_some() || update.body != Patch::Keep;
        let needed = if rewords { Permission::Write } else { Permission::Triage };
        github.require(call.caller, needed, &github.repos[issue.repo])?;
    }
    call.lacks_body(&["type", "issue_field_values", "duplicate_issue_id"])?;
    github.edit_issue(id, call.now, |issue| {
        if let Some(title) = update.title {
            issue.title = title.into();
        }
        update.body.apply(&mut issue.body);
        issue.body.take_if(|body| body.is_empty());
        match update.state {
            Some(State::Closed) => issue.close(update.state_reason, user, call.now),
            Some(State::Open) => issue.reopen(),
            None => {}
        }
    })?;
    triage(github, call, id)?;
    get(github, call)
}

/// Replaces labels and assignees. For a caller who may not, GitHub drops these fields without a word.
fn triage(github: &mut GitHub, call: &Call, id: Id) -> Result<()> {
    let (issue, fields) = (&github.issues[id], call.body::<Triage>()?);
    if !github.may(call.caller, Permission::Triage, &github.repos[issue.repo]) {
        return Ok(());
    }
    // No repository has a milestone yet, so every number is a wrong one.
    if let Some(milestone) = fields.milestone.map(String::from).filter(|milestone| !milestone.is_empty()) {
        return Err(Violation::invalid("Issue", "milestone").of(&milestone).into());
    }
    let assignees: Option<Result<Vec<_>>> = match (&fields.assignees, &fields.assignee) {
        (Some(users), _) => Some(users.iter().map(|user| assignee(github, issue, "assignees", user.name()?)).collect()),
        (None, Patch::Set(login)) => {
            let login = login.iter().filter(|login| !login.is_empty());
            Some(login.map(|login| assignee(github, issue, "assignee", login)).collect())
        }
        (None, Patch::Keep) => None,
    };
    let (repo, assignees) = (issue.repo, assignees.transpose()?);
    let labels = fields.labels.map(|labels| label_ids(github, repo, labels)).transpose()?;
    Ok(github.edit_issue(id, call.now, |issue| {
        if let Some(labels) = labels {
            issue.labels = labels.into_iter().collect();
        }
        if let Some(assignees) = assignees {
            issue.assignees.retain(|user| assignees.contains(user));
            assignees.into_iter().for_each(|user| issue.assign(user));
        }
    })?)
}

fn assignee(github: &GitHub, issue: &Issue, field: &str, login: &str) -> Result<Id> {
    let user =
        github.user_id(login).filter(|user| issue.assignees.contains(user) || github.assignable_to(issue, *user));
    Ok(user.ok_or_else(|| Violation::invalid("Issue", field).of(login))?)
}

fn lock(github: &mut GitHub, call: &Call) -> Result<Response> {
    let id = github.managed_issue_at(call, Permission::Write)?.id;
    let reason = if call.json()?.is_null() { None } else { call.body::<Lock>()?.lock_reason };
    github.edit_issue(id, call.now, |issue| (issue.locked, issue.lock_reason) = (true, reason))?;
    no_content()
}

fn unlock(github: &mut GitHub, call: &Call) -> Result<Response> {
    let id = github.managed_issue_at(call, Permission::Write)?.id;
    github.edit_issue(id, call.now, |issue| (issue.locked, issue.lock_reason) = (false, None))?;
    no_content()
}
