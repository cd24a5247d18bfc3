//! The parts of a layout that are not the user's choice: what the kernel provides, and the host's root.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use soundstage_workspace::{Layer, Owner};

use super::toolchains::Toolchains;
use super::{EMPTY_FILE, Entry, GUEST, OWN_FOLDER, Planner, Role, as_path, etc};
use crate::Error;

/// Shown read-only, where they exist.
const SYSTEM: &[&str] = &["/bin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store", "/opt", "/sbin", "/usr"];
const PROCESSORS: &str = "/sys/devices/system/cpu";
const DEVICES: &[&str] = &["/dev/full", "/dev/null", "/dev/random", "/dev/tty", "/dev/urandom", "/dev/zero"];
const DEVICE_LINKS: &[(&str, &str)] = &[
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/ptmx", "pts/ptmx"),
    ("/dev/stderr", "/proc/self/fd/2"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
];
/// These act on the whole machine, and let in its uid 0 without asking for a capability.
const PROC_READ_ONLY: &[&str] =
    &["/proc/acpi", "/proc/bus", "/proc/fs", "/proc/irq", "/proc/scsi", "/proc/sys", "/proc/sysrq-trigger"];
const PROC_HIDDEN: &[&str] = &["/proc/keys", "/proc/timer_list"];

impl Planner<'_> {
    /// `/dev`, `/proc`, `/sys` and the guest, for a backend that has no runtime to provide them.
    pub(crate) fn kernel(&mut self, in_image: bool) -> Result<(), Error> {
        if in_image {
            for path in [Path::new("/dev"), Path::new("/sys"), as_path(OWN_FOLDER)] {
                self.put(path, Entry::Memory(c"mode=755"));
            }
        }
        self.show(Path::new(PROCESSORS))?;
        for path in DEVICES.iter().map(Path::new) {
            let source = self.source(path, Role::Device)?;
            self.put(path, Entry::Host(source));
        }
        for (path, target) in DEVICE_LINKS {
            self.link(Path::new(path), Path::new(target))?;
        }
        self.put("/dev/pts", Entry::Terminals);
        self.put("/dev/shm", Entry::Memory(c"mode=1777"));
        PROC_READ_ONLY.iter().for_each(|path| self.put(path, Entry::ReadOnly));
        PROC_HIDDEN.iter().for_each(|path| self.put(path, Entry::Hidden { is_folder: false }));
        self.file(as_path(EMPTY_FILE), &[][..], false);
        match self.spec.guest {
            Some(path) => {
                let source = self.source(path, Role::System)?;
                self.put(as_path(GUEST), Entry::Host(source));
            }
            None => self.guest(),
        }
        Ok(())
    }

    pub(crate) fn guest(&mut self) {
        self.file(as_path(GUEST), soundstage_guest::BINARY, true);
    }

    /// The system folders, the mounts, `/etc` and the toolchains. Returns the variables that go with them.
    pub(crate) fn host_root(&mut self, user: Owner, layer: Option<&Layer>) -> Result<Vec<(OsString, OsString)>, Error> {
        let spec = self.spec;
        for path in SYSTEM.iter().map(Path::new) {
            match path.read_link() {
                Ok(target) => self.link(path, &target)?,
                Err(_) => self.show(path)?,
            }
        }
        self.put("/run", Entry::Memory(c"mode=755"));
        self.private("/tmp", "tmp", 0o1777)?;
        self.private("/var/tmp", "var-tmp", 0o1777)?;
        let home = self.home(&spec.host.home);
        self.private(&home, "home", 0o700)?;
        self.mounts(layer)?;
        self.kept(&home)?;

        for path in etc::FROM_HOST.iter().map(PathBuf::from).chain(etc::versioned()) {
            self.show(&path)?;
        }
        let name = spec.host.user_name(user.0);
        for (path, content) in etc::accounts(name, user, &home).into_iter().chain(etc::network()) {
            self.file(path, content.into_bytes(), false);
        }
        for (path, target) in etc::LINKS {
            self.link(Path::new(path), Path::new(target))?;
        }

        let toolchains = Toolchains::find(spec.host, spec.workspace, spec.volumes);
        for path in spec.installed.iter().chain(&toolchains.shown) {
            self.show(path)?;
        }
        for (path, target) in &toolchains.links {
            self.link(path, target)?;
        }
        if let Some(alias) = spec.workspace_alias {
            self.link(alias, spec.directory())?;
        }
        self.trust(toolchains.prefixes())?;
        let env = [etc::variables(name, user.0, &home), toolchains.variables()].concat();
        self.secrets = toolchains.secrets;
        Ok(env)
    }

    /// The path of the real home, where toolchains expect it. Service accounts have homes such as `/` and
    /// `/usr/sbin`, and get another.
    pub(crate) fn home(&self, spelled: &Path) -> PathBuf {
        let real = spelled.canonicalize().unwrap_or_else(|_| spelled.to_owned());
        let taken = ["/", "/dev", "/etc", "/proc", "/usr/bin", "/usr/sbin", "/dev/null"].iter().chain(SYSTEM);
        let usable =
            !taken.into_iter().any(|path| real == Path::new(path)) && (real.is_dir() || !self.is_from_host(&real));
        if usable { real } else { "/home/user".into() }
    }
}
