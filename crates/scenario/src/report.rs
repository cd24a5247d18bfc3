//! The outcome of a whole `soundstage run`. Serialized, it is the `-o json` document.

use serde::Serialize;

use crate::scenario::Scenario;
use crate::score::{Run, Verdict, optional_score, score};

const VERSION: u32 = 1;
/// A mean of thirds can fall a rounding error short of a threshold that it equals.
const TOLERANCE: f64 = 1e-9;

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    version: u32,
    pub scenarios: Vec<ScenarioReport>,
    #[serde(skip)]
    pass_threshold: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ScenarioReport {
    pub title: String,
    pub path: String,
    /// The mean score of the conclusive runs, if there are any.
    #[serde(serialize_with = "optional_score")]
    pub satisfaction: Option<f64>,
    #[serde(serialize_with = "score")]
    pub pass_threshold: f64,
    pub runs: Vec<Run>,
}

impl Report {
    /// `pass_threshold`, if given, wins over each scenario's own.
    pub fn new(pass_threshold: Option<f64>) -> Self {
        Self { version: VERSION, scenarios: Vec::new(), pass_threshold }
    }

    pub fn add(&mut self, scenario: &Scenario, runs: Vec<Run>) {
        let scores: Vec<_> = runs.iter().filter_map(|run| run.score).collect();
        self.scenarios.push(ScenarioReport {
            title: scenario.title.clone(),
            path: scenario.path.to_string_lossy().into_owned(),
            satisfaction: (!scores.is_empty()).then(|| scores.iter().sum::<f64>() / scores.len() as f64),
            pass_threshold: self.pass_threshold.unwrap_or(scenario.pass_threshold),
            runs,
        });
    }

    /// 1 if a scenario is below its threshold, else 3 if a run was inconclusive, else 0.
    pub fn exit_code(&self) -> u8 {
        match self.scenarios.iter().map(ScenarioReport::verdict).collect::<Vec<_>>() {
            verdicts if verdicts.contains(&Verdict::Fail) => 1,
            verdicts if verdicts.contains(&Verdict::Inconclusive) => 3,
            _ => 0,
        }
    }
}

impl ScenarioReport {
    pub fn verdict(&self) -> Verdict {
        match self.satisfaction {
            Some(satisfaction) if satisfaction + TOLERANCE < self.pass_threshold => Verdict::Fail,
            Some(_) if self.count(Verdict::Inconclusive) == 0 => Verdict::Pass,
            _ => Verdict::Inconclusive,
        }
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.runs.iter().filter(|run| run.verdict == verdict).count()
    }
}
