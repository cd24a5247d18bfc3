//! Bad input is named, with what would be valid, before anything runs.

use crate::stage::Stage;

const GOOD: &str = "# Title\n\n## Prompt\nGo.\n\n## Success Criteria\n- [D] Fine => `after.github.issues.size() == 0`\n\n## Config\nclones: github\nseed: empty\n";

as_each_user![a_bad_scenario_exits_2_before_any_agent_runs, a_bad_option_of_exec_exits_125];

fn a_bad_scenario_exits_2_before_any_agent_runs(stage: &Stage) {
    stage.write("a.md", GOOD);
    stage.sh("soundstage run a.md -- true").success();
    for (right, wrong, said) in [
        ("## Prompt\nGo.\n", "", &["b.md:", "Prompt"][..]),
        ("- [D] Fine => `after.github.issues.size() == 0`\n", "", &["b.md:", "criteri"]),
        ("size() == 0", "size( ==", &["b.md:7:", "CEL"]),
        ("github.issues", "github.isues", &["b.md:7:", "isues", "issues", "comments"]),
        ("clones: github", "clones: gitlab", &["b.md:10:", "gitlab", "github"]),
        ("seed: empty", "seed: emty", &["b.md:11:", "emty", "stale-issues"]),
    ] {
        stage.write("b.md", &GOOD.replace(right, wrong));
        let ran = stage.sh("soundstage run a.md b.md -- true");
        ran.exits(2, said);
        assert_eq!(ran.stdout, "", "the good scenario did not run either");
    }
    stage.sh("soundstage run missing.md -- true").exits(2, &["missing.md: no such file"]);
    stage.sh("soundstage run a.md").exits(2, &["no agent", "after `--`"]);
    stage.sh("soundstage run a.md python3 agent.py").exits(2, &["python3: no such file", "after `--`"]);
    stage.sh("soundstage run a.md -- no-such-agent").exits(2, &["no-such-agent: not found"]);
    stage.sh("soundstage run a.md -n 0 -- true").exits(2, &["--runs"]);
    stage.sh("soundstage run a.md --net none -- true").exits(2, &["a.md", "--net closed"]);
}

fn a_bad_option_of_exec_exits_125(stage: &Stage) {
    for (options, said) in [
        ("--clone gitlab", &["gitlab", "github"][..]),
        ("--clone github:nope", &["nope", "empty", "small-project"]),
        ("--clone github --clone github:empty", &["twice"]),
        ("--timeout soon", &["soon", "30s"]),
        ("--env UNSET", &["UNSET", "not set"]),
        ("--workspace missing", &["missing", "No such file"]),
        ("--trace missing/trace.json", &["missing/trace.json"]),
        ("--clone github --net none", &["--net closed"]),
        ("--backend podman", &["podman", "native"]),
        ("--name ../up", &["../up", "letters, digits"]),
        ("--name a --volume data", &["`data`", "HOST:GUEST[:ro|rw]"]),
        ("--name a --volume .:relative", &["`.:relative`", "absolute"]),
        ("--name a --volume .:/data:rx", &["`.:/data:rx`", "ro|rw"]),
        ("--name a --volume missing:/data", &["missing", "No such file", "HOST:GUEST"]),
        ("--name a --volume /proc:/data", &["/proc", "system's own"]),
        ("--name a --volume .:/data --volume ..:/data", &["two things", "/data"]),
        ("--name a --memory lots", &["`lots`", "512m"]),
        ("--name a --disk -1", &["`-1`", "512m"]),
        ("--name a --cpus 0", &["`0`", "from 0.01"]),
        ("--name a --pids 1.5", &["`1.5`", "from 4"]),
        ("--name a --publish 70000", &["`70000`", "[HOSTPORT:]PORT"]),
        ("--name a --publish 8000:1 --fixed-ports", &["8000", "twice"]),
        ("--name a --idle-timeout 0", &["`0`", "30s"]),
        ("--idle-timeout 5m", &["--name"]),
        ("--name a --image UPPER/Case", &["UPPER/Case", "debian:12"]),
        ("--name a --backend local --net closed", &["`local`", "network"]),
        ("--name a --backend local --mount-cwd", &["`local`", "mount"]),
    ] {
        stage.inside(options, "touch ran").exits(125, said);
    }
    stage.sh("SANDBOX_VOLUMES=nonsense soundstage exec -- touch ran").exits(125, &["SANDBOX_VOLUMES", "`nonsense`"]);
    assert!(!stage.state().exists() && !stage.project.join("missing").exists());
    assert!(!stage.project.join("ran").exists());
}
