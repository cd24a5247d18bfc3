//! A scope that systemd delegates to us: the machine's manager for root, and the user's own for anyone else.

use std::env;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use crate::folder::{new_name, read};
use crate::hierarchy::Place;
use crate::{DELEGATE, During, Limits, Obstacle, bus};

const LOG_IN: &str = "Log in as this user, or run `loginctl enable-linger`, so that systemd starts your manager";

pub(crate) struct Manager {
    socket: PathBuf,
    slice: &'static str,
    /// The slice's cgroup.
    cgroup: PathBuf,
}

impl Manager {
    pub(crate) fn find(place: &Place) -> Result<Self, Obstacle> {
        if !Path::new("/run/systemd/system").exists() {
            return Err(Obstacle {
                cause: format!("{} is not yours to divide", place.own.display()),
                remedy: DELEGATE,
            });
        }
        let uid = rustix::process::geteuid().as_raw();
        let (runtimes, top, slice) = if uid == 0 {
            (vec!["/run".into()], place.top.clone(), "system.slice")
        } else {
            // After `su` or in a cron job, the variable is missing or someone else's.
            let runtimes = [format!("/run/user/{uid}").into()].into_iter().chain(env::var_os("XDG_RUNTIME_DIR"));
            (runtimes.collect(), place.top.join(format!("user.slice/user-{uid}.slice/user@{uid}.service")), "app.slice")
        };
        // The manager's own socket is there even when no session bus is.
        let socket = runtimes.iter().map(|folder| Path::new(folder).join("systemd/private")).find(|path| path.exists());
        let managers = read(&top.join("init.scope"), "cgroup.procs");
        let Some(socket) = socket.filter(|_| !managers.is_empty()) else {
            return Err(Obstacle { cause: "systemd has no manager running for you".into(), remedy: LOG_IN });
        };
        // It would take our process ids for those of other processes.
        if managers.lines().any(|pid| pid == "0") {
            return Err(Obstacle { cause: "systemd is outside this PID namespace".into(), remedy: DELEGATE });
        }
        Ok(Self { socket, slice, cgroup: top.join(slice) })
    }

    /// A scope is outside the caller's cgroup, so it gets a copy of each limit that it would escape.
    pub(crate) fn inherit(&self, place: &Place, limits: &mut Limits) {
        let left = place.own.ancestors().take_while(|cgroup| !self.cgroup.starts_with(cgroup));
        left.for_each(|cgroup| limits.tighten_to(cgroup));
    }

    pub(crate) fn start_scope(&self, pid: u32) -> Result<Scope, Obstacle> {
        let mut anchor = Command::new("/bin/sh");
        anchor.args(["-c", "read -r soundstage_scope"]).env_clear().current_dir("/").process_group(0);
        let anchor = anchor.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let unit = new_name() + ".scope";
        let scope = Scope { anchor: anchor.during("run /bin/sh")?, cgroup: self.cgroup.join(&unit) };
        bus::start_scope(&self.socket, &unit, self.slice, &[pid, scope.anchor.id()])
            .during("get a scope from systemd")?;
        Ok(scope)
    }
}

pub(crate) struct Scope {
    pub(crate) cgroup: PathBuf,
    /// systemd removes a scope as soon as it is empty, and the count of out-of-memory kills with it. This process
    /// stays in it, outside the limits, until we let go or die.
    anchor: Child,
}

impl Drop for Scope {
    fn drop(&mut self) {
        let _ = self.anchor.kill();
        let _ = self.anchor.wait();
    }
}
