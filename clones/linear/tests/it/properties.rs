//! Requests that are made up from the schema, with values that often name real records.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use soundstage_kit::mint::scramble;
use soundstage_rig::check_export;

use crate::client::Linear;

const TYPE: &str = "type { kind name ofType { kind name ofType { kind name ofType { kind name } } } }";

struct Dice {
    state: u64,
    types: BTreeMap<String, Value>,
    ids: BTreeMap<&'static str, Vec<Value>>,
}

impl Dice {
    fn new(linear: &Linear, state: u64) -> Self {
        let query = format!(
            "{{ __schema {{ types {{ name enumValues {{ name }} inputFields {{ name {TYPE} }} fields {{ name {TYPE} args {{ name {TYPE} }} }} }} }} }}"
        );
        let types = linear.ask(&query)["types"].take();
        let types = types.as_array().unwrap().iter().map(|each| (each["name"].as_str().unwrap().into(), each.clone()));
        Self { state, types: types.collect(), ids: linear.0.instance.history().after }
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        self.state = scramble(self.state);
        items[(self.state % items.len() as u64) as usize].clone()
    }

    /// An id of the kind that the name hints at.
    fn id(&mut self, hint: &str) -> String {
        let hints = "Milestone:milestones Relation:relations Membership:memberships Label:labels reaction:reactions \
            attachment:attachments webhook:webhooks comment:comments state:states cycle:cycles project:projects \
            team:teams issue:issues parent:issues";
        let found = hints
            .split(' ')
            .filter_map(|pair| pair.split_once(':'))
            .find(|(word, _)| hint.to_lowercase().contains(&word.to_lowercase()));
        let records = self.ids[found.map_or("users", |(_, collection)| collection)].clone();
        self.pick(&records)["id"].to_string()
    }

    fn fields(&mut self, fields: &Value, owner: &str, depth: usize) -> String {
        let mut given = Vec::new();
        for field in fields.as_array().unwrap() {
            let (name, many) = (field["name"].as_str().unwrap(), fields.as_array().unwrap().len());
            let is_wanted =
                field["type"]["kind"] == "NON_NULL" || depth < 5 && self.pick(&Vec::from_iter(0..many.max(4))) < 2;
            given.extend(is_wanted.then(|| format!("{name}: {}", self.value(&field["type"], name, owner, depth + 1))));
        }
        given.join(", ")
    }

    fn value(&mut self, kind: &Value, name: &str, owner: &str, depth: usize) -> String {
        let named = kind["name"].as_str().unwrap_or_default();
        match (kind["kind"].as_str().unwrap(), named) {
            ("NON_NULL", _) => self.value(&kind["ofType"], name, owner, depth),
            ("LIST", _) => format!("[{}]", self.value(&kind["ofType"], name, owner, depth)),
            ("INPUT_OBJECT", _) => {
                format!("{{{}}}", self.fields(&self.types[named]["inputFields"].clone(), owner, depth))
            }
            ("ENUM", _) => {
                self.pick(&self.types[named]["enumValues"].as_array().unwrap().clone())["name"].as_str().unwrap().into()
            }
            (_, "Boolean") => self.pick(&["true", "false"]).into(),
            (_, "Int" | "Float") => self.pick(&["0", "1", "3", "-1", "2147483647"]).into(),
            _ if name == "id" || name == "ids" => self.id(owner),
            _ if name.ends_with("Id") || name.ends_with("Ids") || named == "ID" => self.id(name),
            _ if name == "color" => "\"#123456\"".into(),
            _ => json!(self.pick(&[
                "",
                "é\u{0}",
                "Bug",
                "b",
                "started",
                "P1D",
                "-P9999Y",
                "2030-07-01",
                "https://example.com",
                "ENG-1"
            ]))
            .to_string(),
        }
    }

    fn request(&mut self, root: &str) -> String {
        let field = self.pick(&self.types[root]["fields"].as_array().unwrap().clone());
        let name = field["name"].as_str().unwrap();
        let arguments = Some(self.fields(&field["args"], name, 0)).filter(|given| !given.is_empty());
        format!(
            "{} {{ {name}{} {{ __typename }} }}",
            root.to_lowercase(),
            arguments.map(|given| format!("({given})")).unwrap_or_default()
        )
    }
}

#[test]
fn no_request_crashes_it_or_leaves_a_state_that_cannot_be_exported() {
    let mut written = 0;
    for seed in 0..8 {
        let linear = Linear::named("small-team");
        linear.keep_busy();
        let mut dice = Dice::new(&linear, seed);
        for round in 0..300 {
            let caller = linear.with_key(dice.pick(&[
                "lin_api_mira_admin",
                "lin_api_mira_admin",
                "lin_api_x",
                "lin_api_otto_guest",
            ]));
            let query = dice.request(if round % 3 == 0 { "Query" } else { "Mutation" });
            let answer = caller.0.send("POST /graphql", json!({"query": query}));
            let is_ours = answer.status == 501 && !answer.body.to_string().contains("this filter");
            assert!(answer.status == 200 || is_ours, "{query}: {answer:?}");
            written += usize::from(round % 3 != 0 && answer.body.get("errors").is_none());
        }
        check_export(&linear.0);
    }
    assert!(written > 300, "{written}");
}

#[test]
fn every_field_of_every_record_resolves() {
    let linear = Linear::named("small-team").admin();
    linear.keep_busy();
    let types = Dice::new(&linear, 0).types;
    let every_field = |name: &str| {
        let select = |field: &Value| {
            let is_leaf = field["type"].to_string().contains("SCALAR") || field["type"].to_string().contains("ENUM");
            format!("{}{}", field["name"].as_str().unwrap(), if is_leaf { "" } else { " { __typename }" })
        };
        Vec::from_iter(types[name]["fields"].as_array().unwrap().iter().map(select)).join(" ")
    };
    let listed = "Attachment Comment Cycle Issue IssueLabel IssueRelation Project ProjectMilestone ProjectUpdate Team \
        TeamMembership User Webhook WorkflowState";
    let listed = listed
        .split(' ')
        .map(|name| (name, format!("{}{}s {{ nodes {{ @ }} }}", name[..1].to_lowercase(), &name[1..])));
    let others = [
        ("Organization", "organization { @ }"),
        ("ProjectStatus", "projectStatuses { nodes { @ } }"),
        ("IssueHistory", "issues { nodes { history { nodes { @ } } } }"),
        ("Reaction", "comments { nodes { reactions { @ } } }"),
        ("IssueSearchResult", r#"searchIssues(term: "a") { nodes { @ } }"#),
        ("ProjectSearchResult", r#"searchProjects(term: "a") { nodes { @ } }"#),
    ];
    for (name, query) in listed.chain(others.map(|(name, query)| (name, query.into()))) {
        let found = linear.ask(&format!("{{ {} }}", query.replace('@', &every_field(name))));
        assert!(found.to_string().contains("createdAt"), "{name}");
    }
}

/// Each argument of each operation, and each field of one that is an object, alone in a variable.
#[test]
fn no_wrong_type_or_missing_field_crashes_an_operation() {
    fn spelled(kind: &Value) -> String {
        match kind["kind"].as_str().unwrap() {
            "NON_NULL" => spelled(&kind["ofType"]) + "!",
            "LIST" => format!("[{}]", spelled(&kind["ofType"])),
            _ => kind["name"].as_str().unwrap().into(),
        }
    }
    let (linear, wrong) = (Linear::named("small-team"), soundstage_rig::wrong_values());
    linear.keep_busy();
    let linear = linear.admin();
    let mut dice = Dice::new(&linear, 1);
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let survive = |query: &str, value: Value| {
        let body = json!({"query": query, "variables": {"it": value}});
        assert_ne!(linear.0.at(linear.0.instance.fork()).send("POST /graphql", &body).status, 500, "{body}");
    };
    for (root, keyword) in [("Query", "query"), ("Mutation", "mutation")] {
        for field in list(&dice.types[root]["fields"]) {
            let (name, arguments) = (field["name"].as_str().unwrap(), list(&field["args"]));
            survive(&format!("{keyword} {{ {name} {{ __typename }} }}"), Value::Null);
            for argument in &arguments {
                let others = arguments.iter().filter(|other| *other != argument && other["type"]["kind"] == "NON_NULL");
                let (others, kind) = (dice.fields(&others.cloned().collect(), name, 0), spelled(&argument["type"]));
                let given = format!("{}: $it {others}", argument["name"].as_str().unwrap());
                let query = format!("{keyword}($it: {kind}) {{ {name}({given}) {{ __typename }} }}");
                wrong.iter().for_each(|value| survive(&query, value.clone()));
                let inner = list(&dice.types[kind.trim_matches(['[', ']', '!'])]["inputFields"]);
                for (inner, value) in inner.iter().zip(wrong.iter().cycle()) {
                    survive(&query, json!({inner["name"].as_str().unwrap(): value}));
                }
            }
        }
    }
}
