//! A sandbox's files, through the guest's tools. A path inside is resolved inside, from the working directory.

use std::ffi::{OsStr, OsString};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use soundstage_tree::{Place, pack, unpack};
use soundstage_wire::Stream;
use soundstage_wire::tool::{Details, Entry, MISSING, Match, Seen, Tool};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;

use crate::{Command, Error, Kept, Process, Sandbox, printable};

const BUFFER: usize = 256 * 1024;
/// Of a file that is read into memory, and of a listing.
pub const MAX_READ: u64 = 64 * 1024 * 1024;
/// Of one line from a watch, which has a few paths in it.
const MAX_SEEN: u64 = 64 * 1024;

pub struct Matches {
    pub found: Vec<Match>,
    /// There are more.
    pub truncated: bool,
}

impl Sandbox {
    /// A file over [`MAX_READ`] is an error; [`Sandbox::download`] takes any.
    pub async fn read(&self, path: &Path) -> Result<Vec<u8>, Error> {
        self.output(Tool::Read { path: path.into() }, &step("read", path)).await
    }

    /// Replaces the file whole or not at all, keeps its mode, and makes its folders.
    pub async fn write(&self, path: &Path, content: &[u8]) -> Result<(), Error> {
        self.write_from(path, content.len() as u64, content).await
    }

    /// As [`Sandbox::write`]. If `content` ends before `length`, the file stays as it was.
    pub async fn write_from(&self, path: &Path, length: u64, content: impl AsyncRead + Unpin) -> Result<(), Error> {
        let send = async move |stdin, _| pour(content, stdin).await;
        self.with_tool(Tool::Write { path: path.into(), length }, &step("write", path), send).await.map(drop)
    }

    /// A file of any size.
    pub async fn read_into(&self, path: &Path, to: impl AsyncWrite + Unpin) -> Result<(), Error> {
        let receive = async move |_, stdout| pour(stdout, to).await;
        self.with_tool(Tool::Read { path: path.into() }, &step("read", path), receive).await.map(drop)
    }

    pub async fn list(&self, path: &Path) -> Result<Vec<Entry>, Error> {
        self.lines(Tool::List { path: path.into() }, &step("list", path)).await
    }

    /// A link is described, and not followed.
    pub async fn stat(&self, path: &Path) -> Result<Details, Error> {
        let found = self.lines(Tool::Stat { path: path.into() }, &step("find", path)).await?.pop();
        found.ok_or_else(|| soundstage_wire::Error::Protocol("a listing that is not one").into())
    }

    /// All that is in a folder, down to `depth` levels.
    pub async fn walk(&self, path: &Path, depth: u32) -> Result<Vec<Details>, Error> {
        self.lines(Tool::Walk { path: path.into(), depth }, &step("list", path)).await
    }

    /// Also makes those above it. It may exist.
    pub async fn make_folder(&self, path: &Path) -> Result<(), Error> {
        self.output(Tool::MakeFolder { path: path.into() }, &step("make", path)).await.map(drop)
    }

    /// Replaces a file at `to`, and makes its folders.
    pub async fn rename(&self, from: &Path, to: &Path) -> Result<(), Error> {
        self.output(Tool::Rename { from: from.into(), to: to.into() }, &step("move", from)).await.map(drop)
    }

    /// A folder goes with its contents.
    pub async fn delete(&self, path: &Path) -> Result<(), Error> {
        self.output(Tool::Delete { path: path.into() }, &step("remove", path)).await.map(drop)
    }

    /// Reports what happens in a folder, until it fails or is dropped. Gives the reason.
    pub async fn watch(&self, path: &Path, is_recursive: bool, to: mpsc::Sender<Seen>) -> Error {
        let relay = async move |_, stdout: Stream| {
            let (mut from, mut line) = (tokio::io::BufReader::new(stdout), Vec::new());
            while (&mut from).take(MAX_SEEN).read_until(b'\n', &mut line).await? > 0 {
                to.send(serde_json::from_slice(&line)?).await.map_err(|_| io::ErrorKind::BrokenPipe)?;
                line.clear();
            }
            Ok(())
        };
        let ended = self.with_tool(Tool::Watch { path: path.into(), is_recursive }, &step("watch", path), relay).await;
        ended.err().unwrap_or_else(|| soundstage_wire::Error::Protocol("a watch that ends").into())
    }

    /// The first `limit` lines that match a regular expression, in a file or below a folder. It passes over links,
    /// binary files and `.git`.
    pub async fn grep(&self, path: &Path, pattern: &str, limit: usize) -> Result<Matches, Error> {
        let tool = Tool::Grep { path: path.into(), pattern: pattern.into(), limit: limit.saturating_add(1) };
        let mut found = self.lines(tool, &step("search", path)).await?;
        let truncated = found.len() > limit;
        found.truncate(limit);
        Ok(Matches { found, truncated })
    }

    /// Copies from the host as `cp -a` would, less owners. This and the others return notices of what was left out.
    pub async fn upload(&self, from: &Path, to: &Path) -> Result<Vec<String>, Error> {
        let source = Place::source(from, Some(&self.options().distrusted())).map_err(on_the_host)?;
        let (own, top) = (self.options().own_paths.clone(), top(from));
        if from.canonicalize().is_ok_and(|from| crate::State::holds(&self.options().state.own_paths(), &from)) {
            return Err(Error::Invalid(format!("cannot copy {}: it is Soundstage's own", from.display())));
        }
        let tool = Tool::Unpack { path: to.into(), name: Some(Place::name_of(from).into()) };
        let send = async |stdin, _| write_to(stdin, move |to| pack(&source, &top, (0, 0), &own, to)).await;
        self.with_tool(tool, &step("copy to", to), send).await.map(with_skipped)
    }

    /// Whatever the guest sends, the host writes only at the name that `to` and `from` give.
    pub async fn download(&self, from: &Path, to: &Path) -> Result<Vec<String>, Error> {
        let (to, name, distrusted) = (to.to_owned(), Place::name_of(from).to_owned(), self.options().distrusted());
        let extract = move |tar: &mut BufReader<Blocking>| {
            // Nothing is made on the host until the source is known to exist.
            if io::BufRead::fill_buf(tar)?.is_empty() {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            let target = Place::target(&to, &name, Some(&distrusted))?;
            unpack(tar, &target.folder, Some(&target.name))
        };
        let tool = Tool::Pack { path: from.into(), name: top(from) };
        self.with_tool(tool, &step("copy", from), async |_, stdout| read_from(stdout, extract).await)
            .await
            .map(with_skipped)
    }

    /// Unpacks a tar into a folder.
    pub async fn upload_tar(&self, mut tar: impl Read + Send + 'static, to: &Path) -> Result<Vec<String>, Error> {
        self.unpack(to, async |stdin| write_to(stdin, move |to| io::copy(&mut tar, to)).await.map(drop)).await
    }

    /// The same for a tar that arrives as a stream.
    pub async fn unpack_from(&self, tar: impl AsyncRead + Unpin, to: &Path) -> Result<Vec<String>, Error> {
        self.unpack(to, async move |stdin| pour(tar, stdin).await).await
    }

    async fn unpack(&self, to: &Path, send: impl AsyncFnOnce(Stream) -> io::Result<()>) -> Result<Vec<String>, Error> {
        // The guest hangs up at the tar's end mark, and padding may follow that.
        let send = async move |stdin, _| send(stdin).await.or_else(unless_hung_up);
        let tool = Tool::Unpack { path: to.into(), name: None };
        self.with_tool(tool, &step("unpack into", to), send).await.map(|((), notices)| notices)
    }

    pub async fn download_tar(&self, from: &Path, mut to: impl Write + Send + 'static) -> Result<Vec<String>, Error> {
        let copy = move |tar: &mut BufReader<Blocking>| io::copy(tar, &mut to).and_then(|_| to.flush());
        self.pack(from, async |stdout| read_from(stdout, copy).await).await
    }

    /// The same for a tar that leaves as a stream.
    pub async fn pack_into(&self, from: &Path, to: impl AsyncWrite + Unpin) -> Result<Vec<String>, Error> {
        self.pack(from, async move |stdout| pour(stdout, to).await).await
    }

    async fn pack(&self, from: &Path, take: impl AsyncFnOnce(Stream) -> io::Result<()>) -> Result<Vec<String>, Error> {
        let tool = Tool::Pack { path: from.into(), name: Place::name_of(from).into() };
        let receive = async move |_, stdout| take(stdout).await;
        self.with_tool(tool, &step("pack", from), receive).await.map(|((), notices)| notices)
    }

    /// Copies to another sandbox.
    pub async fn transfer(&self, from: &Path, other: &Self, to: &Path) -> Result<Vec<String>, Error> {
        let unpack = Tool::Unpack { path: to.into(), name: Some(Place::name_of(from).into()) };
        let relay = async |_, tar: Stream| {
            let send = async move |stdin, _| pour(tar, stdin).await.or_else(unless_hung_up);
            other
                .with_tool(unpack, &step("copy to", to), send)
                .await
                .map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
        };
        let pack = Tool::Pack { path: from.into(), name: top(from) };
        self.with_tool(pack, &step("copy", from), relay).await.map(|(((), more), notices)| [notices, more].concat())
    }

    async fn output(&self, tool: Tool, step: &str) -> Result<Vec<u8>, Error> {
        let collect = async |_, stdout: Stream| {
            let mut bytes = Vec::new();
            if stdout.take(MAX_READ + 1).read_to_end(&mut bytes).await? as u64 > MAX_READ {
                return Err(io::Error::other(format!("it is over {} MiB", MAX_READ >> 20)));
            }
            Ok(bytes)
        };
        self.with_tool(tool, step, collect).await.map(|(bytes, _)| bytes)
    }

    async fn lines<T: DeserializeOwned>(&self, tool: Tool, step: &str) -> Result<Vec<T>, Error> {
        let output = self.output(tool, step).await?;
        let lines: Result<_, _> = serde_json::Deserializer::from_slice(&output).into_iter().collect();
        lines.map_err(|_| soundstage_wire::Error::Protocol("a listing that is not one").into())
    }

    /// Runs a tool while `talk` has its stdin and stdout. Returns that one's result, and the tool's warnings.
    pub(crate) async fn with_tool<T>(
        &self,
        tool: Tool,
        step: &str,
        talk: impl AsyncFnOnce(Stream, Stream) -> io::Result<T>,
    ) -> Result<(T, Vec<String>), Error> {
        let process = self.spawn(Command { argv: tool.argv(), ..Command::default() }).await?;
        let Process { stdin, stdout, stderr, controls: _controls, mut events } = process;
        let mut said = Kept::default();
        let (talked, code, ()) = tokio::join!(talk(stdin, stdout), events.exit_code(), said.keep_tail(stderr));
        let said: Vec<_> = String::from_utf8_lossy(&said.bytes).lines().map(printable).collect();
        let message = |reason: &dyn std::fmt::Display| printable(&format!("cannot {step}: {reason}"));
        let failed = |reason: &dyn std::fmt::Display| Err(Error::Invalid(message(reason)));
        // When one side fails, the other sees only that it has gone.
        let hung_up = [io::ErrorKind::BrokenPipe, io::ErrorKind::UnexpectedEof, io::ErrorKind::ConnectionReset];
        match (talked, code?) {
            (Ok(result), 0) => Ok((result, said)),
            (Err(error), 1..) if !hung_up.contains(&error.kind()) && !is_own_failure(&said) => failed(&error),
            (Err(error), 0) => failed(&error),
            (_, MISSING) => Err(Error::NoSuchFile(message(&said.last().map_or("it does not exist", String::as_str)))),
            (_, code) => failed(&said.last().cloned().unwrap_or_else(|| format!("it ended with code {code}"))),
        }
    }
}

async fn pour(from: impl AsyncRead + Unpin, mut to: impl AsyncWrite + Unpin) -> io::Result<()> {
    tokio::io::copy_buf(&mut tokio::io::BufReader::with_capacity(BUFFER, from), &mut to).await?;
    to.shutdown().await
}

/// What the tar calls the source. The receiver renames it, so this shows only in messages.
fn top(source: &Path) -> OsString {
    source.file_name().unwrap_or("folder".as_ref()).into()
}

/// Whether the tool failed by itself, and not because we had stopped.
fn is_own_failure(said: &[String]) -> bool {
    said.last().is_some_and(|last| !["Broken pipe", "it ends too soon"].iter().any(|words| last.contains(words)))
}

fn unless_hung_up(error: io::Error) -> io::Result<()> {
    if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) }
}

fn step(verb: &str, path: &Path) -> String {
    format!("{verb} {} in the sandbox", printable(&OsStr::new(path).to_string_lossy()))
}

fn on_the_host(error: io::Error) -> Error {
    Error::Invalid(printable(&format!("cannot copy {error}")))
}

pub(crate) fn with_skipped((skipped, mut notices): (Vec<PathBuf>, Vec<String>)) -> Vec<String> {
    let notice = |path: &PathBuf| format!("{} was left out: it is a socket, a pipe or a device", path.display());
    notices.extend(skipped.iter().map(|path| printable(&notice(path))));
    notices
}

/// A stream, for code on a thread of its own.
pub(crate) struct Blocking(Stream, Handle);

impl Read for Blocking {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.1.block_on(self.0.read(into))
    }
}

impl Write for Blocking {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1.block_on(self.0.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) async fn write_to<T: Send + 'static>(
    stream: Stream,
    write: impl FnOnce(&mut BufWriter<Blocking>) -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    let mut to = BufWriter::with_capacity(BUFFER, Blocking(stream, Handle::current()));
    spawn_blocking(move || {
        let result = write(&mut to)?;
        let Blocking(mut stream, runtime) = to.into_inner()?;
        runtime.block_on(stream.shutdown()).map(|()| result)
    })
    .await?
}

pub(crate) async fn read_from<T: Send + 'static>(
    stream: Stream,
    read: impl FnOnce(&mut BufReader<Blocking>) -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    let mut from = BufReader::with_capacity(BUFFER, Blocking(stream, Handle::current()));
    spawn_blocking(move || {
        let result = read(&mut from)?;
        // The rest of a tar's end mark.
        io::copy(&mut from.take(BUFFER as u64), &mut io::sink()).map(|_| result)
    })
    .await?
}
