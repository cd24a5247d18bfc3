//! Puts names that a workload chose into messages and patches.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

const MAX_LISTED: usize = 20;

/// On one line, and with nothing that a terminal would obey.
pub(crate) fn escaped(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for letter in chunk.valid().chars() {
            match letter {
                '\'' | '"' | '\\' => text.push(letter),
                _ => text.extend(letter.escape_debug()),
            }
        }
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}

pub(crate) fn shown(path: &Path) -> String {
    escaped(path.as_os_str().as_bytes())
}

pub(crate) fn listed(paths: &[impl AsRef<Path>]) -> String {
    let names: Vec<_> = paths.iter().take(MAX_LISTED).map(|path| shown(path.as_ref())).collect();
    match paths.len() - names.len() {
        0 => names.join(", "),
        more => format!("{} and {more} more", names.join(", ")),
    }
}

/// As git writes a name in a patch. Quoting a name with a space too saves the tab that would have to follow it.
pub(crate) fn for_git(prefix: &str, path: &Path) -> String {
    let is_plain = |byte: &u8| byte.is_ascii_graphic() && !b"\"\\".contains(byte);
    let bytes = path.as_os_str().as_bytes();
    let spell = |byte: &u8| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(*byte)),
        b' '..=b'~' => char::from(*byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    let quote = if bytes.iter().all(is_plain) { "" } else { "\"" };
    format!("{quote}{prefix}{}{quote}", bytes.iter().map(spell).collect::<String>())
}
