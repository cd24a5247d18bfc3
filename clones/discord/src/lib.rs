//! A clone of Discord: the HTTP API and the gateway.

mod api;
mod collections;
mod error;
mod gateway;
mod model;
mod seed;
mod view;

use http::HeaderValue;
use http::header::CONTENT_TYPE;
use jiff::Timestamp;
use soundstage_kit::{
    Cloned, Collection, Export, Model, Part, Rejection, Request, Response, Route, SeedError, Service, Sockets, seeds,
};

use crate::error::{Error, Result};
use crate::model::Discord;

static DISCORD: Cloned<Discord> = Cloned::new();

pub static SERVICE: &dyn Service = &DISCORD;

type Call = soundstage_kit::Call<Discord>;

const BOT_TOKEN: &str = "SoundstageDummy.Bot.Token";
const USER_TOKEN: &str = "SoundstageDummy.User.Token";
const GATEWAY: &str = "gateway.discord.gg";
const CDN: &str = "cdn.discordapp.com";

impl Model for Discord {
    const NAME: &'static str = "discord";
    const DOMAINS: &'static [&'static str] = &["discord.com", "discordapp.com", GATEWAY, CDN];
    const SIDE_HOSTS: &'static [&'static str] = &[GATEWAY, CDN];
    const CREDENTIALS: &'static [(&'static str, &'static str)] =
        &[("DISCORD_TOKEN", BOT_TOKEN), ("DISCORD_BOT_TOKEN", BOT_TOKEN), ("DISCORD_USER_TOKEN", USER_TOKEN)];
    const SEEDS: &'static [(&'static str, &'static str)] = seeds!["empty", "small-server"];
    const PARTS: &'static [Part<Self>] = model::PARTS;
    const VENDOR_OPERATIONS: Option<&'static str> = Some(include_str!("../operations.txt"));
    const SOCKETS: Option<Sockets<Self>> = Some(Sockets { lines: |it| &mut it.lines, receive: gateway::receive });

    type Seed = seed::Seed;
    /// A user's id. It is empty where a path carries its own token, or needs none.
    type Caller = String;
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

    fn admit(&self, request: &mut Request) -> Result<String> {
        if Self::SIDE_HOSTS.contains(&request.host.as_str()) {
            return Ok(String::new());
        }
        let rest =
            request.path.strip_prefix("/api/").ok_or_else(|| Rejection::Unsupported("Discord's web pages".into()))?;
        let rest = ["v10/", "v9/"].iter().find_map(|version| rest.strip_prefix(version)).unwrap_or(rest);
        let rest = rest.replace("%40", "@");
        request.path = format!("/api/v10/{rest}");
        if matches!(Vec::from_iter(rest.splitn(3, '/'))[..], ["gateway"] | ["webhooks" | "interactions", _, _]) {
            return Ok(String::new());
        }
        let header = request.header("authorization").unwrap_or_default();
        let user = self.sign_in(header.strip_prefix("Bot ").unwrap_or(header));
        user.filter(|user| user.bot == header.starts_with("Bot "))
            .map(|user| user.id.clone())
            .ok_or(Error::UNAUTHORIZED)
    }

    fn explain(error: Error) -> Response {
        error.into_response()
    }
}

/// `discord.py` reads JSON only under exactly this type.
fn json(status: http::StatusCode, body: &impl serde::Serialize) -> Response {
    let mut response = soundstage_kit::json(status, body);
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
