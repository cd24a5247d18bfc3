//! A stateful clone of one Supabase project. Its state is a database of `soundstage-sql`, in which users, buckets and
//! objects are rows too, so that foreign keys, triggers and policies reach them.
//!
//! `rest` is PostgREST, `auth` and `storage` are those services, and `management` is `api.supabase.com`.

mod admit;
mod auth;
mod collections;
mod error;
mod management;
mod project;
mod rest;
mod seed;
mod storage;
mod token;

use jiff::Timestamp;
use soundstage_kit::{
    Cloned, Collection, Export, Model, Part, Request, Response, SeedError, Service, Write, Written, parts, seeds,
};

use crate::error::Error;
use crate::project::Project;

type Call = soundstage_kit::Call<Project>;
type Route = soundstage_kit::Route<Project>;
type Result<T = Response> = std::result::Result<T, Error>;

static SUPABASE: Cloned<Project> = Cloned::new();

pub static SERVICE: &dyn Service = &SUPABASE;

const PROJECT_REF: &str = "soundstageprojectref";
const MANAGEMENT_HOST: &str = "api.supabase.com";

impl Model for Project {
    const NAME: &'static str = "supabase";
    const DOMAINS: &'static [&'static str] = &["*.supabase.co", MANAGEMENT_HOST];
    const HOME: &'static str = "soundstageprojectref.supabase.co";
    const CREDENTIALS: &'static [(&'static str, &'static str)] = &[
        ("SUPABASE_URL", "https://soundstageprojectref.supabase.co"),
        ("SUPABASE_PROJECT_REF", PROJECT_REF),
        ("SUPABASE_KEY", token::ANON_KEY),
        ("SUPABASE_ANON_KEY", token::ANON_KEY),
        ("SUPABASE_SERVICE_ROLE_KEY", token::SERVICE_KEY),
        ("SUPABASE_ACCESS_TOKEN", "sbp_SoundstageDummyToken"),
    ];
    const SEEDS: &'static [(&'static str, &'static str)] =
        seeds!["empty", "small-project", "saas-starter", "ecommerce"];
    const PARTS: &'static [Part<Self>] = parts![database, logins, refresh_tokens, contents];
    const VENDOR_OPERATIONS: Option<&'static str> = None;

    type Seed = seed::Seed;
    type Caller = ();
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

    fn routes() -> Vec<Route> {
        [rest::routes, auth::routes, storage::routes, management::routes].iter().flat_map(|routes| routes()).collect()
    }

    fn collections() -> Vec<Collection<Self>> {
        collections::all()
    }

    fn admit(&self, request: &mut Request) -> Result<()> {
        admit::admit(request)
    }

    /// A few words of SQL can store any amount.
    fn write(&mut self, call: &Call, handler: Write<Self>) -> Result {
        self.bytes_stored = 0;
        let mut response = handler(self, call)?;
        response.extensions_mut().insert(Written(self.bytes_stored));
        Ok(response)
    }

    fn explain(error: Error) -> Response {
        error.into_response()
    }

    fn finish(call: &Call, response: &mut Response) {
        error::reword(call, response);
    }
}
