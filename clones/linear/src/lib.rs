//! A stateful clone of Linear.
//!
//! `model` holds the records and their rules, `facts` gives their fields Linear's names, `api` is GraphQL over those,
//! and `seed` builds the first state.

mod api;
mod collections;
mod error;
mod facts;
mod model;
mod seed;
mod webhooks;

use jiff::{SignedDuration, Timestamp};
use soundstage_kit::{
    Allowance, Call, Cloned, Collection, Export, Id, Model, Part, Request, Response, Route, SeedError, Service,
    Webhooks, seeds,
};

use crate::error::Error;
use crate::model::{Act, Linear};

static LINEAR: Cloned<Linear> = Cloned::new();

pub static SERVICE: &dyn Service = &LINEAR;

const DUMMY_KEY: &str = "lin_api_SoundstageDummyKey";
const DUMMY_SECRET: &str = "lin_wh_SoundstageDummySecret";
const ALLOWANCE: Allowance = Allowance { name: "requests", limit: 2_500, window: SignedDuration::from_hours(1) };

impl Model for Linear {
    const NAME: &'static str = "linear";
    const DOMAINS: &'static [&'static str] = &["api.linear.app", "uploads.linear.app", "mcp.linear.app"];
    const SIDE_HOSTS: &'static [&'static str] = Self::DOMAINS.split_at(1).1;
    const CREDENTIALS: &'static [(&'static str, &'static str)] =
        &[("LINEAR_API_KEY", DUMMY_KEY), ("LINEAR_API_TOKEN", DUMMY_KEY), ("LINEAR_WEBHOOK_SECRET", DUMMY_SECRET)];
    const SEEDS: &'static [(&'static str, &'static str)] =
        seeds!["empty", "busy-backlog", "engineering-org", "multi-team", "small-team"];
    const PARTS: &'static [Part<Self>] = model::PARTS;
    const VENDOR_OPERATIONS: Option<&'static str> = None;
    const WEBHOOKS: Option<Webhooks<Self>> = Some(webhooks::WEBHOOKS);

    type Seed = seed::Seed;
    type Caller = Id;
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
        vec![Route::graphql("graphql", "/graphql").by_field()]
    }

    fn collections() -> Vec<Collection<Self>> {
        collections::all()
    }

    /// An API key comes bare, and an OAuth token after `Bearer`.
    fn admit(&self, request: &mut Request) -> Result<Id, Error> {
        let header = request.header("authorization").unwrap_or_default().trim();
        let token = match header.strip_prefix("Bearer ") {
            Some(token) if token.starts_with("lin_api_") => return Err(Error::KeyAsBearer),
            token => token.unwrap_or(header),
        };
        let named = self.users.iter().find(|user| user.tokens.iter().any(|own| own == token)).map(|user| user.meta.id);
        let is_well_formed = token.starts_with("lin_api_") || token.starts_with("lin_oauth_");
        let user = named.or(is_well_formed.then(|| self.organization().default_user));
        user.filter(|user| !self.users[*user].is_disabled).ok_or(Error::Unauthenticated)
    }

    fn next_timer(&self) -> Option<Timestamp> {
        self.cycle_to_end().map(|cycle| cycle.ends)
    }

    fn fire(&mut self, at: Timestamp) -> usize {
        let (before, act) = (self.clone(), Act { user: None, now: at });
        before.cycle_to_end().inspect(|cycle| self.end_cycle(act, cycle.meta.id));
        webhooks::announce(self, &before, act)
    }

    fn explain(error: Error) -> Response {
        error.into_response()
    }

    fn finish(call: &Call<Self>, response: &mut Response) {
        let (usage, headers) = (call.meter.spend(ALLOWANCE, Some(call.caller), 1, call.now), response.headers_mut());
        headers.insert("x-ratelimit-requests-limit", ALLOWANCE.limit.into());
        headers.entry("x-ratelimit-requests-remaining").or_insert((ALLOWANCE.limit - usage.used).into());
        headers.insert("x-ratelimit-requests-reset", usage.resets_at.as_millisecond().into());
    }
}
