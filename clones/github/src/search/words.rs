//! Matches words as a search index does: whole, in any case, and with the common English endings left off.

/// Words that must follow one another.
pub(crate) struct Phrase(Vec<String>);

fn stems(text: &str) -> impl Iterator<Item = String> {
    soundstage_kit::text::words(text).map(|word| {
        let mut word = word.to_lowercase();
        for endings in [&["ing", "ed", "es", "s"][..], &["e", "s"]] {
            let stem = endings.iter().filter_map(|ending| word.strip_suffix(ending)).find(|stem| stem.len() >= 3);
            word.truncate(stem.map_or(word.len(), str::len));
        }
        word
    })
}

impl Phrase {
    pub(crate) fn new(text: &str) -> Self {
        Self(stems(text).collect())
    }

    pub(crate) fn is_in(&self, text: &str) -> bool {
        match &self.0[..] {
            [] => true,
            [word] => stems(text).any(|each| each == *word),
            words => Vec::from_iter(stems(text)).windows(words.len()).any(|window| window == words),
        }
    }
}
