//! Keeps a workload from leaving something that the user's git would run on the host.
//!
//! The finder lists repositories, a survey visits their files, trust judges each, and an offender is set aside.

mod aside;
mod config;
mod finder;
mod reach;
mod rules;
mod screen;
mod survey;
mod trust;
mod watch;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use self::aside::Aside;
pub(crate) use self::finder::is_git_folder;
use self::finder::{FOLDER_COST, Finder, Rank};
use self::reach::{Reach, Witnesses};
pub(crate) use self::screen::Finding;
use self::survey::{Mode, Survey};
use self::trust::Trust;
use crate::error::Error;
use crate::quote::shown;
use crate::stamp::now;
use crate::stored;

/// What a one-command sandbox reads: before the command, at least, at most, and of what the command has changed.
const FIRST_BUDGET: usize = 8 * FOLDER_COST;
const LEAST_BUDGET: usize = 100 * FOLDER_COST;
const MOST_BUDGET: usize = 50_000 * FOLDER_COST;
const CHANGED_BUDGET: usize = 100_000 * FOLDER_COST;
/// Putting a file back can bring an include or a hooks folder back into play, so a check goes round again.
const MAX_ROUNDS: usize = 4;

pub struct Audit {
    reach: Reach,
    aside: Aside,
    /// None while the scout has it.
    known: Option<Known>,
    /// Walks on while the command runs, until the sender is dropped.
    scout: Option<(Sender<()>, JoinHandle<Known>)>,
    file: Option<PathBuf>,
    /// The baseline was loaded, and nothing says that the sandbox has been still since it was saved.
    is_behind: bool,
    /// The last survey's starting points, and its witnesses.
    last: Option<(BTreeSet<PathBuf>, Witnesses)>,
    /// The config files of the last survey, each with its git folder.
    configs: BTreeMap<PathBuf, PathBuf>,
    has_told_of_limits: bool,
}

struct Known {
    finder: Finder,
    trust: Trust,
    /// Until a walk has been completed, a repository that turns up may be the user's. Its files' ages tell.
    partial: Option<Partial>,
}

struct Partial {
    since: i64,
    seen: BTreeSet<PathBuf>,
    spent: usize,
}

impl Known {
    fn new(reach: &Reach, since: i64) -> Self {
        let partial = Some(Partial { since, seen: BTreeSet::new(), spent: 0 });
        Self { finder: Finder::new(reach.clone(), since), trust: Trust::default(), partial }
    }

    /// Walks on, and learns from the repositories that it has not met before.
    fn scout(&mut self, reach: &Reach, last: Rank, budget: usize) {
        let spent = self.finder.explore(last, budget);
        if let Some(partial) = &mut self.partial {
            partial.spent += spent;
            let mut survey = Survey::new(reach, &mut self.trust, Mode::AcceptOlder(partial.since));
            for found in self.finder.found.difference(&partial.seen).cloned().collect::<Vec<_>>() {
                survey.visit(&found);
                partial.seen.insert(found);
            }
        }
    }

    /// A check has to wait for a folder that is being read. So a huge one is begun only once the command has run for
    /// several times as long as that will take.
    fn next_leg(&self, reach: &Reach) -> (Rank, Duration) {
        match (self.finder.next_waiting(Rank::Bulky), self.finder.next_waiting(Rank::Huge)) {
            (None, Some(huge)) => {
                (Rank::Huge, Duration::from_micros(reach.stamp(huge).ok().flatten().map_or(0, |it| it.size / 8)))
            }
            _ => (Rank::Bulky, Duration::ZERO),
        }
    }

    /// Whether there is more that is worth a walk.
    fn settle(&mut self) -> bool {
        let is_done = self.finder.next_waiting(Rank::Huge).is_none();
        self.partial.take_if(|_| is_done && !self.finder.has_lost_one);
        !is_done && self.partial.as_ref().is_some_and(|partial| partial.spent < MOST_BUDGET)
    }
}

impl Audit {
    /// For a sandbox that ends with its command, and before that starts. `folders` are canonical, and `aside` is out of
    /// the sandbox's sight. A workspace of more than a few folders is walked by a thread, until [`Self::check`].
    pub fn begin(folders: &[PathBuf], hidden: &[PathBuf], aside: PathBuf) -> Self {
        let mut audit = Self::new(folders, hidden, aside);
        let (reach, mut known) = (audit.reach.clone(), Known::new(&audit.reach, now()));
        known.finder.explore(Rank::Plain, FIRST_BUDGET);
        known.partial.iter_mut().for_each(|partial| partial.seen.clone_from(&known.finder.found));
        let has_more = known.settle();
        audit.known = Some(known);
        audit.survey(false);
        // The work is handed over after the thread has started, so that it is not lost if there can be no thread.
        let ((give, take), (stop, stopped)) = (mpsc::channel::<Known>(), mpsc::channel());
        let walk = move || {
            let mut known = take.recv().unwrap_or_else(|_| Known::new(&reach, 0));
            while known.settle() {
                let (last, pause) = known.next_leg(&reach);
                if stopped.recv_timeout(pause) != Err(RecvTimeoutError::Timeout) {
                    break;
                }
                known.scout(&reach, last, FIRST_BUDGET);
            }
            known
        };
        if has_more && let Ok(scout) = thread::Builder::new().name("audit".into()).spawn(walk) {
            audit.known = audit.known.take().and_then(|known| give.send(known).err()).map(|unsent| unsent.0);
            audit.scout = Some((stop, scout));
        }
        audit
    }

    /// For a named sandbox. If `file` holds a baseline, [`Self::accept`] does nothing until the first check, because
    /// whoever saved it may have been killed during a command. Remove the file after a clean stop and a last check.
    pub fn lasting(folders: &[PathBuf], hidden: &[PathBuf], aside: PathBuf, file: PathBuf) -> Result<Self, Error> {
        let mut audit = Self::whole(folders, hidden, aside, &file)?;
        audit.save_to(&file)?;
        Ok(Self { file: Some(file), ..audit })
    }

    /// Walks everything, and takes the baseline from `file` if that exists.
    pub(crate) fn whole(folders: &[PathBuf], hidden: &[PathBuf], aside: PathBuf, file: &Path) -> Result<Self, Error> {
        let (mut audit, saved) = (Self::new(folders, hidden, aside), stored::load::<Trust>(file)?);
        let mut finder = Finder::new(audit.reach.clone(), i64::MAX);
        finder.explore(Rank::Huge, usize::MAX);
        audit.is_behind = saved.is_some();
        audit.known = Some(Known { finder, trust: saved.unwrap_or_default(), partial: None });
        if !audit.is_behind {
            audit.survey(false);
        }
        Ok(audit)
    }

    fn new(folders: &[PathBuf], hidden: &[PathBuf], aside: PathBuf) -> Self {
        Self {
            reach: Reach::new(folders, hidden),
            aside: Aside::new(aside),
            known: None,
            scout: None,
            file: None,
            is_behind: false,
            last: None,
            configs: BTreeMap::new(),
            has_told_of_limits: false,
        }
    }

    /// Takes whatever is there now for the user's own. Only for when nothing has run since the last check.
    pub fn accept(&mut self) {
        if !self.is_behind {
            self.refresh();
            self.survey(false);
            self.save();
        }
    }

    /// Sets aside what git would run and is not the user's, and gives a line about each.
    pub fn check(&mut self) -> Vec<String> {
        self.is_behind = false;
        self.refresh();
        self.aside.stuck.clear();
        self.aside.taken.clear();
        for round in 1..=MAX_ROUNDS {
            let taken = self.aside.taken.len();
            match self.survey(true) {
                None if self.aside.taken.len() == taken => break,
                Some(path) if round == MAX_ROUNDS => {
                    self.aside.warn(format!("cannot audit {}, which keeps changing", shown(&path)));
                    self.aside.stuck.insert(path);
                }
                _ => {}
            }
        }
        self.save();
        if let Some(Known { finder, .. }) = self.known.as_ref().filter(|_| !self.has_told_of_limits)
            && let Some(path) = finder.skipped.as_ref().or(finder.next_waiting(Rank::Changed))
        {
            self.has_told_of_limits = true;
            self.aside.warn(format!(
                "the audit of git left out some folders, too many, too deep or unreadable: {}",
                shown(path)
            ));
        }
        self.aside.notices()
    }

    /// Gives back the inotify instance, of which there are few. For a sandbox that has been idle for some minutes.
    pub fn rest(&mut self) {
        self.known.iter_mut().for_each(|known| known.finder.stop_watching());
    }

    fn refresh(&mut self) {
        if let Some((stop, scout)) = self.scout.take() {
            drop(stop);
            self.known = Some(scout.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        let Some(known) = &mut self.known else { return };
        if self.file.is_some() {
            known.finder.start_watching();
        }
        known.finder.refresh();
        let Some(spent) = known.partial.as_ref().map(|partial| partial.spent) else {
            known.finder.explore(Rank::Huge, usize::MAX);
            return;
        };
        known.scout(&self.reach, Rank::Bulky, LEAST_BUDGET.saturating_sub(spent));
        known.scout(&self.reach, Rank::Changed, CHANGED_BUDGET);
    }

    /// Gives a file that changed while it was read, and so was not judged.
    fn survey(&mut self, checks: bool) -> Option<PathBuf> {
        let Known { finder, trust, .. } = self.known.as_mut()?;
        if self.last.as_ref().is_some_and(|(found, witnesses)| *found == finder.found && witnesses.hold()) {
            return None;
        }
        let mode = if checks { Mode::Check(&mut self.aside) } else { Mode::Accept(&self.aside.stuck) };
        let mut survey = Survey::new(&self.reach, trust, mode);
        finder.found.iter().for_each(|found| survey.visit(found));
        let Survey { witnesses, visited, configs, unsteady, .. } = survey;
        if !checks {
            trust.keep_only(&visited);
        }
        self.configs = configs.into_iter().map(|(path, config)| (path, config.git)).collect();
        self.last = Some((finder.found.clone(), witnesses));
        unsteady
    }

    fn save(&mut self) {
        if let Some(file) = self.file.clone().filter(|_| self.known.as_ref().is_some_and(|it| it.trust.is_unsaved))
            && let Err(Error::Io { step, source }) = self.save_to(&file)
        {
            self.aside.warn(format!("the audit of git cannot {step}: {source}"));
        }
    }

    pub(crate) fn save_to(&mut self, file: &Path) -> Result<(), Error> {
        let Some(Known { trust, .. }) = &mut self.known else { return Ok(()) };
        stored::save(file, trust).map(|()| trust.is_unsaved = false)
    }
}
