//! A stateful clone of Stripe.
//!
//! `admit` reads a request's key and form, `api` and `pages` apply the rules in `model`, `view` gives the records
//! Stripe's JSON shapes, and `seed` builds the first state.
#![recursion_limit = "512"]

mod admit;
mod api;
mod collections;
mod error;
mod form;
mod hosts;
mod idempotency;
mod model;
mod pages;
mod search;
mod seed;
mod vendor;
mod view;
mod webhooks;

use jiff::Timestamp;
use soundstage_kit::{
    Call, Cloned, Collection, Export, Model, Part, Request, Response, Route, SeedError, Service, Webhooks, Write,
    parts, seeds,
};

use crate::admit::Caller;
use crate::error::Error;
use crate::model::{Origin, Stripe, instant};

static STRIPE: Cloned<Stripe> = Cloned::new();

pub static SERVICE: &dyn Service = &STRIPE;

const DUMMY_KEY: &str = "sk_test_SoundstageDummyKey";
const DUMMY_WEBHOOK_SECRET: &str = "whsec_SoundstageDummySecret";

impl Model for Stripe {
    const NAME: &'static str = "stripe";
    const DOMAINS: &'static [&'static str] = hosts::ALL;
    const SIDE_HOSTS: &'static [&'static str] = hosts::ALL.split_at(1).1;
    const CREDENTIALS: &'static [(&'static str, &'static str)] = &[
        ("STRIPE_API_KEY", DUMMY_KEY),
        ("STRIPE_SECRET_KEY", DUMMY_KEY),
        ("STRIPE_WEBHOOK_SECRET", DUMMY_WEBHOOK_SECRET),
    ];
    const SEEDS: &'static [(&'static str, &'static str)] =
        seeds!["empty", "checkout-flow", "small-business", "subscription-heavy", "subscription-lifecycle"];
    const PARTS: &'static [Part<Self>] = parts![records, agenda, outbox, idempotency];
    const VENDOR_OPERATIONS: Option<&'static str> = Some(vendor::OPERATIONS);
    const WEBHOOKS: Option<Webhooks<Self>> = Some(webhooks::WEBHOOKS);

    type Seed = seed::Seed;
    type Caller = Caller;
    type Error = Error;

    fn blank() -> Self {
        Self::default()
    }

    fn from_seed(seed: seed::Seed, now: Timestamp) -> Result<Self, SeedError> {
        seed::build(seed, now)
    }

    fn to_seed(&self) -> Export {
        seed::export(self)
    }

    fn routes() -> Vec<Route<Self>> {
        api::routes().into_iter().chain(pages::routes()).collect()
    }

    fn collections() -> Vec<Collection<Self>> {
        collections::all()
    }

    fn admit(&self, request: &mut Request) -> Result<Caller, Error> {
        admit::admit(self, request)
    }

    fn write(&mut self, call: &Call<Self>, handler: Write<Self>) -> Result<Response, Error> {
        idempotency::write(self, call, handler)
    }

    fn next_timer(&self) -> Option<Timestamp> {
        self.agenda.next(None).map(|(at, _)| instant(at.max(0)))
    }

    fn fire(&mut self, at: Timestamp) -> usize {
        self.begin(at.as_second(), Origin::default());
        self.run_next(None, at.as_second());
        self.context.stored
    }

    fn settle(&mut self, _: Timestamp) {
        self.reschedule();
    }

    fn explain(error: Error) -> Response {
        error.into_response()
    }

    fn finish(call: &Call<Self>, response: &mut Response) {
        admit::finish(call, response);
    }
}
