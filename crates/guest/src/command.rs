//! A command's life: started by the host, signalled, and reported on.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::rc::Rc;

use rustix::io::ioctl_fionread;
use rustix::process::{Pid, Signal as Number, kill_process, kill_process_group};
use soundstage_wire::message::{Channel, Command, Control, Event, Signal, receive, send};
use soundstage_wire::{Error, Stream};
use tokio::io::{AsyncRead, split};
use tokio::sync::{oneshot, watch};
use tokio::task::spawn_local;

use crate::family::Family;
use crate::job::Jobs;
use crate::memory;
use crate::reaper::Reaper;
use crate::spawn::{Input, Process, program_exists, resize, spawn};
use crate::stdio::{Fed, drain, feed};

/// For each command and channel, who waits for the host to open that stream.
type Awaited = HashMap<(u64, Channel), oneshot::Sender<Stream>>;

/// Those of one link.
#[derive(Clone)]
pub(crate) struct Commands {
    reaper: Reaper,
    sees_cgroup: bool,
    /// The one that carries the link, if one does.
    socket: Option<Rc<OwnedFd>>,
    awaited: Rc<RefCell<Awaited>>,
    /// Those of all links.
    pub(crate) jobs: Rc<Jobs>,
}

impl Commands {
    pub(crate) fn new(sees_cgroup: bool, socket: Option<OwnedFd>) -> io::Result<Self> {
        let reaper = Reaper::start()?;
        let jobs = Rc::new(Jobs::new(reaper.clone(), sees_cgroup));
        Ok(Self { reaper, sees_cgroup, socket: socket.map(Rc::new), awaited: Rc::default(), jobs })
    }

    pub(crate) fn for_another_link(&self, socket: Option<OwnedFd>) -> Self {
        Self { awaited: Rc::default(), socket: socket.map(Rc::new), ..self.clone() }
    }

    pub(crate) fn attach(&self, command: u64, channel: Channel, stream: Stream) {
        if let Some(waiter) = self.awaited.borrow_mut().remove(&(command, channel)) {
            let _ = waiter.send(stream);
        }
    }

    pub(crate) async fn serve(self, mut stream: Stream) -> Result<(), Error> {
        let command: Command = receive(&mut stream).await?;
        let kills = self.sees_cgroup.then(memory::kills);
        match spawn(&command) {
            Ok(process) => self.follow(process, stream, kills, command.may_stop).await,
            Err(error) => {
                let (code, reason) = not_started(&command, &error);
                send(&mut stream, &Event::NotStarted { code, reason }).await
            }
        }
    }

    async fn follow(self, process: Process, stream: Stream, kills: Option<u64>, may_stop: bool) -> Result<(), Error> {
        let Process { child, pid, family, stdin, stdout, stderr, input } = process;
        let (mut exit, stopped) = (self.reaper.watch(child), self.reaper.watch_stops(child));
        memory::offer_first(pid);
        let id = stream.id();

        let (exited, has_exited) = watch::channel(false);
        for (channel, end) in [(Channel::Stdout, Some(stdout)), (Channel::Stderr, stderr)] {
            let Some(end) = end else { continue };
            let (stream, socket, has_exited) = (self.expect(id, channel), self.socket.clone(), has_exited.clone());
            spawn_local(async move { drain(end, stream.await.ok()?, socket, has_exited).await.ok() });
        }
        let fed = Rc::new(Fed::default());
        let feeder = spawn_local({
            let (stream, fed, piped) = (self.expect(id, Channel::Stdin), fed.clone(), matches!(input, Input::Pipe(_)));
            async move { feed(stream.await.ok()?, stdin, piped, &fed).await.ok() }
        });

        let (controls, mut events) = split(stream);
        // If the host has gone, `obey` finds out.
        let _ = send(&mut events, &Event::Started).await;
        let is_terminated = Cell::new(false);
        let mut controlled = std::pin::pin!(obey(controls, pid, family, &input, &is_terminated));
        let code = loop {
            tokio::select! {
                biased;
                code = &mut exit => break code.map_err(|_| Error::Closed)?,
                () = fed.wanted.notified() => drop(send(&mut events, &Event::InputWanted).await),
                () = stopped.notified(), if may_stop => {
                    let _ = kill_process(child, Number::CONT);
                    drop(send(&mut events, &Event::Stopped).await);
                }
                () = &mut controlled => {}
            }
        };

        // As after `timeout 5 soundstage exec …`. One that caught the signal has had its say on what is left.
        if is_terminated.get() && i32::from(code) == 128 + libc::SIGTERM {
            family.kill();
        }
        feeder.abort();
        exited.send_replace(true);
        let unread = match &input {
            Input::Pipe(pipe) => ioctl_fionread(pipe).unwrap_or(0),
            Input::Terminal(_) => 0,
        };
        let input_read = fed.written.get().saturating_sub(unread);
        let out_of_memory = kills.is_some_and(|before| memory::kills() > before);
        send(&mut events, &Event::Exited { code, input_read, out_of_memory }).await
    }

    fn expect(&self, command: u64, channel: Channel) -> oneshot::Receiver<Stream> {
        let (sender, receiver) = oneshot::channel();
        self.awaited.borrow_mut().insert((command, channel), sender);
        receiver
    }
}

/// Never returns. If the host lets go of the stream, nobody is waiting for the command, and it is killed.
async fn obey(
    mut controls: impl AsyncRead + Unpin,
    pid: Pid,
    family: Family,
    input: &Input,
    is_terminated: &Cell<bool>,
) {
    while let Ok(control) = receive(&mut controls).await {
        is_terminated.set(is_terminated.get() || control == Control::Signal(Signal::Terminate));
        apply(control, pid, family, input);
    }
    let _ = deliver(Signal::Kill, pid, family);
    std::future::pending().await
}

/// It fails only when the process has just ended.
pub(crate) fn apply(control: Control, pid: Pid, family: Family, input: &Input) {
    match (control, input) {
        (Control::Signal(signal), _) => drop(deliver(signal, pid, family)),
        (Control::Resize(size), Input::Terminal(terminal)) => drop(resize(terminal, size)),
        (Control::Resize(_), Input::Pipe(_)) => {}
    }
}

/// What a terminal sends goes to the whole process group, as it would there. The rest goes to the process alone.
fn deliver(signal: Signal, pid: Pid, family: Family) -> io::Result<()> {
    Ok(match signal {
        Signal::Hangup => kill_process_group(pid, Number::HUP),
        Signal::Interrupt => kill_process_group(pid, Number::INT),
        Signal::Quit => kill_process_group(pid, Number::QUIT),
        Signal::Stop => kill_process_group(pid, Number::STOP),
        Signal::Continue => kill_process_group(pid, Number::CONT),
        Signal::Kill => {
            family.kill();
            kill_process_group(pid, Number::KILL)
        }
        Signal::Terminate => kill_process(pid, Number::TERM),
        Signal::Alarm => kill_process(pid, Number::ALARM),
        Signal::User1 => kill_process(pid, Number::USR1),
        Signal::User2 => kill_process(pid, Number::USR2),
    }?)
}

/// What a shell would exit with, and why.
pub(crate) fn not_started(command: &Command, error: &io::Error) -> (u8, String) {
    let is_bare = command.argv.first().is_some_and(|program| !program.as_encoded_bytes().contains(&b'/'));
    match error.kind() {
        _ if !Path::new(&command.directory).is_dir() => {
            (126, format!("the sandbox has no folder {}", command.directory.display()))
        }
        io::ErrorKind::WouldBlock => (126, "the sandbox has reached its limit on processes".into()),
        io::ErrorKind::NotFound if program_exists(command) => {
            (127, "its interpreter is not in the sandbox; check its `#!` line, and that it has Unix line ends".into())
        }
        io::ErrorKind::NotFound => (127, "not found in the sandbox".into()),
        // A folder on PATH that cannot be searched gives this too.
        io::ErrorKind::PermissionDenied if is_bare && !program_exists(command) => {
            (127, "not found in the sandbox".into())
        }
        _ => (126, error.to_string()),
    }
}
