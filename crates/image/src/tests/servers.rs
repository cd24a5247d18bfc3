use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::fixture::{Built, MANIFEST, PASSWORD, Stage};
use crate::digest::Digest;

/// [`PASSWORD`], by bcrypt.
const HTPASSWD: &str = "mira:$2b$04$eJKZNQteELcQwXkjnv0DfeBtmDIClRdA.8ejYmlen8SZcAeX6TvFy\n";

pub(super) fn basic() -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("mira:{PASSWORD}")))
}

/// The real one, `docker-registry`. Several on one stage share their images.
pub(super) struct Distribution {
    pub(super) host: String,
    child: Child,
}

impl Distribution {
    pub(super) fn start(stage: &Stage, adjust: impl Fn(&mut Value)) -> Self {
        // It does not tell which port it was given, so one is chosen, and another if that was taken meanwhile.
        for _ in 0..5 {
            let host = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
            let storage = json!({ "filesystem": { "rootdirectory": stage.path("registry") } });
            let mut config = json!({ "version": "0.1", "storage": storage, "http": { "addr": host } });
            adjust(&mut config);
            let (config, log) = (stage.write("registry.yml", config.to_string()), stage.path(&format!("{host}.log")));
            let file = File::create(&log).unwrap();
            let mut command = Command::new("docker-registry");
            command.arg("serve").arg(config).stdout(file.try_clone().unwrap()).stderr(file);
            let mut registry = Self { host, child: command.spawn().expect("docker-registry is installed") };
            while registry.child.try_wait().unwrap().is_none() {
                if fs::read_to_string(&log).unwrap().contains("listening on") {
                    return registry;
                }
                thread::sleep(Duration::from_millis(10));
            }
        }
        panic!("docker-registry did not start");
    }

    pub(super) fn with_password(stage: &Stage) -> Self {
        let path = stage.write("htpasswd", HTPASSWD);
        Self::start(stage, |config| config["auth"] = json!({ "htpasswd": { "realm": "test", "path": path } }))
    }

    pub(super) fn push(&self, tag: &str, image: &Built) {
        for blob in image.layers.iter().chain([&image.config]) {
            let begun = agent().post(format!("http://{}/v2/acme/app/blobs/uploads/", self.host)).send_empty().unwrap();
            let location = begun.headers()["location"].to_str().unwrap();
            agent().put(format!("{location}&digest={}", Digest::of(blob))).send(blob).unwrap();
        }
        self.push_document(tag, MANIFEST, &image.manifest());
    }

    pub(super) fn push_document(&self, tag: &str, media_type: &str, bytes: &[u8]) {
        let url = format!("http://{}/v2/acme/app/manifests/{tag}", self.host);
        agent().put(url).content_type(media_type).send(bytes).unwrap();
    }
}

impl Drop for Distribution {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn agent() -> ureq::Agent {
    ureq::Agent::config_builder().proxy(None).build().new_agent()
}

#[derive(Clone, Debug)]
pub(super) struct Asked {
    pub(super) method: String,
    pub(super) target: String,
    pub(super) headers: BTreeMap<String, String>,
    pub(super) body: String,
}

impl Asked {
    pub(super) fn authorization(&self) -> Option<&str> {
        self.headers.get("authorization").map(String::as_str)
    }

    pub(super) fn is_for(&self, blob: &[u8]) -> bool {
        self.target.ends_with(Digest::of(blob).hex())
    }
}

/// A server that a test scripts, for what the real registry will not do.
pub(super) struct Scripted {
    pub(super) host: String,
    asked: Arc<Mutex<Vec<Asked>>>,
}

impl Scripted {
    pub(super) fn new(answer: impl Fn(&Asked) -> Vec<u8> + Send + Sync + 'static) -> Self {
        Self::raw(move |asked, mut stream| drop(stream.write_all(&answer(asked))))
    }

    pub(super) fn raw(serve: impl Fn(&Asked, TcpStream) + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { host: listener.local_addr().unwrap().to_string(), asked: Arc::default() };
        let (log, serve) = (server.asked.clone(), Arc::new(serve));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (log, serve) = (log.clone(), serve.clone());
                thread::spawn(move || {
                    let asked = read_request(&stream)?;
                    log.lock().unwrap().push(asked.clone());
                    serve(&asked, stream);
                    Some(())
                });
            }
        });
        server
    }

    pub(super) fn asked(&self) -> Vec<Asked> {
        self.asked.lock().unwrap().clone()
    }

    pub(super) fn reference(&self) -> String {
        format!("{}/acme/app:v1", self.host)
    }
}

/// None for anything but plain HTTP.
fn read_request(stream: &TcpStream) -> Option<Asked> {
    let mut reader = BufReader::new(stream);
    reader.fill_buf().ok()?.first().filter(|byte| byte.is_ascii_uppercase())?;
    let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let mut words = head.first()?.split(' ').map(String::from);
    let headers = head.iter().filter_map(|line| line.split_once(": "));
    let headers: BTreeMap<_, _> = headers.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
    let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
    let body = std::io::read_to_string(reader.take(length)).ok()?;
    Some(Asked { method: words.next()?, target: words.next()?, headers, body })
}

pub(super) fn reply(status: u16, header: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    let (body, end) = (body.as_ref(), if header.is_empty() { "" } else { "\r\n" });
    let head =
        format!("HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}\r\n{header}{end}\r\n", body.len());
    [head.as_bytes(), body].concat()
}

/// What an honest registry answers.
pub(super) fn serve(image: &Built, asked: &Asked) -> Vec<u8> {
    reply(200, "", image.blobs().into_iter().find(|blob| asked.is_for(blob)).unwrap_or_else(|| image.manifest()))
}
