//! Keeps the reference pages and the table of GitHub's operations true.

use std::fs::read_to_string;

use soundstage_github::SERVICE;

use crate::client::Client;

fn page(name: &str) -> String {
    read_to_string(format!("{}/../../docs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn each_operation_is_one_of_githubs() {
    for operation in SERVICE.operations() {
        let line = format!("{} {} {}", operation.method, operation.path, operation.id);
        assert!(include_str!("../../operations.txt").lines().any(|each| each == line), "{line}");
    }
}

#[test]
fn the_reference_lists_exactly_the_operations() {
    let rows =
        SERVICE.operations().into_iter().map(|each| format!("| `{}` | `{} {}` |\n", each.id, each.method, each.path));
    let table = format!("| Operation | Route |\n|---|---|\n{}", rows.collect::<String>());
    assert!(page("github.md").ends_with(&table), "docs/github.md should end with:\n{table}");
}

#[test]
fn the_reference_lists_every_field_of_every_collection() {
    let page = page("github.md");
    for (name, records) in Client::small_project().instance.history().before {
        let row = page.lines().find(|line| line.starts_with(&format!("| `{name}` |"))).unwrap();
        let mut listed: Vec<_> = row.split('`').skip(3).step_by(2).collect();
        let mut actual: Vec<_> = records[0].as_object().unwrap().keys().collect();
        listed.sort_unstable();
        actual.sort_unstable();
        assert_eq!(listed, actual, "{name}");
    }
}

#[test]
fn the_example_seed_works() {
    let page = page("seeds.md");
    let example = page.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
    assert_eq!(Client::seeded(example).get("~/issues/1")["comments"], 1);
}
