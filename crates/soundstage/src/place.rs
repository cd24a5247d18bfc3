//! Where sandboxes are: on this machine, or on a daemon's.

use soundstage_sandbox::remote::{Access, Far, Remote};
use soundstage_sandbox::{Error, Name, Named, State};

use crate::clones::SERVICES;
use crate::say;

pub(crate) struct Place(pub(crate) Option<Remote>);

/// A named sandbox. Both kinds have the same methods, which [`either`] calls.
pub(crate) enum Kept {
    Here(Named),
    There(Far),
}

macro_rules! either {
    ($kept:expr, $method:ident($($argument:expr),*)) => {
        match $kept {
            $crate::place::Kept::Here(named) => named.$method($($argument),*).await,
            $crate::place::Kept::There(far) => Box::pin(far.$method($($argument),*)).await,
        }
    };
}
pub(crate) use either;

impl Place {
    pub(crate) fn find(access: &Access) -> Result<Self, Error> {
        let remote = access.find(&State::of_user())?;
        remote.as_ref().and_then(Remote::notice).into_iter().for_each(say::notice);
        Ok(Self(remote))
    }

    pub(crate) fn named(&self, name: Name) -> Kept {
        match &self.0 {
            None => Kept::Here(Named::new(name, State::of_user(), SERVICES)),
            Some(remote) => Kept::There(Far::new(name, remote.clone(), State::of_user(), SERVICES)),
        }
    }
}
