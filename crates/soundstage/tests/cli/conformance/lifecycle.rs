use super::Setting;
use crate::stage::eventually;

conformance![all:
    two_first_uses_at_once_get_one_sandbox,
    options_that_contradict_it_are_an_error,
    a_killed_keeper_loses_only_processes,
    pause_freezes_and_resume_thaws,
    an_idle_sandbox_stops_and_comes_back,
    rm_leaves_nothing,
    a_crash_leaves_nothing_to_pile_up,
];

fn two_first_uses_at_once_get_one_sandbox(setting: &Setting) {
    setting.run("for n in 1 2 3 4; do box \"echo $n >>~/who\" & jobs+=($!); done; for job in ${jobs[@]}; do wait $job; done").success();
    assert_eq!(setting.within("sort ~/who").success(), "1\n2\n3\n4");
    assert_eq!(setting.sh("soundstage ls -o json").json().as_array().unwrap().len(), 1);
    assert!(setting.containers().len() <= 1);
}

fn options_that_contradict_it_are_an_error(setting: &Setting) {
    setting.write("../other/file", "");
    setting.make("--disk 1g --publish 8080:80");
    for options in
        ["--net closed", "--cow", "--disk 2g", "--publish 81", "--workspace ../other", "--clone github", "--image a"]
    {
        let flag = options.split(' ').next().unwrap();
        setting
            .run(&format!("box {options} 'touch ~/ran'"))
            .exits(125, &[flag, "contradicts the sandbox box", "soundstage rm"]);
    }
    setting.run("box --disk 1024m --publish 8080:80 --workspace . --net open 'test ! -e ~/ran'").success();
    setting.run("cd ../other; box 'test -e busybox'").success();
}

fn a_killed_keeper_loses_only_processes(setting: &Setting) {
    let files = "~/a ${TMPDIR:-/tmp}/b c";
    setting.within(&format!("echo kept | tee {files}; sleep {} &", setting.mark())).success();
    for pause in ["true", "soundstage pause box"] {
        setting.run(pause).success();
        setting.kill_the_keeper();
        assert_eq!(setting.listed()["state"], "stopped");
        assert_eq!(setting.within(&format!("cat {files}")).success(), "kept\nkept\nkept");
        eventually("its processes have ended", || setting.sleepers() == 0);
        assert!(setting.containers().len() <= 1);
    }
}

fn pause_freezes_and_resume_thaws(setting: &Setting) {
    // A loop that sleeps in short steps sees a long one only if it was frozen.
    let watch = "last=$(date +%s); while now=$(date +%s); [ $((now - last)) -lt 3 ]; do last=$now; sleep 0.1; done; touch ~/gap";
    setting.within(&format!("({watch}) & sleep 0.5")).success();
    setting.run("soundstage pause box; soundstage pause box").success();
    assert_eq!(setting.listed()["state"], "paused");
    setting.within("true").exits(125, &["box is paused", "soundstage resume box"]);
    setting
        .run("sleep 3.5; soundstage resume box; box --timeout 20s 'until [ -e ~/gap ]; do sleep 0.1; done'")
        .success();
    setting.run("soundstage pause box; soundstage rm box").success();
}

fn an_idle_sandbox_stops_and_comes_back(setting: &Setting) {
    let busy = format!("sleep {} & sleep 2; echo kept >~/file", setting.mark());
    setting.run(&format!("box --idle-timeout 1s '{busy}'")).success();
    eventually("it has stopped", || setting.listed()["state"] == "stopped" && setting.sleepers() == 0);
    assert_eq!(setting.within("cat ~/file").success(), "kept");
    setting.run("soundstage stop box").success();
    assert_eq!(setting.listed()["state"], "stopped");
}

fn rm_leaves_nothing(setting: &Setting) {
    let litter = "mkdir -p ~/a/b; touch ~/a/b/c; chown -R 7 ~/a/b 2>/dev/null; chmod 0 ~/a/b ~/a";
    setting.within(&format!("{litter}; setsid sleep {} &", setting.mark())).success();
    setting.run("soundstage snapshot box one; soundstage rm box").success();
    assert_eq!((setting.sleepers(), setting.containers().len()), (0, 0));
    assert_eq!(setting.leftovers(), "");
    setting.run("soundstage rm box").exits(1, &["no sandbox called box"]);
    setting.within("test ! -e ~/a").success();
}

fn a_crash_leaves_nothing_to_pile_up(setting: &Setting) {
    let cli =
        setting.background(&format!("soundstage shell --cow -c 'echo ready; setsid sleep {} & wait'", setting.mark()));
    eventually("it has started", || setting.sleepers() == 1);
    cli.signal(rustix::process::Signal::KILL);
    eventually("it has ended", || setting.sleepers() == 0);
    if setting.is_on_a_cluster() {
        setting.run("kubectl wait pods --all --for 'jsonpath={.status.phase}=Succeeded'").success();
    }
    setting.run("soundstage exec --cow -- true").success();
    assert_eq!(setting.run("ls ~/.local/state/soundstage/layers").success(), "");
    eventually("no folder is left", || setting.leftovers().is_empty());
    eventually("no container is left", || setting.containers().is_empty());
}
