//! Each route is declared once, and that gives both the router and the OpenAPI document.

use std::sync::Arc;

use axum::handler::Handler;
use axum::routing::{MethodFilter, on};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};
use soundstage_sandbox::remote::api::Refusal;

use crate::response::NDJSON;
use crate::{Daemon, Routes};

const ABOUT: &str = "Sandboxes on a Soundstage daemon. `{sandbox}` is an id, or a name that this token has given.";

pub(super) struct Catalog {
    pub(super) routes: Routes,
    paths: Map<String, Value>,
    schemas: SchemaGenerator,
}

/// One route's entry in the document.
pub(super) struct Operation<'a> {
    entry: &'a mut Value,
    schemas: &'a mut SchemaGenerator,
}

impl Catalog {
    pub(super) fn new() -> Self {
        let settings = SchemaSettings::draft2020_12().with(|it| it.definitions_path = "/components/schemas".into());
        Self { routes: Routes::new(), paths: Map::new(), schemas: settings.into_generator() }
    }

    /// `route` is a method and a path.
    pub(super) fn add<T: 'static>(
        &mut self,
        id: &str,
        route: &str,
        handler: impl Handler<T, Arc<Daemon>>,
    ) -> Operation<'_> {
        let (method, path) = route.split_once(' ').expect("a route has a method");
        let filter = method.parse::<http::Method>().ok().and_then(|it| MethodFilter::try_from(it).ok());
        self.routes =
            std::mem::take(&mut self.routes).route(path, on(filter.expect("the method is a usual one"), handler));
        self.describe(id, route)
    }

    /// For a route that is answered before the router is asked.
    pub(super) fn describe(&mut self, id: &str, route: &str) -> Operation<'_> {
        let (method, path) = route.split_once(' ').expect("a route has a method");
        let names = path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'));
        let parameter = |name| {
            let kind = if ["command", "port"].contains(&name) { "integer" } else { "string" };
            json!({ "name": name, "in": "path", "required": true, "schema": { "type": kind } })
        };
        let entry = &mut self.paths.entry(path).or_insert(Value::Null)[method.to_lowercase()];
        *entry = json!({
            "operationId": id,
            "parameters": Vec::from_iter(names.map(parameter)),
            "responses": { "default": { "$ref": "#/components/responses/Refusal" } },
        });
        Operation { entry, schemas: &mut self.schemas }
    }

    pub(super) fn document(mut self) -> Value {
        let refusal = json!({ "application/json": { "schema": self.schemas.subschema_for::<Refusal>() } });
        json!({
            "openapi": "3.1.0",
            "info": { "title": "Soundstage", "version": "1", "description": ABOUT },
            "security": [{ "token": [] }],
            "paths": self.paths,
            "components": {
                "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
                "responses": { "Refusal": { "description": "A 429 also has `Retry-After`.", "content": refusal } },
                "schemas": self.schemas.take_definitions(true),
            },
        })
    }
}

impl Operation<'_> {
    pub(super) fn says(self, text: &str) -> Self {
        let (summary, more) = text.split_once(". ").map_or((text, None), |(first, more)| (first, Some(more)));
        self.entry["summary"] = summary.trim_end_matches('.').into();
        more.into_iter().for_each(|more| self.entry["description"] = more.into());
        self
    }

    pub(super) fn needs_no_token(self) -> Self {
        self.entry["security"] = json!([]);
        self
    }

    pub(super) fn query<T: JsonSchema>(self) -> Self {
        let whole = T::json_schema(self.schemas).to_value();
        let is_required =
            |name: &String| whole["required"].as_array().is_some_and(|all| all.iter().any(|it| it == name));
        let parameters = whole["properties"].as_object().into_iter().flatten().map(
            |(name, schema)| json!({ "name": name, "in": "query", "required": is_required(name), "schema": schema }),
        );
        if let Some(all) = self.entry["parameters"].as_array_mut() {
            all.extend(parameters);
        }
        self
    }

    pub(super) fn takes<T: JsonSchema>(self) -> Self {
        self.entry["requestBody"] =
            json!({ "content": { "application/json": { "schema": self.schemas.subschema_for::<T>() } } });
        self
    }

    pub(super) fn takes_bytes(self, kind: &str) -> Self {
        self.entry["requestBody"] = json!({ "content": { kind: {} } });
        self
    }

    pub(super) fn gives<T: JsonSchema>(self, status: u16) {
        let content = json!({ "application/json": { "schema": self.schemas.subschema_for::<T>() } });
        self.responds(status, "Done.", content);
    }

    pub(super) fn gives_lines<T: JsonSchema>(self) {
        let content = json!({ NDJSON: { "schema": self.schemas.subschema_for::<T>() } });
        self.responds(200, "One of these on each line, as it happens.", content);
    }

    pub(super) fn gives_bytes(self, kind: &str) {
        self.responds(200, "If it fails midway, the connection is broken off.", json!({ kind: {} }));
    }

    pub(super) fn responds(self, status: u16, description: &str, content: Value) {
        self.entry["responses"][status.to_string()] = json!({ "description": description, "content": content });
    }
}
