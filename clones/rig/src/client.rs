use std::collections::BTreeMap;

use http::{HeaderMap, Request};
use serde_json::Value;
use soundstage_kit::{Blueprint, Clock, Frame, Instance, Line, Receipt, Reply, SeedError, Service, parse_document};

/// Where each client's clock stands at first.
pub const NOW: &str = "2030-06-01T12:00:00Z";

/// A clone, and the headers of one caller.
#[derive(Clone)]
pub struct Client {
    pub instance: Instance,
    headers: HeaderMap,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    /// Text, unless it is JSON.
    pub body: Value,
    pub operation: Option<String>,
}

/// One attempt at a webhook.
#[derive(Debug)]
pub struct Sent {
    pub url: String,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
    pub text: String,
    pub body: Value,
}

pub struct Socket {
    instance: Instance,
    line: Line,
}

impl Client {
    pub fn of(instance: Instance) -> Self {
        Self { instance, headers: HeaderMap::new() }
    }

    pub fn start(blueprint: &Blueprint) -> Self {
        Self::of(blueprint.start(Clock::fixed(NOW.parse().unwrap())))
    }

    pub fn named(service: &'static dyn Service, seed: &str) -> Self {
        Self::start(&Blueprint::named(service, seed).unwrap())
    }

    pub fn seeded(service: &'static dyn Service, yaml: &str) -> Result<Self, SeedError> {
        Ok(Self::start(&Blueprint::from_value(service, parse_document(yaml)?)?))
    }

    pub fn with(&self, name: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.insert(name, value.parse().unwrap());
        client
    }

    pub fn without(&self, name: &str) -> Self {
        let mut client = self.clone();
        client.headers.remove(name);
        client
    }

    pub fn signed_in(&self, token: &str) -> Self {
        self.with("authorization", &format!("Bearer {token}"))
    }

    /// The same caller, of another clone.
    pub fn at(&self, instance: Instance) -> Self {
        Self { instance, headers: self.headers.clone() }
    }

    pub(crate) fn ask(&self, line: &str, body: &str) -> Reply {
        let (method, target) = line.split_once(' ').unwrap();
        let mut request = Request::builder().method(method).uri(target).body(body.to_owned().into()).unwrap();
        *request.headers_mut() = self.headers.clone();
        let host = request.uri().host().unwrap_or(self.instance.service().home()).to_owned();
        let reply = self.instance.handle(&host, request);
        assert_eq!(reply.supported, reply.response.status() != 501, "{line} crashed the clone: {body:.2000}");
        reply
    }

    /// Sends `METHOD /path?query`, or `METHOD URL`. With `SPOIL` set, one that succeeds is also sent with each field wrong.
    #[track_caller]
    pub fn send(&self, line: &str, body: impl ToString) -> Answer {
        let (text, before) = (body.to_string(), std::env::var_os("SPOIL").map(|_| self.at(self.instance.fork())));
        let Reply { response, operation, .. } = self.ask(line, &text);
        if let Some((before, operation)) = before.zip(operation.as_ref()).filter(|_| response.status().is_success()) {
            before.spoil(operation, line, &text);
        }
        let (head, body) = response.into_parts();
        Answer { status: head.status.as_u16(), headers: head.headers, body: parsed(&body), operation }
    }

    #[track_caller]
    pub fn ok(&self, line: &str, body: impl ToString) -> Value {
        let answer = self.send(line, body);
        assert!((200..300).contains(&answer.status), "{line}: {answer:?}");
        answer.body
    }

    #[track_caller]
    pub fn get(&self, target: &str) -> Value {
        self.ok(&format!("GET {target}"), "")
    }

    /// Asserts that the request gets this status and changes nothing.
    #[track_caller]
    pub fn refused(&self, status: u16, line: &str, body: impl ToString) -> Value {
        let before = self.instance.history();
        let answer = self.send(line, body);
        assert_eq!(answer.status, status, "{line}: {answer:?}");
        assert!(self.instance.history() == before, "{line} changed the state");
        answer.body
    }

    /// Takes `+3d` or a date.
    pub fn turn_clock(&self, turn: &str) {
        let clock = self.instance.clock();
        clock.set(clock.setting().turned(turn.parse().unwrap()).unwrap());
        self.instance.catch_up().unwrap();
    }

    pub fn set_faults(&self, faults: &[&str]) {
        self.instance.set_faults(&Vec::from_iter(faults.iter().map(|fault| fault.parse().unwrap())));
    }

    /// Takes every webhook that is due, and answers each with this status.
    pub fn deliver(&self, status: u16) -> Vec<Sent> {
        self.deliver_with(|_| Receipt::Answered { status, headers: Vec::new(), body: String::new() })
    }

    pub fn deliver_with(&self, mut receive: impl FnMut(&Sent) -> Receipt) -> Vec<Sent> {
        let next = || {
            let due = self.instance.next_webhook().unwrap()?;
            let headers = due.signed.headers.into_iter().map(|(name, value)| (name.to_lowercase(), value)).collect();
            let text = String::from_utf8(due.signed.body.into()).unwrap();
            let sent = Sent { url: due.url, headers, body: parsed(text.as_bytes()), text };
            self.instance.report(due.id, receive(&sent)).unwrap();
            Some(sent)
        };
        std::iter::from_fn(next).collect()
    }

    /// None if the clone does not accept it.
    pub fn connect(&self, url: &str) -> Option<Socket> {
        let client = self.with("upgrade", "websocket").with("sec-websocket-key", "AAAAAAAAAAAAAAAAAAAAAA==");
        Some(Socket { instance: self.instance.clone(), line: client.ask(&format!("GET {url}"), "").line? })
    }
}

impl Socket {
    pub fn send(&self, message: impl ToString) {
        self.instance.tell(self.line.id, &message.to_string()).unwrap();
    }

    /// What has come since the last call. A closing is its code.
    pub fn received(&mut self) -> Vec<Value> {
        let read = |frame| match frame {
            Frame::Text(text) => parsed(text.as_bytes()),
            Frame::Close { code, .. } => code.into(),
        };
        std::iter::from_fn(|| self.line.frames.try_recv().ok()).map(read).collect()
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        self.instance.hang_up(self.line.id);
    }
}

fn parsed(body: &[u8]) -> Value {
    serde_json::from_slice(body).unwrap_or_else(|_| String::from_utf8_lossy(body).into())
}

/// One field of each item of a list.
#[track_caller]
pub fn each(field: &str, list: &Value) -> Value {
    list.as_array().unwrap_or_else(|| panic!("not a list: {list}")).iter().map(|item| item[field].clone()).collect()
}
