use serde_json::json;
use soundstage_rig::Client;

use crate::client::{DAY, Stripe, id, now, shop, text};
use crate::has;

const MUGS: &str = "line_items[0][price]=mug&line_items[0][quantity]=2";
const GUEST: &str = "email=otto@example.com&card=4242424242424242";

/// The path of a new session or link, and the request that pays it.
fn open(stripe: &Client, resource: &str, form: &str) -> (String, String) {
    let path = stripe.make(resource, form);
    let page = format!("POST {}", text(&stripe.read(&path)["url"]));
    (path, page)
}

#[test]
fn a_session_is_paid_once_and_without_a_key() {
    let stripe = shop();
    let (session, page) = open(
        &stripe,
        "checkout/sessions",
        &format!("mode=payment&{MUGS}&payment_intent_data[metadata][cart]=7&customer_creation=always"),
    );
    let customer = stripe.without("authorization");
    customer.refused(400, &page, "card=4242424242424242");
    customer.refused(400, &page, format!("{GUEST}&promotion_code=HALFOFF"));
    let declined = customer.send(&page, "email=otto@example.com&card=pm_card_chargeDeclined");
    assert_eq!((declined.status, declined.body["error"].get("payment_intent")), (402, None));
    has!(stripe.read(&session), "status": "open", "customer": ());
    customer.ok(&page, GUEST);
    customer.refused(400, &page, GUEST);
    let paid = stripe.read(&format!("{session}?expand[]=customer&expand[]=payment_intent.latest_charge"));
    has!(
        paid,
        "url": (),
        "customer/email": "otto@example.com",
        "payment_intent/amount": 1800,
        "payment_intent/latest_charge/metadata/cart": "7",
    );
}

#[test]
fn a_session_starts_a_subscription_for_the_total_that_it_showed() {
    let stripe = shop();
    for (more, total, status) in
        [("discounts[0][coupon]=HALF", 2400, "active"), ("subscription_data[trial_period_days]=7", 1800, "trialing")]
    {
        let form = format!("mode=subscription&{MUGS}&line_items[1][price]=pro&line_items[1][quantity]=1&{more}");
        let (session, page) = open(&stripe, "checkout/sessions", &form);
        stripe.refused(402, &page, "email=otto@example.com&card=pm_card_chargeCustomerFail");
        stripe.ok(&page, "email=otto@example.com&card=pm_card_authenticationRequired");
        let paid = stripe.read(&format!("{session}?expand[]=subscription&expand[]=invoice"));
        has!(paid, "amount_total": total, "invoice/amount_paid": total, "subscription/status": status);
    }
    has!(stripe.read("coupons/HALF"), "times_redeemed": 1);
}

#[test]
fn a_session_checks_its_mode_saves_a_card_and_expires() {
    let stripe = shop();
    assert!(stripe.error("checkout/sessions", format!("mode=subscription&{MUGS}")).contains("recurring price"));
    assert!(
        stripe
            .error("checkout/sessions", "mode=payment&line_items[0][price]=pro&line_items[0][quantity]=1")
            .contains("recurring price")
    );
    assert_eq!(stripe.error("checkout/sessions", format!("mode=payment&{MUGS}&success_url=/thanks")), "url_invalid");
    stripe.ok(&open(&stripe, "checkout/sessions", "mode=setup&customer=cus_bare").1, "card=5555555555554444");
    has!(stripe.read("customers/cus_bare/payment_methods"), "data/0/card/brand": "mastercard");
    let (session, page) = open(&stripe, "checkout/sessions", &format!("mode=payment&{MUGS}"));
    stripe.turn_clock("+1d");
    has!(stripe.read(&session), "status": "expired");
    stripe.refused(400, &page, GUEST);
}

#[test]
fn a_promotion_code_keeps_its_restrictions() {
    let stripe = shop();
    stripe.pay("visa", "customer=cus_good");
    let (session, page) = open(
        &stripe,
        "checkout/sessions",
        &format!("mode=payment&{MUGS}&allow_promotion_codes=true&customer=cus_good"),
    );
    for (code, rule) in [
        ("A", "customer=cus_bad"),
        ("B", "restrictions[first_time_transaction]=true"),
        ("C", "restrictions[minimum_amount]=1801&restrictions[minimum_amount_currency]=usd"),
        ("D", "active=false"),
    ] {
        stripe.post("promotion_codes", format!("promotion[type]=coupon&promotion[coupon]=HALF&code={code}&{rule}"));
        has!(stripe.refused(400, &page, format!("{GUEST}&promotion_code={code}")), "error/param": "promotion_code");
    }
    stripe.ok(&page, format!("{GUEST}&promotion_code=halfoff"));
    has!(stripe.read(&session), "amount_total": 900);
}

#[test]
fn a_link_makes_a_session_for_each_payment_up_to_its_limit() {
    let stripe = shop();
    stripe.post("products/prod_mug", "name=<b>Mug");
    let (link, page) = open(
        &stripe,
        "payment_links",
        &format!("{MUGS}&restrictions[completed_sessions][limit]=2&metadata[from]=blog"),
    );
    assert!(text(&stripe.ok(&page.replace("POST", "GET"), "")).contains("2 × &lt;b&gt;Mug: $18.00"));
    for cart in ["a", "b"] {
        stripe.ok(&format!("{page}?client_reference_id={cart}"), GUEST);
    }
    stripe.refused(400, &page, GUEST);
    let sessions = format!("checkout/sessions?payment_link={}", id(&link));
    assert_eq!(stripe.column(&sessions, "client_reference_id"), json!(["b", "a"]));
    has!(stripe.read(&sessions), "data/0/metadata/from": "blog");
}

#[test]
fn a_session_subscribes_to_the_prices_that_it_describes() {
    let stripe = shop();
    let inline = |index, amount| {
        let (item, data) = (format!("line_items[{index}]"), format!("line_items[{index}][price_data]"));
        format!("{item}[quantity]=1&{data}[currency]=usd&{data}[product]=prod_mug&{data}[unit_amount]={amount}")
    };
    let monthly = "line_items[0][price_data][recurring][interval]=month";
    let (session, page) = open(
        &stripe,
        "checkout/sessions",
        &format!("mode=subscription&{}&{monthly}&{}", inline(0, 700), inline(1, 200)),
    );
    stripe.ok(&page, GUEST);
    has!(stripe.read(&format!("{session}?expand[]=invoice")), "status": "complete", "invoice/amount_paid": 900);
}

#[test]
fn a_session_that_could_never_be_paid_is_refused() {
    let (stripe, pro) = (shop(), "mode=subscription&line_items[0][price]=pro&line_items[0][quantity]=1");
    let twice = format!("{pro}&line_items[1][price]=pro&line_items[1][quantity]=1");
    assert!(stripe.error("checkout/sessions", twice).contains("only one line item"));
    let trials = format!("subscription_data[trial_period_days]=7&subscription_data[trial_end]={}", now() + 9 * DAY);
    assert_eq!(stripe.error("checkout/sessions", format!("{pro}&{trials}")), "parameters_exclusive");
}

#[test]
fn the_intent_of_an_open_session_is_left_to_it() {
    let stripe = shop();
    let (session, page) = open(&stripe, "checkout/sessions", &format!("mode=payment&{MUGS}"));
    assert_eq!(stripe.send(&page, "email=otto@example.com&card=pm_card_chargeDeclined").status, 402);
    let intent = format!("payment_intents/{}", text(&stripe.read(&session)["payment_intent"]));
    for (action, form) in [("", "currency=jpy"), ("/confirm", "payment_method=pm_card_visa"), ("/cancel", "")] {
        assert!(stripe.error(&format!("{intent}{action}"), form).contains("open Checkout Session"));
    }
    stripe.ok(&page, GUEST);
    has!(stripe.read(&intent), "amount_received": 1800, "currency": "usd");
}

#[test]
fn a_link_and_a_subscription_keep_their_payment_method_types() {
    let stripe = shop();
    has!(stripe.post("payment_links", format!("{MUGS}&payment_method_types[]=card")), "payment_method_types": ["card"]);
    let types = "payment_settings[payment_method_types]";
    let subscription = stripe.make("subscriptions", format!("customer=cus_good&items[0][price]=pro&{types}[]=card"));
    has!(stripe.read(&subscription), "payment_settings/payment_method_types": ["card"]);
    has!(stripe.post(&subscription, format!("{types}=")), "payment_settings/payment_method_types": ());
}

#[test]
fn a_session_that_becomes_free_after_a_decline_owes_nothing() {
    let stripe = shop();
    stripe.post("coupons", "id=ALL&percent_off=100");
    stripe.post("promotion_codes", "promotion[type]=coupon&promotion[coupon]=ALL&code=FREE");
    let (session, page) =
        open(&stripe, "checkout/sessions", &format!("mode=payment&{MUGS}&allow_promotion_codes=true"));
    assert_eq!(stripe.send(&page, "email=otto@example.com&card=pm_card_chargeDeclined").status, 402);
    stripe.ok(&page, "email=otto@example.com&promotion_code=FREE");
    has!(stripe.read(&session), "payment_status": "no_payment_required", "payment_intent": ());
    assert_eq!(stripe.column("payment_intents", "status"), json!(["canceled"]));
}
