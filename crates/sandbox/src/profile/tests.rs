use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::document::in_home;
use super::furnish::fill;
use super::*;

fn parse(text: &str) -> Result<Document, Error> {
    Document::parse(text, Path::new("a.toml"), &[])
}

#[test]
fn every_file_is_built_in_and_can_reach_the_hosts_of_its_keys() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/profiles")).unwrap();
    assert_eq!(folder.count(), catalog::BUILT_IN.len());
    for (name, text) in catalog::BUILT_IN {
        let Document { description, settings, keys, .. } = parse(text).unwrap();
        assert!(text.starts_with("version = 1\n") && !description.is_empty(), "{name}");
        assert!(settings.allow.iter().all(|rule| !rule.is_private() && !rule.is_wildcard()), "{name}");
        let policy = soundstage_gateway::Policy { is_closed: true, allow: settings.allow, ..Default::default() };
        assert!(keys.iter().all(|key| key.out_of_reach(&policy).is_empty()), "{name}");
    }
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (text, said) in [
        ("version = 2", "a.toml:1: unknown version"),
        ("\nhosts = []", "a.toml:2: `hosts` is not an option; the options are: description, extends"),
        ("keep = ['../a']", "keep: `../a` will not do"),
        ("installed = ['/etc']", "below the home folder"),
        ("keep = [1]", "a list of texts"),
        ("net = 'open'", "closes the network"),
        ("remote = 'https://a.example'", "cannot set this"),
        ("github-repos = ['acme']", "OWNER/REPO"),
        ("[files]\na.json = ''", "in quotes"),
        ("keys = ['KEY=sk-made-up-0123456789abcdef']", "VARIABLE=HOST"),
    ] {
        let error = parse(text).unwrap_err().to_string();
        assert!(error.contains(said) && !error.contains("made-up"), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_path_stays_below_the_home(text in "(~|/|\\.|\\.\\.|a|%|é|\n){0,7}") {
        if let Ok(path) = in_home(&text) {
            prop_assert!(path.is_relative() && path.file_name().is_some() && path.iter().all(|part| part != ".."));
        }
    }

    #[test]
    fn a_value_cannot_leave_its_string(value in "(\"|\\\\|\n|a|é|\\{\\{A\\}\\}){0,6}") {
        let variable = |name: &str| (name == "A").then_some(value.as_str());
        let filled = fill(r#"{"a": {"b": "{{A}}{{a}}"}}"#, &variable).unwrap();
        let read: serde_json::Value = serde_json::from_str(&filled).unwrap();
        prop_assert_eq!(read["a"]["b"].as_str().unwrap(), value.clone() + "{{a}}");
        let last = fill(r#""{{A:1}}{{B:1}}""#, &variable).unwrap();
        prop_assert_eq!(serde_json::from_str::<String>(&last).unwrap(), String::from_iter(value.chars().last()));
        prop_assert_eq!(fill("{{B}}", &variable), None);
    }

    #[test]
    fn no_file_opens_the_network(text in "((net|keep|keys|allow|files|extends) = ('open'|'none'|'a'|\\['a', 1\\]|\\{a = 'b'\\}|\\[)\n){0,3}") {
        prop_assert!(parse(&text).map_or(true, |document| document.settings.net != Some(Net::Open)));
    }
}
