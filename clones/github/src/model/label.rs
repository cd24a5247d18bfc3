use serde::{Deserialize, Serialize};
use soundstage_kit::Id;

use super::{GitHub, Issue, Repo};
use crate::error::Violation;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Label {
    pub(crate) id: Id,
    pub(crate) repo: Id,
    pub(crate) name: String,
    pub(crate) color: String,
    pub(crate) description: Option<String>,
}

/// A label as a request or a seed gives it.
pub(crate) struct LabelFields {
    pub(crate) name: String,
    pub(crate) color: Option<String>,
    pub(crate) description: Option<String>,
}

/// The names and colours that a new repository starts with.
const STANDARD: [(&str, &str, &str); 9] = [
    ("bug", "d73a4a", "Something is broken"),
    ("documentation", "0075ca", "Guides and reference"),
    ("duplicate", "cfd3d7", "Reported before"),
    ("enhancement", "a2eeef", "A new feature or an improvement"),
    ("good first issue", "7057ff", "A gentle way in"),
    ("help wanted", "008672", "Looking for a volunteer"),
    ("invalid", "e4e669", "Not a real problem"),
    ("question", "d876e3", "Needs an answer"),
    ("wontfix", "ffffff", "Will stay as it is"),
];

impl Label {
    pub(crate) fn is_standard(&self) -> bool {
        STANDARD.iter().any(|(name, ..)| *name == self.name)
    }

    fn new(id: Id, repo: Id, fields: LabelFields) -> Self {
        let color = fields.color.unwrap_or_else(|| "ededed".into());
        Self { id, repo, name: fields.name.trim().into(), color, description: fields.description }
    }

    fn check(&self) -> Result<(), Violation> {
        if self.name.is_empty() {
            return Err(Violation::missing("Label", "name"));
        }
        if self.color.len() != 6 || !self.color.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(Violation::invalid("Label", "color").saying("expected six hexadecimal digits, without `#`"));
        }
        Violation::check_length("Label", "name", &self.name, 50)?;
        Violation::check_length("Label", "description", self.description.as_deref().unwrap_or_default(), 100)
    }
}

impl GitHub {
    pub(crate) fn label(&self, repo: &Repo, name: &str) -> Option<&Label> {
        repo.labels.get(&name.trim().to_lowercase()).map(|id| &self.labels[*id])
    }

    /// By name.
    pub(crate) fn labels_of<'a>(&'a self, repo: &'a Repo) -> impl Iterator<Item = &'a Label> {
        repo.labels.values().map(|id| &self.labels[*id])
    }

    /// From the oldest label, whenever each was applied.
    pub(crate) fn labels_on<'a>(&'a self, issue: &'a Issue) -> impl Iterator<Item = &'a Label> {
        issue.labels.iter().map(|id| &self.labels[*id])
    }

    pub(crate) fn add_label(&mut self, repo: Id, fields: LabelFields) -> Result<Id, Violation> {
        let id = self.labels.insert(|id| Label::new(id, repo, fields));
        self.file_label(id).map(|()| id)
    }

    pub(crate) fn add_standard_labels(&mut self, repo: Id) -> Result<(), Violation> {
        for (name, color, description) in STANDARD {
            let (color, description) = (Some(color.into()), Some(description.into()));
            self.add_label(repo, LabelFields { name: name.into(), color, description })?;
        }
        Ok(())
    }

    /// Putting an unknown label on an issue creates the label.
    pub(crate) fn find_or_add_label(&mut self, repo: Id, fields: LabelFields) -> Result<Id, Violation> {
        match self.label(&self.repos[repo], &fields.name) {
            Some(label) => Ok(label.id),
            None => self.add_label(repo, fields),
        }
    }

    pub(crate) fn edit_label(&mut self, id: Id, fields: LabelFields) -> Result<(), Violation> {
        let repo = self.unfile_label(id);
        self.labels[id] = Label::new(id, repo, fields);
        self.file_label(id)
    }

    /// The issues that lose the label keep their `updated_at`.
    pub(crate) fn remove_label(&mut self, id: Id) {
        let repo = self.unfile_label(id);
        for &issue in self.repos[repo].issues.values() {
            if self.issues[issue].labels.contains(&id) {
                self.issues[issue].labels.remove(&id);
            }
        }
        self.labels.remove(id);
    }

    fn file_label(&mut self, id: Id) -> Result<(), Violation> {
        let label = &self.labels[id];
        label.check()?;
        let previous = self.repos[label.repo].labels.insert(label.name.to_lowercase(), id);
        previous.map_or(Ok(()), |_| Err(Violation::taken("Label", "name")))
    }

    fn unfile_label(&mut self, id: Id) -> Id {
        let label = &self.labels[id];
        self.repos[label.repo].labels.remove(&label.name.to_lowercase());
        label.repo
    }
}
