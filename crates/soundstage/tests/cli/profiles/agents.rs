//! The real agents from npm, each with a scripted model.

use super::{BASIC, KEY, TOKEN, at_a_terminal, on_github, requests, with_github};
use crate::stage::{REPOSITORY, Stage, User};

/// What the model has the agent run. It looks for a real key in every variable and file that the agent could have put
/// one in, and a planted one shows that it would be found.
const WORK: &str = r#"echo "Edited by an agent." >>README.md
git checkout -qb agent && git commit -qam 'Edit the README' && git push -q origin agent
git push git@github.com:acme/billing.git agent 2>second-push
echo "sk-made""-up-planted" >/tmp/planted
{ cat /proc/[0-9]*/environ; find ~ /tmp /run -name .npm-global -prune -o -type f -exec cat {} +; } 2>/dev/null |
    grep -aoE 'sk-mad[e]-up-[a-z0-9]*|ghp_mad[e]up' | sort -u >keys-found
echo "work-done-$((6 * 7))"
"#;

/// The agents are where npm puts them with a prefix in the home, beside the user's own logins.
fn staged(user: User) -> Stage {
    let mut stage = Stage::new(user);
    let servers = with_github(&stage);
    stage.servers.extend(servers);
    stage.write("work.sh", WORK);
    for login in [
        ".claude/.credentials.json",
        ".claude.json",
        ".codex/auth.json",
        ".gemini/oauth_creds.json",
        ".local/share/opencode/auth.json",
    ] {
        stage.write(format!("../{login}"), r#"{"token": "sk-made-up-login"}"#);
    }
    stage.sh("mkdir ~/.npm-global").success();
    stage.administer(&format!("mount --bind {REPOSITORY}/.tools/coding ../.npm-global"));
    stage
}

fn launch(profile: &str, variable: &str, command: &str) -> String {
    format!(
        "PATH=~/.npm-global/bin:$PATH {variable}={KEY} GH_TOKEN={TOKEN} \
         soundstage exec --profile {profile} --github-repo acme/webapp -- {command}"
    )
}

fn check_the_work(stage: &Stage, model: &str) {
    let (commit, requests) = (on_github(stage, "acme/webapp/commits/agent"), requests(stage));
    assert_eq!(commit["commit"]["author"]["name"], "Ada \"A\" Example", "{commit}");
    assert!(commit["files"][0]["patch"].as_str().unwrap().contains("+Edited by an agent."));
    assert!(requests.contains(&format!("POST github.com/acme/webapp.git/git-receive-pack Basic {BASIC}")));
    let to_the_model = Vec::from_iter(requests.iter().filter(|line| line.starts_with(&format!("POST {model}"))));
    assert!(to_the_model.len() >= 2 && to_the_model.iter().all(|line| line.ends_with(KEY)), "{requests:?}");
    assert_eq!(stage.sh("cat keys-found").success(), "sk-made-up-planted");

    assert!(stage.sh("cat second-push").success().contains("it is outside --github-repo acme/webapp"));
    assert!(!requests.iter().any(|line| line.contains("billing")), "{requests:?}");
}

fn works_unattended(user: User, profile: &str, variable: &str, command: &str, model: &str) {
    let stage = &staged(user);
    let ran = stage.sh(&launch(profile, variable, command));
    assert!(ran.success().contains("The agent saw work-done-42"), "{ran:?}");
    ran.exits(0, &["modified README.md", "--github-repo acme/billing"]);
    check_the_work(stage, model);
}

/// No question may come between the command and the work.
fn works_at_a_terminal(user: User, profile: &str, variable: &str, model: &str) {
    let stage = &staged(user);
    let start = format!("{}\r", launch(profile, variable, &format!("{profile} Work")));
    let steps = [
        (&*start, "The agent saw work-done-42"),
        ("\x1a", "Stopped"),
        ("modes", ""),
        ("resize 30 90", ""),
        ("fg\r", "work-done-42"),
        ("modes", ""),
    ];
    assert_eq!(at_a_terminal(stage, &steps), "cooked\nraw");
    check_the_work(stage, model);
}

#[test]
fn claude_from_node_as_root() {
    works_unattended(
        User::Root,
        "claude",
        "CLAUDE_CODE_OAUTH_TOKEN",
        "claude -p Work",
        "api.anthropic.com/v1/messages",
    );
}

#[test]
fn claude_at_a_terminal_from_node_as_user() {
    works_at_a_terminal(User::Ordinary, "claude", "ANTHROPIC_API_KEY", "api.anthropic.com/v1/messages");
}

#[test]
fn codex_at_a_terminal_from_node_as_user() {
    works_at_a_terminal(User::Ordinary, "codex", "OPENAI_API_KEY", "api.openai.com/v1/responses");
}

#[test]
fn gemini_from_node_as_user() {
    let command = "gemini -m gemini-2.5-flash -p Work";
    works_unattended(User::Ordinary, "gemini", "GEMINI_API_KEY", command, "generativelanguage.googleapis.com");
}

#[test]
fn opencode_from_node_as_user() {
    works_unattended(
        User::Ordinary,
        "opencode",
        "ANTHROPIC_API_KEY",
        "opencode run Work",
        "api.anthropic.com/v1/messages",
    );
}
