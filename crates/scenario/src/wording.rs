//! Fits outside text into messages.

/// Spells out whatever could move the cursor, reorder the line or hide in it, newlines included.
pub fn escape(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' => {
                shown.extend(c.escape_unicode());
            }
            '\u{feff}' | '\u{e0000}'..='\u{e007f}' => shown.extend(c.escape_unicode()),
            _ if c.is_control() => shown.extend(c.escape_default()),
            _ => shown.push(c),
        }
    }
    shown
}

/// At most `limit` characters, with a mark where the rest was.
pub(crate) fn clip(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// "1 run", "2 runs".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first `limit` items, and how many more there are.
pub(crate) fn some_of(mut items: impl ExactSizeIterator<Item = String>, limit: usize) -> String {
    let shown = items.by_ref().take(limit).collect::<Vec<_>>().join(", ");
    match items.len() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// The candidate that `word` is probably a misspelling of.
pub(crate) fn nearest<'a>(word: &str, candidates: &[&'a str]) -> Option<&'a str> {
    let word = clip(word, 64).to_lowercase();
    let distance = |candidate: &str| strsim::osa_distance(&word, &candidate.to_lowercase());
    let best = candidates.iter().copied().min_by_key(|candidate| distance(candidate))?;
    (distance(best) <= (best.len() / 3).max(1)).then_some(best)
}

/// Says that `word` is no known `noun`, what was probably meant, and what is valid.
pub(crate) fn unknown(noun: &str, word: &str, valid: &[&str]) -> String {
    let guess = nearest(word, valid).map(|name| format!(" (did you mean `{name}`?)")).unwrap_or_default();
    let valid = if valid.is_empty() { "none".to_owned() } else { valid.join(", ") };
    format!("unknown {noun} `{}`{guess}; valid: {valid}", clip(word, 64))
}
