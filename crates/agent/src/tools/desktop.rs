//! The desktop's tools. The first to be called starts it.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use soundstage_sandbox::{Error, Sandbox, Terms};
use tokio::time::sleep;

use super::shell::BASH_OR_SH;
use super::{Call, Draft, Kind, Tool};
use crate::apps::{on_desktop, start_desktop};
use crate::invalid;
use crate::programs::{collect, run, script};

const PYTHON: &str = r#"need python3 python3; exec python3 -I -S -c "$1""#;
const KEYMAP: &str = include_str!("keymap.py");
const SCREENSHOT: &str = include_str!("screenshot.py");
/// As `start.sh` has it.
const SIZE: (u16, u16) = (1280, 800);
const TO_OPEN: Duration = Duration::from_secs(10);
/// For a program to draw what the last action did.
const TO_DRAW: Duration = Duration::from_millis(250);
/// Prints the window that has the keyboard, or nothing.
const ACTIVE_WINDOW: &str = "xdotool getactivewindow 2>/dev/null; true";

/// Starts a program on the desktop, such as xterm, and waits for its window. It goes on running. If the desktop is up
/// before the browser is first used, the browser's window is on it too.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Open {
    /// A command line for the shell.
    command: String,
}

/// Shows the desktop as a picture, 1280 by 800 pixels.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Screenshot {}

/// Moves the desktop's mouse to a point, and acts there.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Mouse {
    /// What to do.
    action: Action,
    /// Pixels from the left, up to 1279.
    x: u16,
    /// Pixels from the top, up to 799.
    y: u16,
    /// Where a drag ends.
    to_x: Option<u16>,
    /// Where a drag ends.
    to_y: Option<u16>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    Move,
    Click,
    DoubleClick,
    MiddleClick,
    RightClick,
    Drag,
    ScrollUp,
    ScrollDown,
}

/// Types text into the desktop's active window, and then presses keys.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Keyboard {
    /// Typed as it is.
    #[serde(default)]
    text: String,
    /// Pressed in turn, by their names in X: Return, Tab, Escape, BackSpace, Left, F5, ctrl+s.
    #[serde(default)]
    keys: Vec<String>,
}

impl Tool for Open {
    const NAME: &'static str = "desktop_open";
    const KIND: Kind = Kind::Graphical;

    async fn run(self, call: &Call<'_>) -> Result<Draft, Error> {
        let sandbox = desktop(call).await?;
        let active = || async { act(sandbox, call, ACTIVE_WINDOW, &[], "").await };
        let before = active().await?;
        let terms = Terms { label: "soundstage:desktop".into(), ..Terms::default() };
        let follower = sandbox.start_job(on_desktop(script(BASH_OR_SH, &[&self.command])), terms).await?;
        let fails = async {
            match collect(follower, tokio::time::Instant::now() + TO_OPEN * 2).await.and_then(|ran| ran.success()) {
                // A launcher leaves its program running.
                Ok(_) => std::future::pending().await,
                Err(error) => error,
            }
        };
        let opens = async {
            while [&before, ""].contains(&active().await?.as_str()) {
                sleep(Duration::from_millis(100)).await;
            }
            sleep(TO_DRAW).await;
            Ok(())
        };
        tokio::select! {
            error = fails => Err(error),
            opened = opens => opened.map(|()| String::from("Started it, and its window is active.").into()),
            () = sleep(TO_OPEN) => Ok(format!("Started it, but no new window is active after {TO_OPEN:?}.").into()),
        }
    }
}

impl Tool for Screenshot {
    const NAME: &'static str = "desktop_screenshot";
    const KIND: Kind = Kind::Graphical;
    const IS_READ_ONLY: bool = true;

    async fn run(self, call: &Call<'_>) -> Result<Draft, Error> {
        let sandbox = desktop(call).await?;
        sleep(TO_DRAW).await;
        let command = script(PYTHON, &[SCREENSHOT]);
        let (picture, mut draft) = (run(sandbox, command, &[], call.limit).await?.success()?, Draft::default());
        draft.show(picture.kept()).map(|()| draft)
    }
}

impl Tool for Mouse {
    const NAME: &'static str = "desktop_mouse";
    const KIND: Kind = Kind::Graphical;

    async fn run(self, call: &Call<'_>) -> Result<Draft, Error> {
        let go = |x, y| match x < SIZE.0 && y < SIZE.1 {
            true => Ok(format!("mousemove {x} {y}")),
            false => Err(invalid(format!("{x}, {y} is off the screen, which is {} by {}", SIZE.0, SIZE.1))),
        };
        let then = match (self.action, self.to_x.zip(self.to_y)) {
            (Action::Drag, Some((x, y))) => {
                // A program sees a drag only if the mouse moves more than once.
                let (halfway, end) = (go(self.x.midpoint(x), self.y.midpoint(y)), go(x, y)?);
                format!("mousedown 1 sleep 0.1 {} sleep 0.1 {end} sleep 0.1 mouseup 1", halfway?)
            }
            (Action::Drag, None) => return Err(invalid("a drag needs `to_x` and `to_y`")),
            (Action::Move, _) => String::new(),
            (Action::Click, _) => "click 1".into(),
            (Action::DoubleClick, _) => "click --repeat 2 --delay 60 1".into(),
            (Action::MiddleClick, _) => "click 2".into(),
            (Action::RightClick, _) => "click 3".into(),
            (Action::ScrollUp, _) => "click --repeat 3 --delay 20 4".into(),
            (Action::ScrollDown, _) => "click --repeat 3 --delay 20 5".into(),
        };
        let steps = format!("{} {then}", go(self.x, self.y)?);
        act(desktop(call).await?, call, r#"exec xdotool "$@""#, &Vec::from_iter(steps.split_whitespace()), "").await?;
        Ok(String::from("Done.").into())
    }
}

impl Tool for Keyboard {
    const NAME: &'static str = "desktop_keyboard";
    const KIND: Kind = Kind::Graphical;

    async fn run(self, call: &Call<'_>) -> Result<Draft, Error> {
        if self.text.is_empty() && self.keys.is_empty() {
            return Err(invalid("give `text`, `keys` or both"));
        }
        let sandbox = desktop(call).await?;
        if !self.text.is_ascii() {
            act(sandbox, call, PYTHON, &[KEYMAP], &self.text).await?;
        }
        if !self.text.is_empty() {
            act(sandbox, call, "exec xdotool type --file -", &[], &self.text.replace("\r\n", "\n")).await?;
        }
        for key in &self.keys {
            // One at a time, as xdotool takes some words for its next command. It only warns of a name that is none.
            if !act(sandbox, call, r#"exec xdotool key -- "$1" 2>&1"#, &[key], "")
                .await
                .is_ok_and(|said| said.is_empty())
            {
                return Err(invalid(format!("cannot press {key:?}. Keys have X's names, such as Return or ctrl+s")));
            }
        }
        Ok(String::from("Done.").into())
    }
}

async fn desktop<'a>(call: &'a Call<'_>) -> Result<&'a Sandbox, Error> {
    let sandbox = call.sandbox().await?;
    start_desktop(sandbox).await.map(|()| sandbox)
}

/// Gives the start of what the script printed.
async fn act(sandbox: &Sandbox, call: &Call<'_>, text: &str, arguments: &[&str], input: &str) -> Result<String, Error> {
    Ok(run(sandbox, on_desktop(script(text, arguments)), input.as_bytes(), call.limit).await?.success()?.start(200))
}
