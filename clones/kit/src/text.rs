//! What vendors' searches and pages do to text.

/// Enough for `price`, `prices`, `priced` and `pricing` to meet.
pub const INFLECTIONS: &[&str] = &["ing", "ed", "es", "s", "e"];

/// Its runs of letters and digits.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|char: char| !char.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// Without the first of these endings that leaves three letters.
pub fn stem<'a>(word: &'a str, endings: &[&str]) -> &'a str {
    let cut = |ending| word.strip_suffix(ending).filter(|stem: &&str| stem.len() >= 3 && !word.ends_with("ss"));
    endings.iter().find_map(cut).unwrap_or(word)
}

/// For an element's text, or an attribute in double quotes.
pub fn escape_html(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
