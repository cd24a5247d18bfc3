//! What differs between the three kinds of server.

use serde_json::{Value, json};

use super::Question;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Provider {
    Anthropic,
    /// And every server that speaks its chat completions.
    OpenAi,
    Gemini,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

impl Provider {
    pub(super) const ALL: [Self; 3] = [Self::Anthropic, Self::OpenAi, Self::Gemini];

    /// With the name that it knows the model by.
    pub(super) fn of(written: &str) -> Option<(Self, &str)> {
        let prefixes = Self::ALL.map(|provider| (provider.name(), provider));
        for (prefix, provider) in prefixes.into_iter().chain([("google", Self::Gemini)]) {
            if let Some(name) = written.strip_prefix(prefix).and_then(|rest| rest.strip_prefix(['/', ':'])) {
                return Some((provider, name));
            }
        }
        let is_openais = ["gpt-", "o1", "o3", "o4"].iter().any(|start| written.starts_with(start));
        let provider = match () {
            () if written.starts_with("claude") => Self::Anthropic,
            () if written.starts_with("gemini") => Self::Gemini,
            () if is_openais || Self::OpenAi.own_server().is_some() => Self::OpenAi,
            () => return None,
        };
        Some((provider, written))
    }

    pub(super) fn name(self) -> &'static str {
        ["anthropic", "openai", "gemini"][self as usize]
    }

    pub(super) fn usual_model(self) -> &'static str {
        ["claude-sonnet-4-5", "gpt-5-mini", "gemini-2.5-flash"][self as usize]
    }

    pub(super) fn key_variable(self) -> &'static str {
        ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"][self as usize]
    }

    /// As the provider's own SDK reads it.
    pub(super) fn url_variable(self) -> &'static str {
        ["ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "GOOGLE_GEMINI_BASE_URL"][self as usize]
    }

    pub(super) fn key(self) -> Option<String> {
        variable(self.key_variable())
    }

    pub(super) fn own_server(self) -> Option<String> {
        variable(self.url_variable())
    }

    pub(super) fn url(self, model: &str) -> String {
        let usual =
            ["https://api.anthropic.com", "https://api.openai.com/v1", "https://generativelanguage.googleapis.com"];
        let base = self.own_server().unwrap_or_else(|| usual[self as usize].to_owned());
        let base = base.trim_end_matches('/');
        match self {
            Self::Anthropic => format!("{base}/v1/messages"),
            Self::OpenAi => format!("{base}/chat/completions"),
            Self::Gemini => {
                let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
                let spell = |byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") };
                let model = String::from_iter(model.trim_start_matches("models/").bytes().map(spell));
                format!("{base}/v1beta/models/{model}:generateContent")
            }
        }
    }

    pub(super) fn headers(self, key: Option<&str>) -> Vec<(&'static str, String)> {
        let credential = key.map(|key| match self {
            Self::Anthropic => ("x-api-key", key.to_owned()),
            Self::OpenAi => ("authorization", format!("Bearer {key}")),
            Self::Gemini => ("x-goog-api-key", key.to_owned()),
        });
        let version = (self == Self::Anthropic).then(|| ("anthropic-version", "2023-06-01".to_owned()));
        credential.into_iter().chain(version).collect()
    }

    /// The options make answers steadier, and some models refuse them.
    pub(super) fn body(self, model: &str, question: &Question<'_>, has_options: bool) -> Value {
        let Question { instructions, text, schema, max_tokens } = question;
        let user = json!({"role": "user", "content": text});
        let (mut body, options) = match self {
            Self::Anthropic => (
                json!({"model": model, "max_tokens": max_tokens, "system": instructions, "messages": [user]}),
                json!({"temperature": 0}),
            ),
            Self::OpenAi => {
                let format = match schema {
                    Some(schema) => json!({"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}),
                    None => json!({"type": "json_object"}),
                };
                (
                    json!({"model": model, "messages": [{"role": "system", "content": instructions}, user]}),
                    json!({"temperature": 0, "max_completion_tokens": max_tokens, "response_format": format}),
                )
            }
            Self::Gemini => (
                json!({
                    "systemInstruction": {"parts": [{"text": instructions}]},
                    "contents": [{"role": "user", "parts": [{"text": text}]}],
                }),
                json!({"generationConfig": {"temperature": 0, "responseMimeType": "application/json"}}),
            ),
        };
        if let (Some(body), Value::Object(options), true) = (body.as_object_mut(), options, has_options) {
            body.extend(options);
        }
        body
    }

    pub(super) fn text(self, answer: &Value) -> Result<String, String> {
        match self.spoken(answer) {
            (_, true) => Err("it was cut off at its limit of tokens".into()),
            (text, false) => text.ok_or_else(|| "the response holds no text".into()),
        }
    }

    /// With whether it was cut off.
    pub(super) fn spoken(self, answer: &Value) -> (Option<String>, bool) {
        let joined = |parts: &Value| {
            let spoken = parts.as_array()?.iter().filter(|part| part["thought"] != true);
            Some(spoken.filter_map(|part| part["text"].as_str()).collect())
        };
        let (text, stop): (Option<String>, _) = match self {
            Self::Anthropic => (joined(&answer["content"]), &answer["stop_reason"]),
            Self::OpenAi => {
                let (choice, content) = (&answer["choices"][0], &answer["choices"][0]["message"]["content"]);
                (content.as_str().map(String::from).or_else(|| joined(content)), &choice["finish_reason"])
            }
            Self::Gemini => {
                let candidate = &answer["candidates"][0];
                (joined(&candidate["content"]["parts"]), &candidate["finishReason"])
            }
        };
        (text, matches!(stop.as_str(), Some("max_tokens" | "length" | "MAX_TOKENS")))
    }
}
