//! Sends a request again with one thing wrong in it. A handler that gets this far has passed its other checks.

use std::cell::RefCell;
use std::collections::HashSet;

use serde_json::{Value, json};
use soundstage_kit::Records;

use crate::Client;

/// Larger requests are those that test a limit.
const MAX_REQUEST: usize = 2048;
/// As a query or a form spells them.
const WRONG_TEXTS: [&str; 7] = ["", "%C3%A9%00", "-1", "0", "1.5", "9223372036854775807", "%5B%7B%7D%5D"];

thread_local! {
    /// Each test spoils a field of an operation once.
    static SPOILED: RefCell<HashSet<String>> = RefCell::default();
}

/// One or more of each type.
pub fn wrong_values() -> Vec<Value> {
    let all = json!([null, true, -1, 0, 1.5, i64::MAX, "", "é\u{0}", [], [null], {}]);
    all.as_array().unwrap().clone()
}

/// Sends each operation the record that its path names, spoiled field by field, and bodies that are no object.
pub fn check_wrong_input(client: &Client) {
    let records = client.instance.history().after;
    for operation in client.instance.service().operations() {
        let (path, record) = fill(operation.path, &records);
        let line = format!("{} {path}", operation.method);
        if operation.method == "GET" {
            client.spoil(operation.id, &format!("{line}?limit=1&page=1&page_size=1&start=1&after=1"), "");
            continue;
        }
        client.survive(&line, "{");
        wrong_values().iter().for_each(|body| client.survive(&line, &body.to_string()));
        for (name, value) in record.as_object().into_iter().flatten() {
            client.spoil(operation.id, &line, &json!({ name: value }).to_string());
        }
    }
}

/// A path that names records of the seed where it has such, and the last of those.
fn fill<'a>(template: &str, records: &'a Records) -> (String, &'a Value) {
    let first_of = |segment: &str| {
        let name = segment.trim_matches(['{', '}']).trim_end_matches("_id").trim_end_matches('s');
        records.get(format!("{name}s").as_str())?.first()
    };
    let segments = Vec::from_iter(template.split('/'));
    let last = segments.iter().rev().find_map(|segment| first_of(segment)).unwrap_or(&Value::Null);
    let spell = |(index, segment): (usize, &&str)| {
        let Some(name) = segment.strip_prefix('{') else { return segment.to_string() };
        let own = first_of(segment).or_else(|| first_of(segments[index - 1])).map(|record| &record["id"]);
        let parents = last.get(name.trim_end_matches('}'));
        parents.or(own).map_or("1".into(), |id| id.to_string().replace('"', "").replace(' ', "%20"))
    };
    (Vec::from_iter(segments.iter().enumerate().map(spell)).join("/"), last)
}

impl Client {
    /// Each parameter in turn is left out, and given each wrong value. The clone itself is not changed.
    pub(crate) fn spoil(&self, operation: &str, line: &str, body: &str) {
        if line.len() + body.len() > MAX_REQUEST {
            return;
        }
        let is_new = |field: &str| SPOILED.with_borrow_mut(|all| all.insert(format!("{operation} {field}")));
        if let Some((start, query)) = line.split_once('?') {
            spoiled_forms(query, &is_new).iter().for_each(|query| self.survive(&format!("{start}?{query}"), body));
        }
        let bodies = match serde_json::from_str(body) {
            Ok(value) => spoiled_values(&value, "", &is_new).iter().map(Value::to_string).collect(),
            Err(_) => spoiled_forms(body, &is_new),
        };
        bodies.iter().for_each(|body| self.survive(line, body));
    }

    fn survive(&self, line: &str, body: &str) {
        let status = self.at(self.instance.fork()).ask(line, body).response.status();
        assert_ne!(status, 500, "{line} {body}");
    }
}

fn spoiled_forms(form: &str, is_new: &dyn Fn(&str) -> bool) -> Vec<String> {
    let (pairs, mut all) = (Vec::from_iter(form.split('&')), Vec::new());
    for (index, pair) in pairs.iter().enumerate() {
        let Some((name, _)) = pair.split_once('=').filter(|(name, _)| is_new(name)) else { continue };
        let with = |pair: &[&str]| [&pairs[..index], pair, &pairs[index + 1..]].concat().join("&");
        all.extend([with(&[]), with(&[&format!("{name}%5Ba%5D=1")])]);
        all.extend(WRONG_TEXTS.map(|text| with(&[&format!("{name}={text}")])));
    }
    all
}

/// Of a list, only the first item is spoiled.
fn spoiled_values(whole: &Value, place: &str, is_new: &dyn Fn(&str) -> bool) -> Vec<Value> {
    let names = match whole {
        Value::Object(fields) => fields.keys().cloned().collect(),
        Value::Array(items) if !items.is_empty() => vec![String::new()],
        _ => Vec::new(),
    };
    let mut all = Vec::new();
    for name in names {
        let (place, mut without) = (format!("{place}/{name}"), whole.clone());
        let mut values = spoiled_values(whole.get(&name).unwrap_or(&whole[0]), &place, is_new);
        if is_new(&place) {
            values.extend(wrong_values());
            all.extend(without.as_object_mut().and_then(|fields| fields.remove(&name)).map(|_| without));
        }
        all.extend(values.into_iter().map(|value| {
            let mut spoiled = whole.clone();
            *(if whole.is_array() { &mut spoiled[0] } else { &mut spoiled[&name] }) = value;
            spoiled
        }));
    }
    all
}
