//! HTTP/1.1, one exchange to a connection.

use std::io::{self, BufRead, ErrorKind, Read, Write};

const MAX_HEAD: u64 = 64 << 10;
const MAX_HEADERS: usize = 100;
const MAX_CHUNK_LINE: u64 = 1024;

pub(crate) struct Response<R> {
    pub(crate) status: u16,
    headers: Vec<(String, String)>,
    /// What is left of the body or of the current chunk.
    left: u64,
    framing: Framing,
    pub(crate) stream: R,
}

#[derive(Clone, Copy, PartialEq)]
enum Framing {
    Length,
    FirstChunk,
    NextChunk,
    UntilClosed,
}

impl<R: BufRead> Response<R> {
    /// Reads the head. The response then reads as its body, and fails if that is cut short.
    pub(crate) fn receive(mut stream: R) -> io::Result<Self> {
        let mut head = line(&mut stream, MAX_HEAD)?;
        if !head.starts_with(b"HTTP/") {
            return Err(malformed("the answer is not HTTP"));
        }
        while !head.ends_with(b"\n\r\n") && !head.ends_with(b"\n\n") {
            head.extend(line(&mut stream, MAX_HEAD - head.len() as u64)?);
        }
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut parsed = httparse::Response::new(&mut headers);
        parsed.parse(&head).map_err(|_| malformed("the answer is not HTTP"))?;
        let owned = |header: &httparse::Header<'_>| (header.name.into(), String::from_utf8_lossy(header.value).into());
        let (status, headers) = (parsed.code.unwrap_or(0), parsed.headers.iter().map(owned).collect());
        let mut response = Self { status, headers, left: 0, framing: Framing::Length, stream };
        (response.framing, response.left) =
            match (response.header("transfer-encoding"), response.header("content-length")) {
                _ if matches!(status, 204 | 304) => (Framing::Length, 0),
                (Some(_), _) => (Framing::FirstChunk, 0),
                (None, Some(length)) => {
                    (Framing::Length, length.parse().map_err(|_| malformed("a length is not a number"))?)
                }
                (None, None) => (Framing::UntilClosed, u64::MAX),
            };
        Ok(response)
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(found, _)| found.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub(crate) fn whole(&mut self, most: u64) -> io::Result<Vec<u8>> {
        let mut body = Vec::new();
        if self.take(most + 1).read_to_end(&mut body)? as u64 > most {
            return Err(malformed("the answer is too long"));
        }
        Ok(body)
    }

    fn start_chunk(&mut self) -> io::Result<()> {
        if self.framing == Framing::NextChunk && line(&mut self.stream, 2)? != b"\r\n" {
            return Err(malformed("a chunk is longer than it says"));
        }
        let size = line(&mut self.stream, MAX_CHUNK_LINE)?;
        match httparse::parse_chunk_size(&size) {
            Ok(httparse::Status::Complete((_, length))) if size[0].is_ascii_hexdigit() => self.left = length,
            _ => return Err(malformed("a chunk has no length")),
        }
        self.framing = if self.left == 0 { Framing::Length } else { Framing::NextChunk };
        Ok(())
    }
}

impl<R: BufRead> Read for Response<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.left == 0 && self.framing != Framing::Length {
            self.start_chunk()?;
        }
        if self.left == 0 || buffer.is_empty() {
            return Ok(0);
        }
        let length = self.stream.by_ref().take(self.left).read(buffer)?;
        if length == 0 && self.framing != Framing::UntilClosed {
            return Err(cut_short());
        }
        self.left -= length as u64;
        Ok(length)
    }
}

fn line(stream: &mut impl BufRead, most: u64) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    match stream.take(most).read_until(b'\n', &mut line)? as u64 {
        _ if line.ends_with(b"\n") => Ok(line),
        length if length == most => Err(malformed("the answer is too long")),
        _ => Err(cut_short()),
    }
}

pub(crate) fn malformed(problem: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, problem)
}

/// Not `UnexpectedEof`, which some readers take for an ordinary end.
fn cut_short() -> io::Error {
    io::Error::new(ErrorKind::ConnectionAborted, "the connection closed too soon")
}

/// A request's body, sent as it is written.
pub(crate) struct Chunks<W> {
    pub(crate) stream: W,
    /// The stream failed, rather than whatever is writing to it.
    pub(crate) is_broken: bool,
}

impl<W: Write> Chunks<W> {
    /// An empty chunk ends the body.
    pub(crate) fn send(&mut self, chunk: &[u8]) -> io::Result<()> {
        let size = format!("{:x}\r\n", chunk.len());
        let sent = [size.as_bytes(), chunk, b"\r\n"].iter().try_for_each(|part| self.stream.write_all(part));
        sent.inspect_err(|_| self.is_broken = true)
    }
}

impl<W: Write> Write for Chunks<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.is_empty() { Ok(0) } else { self.send(bytes).map(|()| bytes.len()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn body(bytes: &[u8], at_a_time: usize) -> io::Result<Vec<u8>> {
        Response::receive(io::BufReader::with_capacity(at_a_time, bytes))?.whole(1 << 20)
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_body_arrives_whole_or_as_an_error(
            parts in prop::collection::vec(prop::collection::vec(any::<u8>(), 0..40), 0..4),
            at_a_time in 1..50usize,
            cut: prop::sample::Index,
        ) {
            let stream = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n".to_vec();
            let (mut chunks, whole) = (Chunks { stream, is_broken: false }, parts.concat());
            parts.iter().try_for_each(|part| chunks.write(part).map(drop))?;
            chunks.stream.extend(b"0\r\n");
            let sized = [format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", whole.len()).as_bytes(), &whole].concat();
            for response in [chunks.stream, sized] {
                prop_assert_eq!(&body(&response, at_a_time)?, &whole);
                prop_assert!(body(&response[..cut.index(response.len())], at_a_time).is_err());
            }
        }

        #[test]
        fn noise_never_yields_more_than_came(noise in "([0-9a-f]{1,17}|\r\n|\n|;|x){0,12}") {
            let response = format!("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n{noise}");
            prop_assert!(body(response.as_bytes(), 7).map_or(0, |body| body.len()) <= noise.len());
        }
    }
}
