//! What a seed's story refers to: the account, the catalogue and the customers.

use soundstage_kit::{Patch, SeedError};

use super::format::{CouponSeed, CustomerSeed, ProductSeed, Seed};
use super::{Timeline, card, labels, placed, with_places};
use crate::DUMMY_WEBHOOK_SECRET;
use crate::admit::is_key;
use crate::error::{Result, allow};
use crate::model::{
    Account, CodeFields, Coupon, CouponFields, CustomerFields, EndpointFields, Key, Permissions, Price, PriceFields,
    Product, ProductFields, Promotion, Record, RecurringFields, Stripe, YEAR, assign, instant,
};

pub(super) fn introduce(stripe: &mut Stripe, seed: &Seed, timeline: &Timeline) -> Result<(), SeedError> {
    let long_ago = timeline.now - YEAR;
    stripe.context.now = long_ago;
    account(stripe, seed)?;
    for (place, given) in with_places("coupons", &seed.coupons) {
        coupon(stripe, given).map_err(placed(&place))?;
    }
    for (place, given) in with_places("webhook_endpoints", &seed.webhook_endpoints) {
        let id = stripe.claim(given.id.as_deref()).map_err(placed(&place))?;
        let (url, enabled_events) = (Some(given.url.clone()), given.events.clone().or(Some(vec!["*".into()])));
        let fields =
            EndpointFields { url, enabled_events, disabled: Some(given.disabled), ..EndpointFields::default() };
        stripe.create_endpoint(id, fields).map_err(placed(&place))?;
        stripe[id].secret = given.secret.clone().unwrap_or(DUMMY_WEBHOOK_SECRET.into());
    }
    for (place, given) in with_places("products", &seed.products) {
        stripe.context.now = timeline.time(given.created, long_ago);
        product(stripe, given, &place)?;
    }
    for (place, given) in with_places("customers", &seed.customers) {
        stripe.context.now = timeline.time(given.created, long_ago);
        customer(stripe, given).map_err(placed(&place))?;
    }
    Ok(())
}

/// The records that `introduce` made for a list, which are the last of their kind.
pub(super) fn made<T: Record>(stripe: &Stripe, count: usize) -> Vec<Key<T>> {
    let mut keys = Vec::from_iter(stripe.all().rev().take(count).map(T::id));
    keys.reverse();
    keys
}

/// Archives and expires what the story needed in working order.
pub(super) fn conclude(stripe: &mut Stripe, seed: &Seed) {
    let prices = Vec::from_iter(seed.products.iter().flat_map(|product| &product.prices));
    for (id, given) in made::<Price>(stripe, prices.len()).into_iter().zip(prices) {
        assign(&mut stripe[id].active, given.active);
    }
    for (id, given) in made::<Product>(stripe, seed.products.len()).into_iter().zip(&seed.products) {
        assign(&mut stripe[id].active, given.active);
    }
    let now = stripe.now();
    for (id, given) in made::<Coupon>(stripe, seed.coupons.len()).into_iter().zip(&seed.coupons) {
        let limits = &mut stripe[id].limits;
        limits.expires_at = given.redeem_by.map(|moment| moment.resolve(instant(now)).as_second());
        limits.has_expired = limits.expires_at.is_some_and(|at| at <= now);
    }
}

fn account(stripe: &mut Stripe, seed: &Seed) -> Result<(), SeedError> {
    if stripe.all::<Account>().next().is_none() {
        stripe.add(Account {
            id: stripe.mint(),
            created: stripe.now(),
            name: "Example Company".into(),
            ..Account::default()
        });
    }
    let (id, given) = (stripe.account().id, &seed.account);
    let account = &mut stripe[id];
    assign(&mut account.name, given.name.clone());
    assign(&mut account.email, given.email.clone().map(Some));
    assign(&mut account.currency, given.currency);
    assign(&mut account.after_retries, given.after_retries);
    assign(&mut account.permissions, seed.permissions.clone());
    check_resources(&account.permissions, "permissions")?;
    for (place, given) in with_places("keys", &seed.keys) {
        check_resources(&given.permissions, &format!("{place}.permissions"))?;
        if !is_key(&given.key)
            || given.key.starts_with("pk_")
            || account.keys.insert(given.key.clone(), given.permissions.clone()).is_some()
        {
            return Err(SeedError::at(
                format!("{place}.key"),
                "expected a key like `rk_test_support` that is not listed already",
            ));
        }
    }
    Ok(())
}

fn check_resources(permissions: &Permissions, place: &str) -> Result<(), SeedError> {
    let is_known = |resource: &str| {
        resource == "*"
            || crate::vendor::OPERATIONS.split([' ', '\n']).any(|path| path.split('/').nth(2) == Some(resource))
    };
    match permissions.0.keys().find(|resource| !is_known(resource)) {
        Some(unknown) => Err(SeedError::at(
            place,
            format!("there is no resource `{unknown}`, expected what follows `/v1/` in a path, or `*`"),
        )),
        None => Ok(()),
    }
}

fn product(stripe: &mut Stripe, given: &ProductSeed, place: &str) -> Result<(), SeedError> {
    let (id, name, description) = (given.id.clone(), Some(given.name.clone()), Patch::Set(given.description.clone()));
    let fields = ProductFields { id, name, description, metadata: labels(&given.metadata), ..ProductFields::default() };
    let product = stripe.create_product(fields).map_err(placed(place))?;
    for (place, price) in with_places(&format!("{place}.prices"), &given.prices) {
        let (interval, interval_count) = (price.interval, price.interval_count);
        let fields = PriceFields {
            product: Some(product.to_string()),
            currency: price.currency.or(Some(stripe.account().currency)),
            unit_amount: Some(price.amount),
            recurring: (interval.is_some() || interval_count.is_some()).then(|| RecurringFields {
                interval,
                interval_count,
                ..RecurringFields::default()
            }),
            lookup_key: Patch::Set(price.lookup_key.clone()),
            nickname: Patch::Set(price.nickname.clone()),
            ..PriceFields::default()
        };
        let id =
            stripe.claim(price.id.as_deref()).and_then(|id| stripe.create_price(id, fields)).map_err(placed(&place))?;
        if price.active != Some(false) {
            stripe[product].default_price.get_or_insert(id);
        }
    }
    Ok(())
}

fn coupon(stripe: &mut Stripe, given: &CouponSeed) -> Result<()> {
    let CouponSeed { percent_off, amount_off, duration, duration_in_months, max_redemptions, .. } = *given;
    let (id, name, currency) = (Some(given.id.clone()), given.name.clone(), Some(stripe.account().currency));
    stripe.create_coupon(CouponFields {
        id,
        name,
        percent_off,
        amount_off,
        currency,
        duration,
        duration_in_months,
        max_redemptions,
        ..CouponFields::default()
    })?;
    for code in &given.codes {
        let promotion = Some(Promotion::Coupon { coupon: given.id.clone() });
        stripe.create_code(CodeFields { promotion, code: Some(code.clone()), ..CodeFields::default() })?;
    }
    Ok(())
}

fn customer(stripe: &mut Stripe, given: &CustomerSeed) -> Result<()> {
    let [name, email, phone, description] =
        [&given.name, &given.email, &given.phone, &given.description].map(|text| Patch::Set(text.clone()));
    let (address, metadata) = (Patch::Set(given.address.clone()), labels(&given.metadata));
    let id = stripe.create_customer(
        stripe.claim(given.id.as_deref())?,
        CustomerFields { name, email, phone, description, address, metadata, ..CustomerFields::default() },
    )?;
    allow(given.card.is_some() || given.card_fails_from.is_none(), "`card_fails_from` needs a `card`")?;
    if let Some(name) = &given.card {
        let method = card(stripe, name)?;
        stripe.attach(method, id)?;
        (stripe[method].billing_details, stripe[method].is_set_up) = (stripe[id].contact.clone(), true);
        stripe[id].default_payment_method = Some(method);
    }
    Ok(())
}
