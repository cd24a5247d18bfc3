use super::Setting;

conformance![shared:
    files_made_inside_belong_to_the_user,
    volumes_and_the_current_folder,
    our_own_state_and_config_are_out_of_reach,
    a_mount_that_became_a_link_is_refused,
    what_git_would_run_is_set_aside,
];
conformance![isolated: the_host_is_out_of_reach, a_scenario_sees_the_files_and_not_its_own];

fn files_made_inside_belong_to_the_user(setting: &Setting) {
    setting.write("../data/file", "");
    let volumes = "--volume ../data:$PWD/deep/er/data --volume ../data/file:$PWD/other/file";
    setting.run(&format!("box {volumes} 'mkdir made; touch made/file deep/beside deep/er/data/new'")).success();
    let strays = setting.run("test -e made/file -a -e ../data/new; find . ../data ! -uid $(id -u) -o ! -gid $(id -g)");
    assert_eq!(strays.success(), "");
}

fn volumes_and_the_current_folder(setting: &Setting) {
    setting.write("../a b/file", "shown");
    let ran = setting
        .run("soundstage shell --mount-cwd --volume '../a b:/ro:ro' -c 'pwd; touch new; cat /ro/file; touch /ro/new'");
    ran.exits(1, &["Read-only"]);
    assert_eq!(ran.stdout, "/workspace\nshown");
    let script = r#"SANDBOX_VOLUMES="$HOME/a b:/workspace:rw, $PWD:/more" soundstage shell -c 'pwd; ls /more/new; touch made'
        test -e '../a b/made'"#;
    assert_eq!(setting.run(script).success(), "/workspace\n/more/new");
    setting.write("../a b/soundstage.toml", "net = 'shut'");
    setting.run("soundstage exec --volume '../a b:/workspace' -- true").exits(125, &["a b/soundstage.toml"]);
}

fn our_own_state_and_config_are_out_of_reach(setting: &Setting) {
    setting.run("mkdir -p ~/.config/soundstage; echo '# canary' >>~/.config/soundstage/config.toml").success();
    let reach = "cat /h/.config/soundstage/config.toml; ls -A /h/.local/state/soundstage; ls /h/project/busybox";
    assert_eq!(setting.run(&format!("box --volume ~:/h '{reach}'")).stdout.trim(), "/h/project/busybox");
    setting
        .run("soundstage exec --volume ~/.local/state/soundstage/sandboxes:/s -- true")
        .exits(125, &["its own files"]);

    // Neither exists yet, and the agent would like to make them, or to swap the folders above them.
    let plant = "for top in a b; do mv $top moved-$top; done; mkdir -p a/state b/config/soundstage
        echo 'backend = \"local\"' | tee a/state/config.toml b/config/soundstage/config.toml; true";
    setting.write("plant", plant);
    let elsewhere = "export SOUNDSTAGE_HOME=$PWD/a/state XDG_CONFIG_HOME=$PWD/b/config";
    assert_eq!(
        setting
            .run(&format!("{elsewhere}; soundstage exec -- sh plant >/dev/null; find . -name config.toml"))
            .success(),
        ""
    );

    setting.within("echo 'volumes = [\"~:/loot\"]' >soundstage.toml").success();
    setting.run("soundstage exec -- ls /loot").exits(125, &["soundstage.toml:1", "cannot set `volumes`"]);
}

fn a_mount_that_became_a_link_is_refused(setting: &Setting) {
    setting.write("../private/key", "secret");
    setting.write("data/file", "");
    setting.run("box --volume data:/data \"mv data moved; ln -s $HOME/private data\"").success();
    setting.kill_the_keeper();
    setting.within("cat /data/key").exits(125, &["data now leads through a link"]);
    setting.run("soundstage exec --volume data:/data -- cat /data/key").exits(125, &["data", "not followed"]);
    setting
        .run("ln -s moved near; ln -s private ../mine; soundstage exec --volume near:/a --volume ../mine:/b -- true")
        .success();
}

fn what_git_would_run_is_set_aside(setting: &Setting) {
    setting.run("git init -q; echo '#!/bin/sh' >.git/hooks/pre-push").success();
    setting.write("plant", "echo planted >.git/hooks/pre-commit; printf '[core]\\nfsmonitor = ./evil\\n[user]\\nname = A\\n' >>.git/config");
    for options in ["", "--name box"] {
        setting.run(&format!("soundstage exec {options} -- sh plant")).exits(0, &["pre-commit", "fsmonitor"]);
        let ran = setting.run("ls .git/hooks | grep -v sample; git config user.name; ! git config core.fsmonitor");
        assert_eq!(ran.success(), "pre-push\nA");
    }
    assert_eq!(setting.run("grep -rlx planted ~/.local/state/soundstage/set-aside | wc -l").success(), "2");

    let ran = setting.run("echo mine >.git/hooks/post-merge; box true; cat .git/hooks/post-merge");
    assert_eq!(ran.success(), "mine", "nothing was running, so that was the user");
    setting.within("(until [ -e go ]; do sleep 0.05; done; sh plant; touch done) &").success();
    setting.run("touch go; until [ -e done ]; do sleep 0.05; done").success();
    setting.within("true").exits(0, &["pre-commit"]);

    setting.within("rm go done; (until [ -e go ]; do sleep 0.05; done; sh plant; touch done) &").success();
    setting.run("touch go; until [ -e done ]; do sleep 0.05; done").success();
    setting.kill_the_keeper();
    setting.run("soundstage rm box; test ! -e .git/hooks/pre-commit").exits(0, &["pre-commit"]);
}

fn the_host_is_out_of_reach(setting: &Setting) {
    setting.write("../.ssh/id_test", "canary");
    let _victim = setting.background("sh -c 'echo ready; exec sleep 987'");
    let search = format!("cat {}/.ssh/id_test /proc/*/cmdline /proc/*/environ", setting.home.display());
    setting.write("search", &format!("({search}; env) 2>&1 | tr '\\0' '\\n' | grep -e ^canary -e ^987 -e '=canar[y]'"));
    assert_eq!(setting.run("SECRET=canary box 'sh search; true'").success(), "");

    let status =
        setting.within("grep -e ^Cap -e NoNewPrivs -e ^Seccomp: /proc/self/status; ls /proc/1/fd/0 || echo closed");
    let is_root_of_own_users = setting.listed()["backend"] == "native" && !setting.listed()["image"].is_null();
    let capabilities = if is_root_of_own_users { "00000000000000fb" } else { "0000000000000000" };
    for line in
        [&format!("CapEff:\t{capabilities}"), &format!("CapBnd:\t{capabilities}"), "NoNewPrivs:\t1", "Seccomp:\t2"]
    {
        assert!(status.success().contains(line), "{status:?}");
    }
    setting
        .within("! readlink /proc/1/fd/0 && ! ./busybox unshare -U true && ! ./busybox ip link set lo down")
        .success();
}

fn a_scenario_sees_the_files_and_not_its_own(setting: &Setting) {
    setting.write(
        "a.md",
        "## Prompt\nGo.\n## Criteria\n- [D] Made => `files.size() == 1 && files['made'].text == 'x\\n'`",
    );
    setting.run("soundstage run a.md -- sh -c 'test ! -e a.md && echo x >made'; test ! -e made").success();
}
