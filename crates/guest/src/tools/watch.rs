//! Reports what happens in a folder, through inotify.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::io::{self, Write};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;
use soundstage_wire::tool::{Act, Seen};

use super::details::Accounts;
use super::{sorted, write_line};

const WANTED: WatchFlags = WatchFlags::CREATE
    .union(WatchFlags::MODIFY)
    .union(WatchFlags::ATTRIB)
    .union(WatchFlags::DELETE)
    .union(WatchFlags::MOVE)
    .union(WatchFlags::MOVE_SELF)
    .union(WatchFlags::ONLYDIR);

struct Watch<'a, W> {
    inotify: &'a OwnedFd,
    top: &'a Path,
    is_recursive: bool,
    accounts: Accounts,
    /// These and the names start at the top.
    folders: HashMap<i32, PathBuf>,
    /// What is known to exist. A new folder is both read and watched, so its files may be found twice.
    names: BTreeSet<PathBuf>,
    out: W,
}

/// It ends only with an error.
pub(super) fn watch(top: &Path, is_recursive: bool, out: impl Write) -> io::Result<()> {
    let inotify = &inotify::init(CreateFlags::CLOEXEC).map_err(explain)?;
    let (accounts, folders, names) = (Accounts::read(), HashMap::new(), BTreeSet::new());
    let mut watch = Watch { inotify, top, is_recursive, accounts, folders, names, out };
    watch.add(PathBuf::new())?;
    write_line(&mut watch.out, &Seen::Ready)?;

    let mut buffer = [MaybeUninit::uninit(); 16 * 1024];
    let (mut events, mut draft) = (inotify::Reader::new(inotify, &mut buffer), None);
    loop {
        if events.is_buffer_empty() {
            watch.out.flush()?;
        }
        let event = match events.next() {
            Err(Errno::INTR) => continue,
            event => event?,
        };
        let (what, folder) = (event.events(), watch.folders.get(&event.wd()));
        if what.contains(ReadFlags::QUEUE_OVERFLOW) {
            return Err(io::Error::other("changes came faster than they were read, and some were lost"));
        }
        match (folder, event.file_name().map(|name| OsStr::from_bytes(name.to_bytes()))) {
            // Our own tool writes a file under another name, and then renames it.
            (_, Some(name)) if is_draft(name) => {
                draft = what.contains(ReadFlags::MOVED_FROM).then_some(event.cookie()).or(draft);
            }
            (Some(folder), Some(name)) => watch.handle(folder.join(name), what, draft == Some(event.cookie()))?,
            (Some(folder), None) if what.intersects(ReadFlags::IGNORED | ReadFlags::MOVE_SELF) => {
                if folder.as_os_str().is_empty() {
                    return Err(io::Error::new(io::ErrorKind::NotFound, "it has been moved or removed"));
                }
                if what.contains(ReadFlags::IGNORED) {
                    watch.folders.remove(&event.wd());
                }
            }
            _ => {}
        }
    }
}

impl<W: Write> Watch<'_, W> {
    fn handle(&mut self, name: PathBuf, what: ReadFlags, was_draft: bool) -> io::Result<()> {
        if what.intersects(ReadFlags::DELETE | ReadFlags::MOVED_FROM) {
            self.forget(&name, what.contains(ReadFlags::ISDIR));
            return self.tell(&name, if what.contains(ReadFlags::DELETE) { Act::Removed } else { Act::MovedAway });
        }
        if !what.intersects(ReadFlags::CREATE | ReadFlags::MOVED_TO) {
            return self.tell(&name, if what.contains(ReadFlags::MODIFY) { Act::Written } else { Act::Attributes });
        }
        if self.names.insert(name.clone()) || what.contains(ReadFlags::MOVED_TO) && !was_draft {
            self.tell(&name, Act::Created)?;
        }
        if was_draft {
            self.tell(&name, Act::Written)?;
        }
        if self.is_recursive && what.contains(ReadFlags::ISDIR) {
            self.add(name)?.iter().try_for_each(|found| self.tell(found, Act::Created))?;
        }
        Ok(())
    }

    /// Gives what is in it that was not known.
    fn add(&mut self, folder: PathBuf) -> io::Result<Vec<PathBuf>> {
        let (mut waiting, mut found) = (vec![folder], Vec::new());
        while let Some(folder) = waiting.pop() {
            let (path, is_top) = (self.top.join(&folder), folder.as_os_str().is_empty());
            match inotify::add_watch(
                self.inotify,
                &path,
                if is_top { WANTED } else { WANTED | WatchFlags::DONT_FOLLOW },
            ) {
                Err(Errno::NOENT | Errno::NOTDIR | Errno::ACCESS) if !is_top => continue,
                added => self.folders.insert(added.map_err(explain)?, folder.clone()),
            };
            for path in sorted(&path).unwrap_or_default() {
                let Some(name) = path.file_name().filter(|name| !is_draft(name)) else { continue };
                let name = folder.join(name);
                let is_folder = self.is_recursive && path.symlink_metadata().is_ok_and(|found| found.is_dir());
                waiting.extend(is_folder.then(|| name.clone()));
                found.extend(self.names.insert(name.clone()).then_some(name));
            }
        }
        Ok(found)
    }

    fn forget(&mut self, name: &Path, is_folder: bool) {
        let below = self.names.range(name.to_owned()..).take_while(|known| known.starts_with(name));
        Vec::from_iter(below.cloned()).iter().for_each(|known| _ = self.names.remove(known));
        if is_folder {
            let gone = self.folders.extract_if(|_, folder| folder.starts_with(name));
            gone.for_each(|(descriptor, _)| _ = inotify::remove_watch(self.inotify, descriptor));
        }
    }

    fn tell(&mut self, name: &Path, act: Act) -> io::Result<()> {
        let is_there = !matches!(act, Act::Removed | Act::MovedAway);
        let details = is_there.then(|| self.accounts.describe(&self.top.join(name)).ok()).flatten();
        write_line(&mut self.out, &Seen::Change { name: name.display().to_string(), act, details })
    }
}

/// As `replace_file` names them.
fn is_draft(name: &OsStr) -> bool {
    name.to_str().is_some_and(|name| name.starts_with(".soundstage-") && name.ends_with(".new"))
}

fn explain(error: Errno) -> io::Error {
    let limit = |name| io::Error::other(format!("this machine has reached its limit fs.inotify.{name}"));
    match error {
        Errno::MFILE => limit("max_user_instances"),
        Errno::NOSPC => limit("max_user_watches"),
        _ => error.into(),
    }
}
