//! `soundstage check`: proves that each scenario can be passed, and can be failed.

use std::path::Path;

use soundstage_sandbox::{Options, Settings, State};
use soundstage_scenario::proof::{Plan, Proof, Role};
use soundstage_scenario::suite::Job;
use soundstage_scenario::{Defaults, Run, Scenario, Verdict, terminal};

use super::driver::{Collector, drive};
use super::load::{Loader, set_stage};
use super::{INCONCLUSIVE, invalid, unusable};
use crate::args::{CheckArgs, Output};
use crate::clones::SERVICES;
use crate::place::Place;
use crate::say::{self, FAILED, Failure};

pub(crate) fn check(args: &CheckArgs, place: &Place) -> Result<u8, Failure> {
    let state = State::of_user();
    let settings = args.sandbox.settings(&[]).and_then(|given| given.over_files(&state, SERVICES)).map_err(unusable)?;
    let mut options = Options::new(&Settings { remote: place.0.clone(), ..settings }, state).map_err(unusable)?;
    let project = options.workspace().unwrap_or(Path::new("."));
    let defaults = Defaults::read(args.selection.config.as_deref(), project).map_err(invalid)?;
    let loader = Loader {
        selection: &args.selection,
        defaults: &defaults,
        workspace: options.workspace(),
        clones: &options.clones,
    };
    let scenarios = loader.load(&loader.paths()?, &options)?;
    set_stage(&scenarios, &mut options, false)?;

    let plans = Vec::from_iter(scenarios.into_iter().map(Plan::new));
    let jobs = plans.iter().enumerate().flat_map(|(index, Plan { scenario, agents, .. })| {
        agents.iter().map(move |(role, agent)| Job { id: (index, *role), scenario, agent })
    });
    let total = plans.iter().map(|plan| plan.agents.len()).sum();
    let parallel =
        args.parallel.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from);
    let mut checker = Checker { args, plans: &plans, runs: vec![Vec::new(); plans.len()], proofs: Vec::new() };
    if let Some(code) = drive(jobs, total, &options, parallel, &mut checker)? {
        return Ok(code);
    }
    match args.format.output {
        Output::Terminal => say::result(&terminal::proofs(&checker.proofs))?,
        Output::Json => say::json(&Document { version: 1, scenarios: &checker.proofs })?,
    }
    let has = |verdict| checker.proofs.iter().any(|proof| proof.verdict == verdict);
    Ok(if has(Verdict::Fail) {
        FAILED
    } else if has(Verdict::Inconclusive) {
        INCONCLUSIVE
    } else {
        0
    })
}

/// It starts as a report does, so a saved one is kept from agents too.
#[derive(serde::Serialize)]
struct Document<'a> {
    version: u32,
    scenarios: &'a [Proof],
}

struct Checker<'a> {
    args: &'a CheckArgs,
    plans: &'a [Plan],
    runs: Vec<Vec<(Role, Run)>>,
    proofs: Vec<Proof>,
}

impl Collector<(usize, Role)> for Checker<'_> {
    const EXPECTS_FAILURES: bool = true;

    fn scenario(&self, (index, _): (usize, Role)) -> &Scenario {
        &self.plans[index].scenario
    }

    fn collect(&mut self, (index, role): (usize, Role), run: Run) {
        self.runs[index].push((role, run));
    }

    /// In order, each scenario whose runs have all ended.
    fn news(&mut self) -> Result<String, Failure> {
        let mut text = String::new();
        while let Some((plan, runs)) = self.plans.get(self.proofs.len()).zip(self.runs.get_mut(self.proofs.len())) {
            if runs.len() < plan.agents.len() {
                break;
            }
            let proof = plan.conclude(std::mem::take(runs));
            if self.args.format.output == Output::Terminal {
                text += &terminal::proof(&proof, self.args.verbose);
            }
            self.proofs.push(proof);
        }
        Ok(text)
    }
}
