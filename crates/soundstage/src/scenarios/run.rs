//! `soundstage run`: validates every scenario, then runs the agent through each.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::Path;

use jiff::Timestamp;
use soundstage_agent::builtin::Builtin;
use soundstage_agent::openclaw::{OpenClaw, Wishes};
use soundstage_agent::{Agent, Model, tools};
use soundstage_sandbox::{Options, Settings, State};
use soundstage_scenario::suite::Job;
use soundstage_scenario::terminal::{self, Narrator};
use soundstage_scenario::{Defaults, Judge, Report, Run, Saved, Scenario};
use tokio::runtime::Runtime;

use super::driver::{Collector, drive};
use super::load::{Loader, admit, set_stage};
use super::outputs::{Files, print};
use super::{compile, invalid, unusable};
use crate::args::{ArchalArgs, ReportFormat, RunArgs};
use crate::clones::SERVICES;
use crate::exec::OUR_FAILURE;
use crate::place::Place;
use crate::say::{self, Failure};

const NAME_THE_AGENT: &str = "give the agent's command after `--`, as in `soundstage run scenarios/ -- python3 agent.py`, \
                              or `--model` for the built-in agent, or `--sandbox` for OpenClaw";

pub(crate) fn run(mut args: RunArgs, place: &Place, runtime: &Runtime) -> Result<u8, Failure> {
    let state = State::of_user();
    let mut settings = Settings { remote: place.0.clone(), ..settings(&args, &state)? };
    let mut options = Options::new(&settings, state.clone()).map_err(unusable)?;
    let project = options.workspace().unwrap_or(Path::new("."));
    let defaults = Defaults::read(args.selection.config.as_deref(), project).map_err(invalid)?;
    let named = Some(args.agent.clone()).filter(|agent| !agent.is_empty());
    let configured = settings.agent.clone().or(defaults.agent.clone());
    let (wishes, is_asked_for) = wishes(&args.archal);

    let lacks_agent = named.is_none() && configured.is_none() && !is_asked_for && !args.archal.is_sandboxed;
    let is_builtin = args.built_in || lacks_agent && args.model.model.is_some();
    // It is then no longer the judge, which must be the same for every model that is compared.
    let builtin = is_builtin.then(|| builtin(args.model.model.take(), args.max_steps)).transpose()?;
    let (args, lacks_agent) = (&args, lacks_agent && !is_builtin);
    let mut scenarios = match load(args, &defaults, &options) {
        Ok(_) if lacks_agent => Err(invalid("no agent to run").with_hint(NAME_THE_AGENT)),
        // The agent's command may have been taken for scenarios.
        Err(failure) if lacks_agent && args.selection.scenarios.len() > 1 => Err(failure.with_hint(NAME_THE_AGENT)),
        loaded => loaded,
    }?;
    adjust(&mut scenarios, args, &settings)?;

    let agent = match (builtin, named, configured) {
        (Some(_), ..) | (_, Some(_), _) if is_asked_for => {
            return Err(invalid("give either an agent's command or the --openclaw flags"));
        }
        (Some(builtin), ..) => builtin,
        (_, Some(argv), _) | (.., Some(argv)) if !is_asked_for => Agent::Command(argv),
        _ if settings.remote.is_some() => {
            return Err(invalid("OpenClaw is installed on this machine, so a daemon cannot run it")
                .with_hint("give the agent's command after `--`, with an --image that has it"));
        }
        _ if wishes.is_stateful && args.parallel > 1 => {
            return Err(invalid("a stateful OpenClaw goes from one run to the next, so they cannot be --parallel"));
        }
        _ => {
            let prepared =
                runtime.block_on(OpenClaw::prepare(&wishes, &mut settings, &state, SERVICES, &mut say::notice));
            let openclaw = prepared.map_err(unusable)?;
            options = Options::new(&settings, state.clone()).map_err(unusable)?;
            Agent::OpenClaw(Box::new(openclaw))
        }
    };
    if !is_builtin {
        options.protect_model_keys().map_err(unusable)?;
    }
    options.env.splice(..0, defaults.agent_model.map(|model| ("ARCHAL_ENGINE_MODEL".into(), model.into())));
    set_stage(&scenarios, &mut options, true)?;
    let inputs = scenarios.iter().flat_map(|scenario| scenario.seed_files.iter().chain([&scenario.path]).cloned());
    let files =
        Files::create(&args.outputs, &Vec::from_iter(inputs), |path| options.create_file(path).map_err(unusable))?;
    options.hidden.extend(files.paths());

    let mut report = Report::new(&scenarios, Timestamp::now());
    report.low_fidelity = options.is_local();
    let saved = (!args.no_save).then(|| Saved::at(state.runs()));
    let narrator = (args.outputs.output == ReportFormat::Terminal && !args.quiet).then(Narrator::default);
    let mut suite = Suite { scenarios: &scenarios, report, narrator, saved, files };
    let jobs = scenarios.iter().enumerate().flat_map(|(index, scenario)| {
        let agent = &agent;
        (0..scenario.runs as usize).map(move |number| Job { id: (index, number), scenario, agent })
    });
    let total = scenarios.iter().map(|scenario| scenario.runs as usize).sum();
    if let Some(code) = drive(jobs, total, &options, args.parallel.into(), &mut suite)? {
        return Ok(code);
    }
    let kept = suite.keep();
    match args.outputs.output {
        ReportFormat::Terminal => say::result(&terminal::summary(&suite.report))?,
        format => print(&suite.report, format)?,
    }
    kept.map(|()| suite.report.exit_code())
}

fn builtin(model: Option<String>, max_steps: u32) -> Result<Agent, Failure> {
    let config = tools::Config::of_variables().map_err(unusable)?;
    if !config.is_enabled {
        return Err(invalid("SANDBOX_ENABLED is false, so the built-in agent would have no tools"));
    }
    Ok(Agent::Builtin(Builtin { model: Model::choose(model.as_deref()).map_err(invalid)?, max_steps }.into(), config))
}

fn settings(args: &RunArgs, state: &State) -> Result<Settings, Failure> {
    let ArchalArgs { docker, no_docker, allow_low_fidelity_networking, .. } = args.archal;
    if no_docker && !allow_low_fidelity_networking {
        let problem = "--no-docker isolates nothing, and a client that ignores its proxy reaches the real service";
        let hint =
            "leave it out: the default backend needs no Docker. Or accept that with --allow-low-fidelity-networking";
        return Err(invalid(problem).with_hint(hint));
    }
    let backend =
        [(docker, "docker"), (no_docker, "local")].into_iter().find_map(|(is, name)| is.then_some(OsStr::new(name)));
    let flags = [("runs", &args.runs), ("pass-threshold", &args.pass_threshold), ("timeout", &args.timeout)];
    let flags =
        Vec::from_iter(flags.map(|(flag, value)| (flag, value.as_deref())).into_iter().chain([("backend", backend)]));
    let settings =
        args.sandbox.settings(&flags).and_then(|given| given.over_files(state, SERVICES)).map_err(unusable)?;
    Ok(Settings { low_fidelity: allow_low_fidelity_networking, ..settings })
}

/// With whether any flag speaks of OpenClaw.
fn wishes(args: &ArchalArgs) -> (Wishes, bool) {
    let wishes = Wishes {
        home: args.openclaw_home.clone(),
        workspace: args.openclaw_workspace.clone(),
        config: args.openclaw_config.clone(),
        version: args.openclaw_version.clone(),
        is_stateful: args.openclaw_eval_mode.as_deref() == Some("stateful"),
    };
    let is_asked_for = wishes != Wishes::default() || args.openclaw_eval_mode.is_some();
    (wishes, is_asked_for)
}

fn load(args: &RunArgs, defaults: &Defaults, options: &Options) -> Result<Vec<Scenario>, Failure> {
    let loader =
        Loader { selection: &args.selection, defaults, workspace: options.workspace(), clones: &options.clones };
    if let Some(task) = &args.task {
        let scenario = Scenario::of_task(task, &loader.context(Path::new("."))).map_err(invalid)?;
        return admit(&scenario, options).map(|()| vec![scenario]);
    }
    let paths = loader.paths()?;
    if args.compile {
        compile::all(&loader, &paths, &args.model, |text| {
            say::notice(text.trim_end());
            Ok(())
        })?;
    }
    loader.load(&paths, options)
}

/// What the user says wins over what each scenario does.
fn adjust(scenarios: &mut [Scenario], args: &RunArgs, settings: &Settings) -> Result<(), Failure> {
    let mut judges = HashMap::new();
    for scenario in scenarios {
        scenario.timeout = settings.timeout.unwrap_or(scenario.timeout);
        scenario.runs = settings.runs.unwrap_or(scenario.runs);
        scenario.pass_threshold = settings.pass_threshold.unwrap_or(scenario.pass_threshold);
        for (clone, allowed) in scenario.clones.iter().flat_map(|clone| args.rate_limit.map(|allowed| (clone, allowed)))
        {
            let fault = format!("{} rate-limit attempt={}-", clone.service().name(), u64::from(allowed) + 1);
            scenario.faults.push(fault.parse().map_err(invalid)?);
        }
        if scenario.needs_a_judge() {
            let name = args.model.name().or(scenario.evaluator_model.clone());
            let choose = |name: &Option<String>| Judge::new(Model::choose(name.as_deref()), args.judge_budget as usize);
            scenario.judge = judges.entry(name).or_insert_with_key(choose).clone();
            scenario.lacks_a_judge().into_iter().for_each(say::notice);
        }
    }
    Ok(())
}

struct Suite<'a> {
    scenarios: &'a [Scenario],
    report: Report,
    narrator: Option<Narrator>,
    saved: Option<Saved>,
    files: Files,
}

impl Suite<'_> {
    fn keep(&mut self) -> Result<(), Failure> {
        if let Some(Err(error)) = self.saved.take().map(|saved| saved.save(&mut self.report)) {
            say::notice(format!("the report cannot be saved for `soundstage report`: {error}"));
        }
        self.files.write(&self.report)
    }
}

impl Collector<(usize, usize)> for Suite<'_> {
    fn scenario(&self, (index, _): (usize, usize)) -> &Scenario {
        &self.scenarios[index]
    }

    fn collect(&mut self, (index, number): (usize, usize), run: Run) {
        self.report.scenarios[index].runs.insert(number, run);
    }

    fn news(&mut self) -> Result<String, Failure> {
        let Some(narrator) = &mut self.narrator else { return Ok(String::new()) };
        let pieces =
            std::iter::from_fn(|| narrator.next(&self.report, |index| self.scenarios[index].runs as usize).transpose());
        pieces
            .collect::<Result<_, _>>()
            .map_err(|error| Failure::new(OUR_FAILURE, format!("cannot read a run back: {error}")))
    }

    fn interrupt(&mut self) {
        self.report.interrupted = true;
        self.saved.take_if(|_| self.report.scenarios.iter().all(|scenario| scenario.runs.stubs().len() == 0));
        self.keep().map_err(Failure::report).ok();
        self.report
            .id
            .iter()
            .for_each(|id| say::notice(format!("the runs that had ended are saved: soundstage report {id}")));
    }
}
