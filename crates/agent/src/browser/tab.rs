//! The tab that is in front, for the length of one call.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use soundstage_sandbox::{Error, Sandbox};
use tokio::time::{Instant, timeout, timeout_at};

use super::fetch;
use super::socket::Socket;
use crate::apps::App;
use crate::invalid;

const PAGE: &str = include_str!("page.js");
/// How long after an action a new page may begin to load, and still count as its effect.
const TO_REACT: Duration = Duration::from_millis(400);
/// After this long, a page is used as far as it has come.
const TO_LOAD: Duration = Duration::from_secs(20);
const TO_ANSWER: Duration = Duration::from_secs(5);
const MAX_NOTES: usize = 10;
/// In pixels. Providers refuse a taller picture.
const MAX_HEIGHT: f64 = 8000.0;

pub(crate) struct Tab {
    socket: Socket,
    /// Also that of its main frame.
    id: String,
    is_loading: bool,
    /// What happened that the page will not show.
    pub(crate) notes: Vec<String>,
}

impl Tab {
    /// Starts the browser if need be.
    pub(crate) async fn in_front(sandbox: &Sandbox) -> Result<Self, Error> {
        App::Browser.start(sandbox).await?;
        let id = match first_page(sandbox).await? {
            Some(id) => id,
            None => new_page(sandbox).await?,
        };
        let socket = Socket::open(sandbox, &format!("/devtools/page/{id}")).await?;
        let mut tab = Self { socket, id, is_loading: false, notes: Vec::new() };
        // A dialog that opened between calls holds up the page, and no command can answer it. The start of a navigation
        // dismisses it, and one to this scheme goes no further. A page that is stuck for good can still be left.
        if timeout(TO_ANSWER, tab.ask("Page.enable", json!({}))).await.is_err() {
            tab.socket.send("Page.navigate", json!({"url": "nntp://nowhere"})).await?;
            tab.notes.push("The page did not answer at first, so any dialog that was open was dismissed.".into());
        }
        Ok(tab)
    }

    pub(crate) async fn navigate(&mut self, url: &str) -> Result<(), Error> {
        let result = self.ask("Page.navigate", json!({"url": url})).await?;
        match result["errorText"].as_str() {
            _ if result["isDownload"] == true => self.notes.push(format!("{url} is a download, and not a page.")),
            // The page that says so is there to be read.
            None | Some("" | "net::ERR_HTTP_RESPONSE_CODE_FAILURE") => {}
            Some(reason) => return Err(invalid(format!("cannot load {url}: {reason}"))),
        }
        self.settle().await
    }

    /// Calls a function of `page.js`. The arguments are data, and never become code.
    pub(crate) async fn call(&mut self, function: &str, arguments: Value) -> Result<Value, Error> {
        let data = Value::from(json!([function, arguments]).to_string());
        let expression = format!("(() => {{\n{PAGE}\nreturn run(...JSON.parse({data}));\n}})()");
        let mut result = self.ask("Runtime.evaluate", json!({"expression": expression, "returnByValue": true})).await?;
        if let Some(thrown) = result.pointer("/exceptionDetails/exception") {
            let reason = thrown["value"].as_str().or(thrown["description"].as_str());
            return Err(invalid(reason.and_then(|reason| reason.lines().next()).unwrap_or("the page failed")));
        }
        Ok(result.pointer_mut("/result/value").map(Value::take).unwrap_or_default())
    }

    pub(crate) async fn click(&mut self, x: &Value, y: &Value) -> Result<(), Error> {
        for (kind, button) in [("mouseMoved", "none"), ("mousePressed", "left"), ("mouseReleased", "left")] {
            let event = json!({"type": kind, "x": x, "y": y, "button": button, "clickCount": 1});
            self.ask("Input.dispatchMouseEvent", event).await?;
        }
        Ok(())
    }

    /// In place of what is selected.
    pub(crate) async fn insert(&mut self, text: &str) -> Result<(), Error> {
        self.ask("Input.insertText", json!({"text": text})).await.map(drop)
    }

    pub(crate) async fn press_enter(&mut self) -> Result<(), Error> {
        for kind in ["keyDown", "keyUp"] {
            let event =
                json!({"type": kind, "key": "Enter", "code": "Enter", "windowsVirtualKeyCode": 13, "text": "\r"});
            self.ask("Input.dispatchKeyEvent", event).await?;
        }
        Ok(())
    }

    pub(crate) async fn screenshot(&mut self, is_whole: bool) -> Result<Vec<u8>, Error> {
        let mut options = json!({"format": "png"});
        if is_whole {
            let metrics = self.ask("Page.getLayoutMetrics", json!({})).await?;
            let [width, height] =
                ["width", "height"].map(|side| metrics["cssContentSize"][side].as_f64().unwrap_or(1.0));
            if height.max(width) > MAX_HEIGHT {
                self.notes.push(format!("The page is {width} by {height} pixels, and was cut at {MAX_HEIGHT}."));
            }
            let clip =
                json!({"x": 0, "y": 0, "width": width.min(MAX_HEIGHT), "height": height.min(MAX_HEIGHT), "scale": 1});
            // A long page of photographs would be too large as a PNG.
            options = json!({"format": "jpeg", "quality": 70, "captureBeyondViewport": true, "clip": clip});
        }
        let result = self.ask("Page.captureScreenshot", options).await?;
        BASE64_STANDARD.decode(result["data"].as_str().unwrap_or_default()).map_err(invalid)
    }

    /// Waits for what an action has set off, and moves to a tab that it has opened.
    pub(crate) async fn follow(&mut self, sandbox: &Sandbox) -> Result<(), Error> {
        // A tab may close itself.
        let settled = self.settle().await;
        if first_page(sandbox).await?.is_some_and(|id| id == self.id) {
            return settled;
        }
        let notes = [std::mem::take(&mut self.notes), vec!["Another tab is now in front.".into()]].concat();
        *self = Self { notes, ..Self::in_front(sandbox).await? };
        self.is_loading = self.call("isLoading", json!({})).await? == true;
        self.settle().await
    }

    async fn settle(&mut self) -> Result<(), Error> {
        let (mut quiet, deadline) = (Instant::now() + TO_REACT, Instant::now() + TO_LOAD);
        loop {
            let until = if self.is_loading { deadline } else { quiet.min(deadline) };
            let received = timeout_at(until, self.socket.receive()).await;
            let Some(message) = received.ok().filter(|_| Instant::now() < deadline) else { break };
            if self.is_loading {
                quiet = Instant::now() + TO_REACT;
            }
            self.heed(&message?).await?;
        }
        self.notes.extend(self.is_loading.then(|| "The page is still loading.".into()));
        Ok(())
    }

    async fn ask(&mut self, method: &str, parameters: Value) -> Result<Value, Error> {
        let id = self.socket.send(method, parameters).await?;
        loop {
            let mut message = self.socket.receive().await?;
            if message["id"] != id {
                self.heed(&message).await?;
            } else if let Some(reason) = message["error"]["message"].as_str() {
                return Err(invalid(format!("the browser refuses: {reason}")));
            } else {
                return Ok(message["result"].take());
            }
        }
    }

    async fn heed(&mut self, event: &Value) -> Result<(), Error> {
        let details = &event["params"];
        match event["method"].as_str().unwrap_or_default() {
            "Page.frameStartedLoading" if details["frameId"] == *self.id => self.is_loading = true,
            "Page.frameStoppedLoading" if details["frameId"] == *self.id => self.is_loading = false,
            "Inspector.targetCrashed" => return Err(invalid("the page has crashed, perhaps for lack of memory")),
            // The page stands still until it has an answer.
            "Page.javascriptDialogOpening" => {
                let text = String::from_iter(details["message"].as_str().unwrap_or_default().chars().take(500));
                self.notes.extend((self.notes.len() < MAX_NOTES).then(|| format!("A dialog was accepted: {text:?}")));
                self.socket.send("Page.handleJavaScriptDialog", json!({"accept": true})).await?;
            }
            _ => {}
        }
        Ok(())
    }
}

/// Chromium lists the one that was last active first.
async fn first_page(sandbox: &Sandbox) -> Result<Option<String>, Error> {
    let targets = fetch(sandbox, "/json/list").await?;
    let page = targets.as_array().into_iter().flatten().find(|target| target["type"] == "page");
    Ok(page.and_then(|page| page["id"].as_str()).map(String::from))
}

async fn new_page(sandbox: &Sandbox) -> Result<String, Error> {
    let version = super::listing(sandbox, "/json/version", "").await?.unwrap_or_default();
    let socket = Socket::open(sandbox, version[super::SOCKET_URL].as_str().unwrap_or_default()).await?;
    let mut browser = Tab { socket, id: String::new(), is_loading: false, notes: Vec::new() };
    let made = browser.ask("Target.createTarget", json!({"url": "about:blank"})).await?;
    Ok(made["targetId"].as_str().unwrap_or_default().into())
}
