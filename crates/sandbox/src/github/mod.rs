//! `--github-repo`: the repositories that a sandbox may use, with a token that stays outside.

mod routes;
#[cfg(test)]
mod tests;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use soundstage_gateway::{Fence, Grant};

use self::routes::{HOSTS, Need};
use crate::{Error, Settings};

/// As gh reads them: the first wins.
pub(crate) const TOKENS: [&str; 2] = ["GH_TOKEN", "GITHUB_TOKEN"];
/// These lead to every repository too, and no request to them is admitted.
const SIDE_DOORS: [&str; 2] = ["www.github.com", "ssh.github.com"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Repository {
    /// Both in lower case, since GitHub ignores case.
    owner: String,
    name: String,
    is_writable: bool,
}

impl FromStr for Repository {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "expected OWNER/REPO or OWNER/REPO:ro, such as acme/webapp";
        let text = text.trim().to_ascii_lowercase();
        let remotes = ["https://github.com/", "git@github.com:", "ssh://git@github.com/"];
        let text = remotes.iter().find_map(|remote| text.strip_prefix(remote)).unwrap_or(&text);
        let (path, mode) = text.split_once(':').unwrap_or((text, "rw"));
        let (owner, name) = path.trim_end_matches('/').split_once('/').ok_or(FORM)?;
        let name = name.strip_suffix(".git").unwrap_or(name);
        let is_plain = |part: &str, signs: &str| {
            (1..=100).contains(&part.len())
                && part.chars().all(|char| char.is_ascii_alphanumeric() || signs.contains(char))
        };
        let is_name = is_plain(name, "-_.") && !name.ends_with(".git") && ![".", ".."].contains(&name);
        if !is_plain(owner, "-_") || !is_name || !["ro", "rw"].contains(&mode) {
            return Err(FORM);
        }
        Ok(Self { owner: owner.into(), name: name.into(), is_writable: mode == "rw" })
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}{}", self.owner, self.name, if self.is_writable { "" } else { ":ro" })
    }
}

impl From<Repository> for String {
    fn from(repository: Repository) -> Self {
        repository.to_string()
    }
}

impl TryFrom<String> for Repository {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl Repository {
    fn is(&self, owner: &str, name: &str) -> bool {
        self.owner.eq_ignore_ascii_case(owner) && self.name.eq_ignore_ascii_case(name)
    }
}

#[derive(Debug)]
pub(crate) struct Repositories(pub(crate) Vec<Repository>);

impl Fence for Repositories {
    fn surrounds(&self, host: &str) -> bool {
        HOSTS.contains(&host) || SIDE_DOORS.contains(&host)
    }

    fn admits(&self, host: &str, method: &str, path: &str, query: &str) -> Result<(), String> {
        let all = || Vec::from_iter(self.0.iter().map(Repository::to_string)).join(", ");
        let Some((owner, name, below)) = routes::split(host, path) else {
            let advice = match path.split('/').nth(1) {
                Some("graphql") => ". Use the REST API, as in `gh api repos/OWNER/REPO/pulls`",
                Some("repositories") => ". Name it as /repos/OWNER/REPO, with ?page=N for a later page",
                _ => "",
            };
            return Err(format!("this request cannot be shown to stay within --github-repo {}{advice}", all()));
        };
        let Some(repository) = self.0.iter().find(|repository| repository.is(owner, name)) else {
            // The workload chose the name, and the user may paste it.
            let named = format!("{owner}/{name}").parse().ok().filter(|named: &Repository| named.is(owner, name));
            let advice = named.map(|named| format!(". To allow it, start the sandbox with --github-repo {named}"));
            return Err(format!("it is outside --github-repo {}{}", all(), advice.unwrap_or_default()));
        };
        let whole = format!("{}/{}", repository.owner, repository.name);
        match routes::need(host, method, &below, query) {
            Some(Need::Write) if !repository.is_writable => {
                Err(format!("{whole} is read-only here. To allow it, start the sandbox with --github-repo {whole}"))
            }
            Some(_) => Ok(()),
            None => Err(format!("this request could reach beyond {whole}, or change its settings or who has access")),
        }
    }
}

impl Settings {
    /// Makes a secret of the token, if there are repositories.
    pub(crate) fn with_github_token(mut self) -> Result<Self, Error> {
        let refuse = |problem: String| Err(Error::Invalid(problem));
        let all = &self.github_repos;
        if all.is_empty() {
            return Ok(self);
        }
        if let Some(one) =
            all.iter().find(|one| all.iter().any(|other| other.is(&one.owner, &one.name) && other != *one))
        {
            return refuse(format!("--github-repo has {}/{} both with `:ro` and without", one.owner, one.name));
        }
        if let Some(name) = TOKENS.iter().find(|name| self.secrets.iter().any(|grant| grant.name() == **name)) {
            return refuse(format!("--github-repo decides where {name} goes, so it cannot be a --secret too"));
        }
        let grant = |name: &&str| format!("{name}={}", HOSTS.join(",")).parse::<Grant>();
        let grants = Vec::from_iter(TOKENS.iter().filter(|name| self.has_value_for(name)).flat_map(grant));
        if grants.is_empty() && all.iter().any(|repository| repository.is_writable) {
            return refuse(
                "--github-repo needs a token in GH_TOKEN or GITHUB_TOKEN, such as GH_TOKEN=$(gh auth token). Only a \
                 public repository with `:ro` does without"
                    .into(),
            );
        }
        self.secrets.extend(grants);
        Ok(self)
    }
}

/// For git: it signs in with the placeholder, and takes an SSH remote over HTTPS.
pub(crate) fn git_config(placeholder: Option<&str>) -> String {
    let helper = placeholder.map(|token| {
        format!(
            "[credential \"https://github.com\"]\n\
             \thelper = \"!f() {{ echo username=x-access-token; echo password={token}; }}; f\"\n"
        )
    });
    let remotes =
        ["git@github.com:", "ssh://git@github.com/", "ssh://git@github.com:22/", "ssh://git@ssh.github.com:443/"];
    let rewrites = String::from_iter(remotes.map(|remote| format!("\tinsteadOf = {remote}\n")));
    format!("{}[url \"https://github.com/\"]\n{rewrites}", helper.unwrap_or_default())
}

/// Git signs in with this too. Gemini CLI turns credential helpers off for its commands.
pub(crate) fn netrc(placeholder: &str) -> String {
    format!("machine github.com login x-access-token password {placeholder}\n")
}
