//! `--runtime`, with gVisor.

use crate::conformance::Setting;
use crate::mock_engine;
use crate::network::upstream;
use crate::stage::{Stage, User};

#[test]
fn an_unknown_runtime_is_an_error_that_lists_the_known_as_user() {
    let setting = Setting::new("docker_image_as_user");
    setting.run("box --runtime kata 'touch ran'").exits(125, &["no runtime called kata", "runc, runsc", "daemon.json"]);
    setting.run("box --runtime io.containerd.absent.v2 'touch ran'").exits(125, &["io.containerd.absent.v2"]);
    setting.run("box --runtime runsc --backend native 'touch ran'").exits(125, &["needs the `docker` or"]);
    assert!(!setting.project.join("ran").exists() && setting.listed().is_null());
    assert!(!setting.make("--runtime runc").stderr.contains("runtime"));
}

#[test]
fn an_engine_that_ignores_the_runtime_starts_nothing_as_user() {
    let outcome = mock_engine::exec(&Stage::new(User::Ordinary), "--runtime ignored", |_| panic!("it was started"));
    outcome.ran.exits(125, &["\"runc\" in place of ignored"]);
    assert!(outcome.peak.is_some(), "the container is removed");
}

#[test]
fn gvisor_runs_commands_and_says_what_differs_as_user() {
    for kind in ["docker_as_user", "docker_image_as_user", "docker_remote_as_user"] {
        let setting = Setting::new(kind);
        let script = "./busybox dmesg | grep -o gVisor; grep CapEff /proc/self/status; cat >made; exit 7";
        let ran = setting.run(&format!("echo in | soundstage shell --runtime runsc -c '{script}'"));
        ran.exits(7, &["with the runtime runsc", "--pids", "only to ports [80, 443]"]);
        assert_eq!(ran.stdout, "gVisor\nCapEff:\t0000000000000000\n");
        assert_eq!(setting.run("cat made; stat -c %u made").success(), format!("in\n{}", setting.uid()));
    }
}

#[test]
fn gvisor_reaches_a_clone_over_https_and_is_held_to_the_policy_as_user() {
    let setting = Setting::new("docker_as_user");
    let _upstream = upstream(&setting, "");
    setting.make("--runtime runsc --clone github --net closed --publish 8000:3000");
    let user = setting.within(r#"curl -sSf -H "Authorization: Bearer $GH_TOKEN" https://api.github.com/user"#).json();
    assert_eq!(user["type"], "User");
    for host in ["public.test", "10.1.2.3"] {
        assert!(
            setting.within(&format!("curl -sS {host}")).success().starts_with(&format!("Soundstage refused {host}"))
        );
    }
    setting.within("curl -sS public.test:8080").exits(7, &[]);
    setting.within("echo served >index.html; ./busybox httpd -p 127.0.0.1:3000").success();
    assert_eq!(setting.run("curl -sS 127.0.0.1:8000").success(), "served");
}

#[test]
fn gvisor_shows_no_dotenv_secret_as_root() {
    for kind in ["docker_image_as_root", "docker_as_user"] {
        let setting = Setting::new(kind);
        setting.write("app/.env", "API_TOKEN=made-up-value\nPORT=1\n");
        let script = "cat app/.env; mv app moved; chmod 777 /.soundstage/anchors; cat /.soundstage/anchors/*/*/.env */.env; true";
        let ran = setting.run(&format!("soundstage shell --runtime runsc -c '{script}'"));
        assert!(ran.success().starts_with("API_TOKEN=\nPORT=1") && !ran.stdout.contains("made-up"), "{ran:?}");
        assert!(setting.project.join("app/.env").exists(), "{ran:?}");
    }
}

#[test]
fn a_named_gvisor_sandbox_keeps_its_files_as_user() {
    let setting = Setting::new("docker_image_as_user");
    setting.write("../sent", "first");
    setting.run("box --runtime runsc true; soundstage cp ../sent box:/tmp/file; box 'cp /tmp/file ~'").success();
    setting.run("soundstage snapshot box one; box 'echo second >~/file'; soundstage pause box").success();
    setting.kill_the_keeper();
    assert_eq!(setting.within("cat ~/file; dmesg | grep -o gVisor").success(), "second\ngVisor");
    assert_eq!(setting.run("soundstage restore box one; box 'cat ~/file'").success(), "first");
    setting.run("soundstage pause box; soundstage rm box").success();
    assert_eq!(setting.containers().len(), 0);
}

#[test]
fn under_gvisor_a_time_out_kills_the_whole_tree_and_nothing_else_as_user() {
    let setting = Setting::new("docker_image_as_user");
    setting.run("box --runtime runsc 'sleep 901 &'").success();
    setting.run("box --timeout 5s '(setsid sleep 902 &); touch ~/started; sleep 903'").exits(124, &[]);
    assert_eq!(setting.within("test -e ~/started && ps | grep -o 'sleep 90[0-9]'").success(), "sleep 901");
}

#[test]
fn gvisor_gives_a_terminal_as_user() {
    let setting = Setting::new("docker_image_as_user");
    let ran = setting.run("python3 $PROGRAMS/script.py 'soundstage exec --runtime runsc -- test -t 0 -a -t 1'");
    assert_eq!(ran.success(), "exit 0, modes restored");
}

#[test]
fn a_runtime_that_would_lose_the_sandboxs_files_is_refused_as_user() {
    let said = ["hides the sandbox's writes", "--overlay2=none"];
    let setting = Setting::new("docker_image_as_user");
    setting.run("box --runtime runsc-overlay true").exits(125, &said);
    setting.run("soundstage exec --runtime runsc-overlay -- touch made; test -e made").success();
    Setting::new("docker_remote_as_user")
        .run("soundstage exec --runtime runsc-overlay -- touch made")
        .exits(125, &said);
    assert_eq!(setting.containers().len(), 0);
}
