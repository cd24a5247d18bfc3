//! A tool's description and schema, from the struct of its arguments.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

/// The schema keeps to what every model provider takes: one type for a property, and no formats or references.
pub(super) fn of<T: JsonSchema>() -> (String, Value) {
    let generator = SchemaSettings::default().with(|settings| settings.inline_subschemas = true).into_generator();
    let full = generator.into_root_schema_for::<T>().to_value();
    let properties = full["properties"].as_object().into_iter().flatten();
    let mut schema = json!({
        "type": "object",
        "properties": Value::from_iter(properties.map(|(name, property)| (name.as_str(), plain(property)))),
    });
    if let Some(required) = full.get("required") {
        schema["required"] = required.clone();
    }
    (description(&full), schema)
}

fn plain(property: &Value) -> Value {
    let kind = property["type"].get(0).unwrap_or(&property["type"]);
    let mut plain = json!({"type": kind, "description": description(property)});
    if let Some(choices) = property["enum"].as_array() {
        plain["enum"] = choices.iter().filter(|choice| !choice.is_null()).cloned().collect();
    }
    if let Some(items) = property.get("items") {
        plain["items"] = json!({"type": items["type"]});
    }
    plain
}

fn description(schema: &Value) -> String {
    schema["description"].as_str().unwrap_or_default().replace('\n', " ")
}
