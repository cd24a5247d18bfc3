//! A stateful clone of Apify. No actor's code runs: a run gives the result that the seed has for its input.
//!
//! `model` holds the records and their rules, `view` gives them Apify's shapes, `api` has the handlers, and `seed` builds
//! the first state.

mod admit;
mod api;
mod collections;
mod error;
mod model;
mod seed;
mod view;
mod webhooks;

use jiff::Timestamp;
use soundstage_kit::{
    Call, Cloned, Collection, Export, Model, Part, Request, Response, Route, SeedError, Service, Webhooks, Write,
    Written, seeds,
};

use crate::error::Error;
use crate::model::Apify;

static APIFY: Cloned<Apify> = Cloned::new();

pub static SERVICE: &dyn Service = &APIFY;

const DUMMY_TOKEN: &str = "apify_api_SoundstageDummyToken";

impl Model for Apify {
    const NAME: &'static str = "apify";
    const DOMAINS: &'static [&'static str] = &["api.apify.com", "mcp.apify.com"];
    const SIDE_HOSTS: &'static [&'static str] = &["mcp.apify.com"];
    const CREDENTIALS: &'static [(&'static str, &'static str)] =
        &[("APIFY_TOKEN", DUMMY_TOKEN), ("APIFY_API_TOKEN", DUMMY_TOKEN)];
    const SEEDS: &'static [(&'static str, &'static str)] = seeds!["empty", "web-scraping"];
    const PARTS: &'static [Part<Self>] = model::PARTS;
    const VENDOR_OPERATIONS: Option<&'static str> = Some(include_str!("../operations.txt"));
    const WEBHOOKS: Option<Webhooks<Self>> = Some(webhooks::WEBHOOKS);

    type Seed = seed::Seed;
    type Caller = ();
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

    fn admit(&self, request: &mut Request) -> Result<(), Error> {
        admit::admit(self, request)
    }

    fn next_timer(&self) -> Option<Timestamp> {
        self.run_to_end().map(|run| run.ends)
    }

    fn fire(&mut self, at: Timestamp) -> usize {
        self.run_to_end().map(|run| run.id).map_or(0, |run| self.end_run(run, at))
    }

    /// Most of what it is sent is kept parsed, which takes far more room than the text.
    fn write(&mut self, call: &Call<Self>, handler: Write<Self>) -> Result<Response, Error> {
        let mut response = handler(self, call)?;
        if !call.request.path.contains("/records/") {
            let weight = call
                .request
                .body
                .iter()
                .map(|byte| match byte {
                    b'{' => 512,
                    b',' | b'[' => 32,
                    _ => 1,
                })
                .sum();
            let stored = response.extensions().get().map_or(0, |Written(bytes)| *bytes);
            response.extensions_mut().insert(Written(stored.max(weight)));
        }
        Ok(response)
    }

    fn explain(error: Error) -> Response {
        error.into_response()
    }
}
