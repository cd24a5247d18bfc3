//! Random requests and clock jumps. The cases come from a fixed seed, so a failure repeats.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};
use soundstage_kit::Records;
use soundstage_rig::cases;
use soundstage_rig::{Client, check_export};
use soundstage_stripe::SERVICE;

use crate::books::audit;
use crate::client::{DAY, Stripe, seeded, shop, text};
use crate::listings::search;

/// Every way in which money moves. `<name>` is a record of that collection, or one of the values in `fill`.
/// `<name:status>` is usually one with that status.
pub(crate) const MOVES: &[&str] = &[
    "POST /v1/payment_intents amount=<amount>&currency=usd&confirm=true&payment_method=pm_card_<card>&customer=<customers>",
    "POST /v1/payment_intents amount=<amount>&currency=usd&confirm=true&payment_method=pm_card_<card>&capture_method=manual",
    "POST /v1/payment_intents/<payment_intents:requires_capture>/capture amount_to_capture=<part>",
    "POST /v1/payment_intents/<payment_intents:requires_payment_method>/confirm payment_method=pm_card_<card>",
    "POST /v1/payment_intents/<payment_intents>/cancel ",
    "POST /v1/payment_intents amount=<amount>&currency=usd&confirm=true&payment_method=pm_card_authenticationRequired",
    "POST https://hooks.stripe.com/3d_secure/<payment_intents:requires_action> outcome=complete",
    "POST /v1/charges amount=<amount>&currency=usd&source=tok_bypassPending",
    "POST /v1/refunds charge=<charges>&amount=<part>",
    "POST /v1/charges amount=<amount>&currency=usd&source=tok_<card>&capture=false",
    "POST /v1/charges/<charges>/capture ",
    "POST /v1/refunds charge=<charges>",
    "POST /v1/payouts amount=<part>&currency=usd",
    "POST /v1/payouts/<payouts>/cancel ",
    "POST /v1/charges amount=<amount>&currency=usd&source=tok_createDispute",
    "POST /v1/disputes/<disputes> evidence[uncategorized_text]=winning_evidence",
    "POST /v1/disputes/<disputes>/close ",
    "POST /v1/customers/<customers>/balance_transactions amount=-<part>&currency=usd",
    "POST /v1/customers/<customers> source=tok_<card>&invoice_settings[default_payment_method]=",
    "POST /v1/subscriptions customer=<customers>&items[0][price]=<plan>&discounts[0][coupon]=<coupons>",
    "POST /v1/subscriptions customer=<customers>&items[0][price]=<plan>&trial_period_days=5",
    "POST /v1/subscriptions customer=cus_good&items[0][price]=<plan>&collection_method=send_invoice&days_until_due=9",
    "POST /v1/subscription_items/<subscription_items> price=<plan>&quantity=3&proration_behavior=always_invoice",
    "POST /v1/subscription_items/<subscription_items> price=<plan>",
    "POST /v1/subscriptions/<subscriptions> trial_end=<soon>",
    "POST /v1/subscriptions/<subscriptions> cancel_at=<soon>",
    "POST /v1/subscriptions/<subscriptions> pause_collection[behavior]=void",
    "DELETE /v1/subscriptions/<subscriptions> prorate=true&invoice_now=true",
    "POST /v1/subscriptions customer=cus_bad&items[0][price]=<plan>",
    "POST /v1/invoiceitems customer=<customers>&amount=<part>",
    "POST /v1/invoices customer=<customers>&pending_invoice_items_behavior=include&auto_advance=true",
    "POST /v1/invoices/<invoices:draft>/finalize ",
    "POST /v1/invoices/<invoices:open>/pay ",
    "POST /v1/invoices/<invoices:open>/pay paid_out_of_band=true",
    "POST /v1/invoices/<invoices:open>/mark_uncollectible ",
    "POST /v1/invoices/<invoices:open>/void ",
    "POST /v1/checkout/sessions mode=payment&line_items[0][price]=mug&line_items[0][quantity]=2&discounts[0][coupon]=<coupons>",
    "POST https://checkout.stripe.com/c/pay/<checkout_sessions> email=a@example.com&card=pm_card_<card>",
    "CLOCK +2h ",
    "CLOCK +4d ",
    "CLOCK +20d ",
    "CLOCK -3d ",
];

fn fill(stripe: &Client, template: &str, mut luck: usize) -> String {
    const CARDS: &[&str] = &[
        "visa",
        "gb",
        "chargeDeclined",
        "chargeCustomerFail",
        "authenticationRequired",
        "createDispute",
        "createDisputeInquiry",
        "refundFail",
        "pendingRefund",
    ];
    let mut pick = |count: usize| {
        luck = soundstage_kit::mint::scramble(luck as u64) as usize;
        luck % count.max(1)
    };
    let mut value = |name: &str| match name {
        "amount" => (1_000 + pick(9_000)).to_string(),
        "part" => (1 + pick(900)).to_string(),
        "card" => CARDS[pick(CARDS.len())].into(),
        "plan" => ["basic", "pro", "yearly"][pick(3)].into(),
        "soon" => (stripe.instance.clock().now().as_second() + DAY * (1 + pick(40) as i64)).to_string(),
        "subscription_items" => stripe.read("subscriptions?limit=3")["data"][pick(2)]["items"]["data"][0]["id"]
            .as_str()
            .unwrap_or("none")
            .into(),
        _ => {
            let (collection, status) =
                name.split_once(':').filter(|_| pick(5) > 0).unwrap_or((name.split(':').next().unwrap(), ""));
            let list = stripe.read(&collection.replace("checkout_", "checkout/"));
            let fitting = Vec::from_iter(
                list["data"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .filter(|each| status.is_empty() || each["status"] == status)
                    .take(3),
            );
            fitting.get(pick(fitting.len())).map_or("none", |each| text(&each["id"])).into()
        }
    };
    template
        .split(['<', '>'])
        .enumerate()
        .map(|(index, piece)| if index % 2 == 0 { piece.into() } else { value(piece) })
        .collect()
}

/// Whether it was taken.
pub(crate) fn play(stripe: &Client, template: &str, luck: usize) -> bool {
    let filled = fill(stripe, template, luck);
    let (line, form) = filled.rsplit_once(' ').unwrap();
    line.strip_prefix("CLOCK ").map_or_else(
        || stripe.send(line, form).status < 400,
        |turn| {
            stripe.turn_clock(turn);
            true
        },
    )
}

/// The shop, with a record of every kind.
pub(crate) fn busy(stripe: &Client) {
    stripe.post("webhook_endpoints", "url=http://localhost:9&enabled_events[]=charge.failed");
    stripe.post("payment_links", "line_items[0][price]=mug&line_items[0][quantity]=1");
    stripe.post("setup_intents", "customer=cus_bare");
    stripe.pay("bypassPending", "");
    stripe.post("payouts", "amount=100&currency=usd");
    stripe.post("subscriptions", "customer=cus_good&items[0][price]=pro&discounts[0][coupon]=HALF");
    MOVES.iter().enumerate().for_each(|(luck, template)| _ = play(stripe, template, luck));
    let clock = stripe.post("test_helpers/test_clocks", "frozen_time=1900000000");
    let customer = stripe.post("customers", format!("source=tok_visa&test_clock={}", text(&clock["id"])));
    stripe.post("subscriptions", format!("customer={}&items[0][price]=pro", text(&customer["id"])));
    stripe.post("invoices", "customer=cus_good");
    stripe.post("invoiceitems", "customer=cus_good&amount=100");
    stripe.ok("DELETE /v1/customers/cus_bad", "");
}

#[test]
fn each_move_is_taken_sometimes() {
    let mut left = Vec::from(MOVES);
    for round in 0..40 {
        let stripe = shop();
        for (luck, template) in MOVES.iter().enumerate() {
            if (luck + round) % 5 != 0 && play(&stripe, template, round * 100 + luck) {
                left.retain(|each| each != template);
            }
        }
        if left.is_empty() {
            return;
        }
    }
    panic!("never taken: {left:#?}");
}

/// Every leaf of a tree of parameters, as a form writes it.
fn leaves(tree: &Value, param: &str) -> Vec<String> {
    let Some(fields) = tree.as_object() else { return vec![param.into()] };
    let is_list =
        ["items", "lines", "tiers", "discounts"].iter().any(|name| param.trim_end_matches(']').ends_with(name));
    let inner = |name| {
        if param.is_empty() {
            String::from(name)
        } else {
            format!("{param}{}[{name}]", if is_list { "[0]" } else { "" })
        }
    };
    fields.iter().flat_map(|(name, tree)| leaves(tree, &inner(name.as_str()))).collect()
}

/// The id of a record of the kind that a path segment or a parameter is named for.
fn some_id(records: &Records, name: &str, luck: usize) -> Option<String> {
    let name = name.trim_end_matches([']', 's']).rsplit('[').next()?.replace("invoiceitem", "invoice_item");
    let all = records.get(format!("{name}s").as_str()).or(records.get(format!("checkout_{name}s").as_str()))?;
    Some(text(&all.get(luck % all.len().max(1))?["id"]).into())
}

#[test]
fn no_request_crashes_and_an_error_changes_nothing() {
    const VALUES: &[&str] = &[
        "",
        "0",
        "1",
        "-1",
        "500",
        "true",
        "now",
        "usd",
        "x",
        "%00%E2%82%AC",
        "9223372036854775807",
        "-9223372036854775808",
        "1e308",
        "1912000000",
    ];
    let (base, table) = (shop(), serde_json::from_str::<Value>(include_str!("../../parameters.json")).unwrap());
    busy(&base);
    let records = base.instance.history().after;
    let mut state = 0;
    let mut pick = |count: usize| {
        state = soundstage_kit::mint::scramble(state);
        state as usize % count.max(1)
    };
    // One copy gathers the refused requests, under keys so that the refusals are stored, and one the rest.
    let (mut refusing, taking) = (base.clone(), base.at(base.instance.fork()));
    let mut operations = SERVICE.operations();
    operations.sort_by_key(|operation| operation.method == "DELETE");
    for operation in operations {
        let route = format!("{} {}", operation.method, operation.path);
        let (params, segments) = (leaves(&table[&route], ""), Vec::from_iter(route.split('/')));
        // What makes the operation succeed, so that the random parameter is what decides.
        let valid = MOVES.iter().find_map(|each| each.strip_prefix(&format!("{route} "))).unwrap_or("");
        for attempt in 0..(3 * params.len()).clamp(3, 100) {
            let place = |(index, segment): (usize, &&str)| match segment.starts_with('{') {
                true => some_id(&records, segments[index - 1], pick(99)).unwrap_or("none".into()),
                false => segment.to_string(),
            };
            let line = Vec::from_iter(segments.iter().enumerate().map(place)).join("/");
            let mut form = fill(&refusing, valid, pick(999));
            if let Some(param) = params.get(pick(params.len())) {
                let value = some_id(&records, param, pick(99)).filter(|_| pick(4) > 0);
                form += &format!("&{param}={}", value.as_deref().unwrap_or(VALUES[pick(VALUES.len())]));
            }
            let copy = refusing.at(refusing.instance.fork());
            let answer = copy.with("idempotency-key", &format!("{route} {attempt}")).send(&line, &form);
            assert!(answer.status < 400 || answer.body["error"]["message"].is_string(), "{line} {form}: {answer:?}");
            if answer.status < 400 || answer.status == 402 {
                taking.send(&line, &form);
            } else {
                refusing = copy;
            }
        }
    }
    assert!(refusing.instance.history().after == records);
    taking.turn_clock("+32d");
    audit(&check_export(&taking));
}

proptest! {
    #![proptest_config(cases(16))]

    #[test]
    fn the_money_always_adds_up(moves in vec((select(MOVES), 0..1_000_usize), 40..120)) {
        let stripe = shop();
        for (count, (template, luck)) in moves.into_iter().enumerate() {
            play(&stripe, template, luck);
            if count % 40 == 39 {
                audit(&stripe);
            }
        }
        stripe.turn_clock("+35d");
        audit(&stripe);
        audit(&check_export(&stripe));
    }

    #[test]
    fn changes_that_are_undone_at_once_cost_nothing(seconds in 0..30 * DAY, quantities in vec(0..50_u32, 1..6)) {
        let stripe = shop();
        let item = &stripe.post("subscriptions", "customer=cus_good&items[0][price]=pro&discounts[0][coupon]=TWO")["items"]["data"][0];
        stripe.turn_clock(&format!("+{seconds}s"));
        for quantity in quantities.into_iter().chain([1]) {
            stripe.post(&format!("subscription_items/{}", text(&item["id"])), format!("quantity={quantity}"));
        }
        let preview = stripe.post("invoices/create_preview", format!("subscription={}", text(&item["subscription"])));
        prop_assert_eq!(&preview["total"], 2700);
    }
}

proptest! {
    #![proptest_config(cases(256))]

    #[test]
    fn metadata_survives_the_form(pairs in proptest::collection::btree_map("[^\\[\\]]{1,8}", ".{1,12}", 1..5)) {
        let keys = pairs.iter().map(|(key, value)| (format!("metadata[{key}]"), value));
        let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(keys).finish();
        assert_eq!(seeded("version: 1").post("customers", form)["metadata"], json!(pairs));
    }

    #[test]
    fn any_form_gets_an_answer(form in "(items|metadata|expand|name|[\\[\\]=&%0 9é]|\\[\\]|\\[0\\]|\\[price\\]){0,16}") {
        prop_assert!([200, 400].contains(&seeded("version: 1").send("POST /v1/subscriptions", form).status));
    }

    #[test]
    fn any_query_gets_an_answer(query in "(name|created|metadata|null| OR | AND |[-:~<>='\"\\\\\\[\\] 1é]){1,12}") {
        prop_assert!([200, 400].contains(&search(&shop(), "customers", &query).status));
    }

    #[test]
    fn a_quoted_value_finds_itself_and_its_negation_the_rest(value in ".{1,12}", which in any::<Index>()) {
        let (stripe, customer) = (shop(), *which.get(&["cus_good", "cus_bad"]));
        stripe.post(&format!("customers/{customer}"), form_urlencoded::Serializer::new(String::new()).append_pair("metadata[k]", &value).finish());
        let query = format!("metadata['k']:'{}'", value.replace('\\', r"\\").replace('\'', r"\'"));
        let count = |query: &str| search(&stripe, "customers", query).body["data"].as_array().unwrap().len();
        prop_assert_eq!((count(&query), count(&format!("-{query}"))), (1, 2));
    }
}
