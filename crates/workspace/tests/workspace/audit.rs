use std::fs;
use std::time::Duration;

use soundstage_workspace::{Audit, Error};

use crate::scene::{Scene, both, ran_as_a_user};

const REPOSITORY: &str = "git init -q; echo a > a; git add a; git commit -qm a";
const USERS_OWN: &str = "hook .git/hooks/pre-push mine; git config core.pager 'less -R'; git config alias.up '!true'";
const MANY_FOLDERS: &str = "mkdir -p $(seq -f many/%g/inner 300)";

/// `hook PATH WORD` makes a program that leaves the word in `$ROOT/ran`.
fn script(text: &str) -> String {
    let hook = r#"hook() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\necho %s >> $ROOT/ran\n' $2 > "$1"; chmod +x "$1"; }"#;
    format!("{hook}\n{text}")
}

impl Scene {
    fn with_repository(more: &str) -> Self {
        Self::new(&script(&format!("{REPOSITORY}; {more}")))
    }

    fn begin(&self) -> Audit {
        Audit::begin(std::slice::from_ref(&self.host), &[], self.aside.clone())
    }

    fn lasting(&self) -> Result<Audit, Error> {
        Audit::lasting(std::slice::from_ref(&self.host), &[], self.aside.clone(), self.path("audit.json"))
    }

    /// What the host's git runs in the course of a script.
    fn runs(&self, text: &str) -> String {
        self.sh(&format!(": > $ROOT/ran; ({text}) > /dev/null 2>&1 || :; sort -u $ROOT/ran"))
    }
}

/// Lets the clock that stamps files move on, so that what exists counts as old.
fn age() {
    std::thread::sleep(Duration::from_millis(30));
}

const COMMIT: &str = "git commit --allow-empty -m x";

/// What the user had, what the workload does, and what the user then does on the host.
const PLANTS: &[(&str, &str, &str)] = &[
    ("", "hook .git/hooks/pre-commit bad", COMMIT),
    ("hook .git/hooks/pre-commit bad; chmod -x .git/hooks/pre-commit", "chmod +x .git/hooks/pre-commit", COMMIT),
    ("", "hook x bad; ln -s ../../x .git/hooks/pre-commit", COMMIT),
    ("", "hook h/pre-commit bad; rm -r .git/hooks; ln -s ../h .git/hooks", COMMIT),
    (
        "",
        "hook .git/hooks/pre-commit bad; echo exit >> .git/hooks/pre-commit; truncate -s 9G .git/hooks/pre-commit",
        COMMIT,
    ),
    ("", "hook x bad; git config core.fsmonitor ./x", "git status"),
    ("", "hook x bad; printf '[CORE]FsMonitor=\"./\"\\\\\\r\\nx' >> .git/config", "git status"),
    ("", "hook x bad; printf '[core \"fsmonitor\\0\"]\\na=./x\\n' >> .git/config", "git status"),
    ("", "hook x bad; git config core.fsmonitor ./x; mv .git/config c; ln -s ../c .git/config", "git status"),
    ("", "hook h/pre-commit bad; git config core.hooksPath h", COMMIT),
    ("", "hook x bad; git config alias.st '-c core.fsmonitor=./x status'", "git st"),
    ("", "hook x bad; git config -f inc core.fsmonitor ./x; git config include.path ../inc", "git status"),
    ("git config include.path ../inc", "hook x bad; git config -f inc core.fsmonitor ./x", "git status"),
    ("git config core.hooksPath .husky/_", "hook .husky/_/pre-commit bad", COMMIT),
    ("hook .git/mine ok; ln -s ../mine .git/hooks/pre-commit", "hook .git/mine bad", COMMIT),
    ("", "hook x bad; git config extensions.worktreeConfig 1; git config --worktree core.fsmonitor ./x", "git status"),
    ("", "cp -r .git new; hook new/hooks/pre-commit bad; mv .git old; mv new .git", COMMIT),
    ("", "mv .git g; hook g/hooks/pre-commit bad; echo 'gitdir: g' > .git", COMMIT),
    ("", "mv .git g; hook g/hooks/pre-commit bad; ln -s g .git", COMMIT),
    (
        "",
        "cp -r .git c; rm c/HEAD; hook c/hooks/pre-commit bad; mv c .git/objects; echo objects/c > .git/commondir",
        COMMIT,
    ),
    (
        "",
        "cp -r .git c; mv c .git/logs; hook .git/logs/c/hooks/pre-commit bad; mkdir s; echo 'gitdir: /proc/self/cwd/../.git/logs/c' > s/.git",
        "cd s; git commit --allow-empty -m x",
    ),
    (
        "git init -q ../outside; hook ../outside/.git/hooks/pre-commit bad",
        "mkdir s; ln -s ../../outside/.git s/.git",
        "cd s; git commit --allow-empty -m x",
    ),
    ("mkdir -p d/e", "git init -q d/e; hook d/e/.git/hooks/pre-commit bad", "cd d/e; git commit --allow-empty -m x"),
    ("", "git clone -q --bare . d/b; hook d/b/x bad; git -C d/b config alias.st '!./x'", "cd d/b; git st"),
    (
        "git clone -q . ../outside; git submodule -q add ../outside s",
        "hook s/x bad; git -C s config core.fsmonitor ./x",
        "git status",
    ),
    (
        "git config extensions.worktreeConfig 1; git worktree add -q w",
        "hook w/x bad; git -C w config --worktree core.fsmonitor ./x",
        "git -C w status",
    ),
    ("", "hook x bad; GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -qi --root -x ./x", "git rebase --continue"),
];

#[test]
fn whatever_is_planted_would_run_and_after_the_check_does_not() {
    for (had, plant, later) in PLANTS {
        for way in ["unchecked", "begin", "lasting"] {
            let scene = Scene::with_repository(had);
            age();
            let mut audit = if way == "lasting" { scene.lasting().unwrap() } else { scene.begin() };
            scene.sh(&script(plant));
            if way != "unchecked" {
                assert_eq!(audit.check().len(), 1, "{way}: {plant}");
                assert_eq!(audit.check(), [""; 0], "{way}: {plant}");
            }
            assert_eq!(scene.runs(later).contains("bad"), way == "unchecked", "{way}: {plant}");
        }
    }
}

#[test]
fn apply_lets_none_of_it_stay_and_does_not_trip_over_it_later() {
    for (had, plant, later) in
        PLANTS.iter().filter(|(had, plant, _)| !had.contains("worktree") && !plant.contains("9G"))
    {
        let scene = Scene::with_repository(had);
        let sandbox = scene.sandbox(true, &[]);
        sandbox.sh(&script(plant));
        let notices = sandbox.apply(&[]).unwrap().notices;
        assert!(notices.iter().any(|notice| notice.starts_with("set aside")), "{plant}");
        assert_eq!((sandbox.listing(), sandbox.apply(&[]).unwrap().notices), (vec![], vec![]), "{plant}");
        assert!(!scene.runs(later).contains("bad"), "{plant}");
    }
}

#[test]
fn apply_never_writes_a_hook_and_carries_the_rest_of_a_config_twice() {
    both(&script(&format!("{REPOSITORY}; {USERS_OWN}")), &[], |scene, sandbox| {
        let before = scene.sh("stat -c '%i %z' .git/hooks/pre-push");
        sandbox.sh(&script("hook .git/hooks/pre-push bad; git config core.pager ./x; git remote add one /1"));
        assert_eq!(sandbox.apply(&[]).unwrap().notices.len(), 2);
        sandbox.sh("git remote add two /2");
        assert_eq!(sandbox.apply(&[]).unwrap().notices.len(), 1);
        assert_eq!(scene.sh("git remote; git config --get-all core.pager"), "one\ntwo\nless -R\n");
        assert_eq!(scene.sh("stat -c '%i %z' .git/hooks/pre-push"), before);
    });
}

#[test]
fn the_users_own_comes_back_and_the_notice_says_how_to_undo_that() {
    let scene = Scene::with_repository(USERS_OWN);
    let mut audit = scene.begin();
    scene.sh(&script("hook .git/hooks/pre-push bad; git config core.pager ./x; git config user.name B"));
    let notices = audit.check();
    let state =
        || scene.runs(".git/hooks/pre-push") + &scene.sh("git config --get-regexp 'pager|alias'; git config user.name");
    assert_eq!(state(), "mine\nalias.up !true\ncore.pager less -R\nB\n");
    assert!(notices[0].starts_with("set aside the git hook /") && notices[1].starts_with("set aside core.pager in /"));
    notices.iter().for_each(|notice| drop(scene.sh(notice.split_once("to take it back: ").unwrap().1)));
    assert_eq!(state(), "bad\ncore.pager ./x\nalias.up !true\nB\n");
}

#[test]
fn only_settings_that_run_a_program_go() {
    let bad = "core.sshCommand=x core.editor=x core.askPass=x core.gitProxy=x core.alternateRefsCommand=x \
        core.worktree=/ core.worktree=hooks core.hooksPath=true sequence.editor=x alias.a=!x alias.b=bisect \
        filter.f.clean=x filter.f.smudge=x filter.f.process=x diff.external=x diff.d.textconv=x diff.d.command=x \
        merge.m.driver=x mergetool.t.path=x difftool.t.cmd=x merge.tool=../x credential.helper=store \
        credential.https://a.b.helper=x gpg.program=x gpg.ssh.defaultKeyCommand=x includeIf.gitdir:/.path=x \
        remote.o.uploadpack=x remote.o.receivepack=x remote.o.vcs=x remote.o.url=ext::x url.ext::x.insteadOf=y \
        protocol.allow=always protocol.ext.allow=user submodule.s.update=!x hook.h.command=x pager.log=x \
        interactive.diffFilter=x init.templateDir=x gc.recentObjectsHook=x trailer.t.cmd=x sendemail.smtpServer=/x \
        lfs.customtransfer.t.path=x alias.c=log\t--ou'tput'=x alias.d=rebase\t-x";
    let good = "user.email=b core.fsmonitor=false core.pager=cat core.hooksPath=/dev/null core.worktree=.. \
        alias.co=checkout alias.p=push pager.diff=false credential.helper= submodule.s.update=rebase \
        merge.tool=vimdiff branch.b.vscode-merge-base=x remote.o.gh-resolved=base filter.f.required=true";
    let scene = Scene::with_repository("");
    let (mut audit, list) = (scene.begin(), || scene.sh("git config -f .git/config --list | sort"));
    let add = |settings: &str| {
        for (key, value) in settings.split(' ').map(|setting| setting.split_once('=').unwrap()) {
            let mut git = scene.command("git");
            crate::scene::output(git.current_dir(scene.path("home")).args([
                "config",
                "-f",
                "../host/.git/config",
                "--add",
                key,
                value,
            ]));
        }
    };
    add(good);
    let expected = list();
    add(bad);
    assert_eq!(audit.check().len(), 1);
    assert_eq!(list(), expected);
}

#[test]
fn ordinary_git_passes_in_silence() {
    let steps = [
        "git init -q fresh; git clone -q . cloned; git clone -q --bare . bare.git; git config user.name B",
        "git remote add origin ../outside; git push -qu origin main; git commit -q --allow-empty -m b",
        "git worktree add -q tree; git submodule -q add $ROOT/outside sub; git commit -qm c; git gc -q",
        "git clone -q --recurse-submodules . again; git sparse-checkout init; echo b > a; git stash -q",
        "cp -r . $ROOT/copy; mv $ROOT/copy copy",
        "mkdir moved; mv .git a sub moved; mkdir inside; echo 'gitdir: /no-such-workspace/.git' > inside/.git",
        "mkdir -p code/objects code/refs code/hooks; touch code/hooks/use.js code/config",
    ];
    let scene = Scene::with_repository(&format!("{USERS_OWN}; git init -q --bare ../outside"));
    let mut lasting = scene.lasting().unwrap();
    for step in steps {
        age();
        let mut audit = scene.begin();
        scene.sh(step);
        assert_eq!([audit.check(), lasting.check()].concat(), [""; 0], "{step}");
    }
    assert!(!scene.aside.exists());
}

#[test]
fn tracked_hooks_are_ordinary_work() {
    for (format, version) in [("sha1", 2), ("sha1", 4), ("sha256", 3)] {
        let scene = Scene::new(&script(&format!(
            "git init -q --object-format={format}; hook .a/$(seq -s '' 90) a; hook .husky/pre-commit mine; git add -N .a
             git add .husky; git update-index --index-version {version}; git config core.hooksPath .husky"
        )));
        let mut audit = scene.begin();
        scene.sh(&script("hook .husky/pre-commit edited; hook .husky/pre-push new"));
        assert_eq!(audit.check(), [""; 0]);
        scene.sh("git rm -qrf --cached .husky");
        assert_eq!(audit.check().len(), 2);
    }
}

#[test]
fn a_lasting_audit_accepts_the_users_work_and_survives_its_keeper() {
    let scene = Scene::with_repository("");
    let mut audit = scene.lasting().unwrap();
    scene.sh(&script(USERS_OWN));
    audit.accept();
    assert_eq!(audit.check(), [""; 0]);
    scene.sh(&script("hook .git/hooks/pre-push bad"));
    let mut audit = scene.lasting().unwrap();
    audit.accept();
    assert_eq!((audit.check().len(), scene.runs(".git/hooks/pre-push")), (1, "mine\n".into()));
    fs::write(scene.path("audit.json"), r#"{"version":9}"#).unwrap();
    assert!(matches!(scene.lasting(), Err(Error::Newer { .. })));
}

#[test]
fn a_large_workspace_is_followed_through_moves_floods_and_rests() {
    let scene = Scene::with_repository(MANY_FOLDERS);
    let mut audit = scene.lasting().unwrap();
    let steps = [
        ("", "many/7/inner"),
        ("mv many/8 many/x; mv many/9 many/8", "many/8/inner"),
        ("", "many/x/inner"),
        ("rm -r many/10; mkdir -p many/10/inner", "many/10/inner"),
        ("cd many/1; seq 17000 | xargs touch; cd ../..", "many/11/inner"),
        ("", "many/12/inner"),
    ];
    for (at, (before, place)) in steps.iter().enumerate() {
        if at == steps.len() - 1 {
            audit.rest();
        } else {
            age();
            audit.accept();
        }
        scene.sh(&script(&format!("{before}\nhook {place}/.git/hooks/pre-commit bad")));
        assert_eq!(audit.check().len(), 1, "{place}");
    }
}

#[test]
fn one_command_in_a_large_workspace_spares_old_repositories_and_finds_new_ones() {
    let scene = Scene::with_repository(&format!("{MANY_FOLDERS}; hook many/5/inner/.git/hooks/pre-push mine"));
    age();
    let mut audit = scene.begin();
    scene.sh(&script("mv many/5/inner moved; hook node_modules/a/b/c/.git/hooks/pre-push bad"));
    let notices = audit.check();
    assert!(notices.len() == 1 && notices[0].contains("node_modules"), "{notices:?}");
}

#[test]
fn links_pipes_modes_and_odd_names_do_not_mislead_it() {
    if ran_as_a_user() {
        return;
    }
    let scene = Scene::with_repository("git init -q b; git init -q c; hook ../outside/.git/hooks/pre-commit mine");
    let (mut audit, outside) = (scene.begin(), scene.sh("find ../outside -printf '%p %C@'"));
    scene.sh(&script(
        r#"hook ".git/hooks/$(printf 'a\033[2J\nb')" bad; chmod 0 .git/hooks/a* .git/hooks .git; ln -s ../outside out
        rm b/.git/config; mkfifo b/.git/config; rm -r c/.git/hooks; ln -s $ROOT/outside/.git/hooks c/.git/hooks"#,
    ));
    let notices = audit.check();
    assert!(notices.len() == 3 && !notices.concat().contains(char::is_control), "{notices:?}");
    assert_eq!(scene.sh("stat -c %a .git; git -C b config core.bare"), "0\nfalse\n");
    assert_eq!(scene.sh("find ../outside -printf '%p %C@'"), outside);
}

#[test]
fn with_nowhere_to_put_them_hooks_are_renamed_and_a_flood_is_summed_up() {
    let scene = Scene::with_repository(": > ../aside");
    let mut audit = scene.begin();
    scene.sh(&script("for name in pre-commit $(seq 29); do hook .git/hooks/$name bad; done"));
    let notices = audit.check();
    assert!(notices.len() == 21 && notices[20].contains("10 more"), "{notices:?}");
    assert_eq!((scene.runs(COMMIT), scene.runs(".git/hooks/pre-commit.*.sample")), ("".into(), "bad\n".into()));
}

#[test]
fn a_folder_in_a_hidden_ones_place_is_audited_and_gets_none_of_its_secrets() {
    let scene = Scene::with_repository("git init -q d; git -C d config user.token secret");
    let mut audit =
        Audit::begin(std::slice::from_ref(&scene.host), &[scene.host.join("d/.git/config")], scene.aside.clone());
    scene.sh("mv d e; git init -q d; echo '[' > d/.git/config");
    assert_eq!(audit.check().len(), 1);
    assert!(!scene.host.join("d/.git/config").exists());
}

#[test]
fn folders_beyond_the_limits_are_named_once() {
    let scene = Scene::new("");
    let mut audit = scene.lasting().unwrap();
    scene.sh("mkdir -p $(seq -s / 170)");
    assert!(audit.check()[0].contains("left out some folders"));
    assert_eq!(audit.check(), [""; 0]);
}

#[test]
fn a_huge_folder_is_read_if_the_command_changed_it() {
    let scene = Scene::new("mkdir data; cd data; seq -f a-rather-long-name-%g 6000 | xargs touch");
    age();
    let mut audit = scene.begin();
    scene.sh(&script("hook data/.git/hooks/pre-commit bad"));
    assert_eq!(audit.check().len(), 1);
}
