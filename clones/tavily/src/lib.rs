//! A clone of Tavily: search, extract, crawl and map, over the pages of a seed.

mod crawl;
mod error;
mod extract;
mod page;
mod rank;
mod search;
mod seed;

use http::StatusCode;
use jiff::Timestamp;
use serde_json::{Value, json};
use soundstage_kit::mint::Shape;
use soundstage_kit::{
    Cloned, Collection, Export, Model, Part, Request, Response, Route, SeedError, Service, Table, parts, seeds,
};

use crate::error::Error;
use crate::page::Page;

static TAVILY: Cloned<Tavily> = Cloned::new();

pub static SERVICE: &dyn Service = &TAVILY;

type Call = soundstage_kit::Call<Tavily>;
type Result<T = Response> = std::result::Result<T, Error>;

#[derive(Clone)]
struct Tavily {
    pages: Table<Page>,
}

impl Model for Tavily {
    const NAME: &'static str = "tavily";
    const DOMAINS: &'static [&'static str] = &["api.tavily.com", "mcp.tavily.com"];
    const SIDE_HOSTS: &'static [&'static str] = &["mcp.tavily.com"];
    const CREDENTIALS: &'static [(&'static str, &'static str)] = &[("TAVILY_API_KEY", "tvly-SoundstageDummyKey")];
    const SEEDS: &'static [(&'static str, &'static str)] = seeds!["empty", "small-web"];
    const PARTS: &'static [Part<Self>] = parts![pages];
    const VENDOR_OPERATIONS: Option<&'static str> = None;

    type Seed = seed::Seed;
    type Caller = ();
    type Error = Error;

    fn blank() -> Self {
        Self { pages: Table::starting_at(1) }
    }

    fn from_seed(seed: seed::Seed, now: Timestamp) -> std::result::Result<Self, SeedError> {
        seed::build(seed, now)
    }

    fn to_seed(&self) -> Export {
        Export::new(json!({"pages": Vec::from_iter(self.pages.iter())}), &[])
    }

    fn routes() -> Vec<Route<Self>> {
        vec![
            Route::ask("search", "/search", search::search),
            Route::ask("extract", "/extract", extract::extract),
            Route::ask("crawl", "/crawl", crawl::crawl),
            Route::ask("map", "/map", crawl::map),
        ]
    }

    fn collections() -> Vec<Collection<Self>> {
        vec![Collection {
            name: "pages",
            table: |tavily| &tavily.pages,
            record: |tavily, id| json!(tavily.pages[id]),
            derived: &[],
            label: |page| page["url"].as_str().map(String::from),
        }]
    }

    /// Older clients put the key in the body.
    fn admit(&self, request: &mut Request) -> Result<()> {
        let in_body = || Some(serde_json::from_slice::<Value>(&request.body).ok()?["api_key"].as_str()?.to_owned());
        let key = request.bearer().map(String::from);
        key.or_else(in_body).filter(|key| key.starts_with("tvly-")).map(drop).ok_or(Error::Unauthorized)
    }

    /// Nothing that Tavily serves changes what it finds.
    fn may_write(_: &Request) -> bool {
        false
    }

    fn explain(error: Error) -> Response {
        error.into_response()
    }
}

/// Adds what every response has.
fn answer(call: &Call, mut fields: Value, credits: usize) -> Result {
    let asked = call
        .request
        .body
        .iter()
        .fold(call.now.as_second().unsigned_abs(), |sum, byte| sum.rotate_left(7) ^ u64::from(*byte));
    (fields["request_id"], fields["response_time"]) = (Shape::Uuid("request").mint(asked).into(), 0.01.into());
    if call.json()?["include_usage"] == true {
        fields["usage"] = json!({"credits": credits});
    }
    Ok(soundstage_kit::json(StatusCode::OK, &fields))
}
