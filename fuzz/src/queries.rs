//! The clones' query languages, through the requests that carry them.

use std::sync::LazyLock;

use serde_json::json;
use soundstage_kit::Service;
use soundstage_rig::Client;

pub fn jql(input: &[u8]) -> bool {
    static JIRA: LazyLock<Client> =
        LazyLock::new(|| Client::named(soundstage_jira::SERVICE, "sprint-active").signed_in("any-token"));
    is_taken(&JIRA, "POST /rest/api/3/search/jql", &json!({ "jql": String::from_utf8_lossy(input) }).to_string())
}

/// GitHub's, of each kind of record.
pub fn search(input: &[u8]) -> bool {
    static GITHUB: LazyLock<Client> = LazyLock::new(|| {
        let service = soundstage_github::SERVICE;
        Client::named(service, "small-project").with("user-agent", "fuzz").signed_in(service.credentials()[0].1)
    });
    let ask = |kind| is_taken(&GITHUB, &format!("GET /search/{kind}?per_page=1&q={}", escaped(input)), "");
    ["issues", "repositories", "code", "commits", "users"].map(ask).contains(&true)
}

pub fn postgrest(input: &[u8]) -> bool {
    static SHOP: LazyLock<Client> = LazyLock::new(|| {
        let service: &dyn Service = soundstage_supabase::SERVICE;
        let (_, key) = service.credentials().iter().find(|(name, _)| *name == "SUPABASE_SERVICE_ROLE_KEY").unwrap();
        Client::named(service, "ecommerce").with("apikey", key).signed_in(key)
    });
    let query = escaped(input).replace("%26", "&").replace("%3D", "=");
    is_taken(&SHOP, &format!("GET /rest/v1/products?{query}"), "")
}

fn escaped(input: &[u8]) -> String {
    form_urlencoded::byte_serialize(input).collect()
}

fn is_taken(client: &Client, line: &str, body: &str) -> bool {
    let answer = client.send(line, body);
    assert_ne!(answer.status, 500, "{answer:?}");
    answer.status == 200
}
