//! Makes a sandbox's container, or finds it again, and starts the guest in it.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::{fs, process};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{getegid, geteuid};
use serde_json::{Value, json};
use soundstage_engine::Engine;
use soundstage_guest::{CONNECT, MARK, PIPES, processes};
use soundstage_tree::Place;
use soundstage_wire::message::{NAME_SERVER, Setup, User};
use soundstage_workspace::{Layer, Owner};

use super::container::{Container, Labels, Record, commit};
use super::mounts::Mounts;
use super::{Docker, images, unless};
use crate::layout::{GUEST, HOST_NAME, Planner, as_path};
use crate::{During, Error, Spec, Started, image, random_name, socket, trees};

const SOCKET: &str = "/.soundstage/socket";
/// For the guest alone, which drops them all.
const CAPABILITIES: [&str; 7] = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "NET_ADMIN", "SETGID", "SETPCAP", "SETUID"];
const PATIENCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 250_000_000 };

impl Docker {
    pub fn start(&self, spec: &Spec<'_>) -> Result<Started, Error> {
        let engine = self.engine()?;
        let own = (geteuid().as_raw(), getegid().as_raw());
        let outside = if own.0 == 0 { spec.owner()?.unwrap_or(own) } else { own };
        let user = if self.is_rootless { (0, 0) } else { outside };
        let layer = spec.copied_workspace(outside)?;

        let mut planner = Planner::new(spec, outside);
        let (mut setup, env) = self.plan(spec, &mut planner, user, layer.as_ref())?;
        let layout = planner.finish()?;
        setup.unlinked = layout.unlinked.iter().map(Into::into).collect();

        let (folder, private) = (spec.own_folder()?, spec.private("")?);
        let (labels, mut record) = (Labels::of(folder)?, Record::read(&private)?);
        let is_kept = spec.lasting && self.image.is_some();
        labels.sweep(&engine, record.container.as_deref().filter(|_| is_kept))?;
        let mut notices = self.notices(user);
        let mut old = self.find_again(&engine, record.container.take().filter(|_| is_kept), &mut notices)?;

        let files = folder.join("engine");
        trees::remove(&files).and_then(|()| fs::create_dir(&files)).during("make the container's files")?;
        let mut mounts = Mounts::of(&layout, &files, user)?;
        let listener = self.has_socket().then(|| socket::listen(&files, "socket"));
        let listener = listener.transpose().during("listen for the guest")?;
        if self.has_socket() {
            mounts.bind(&files.join("socket"), Path::new(SOCKET), false).during("mount the guest's socket")?;
        }
        let mut config = self.config(&labels, &mounts, is_kept);
        let unlimited = self.abilities.apply(spec.limits, &mut config["HostConfig"])?;

        // A container's mounts are fixed, and what must be hidden may have changed.
        if old.is_some() && record.mounts != mounts.binds {
            record.snapshot = old.take().map(|old| commit(&engine, &old.id)).transpose()?;
            record.write(&private)?;
            labels.sweep(&engine, None)?;
        }

        let needs_its_writes = is_kept || !self.is_local;
        let mark = (old.is_none() && needs_its_writes && self.own_kernel().is_some()).then(random_name);
        if let Some(mark) = &mark {
            config["Cmd"] = json!([MARK, mark, PIPES]);
        }

        let mut container = match old {
            Some(container) => container,
            None => {
                config["Image"] = match (&record.snapshot, &self.image) {
                    (Some(image), _) | (None, Some(super::Image { id: image, .. })) => image.clone(),
                    (None, None) => images::skeleton(&engine, &mounts.links)?,
                }
                .into();
                let created =
                    engine.post(&format!("/containers/create?name=soundstage-{}", random_name()), Some(&config))?;
                let mut container = Container::new(&engine, created["Id"].as_str().unwrap_or_default().into(), false);
                self.check_runtime(&container)?;
                if let Some(layer) = layer.as_ref().filter(|_| !self.is_local && record.snapshot.is_none()) {
                    upload_workspace(&container, spec.directory(), layer, user)?;
                }
                (record.container, record.mounts) = (Some(container.id.clone()), mounts.binds.clone());
                record.write(&private)?;
                container.is_kept = is_kept;
                container
            }
        };
        let (stream, door) = match listener {
            Some(listener) => container.start_locally(&listener)?,
            None => (container.start_attached(self.is_local)?, None),
        };
        if let Some(mark) = mark {
            // Or the next start would find the container again, and skip this.
            self.check_writes_arrive(&container, &stream, &mark).inspect_err(|_| container.is_kept = false)?;
        }
        let directory = spec.directory().into();
        Ok(Started { stream, door, machine: Box::new(container), setup, layer, directory, env, notices, unlimited })
    }

    fn has_socket(&self) -> bool {
        self.is_local && self.own_kernel().is_none()
    }

    fn plan(
        &self,
        spec: &Spec<'_>,
        planner: &mut Planner<'_>,
        (uid, gid): Owner,
        layer: Option<&Layer>,
    ) -> Result<(Setup, Vec<(OsString, OsString)>), Error> {
        let name = if uid == 0 { "root" } else { spec.host.user_name(uid) };
        let home: PathBuf = if uid == 0 { "/root".into() } else { planner.home(&spec.host.home) };
        let mut setup = Setup { sees_cgroup: true, ..Setup::default() };
        if self.is_local {
            planner.guest();
        }
        let env = match &self.image {
            None => {
                let env = planner.host_root((uid, gid), layer)?;
                planner.fill_keystore();
                env
            }
            Some(image) => {
                if self.is_local {
                    if uid != 0 {
                        planner.home_for_kept(&home)?;
                    }
                    planner.mounts(layer)?;
                    planner.kept(&home)?;
                }
                image::furnish(&mut setup, spec, &image.env);
                image::variables(&image.env, (name, uid, &home), true)
            }
        };
        setup.user = Some(User { uid, gid, name: name.into(), home: self.image.is_some().then_some(home) });
        Ok((setup, env))
    }

    fn notices(&self, user: Owner) -> Vec<String> {
        let as_root = "Docker cannot lend files to another user, so the sandbox runs as the real root, without its \
                       capabilities, and can read root's files in the system folders. Name an --image, or start it as \
                       an ordinary user, to prevent that";
        let unlabelled = "SELinux would keep the container from its mounts, so it runs without a label";
        let notices = [
            (user.0 == 0 && !self.is_rootless && self.image.is_none(), as_root),
            (self.has_selinux && self.is_local, unlabelled),
        ];
        notices
            .into_iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, notice)| notice.into())
            .chain(self.runtime_notice())
            .collect()
    }

    fn find_again(
        &self,
        engine: &Engine,
        id: Option<String>,
        notices: &mut Vec<String>,
    ) -> Result<Option<Container>, Error> {
        let Some(container) = id.map(|id| Container::new(engine, id, true)) else { return Ok(None) };
        if unless(&[404], container.inspect(""))?.is_none() {
            notices.push(
                "the sandbox's container was removed from the engine, and the changes to its image with it".into(),
            );
            return Ok(None);
        }
        // A keeper that was killed may have left it paused.
        container.stop()?;
        Ok(Some(container))
    }

    fn config(&self, labels: &Labels<'_>, mounts: &Mounts<'_>, is_kept: bool) -> Value {
        let mut security = vec!["no-new-privileges"];
        security.extend((self.has_selinux && self.is_local).then_some("label=disable"));
        json!({
            "Entrypoint": [as_path(GUEST)],
            "Cmd": if self.has_socket() { &[CONNECT, SOCKET][..] } else { &[PIPES] },
            "User": "0:0",
            "WorkingDir": "/",
            "Hostname": HOST_NAME,
            "Labels": labels.json(),
            "Healthcheck": { "Test": ["NONE"] },
            "OpenStdin": !self.has_socket(),
            "StdinOnce": !self.has_socket(),
            "HostConfig": {
                "Runtime": self.runtime,
                "NetworkMode": "none",
                "Dns": [NAME_SERVER],
                "DnsSearch": ["."],
                "ExtraHosts": [format!("{HOST_NAME}:127.0.1.1")],
                "Sysctls": { "net.ipv4.ip_unprivileged_port_start": "0" },
                "CapDrop": ["ALL"],
                "CapAdd": CAPABILITIES,
                "SecurityOpt": security,
                "IpcMode": "private",
                // Or files in the workspace would belong to one of the engine's remapped users.
                "UsernsMode": if self.is_local { "host" } else { "" },
                "Init": false,
                "AutoRemove": !is_kept,
                "ReadonlyRootfs": self.image.is_none(),
                "LogConfig": { "Type": "none" },
                "Mounts": mounts.binds,
                "Tmpfs": mounts.memory,
            },
        })
    }
}

fn upload_workspace(container: &Container, directory: &Path, layer: &Layer, user: Owner) -> Result<(), Error> {
    let name = directory.strip_prefix("/").unwrap_or(directory).as_os_str();
    let mut pack = |to: &mut dyn Write| {
        soundstage_tree::pack(&Place::source(&layer.upper(), None)?, name, user, &[], to).map(drop)
    };
    Ok(container.engine.upload(&container.id, "/", &mut pack)?)
}

impl Container {
    fn new(engine: &Engine, id: String, is_kept: bool) -> Self {
        Self { engine: engine.clone(), id, is_kept, guest: None, has_ended: false.into() }
    }

    fn start_locally(&mut self, listener: &UnixListener) -> Result<(UnixStream, Option<UnixStream>), Error> {
        self.post("start")?;
        let (stream, door) = (self.accept(listener)?, self.accept(listener)?);
        let peer = crate::native::sys::peer_id(&stream).filter(|_| processes::own_id() == Some(process::id()));
        self.guest = peer;
        Ok((stream, Some(door)))
    }

    fn accept(&self, listener: &UnixListener) -> Result<UnixStream, Error> {
        const REACH: &str = "reach the guest in its container";
        for _ in 0..120 {
            if poll(&mut [PollFd::new(listener, PollFlags::IN)], Some(&PATIENCE)).is_ok_and(|ready| ready > 0) {
                return listener.accept().map(|(stream, _)| stream).during(REACH);
            }
            if unless(&[404], self.inspect(""))?.is_none_or(|found| found["State"]["Running"] != true) {
                return Err(io::Error::other("it ended at once")).during(REACH);
            }
        }
        Err(io::ErrorKind::TimedOut).during(REACH)
    }

    /// Unless it is mounted, the guest is sent each time: it starts with capabilities, and the workload may have replaced
    /// the last one.
    fn start_attached(&self, guest_is_mounted: bool) -> Result<UnixStream, Error> {
        let mut pack = |to: &mut dyn Write| {
            let (mut tar, guest) = (tar::Builder::new(to), soundstage_guest::BINARY);
            tar.append_data(&mut images::header(0o755, guest.len()), as_path(&GUEST[1..]), guest)?;
            tar.finish()
        };
        if !guest_is_mounted {
            self.engine.upload(&self.id, "/", &mut pack)?;
        }
        let stream = self.engine.attach(&self.id)?;
        self.post("start")?;
        Ok(stream)
    }
}
