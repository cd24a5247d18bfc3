//! Jira's JSON shapes.

mod activity;
mod agile;
mod field;
mod issue;
mod project;
mod term;

use serde_json::{Value, json};
use soundstage_kit::Id;
pub(crate) use soundstage_kit::with_present as with;

pub(crate) use self::issue::Selection;
use crate::admit::Dialect;
use crate::model::Jira;
use crate::text::Text;

/// A list of records that hold rich text ends early once it is this long.
const MAX_LIST_BYTES: usize = 2 << 20;

/// The site as one user sees it, in one dialect.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub(crate) jira: &'a Jira,
    pub(crate) user: Id,
    pub(crate) base: &'a str,
    pub(crate) dialect: Dialect,
}

impl View<'_> {
    pub(crate) fn url(&self, path: impl std::fmt::Display) -> String {
        format!("{}/rest/api/{}/{path}", self.base, if self.dialect == Dialect::V2 { 2 } else { 3 })
    }

    fn agile_url(&self, kind: &str, id: Id) -> String {
        format!("{}/rest/agile/1.0/{kind}/{id}", self.base)
    }

    fn text(&self, text: &Text) -> Value {
        if self.dialect == Dialect::V2 { text.wiki().into() } else { text.adf() }
    }

    fn avatars(&self, kind: &str) -> Value {
        let url = |size| format!("{}/secure/{kind}avatar?size={size}", self.base);
        json!({"16x16": url("xsmall"), "24x24": url("small"), "32x32": url("medium"), "48x48": url("large")})
    }

    pub(crate) fn user(&self, id: Id) -> Value {
        let user = &self.jira.users[id];
        json!({
            "self": self.url(format_args!("user?accountId={}", user.account_id)),
            "accountId": user.account_id,
            "accountType": "atlassian",
            "emailAddress": user.email,
            "displayName": user.name,
            "avatarUrls": self.avatars("user"),
            "active": user.active,
            "timeZone": "UTC",
        })
    }
}

/// As many as fit in a page, and whether they fill it.
pub(crate) fn fitting(items: impl Iterator<Item = Value>) -> (Vec<Value>, bool) {
    let (mut shown, mut bytes) = (Vec::new(), 0);
    for item in items {
        bytes += item.to_string().len();
        shown.push(item);
        if bytes > MAX_LIST_BYTES {
            break;
        }
    }
    (shown, bytes > MAX_LIST_BYTES)
}

/// The start of `items` as a page, with them under `name`. Like Jira, it lowers `maxResults` if it gives fewer.
pub(crate) fn page(name: &str, items: impl Iterator<Item = Value>, start: usize, size: usize, total: usize) -> Value {
    let (shown, is_full) = fitting(items.take(size));
    let size = if is_full { shown.len() } else { size };
    let mut page = json!({"startAt": start, "maxResults": size, "total": total});
    page[name] = shown.into();
    page
}

pub(crate) fn list<T>(items: impl IntoIterator<Item = T>, render: impl FnMut(T) -> Value) -> Value {
    items.into_iter().map(render).collect()
}
