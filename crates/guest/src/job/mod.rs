//! Commands that outlive the link that started them.

mod log;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::{Rc, Weak};
use std::time::{Instant, SystemTime};

use rustix::pipe::fcntl_setpipe_size;
use rustix::process::Pid;
use soundstage_guest::processes;
use soundstage_wire::job::{self, Ending, MAX_LABEL, Reply, Request, Terms};
use soundstage_wire::message::{Channel, Command, Control, Signal, receive, send};
use soundstage_wire::{Error, Stream};
use tokio::io::{AsyncReadExt, AsyncWrite, AsyncWriteExt, split};
use tokio::sync::{oneshot, watch};
use tokio::task::spawn_local;
use tokio::time::sleep;

use self::log::Log;
use crate::command::{apply, not_started};
use crate::family::Family;
use crate::memory;
use crate::reaper::Reaper;
use crate::spawn::{End, Input, Process, spawn};
use crate::stdio::{CHUNK, finish, next_chunk, write_all};

const MAX_RUNNING: usize = 256;
/// The first to end is the first to be forgotten.
const MAX_ENDED: usize = 16;
const CTRL_D: u8 = 4;

pub(crate) struct Jobs {
    reaper: Reaper,
    sees_cgroup: bool,
    all: RefCell<BTreeMap<u64, Rc<Job>>>,
    next_id: Cell<u64>,
}

struct Job {
    id: u64,
    pid: Pid,
    family: Family,
    label: String,
    /// Until its process ends.
    input: RefCell<Option<Input>>,
    stdin: RefCell<Option<End>>,
    log: RefCell<Log>,
    /// How far each has read.
    followers: RefCell<Vec<Weak<Cell<u64>>>>,
    /// Set once the last output is in the log.
    ending: Cell<Option<(Ending, Instant)>>,
    /// Whoever changes any of the above says so here.
    changed: watch::Sender<()>,
}

impl Jobs {
    pub(crate) fn new(reaper: Reaper, sees_cgroup: bool) -> Self {
        // In microseconds, so that an id from before the sandbox was stopped names no other job.
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
        Self { reaper, sees_cgroup, all: RefCell::default(), next_id: now.into() }
    }

    pub(crate) async fn serve(self: Rc<Self>, mut stream: Stream) -> Result<(), Error> {
        let find = |id| self.all.borrow().get(&id).cloned();
        let reply = match receive(&mut stream).await? {
            Request::Start { command, terms } => match self.start(&command, &terms) {
                Ok(job) => {
                    drop(command);
                    let followed = job.follow(Some(0), stream).await;
                    if terms.is_tied {
                        job.control(Control::Signal(Signal::Kill));
                    }
                    return followed;
                }
                Err((code, reason)) => Reply::NotStarted { code, reason },
            },
            Request::Follow { id, offset } => match find(id) {
                Some(job) => return job.follow(offset, stream).await,
                None => Reply::NoSuchJob,
            },
            Request::List => Reply::Jobs(self.all.borrow().values().map(|job| job.describe()).collect()),
            Request::Feed { id, then_close } => match find(id) {
                Some(job) => job.feed(&mut stream, then_close).await?,
                None => Reply::NoSuchJob,
            },
            Request::Control { id, control } => find(id).map_or(Reply::NoSuchJob, |job| {
                job.control(control);
                Reply::Done
            }),
            Request::EndAll => {
                processes::kill_all(|| processes::own_id().map(processes::below).unwrap_or_default());
                Reply::Done
            }
        };
        send(&mut stream, &reply).await
    }

    fn start(&self, command: &Command, terms: &Terms) -> Result<Rc<Job>, (u8, String)> {
        let mut all = self.all.borrow_mut();
        let ended = BTreeSet::from_iter(all.values().filter_map(|job| Some((job.ending.get()?.1, job.id))));
        if all.len() - ended.len() >= MAX_RUNNING {
            return Err((126, format!("the sandbox has reached its limit of {MAX_RUNNING} jobs")));
        }
        ended.iter().rev().skip(MAX_ENDED).for_each(|(_, id)| drop(all.remove(id)));

        let kills = self.sees_cgroup.then(memory::kills);
        let Process { child, pid, family, stdin, stdout, stderr, input } =
            spawn(command).map_err(|error| not_started(command, &error))?;
        let exit = self.reaper.watch(child);
        memory::offer_first(pid);
        let stdin = Some(stdin).filter(|_| terms.has_input || command.terminal.is_some());
        stdin.iter().for_each(|pipe| _ = fcntl_setpipe_size(pipe, CHUNK));
        let label = terms.label.char_indices().take_while(|(at, char)| at + char.len_utf8() <= MAX_LABEL);
        let job = Rc::new(Job {
            id: self.next_id.replace(self.next_id.get() + 1),
            pid,
            family,
            label: label.map(|(_, char)| char).collect(),
            input: Some(input).into(),
            stdin: stdin.into(),
            log: RefCell::default(),
            followers: RefCell::default(),
            ending: Cell::default(),
            changed: watch::Sender::new(()),
        });
        all.insert(job.id, job.clone());
        spawn_local(job.clone().run(exit, [Some(stdout), stderr], terms.limit, kills));
        Ok(job)
    }
}

impl Job {
    fn describe(&self) -> job::Job {
        let pid = self.pid.as_raw_pid() as u32;
        job::Job { id: self.id, pid, label: self.label.clone(), ending: self.ending.get().map(|(ending, _)| ending) }
    }

    async fn until<T>(&self, mut check: impl FnMut() -> Option<T>) -> T {
        let mut changes = self.changed.subscribe();
        loop {
            if let Some(found) = check() {
                return found;
            }
            let _ = changes.changed().await;
        }
    }

    async fn exited(&self) {
        self.until(|| self.input.borrow().is_none().then_some(())).await;
    }

    async fn run(
        self: Rc<Self>,
        mut exit: oneshot::Receiver<u8>,
        [stdout, stderr]: [Option<End>; 2],
        limit: Option<std::time::Duration>,
        kills: Option<u64>,
    ) {
        let wait = async {
            let (code, timed_out) = tokio::select! {
                biased;
                code = &mut exit => (code, false),
                () = sleep(limit.unwrap_or_default()), if limit.is_some() => {
                    self.control(Control::Signal(Signal::Kill));
                    (exit.await, true)
                }
            };
            drop((self.input.take(), self.stdin.take()));
            self.changed.send_replace(());
            let out_of_memory = kills.is_some_and(|before| memory::kills() > before);
            Ending { code: code.unwrap_or(125), timed_out, out_of_memory }
        };
        let (ending, ..) =
            tokio::join!(wait, self.record(stdout, Channel::Stdout), self.record(stderr, Channel::Stderr));
        self.ending.set(Some((ending, Instant::now())));
        self.changed.send_replace(());
    }

    async fn record(&self, from: Option<End>, channel: Channel) {
        let (Some(from), mut buffer) = (from, Vec::with_capacity(CHUNK)) else { return };
        let keep = async |bytes: &[u8]| {
            self.log.borrow_mut().push(channel, bytes);
            self.changed.send_replace(());
            self.until(|| self.log.borrow_mut().make_room(self.needed()).then_some(())).await;
            Ok(())
        };
        loop {
            tokio::select! {
                biased;
                () = self.exited() => break,
                more = next_chunk(&from, &mut buffer) => if !more { return },
            }
            let _ = keep(&buffer).await;
        }
        let _ = finish(&from, &mut buffer, keep).await;
        // Whatever the job left running must not die of SIGPIPE.
        spawn_local(async move { while next_chunk(&from, &mut buffer).await {} });
    }

    /// The offset of the follower that is furthest behind.
    fn needed(&self) -> u64 {
        self.followers.borrow().iter().filter_map(|follower| Some(follower.upgrade()?.get())).min().unwrap_or(u64::MAX)
    }

    async fn follow(&self, offset: Option<u64>, stream: Stream) -> Result<(), Error> {
        let position = Rc::new(Cell::new(offset.unwrap_or(u64::MAX).min(self.log.borrow().end)));
        self.followers.borrow_mut().push(Rc::downgrade(&position));
        let (mut from, to) = split(stream);
        let result = tokio::select! {
            told = self.tell(&position, to) => told,
            _ = from.read_u8() => Err(Error::Closed),
        };
        drop(position);
        self.followers.borrow_mut().retain(|follower| follower.strong_count() > 0);
        self.changed.send_replace(());
        result
    }

    async fn tell(&self, position: &Cell<u64>, mut to: impl AsyncWrite + Unpin) -> Result<(), Error> {
        send(&mut to, &Reply::Following(self.describe())).await?;
        loop {
            let next = || match self.log.borrow().read(position.get()) {
                Some((offset, channel, bytes)) => Some(Ok((offset, channel, bytes.to_vec()))),
                None => self.ending.get().map(|(ending, _)| Err(ending)),
            };
            let (offset, channel, bytes) = match self.until(next).await {
                Ok(output) => output,
                Err(ending) => return send(&mut to, &Reply::Ended(ending)).await,
            };
            send(&mut to, &Reply::Output { channel, offset, length: bytes.len() }).await?;
            to.write_all(&bytes).await?;
            position.set(offset + bytes.len() as u64);
            self.changed.send_replace(());
        }
    }

    async fn feed(&self, from: &mut Stream, then_close: bool) -> Result<Reply, Error> {
        let Some(stdin) = self.stdin.borrow().clone() else { return Ok(Reply::NoInput) };
        let copy = async {
            let (mut buffer, written) = (Vec::with_capacity(CHUNK), Cell::new(0));
            while from.read_buf(&mut buffer).await? > 0 {
                write_all(&stdin, &buffer, &written).await?;
                buffer.clear();
            }
            let is_terminal = matches!(*self.input.borrow(), Some(Input::Terminal(_)));
            match (then_close, is_terminal) {
                (true, true) => write_all(&stdin, &[CTRL_D], &written).await?,
                (true, false) => drop(self.stdin.take()),
                (false, _) => {}
            }
            Ok(Reply::Done)
        };
        tokio::select! {
            biased;
            copied = copy => copied,
            // As with any pipe, it is no fault of the writer's that the job ends without reading.
            () = self.exited() => Ok(Reply::Done),
        }
    }

    /// Once it has ended, its process id may be another's.
    fn control(&self, control: Control) {
        self.input.borrow().iter().for_each(|input| apply(control, self.pid, self.family, input));
    }
}
