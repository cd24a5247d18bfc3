//! The variables with which Prax sets up its sandbox.

use std::env;
use std::path::Path;
use std::time::Duration;

use soundstage_sandbox::{Error, Origin, Settings, duration};

use crate::invalid;

#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// Or else no tool is offered.
    pub is_enabled: bool,
    pub has_data_tools: bool,
    /// For one call.
    pub limit: Duration,
    /// More calls wait their turn.
    pub max_concurrent: u16,
}

impl Default for Config {
    fn default() -> Self {
        Self { is_enabled: true, has_data_tools: true, limit: Duration::from_secs(300), max_concurrent: 8 }
    }
}

impl Config {
    /// `SANDBOX_ENABLED`, `DATA_TOOLS_ENABLED`, `SANDBOX_TIMEOUT` and `SANDBOX_MAX_CONCURRENT`.
    pub fn of_variables() -> Result<Self, Error> {
        let usual = Self::default();
        let count =
            |text: &str| text.parse().ok().filter(|count| *count > 0).ok_or("expected a number from 1 to 65535");
        Ok(Self {
            is_enabled: variable("SANDBOX_ENABLED", switch)?.unwrap_or(usual.is_enabled),
            has_data_tools: variable("DATA_TOOLS_ENABLED", switch)?.unwrap_or(usual.has_data_tools),
            limit: variable("SANDBOX_TIMEOUT", duration)?.unwrap_or(usual.limit),
            max_concurrent: variable("SANDBOX_MAX_CONCURRENT", count)?.unwrap_or(usual.max_concurrent),
        })
    }

    /// Adds `SANDBOX_IMAGE` to flags and variables that name no image.
    pub fn with_image(given: Settings) -> Result<Settings, Error> {
        let (name, mut below) = ("SANDBOX_IMAGE", Settings::default());
        let is_wanted = given.image.is_none() && given.dockerfile.is_none();
        if let Some(image) = env::var_os(name).filter(|image| is_wanted && !image.is_empty()) {
            below.set("image", &image, &Origin { name, folder: Path::new("."), services: &[] })?;
        }
        Ok(given.over(below))
    }
}

/// An empty one is not set.
fn variable<T>(name: &str, parse: impl Fn(&str) -> Result<T, &'static str>) -> Result<Option<T>, Error> {
    let value = env::var_os(name).unwrap_or_default();
    let text = value.to_string_lossy();
    let parsed = Some(text.trim()).filter(|text| !text.is_empty()).map(parse).transpose();
    parsed.map_err(|form| invalid(format!("{name}: {text:?} will not do: {form}")))
}

fn switch(text: &str) -> Result<bool, &'static str> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "1" | "yes" | "on" => Ok(true),
        "false" | "0" | "no" | "off" => Ok(false),
        _ => Err("expected true or false"),
    }
}
