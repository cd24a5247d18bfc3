//! `install_package`.

use schemars::JsonSchema;
use serde::Deserialize;
use soundstage_sandbox::Error;

use super::shell::transcript;
use super::{Call, Draft, Tool};
use crate::programs::script;
use crate::{invalid, python};

const WITH_PIP: &str = include_str!("install.py");
const WITH_OTHERS: &str = include_str!("install.sh");

/// Installs packages. pip's go into a scratch environment that `run_python`, `data_query` and the shell's python3 use.
/// npm's are global, and their programs are on the shell's PATH. apt needs a sandbox that has an image.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct InstallPackage {
    /// As the manager spells them, such as pandas==2.2.3.
    packages: Vec<String>,
    /// By default, pip.
    manager: Option<Manager>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Manager {
    Pip,
    Npm,
    Apt,
}

impl Tool for InstallPackage {
    const NAME: &'static str = "install_package";
    const USES_NETWORK: bool = true;

    async fn run(self, call: &Call<'_>) -> Result<Draft, Error> {
        let packages = Vec::from_iter(self.packages.iter().map(|package| package.trim()));
        if packages.is_empty() {
            return Err(invalid("`packages` is empty"));
        }
        if let Some(odd) = packages.iter().find(|package| package.is_empty() || package.starts_with('-')) {
            return Err(invalid(format!("{odd:?} is not a package. To give options, use the shell")));
        }
        let sandbox = call.sandbox().await?;
        let command = match self.manager.unwrap_or(Manager::Pip) {
            Manager::Pip => python::command(&[&["-I", "-c", WITH_PIP], &packages[..]].concat()),
            Manager::Npm => script(WITH_OTHERS, &[&["npm"], &packages[..]].concat()),
            Manager::Apt if !sandbox.overview().has_image => {
                return Err(invalid("apt needs a sandbox that has an --image; this one has the host's own system"));
            }
            Manager::Apt => script(WITH_OTHERS, &[&["apt"], &packages[..]].concat()),
        };
        transcript(sandbox, command, call.limit).await
    }
}
