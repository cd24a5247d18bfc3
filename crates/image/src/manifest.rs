//! The documents that describe an image. Docker's and OCI's have the same shape, so media types are not needed.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::Error;
use crate::digest::Digest;
use crate::error::printable;

pub(crate) const MAX_DOCUMENT: u64 = 8 << 20;
const MAX_NESTED_INDEXES: usize = 4;

#[derive(Clone, Deserialize)]
pub(crate) struct Descriptor {
    pub(crate) digest: Digest,
    pub(crate) size: u64,
    pub(crate) platform: Option<Platform>,
    pub(crate) annotations: Option<BTreeMap<String, String>>,
}

#[derive(Clone, Deserialize)]
pub(crate) struct Platform {
    os: Option<String>,
    architecture: Option<String>,
    variant: Option<String>,
}

/// An index, which has `manifests`, or a manifest, which has the other two.
#[derive(Deserialize)]
pub(crate) struct Document {
    pub(crate) manifests: Option<Vec<Descriptor>>,
    config: Option<Descriptor>,
    layers: Option<Vec<Descriptor>>,
}

pub(crate) struct Manifest {
    pub(crate) config: Descriptor,
    pub(crate) layers: Vec<Descriptor>,
}

/// What is used of an image's configuration.
pub(crate) struct Config {
    /// The image's id, as in Docker. It covers the layers' content, through `diff_ids`.
    pub(crate) id: Digest,
    pub(crate) env: Vec<(String, String)>,
    pub(crate) created: Option<Timestamp>,
    /// The digest of each layer once it is decompressed.
    pub(crate) diff_ids: Vec<Digest>,
}

pub(crate) fn read_document(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if reader.take(MAX_DOCUMENT + 1).read_to_end(&mut bytes)? as u64 > MAX_DOCUMENT {
        return Err(io::Error::other(format!("it is larger than {} MiB", MAX_DOCUMENT >> 20)));
    }
    Ok(bytes)
}

pub(crate) fn parse<T: DeserializeOwned>(bytes: &[u8], what: &str) -> Result<T, Error> {
    serde_json::from_slice(bytes).map_err(|error| Error::unusable(what, error))
}

impl Document {
    pub(crate) fn listing(manifest: Descriptor) -> Self {
        Self { manifests: Some(vec![manifest]), config: None, layers: None }
    }

    /// Follows indexes down to this machine's manifest. `fetch` need not verify what it returns.
    pub(crate) fn resolve(
        mut self,
        mut fetch: impl FnMut(&Digest) -> Result<Vec<u8>, Error>,
    ) -> Result<Manifest, Error> {
        for _ in 0..=MAX_NESTED_INDEXES {
            let Some(manifests) = self.manifests else {
                let config = self.config.ok_or_else(|| {
                    Error::unusable("the manifest", "it is in neither OCI's format nor Docker's schema 2")
                })?;
                return Ok(Manifest { config, layers: self.layers.unwrap_or_default() });
            };
            let Descriptor { digest, .. } = &for_this_machine(manifests)?[0];
            let bytes = fetch(digest)?;
            digest.verify(&Digest::of(&bytes), "the manifest")?;
            self = parse(&bytes, "the manifest")?;
        }
        Err(Error::unusable("the index", "it nests too many others"))
    }
}

/// At least one, and the best first: a stated platform before none, and the variant that asks least of the processor.
pub(crate) fn for_this_machine(manifests: Vec<Descriptor>) -> Result<Vec<Descriptor>, Error> {
    let (mut fitting, others): (Vec<_>, Vec<_>) =
        manifests.into_iter().partition(|manifest| manifest.platform.as_ref().is_none_or(Platform::fits));
    fitting.sort_by_key(|m| (m.platform.is_none(), m.platform.as_ref().and_then(|platform| platform.variant.clone())));
    match (&*fitting, &*others) {
        ([], []) => Err(Error::unusable("the index", "it lists no image")),
        ([], _) => Err(misfit(others.iter().filter_map(|manifest| manifest.platform.as_ref()))),
        _ => Ok(fitting),
    }
}

/// This machine's, by Go's name for it.
pub(crate) fn architecture() -> &'static str {
    match std::env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        "x86" => "386",
        "powerpc64" => "ppc64le",
        "loongarch64" => "loong64",
        same => same,
    }
}

impl Platform {
    fn fits(&self) -> bool {
        let allows = |stated: &Option<String>, ours| stated.as_deref().is_none_or(|it| it.is_empty() || it == ours);
        allows(&self.os, "linux") && allows(&self.architecture, architecture())
    }
}

fn misfit<'a>(offered: impl IntoIterator<Item = &'a Platform>) -> Error {
    let name = |it: &Platform| [&it.os, &it.architecture].map(|part| part.as_deref().unwrap_or("unknown")).join("/");
    let names: BTreeSet<_> = offered.into_iter().map(name).collect();
    let offered = printable(Vec::from_iter(names).join(", "));
    Error::Platform { offered, wanted: format!("linux/{}", architecture()) }
}

impl Config {
    pub(crate) fn parse(bytes: &[u8], expected: Option<&Digest>, layers: usize) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Raw {
            #[serde(flatten)]
            platform: Platform,
            created: Option<String>,
            config: Option<Process>,
            rootfs: Rootfs,
        }
        #[derive(Deserialize)]
        struct Process {
            #[serde(rename = "Env")]
            env: Option<Vec<String>>,
        }
        #[derive(Deserialize)]
        struct Rootfs {
            diff_ids: Option<Vec<Digest>>,
        }

        const WHAT: &str = "the image's configuration";
        let id = Digest::of(bytes);
        expected.map_or(Ok(()), |expected| expected.verify(&id, WHAT))?;
        let raw: Raw = parse(bytes, WHAT)?;
        if !raw.platform.fits() {
            return Err(misfit([&raw.platform]));
        }
        let diff_ids = raw.rootfs.diff_ids.unwrap_or_default();
        if diff_ids.len() != layers {
            return Err(Error::unusable(WHAT, format!("it has {} layers, and the manifest {layers}", diff_ids.len())));
        }
        let env = raw.config.and_then(|process| process.env).unwrap_or_default();
        let env = env.iter().filter(|pair| !pair.contains('\0')).filter_map(|pair| pair.split_once('='));
        let env = env.filter(|(name, _)| !name.is_empty()).map(|(name, value)| (name.into(), value.into())).collect();
        Ok(Self { id, env, created: raw.created.and_then(|text| text.parse().ok()), diff_ids })
    }

    /// For a bare root filesystem. What is hashed is not JSON, so no real configuration has this id.
    pub(crate) fn of_root(content: &Digest) -> Self {
        let id = Digest::of(format!("root {content}").as_bytes());
        Self { id, env: Vec::new(), created: None, diff_ids: Vec::new() }
    }

    pub(crate) fn layer_name(&self, index: usize) -> String {
        format!("layer {} of {}", index + 1, self.diff_ids.len())
    }
}
