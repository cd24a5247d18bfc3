//! Stripe's search query language: up to ten clauses, joined all by AND or all by OR.

use std::cmp::Ordering;

use serde_json::Value;

use crate::error::{Error, Result, ensure};

const MAX_CLAUSES: usize = 10;
const MIN_SUBSTRING: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// Matched whole.
    Token,
    /// Matched by its words, or with `~` by any part.
    Text,
    Number,
}

/// A field's name, its kind, and where it lies in an object if that is not under its name.
pub(crate) type Field = (&'static str, Kind, Option<&'static str>);

pub(crate) struct Query {
    clauses: Vec<Clause>,
    needs_all: bool,
}

struct Clause {
    is_negated: bool,
    path: Vec<String>,
    test: Test,
}

enum Test {
    Absent,
    Token(String),
    Words(String),
    Substring(String),
    Number(&'static [Ordering], i64),
}

fn refuse(message: impl Into<String>) -> Error {
    Error::at("query", message)
}

fn unreadable() -> Error {
    refuse(
        "We were unable to parse your search query. A clause looks like `email:\"mira@example.com\"` or `amount>500`.",
    )
}

/// Each between spaces, so that a run of words is a substring, which is found in linear time.
fn words(text: &str) -> String {
    soundstage_kit::text::words(text).fold(" ".into(), |all: String, word| all + &word.to_lowercase() + " ")
}

/// Takes the text between single or double quotes off the front.
fn quoted(rest: &mut &str) -> Option<String> {
    let mut letters = rest.chars();
    let (quote, mut text) = (letters.next().filter(|quote| "'\"".contains(*quote))?, String::new());
    loop {
        match letters.next()? {
            '\\' => text.push(letters.next()?),
            letter if letter == quote => break,
            letter => text.push(letter),
        }
    }
    *rest = letters.as_str();
    Some(text)
}

fn take_while<'a>(rest: &mut &'a str, takes: impl Fn(char) -> bool) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_at(rest.find(|letter| !takes(letter)).unwrap_or(rest.len()));
    taken
}

fn eat(rest: &mut &str, prefix: &str) -> bool {
    rest.strip_prefix(prefix).map(|after| *rest = after).is_some()
}

impl Query {
    pub(crate) fn parse(text: &str, fields: &[Field]) -> Result<Self> {
        let (mut rest, mut clauses, mut needs_all) = (text.trim(), Vec::new(), None);
        loop {
            ensure(
                clauses.len() < MAX_CLAUSES,
                "query",
                format!("A search query can have up to {MAX_CLAUSES} clauses."),
            )?;
            clauses.push(Clause::parse(&mut rest, fields)?);
            if rest.is_empty() {
                return Ok(Self { clauses, needs_all: needs_all.unwrap_or(true) });
            }
            if take_while(&mut rest, char::is_whitespace).is_empty() {
                return Err(unreadable());
            }
            let (word, after) = rest.split_once(char::is_whitespace).unwrap_or_default();
            let is_or = word.eq_ignore_ascii_case("or");
            if is_or || word.eq_ignore_ascii_case("and") {
                rest = after.trim_start();
            }
            ensure(*needs_all.get_or_insert(!is_or) != is_or, "query", "A search query cannot combine AND and OR.")?;
        }
    }

    pub(crate) fn matches(&self, object: &Value) -> bool {
        let mut results = self.clauses.iter().map(|clause| clause.holds(object) != clause.is_negated);
        if self.needs_all { results.all(|holds| holds) } else { results.any(|holds| holds) }
    }
}

impl Clause {
    fn parse(rest: &mut &str, fields: &[Field]) -> Result<Self> {
        let is_negated = eat(rest, "-");
        let name = take_while(rest, |letter| letter.is_ascii_alphanumeric() || "_.".contains(letter));
        let key = if name == "metadata" && eat(rest, "[") {
            Some(quoted(rest).filter(|_| eat(rest, "]")).ok_or_else(unreadable)?)
        } else {
            None
        };
        take_while(rest, char::is_whitespace);
        let operator = [">=", "<=", ">", "<", ":", "=", "~"]
            .into_iter()
            .find(|operator| eat(rest, operator))
            .ok_or_else(unreadable)?;
        take_while(rest, char::is_whitespace);
        let (kind, path) = match (key, fields.iter().find(|field| field.0 == name)) {
            (Some(key), _) => (Kind::Token, vec![name.into(), key]),
            (None, Some((_, kind, place))) => (*kind, place.unwrap_or(name).split('.').map(String::from).collect()),
            (None, None) => {
                return Err(refuse(format!("Field `{name:.100}` is an unsupported search field for this resource.")));
            }
        };
        let (is_quoted, text) = match quoted(rest) {
            Some(text) => (true, text),
            None => (false, take_while(rest, |letter| !letter.is_whitespace()).into()),
        };
        let test = match (kind, operator) {
            (_, ":") if !is_quoted && text.eq_ignore_ascii_case("null") => Test::Absent,
            (Kind::Text | Kind::Token, _)
                if !is_quoted && text.parse::<i64>().is_err() && text.parse::<bool>().is_err() =>
            {
                return Err(unreadable());
            }
            (Kind::Token, ":") => Test::Token(text.to_lowercase()),
            (Kind::Text, ":") => Test::Words(words(&text)),
            (Kind::Text, "~") if text.chars().count() >= MIN_SUBSTRING => Test::Substring(text.to_lowercase()),
            (Kind::Text, "~") => {
                return Err(refuse(format!("A substring must have at least {MIN_SUBSTRING} characters.")));
            }
            (Kind::Number, _) if operator != "~" => {
                let accepted: &[_] = match operator {
                    ">" => &[Ordering::Greater],
                    ">=" => &[Ordering::Greater, Ordering::Equal],
                    "<" => &[Ordering::Less],
                    "<=" => &[Ordering::Less, Ordering::Equal],
                    _ => &[Ordering::Equal],
                };
                Test::Number(
                    accepted,
                    text.parse().map_err(|_| refuse(format!("Field `{name}` takes a whole number.")))?,
                )
            }
            _ => return Err(refuse(format!("Field `{name}` does not support the operator `{operator}`."))),
        };
        Ok(Self { is_negated, path, test })
    }

    fn holds(&self, object: &Value) -> bool {
        let value = self.path.iter().fold(object, |value, name| &value[name]);
        let text = || value.as_str().map_or_else(|| value.to_string(), str::to_lowercase);
        match &self.test {
            Test::Absent => value.is_null(),
            _ if value.is_null() => false,
            Test::Token(token) => text() == *token,
            Test::Words(wanted) => wanted != " " && words(&text()).contains(wanted),
            Test::Substring(part) => text().contains(part),
            Test::Number(accepted, number) => value.as_i64().is_some_and(|value| accepted.contains(&value.cmp(number))),
        }
    }
}
