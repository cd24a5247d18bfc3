//! Reads `key: value` settings from plain lines, fenced YAML and front matter, keeping each one's line.

use serde_json::Value;
use soundstage_kit::parse_document;

use super::lines::{Line, Role, after_bullet, plain};
use crate::error::Problem;
use crate::wording::clip;

pub(crate) struct Setting {
    pub line: usize,
    pub key: String,
    pub value: Value,
}

/// A key's line, and the lines that continue it.
struct Entry {
    line: usize,
    indent: usize,
    text: String,
    below: String,
}

pub(crate) fn parse<'a>(
    lines: impl Iterator<Item = &'a Line<'a>>,
    warnings: &mut Vec<Problem>,
) -> Result<Vec<Setting>, Problem> {
    let mut settings = Vec::new();
    for entry in entries(lines) {
        let invalid = |error| Problem::new(entry.line, format!("this setting is not valid YAML: {error}"));
        if entry.text.starts_with('{') {
            let document = parse_document(&format!("{}\n{}", entry.text, entry.below)).map_err(invalid)?;
            let members = document.as_object().into_iter().flatten();
            settings.extend(members.map(|(key, value)| Setting {
                line: entry.line,
                key: key.clone(),
                value: value.clone(),
            }));
            continue;
        }
        let Some((key, inline)) = split(&entry.text) else {
            let message = format!("`{}` is ignored; a setting looks like `timeout: 60`", clip(&entry.text, 40));
            warnings.push(Problem::new(entry.line, message));
            continue;
        };
        let value = if entry.below.is_empty() && !inline.starts_with(['[', '{']) {
            Value::from(inline)
        } else {
            let document = parse_document(&format!("value: {inline}\n{}", entry.below)).map_err(invalid)?;
            document.get("value").cloned().unwrap_or_default()
        };
        settings.push(Setting { line: entry.line, key: key.to_owned(), value });
    }
    Ok(settings)
}

fn entries<'a>(lines: impl Iterator<Item = &'a Line<'a>>) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    for line in lines.filter(|line| matches!(line.role, Role::Text | Role::Code | Role::FrontMatter)) {
        let spaced = plain(line.text).replace('\t', "    ").replace(['“', '”'], "\"").replace(['‘', '’'], "'");
        let spaced = spaced.split(" #").next().and_then(|text| text.split("<!--").next()).unwrap_or_default();
        let text = spaced.trim();
        if text.is_empty() || text.starts_with('#') || text == "---" {
            continue;
        }
        let indent = spaced.len() - spaced.trim_start().len();
        let bullet = after_bullet(text);
        let continues = |entry: &Entry| match split(&entry.text) {
            _ if entry.text.starts_with('{') => line.role != Role::Text,
            Some((_, "")) => indent > entry.indent || bullet.is_some_and(|item| !item.contains(": ")),
            Some((_, inline)) if inline.starts_with(['[', '{', '|', '>']) => {
                indent > entry.indent || text.starts_with([']', '}'])
            }
            Some(_) => indent > entry.indent && !text.contains(':'),
            None => false,
        };
        match entries.last_mut().filter(|entry| continues(entry)) {
            Some(entry) => {
                let text = bullet.map_or_else(|| text.to_owned(), |item| format!("- {}", item.trim_matches('`')));
                entry.below.extend([" ".repeat(indent + 1).as_str(), &text, "\n"]);
            }
            None => {
                let text = bullet.unwrap_or(text).to_owned();
                entries.push(Entry { line: line.number, indent, text, below: String::new() });
            }
        }
    }
    entries
}

fn split(text: &str) -> Option<(&str, &str)> {
    let decoration = ['*', '`', '"', '\'', ' ', '\\'];
    let (key, value) = text.split_once([':', '='])?;
    let key = key.trim_matches(decoration).trim_matches('_');
    let is_word = !key.is_empty() && key.len() <= 32 && key.chars().all(|c| c.is_alphanumeric() || "-_ ".contains(c));
    is_word.then(|| (key, value.trim_matches(decoration)))
}
