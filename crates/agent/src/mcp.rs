//! The Model Context Protocol, with no transport and no session: a JSON-RPC message in, and its reply out.

use serde_json::{Value, json};

use crate::tools::{Definition, Outcome, Target, Toolbox};

/// The newest first. A client of a later version falls back to these.
pub const VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const NOT_JSON: i32 = -32700;
const NOT_A_REQUEST: i32 = -32600;
const NO_SUCH_METHOD: i32 = -32601;
const BAD_PARAMETERS: i32 = -32602;
const OUR_FAILURE: i32 = -32603;

/// The error is the reply to send.
pub fn parse(bytes: &[u8]) -> Result<Value, Value> {
    serde_json::from_slice(bytes).map_err(|error| unreadable(&format!("this is not JSON: {error}")))
}

/// The reply to a message that could not be read.
pub fn unreadable(reason: &str) -> Value {
    reply(Value::Null, Err((NOT_JSON, reason.into())))
}

/// The id of the request that this message cancels. The transport should then drop that one's future.
pub fn cancelled(message: &Value) -> Option<&Value> {
    message["params"].get("requestId").filter(|_| message["method"] == "notifications/cancelled")
}

/// None for a message that takes no reply.
pub async fn answer(toolbox: &Toolbox, target: &dyn Target, message: Value) -> Option<Value> {
    match message {
        Value::Array(batch) if !batch.is_empty() => {
            let mut replies = Vec::new();
            for message in batch {
                replies.extend(answer_one(toolbox, target, message).await);
            }
            (!replies.is_empty()).then(|| replies.into())
        }
        message => answer_one(toolbox, target, message).await,
    }
}

async fn answer_one(toolbox: &Toolbox, target: &dyn Target, message: Value) -> Option<Value> {
    let (id, parameters) = (message.get("id").cloned(), &message["params"]);
    let Some(method) = message["method"].as_str().filter(|_| message["jsonrpc"] == "2.0") else {
        let is_reply = message.get("result").or(message.get("error")).is_some();
        let problem = (NOT_A_REQUEST, "expected an object with \"jsonrpc\": \"2.0\" and a \"method\"".into());
        return (!is_reply).then(|| reply(id.unwrap_or_default(), Err(problem)));
    };
    let id = id?;
    let result = match method {
        "initialize" => Ok(json!({
            "protocolVersion": VERSIONS.iter().find(|known| parameters["protocolVersion"] == **known).unwrap_or(&VERSIONS[0]),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "soundstage", "version": env!("CARGO_PKG_VERSION")},
        })),
        "ping" => Ok(json!({})),
        "tools/list" => match toolbox.list(target).await {
            Ok(tools) => Ok(json!({"tools": Value::from_iter(tools.into_iter().map(definition))})),
            Err(error) => Err((OUR_FAILURE, error.to_string())),
        },
        "tools/call" => {
            let name = &parameters["name"];
            let called = toolbox.call(target, name.as_str().unwrap_or_default(), parameters["arguments"].clone()).await;
            called.map(outcome).ok_or_else(|| (BAD_PARAMETERS, format!("there is no tool called {name}")))
        }
        _ => Err((NO_SUCH_METHOD, format!("there is no method called {method:?}"))),
    };
    Some(reply(id, result))
}

fn reply(id: Value, result: Result<Value, (i32, String)>) -> Value {
    match result {
        Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        Err((code, message)) => json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}),
    }
}

fn definition(Definition { name, description, schema, is_read_only }: Definition) -> Value {
    json!({"name": name, "description": description, "inputSchema": schema, "annotations": {"readOnlyHint": is_read_only}})
}

fn outcome(Outcome { text, images, is_error }: Outcome) -> Value {
    let text = (!text.is_empty()).then(|| json!({"type": "text", "text": text}));
    let images = images.iter().map(|image| json!({"type": "image", "mimeType": image.mime_type, "data": image.data}));
    json!({"content": Value::from_iter(text.into_iter().chain(images)), "isError": is_error})
}
