use super::Setting;

conformance![limited: running_out_of_memory_is_reported_as_that, processor_time_is_limited];
// A pod has no limit on processes.
conformance!(@each [processes_are_limited] [native_as_root native_image_as_root docker_as_user docker_remote_as_user
    local_as_root daemon_as_root]);
conformance![all: a_sandbox_that_outgrows_its_disk_is_stopped];

const HOG: &str = "./busybox dd if=/dev/zero of=/dev/null bs=200M count=1";

fn running_out_of_memory_is_reported_as_that(setting: &Setting) {
    setting.run(&format!("box --memory 64m 'exec {HOG}'")).exits(137, &["out of memory", "64m"]);
    assert!(!setting.within("kill -9 $$").stderr.contains("memory"), "the sandbox lives, and that is another end");
    setting.run(&format!("soundstage exec --memory 64m -- {HOG}")).exits(137, &["out of memory", "64m"]);
    setting.run(&format!("soundstage exec --memory 300m -- {HOG}")).success();
}

fn processes_are_limited(setting: &Setting) {
    let ran = setting.run(&format!("box --pids 20 'for n in $(seq 40); do sleep {} & done; true'", setting.mark()));
    assert!(ran.stderr.contains("fork"), "{ran:?}");
    assert!((5..20).contains(&setting.sleepers()), "{}", setting.sleepers());
}

/// A bound from above, which a slow machine meets all the more.
fn processor_time_is_limited(setting: &Setting) {
    let ran = setting.run("box --cpus 0.05 './busybox time -f \"%U %S %e\" ./busybox sh -c \"(sleep 3; kill \\$\\$) & while :; do :; done\"'");
    let times: Vec<f64> = ran.stderr.lines().last().unwrap().split(' ').map(|time| time.parse().unwrap()).collect();
    assert!(times[0] + times[1] < 0.08 * times[2] + 0.05, "{ran:?}");
}

fn a_sandbox_that_outgrows_its_disk_is_stopped(setting: &Setting) {
    let fill = |name: &str, megabytes: u32| {
        format!("./busybox dd if=/dev/urandom of={name} bs=1M count={megabytes} 2>/dev/null")
    };
    // On a daemon the workspace counts too, or a caller could send in any amount.
    let big = if setting.is_on_a_daemon() { 1 } else { 10 };
    setting.run(&format!("{}; box --cow --disk 8m '{}'", fill("big", big), fill("$HOME/small", 4))).success();
    setting.within(&format!("{}; sleep 170", fill("more", 6))).exits(125, &["disk limit of 8m"]);
    setting.within("test -s ~/small && rm more").success();
    setting
        .run(&format!("soundstage shell --disk 2m -c '{}'", fill("$HOME/file", 4)))
        .exits(125, &["disk limit of 2m"]);
    let removed = setting.run("soundstage rm box");
    assert!(!removed.stderr.contains("disk"), "{removed:?}");
}
