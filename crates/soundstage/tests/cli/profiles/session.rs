//! While a command runs and when it ends: `allow`, Ctrl-Z and the summary.

use rustix::process::Signal;

use super::{at_a_terminal, providers};
use crate::stage::{Stage, User, eventually};

#[test]
fn the_summary_names_files_and_hosts_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let _providers = providers(stage);
    ["edited", "removed", "same", "../private/key"].iter().for_each(|name| stage.write(name, "old"));
    let script = "echo new >edited; rm removed; mkdir -p src node_modules; touch src/$'\\e[2J' node_modules/a; ln -s ~/private link
        for url in registry.npmjs.org other.test other.test public.test:8443; do curl -s https://$url; done >/dev/null
        curl -s -X PUT https://registry.npmjs.org/a >/dev/null; echo out; exit 3";
    let ran = stage.inside("--profile npm --deny public.test", script);
    let (start, summary) = ran.stderr.split_once('\n').unwrap();
    assert!(start.contains("soundstage allow npm-") && (ran.code, ran.stdout.as_str()) == (3, "out\n"), "{ran:?}");
    let expected = r"soundstage: summary: 4 files changed
    modified edited
    added    link
    deleted  removed
    added    src/\u{1b}[2J
  reached: registry.npmjs.org
  refused:
    other.test  --allow other.test
    public.test:8443  the rule --deny 'public.test' forbids it
    registry.npmjs.org  --allow 'PUT registry.npmjs.org/a'
";
    assert_eq!(summary, expected);

    stage
        .inside("--profile npm --cow", "rm same")
        .exits(0, &["1 file changed in a layer that is now gone", "deleted  same"]);
    stage.inside("--profile npm --name box", "curl -s https://registry.npmjs.org").exits(0, &["reached: registry"]);
    stage.inside("--name box", "true").exits(0, &["0 files changed\n  reached: nothing\n"]);
    for options in ["", "--name plain"] {
        assert_eq!(stage.inside(options, "touch new; curl -s https://public.test").stderr, "");
    }
}

#[test]
fn allow_widens_a_running_sandbox_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let _providers = providers(stage);
    // One client, which keeps its HTTP/2 connection.
    stage.write("script", "echo ready; curl -s --rate 10/s -o /dev/null -w '%{stderr}%{http_code}\\n' 'https://public.test/[1-900]' 2>codes");
    let mut running = stage.background("soundstage exec --profile npm --deny other.test -- sh script 2>../said");
    let has = |code: &str| stage.sh(&format!("grep -q {code} codes")).code == 0;
    eventually("it is refused", || has("403"));
    let name = stage.sh("grep -o 'allow npm-[0-9a-f]*' ../said").success().replace("allow ", "");
    let allow = |rules: &str| stage.sh(&format!("soundstage allow {name} {rules}"));

    stage
        .inside(&format!("--name {name}"), &format!("soundstage allow {name} public.test"))
        .exits(1, &["no sandbox called"]);
    allow("public.test other.test").exits(1, &["cannot allow other.test", "a denial wins"]);
    allow("localhost:80").exits(1, &["only from the start"]);
    allow("'a b'").exits(2, &["will not do"]);
    assert!(!has("404"));
    assert_eq!(allow("'*.test'").success(), format!("{name} may now reach *.test"));
    eventually("it gets through", || has("404"));
    assert!(stage.inside(&format!("--name {name}"), "curl -s https://other.test").success().contains("--deny"));
    allow("'GET public.test/a'").exits(1, &["would narrow"]);

    running.signal(Signal::KILL);
    running.exit_code();
    eventually("the sandbox has gone", || stage.sh("ls -A ~/.local/state/soundstage/sandboxes").stdout.is_empty());

    let status = "soundstage exec --name box -- curl -s -o /dev/null -w '%{http_code}' https://public.test";
    let script = format!(
        "soundstage exec --name box --net closed -- true; soundstage allow box public.test >/dev/null; soundstage stop box; {status}"
    );
    assert_eq!(stage.sh(&script).success(), "404");
    stage
        .sh("soundstage exec --name shut --net none -- true; soundstage allow shut public.test")
        .exits(1, &["--net none"]);
}

#[test]
fn a_full_screen_program_resizes_and_suspends_as_user() {
    let stage = &Stage::new(User::Ordinary);
    stage.sh("cp $PROGRAMS/fullscreen.py .").success();
    let start = |options: &str| format!("soundstage exec {options} -- python3 fullscreen.py\r");
    for options in ["", "--profile npm"] {
        let steps = [
            (&*start(options), "<24x100>"),
            ("resize 30 90", "<30x90>"),
            ("\x1a", "<leaving>[1]+ Stopped"),
            ("modes", ""),
            ("resize 40 80", ""),
            ("bg; wait %1; echo $((6*7))\r", "42"),
            ("fg\r", "<back>"),
            ("modes", ""),
            ("r", "<40x80>"),
            ("\x1a", "Stopped"),
            ("kill %1; while kill -0 %1; do sleep 0.1; jobs; done; echo $((7*7))\r", "49"),
            ("modes", ""),
        ];
        assert_eq!(at_a_terminal(stage, &steps), "cooked\nraw\ncooked");
    }
    // Or the workload could put off its time limit.
    at_a_terminal(stage, &[(&start("--timeout 1h"), "<24x100>"), ("\x1a", "<leaving><back>"), ("q", "")]);
}
