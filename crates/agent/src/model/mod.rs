//! A language model: one question and its answer, or the next step of a conversation.
//!
//! Keys and addresses come from our own environment alone. A scenario may be a stranger's, and chooses only the name.

mod chat;
mod provider;

use std::thread;
use std::time::Duration;

use serde_json::Value;
use soundstage_https::{host_of, proxy_for};
use ureq::http::Uri;

pub(crate) use self::chat::{Chat, Message, Reply, ToolCall};
use self::provider::Provider;

const ATTEMPTS: u32 = 4;
const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const TO_CONNECT: Duration = Duration::from_secs(20);
/// A model on a processor is slow.
const TO_ANSWER: Duration = Duration::from_secs(300);
const MAX_ANSWER_BYTES: u64 = 8 << 20;
const MAX_NAME: usize = 200;

#[derive(Clone, Debug, thiserror::Error)]
pub enum ModelError {
    #[error(
        "no model is set up; set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, or OPENAI_BASE_URL for a server of your own"
    )]
    NotSetUp,
    #[error("{0}")]
    Misconfigured(String),
    #[error("{model} gave no answer: {reason}")]
    Failed { model: String, reason: String },
}

pub struct Question<'a> {
    pub instructions: &'a str,
    pub text: &'a str,
    /// The answer is to be a JSON object. A server that can hold the model to this schema is asked to.
    pub schema: Option<&'a Value>,
    pub max_tokens: u32,
}

#[derive(Clone)]
pub struct Model {
    provider: Provider,
    name: String,
    url: Uri,
    key: Option<String>,
    http: ureq::Agent,
}

/// Why one attempt came to nothing.
enum Setback {
    /// Worth another try, perhaps after the time that the server names.
    Passing(String, Option<Duration>),
    /// The server may not know one of the optional parameters.
    BadRequest(String),
    Final(String),
}

impl Model {
    /// `PROVIDER/NAME`, a name that shows its provider, or with none, the usual model of a provider that is set up.
    pub fn choose(named: Option<&str>) -> Result<Self, ModelError> {
        let misconfigured = |reason: String| ModelError::Misconfigured(reason);
        let (provider, name) = match named.map(str::trim).filter(|name| !name.is_empty()) {
            Some(name) if name.len() > MAX_NAME || !name.bytes().all(|byte| byte.is_ascii_graphic()) => {
                return Err(misconfigured("a model's name is one word, such as `anthropic/claude-sonnet-4-5`".into()));
            }
            Some(name) => Provider::of(name).ok_or_else(|| {
                misconfigured(format!(
                    "cannot tell who serves `{name}`; write anthropic/NAME, openai/NAME or gemini/NAME, or set OPENAI_BASE_URL"
                ))
            })?,
            None => {
                let found = Provider::ALL.into_iter().find(|provider| provider.key().is_some());
                let provider = found.or(Provider::OpenAi.own_server().map(|_| Provider::OpenAi)).ok_or(ModelError::NotSetUp)?;
                (provider, provider.usual_model())
            }
        };
        let key = provider.key();
        if key.is_none() && provider.own_server().is_none() {
            let name = named.unwrap_or(name).trim();
            return Err(misconfigured(format!("`{name}` needs {}, which is not set", provider.key_variable())));
        }
        let url =
            provider.url(name).parse::<Uri>().ok().filter(|url| matches!(url.scheme_str(), Some("http" | "https")));
        let url =
            url.ok_or_else(|| misconfigured(format!("{} must be an http or https URL", provider.url_variable())))?;
        let http = soundstage_https::agent(TO_ANSWER).map_err(|error| misconfigured(error.to_string()))?;
        Ok(Self { provider, name: name.to_owned(), url, key, http })
    }

    /// As [`Self::choose`] takes it.
    pub fn name(&self) -> String {
        format!("{}/{}", self.provider.name(), self.name)
    }

    /// Blocks until there is an answer, or the retries are used up.
    pub fn ask(&self, question: &Question<'_>) -> Result<String, ModelError> {
        let body = |has_options| self.provider.body(&self.name, question, has_options);
        self.persist(true, body, |answer| self.provider.text(answer))
    }

    /// It blocks in the same way.
    pub(crate) fn converse(&self, chat: &Chat) -> Result<Reply, ModelError> {
        self.persist(false, |_| self.provider.chat_body(&self.name, chat), |answer| self.provider.reply(answer))
    }

    fn persist<T>(
        &self,
        mut has_options: bool,
        body: impl Fn(bool) -> Value,
        read: impl Fn(&Value) -> Result<T, String>,
    ) -> Result<T, ModelError> {
        let mut attempt = 1;
        let reason = loop {
            match self.try_once(&body(has_options)).and_then(|answer| read(&answer).map_err(Setback::Final)) {
                Ok(read) => return Ok(read),
                Err(Setback::BadRequest(_)) if has_options => has_options = false,
                Err(Setback::Passing(_, wait)) if attempt < ATTEMPTS => {
                    thread::sleep(wait.unwrap_or(FIRST_WAIT * (1 << (attempt - 1))).min(LONGEST_WAIT));
                    attempt += 1;
                }
                Err(Setback::Passing(reason, _)) => break format!("{reason}, in {ATTEMPTS} attempts"),
                Err(Setback::BadRequest(reason) | Setback::Final(reason)) => break reason,
            }
        };
        Err(ModelError::Failed { model: self.name(), reason })
    }

    fn try_once(&self, body: &Value) -> Result<Value, Setback> {
        let host = host_of(&self.url);
        let proxy = proxy_for(&self.url).map_err(|error| Setback::Final(error.to_string()))?;
        let config = self.http.post(&self.url).config().proxy(proxy).timeout_connect(Some(TO_CONNECT));
        let mut request = config.timeout_global(Some(TO_ANSWER)).build().content_type("application/json");
        for (name, value) in self.provider.headers(self.key.as_deref()) {
            request = request.header(name, value);
        }
        let unreachable = |error| match error {
            ureq::Error::Timeout(ureq::Timeout::Connect) => {
                Setback::Passing(format!("cannot reach {host} in time"), None)
            }
            ureq::Error::Timeout(_) => Setback::Final(format!("{host} took more than {TO_ANSWER:?}")),
            ureq::Error::Http(_) => Setback::Final(format!("{} cannot go in a header", self.provider.key_variable())),
            error => Setback::Passing(format!("cannot reach {host}: {error}"), None),
        };
        let mut response = request.send(body.to_string()).map_err(unreachable)?;
        let wait = response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
        let body = response.body_mut().with_config().limit(MAX_ANSWER_BYTES).read_to_vec().map_err(unreachable)?;
        let document: Value = serde_json::from_slice(&body).unwrap_or_default();

        let status = response.status().as_u16();
        let complaint = || {
            let message = document["error"]["message"].as_str().or(document["error"].as_str()).unwrap_or_default();
            // Some servers quote the key that they refuse.
            let message = self.key.as_ref().map_or(message.to_owned(), |key| message.replace(key, "…"));
            let message = String::from_iter(message.chars().take(300));
            format!("{host} answered {status}{}{message}", if message.is_empty() { "" } else { ": " })
        };
        match status {
            200 => Ok(document),
            400 | 422 => Err(Setback::BadRequest(complaint())),
            408 | 409 | 429 | 500.. => Err(Setback::Passing(complaint(), wait.map(Duration::from_secs))),
            _ => Err(Setback::Final(complaint())),
        }
    }
}

/// The JSON object in an answer, which may have a fence or prose around it. With two, it is unclear which is meant.
pub fn only_object(answer: &str) -> Option<Value> {
    let answer = answer
        .trim_start()
        .strip_prefix("<think>")
        .and_then(|rest| rest.split_once("</think>"))
        .map_or(answer, |(_, rest)| rest);
    let from = &answer[answer.find('{')?..];
    let mut values = serde_json::Deserializer::from_str(from).into_iter::<Value>();
    let object = values.next()?.ok()?;
    (!from[values.byte_offset()..].contains('{')).then_some(object)
}
