//! A stateful clone of Jira Cloud.
//!
//! `model` holds the records and their rules, `jql` searches them, `text` is their rich text, `view` gives them Jira's
//! JSON shapes, `api` is the handlers, and `seed` builds the first state.

mod admit;
mod api;
mod collections;
mod error;
mod jql;
mod model;
mod seed;
mod text;
mod time;
mod view;
mod webhooks;

use jiff::Timestamp;
use soundstage_kit::{
    Call, Cloned, Collection, Export, Model, Part, Request, Response, Route, SeedError, Service, Webhooks, Write,
    Written, seeds,
};

use crate::admit::Caller;
use crate::error::Error;
use crate::model::Jira;

static JIRA: Cloned<Jira> = Cloned::new();

pub static SERVICE: &dyn Service = &JIRA;

/// Every other `*.atlassian.net` is the same site under another name.
const SITE: &str = "soundstage.atlassian.net";
const SITE_URL: &str = "https://soundstage.atlassian.net";
const CLOUD_ID: &str = "50d057a9-e000-4000-8000-000000000001";
const DUMMY_EMAIL: &str = "robin@example.com";

impl Model for Jira {
    const NAME: &'static str = "jira";
    const DOMAINS: &'static [&'static str] = &["*.atlassian.net", admit::GATEWAY];
    const HOME: &'static str = SITE;
    const CREDENTIALS: &'static [(&'static str, &'static str)] = &[
        ("JIRA_URL", SITE_URL),
        ("JIRA_BASE_URL", SITE_URL),
        ("JIRA_EMAIL", DUMMY_EMAIL),
        ("JIRA_USERNAME", DUMMY_EMAIL),
        ("JIRA_API_TOKEN", "SoundstageDummyJiraToken"),
    ];
    const SEEDS: &'static [(&'static str, &'static str)] =
        seeds!["empty", "enterprise", "large-backlog", "small-project", "sprint-active"];
    const PARTS: &'static [Part<Self>] = model::PARTS;
    const VENDOR_OPERATIONS: Option<&'static str> = Some(include_str!("../operations.txt"));
    const WEBHOOKS: Option<Webhooks<Self>> = Some(webhooks::WEBHOOKS);

    type Seed = seed::Seed;
    type Caller = Caller;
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
        api::routes()
    }

    fn collections() -> Vec<Collection<Self>> {
        collections::all()
    }

    fn admit(&self, request: &mut Request) -> Result<Caller, Error> {
        admit::admit(self, request)
    }

    /// A short request can touch many records, and the changelog keeps both old and new values, so the cost of a write
    /// is counted from its events.
    fn write(&mut self, call: &Call<Self>, handler: Write<Self>) -> Result<Response, Error> {
        let before = self.clone();
        let mut response = handler(self, call)?;
        let events = std::mem::take(&mut self.events);
        let stored: usize = events.iter().map(|event| self.cost_of(event)).sum();
        let queued = webhooks::announce(self, &before, &events, api::actor(call));
        response.extensions_mut().insert(Written(stored + queued + call.request.body.len()));
        Ok(response)
    }

    fn explain(error: Error) -> Response {
        error.into_response()
    }
}
