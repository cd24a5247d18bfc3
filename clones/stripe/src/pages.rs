//! The pages on which a customer pays: Checkout, payment links, hosted invoices and 3D Secure. Each is a plain form
//! that posts to its own address, so a browser and `curl -d` do equally well.

use http::StatusCode;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use soundstage_kit::text::escape_html;
use soundstage_kit::{Rejection, Response, content, loosely};

use crate::admit::set_header;
use crate::api::{Call, Route};
use crate::error::{Error, Result, required};
use crate::model::{
    CartItem, IntentStatus, Invoice, Key, Offer, Outcome, Payer, PaymentIntent, PaymentLink, Presence, Record, Session,
    SessionStatus, SetupIntent, Stripe, spelled,
};
use crate::{form, hosts};

const CARD: &str = r#"<p><label>Card number <input name="card" value="4242424242424242"></label>"#;
const CONTACT: &str =
    r#"<p><label>Email <input name="email" type="email"></label><p><label>Name <input name="name"></label>"#;
const CODE: &str = r#"<p><label>Promotion code <input name="promotion_code"></label>"#;
const PAY: &str = "<p><button>Pay</button>";
const CHALLENGE: &str =
    r#"<button name="outcome" value="complete">Complete</button> <button name="outcome" value="fail">Fail</button>"#;

pub(crate) fn routes() -> Vec<Route> {
    let routes = [
        Route::get("GetCheckoutPage", "/c/pay/{id}", show_session).on(hosts::CHECKOUT),
        Route::post("PostCheckoutPage", "/c/pay/{id}", pay_session).on(hosts::CHECKOUT),
        Route::get("GetPaymentLinkPage", "/{id}", show_link).on(hosts::BUY),
        Route::post("PostPaymentLinkPage", "/{id}", pay_link).on(hosts::BUY),
        Route::get("GetInvoicePage", "/i/{id}", show_invoice).on(hosts::INVOICE),
        Route::post("PostInvoicePage", "/i/{id}", pay_invoice).on(hosts::INVOICE),
        Route::get("GetChallengePage", "/3d_secure/{id}", show_challenge).on(hosts::HOOKS),
        Route::post("PostChallengePage", "/3d_secure/{id}", authenticate).on(hosts::HOOKS),
    ];
    routes.map(Route::unlisted).into()
}

fn page(title: &str, lines: &[String], controls: &str) -> Response {
    let (title, lines) =
        (escape_html(title), Vec::from_iter(lines.iter().map(|line| format!("<p>{}", escape_html(line)))).concat());
    content(
        "text/html; charset=utf-8",
        format!(
            "<!doctype html><title>{title}</title><h1>{title}</h1>{lines}<form method=\"post\">{controls}</form>\n"
        ),
    )
}

fn offer_page(stripe: &Stripe, offer: &Offer) -> Response {
    let currency = offer.currency.unwrap_or_default();
    let describe = |item: &CartItem| {
        format!(
            "{} × {}: {}",
            item.quantity,
            stripe[stripe[item.price].product].name,
            currency.format(stripe.item_subtotal(offer, item))
        )
    };
    let lines = Vec::from_iter(
        offer.items.iter().map(describe).chain([format!("Total: {}", currency.format(stripe.offer_total(offer)))]),
    );
    page(
        &stripe.account().name,
        &lines,
        &[CONTACT, CARD, if offer.allow_promotion_codes { CODE } else { "" }, PAY].concat(),
    )
}

fn redirect(url: &str) -> Response {
    let mut response = soundstage_kit::empty(StatusCode::SEE_OTHER);
    set_header(&mut response, "location", url);
    response
}

fn named<T: Record>(stripe: &Stripe, call: &Call) -> Result<Key<T>> {
    stripe.find(&call.param::<String>("id")?, "id").map_err(|error| error.with_status(StatusCode::NOT_FOUND))
}

fn entered<T: DeserializeOwned>(call: &Call) -> Result<T> {
    let form = Value::Object(form::parse(&[], &call.request.body)?);
    crate::vendor::check(
        &json!({"card": true, "email": true, "name": true, "promotion_code": true, "outcome": true}),
        &form,
        "",
        false,
    )?;
    Ok(loosely(form)?)
}

fn show_session(stripe: &Stripe, call: &Call) -> Result<Response> {
    let session = &stripe[named::<Session>(stripe, call)?];
    Ok(match session.status {
        SessionStatus::Open => offer_page(stripe, &session.offer),
        status => page(&format!("This Checkout Session is {}.", spelled(status)), &[], ""),
    })
}

fn pay_session(stripe: &mut Stripe, call: &Call) -> Result<Response> {
    complete(stripe, named(stripe, call)?, entered(call)?)
}

fn complete(stripe: &mut Stripe, id: Key<Session>, payer: Payer) -> Result<Response> {
    if let Outcome::Declined(error) = stripe.pay_session(id, payer)? {
        return Ok(declined(error));
    }
    let confirmation =
        stripe[id].payment_link.and_then(|link| stripe[link].after_completion.hosted_confirmation.clone());
    Ok(match &stripe[id].success_url {
        Some(url) => redirect(&url.replace("{CHECKOUT_SESSION_ID}", &id)),
        None => page("Thanks for your payment", confirmation.and_then(|own| own.custom_message).as_slice(), ""),
    })
}

/// A page takes no key, so it shows none of the account's objects.
fn declined(error: Error) -> Response {
    error.without(&["payment_intent", "payment_method"]).into_response()
}

fn link<'a>(stripe: &'a Stripe, call: &Call) -> Result<&'a PaymentLink> {
    let slug = call.param::<String>("id")?;
    Ok(stripe.all().find(|link: &&PaymentLink| link.slug() == slug).ok_or(Rejection::UnknownPath)?)
}

fn show_link(stripe: &Stripe, call: &Call) -> Result<Response> {
    let link = link(stripe, call)?;
    Ok(if link.active {
        offer_page(stripe, &link.offer)
    } else {
        page("This link is no longer active.", link.inactive_message.as_slice(), "")
    })
}

fn pay_link(stripe: &mut Stripe, call: &Call) -> Result<Response> {
    let given = |name| call.request.query_value(name).map(|value| format!("{value:.200}"));
    let (mut payer, session) =
        (entered::<Payer>(call)?, stripe.visit_link(link(stripe, call)?.id, given("client_reference_id"))?);
    payer.email = payer.email.or(given("prefilled_email"));
    payer.promotion_code = payer.promotion_code.or(given("prefilled_promo_code"));
    complete(stripe, session, payer)
}

fn issued(stripe: &Stripe, call: &Call) -> Result<Key<Invoice>> {
    Ok(Some(named::<Invoice>(stripe, call)?).filter(|id| stripe[*id].issued.is_some()).ok_or(Rejection::UnknownPath)?)
}

fn show_invoice(stripe: &Stripe, call: &Call) -> Result<Response> {
    let invoice = &stripe[issued(stripe, call)?];
    let due = invoice.currency.format(invoice.issued.as_ref().map_or(0, |issued| issued.amount_due));
    let controls = if invoice.is_payable() { [CARD, PAY].concat() } else { String::new() };
    Ok(page(
        &format!("Invoice {}", invoice.number.as_deref().unwrap_or_default()),
        &[format!("{due}, {}", spelled(invoice.status))],
        &controls,
    ))
}

fn pay_invoice(stripe: &mut Stripe, call: &Call) -> Result<Response> {
    #[derive(Default, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    struct Params {
        card: Option<String>,
    }
    let (id, Params { card }) = (issued(stripe, call)?, entered(call)?);
    let method = stripe.payer_card(&required(card, "card")?, stripe[stripe[id].customer].contact.clone())?;
    match stripe.pay_invoice(id, Some(method), Presence::Authenticated)? {
        Outcome::Accepted => show_invoice(stripe, call),
        Outcome::Declined(error) => Ok(declined(error)),
    }
}

fn show_challenge(stripe: &Stripe, call: &Call) -> Result<Response> {
    let status = match named::<SetupIntent>(stripe, call) {
        Ok(id) => stripe[id].status,
        Err(_) => stripe[named::<PaymentIntent>(stripe, call)?].status,
    };
    Ok(match status {
        IntentStatus::RequiresAction => page("3D Secure", &[], CHALLENGE),
        _ => page("There is nothing to authenticate.", &[], ""),
    })
}

fn authenticate(stripe: &mut Stripe, call: &Call) -> Result<Response> {
    #[derive(PartialEq, Deserialize)]
    #[serde(rename_all = "snake_case")]
    enum Choice {
        Complete,
        Fail,
    }
    #[derive(Deserialize)]
    struct Params {
        outcome: Choice,
    }
    let passes = entered::<Params>(call)?.outcome == Choice::Complete;
    let (outcome, param, id, back) = if let Ok(id) = named::<SetupIntent>(stripe, call) {
        (stripe.authenticate_setup(id, passes)?, SetupIntent::OBJECT, id.to_string(), &stripe[id].return_url)
    } else {
        let id = named::<PaymentIntent>(stripe, call)?;
        (stripe.authenticate_payment(id, passes)?, PaymentIntent::OBJECT, id.to_string(), &stripe[id].return_url)
    };
    let status = if passes && matches!(outcome, Outcome::Accepted) { "succeeded" } else { "failed" };
    Ok(match back {
        Some(url) => {
            let (url, fragment) = url.split_at(url.find('#').unwrap_or(url.len()));
            let joint = if url.contains('?') { '&' } else { '?' };
            redirect(&format!("{url}{joint}{param}={id}&redirect_status={status}{fragment}"))
        }
        None => page(&format!("Authentication {status}"), &[], ""),
    })
}
