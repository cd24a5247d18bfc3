//! `.dockerignore`. Unlike git's, its patterns are anchored at the top, and `!` brings a file back from an ignored folder.

use std::ops::RangeInclusive;
use std::str::Chars;

use crate::{Error, printable};

pub(super) struct Rules(Vec<Rule>);

struct Rule {
    keeps: bool,
    pattern: Vec<Token>,
}

enum Token {
    Literal(char),
    /// `?` and `[…]`.
    Class {
        negated: bool,
        ranges: Vec<RangeInclusive<char>>,
    },
    /// `*`
    InName,
    /// `**/`
    Folders,
    /// `**`
    Anything,
}

impl Rules {
    pub(super) fn parse(text: &str) -> Result<Self, Error> {
        let lines = text.trim_start_matches('\u{feff}').lines().filter(|line| !line.starts_with('#'));
        let rules = lines.map(str::trim).filter(|line| !line.is_empty()).map(|line| {
            let (keeps, pattern) = line.strip_prefix('!').map_or((false, line), |rest| (true, rest.trim_start()));
            tokens(&clean(pattern)).map(|pattern| Rule { keeps, pattern }).ok_or_else(|| Error::Setting {
                problem: format!("`{}` in .dockerignore is not a pattern", printable(line)),
                remedy: "Close its `[`, or put `\\` before a `[` or `\\` that is part of a name",
            })
        });
        rules.collect::<Result<_, _>>().map(Self)
    }

    /// The last rule that matches the path, or a folder above it, decides.
    pub(super) fn ignore(&self, path: &str) -> bool {
        let path: Vec<_> = path.chars().collect();
        self.0.iter().rfind(|rule| rule.matches(&path)).is_some_and(|rule| !rule.keeps)
    }

    pub(super) fn may_keep_below(&self, folder: &str) -> bool {
        self.0.iter().filter(|rule| rule.keeps).any(|rule| {
            let is_shallow = rule
                .pattern
                .iter()
                .all(|token| !matches!(token, Token::Folders | Token::Anything | Token::Literal('/')));
            let literal = |token: &Token| if let Token::Literal(char) = token { Some(*char) } else { None };
            let start = rule.pattern.iter().map_while(literal);
            !is_shallow && start.zip(folder.chars().chain(['/'])).all(|(wanted, found)| wanted == found)
        })
    }
}

impl Rule {
    /// Tracks every place in the path that the pattern can have reached, so no pattern makes it backtrack.
    fn matches(&self, path: &[char]) -> bool {
        let mut reached = vec![false; path.len() + 1];
        reached[0] = true;
        for token in &self.pattern {
            let (mut before, mut earlier) = (false, false);
            for at in 0..reached.len() {
                let (here, last) = (reached[at], at.checked_sub(1).map(|index| path[index]));
                let in_name = last.filter(|char| *char != '/');
                reached[at] = match token {
                    Token::Literal(char) => before && last == Some(*char),
                    Token::Class { negated, ranges } => {
                        before
                            && in_name.is_some_and(|char| ranges.iter().any(|range| range.contains(&char)) != *negated)
                    }
                    Token::InName => here || (in_name.is_some() && reached[at - 1]),
                    Token::Folders => here || (earlier && last == Some('/')),
                    Token::Anything => here || earlier,
                };
                (before, earlier) = (here, earlier || here);
            }
            if !reached.contains(&true) {
                return false;
            }
        }
        reached.iter().enumerate().any(|(at, reached)| *reached && path.get(at).is_none_or(|char| *char == '/'))
    }
}

fn clean(pattern: &str) -> String {
    let mut parts = Vec::new();
    for part in pattern.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

fn tokens(pattern: &str) -> Option<Vec<Token>> {
    let (mut chars, mut tokens) = (pattern.chars(), Vec::new());
    while let Some(char) = chars.next() {
        tokens.push(match char {
            '*' if skip(&mut chars, "*/") => Token::Folders,
            '*' if skip(&mut chars, "*") => Token::Anything,
            '*' => Token::InName,
            '?' => Token::Class { negated: true, ranges: Vec::new() },
            '[' => class(&mut chars)?,
            '\\' => Token::Literal(chars.next()?),
            _ => Token::Literal(char),
        });
    }
    Some(tokens)
}

fn class(chars: &mut Chars<'_>) -> Option<Token> {
    let member =
        |chars: &mut Chars<'_>| if skip(chars, "\\") { chars.next() } else { chars.next().filter(|char| *char != ']') };
    let (negated, mut ranges) = (skip(chars, "^"), Vec::new());
    while ranges.is_empty() || !skip(chars, "]") {
        let first = member(chars)?;
        ranges.push(first..=if skip(chars, "-") { member(chars)? } else { first });
    }
    Some(Token::Class { negated, ranges })
}

fn skip(chars: &mut Chars<'_>, text: &str) -> bool {
    chars.as_str().strip_prefix(text).map(|rest| *chars = rest.chars()).is_some()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_broken_pattern_is_an_error_rather_than_a_file_sent() {
        for pattern in ["[a", "a\\", "[]", "[a-]"] {
            assert!(Rules::parse(pattern).is_err_and(|error| error.to_string().contains(pattern)), "{pattern}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_folder_is_skipped_only_if_nothing_in_it_is_kept(
            text in "(\\*\n)?(!?(a|b|/|\\*|\\*\\*|\\?|\\[\\^a\\]|\\.){1,4}\n){1,4}",
            folder in "[ab]{1,2}(/[ab])?",
            below in "(/[ab]{1,2}){1,2}",
        ) {
            let rules = Rules::parse(&text)?;
            let is_skipped = rules.ignore(&folder) && !rules.may_keep_below(&folder);
            prop_assert!(!is_skipped || rules.ignore(&(folder + &below)));
        }
    }
}
