//! What `~` means. Every word must occur, in any order and any of its English forms. `"Quotes"` make a phrase, a final
//! `*` a prefix, `-` or `NOT` excludes, and `OR` gives alternatives.

use soundstage_kit::text::{self, words};

pub(super) struct Search {
    /// One of them must hold, and all its terms.
    alternatives: Vec<Vec<Term>>,
}

struct Term {
    /// Consecutive, and at least one.
    words: Vec<String>,
    is_prefix: bool,
    is_excluded: bool,
}

/// Enough for `fails`, `failed` and `failing` to be one word.
fn stem(word: &str) -> &str {
    text::stem(word, &["ing", "ies", "ied", "ed", "es", "s", "e", "y"])
}

impl Search {
    /// None if it has no words, or an open quotation.
    pub(super) fn new(query: &str) -> Option<Self> {
        let (mut alternatives, mut terms, mut is_excluded) = (Vec::new(), Vec::new(), false);
        for (index, part) in query.split('"').enumerate() {
            let pieces = if index % 2 == 1 { vec![part] } else { part.split_whitespace().collect() };
            for piece in pieces {
                match piece {
                    "AND" | "&&" => {}
                    "OR" | "||" => alternatives.push(std::mem::take(&mut terms)),
                    "NOT" => is_excluded = true,
                    _ => {
                        let words = Vec::from_iter(words(piece).map(str::to_lowercase));
                        let is_excluded = std::mem::take(&mut is_excluded) || piece.starts_with('-');
                        terms.extend((!words.is_empty()).then(|| Term {
                            words,
                            is_prefix: piece.ends_with('*'),
                            is_excluded,
                        }));
                    }
                }
            }
        }
        alternatives.push(terms);
        let is_sound =
            query.matches('"').count().is_multiple_of(2) && alternatives.iter().all(|terms| !terms.is_empty());
        is_sound.then_some(Self { alternatives })
    }

    /// How many words it looks for.
    pub(super) fn size(&self) -> usize {
        self.alternatives.iter().flatten().map(|term| term.words.len()).sum()
    }

    pub(super) fn finds(&self, texts: &[&str]) -> bool {
        let texts = Vec::from_iter(texts.iter().map(|text| text.to_lowercase()));
        let texts = Vec::from_iter(texts.iter().map(|text| Vec::from_iter(words(text))));
        let holds = |term: &Term| texts.iter().any(|text| term.occurs_in(text)) != term.is_excluded;
        self.alternatives.iter().any(|terms| terms.iter().all(holds))
    }
}

impl Term {
    fn occurs_in(&self, text: &[&str]) -> bool {
        let fits = |(index, (wanted, word)): (usize, (&String, &&str))| match self.is_prefix
            && index + 1 == self.words.len()
        {
            true => word.starts_with(wanted.as_str()),
            false => wanted.bytes().next() == word.bytes().next() && stem(wanted) == stem(word),
        };
        text.windows(self.words.len()).any(|window| self.words.iter().zip(window).enumerate().all(fits))
    }
}
