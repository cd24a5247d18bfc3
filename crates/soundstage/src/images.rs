//! `soundstage image`.

use soundstage_image::{Image, Listed, Logins};
use soundstage_sandbox::{Error, State, show_size, user_of_image};

use crate::args::{ImageAction, Output};
use crate::progress::Meter;
use crate::say::{self, Failure};

const SHORT_ID: usize = 12;

pub(crate) fn act(action: ImageAction) -> Result<u8, Failure> {
    let state = State::of_user();
    let (store, failure) = (state.images(), |error| Failure::from(Error::Image(error)));
    let images = match action {
        ImageAction::Pull { reference } => {
            vec![store.pull(&reference, &Logins::of_user(), &mut Meter::watcher()).map_err(failure)?]
        }
        ImageAction::Import { path, name } => {
            store.import(&path, name.as_ref(), &mut Meter::watcher()).map_err(failure)?
        }
        ImageAction::Ls(format) => return ls(&store.list().map_err(failure)?, format.output).map(|()| 0),
        ImageAction::Rm { names } => {
            let failures = names.iter().filter_map(|name| store.remove(name, &|id| user_of_image(&state, id)).err());
            return Ok(failures.map(|error| failure(error).report()).max().unwrap_or(0));
        }
    };
    let line = |image: &Image| format!("{}  {}\n", &image.id[..SHORT_ID], image.names.join(", "));
    say::result(&images.iter().map(line).collect::<String>()).map(|()| 0)
}

fn ls(images: &[Listed], output: Output) -> Result<(), Failure> {
    let row = |image: &Listed| {
        [image.names.join(", "), image.id[..SHORT_ID].into(), show_size(image.size), image.created.clone()]
    };
    match output {
        Output::Json => say::json(&images),
        Output::Terminal => say::table(["NAME", "ID", "SIZE", "CREATED"], images.iter().map(row)),
    }
}
