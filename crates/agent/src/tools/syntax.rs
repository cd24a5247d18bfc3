//! Checks a file that has just been written. The write stands either way: a file may be broken between two edits.

use std::path::Path;
use std::time::Duration;

use serde::de::IgnoredAny;
use soundstage_sandbox::Sandbox;

use crate::programs::{run, script};

/// The sandbox's own Python decides, as the grammar changes with the version. It runs none of the code.
const COMPILE: &str = r#"need python3 python3; exec python3 -I -S -W ignore -c '
import sys
try:
    compile(sys.stdin.buffer.read(), "file", "exec")
except (SyntaxError, ValueError) as error:
    print(getattr(error, "msg", error), "at line", getattr(error, "lineno", None) or 1)
'"#;
const TO_COMPILE: Duration = Duration::from_secs(30);
/// Paths with one of these in them hold JSON with comments.
const LENIENT: [&str; 5] = ["tsconfig", "jsconfig", ".vscode/", "devcontainer", ".eslintrc"];

/// A sentence to add to the tool's answer, or nothing.
pub(super) async fn warning(sandbox: &Sandbox, path: &Path, text: &str, bytes: &[u8]) -> String {
    let text = text.trim_start_matches('\u{feff}');
    let (language, problem) = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("json") if !LENIENT.iter().any(|part| path.to_string_lossy().contains(part)) => {
            ("JSON", serde_json::from_str::<IgnoredAny>(text).err().map(|error| error.to_string()))
        }
        Some("toml") => ("TOML", toml::de::DeTable::parse(text).err().map(|error| in_toml(&error, text))),
        Some("py" | "pyi") => {
            match run(sandbox, script(COMPILE, &[]), bytes, TO_COMPILE).await.and_then(|ran| ran.success()) {
                Ok(said) => ("Python", Some(said.start(500).trim().to_owned()).filter(|said| !said.is_empty())),
                Err(error) => return format!(" Its syntax was not checked: {error}."),
            }
        }
        _ => return String::new(),
    };
    problem.map(|problem| format!(" Warning: it has a {language} syntax error: {problem}.")).unwrap_or_default()
}

fn in_toml(error: &toml::de::Error, text: &str) -> String {
    let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
    format!("{} at line {}", error.message().trim(), before.matches('\n').count() + 1)
}
