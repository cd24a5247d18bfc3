//! A stateful clone of Slack.
//!
//! `model` holds the records and their rules, `view` gives them Slack's JSON shapes, `api` is the Web API over them,
//! `events` tells apps what has happened, and `seed` builds the first state.

mod admit;
mod api;
mod blocks;
mod collections;
mod error;
mod events;
mod model;
mod search;
mod seed;
mod view;

use http::Method;
use jiff::Timestamp;
use soundstage_kit::{
    Call, Cloned, Collection, Export, Model, Part, Request, Response, Route, SeedError, Service, Sockets, Webhooks,
    Write, Written, seeds,
};

use crate::admit::Caller;
use crate::error::Error;
use crate::model::{Slack, Timer};

static SLACK: Cloned<Slack> = Cloned::new();

pub static SERVICE: &dyn Service = &SLACK;

const FILES_HOST: &str = "files.slack.com";
const HOOKS_HOST: &str = "hooks.slack.com";
const SOCKET_HOST: &str = "wss-primary.slack.com";
/// Where a file's public page would be.
const PUBLIC_HOST: &str = "slack-files.com";

const BOT_TOKEN: &str = "xoxb-soundstage-dummy-bot-token";
const USER_TOKEN: &str = "xoxp-soundstage-dummy-user-token";
const SIGNING_SECRET: &str = "soundstage-dummy-signing-secret";

impl Model for Slack {
    const NAME: &'static str = "slack";
    const DOMAINS: &'static [&'static str] = &["slack.com", "*.slack.com", PUBLIC_HOST];
    const SIDE_HOSTS: &'static [&'static str] = &[FILES_HOST, HOOKS_HOST, SOCKET_HOST, PUBLIC_HOST];
    const CREDENTIALS: &'static [(&'static str, &'static str)] = &[
        ("SLACK_TOKEN", BOT_TOKEN),
        ("SLACK_BOT_TOKEN", BOT_TOKEN),
        ("SLACK_USER_TOKEN", USER_TOKEN),
        ("SLACK_APP_TOKEN", "xapp-soundstage-dummy-app-token"),
        ("SLACK_SIGNING_SECRET", SIGNING_SECRET),
        ("SLACK_TEAM_ID", model::TEAM),
    ];
    const SEEDS: &'static [(&'static str, &'static str)] =
        seeds!["empty", "busy-workspace", "engineering-team", "incident-active"];
    const PARTS: &'static [Part<Self>] = model::PARTS;
    const VENDOR_OPERATIONS: Option<&'static str> = Some(include_str!("../operations.txt"));
    const WEBHOOKS: Option<Webhooks<Self>> = Some(events::WEBHOOKS);
    const SOCKETS: Option<Sockets<Self>> = Some(events::SOCKETS);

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

    fn may_write(request: &Request) -> bool {
        admit::may_write(request)
    }

    fn write(&mut self, call: &Call<Self>, handler: Write<Self>) -> Result<Response, Error> {
        self.stored = 0;
        let mut response = handler(self, call)?;
        response.extensions_mut().insert(Written(self.stored));
        Ok(response)
    }

    fn next_timer(&self) -> Option<Timestamp> {
        self.timers.get_min().map(|((at, _), _)| *at)
    }

    fn fire(&mut self, at: Timestamp) -> usize {
        self.stored = 0;
        match self.take_timer() {
            Some(Timer::Post(id)) => self.post_scheduled(id, at),
            Some(Timer::Remind(id)) => self.remind(id, at),
            Some(Timer::ClearStatus(id)) => self.clear_status(id, at),
            Some(Timer::Resend(id)) => events::resend(self, id, at),
            None => {}
        }
        self.stored
    }

    fn settle(&mut self, now: Timestamp) {
        events::publish(self, now);
    }

    fn explain(error: Error) -> Response {
        error.into_response()
    }

    fn fallback(method: &Method) -> Option<Method> {
        (method == Method::GET).then_some(Method::POST)
    }

    fn finish(call: &Call<Self>, response: &mut Response) {
        response.headers_mut().extend(call.caller.scopes_header());
    }
}
