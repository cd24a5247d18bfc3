//! Relevance: BM25 over stemmed words, for pages and for the passages in one.

use std::collections::BTreeSet;

use soundstage_kit::text::{INFLECTIONS, stem};

const K1: f64 = 1.2;
const B: f64 = 0.75;
const MAX_PASSAGE: usize = 500;
const COMMON: &str = "a an and are as at be by can do does for from how i in is it of on or that the this to was what when \
    where which who why will with";

pub(crate) struct Query(Vec<String>);

impl Query {
    pub(crate) fn new(text: &str) -> Self {
        let all = BTreeSet::from_iter(words(text));
        let telling = Vec::from_iter(
            all.iter().filter(|word| !COMMON.split(' ').any(|common| stem(common, INFLECTIONS) == **word)).cloned(),
        );
        Self(if telling.is_empty() { all.into_iter().collect() } else { telling })
    }

    /// For each text, from 0 for none of the words up to 1. A word counts for more the fewer of the texts have it.
    pub(crate) fn scores(&self, texts: impl Iterator<Item = impl AsRef<str>>) -> Vec<f64> {
        let count = |text: &str| {
            let (mut counts, mut length) = (vec![0.0; self.0.len()], 0.0);
            for word in words(text) {
                self.0.binary_search(&word).into_iter().for_each(|index| counts[index] += 1.0);
                length += 1.0;
            }
            (counts, length)
        };
        let counted = Vec::from_iter(texts.map(|text| count(text.as_ref())));
        let total = counted.len() as f64;
        let average = counted.iter().map(|(_, length)| length).sum::<f64>() / total;
        let weights = Vec::from_iter((0..self.0.len()).map(|index| {
            let having = counted.iter().filter(|(counts, _)| counts[index] > 0.0).count() as f64;
            (1.0 + (total - having + 0.5) / (having + 0.5)).ln()
        }));
        let score = |(counts, length): &(Vec<f64>, f64)| {
            let damping = K1 * (1.0 - B + B * length / average.max(1.0));
            let sum: f64 = counts.iter().zip(&weights).map(|(count, weight)| weight * count / (count + damping)).sum();
            sum / weights.iter().sum::<f64>().max(f64::MIN_POSITIVE)
        };
        counted.iter().map(score).collect()
    }

    /// So many of the text's passages, from the best. If none fits, its first.
    pub(crate) fn passages(&self, text: &str, count: usize) -> Vec<String> {
        let mut all: Vec<String> = Vec::new();
        for paragraph in text.split("\n\n") {
            // A heading stays with what follows it.
            let is_heading = all.last().is_some_and(|last| last.len() < 100 && last.ends_with(char::is_alphanumeric));
            let start = all.len() - usize::from(is_heading);
            for word in paragraph.split_whitespace() {
                match all[start..].last_mut().filter(|last| last.len() + word.len() < MAX_PASSAGE) {
                    Some(last) => last.extend([" ", word]),
                    None => all.push(word.into()),
                }
            }
        }
        let mut ranked = Vec::from_iter(self.scores(all.iter()).into_iter().zip(all));
        ranked.sort_by(|one, other| other.0.total_cmp(&one.0));
        let fitting = ranked.iter().filter(|(score, _)| *score > 0.0).count();
        ranked.into_iter().take(count.min(fitting).max(1)).map(|(_, passage)| passage).collect()
    }
}

fn words(text: &str) -> impl Iterator<Item = String> {
    soundstage_kit::text::words(text).map(|word| stem(&word.to_lowercase(), INFLECTIONS).into())
}
