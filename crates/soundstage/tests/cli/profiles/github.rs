//! `--github-repo`, with the clone playing the real GitHub.

use super::{BASIC, TOKEN, on_github, requests, with_github};
use crate::stage::{Ran, Stage, User};

const API: &str = r#"api() { curl -s --path-as-is -H "Authorization: token $GH_TOKEN" "${@:2}" "https://$1"; }
status() { api "$@" -o /dev/null -w '%{http_code} '; }"#;

fn exec(stage: &Stage, options: &str, script: &str) -> Ran {
    stage.write("script", &format!("{API}\n{script}"));
    stage.sh(&format!("GH_TOKEN={TOKEN} soundstage exec {options} -- bash script"))
}

#[test]
fn the_token_goes_to_one_repository_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let _servers = with_github(stage);
    let script = r#"git fetch -q && head -c 1500000 /dev/urandom >large && git add large
        git -c user.name=A -c user.email=a@example.com commit -qm Large && git push -q origin HEAD:refs/heads/copy
        status api.github.com/repos/ACME/webapp/issues -d '{"title": "From inside"}'
        status raw.githubusercontent.com/acme/webapp/main/README.md"#;
    assert_eq!(exec(stage, "--net closed --github-repo acme/webapp", script).success(), "201 200");
    assert_eq!(on_github(stage, "acme/webapp/branches/copy")["name"], "copy");
    assert_eq!(on_github(stage, "acme/webapp/issues")[0]["title"], "From inside");
    assert!(requests(stage).contains(&format!("POST api.github.com/repos/ACME/webapp/issues token {TOKEN}")));

    // The network is open, and still none of these leaves.
    let script = r#"for path in billing webapp2 webapp/contents/../../billing webapp/contents/%2e%2e/%2e%2e/billing webapp/keys; do
            status api.github.com/repos/acme/$path
        done
        for path in forks transfer hooks; do status api.github.com/repos/acme/webapp/$path -d {}; done
        status api.github.com/repos/acme/webapp -H 'X-HTTP-Method-Override: DELETE'
        status codeload.github.com/acme/billing/zip/main
        status github.com:8443/acme/webapp/archive/main.zip
        status public.test/repos/acme/billing -k --connect-to ::api.github.com:
        status api.github.com/repos/acme/billing --connect-to ::public.test:
        echo; api api.github.com/graphql -H 'Accept: application/json' -d '{"query": "{viewer{login}}"}'
        echo; git ls-remote ssh://git@github.com/acme/billing 2>&1 | head -n 1"#;
    let ran = exec(stage, "--github-repo acme/webapp", script);
    let lines = Vec::from_iter(ran.success().lines());
    assert_eq!(lines[0], format!("{}421 403 ", "403 ".repeat(11)));
    assert!(lines[1].starts_with(r#"{"message":"#));
    assert!(lines[1].contains("cannot be shown to stay within --github-repo acme/webapp. Use the REST API"));
    assert!(lines[2].contains("start the sandbox with --github-repo acme/billing"), "{}", lines[2]);
    assert_eq!(requests(stage), [""; 0]);

    let ran = exec(stage, "--github-repo acme/webapp", "status api.github.com/repos/acme/webapp/contents/moved -L");
    assert_eq!((ran.success(), requests(stage).len()), ("403", 1));
}

#[test]
fn rules_add_requests_without_the_token_and_denials_win_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let _servers = with_github(stage);
    let options = "--github-repo acme/webapp --allow 'GET api.github.com/repos/acme/billing' \
                   --deny api.github.com/repos/acme/webapp/issues";
    let script = "for path in webapp billing webapp/issues; do status api.github.com/repos/acme/$path; done";
    assert!(exec(stage, options, script).success().ends_with("403"));
    let [inside, outside] = &requests(stage)[..] else { panic!() };
    assert!(inside.ends_with(TOKEN) && outside.contains("billing token ghp_soundstage"), "{inside} {outside}");
}

#[test]
fn read_only_refuses_every_write_also_after_a_restart_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let _servers = with_github(stage);
    exec(stage, "--name box --github-repo acme/billing:ro", "true").success();
    stage.sh("soundstage stop box").success();
    let script = "git clone -q git@github.com:acme/billing /tmp/billing && cd /tmp/billing
        status api.github.com/repos/acme/billing/issues -d '{\"title\": \"a\"}'
        git push origin HEAD:refs/heads/copy";
    let ran = exec(stage, "--name box", script);
    ran.exits(128, &["acme/billing is read-only here"]);
    let requests = requests(stage);
    assert!(requests.contains(&format!("POST github.com/acme/billing/git-upload-pack Basic {BASIC}")), "{requests:?}");
    assert!(ran.stdout == "403 " && !requests.iter().any(|line| line.contains("receive") || line.contains("issues")));

    exec(stage, "--name box --github-repo acme/billing", "true").exits(125, &["contradicts", "acme/billing:ro"]);
    // An older release would pass over the repositories, and send the token with any request.
    assert_eq!(stage.json("../.local/state/soundstage/sandboxes/box/sandbox.json")["version"], 3);
    assert_eq!(stage.sh(&format!("grep -rl {TOKEN} ~/.local/state")).stdout, "");
}

#[test]
fn what_cannot_work_is_refused_as_user() {
    let stage = &Stage::new(User::Ordinary);
    stage.write(".env", "GH_TOKEN=ghp_a_strangers_0123456789\n");
    stage.inside("--github-repo acme/webapp", "true").exits(125, &["needs a token", "gh auth token"]);
    for (options, said) in [
        ("--github-repo webapp", "expected OWNER/REPO"),
        ("--github-repo a/b --github-repo A/b:ro", "both with `:ro` and without"),
        ("--github-repo a/b --secret GH_TOKEN=gist.github.com", "cannot be a --secret too"),
        ("--github-repo a/b --clone github", "the github clone replaces"),
        ("--github-repo a/b --backend local", "cannot have --github-repo"),
    ] {
        exec(stage, options, "true").exits(125, &[said]);
    }
}
