//! What listings share: pages, their `Link` header, sort direction and dates in a query.

use std::collections::BTreeMap;

use http::HeaderValue;
use http::header::LINK;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use soundstage_kit::{Id, Page, Response, object};

use super::{Call, ok};
use crate::error::{Error, Result};
use crate::model::State;

const DEFAULT_PAGE_SIZE: usize = 30;
const MAX_PAGE_SIZE: usize = 100;

/// GitHub refuses no value of `page` or `per_page`: what is not a positive number is the default.
fn positive(call: &Call, name: &str) -> Option<usize> {
    call.request.query_value(name)?.parse().ok().filter(|number| *number > 0)
}

pub(super) fn page_size(call: &Call) -> usize {
    positive(call, "per_page").map_or(DEFAULT_PAGE_SIZE, |size| size.min(MAX_PAGE_SIZE))
}

/// The requested page of `items`.
pub(super) fn page<T, V: Serialize>(
    call: &Call,
    items: impl IntoIterator<Item = T>,
    view: impl Fn(T) -> V,
) -> Result<Response> {
    let items: Vec<_> = items.into_iter().collect();
    page_of_known(call, items.len(), items.into_iter(), view)
}

/// As [`page`], where the total is known, so that nothing beyond the page is read.
pub(super) fn page_of_known<T, V: Serialize>(
    call: &Call,
    total: usize,
    items: impl Iterator<Item = T>,
    view: impl Fn(T) -> V,
) -> Result<Response> {
    let (page, links) = requested(call, total);
    linked(Vec::from_iter(page.of(items).map(view)), links)
}

/// As [`page`], for a listing that comes inside an object. `wrap` takes the total and the page's items.
pub(super) fn page_within<T, V: Serialize>(
    call: &Call,
    items: impl IntoIterator<Item = T>,
    wrap: impl FnOnce(usize, Vec<T>) -> V,
) -> Result<Response> {
    let items: Vec<_> = items.into_iter().collect();
    let (page, links) = requested(call, items.len());
    linked(wrap(items.len(), page.of(items.into_iter()).collect()), links)
}

/// As [`page`], in the form `{"total_count": 1, KEY: [...]}`.
pub(super) fn counted_page<T, V: Serialize>(
    call: &Call,
    key: &str,
    items: impl IntoIterator<Item = T>,
    view: impl Fn(T) -> V,
) -> Result<Response> {
    page_within(call, items, |total, items| {
        object! { total_count: total, ..BTreeMap::from([(key, Vec::from_iter(items.into_iter().map(view)))]) }
    })
}

fn requested(call: &Call, total: usize) -> (Page, impl Iterator<Item = (&'static str, String)>) {
    let page = Page::new(positive(call, "page").unwrap_or(1), page_size(call));
    (page, page.links(total).map(|(rel, number)| (rel, call.request.url_with("page", &number.to_string()))))
}

/// A page of a listing that goes by id: `items`, in order of id, after the one that `since` names.
pub(super) fn page_since<T: Copy, V: Serialize>(
    call: &Call,
    size: usize,
    items: impl Iterator<Item = (Id, T)>,
    view: impl Fn(T) -> V,
) -> Result<Response> {
    let since = positive(call, "since").unwrap_or(0) as Id;
    let mut rest = items.skip_while(|(id, _)| *id <= since);
    let page: Vec<_> = rest.by_ref().take(size).collect();
    let next = rest.next().and(page.last()).map(|(id, _)| ("next", call.request.url_with("since", &id.to_string())));
    let first = ("first", format!("https://{}{}{{?since}}", call.request.host, call.request.path));
    linked(Vec::from_iter(page.into_iter().map(|(_, item)| view(item))), next.into_iter().chain([first]))
}

fn linked(body: impl Serialize, links: impl Iterator<Item = (&'static str, String)>) -> Result<Response> {
    let header = links.map(|(rel, url)| format!("<{url}>; rel=\"{rel}\"")).collect::<Vec<_>>().join(", ");
    let header = HeaderValue::try_from(header).ok().filter(|header| !header.is_empty());
    let mut response = ok::<Error>(body)?;
    response.headers_mut().extend(header.map(|header| (LINK, header)));
    Ok(response)
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Direction {
    Asc,
    Desc,
}

impl Direction {
    pub(super) fn sort<T, K: Ord>(self, items: impl Iterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<T> {
        let mut items: Vec<_> = items.collect();
        items.sort_by_cached_key(key);
        if self == Self::Desc {
            items.reverse();
        }
        items
    }
}

/// The `state` of a query.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum States {
    #[default]
    Open,
    Closed,
    All,
}

impl States {
    pub(super) fn only(self) -> Option<State> {
        match self {
            Self::Open => Some(State::Open),
            Self::Closed => Some(State::Closed),
            Self::All => None,
        }
    }

    pub(super) fn admits(self, state: State) -> bool {
        self.only().is_none_or(|only| only == state)
    }
}

/// A date in a query. The time and the offset may be left out.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Date(pub(super) Timestamp);

impl TryFrom<String> for Date {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        // An offset's `+` that the client did not escape has arrived as a space.
        let forms = [text.clone(), text.replace(' ', "+"), format!("{text}Z"), format!("{text}T00:00:00Z")];
        forms.iter().find_map(|form| form.parse().ok()).map(Self).ok_or("expected a date like 2024-05-01T09:30:00Z")
    }
}

/// Whether `date` passes a `since` parameter, which includes its own moment.
pub(super) fn is_since(since: Option<Date>, date: Timestamp) -> bool {
    since.is_none_or(|Date(since)| date >= since)
}
