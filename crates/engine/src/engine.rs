//! Requests to one engine, in a version of the API that it speaks.

use std::io::{self, BufReader, BufWriter, Read, Write};
use std::time::Duration;

use serde_json::Value;

use crate::http::{self, Chunks, malformed};
use crate::transport::{Connection, diagnose};
use crate::{During, Endpoint, Error, escape, printable};

/// The API of Engine 20.10.
const OLDEST: Version = (1, 41);
/// The newest that we ask for by choice. Engine 29 refuses older ones.
const PREFERRED: Version = (1, 44);
/// Engines up to this API are known to speak [`PREFERRED`].
const NEWEST_KNOWN: Version = (1, 52);

const TIME_TO_CONNECT: Duration = Duration::from_secs(20);
const TIME_TO_ANSWER: Duration = Duration::from_secs(300);
const MAX_ANSWER: u64 = 32 << 20;
const MAX_REFUSAL: u64 = 64 << 10;
const BUFFER: usize = 64 << 10;

type Version = (u32, u32);
pub(crate) type Response = http::Response<BufReader<Connection>>;

pub(crate) enum Body<'a> {
    None,
    Json(&'a Value),
    Tar(&'a mut dyn FnMut(&mut dyn Write) -> io::Result<()>),
}

pub(crate) struct Request<'a> {
    pub(crate) method: &'static str,
    pub(crate) path: &'a str,
    pub(crate) headers: &'a [(&'static str, &'a str)],
    pub(crate) body: Body<'a>,
    /// How long the engine may be silent.
    pub(crate) patience: Option<Duration>,
}

impl<'a> Request<'a> {
    pub(crate) fn new(method: &'static str, path: &'a str) -> Self {
        Self { method, path, headers: &[], body: Body::None, patience: Some(TIME_TO_ANSWER) }
    }
}

#[derive(Clone, Debug)]
pub struct Engine {
    endpoint: Endpoint,
    /// Such as `/v1.41`.
    prefix: String,
    time_to_connect: Duration,
}

impl Engine {
    pub fn connect(endpoint: &Endpoint) -> Result<Self, Error> {
        Self::connect_within(endpoint, TIME_TO_CONNECT)
    }

    pub fn connect_within(endpoint: &Endpoint, patience: Duration) -> Result<Self, Error> {
        let mut engine = Self { endpoint: endpoint.clone(), prefix: String::new(), time_to_connect: patience };
        let ask = |path| match engine.send(Request { patience: Some(patience), ..Request::new("GET", path) }) {
            Err(Error::Step { source, .. }) => Err(diagnose(endpoint, &source)),
            Err(Error::Refused { message, .. }) => Err(diagnose(endpoint, &io::Error::other(message))),
            outcome => outcome,
        };
        let newest = ask("/_ping")?.header("api-version").and_then(version);
        let (major, minor) = match newest.ok_or_else(|| diagnose(endpoint, &malformed("it is not a Docker engine")))? {
            (major, minor) if (major, minor) < OLDEST => {
                let (endpoint, cause) = (endpoint.to_string(), format!("its API, {major}.{minor}, is too old"));
                return Err(Error::Unreachable { endpoint, cause, remedy: "Upgrade to Docker Engine 20.10 or later" });
            }
            newest if newest <= NEWEST_KNOWN => newest.min(PREFERRED),
            // This is asked only now since it is slow: the engine runs other programs to answer it.
            _ => {
                json(ask("/version")?)?["MinAPIVersion"].as_str().and_then(version).unwrap_or(PREFERRED).max(PREFERRED)
            }
        };
        engine.prefix = format!("/v{major}.{minor}");
        Ok(engine)
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    /// `path` is such as `/containers/x/json`. Here and in [`Self::post`], an empty answer is null.
    pub fn get(&self, path: &str) -> Result<Value, Error> {
        json(self.send(Request::new("GET", path))?)
    }

    /// Gives up after five silent minutes, except on a container's `wait`.
    pub fn post(&self, path: &str, body: Option<&Value>) -> Result<Value, Error> {
        let is_wait = path.split('?').next().is_some_and(|path| path.ends_with("/wait"));
        let (body, patience) = (body.map_or(Body::None, Body::Json), (!is_wait).then_some(TIME_TO_ANSWER));
        json(self.send(Request { body, patience, ..Request::new("POST", path) })?)
    }

    pub fn delete(&self, path: &str) -> Result<(), Error> {
        json(self.send(Request::new("DELETE", path))?).map(drop)
    }

    /// Unpacks a tar into a container's folder, with the owners that the tar gives.
    pub fn upload(
        &self,
        container: &str,
        folder: &str,
        write_tar: &mut dyn FnMut(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        let path = format!("/containers/{}/archive?path={}", escape(container), escape(folder));
        self.send(Request { body: Body::Tar(write_tar), ..Request::new("PUT", &path) }).map(drop)
    }

    /// A tar of a container's file or folder. Reading it fails if it is cut short.
    pub fn download(&self, container: &str, path: &str) -> Result<Box<dyn Read + Send>, Error> {
        let path = format!("/containers/{}/archive?path={}", escape(container), escape(path));
        Ok(Box::new(self.send(Request::new("GET", &path))?))
    }

    pub(crate) fn send(&self, request: Request<'_>) -> Result<Response, Error> {
        let step = format!("ask Docker for {}", request.path.split('?').next().unwrap_or_default());
        if !request.path.starts_with('/') || !request.path.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "the path is not escaped")).during(step);
        }
        let connection = Connection::open(&self.endpoint, self.time_to_connect)?;
        let (socket, patience) = (&connection.socket, request.patience);
        socket.set_read_timeout(patience).and_then(|()| socket.set_write_timeout(patience)).during(&step)?;
        let mut chunks = Chunks { stream: socket, is_broken: false };
        let sent = self.transmit(request, &mut chunks);
        // An engine that refuses a request hangs up before the end of it, and its answer says why.
        let sent = if chunks.is_broken { sent } else { Ok(sent.during("make the archive for Docker")?) };
        let mut response = Response::receive(BufReader::with_capacity(BUFFER, connection)).during(&step)?;
        if matches!(response.status, 101 | 200..300 | 304) {
            // After 200, a stream of messages may yet say why.
            let has_more_to_say = response.header("transfer-encoding").is_some();
            return if has_more_to_say { Ok(response) } else { sent.map(|()| response).during(step) };
        }
        let (status, text) = (response.status, response.whole(MAX_REFUSAL).unwrap_or_default());
        let parsed: Value = serde_json::from_slice(&text).unwrap_or_default();
        let message = printable(parsed["message"].as_str().unwrap_or(&String::from_utf8_lossy(&text)));
        Err(Error::Refused { status, message: if message.is_empty() { format!("status {status}") } else { message } })
    }

    fn transmit(&self, request: Request<'_>, chunks: &mut Chunks<impl Write>) -> io::Result<()> {
        let Request { method, path, headers, body, .. } = request;
        let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let sized =
            |text: String| format!("Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{text}", text.len());
        let rest = match &body {
            Body::None if method == "POST" => "Content-Length: 0\r\n\r\n".into(),
            Body::None => "\r\n".into(),
            Body::Json(value) => sized(value.to_string()),
            Body::Tar(_) => "Content-Type: application/x-tar\r\nTransfer-Encoding: chunked\r\n\r\n".into(),
        };
        let head = format!("{method} {}{path} HTTP/1.1\r\nHost: docker\r\n{headers}{rest}", self.prefix);
        chunks.stream.write_all(head.as_bytes()).inspect_err(|_| chunks.is_broken = true)?;
        let Body::Tar(write_tar) = body else { return Ok(()) };
        let mut buffered = BufWriter::with_capacity(BUFFER, &mut *chunks);
        let written = write_tar(&mut buffered).and_then(|()| buffered.flush());
        // Dropping it would send the rest of a failed archive, which may end as a whole one does.
        drop(buffered.into_parts());
        written.and_then(|()| chunks.send(&[]))
    }
}

fn json(mut response: Response) -> Result<Value, Error> {
    let body = response.whole(MAX_ANSWER).during("read Docker's answer")?;
    if body.trim_ascii().is_empty() {
        Ok(Value::Null)
    } else {
        serde_json::from_slice(&body).during("read Docker's answer")
    }
}

fn version(text: &str) -> Option<Version> {
    let (major, minor) = text.split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}
