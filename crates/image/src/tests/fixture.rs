use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs, thread};

use base64::prelude::{BASE64_STANDARD, Engine};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use tar::{EntryType, Header};
use tempfile::TempDir;

use crate::digest::Digest;
use crate::manifest::architecture;
use crate::{Error, Image, Logins, Source, Store};

pub(super) const MTIME: i64 = 1_600_000_000;
pub(super) const PASSWORD: &str = "sesame-open";
pub(super) const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
pub(super) const INDEX: &str = "application/vnd.oci.image.index.v1+json";

pub(super) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub(super) struct Stage {
    pub(super) folder: TempDir,
    pub(super) store: Store,
    pub(super) logins: Logins,
}

impl Stage {
    pub(super) fn new() -> Self {
        // Storing an image flushes its whole filesystem, which is slow on a disk that a build has just written to.
        let folder = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
        Self { store: Store::at(folder.path().join("store")), logins: Logins::at(folder.path().join("docker")), folder }
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(super) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(&path, bytes)).unwrap();
        path
    }

    pub(super) fn log_in(&self, registry: &str, password: &str) {
        let auth = BASE64_STANDARD.encode(format!("mira:{password}"));
        self.write("docker/config.json", json!({ "auths": { registry: { "auth": auth } } }).to_string());
    }

    pub(super) fn pull(&self, reference: &str) -> Result<Image, Error> {
        self.store.pull(&reference.parse().unwrap(), &self.logins, &mut |_| {})
    }

    pub(super) fn obtain(&self, source: &str) -> Result<Image, Error> {
        self.store.obtain(&source.parse().unwrap(), &self.logins, &mut |_| {})
    }

    /// The image, and whether getting it took any work.
    pub(super) fn obtain_path(&self, path: &Path) -> (Image, bool) {
        let mut has_worked = false;
        (self.store.obtain(&Source::Path(path.into()), &self.logins, &mut |_| has_worked = true).unwrap(), has_worked)
    }

    pub(super) fn import(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<Vec<Image>, Error> {
        self.store.import(&self.write(name, bytes), None, &mut |_| {})
    }

    #[track_caller]
    pub(super) fn assert_empty(&self) {
        assert_eq!((self.store.list().unwrap(), self.leftovers()), (vec![], 0));
    }

    pub(super) fn leftovers(&self) -> usize {
        fs::read_dir(self.path("store/work")).map_or(0, Iterator::count)
    }
}

#[track_caller]
pub(super) fn assert_fails<T>(outcome: Result<T, impl ToString>, words: &str) {
    let message = outcome.err().map(|error| error.to_string());
    assert!(message.as_ref().is_some_and(|message| message.contains(words)), "wanted {words:?}, got {message:?}");
}

/// A tar archive from lines such as `d etc`, `f etc/a TEXT`, `l LINK TARGET` and `h LINK TARGET`; `c` is a device and
/// `p` a FIFO. An octal mode may follow the letter. Names are written as they are, however wrong.
pub(super) fn tar(lines: &[impl AsRef<str>]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for line in lines {
        let mut words = line.as_ref().splitn(3, ' ');
        let ((letter, mode), path) = (words.next().unwrap().split_at(1), words.next().unwrap());
        let rest = words.next().unwrap_or_default();
        let (kind, content, target) = match letter {
            "f" => (EntryType::Regular, rest, ""),
            "l" => (EntryType::Symlink, "", rest),
            "h" => (EntryType::Link, "", rest),
            "d" => (EntryType::Directory, "", ""),
            "p" => (EntryType::Fifo, "", ""),
            _ => (EntryType::Char, "", ""),
        };
        for (kind, name) in [(EntryType::GNULongName, path), (EntryType::GNULongLink, target)] {
            if !name.is_empty() {
                archive.append(&header(kind, 0, name.len()), name.as_bytes()).unwrap();
            }
        }
        let mode = u32::from_str_radix(mode, 8).unwrap_or(0o755);
        archive.append(&header(kind, mode, content.len()), content.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap()
}

fn header(kind: EntryType, mode: u32, size: usize) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(mode);
    header.set_size(size as u64);
    header.set_uid(4321);
    header.set_mtime(MTIME as u64);
    header.set_cksum();
    header
}

/// What is in a folder, in the lines that [`tar`] reads.
pub(super) fn contents(root: &Path) -> Vec<String> {
    let (mut pending, mut lines) = (vec![root.to_owned()], BTreeMap::new());
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
            let (path, kind) = (entry.path(), entry.file_type().unwrap());
            let name = path.strip_prefix(root).unwrap().display().to_string();
            let line = match () {
                () if kind.is_dir() => format!("d {name}"),
                () if kind.is_symlink() => format!("l {name} {}", fs::read_link(&path).unwrap().display()),
                () if kind.is_file() => format!("f {name} {}", fs::read_to_string(&path).unwrap()),
                () => format!("p {name}"),
            };
            lines.insert(name, line);
            pending.extend(kind.is_dir().then_some(path));
        }
    }
    lines.into_values().collect()
}

pub(super) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// In two frames with one to skip between them, as in `zstd:chunked`.
pub(super) fn zstd(bytes: &[u8]) -> Vec<u8> {
    let frame = |bytes: &[u8]| ruzstd::encoding::compress_to_vec(bytes, ruzstd::encoding::CompressionLevel::Fastest);
    [frame(&bytes[..700]), b"\x50\x2a\x4d\x18\x02\0\0\0hi".into(), frame(&bytes[700..])].concat()
}

/// An image's blobs. Its layers are in turn gzip, zstd and plain.
#[derive(Clone)]
pub(super) struct Built {
    pub(super) config: Vec<u8>,
    pub(super) layers: Vec<Vec<u8>>,
}

impl Built {
    pub(super) fn new(layers: &[&[&str]]) -> Self {
        Self::on(architecture(), layers)
    }

    pub(super) fn on(architecture: &str, layers: &[&[&str]]) -> Self {
        let tars: Vec<_> = layers.iter().map(|lines| tar(lines)).collect();
        let config = json!({
            "os": "linux", "architecture": architecture, "created": "2024-05-01T11:30:00.123456789+02:00",
            "config": { "Env": ["PATH=/bin", "OPTIONS=a=b", "BROKEN"], "Cmd": null },
            "rootfs": { "type": "layers", "diff_ids": Vec::from_iter(tars.iter().map(|it| Digest::of(it).to_string())) },
        });
        let layers = tars.iter().zip([gzip, zstd, <[u8]>::to_vec].iter().cycle()).map(|(tar, pack)| pack(tar));
        Self { config: config.to_string().into(), layers: layers.collect() }
    }

    pub(super) fn id(&self) -> String {
        Digest::of(&self.config).hex().into()
    }

    pub(super) fn manifest(&self) -> Vec<u8> {
        let layers =
            Vec::from_iter(self.layers.iter().map(|it| descriptor("application/vnd.oci.image.layer.v1.tar", it)));
        let config = descriptor("application/vnd.oci.image.config.v1+json", &self.config);
        json!({ "schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": layers }).to_string().into()
    }

    pub(super) fn blobs(&self) -> Vec<Vec<u8>> {
        [vec![self.config.clone(), self.manifest()], self.layers.clone()].concat()
    }

    /// Its entry in an index.
    pub(super) fn entry(&self) -> Value {
        let mut entry = descriptor(MANIFEST, &self.manifest());
        let config: Value = serde_json::from_slice(&self.config).unwrap();
        entry["platform"] = json!({ "os": "linux", "architecture": config["architecture"] });
        entry
    }
}

pub(super) fn descriptor(media_type: &str, bytes: &[u8]) -> Value {
    json!({ "mediaType": media_type, "digest": Digest::of(bytes).to_string(), "size": bytes.len() })
}

pub(super) fn index(entries: &[Value]) -> Vec<u8> {
    json!({ "schemaVersion": 2, "mediaType": INDEX, "manifests": entries }).to_string().into()
}

/// Runs the current test again, in a process of its own with only these variables, where [`errand`] gives `errand`.
pub(super) fn again(wrapper: &[&str], errand: &str, variables: &[(&str, &str)]) -> Output {
    let mut command = Command::new("env");
    command.args(wrapper).arg(env::current_exe().unwrap()).args(["--exact", thread::current().name().unwrap()]);
    command.env_clear().env("PATH", env::var("PATH").unwrap()).env("ERRAND", errand).envs(variables.iter().copied());
    command.output().unwrap()
}

pub(super) fn errand() -> Option<String> {
    env::var("ERRAND").ok()
}

#[track_caller]
pub(super) fn assert_passed(output: &Output) {
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(stdout.contains("ok. 1 passed"), "{stdout}{stderr}");
}
