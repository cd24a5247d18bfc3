//! Matches whole words in any case. A word on its own also matches its plural and its `-ed` and `-ing` forms.

use std::ops::Range;

use soundstage_kit::text::{INFLECTIONS, stem};

pub(super) struct Word {
    pub(super) place: Range<usize>,
    lower: String,
}

/// Words that must follow one another.
pub(super) struct Pattern {
    words: Vec<String>,
    last: Ending,
}

#[derive(PartialEq)]
enum Ending {
    Exact,
    Inflected,
    Any,
}

/// Chinese and Japanese have no spaces, so there each character is one.
pub(super) fn words(text: &str) -> impl Iterator<Item = Word> {
    let stands_alone = |char: char| ('\u{3040}'..='\u{9fff}').contains(&char);
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + text[at..].find(char::is_alphanumeric)?;
        let (rest, first) = (&text[start..], text[start..].chars().next()?);
        let run = rest.find(|char: char| !char.is_alphanumeric() || stands_alone(char)).unwrap_or(rest.len());
        at = start + run.max(first.len_utf8());
        Some(Word { place: start..at, lower: text[start..at].to_lowercase() })
    })
}

impl Pattern {
    pub(super) fn new(token: &str) -> Self {
        let last = match token {
            _ if token.ends_with('*') => Ending::Any,
            _ if token.contains(['"', '“']) => Ending::Exact,
            _ => Ending::Inflected,
        };
        Self { words: words(token).map(|word| word.lower).collect(), last }
    }

    /// The bytes of each match.
    pub(super) fn find<'a>(&'a self, text: &'a [Word]) -> impl Iterator<Item = Range<usize>> {
        text.windows(self.words.len().max(1)).filter_map(|run| {
            let ((wanted, lead), (last, before)) = (self.words.split_last()?, run.split_last()?);
            let ends_well = match self.last {
                Ending::Exact => last.lower == *wanted,
                Ending::Inflected => stem(&last.lower, INFLECTIONS) == stem(wanted, INFLECTIONS),
                Ending::Any => last.lower.starts_with(wanted),
            };
            let fits = ends_well && lead.iter().eq(before.iter().map(|word| &word.lower));
            fits.then_some(run.first()?.place.start..last.place.end)
        })
    }
}
