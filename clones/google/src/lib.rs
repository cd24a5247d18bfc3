//! A clone of Google Workspace: Gmail, Drive, Calendar, Sheets and People, for the users of one organization.
//!
//! `edge` does what Google's front end does for all five. Each API has a folder, in which `model` holds its rules.

mod calendar;
mod collections;
mod drive;
mod edge;
mod error;
mod gmail;
mod logic;
mod oauth;
mod people;
mod seed;
mod sheets;
mod text;
mod time;
mod work;
mod workspace;

use jiff::Timestamp;
use serde_json::Value;
use soundstage_kit::{
    Batches, Cloned, Collection, Export, Model, Part, Request, Response, Route, SeedError, Service, seeds,
};

use crate::error::{Error, Result};
use crate::workspace::Workspace;

static GOOGLE: Cloned<Workspace> = Cloned::new();

pub static SERVICE: &dyn Service = &GOOGLE;

type Call = soundstage_kit::Call<Workspace>;

impl Model for Workspace {
    const NAME: &'static str = "google-workspace";
    const DOMAINS: &'static [&'static str] = &[
        "www.googleapis.com",
        "calendar.googleapis.com",
        "drive.googleapis.com",
        "gmail.googleapis.com",
        "oauth2.googleapis.com",
        "people.googleapis.com",
        "sheets.googleapis.com",
    ];
    const CREDENTIALS: &'static [(&'static str, &'static str)] = &[
        ("GOOGLE_ACCESS_TOKEN", oauth::DUMMY_ACCESS_TOKEN),
        ("GOOGLE_OAUTH_ACCESS_TOKEN", oauth::DUMMY_ACCESS_TOKEN),
        ("GOOGLE_CLIENT_ID", oauth::DUMMY_CLIENT_ID),
        ("GOOGLE_CLIENT_SECRET", oauth::DUMMY_CLIENT_SECRET),
        ("GOOGLE_REFRESH_TOKEN", oauth::DUMMY_REFRESH_TOKEN),
    ];
    const SEEDS: &'static [(&'static str, &'static str)] =
        seeds!["assistant-baseline", "calendar-packed-week", "empty", "gmail-busy-inbox"];
    const PARTS: &'static [Part<Self>] = workspace::PARTS;
    const VENDOR_OPERATIONS: Option<&'static str> = Some(edge::OPERATIONS);
    const BATCHES: Option<Batches<Self>> = Some(edge::BATCHES);

    type Seed = seed::Seed;
    type Caller = Option<oauth::Caller>;
    type Error = Error;

    fn blank() -> Self {
        Self::new()
    }

    fn from_seed(seed: seed::Seed, now: Timestamp) -> std::result::Result<Self, SeedError> {
        seed::build(seed, now)
    }

    fn to_seed(&self) -> Export {
        seed::export(self)
    }

    fn routes() -> Vec<Route<Self>> {
        let apis = [calendar::routes, drive::routes, gmail::routes, oauth::routes, people::routes, sheets::routes];
        apis.iter().flat_map(|routes| routes()).collect()
    }

    fn collections() -> Vec<Collection<Self>> {
        collections::all()
    }

    fn logins(_: &Value) -> Vec<(&'static str, String)> {
        vec![(".config/gcloud/application_default_credentials.json", oauth::default_credentials())]
    }

    fn admit(&self, request: &mut Request) -> Result<Self::Caller> {
        edge::admit(self, request)
    }

    fn explain(error: Error) -> Response {
        error.into_response()
    }

    fn finish(call: &Call, response: &mut Response) {
        error::reword(edge::Api::of(&call.request.path), response);
    }
}
