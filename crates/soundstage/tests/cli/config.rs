//! Flags win over variables, those over the project's file, and that over the user's.

use crate::stage::Stage;

as_each_user![
    each_layer_wins_over_the_next,
    a_file_from_windows_works,
    a_project_can_choose_little,
    a_project_can_name_its_agent_and_its_runs,
    a_bad_file_names_its_line,
];

fn add_to_config(stage: &Stage, lines: &str) {
    let old = std::fs::read_to_string(stage.config()).unwrap_or_default();
    stage.write(stage.config(), &format!("{old}{lines}\n"));
}

fn each_layer_wins_over_the_next(stage: &Stage) {
    let repos = |before: &str, flags: &str| {
        let count = "curl -s -H \"Authorization: Bearer $GH_TOKEN\" https://api.github.com/repos/acme/webapp/issues?state=all | cksum";
        stage.write("count", &count.replace("| cksum", "| grep -o '\"number\"' | wc -l"));
        stage.sh(&format!("{before} soundstage exec {flags} -- sh count")).success().to_owned()
    };
    let [empty, small, stale] =
        ["empty", "small-project", "stale-issues"].map(|seed| repos("", &format!("--clone github:{seed}")));
    assert!(empty != small && small != stale && stale != empty);

    add_to_config(stage, "clones = ['github:small-project']\nenv = { A = 'user', B = 2 }");
    assert_eq!(repos("", ""), small);
    stage.write("soundstage.toml", "clone = 'github:stale-issues'");
    assert_eq!(repos("", ""), stale);
    assert_eq!(repos("SOUNDSTAGE_CLONES=github:empty", ""), empty);
    assert_eq!(repos("SOUNDSTAGE_CLONES=github:empty", "--clone github:small-project"), small);
    assert_eq!(stage.inside("--env A=flag", "echo $A $B").success(), "flag 2");

    stage
        .sh("rm soundstage.toml; mkdir ../elsewhere; echo 'shell_backend = \"local\"' >../elsewhere/config.toml")
        .success();
    stage.sh("SOUNDSTAGE_HOME=~/elsewhere soundstage exec -- true").exits(0, &["`local` backend isolates nothing"]);
}

fn a_file_from_windows_works(stage: &Stage) {
    stage.write("plain", "\u{feff}# Mine\r\nversion = 1\r\nnet = \"closed\"\r\n");
    for encoding in ["UTF-8", "UTF-16LE", "UTF-16BE"] {
        stage.sh(&format!("iconv -f UTF-8 -t {encoding} plain >soundstage.toml")).success();
        assert!(stage.inside("", "curl -s public.test").success().contains("network is closed"), "{encoding}");
    }
}

fn a_project_can_choose_little(stage: &Stage) {
    add_to_config(stage, "net = 'closed'\ndisk = '1g'");
    stage.write("../rootfs/file", "");
    for (line, said) in [
        ("backend = 'local'", "cannot set `backend`"),
        ("shell_backend = 'local'", "cannot set `shell_backend`"),
        ("workspace = '..'", "cannot set `workspace`"),
        ("env = ['HOME']", "cannot set `env`"),
        ("publish = [80]", "cannot set `publish`"),
        ("dockerfile = '.'", "cannot set `dockerfile`"),
        ("image = '../rootfs'", "outside the project"),
        ("net = 'open'", "only tighten `net`"),
        ("disk = '2g'", "looser than 1g"),
        ("disk = 'none'", "looser than 1g"),
    ] {
        stage.write("soundstage.toml", line);
        stage.inside("", "touch ran").exits(125, &["soundstage.toml", said]);
    }
    stage.write("../secret", "canary");
    let ran = stage.sh("ln -sf ../secret soundstage.toml; soundstage exec -- touch ran");
    ran.exits(125, &["leads out of the project"]);
    stage
        .sh("rm soundstage.toml; mkfifo soundstage.toml; soundstage exec -- touch ran")
        .exits(125, &["not a plain file"]);
    assert!(!stage.project.join("ran").exists());
    stage
        .sh("rm soundstage.toml; printf 'net = \"none\"\\ndisk = \"500m\"' >soundstage.toml; soundstage exec -- true")
        .success();
}

fn a_project_can_name_its_agent_and_its_runs(stage: &Stage) {
    stage.write("a.md", "## Prompt\nGo.\n## Criteria\n- [D] Said => `answer == 'hi there'`");
    for agent in ["['echo', 'hi there']", "'echo hi there'"] {
        stage.write("soundstage.toml", &format!("agent = {agent}\nruns = 2\ntimeout = '1m'\npass-threshold = 50"));
        let report = stage.sh("soundstage run a.md -o json").json();
        assert_eq!(report["scenarios"][0]["runs"].as_array().unwrap().len(), 2);
        assert_eq!(report["scenarios"][0]["satisfaction"], 100.0);
    }
}

fn a_bad_file_names_its_line(stage: &Stage) {
    for (line, said) in [
        ("memroy = '1g'", &["memroy", "memory"][..]),
        ("memory = 'lots'", &["lots", "512m"]),
        ("memory = 1g", &[]),
        ("memory = ['1g']", &["takes text"]),
        ("version = 2", &["newer"]),
    ] {
        stage.write("soundstage.toml", &format!("# One\n{line}"));
        stage.inside("", "true").exits(125, &[&["soundstage.toml:2"], said].concat());
    }
    stage.sh("yes '# Long' | head -c 300000 >soundstage.toml; soundstage exec -- true").exits(125, &["256 KiB"]);
}
