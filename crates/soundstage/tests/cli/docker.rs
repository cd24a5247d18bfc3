//! What only the `docker` backend has.

use std::fs;

use crate::conformance::{Setting, fixture};
use crate::stage::eventually;

#[test]
fn auto_falls_back_and_says_so_as_user() {
    let setting = Setting::new("docker_as_user");
    let without = "env -u SOUNDSTAGE_BACKEND python3 $PROGRAMS/without.py namespaces soundstage";
    for options in ["", "--name box", "--image busybox:test"] {
        setting
            .run(&format!("{without} exec {options} -- test -e /.dockerenv"))
            .exits(0, &["user namespaces", "backend is `docker`"]);
    }
    assert_eq!(setting.listed()["backend"], "docker");
    setting.run(&format!("{without} exec --backend native -- true")).exits(125, &["user namespaces"]);
    let report = setting.run(&format!("{without} doctor -o json")).json();
    assert_eq!((report["auto"].as_str(), report["checks"][1]["works"].as_bool()), (Some("docker"), Some(false)));
}

#[test]
fn the_container_has_no_network_and_the_hosts_root_is_read_only_as_user() {
    let setting = Setting::new("docker_as_user");
    setting.write("../tools/bin/tool", "#!/bin/sh\necho tool");
    assert_eq!(
        setting.run("PATH=~/tools/bin:$PATH box 'tool; ls /sys/class/net; whoami; ls -A ~'").success(),
        "tool\nlo\nuser\nproject\ntools"
    );
    setting.within("touch /new /etc/new /usr/new ~/tools/bin/new 2>&1 | grep -c Read-only | grep -x 4").success();
    let inspect =
        format!("docker inspect -f '{{{{.HostConfig.NetworkMode}}}} {{{{.Path}}}}' {}", setting.containers()[0]);
    assert_eq!(setting.run(&inspect).success(), "none /.soundstage/guest");
}

#[test]
fn the_hosts_root_is_weaker_and_says_so_as_root() {
    Setting::new("docker_as_root").make("").exits(0, &["runs as the real root"]);
}

#[test]
fn an_image_is_pulled_with_progress_and_saved_logins_as_user() {
    let setting = Setting::new("docker_as_user");
    setting.run("box --image localhost:5000/busybox:nope true").exits(125, &["localhost:5000/busybox:nope"]);
    setting.run("box --image localhost:5001/busybox:test true").exits(125, &["localhost:5001/busybox:test", "auth"]);
    assert!(setting.listed().is_null());
    setting.write("../.docker/config.json", r#"{"auths": {"localhost:5001": {"auth": "dGVzdGVyOm1hZGUtdXA="}}}"#);
    let ran = setting.run(
        "box --image localhost:5001/busybox:test 'whoami; touch ~/mine'; docker rmi localhost:5001/busybox:test >&2",
    );
    assert_eq!(ran.success(), "user");
    assert!(ran.stderr.starts_with("soundstage: "), "{ran:?}");
    setting.run(&format!("soundstage exec --image {}/busybox.tar -- test ! -e /usr/bin", fixture("IMAGES"))).success();
}

#[test]
fn a_dockerfile_is_built_as_user() {
    let setting = Setting::new("docker_as_user");
    setting.write("Dockerfile", "FROM debian:test\nCOPY . /src\nENV BUILT=yes\nENTRYPOINT [\"false\"]\nUSER nobody\n");
    let built = "SOUNDSTAGE_HOME=$PWD/state env -u SOUNDSTAGE_BACKEND soundstage shell --dockerfile Dockerfile -c 'echo $BUILT $(id -u) $(ls /src)'";
    setting.write("state/config.toml", "");
    assert_eq!(setting.run(built).success(), "yes 4242 Dockerfile busybox");
    setting.write("Dockerfile", "FROM busybox:test\nRUN echo the reason && false\n");
    setting.run("box --dockerfile Dockerfile true").exits(125, &["the reason"]);
    setting.run("box --dockerfile Dockerfile --backend native true").exits(125, &["`docker` backend"]);
}

#[test]
fn the_engine_comes_from_the_context_and_is_remembered_as_user() {
    let setting = Setting::new("docker_image_as_user");
    setting.run("DOCKER_HOST=unix://$PWD/none box true").exits(125, &["cannot reach Docker", "none"]);
    let script = "docker context create mine --docker host=$DOCKER_HOST; unset DOCKER_HOST; docker context use mine; box 'touch ~/a'";
    setting.run(script).success();
    setting.kill_the_keeper();
    setting.run("rm -r ~/.docker; DOCKER_HOST=unix://$PWD/none box 'test -e ~/a'").success();
}

#[test]
fn a_remote_engine_gets_a_copy_of_the_workspace_as_user() {
    let setting = Setting::new("docker_remote_as_user");
    setting.run("git init -q; echo old >file").success();
    let ran = setting.run("soundstage shell -c 'echo new >>file; echo x >.git/hooks/pre-commit'; cat file; test ! -e .git/hooks/pre-commit");
    ran.exits(0, &["remote", "pre-commit"]);
    assert_eq!(ran.success(), "old\nnew");

    let script = "{ until [ -s said ]; do sleep 0.05; done; echo host >file; } | soundstage shell -c 'echo up; cat; echo box >file' >said";
    setting.run(script).exits(125, &["file", "changes.patch"]);
    setting.run("grep -x host file; grep -rx +box ~/.local/state/soundstage/set-aside").success();
    assert_eq!(setting.containers().len(), 0);

    let ran = setting.run("soundstage shell -c 'mkdir -p $(yes d | head -n 300 | xargs | tr \" \" /)'; true");
    ran.exits(125, &["nested", "still in the container"]);
    setting.run("soundstage exec -- true").success();
    assert_eq!(setting.containers().len(), 1);
    setting.run("rm -r ~/.local/state/soundstage/layers/*; soundstage exec -- true").success();
    assert_eq!(setting.containers().len(), 0);

    setting.run("box --volume .:/data true").exits(125, &["remote", "cannot mount"]);
    setting.run("unset SOUNDSTAGE_IMAGE; box true").exits(125, &["buildpack-deps:bookworm-scm"]);
}

#[test]
fn what_a_crash_left_is_removed_and_a_lost_container_is_reported_as_user() {
    let setting = Setting::new("docker_image_as_user");
    setting.run("box true; soundstage snapshot box one; soundstage exec --name other -- true").success();
    let record = setting.state().join("sandboxes/box/snapshots/one/container.json");
    let snapshot = setting.json(record.to_str().unwrap())["snapshot"].as_str().unwrap().to_owned();
    setting.kill_the_keeper();
    let container =
        setting.json(setting.state().join("sandboxes/box/private/container.json").to_str().unwrap())["container"]
            .clone();
    setting.run(&format!("docker rm -f {container}; box true")).exits(0, &["container was removed"]);

    // As if `rm` had been killed, or the engine had been down.
    setting.kill_the_keeper();
    fs::rename(setting.state().join("sandboxes/box"), setting.home.join("box")).unwrap();
    setting.run("soundstage exec -- true").success();
    eventually("only the other's is left", || setting.containers().len() == 1);
    fs::rename(setting.home.join("box"), setting.state().join("sandboxes/box")).unwrap();
    setting
        .run(&format!("docker image inspect {snapshot}; soundstage rm box; ! docker image inspect {snapshot}"))
        .success();
}

#[test]
fn a_container_that_is_kept_covers_the_sockets_of_each_start_as_user() {
    let setting = Setting::new("docker_image_as_user");
    let listen = |name: &str| {
        let server = setting.background(&format!("sh -c 'echo ready; exec socat UNIX-LISTEN:$PWD/{name} -,ignoreeof'"));
        eventually("it listens", || setting.project.join(name).exists());
        server
    };
    let first = listen("first");
    setting.within("test -f first && touch ~/kept").success();
    setting.kill_the_keeper();
    drop(first);
    setting.run("rm first").success();
    let _second = listen("second");
    setting.within("test -f second -a ! -e first -a -e ~/kept").success();
    assert_eq!(setting.containers().len(), 1);
}

#[test]
fn a_nested_mount_in_a_users_workspace_leaves_nothing_of_roots_as_root() {
    let setting = Setting::new("docker_image_as_root");
    let ran =
        setting.run("mkdir ../data; chown -R 777:888 .; box --volume ../data:$PWD/a/b:ro 'mkdir a/c'; find ! -uid 777");
    assert_eq!(ran.success(), "");
}
