//! The records of a workspace, and their rules. `store` keeps them, and each other file has a few kinds.

mod access;
mod cycle;
mod discussion;
mod issue;
mod label;
mod people;
mod project;
mod relation;
mod store;
mod webhook;

use jiff::Timestamp;
use soundstage_kit::Id;

pub(crate) use self::cycle::Cycle;
pub(crate) use self::discussion::{Attachment, Comment, Reaction};
pub(crate) use self::issue::{Change, Issue, PRIORITIES, Tracked};
pub(crate) use self::label::{Label, Stage, State};
pub(crate) use self::people::{Membership, Organization, Role, Team, User};
pub(crate) use self::project::{Health, Milestone, Project, ProjectStage, Status, Update};
pub(crate) use self::relation::{Relation, RelationKind};
pub(crate) use self::store::{Kind, Linear, Meta, ORGANIZATION, PARTS, Record, Ref, Row};
pub(crate) use self::webhook::Webhook;

/// Who does something, and when.
#[derive(Clone, Copy)]
pub(crate) struct Act {
    /// None for Linear itself, or a seed. Nothing is hidden from those, or forbidden to them.
    pub(crate) user: Option<Id>,
    pub(crate) now: Timestamp,
}

#[derive(Debug)]
pub(crate) enum Violation {
    /// Also what the caller may not see.
    NotFound(Kind),
    /// A value that could never be right.
    Invalid(String),
    /// One that goes against other records.
    Conflict(String),
    Forbidden(&'static str),
}

pub(crate) type Result<T = ()> = std::result::Result<T, Violation>;

impl Violation {
    pub(crate) fn reason(&self) -> String {
        match self {
            Self::NotFound(kind) => format!("Could not find referenced {}.", kind.name()),
            Self::Invalid(reason) | Self::Conflict(reason) => reason.clone(),
            Self::Forbidden(reason) => (*reason).into(),
        }
    }
}

pub(crate) fn valid(holds: bool, reason: &str) -> Result {
    holds.then_some(()).ok_or_else(|| Violation::Invalid(reason.into()))
}

fn agree(holds: bool, reason: &str) -> Result {
    holds.then_some(()).ok_or_else(|| Violation::Conflict(reason.into()))
}

pub(crate) fn permit(holds: bool, reason: &'static str) -> Result {
    holds.then_some(()).ok_or(Violation::Forbidden(reason))
}

/// Text that must say something.
fn filled(field: &str, text: &str, max: usize) -> Result {
    valid(!text.trim().is_empty(), &format!("{field} should not be empty."))?;
    within(field, Some(text), max)
}

fn within(field: &str, text: Option<&str>, max: usize) -> Result {
    let fits = text.is_none_or(|text| text.chars().count() <= max);
    valid(fits, &format!("{field} must be shorter than or equal to {max} characters."))
}

fn check_color(color: &str) -> Result {
    let digits = color.strip_prefix('#').filter(|digits| matches!(digits.len(), 3 | 6));
    valid(
        digits.is_some_and(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit())),
        "color must be a hexadecimal color.",
    )
}

fn check_url(url: &str) -> Result {
    let parsed = url.split('#').next().and_then(|url| url.parse::<http::Uri>().ok());
    valid(parsed.is_some_and(|url| url.scheme().is_some()), "url must be a URL address.")?;
    within("url", Some(url), 2_048)
}

pub(crate) fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.chars().all(|char| char == '-' || char.is_ascii_hexdigit())
}

/// As in a URL or a branch's name.
pub(crate) fn slug(text: &str) -> String {
    let words = soundstage_kit::text::words(text);
    let slug: String = Vec::from_iter(words).join("-").to_lowercase().chars().take(70).collect();
    slug.trim_end_matches('-').into()
}

/// The limit on Markdown: a description, a comment or a project's content.
const MAX_TEXT: usize = 250_000;
