use serde_json::{Value, json};
use soundstage_ramp::SERVICE;
use soundstage_rig::{Client, each};

use crate::{bill, business, first, id, line};

fn code(client: &Client, status: u16, short: &str, body: impl ToString) -> Value {
    client.refused(status, &line(short), body)["error_v2"]["error_code"].take()
}

#[test]
fn a_token_has_the_scopes_that_were_asked_for_and_allowed_until_it_runs_out() {
    let seed = "extends: default\napps: [{client_id: a, client_secret: b, scopes: [users:read, bills:read]}]";
    let nobody = Client::seeded(SERVICE, seed).unwrap();
    let form = |secret| {
        format!("grant_type=client_credentials&client_id=a&client_secret={secret}&scope=users:read+users:write")
    };
    assert_eq!(code(&nobody, 401, "POST /token", form("c")), "DEVELOPER_7000");
    nobody.refused(401, &line("GET /users"), "");
    let granted = nobody.ok(&line("POST /token"), form("b"));
    assert_eq!(granted["scope"], "users:read");

    let client = nobody.signed_in(granted["access_token"].as_str().unwrap());
    let user = id(&client, "/users");
    assert_eq!(code(&client, 403, "GET /bills", ""), "DEVELOPER_7100");
    assert_eq!(code(&client, 403, &format!("PATCH /users/{user}"), "{}"), "DEVELOPER_7100");
    client.turn_clock("+11d");
    assert_eq!(code(&client, 404, "GET /users", ""), "DEVELOPER_7002");
}

#[test]
fn transactions_are_filtered_ordered_and_paged() {
    let client = business();
    let amounts = |query: &str| each("amount", &client.get(&format!("/developer/v1/transactions?{query}"))["data"]);
    assert_eq!(amounts("min_amount=600&max_amount=3200&order_by_amount_asc=true"), json!([640.0, 812.3, 3120.44]));
    assert_eq!(amounts("from_date=2030-05-29T12:00:00&requires_memo=true"), json!([98.75, 249.0, 3388.1]));
    assert_eq!(amounts("state=DECLINED"), json!([69.99]));
    let (mut next, mut sizes) = (json!("/developer/v1/transactions?page_size=4"), vec![]);
    while let Some(url) = next.as_str() {
        let mut page = client.get(url);
        sizes.push(page["data"].as_array().unwrap().len());
        next = page["page"]["next"].take();
    }
    assert_eq!(sizes, [4, 4, 1]);
    for (status, query) in [(422, "page_size=1"), (422, "from_date=soon"), (422, "start=x"), (501, "trip_id=1")] {
        client.refused(status, &line(&format!("GET /transactions?{query}")), "");
    }
}

#[test]
fn a_limit_is_issued_once_for_a_key_and_takes_its_card_with_it() {
    let client = business();
    let mut terms = json!({
        "idempotency_key": "k", "user_id": id(&client, "/users"), "display_name": "Ads",
        "spending_restrictions": {"interval": "MONTHLY", "limit": {"amount": 50_000}},
    });
    let issue = |terms: &Value| client.ok(&line("POST /limits/deferred"), terms);
    assert_eq!(issue(&terms), issue(&terms));
    assert_eq!(client.instance.history().created["limits"].len(), 1);
    assert_eq!(first(&client, "/cards?display_name=Ads")["spending_restrictions"]["amount"], 500.0);

    let limit = id(&client, "/limits?display_name=Ads");
    client.ok(&line(&format!("POST /limits/{limit}/deferred/termination")), json!({"idempotency_key": "k"}));
    assert_eq!(first(&client, "/cards?display_name=Ads&is_terminated=true")["state"], "TERMINATED");
    client.refused(400, &line(&format!("POST /limits/{limit}/unsuspension")), "");

    (terms["idempotency_key"], terms["user_id"]) = ("l".into(), id(&client, "/users?status=USER_INACTIVE").into());
    client.refused(400, &line("POST /limits/deferred"), &terms);
    terms["idempotency_key"].take();
    client.refused(422, &line("POST /limits/deferred"), &terms);
}

#[test]
fn a_balance_counts_its_own_interval() {
    let client = business();
    let total = |name| first(&client, &format!("/limits?display_name={name}"))["balance"]["total"]["amount"].take();
    assert_eq!([total("Home+office"), total("Sales+travel"), total("Cloud+hosting")], [82_999, 124_705, 0]);
    client.turn_clock("2030-07-01");
    assert_eq!([total("Home+office"), total("Sales+travel")], [82_999, 0]);
}

#[test]
fn a_bill_is_paid_on_its_day_and_then_stays() {
    let client = business();
    let made = client.ok(&line("POST /bills"), bill(&client));
    assert_eq!((&made["amount"]["amount"], &made["status_summary"]), (&json!(30), &json!("PAYMENT_SCHEDULED")));
    client.turn_clock("2030-06-21");
    assert_eq!(first(&client, "/bills?invoice_number=A1")["paid_at"], "2030-06-20T00:00:00+00:00");
    let path = format!("/bills/{}", made["id"].as_str().unwrap());
    client.refused(400, &line(&format!("DELETE {path}")), "");
    client.refused(400, &line(&format!("PATCH {path}")), json!({"line_items": [{"amount": 5}]}));
    client.refused(400, &line(&format!("DELETE /vendors/{}", id(&client, "/vendors"))), "");

    for (status, field, value) in [
        (422, "line_items", json!([{"amount": 0.001}])),
        (422, "line_items", json!([{"amount": "1e300"}])),
        (400, "due_at", json!("2020-01-01")),
        (404, "vendor_id", json!("none")),
        (501, "invoice_currency", json!("EUR")),
        (501, "purchase_order_ids", json!(["a"])),
    ] {
        let mut wrong = bill(&client);
        wrong[field] = value;
        client.refused(status, &line("POST /bills"), wrong);
    }
}

#[test]
fn nobody_reports_to_themselves_and_the_owner_stays() {
    let client = business();
    let [robin, theo] = ["robin", "theo"].map(|name| id(&client, &format!("/users?email={name}@example.com")));
    client.refused(400, &line(&format!("PATCH /users/{robin}")), json!({"direct_manager_id": theo}));
    client.refused(400, &line(&format!("PATCH /users/{theo}")), json!({"role": "BUSINESS_OWNER"}));
    client.refused(400, &line(&format!("PATCH /users/{robin}/deactivate")), "");
    let refusal = client.refused(422, &line("POST /vendors"), json!({"name": "A", "business_vendor_contacts": {}}));
    let expected = json!({"business_vendor_contacts": {"email": ["Missing data for required field."]}});
    assert_eq!(refusal["error_v2"]["additional_info"], expected);
}

#[test]
fn a_page_leads_on_after_its_records_have_left_the_filter() {
    let client = business();
    let page = client.get("/developer/v1/transactions?requires_memo=true&page_size=2");
    for record in page["data"].as_array().unwrap() {
        client.ok(&line(&format!("POST /memos/{}", record["id"].as_str().unwrap())), json!({"memo": "Done"}));
    }
    assert_eq!(each("amount", &client.get(page["page"]["next"].as_str().unwrap())["data"]), json!([3388.1, 456.0]));
}

#[test]
fn a_card_and_its_limit_are_suspended_apart() {
    let client = business();
    let [card, limit] = ["cards", "limits"].map(|kind| format!("POST /{kind}/{}", id(&client, &format!("/{kind}"))));
    let key = json!({"idempotency_key": "k"});
    client.ok(&line(&format!("{card}/deferred/suspension")), &key);
    client.ok(&line(&format!("{limit}/suspension")), "");
    client.refused(400, &line(&format!("{card}/deferred/unsuspension")), &key);
    client.ok(&line(&format!("{limit}/unsuspension")), "");
    assert_eq!(first(&client, "/cards")["state"], "SUSPENDED");
}

#[test]
fn no_wrong_type_or_missing_field_crashes_an_operation() {
    soundstage_rig::check_wrong_input(&business());
}
