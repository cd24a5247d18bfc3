use serde_json::json;

use super::Setting;

conformance![all: diff_and_apply, apply_refuses_what_changed_on_the_host, snapshot_restore_and_fork];
conformance![shared: a_snapshot_warns_of_a_writable_mount];

fn diff_and_apply(setting: &Setting) {
    setting.run("rm busybox; mkdir old; echo one | tee edited removed old/file; cp -a . ../patched").success();
    setting
        .run("box --cow 'echo two >>edited; rm -r removed old; mkdir new; echo three >new/file; ln -s edited link'")
        .success();
    assert_eq!(setting.run("ls; cat edited").success(), "edited\nold\nremoved\none");

    let diff = setting.run("soundstage diff box -o json").json();
    let files: Vec<_> = diff["files"].as_array().unwrap().iter().map(|file| [&file["path"], &file["status"]]).collect();
    let expected = [
        ["edited", "modified"],
        ["link", "added"],
        ["new/file", "added"],
        ["old/file", "deleted"],
        ["removed", "deleted"],
    ];
    assert_eq!(json!(files), json!(expected));
    setting.run("soundstage diff box | git -C ../patched apply").success();

    assert_eq!(setting.run("soundstage apply box new; cat edited").success(), "new/file\none");
    setting.kill_the_keeper();
    setting.run("soundstage apply box; diff -r --no-dereference . ../patched; test -O new/file").success();
    assert_eq!(setting.run("soundstage diff box").success(), "");
    assert_eq!(
        setting.run("box 'echo four >>edited'; soundstage apply box; cat edited").success(),
        "edited\none\ntwo\nfour"
    );
}

fn apply_refuses_what_changed_on_the_host(setting: &Setting) {
    setting.run("echo old | tee both mine; git init -q").success();
    setting.run("box --cow 'echo theirs | tee both new .git/hooks/pre-commit'; echo mine | tee both mine").success();
    setting.run("soundstage apply box").exits(1, &["both"]);
    assert!(!setting.project.join("new").exists());
    setting.run("soundstage apply box new .git").exits(0, &["pre-commit"]);
    assert_eq!(setting.run("test ! -e .git/hooks/pre-commit; cat both mine new").success(), "mine\nmine\ntheirs");
}

fn snapshot_restore_and_fork(setting: &Setting) {
    let files = "~/a ${TMPDIR:-/tmp}/b c";
    setting.write("gone/file", "");
    setting.make("--cow --publish 8080:80");
    let first = format!(
        "echo first | tee {files}; rm -r gone; mkdir gone; mkdir ~/shut; chown 7 ~/shut 2>/dev/null; chmod 0 ~/shut"
    );
    setting.within(&format!("{first}; sleep {} &", setting.mark())).success();
    assert!(
        setting
            .run("soundstage snapshot box one")
            .success()
            .contains("Process memory and host mounts are not included")
    );
    setting.run("soundstage snapshot box one").exits(1, &["already has a snapshot"]);
    setting.within(&format!("echo second | tee {files} ~/later")).success();
    assert_eq!(setting.sleepers(), 1, "a snapshot ends nothing");

    setting.run("soundstage fork box twin").exits(0, &["free ones"]);
    setting.run("soundstage fork box twin").exits(1, &["already a sandbox called twin"]);
    setting.run("soundstage restore box two").exits(1, &["no snapshot called two", "one"]);
    for _ in 0..2 {
        setting.run("soundstage restore box one").success();
        assert_eq!(setting.sleepers(), 0);
        let ran = setting
            .within(&format!("cat {files}; ls gone; test ! -e ~/later -a -d ~/shut && echo third | tee {files}"));
        assert_eq!(ran.success(), "first\nfirst\nfirst\nthird");
    }
    setting.run("soundstage snapshot --delete box one").success();
    assert_eq!(setting.listed()["snapshots"], json!([]));
    setting.run("soundstage rm box").success();
    let ran = setting.run(&format!("soundstage apply twin c; cat c; soundstage shell --name twin -c 'cat {files}'"));
    assert_eq!(ran.success(), "c\nsecond\nsecond\nsecond\nsecond");
}

fn a_snapshot_warns_of_a_writable_mount(setting: &Setting) {
    setting.make("");
    let project = setting.project.to_str().unwrap();
    setting.run("soundstage snapshot box one").exits(0, &[project, "not in the snapshot", "--cow"]);
    setting.run("box 'touch later'; soundstage restore box one; test -e later").exits(0, &[project, "not restored"]);
    setting.run("soundstage diff box").exits(1, &["no copy-on-write", "--cow"]);
}
