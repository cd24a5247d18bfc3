//! A connection, a pod or an owner is lost.

use rustix::process::Signal;

use super::{forwarder, pods, setting};
use crate::conformance::Setting;
use crate::run::first_run;
use crate::stage::{REPOSITORY, Ran, eventually, send};

const EVICT: &str = r#"pod=$(kubectl get pods -o 'jsonpath={.items[0].metadata.name}')
    echo "{\"apiVersion\": \"policy/v1\", \"kind\": \"Eviction\", \"metadata\": {\"name\": \"$pod\"}}" |
    kubectl create --raw /api/v1/namespaces/$NAMESPACE/pods/$pod/eviction -f - >/dev/null"#;

/// Runs `command` on the host, and `event` once it has a sleeper.
fn interrupt(setting: &Setting, command: &str, event: &str) -> Ran {
    std::thread::scope(|scope| {
        let ran = scope.spawn(|| setting.run(&command.replace("SLEEP", &format!("sleep {}", setting.mark()))));
        eventually("it has started", || setting.sleepers() == 1 || ran.is_finished());
        setting.run(event).success();
        ran.join().unwrap()
    })
}

fn signal_connections(setting: &Setting, signal: Signal) {
    for (connection, _) in setting.servers[0].descendants() {
        let _ = rustix::process::kill_process(rustix::process::Pid::from_raw(connection as i32).unwrap(), signal);
    }
}

#[test]
fn a_command_loses_no_byte_when_the_connection_drops_hangs_or_is_refused() {
    let mut setting = setting();
    setting.run("head -c 30000000 /dev/urandom >../bytes; mkfifo ../input").success();
    let command = "soundstage shell --orphan-timeout 40s -c 'echo ready; cat; exit 7' <../input";
    let script = format!("exec 3<>../input; {command} 3<&- | {{ read -r ready; echo $ready; cat >../back; }} 3<&- &
        for part in 0 1 2; do until [ -e ../go$part ]; do sleep 0.05; done; dd if=../bytes bs=10000000 skip=$part count=1 status=none >&3; done
        exec 3<&-; wait $!");
    setting.write("../script", &format!("set -o pipefail; {script}"));
    let mut cli = setting.background("bash ../script");
    let arrived = |setting: &Setting| setting.home.join("back").metadata().map_or(0, |file| file.len());

    setting.write("../go0", "");
    eventually("it is under way", || arrived(&setting) > 1_000_000);
    signal_connections(&setting, Signal::KILL);
    eventually("it goes on", || arrived(&setting) == 10_000_000);

    signal_connections(&setting, Signal::STOP);
    setting.write("../go1", "");
    eventually("it has given up the silent connection", || arrived(&setting) == 20_000_000);

    setting.servers[0].signal(Signal::STOP);
    signal_connections(&setting, Signal::KILL);
    setting.stage.servers.clear();
    setting.write("../go2", "");
    std::thread::sleep(std::time::Duration::from_secs(2));
    let again = forwarder(&setting);
    setting.stage.servers.push(again);
    assert_eq!(cli.exit_code(), Some(7));
    setting.run("cmp ../bytes ../back").success();
    assert_eq!(pods(&setting).len(), 0);
}

#[test]
fn an_evicted_or_deleted_pod_makes_a_run_inconclusive() {
    let setting = setting();
    setting.write("a.md", "## Prompt\nGo.\n## Criteria\n- [D] Ends => `exit_code == 0`");
    for (event, said) in [(EVICT, "was evicted: Eviction API"), ("kubectl delete pods --all --force", "was deleted")] {
        let run = first_run(&interrupt(&setting, "soundstage run a.md -o json -- SLEEP", event), 3);
        assert!(run["verdict"] == "inconclusive" && run.to_string().contains(said), "{run}");
        eventually("nothing is left", || setting.sleepers() == 0 && pods(&setting).is_empty());
    }
}

#[test]
fn a_named_sandbox_keeps_its_files_through_an_eviction_and_says_when_it_could_not() {
    let setting = setting();
    let ran = interrupt(&setting, "box 'echo first | tee a ~/b; SLEEP'", EVICT);
    ran.exits(125, &["was evicted"]);
    assert!(!ran.stderr.contains("closed the stream"), "{ran:?}");
    assert_eq!(setting.within("cat a ~/b; echo second >a").success(), "first\nfirst");

    setting.kill_the_keeper();
    setting.run("kubectl delete pods --all --force").success();
    let ran = setting.within("cat a");
    ran.exits(0, &["was deleted. The sandbox's files are as they were when they were last fetched"]);
    assert_eq!(ran.success(), "first");
}

#[test]
fn a_pod_ends_by_itself_when_its_owner_is_silent() {
    let setting = setting();
    let script = format!("soundstage shell --orphan-timeout 5s -c 'echo ready; sleep {}' 2>../said", setting.mark());
    let mut cli = setting.background(&script);
    send(Signal::STOP, cli.0.id());
    eventually("it has ended", || pods(&setting)[0]["status"]["phase"] == "Succeeded");
    assert_eq!(setting.sleepers(), 0);
    cli.signal(Signal::CONT);
    assert_eq!(cli.exit_code(), Some(125));
    assert!(setting.run("cat ../said").success().contains("ended by itself"));
    assert_eq!(pods(&setting).len(), 0);
}

/// The files in `stored/2/pod` must never change.
#[test]
fn what_version_2_stored_of_a_pod_still_opens() {
    let (setting, stored) = (setting(), format!("{REPOSITORY}/crates/soundstage/tests/cli/stored/2/pod"));
    let (folder, namespace) = (setting.state().join("sandboxes/box"), setting.run("echo $NAMESPACE"));
    for name in ["sandbox.json", "pod.json"] {
        let text = std::fs::read_to_string(format!("{stored}/{name}")).unwrap();
        let text = text.replace("@HOME@", setting.home.to_str().unwrap()).replace("@NAMESPACE@", namespace.success());
        setting.write(folder.join(name), &text);
    }
    setting.write(folder.join("private/home/file"), "kept");
    setting
        .run(&format!("cd {}; tar -cf pod.tar private; rm -r private/*; mv pod.tar private", folder.display()))
        .success();
    let ran = setting.run("SOUNDSTAGE_ORPHAN_TIMEOUT=1m box 'cat ~/file'");
    ran.exits(0, &["was evicted: the node was low on memory"]);
    assert_eq!(ran.success(), "kept");
}
