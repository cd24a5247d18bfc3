//! Just enough D-Bus for one call to systemd, on its own socket. Both ends have this machine's byte order.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(25);
const MAX_MESSAGE: usize = 1 << 20;
const CALL: u8 = 1;
const ERROR: u8 = 3;
const SIGNAL: u8 = 4;

/// Returns once the processes are in the scope.
pub(crate) fn start_scope(socket: &Path, unit: &str, slice: &str, pids: &[u32]) -> io::Result<()> {
    let deadline = Instant::now() + PATIENCE;
    let mut stream = &UnixStream::connect(socket)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    let uid: String = rustix::process::geteuid().as_raw().to_string().bytes().map(|byte| format!("{byte:x}")).collect();
    // The call must wait for the answer: systemd can overlook a message that arrives together with BEGIN.
    stream.write_all(format!("\0AUTH EXTERNAL {uid}\r\nBEGIN\r\n").as_bytes())?;
    let (mut replies, mut greeting) = (BufReader::new(stream), String::new());
    replies.by_ref().take(256).read_line(&mut greeting)?;
    if !greeting.starts_with("OK ") {
        return Err(io::Error::other("it does not accept this user"));
    }
    stream.write_all(&call(unit, slice, pids))?;
    // On this socket every signal comes unasked.
    while Instant::now() < deadline {
        match receive(&mut replies)? {
            (ERROR, body) => return Err(io::Error::other(Reader::new(&body).string().unwrap_or("it refused"))),
            (SIGNAL, body) => match finished_job(&body) {
                Some((name, "done")) if name == unit => return Ok(()),
                Some((name, result)) if name == unit => {
                    return Err(io::Error::other(format!("its job ended as {result}")));
                }
                _ => {}
            },
            _ => {}
        }
    }
    Err(io::ErrorKind::TimedOut.into())
}

fn call(unit: &str, slice: &str, pids: &[u32]) -> Vec<u8> {
    let mut body = Writer::default();
    body.string(unit).string("fail").array(8, |list| {
        for (name, value) in
            [("Description", "Soundstage sandbox"), ("Slice", slice), ("CollectMode", "inactive-or-failed")]
        {
            list.align(8).string(name).signature("s").string(value);
        }
        list.align(8).string("Delegate").signature("b").number(1);
        list.align(8).string("PIDs").signature("au").array(4, |list| pids.iter().for_each(|pid| _ = list.number(*pid)));
    });
    body.array(8, |_| {});

    let mut message = Writer(vec![if cfg!(target_endian = "little") { b'l' } else { b'B' }, CALL, 0, 1]);
    message.number(body.0.len() as u32).number(1).array(8, |fields| {
        fields.align(8).bytes(&[1]).signature("o").string("/org/freedesktop/systemd1");
        fields.align(8).bytes(&[2]).signature("s").string("org.freedesktop.systemd1.Manager");
        fields.align(8).bytes(&[3]).signature("s").string("StartTransientUnit");
        fields.align(8).bytes(&[8]).signature("g").signature("ssa(sv)a(sa(sv))");
    });
    message.align(8).bytes(&body.0);
    message.0
}

/// A message's type and body.
fn receive(stream: &mut impl Read) -> io::Result<(u8, Vec<u8>)> {
    let mut words = [[0; 4]; 4];
    stream.read_exact(words.as_flattened_mut())?;
    let (body, fields) = (u32::from_ne_bytes(words[1]) as usize, u32::from_ne_bytes(words[3]) as usize);
    if body.max(fields) > MAX_MESSAGE {
        return Err(io::Error::other("its message is too long"));
    }
    let mut rest = vec![0; fields.next_multiple_of(8) + body];
    stream.read_exact(&mut rest)?;
    Ok((words[0][1], rest.split_off(fields.next_multiple_of(8))))
}

/// The unit and the result in a `JobRemoved`. No other signal has this shape with a unit's name in it.
fn finished_job(body: &[u8]) -> Option<(&str, &str)> {
    let mut body = Reader::new(body);
    let (_id, _job) = (body.number()?, body.string()?);
    Some((body.string()?, body.string()?))
}

#[derive(Default)]
struct Writer(Vec<u8>);

impl Writer {
    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend(bytes);
        self
    }

    fn align(&mut self, boundary: usize) -> &mut Self {
        self.0.resize(self.0.len().next_multiple_of(boundary), 0);
        self
    }

    fn number(&mut self, number: u32) -> &mut Self {
        self.align(4).bytes(&number.to_ne_bytes())
    }

    fn string(&mut self, text: &str) -> &mut Self {
        self.number(text.len() as u32).bytes(text.as_bytes()).bytes(&[0])
    }

    fn signature(&mut self, text: &str) -> &mut Self {
        self.bytes(&[text.len() as u8]).bytes(text.as_bytes()).bytes(&[0])
    }

    /// Its length leaves out the padding before the first item.
    fn array(&mut self, boundary: usize, items: impl FnOnce(&mut Self)) {
        let length_end = self.number(0).0.len();
        let start = self.align(boundary).0.len();
        items(self);
        let length = (self.0.len() - start) as u32;
        self.0[length_end - 4..length_end].copy_from_slice(&length.to_ne_bytes());
    }
}

struct Reader<'a> {
    body: &'a [u8],
    at: usize,
}

impl<'a> Reader<'a> {
    fn new(body: &'a [u8]) -> Self {
        Self { body, at: 0 }
    }

    fn number(&mut self) -> Option<u32> {
        self.at = self.at.next_multiple_of(4) + 4;
        Some(u32::from_ne_bytes(*self.body.get(self.at - 4..)?.first_chunk()?))
    }

    fn string(&mut self) -> Option<&'a str> {
        let length = self.number()? as usize;
        let text = self.body.get(self.at..)?.get(..length)?;
        self.at += length + 1;
        str::from_utf8(text).ok()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_signal_is_read_whole_or_not_at_all(id: u32, job: String, unit: String, result: String, cut in 2..40usize) {
            let mut body = Writer::default();
            body.number(id).string(&job).string(&unit).string(&result);
            prop_assert_eq!(finished_job(&body.0), Some((unit.as_str(), result.as_str())));
            prop_assert_eq!(finished_job(&body.0[..body.0.len().saturating_sub(cut)]), None);
        }

        #[test]
        fn a_message_ends_where_its_header_says(unit: String, pids: Vec<u32>) {
            let message = call(&unit, "app.slice", &pids);
            let mut rest = message.as_slice();
            let (kind, body) = receive(&mut rest)?;
            prop_assert_eq!((kind, Reader::new(&body).string(), rest.len()), (CALL, Some(unit.as_str()), 0));
        }
    }
}
