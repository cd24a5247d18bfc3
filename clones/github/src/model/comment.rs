use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use soundstage_kit::Id;

use super::{GitHub, Issue};
use crate::error::Violation;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Comment {
    pub(crate) id: Id,
    pub(crate) issue: Id,
    pub(crate) author: Id,
    pub(crate) body: String,
    pub(crate) created_at: Timestamp,
    pub(crate) updated_at: Timestamp,
}

fn check(body: &str) -> Result<(), Violation> {
    if body.trim().is_empty() {
        return Err(Violation::unprocessable("IssueComment", "Body cannot be blank"));
    }
    Violation::check_length("IssueComment", "body", body, Issue::MAX_BODY)
}

/// Each of these writes counts as activity on the issue.
impl GitHub {
    pub(crate) fn comments_on<'a>(&'a self, issue: &'a Issue) -> impl Iterator<Item = &'a Comment> {
        issue.comments.iter().map(|id| &self.comments[*id])
    }

    pub(crate) fn add_comment(&mut self, issue: Id, author: Id, body: String, now: Timestamp) -> Result<Id, Violation> {
        check(&body)?;
        let id = self.comments.insert(|id| Comment { id, issue, author, body, created_at: now, updated_at: now });
        self.issues[issue].comments.insert(id);
        self.touch_issue(issue, now);
        Ok(id)
    }

    pub(crate) fn edit_comment(&mut self, id: Id, body: String, now: Timestamp) -> Result<(), Violation> {
        check(&body)?;
        let comment = &mut self.comments[id];
        if comment.body != body {
            (comment.body, comment.updated_at) = (body, now);
            self.touch_issue(self.comments[id].issue, now);
        }
        Ok(())
    }

    pub(crate) fn remove_comment(&mut self, id: Id, now: Timestamp) {
        let issue = self.comments[id].issue;
        self.comments.remove(id);
        self.issues[issue].comments.remove(&id);
        self.touch_issue(issue, now);
    }
}
