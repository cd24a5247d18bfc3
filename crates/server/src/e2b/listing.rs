//! What a client is told of its sandboxes.

use std::sync::Arc;

use axum::extract::State;
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{ENVD_VERSION, Known};
use crate::fleet::Lease;
use crate::problem::{Problem, Result};
use crate::request::{Json, Query};
use crate::tokens::Owner;
use crate::{Daemon, PublicUrl};

const MAX_PAGE: usize = 100;

type Pairs = Vec<(String, String)>;

/// With no domain, an SDK would send the sandbox's token to one of E2B's.
fn domain(daemon: &Daemon, base: &PublicUrl) -> String {
    daemon.domain(base).unwrap_or_else(|| {
        let host = base.origin.0.split_once("://").map_or("", |(_, host)| host);
        match host.strip_prefix("127.0.0.1").filter(|port| port.is_empty() || port.starts_with(':')) {
            Some(port) => format!("localhost{port}"),
            None => host.strip_prefix("api.").unwrap_or(host).into(),
        }
    })
}

fn merge(mut object: Value, more: Value) -> Value {
    if let (Value::Object(fields), Value::Object(more)) = (&mut object, more) {
        fields.extend(more);
    }
    object
}

fn identity(known: &Known) -> Value {
    json!({
        "sandboxID": known.id(),
        "templateID": known.notes.template,
        "alias": known.notes.template,
        "clientID": "soundstage",
        "envdVersion": ENVD_VERSION,
        "cpuCount": known.notes.cpu_count,
        "memoryMB": known.notes.memory_mb,
    })
}

/// All that it takes to use the sandbox.
pub(super) fn handle(daemon: &Daemon, base: &PublicUrl, known: &Known) -> Value {
    let access = json!({
        "domain": domain(daemon, base),
        "envdAccessToken": known.access_token(),
        "trafficAccessToken": (!known.notes.is_public).then(|| known.leased.lease().token.clone()),
    });
    merge(identity(known), access)
}

fn listed(known: &Known, is_paused: bool) -> Value {
    let Lease { created, ends, labels, .. } = known.leased.lease().clone();
    let life = json!({
        "state": if is_paused { "paused" } else { "running" },
        "startedAt": created,
        "endAt": ends.unwrap_or_else(Timestamp::now),
        "expiresAt": ends.filter(|_| is_paused),
        "pausedRetentionSeconds": null,
        "diskSizeMB": known.notes.disk_mb,
        "metadata": labels,
    });
    merge(identity(known), life)
}

pub(super) async fn one(State(daemon): State<Arc<Daemon>>, base: PublicUrl, known: Known) -> Result<Json<Value>> {
    let (listed, notes) = (listed(&known, known.is_paused().await?), &known.notes);
    let on_timeout = if known.leased.lease().pauses_at_end { "pause" } else { "kill" };
    let options = json!({
        "allowInternetAccess": notes.has_internet,
        "network": { "allowPublicTraffic": notes.is_public, "allowOut": notes.allow_out, "denyOut": notes.deny_out },
        "lifecycle": { "onTimeout": on_timeout, "autoResume": false },
    });
    Ok(Json(merge(merge(listed, options), handle(&daemon, &base, &known))))
}

/// Where a sandbox stands in a listing. It holds when that sandbox has gone.
type Position = (i128, String);

#[derive(Debug, Default)]
struct Search {
    metadata: Pairs,
    /// Whether each is paused. With none, any state will do.
    states: Vec<bool>,
    template: Option<String>,
    started_after: Option<Timestamp>,
    is_oldest_first: bool,
    limit: usize,
    after: Option<Position>,
}

impl Search {
    fn read(query: Pairs, limit: usize) -> Result<Self> {
        let mut search = Self { limit, ..Self::default() };
        for (name, value) in query {
            let wrong = |expected: &str| Problem::invalid(format!("`{name}` must be {expected}"));
            let either = |word: &str, no: &str, yes: &str| match word {
                _ if word == no || word == yes => Ok(word == yes),
                _ => Err(wrong(&format!("{no} or {yes}"))),
            };
            match name.as_str() {
                "metadata" => search.metadata.extend(metadata(&value)),
                "state" => {
                    for state in value.split(',') {
                        search.states.push(either(state, "running", "paused")?);
                    }
                }
                "template" => search.template = Some(value),
                "startedAfter" => search.started_after = Some(value.parse().map_err(|_| wrong("a time"))?),
                "order" => search.is_oldest_first = either(&value, "desc", "asc")?,
                "limit" => {
                    let limit = value.parse().ok().filter(|limit| (1..=MAX_PAGE).contains(limit));
                    search.limit = limit.ok_or_else(|| wrong("from 1 to 100"))?;
                }
                "nextToken" => {
                    let after = value.split_once('_').and_then(|(time, id)| Some((time.parse().ok()?, id.into())));
                    search.after = Some(after.ok_or_else(|| wrong("a token from an earlier page"))?);
                }
                _ => return Err(super::unsupported(format!("the parameter `{name}`"))),
            }
        }
        Ok(search)
    }

    fn finds(&self, position: &Position, known: &Known) -> bool {
        let lease = known.leased.lease();
        self.metadata.iter().all(|(name, value)| lease.labels.get(name) == Some(value))
            && self.template.as_ref().is_none_or(|template| *template == known.notes.template)
            && self.started_after.is_none_or(|time| lease.created >= time)
            && self
                .after
                .as_ref()
                .is_none_or(|after| if self.is_oldest_first { position > after } else { position < after })
    }

    async fn answer(self, daemon: &Daemon, owner: &Owner) -> Response {
        let place = |known: Known| {
            let created = known.leased.lease().created.as_nanosecond();
            ((created, known.leased.id().to_string()), known)
        };
        let mut all = Vec::from_iter(daemon.fleet.of(owner).into_iter().filter_map(Known::new).map(place));
        all.retain(|(position, known)| self.finds(position, known));
        all.sort_by(|(one, _), (other, _)| if self.is_oldest_first { one.cmp(other) } else { other.cmp(one) });
        let (mut page, mut last) = (Vec::new(), String::new());
        for ((time, id), known) in all {
            let Ok(is_paused) = known.is_paused().await else { continue };
            if self.states.is_empty() || self.states.contains(&is_paused) {
                if page.len() == self.limit {
                    return ([("x-next-token", last)], Json(page)).into_response();
                }
                page.push(listed(&known, is_paused));
                last = format!("{time}_{id}");
            }
        }
        Json(page).into_response()
    }
}

/// It is a query within the query, whose names and values the SDKs escape once more.
fn metadata(text: &str) -> Pairs {
    let unescape = |text: &str| {
        let plain = format!("={}", text.replace('+', "%2B").replace('&', "%26"));
        String::from_iter(form_urlencoded::parse(plain.as_bytes()).map(|(_, value)| value))
    };
    form_urlencoded::parse(text.as_bytes()).map(|(name, value)| (unescape(&name), unescape(&value))).collect()
}

pub(super) async fn page(
    State(daemon): State<Arc<Daemon>>,
    owner: Owner,
    Query(query): Query<Pairs>,
) -> Result<Response> {
    Ok(Search::read(query, MAX_PAGE)?.answer(&daemon, &owner).await)
}

/// What older SDKs list with: all that run, on one page.
pub(super) async fn running(
    State(daemon): State<Arc<Daemon>>,
    owner: Owner,
    Query(query): Query<Pairs>,
) -> Result<Response> {
    let mut search = Search::read(query, usize::MAX)?;
    search.states.extend(search.states.is_empty().then_some(false));
    Ok(search.answer(&daemon, &owner).await)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn metadata_comes_back_as_an_sdk_sent_it(pairs in prop::collection::vec(("[a%2+&= é]{1,6}", "[a%2+&= é]{0,6}"), 0..3)) {
            let escape = |text: &str| String::from_iter(form_urlencoded::byte_serialize(text.as_bytes())).replace('+', "%20");
            let escaped = pairs.iter().map(|(name, value)| (escape(name), escape(value)));
            let sent = form_urlencoded::Serializer::new(String::new()).extend_pairs(escaped).finish();
            prop_assert_eq!(super::metadata(&sent), pairs);
        }
    }
}
