//! What a command with a profile did: the files that changed, the hosts that it reached, and those that it was refused.

use std::collections::BTreeSet;
use std::path::PathBuf;

use soundstage_sandbox::{Census, Contact, Diff, Named, Options, Status};
use soundstage_scenario::escape;

use crate::say;

/// Of files, and of refusals.
const MAX_LINES: usize = 20;

pub(super) struct Summary {
    named: Named,
    is_temporary: bool,
    files: Files,
}

enum Files {
    None,
    /// The workspace as it was.
    Direct(PathBuf, Census),
    Layered,
}

impl Summary {
    /// None without a profile.
    pub(super) fn begin(named: Named, is_temporary: bool, options: &Options) -> Option<Self> {
        options.has_profile().then(|| {
            let files = match options.workspace() {
                None => Files::None,
                Some(_) if options.copy_on_write => Files::Layered,
                Some(top) => Files::Direct(top.into(), Census::of(top)),
            };
            Self { named, is_temporary, files }
        })
    }

    /// Takes from `notices` those that it tells itself.
    pub(super) async fn tell(self, contacts: &[Contact], notices: &mut Vec<String>) {
        let (mut reached, mut refused) = (BTreeSet::new(), BTreeSet::new());
        for Contact { host, port, refusal } in contacts {
            let target = if *port == 443 { host.clone() } else { format!("{host}:{port}") };
            let Some(refusal) = refusal else {
                reached.insert(target);
                continue;
            };
            notices.retain(|notice| !notice.starts_with(&format!("refused {host}:{port}: {}", refusal.reason)));
            let remedy = refusal.rule.as_ref().map_or(refusal.reason.clone(), |rule| format!("--allow {rule}"));
            refused.insert(escape(&format!("{target}  {remedy}")));
        }
        let hosts = Vec::from_iter(reached.iter().map(String::as_str)).join(", ");
        let mut text = self.files().await;
        text += &format!("\n  reached: {}", if hosts.is_empty() { "nothing".into() } else { escape(&hosts) });
        if !refused.is_empty() {
            text += &format!("\n  refused:{}", lines(refused.into_iter()));
        }
        say::summary(text);
    }

    async fn files(&self) -> String {
        let (changes, remark) = match &self.files {
            Files::None => return "no folder of yours was the workspace".into(),
            Files::Direct(top, before) => {
                let now = Census::of(top);
                let is_whole = now.is_whole() && before.is_whole();
                (now.changes_since(before), if is_whole { "" } else { ", in the folders that could be read" })
            }
            Files::Layered => match self.named.diff(&[], Diff::files).await {
                Ok(changes) if self.is_temporary => (changes, " in a layer that is now gone; --name would keep it"),
                Ok(changes) => (changes, " in the sandbox's layer, for `diff` and `apply`"),
                Err(error) => return format!("the changed files are not known: {error}"),
            },
        };
        let line = |(path, status): &(PathBuf, Status)| {
            format!("{:8} {}", format!("{status:?}").to_lowercase(), escape(&path.to_string_lossy()))
        };
        let count = if changes.len() == 1 { "1 file".into() } else { format!("{} files", changes.len()) };
        format!("{count} changed{remark}{}", lines(changes.iter().map(line)))
    }
}

fn lines(mut all: impl Iterator<Item = String>) -> String {
    let first = String::from_iter(all.by_ref().take(MAX_LINES).map(|line| format!("\n    {line}")));
    match all.count() {
        0 => first,
        more => format!("{first}\n    and {more} more"),
    }
}
