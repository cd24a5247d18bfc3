//! A named sandbox on a daemon. It has the methods of [`crate::Named`].

use std::path::PathBuf;

use bytes::BytesMut;
use http::Method;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use soundstage_gateway::trace::{Document, Trace};
use soundstage_kit::{Export, Turn};
use soundstage_workspace::{Applied, Diff, Layer};

use super::api::{
    Asked, ClockState, Described, Done, Exported, NO_SUCH_SANDBOX, PortUrls, SANDBOX_EXISTS, SecretSpec, Spec,
};
use super::doubt::Doubt;
use super::http::MAX_ANSWER;
use super::mirror::{self, Mirror};
use super::{Remote, Stay, wishes};
use crate::backend::Watcher;
use crate::dotenv::Cover;
use crate::named::{Record, contradiction, within};
use crate::secrets::Declared;
use crate::{Error, Listed, Name, Options, Sandbox, Services, Settings, State, printable};

pub struct Far {
    name: Name,
    remote: Remote,
    state: State,
    services: Services,
}

impl Remote {
    /// This token's, by name.
    pub async fn list(&self, state: &State) -> Result<Vec<Listed>, Error> {
        let all: Vec<Described> = self.ask(Method::GET, "/v1/sandboxes", None).await?;
        self.settle_doubts(state).await;
        let with_workspace = |Described { mut listed, .. }| {
            let record = listed.id.as_ref().and_then(|id| Mirror::of(state, self, id).record().ok().flatten());
            if let Some(workspace) = record.as_ref().and_then(|record| record.options.workspace()) {
                (listed.workspace, listed.cow) = (Some(workspace.into()), true);
            }
            listed.problem = listed.problem.as_deref().map(printable);
            listed
        };
        Ok(all.into_iter().map(with_workspace).collect())
    }
}

impl Far {
    pub fn new(name: Name, remote: Remote, state: State, services: Services) -> Self {
        Self { name, remote, state, services }
    }

    pub async fn enter(&self, given: &Settings, trace: bool, _: Watcher<'_>) -> Result<Sandbox, Error> {
        let has_code = |error: &Error, code| matches!(error, Error::Refused(refusal) if refusal.code == code);
        let mut sandbox = match self.join(given, trace).await {
            Err(error) if has_code(&error, NO_SUCH_SANDBOX) => match self.create(given, trace).await {
                Err(error) if has_code(&error, SANDBOX_EXISTS) => self.join(given, trace).await,
                created => created,
            },
            joined => joined,
        }?;
        sandbox.stand_with_the_caller(given);
        Ok(sandbox)
    }

    async fn create(&self, given: &Settings, trace: bool) -> Result<Sandbox, Error> {
        let settings = Settings { remote: Some(self.remote.clone()), ..given.clone() };
        let mut options = Options::new(&settings.over_files(&self.state, self.services)?, self.state.clone())?;
        options.has_detailed_trace = trace;
        let order = options.order.clone().ok_or(Error::Disconnected)?;
        Stay::create(&order, options, Some(&self.name)).await
    }

    pub async fn join(&self, given: &Settings, trace: bool) -> Result<Sandbox, Error> {
        given.check_needs_no_profile()?;
        let mirror = self.mirror().await?;
        Doubt::left_on(&mirror).into_iter().for_each(Doubt::lift);
        let record = mirror.record()?;
        let here = Settings { remote: Some(self.remote.clone()), ..given.about_the_workspace() };
        if let Some((flag, wanted, has)) =
            record.as_ref().map(|it| contradiction::find(&here, it)).transpose()?.flatten()
        {
            return Err(Error::Contradiction { name: self.name.clone(), flag, wanted, has });
        }
        let bare = || Options::new(&Settings { empty_workspace: true, ..Settings::default() }, self.state.clone());
        let options = record.map_or_else(bare, |record| Ok(record.options))?;
        options.check_links(given)?;
        let mut variables = given.variables(options.workspace())?;
        let volumes =
            given.volumes.iter().flatten().filter(|volume| !here.volumes.iter().flatten().any(|it| it == *volume));
        let expected = Spec {
            secrets: secrets(&options, given, &mut variables)?,
            ..wishes::expected(given, &Vec::from_iter(volumes.cloned()))
        };
        let mut tunnel = self.remote.tunnel().await?;
        let welcome =
            tunnel.knock(&Asked::Join { sandbox: self.name.clone(), expected: expected.into(), trace }).await?;
        let mut sandbox = Stay::begin(tunnel, welcome, options).await?;
        sandbox.context.env.extend(variables);
        Ok(sandbox)
    }

    pub async fn pause(&self) -> Result<Vec<String>, Error> {
        self.act(Method::POST, "/pause").await
    }

    pub async fn resume(&self) -> Result<Vec<String>, Error> {
        self.act(Method::POST, "/resume").await
    }

    pub async fn stop(&self) -> Result<Vec<String>, Error> {
        self.act(Method::POST, "/stop").await
    }

    pub async fn remove(&self) -> Result<Vec<String>, Error> {
        self.remote.settle_doubts(&self.state).await;
        let mirror = self.mirror().await?;
        let doubt = mirror.folder.exists().then(|| Doubt::cast(&mirror)).flatten();
        let notices = self.act(Method::DELETE, "").await?;
        mirror.forget()?;
        doubt.into_iter().for_each(Doubt::lift);
        Ok(notices)
    }

    pub async fn snapshot(&self, tag: &Name) -> Result<Vec<String>, Error> {
        let (mirror, notices) = (self.mirror().await?, self.act(Method::PUT, &format!("/snapshots/{tag}")).await?);
        mirror.snapshot(tag).map(|()| notices)
    }

    pub async fn restore(&self, tag: &Name) -> Result<Vec<String>, Error> {
        let mirror = self.mirror().await?;
        let notices = self.act(Method::POST, &format!("/snapshots/{tag}/restore")).await?;
        mirror.restore(tag).map(|()| notices)
    }

    pub async fn delete_snapshot(&self, tag: &Name) -> Result<(), Error> {
        let mirror = self.mirror().await?;
        self.act(Method::DELETE, &format!("/snapshots/{tag}")).await.and_then(|_| mirror.forget_snapshot(tag))
    }

    pub async fn fork(&self, name: Name) -> Result<Vec<String>, Error> {
        let mirror = self.mirror().await?;
        let new: Described = self.ask(Method::POST, "/fork", Some(json!({ "name": name }))).await?;
        mirror.fork(&self.mirror_of(&new)?)?;
        Ok(new.notices.iter().map(|notice| printable(notice)).collect())
    }

    pub async fn diff<T>(&self, paths: &[PathBuf], show: impl FnOnce(&Diff) -> T) -> Result<T, Error> {
        self.with_layer(paths, |layer, paths| Ok(show(&layer.diff(paths)?))).await
    }

    pub async fn apply(&self, paths: &[PathBuf]) -> Result<Applied, Error> {
        self.with_layer(paths, |layer, paths| Ok(layer.apply(paths, &self.state.aside())?)).await
    }

    async fn with_layer<T>(
        &self,
        paths: &[PathBuf],
        work: impl FnOnce(&mut Layer, &[PathBuf]) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mirror = self.mirror().await?;
        let Some(Record { options, .. }) = mirror.record()? else {
            return Err(Error::Invalid(format!(
                "{} was not made here, so it has no copy of a workspace of yours",
                self.name
            )));
        };
        let _lock = mirror.lock()?;
        let (Some(mut layer), Some(workspace)) = (mirror.layer()?, &options.workspace) else {
            return Err(Error::NoLayer(self.name.clone()));
        };
        let sandbox = self.join(&Settings::default(), false).await?;
        let fetched = sandbox.fetch_workspace(&layer).await;
        sandbox.stop().await;
        let result = fetched.and_then(|_| {
            layer.spare(&Cover::withheld(&options, Some(&mirror.folder))?);
            work(&mut layer, &within(workspace, paths))
        });
        mirror::empty(&layer).and(result)
    }

    pub async fn turn_clock(&self, turn: Option<Turn>, stopped: Option<bool>) -> Result<ClockState, Error> {
        self.ask(Method::POST, "/clock", Some(json!({ "time": turn, "stopped": stopped }))).await
    }

    pub async fn export(&self, service: &str) -> Result<Export, Error> {
        let Exported { seed, left_out } = self.ask(Method::GET, &format!("/clones/{service}/seed"), None).await?;
        Ok(Export { seed, left_out: left_out.iter().map(|text| printable(text)).collect() })
    }

    pub async fn trace(&self, follow: bool) -> Result<Lines, Error> {
        let body = self.remote.stream(&format!("/v1/sandboxes/{}/trace?follow={follow}", self.name)).await?;
        Ok(Lines { remote: self.remote.clone(), body, buffer: BytesMut::new() })
    }

    /// Where a browser reaches one of its ports.
    pub async fn url(&self, port: u16) -> Result<String, Error> {
        self.ask(Method::GET, &format!("/ports/{port}"), None).await.map(|urls: PortUrls| printable(&urls.url))
    }

    async fn ask<T: DeserializeOwned>(&self, method: Method, path: &str, body: Option<Value>) -> Result<T, Error> {
        self.remote.ask(method, &format!("/v1/sandboxes/{}{path}", self.name), body).await
    }

    async fn act(&self, method: Method, path: &str) -> Result<Vec<String>, Error> {
        let Done { notices } = self.ask(method, path, None).await?;
        Ok(notices.iter().map(|notice| printable(notice)).collect())
    }

    async fn mirror(&self) -> Result<Mirror, Error> {
        self.mirror_of(&self.ask(Method::GET, "", None).await?)
    }

    fn mirror_of(&self, described: &Described) -> Result<Mirror, Error> {
        let id = described.listed.id.as_ref().ok_or_else(|| self.remote.stranger("its sandbox has no id"))?;
        Ok(Mirror::of(&self.state, &self.remote, id))
    }
}

/// The values that we have of the sandbox's secrets, which a daemon loses when it ends, and of any other that is named.
fn secrets(
    options: &Options,
    given: &Settings,
    variables: &mut Vec<(std::ffi::OsString, std::ffi::OsString)>,
) -> Result<Vec<SecretSpec>, Error> {
    let known = &options.network.secrets;
    let others =
        Vec::from_iter(given.secrets.iter().filter(|grant| !known.iter().any(|it| it.grant == **grant)).cloned());
    let others = Declared::all(&others, variables, options.workspace())?;
    let offered = Declared::offers(options, given, variables)?.into_iter().filter_map(|offer| {
        let declared = known.iter().find(|declared| declared.grant.name() == offer.name)?;
        Some(SecretSpec { grant: declared.grant.to_string(), value: offer.value, fills_a_gap: !offer.replaces })
    });
    let named = |it: Declared| Some(SecretSpec { grant: it.grant.to_string(), value: it.value?, fills_a_gap: false });
    Ok(offered.chain(others.into_iter().filter_map(named)).collect())
}

/// A trace that arrives a part at a time.
pub struct Lines {
    remote: Remote,
    body: Incoming,
    buffer: BytesMut,
}

impl Lines {
    /// None at the end.
    pub async fn next(&mut self) -> Result<Option<Trace>, Error> {
        let mut searched = 0;
        loop {
            if let Some(end) = self.buffer[searched..].iter().position(|byte| *byte == b'\n') {
                let line = self.buffer.split_to(searched + end + 1);
                let document = serde_json::from_slice::<Document>(&line);
                return document.map(|it| Some(it.into())).map_err(|_| self.remote.stranger("its trace is not one"));
            }
            searched = self.buffer.len();
            let Some(frame) = self.body.frame().await.filter(|_| searched < MAX_ANSWER) else { return Ok(None) };
            let frame = frame.map_err(|error| self.remote.unreachable(error.into()))?;
            self.buffer.extend_from_slice(&frame.into_data().unwrap_or_default());
        }
    }
}
