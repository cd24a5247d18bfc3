//! A container's standard input and output, as one socket.

use std::io::{self, BufRead, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::thread;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::engine::Request;
use crate::{During, Engine, Error, escape};

const STDOUT: u8 = 1;
/// How long the last input has to arrive, once the caller has gone.
const LINGER: Timespec = Timespec { tv_sec: 10, tv_nsec: 0 };

impl Engine {
    /// Call this before the start, on a container with `OpenStdin` and `StdinOnce` and without `Tty`. Shutting the
    /// socket down for writing, or closing it, closes the container's input.
    pub fn attach(&self, container: &str) -> Result<UnixStream, Error> {
        let path = format!("/containers/{}/attach?stream=1&stdin=1&stdout=1", escape(container));
        let headers = &[("Connection", "Upgrade"), ("Upgrade", "tcp")];
        let mut output = self.send(Request { headers, ..Request::new("POST", &path) })?.stream;
        let start = move || {
            let (input, (callers, ours)) = (output.get_ref().socket.try_clone()?, UnixStream::pair()?);
            input.set_read_timeout(None)?;
            input.set_write_timeout(None)?;
            let from_caller = ours.try_clone()?;
            thread::Builder::new().spawn(move || feed(&from_caller, &input))?;
            thread::Builder::new().spawn(move || {
                let _ = demultiplex(&mut output, &mut &ours);
                let _ = [&ours, &output.get_ref().socket].map(|socket| socket.shutdown(Shutdown::Both));
            })?;
            io::Result::Ok(callers)
        };
        start().during("attach to the container")
    }
}

fn feed(caller: &UnixStream, mut engine: &UnixStream) {
    let _ = io::copy(&mut io::BufReader::with_capacity(64 << 10, caller), &mut engine);
    let _ = (engine.shutdown(Shutdown::Write), caller.shutdown(Shutdown::Read));
    // Or a silent container would keep the other thread for ever.
    for (socket, patience) in [(caller, None), (engine, Some(&LINGER))] {
        let _ = rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(socket, PollFlags::empty())], patience));
    }
    let _ = engine.shutdown(Shutdown::Both);
}

/// Each frame is a stream's number, three zeros, a length and that many bytes. It ends with an error, as its input does.
fn demultiplex(frames: &mut impl BufRead, output: &mut impl Write) -> io::Result<()> {
    loop {
        let mut header = [0; 8];
        frames.read_exact(&mut header)?;
        let [stream, _, _, _, length @ ..] = header;
        let mut payload = frames.take(u32::from_be_bytes(length).into());
        while let length @ 1.. = payload.fill_buf()?.len() {
            if stream == STDOUT {
                output.write_all(payload.fill_buf()?)?;
            }
            payload.consume(length);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn only_standard_output_comes_through(
            frames in prop::collection::vec((0..4u8, prop::collection::vec(any::<u8>(), 0..40)), 0..6),
            at_a_time in 1..30usize,
        ) {
            let frame = |(stream, bytes): &(u8, Vec<u8>)| [&[*stream, 0, 0, 0, 0, 0, 0, bytes.len() as u8], &bytes[..]].concat();
            let (input, mut output) = (frames.iter().flat_map(frame).collect::<Vec<_>>(), Vec::new());
            let _ = demultiplex(&mut io::BufReader::with_capacity(at_a_time, &input[..]), &mut output);
            let expected = frames.into_iter().filter(|(stream, _)| *stream == 1).flat_map(|(_, bytes)| bytes);
            prop_assert_eq!(output, expected.collect::<Vec<_>>());
        }
    }
}
