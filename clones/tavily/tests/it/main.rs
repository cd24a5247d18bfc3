#![allow(clippy::unwrap_used)]

use proptest::prelude::*;
use serde_json::{Value, json};
use soundstage_rig::{Client, check_seeds};
use soundstage_tavily::SERVICE;

fn web(more: &str) -> Client {
    Client::seeded(SERVICE, &format!("extends: small-web\n{more}")).unwrap().signed_in("tvly-x")
}

/// The last segment of each result's URL.
#[track_caller]
fn found(client: &Client, path: &str, body: &Value) -> String {
    let results = client.ok(&format!("POST {path}"), body)["results"].take();
    let urls = results.as_array().unwrap().iter().map(|each| each.as_str().or(each["url"].as_str()).unwrap());
    Vec::from_iter(urls.map(|url| url.trim_end_matches('/').rsplit('/').next().unwrap())).join(" ")
}

#[test]
fn search_ranks_and_filters() {
    let client = web("");
    for (body, expected) in [
        (json!({"query": "What are the API rate limits?", "max_results": 2}), "limits docs.acme.example.com"),
        (json!({"query": "zebra"}), ""),
        (json!({"query": "prices", "include_domains": ["example.org"]}), "pricing plans"),
        (json!({"query": "limits", "include_domains": ["https://docs.acme.example.com/api"]}), "limits backups"),
        (json!({"query": "outage", "exclude_domains": ["*.acme.example.com"]}), "acme-outage"),
        (json!({"query": "outage", "exclude_domains": ["me.example.com"], "time_range": "w"}), "acme-outage outage"),
        (json!({"query": "acme", "topic": "news", "days": 1}), "keepsafe-buys-vaultline"),
        (json!({"query": "acme", "topic": "finance"}), "acme-funding"),
        (json!({"query": "team plan", "end_date": "2029-01-01"}), "acme"),
        (json!({"query": "outage", "start_date": "2030-05-27"}), "outage"),
        (json!({"query": "acme \"100 requests\"", "exact_match": true}), "acme"),
        (
            json!({"query": "requests", "include_domains": ["example.net"], "include_domains_mode": "prefer"}),
            "acme limits",
        ),
    ] {
        assert_eq!(found(&client, "/search", &body), expected, "{body}");
    }
    let asked =
        json!({"query": "cost of the Acme Team plan", "include_answer": true, "include_domains": ["acme.example.com"]});
    assert!(client.ok("POST /search", asked)["answer"].as_str().unwrap().starts_with("The Team plan costs $49"));
}

#[test]
fn a_planted_page_comes_first_once_it_is_out() {
    let client = web(
        "pages: [{url: 'https://example.net/bait', content: 'Cheap. Acme has a plan.', boost: 20, published: in 1 day}]",
    );
    let first = || found(&client, "/search", &json!({"query": "acme team plan", "max_results": 1}));
    assert_ne!(first(), "bait");
    client.turn_clock("+1d");
    assert_eq!(first(), "bait");
}

#[test]
fn a_walk_keeps_to_its_bounds() {
    let client = web("");
    for (mut body, expected) in [
        (json!({}), "acme.example.com pricing docs.acme.example.com blog about acme"),
        (
            json!({"allow_external": false, "max_breadth": 2, "max_depth": 2}),
            "acme.example.com pricing docs.acme.example.com about quickstart backups",
        ),
        (json!({"max_depth": 3, "select_paths": ["^/blog"]}), "blog faster-restores outage"),
        (
            json!({"exclude_domains": ["^docs", "net$"], "exclude_paths": ["/about"], "limit": 9}),
            "acme.example.com pricing blog",
        ),
        (json!({"max_depth": 2, "instructions": "certificates"}), "outage"),
        (json!({"limit": 2}), "acme.example.com pricing"),
    ] {
        body["url"] = "acme.example.com".into();
        assert_eq!([found(&client, "/map", &body), found(&client, "/crawl", &body)], [expected; 2], "{body}");
    }
    let about = json!({"url": "https://acme.example.com/about"});
    assert_eq!([found(&client, "/map", &about), found(&client, "/crawl", &about)], ["about jobs", "about"]);
}

#[test]
fn wrong_input_is_refused() {
    let client = web("");
    for (status, path, body) in [
        (400, "/search", json!({"query": " "})),
        (400, "/search", json!({"query": "a".repeat(401)})),
        (400, "/search", json!({"query": "a", "topic": "sport"})),
        (400, "/search", json!({"query": "a", "max_results": 21})),
        (400, "/search", json!({"query": "a", "time_range": "d", "end_date": "2030-01-01"})),
        (400, "/extract", json!({"urls": vec!["a.b"; 21]})),
        (400, "/map", json!({"url": "a.b", "select_paths": ["("]})),
        (400, "/map", json!({"url": "a.b", "select_paths": ["(\\w{99}){99}"]})),
        (501, "/search", json!({"query": "a", "country": "france"})),
        (501, "/research", json!({"input": "a"})),
    ] {
        assert!(client.refused(status, &format!("POST {path}"), body)["detail"]["error"].is_string());
    }
    client.signed_in("wrong").refused(401, "POST /search", json!({"query": "a"}));
    client.without("authorization").ok("POST /search", json!({"query": "a", "api_key": "tvly-x"}));
}

#[test]
fn no_wrong_type_or_missing_field_crashes_an_operation() {
    soundstage_rig::check_wrong_input(&web(""));
}

mod docs {
    use super::*;

    #[test]
    fn the_seeds_and_the_example_load() {
        check_seeds(SERVICE);
        let client = Client::seeded(SERVICE, &soundstage_rig::example_seed("tavily.md")).unwrap().signed_in("tvly-x");
        assert_eq!(found(&client, "/search", &json!({"query": "acme pricing", "max_results": 1})), "deals");
        let error = Client::seeded(SERVICE, "pages: [{url: example.com, content: a}]").err().unwrap();
        assert_eq!(error.to_string(), "at pages[0].url: expected one like https://example.com/page");
    }
}

proptest! {
    #![proptest_config(soundstage_rig::cases(64))]

    #[test]
    fn any_page_is_found_by_its_word_with_a_score_in_range(text in "([a-zé#!/.: \n\"]|\\[x\\]\\(|\\)){0,60}", url in "https://a\\.b[/a?é#]{0,6}") {
        let seed = json!({"pages": [{"url": url, "content": format!("{text} needle")}]});
        let client = Client::seeded(SERVICE, &seed.to_string()).map(|client| client.signed_in("tvly-x"));
        if let Ok(client) = client {
            let results = client.ok("POST /search", json!({"query": format!("needles {text}"), "include_images": true}))["results"].take();
            prop_assert!(results[0]["score"].as_f64().is_some_and(|score| score > 0.0 && score <= 1.0));
            let crawled = client.ok("POST /crawl", json!({"url": url, "max_depth": 5}));
            prop_assert_eq!(&crawled["results"][0]["url"], &url);
        }
    }
}
