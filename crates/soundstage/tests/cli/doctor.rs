//! `doctor` and `completions`.

use crate::stage::Stage;

as_each_user![
    it_tries_each_backend_and_gives_remedies,
    the_apparmor_profile_compiles,
    bash_completes_commands_and_values
];

fn it_tries_each_backend_and_gives_remedies(stage: &Stage) {
    let report = stage.sh("soundstage doctor").success().to_owned();
    for words in ["native  works", "docker  fails", "cannot reach Docker", "local   works", "`auto` uses native"] {
        assert!(report.contains(words), "{report}");
    }
    let ran = stage.sh("python3 $PROGRAMS/without.py namespaces soundstage doctor -o json");
    ran.exits(1, &[]);
    assert!(ran.json()["checks"][1]["remedy"].as_str().unwrap().contains("seccomp"));

    stage.write("soundstage.toml", "net = 'shut'");
    let ran = stage.sh("soundstage doctor");
    assert!(ran.code == 1 && ran.stdout.contains("soundstage.toml:1"), "{ran:?}");
}

fn the_apparmor_profile_compiles(stage: &Stage) {
    let profile = stage.sh("soundstage doctor --apparmor").success().to_owned();
    assert!(profile.contains(&format!("\"{}\"", stage.path("bin/soundstage").display())), "{profile}");
    // AppArmor 3 knows neither of these.
    let for_any_parser = "if [ -e /etc/apparmor.d/abi/4.0 ]; then cat; else grep -v -e ^abi -e userns,; fi";
    stage
        .sh(&format!(
            "soundstage doctor --apparmor | {for_any_parser} | apparmor_parser --skip-kernel-load --skip-cache"
        ))
        .success();
}

fn bash_completes_commands_and_values(stage: &Stage) {
    let complete = |words: &str| {
        let call =
            "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _soundstage soundstage \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"";
        stage
            .sh(&format!(
                "source <(soundstage completions bash); COMP_WORDS=(soundstage {words}); {call}; echo ${{COMPREPLY[*]}}"
            ))
            .success()
            .to_owned()
    };
    assert_eq!([complete("sn"), complete("exec --backend d"), complete("kee")], ["snapshot", "docker", ""]);
    for shell in ["zsh", "fish"] {
        assert!(stage.sh(&format!("soundstage completions {shell}")).success().contains("idle-timeout"));
    }
}
