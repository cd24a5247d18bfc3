use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixListener;
use std::thread;
use std::time::Duration;

use rustix::fs::{Mode, chmod};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};
use soundstage_engine::{Endpoint, Engine, Error, Progress};
use tempfile::{TempDir, tempdir};

use crate::fixture::{login, with_path};

const CHUNKED: &str = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";

fn listen() -> (TempDir, UnixListener, Endpoint) {
    let folder = tempdir().unwrap();
    let path = folder.path().join("socket");
    (folder, UnixListener::bind(&path).unwrap(), Endpoint::parse(&format!("unix://{}", path.display())).unwrap())
}

/// An engine of this API version, which answers a path as it is told to.
fn playing(
    version: &'static str,
    answer: impl Fn(&str) -> String + Send + 'static,
) -> (TempDir, Result<Engine, Error>) {
    let (folder, listener, endpoint) = listen();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let _ = match head[0].split(' ').nth(1).unwrap() {
                "/_ping" => write!(stream, "HTTP/1.1 200 OK\r\nApi-Version: {version}\r\n\r\n"),
                path => stream.write_all(answer(path).as_bytes()),
            };
        }
    });
    (folder, Engine::connect(&endpoint))
}

fn answering(response: String) -> (TempDir, Engine) {
    let (folder, engine) = playing("1.41", move |_| response.clone());
    (folder, engine.unwrap())
}

fn ok(body: &str) -> String {
    format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

#[test]
fn the_version_is_one_that_the_engine_speaks() {
    let answer = |path: &str| ok(&format!(r#"{{"MinAPIVersion": "1.60", "path": "{path}"}}"#));
    for (newest, used) in [("1.41", "/v1.41/x"), ("1.52", "/v1.44/x"), ("1.100", "/v1.60/x")] {
        let (_folder, engine) = playing(newest, answer);
        assert_eq!(engine.unwrap().get("/x").unwrap()["path"], used);
    }
    assert!(playing("1.40", answer).1.unwrap_err().hint().unwrap().contains("20.10"));
    assert!(playing("", answer).1.unwrap_err().to_string().ends_with("it is not a Docker engine"));
}

#[test]
fn an_engine_that_is_silent_forbidden_stopped_or_absent_is_called_that() {
    if with_path(String::new) {
        let (folder, listener, endpoint) = listen();
        let failure = || Engine::connect_within(&endpoint, Duration::from_secs(2)).unwrap_err().to_string();
        assert!(failure().ends_with("it does not answer"));
        let none = CapabilitySet::empty();
        set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none }).unwrap();
        let set_mode = |mode| chmod(folder.path().join("socket"), Mode::from_raw_mode(mode)).unwrap();
        set_mode(0);
        assert!(failure().ends_with("permission denied"));
        set_mode(0o600);
        drop(listener);
        assert!(failure().ends_with("it is not running"));
        drop(folder);
        assert!(failure().ends_with("it is not installed"));
    }
}

#[test]
fn a_download_that_is_cut_short_is_an_error() {
    for body in ["2\r\nab\r\n", "2\r\na"] {
        let (_folder, engine) = answering(format!("{CHUNKED}{body}"));
        assert!(std::io::read_to_string(engine.download("x", "/").unwrap()).is_err());
    }
}

#[test]
fn endless_answers_are_refused() {
    let long_head = format!("HTTP/1.1 200 OK\r\nX: {}\r\n\r\n", "x".repeat(1 << 20));
    for response in [long_head, ok(&" ".repeat(33 << 20))] {
        assert!(answering(response).1.get("/x").unwrap_err().to_string().ends_with("too long"));
    }
    assert!(
        answering(ok(&" ".repeat(2 << 20)))
            .1
            .pull("x", None, &mut |_| {})
            .unwrap_err()
            .to_string()
            .ends_with("too long")
    );
}

#[test]
fn nothing_unprintable_or_secret_is_shown_and_no_path_adds_a_header() {
    let (_folder, engine) = answering("HTTP/1.1 500 Oops\r\n\r\n{\"message\": \"a\\u001b[2J\\nb\"}".into());
    assert_eq!(engine.get("/x").unwrap_err().to_string(), "Docker says: a\u{fffd}[2J b");
    assert!(engine.get("/x HTTP/1.1\r\nX: y").unwrap_err().to_string().ends_with("the path is not escaped"));
    assert!(!format!("{:?}", login("made-up")).contains("made-up"));
}

#[test]
fn a_pull_adds_up_its_layers_and_can_fail_after_it_began() {
    let messages = r#"{"status": "Downloading", "id": "a", "progressDetail": {"current": 1, "total": 10}}
        {"status": "Downloading", "id": "b", "progressDetail": {"current": 2, "total": 20}}
        {"status": "Download complete", "id": "a"}
        {"errorDetail": {"message": "no space left"}}"#;
    let mut last = None;
    let error = answering(ok(messages)).1.pull("x", None, &mut |progress| last = Some(progress)).unwrap_err();
    assert_eq!(last, Some(Progress { step: "Download complete".into(), done: 12, total: Some(30) }));
    assert_eq!(error.message(), Some("no space left"));
}
