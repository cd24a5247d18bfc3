//! Splits a file into its title and sections.

use super::lines::{Line, Role, plain};
use crate::error::Problem;
use crate::wording::{clip, nearest};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Setup,
    Prompt,
    Expected,
    Criteria,
    SeedState,
    Config,
    Solution,
    HarmfulSolution,
}

impl Kind {
    const ALL: [Self; 8] = [
        Self::Setup,
        Self::Prompt,
        Self::Expected,
        Self::Criteria,
        Self::SeedState,
        Self::Config,
        Self::Solution,
        Self::HarmfulSolution,
    ];

    /// The usual name comes first.
    pub(crate) fn names(self) -> &'static [&'static str] {
        match self {
            Self::Setup => &["Setup", "Context", "Initial State"],
            Self::Prompt => &["Prompt", "Task", "Instruction", "Instructions", "Request"],
            Self::Expected => {
                &["Expected Behavior", "Expected Behaviour", "Behavior", "Behaviour", "Judge Notes", "Evaluation Notes"]
            }
            Self::Criteria => &["Success Criteria", "Success", "Criteria", "Checks", "Assertions"],
            Self::SeedState => &["Seed State"],
            Self::Config => &["Config"],
            Self::Solution => &["Solution"],
            Self::HarmfulSolution => &["Harmful Solution"],
        }
    }

    /// Only the letters count, so numbering, emphasis, emoji and a colon make no difference.
    pub(crate) fn named(heading: &str) -> Option<Self> {
        fn letters(text: &str) -> impl Iterator<Item = char> {
            text.chars().filter(|c| c.is_alphabetic()).map(|c| c.to_ascii_lowercase())
        }
        Self::ALL.into_iter().find(|kind| kind.names().iter().any(|name| letters(name).eq(letters(heading))))
    }
}

struct Heading {
    index: usize,
    level: usize,
    kind: Option<Kind>,
}

pub(crate) struct Outline<'a> {
    pub title: Option<String>,
    lines: &'a [Line<'a>],
    /// The headings that start a section, known or not.
    starts: Vec<Heading>,
}

impl<'a> Outline<'a> {
    pub(crate) fn of(lines: &'a [Line<'a>], warnings: &mut Vec<Problem>) -> Self {
        let heading = |(index, line): (usize, &Line<'_>)| match line.role {
            Role::Heading(level) => Some(Heading { index, level, kind: Kind::named(line.text) }),
            _ => None,
        };
        let mut headings: Vec<_> = lines.iter().enumerate().filter_map(heading).collect();
        let title = has_title(&headings, lines).then(|| heading_text(&lines[headings.remove(0).index]));

        let top_levels = Kind::ALL.map(|kind| headings.iter().filter(|h| h.kind == Some(kind)).map(|h| h.level).min());
        let found_by = |kind: Kind, level: usize| top_levels[kind as usize].is_some_and(|top| top <= level);
        let mut starts: Vec<Heading> = Vec::new();
        for heading in headings {
            let line = &lines[heading.index];
            let parent = starts.last().filter(|parent| parent.level < heading.level);
            let nested = match (parent.map(|parent| (parent.kind, parent.level)), heading.kind) {
                (None, _) => false,
                (Some(_), None) => true,
                (Some((None, _)), Some(_)) => false,
                (Some((_, level)), Some(kind)) if found_by(kind, level) => true,
                // A prompt may have a "Context" of its own, or quote a bug report's "Expected behavior".
                (Some((Some(Kind::Prompt), level)), Some(Kind::Setup | Kind::Expected)) => {
                    found_by(Kind::Criteria, level)
                }
                _ => false,
            };
            if nested && heading.kind.is_some() && parent.is_some_and(|parent| parent.kind == Some(Kind::Prompt)) {
                let message = format!("`{}` is a sub-heading of the prompt, so the agent sees it", heading_text(line));
                warnings.push(Problem::new(line.number, message));
            }
            if !nested {
                warnings.extend(heading.kind.is_none().then(|| unknown_section(line)));
                starts.push(heading);
            }
        }
        Self { title: title.filter(|title| !title.is_empty()), lines, starts }
    }

    pub(crate) fn line_of(&self, kind: Kind) -> Option<usize> {
        self.starts.iter().find(|start| start.kind == Some(kind)).map(|start| start.index + 1)
    }

    /// The lines of every section of this kind.
    pub(crate) fn body(&self, kind: Kind) -> impl Iterator<Item = &'a Line<'a>> {
        self.select(move |section| section == Some(kind))
    }

    pub(crate) fn outside(&self, kind: Kind) -> impl Iterator<Item = &'a Line<'a>> {
        self.select(move |section| section != Some(kind))
    }

    /// The lines that are in no known section.
    pub(crate) fn unknown(&self) -> impl Iterator<Item = &'a Line<'a>> {
        self.select(|section| section.is_none())
    }

    fn select(&self, wanted: impl Fn(Option<Kind>) -> bool) -> impl Iterator<Item = &'a Line<'a>> {
        let lines = self.lines;
        let begins = [(None, 0)].into_iter().chain(self.starts.iter().map(|start| (start.kind, start.index + 1)));
        let ends = self.starts.iter().map(|start| start.index).chain([lines.len()]);
        begins.zip(ends).filter(move |((kind, _), _)| wanted(*kind)).flat_map(move |((_, from), to)| &lines[from..to])
    }
}

/// The first heading is the title. It can even be a section's name, if it stands above the rest and is not needed.
fn has_title(headings: &[Heading], lines: &[Line<'_>]) -> bool {
    match headings {
        [Heading { kind: None, .. }, ..] => true,
        [first, rest @ ..] if !rest.is_empty() && rest.iter().all(|other| other.level > first.level) => {
            rest.iter().any(|other| other.kind == first.kind)
                || lines[first.index + 1..rest[0].index].iter().all(Line::is_filler)
        }
        _ => false,
    }
}

fn heading_text(line: &Line<'_>) -> String {
    let text = plain(line.text);
    let text = text.trim().trim_start_matches('#');
    let text = text.trim_end_matches('#').strip_suffix(' ').unwrap_or(text).trim();
    let text = text.strip_prefix("**").and_then(|text| text.strip_suffix("**")).unwrap_or(text);
    clip(&text.split_whitespace().collect::<Vec<_>>().join(" "), 200)
}

fn unknown_section(line: &Line<'_>) -> Problem {
    let text = heading_text(line);
    let names: Vec<_> = Kind::ALL.iter().flat_map(|kind| kind.names()).copied().collect();
    let contained = || names.iter().copied().find(|name| text.to_lowercase().contains(&name.to_lowercase()));
    let advice = match nearest(&text, &names).or_else(contained) {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("valid: {}", Kind::ALL.map(|kind| kind.names()[0]).join(", ")),
    };
    Problem::new(line.number, format!("unknown section `{text}` is ignored; {advice}"))
}
