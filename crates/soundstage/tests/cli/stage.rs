//! A pretend machine for one test: a scratch home, no variables of ours, and a network with no route out.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::{PermissionsExt, lchown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use rustix::process::{Pid, Signal, getegid, geteuid, kill_process};
use serde_json::Value;
use tempfile::TempDir;

pub(crate) const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
/// It looks public, and exists only on the stage's loopback interface.
pub(crate) const PUBLIC_ADDRESS: &str = "93.184.216.34";
const ORDINARY_ID: u32 = 4242;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum User {
    Root,
    Ordinary,
}

pub(crate) struct Stage {
    /// Keeps the namespaces alive.
    holder: Background,
    folder: TempDir,
    pub(crate) user: User,
    pub(crate) home: PathBuf,
    /// The current folder of every command.
    pub(crate) project: PathBuf,
    /// Given to every command.
    pub(crate) env: Vec<(&'static str, String)>,
    /// These end last.
    pub(crate) servers: Vec<Background>,
}

#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// Killed when dropped.
pub(crate) struct Background(pub(crate) Child);

impl Stage {
    pub(crate) fn new(user: User) -> Self {
        let is_root = geteuid().is_root();
        assert!(is_root || user == User::Ordinary, "this test needs root; without it, `scripts/test` leaves it out");
        let open = fs::Permissions::from_mode(0o755);
        let folder = tempfile::Builder::new().prefix("soundstage-test-").permissions(open).tempdir_in("/tmp").unwrap();

        // An ordinary user may not be able to reach the checkout, so what the tests need of it is mounted here.
        let prepare = format!(
            r#"ip link set lo up
            ip address add {PUBLIC_ADDRESS}/32 dev lo
            ip address add 10.1.2.3/32 dev lo
            mkdir bin clients programs
            touch bin/soundstage
            printf '127.0.0.1 localhost loopback.test\n{PUBLIC_ADDRESS} public.test\n10.1.2.3 intranet.test\n' >hosts
            printf 'passwd: files\ngroup: files\nhosts: files\n' >nsswitch.conf
            mount --bind hosts /etc/hosts
            mount --bind nsswitch.conf /etc/nsswitch.conf
            if [ -d /run/nscd ]; then mount -t tmpfs tmpfs /run/nscd; fi
            mount --bind "$0" bin/soundstage
            mount --bind "$1/tests/clients" clients
            cp "$1"/crates/soundstage/tests/cli/programs/*.py programs
            chmod -R a+rX programs
            echo ready
            exec cat"#
        );
        let mut holder = Command::new("unshare");
        holder
            .args(if is_root { &[][..] } else { &["--map-root-user"] })
            .args(["--net", "--mount", "sh", "-ec", &prepare]);
        holder.args([env!("CARGO_BIN_EXE_soundstage"), REPOSITORY]).current_dir(&folder).env("PATH", system_path());
        let holder = Background::start(holder.stdin(Stdio::piped()));

        let home = folder.path().join("home");
        // So that nothing falls back to this machine's own engine.
        let env = vec![("DOCKER_HOST", format!("unix://{}/no-engine", folder.path().display()))];
        let stage = Self { holder, user, project: home.join("project"), home, folder, env, servers: Vec::new() };
        stage.make_folder(&stage.project);
        if user == User::Ordinary {
            // This user has no cgroup, and every command would say so.
            stage.write(stage.config(), "memory = 'none'\ncpus = 'none'\npids = 'none'\n");
        }
        stage
    }

    /// A path outside the home folder.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn config(&self) -> PathBuf {
        self.home.join(".config/soundstage/config.toml")
    }

    pub(crate) fn state(&self) -> PathBuf {
        self.home.join(".local/state/soundstage")
    }

    /// Only root can enter it.
    pub(crate) fn network(&self) -> fs::File {
        fs::File::open(format!("/proc/{}/ns/net", self.holder.0.id())).unwrap()
    }

    /// The user id that the stage's commands have.
    pub(crate) fn uid(&self) -> u32 {
        if geteuid().is_root() && self.user == User::Ordinary { ORDINARY_ID } else { geteuid().as_raw() }
    }

    fn hand_over(&self, path: &Path) {
        if geteuid().is_root() {
            lchown(path, Some(self.uid()), Some(self.uid())).unwrap();
        }
    }

    fn make_folder(&self, path: &Path) {
        if !path.exists() {
            self.make_folder(path.parent().unwrap());
            fs::create_dir(path).unwrap();
            self.hand_over(path);
        }
    }

    /// Writes a file of the user's, by its path from the project. One that starts with `#!` is executable.
    pub(crate) fn write(&self, path: impl AsRef<Path>, content: &str) {
        let path = self.project.join(path);
        self.make_folder(path.parent().unwrap());
        fs::write(&path, content).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(if content.starts_with("#!") { 0o755 } else { 0o644 }))
            .unwrap();
        self.hand_over(&path);
    }

    /// Copies a file from the repository to the same path in the project.
    pub(crate) fn copy(&self, path: &str) {
        self.write(path, &fs::read_to_string(Path::new(REPOSITORY).join(path)).unwrap());
    }

    fn enter(&self, launcher: &[String]) -> Command {
        let mut command = Command::new("nsenter");
        command.args(["--target", &self.holder.0.id().to_string(), "--net", "--mount"]);
        command.args(if geteuid().is_root() { &[][..] } else { &["--user", "--preserve-credentials"] });
        command.args(launcher).args(["env", "--default-signal", "--chdir"]).arg(&self.project);
        command.env_clear().env("HOME", &self.home).env("PROGRAMS", self.path("programs")).stdin(Stdio::null());
        command.env("PATH", format!("{}:{}", self.path("bin").display(), system_path()));
        command.envs(self.env.iter().cloned());
        command
    }

    /// Give it a program and its arguments. Each launcher replaces itself, so the child's id is the program's.
    pub(crate) fn command(&self) -> Command {
        let launcher = match (geteuid().is_root(), self.user) {
            (true, User::Root) => String::new(),
            (true, User::Ordinary) => format!("setpriv --reuid={ORDINARY_ID} --regid={ORDINARY_ID} --clear-groups"),
            (false, _) => format!("unshare --map-user={} --map-group={}", geteuid().as_raw(), getegid().as_raw()),
        };
        self.enter(&launcher.split_whitespace().map(str::to_owned).collect::<Vec<_>>())
    }

    /// Runs a bash script as the user.
    pub(crate) fn sh(&self, script: &str) -> Ran {
        Ran::of(self.command().args(["timeout", "--kill-after=5", "180", "bash", "-c", script]))
    }

    /// Runs a script in a sandbox, with these options.
    pub(crate) fn inside(&self, options: &str, script: &str) -> Ran {
        let mut command = self.command();
        command.args(["timeout", "--kill-after=5", "180", "soundstage", "exec"]).args(options.split_whitespace());
        Ran::of(command.args(["--", "bash", "-c", script]))
    }

    /// Runs a script that may change the stage's mounts and addresses.
    pub(crate) fn administer(&self, script: &str) {
        Ran::of(self.enter(&[]).args(["sh", "-ec", script])).success();
    }

    /// Gives the ordinary user an account, and the subordinate ids that most have.
    pub(crate) fn give_subordinate_ids(&self) {
        let (folder, home) = (self.folder.path().display(), self.home.display());
        self.administer(&format!(
            "cd {folder}; cp /etc/passwd .; echo tester:x:{ORDINARY_ID}:{ORDINARY_ID}::{home}:/bin/sh >>passwd
            echo tester:700000:65536 >subids
            mount --bind passwd /etc/passwd; mount --bind subids /etc/subuid; mount --bind subids /etc/subgid"
        ));
    }

    /// Starts a script as the user, and waits for it to print `ready`.
    pub(crate) fn background(&self, script: &str) -> Background {
        Background::start(self.command().args(["bash", "-c", &format!("exec {script}")]))
    }

    pub(crate) fn json(&self, path: &str) -> Value {
        serde_json::from_slice(&fs::read(self.project.join(path)).unwrap()).unwrap()
    }
}

impl Drop for Stage {
    /// Named sandboxes outlive the commands that made them.
    fn drop(&mut self) {
        let remove = r#"find "$HOME" -path '*/sandboxes/*' -prune -print 2>/dev/null | while read -r folder; do
            SOUNDSTAGE_HOME=${folder%/sandboxes/*} soundstage rm --remote none "${folder##*/}"
        done"#;
        self.sh(remove);
    }
}

/// The system's own programs first: a version manager's shims would need the real home.
fn system_path() -> String {
    format!("/usr/sbin:/usr/bin:/sbin:/bin:{}", env::var("PATH").unwrap())
}

impl Ran {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// Its stdout, trimmed.
    #[track_caller]
    pub(crate) fn success(&self) -> &str {
        assert_eq!(self.code, 0, "{}\n{}", self.stdout, self.stderr);
        self.stdout.trim()
    }

    #[track_caller]
    pub(crate) fn exits(&self, code: i32, saying: &[&str]) {
        assert_eq!(self.code, code, "{}\n{}", self.stdout, self.stderr);
        for words in saying {
            assert!(self.stderr.contains(words), "expected {words:?} in:\n{}", self.stderr);
        }
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}\n{}\n{}", self.stdout, self.stderr))
    }
}

impl Background {
    pub(crate) fn start(command: &mut Command) -> Self {
        let mut started = Self(command.process_group(0).stdout(Stdio::piped()).spawn().unwrap());
        assert_eq!(started.line(), "ready");
        started
    }

    pub(crate) fn line(&mut self) -> String {
        let mut line = String::new();
        BufReader::with_capacity(1, self.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        line.trim_end().to_owned()
    }

    pub(crate) fn signal(&self, signal: Signal) {
        send(signal, self.0.id());
    }

    pub(crate) fn exit_code(&mut self) -> Option<i32> {
        eventually("the process ends", || self.0.try_wait().unwrap().is_some());
        self.0.wait().unwrap().code()
    }

    /// Every live process below it, with its state as `ps` spells it.
    pub(crate) fn descendants(&self) -> Vec<(u32, char)> {
        let all: Vec<_> = fs::read_dir("/proc")
            .unwrap()
            .filter_map(|entry| status(entry.ok()?.file_name().to_str()?.parse().ok()?))
            .collect();
        let mut found = vec![(self.0.id(), 'R')];
        let mut next = 0;
        while let Some(&(parent, _)) = found.get(next) {
            found.extend(all.iter().filter(|process| process.2 == parent).map(|process| (process.0, process.1)));
            next += 1;
        }
        found.split_off(1)
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[track_caller]
pub(crate) fn send(signal: Signal, pid: u32) {
    kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}

/// The id, state and parent of a process that is running.
pub(crate) fn status(pid: u32) -> Option<(u32, char, u32)> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    Some((pid, fields.next()?.chars().next().filter(|state| *state != 'Z')?, fields.next()?.parse().ok()?))
}

#[track_caller]
pub(crate) fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
