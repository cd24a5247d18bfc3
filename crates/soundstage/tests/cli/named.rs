//! Named sandboxes, in what does not depend on the backend.

use std::fs;

use rustix::process::Signal;

use crate::stage::{REPOSITORY, Stage, User, eventually, send, status};

as_each_user![
    a_command_runs_where_its_caller_stands,
    a_workspace_that_was_replaced_is_reported,
    local_warns_once_at_every_use,
    the_listing_shows_each_sandbox,
    a_state_folder_may_have_a_long_path,
    a_full_disk_is_an_error_and_loses_nothing,
    a_keeper_that_is_still_starting_is_waited_for,
    files_that_cannot_be_measured_do_not_lift_the_disk_limit,
    a_keeper_that_hangs_can_be_removed,
    all_of_git_works_inside,
    websockets_reach_a_published_port_from_node,
    what_version_1_stored_still_opens,
];

fn a_command_runs_where_its_caller_stands(stage: &Stage) {
    stage.write("src/file", "");
    let ran = stage.sh("soundstage exec --name box -- true; cd src; soundstage shell --name box -c ls; soundstage cp box:src/file ../..");
    assert_eq!(ran.success(), "file");
    stage.write(
        "Makefile",
        "SHELL = soundstage\n.SHELLFLAGS = shell --name box -c\nall:\n\t@touch ~/a\n\t@ls ~/a >/dev/null && hostname",
    );
    assert_eq!(stage.sh("make").success(), "soundstage");
}

fn a_workspace_that_was_replaced_is_reported(stage: &Stage) {
    let sh = |script: &str| stage.sh(&format!("export SOUNDSTAGE_NAME=box; {script}"));
    sh("mkdir a; soundstage exec --workspace a -- touch old; mv a b; mkdir a; touch a/new").success();
    let ran = sh("soundstage exec -- ls");
    ran.exits(0, &["has been replaced", "soundstage stop"]);
    assert_eq!([ran.success(), sh("soundstage stop box; soundstage exec -- ls").success()], ["old", "new"]);
    sh("soundstage stop box; rm -r a; soundstage exec -- ls").exits(125, &["cannot mount", "put it back"]);
}

fn local_warns_once_at_every_use(stage: &Stage) {
    let run = "soundstage exec --name box --backend local --workspace a -- true";
    // The last use has another notice too.
    let ran = stage.sh(&format!("mkdir a; {run}; {run}; mv a b; mkdir a; {run}"));
    ran.exits(0, &["has been replaced"]);
    assert_eq!(ran.stderr.matches("isolates nothing").count(), 3, "{ran:?}");
}

fn the_listing_shows_each_sandbox(stage: &Stage) {
    stage
        .sh("for name in a b c; do soundstage exec --name $name --cow --clone github -- true; done; soundstage pause b")
        .success();
    let record = stage.state().join("sandboxes/c/sandbox.json");
    fs::write(&record, r#"{"version": 99}"#).unwrap();
    let listed = stage.sh("soundstage ls").success().to_owned();
    let states: Vec<_> =
        listed.lines().map(|line| line.split_whitespace().take(2).collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(states, ["NAME STATE", "a running", "b paused", "c broken"]);
    stage.inside("--name c", "true").exits(125, &["newer Soundstage"]);
    stage.sh("soundstage rm c missing a b").exits(1, &["missing"]);
    assert_eq!(stage.sh("soundstage ls -o json").success(), "[]");
}

fn a_state_folder_may_have_a_long_path(stage: &Stage) {
    let script =
        format!("export SOUNDSTAGE_HOME=../{}; soundstage exec --name box -- true; soundstage ls", "long/".repeat(40));
    assert!(stage.sh(&script).success().contains("running"));
}

fn a_full_disk_is_an_error_and_loses_nothing(stage: &Stage) {
    stage.administer("mkdir ../small; mount -t tmpfs -o size=4m,mode=777 tmpfs ../small");
    let sh = |script: &str| {
        stage.sh(&format!("export SOUNDSTAGE_HOME=~/small/state; box='soundstage shell --name box -c'; {script}"))
    };
    let post = r#"curl -s -o /dev/null -w %{http_code} -H "Authorization: Bearer $GH_TOKEN" \
        https://api.github.com/repos/acme/webapp/issues -d "{\"title\": \"a\", \"body\": \"$(printf %09000d 0)\"}""#;
    stage.write("post", post);
    // So that the guest, whose size varies, takes none of the room.
    sh("mkdir ../small/state; touch ../small/state/guests").success();
    sh("head -c 5M /dev/urandom >big; echo old >../small/file; soundstage shell --name box --clone github:small-project -c 'echo old >/tmp/file'").success();
    sh("soundstage snapshot box one; $box 'head -c 2500k big >/tmp/half'").success();
    for command in ["cp big box:/tmp/file", "cp box:big ../small/file", "snapshot box two", "fork box twin"] {
        sh(&format!("soundstage {command}")).exits(1, &["No space left"]);
    }
    sh("cat big >../small/filler").exits(1, &[]);
    sh("soundstage restore box one").exits(1, &["No space left"]);
    assert_eq!(sh("$box 'sh post; test -s /tmp/half && cat /tmp/file'; cat ../small/file").success(), "507old\nold");
    assert_eq!(
        sh("rm ../small/filler; $box 'sh post'; ls ../small/state/sandboxes{,/box/snapshots} | grep -v /").success(),
        "201box\n\none"
    );
    sh("cat big >../small/filler; soundstage rm box").success();
}

fn a_keeper_that_is_still_starting_is_waited_for(stage: &Stage) {
    stage.sh("soundstage exec --name box -- true; soundstage snapshot box one; soundstage restore box one").success();
    // This stands in for the slow start of a keeper whose caller was interrupted.
    let starting = "exec <$0/lock; flock 0; echo ready; sleep 1; exec soundstage keep $0 >/dev/null";
    let _keeper = stage.background(&format!("sh -c '{starting}' {}/sandboxes/box", stage.state().display()));
    stage.inside("--name box", "true").success();
}

fn files_that_cannot_be_measured_do_not_lift_the_disk_limit(stage: &Stage) {
    stage
        .inside("--name box --disk 1g", "mkdir -p /tmp/$(printf 'd/%.0s' {1..300})")
        .exits(125, &["cannot be measured"]);
    stage.inside("--name box", "sleep 170").exits(125, &["cannot be measured"]);
    stage.inside("--name box", "rm -r /tmp/d").success();
}

fn a_keeper_that_hangs_can_be_removed(stage: &Stage) {
    let listed = stage.sh("soundstage exec --name box -- true; soundstage ls -o json").json();
    let keeper = listed[0]["pid"].as_u64().unwrap() as u32;
    send(Signal::STOP, keeper);
    stage.sh("soundstage rm box").success();
    eventually("it has gone", || status(keeper).is_none());
}

fn all_of_git_works_inside(stage: &Stage) {
    let script = "set -e; git config --global user.name A; git config --global user.email a@example.com
        git init -q --bare origin.git; git init -q work; cd work; git commit -q --allow-empty -m one
        git remote add origin ../origin.git; git push -qu origin HEAD; git worktree add -q ../tree
        git -c protocol.file.allow=always submodule add -q ../origin.git sub; git commit -qm two; git gc -q";
    let ran = stage.inside("--name box", script);
    assert_eq!((ran.success(), ran.stderr.as_str()), ("", ""));
    assert_eq!(stage.sh("git -C work log --oneline | wc -l; git -C tree status --short").success(), "2");
}

fn websockets_reach_a_published_port_from_node(stage: &Stage) {
    let clients = stage.path("clients").display().to_string();
    let _server = stage
        .background(&format!("soundstage exec --workspace {clients} --publish 8080:80 -- node websocket.mjs serve 80"));
    assert_eq!(stage.sh(&format!("node {clients}/websocket.mjs call 8080")).success(), "hello\n5\n5000000");
}

/// The files in `stored/1` must never change.
fn what_version_1_stored_still_opens(stage: &Stage) {
    let stored = |name: &str| {
        let text = fs::read_to_string(format!("{REPOSITORY}/crates/soundstage/tests/cli/stored/1/{name}")).unwrap();
        text.replace("@HOME@", stage.home.to_str().unwrap())
    };
    let folder = stage.state().join("sandboxes/box");
    stage.write(folder.join("sandbox.json"), &stored("sandbox.json"));
    stage.write(folder.join("snapshots/one/clones/github.jsonl"), &stored("github.jsonl"));
    stage.write(folder.join("snapshots/one/home/file"), "kept\n");
    stage.write(folder.join("private/home/file"), "later\n");
    let script = "cat ~/file; echo $GREETING; curl -s https://api.github.com/repos/acme/webapp/issues/2/comments -H \"Authorization: token $GH_TOKEN\" | grep -o Stored";
    stage.sh("soundstage restore box one").success();
    assert_eq!(stage.inside("--name box --net closed --publish 8080:80", script).success(), "kept\nhello\nStored");
}

#[test]
fn a_limit_that_cannot_be_enforced_is_an_error_and_a_default_is_a_warning_as_root() {
    let stage = Stage::new(User::Ordinary);
    fs::remove_file(stage.config()).unwrap();
    let ran = stage.inside("", "true");
    ran.exits(0, &["default limits on memory", "not enforced"]);
    assert_eq!(ran.stderr.lines().count(), 1);
    stage.inside("--name box --memory 1g", "touch ran").exits(125, &["cannot limit memory", "hint"]);
    assert_eq!(stage.sh("test ! -e ran && soundstage ls -o json").success(), "[]");
    stage.inside("--name box", "true").success();
    stage.inside("--name box --memory 2g", "true").exits(125, &["--memory cannot be enforced"]);
}

#[test]
fn a_volume_of_another_user_is_writable_as_root() {
    let stage = Stage::new(User::Root);
    let ran = stage.sh("mkdir -m 700 ../data; chown 777:888 ../data; soundstage exec --volume ../data:/data -- touch /data/a b; stat -c %u:%g ../data/a b");
    assert_eq!(ran.success(), "777:888\n0:0");
}

#[test]
fn a_run_that_outgrows_a_limit_fails_as_root() {
    let stage = Stage::new(User::Root);
    stage.write("a.md", "## Prompt\nGo.\n## Criteria\n- [D] Fine => `true`");
    for (limit, work, reason) in
        [("--memory 32m", "of=/dev/null bs=99M count=1", "memory"), ("--disk 1m", "of=file bs=1M count=3", "disk")]
    {
        let ran = stage.sh(&format!("soundstage run a.md -o json {limit} -- sh -c 'dd if=/dev/zero {work}; true'"));
        let run = crate::run::first_run(&ran, 1);
        assert!(run["verdict"] == "fail" && run["reason"].as_str().unwrap().contains(reason), "{run}");
    }
}
