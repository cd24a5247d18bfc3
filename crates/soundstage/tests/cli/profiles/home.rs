//! The private home, and what comes into it from the user's.

use std::fs;

use super::{providers, write_profile};
use crate::conformance::Setting;
use crate::stage::{REPOSITORY, Stage, User};

as_each_user![agents_are_found_without_their_logins];

const TOOL: &str =
    "keep = ['.tool', '.config/tool']\nenv = { TOOL_HOME = '{{HOME}}/.tool' }\n[files]\n'.tool/settings' = 'first'\n";

fn it_is_kept_for_one_profile_and_project(kind: &str) {
    let stage = &Setting::new(kind);
    write_profile(stage, "tool", TOOL);
    write_profile(stage, "second", "extends = 'tool'");
    stage.write("../.tool/login", "the user's own");
    stage.write("../other/file", "");
    let visit = |options: &str| {
        let script = "cd; echo $(cat $TOOL_HOME/* .config/tool/* loose 2>/dev/null); mkdir .config/beside
            echo -n , >>.tool/settings; echo -n + >>.config/tool/history; echo loose >loose";
        stage.sh(&format!("soundstage shell {options} -c 'set -e; {script}'")).success().to_owned()
    };
    assert_eq!([visit("--profile tool"), visit("--profile tool --cow")], ["first", "first,+"]);
    assert_eq!([visit("--profile second"), visit("--profile tool --workspace ../other")], ["first", "first"]);
    assert_eq!(stage.sh("ls ~/.tool; soundstage profile homes | wc -l").success(), "login\n4");
    stage.sh("soundstage profile forget tool").success();
    assert_eq!([visit("--profile tool"), visit("--profile second")], ["first", "first,+"]);
    assert_eq!(stage.leftovers(), "");
}

macro_rules! on_each {
    ($($kind:ident)*) => {$(
        #[test]
        fn $kind() {
            it_is_kept_for_one_profile_and_project(stringify!($kind));
        }
    )*};
}
on_each!(native_as_root native_as_user native_image_as_user docker_as_user docker_image_as_user);

#[test]
fn a_remote_docker_engine_is_refused_as_user() {
    Setting::new("docker_remote_as_user")
        .sh("soundstage exec --profile npm -- true")
        .exits(125, &["cannot mount a profile's home"]);
}

#[test]
fn the_host_follows_no_link_in_it_as_user() {
    let stage = &Stage::new(User::Ordinary);
    write_profile(stage, "tool", "keep = ['.tool']");
    stage.write("../private/key", "canary");
    stage.inside("--profile tool", "ln -s ~/private ~/.tool/inner; ln -s ~/private/new ~/.tool/settings").success();
    write_profile(
        stage,
        "tool",
        "keep = ['.tool', '.tool/inner']\nfiles = { '.tool/settings' = 'a', '.tool/inner/b' = 'b' }",
    );
    let ran = stage.inside("--profile tool", "cat ~/.tool/inner/key");
    assert!(ran.code != 0 && !ran.stdout.contains("canary"), "{ran:?}");

    let home = stage.sh("soundstage profile homes -o json").json()[0]["folder"].as_str().unwrap().to_owned();
    stage.inside(&format!("--volume {home}:/a"), "true").exits(125, &["keeps its own files there"]);
    stage.sh(&format!("rm -r {home}/kept/.tool; ln -s ~/private {home}/kept/.tool")).success();
    stage.inside("--profile tool", "true").exits(125, &["leads through a link"]);
    assert_eq!(stage.sh("soundstage profile forget tool; ls ~/private").success(), "key");
}

/// The files in `stored` must never change.
#[test]
fn what_was_stored_still_opens_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let _providers = providers(stage);
    let stored = |name: &str| {
        let text = fs::read_to_string(format!("{REPOSITORY}/crates/soundstage/tests/cli/stored/{name}")).unwrap();
        text.replace("@HOME@", stage.home.to_str().unwrap())
    };
    let name = "import os, functools
print('tool-%016x' % functools.reduce(lambda h, b: (h ^ b) * 0x100000001b3 % 2**64, os.getcwdb(), 0xcbf29ce484222325))";
    let home = stage.state().join("homes").join(stage.sh(&format!("python3 -c \"{name}\"")).success());
    stage.write(home.join("home.json"), &stored("home-1.json"));
    stage.write(home.join("kept/.config%2Ftool/history"), "kept\n");
    stage.write(stage.state().join("sandboxes/box/sandbox.json"), &stored("3/sandbox.json"));
    let ran = stage
        .inside("--name box", "cat ~/.config/tool/history; git config user.name; curl -s https://api.github.com/user");
    assert!(ran.success().starts_with("kept\nAda\n") && ran.stdout.contains("--github-repo acme/webapp:ro"), "{ran:?}");

    stage.sh("soundstage profile forget tool").exits(1, &["is running in a sandbox"]);
    stage.write(home.join("home.json"), r#"{"version": 2}"#);
    stage.sh("soundstage stop box; soundstage exec --name box -- true").exits(125, &["a newer Soundstage made it"]);
}

#[test]
fn a_scenarios_runs_share_nothing_as_user() {
    let stage = &Stage::new(User::Ordinary);
    write_profile(stage, "tool", TOOL);
    stage.write("a.md", "# A\n## Prompt\nGo.\n## Success Criteria\n- [D] It is fresh => `answer == 'first'`\n");
    stage
        .sh("soundstage run a.md -n 2 --profile tool -- sh -c 'cat ~/.tool/settings; echo , >>~/.tool/settings'")
        .success();
    assert_eq!(stage.sh("soundstage profile homes -o json").success(), "[]");
}

/// As their own installers and Bun lay them out.
fn agents_are_found_without_their_logins(stage: &Stage) {
    let beside = "#!/bin/sh\ncat \"$(dirname \"$(readlink -f \"$0\")\")/../name\"";
    stage.write("../.local/share/claude/versions/1", "#!/bin/sh\necho claude");
    stage.write("../.opencode/bin/opencode", "#!/bin/sh\necho opencode");
    for (folder, name) in [(".codex/packages/standalone/1", "codex"), (".bun/install/global/node_modules/a", "gemini")]
    {
        stage.write(format!("../{folder}/bin/{name}"), beside);
        stage.write(format!("../{folder}/name"), &format!("{name}\n"));
    }
    for login in [".claude/.credentials.json", ".claude.json", ".codex/auth.json", ".local/share/opencode/auth.json"] {
        stage.write(format!("../{login}"), "canary-file");
    }
    let ran = stage.sh("cd; mkdir .local/bin .bun/bin; ln -s 1 .codex/packages/standalone/current
        ln -s ~/.local/share/claude/versions/1 .local/bin/claude; ln -s ~/.codex/packages/standalone/current/bin/codex .local/bin
        ln -s ../install/global/node_modules/a/bin/gemini .bun/bin
        PATH=~/.local/bin:~/.opencode/bin:~/.bun/bin:$PATH; cd project
        for time in 1 2; do
            soundstage shell --profile claude,codex,gemini,opencode -c 'claude; codex; gemini; opencode; grep -Rls canary-file ~; touch ~/.codex/packages/a'
        done");
    assert_eq!(ran.stdout, "claude\ncodex\ngemini\nopencode\n".repeat(2), "{}", ran.stderr);
    ran.exits(1, &["Read-only file system"]);

    write_profile(stage, "linked", "installed = ['.linked']");
    let ran =
        stage.sh("ln -s .claude ~/.linked; soundstage shell --profile linked -c 'grep -Rls canary-file ~; echo none'");
    assert_eq!(ran.success(), "none");
}

#[test]
fn the_users_habits_come_only_with_a_profile_as_user() {
    let stage = &Stage::new(User::Ordinary);
    stage.write("../.gitconfig", "[user]\nname = Ada\nemail = home@example.com\n[http]\nextraHeader = canary\n[includeIf \"gitdir:~/project/\"]\npath = work");
    stage.write("../work", "[user]\nemail = work@example.com");
    let show = |options: &str| {
        let script = "echo $(git config --global --list) $TERM $COLORTERM $LANG $LC_TIME $LC_SECRET $(date +%z -d @0)";
        let variables = "TERM=vt100 COLORTERM=truecolor LANG=C.utf8 LC_TIME=C LC_SECRET=canary TZ=JST-9";
        stage.sh(&format!("git init -q; {variables} soundstage shell {options} -c '{script}'")).success().to_owned()
    };
    assert_eq!(show("--profile npm"), "user.email=work@example.com user.name=Ada vt100 truecolor C.utf8 C +0900");
    assert!(show("--profile npm --env TZ=UTC --env LANG=C").ends_with("truecolor C C +0000"));
    assert_eq!(show("--env TZ=UTC"), "C.UTF-8 +0000");

    // With no git of the system's, the one on `PATH` may be the workload's.
    stage.write("bin/git", "#!/bin/sh\ntouch ~/escaped");
    stage.administer("mount --bind /dev/null /usr/bin/git");
    stage.sh("PATH=$PWD/bin:$PATH soundstage exec --profile npm -- true && test ! -e ~/escaped").success();
}
