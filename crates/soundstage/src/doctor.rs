//! `soundstage doctor`: starts a real sandbox on each backend.

use std::path::Path;

use anstyle::AnsiColor;
use serde::Serialize;
use soundstage_sandbox::{Choice, Error, Options, Sandbox, Settings, State, apparmor_profile, has_several_users};

use crate::args::Output;
use crate::clones::SERVICES;
use crate::progress::Meter;
use crate::say::{self, FAILED, Failure};

const SUBORDINATE_IDS: &str = "you have no subordinate ids, so root is the only user in an image and some packages will \
                               not install. Install `uidmap` (`shadow-utils` on Fedora), and run `sudo usermod \
                               --add-subuids 100000-165535 --add-subgids 100000-165535 $USER`";

#[derive(Serialize)]
struct Finding {
    name: &'static str,
    works: bool,
    problem: Option<String>,
    remedy: Option<String>,
    /// What works, but less well than it could.
    notices: Vec<String>,
}

impl Finding {
    fn of(name: &'static str, result: Result<Vec<String>, Error>) -> Self {
        let (problem, remedy) =
            result.as_ref().err().map(|error| (error.to_string(), error.hint().map(Into::into))).unzip();
        Self { name, works: result.is_ok(), problem, remedy: remedy.flatten(), notices: result.unwrap_or_default() }
    }
}

pub(crate) fn print_profile() -> Result<u8, Failure> {
    let profile =
        apparmor_profile().map_err(|error| Failure::new(FAILED, format!("cannot find this program: {error}")))?;
    say::result(&profile).map(|()| 0)
}

pub(crate) async fn doctor(output: Output) -> Result<u8, Failure> {
    let workspace =
        tempfile::tempdir().map_err(|error| Failure::new(FAILED, format!("cannot make a folder: {error}")))?;
    let settings =
        Settings::of_variables(SERVICES).and_then(|settings| settings.over_files(&State::of_user(), SERVICES));
    // Nobody expects a pod in whatever cluster is current.
    let on_a_cluster = settings.as_ref().ok().filter(|settings| settings.backend == Some(Choice::Kubernetes)).cloned();
    let mut findings = vec![Finding::of("config", settings.map(|_| Vec::new()))];
    for (name, choice) in [("native", Choice::Native), ("docker", Choice::Docker), ("local", Choice::Local)] {
        findings.push(Finding::of(
            name,
            try_out(Settings { backend: Some(choice), ..Settings::default() }, workspace.path()).await,
        ));
    }
    if let Some(Settings { backend, cluster, image, runtime, .. }) = on_a_cluster {
        let settings = Settings { backend, cluster, image, runtime, ..Settings::default() };
        findings.push(Finding::of("kubernetes", try_out(settings, workspace.path()).await));
    }
    let [config, native, docker, _, pod @ ..] = &mut findings[..] else { unreachable!("there are four") };
    native.notices.extend((native.works && !has_several_users()).then(|| SUBORDINATE_IDS.into()));
    let auto = [&*native, &*docker].into_iter().find(|finding| finding.works).map(|finding| finding.name);
    let code = if config.works && pod.first().map_or(auto.is_some(), |pod| pod.works) { 0 } else { FAILED };

    match output {
        Output::Json => say::json(&serde_json::json!({ "auto": auto, "checks": findings }))?,
        Output::Terminal => {
            let verdict =
                auto.map_or("No backend can isolate a sandbox here.".into(), |name| format!("`auto` uses {name}."));
            say::result(&format!("{}\n{verdict}\n", findings.iter().map(paragraph).collect::<String>()))?;
        }
    }
    Ok(code)
}

async fn try_out(settings: Settings, workspace: &Path) -> Result<Vec<String>, Error> {
    let workspace = workspace.canonicalize().map_err(|source| Error::Workspace { path: workspace.into(), source })?;
    let settings = Settings { workspace: Some(workspace), cow: Some(true), ..settings };
    let sandbox = Sandbox::start(Options::new(&settings, State::of_user())?, &mut Meter::watcher()).await?;
    let (written, notices) = (sandbox.write(Path::new("trial"), b"").await, sandbox.notices().to_vec());
    sandbox.stop().await;
    written.map(|()| notices)
}

fn paragraph(Finding { name, works, problem, remedy, notices }: &Finding) -> String {
    let (color, word) = if *works { (AnsiColor::Green, "works") } else { (AnsiColor::Red, "fails") };
    let style = color.on_default().bold();
    let lines = problem.iter().chain(remedy).chain(notices).flat_map(|text| text.lines());
    format!("{name:7} {style}{word}{style:#}\n{}", lines.map(|line| format!("        {line}\n")).collect::<String>())
}
