//! A client's use of a daemon's sandbox, from the WebSocket's first message to its last.

use std::time::{Duration, Instant};

use soundstage_backend::{Limit, Scratch};
use soundstage_gateway::trace::Trace;
use soundstage_wire::Side;
use soundstage_workspace::Layer;
use tokio::io::split;
use tokio::time::{sleep, timeout};

use super::api::{Asked, Told};
use super::doubt::Doubt;
use super::mirror::{self, Mirror};
use super::{Order, Tunnel, wishes};
use crate::passing::write_back;
use crate::running::Context;
use crate::sandbox::Holder;
use crate::{Error, GUEST_DEADLINE, Name, Options, Overview, Review, Sandbox, Stopped, printable};

/// How long a scenario's run waits for a daemon that is full.
const QUEUE_TIME: Duration = Duration::from_secs(300);

pub(crate) struct Stay {
    tunnel: Tunnel,
    id: Name,
    pub(crate) options: Options,
    pub(crate) overview: Overview,
    /// Of a sandbox that ends with this stay.
    copy: Option<(Layer, Scratch)>,
}

pub(super) struct Welcome {
    pub(super) id: Name,
    context: Context,
    overview: Overview,
    memory: Option<u64>,
    notices: Vec<String>,
}

impl Tunnel {
    async fn ask(&mut self, asked: &Asked) -> Result<Told, Error> {
        self.send(asked).await?;
        match self.receive().await? {
            Told::Refused(refusal) => Err(refusal.into()),
            told => Ok(told),
        }
    }

    pub(super) async fn knock(&mut self, asked: &Asked) -> Result<Welcome, Error> {
        let Told::Welcome { id, context, overview, memory, notices } = self.ask(asked).await? else {
            return Err(out_of_turn());
        };
        Ok(Welcome { id, context, overview, memory, notices: notices.iter().map(|notice| printable(notice)).collect() })
    }
}

impl Stay {
    pub(super) async fn begin(mut tunnel: Tunnel, welcome: Welcome, mut options: Options) -> Result<Sandbox, Error> {
        let Welcome { id, context, overview, memory, notices } = welcome;
        let (reader, writer) = split(tunnel.take_bytes()?);
        let linked = timeout(GUEST_DEADLINE, soundstage_wire::connect(reader, writer, Side::Host)).await;
        let (link, _) = linked.map_err(|_| Error::Setup("the guest did not answer".into()))??;
        options.limits.memory = memory.map(|value| Limit { value, asked: true });
        Ok(Sandbox {
            link,
            context,
            notices,
            holder: Holder::Daemon(Box::new(Self { tunnel, id, options, overview, copy: None })),
        })
    }

    /// With a name, the sandbox is kept once it has its workspace.
    pub(crate) async fn create(order: &Order, options: Options, name: Option<&Name>) -> Result<Sandbox, Error> {
        options.check_clones()?;
        let spec = super::api::Spec { name: name.cloned(), ..wishes::complete(order, &options)? };
        let scratch = options.state.scratch()?;
        let brings_workspace = options.workspace.is_some() || options.copy_on_write;
        let lasting = name.is_some() || options.is_copied_unasked();
        let copied = brings_workspace.then(|| mirror::copy_workspace(&options, scratch.path(), lasting)).transpose()?;
        let (layer, more) = copied.unzip();

        let trace = options.has_detailed_trace || options.is_scored;
        let (asked, started) = (Asked::Create { spec: spec.into(), trace, brings_workspace }, Instant::now());
        let (tunnel, welcome) = loop {
            let knock = async {
                let mut tunnel = order.remote.tunnel().await?;
                tunnel.knock(&asked).await.map(|welcome| (tunnel, welcome))
            };
            match knock.await {
                Err(Error::Refused(refusal))
                    if refusal.retry_after.is_some() && options.is_scored && started.elapsed() < QUEUE_TIME =>
                {
                    sleep(Duration::from_secs(refusal.retry_after.unwrap_or(1).clamp(1, 5))).await;
                }
                knocked => break knocked?,
            }
        };
        let mirror = Mirror::of(&options.state, &order.remote, &welcome.id);
        let mut sandbox = Self::begin(tunnel, welcome, options.clone()).await?;
        sandbox.notices.extend(more.into_iter().flatten().chain(notices(order, &options, name.is_some())));
        if let Some(layer) = &layer {
            sandbox.send_workspace(layer).await?;
            mirror::empty(layer)?;
        }
        let Holder::Daemon(stay) = &mut sandbox.holder else { return Ok(sandbox) };
        match name {
            Some(_) => {
                order.remote.settle_doubts(&options.state).await;
                let doubt = Doubt::cast(&mirror);
                mirror.establish(scratch.path(), &options).inspect_err(|_| drop(mirror.forget()))?;
                stay.tunnel.ask(&Asked::Keep).await?;
                doubt.into_iter().for_each(Doubt::lift);
            }
            None => stay.copy = layer.zip(Some(scratch)),
        }
        Ok(sandbox)
    }

    /// What must be done while there is still a link.
    pub(crate) async fn fetch(&self, sandbox: &Sandbox) -> Result<Vec<String>, Error> {
        let is_wanted = self.options.is_scored || self.options.is_copied_unasked();
        let Some((layer, _)) = self.copy.as_ref().filter(|_| is_wanted) else { return Ok(Vec::new()) };
        sandbox.end_processes().await?;
        sandbox.fetch_workspace(layer).await
    }

    pub(crate) async fn leave(mut self, fetched: Result<Vec<String>, Error>) -> Stopped {
        let is_worth_keeping = self.options.is_copied_unasked() && fetched.is_err();
        let is_kept = is_worth_keeping && self.tunnel.ask(&Asked::Keep).await.is_ok();
        let mut stopped = self.ask_what_remains().await.unwrap_or_else(|error| Stopped {
            review: Review { failure: Some(error.to_string()), ..Review::default() },
            ..Stopped::default()
        });
        let (mut layer, scratch) = self.copy.unzip();
        let written = fetched.and_then(|notices| match layer.as_mut().filter(|_| self.options.is_copied_unasked()) {
            Some(layer) => write_back(layer, &self.options).map(|more| [notices, more].concat()),
            None => Ok(notices),
        });
        let review = &mut stopped.review;
        match written {
            Ok(notices) => review.notices.extend(notices),
            Err(error) if is_kept => {
                review.failure = Some(format!("{error}. The sandbox is kept as {}, for `cp` and `rm`", self.id));
            }
            Err(error) => review.failure = review.over_disk.is_none().then(|| error.to_string()),
        }
        Stopped { layer: layer.filter(|_| stopped.review.failure.is_none()), _scratch: scratch, ..stopped }
    }

    async fn ask_what_remains(&mut self) -> Result<Stopped, Error> {
        let told = self.tunnel.ask(&Asked::Leave { with_clones: self.options.is_scored }).await?;
        let Told::Left { mut review, trace, writes, mut clones } = told else { return Err(out_of_turn()) };
        let Review { notices, over_disk, failure, .. } = &mut review;
        notices.iter_mut().chain(over_disk).chain(failure).for_each(|text| *text = printable(text));
        let trace = Trace::from(trace).with_writes(&writes);
        let services = self.options.clones.iter().map(|clone| clone.service()).filter(|_| self.options.is_scored);
        let history = |service: &'static dyn soundstage_kit::Service| {
            let history = clones.remove(service.name()).and_then(|history| history.of(service));
            let lacking = || format!("the daemon did not give the whole state of the {} clone", service.name());
            history.map(|history| (service, history)).ok_or_else(|| Error::Invalid(lacking()))
        };
        let reported = match services.map(history).collect() {
            Err(_) if review.over_disk.is_some() => Vec::new(),
            reported => reported?,
        };
        Ok(Stopped { review, trace, reported, ..Stopped::default() })
    }
}

fn notices(Order { remote, .. }: &Order, options: &Options, is_named: bool) -> Vec<String> {
    let mut notices = options.notices.clone();
    notices.extend(options.is_copied_unasked().then(|| match is_named {
        true => "the sandbox is remote, so its /workspace is a copy; `diff` and `apply` bring changes back".into(),
        false => "the sandbox is remote, so the workspace is copied to its /workspace, and back at the end".into(),
    }));
    let unasked = options.network.secrets.iter().filter(|declared| !declared.is_asked_for);
    notices.extend(
        unasked
            .map(|declared| format!("{} goes to {remote}, which keeps it out of the sandbox", declared.grant.name())),
    );
    notices
}

fn out_of_turn() -> Error {
    soundstage_wire::Error::Protocol("an answer to another question").into()
}
