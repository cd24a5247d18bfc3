//! What a command's terminal shows, for a client that has no emulator of its own.

use std::num::NonZeroU16;
use std::time::Duration;

use axum::response::Response;
use futures_util::{StreamExt, stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use soundstage_sandbox::Output;
use tokio::task::block_in_place;
use tokio::time::{Instant, timeout_at};
use vt100::{Cell, Color, Parser};

use super::{Catalog, Own};
use crate::problem::{Problem, Result};
use crate::request::{Path, Query};
use crate::response::{HEARTBEAT, NDJSON, streamed, write_line};

const MAX_SIZE: (u16, u16) = (200, 500);
const SCROLLBACK: usize = 1000;
const FRAME: Duration = Duration::from_millis(16);
/// Some sequences are slow, and the work must end soon after its caller has gone.
const SLICE: usize = 512;

pub(super) fn declare(api: &mut Catalog) {
    api.add("screen", "GET /v1/sandboxes/{sandbox}/commands/{command}/screen", screen)
        .says("Stream what a command's terminal shows, whole each time.")
        .query::<View>()
        .gives_lines::<Screen>();
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct View {
    rows: NonZeroU16,
    columns: NonZeroU16,
    /// So many rows up, into the last 1,000 that have scrolled off.
    #[serde(default)]
    back: usize,
}

#[derive(Serialize, JsonSchema)]
struct Screen {
    rows: Vec<Vec<Span>>,
    back: usize,
    application_cursor: bool,
    bracketed_paste: bool,
    /// Null until the command has ended.
    code: Option<u8>,
}

#[derive(Serialize, JsonSchema)]
struct Span {
    text: String,
    #[serde(flatten)]
    style: Style,
}

#[derive(PartialEq, Serialize, JsonSchema)]
struct Style {
    /// One of xterm's 256, or `#RRGGBB`, or null for the usual.
    color: Value,
    background: Value,
    bold: bool,
    underline: bool,
    inverse: bool,
    cursor: bool,
}

async fn screen(Own(leased): Own, Path((_, id)): Path<(String, u64)>, Query(view): Query<View>) -> Result<Response> {
    if !(2..=MAX_SIZE.0).contains(&view.rows.get()) || !(2..=MAX_SIZE.1).contains(&view.columns.get()) {
        return Err(Problem::invalid(format!(
            "a screen has 2 to {} rows, and 2 to {} columns",
            MAX_SIZE.0, MAX_SIZE.1
        )));
    }
    let inside = leased.enter().await?;
    let follower = inside.follow_job(id, Some(0)).await?;
    streamed(NDJSON, async move |mut to| {
        let _inside = inside;
        // A stream keeps a read that a time-out has interrupted.
        let mut outputs = std::pin::pin!(stream::unfold(follower, async |mut it| Some((it.next().await, it))));
        let (mut parser, mut due) = (Parser::new(view.rows, view.columns, SCROLLBACK), Instant::now() + FRAME);
        loop {
            let code = match timeout_at(due, outputs.next()).await.ok().flatten().transpose()? {
                Some(Output::Bytes { bytes, .. }) => {
                    for slice in bytes.chunks(SLICE) {
                        block_in_place(|| parser.process(slice));
                        tokio::task::yield_now().await;
                    }
                    due = due.min(Instant::now() + FRAME);
                    if Instant::now() < due {
                        continue;
                    }
                    None
                }
                Some(Output::Ended(ending)) => Some(ending.code),
                None => None,
            };
            parser.screen_mut().set_scrollback(view.back);
            write_line(&mut to, &picture(parser.screen(), code)).await?;
            if code.is_some() {
                return Ok(());
            }
            due = Instant::now() + HEARTBEAT;
        }
    })
    .await
}

fn picture(screen: &vt100::Screen, code: Option<u8>) -> Screen {
    let ((rows, columns), back) = (screen.size(), screen.scrollback());
    let cursor = Some(screen.cursor_position()).filter(|_| !screen.hide_cursor() && back == 0);
    let row = |row| {
        let mut spans = Vec::<Span>::new();
        let cells = (0..columns.get()).filter_map(|column| Some((column, screen.cell(row, column)?)));
        for (column, cell) in cells.filter(|(_, cell)| !cell.is_wide_continuation()) {
            let (text, style) =
                (if cell.has_contents() { cell.contents() } else { " " }, style(cell, cursor == Some((row, column))));
            match spans.last_mut().filter(|last| last.style == style) {
                Some(last) => last.text.push_str(text),
                None => spans.push(Span { text: text.into(), style }),
            }
        }
        spans
    };
    let (application_cursor, bracketed_paste) = (screen.application_cursor(), screen.bracketed_paste());
    Screen { rows: (0..rows.get()).map(row).collect(), back, application_cursor, bracketed_paste, code }
}

fn style(cell: &Cell, cursor: bool) -> Style {
    let [color, background] = [cell.fgcolor(), cell.bgcolor()].map(|color| match color {
        Color::Default => Value::Null,
        Color::Idx(index) => index.into(),
        Color::Rgb(red, green, blue) => format!("#{red:02x}{green:02x}{blue:02x}").into(),
    });
    Style { color, background, bold: cell.bold(), underline: cell.underline(), inverse: cell.inverse(), cursor }
}
