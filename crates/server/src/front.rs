//! The first look at every request: where it goes, whether it may, and how it is counted.

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll};
use std::time::Instant;

use axum::Router;
use axum::body::Body;
use axum::extract::{MatchedPath, Request};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use http::header::{
    ACCESS_CONTROL_ALLOW_CREDENTIALS, ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_METHODS,
    ACCESS_CONTROL_ALLOW_ORIGIN, ACCESS_CONTROL_MAX_AGE, ACCESS_CONTROL_REQUEST_HEADERS, ACCESS_CONTROL_REQUEST_METHOD,
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, ORIGIN, VARY, X_CONTENT_TYPE_OPTIONS,
};
use http::request::Parts;
use http::{HeaderValue, Method, StatusCode};
use hyper::body::{Frame, SizeHint};
use serde_json::json;
use tower_service::Service;

use crate::e2b::envd;
use crate::listen::Connection;
use crate::problem::{Problem, Result};
use crate::request::{Json, header};
use crate::tokens::Owner;
use crate::{Daemon, dashboard, ports};

pub(crate) const HEALTH: &str = "/healthz";

/// What has a limit on the requests that are under way.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Party {
    Token(Owner),
    Sandbox(String),
}

#[derive(Default)]
pub(crate) struct UnderWay(Mutex<HashMap<Party, usize>>);

/// A request, for as long as its answer or what it was upgraded to lasts. It is among the request's extensions.
pub(crate) struct Seat {
    daemon: Arc<Daemon>,
    pub(crate) connection: Arc<Connection>,
    party: Mutex<Option<Party>>,
}

impl Seat {
    pub(crate) fn charge(&self, party: Party) -> Result<()> {
        let mut under_way = self.daemon.under_way.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (count, most) = (under_way.entry(party.clone()).or_default(), self.daemon.config.quotas.requests);
        if *count >= most {
            return Err(Problem::too_many(format!("{most} requests are under way, which is the limit"), 1));
        }
        *count += 1;
        *self.party.lock().unwrap_or_else(PoisonError::into_inner) = Some(party);
        Ok(())
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.connection.requests.send_modify(|count| *count -= 1);
        let Some(party) = self.party.get_mut().unwrap_or_else(PoisonError::into_inner).take() else { return };
        let mut under_way = self.daemon.under_way.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(count @ 2..) = under_way.remove(&party) {
            under_way.insert(party, count - 1);
        }
    }
}

pub(crate) async fn answer(
    daemon: Arc<Daemon>,
    routes: Router,
    connection: Arc<Connection>,
    request: Request,
) -> Response {
    connection.requests.send_modify(|count| *count += 1);
    let seat = Arc::new(Seat { daemon: daemon.clone(), connection, party: Mutex::default() });
    let (started, (mut head, body)) = (Instant::now(), request.into_parts());
    head.extensions.insert(seat.clone());
    strip_prefix(&daemon, &mut head);
    let (method, origin) =
        (head.method.clone(), head.headers.get(ORIGIN).filter(|_| daemon.allows_origin(&head)).cloned());

    let address = ports::Address::of(&head);
    let is_for_envd = envd::claims(&head, address.as_ref());
    let route = if is_for_envd {
        "envd"
    } else if address.is_some() {
        "port"
    } else if head.uri.path() == HEALTH {
        HEALTH
    } else {
        "other"
    };
    let answered = match address {
        _ if origin.is_some() && is_preflight(&head) => Ok(preflight(&head)),
        _ if is_for_envd => Ok(envd::answer(&daemon, &seat, address, head, body).await),
        Some(address) => ports::answer(&daemon, &seat, address, head, body).await,
        None if dashboard::is_wanted(&head) => Ok(dashboard::page()),
        None if route == HEALTH => Ok(Json(json!({ "status": "ok" })).into_response()),
        None => call(&daemon, &seat, routes, head, body).await,
    };
    let mut response = answered.unwrap_or_else(Problem::into_response);
    origin.into_iter().for_each(|origin| share_with(origin, &mut response));

    let (status, extensions) = (response.status().as_u16(), response.extensions());
    let route = extensions.get::<MatchedPath>().map_or(route, MatchedPath::as_str);
    daemon.metrics.answered(route, status, started.elapsed());
    if route != HEALTH {
        let (owner, sandbox) = match seat.party.lock().unwrap_or_else(PoisonError::into_inner).clone() {
            Some(Party::Token(owner)) => (Some(owner), None),
            Some(Party::Sandbox(id)) => (None, Some(id)),
            None => (None, None),
        };
        let problem = extensions.get::<Problem>().filter(|problem| problem.status.is_server_error());
        let fields = json!({
            "peer": seat.connection.peer, "owner": owner, "sandbox": sandbox, "route": route, "status": status,
            "method": String::from_iter(method.as_str().chars().take(16)), "ms": started.elapsed().as_millis() as u64,
            "problem": problem.map(|problem| &problem.refusal.message),
        });
        daemon.config.log.info("request", fields);
    }
    response.map(|body| Body::new(Seated { body, _seat: seat }))
}

async fn call(daemon: &Daemon, seat: &Seat, mut routes: Router, mut head: Parts, body: Body) -> Result<Response> {
    let owner = daemon.tokens.caller(&head.headers).ok_or_else(Problem::unauthorized)?;
    let own_origin = daemon.origin_of(&head);
    if header(&head, ORIGIN.as_str()).is_some_and(|origin| own_origin.is_none_or(|own| own.0 != origin))
        && !daemon.allows_origin(&head)
    {
        return Err(Problem::forbidden("pages from this origin may not call the daemon")
            .with_hint("the operator's --allow-origin lets them"));
    }
    seat.charge(Party::Token(owner.clone()))?;
    head.extensions.insert(owner);
    let Ok(response) = routes.call(Request::from_parts(head, body)).await;
    Ok(make_inert(response))
}

/// Much of what the daemon sends is a sandbox's own, and must never run as a page of the daemon's.
pub(crate) fn make_inert(mut response: Response) -> Response {
    for (name, value) in
        [(X_CONTENT_TYPE_OPTIONS, "nosniff"), (CONTENT_SECURITY_POLICY, "sandbox"), (CACHE_CONTROL, "no-store")]
    {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// Completes a router that has every route.
pub(crate) fn complete(routes: crate::Routes) -> crate::Routes {
    let name_the_route = async |request: Request, next: Next| {
        let route = request.extensions().get::<MatchedPath>().cloned();
        let mut response = next.run(request).await;
        route.map(|route| response.extensions_mut().insert(route));
        response
    };
    routes
        .fallback(async || Problem::not_found("there is no such route").with_hint("/v1/openapi.json lists them"))
        .method_not_allowed_fallback(async || {
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "wrong_method", "this route does not take that method")
        })
        .layer(axum::middleware::from_fn(name_the_route))
}

/// A proxy may pass the path of `--public-url` on, or take it off.
fn strip_prefix(daemon: &Daemon, head: &mut Parts) {
    let Some(prefix) = daemon.config.public_url.as_ref().map(|url| &url.prefix).filter(|it| !it.is_empty()) else {
        return;
    };
    let rest = head.uri.path_and_query().and_then(|whole| whole.as_str().strip_prefix(prefix));
    let rest = rest.filter(|rest| rest.starts_with('/') && !ports::is_subdomain(head));
    if let Some(Ok(rest)) = rest.map(str::parse) {
        let mut parts = head.uri.clone().into_parts();
        parts.path_and_query = Some(rest);
        head.uri = parts.try_into().unwrap_or_default();
    }
}

impl Daemon {
    fn allows_origin(&self, head: &Parts) -> bool {
        self.config.origins.iter().any(|allowed| header(head, ORIGIN.as_str()) == Some(&allowed.0))
    }
}

/// A browser sends no token with one.
pub(crate) fn is_preflight(head: &Parts) -> bool {
    head.method == Method::OPTIONS && head.headers.contains_key(ACCESS_CONTROL_REQUEST_METHOD)
}

pub(crate) fn preflight(head: &Parts) -> Response {
    let mut response = (StatusCode::NO_CONTENT, [(ACCESS_CONTROL_MAX_AGE, "600")]).into_response();
    let echoes = [
        (ACCESS_CONTROL_REQUEST_METHOD, ACCESS_CONTROL_ALLOW_METHODS),
        (ACCESS_CONTROL_REQUEST_HEADERS, ACCESS_CONTROL_ALLOW_HEADERS),
    ];
    response
        .headers_mut()
        .extend(echoes.into_iter().filter_map(|(asked, told)| Some((told, head.headers.get(asked)?.clone()))));
    response
}

pub(crate) fn share_with(origin: HeaderValue, response: &mut Response) {
    let headers = response.headers_mut();
    headers.insert(ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    headers.insert(ACCESS_CONTROL_ALLOW_CREDENTIALS, HeaderValue::from_static("true"));
    headers.append(VARY, HeaderValue::from_static("Origin"));
}

struct Seated {
    body: Body,
    _seat: Arc<Seat>,
}

impl hyper::body::Body for Seated {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        Pin::new(&mut self.body).poll_frame(cx)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
