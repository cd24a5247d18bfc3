//! A stateful clone of GitHub.
//!
//! `model` holds the records and their rules, `view` gives them GitHub's JSON shapes, `rest` has a file of handlers
//! for each resource, and `seed` builds the first state.

mod admit;
mod collections;
mod error;
mod model;
mod rest;
mod seed;
mod view;

use http::{HeaderValue, Method};
use jiff::Timestamp;
use soundstage_kit::{Cloned, Collection, Model, Part, Request, Response, Route, SeedError, Service};

use crate::error::Error;
use crate::model::{GitHub, Viewer};

static GITHUB: Cloned<GitHub> = Cloned::new();

pub static SERVICE: &dyn Service = &GITHUB;

const DUMMY_TOKEN: &str = "ghp_SoundstageDummyToken0000000000000000";

impl Model for GitHub {
    const NAME: &'static str = "github";
    const DOMAINS: &'static [&'static str] =
        &[admit::API_HOST, "uploads.github.com", "github.com", "raw.githubusercontent.com"];
    const CREDENTIALS: &'static [(&'static str, &'static str)] =
        &[("GITHUB_TOKEN", DUMMY_TOKEN), ("GH_TOKEN", DUMMY_TOKEN)];
    const SEEDS: &'static [(&'static str, &'static str)] = &[
        ("empty", include_str!("../seeds/empty.yaml")),
        ("small-project", include_str!("../seeds/small-project.yaml")),
        ("stale-issues", include_str!("../seeds/stale-issues.yaml")),
    ];
    const COLLECTIONS: &'static [Collection<Self>] = collections::ALL;
    const PARTS: &'static [Part<Self>] = model::PARTS;
    const VENDOR_OPERATIONS: Option<&'static str> = Some(include_str!("../operations.txt"));

    type Seed = seed::Seed;
    type Caller = Viewer;
    type Error = Error;

    fn blank() -> Self {
        Self::new()
    }

    fn from_seed(seed: seed::Seed, now: Timestamp) -> Result<Self, SeedError> {
        seed::build(seed, now)
    }

    fn routes() -> Vec<Route<Self>> {
        rest::routes()
    }

    fn admit(&self, request: &mut Request) -> Result<Viewer, Error> {
        admit::admit(self, request)
    }

    fn explain(error: Error) -> Response {
        error.into_response()
    }

    /// GitHub takes POST for PATCH, which is what `curl -d` without `-X` sends.
    fn fallback(method: &Method) -> Option<Method> {
        (method == Method::POST).then_some(Method::PATCH)
    }

    fn finish(response: &mut Response) {
        response.headers_mut().insert("x-github-media-type", HeaderValue::from_static("github.v3; format=json"));
    }
}
