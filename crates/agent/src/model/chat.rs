//! A conversation in which the model may call tools, as each of the three kinds of server spells it.

use serde_json::{Value, json};

use super::provider::Provider;
use crate::tools::{Definition, Image, Outcome};

/// Anthropic needs a figure.
const MAX_TOKENS: u32 = 8192;

#[derive(Clone)]
pub(crate) struct Chat {
    pub(crate) instructions: String,
    pub(crate) tools: Vec<Definition>,
    pub(crate) messages: Vec<Message>,
}

#[derive(Clone)]
pub(crate) enum Message {
    User(String),
    /// As the server wrote it. Some refuse to go on without the signatures of their own reasoning.
    Model(Value),
    Results(Vec<(ToolCall, Outcome)>),
}

#[derive(Clone)]
pub(crate) struct ToolCall {
    /// Gemini may give none.
    id: Value,
    pub(crate) name: String,
    /// The error is for the model to read.
    pub(crate) arguments: Result<Value, String>,
}

pub(crate) struct Reply {
    pub(crate) text: String,
    pub(crate) calls: Vec<ToolCall>,
    pub(crate) message: Message,
    /// It ran into its limit of tokens, so its last call may be half of one.
    pub(crate) is_cut: bool,
}

impl Provider {
    pub(super) fn chat_body(self, model: &str, Chat { instructions, tools, messages }: &Chat) -> Value {
        let messages = messages.iter().flat_map(|message| self.spell(message));
        let define = |key: &str| {
            let one = |tool: &Definition| json!({"name": tool.name, "description": tool.description, key: tool.schema});
            Vec::from_iter(tools.iter().map(one))
        };
        let (mut body, definitions) = match self {
            Self::Anthropic => (
                json!({"model": model, "max_tokens": MAX_TOKENS, "system": instructions, "messages": Value::from_iter(messages)}),
                define("input_schema").into(),
            ),
            Self::OpenAi => {
                let all = [json!({"role": "system", "content": instructions})].into_iter().chain(messages);
                let functions = define("parameters").into_iter().map(|it| json!({"type": "function", "function": it}));
                (json!({"model": model, "messages": Value::from_iter(all)}), functions.collect())
            }
            Self::Gemini => (
                json!({"systemInstruction": {"parts": [{"text": instructions}]}, "contents": Value::from_iter(messages)}),
                json!([{"functionDeclarations": define("parametersJsonSchema")}]),
            ),
        };
        if !tools.is_empty() {
            body["tools"] = definitions;
        }
        body
    }

    fn spell(self, message: &Message) -> Vec<Value> {
        let results = match (message, self) {
            (Message::Model(message), _) => return vec![message.clone()],
            (Message::User(text), Self::Gemini) => return vec![json!({"role": "user", "parts": [{"text": text}]})],
            (Message::User(text), _) => return vec![json!({"role": "user", "content": text})],
            (Message::Results(results), _) => results,
        };
        let pictures = |outcome: &Outcome| Vec::from_iter(outcome.images.iter().map(|image| self.picture(image)));
        let all_pictures = results.iter().flat_map(|(_, outcome)| pictures(outcome));
        match self {
            Self::Anthropic => {
                let block = |(call, outcome): &(ToolCall, Outcome)| {
                    let text = (!outcome.text.trim().is_empty()).then(|| json!({"type": "text", "text": outcome.text}));
                    let content = Value::from_iter(text.into_iter().chain(pictures(outcome)));
                    json!({"type": "tool_result", "tool_use_id": call.id, "is_error": outcome.is_error, "content": content})
                };
                vec![json!({"role": "user", "content": Value::from_iter(results.iter().map(block))})]
            }
            // There, a tool's message can have only text.
            Self::OpenAi => {
                let one = |(call, outcome): &(ToolCall, Outcome)| json!({"role": "tool", "tool_call_id": call.id, "content": outcome.text});
                let shown = Some(Vec::from_iter(all_pictures)).filter(|all| !all.is_empty());
                results.iter().map(one).chain(shown.map(|all| json!({"role": "user", "content": all}))).collect()
            }
            Self::Gemini => {
                let part = |(call, outcome): &(ToolCall, Outcome)| {
                    let key = if outcome.is_error { "error" } else { "output" };
                    let mut answer = json!({"name": call.name, "response": {key: outcome.text}});
                    if !call.id.is_null() {
                        answer["id"] = call.id.clone();
                    }
                    json!({"functionResponse": answer})
                };
                vec![json!({"role": "user", "parts": Value::from_iter(results.iter().map(part).chain(all_pictures))})]
            }
        }
    }

    fn picture(self, Image { mime_type, data }: &Image) -> Value {
        match self {
            Self::Anthropic => {
                json!({"type": "image", "source": {"type": "base64", "media_type": mime_type, "data": data}})
            }
            Self::OpenAi => {
                json!({"type": "image_url", "image_url": {"url": format!("data:{mime_type};base64,{data}")}})
            }
            Self::Gemini => json!({"inlineData": {"mimeType": mime_type, "data": data}}),
        }
    }

    pub(super) fn reply(self, answer: &Value) -> Result<Reply, String> {
        let call = |id: &Value, name: &Value, arguments: &Value| ToolCall {
            id: id.clone(),
            name: name.as_str().unwrap_or_default().into(),
            arguments: match arguments.as_str().map(str::trim) {
                Some("") => Ok(Value::Null),
                Some(text) => {
                    serde_json::from_str(text).map_err(|error| format!("the arguments are not JSON: {error}"))
                }
                None => Ok(arguments.clone()),
            },
        };
        let each = |list: &Value| list.as_array().cloned().unwrap_or_default().into_iter();
        let (message, calls): (_, Vec<_>) = match self {
            Self::Anthropic => {
                let uses = each(&answer["content"]).filter(|block| block["type"] == "tool_use");
                let calls = uses.map(|block| call(&block["id"], &block["name"], &block["input"]));
                (json!({"role": "assistant", "content": answer["content"]}), calls.collect())
            }
            Self::OpenAi => {
                let mut message = answer["choices"][0]["message"].as_object().cloned().unwrap_or_default();
                message.retain(|name, value| name == "content" || !value.is_null());
                message.insert("role".into(), "assistant".into());
                let message = Value::from(message);
                let one = |it: Value| call(&it["id"], &it["function"]["name"], &it["function"]["arguments"]);
                let calls = each(&message["tool_calls"]).map(one).collect();
                (message, calls)
            }
            Self::Gemini => {
                let parts = &answer["candidates"][0]["content"]["parts"];
                let uses = each(parts).filter_map(|part| part.get("functionCall").cloned());
                let calls = uses.map(|it| call(&it["id"], &it["name"], &it["args"]));
                (json!({"role": "model", "parts": parts}), calls.collect())
            }
        };
        let (text, is_cut) = self.spoken(answer);
        if text.is_none() && calls.is_empty() && !is_cut {
            return Err("the response holds no text and no call".into());
        }
        Ok(Reply { text: text.unwrap_or_default(), calls, message: Message::Model(message), is_cut })
    }
}
