//! Builds the first state. A seed's story is played through the model's own rules in order of time, so a subscription
//! that began a year ago has a year of invoices, charges and fees behind it, and they add up.

mod cast;
mod format;
mod records;
mod story;

pub(crate) use self::format::Seed;
pub(crate) use self::records::export;
use jiff::Timestamp;
use soundstage_kit::with_places;
use soundstage_kit::{Moment, Patch, SeedError};

use self::format::{ItemSeed, Labels};
use crate::error::{Error, Result};
use crate::model::{Card, Customer, ItemFields, Key, MetadataPatch, PaymentMethod, Price, Record, Stripe, instant};

/// Timers beyond so many are left to the running clone, whose write budget bounds them.
const MAX_TIMERS: usize = 20_000;

type Step<'a> = Box<dyn FnOnce(&mut Stripe) -> Result<()> + 'a>;

/// What is to happen and when, each with its place in the seed.
struct Timeline<'a> {
    now: i64,
    steps: Vec<(i64, String, Step<'a>)>,
}

impl<'a> Timeline<'a> {
    /// Nothing happens later than now.
    fn time(&self, moment: Option<Moment>, default: i64) -> i64 {
        moment.map_or(default, |moment| moment.resolve(instant(self.now)).as_second()).min(self.now).max(0)
    }

    fn add(&mut self, at: i64, place: &str, step: impl FnOnce(&mut Stripe) -> Result<()> + 'a) {
        self.steps.push((at, place.into(), Box::new(step)));
    }

    fn play(mut self, stripe: &mut Stripe) -> Result<(), SeedError> {
        self.add(self.now, "", |_| Ok(()));
        self.steps.sort_by_key(|(at, ..)| *at);
        let mut timers = 0;
        for (at, place, step) in self.steps {
            while timers < MAX_TIMERS && stripe.run_next(None, at) {
                timers += 1;
            }
            stripe.context.now = at;
            step(stripe).map_err(placed(&place))?;
        }
        Ok(())
    }
}

pub(crate) fn build(mut seed: Seed, now: Timestamp) -> Result<Stripe, SeedError> {
    let mut stripe = Stripe::default();
    (stripe.context.is_quiet, stripe.context.now) = (true, now.as_second());
    records::load(&mut stripe, std::mem::take(&mut seed.records))?;
    let mut timeline = Timeline { now: now.as_second(), steps: Vec::new() };
    cast::introduce(&mut stripe, &seed, &timeline)?;
    story::plan(&stripe, &seed, &mut timeline)?;
    timeline.play(&mut stripe)?;
    cast::conclude(&mut stripe, &seed);
    stripe.reschedule();
    stripe.context.is_quiet = false;
    Ok(stripe)
}

fn placed(place: &str) -> impl FnOnce(Error) -> SeedError {
    move |error| SeedError::at(place, error.message())
}

fn labels(labels: &Labels) -> MetadataPatch {
    Patch::Set(Some(labels.iter().map(|(key, value)| (key.clone(), Some(value.clone()))).collect()))
}

fn only<T: Record>(stripe: &Stripe, name: &str, by: &str, answers: impl Fn(&T) -> bool) -> Result<Key<T>> {
    match (stripe.find(name, ""), &stripe.keys_where(answers)[..]) {
        (Ok(id), _) | (_, &[id]) => Ok(id),
        (_, []) => Err(Error::invalid(format!("there is no {} `{name}`, expected {by}", T::OBJECT))),
        _ => Err(Error::invalid(format!("more than one {} answers to `{name}`, expected an id", T::OBJECT))),
    }
}

fn customer(stripe: &Stripe, name: &str) -> Result<Key<Customer>> {
    only(stripe, name, "an id, a name or an email", |each: &Customer| {
        [&each.contact.name, &each.contact.email].iter().any(|own| own.as_deref() == Some(name))
    })
}

fn price(stripe: &Stripe, name: &str) -> Result<String> {
    let answers = |each: &Price| {
        each.lookup_key.as_deref() == Some(name)
            || (stripe[each.product].name == name && stripe[each.product].default_price == Some(each.id))
    };
    only(stripe, name, "an id, a lookup key or a product's name", answers).map(|id| id.to_string())
}

fn item(stripe: &Stripe, name: &str, quantity: Option<i64>) -> Result<ItemFields> {
    Ok(ItemFields { price: Some(price(stripe, name)?), quantity: quantity.or(Some(1)), ..ItemFields::default() })
}

fn items(stripe: &Stripe, items: &[ItemSeed]) -> Result<Vec<ItemFields>> {
    items.iter().map(|each| item(stripe, &each.price, each.quantity)).collect()
}

fn card(stripe: &mut Stripe, name: &str) -> Result<Key<PaymentMethod>> {
    let card = Card::named(name, stripe.now()).ok_or_else(|| {
        Error::invalid(format!("there is no test card `{name}`, expected one like `visa` or `chargeDeclined`"))
    })?;
    Ok(stripe.add_card(stripe.mint(), card))
}
