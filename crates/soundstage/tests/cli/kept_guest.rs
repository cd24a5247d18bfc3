//! The guest's program, which `native` mounts from the state folder.

use crate::stage::Stage;

as_each_user![
    no_workload_can_change_it,
    one_that_another_start_is_writing_is_not_replaced,
    a_damaged_one_is_replaced,
    a_state_folder_that_cannot_hold_it_is_done_without
];

const KEPT: &str = "~/.local/state/soundstage/guests/*";

fn no_workload_can_change_it(stage: &Stage) {
    let before = stage.sh(&format!("soundstage exec true && stat -c '%i %a' {KEPT} && cksum {KEPT}"));
    let change =
        "for file in /.soundstage/guest /local/state/soundstage/guests/*; do chmod 777 $file; echo >>$file; rm $file
        done 2>/dev/null; stat -c %i /.soundstage/guest";
    let ran = stage.inside(&format!("--volume {}/.local:/local:rw", stage.home.display()), change);
    assert!(before.success().starts_with(&format!("{} 555", ran.success())), "{before:?} {ran:?}");
    assert_eq!(stage.sh(&format!("stat -c '%i %a' {KEPT} && cksum {KEPT}")).success(), before.success());
    stage.sh("soundstage exec --volume ~/.local/state/soundstage/guests:/guests true").exits(125, &["guests"]);
}

/// The script plays the other start.
fn one_that_another_start_is_writing_is_not_replaced(stage: &Stage) {
    let ran = stage.sh(&format!(
        "soundstage exec true; kept=$(echo {KEPT}); stat -c %i $kept; mv $kept ~/draft
        exec 9<${{kept%/*}}; flock 9
        soundstage exec -- stat -c %i /.soundstage/guest 9<&- &
        until [[ $(readlink /proc/$!/exe /proc/$!/fd/* | xargs) = */soundstage\\ *guests* ]] || ! kill -0 $!; do sleep 0.05; done
        sleep 0.3
        mv ~/draft $kept; exec 9<&-; wait $!"
    ));
    let (written, mounted) = ran.success().split_once('\n').unwrap();
    assert_eq!(written, mounted);
}

fn a_damaged_one_is_replaced(stage: &Stage) {
    let start = |damage: &str| stage.sh(&format!("{damage} && soundstage exec echo ran"));
    assert_eq!(start("true").success(), "ran");
    for damage in ["truncate -s 100", "chmod 777"] {
        let ran = start(&format!("chmod u+w {KEPT} && {damage} {KEPT}"));
        assert!(ran.success() == "ran" && !ran.stderr.contains("guest"), "{ran:?}");
        assert_eq!(stage.sh(&format!("stat -c %a {KEPT}")).success(), "555");
    }
    start(&format!("chmod u+w {KEPT} && echo junk | dd of=$(echo {KEPT}) conv=notrunc && chmod u-w {KEPT}"))
        .exits(0, &["notice", "not taken from the state folder"]);
    assert!(!start("true").stderr.contains("guest"));
}

fn a_state_folder_that_cannot_hold_it_is_done_without(stage: &Stage) {
    for options in ["noexec", "ro", "size=64k"] {
        let mount = format!("mount -t tmpfs -o {options},uid=$(stat -c %u .),mode=700 tmpfs ../own");
        stage.administer(&format!("mkdir -p ../own; {mount}"));
        let ran = stage.sh("SOUNDSTAGE_HOME=$HOME/own soundstage exec echo ran");
        assert!(ran.success() == "ran" && !ran.stderr.contains("guest"), "{options}: {ran:?}");
    }
}
