//! A clone of Ramp's Developer API: one business, its people, and what they spend.

mod api;
mod collections;
mod error;
mod model;
mod oauth;
mod seed;
mod view;

use jiff::Timestamp;
use soundstage_kit::{
    Cloned, Collection, Export, Model, Part, Request, Response, Route, SeedError, Service, Write, seeds,
};

use crate::error::{Error, Result};
use crate::model::Ramp;

static RAMP: Cloned<Ramp> = Cloned::new();

pub static SERVICE: &dyn Service = &RAMP;

type Call = soundstage_kit::Call<Ramp>;

impl Model for Ramp {
    const NAME: &'static str = "ramp";
    const DOMAINS: &'static [&'static str] = &["api.ramp.com", "demo-api.ramp.com"];
    const CREDENTIALS: &'static [(&'static str, &'static str)] = &[
        ("RAMP_CLIENT_ID", oauth::DUMMY_ID),
        ("RAMP_CLIENT_SECRET", oauth::DUMMY_SECRET),
        ("RAMP_ACCESS_TOKEN", oauth::DUMMY_TOKEN),
    ];
    const SEEDS: &'static [(&'static str, &'static str)] = seeds!["default", "empty"];
    const PARTS: &'static [Part<Self>] = model::PARTS;
    const VENDOR_OPERATIONS: Option<&'static str> = None;

    type Seed = seed::Seed;
    type Caller = Option<oauth::Grant>;
    type Error = Error;

    fn blank() -> Self {
        Self::default()
    }

    fn from_seed(seed: seed::Seed, now: Timestamp) -> std::result::Result<Self, SeedError> {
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

    fn admit(&self, request: &mut Request) -> Result<Self::Caller> {
        request.path.truncate(request.path.trim_end_matches('/').len().max(1));
        oauth::admit(self, request)
    }

    fn write(&mut self, call: &Call, handler: Write<Self>) -> Result<Response> {
        api::once(self, call, handler)
    }

    fn next_timer(&self) -> Option<Timestamp> {
        self.next_due()
    }

    fn fire(&mut self, at: Timestamp) -> usize {
        self.pass(at);
        0
    }

    fn explain(error: Error) -> Response {
        error.into_response()
    }
}
