//! What happens to every request before it is routed, and to every response.

use http::{HeaderValue, Method, StatusCode};
use jiff::SignedDuration;
use serde_json::Value;
use soundstage_kit::{Allowance, Request, Response, loosely};

use crate::api::Call;
use crate::error::{Error, Result, allow, ensure, lacks};
use crate::form::{self, Form};
use crate::model::{API_VERSION, Access, Permissions, Stripe, token};
use crate::{hosts, vendor};

const MAX_EXPANSIONS: usize = 50;
const REQUESTS: Allowance = Allowance { name: "requests", limit: u64::MAX, window: SignedDuration::from_hours(1) };

/// What the key may do, and what it asks for.
#[derive(Default)]
pub(crate) struct Caller {
    pub(crate) permissions: Permissions,
    /// Like `/v1/customers/{customer}`.
    pub(crate) template: &'static str,
    /// All but the two below.
    pub(crate) form: Form,
    pub(crate) expand: Vec<String>,
    pub(crate) paging: Form,
}

pub(crate) fn admit(stripe: &Stripe, request: &mut Request) -> Result<Caller> {
    if request.host != hosts::API && hosts::ALL.contains(&request.host.as_str()) {
        return Ok(Caller::default());
    }
    let permissions = authorize(stripe, request)?;
    lacks(
        request
            .header("stripe-account")
            .or(request.header("stripe-context"))
            .is_some_and(|account| *stripe.account().id != *account),
        "Connect",
    )?;
    let version = request.header("stripe-version");
    let is_dated = |version: &str| version.get(..10).is_some_and(|date| date.parse::<jiff::civil::Date>().is_ok());
    allow(version.is_none_or(is_dated), format!("Invalid Stripe API version: {:.100}", version.unwrap_or_default()))?;
    let method = if request.method == Method::HEAD { "GET" } else { request.method.as_str() };
    let Some((template, known)) = vendor::describe(method, &request.path) else {
        return Ok(Caller { permissions, ..Caller::default() });
    };

    let is_json = request.header("content-type").is_some_and(|kind| kind.contains("json")) && !request.body.is_empty();
    allow(!is_json, "Invalid request (check that your POST content type is application/x-www-form-urlencoded).")?;
    let mut form = form::parse(&request.query, &request.body)?;
    // The current version renamed it. Clients of older ones, and those that name none, still send the old name.
    if version.is_none_or(|version| version.get(10..) != API_VERSION.get(10..))
        && known.get("payment_method_types").is_none()
        && known.get("allowed_payment_method_types").is_some()
    {
        let types = form.remove("payment_method_types");
        form.extend(types.map(|types| ("allowed_payment_method_types".into(), types)));
    }
    vendor::check(known, &Value::Object(form.clone()), "", method == "GET")?;
    let expand: Option<Vec<String>> =
        loosely(form.remove("expand").into()).map_err(|_| Error::at("expand", "Invalid array"))?;
    ensure(
        expand.iter().flatten().count() <= MAX_EXPANSIONS,
        "expand",
        format!("You can expand up to {MAX_EXPANSIONS} properties."),
    )?;
    let paging = ["limit", "starting_after", "ending_before", "created"]
        .into_iter()
        .filter_map(|name| form.remove_entry(name))
        .collect();
    Ok(Caller { permissions, template, form, expand: expand.unwrap_or_default(), paging })
}

fn authorize(stripe: &Stripe, request: &Request) -> Result<Permissions> {
    let refuse = |message: String| Error::invalid(message).with_status(StatusCode::UNAUTHORIZED);
    let key = key(request).ok_or_else(|| {
        refuse(
            "You did not provide an API key. Send it in the Authorization header, as 'Bearer YOUR_SECRET_KEY'.".into(),
        )
    })?;
    if !is_key(&key) {
        return Err(refuse(format!("Invalid API Key provided: {key:.8}****")));
    }
    let resource = request.path.split('/').nth(2).unwrap_or_default();
    if key.starts_with("pk_") {
        if request.method == Method::POST && request.path == "/v1/payment_methods" {
            return Ok(Permissions::default());
        }
        lacks(
            ["payment_intents", "setup_intents", "tokens"].contains(&resource),
            "publishable keys for this operation",
        )?;
        return Err(
            refuse("This API call cannot be made with a publishable API key.".into()).code("secret_key_required")
        );
    }
    let account = stripe.account();
    let permissions = account.keys.get(&key).unwrap_or(&account.permissions);
    let writes =
        !request.method.is_safe() && (request.method != Method::POST || request.path != "/v1/invoices/create_preview");
    permissions.check(resource, if writes { Access::Write } else { Access::Read }).map(|()| permissions.clone())
}

fn key(request: &Request) -> Option<String> {
    request.bearer().map(String::from).or_else(|| request.basic()?.split(':').next().map(String::from))
}

pub(crate) fn is_key(text: &str) -> bool {
    let mut parts = text.splitn(3, '_');
    let (kind, mode, rest) = (parts.next(), parts.next(), parts.next().unwrap_or_default());
    let is_plain = !rest.is_empty() && rest.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    matches!((kind, mode), (Some("sk" | "rk" | "pk"), Some("test" | "live"))) && is_plain
}

/// A new one at each call.
pub(crate) fn request_id(call: &Call) -> String {
    token("req_", 14, &format!("{} {}", call.now, call.meter.spend(REQUESTS, None, 1, call.now).used))
}

pub(crate) fn set_header(response: &mut Response, name: &'static str, value: &str) {
    response
        .headers_mut()
        .extend(HeaderValue::try_from(value).map(|value| (http::HeaderName::from_static(name), value)));
}

pub(crate) fn finish(call: &Call, response: &mut Response) {
    // Stripe's 404 repeats the request, which the kit's rejection does not carry.
    if response.status() == StatusCode::NOT_FOUND && call.request.host == hosts::API && call.caller.template.is_empty()
    {
        let message = format!("Unrecognized request URL ({}: {:.200}).", call.request.method, call.request.path);
        *response = Error::invalid(message).with_status(StatusCode::NOT_FOUND).into_response();
    }
    if !response.headers().contains_key("request-id") {
        set_header(response, "request-id", &request_id(call));
    }
    set_header(response, "stripe-version", API_VERSION);
}
