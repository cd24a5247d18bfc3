//! The process that keeps a named sandbox running. It may be killed at any moment, and nothing is lost but processes.

use std::cell::{Cell, RefCell};
use std::fs::{self, File};
use std::io::{self, IoSlice, Write};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use soundstage_backend::socket;
use soundstage_gateway::trace::Trace;
use soundstage_kit::Instance;
use soundstage_wire::message::{receive, send};
use soundstage_wire::{Open, relay};
use soundstage_workspace::Audit;
use tokio::io::AsyncReadExt;
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::{Notify, watch};
use tokio::task::{LocalSet, spawn_blocking, spawn_local};
use tokio::time::{sleep, timeout};

use super::protocol::{ASK, Hello, JOIN, Reply, Request, SOCKET, VERSION};
use super::record::Record;
use super::{Named, clones, temporary, trace};
use crate::running::Running;
use crate::secrets::Offer;
use crate::{Error, Options, Review, Services, State};

/// A program that uses named sandboxes must call [`keep`] when it is run with this and a folder.
pub const KEEPER_COMMAND: &str = "keep";
const AUDIT: &str = "audit.json";
const NOTICES: &str = "notices";
/// Time for the guest to kill the commands of a client that has vanished.
const SETTLE: Duration = Duration::from_millis(300);
const LAST_VISITS: Duration = Duration::from_secs(5);
const TIDY_AFTER: Duration = Duration::from_secs(120);

struct Keeper {
    folder: PathBuf,
    running: Running,
    clones: Vec<Instance>,
    has_profile: bool,
    /// Each mount's host path, and what was there when it was mounted.
    mounted: Vec<(PathBuf, Option<(u64, u64)>)>,
    audit: RefCell<Option<Audit>>,
    /// Nothing has run since the last audit, so whatever has changed is the user's doing.
    is_quiet: Cell<bool>,
    visits: watch::Sender<usize>,
    tracing: Cell<usize>,
    holds: watch::Sender<usize>,
    is_paused: Cell<bool>,
    is_frozen: Cell<bool>,
    oom_kills: Cell<u64>,
    is_renewing: Cell<bool>,
    told_to_stop: Notify,
}

/// What becomes of a visit, given the state of the masks. Each has what the user is told.
enum Masks {
    Hold(Vec<String>),
    Renew(Option<String>),
    Broken(Error),
}

/// Stdin is the sandbox's lock, already taken. This says on stdout whether the sandbox started, and returns when it has
/// stopped.
pub async fn keep(folder: PathBuf, services: Services) {
    // Moved, so that no child of ours inherits it.
    let lock = io::stdin().as_fd().try_clone_to_owned();
    let _ = File::open("/dev/null").map(rustix::stdio::dup2_stdin);
    let started = Keeper::start(&folder, services).await;
    let (started, reply) = match started {
        Ok((mut keeper, listener, idle_timeout)) => {
            let notices = std::mem::take(&mut keeper.running.notices);
            (Some((keeper, listener, idle_timeout)), Reply::of(Ok(notices)))
        }
        Err(error) => (None, Reply::of(Err(error))),
    };
    let _ = serde_json::to_writer(io::stdout(), &reply).map(|()| writeln!(io::stdout()));
    if let Some((keeper, listener, idle_timeout)) = started {
        LocalSet::new().run_until(Rc::new(keeper).serve(listener, idle_timeout)).await;
    }
    let name = folder.file_name().and_then(|name| name.to_str()?.parse().ok());
    match name.filter(|_| temporary::is_abandoned(&folder)) {
        Some(name) => {
            drop(lock);
            let _ = Named::new(name, state_around(&folder), services).release().await;
        }
        // Held until the process has gone, and its ports with it.
        None => std::mem::forget(lock),
    }
}

impl Keeper {
    async fn start(folder: &Path, services: Services) -> Result<(Self, UnixListener, Option<Duration>), Error> {
        let state = state_around(folder);
        let failed = |source| Error::State { path: folder.into(), source };
        let mut record = Record::read(folder, &state)?.ok_or(io::ErrorKind::NotFound.into()).map_err(failed)?;
        // The state folder may have moved.
        record.options.own_paths.extend(state.own_paths());
        (record.options.has_detailed_trace, record.options.is_named) = (true, true);
        record.options.network.off_limits = if record.options.network.avoids_production { services } else { &[] };
        let (options, clones) = (&record.options, record.resume_clones(folder, services)?);
        let mut running = Running::start(options, Some(folder), true, &clones, Some(trace::sink(folder))).await?;

        let was_killed = folder.join(AUDIT).exists();
        let mut audit = open_audit(folder, options)?;
        running.notices.extend(audit.iter_mut().filter(|_| was_killed).flat_map(Audit::check));
        let listener = socket::listen(folder, SOCKET).map_err(failed)?;
        let listener =
            listener.set_nonblocking(true).and_then(|()| UnixListener::from_std(listener)).map_err(failed)?;
        let keeper = Self {
            folder: folder.into(),
            running,
            clones,
            has_profile: options.has_profile(),
            mounted: options.mounts().map(|mount| (mount.host.clone(), identity(&mount.host))).collect(),
            audit: audit.into(),
            is_quiet: true.into(),
            visits: watch::Sender::new(0),
            tracing: 0.into(),
            holds: watch::Sender::new(0),
            is_paused: false.into(),
            is_frozen: false.into(),
            oom_kills: 0.into(),
            is_renewing: false.into(),
            told_to_stop: Notify::new(),
        };
        Ok((keeper, listener, options.idle_timeout))
    }

    async fn serve(self: Rc<Self>, listener: UnixListener, idle_timeout: Option<Duration>) {
        let accept = async {
            loop {
                match listener.accept().await {
                    Ok((stream, _)) => drop(spawn_local(self.clone().answer(stream))),
                    Err(_) => sleep(Duration::from_millis(50)).await,
                }
            }
        };
        let tidy = async {
            loop {
                sleep(TIDY_AFTER).await;
                self.tidy();
                self.audit.borrow_mut().iter_mut().filter(|_| self.is_quiet.get()).for_each(Audit::rest);
            }
        };
        tokio::select! {
            () = accept => {}
            () = tidy => {}
            () = self.running.link.ended() => {}
            () = self.told_to_stop.notified() => {}
            () = temporary::abandoned(&self.folder) => {}
            () = self.idle_for(idle_timeout.unwrap_or_default()), if idle_timeout.is_some() => {}
        }
        drop(listener);
        let _ = fs::remove_file(self.folder.join(SOCKET));
        self.running.machine.kill();
        // Visitors ask why, and otherwise the next one is told.
        let is_alone = *self.visits.borrow() == 0;
        let _ = timeout(LAST_VISITS, self.visits.subscribe().wait_for(|visits| *visits == 0)).await;
        if self.is_quiet.get() {
            self.audit.borrow_mut().iter_mut().for_each(Audit::accept);
        }
        let review = self.review().await;
        self.keep_for_later(
            review.notices.into_iter().chain(review.over_disk.into_iter().chain(review.failure).filter(|_| is_alone)),
        );
        let _ = fs::remove_file(self.folder.join(AUDIT));
    }

    /// A paused sandbox is not idle: its user wants its processes.
    async fn idle_for(&self, time: Duration) {
        let mut counts = [&self.visits, &self.holds, &self.running.ports.open].map(watch::Sender::subscribe);
        loop {
            let in_use: usize = counts.iter_mut().map(|count| *count.borrow_and_update()).sum();
            let [visits, holds, connections] = &mut counts;
            tokio::select! {
                biased;
                _ = visits.changed() => {}
                _ = holds.changed() => {}
                _ = connections.changed() => {}
                () = sleep(time), if in_use == 0 && !self.is_paused.get() => return,
            }
        }
    }

    async fn answer(self: Rc<Self>, mut client: UnixStream) -> Result<(), soundstage_wire::Error> {
        match client.read_u8().await? {
            ASK => send(&mut client, &Hello { version: VERSION }).await?,
            JOIN => return Ok(self.hand_over(client).await?),
            _ => return Ok(()),
        }
        let reply = match receive(&mut client).await? {
            Request::Visit { trace, secrets } => return self.host_a_visit(client, trace, secrets).await,
            Request::Hold => return self.hold(client).await,
            Request::Status => Reply::Status {
                is_paused: self.is_paused.get(),
                ports: self.running.ports.bound.clone(),
                pid: std::process::id(),
            },
            Request::Pause => Reply::of(self.set_paused(true)),
            Request::Resume => {
                Reply::of(self.set_paused(false).map(|notices| [notices, self.running.offer(Vec::new())].concat()))
            }
            Request::Clock { turn, stopped } => {
                let (folder, all) = (self.folder.clone(), self.clones.clone());
                let turned = spawn_blocking(move || clones::turn_clock(&folder, &all, turn, stopped)).await;
                Reply::of(turned.map_err(io::Error::other)?.map(|()| Vec::new()))
            }
            Request::Histories => {
                let all = self.clones.clone();
                let read =
                    move || all.iter().map(|clone| (clone.service().name().into(), clone.history().into())).collect();
                Reply::Histories(spawn_blocking(read).await.map_err(io::Error::other)?)
            }
            Request::Allow(rules) => {
                self.running.gateway.iter().for_each(|gateway| gateway.widen(rules.clone()));
                Reply::of(Ok(Vec::new()))
            }
            Request::Stop | Request::Leave => {
                self.told_to_stop.notify_one();
                return Ok(());
            }
        };
        send(&mut client, &reply).await
    }

    async fn hand_over(&self, client: UnixStream) -> io::Result<()> {
        let Some(door) = &self.running.door else { return relay(self.running.link.open(&Open::Link), client).await };
        let client = client.into_std()?;
        loop {
            let (sockets, mut space) = ([client.as_fd()], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))]);
            let mut passed = SendAncillaryBuffer::new(&mut space);
            passed.push(SendAncillaryMessage::ScmRights(&sockets));
            // A guest that does not answer its door must not hold us up.
            match sendmsg(door, &[IoSlice::new(&[0])], &mut passed, SendFlags::DONTWAIT | SendFlags::NOSIGNAL) {
                Err(rustix::io::Errno::AGAIN) => sleep(Duration::from_millis(20)).await,
                sent => return Ok(sent.map(drop)?),
            }
        }
    }

    async fn host_a_visit(
        &self,
        mut client: UnixStream,
        trace: bool,
        secrets: Vec<Offer>,
    ) -> Result<(), soundstage_wire::Error> {
        let _ = self.holds.subscribe().wait_for(|holds| *holds == 0).await;
        if self.is_paused.get() {
            return send(&mut client, &Reply::Paused).await;
        }
        let stale = match self.check_masks() {
            Masks::Hold(notices) => notices,
            Masks::Broken(error) => return send(&mut client, &Reply::of(Err(error))).await,
            Masks::Renew(notice) => {
                // The client finds us gone, and starts the sandbox again.
                self.keep_for_later(notice);
                self.told_to_stop.notify_one();
                return Ok(());
            }
        };
        if self.is_quiet.replace(false) {
            self.audit.borrow_mut().iter_mut().for_each(Audit::accept);
        }
        self.visits.send_modify(|visits| *visits += 1);
        self.tidy();
        let (gateway, mut notices) = (self.running.gateway.as_ref().filter(|_| trace), take_notices(&self.folder));
        notices.extend(stale.into_iter().chain(self.running.offer(secrets)));
        self.tracing.set(self.tracing.get() + usize::from(gateway.is_some()));
        let mark = gateway.map(|gateway| gateway.mark());
        for (path, _) in self.mounted.iter().filter(|(path, mounted)| identity(path) != *mounted) {
            let path = path.display();
            notices.push(format!(
                "{path} has been replaced on the host, and the sandbox has the old one until `soundstage stop`"
            ));
        }
        let oom_kills = self.running.machine.oom_kills();
        if self.oom_kills.replace(oom_kills) < oom_kills {
            notices
                .push("the sandbox ran out of memory since its last command, and the kernel killed a process".into());
        }

        let tally = self.running.gateway.as_ref().filter(|_| self.has_profile).map(|gateway| gateway.tally());
        let tally = tally.map(|tally| (tally, tally.mark()));
        let welcome = Reply::Welcome { context: self.running.context.clone(), notices };
        let has_left = send(&mut client, &welcome).await.is_ok() && receive::<Request>(&mut client).await.is_ok();
        if !has_left {
            sleep(SETTLE).await;
        }
        let mut review = self.review().await;
        review.notices.extend(self.running.watch().review());
        review.contacts = tally.map(|(tally, mark)| tally.since(mark)).unwrap_or_default();
        self.oom_kills.set(self.running.machine.oom_kills());
        review.out_of_memory = self.oom_kills.get() > oom_kills;
        let trace = gateway.zip(mark).map(|(gateway, mark)| gateway.trace_since(mark));
        let writes = trace.as_ref().map(Trace::writes).unwrap_or_default();
        self.tracing.set(self.tracing.get() - usize::from(trace.is_some()));

        let notices = review.notices.clone();
        if send(&mut client, &Reply::Left { review, trace: trace.map(Into::into), writes }).await.is_err() {
            self.keep_for_later(notices);
        }
        self.visits.send_modify(|visits| *visits -= 1);
        Ok(())
    }

    /// Masks are made when a sandbox starts, and one in which nothing runs loses nothing by starting again.
    fn check_masks(&self) -> Masks {
        if self.is_renewing.get() {
            return Masks::Renew(None);
        }
        let mut watch = self.running.watch();
        let (uncovered, changed) = (watch.uncovered(), [watch.outdated(), watch.exposed()]);
        let Some(paths) = uncovered.iter().chain(changed.iter().flatten()).next() else {
            return Masks::Hold(Vec::new());
        };
        if *self.visits.borrow() == 0 && self.running.machine.is_idle() {
            self.is_renewing.set(true);
            return Masks::Renew(Some(format!("{paths} changed on the host, so the sandbox was started again")));
        }
        let stop = format!("`soundstage stop {}`", self.folder.file_name().unwrap_or_default().display());
        if let Some(paths) = uncovered {
            return Masks::Broken(Error::Relayed {
                message: format!(
                    "{paths} was replaced on the host, so what still runs in the sandbox can read it in full"
                ),
                hint: Some(format!("{stop} ends those processes and keeps the files. The next use covers it again")),
            });
        }
        let [outdated, exposed] = changed;
        let outdated =
            outdated.map(|paths| format!("{paths} has changed, and the sandbox has the old one until {stop}"));
        let exposed = exposed.map(|paths| format!("{paths} has gained secrets, and is not masked until {stop}"));
        Masks::Hold(outdated.into_iter().chain(exposed).collect())
    }

    async fn review(&self) -> Review {
        let over_disk = self.running.check_disk().await;
        // Asked before the audit, or something could write after that and end before this.
        let is_quiet = *self.visits.borrow() <= 1 && self.running.machine.is_idle();
        let mut notices: Vec<_> = self.audit.borrow_mut().iter_mut().flat_map(Audit::check).collect();
        notices.extend(self.running.take_refusals());
        self.is_quiet.set(is_quiet);
        Review { notices, over_disk, failure: self.running.machine.failure(), ..Review::default() }
    }

    async fn hold(&self, mut client: UnixStream) -> Result<(), soundstage_wire::Error> {
        self.holds.send_modify(|holds| *holds += 1);
        if send(&mut client, &Reply::of(self.freeze_as_needed().map(|()| Vec::new()))).await.is_ok() {
            let _ = client.read_u8().await;
        }
        self.holds.send_modify(|holds| *holds -= 1);
        let _ = self.freeze_as_needed();
        Ok(())
    }

    fn set_paused(&self, is_paused: bool) -> Result<Vec<String>, Error> {
        let before = self.is_paused.replace(is_paused);
        self.freeze_as_needed().inspect_err(|_| self.is_paused.set(before))?;
        // The idle time starts again.
        self.holds.send_modify(|_| {});
        let mut audit = self.audit.borrow_mut();
        Ok(audit.iter_mut().filter(|_| is_paused && !self.is_quiet.get()).flat_map(Audit::check).collect())
    }

    fn freeze_as_needed(&self) -> Result<(), Error> {
        let frozen = self.is_paused.get() || *self.holds.borrow() > 0;
        if frozen != self.is_frozen.get() {
            self.running.machine.freeze(frozen)?;
            self.is_frozen.set(frozen);
        }
        Ok(())
    }

    /// The trace would otherwise grow for as long as the sandbox lives.
    fn tidy(&self) {
        self.running.gateway.iter().filter(|_| self.tracing.get() == 0).for_each(|gateway| gateway.forget());
    }

    fn keep_for_later(&self, notices: impl IntoIterator<Item = String>) {
        for notice in notices {
            let file = File::options().create(true).append(true).open(self.folder.join(NOTICES));
            let _ = file.and_then(|mut file| writeln!(file, "{notice}"));
        }
    }
}

fn state_around(folder: &Path) -> State {
    State::at(folder.ancestors().nth(2).unwrap_or(folder).into())
}

fn identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().map(|found| (found.dev(), found.ino()))
}

fn open_audit(folder: &Path, options: &Options) -> Result<Option<Audit>, Error> {
    let writable = options.writable();
    let open = || Audit::lasting(&writable, &options.out_of_sight(), options.state.aside(), folder.join(AUDIT));
    Ok((!writable.is_empty()).then(open).transpose()?)
}

/// The audit that a killed keeper could not make.
pub(super) fn last_audit(folder: &Path, options: &Options) -> Vec<String> {
    match folder.join(AUDIT).exists().then(|| open_audit(folder, options)) {
        Some(Ok(Some(mut audit))) => audit.check(),
        Some(Err(error)) => vec![format!("git's metadata was not audited: {error}")],
        _ => Vec::new(),
    }
}

pub(super) fn take_notices(folder: &Path) -> Vec<String> {
    let Ok(text) = fs::read_to_string(folder.join(NOTICES)) else { return Vec::new() };
    let _ = fs::remove_file(folder.join(NOTICES));
    text.lines().map(str::to_owned).collect()
}
