//! `soundstage mcp`.

use serde_json::json;

use super::Setting;
use crate::tools::{call, exchange, says};

// On a daemon, a sandbox with no name has no snapshots.
conformance!(@each [tools_reach_the_workspace_and_leave_nothing_behind]
    [native_image_as_root docker_as_user docker_remote_as_user kubernetes_as_user local_as_user]);

fn tools_reach_the_workspace_and_leave_nothing_behind(setting: &Setting) {
    let shell = |id, command: &str| call(id, "shell", &json!({"command": command}));
    let [snapshot, restore] =
        [(2, "snapshot"), (4, "restore")].map(|(id, tool)| call(id, tool, &json!({"tag": "one"})));
    let steps = json!([
        shell(1, "echo before >~/mine"),
        snapshot,
        shell(3, "echo after >~/mine"),
        restore,
        shell(5, "cp ~/mine made; seq 20000"),
    ]);
    says(&exchange(setting, "soundstage mcp", &[&steps])[0][4], "The whole is in");
    assert_eq!(setting.sh("cat made; soundstage ls -o json").success(), "before\n[]");
    assert_eq!(setting.containers(), [""; 0]);
}
