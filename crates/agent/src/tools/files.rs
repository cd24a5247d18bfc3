//! `read`, `write`, `edit` and `grep`.

use std::fmt::Write as _;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;
use soundstage_sandbox::{Error, Matches, Sandbox};

use super::outcome::{MAX_TEXT, picture_type};
use super::text_file::TextFile;
use super::{Call, Draft, Tool, syntax};
use crate::invalid;

const MAX_LINE: usize = 2000;
const USUAL_MATCHES: usize = 200;
const MAX_MATCHES: usize = 5000;

/// Reads a text file, with a number before each line, or shows a picture (PNG, JPEG, GIF or WebP).
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Read {
    /// The file.
    path: PathBuf,
    /// The first line to show, from 1.
    offset: Option<NonZero<usize>>,
    /// The most lines to show.
    limit: Option<NonZero<usize>>,
}

/// Makes or replaces a file, and makes its folders. It says so if Python, JSON or TOML has a syntax error.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Write {
    /// The file.
    path: PathBuf,
    /// All of its text.
    content: String,
}

/// Replaces exact text in a file, and keeps the file's encoding and line ends. It says so if Python, JSON or TOML then
/// has a syntax error.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Edit {
    /// The file.
    path: PathBuf,
    /// The text to replace, without line numbers. It must occur exactly once, unless `replace_all` is true.
    old_string: String,
    /// What takes its place.
    new_string: String,
    /// Replace every occurrence.
    #[serde(default)]
    replace_all: bool,
}

/// Finds the lines that match a regular expression, as PATH:LINE:TEXT. It passes over .git, links and binary files.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Grep {
    /// A regular expression. Start it with (?i) to ignore case.
    pattern: String,
    /// A file or a folder. By default, the working directory.
    path: Option<PathBuf>,
    /// The most lines to give. By default, 200.
    limit: Option<NonZero<usize>>,
}

impl Tool for Read {
    const NAME: &'static str = "read";
    const IS_READ_ONLY: bool = true;

    async fn run(self, call: &Call<'_>) -> Result<Draft, Error> {
        let sandbox = call.sandbox().await?;
        let bytes = sandbox.read(&expand(sandbox, &self.path)).await?;
        if picture_type(&bytes).is_some() {
            let mut draft = Draft::default();
            return draft.show(&bytes).map(|()| draft);
        }
        let (file, path) = (decode(&bytes, &self.path)?, self.path.display());
        let (first, count) = (self.offset.map_or(1, NonZero::get), file.text.lines().count());
        if first > count.max(1) {
            return Err(invalid(format!("{path} has only {count} lines")));
        }
        let mut shown = String::new();
        for (number, line) in (1..).zip(file.text.lines()).skip(first - 1).take(self.limit.map_or(count, NonZero::get))
        {
            let row = match line.char_indices().nth(MAX_LINE) {
                Some((at, _)) => format!("{number}\t{} [line truncated: it has {} bytes]\n", &line[..at], line.len()),
                None => format!("{number}\t{line}\n"),
            };
            // It needs no copy: the file is the whole.
            if shown.len() + row.len() > MAX_TEXT - 5000 {
                let _ = write!(shown, "[Output truncated: {path} has {count} lines. Read on with offset {number}]");
                break;
            }
            shown += &row;
        }
        Ok(if count == 0 { format!("{path} is empty.") } else { shown }.into())
    }
}

impl Tool for Write {
    const NAME: &'static str = "write";

    async fn run(self, call: &Call<'_>) -> Result<Draft, Error> {
        let (sandbox, bytes) = (call.sandbox().await?, self.content.as_bytes());
        sandbox.write(&expand(sandbox, &self.path), bytes).await?;
        let warning = syntax::warning(sandbox, &self.path, &self.content, bytes).await;
        Ok(format!("Wrote {} bytes to {}.{warning}", bytes.len(), self.path.display()).into())
    }
}

impl Tool for Edit {
    const NAME: &'static str = "edit";

    async fn run(self, call: &Call<'_>) -> Result<Draft, Error> {
        let (sandbox, shown) = (call.sandbox().await?, self.path.display());
        let path = expand(sandbox, &self.path);
        let mut file = decode(&sandbox.read(&path).await?, &self.path)?;
        let (old, new) = self.with_line_ends_of(&file.text);
        let count = match file.text.matches(&old).count() {
            _ if old.is_empty() => Err("`old_string` is empty; `write` replaces a whole file".into()),
            0 => Err(format!("`old_string` is not in {shown}. It must match exactly, with its indentation")),
            count @ 2.. if !self.replace_all => Err(format!(
                "`old_string` occurs {count} times in {shown}. Add the lines around it, or set `replace_all`"
            )),
            count if count.saturating_mul(new.len()) as u64 > soundstage_sandbox::MAX_READ => {
                Err(format!("{count} replacements would make {shown} too large"))
            }
            count => Ok(count),
        };
        let count = count.map_err(Error::Invalid)?;
        file.text = file.text.replace(&old, &new);
        let unfit = || invalid(format!("{shown} is not in UTF-8, and its encoding lacks a character of `new_string`"));
        let bytes = file.encode().ok_or_else(unfit)?;
        sandbox.write(&path, &bytes).await?;
        let warning = syntax::warning(sandbox, &self.path, &file.text, &bytes).await;
        Ok(format!("Made {count} replacement{} in {shown}.{warning}", if count == 1 { "" } else { "s" }).into())
    }
}

impl Edit {
    /// `read` shows no carriage returns, so a model sends none.
    fn with_line_ends_of(&self, text: &str) -> (String, String) {
        let windows = |text: &str| text.replace("\r\n", "\n").replace('\n', "\r\n");
        let old = windows(&self.old_string);
        let is_windows = if old.contains('\n') { text.contains(&old) } else { text.contains("\r\n") };
        if is_windows { (old, windows(&self.new_string)) } else { (self.old_string.clone(), self.new_string.clone()) }
    }
}

impl Tool for Grep {
    const NAME: &'static str = "grep";
    const IS_READ_ONLY: bool = true;

    async fn run(self, call: &Call<'_>) -> Result<Draft, Error> {
        let (sandbox, limit) = (call.sandbox().await?, self.limit.map_or(USUAL_MATCHES, NonZero::get).min(MAX_MATCHES));
        let path = expand(sandbox, self.path.as_deref().unwrap_or(".".as_ref()));
        let searched = tokio::time::timeout(call.limit, sandbox.grep(&path, &self.pattern, limit)).await;
        let Matches { found, truncated } =
            searched.map_err(|_| invalid(format!("the search timed out after {:?}", call.limit)))??;
        let mut draft = Draft::from(String::from(if found.is_empty() { "No line matches." } else { "" }));
        for each in &found {
            let (path, cut) = (Path::new(&each.path), if each.truncated { " [line truncated]" } else { "" });
            let path = path.strip_prefix(".").unwrap_or(path).display();
            draft.text.push_line(&format!("{path}:{}:{}{cut}", each.line, each.text));
        }
        if truncated {
            draft.text.push_line(&format!("[Output truncated: more than {limit} lines match]"));
        }
        Ok(draft)
    }
}

/// No shell has expanded a `~`.
fn expand(sandbox: &Sandbox, path: &Path) -> PathBuf {
    let in_home = path.strip_prefix("~").ok().zip(sandbox.variable("HOME"));
    in_home.map_or_else(|| path.into(), |(rest, home)| Path::new(home).join(rest))
}

fn decode(bytes: &[u8], path: &Path) -> Result<TextFile, Error> {
    TextFile::decode(bytes)
        .ok_or_else(|| invalid(format!("{} is a binary file of {} bytes", path.display(), bytes.len())))
}
