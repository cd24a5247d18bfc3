//! Finds the cluster as `kubectl` would: in kubeconfig files, or else around the pod that we run in.

use std::path::{Path, PathBuf};
use std::{env, fs};

use base64::prelude::{BASE64_STANDARD, Engine};
use http::Uri;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use soundstage_tree::text::text;

use crate::{Error, quote};

const MAX_BYTES: u64 = 8 << 20;
const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
const MEND: &str = "check it with `kubectl config view`; --kubeconfig and --kube-context choose another";

/// Where a cluster's settings are. It holds no credential, so it can be stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Access {
    /// With none, the cluster is the one that we run in.
    pub files: Vec<PathBuf>,
    pub context: String,
    pub namespace: String,
}

/// A cluster's or a user's settings, in a kubeconfig's own words.
#[derive(Clone, Default)]
pub(crate) struct Entry {
    pub(crate) fields: Value,
    /// Relative paths start here.
    pub(crate) folder: PathBuf,
}

pub(crate) fn invalid(problem: impl std::fmt::Display) -> Error {
    Error::Setting { problem: quote(&problem.to_string()), remedy: MEND }
}

impl Access {
    pub fn find(file: Option<&Path>, context: Option<&str>, namespace: Option<&str>) -> Result<Self, Error> {
        let listed = env::var_os("KUBECONFIG").filter(|list| !list.is_empty());
        let candidates: Vec<PathBuf> = match (file, &listed) {
            (Some(file), _) => vec![file.into()],
            (None, Some(list)) => env::split_paths(list).collect(),
            (None, None) => env::home_dir().iter().map(|home| home.join(".kube/config")).collect(),
        };
        let files = Vec::from_iter(candidates.iter().filter(|file| file.exists()).flat_map(std::path::absolute));
        let (context, usual) = if !files.is_empty() {
            let all = Files::read(&files)?;
            let context = context.or(all.current()).ok_or_else(|| invalid("the kubeconfig has no current context"))?;
            (context.into(), all.entry("context", context)?.text("namespace").unwrap_or("default").to_owned())
        } else if listed.is_none() && context.is_none() && env::var_os("KUBERNETES_SERVICE_HOST").is_some() {
            let own = fs::read_to_string(Path::new(SERVICE_ACCOUNT).join("namespace"));
            (String::new(), own.map_err(|error| invalid(format!("this pod has no service account's token: {error}")))?)
        } else {
            let places = Vec::from_iter(candidates.iter().map(|file| file.display().to_string())).join(" or ");
            let remedy = "give --kubeconfig, or set KUBECONFIG";
            return Err(Error::Setting { problem: quote(&format!("there is no kubeconfig at {places}")), remedy });
        };
        let namespace = namespace.unwrap_or(usual.trim()).to_owned();
        if namespace.is_empty() || !namespace.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')) {
            return Err(invalid(format!("`{namespace}` cannot be the name of a namespace")));
        }
        Ok(Self { files, context, namespace })
    }

    /// The kubeconfigs, and the files that they name for credentials.
    pub fn secret_files(&self) -> Vec<PathBuf> {
        let user = self.entries().map(|(_, user)| user).unwrap_or_default();
        let named = ["client-key", "tokenFile"].into_iter().filter_map(|key| user.path(key));
        self.files.iter().cloned().chain(named).collect()
    }

    /// The cluster's, and the user's.
    pub(crate) fn entries(&self) -> Result<(Entry, Entry), Error> {
        if self.files.is_empty() {
            let [host, port] = ["HOST", "PORT"].map(|part| env::var(format!("KUBERNETES_SERVICE_{part}")));
            let (host, port) = host.ok().zip(port.ok()).ok_or_else(|| invalid("this is no longer in a cluster"))?;
            let host = if host.contains(':') { format!("[{host}]") } else { host };
            let entry = |fields| Entry { fields, folder: SERVICE_ACCOUNT.into() };
            let cluster = json!({ "server": format!("https://{host}:{port}"), "certificate-authority": "ca.crt" });
            return Ok((entry(cluster), entry(json!({ "tokenFile": "token" }))));
        }
        let all = Files::read(&self.files)?;
        let context = all.entry("context", &self.context)?;
        let user = context.text("user").map(|name| all.entry("user", name)).transpose()?;
        Ok((all.entry("cluster", context.text("cluster").unwrap_or_default())?, user.unwrap_or_default()))
    }
}

/// Of two files that have the same thing, the first wins.
struct Files(Vec<Entry>);

impl Files {
    fn read(paths: &[PathBuf]) -> Result<Self, Error> {
        let read = |path: &PathBuf| {
            let failed = |reason: String| invalid(format!("cannot read the kubeconfig {}: {reason}", path.display()));
            let text = text(path, MAX_BYTES).map_err(|error| failed(error.to_string()))?;
            // Its own message would show the lines around, and a token with them.
            let fields = serde_saphyr::from_str(&text).map_err(|error| {
                let line = error.location().map(|place| format!(" at line {}", place.line()));
                failed(format!("it is not valid YAML{}", line.unwrap_or_default()))
            });
            Ok(Entry { fields: fields?, folder: path.parent().unwrap_or(path).into() })
        };
        paths.iter().map(read).collect::<Result<_, _>>().map(Self)
    }

    fn current(&self) -> Option<&str> {
        self.0.iter().find_map(|file| file.text("current-context"))
    }

    fn entry(&self, kind: &str, name: &str) -> Result<Entry, Error> {
        let all = Vec::from_iter(self.0.iter().flat_map(|Entry { fields, folder }| {
            let listed = fields[format!("{kind}s")].as_array().into_iter().flatten();
            listed.map(move |item| (item["name"].as_str().unwrap_or_default(), &item[kind], folder))
        }));
        let found = all.iter().find(|(own, ..)| *own == name);
        found.map(|&(_, fields, folder)| Entry { fields: fields.clone(), folder: folder.clone() }).ok_or_else(|| {
            let names = Some(Vec::from_iter(all.iter().map(|(name, ..)| *name)).join(", ")).filter(|it| !it.is_empty());
            invalid(format!("the kubeconfig has no {kind} called `{name}`; it has: {}", names.unwrap_or("none".into())))
        })
    }
}

impl Entry {
    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        self.fields[key].as_str().filter(|text| !text.is_empty())
    }

    pub(crate) fn path(&self, key: &str) -> Option<PathBuf> {
        self.text(key).map(|path| self.folder.join(path))
    }

    pub(crate) fn url(&self, key: &str) -> Result<Option<Uri>, Error> {
        let parse = |text: &str| {
            let uri = if text.contains("://") { text.parse() } else { format!("https://{text}").parse() };
            uri.ok().filter(|uri: &Uri| uri.host().is_some()).ok_or_else(|| invalid(format!("`{key}` is not a URL")))
        };
        self.text(key).map(parse).transpose()
    }

    /// What is given as `KEY-data`, or else in the file that `KEY` names.
    pub(crate) fn content(&self, key: &str) -> Result<Option<Vec<u8>>, Error> {
        if let Some(data) = self.text(&format!("{key}-data")) {
            let decoded = BASE64_STANDARD.decode(String::from_iter(data.split_whitespace()));
            return decoded.map(Some).map_err(|_| invalid(format!("`{key}-data` is not in Base64")));
        }
        let read = |path: PathBuf| {
            text(&path, MAX_BYTES).map_err(|error| invalid(format!("cannot read `{key}`, {}: {error}", path.display())))
        };
        self.path(key).map(|path| read(path).map(Into::into)).transpose()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const ONE: &str = "current-context: a\ncontexts:\n- name: a\n  context: {cluster: c, user: u, namespace: team}\n\
                       users:\n- name: u\n  user: {token: made-up, client-key: keys/own}\n";
    const TWO: &str = "current-context: b\nusers: [{name: u, user: {token: other}}]\nclusters:\n\
                       - name: c\n  cluster: {server: 'cluster.test:6443', certificate-authority-data: cGVt}\n";

    #[test]
    fn files_are_merged_and_the_first_wins() {
        let folder = tempfile::tempdir().unwrap();
        let [one, two] = ["one", "two"].map(|name| folder.path().join(name));
        fs::write(&one, format!("\u{feff}{}", ONE.replace('\n', "\r\n"))).and(fs::write(&two, TWO)).unwrap();
        let mut access = Access::find(Some(&one), None, None).unwrap();
        assert_eq!((&*access.context, &*access.namespace), ("a", "team"));
        assert!(access.entries().err().unwrap().to_string().contains("no cluster called `c`; it has: none"));

        access.files.push(two.clone());
        let (cluster, user) = access.entries().unwrap();
        assert_eq!(cluster.url("server").unwrap().unwrap(), "https://cluster.test:6443/");
        assert_eq!(cluster.content("certificate-authority").unwrap().unwrap(), b"pem");
        assert_eq!(user.text("token"), Some("made-up"));
        assert_eq!(access.secret_files(), [one, two, folder.path().join("keys/own")]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_damaged_file_never_shows_its_token_or_bends_a_path(
            place in 0..ONE.len() - 32,
            noise in "(\n|:| |-|\\[|\\{|\"|/|\\.\\.|\\?|\t|&a|\\*a){1,4}",
        ) {
            let file = tempfile::NamedTempFile::new().unwrap();
            fs::write(&file, [&ONE[..place], &noise, &ONE[place..]].concat()).unwrap();
            match Access::find(Some(file.path()), None, None) {
                Ok(access) => prop_assert!(!access.namespace.contains(['/', '?', '.', ' '])),
                Err(error) => prop_assert!(!error.to_string().contains("made-up"), "{error}"),
            }
        }
    }
}
