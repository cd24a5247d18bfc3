//! The programs with a screen: Chromium, the desktop and VS Code. Each is started on demand, stays in the sandbox, and
//! listens on its loopback with no password, so whatever leads there from outside must ask for one.

mod door;
pub(crate) mod http;

use std::time::Duration;

use soundstage_sandbox::{Command, Error, Sandbox};
use tokio::io::AsyncReadExt;

pub use self::door::Door;
use crate::invalid;
use crate::programs::{Resident, run, script};

const START: &str = include_str!("start.sh");
const DISPLAY: &str = ":99";
const VNC_PORT: u16 = 15900;
const TO_PROBE: Duration = Duration::from_secs(20);
/// A sandbox on the host's root does not see the one in `/etc`.
const WINDOW_MANAGER: &str = include_str!("jwmrc.xml");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum App {
    /// Chromium's DevTools protocol. See [`crate::browser::listing`].
    Browser,
    /// noVNC.
    Desktop,
    /// VS Code.
    Editor,
}

impl App {
    /// Inside the sandbox. It speaks HTTP and WebSocket.
    pub const fn port(self) -> u16 {
        match self {
            Self::Browser => 19222,
            Self::Desktop => 16080,
            Self::Editor => 18001,
        }
    }

    /// The path and query at which a person starts, when the port is at the top of an origin.
    pub fn first_page(self, sandbox: &Sandbox) -> String {
        match self {
            Self::Browser => "/json/version".into(),
            Self::Desktop => "/vnc.html?autoconnect=1&resize=scale".into(),
            Self::Editor => {
                // The editor reads a `+` as itself.
                let folder = form_urlencoded::byte_serialize(sandbox.directory().as_os_str().as_encoded_bytes());
                format!("/?folder={}", String::from_iter(folder).replace('+', "%20"))
            }
        }
    }

    /// Does nothing if it runs. Returns once it answers, or with an error that names a program that is missing.
    pub async fn start(self, sandbox: &Sandbox) -> Result<(), Error> {
        self.resident(sandbox).await.map(drop)
    }

    async fn resident(self, sandbox: &Sandbox) -> Result<Resident, Error> {
        let (port, vnc) = (self.port().to_string(), VNC_PORT.to_string());
        let (resident, path) = match self {
            Self::Browser => {
                let display = if Resident::find(sandbox, "the display").await?.is_some() { DISPLAY } else { "" };
                (launch(sandbox, "the browser", &[&port, display]).await?, "/json/version")
            }
            Self::Desktop => {
                start_desktop(sandbox).await?;
                let greets = || async { sandbox.connect(VNC_PORT).read_u8().await.ok() };
                launch(sandbox, "the VNC server", &[&vnc, DISPLAY]).await?.ready(sandbox, greets).await?;
                (launch(sandbox, "the live view", &[&port, &vnc]).await?, "/vnc.html")
            }
            Self::Editor => (launch(sandbox, "the editor", &[&port]).await?, "/version"),
        };
        resident.ready(sandbox, || async { http::get(sandbox, self.port(), path).await.ok() }).await?;
        Ok(resident)
    }
}

/// The display and its window manager, with no live view.
pub(crate) async fn start_desktop(sandbox: &Sandbox) -> Result<(), Error> {
    // Only a window manager knows which desktop is shown.
    let parts = [("the display", DISPLAY, "getdisplaygeometry"), ("the window manager", WINDOW_MANAGER, "get_desktop")];
    for (name, argument, question) in parts {
        let answers = || async {
            let command = on_desktop(script(r#"exec xdotool "$1""#, &[question]));
            run(sandbox, command, &[], TO_PROBE).await.ok()?.success().ok()
        };
        launch(sandbox, name, &[argument, DISPLAY]).await?.ready(sandbox, answers).await?;
    }
    Ok(())
}

pub(crate) fn on_desktop(mut command: Command) -> Command {
    command.env.push(("DISPLAY".into(), DISPLAY.into()));
    command
}

/// `name` also chooses its part of `start.sh`.
async fn launch(sandbox: &Sandbox, name: &str, arguments: &[&str]) -> Result<Resident, Error> {
    if !sandbox.overview().is_isolated {
        return Err(invalid(format!("on the `local` backend, {name} would be open to every user of this machine")));
    }
    Resident::find_or_start(sandbox, name, "", script(START, &[&[name], arguments].concat())).await
}
