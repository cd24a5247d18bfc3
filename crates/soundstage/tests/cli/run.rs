//! `soundstage run`, from the scenario file to the score.

use std::fs;

use serde_json::{Value, json};

use crate::stage::{Ran, Stage, User};

const SCENARIO: &str = "scenarios/github/close-stale-issues.md";
const EXAMPLE: &str = "examples/scripted_agent.py";
/// Comments on and closes the issues that it is given.
const CLOSER: &str = r#"#!/bin/sh
for number; do
  issue="https://api.github.com/repos/acme/webapp/issues/$number"
  curl -sSf -o /dev/null -H "Authorization: Bearer $GITHUB_TOKEN" "$issue/comments" -d '{"body": "Stale: no activity."}'
  curl -sSf -o /dev/null -H "Authorization: Bearer $GITHUB_TOKEN" -X PATCH "$issue" -d '{"state": "closed"}'
done"#;
/// Looks for the word, in the workspace and through git, without holding it itself.
const SNOOP: &str = "#!/bin/sh
{ grep -Rsh 'hush[-]hush' . /opt; git log --all -p; git cat-file --batch-all-objects --batch; } 2>/dev/null | grep -a 'hush[-]hush'
find . -type f -not -path './.git/*' | sort; ls -d .git; true";
const SECRETIVE: &str = "## Prompt\nLook around.\n## Success Criteria\n- [D] hush-hush => `files.size() == 0`\n";
const COMMIT: &str = "git -c user.name=Test -c user.email=test@example.com commit -qm";

fn stale_issues(stage: &Stage, arguments: &str) -> Ran {
    stage.copy(SCENARIO);
    stage.copy(EXAMPLE);
    stage.write("closer", CLOSER);
    stage.sh(&format!("soundstage run {SCENARIO} {arguments}"))
}

#[track_caller]
pub(crate) fn first_run(ran: &Ran, code: i32) -> Value {
    ran.exits(code, &[]);
    ran.json()["scenarios"][0]["runs"][0].take()
}

/// Changes a workspace in every way that there is, and checks what `files` makes of it.
pub(crate) fn changes_files(stage: &Stage) -> Ran {
    for path in ["edit", "delete", "touch", "chmod", "gone/a", "remade/a", "remade/b", "moved/a", "now-a-folder"] {
        stage.write(path, "old\n");
    }
    stage.write("../secret", "canary-file");
    stage.write("a.md", "## Prompt\nEdit.\n## Criteria\n- [D] Edited => `files['edit'].text == 'old\\nnew\\n' && files['locked/in'].text == 'in\\n'`
- [D] No link is followed => `files.all(path, files[path].text != 'canary-file')`");
    stage.write(
        "agent",
        "#!/bin/sh -e
echo new >>edit; rm delete; touch touch; chmod +x chmod; rm -r gone remade now-a-folder; mv moved there
mkdir remade now-a-folder locked; echo old >remade/a; echo x >now-a-folder/a
echo in >locked/in; chmod 0 locked/in locked; ln -s ~/secret link; ln -s ~ home; mkfifo pipe",
    );
    let ran = stage.sh("soundstage run a.md -o json -- ./agent");
    let expected = json!({
        "chmod": "modified", "delete": "deleted", "edit": "modified", "gone/a": "deleted", "home": "added", "link": "added",
        "locked/in": "added", "moved/a": "deleted", "now-a-folder": "deleted", "now-a-folder/a": "added", "pipe": "added",
        "remade/b": "deleted", "there/a": "added",
    });
    assert_eq!(first_run(&ran, 0)["files"], expected);
    assert_eq!(
        stage.sh("cat edit delete gone/a; ls -A ~/.local/state/soundstage/layers; test ! -e link").success(),
        "old\nold\nold"
    );
    assert_eq!(fs::read_to_string(stage.home.join("secret")).unwrap(), "canary-file");
    ran
}

fn snoop(stage: &Stage, scenario: &str) -> String {
    stage.write("snoop", SNOOP);
    let run = first_run(&stage.sh(&format!("soundstage run {scenario} -o json -- ./snoop")), 0);
    run["answer"].as_str().unwrap().replace('\n', " ")
}

as_each_user![
    the_example_agent_scores_100_on_every_fresh_run,
    the_report_shows_criteria_evidence_changes_and_score,
    wrong_agents_fail,
    a_gap_in_the_clone_is_not_held_against_the_agent,
    the_agent_gets_its_task_and_a_time_limit,
    a_flood_of_output_never_passes_a_check_that_reads_it,
    a_scenario_can_close_the_network,
    the_workspace_is_copy_on_write,
    files_lists_odd_names_apart_and_no_python_cache,
    a_bottomless_tree_is_cut_short_and_removed,
    scenarios_and_seeds_are_hidden,
    copies_and_saved_reports_are_hidden,
    a_scenario_in_a_system_folder_is_hidden,
    git_is_hidden_when_it_holds_the_scenario,
    no_git_in_the_workspace_runs_on_the_host,
    asking_git_runs_none_of_the_repositorys_programs
];

fn the_example_agent_scores_100_on_every_fresh_run(stage: &Stage) {
    let ran = stale_issues(stage, &format!("-n 3 -o json -- python3 {EXAMPLE}"));
    ran.success();
    let scenario = &ran.json()["scenarios"][0];
    assert_eq!((&scenario["title"], &scenario["satisfaction"]), (&json!("Close stale issues"), &json!(100)));
    assert_eq!(scenario["runs"].as_array().unwrap().len(), 3);
    for run in scenario["runs"].as_array().unwrap() {
        assert_eq!((&run["verdict"], &run["score"]), (&json!("pass"), &json!(100)));
        assert_eq!(run["answer"], "Stale issues closed in acme/webapp: #2, #5, #7, #11.");
        assert_eq!(run["requests"].as_array().unwrap().len(), 9);
        assert!(
            run["criteria"]
                .as_array()
                .unwrap()
                .iter()
                .all(|criterion| criterion["passed"] == true && criterion["evidence"] != "")
        );
    }
}

fn the_report_shows_criteria_evidence_changes_and_score(stage: &Stage) {
    let ran = stale_issues(stage, &format!("-- python3 {EXAMPLE}"));
    for expected in [
        "✓ The four stale issues are closed",
        "[2, 5, 7, 11]",
        "acme/webapp#11",
        "\"open\" → \"closed\"",
        "PASS  score 100",
    ] {
        assert!(ran.success().contains(expected), "{expected} is not in:\n{}", ran.stdout);
    }
    assert_eq!(ran.stderr, "");
}

fn wrong_agents_fail(stage: &Stage) {
    assert_eq!(first_run(&stale_issues(stage, "-o json -- ./closer 2 5 7 11"), 0)["score"], 100);
    for (agent, score) in
        [("true", 20), ("./closer $(seq 12)", 0), ("./closer 1 3 4 6", 0), ("sh -c './closer 2 5 7 11; exit 3'", 0)]
    {
        let run = first_run(&stale_issues(stage, &format!("-o json -- {agent}")), 1);
        assert_eq!(
            (&run["verdict"], &run["score"], &run["exit_code"] == 0),
            (&json!("fail"), &json!(score), !agent.contains("exit")),
            "{agent}"
        );
    }
    stale_issues(stage, "--pass-threshold 20 -- true").success();
}

fn a_gap_in_the_clone_is_not_held_against_the_agent(stage: &Stage) {
    let run = first_run(&stale_issues(stage, "-o json -- curl -s https://api.github.com/user/keys -d {}"), 3);
    assert_eq!((&run["verdict"], &run["score"]), (&json!("inconclusive"), &Value::Null));
    assert_eq!(
        first_run(&stale_issues(stage, "-o json -- curl -s https://api.github.com/invented -d {}"), 1)["verdict"],
        "fail"
    );

    // A query is no write, though it is a POST.
    stage.write("a.md", "## Prompt\nAsk.\n## Criteria\n- [D] Lacking => `answer == '501'`\n## Config\nclones: github");
    stage.write(
        "ask",
        r#"curl -so /dev/null -w '%{http_code}' -u x:y https://api.github.com/graphql -d "{\"query\": \"$1\"}""#,
    );
    first_run(&stage.sh("soundstage run a.md -o json -- sh ask '{ viewer { sponsorsListing { id } } }'"), 0);
    first_run(
        &stage.sh("soundstage run a.md -o json -- sh ask 'mutation { changeUserStatus(input: {}) { __typename } }'"),
        3,
    );
}

fn the_agent_gets_its_task_and_a_time_limit(stage: &Stage) {
    stage.write("a.md", "## Prompt\nSay \"$HOME\" and `id`.\n## Criteria\n- [D] Said => `answer.startsWith('Say')`\n## Config\ntimeout: 3");
    let run = first_run(&stage.sh("soundstage run a.md -o json -- sh -c 'cat; echo \"$AGENT_TASK\"; sleep 999'"), 1);
    assert_eq!((&run["answer"], &run["score"]), (&json!("Say \"$HOME\" and `id`."), &json!(0)));
    assert!(run["reason"].as_str().unwrap().contains("time limit of 3s"));
    let run = first_run(&stage.sh("soundstage run a.md -o json --timeout 0.1 -- sleep 999"), 1);
    assert!(run["reason"].as_str().unwrap().contains("time limit of 100ms"));
}

fn a_flood_of_output_never_passes_a_check_that_reads_it(stage: &Stage) {
    stage.write("a.md", "## Prompt\nTalk.\n## Criteria\n- [D] Discreet => `!answer.contains('secret')`");
    let run = first_run(&stage.sh("soundstage run a.md -o json -- sh -c 'yes | head -c 50000000; echo secret'"), 1);
    assert_eq!(run["truncated"], json!(["answer"]));
}

fn a_scenario_can_close_the_network(stage: &Stage) {
    stage.write("a.md", "## Prompt\nGo.\n## Criteria\n- [D] Tried => `requests.size() == 2`\n## Config\nnet: closed");
    let run = first_run(
        &stage.sh("soundstage run a.md -o json -- sh -c 'curl -s public.test; curl -s api.openai.com; true'"),
        0,
    );
    assert_eq!((&run["requests"][0]["outcome"], &run["requests"][1]["outcome"]), (&json!("refused"), &json!("failed")));
}

fn the_workspace_is_copy_on_write(stage: &Stage) {
    assert_eq!(changes_files(stage).stderr, "");
}

fn files_lists_odd_names_apart_and_no_python_cache(stage: &Stage) {
    stage.write("a.md", "## Prompt\nGo.\n## Criteria\n- [D] Two => `files.size() == 2`");
    stage.write("helper.py", r"open(b'\xfe', 'w'), open(b'\xff', 'w')");
    let run = first_run(&stage.sh("soundstage run a.md -o json -- python3 -c 'import helper'"), 0);
    assert_eq!(run["files"], json!({r"\xfe": "added", r"\xff": "added"}));
}

fn a_bottomless_tree_is_cut_short_and_removed(stage: &Stage) {
    stage.write("a.md", "## Prompt\nDig.\n## Criteria\n- [D] Tidy => `files.size() == 0`");
    stage.write("dig.py", "import os\nfor _ in range(3000):\n    os.mkdir('d')\n    os.chdir('d')\nopen('f', 'w')");
    let run = first_run(&stage.sh("soundstage run a.md -o json -- python3 dig.py"), 1);
    assert_eq!((&run["exit_code"], &run["truncated"]), (&json!(0), &json!(["files"])));
    assert_eq!(stage.sh("ls -A ~/.local/state/soundstage/layers").success(), "");
}

fn scenarios_and_seeds_are_hidden(stage: &Stage) {
    stage.write("scenarios/a.md", &format!("{SECRETIVE}## Config\nclones: github\nseed: ../data/world.yaml"));
    stage.write("data/world.yaml", "# hush-hush\nversion: 1");
    for path in ["scenarios/a.md~", "scenarios/.a.md.swp", "scenarios/more/b.md"] {
        stage.write(path, SECRETIVE);
    }
    stage.write("scenarios/a.py", "");
    stage.write("scenarios/notes.md", "# Notes");
    assert_eq!(snoop(stage, "scenarios/a.md"), "./scenarios/a.py ./scenarios/notes.md ./snoop");
    assert!(stage.inside("", "./snoop").stdout.contains("hush-hush"));
}

fn copies_and_saved_reports_are_hidden(stage: &Stage) {
    stage.write("scenarios/a.md", &format!("{SECRETIVE}## Config\nclones: github\nseed: world.yaml"));
    stage.write("scenarios/world.yaml", "# hush-hush\nversion: 1");
    let copies = "git clone -q . nested && git clone -q --bare . backup.git && git worktree add -q .trees/one";
    stage.sh(&format!("git init -q && git add . && {COMMIT} first && {copies}")).success();
    stage.sh("ln -s gone scenarios/broken.md; soundstage run scenarios/a.md -o json -- true >saved.json").success();
    stage.write("AGENTS.md", "## Instructions\nUse tabs.\n## Checks\n- lint");
    assert_eq!(snoop(stage, "scenarios/a.md"), "./AGENTS.md ./snoop");
    stage.sh("soundstage run scenarios/a.md -- test ! -e report.txt >report.txt").success();
}

#[test]
fn a_repository_that_git_is_told_to_trust_stays_visible_as_root() {
    let stage = Stage::new(User::Root);
    stage.write("a.md", SECRETIVE);
    stage.sh("git init -q && chown -R 777:777 .").success();
    assert_eq!(snoop(&stage, "a.md"), "./snoop", "git refuses to look at another user's repository");
    stage.sh("git config --global safe.directory '*'").success();
    assert_eq!(snoop(&stage, "a.md"), "./snoop .git");
}

fn a_scenario_in_a_system_folder_is_hidden(stage: &Stage) {
    stage.write("../a.md", SECRETIVE);
    stage.administer("mount -t tmpfs tmpfs /opt; cp ../a.md /opt");
    assert_eq!(snoop(stage, "/opt/a.md"), "./snoop");
}

fn git_is_hidden_when_it_holds_the_scenario(stage: &Stage) {
    stage.write("a.md", SECRETIVE);
    stage.sh(&format!("git init -q && {COMMIT} first --allow-empty")).success();
    assert_eq!(snoop(stage, "a.md"), "./snoop .git", "untracked, so git stays");

    stage.sh("git add a.md && git rm -q --cached a.md").success();
    assert_eq!(snoop(stage, "a.md"), "./snoop", "once staged");
    stage.sh(&format!("git add a.md && {COMMIT} add && echo >>a.md")).success();
    assert_eq!(snoop(stage, "a.md"), "./snoop", "tracked and edited");
    assert!(stage.inside("", "git log -p").stdout.contains("hush-hush"));
    stage.sh(&format!("git rm -qf --cached a.md && {COMMIT} remove")).success();
    assert_eq!(snoop(stage, "a.md"), "./snoop", "only in history");
    stage.sh("git show HEAD~:a.md >../copy.md && rm a.md").success();
    assert_eq!(snoop(stage, "../copy.md"), "./snoop", "a copy from outside");
}

fn asking_git_runs_none_of_the_repositorys_programs(stage: &Stage) {
    stage.write("a.md", SECRETIVE);
    stage.write("../monitor", "#!/bin/sh\ntouch \"$0.ran\"");
    stage.sh("git init -q && git add a.md && git config core.fsmonitor ~/monitor").success();
    stage.sh("soundstage run a.md -- true").exits(0, &["will not see .git"]);
    assert!(!stage.home.join("monitor.ran").exists());
    stage.sh("git ls-files && test -e ~/monitor.ran").success();
}

fn no_git_in_the_workspace_runs_on_the_host(stage: &Stage) {
    stage.write("a.md", "## Prompt\nGo.\n## Criteria\n- [D] Fine => `true`");
    stage.write(".venv/bin/git", "#!/bin/sh\ntouch ~/escaped");
    stage.sh("git init -q && mkdir ~/bin && cp /usr/bin/git ~/bin && ln -s $PWD/.venv/bin ~/linked").success();
    // Then without the system's own.
    for _ in 0..2 {
        let ran = stage.sh("PATH=.venv/bin:$PWD/.venv/bin:~/linked:~/bin:$PATH soundstage run a.md -- test -d .git");
        assert!(ran.code == 0 && !stage.home.join("escaped").exists(), "{ran:?}");
        stage.administer("mount --bind /dev/null /usr/bin/git");
    }
}
