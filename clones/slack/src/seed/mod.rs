//! Builds a workspace from a seed, through the model's own rules wherever they apply.

mod channels;
mod documents;
mod export;
mod filler;
mod format;
mod messages;
mod people;

use jiff::Timestamp;
use soundstage_kit::{Id, Moment, SeedError, with_places};

pub(crate) use self::export::export;
pub(crate) use self::format::Seed;
use crate::error::Error;
use crate::model::{Slack, after};

type Result<T = ()> = std::result::Result<T, SeedError>;

const DAY: i64 = 86_400;

struct Builder {
    slack: Slack,
    now: Timestamp,
}

pub(crate) fn build(seed: Seed, now: Timestamp) -> Result<Slack> {
    let mut builder = Builder { slack: Slack::new(), now };
    let everyone = builder.add_people(&seed)?;
    let (channels, dms) =
        (builder.add_channels(&seed, &everyone)?, each("dms", &seed.dms, |at, it| builder.add_direct(at, it))?);
    each("usergroups", &seed.usergroups, |at, group| builder.add_group(at, group))?;
    each("files", &seed.files, |at, file| builder.add_file(at, file))?;
    each("canvases", &seed.canvases, |at, canvas| builder.add_canvas(at, canvas))?;
    builder.add_messages(&seed, &channels, &dms)?;
    each("scheduled_messages", &seed.scheduled_messages, |at, message| builder.add_scheduled(at, message))?;
    each("reminders", &seed.reminders, |at, reminder| builder.add_reminder(at, reminder))?;
    each("incoming_webhooks", &seed.incoming_webhooks, |at, hook| builder.add_hook(at, hook))?;
    builder.slack.news = Vec::new();
    Ok(builder.slack)
}

/// Does something with each item of the list at `path`, and with its place.
fn each<T, R>(path: &str, items: &[T], mut work: impl FnMut(&str, &T) -> Result<R>) -> Result<Vec<R>> {
    with_places(path, items).map(|(path, item)| work(&path, item)).collect()
}

fn refused(at: &str) -> impl Fn(Error) -> SeedError {
    move |error| match error.code() {
        Some("id_taken") => SeedError::at(format_args!("{at}.id"), "another record has this id"),
        _ => SeedError::at(at, error.reason()),
    }
}

/// An id that a seed chooses must look like one, since text and search tell ids from names by their capitals.
fn key(at: &str, id: &Option<String>, prefixes: &[&str]) -> Result<Option<String>> {
    let fits = |id: &str, prefix: &str| {
        let is_plain = |rest: &str| rest.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
        id.strip_prefix(prefix).is_some_and(|rest| (1..=20).contains(&rest.len()) && is_plain(rest))
    };
    match id {
        Some(id) if !prefixes.iter().any(|prefix| fits(id, prefix)) => {
            Err(SeedError::at(at, format_args!("expected `{}` and then capitals and digits", prefixes.join("` or `"))))
        }
        _ => Ok(id.clone()),
    }
}

impl Builder {
    /// By name or by id.
    fn user(&self, at: &str, name: &str) -> Result<Id> {
        let found = self.slack.user_named(name).or_else(|| self.slack.users.find(name));
        found
            .map(|user| user.id)
            .ok_or_else(|| SeedError::at(at, format_args!("there is no user or app called `{name}`")))
    }

    fn user_or_default(&self, at: &str, name: &Option<String>) -> Result<Id> {
        name.as_ref().map_or(Ok(self.slack.team().default_user), |name| self.user(at, name))
    }

    fn users(&self, at: &str, names: &[String]) -> Result<Vec<Id>> {
        each(at, names, |at, name| self.user(at, name))
    }

    /// By name or by id.
    fn channel(&self, at: &str, name: &str) -> Result<Id> {
        let found = self.slack.channel_named(name.trim_start_matches('#')).or_else(|| self.slack.channels.find(name));
        found
            .map(|channel| channel.id)
            .ok_or_else(|| SeedError::at(at, format_args!("there is no channel called `{name}`")))
    }

    fn time(&self, moment: Option<Moment>, days_ago: i64) -> Timestamp {
        moment.map_or_else(|| after(self.now, -days_ago * DAY), |moment| moment.resolve(self.now))
    }
}
