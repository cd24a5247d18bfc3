//! Profiles as data: finding, composing and extending them, and what a project may not do to them.

use super::{KEY, providers, requests, write_profile};
use crate::stage::{Stage, User};

const STATUS: &str =
    "for url; do curl -s -o /dev/null -w '%{http_code} ' -H \"X-Api-Key: $ANTHROPIC_API_KEY\" https://$url; done";

#[test]
fn profiles_compose_extend_and_close_the_network_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let _providers = providers(stage);
    stage.write("status", STATUS);
    let reach = |options: &str| {
        let urls = "api.anthropic.com registry.npmjs.org public.test other.test";
        stage.sh(&format!("ANTHROPIC_API_KEY={KEY} soundstage exec {options} -- sh status {urls}"))
    };
    stage.write("soundstage.toml", "net = 'open'\n");
    assert_eq!(reach("--profile claude --profile npm").success(), "404 404 403 403");
    let [model, registry] = &requests(stage)[..] else { panic!() };
    assert!(model.ends_with(KEY) && registry.contains(" sk-soundstage"), "{model} {registry}");

    write_profile(stage, "claude", "extends = 'claude'\nallow = ['public.test']\n");
    write_profile(
        stage,
        "work",
        "\u{feff}description = 'Mine'\r\nextends = ['claude', 'npm']\r\ndeny = 'registry.npmjs.org'\r\n",
    );
    assert_eq!(reach("--profile work").success(), "404 403 404 403");
    let opened = reach("--profile npm --net open");
    opened.exits(0, &["the network is open, as you asked"]);
    assert_eq!(opened.success(), "404 404 404 404");
    stage.write("soundstage.toml", "net = 'none'\n");
    assert_eq!(reach("--profile work").stdout, "000 000 000 000 ");

    stage.sh("soundstage profile show npm >~/.config/soundstage/profiles/copy.toml").success();
    let listed = stage.sh("soundstage profile list -o json").json();
    let find = |name: &str| listed.as_array().unwrap().iter().find(|profile| profile["name"] == name).unwrap();
    assert!(find("npm")["file"].is_null() && find("copy")["file"].is_string());
    assert_eq!(
        [&find("copy")["description"], &find("work")["description"]],
        [&find("npm")["description"], &"Mine".into()]
    );
}

#[test]
fn a_project_chooses_no_profile_and_no_key_as_user() {
    let stage = &Stage::new(User::Ordinary);
    for line in
        ["profile = 'claude'", "profiles = ['claude']", "[profiles.a]", "github_repos = ['a/b']", "keep = ['.ssh']"]
    {
        stage.write("soundstage.toml", line);
        stage.inside("", "true").exits(125, &["is not an option"]);
    }
    stage.write("soundstage.toml", "");
    stage.write("profiles/mine.toml", "allow = ['*']");
    stage
        .inside("--profile mine", "true")
        .exits(125, &["no profile called mine", "claude, codex", ".config/soundstage/profiles/mine.toml"]);
    stage.inside("--profile ./profiles/mine", "true").exits(125, &["--profile", "will not do"]);

    stage.write(".env", &format!("ANTHROPIC_API_KEY={KEY}\n"));
    let ran = stage.inside("--profile claude", "echo \"[$ANTHROPIC_API_KEY]\"");
    ran.exits(0, &["claude has no key"]);
    assert_eq!(ran.success(), "[]");
    assert!(
        stage
            .inside("--profile claude --env ANTHROPIC_API_KEY", "echo $ANTHROPIC_API_KEY")
            .success()
            .starts_with("sk-soundstage")
    );

    // As from a repository of dotfiles.
    stage
        .sh("mkdir ~/.config/soundstage/profiles; ln -s $PWD/profiles/mine.toml ~/.config/soundstage/profiles")
        .success();
    stage.inside("", "echo \"keep = ['a']\" >>profiles/mine.toml; mv profiles moved");
    assert_eq!(stage.sh("soundstage profile show mine").success(), "allow = ['*']");
}

#[test]
fn what_cannot_work_is_refused_as_user() {
    let stage = &Stage::new(User::Ordinary);
    write_profile(stage, "a", "extends = 'b'");
    write_profile(stage, "b", "extends = 'a'");
    stage.inside("--name box --profile npm", "true").success();
    for (options, said) in [
        ("--profile a", "leads back to itself"),
        ("--profile npm --backend local --net open", "cannot have a profile"),
        ("--name box --profile claude", "contradicts the sandbox box, which has: npm"),
    ] {
        stage.inside(options, "true").exits(125, &[said]);
    }
    for command in [
        "exec --remote http://localhost:1 --profile npm -- true",
        "exec --remote http://localhost:1 --name far --github-repo a/b:ro -- true",
        "serve --profile npm",
    ] {
        let ran = stage.sh(&format!("SOUNDSTAGE_TOKEN=made-up-0123456789abcdef timeout 20 soundstage {command}"));
        assert!(ran.code != 0 && ran.stderr.contains("not for a daemon's"), "{ran:?}");
    }
    stage.sh("soundstage profile list").exits(0, &["leads back to itself"]);
    assert_eq!(stage.sh("ls ~/.local/state/soundstage/sandboxes").success(), "box");
}
