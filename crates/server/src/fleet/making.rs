//! Makes a sandbox within the permits and the quotas, so that a caller who vanishes meanwhile leaves nothing.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::{Value, json};
use soundstage_sandbox::remote::api::Spec;
use soundstage_sandbox::{Error, Lent, Name, Named, Net, Options, Settings, duration};

use super::{Fleet, ID_LENGTH, Lease, Leased, Stage, TOKEN_LENGTH, end_of, is_id, lease};
use crate::problem::{Problem, Result};
use crate::tokens::{Owner, random};

pub(super) const FAILED: &str = "failed";
const MAX_LABELS: usize = 16 * 1024;
/// When no sandbox is about to end.
const RETRY_AFTER: i64 = 10;

/// A caller's options, and what the daemon itself adds for a dialect.
#[derive(Default)]
pub(crate) struct Wish {
    pub(crate) spec: Spec,
    /// It wins over the spec's.
    pub(crate) lifetime: Option<Duration>,
    pub(crate) pauses_at_end: bool,
    pub(crate) is_passing: bool,
    /// The caller fills the workspace, so that must be none of the operator's.
    pub(crate) brings_workspace: bool,
    /// Options that need no permit, since the operator or the daemon chose them. They lie over the operator's others.
    pub(crate) trusted: Settings,
    pub(crate) port_names: BTreeMap<String, u16>,
    pub(crate) notes: BTreeMap<String, Value>,
}

/// A sandbox that is removed when this is dropped, unless it has been kept.
pub(crate) struct Draft {
    leased: Arc<Leased>,
    fleet: Arc<Fleet>,
    pub(crate) notices: Vec<String>,
}

impl Draft {
    /// Call it when nothing else can fail or be cancelled before the caller is told.
    pub(crate) fn keep(self) -> Arc<Leased> {
        self.stage.send_if_modified(|stage| (*stage == Stage::Making).then(|| *stage = Stage::Ready).is_some());
        self.leased.clone()
    }
}

impl Deref for Draft {
    type Target = Arc<Leased>;

    fn deref(&self) -> &Arc<Leased> {
        &self.leased
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if *self.leased.stage.borrow() == Stage::Making {
            self.fleet.discard(self.leased.clone(), "client_gone");
        }
    }
}

impl Fleet {
    pub(crate) async fn create(self: &Arc<Self>, owner: Owner, wish: Wish) -> Result<Draft> {
        let (fleet, started) = (self.clone(), Instant::now());
        self.turns(&owner)
            .take(async move || {
                let (options, lease, lent) = fleet.plan(owner, wish)?;
                let draft = fleet.make(lease, lent, async |named| named.make(options).await).await?;
                fleet.metrics.started(started.elapsed());
                Ok(draft)
            })
            .await
    }

    /// The fork has the same owner, labels, age and end, and a token of its own.
    pub(crate) async fn fork(self: &Arc<Self>, original: Arc<Leased>, name: Option<Name>) -> Result<Draft> {
        let fleet = self.clone();
        original
            .turns
            .clone()
            .take(async move || {
                let (token, notes) = (new_token()?, BTreeMap::new());
                let lease = Lease { name, token, notes, is_passing: false, ..original.lease().clone() };
                let lent = original.lent.lock().unwrap_or_else(PoisonError::into_inner).clone();
                fleet.make(lease, lent, async |new| original.named.fork(new.name().clone()).await).await
            })
            .await
    }

    /// A caller's options for a sandbox that exists.
    pub(crate) async fn expectation(self: &Arc<Self>, leased: &Leased, spec: Spec) -> Result<Settings> {
        let (fleet, preset) = (self.clone(), leased.lease().preset.clone());
        if let Some(wanted) = spec.preset.as_ref().filter(|_| spec.preset != preset) {
            let has = preset.unwrap_or("none".into());
            return Err(
                Error::Contradiction { name: leased.name(), flag: "--preset", wanted: wanted.clone(), has }.into()
            );
        }
        leased
            .turns
            .take(async move || {
                let base = fleet.base(preset.as_deref()).unwrap_or(&fleet.defaults);
                fleet.permits.read(&spec, base, fleet.services)
            })
            .await
    }

    fn plan(&self, owner: Owner, wish: Wish) -> Result<(Options, Lease, Vec<Lent>)> {
        let Wish { spec, lifetime, pauses_at_end, is_passing, brings_workspace, trusted, port_names, notes } = wish;
        let mut base = trusted.over(self.base(spec.preset.as_deref())?.clone());
        if brings_workspace {
            (base.cow, base.hide) = (None, Vec::new());
        }
        // Or the operator's workspace would stay as a plain volume, with no layer and no masks.
        if brings_workspace || spec.workspace.is_some() {
            (base.workspace, base.mount_cwd) = (None, None);
            base.volumes
                .iter_mut()
                .for_each(|volumes| volumes.retain(|volume| !volume.guest.starts_with("/workspace")));
        }
        if spec.labels.iter().map(|(name, value)| name.len() + value.len() + 8).sum::<usize>() > MAX_LABELS {
            return Err(Problem::invalid("the labels take more than 16 KiB"));
        }
        let own = self.permits.read(&spec, &base, self.services)?;
        let own_secrets = own.lent.iter().map(|lent| lent.grant.name().into()).collect();
        let settings = self.permits.admit(own, &base, &self.state)?;
        let mut options = Options::new(&settings, self.state.clone())?;
        if spec.only_models && settings.net.unwrap_or_default() == Net::Open {
            options.close_network();
        }
        if spec.avoid_production {
            options.keep_from_production(self.services);
        }
        options.validate()?;

        let asked = spec.lifetime.as_deref().map(duration).transpose();
        let asked = asked.map_err(|form| Problem::invalid(format!("lifetime: {form}")))?;
        let usual = self.quotas.lifetime.filter(|_| !is_passing || spec.name.is_some());
        let created = Timestamp::now();
        let lease = Lease {
            version: lease::VERSION,
            owner,
            name: spec.name,
            token: new_token()?,
            created,
            ends: end_of(created, lifetime.or(asked).or(usual), self.quotas.max_lifetime)?,
            pauses_at_end,
            is_passing,
            may_apply: spec.workspace.is_some(),
            preset: spec.preset,
            own_secrets,
            labels: spec.labels,
            port_names,
            notes,
        };
        Ok((options, lease, settings.lent))
    }

    /// The lease comes first, so that the next daemon knows whatever a killed one has left.
    async fn make(
        self: &Arc<Self>,
        lease: Lease,
        lent: Vec<Lent>,
        fill: impl AsyncFnOnce(&Named) -> Result<Vec<String>, Error>,
    ) -> Result<Draft> {
        let id = random(ID_LENGTH / 2).map_err(Problem::internal)?.parse().map_err(Problem::internal)?;
        let leased = self.leased(Named::new(id, self.state.clone(), self.services), lease.clone(), lent, Stage::Making);
        self.enrol(&leased, &lease)?;
        let (named, folder) = (&leased.named, leased.named.folder());
        let made = async {
            named.reserve()?;
            lease.write(folder).map_err(|source| Error::State { path: folder.into(), source })?;
            fill(named).await
        };
        match made.await {
            // Its lifetime may have ended meanwhile.
            Ok(notices) if *leased.stage.borrow() == Stage::Making => {
                self.log.info("created", json!({ "sandbox": leased.id(), "owner": lease.owner, "name": lease.name }));
                Ok(Draft { leased, fleet: self.clone(), notices })
            }
            made => {
                let _ = self.remove_now(&leased, FAILED).await;
                Err(made.map_or_else(
                    |error| leased.explain(error),
                    |_| Problem::invalid("its lifetime was over before it had started"),
                ))
            }
        }
    }

    fn enrol(&self, leased: &Arc<Leased>, Lease { owner, name, .. }: &Lease) -> Result<()> {
        if name.as_ref().is_some_and(|name| is_id(name.as_str())) {
            return Err(Problem::invalid("a name cannot have the form of an id"));
        }
        let mut all = self.all();
        let (mut own, mut any) = (Vec::new(), Vec::new());
        for other in all.values() {
            let lease = other.lease();
            if let Some(name) = name.as_ref().filter(|_| lease.owner == *owner && lease.name == *name) {
                return Err(Error::SandboxExists(name.clone()).into());
            }
            let ends = if lease.is_passing { Some(lease.created) } else { lease.ends.filter(|_| !lease.pauses_at_end) };
            any.push(ends);
            own.extend((lease.owner == *owner).then_some(ends));
        }
        let quotas = [("this token", own, self.quotas.sandboxes_a_token), ("the daemon", any, self.quotas.sandboxes)];
        if let Some((whose, ends, most)) = quotas.into_iter().find(|(_, ends, most)| ends.len() >= *most) {
            let soonest =
                ends.into_iter().flatten().min().map(|ends| ends.as_second() - Timestamp::now().as_second() + 1);
            let wait = soonest.unwrap_or(RETRY_AFTER).clamp(1, 60).unsigned_abs();
            return Err(Problem::too_many(format!("{whose} has reached its limit of {most} sandboxes"), wait)
                .with_hint("remove one, or wait for one to end"));
        }
        all.insert(leased.id().clone(), leased.clone());
        Ok(())
    }
}

fn new_token() -> Result<String> {
    random(TOKEN_LENGTH / 2).map_err(Problem::internal)
}
