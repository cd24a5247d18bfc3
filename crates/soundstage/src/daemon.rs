//! `soundstage serve`.

use std::fmt::Display;
use std::io::{self, Write};
use std::str::FromStr;
use std::sync::Arc;

use soundstage_agent::tools;
use soundstage_sandbox::{Choice, Settings, State};
use soundstage_server::{Config, Log, Origin, Permits, Quotas, Server, TlsFiles};

use crate::args::DaemonArgs;
use crate::clones::{self, SERVICES};
use crate::say::{self, FAILED, Failure, INVALID_INPUT};
use crate::signals::{self, Signals};

pub(crate) fn serve(args: DaemonArgs) -> Result<u8, Failure> {
    if args.openapi {
        return say::json(&soundstage_server::openapi()).map(|()| 0);
    }
    let config = config(args)?;
    let failed = |error| Failure::new(FAILED, format!("cannot start: {error}"));
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .thread_stack_size(8 << 20)
        .max_blocking_threads(4096)
        .build()
        .map_err(failed)?;
    let served = runtime.block_on(async {
        let server = Server::bind(config)
            .await
            .map_err(|error| error.hint().into_iter().fold(Failure::new(INVALID_INPUT, &error), Failure::with_hint))?;
        let mut signals = Signals::catch(signals::ENDING).map_err(failed)?;
        say::result(&format!("Listening on {}\n", server.url()))?;
        let told_to_stop = async {
            while signals.next().await == libc::SIGHUP {
                server.reload();
            }
        };
        tokio::select! {
            () = server.serve() => {}
            () = told_to_stop => {}
        }
        // A second signal does not wait.
        tokio::select! {
            () = server.shut_down() => Ok(0),
            number = signals.next() => Ok(signals::exit_code(number)),
        }
    });
    runtime.shutdown_background();
    served
}

fn config(args: DaemonArgs) -> Result<Config, Failure> {
    let DaemonArgs { permits, quotas, .. } = &args;
    let (state, unusable) = (State::of_user(), |error| Failure::of_sandbox(INVALID_INPUT, &error));
    let given = args.sandbox.settings(&[("idle-timeout", quotas.idle_timeout.as_deref())]);
    let given = given.and_then(tools::Config::with_image).map_err(unusable)?;
    given.check_needs_no_profile().map_err(unusable)?;
    if given.preset.is_some() {
        return Err(Failure::new(INVALID_INPUT, "--preset is a caller's; a daemon has --define-preset NAME=FILE"));
    }
    let host_network = std::env::var_os("AGENT_SERVER_USE_HOST_NETWORK").filter(|value| !value.is_empty());
    let openhands =
        clones::settings(host_network.iter().map(|value| ("AGENT_SERVER_USE_HOST_NETWORK", "fixed_ports", value)))?;
    let defaults = given.over(openhands).over(Settings::of_user(&state, SERVICES).map_err(unusable)?);
    let presets =
        permits.define_preset.iter().map(|(name, file)| Ok((name.to_string(), Settings::of_file(file, SERVICES)?)));
    let backend = |name: &String| match name.as_str() {
        "native" => Choice::Native,
        "docker" => Choice::Docker,
        "kubernetes" => Choice::Kubernetes,
        _ => Choice::Local,
    };
    if let Some((rule, Err(reason))) =
        permits.permit_host.iter().map(|it| (it, it.check_as_allowance())).find(|it| it.1.is_err())
    {
        return Err(Failure::new(INVALID_INPUT, format!("--permit-host: `{rule}` will not do: {reason}")));
    }
    if quotas.lifetime.zip(quotas.max_lifetime).is_some_and(|(usual, most)| usual > most) {
        return Err(Failure::new(INVALID_INPUT, "--lifetime is longer than --max-lifetime"));
    }
    // OpenHands takes a bare host there too.
    let web = variable::<String>(&["OH_WEB_URL"])?
        .map(|url| if url.contains("://") { url } else { format!("https://{url}") });
    let web = web.map(|url| url.parse::<Origin>().map_err(|form| invalid("OH_WEB_URL", form))).transpose()?;
    let pattern = || variable(&["OH_SANDBOX_CONTAINER_URL_PATTERN", "SANDBOX_CONTAINER_URL_PATTERN"]);
    Ok(Config {
        listen: args.listen,
        tls: args.tls_cert.clone().map(|certificate| TlsFiles {
            key: args.tls_key.clone().unwrap_or_else(|| certificate.clone()),
            client_authority: args.tls_client_ca.clone(),
            certificate,
        }),
        is_behind_proxy: args.behind_proxy,
        token: variable(&["SOUNDSTAGE_TOKEN"])?,
        token_file: args.token_file.clone().map(Into::into).or(variable(&["SOUNDSTAGE_TOKEN_FILE"])?),
        public_url: args.public_url.clone(),
        domain: args.domain.clone(),
        url_pattern: args.url_pattern.clone().map_or_else(pattern, |pattern| Ok(Some(pattern)))?,
        origins: args.allow_origin.iter().cloned().chain(web).collect(),
        defaults,
        tools: tools::Config::of_variables().map_err(unusable)?,
        delegate: args.delegate.then(|| args.builtin.agent()).transpose()?,
        warm: args.warm.into(),
        shows_reports: args.show_reports,
        presets: presets.collect::<Result<_, _>>().map_err(unusable)?,
        permits: Permits {
            paths: permits.permit_path.clone(),
            backends: permits.permit_backend.iter().map(backend).collect(),
            hosts: permits.permit_host.clone(),
            images: permits.permit_image.clone(),
            publish: permits.permit_publish,
        },
        quotas: Quotas {
            sandboxes: quotas.max_sandboxes as usize,
            sandboxes_a_token: quotas.max_sandboxes_per_token.unwrap_or(u32::MAX) as usize,
            requests: quotas.max_requests as usize,
            lifetime: quotas.lifetime,
            max_lifetime: quotas.max_lifetime,
            upload: quotas.max_upload,
        },
        request_timeout: quotas.request_timeout,
        state,
        services: SERVICES,
        log: Log(Arc::new(|line| drop(io::stderr().write_all(line.as_bytes())))),
    })
}

/// The first of these that is set.
fn variable<T: FromStr<Err: Display>>(names: &[&str]) -> Result<Option<T>, Failure> {
    let set = names.iter().find_map(|name| Some((name, std::env::var_os(name).filter(|value| !value.is_empty())?)));
    set.map(|(name, value)| value.to_string_lossy().parse().map_err(|form| invalid(name, form))).transpose()
}

fn invalid(name: &str, form: impl Display) -> Failure {
    Failure::new(INVALID_INPUT, format!("{name} will not do: {form}"))
}
