//! The SDKs run everything in `/bin/bash -l`. Not every image has that, and many reset `PATH` in a login shell.

use std::ffi::OsString;

use soundstage_sandbox::{Command, Error, Follower, Sandbox, Terms};

const SHELLS: [&str; 3] = ["/bin/bash", "bash", "sh"];
/// Short, since `ps` and the shell's errors show it. It shares the script's first line, so that line numbers hold.
const PRELUDE: &str = r#"eval "$SOUNDSTAGE_LOGIN"; "#;
/// If the profiles have not kept the sandbox's `PATH` whole, it comes back, after whatever they added.
const RESTORE_PATH: &str = r#"case :$PATH: in *:"$SOUNDSTAGE_PATH":*) ;; *) PATH=$(IFS=:; set -f; for folder in $PATH; do
case :$SOUNDSTAGE_PATH: in (*:"$folder":*) ;; (*) printf %s: "$folder" ;; esac; done)$SOUNDSTAGE_PATH ;; esac
unset SOUNDSTAGE_LOGIN SOUNDSTAGE_PATH"#;

/// Any other command is started just as it is.
pub(super) async fn start(sandbox: &Sandbox, mut command: Command, terms: Terms) -> Result<Follower, Error> {
    let script = match Vec::from_iter(command.argv.iter().map(|word| word.to_str().unwrap_or_default()))[..] {
        ["/bin/bash", "-l", "-c", script] => format!("{PRELUDE}{script}"),
        ["/bin/bash", "-i", "-l"] => format!(r#"{PRELUDE}exec "$0" -i"#),
        _ => return sandbox.start_job(command, terms).await,
    };
    let given = command.env.iter().rfind(|(name, _)| name == "PATH").map(|(_, path)| path.as_os_str());
    if let Some(path) = given.or(sandbox.variable("PATH")).map(OsString::from) {
        command.env.extend([("SOUNDSTAGE_PATH".into(), path), ("SOUNDSTAGE_LOGIN".into(), RESTORE_PATH.into())]);
    }
    for shell in SHELLS {
        command.argv = [shell, "-l", "-c", &script].map(OsString::from).into();
        match sandbox.start_job(command.clone(), terms.clone()).await {
            Err(Error::NotStarted { code: 127, .. }) => {}
            started => return started,
        }
    }
    Err(Error::Invalid("the sandbox has neither bash nor sh".into()))
}
