//! From a seed to a workspace, and back. Records go in under the same rules as through the API.

mod export;
mod filler;
mod format;
mod issues;
mod workspace;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use soundstage_kit::{Id, Moment, SeedError, with_places};

pub(crate) use self::export::export;
pub(crate) use self::format::Seed;
use self::format::Stamps;
use crate::model::{Act, Linear, Record, Ref, Team, User, Violation};

type Result<T = ()> = std::result::Result<T, SeedError>;

/// The age of what does not give its own.
const DEFAULT_AGE: SignedDuration = SignedDuration::from_hours(30 * 24);

struct Builder {
    linear: Linear,
    now: Timestamp,
}

pub(crate) fn build(seed: Seed, now: Timestamp) -> Result<Linear> {
    let mut builder = Builder { linear: Linear::new(), now };
    builder.people(&seed)?;
    each("teams", &seed.teams, |path, team| builder.team(path, team))?;
    each("labels", &seed.labels, |path, label| builder.label(path, label))?;
    each("projects", &seed.projects, |path, project| builder.project(path, project))?;
    builder.issues(&seed)?;
    builder.fill(&seed.teams)?;
    each("webhooks", &seed.webhooks, |path, webhook| builder.webhook(path, webhook))?;
    builder.linear.touched.clear();
    Ok(builder.linear)
}

fn each<T>(path: &str, items: &[T], mut build: impl FnMut(&str, &T) -> Result) -> Result {
    with_places(path, items).try_for_each(|(path, item)| build(&path, item))
}

fn at(path: &str) -> impl Fn(Violation) -> SeedError {
    move |violation| SeedError::at(path, violation.reason())
}

impl Builder {
    fn time(&self, moment: Option<Moment>) -> Option<Timestamp> {
        moment.map(|moment| moment.resolve(self.now))
    }

    fn day(&self, moment: Option<Moment>) -> Option<Date> {
        self.time(moment).map(|time| TimeZone::UTC.to_datetime(time).date())
    }

    fn act(&self, stamps: &Stamps) -> Act {
        Act { user: None, now: self.time(stamps.created).unwrap_or(self.now - DEFAULT_AGE) }
    }

    fn add<T: Record>(&mut self, path: &str, stamps: Stamps, fields: T) -> Result<Id> {
        let id = self.linear.add(self.act(&stamps), stamps.id.clone(), fields).map_err(at(path))?;
        self.stamp(Ref(T::KIND, id), &stamps);
        Ok(id)
    }

    fn stamp(&mut self, own: Ref, stamps: &Stamps) {
        let (updated, archived) = (self.time(stamps.updated), self.time(stamps.archived));
        let meta = self.linear.meta_mut(own);
        (meta.updated, meta.archived) = (updated.unwrap_or(meta.updated), archived);
    }

    /// Among those for which `fits` holds, the one with this name or UUID. One that is not archived comes first.
    fn named<T: Record>(&self, path: &str, wanted: &str, fits: impl Fn(&T) -> Option<&str>) -> Result<Id> {
        let all = || T::table(&self.linear).iter().filter_map(|row| Some((row, fits(row)?)));
        let found = all().filter(|(row, name)| name.eq_ignore_ascii_case(wanted) || row.meta.uuid == wanted);
        found.min_by_key(|(row, _)| !row.is_live()).map(|(row, _)| row.meta.id).ok_or_else(|| {
            let names = Vec::from_iter(all().map(|(_, name)| name).take(20)).join(", ");
            let names =
                if names.is_empty() { "the seed has none so far".into() } else { format!("expected one of: {names}") };
            SeedError::at(path, format_args!("`{wanted}` is no {} here; {names}", T::KIND.name()))
        })
    }

    fn user(&self, path: &str, key: &str, name: &Option<String>) -> Result<Option<Id>> {
        name.as_ref().map(|name| self.user_called(&format!("{path}.{key}"), name)).transpose()
    }

    fn user_called(&self, path: &str, name: &str) -> Result<Id> {
        let by_email = self.linear.users.iter().find(|user| user.email == name).map(|user| user.meta.id);
        by_email.map_or_else(|| self.named::<User>(path, name, |user| Some(&user.display_name)), Ok)
    }

    fn users<C: FromIterator<Id>>(&self, path: &str, key: &str, names: &[String]) -> Result<C> {
        names.iter().map(|name| self.user_called(&format!("{path}.{key}"), name)).collect()
    }

    /// The default user, unless another is named.
    fn author(&self, path: &str, key: &str, name: &Option<String>) -> Result<Id> {
        Ok(self.user(path, key, name)?.unwrap_or(self.linear.organization().default_user))
    }

    /// The first, unless another is named.
    fn team_called(&self, path: &str, key: Option<&String>) -> Result<Id> {
        let Some(key) = key else {
            let first = self.linear.teams.iter().next().map(|team| team.meta.id);
            return first.ok_or_else(|| SeedError::at(path, "the seed has no Team; add one to `teams`"));
        };
        self.named::<Team>(path, key, |team| Some(&team.key))
    }
}
