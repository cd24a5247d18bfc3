//! Scenarios in pods.

use serde_json::Value;

use super::{pods, setting};

const SCENARIO: &str = "scenarios/github/close-stale-issues.md";

#[test]
fn a_suite_in_parallel_scores_as_it_does_on_native() {
    let setting = setting();
    setting.copy(SCENARIO);
    setting.copy("examples/scripted_agent.py");
    let half = "## Prompt\nGo.\n## Criteria\n- [D] Made => `files['made'].text == 'yes\\n'`\n- [D] Not made => `files.size() == 0`";
    setting.write("half.md", half);
    let results = |launcher: &str| {
        let agent =
            "sh -c 'if [ \"$AGENT_TASK\" = Go. ]; then echo yes >made; else python3 examples/scripted_agent.py; fi'";
        let ran =
            setting.run(&format!("{launcher} soundstage run {SCENARIO} half.md -n 2 --parallel 4 -o json -- {agent}"));
        ran.exits(1, &[]);
        let report = ran.json();
        let runs =
            report["scenarios"].as_array().unwrap().iter().flat_map(|scenario| scenario["runs"].as_array().unwrap());
        Vec::<Value>::from_iter(
            runs.map(|run| ["score", "verdict", "answer", "criteria", "files"].map(|key| run[key].clone()).into()),
        )
    };
    let in_pods = results("SOUNDSTAGE_IMAGE=clients:test");
    assert_eq!(Vec::from_iter(in_pods.iter().map(|run| run[0].as_f64().unwrap())), [100.0, 100.0, 50.0, 50.0]);
    assert_eq!(pods(&setting).len(), 0);
    assert_eq!(in_pods, results("SOUNDSTAGE_IMAGE= SOUNDSTAGE_BACKEND=native"));
}
