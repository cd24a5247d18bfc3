//! Every sandbox that the daemon has made, with its owner. What is on disk is the truth, and this is an index of it.

mod lease;
mod leased;
mod making;
mod turns;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;
use soundstage_sandbox::{Error, Lent, Name, Named, News, Options, Pool, Services, Settings, State, warm_pool};
use tokio::sync::watch;
use tokio_util::task::TaskTracker;

pub(crate) use self::lease::Lease;
use self::leased::Stage;
pub(crate) use self::leased::{Inside, Leased};
pub(crate) use self::making::{Draft, Wish};
use self::turns::Turns;
pub(crate) use self::turns::blocking;
use crate::metrics::Metrics;
use crate::problem::{Problem, Result};
use crate::tokens::Owner;
use crate::{Config, Log, Permits, Quotas};

/// In hexadecimal digits. Together they fit in one label of a host's name.
pub(crate) const ID_LENGTH: usize = 20;
pub(crate) const TOKEN_LENGTH: usize = 32;
const TICK: Duration = Duration::from_millis(250);

pub(crate) struct Fleet {
    all: Mutex<BTreeMap<Name, Arc<Leased>>>,
    turns: Mutex<HashMap<Owner, Turns>>,
    defaults: Settings,
    presets: BTreeMap<String, Settings>,
    pool: Option<Pool>,
    permits: Permits,
    quotas: Quotas,
    state: State,
    services: Services,
    log: Log,
    metrics: Arc<Metrics>,
    /// Removals that nobody waits for.
    chores: TaskTracker,
}

pub(crate) fn is_id(text: &str) -> bool {
    text.len() == ID_LENGTH && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// When a lifetime that starts now is over.
fn end_of(created: Timestamp, lifetime: Option<Duration>, most: Option<Duration>) -> Result<Option<Timestamp>> {
    let after = |start: Timestamp, time: Duration| start.checked_add(time).unwrap_or(Timestamp::MAX);
    if let Some((_, most)) = lifetime.zip(most).filter(|(lifetime, most)| lifetime > most) {
        return Err(Problem::forbidden(format!("this daemon does not permit a lifetime over {most:?}"))
            .with_hint("its operator can, with --max-lifetime"));
    }
    let ends = [lifetime.map(|lifetime| after(Timestamp::now(), lifetime)), most.map(|most| after(created, most))];
    Ok(ends.into_iter().flatten().min())
}

impl Fleet {
    /// Tries the operator's options, and takes over the sandboxes of earlier daemons.
    pub(crate) async fn open(config: &Config, metrics: Arc<Metrics>) -> Result<Arc<Self>, Error> {
        let mut defaults = Settings { empty_workspace: true, remote: None, preset: None, ..config.defaults.clone() };
        // A sandbox may run as the daemon's own user, and see the folder that these are in.
        let keys = config.token_file.iter().chain(config.tls.iter().map(|tls| &tls.key));
        defaults.hidden.extend(keys.flat_map(std::path::absolute));
        let mut all = Vec::new();
        let mut prepare = |settings: Settings| {
            let mut settings = settings.settled()?;
            let mut options = Options::new(&settings, config.state.clone())?;
            options.check_clones().and_then(|()| options.prepare(&mut drop))?;
            // Or each sandbox would first try whether `native` works.
            settings.backend = Some(options.chosen());
            all.push(options);
            Ok::<_, Error>(settings)
        };
        let mut presets = BTreeMap::new();
        for (name, preset) in &config.presets {
            let prepared = prepare(preset.clone().over(defaults.clone()));
            presets
                .insert(name.clone(), prepared.map_err(|error| Error::Invalid(format!("the preset {name}: {error}")))?);
        }
        let (defaults, log) = (prepare(defaults)?, config.log.clone());
        let tell = move |news| match news {
            News::Ready(pod) => log.info("warm", json!({ "pod": pod })),
            News::Failed(error) => log.warn("not_warm", json!({ "problem": error.to_string(), "hint": error.hint() })),
        };
        let fleet = Arc::new(Self {
            all: Mutex::default(),
            turns: Mutex::default(),
            defaults,
            pool: (config.warm > 0).then(|| warm_pool(&config.state, &all, config.warm, tell)).transpose()?,
            presets,
            permits: config.permits.clone(),
            quotas: config.quotas,
            state: config.state.clone(),
            services: config.services,
            log: config.log.clone(),
            metrics,
            chores: TaskTracker::new(),
        });
        Named::all(&fleet.state, fleet.services).for_each(|named| fleet.take_over(named));
        Ok(fleet)
    }

    fn take_over(self: &Arc<Self>, named: Named) {
        let lease = match Lease::read(named.folder()) {
            Ok(Some(lease)) => lease,
            Ok(None) if is_id(named.name().as_str()) => return lease::clear_if_unwritten(named.folder()),
            Ok(None) => return,
            Err(problem) => return self.log.warn("unreadable", json!({ "sandbox": named.name(), "problem": problem })),
        };
        let is_orphan = lease.is_passing || !named.exists();
        let operators = self.base(lease.preset.as_deref()).map(|base| base.lent.clone()).unwrap_or_default();
        let lent = operators.into_iter().filter(|lent| !lease.own_secrets.iter().any(|own| own == lent.grant.name()));
        let leased = self.leased(named, lease.clone(), lent.collect(), Stage::Ready);
        self.all().insert(leased.id().clone(), leased.clone());
        if is_orphan {
            self.discard(leased, "client_gone");
        }
    }

    fn leased(&self, named: Named, lease: Lease, lent: Vec<Lent>, stage: Stage) -> Arc<Leased> {
        Arc::new(Leased {
            named,
            turns: self.turns(&lease.owner),
            snapshotting: Default::default(),
            lease: lease.into(),
            writing: Mutex::default(),
            lent: lent.into(),
            stage: watch::Sender::new(stage),
            max_lifetime: self.quotas.max_lifetime,
            log: self.log.clone(),
            toolbox: Default::default(),
        })
    }

    fn all(&self) -> MutexGuard<'_, BTreeMap<Name, Arc<Leased>>> {
        self.all.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn turns(&self, owner: &Owner) -> Turns {
        self.turns.lock().unwrap_or_else(PoisonError::into_inner).entry(owner.clone()).or_default().clone()
    }

    pub(crate) fn count(&self) -> usize {
        self.all().len()
    }

    pub(crate) fn warm(&self) -> usize {
        self.pool.as_ref().map_or(0, Pool::ready)
    }

    pub(crate) fn presets(&self) -> impl Iterator<Item = &str> {
        self.presets.keys().map(String::as_str)
    }

    /// The operator's options, with a preset's over them.
    pub(crate) fn base(&self, preset: Option<&str>) -> Result<&Settings> {
        let Some(name) = preset else { return Ok(&self.defaults) };
        let known = || Some(Vec::from_iter(self.presets()).join(", ")).filter(|all| !all.is_empty());
        let missing =
            || format!("this daemon has no preset called {name}; it has: {}", known().unwrap_or("none".into()));
        self.presets.get(name).ok_or_else(|| Problem::invalid(missing()))
    }

    /// By id or by name. Another's sandbox is as one that does not exist. It waits for one that is being made.
    pub(crate) async fn find(&self, owner: &Owner, name: &str) -> Result<Arc<Leased>> {
        let is_it = |leased: &&Arc<Leased>| {
            let lease = leased.lease();
            lease.owner == *owner && (leased.id().as_str() == name || lease.name.iter().any(|own| own.as_str() == name))
        };
        let leased = self.all().values().find(is_it).cloned().ok_or_else(|| Problem::no_such_sandbox(name))?;
        // One that ends with its client never gets ready. If it has no name, only its maker knows of it.
        let is_unnamed = leased.lease().name.is_none();
        let mut stage = leased.stage.subscribe();
        let is_gone =
            stage.wait_for(|stage| is_unnamed || *stage != Stage::Making).await.is_ok_and(|it| *it == Stage::Gone);
        if is_gone { Err(Problem::no_such_sandbox(name)) } else { Ok(leased) }
    }

    /// Whoever's it is. The caller must check a token of the sandbox's own.
    pub(crate) fn by_id(&self, id: &str) -> Option<Arc<Leased>> {
        self.all().get(&id.parse().ok()?).cloned()
    }

    /// As with [`Fleet::by_id`], the caller must check a token.
    pub(crate) fn everyones(&self) -> Vec<Arc<Leased>> {
        self.all().values().cloned().collect()
    }

    /// The oldest is first.
    pub(crate) fn of(&self, owner: &Owner) -> Vec<Arc<Leased>> {
        let mut all = Vec::from_iter(self.all().values().filter(|leased| leased.lease().owner == *owner).cloned());
        all.sort_by_cached_key(|leased| leased.lease().created);
        all
    }

    /// Gives the notices. It goes on if the caller is dropped.
    pub(crate) async fn remove(self: &Arc<Self>, leased: Arc<Leased>, reason: &'static str) -> Result<Vec<String>> {
        let fleet = self.clone();
        leased.turns.clone().take(async move || fleet.remove_now(&leased, reason).await).await
    }

    /// It blocks.
    async fn remove_now(&self, leased: &Leased, reason: &'static str) -> Result<Vec<String>> {
        let before = leased.stage.send_replace(Stage::Gone);
        let notices = match leased.named.remove().await {
            Err(Error::NoSuchSandbox(_)) => Vec::new(),
            removed => {
                removed.map_err(|error| leased.explain(error)).inspect_err(|_| _ = leased.stage.send_replace(before))?
            }
        };
        if self.all().remove(leased.id()).is_some() && reason != making::FAILED {
            self.metrics.removed(reason);
            self.log.info("removed", json!({ "sandbox": leased.id(), "reason": reason }));
        }
        Ok(notices)
    }

    /// Removes it in the background.
    fn discard(self: &Arc<Self>, leased: Arc<Leased>, reason: &'static str) {
        let fleet = self.clone();
        leased.stage.send_replace(Stage::Gone);
        self.chores.spawn(async move {
            if let Err(problem) = fleet.remove(leased.clone(), reason).await {
                // The next daemon tries again.
                fleet.all().remove(leased.id());
                fleet.log.warn("not_removed", json!({ "sandbox": leased.id(), "problem": problem.refusal.message }));
            }
        });
    }

    /// It never ends.
    pub(crate) async fn watch_lifetimes(self: &Arc<Self>) {
        for tick in 0u64.. {
            tokio::time::sleep(TICK).await;
            let (now, all) = (Timestamp::now(), Vec::from_iter(self.all().values().cloned()));
            for leased in all.into_iter().filter(|leased| *leased.stage.borrow() != Stage::Gone) {
                let Lease { ends, pauses_at_end, .. } = *leased.lease();
                let (is_over, is_ready) =
                    (ends.is_some_and(|ends| ends <= now), *leased.stage.borrow() == Stage::Ready);
                if leased.is_overdue(now) || is_over && !pauses_at_end {
                    self.discard(leased, "expired");
                } else if is_over {
                    leased.lease().ends = None;
                    self.chores.spawn(async move { leased.act(async |named| named.pause().await).await.map(drop) });
                } else if tick % 16 == 0 && is_ready && !leased.named.folder().exists() {
                    self.discard(leased, "operator");
                }
            }
        }
    }

    /// Removes the sandboxes that end with their client, and waits for that.
    pub(crate) async fn close(self: &Arc<Self>) {
        let passing = Vec::from_iter(self.all().values().filter(|leased| leased.lease().is_passing).cloned());
        passing.into_iter().for_each(|leased| self.discard(leased, "client_gone"));
        if let Some(pool) = &self.pool {
            pool.close().await;
        }
        self.chores.close();
        self.chores.wait().await;
    }
}
