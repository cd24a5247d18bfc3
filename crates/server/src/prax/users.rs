//! Which sandbox a request is for.
//!
//! Prax's client names a user for files, and none for commands. A token's first user therefore shares the sandbox
//! where those commands run, until a second appears. From then on they run in one that has nobody's files.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::FromRequestParts;
use http::request::Parts;
use serde::Deserialize;
use soundstage_sandbox::remote::api::{SANDBOX_EXISTS, Spec};

use crate::Daemon;
use crate::fleet::{Leased, Wish};
use crate::problem::{Problem, Result};
use crate::request::Path;
use crate::tokens::{Owner, fingerprint};

/// Of the lease's note, which is its user, and of the operator's preset for these sandboxes.
const PRAX: &str = "prax";
/// The names of the sandboxes.
const FIRST: &str = "prax";
const NOBODYS: &str = "prax-shared";
const MAX_USER: usize = 255;
const PARTED: &str = "this token now has several users, so commands that name none run in a new sandbox, without \
                      their files. To name one, end the daemon's URL with /prax/USER_ID";

/// It is one name in a path.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct User(pub(super) String);

impl TryFrom<String> for User {
    type Error = &'static str;

    /// An id may be a telephone number, and Prax leaves the `+` out of its folder's name.
    fn try_from(text: String) -> Result<Self, Self::Error> {
        let id = text.trim_start_matches('+');
        let is_valid = !["", ".", ".."].contains(&id) && id.len() <= MAX_USER && !id.contains(['/', '\\', '\0']);
        is_valid.then(|| Self(id.into())).ok_or("a user's id must do as the name of a folder")
    }
}

pub(super) struct Caller {
    pub(super) daemon: Arc<Daemon>,
    owner: Owner,
    /// The one in the URL.
    user: Option<User>,
}

pub(super) struct Found {
    pub(super) leased: Arc<Leased>,
    pub(super) notice: Option<&'static str>,
}

impl FromRequestParts<Arc<Daemon>> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(head: &mut Parts, daemon: &Arc<Daemon>) -> Result<Self> {
        let Path(mut named) = Path::<HashMap<String, String>>::from_request_parts(head, daemon).await?;
        let user = named.remove("user").map(User::try_from).transpose().map_err(Problem::invalid)?;
        Ok(Self { daemon: daemon.clone(), owner: Owner::from_request_parts(head, daemon).await?, user })
    }
}

impl Caller {
    /// What its URL has before Prax's own paths.
    pub(super) fn prefix(&self) -> String {
        let spell =
            |user: &User| String::from_iter(form_urlencoded::byte_serialize(user.0.as_bytes())).replace('+', "%20");
        self.user.as_ref().map(|user| format!("/prax/{}", spell(user))).unwrap_or_default()
    }

    /// It is made if it is missing.
    pub(super) async fn sandbox(&self, named: Option<&User>) -> Result<Found> {
        if self.user.as_ref().zip(named).is_some_and(|(own, named)| own != named) {
            return Err(Problem::forbidden("this URL is for another user"));
        }
        let all = self.daemon.fleet.of(&self.owner);
        let taken = Vec::from_iter(all.into_iter().filter_map(|leased| Some((user_of(&leased)?, leased.name()))));
        let Some(user) = self.user.as_ref().or(named) else {
            let is_parted = taken.len() > 1 && taken.iter().any(|(_, name)| name.as_str() == FIRST);
            let leased = self.find_or_make(if is_parted { NOBODYS } else { FIRST }, None).await?;
            return Ok(Found { leased, notice: is_parted.then_some(PARTED) });
        };
        if taken.is_empty() && self.user.is_none() {
            let (first, id) = (self.find_or_make(FIRST, None).await?, user.0.clone());
            first.update(move |lease| _ = lease.notes.entry(PRAX.into()).or_insert(id.into())).await?;
            // Another user may have been quicker.
            if user_of(&first).as_ref() == Some(user) {
                return Ok(Found { leased: first, notice: None });
            }
        }
        let known = taken.iter().find(|(other, _)| other == user).map(|(_, name)| name.to_string());
        let name = known.unwrap_or_else(|| format!("prax-{}", &fingerprint(&user.0)[..32]));
        Ok(Found { leased: self.find_or_make(&name, Some(user)).await?, notice: None })
    }

    async fn find_or_make(&self, name: &str, user: Option<&User>) -> Result<Arc<Leased>> {
        let fleet = &self.daemon.fleet;
        if let Ok(leased) = fleet.find(&self.owner, name).await {
            return Ok(leased);
        }
        let spec = Spec {
            name: Some(name.parse().map_err(Problem::internal)?),
            preset: fleet.presets().find(|preset| *preset == PRAX).map(Into::into),
            labels: user.map(|user| ("user_id".into(), user.0.clone())).into_iter().collect(),
            ..Spec::default()
        };
        let notes = user.map(|user| (PRAX.into(), user.0.clone().into())).into_iter().collect();
        // A workspace of the operator's would be every user's.
        match fleet.create(self.owner.clone(), Wish { spec, notes, brings_workspace: true, ..Wish::default() }).await {
            Err(problem) if problem.refusal.code == SANDBOX_EXISTS => fleet.find(&self.owner, name).await,
            made => Ok(made?.keep()),
        }
    }
}

fn user_of(leased: &Leased) -> Option<User> {
    leased.note(PRAX).map(User)
}
