//! The browser's tools. They act on the tab that is in front.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};
use soundstage_sandbox::Error;
use tokio::time::timeout;

use super::{Call, Draft, Kind, Tool};
use crate::browser::Tab;
use crate::invalid;

/// A page that takes longer is stuck.
const LONGEST: Duration = Duration::from_secs(60);

/// Loads a page in Chromium, and reads it as `browser_read` does. localhost is the sandbox's own.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Navigate {
    /// With its scheme, such as http://localhost:3000 or file:///tmp/page.html.
    url: String,
}

/// Gives the text of the browser's page, and numbers its links, buttons and fields.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Read {}

/// Clicks an element of the browser's page, accepts any dialog, and reads the page that results.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Click {
    /// Its number in the last reading of the page, or a CSS selector.
    #[serde(alias = "selector", deserialize_with = "text_or_number")]
    element: String,
}

/// Replaces the text in a field of the browser's page, or chooses an option of a list, and reads the page that results.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Type {
    /// Its number in the last reading of the page, or a CSS selector.
    #[serde(alias = "selector", deserialize_with = "text_or_number")]
    element: String,
    /// The text, or the option.
    text: String,
    /// Press Enter afterwards.
    #[serde(default)]
    submit: bool,
}

/// Shows the browser's page as a picture.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Screenshot {
    /// The whole page, and not only what fits in the window.
    #[serde(default)]
    full_page: bool,
}

impl Tool for Navigate {
    const NAME: &'static str = "browser_navigate";
    const KIND: Kind = Kind::Graphical;
    const USES_NETWORK: bool = true;

    async fn run(self, call: &Call<'_>) -> Result<Draft, Error> {
        let url = self.url.trim();
        if !url.contains("://") && !["about:", "data:"].iter().any(|scheme| url.starts_with(scheme)) {
            return Err(invalid(format!("{url:?} needs a scheme, such as https:// or file://")));
        }
        let mut tab = Tab::in_front(call.sandbox().await?).await?;
        in_time(call, async {
            tab.navigate(url).await?;
            read(&mut tab).await
        })
        .await
    }
}

impl Tool for Read {
    const NAME: &'static str = "browser_read";
    const KIND: Kind = Kind::Graphical;
    const IS_READ_ONLY: bool = true;

    async fn run(self, call: &Call<'_>) -> Result<Draft, Error> {
        in_time(call, read(&mut Tab::in_front(call.sandbox().await?).await?)).await
    }
}

impl Tool for Click {
    const NAME: &'static str = "browser_click";
    const KIND: Kind = Kind::Graphical;

    async fn run(self, call: &Call<'_>) -> Result<Draft, Error> {
        let sandbox = call.sandbox().await?;
        let mut tab = Tab::in_front(sandbox).await?;
        in_time(call, async {
            let point = tab.call("locate", json!({"element": self.element})).await?;
            tab.click(&point["x"], &point["y"]).await?;
            tab.follow(sandbox).await?;
            read(&mut tab).await
        })
        .await
    }
}

impl Tool for Type {
    const NAME: &'static str = "browser_type";
    const KIND: Kind = Kind::Graphical;

    async fn run(self, call: &Call<'_>) -> Result<Draft, Error> {
        let sandbox = call.sandbox().await?;
        let mut tab = Tab::in_front(sandbox).await?;
        in_time(call, async {
            if tab.call("prepare", json!({"element": self.element, "text": self.text})).await? == true {
                tab.insert(&self.text).await?;
            }
            if self.submit {
                tab.press_enter().await?;
            }
            tab.follow(sandbox).await?;
            read(&mut tab).await
        })
        .await
    }
}

impl Tool for Screenshot {
    const NAME: &'static str = "browser_screenshot";
    const KIND: Kind = Kind::Graphical;
    const IS_READ_ONLY: bool = true;

    async fn run(self, call: &Call<'_>) -> Result<Draft, Error> {
        let mut tab = Tab::in_front(call.sandbox().await?).await?;
        let picture = in_time(call, tab.screenshot(self.full_page)).await?;
        let mut draft = Draft::from(tab.notes.join("\n"));
        draft.show(&picture).map(|()| draft)
    }
}

async fn read(tab: &mut Tab) -> Result<Draft, Error> {
    let page = tab.call("read", json!({})).await?;
    let notes = String::from_iter(tab.notes.iter().map(|note| format!("{note}\n")));
    Ok((notes + page.as_str().unwrap_or_default()).into())
}

async fn in_time<T>(call: &Call<'_>, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    let limit = call.limit.min(LONGEST);
    let late = |_| invalid(format!("the page has not answered for {limit:?}; browser_navigate can leave it"));
    timeout(limit, work).await.map_err(late)?
}

fn text_or_number<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    match Value::deserialize(from)? {
        Value::String(text) => Ok(text),
        Value::Number(number) => Ok(number.to_string()),
        _ => Err(serde::de::Error::custom("expected a number or a CSS selector")),
    }
}
