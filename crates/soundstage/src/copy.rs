//! `soundstage cp`.

use std::ffi::OsStr;
use std::io::{self, IsTerminal};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use soundstage_sandbox::{Name, Sandbox, Settings};

use crate::place::{Place, either};
use crate::say::{self, FAILED, Failure, INVALID_INPUT};

enum Side<'a> {
    Host(&'a Path),
    Inside(Name, &'a Path),
    /// On stdin or stdout.
    Tar,
}

impl<'a> Side<'a> {
    /// A host path that looks like `NAME:PATH` is written with `./` before it.
    fn of(text: &'a OsStr) -> Self {
        let mut parts = text.as_bytes().splitn(2, |byte| *byte == b':');
        let name = parts.next().and_then(|name| str::from_utf8(name).ok()?.parse().ok());
        match name.zip(parts.next()) {
            Some((name, b"")) => Self::Inside(name, Path::new(".")),
            Some((name, path)) => Self::Inside(name, Path::new(OsStr::from_bytes(path))),
            None if text == "-" => Self::Tar,
            None => Self::Host(Path::new(text)),
        }
    }
}

pub(crate) async fn copy(source: &OsStr, target: &OsStr, place: &Place) -> Result<u8, Failure> {
    let (sandbox, copied) = match (Side::of(source), Side::of(target)) {
        (Side::Inside(..), Side::Tar) if io::stdout().is_terminal() => {
            return Err(Failure::new(INVALID_INPUT, "a tar is not for a terminal; send it to a file or a pipe"));
        }
        (Side::Inside(name, from), target) => {
            let sandbox = join(name, place).await?;
            let copied = match target {
                Side::Host(to) => sandbox.download(from, to).await,
                Side::Tar => sandbox.download_tar(from, io::stdout()).await,
                Side::Inside(other, to) => {
                    let other = join(other, place).await?;
                    let copied = sandbox.transfer(from, &other, to).await;
                    leave(other).await?;
                    copied
                }
            };
            (sandbox, copied)
        }
        (source, Side::Inside(name, to)) => {
            let sandbox = join(name, place).await?;
            let copied = match source {
                Side::Host(from) => sandbox.upload(from, to).await,
                _ => sandbox.upload_tar(io::stdin(), to).await,
            };
            (sandbox, copied)
        }
        _ => {
            let (source, target) = (source.display(), target.display());
            return Err(Failure::new(
                INVALID_INPUT,
                format!("neither `{source}` nor `{target}` has the form NAME:PATH"),
            ));
        }
    };
    leave(sandbox).await?;
    copied?.iter().for_each(say::notice);
    Ok(0)
}

async fn join(name: Name, place: &Place) -> Result<Sandbox, Failure> {
    let sandbox = either!(place.named(name), join(&Settings::default(), false))?;
    sandbox.notices().iter().for_each(say::notice);
    Ok(sandbox)
}

async fn leave(sandbox: Sandbox) -> Result<(), Failure> {
    let review = sandbox.stop().await.review;
    review.notices.iter().for_each(say::notice);
    review.over_disk.map_or(Ok(()), |reason| Err(Failure::new(FAILED, reason)))
}
