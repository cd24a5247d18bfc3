//! Seeds, which `docs/google-workspace-seeds.md` describes. Each kind of entry can be loaded, and made from the state.

mod calendar;
mod drive;
mod gmail;
mod people;

use std::collections::BTreeMap;

use bytes::Bytes;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use soundstage_kit::{Export, SeedError, load_each};

use crate::error::{Result, check, invalid};
use crate::text;
use crate::workspace::{User, Workspace};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a seed")]
pub(crate) struct Seed {
    /// The first is the default user, who owns whatever names no owner.
    users: Vec<User>,
    labels: Vec<gmail::Label>,
    filters: Vec<gmail::Filter>,
    messages: Vec<gmail::Message>,
    drives: Vec<drive::Drive>,
    files: Vec<drive::File>,
    calendars: Vec<calendar::Calendar>,
    events: Vec<calendar::Event>,
    contact_groups: Vec<people::Group>,
    contacts: Vec<people::Contact>,
}

struct Loader {
    workspace: Workspace,
    now: Timestamp,
}

impl Loader {
    fn each<T>(
        &mut self,
        list: &str,
        entries: Vec<T>,
        load: fn(T, &mut Workspace, Timestamp) -> Result,
    ) -> std::result::Result<(), SeedError> {
        load_each(list, entries, |entry| load(entry, &mut self.workspace, self.now).map_err(|error| error.message()))
    }
}

pub(crate) fn build(mut seed: Seed, now: Timestamp) -> std::result::Result<Workspace, SeedError> {
    if seed.users.is_empty() {
        seed.users.push(User { email: "robin@example.com".into(), name: "Robin Standin".into(), ..User::default() });
    }
    let mut loader = Loader { workspace: Workspace::new(), now };
    loader.each("users", seed.users, |user, workspace, now| workspace.add_user(user, now))?;
    loader.each("labels", seed.labels, gmail::Label::load)?;
    loader.each("filters", seed.filters, gmail::Filter::load)?;
    loader.each("messages", seed.messages, gmail::Message::load)?;
    loader.each("drives", seed.drives, drive::Drive::load)?;
    loader.each("files", seed.files, drive::File::load)?;
    loader.each("calendars", seed.calendars, calendar::Calendar::load)?;
    loader.each("events", seed.events, calendar::Event::load)?;
    loader.each("contact_groups", seed.contact_groups, people::Group::load)?;
    loader.each("contacts", seed.contacts, people::Contact::load)?;
    Ok(loader.workspace)
}

pub(crate) fn export(workspace: &Workspace) -> Export {
    let seed = Seed {
        users: workspace.users.iter().cloned().collect(),
        labels: gmail::Label::all(workspace),
        filters: gmail::Filter::all(workspace),
        messages: gmail::Message::all(workspace),
        drives: drive::Drive::all(workspace),
        files: drive::File::all(workspace),
        calendars: calendar::Calendar::all(workspace),
        events: calendar::Event::all(workspace),
        contact_groups: people::Group::all(workspace),
        contacts: people::Contact::all(workspace),
    };
    let revisions = workspace.files.iter().map(|file| file.revisions.len().saturating_sub(1)).sum();
    Export::new(json!(seed), &[])
        .without(workspace.grants.len(), "access tokens")
        .without(workspace.mailboxes.iter().filter(|mailbox| !mailbox.has_defaults()).count(), "mailboxes' settings")
        .without(workspace.comments.len(), "comments")
        .without(revisions, "earlier revisions")
        .without(workspace.spreadsheets.len(), "spreadsheets' layouts and formats")
        .without(
            workspace.events.iter().filter(|event| event.origin.is_some()).count(),
            "changes to instances of events",
        )
        .without(workspace.contacts.iter().filter(|contact| contact.is_other()).count(), "other contacts")
}

/// The user whom an entry's `owner` names.
fn owner(workspace: &Workspace, named: Option<&str>) -> Result<String> {
    let user = named.map_or(Some(workspace.default_user()), |email| workspace.user(email));
    Ok(user
        .ok_or_else(|| invalid(format!("owner: `{}` is not among `users`", named.unwrap_or_default())))?
        .email
        .clone())
}

/// An id must be fit to stand in a path.
fn checked_id(id: Option<String>) -> Result<Option<String>> {
    let is_plain =
        |id: &String| !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_@.".contains(&byte));
    check(id.iter().all(is_plain), "id: expected letters, digits, `-` and `_`").map(|()| id)
}

fn content(text: Option<String>, base64: Option<String>) -> Result<Bytes> {
    match (text, base64) {
        (text, None) => Ok(text.unwrap_or_default().into()),
        (None, Some(base64)) => Ok(text::decode(&base64).ok_or_else(|| invalid("base64: this is not base64"))?.into()),
        _ => Err(invalid("expected `text` or `base64`, not both")),
    }
}

/// As `text` and `base64`.
fn spelled(bytes: &[u8]) -> (Option<String>, Option<String>) {
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    (text.map(String::from), text.is_none().then(|| text::encode(bytes)))
}

fn type_by_name(name: &str) -> Option<&'static str> {
    Some(match name.rsplit_once('.')?.1.to_lowercase().as_str() {
        "csv" => "text/csv",
        "html" => "text/html",
        "ics" => "text/calendar",
        "jpeg" | "jpg" => "image/jpeg",
        "json" => "application/json",
        "md" => "text/markdown",
        "pdf" => "application/pdf",
        "png" => "image/png",
        "txt" => "text/plain",
        _ => return None,
    })
}

/// By an address, `group:` and an address, a domain, or `anyone`.
type Shares<Role> = BTreeMap<String, Role>;
