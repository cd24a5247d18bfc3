//! The sandbox's Chromium, over its DevTools protocol.

mod socket;
mod tab;

use serde_json::Value;
use soundstage_sandbox::{Error, Sandbox};

pub(crate) use self::tab::Tab;
use crate::apps::{App, http};
use crate::invalid;

const PORT: u16 = App::Browser.port();
const SOCKET_URL: &str = "webSocketDebuggerUrl";

/// Chromium's `/json`, `/json/list` or `/json/version`, for a client outside. None for any other path. The browser must
/// have been started.
///
/// Each socket's address becomes `sockets` and then its path inside, which starts with `/devtools/`. To serve one, pass
/// its handshake to [`App::port`] with `Host: 127.0.0.1` and no `Origin`.
pub async fn listing(sandbox: &Sandbox, path: &str, sockets: &str) -> Result<Option<Value>, Error> {
    let path = path.trim_end_matches('/');
    if !["/json", "/json/list", "/json/version"].contains(&path) {
        return Ok(None);
    }
    let mut listing = fetch(sandbox, path).await?;
    match &mut listing {
        Value::Array(targets) => targets.iter_mut().for_each(|target| redirect(target, sockets)),
        version => redirect(version, sockets),
    }
    Ok(Some(listing))
}

async fn fetch(sandbox: &Sandbox, path: &str) -> Result<Value, Error> {
    let answer = http::get(sandbox, PORT, path).await?;
    serde_json::from_slice(&answer).map_err(|error| invalid(format!("the browser's {path} is not JSON: {error}")))
}

/// The sandbox chose the address, and must not be able to send a client on the host anywhere else.
fn redirect(target: &mut Value, sockets: &str) {
    let Value::Object(fields) = target else { return };
    fields.retain(|name, _| !name.starts_with("devtoolsFrontendUrl"));
    let url = fields.remove(SOCKET_URL).unwrap_or_default();
    let is_plain = |rest: &&str| rest.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/-".contains(&byte));
    if let Some(rest) = url.as_str().and_then(|url| Some(url.split_once("/devtools/")?.1)).filter(is_plain) {
        fields.insert(SOCKET_URL.into(), format!("{sockets}/devtools/{rest}").into());
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_socket_leads_back_to_us_or_is_left_out() {
        for (inside, outside) in [
            ("ws://127.0.0.1:19222/devtools/page/A1", Some("wss://host/cdp/devtools/page/A1")),
            ("ws://elsewhere.test/devtools/browser/a-b", Some("wss://host/cdp/devtools/browser/a-b")),
            ("ws://elsewhere.test/socket", None),
            ("ws://127.0.0.1:19222/devtools/../../admin", None),
        ] {
            let mut target = json!({"id": "A1", "devtoolsFrontendUrl": inside, SOCKET_URL: inside});
            redirect(&mut target, "wss://host/cdp");
            assert_eq!(target, outside.map_or(json!({"id": "A1"}), |url| json!({"id": "A1", SOCKET_URL: url})));
        }
    }
}
