use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt::Display;

use jiff::{SignedDuration, Timestamp};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};

pub(crate) const VERSION: u64 = 1;

#[derive(Clone, Debug, thiserror::Error)]
pub enum SeedError {
    #[error("there is no clone called `{name}`; the clones are: {}", valid.join(", "))]
    UnknownService { name: String, valid: Vec<&'static str> },
    #[error("the {service} clone has no seed called `{name}`; its seeds are: {}", valid.join(", "))]
    UnknownSeed { service: &'static str, name: String, valid: Vec<&'static str> },
    #[error("the document is larger than {limit_mib} MiB")]
    TooLarge { limit_mib: usize },
    #[error("line {line}: {reason}")]
    Syntax { line: usize, reason: String },
    #[error("at {path}: {reason}")]
    Invalid { path: String, reason: String },
}

impl SeedError {
    /// `path` is the place in the seed, like `repos[0].issues[3].author`.
    pub fn at(path: impl Display, reason: impl Display) -> Self {
        Self::Invalid { path: path.to_string(), reason: reason.to_string() }
    }
}

/// Each item of the list at this place in a seed, with its own place.
pub fn with_places<T>(list: impl Display, items: impl IntoIterator<Item = T>) -> impl Iterator<Item = (String, T)> {
    items.into_iter().enumerate().map(move |(index, item)| (format!("{list}[{index}]"), item))
}

/// Stops at the first item that `load` refuses, and gives its place with the reason.
pub fn load_each<T, E: Display>(
    list: &str,
    items: impl IntoIterator<Item = T>,
    mut load: impl FnMut(T) -> Result<(), E>,
) -> Result<(), SeedError> {
    let refused = |index, reason| SeedError::at(format_args!("{list}[{index}]"), reason);
    items.into_iter().enumerate().try_for_each(|(index, item)| load(item).map_err(|reason| refused(index, reason)))
}

/// A model's `SEEDS`, each from `seeds/NAME.yaml` in its crate.
#[macro_export]
macro_rules! seeds {
    ($($name:literal),+ $(,)?) => {
        &[$(($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/seeds/", $name, ".yaml")))),+]
    };
}

/// Checks the `version` that every seed may carry, and gives the rest its type.
pub(crate) fn read<S: DeserializeOwned>(seed: &Value) -> Result<S, SeedError> {
    const TOP: &str = "the top of the seed";
    let fields = seed.as_object().ok_or_else(|| SeedError::at(TOP, "expected a mapping of keys to values"))?;
    if let Some(version) = fields.get("version").filter(|version| **version != VERSION) {
        return Err(SeedError::at(
            "version",
            format_args!("unknown version {version}, expected {VERSION}, without quotes"),
        ));
    }
    let rest = fields
        .iter()
        .filter(|(key, _)| *key != "version" && *key != "$schema")
        .map(|(key, value)| (key.as_str(), value));
    serde_path_to_error::deserialize(serde::de::value::MapDeserializer::<_, serde_json::Error>::new(rest)).map_err(
        |error| match error.path().iter().next() {
            Some(_) => SeedError::at(error.path(), error.inner()),
            None => SeedError::at(TOP, error.inner()),
        },
    )
}

/// Of a seed of this type, with the keys that every seed may have.
pub(crate) fn schema<S: JsonSchema>(service: &str, seeds: &[&str]) -> Value {
    let mut schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<S>().to_value();
    schema["title"] = format!("A seed of Soundstage's {service} clone").into();
    schema["properties"]["$schema"] = json!({"type": "string"});
    schema["properties"]["version"] = json!({"const": VERSION});
    schema["properties"]["extends"] = json!({"enum": seeds, "description": "A built-in seed that this one adds to."});
    schema
}

/// Lists grow, mappings merge, and anything else is replaced.
pub(crate) fn extend(base: &mut Value, more: Value) {
    match (base, more) {
        (Value::Array(items), Value::Array(more)) => items.extend(more),
        (Value::Object(fields), Value::Object(more)) => {
            more.into_iter().for_each(|(key, value)| extend(fields.entry(key).or_insert(Value::Null), value));
        }
        (base, more) => *base = more,
    }
}

/// An error's place in an extended seed, as the place in what its author wrote.
pub(crate) fn place_in_extension(error: SeedError, base: &Value) -> SeedError {
    let SeedError::Invalid { path, reason } = error else { return error };
    let moved = path.split_once('[').and_then(|(list, rest)| {
        let (index, rest) = rest.split_once(']')?;
        let inherited = base.pointer(&format!("/{}", list.replace('.', "/")))?.as_array()?.len();
        Some(match index.parse::<usize>().ok()?.checked_sub(inherited) {
            Some(index) => format!("{list}[{index}]{rest}"),
            None => format!("{path} of the seed that it extends"),
        })
    });
    SeedError::Invalid { path: moved.unwrap_or(path), reason }
}

/// From a folder as a seed writes it to its full path, or to why it may not be read.
pub(crate) type Locate<'a> = &'a dyn Fn(&str) -> Result<String, String>;

/// Replaces the text at `place`, in which `*` is each item of a list. `path` is where `value` lies.
pub(crate) fn locate_folders(value: &mut Value, place: &[&str], path: &str, locate: Locate) -> Result<(), SeedError> {
    match (place, value) {
        ([], Value::String(folder)) => *folder = locate(folder).map_err(|reason| SeedError::at(path, reason))?,
        (["*", rest @ ..], Value::Array(items)) => {
            for (index, item) in items.iter_mut().enumerate() {
                locate_folders(item, rest, &format!("{path}[{index}]"), locate)?;
            }
        }
        ([key, rest @ ..], Value::Object(fields)) => {
            if let Some(field) = fields.get_mut(*key) {
                locate_folders(field, rest, format!("{path}.{key}").trim_start_matches('.'), locate)?;
            }
        }
        // serde reads a struct from a list too, by position, which would get a folder past `locate`.
        ([_, ..], Value::Array(_)) => return Err(SeedError::at(path, "expected a mapping of keys to values")),
        _ => {}
    }
    Ok(())
}

/// A date in a seed: `now`, `120 days ago`, `in 2 weeks`, `2024-05-01` or `2024-05-01T09:30:00Z`.
///
/// A relative and an absolute moment have no order, so whether a seed is valid never depends on the clock.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Value")]
pub enum Moment {
    Ago(SignedDuration),
    At(Timestamp),
}

impl Moment {
    pub fn resolve(self, now: Timestamp) -> Timestamp {
        match self {
            Self::Ago(duration) => now.checked_sub(duration).unwrap_or(Timestamp::MIN),
            Self::At(at) => at,
        }
    }

    /// A record that is also its own form in a seed holds moments, and its loader fixes each.
    pub fn fix(&mut self, now: Timestamp) {
        *self = Self::At(self.resolve(now));
    }

    /// The time of one that has been fixed.
    pub fn at(self) -> Timestamp {
        self.resolve(Timestamp::UNIX_EPOCH)
    }

    fn relative(text: &str) -> Option<Self> {
        const DAY: i64 = 86_400;
        let (span, sign) =
            text.strip_suffix(" ago").map(|span| (span, 1)).or(text.strip_prefix("in ").map(|span| (span, -1)))?;
        let (count, unit) = span.split_once(' ')?;
        let unit = match unit.strip_suffix('s').unwrap_or(unit) {
            "second" => 1,
            "minute" => 60,
            "hour" => 3_600,
            "day" => DAY,
            "week" => 7 * DAY,
            "month" => 30 * DAY,
            "year" => 365 * DAY,
            _ => return None,
        };
        let seconds = i64::from(count.parse::<u32>().ok()?) * unit;
        (seconds <= 100 * 365 * DAY).then(|| Self::Ago(SignedDuration::from_secs(sign * seconds)))
    }

    fn absolute(text: &str) -> Option<Self> {
        let at: Timestamp = text.parse().or_else(|_| format!("{text}T00:00:00Z").parse()).ok()?;
        Timestamp::from_second(at.as_second()).ok().map(Self::At)
    }
}

impl Default for Moment {
    fn default() -> Self {
        Self::Ago(SignedDuration::ZERO)
    }
}

impl Serialize for Moment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::At(at) => at.serialize(serializer),
            Self::Ago(span) if span.is_negative() => {
                serializer.collect_str(&format_args!("in {} seconds", -span.as_secs()))
            }
            Self::Ago(span) => serializer.collect_str(&format_args!("{} seconds ago", span.as_secs())),
        }
    }
}

impl JsonSchema for Moment {
    fn schema_name() -> Cow<'static, str> {
        "Moment".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let span = "[0-9]+ (second|minute|hour|day|week|month|year)s?";
        json_schema!({
            "type": "string",
            "pattern": format!("^(now|{span} ago|in {span}|[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}.*)$"),
            "examples": ["120 days ago", "in 2 weeks", "2024-05-01", "2024-05-01T09:30:00Z"],
        })
    }
}

impl TryFrom<String> for Moment {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let now = (text == "now").then_some(Self::Ago(SignedDuration::ZERO));
        now.or_else(|| Self::relative(&text)).or_else(|| Self::absolute(&text)).ok_or_else(|| {
            format!("`{text}` is not a date, expected one like `120 days ago`, `2024-05-01` or `2024-05-01T09:30:00Z`")
        })
    }
}

impl TryFrom<Value> for Moment {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        value.as_str().map_or_else(|| value.to_string(), String::from).try_into()
    }
}

impl PartialOrd for Moment {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Ago(this), Self::Ago(other)) => Some(other.cmp(this)),
            (Self::At(this), Self::At(other)) => Some(this.cmp(other)),
            _ => None,
        }
    }
}
