//! Everything that Soundstage itself prints goes through here.

use std::fmt::Display;
use std::io::{self, BufRead, BufReader, BufWriter, IsTerminal, Read, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

pub(crate) const FAILED: u8 = 1;
pub(crate) const INVALID_INPUT: u8 = 2;

const ERROR: Style = AnsiColor::Red.on_default().bold();
const NOTICE: Style = AnsiColor::Yellow.on_default().bold();
const HINT: Style = AnsiColor::Cyan.on_default().bold();

/// Why a command stopped early, and the code to exit with.
pub(crate) struct Failure {
    pub(crate) code: u8,
    message: String,
    hint: Option<String>,
}

impl Failure {
    pub(crate) fn new(code: u8, message: impl Display) -> Self {
        Self { code, message: message.to_string(), hint: None }
    }

    pub(crate) fn of_sandbox(code: u8, error: &soundstage_sandbox::Error) -> Self {
        Self { hint: error.hint().map(str::to_owned), ..Self::new(code, error) }
    }

    pub(crate) fn with_hint(self, hint: impl Display) -> Self {
        Self { hint: Some(hint.to_string()), ..self }
    }

    /// Prints it, and returns the exit code.
    pub(crate) fn report(self) -> u8 {
        aside(ERROR, "error", &self.message);
        self.hint.inspect(|hint| aside(HINT, "hint", hint));
        self.code
    }
}

impl From<soundstage_sandbox::Error> for Failure {
    fn from(error: soundstage_sandbox::Error) -> Self {
        Self::of_sandbox(FAILED, &error)
    }
}

pub(crate) fn notice(text: impl Display) {
    aside(NOTICE, "notice", text);
}

pub(crate) fn summary(text: impl Display) {
    aside(HINT, "summary", text);
}

/// Named, because it shares stderr with the sandbox's command.
fn aside(style: Style, label: &str, text: impl Display) {
    // With stderr gone, there is nobody left to tell.
    let _ = anstream::stderr().write_all(format!("soundstage: {style}{label}:{style:#} {text}\n").as_bytes());
}

pub(crate) fn result(text: &str) -> Result<(), Failure> {
    printed(anstream::stdout().write_all(text.as_bytes()))
}

pub(crate) fn table<const N: usize>(heads: [&str; N], rows: impl Iterator<Item = [String; N]>) -> Result<(), Failure> {
    let cell = |text: String| if text.is_empty() { "-".into() } else { soundstage_scenario::escape(&text) };
    let rows: Vec<_> = [heads.map(String::from)].into_iter().chain(rows.map(|row| row.map(cell))).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0) + 2;
    let widths: [usize; N] = std::array::from_fn(width);
    let line =
        |row: &[String; N]| row.iter().zip(widths).map(|(text, width)| format!("{text:width$}")).collect::<String>();
    result(&rows.iter().map(|row| format!("{}\n", line(row).trim_end())).collect::<String>())
}

/// Text that a workload wrote: exact in a file or a pipe, and on a terminal unable to hide any part of itself.
pub(crate) fn untrusted(mut text: impl Read) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    if !out.is_terminal() {
        return printed(io::copy(&mut text, &mut out).and_then(|_| out.flush()));
    }
    printed(BufReader::new(text).split(b'\n').try_for_each(|line| {
        let parts: Vec<_> = String::from_utf8_lossy(&line?).split('\t').map(soundstage_scenario::escape).collect();
        writeln!(out, "{}", parts.join("\t"))
    }))
}

pub(crate) fn json(value: &impl Serialize) -> Result<(), Failure> {
    printed(write_json(io::stdout().lock(), value))
}

pub(crate) fn write_json(to: impl Write, value: &impl Serialize) -> io::Result<()> {
    let mut to = BufWriter::new(to);
    serde_json::to_writer_pretty(&mut to, value)?;
    writeln!(to)?;
    to.flush()
}

/// A reader that has seen enough (`| head`) is no failure, and must not change the exit code.
pub(crate) fn printed(result: io::Result<()>) -> Result<(), Failure> {
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::new(crate::exec::OUR_FAILURE, format!("cannot write to stdout: {error}")))
        }
        _ => Ok(()),
    }
}
