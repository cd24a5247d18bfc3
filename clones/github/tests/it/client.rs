use http::{HeaderMap, Request};
use serde_json::Value;
use soundstage_github::SERVICE;
use soundstage_kit::{Blueprint, Clock, Instance, SeedError, parse_document};

pub(crate) const NOW: &str = "2030-06-01T12:00:00Z";
pub(crate) const WEBAPP: &str = "/repos/acme/webapp";

/// A clone, and the headers of one caller.
#[derive(Clone)]
pub(crate) struct Client {
    pub(crate) instance: Instance,
    headers: HeaderMap,
}

#[derive(Debug)]
pub(crate) struct Answer {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Value,
    pub(crate) operation: Option<String>,
}

pub(crate) fn blueprint(yaml: &str) -> Result<Blueprint, SeedError> {
    Blueprint::from_value(SERVICE, parse_document(yaml)?)
}

impl Client {
    pub(crate) fn start(blueprint: &Blueprint) -> Self {
        let client = Self { instance: blueprint.start(Clock::fixed(NOW.parse().unwrap())), headers: HeaderMap::new() };
        client.with("user-agent", "tests").signed_in(SERVICE.credentials()[0].1)
    }

    pub(crate) fn named(seed: &str) -> Self {
        Self::start(&Blueprint::named(SERVICE, seed).unwrap())
    }

    pub(crate) fn small_project() -> Self {
        Self::named("small-project")
    }

    pub(crate) fn seeded(yaml: &str) -> Self {
        Self::start(&blueprint(yaml).unwrap())
    }

    pub(crate) fn with(&self, name: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.insert(name, value.parse().unwrap());
        client
    }

    pub(crate) fn without(&self, name: &str) -> Self {
        let mut client = self.clone();
        client.headers.remove(name);
        client
    }

    pub(crate) fn signed_in(&self, token: &str) -> Self {
        self.with("authorization", &format!("Bearer {token}"))
    }

    pub(crate) fn admin(&self) -> Self {
        self.signed_in("ghp_mira_admin")
    }

    pub(crate) fn outsider(&self) -> Self {
        self.signed_in("ghp_otto_outsider")
    }

    pub(crate) fn anonymous(&self) -> Self {
        self.without("authorization")
    }

    /// Sends `METHOD target`. A `~` in the target stands for [`WEBAPP`].
    pub(crate) fn send(&self, line: &str, body: impl ToString) -> Answer {
        let (method, target) = line.split_once(' ').unwrap();
        let request = Request::builder().method(method).uri(target.replace('~', WEBAPP));
        let mut request = request.body(body.to_string().into()).unwrap();
        *request.headers_mut() = self.headers.clone();
        let host = request.uri().host().unwrap_or("api.github.com").to_owned();
        let reply = self.instance.handle(&host, request);
        let (head, body) = reply.response.into_parts();
        assert_eq!(reply.supported, head.status != 501);
        let body = serde_json::from_slice(&body).unwrap_or_else(|_| String::from_utf8_lossy(&body).into());
        Answer { status: head.status.as_u16(), headers: head.headers, body, operation: reply.operation }
    }

    #[track_caller]
    pub(crate) fn ok(&self, line: &str, body: impl ToString) -> Value {
        let answer = self.send(line, body);
        assert!((200..300).contains(&answer.status), "{line}: {answer:?}");
        answer.body
    }

    #[track_caller]
    pub(crate) fn get(&self, target: &str) -> Value {
        self.ok(&format!("GET {target}"), "")
    }

    /// Asserts that the request gets this status and changes nothing.
    #[track_caller]
    pub(crate) fn refused(&self, status: u16, line: &str, body: impl ToString) -> Value {
        let before = self.instance.history();
        let answer = self.send(line, body);
        assert_eq!(answer.status, status, "{line}: {answer:?}");
        assert!(self.instance.history() == before, "{line} changed the state");
        answer.body
    }
}

/// One field of each item of a list.
pub(crate) fn each(field: &str, list: &Value) -> Value {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}
