//! Random requests of the right types, built from the tables of Google's operations and fields.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use soundstage_google::SERVICE;
use soundstage_kit::Records;
use soundstage_kit::mint::scramble;
use soundstage_rig::Client;

use crate::{baseline, escaped, records, survives, text};

const TEXTS: &str = "|*|é|a|primary|root|mira@example.com|pat@far.example|user|writer|owner|anyone|INBOX|TRASH|\
        Label_1|A1|B2:C|Summary|\
                     =A1|=SUM(A:B)|title|names|note|userEnteredValue|2030-06-03|2030-06-03T10:00:00Z|\
        9999-12-30T00:00:00Z|UTC|\
                     RRULE:FREQ=DAILY|VG86IG1pcmFAZXhhbXBsZS5jb20KCkhp|10001|people/me|contactGroups/starred";

fn table(text: &'static str, key: usize) -> BTreeMap<&'static str, Vec<&'static str>> {
    text.lines()
        .map(|line| Vec::from_iter(line.split(' ')))
        .filter(|words| words.len() > 2 * key)
        .map(|words| (words[key], words))
        .collect()
}

struct Storm {
    state: u64,
    schemas: BTreeMap<&'static str, Vec<&'static str>>,
}

impl Storm {
    fn pick<T: Clone>(&mut self, all: &[T]) -> T {
        self.state = scramble(self.state);
        all[self.state as usize % all.len()].clone()
    }

    /// A few of these `name:type`.
    fn fields(&mut self, all: &[&str], depth: usize) -> Value {
        let mut fields = json!({});
        for _ in 0..if all.is_empty() || depth > 4 { 0 } else { self.pick(&[1, 3, 5, 8]) } {
            let (name, kind) = self.pick(all).trim_start_matches(['!', '-']).split_once(':').unwrap();
            fields[name] = self.value(kind, depth + 1);
        }
        fields
    }

    fn value(&mut self, kind: &str, depth: usize) -> Value {
        match kind {
            "boolean" => self.pick(&[true, false]).into(),
            "integer" | "long" | "number" => self.pick(&[0, 0, 0, 0, 1, 1, 2, 3, 26, -1, i32::MAX]).into(),
            "string" | "any" => self.pick(&Vec::from_iter(TEXTS.split('|'))).into(),
            _ if kind.starts_with("[]") => {
                (0..self.pick(&[0, 1, 1, 2])).map(|_| self.value(&kind[2..], depth)).collect()
            }
            _ if kind.starts_with("{}") => json!({"a": self.value(&kind[2..], depth)}),
            _ if kind.starts_with('(') => self.pick(&Vec::from_iter(kind.trim_matches(['(', ')']).split('|'))).into(),
            _ => self.fields(&self.schemas[kind].clone()[1..], depth),
        }
    }

    fn path(&mut self, seed: &Records, template: &str) -> String {
        let mut pieces = template.split('{');
        let mut path = pieces.next().unwrap().to_owned();
        for (name, rest) in pieces.map(|piece| piece.split_once('}').unwrap()) {
            let collection = match path.trim_end_matches('/').rsplit('/').next().unwrap() {
                "threads" => "messages",
                "people" => "contacts",
                "calendarList" => "calendars",
                collection => collection,
            };
            let value = match seed.get(collection).filter(|all| all.first().is_some_and(|it| it["id"].is_string())) {
                _ if name == "userId" => "me".into(),
                Some(all) => self.pick(all)["id"].take(),
                None => self.value("string", 0),
            };
            path += &format!("{}{rest}", escaped(&text(&value)));
        }
        path
    }
}

/// `send` fails on a crash. What is left must still be a state that loads from its export.
fn check_state(client: &Client) {
    Client::seeded(SERVICE, &client.instance.export().unwrap().to_yaml()).unwrap();
}

/// `STORM=2` in the environment makes another.
fn storm() -> Storm {
    let state = std::env::var("STORM").map_or(1, |it| it.parse().unwrap());
    Storm { state, schemas: table(include_str!("../../fields.txt"), 0) }
}

#[test]
fn no_request_crashes_an_operation() {
    let (mut storm, operations, mut accepted) = (storm(), table(include_str!("../../operations.txt"), 2), 0);
    let (client, seed) = (baseline(), baseline().instance.history().before);
    for words in SERVICE.operations().iter().filter_map(|operation| operations.get(operation.id)) {
        let (client, path) = (client.at(client.instance.fork()), storm.path(&seed, words[1]));
        for round in 0..12 {
            let query = if round % 2 == 0 { json!({}) } else { storm.fields(&words[6..], 0) };
            let pair =
                |(name, value): (&String, &Value)| format!("&{name}={}", escaped(value.to_string().trim_matches('"')));
            let query = String::from_iter(query.as_object().unwrap().iter().map(pair));
            let body = if words[3] == "-" { json!({}) } else { storm.value(words[3], 0) };
            accepted += usize::from(client.send(&format!("{} {path}?fields=*{query}", words[0]), body).status < 300);
        }
        if words[0] != "GET" && words[3] != "-" {
            check_state(&client);
        }
    }
    assert!(accepted > 400, "{accepted}");
}

#[test]
fn no_series_of_requests_crashes_a_spreadsheet() {
    let (mut storm, client, mut accepted) = (storm(), baseline(), 0);
    let path = format!("/v4/spreadsheets/{}", text(&records(&client, "spreadsheets", "id")[0]));
    let small =
        json!({"properties": {"gridProperties": {"rowCount": 9, "columnCount": 5}}, "fields": "gridProperties"});
    client.ok(&format!("POST {path}:batchUpdate"), json!({"requests": [{"updateSheetProperties": small}]}));
    let is_served = |field: &&str| {
        let empty = json!({"requests": [{field.split(':').next().unwrap(): {}}]});
        client.at(client.instance.fork()).send(&format!("POST {path}:batchUpdate"), empty).status != 501
    };
    let (requests, mut fork) =
        (Vec::from_iter(storm.schemas["sheets.Request"][1..].iter().copied().filter(is_served)), client.clone());
    for round in 0..1000 {
        if round % 100 == 0 {
            fork = client.at(client.instance.fork());
        }
        let (name, kind) = storm.pick(&requests).split_once(':').unwrap();
        let body = json!({"requests": [{name: storm.value(kind, 0)}]});
        accepted += usize::from(fork.send(&format!("POST {path}:batchUpdate"), body).status == 200);
        if round % 100 == 99 {
            survives(&fork, &format!("GET {path}?includeGridData=true"), "");
            check_state(&fork);
        }
    }
    assert!(accepted > 100, "{accepted}");
}

/// The body alone, and each field and parameter in turn. All the others are missing.
#[test]
fn no_wrong_type_or_missing_field_crashes_an_operation() {
    let (mut storm, operations) = (storm(), table(include_str!("../../operations.txt"), 2));
    let (client, seed, wrong) = (baseline(), baseline().instance.history().before, soundstage_rig::wrong_values());
    let name = |field: &&'static str| field.trim_start_matches(['!', '-']).split(':').next().unwrap();
    for operation in SERVICE.operations() {
        let undescribed = vec![operation.method, operation.path, operation.id, "-", "-", "-"];
        let words = operations.get(operation.id).unwrap_or(&undescribed);
        let line = format!("{} {}?fields=*", words[0], storm.path(&seed, words[1]));
        let survive = |line: &str, body: Value| {
            let answer = client.at(client.instance.fork()).send(line, &body);
            assert_ne!(answer.status, 500, "{line} {body}");
        };
        let fields = storm.schemas.get(words[3]).map(|schema| schema[1..].to_vec()).unwrap_or_default();
        for value in &wrong {
            survive(&line, value.clone());
            fields.iter().map(name).for_each(|field| survive(&line, json!({field: value})));
        }
        for (parameter, text) in words[6..].iter().map(name).zip(["-1", "%C3%A9%00", "true"].iter().cycle()) {
            survive(&format!("{line}&{parameter}={text}"), json!({}));
        }
    }
}
