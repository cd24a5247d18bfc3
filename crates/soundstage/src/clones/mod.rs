//! The services that have a clone, and `soundstage clone`.

mod serve;

use std::ffi::OsString;
use std::path::Path;

use serde_json::json;
use soundstage_kit::{Blueprint, Clock, Export, Service};
use soundstage_sandbox::remote::api::ClockState;
use soundstage_sandbox::{Name, Origin, Settings};

use crate::args::{CloneAction, Output, SeedOutput};
use crate::place::{Place, either};
use crate::say::{self, FAILED, Failure, INVALID_INPUT};

pub(crate) static SERVICES: &[&dyn Service] = &[
    soundstage_apify::SERVICE,
    soundstage_discord::SERVICE,
    soundstage_github::SERVICE,
    soundstage_google::SERVICE,
    soundstage_jira::SERVICE,
    soundstage_linear::SERVICE,
    soundstage_ramp::SERVICE,
    soundstage_slack::SERVICE,
    soundstage_stripe::SERVICE,
    soundstage_supabase::SERVICE,
    soundstage_tavily::SERVICE,
];

pub(crate) async fn act(action: CloneAction, place: &Place) -> Result<u8, Failure> {
    match action {
        CloneAction::List(format) => list(format.output)?,
        CloneAction::Serve(args) => return serve::serve(args).await,
        CloneAction::Schema { service } => say::json(&blueprint(&service)?.service().seed_schema())?,
        CloneAction::Export { service, name, output } => {
            let export = export(&blueprint(&service)?, name, place).await?;
            if !export.left_out.is_empty() {
                say::notice(format!("a seed cannot hold these, so they are left out: {}", export.left_out.join(", ")));
            }
            match output {
                SeedOutput::Yaml => say::untrusted(export.to_yaml().as_bytes())?,
                SeedOutput::Json => say::json(&export.seed)?,
            }
        }
        CloneAction::Clock { name, time, stop, start, format } => {
            let ClockState { time, stopped } =
                either!(place.named(name), turn_clock(time, (stop || start).then_some(stop)))?;
            match format.output {
                Output::Json => say::json(&json!({"time": time, "stopped": stopped}))?,
                Output::Terminal => say::result(&format!("{time}{}\n", if stopped { " (stopped)" } else { "" }))?,
            }
        }
    }
    Ok(0)
}

/// Takes each value with its flag and its key.
pub(crate) fn settings<'a>(
    given: impl IntoIterator<Item = (&'a str, &'a str, &'a OsString)>,
) -> Result<Settings, Failure> {
    let mut settings = Settings::default();
    for (name, key, value) in given {
        let set = settings.set(key, value, &Origin { name, folder: Path::new("."), services: SERVICES });
        set.map_err(|error| Failure::of_sandbox(INVALID_INPUT, &error))?;
    }
    Ok(settings)
}

fn blueprint(service: &OsString) -> Result<Blueprint, Failure> {
    let clone = settings([("SERVICE", "clones", service)])?.clones.and_then(|mut clones| clones.pop());
    clone.ok_or_else(|| Failure::new(INVALID_INPUT, "name a clone"))
}

async fn export(blueprint: &Blueprint, name: Option<Name>, place: &Place) -> Result<Export, Failure> {
    match name {
        Some(_) if blueprint.names_seed() => Err(Failure::new(INVALID_INPUT, "give either a seed or --name")),
        Some(name) => Ok(either!(place.named(name), export(blueprint.service().name()))?),
        None => blueprint.start(Clock::wall()).export().map_err(|error| Failure::new(FAILED, error)),
    }
}

fn list(output: Output) -> Result<(), Failure> {
    match output {
        Output::Json => {
            let entry = |service: &&dyn Service| {
                json!({
                    "name": service.name(),
                    "domains": service.domains(),
                    "seeds": service.seeds(),
                    "operations": service.operations(),
                })
            };
            say::json(&SERVICES.iter().map(entry).collect::<Vec<_>>())
        }
        Output::Terminal => SERVICES.iter().try_for_each(|service| {
            let (domains, seeds) = (service.domains().join(", "), service.seeds().join(", "));
            let (name, operations) = (service.name(), service.operations().len());
            say::result(&format!(
                "{name}\n  domains     {domains}\n  seeds       {seeds}\n  operations  {operations}\n"
            ))
        }),
    }
}
