//! A stateful clone of GitHub.
//!
//! `model` holds the records and their rules, `view` gives them GitHub's JSON shapes, `rest` and `graphql` are the two
//! APIs over them, and `seed` builds the first state.

mod admit;
mod collections;
mod error;
mod finish;
mod glob;
mod graphql;
mod hosts;
mod logins;
mod media;
mod model;
mod rest;
mod search;
mod seed;
mod view;
mod webhooks;

use http::Method;
use jiff::Timestamp;
use serde_json::Value;
use soundstage_kit::{
    Call, Cloned, Collection, Export, Model, Part, Request, Response, Route, SeedError, Service, Webhooks, seeds,
};

use crate::error::Error;
use crate::model::{GitHub, Viewer};

static GITHUB: Cloned<GitHub> = Cloned::new();

pub static SERVICE: &dyn Service = &GITHUB;

const DUMMY_TOKEN: &str = "ghp_SoundstageDummyToken0000000000000000";

impl Model for GitHub {
    const NAME: &'static str = "github";
    const DOMAINS: &'static [&'static str] = hosts::ALL;
    const SIDE_HOSTS: &'static [&'static str] = hosts::ALL.split_at(1).1;
    const CREDENTIALS: &'static [(&'static str, &'static str)] =
        &[("GITHUB_TOKEN", DUMMY_TOKEN), ("GH_TOKEN", DUMMY_TOKEN)];
    const SEEDS: &'static [(&'static str, &'static str)] = seeds![
        "empty",
        "ci-cd-pipeline",
        "enterprise-repo",
        "large-backlog",
        "merge-conflict",
        "small-project",
        "stale-issues"
    ];
    const SEED_FOLDERS: &'static [&'static str] = &["repos/*/from"];
    const PARTS: &'static [Part<Self>] = model::PARTS;
    const VENDOR_OPERATIONS: Option<&'static str> = Some(include_str!("../operations.txt"));
    const WEBHOOKS: Option<Webhooks<Self>> = Some(webhooks::WEBHOOKS);

    type Seed = seed::Seed;
    type Caller = Viewer;
    type Error = Error;

    fn blank() -> Self {
        Self::new()
    }

    fn from_seed(seed: seed::Seed, now: Timestamp) -> Result<Self, SeedError> {
        seed::build(seed, now)
    }

    fn to_seed(&self) -> Export {
        seed::export(self)
    }

    fn routes() -> Vec<Route<Self>> {
        rest::routes().into_iter().chain(graphql::routes()).collect()
    }

    fn collections() -> Vec<Collection<Self>> {
        collections::all()
    }

    fn logins(seed: &Value) -> Vec<(&'static str, String)> {
        logins::logins(seed["default_user"].as_str())
    }

    fn current_logins(&self) -> Vec<(&'static str, String)> {
        logins::logins(Some(&self.accounts[model::DEFAULT_USER].login))
    }

    fn admit(&self, request: &mut Request) -> Result<Viewer, Error> {
        admit::admit(self, request)
    }

    fn settle(&mut self, now: Timestamp) {
        self.merge_what_is_ready(now);
    }

    fn explain(error: Error) -> Response {
        error.into_response()
    }

    /// GitHub takes POST for PATCH, which is what `curl -d` without `-X` sends.
    fn fallback(method: &Method) -> Option<Method> {
        (method == Method::POST).then_some(Method::PATCH)
    }

    fn finish(call: &Call<Self>, response: &mut Response) {
        finish::finish(call, response);
    }
}
