//! Keeps a clone's pages in `docs` true.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use soundstage_kit::{History, Service};

fn path(page: &str) -> String {
    format!("{}/../../docs/{page}", env!("CARGO_MANIFEST_DIR"))
}

/// The first YAML block of a page.
pub fn example_seed(page: &str) -> String {
    let text = fs::read_to_string(path(page)).unwrap();
    text.split("```yaml\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap().into()
}

/// Each operation that the clone serves is a line of the vendor's table.
pub fn check_operations(service: &dyn Service, table: &str) {
    let lines = service.operations().into_iter().map(|each| format!("{} {} {}", each.method, each.path, each.id));
    let known = BTreeSet::from_iter(table.lines());
    assert_eq!(Vec::from_iter(lines.filter(|line| !known.contains(line.as_str()))), [""; 0]);
}

/// `NAME-reference.md` lists the operations, and the fields that each collection has in these histories.
pub fn check_reference(service: &dyn Service, title: &str, histories: impl IntoIterator<Item = History>) {
    let mut fields = BTreeMap::<_, BTreeSet<_>>::new();
    for (name, records) in histories.into_iter().flat_map(|history| [history.before, history.created]).flatten() {
        let keys = records.iter().flat_map(|record| record.as_object().unwrap().keys());
        fields.entry(name).or_default().extend(keys.map(|key| format!("`{key}`")));
    }
    // It is the kit's, and the same for every clone.
    let also = fields
        .remove("webhook_deliveries")
        .map(|_| "There is also [`webhook_deliveries`](webhooks.md#in-criteria).\n\n");
    let mut text = format!(
        "# {title}: collections and operations\n\n\
         [The {title} clone]({}.md) says how these behave. `UPDATE_DOCS=1 scripts/test docs::` writes this page.\n\n\
         ## Collections\n\n{}\
         | Collection | Fields |\n|---|---|\n",
        service.name(),
        also.unwrap_or_default()
    );
    for (name, fields) in fields {
        assert!(!fields.is_empty(), "no seed or request makes a record of `{name}`");
        text += &format!("| `{name}` | {} |\n", Vec::from_iter(fields).join(", "));
    }
    let mut operations = service.operations();
    operations.sort_by_key(|each| (each.id.split_once('/').map(|(group, _)| group), each.path, each.method, each.id));
    text += "\n## Operations\n\n| Operation | Route |\n|---|---|\n";
    text.extend(operations.iter().map(|each| format!("| `{}` | `{} {}` |\n", each.id, each.method, each.path)));

    let page = format!("{}-reference.md", service.name());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path(&page), &text).unwrap();
    }
    assert!(
        fs::read_to_string(path(&page)).is_ok_and(|old| old == text),
        "docs/{page} is out of date; set UPDATE_DOCS=1"
    );
}
