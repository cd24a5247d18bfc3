use serde_json::{Value, json};
use soundstage_rig::Client;

use crate::{MIRA, anon, project, refused, session, sql, user};

const REFRESH: &str = "POST /auth/v1/token?grant_type=refresh_token";

#[test]
fn only_the_projects_own_service_key_is_privileged() {
    let app = project("small-project");
    let todos = |client: &Client| client.get("/rest/v1/todos").as_array().unwrap().len();
    assert_eq!((todos(&app), todos(&app.without("authorization")), todos(&anon(&app))), (6, 6, 0));
    // The second claims the service role.
    for foreign in ["sb_secret_other", "eyJhbGciOiJub25lIn0.eyJyb2xlIjoic2VydmljZV9yb2xlIn0.x"] {
        assert_eq!(todos(&app.with("apikey", foreign).signed_in(foreign)), 0);
        assert_eq!(refused(&anon(&app).signed_in(foreign), 401, "GET todos", ""), "PGRST301");
    }
    assert_eq!(app.without("apikey").refused(401, "GET /rest/v1/todos", "")["message"], "No API key found in request");
    assert_eq!(app.with("apikey", "x").refused(401, "GET /auth/v1/user", "")["message"], "Invalid API key");
    app.refused(401, crate::QUERY, json!({"query": "select 1"}));
}

#[test]
fn a_token_expires_by_the_clock_and_a_refresh_token_is_used_once() {
    let app = anon(&project("small-project"));
    let first = session(&app, "MIRA@example.com");
    let bearer = |session: &Value| app.signed_in(session["access_token"].as_str().unwrap());
    app.turn_clock("+2h");
    assert_eq!(refused(&bearer(&first), 401, "GET todos", ""), "PGRST303");
    assert_eq!(bearer(&first).refused(403, "GET /auth/v1/user", "")["error_code"], "bad_jwt");

    let second = app.ok(REFRESH, &first);
    assert_eq!(bearer(&second).get("/auth/v1/user")["id"], MIRA);
    assert_eq!(app.ok(REFRESH, &first)["refresh_token"], second["refresh_token"]);
    app.ok(REFRESH, &second);
    assert_eq!(app.refused(400, REFRESH, &first)["error_code"], "refresh_token_already_used");
    assert!(app.instance.history().changed["users"].is_empty());
}

#[test]
fn a_new_password_ends_sessions_and_shows_as_a_change() {
    let app = project("small-project");
    let mira = user(&app, "mira@example.com");
    app.ok(&format!("PUT /auth/v1/admin/users/{MIRA}"), json!({"password": "taken-over"}));
    assert_eq!(mira.refused(403, "GET /auth/v1/user", "")["error_code"], "session_not_found");
    assert_eq!(app.instance.history().changed["users"][0]["id"], MIRA);
}

#[test]
fn signing_out_ends_the_sessions_of_its_scope() {
    let app = project("small-project");
    let [one, two, other] = ["mira", "mira", "otto"].map(|name| user(&app, &format!("{name}@example.com")));
    let alive = || [&one, &two, &other].map(|client| client.send("GET /auth/v1/user", "").status == 200);
    one.ok("POST /auth/v1/logout?scope=others", "");
    assert_eq!(alive(), [true, false, true]);
    one.ok("POST /auth/v1/logout", "");
    assert_eq!(alive(), [false, false, true]);
}

#[test]
fn the_databases_triggers_and_keys_have_a_say() {
    let (app, shop) = (project("small-project"), project("ecommerce"));
    let taken = json!({"email": "new@example.com", "password": "secret", "data": {"username": "mira"}});
    assert_eq!(app.refused(500, "POST /auth/v1/signup", taken)["error_code"], "unexpected_failure");
    shop.refused(500, &format!("DELETE /auth/v1/admin/users/{MIRA}"), "");
    app.ok(&format!("DELETE /auth/v1/admin/users/{MIRA}"), "");
    assert_eq!(sql(&app, "select count(*) from todos"), json!([{"count": 3}]));
}

#[test]
fn an_admin_confirms_bans_and_changes_users() {
    let app = project("empty");
    let credentials = json!({"email": "a@example.com", "password": "secret"});
    let made = app.ok("POST /auth/v1/admin/users", &credentials);
    let sign_in = || app.send("POST /auth/v1/token?grant_type=password", &credentials).body["error_code"].take();
    let change = |body: Value| app.ok(&format!("PUT /auth/v1/admin/users/{}", made["id"].as_str().unwrap()), body);
    assert_eq!(sign_in(), "email_not_confirmed");
    change(json!({"email_confirm": true, "ban_duration": "1h30m", "user_metadata": {"a": 1, "b": 2}}));
    assert_eq!(sign_in(), "user_banned");
    assert_eq!(change(json!({"ban_duration": "none", "user_metadata": {"a": null}}))["user_metadata"], json!({"b": 2}));
    assert_eq!(sign_in(), Value::Null);
    assert_eq!(change(json!({"email": "b@example.com"}))["identities"][0]["identity_data"]["email"], "b@example.com");
    assert_eq!(sign_in(), "invalid_credentials");
    app.refused(501, "POST /auth/v1/otp", &credentials);
}

#[test]
fn a_fault_is_worded_by_the_service_that_was_called() {
    let app = project("small-project");
    app.set_faults(&["supabase rate-limit"]);
    assert_eq!(app.refused(429, "GET /auth/v1/admin/users", "")["error_code"], "over_request_rate_limit");
    assert_eq!(app.refused(429, "GET /storage/v1/bucket", "")["statusCode"], "429");
    assert!(app.send("GET /rest/v1/todos", "").headers.contains_key("retry-after"));
}

#[test]
fn the_newest_user_is_listed_first_even_within_a_second() {
    let app = project("empty");
    sql(&app, "insert into auth.users (email) values ('b@example.com'), ('a@example.com'), ('c@example.com')");
    let emails = soundstage_rig::each("email", &app.get("/auth/v1/admin/users")["users"]);
    assert_eq!(emails, json!(["c@example.com", "a@example.com", "b@example.com"]));
}

#[test]
fn a_nul_in_an_address_is_the_callers_fault() {
    let app = anon(&project("small-project"));
    for route in ["signup", "token?grant_type=password"] {
        let body = json!({"email": "a\0@example.com", "password": "correct-horse"});
        app.refused(400, &format!("POST /auth/v1/{route}"), body);
    }
}
