//! Reads `multipart/form-data`, and holds little more than one chunk. `multer` would hold all that has arrived.

use bytes::{Buf, Bytes, BytesMut};
use futures_util::TryStreamExt;
use memchr::memmem;

use crate::problem::{Problem, Result};
use crate::request::Chunks;

const MAX_HEAD: usize = 16 * 1024;
const MAX_BOUNDARY: usize = 70;

pub(super) struct Form {
    chunks: Chunks,
    held: BytesMut,
    /// With the line end before it.
    delimiter: Vec<u8>,
}

impl Form {
    /// `kind` is the body's type.
    pub(super) fn new(kind: &str, chunks: Chunks) -> Result<Self> {
        let boundary = parameter(kind, "boundary").filter(|boundary| (1..=MAX_BOUNDARY).contains(&boundary.len()));
        let boundary = boundary.ok_or_else(|| Problem::invalid("the form's type has no boundary"))?;
        Ok(Self { chunks, held: "\r\n".into(), delimiter: format!("\r\n--{boundary}").into() })
    }

    /// Moves to the next part, and gives its file name.
    pub(super) async fn next_file(&mut self) -> Result<Option<String>> {
        while self.next_chunk().await?.is_some() {}
        self.held.advance(self.delimiter.len());
        while !self.held.starts_with(b"--") {
            let Some(end) = memmem::find(&self.held[..self.held.len().min(MAX_HEAD)], b"\r\n\r\n") else {
                if self.held.len() >= MAX_HEAD {
                    return Err(Problem::invalid("the head of a part is too long"));
                }
                self.fill().await?;
                continue;
            };
            let head = self.held.split_to(end + 4);
            let head = String::from_utf8_lossy(&head);
            let mut fields = head.lines().filter_map(|line| line.split_once(':'));
            let (_, about) =
                fields.find(|(name, _)| name.eq_ignore_ascii_case("content-disposition")).unwrap_or_default();
            if parameter(about, "name").as_deref() != Some("file") {
                return Err(Problem::invalid("each part of the form must be called `file`"));
            }
            let name = parameter(about, "filename").unwrap_or_default();
            return Ok(Some(name.replace("%22", "\"").replace("%0A", "\n").replace("%0D", "\r")));
        }
        Ok(None)
    }

    /// Of the present part. At its end, what is held starts with the delimiter.
    pub(super) async fn next_chunk(&mut self) -> Result<Option<Bytes>> {
        loop {
            let found = memmem::find(&self.held, &self.delimiter);
            match found.unwrap_or(self.held.len().saturating_sub(self.delimiter.len())) {
                0 if found.is_some() => return Ok(None),
                0 => self.fill().await?,
                length => return Ok(Some(self.held.split_to(length).freeze())),
            }
        }
    }

    async fn fill(&mut self) -> Result<()> {
        let chunk = self.chunks.try_next().await?.ok_or_else(|| Problem::invalid("the form is cut short"))?;
        self.held.extend_from_slice(&chunk);
        Ok(())
    }
}

/// Of a header such as `form-data; name="file"`. Some clients escape a backslash, and some leave it.
fn parameter(header: &str, wanted: &str) -> Option<String> {
    let mut rest = header.split_once(';')?.1.chars().peekable();
    loop {
        let name = String::from_iter(rest.by_ref().take_while(|char| *char != '='));
        let (mut value, mut is_quoted) = (String::new(), false);
        rest.peek()?;
        while let Some(char) = rest.next().filter(|char| is_quoted || *char != ';') {
            match char {
                '"' => is_quoted = !is_quoted,
                '\\' if is_quoted => value.push(rest.next_if(|next| "\\\"".contains(*next)).unwrap_or(char)),
                ' ' if !is_quoted => {}
                _ => value.push(char),
            }
        }
        if name.trim().eq_ignore_ascii_case(wanted) {
            return Some(value);
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::{FutureExt, stream};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn read(body: &str, size: usize) -> Result<Vec<(String, String)>> {
        let chunks = Vec::from_iter(body.as_bytes().chunks(size).map(|chunk| Ok(Bytes::copy_from_slice(chunk))));
        let mut form = Form::new("multipart/form-data; boundary=\"bb\"", Box::pin(stream::iter(chunks)))?;
        let read = async {
            let mut files = Vec::new();
            while let Some(name) = form.next_file().await? {
                let mut content = Vec::new();
                while let Some(chunk) = form.next_chunk().await? {
                    content.extend(chunk);
                }
                files.push((name, String::from_utf8_lossy(&content).into()));
            }
            Ok(files)
        };
        read.now_or_never().unwrap()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn files_are_whole_however_the_form_is_split_and_a_cut_one_fails(
            files in prop::collection::vec((r#"[a/;= "\\é\n]{0,8}"#, "(\r\n|--|\r\n--b\r|bx|é){0,6}"), 0..4),
            size in 1..12usize,
            cut in any::<prop::sample::Index>(),
        ) {
            let part = |(name, content): &(String, String)| {
                let name = name.replace('\\', r"\\").replace('"', "%22").replace('\n', "%0A");
                format!("--bb\r\nContent-Disposition: form-data; name=\"file\"; filename=\"{name}\"\r\n\r\n{content}\r\n")
            };
            let body = String::from_iter(files.iter().map(part)) + "--bb--";
            prop_assert_eq!(read(&body, size).unwrap(), files);
            prop_assert!(read(body.get(..cut.index(body.len())).unwrap_or_default(), size).is_err());
        }
    }
}
