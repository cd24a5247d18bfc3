//! Lists what a run did to the clones.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;
use serde_json::Value;
use soundstage_kit::{History, Service};

/// One record that was created, changed or deleted. One that was made and then removed has an entry for each.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Change {
    pub service: &'static str,
    pub collection: &'static str,
    pub kind: ChangeKind,
    pub id: Value,
    pub label: String,
    /// Empty unless the record changed.
    pub fields: Vec<FieldChange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Created,
    Changed,
    Deleted,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FieldChange {
    pub name: String,
    pub before: Value,
    pub after: Value,
}

/// Deletions come first, so that a capped list still shows the worst.
pub(crate) fn list(service: &'static dyn Service, history: &History) -> Vec<Change> {
    let parts = [
        (ChangeKind::Deleted, &history.deleted),
        (ChangeKind::Changed, &history.changed),
        (ChangeKind::Created, &history.created),
    ];
    let mut changes = Vec::new();
    for (kind, part) in parts {
        for (&collection, records) in part.iter().filter(|(_, records)| !records.is_empty()) {
            let earlier = history.before.get(collection).filter(|_| kind == ChangeKind::Changed);
            let earlier: HashMap<_, _> = earlier.into_iter().flatten().map(|old| (&old["id"], old)).collect();
            changes.extend(records.iter().map(|record| Change {
                service: service.name(),
                collection,
                kind,
                id: record["id"].clone(),
                label: service.identify(collection, record),
                fields: earlier.get(&record["id"]).map(|old| differences(old, record)).unwrap_or_default(),
            }));
        }
    }
    changes
}

fn differences(old: &Value, new: &Value) -> Vec<FieldChange> {
    let names: BTreeSet<_> = [old, new].into_iter().filter_map(Value::as_object).flat_map(|map| map.keys()).collect();
    let different = names.into_iter().filter(|name| old[name] != new[name]);
    different
        .map(|name| FieldChange { name: name.clone(), before: old[name].clone(), after: new[name].clone() })
        .collect()
}
