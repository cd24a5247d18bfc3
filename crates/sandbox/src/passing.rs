//! A sandbox that ends with the process that made it.

use std::fs::File;

use soundstage_backend::Scratch;
use soundstage_kit::{Clock, Instance, Setting};
use soundstage_workspace::{Audit, Layer};

use crate::backend::Watcher;
use crate::dotenv::Cover;
use crate::running::Running;
use crate::state::make_private;
use crate::{Choice, Error, Options, Review, Stopped};

pub(crate) struct Passing {
    // Fields drop in order, and the folder can be removed only once the machine has stopped writing to it.
    pub(crate) running: Running,
    audit: LastAudit,
    scratch: Option<Scratch>,
    pub(crate) options: Options,
    clones: Vec<Instance>,
}

/// It is made even if the sandbox is only dropped.
struct LastAudit(Option<Audit>);

impl LastAudit {
    fn make(&mut self) -> Vec<String> {
        self.0.take().map(|mut audit| audit.check()).unwrap_or_default()
    }
}

impl Drop for LastAudit {
    fn drop(&mut self) {
        self.make();
    }
}

impl Passing {
    pub(crate) async fn start(mut options: Options, progress: Watcher<'_>) -> Result<Self, Error> {
        options.check_clones()?;
        // Where it is the first thing to do, starting `native` is the quickest way to learn whether that works.
        if options.backend.is_none()
            && options.choice == Choice::Auto
            && options.image.is_none()
            && options.dockerfile.is_none()
        {
            match Self::start_prepared(options.clone()).await {
                Err(error) if error.is_forbidden() => options.fall_back(error, progress)?,
                started => return started,
            }
        }
        options.prepare(progress)?;
        Self::start_prepared(options).await
    }

    async fn start_prepared(options: Options) -> Result<Self, Error> {
        let scratch = options.needs_a_folder().then(|| options.state.scratch()).transpose()?;
        let clock = Clock::new(Setting::first(options.clock));
        let clones: Vec<Instance> = options.clones.iter().map(|blueprint| blueprint.start(clock.clone())).collect();
        // `apply` needs the baseline that only a lasting layer has.
        let folder = scratch.as_ref().map(Scratch::path);
        let mut running = Running::start(&options, folder, options.is_copied_unasked(), &clones, None).await?;
        running.notices.extend(options.notices.iter().cloned());
        if options.is_copied_unasked() {
            running.notices.push("the sandbox is remote, so the workspace is copied there, and back at the end".into());
        }
        let writable = options.writable();
        let audit =
            (!writable.is_empty()).then(|| Audit::begin(&writable, &options.out_of_sight(), options.state.aside()));
        Ok(Self { running, audit: LastAudit(audit), scratch, options, clones })
    }

    pub(crate) async fn stop(mut self) -> Stopped {
        let over_disk = self.running.check_disk().await;
        let fetched = self.fetch();
        self.running.stop().await;

        let out_of_memory = self.running.machine.oom_kills() > 0;
        let failure = self.running.machine.failure();
        let mut review = Review { notices: self.audit.make(), out_of_memory, over_disk, failure, ..Review::default() };
        review.notices.extend(self.running.watch().review());
        review.notices.extend(self.running.take_refusals());
        let mut layer = self.running.layer.take();
        let written = fetched.and_then(|()| match layer.as_mut().filter(|_| self.options.is_copied_unasked()) {
            Some(layer) => write_back(layer, &self.options),
            None => Ok(Vec::new()),
        });
        match written {
            Ok(notices) => review.notices.extend(notices),
            Err(error) => {
                review.failure = Some(Vec::from_iter(review.failure.into_iter().chain([error.to_string()])).join("; "))
            }
        }
        let trace = self.running.gateway.as_ref().map(|gateway| gateway.trace()).unwrap_or_default();
        Stopped { clones: self.clones, trace, review, layer, _scratch: self.scratch, ..Stopped::default() }
    }

    /// A remote container takes its workspace with it. A pod's comes back when the pod is killed.
    fn fetch(&self) -> Result<(), Error> {
        let docker = self.options.docker().filter(|docker| !docker.is_local);
        let (Some(docker), Some(scratch), Some(layer)) = (docker, &self.scratch, &self.running.layer) else {
            return Ok(());
        };
        // It may have stopped already.
        let _ = self.running.machine.freeze(true);
        match docker.fetch_workspace(scratch.path(), self.options.directory(), layer) {
            Ok(()) => {
                // Or else a later start does.
                let _ = docker.remove_containers(scratch.path());
                Ok(())
            }
            Err(error) if self.options.is_copied_unasked() && scratch.keep().is_ok() => Err(Error::Invalid(format!(
                "{error}. The changes are still in the container, for `docker cp`. It is named in {}, and goes once you \
                 remove that folder",
                scratch.path().display()
            ))),
            Err(error) => Err(error.into()),
        }
    }
}

pub(crate) fn write_back(layer: &mut Layer, options: &Options) -> Result<Vec<String>, Error> {
    let aside = &options.state.aside();
    layer.spare(&Cover::withheld(options, None).unwrap_or_default());
    let error = match layer.apply(&[], aside) {
        Ok(applied) => return Ok(applied.notices),
        Err(error) => error,
    };
    let path = aside.join("changes.patch");
    let file = make_private(aside).and_then(|()| File::create(&path));
    layer.diff(&[])?.write_patch(&mut file.map_err(|source| Error::State { path: aside.into(), source })?)?;
    Err(Error::Invalid(format!("{error}. The sandbox's changes are saved in {}", path.display())))
}
