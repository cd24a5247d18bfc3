//! The hunks of a unified diff, by Myers' algorithm.

use std::io::{self, Write};
use std::ops::Range;

const CONTEXT: usize = 3;
/// Memory grows with the square of this. Beyond it, all between the first and the last difference is replaced.
const MAX_EDITS: usize = 2000;

/// Old lines, and the new ones that take their place.
type Edit = (Range<usize>, Range<usize>);

pub(super) fn write(to: &mut dyn Write, old: &[u8], new: &[u8]) -> io::Result<()> {
    let [old, new] = [old, new].map(|text| text.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
    for hunk in edits(&old, &new).chunk_by(|one, next| next.0.start - one.0.end <= 2 * CONTEXT) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let (before, after) = (first.0.start.min(CONTEXT), (old.len() - last.0.end).min(CONTEXT));
        let span = |start: usize, end: usize| match end + after - (start - before) {
            0 => format!("{start},0"),
            length => format!("{},{length}", start - before + 1),
        };
        writeln!(to, "@@ -{} +{} @@", span(first.0.start, last.0.end), span(first.1.start, last.1.end))?;
        let mut at = first.0.start - before;
        for (removed, added) in hunk {
            lines(to, b' ', &old[at..removed.start])?;
            lines(to, b'-', &old[removed.clone()])?;
            lines(to, b'+', &new[added.clone()])?;
            at = removed.end;
        }
        lines(to, b' ', &old[at..at + after])?;
    }
    Ok(())
}

fn lines(to: &mut dyn Write, mark: u8, lines: &[&[u8]]) -> io::Result<()> {
    lines.iter().try_for_each(|line| {
        let end: &[u8] = if line.ends_with(b"\n") { b"" } else { b"\n\\ No newline at end of file\n" };
        [&[mark], *line, end].iter().try_for_each(|part| to.write_all(part))
    })
}

fn edits(old: &[&[u8]], new: &[&[u8]]) -> Vec<Edit> {
    let head = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(old, new)| old == new).count();
    let (old, new) = (&old[head..old.len() - tail], &new[head..new.len() - tail]);
    let edits = shortest(old, new).unwrap_or_else(|| vec![(0..old.len(), 0..new.len())]);
    let shift = |range: Range<usize>| range.start + head..range.end + head;
    edits.into_iter().map(|(old, new)| (shift(old), shift(new))).collect()
}

/// `reach[edits][deletions]` is how many old lines can be passed with that many edits.
fn shortest(old: &[&[u8]], new: &[&[u8]]) -> Option<Vec<Edit>> {
    if old.is_empty() != new.is_empty() {
        return None;
    }
    let inserts = |row: &[usize], deletions: usize| {
        deletions == 0 || deletions < row.len() && row[deletions - 1] < row[deletions]
    };
    let mut reach: Vec<Vec<usize>> = Vec::new();
    let mut deletions = 'search: loop {
        let count = Some(reach.len()).filter(|count| *count <= MAX_EDITS)?;
        let mut row = Vec::with_capacity(count + 1);
        for deletions in 0..=count {
            let mut x = match reach.last() {
                None => 0,
                Some(row) if inserts(row, deletions) => row[deletions],
                Some(row) => row[deletions - 1] + 1,
            };
            while old.get(x).is_some_and(|line| new.get(x + count - 2 * deletions) == Some(line)) {
                x += 1;
            }
            if x >= old.len() && x + count - 2 * deletions >= new.len() {
                break 'search deletions;
            }
            row.push(x);
        }
        reach.push(row);
    };
    let mut edits: Vec<Edit> = Vec::new();
    for (count, row) in reach.iter().enumerate().rev() {
        let deleted = usize::from(!inserts(row, deletions));
        deletions -= deleted;
        let (x, y) = (row[deletions], row[deletions] + count - 2 * deletions);
        let edit = (x..x + deleted, y..y + 1 - deleted);
        match edits.last_mut() {
            Some(next) if (next.0.start, next.1.start) == (edit.0.end, edit.1.end) => {
                (next.0.start, next.1.start) = (x, y)
            }
            _ => edits.push(edit),
        }
    }
    edits.reverse();
    Some(edits)
}
