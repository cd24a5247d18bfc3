//! Refs and commits.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use soundstage_git::{Commit, Mode, Oid};
use soundstage_kit::Id;

use super::{Failure, Input, Mutation, Node, Payload, Result};
use crate::error::Error;
use crate::model::{GitHub, branch_ref};

pub(super) const ALL: &[Mutation] = &[
    ("createRef", create_ref),
    ("updateRef", update_ref),
    ("deleteRef", delete_ref),
    ("createLinkedBranch", link_branch),
    ("createCommitOnBranch", commit),
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Branch {
    id: Option<String>,
    repository_name_with_owner: Option<String>,
    branch_name: Option<String>,
}

#[derive(Default, Deserialize)]
struct Changes {
    additions: Option<Vec<Change>>,
    deletions: Option<Vec<Change>>,
}

#[derive(Deserialize)]
struct Change {
    path: String,
    contents: Option<String>,
}

#[derive(Deserialize)]
struct Message {
    headline: String,
    body: Option<String>,
}

fn add_ref(github: &mut GitHub, input: &Input, repo: Id, name: &str) -> Result<()> {
    if github.repos[repo].refs().contains_key(name) {
        return Err(Failure::unprocessable(format!("A ref named \"{name}\" already exists in the repository.")));
    }
    Ok(github.push(input.act, repo, name, Some(input.get("oid")?), false)?)
}

fn create_ref(github: &mut GitHub, input: &Input) -> Result<Payload> {
    let (repo, name) = (input.id("repositoryId", "Repository")?, input.get::<String>("name")?);
    add_ref(github, input, repo, &name)?;
    Ok(vec![("ref", Node::named("Ref", repo, name))])
}

fn update_ref(github: &mut GitHub, input: &Input) -> Result<Payload> {
    let (node, force) = (input.node("refId", &["Ref"])?, input.get::<Option<bool>>("force")? == Some(true));
    github.push(input.act, node.id, &node.name, Some(input.get("oid")?), force)?;
    Ok(vec![("ref", node)])
}

fn delete_ref(github: &mut GitHub, input: &Input) -> Result<Payload> {
    let node = input.node("refId", &["Ref"])?;
    github.push(input.act, node.id, &node.name, None, false)?;
    Ok(Vec::new())
}

fn link_branch(github: &mut GitHub, input: &Input) -> Result<Payload> {
    let issue = &input.before.github.issues[input.id("issueId", "Issue")?];
    if input.optional_id("repositoryId", "Repository")?.is_some_and(|repo| repo != issue.repo) {
        return Err(Error::unsupported("a linked branch in another repository than its issue's").into());
    }
    let name = input.get::<Option<String>>("name")?.filter(|name| !name.is_empty()).unwrap_or_else(|| {
        let words = soundstage_kit::text::words(&issue.title);
        words.fold(issue.number.to_string(), |name, word| format!("{name}-{}", word.to_lowercase()))
    });
    add_ref(github, input, issue.repo, &branch_ref(&name))?;
    if !issue.linked_branches.contains(&name) {
        github.issues[issue.id].linked_branches.push(name.clone());
    }
    Ok(vec![("issue", Node::of(issue)), ("linkedBranch", Node::named("LinkedBranch", issue.id, name))])
}

impl Branch {
    fn find(self, input: &Input) -> Result<Node> {
        if let Some(id) = self.id {
            return input.before.find(&id, &["Ref"]);
        }
        let (repo, name) = (self.repository_name_with_owner.unwrap_or_default(), self.branch_name.unwrap_or_default());
        let found = repo.split_once('/').and_then(|(owner, name)| input.before.github.repo(owner, name));
        let node = found.map(|repo| Node::named("Ref", repo.id, branch_ref(name.trim_start_matches("refs/heads/"))));
        let node = node.filter(|node| input.before.show(node).is_some());
        node.ok_or_else(|| Failure::not_found(format!("a branch named '{name}' in '{repo}'")))
    }
}

fn commit(github: &mut GitHub, input: &Input) -> Result<Payload> {
    let (branch, expected) = (input.get::<Branch>("branch")?.find(input)?, input.get::<Oid>("expectedHeadOid")?);
    let Changes { additions, deletions } = input.get::<Option<_>>("fileChanges")?.unwrap_or_default();
    let (author, committer) = (github.signature(input.act.user, input.act.now), GitHub::own_signature(input.act.now));
    let tip = branch.name.strip_prefix("refs/heads/").and_then(|name| github.repos[branch.id].branch(name));
    let store = github.store_mut(branch.id);
    let stale = || Failure::Typed("STALE_DATA", format!("Expected branch to point to \"{expected}\" but it did not."));
    let parent = store.commit(expected).filter(|_| tip == Some(expected)).ok_or_else(stale)?;

    let mut edits = Vec::new();
    for Change { path, contents } in deletions.into_iter().chain(additions).flatten() {
        let present = store.entry_at(parent.tree, &path).map(|(mode, _)| mode);
        let entry = match contents.map(|contents| STANDARD.decode(contents)) {
            Some(Ok(bytes)) => {
                Some((present.filter(|mode| *mode == Mode::Executable).unwrap_or(Mode::File), store.put_blob(bytes)))
            }
            Some(Err(_)) => return Err(input.field.invalid("fileChanges", "the contents are not Base64").into()),
            None if present.is_some() => None,
            None => return Err(Failure::not_found(format!("a file at the path '{path}'"))),
        };
        edits.push((path, entry));
    }
    let Message { headline, body } = input.get("message")?;
    let message = format!("{headline}\n\n{}", body.unwrap_or_default()).trim_end().to_owned() + "\n";
    let tree = store.edit_tree(Some(parent.tree), &edits).map_err(Error::from)?;
    let commit = Commit { tree, parents: vec![expected], author, committer, message, signature: None };
    let oid = store.put_commit(&commit).map_err(Error::from)?;
    github.push(input.act, branch.id, &branch.name, Some(oid), false)?;
    Ok(vec![("commit", Node::named("Commit", branch.id, oid)), ("ref", branch)])
}
