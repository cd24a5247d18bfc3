//! What has happened in a seed. No step may fail for a reason that depends on the order of two others, since that
//! order can depend on the clock.

use std::cell::Cell;
use std::rc::Rc;

use soundstage_kit::{Patch, SeedError};

use super::cast::made;
use super::format::{InvoiceSeed, PaymentSeed, Seed, SessionSeed, SubscriptionSeed};
use super::{Timeline, card, customer, item, items, labels, placed, price, with_places};
use crate::error::{Error, Result};
use crate::model::{
    CancelFields, CaptureMethod, Charge, Collecting, Conduct, Customer, CustomerFields, DiscountFields, EndBehavior,
    EntryFields, InvoiceFields, InvoiceStatus, ItemFields, Key, MAX_TOTAL, Mode, OfferFields, Payer, PaymentBehavior,
    PaymentFields, PaymentMethod, Payout, Presence, Price, Pricing, RefundFields, SessionStatus, Stage, Standing,
    Stripe, SubscriptionFields, TrialSettings, assign, within,
};

pub(super) fn plan<'a>(stripe: &Stripe, seed: &'a Seed, timeline: &mut Timeline<'a>) -> Result<(), SeedError> {
    let (now, customers) = (timeline.now, made::<Customer>(stripe, seed.customers.len()));
    let named = |name: &str, place: &str| customer(stripe, name).map_err(placed(&format!("{place}.customer")));
    for (place, given) in with_places("payments", &seed.payments) {
        let payer = given.customer.as_ref().map(|name| named(name, &place)).transpose()?;
        let is_unreliable = customers
            .iter()
            .zip(&seed.customers)
            .any(|(id, given)| Some(*id) == payer && given.card_fails_from.is_some());
        let saved = payer
            .and_then(|payer| stripe[payer].default_payment_method)
            .filter(|_| given.card.is_none() && !is_unreliable);
        payment(timeline, &place, given, payer, saved);
    }
    for (place, given) in with_places("subscriptions", &seed.subscriptions) {
        subscription(timeline, &place, given, named(&given.customer, &place)?);
    }
    for (place, given) in with_places("invoices", &seed.invoices) {
        let customer = named(&given.customer, &place)?;
        timeline.add(timeline.time(given.created, now), &place, move |stripe| invoice(stripe, given, customer));
    }
    for (place, given) in with_places("checkout_sessions", &seed.checkout_sessions) {
        let customer = given.customer.as_ref().map(|name| named(name, &place)).transpose()?;
        timeline.add(timeline.time(given.created, now), &place, move |stripe| session(stripe, given, customer));
    }
    for (place, given) in with_places("payment_links", &seed.payment_links) {
        timeline.add(timeline.time(given.created, now), &place, |stripe| {
            let (id, line_items) = (stripe.claim(given.id.as_deref())?, items(stripe, &given.items)?);
            let (allow_promotion_codes, metadata) = (given.allow_promotion_codes, labels(&given.metadata));
            stripe.create_link(
                id,
                OfferFields { line_items, allow_promotion_codes, metadata, ..OfferFields::default() },
            )?;
            assign(&mut stripe[id].active, given.active);
            Ok(())
        });
    }
    for (place, given) in with_places("payouts", &seed.payouts) {
        timeline.add(timeline.time(given.created, now), &place, |stripe| {
            let (amount, currency) = (within(given.amount, 1, MAX_TOTAL, "amount")?, stripe.account().currency);
            stripe.pay_out(Payout { amount, currency, description: given.description.clone(), ..Payout::default() });
            Ok(())
        });
    }
    for ((place, given), id) in with_places("customers", &seed.customers).zip(customers) {
        if let Some(method) = given.card_fails_from.and(stripe[id].default_payment_method) {
            timeline.add(timeline.time(given.card_fails_from, now), &place, move |stripe| {
                stripe[method].card.conduct = Conduct::DeclinesCharges;
                Ok(())
            });
        }
        if let Some(more) = given.balance {
            timeline.add(now, &place, move |stripe| {
                let balance = Some(stripe[id].balance.saturating_add(more));
                stripe.update_customer(id, CustomerFields { balance, ..CustomerFields::default() })
            });
        }
    }
    Ok(())
}

/// A customer is at least as old as anything of theirs.
fn involve(stripe: &mut Stripe, customer: Key<Customer>) -> Option<String> {
    stripe[customer].created = stripe[customer].created.min(stripe.now());
    Some(customer.to_string())
}

fn payment<'a>(
    timeline: &mut Timeline<'a>,
    place: &str,
    given: &'a PaymentSeed,
    payer: Option<Key<Customer>>,
    saved: Option<Key<PaymentMethod>>,
) {
    let (mut at, made) = (timeline.time(given.created, timeline.now), Rc::new(Cell::new(Key::default())));
    let intent = made.clone();
    timeline.add(at, place, move |stripe| {
        let method = saved.map_or_else(|| card(stripe, given.card.as_deref().unwrap_or("visa")), Ok)?;
        let fields = PaymentFields {
            amount: Some(given.amount),
            currency: given.currency.or(Some(stripe.account().currency)),
            customer: payer.and_then(|payer| involve(stripe, payer)),
            payment_method: Patch::Set(Some(method.to_string())),
            capture_method: (given.capture == Some(false)).then_some(CaptureMethod::Manual),
            description: Patch::Set(given.description.clone()),
            metadata: labels(&given.metadata),
            confirm: true,
            ..PaymentFields::default()
        };
        intent.set(stripe.claim(given.id.as_deref())?);
        stripe.create_payment(intent.get(), fields).map(drop)
    });
    for (place, refund) in with_places(&format!("{place}.refunds"), &given.refunds) {
        at = timeline.time(refund.created, at).max(at);
        let intent = made.clone();
        timeline.add(at, &place, move |stripe| {
            let payment_intent = Some(intent.get().to_string());
            stripe
                .create_refund(RefundFields {
                    payment_intent,
                    amount: refund.amount,
                    reason: refund.reason,
                    ..RefundFields::default()
                })
                .map(drop)
        });
    }
    let Some(dispute) = &given.dispute else { return };
    timeline.add(timeline.time(dispute.created, at).max(at), &format!("{place}.dispute"), move |stripe| {
        let is_open = |charge: &Key<Charge>| {
            stripe[*charge].is_captured() && stripe[*charge].unrefunded() > 0 && stripe[*charge].dispute.is_none()
        };
        let charge = stripe[made.get()]
            .latest_charge
            .filter(is_open)
            .ok_or_else(|| Error::invalid("the payment has nothing left to dispute"))?;
        let id = stripe.open_dispute(charge, dispute.reason, false);
        match dispute.status {
            Stage::NeedsResponse => {}
            Stage::UnderReview => (stripe[id].stage, stripe[id].submissions) = (Stage::UnderReview, 1),
            closed => stripe.close_dispute(id, closed == Stage::Won),
        }
        Ok(())
    });
}

fn subscription<'a>(timeline: &mut Timeline<'a>, place: &str, given: &'a SubscriptionSeed, customer: Key<Customer>) {
    let (at, made) = (timeline.time(given.created, timeline.now), Rc::new(Cell::new(Key::default())));
    let id = made.clone();
    timeline.add(at, place, move |stripe| {
        let can_pay = stripe.default_method(customer, None).is_some();
        let fields = SubscriptionFields {
            customer: involve(stripe, customer),
            items: [item(stripe, &given.price, given.quantity)?]
                .into_iter()
                .chain(items(stripe, &given.more_items)?)
                .collect(),
            discounts: Patch::Set(Some(discounts(&given.coupon))),
            trial_period_days: given.trial_days,
            trial_settings: given
                .missing_payment_method
                .map(|missing_payment_method| TrialSettings { end_behavior: EndBehavior { missing_payment_method } }),
            collection_method: given.days_until_due.map(|_| Collecting::SendInvoice),
            days_until_due: given.days_until_due,
            payment_behavior: if can_pay {
                PaymentBehavior::AllowIncomplete
            } else {
                PaymentBehavior::DefaultIncomplete
            },
            metadata: labels(&given.metadata),
            ..SubscriptionFields::default()
        };
        id.set(stripe.claim(given.id.as_deref())?);
        stripe.create_subscription(id.get(), fields, Presence::OffSession)
    });
    if given.canceled.is_none() && !given.cancel_at_period_end {
        return;
    }
    timeline.add(timeline.time(given.canceled, timeline.now).max(at), place, move |stripe| {
        match stripe[made.get()].status {
            Standing::Canceled | Standing::IncompleteExpired => Ok(()),
            Standing::Trialing | Standing::Active | Standing::PastDue | Standing::Unpaid
                if given.cancel_at_period_end =>
            {
                stripe.update_subscription(
                    made.get(),
                    SubscriptionFields { cancel_at_period_end: Some(true), ..SubscriptionFields::default() },
                )
            }
            _ => stripe.cancel_subscription(made.get(), CancelFields::default()),
        }
    });
}

fn discounts(coupon: &Option<String>) -> Vec<DiscountFields> {
    Vec::from_iter(
        coupon.iter().map(|coupon| DiscountFields { coupon: Some(coupon.clone()), ..DiscountFields::default() }),
    )
}

fn invoice(stripe: &mut Stripe, given: &InvoiceSeed, customer: Key<Customer>) -> Result<()> {
    let id = stripe.claim(given.id.as_deref())?;
    let fields = InvoiceFields {
        customer: involve(stripe, customer),
        currency: Some(stripe.account().currency),
        collection_method: Some(Collecting::SendInvoice),
        days_until_due: given.days_until_due.or(Some(30)),
        description: Patch::Set(given.description.clone()),
        metadata: labels(&given.metadata),
        ..InvoiceFields::default()
    };
    stripe.create_invoice(id, fields)?;
    for line in &given.lines {
        let pricing = Some(Pricing { price: line.price.as_ref().map(|name| price(stripe, name)).transpose()? });
        let description = line.description.clone().map_or(Patch::Keep, |text| Patch::Set(Some(text)));
        stripe.add_line(
            id,
            EntryFields {
                amount: line.amount,
                quantity: line.quantity,
                pricing,
                description,
                ..EntryFields::default()
            },
        )?;
    }
    if given.status != InvoiceStatus::Draft {
        stripe.issue(id);
    }
    if given.status == InvoiceStatus::Paid && stripe.default_method(customer, None).is_some() {
        drop(stripe.charge_invoice(id, None, Presence::Authenticated));
    }
    match given.status {
        _ if !stripe[id].is_payable() => {}
        InvoiceStatus::Paid => stripe.pay_out_of_band(id)?,
        InvoiceStatus::Void => stripe.void(id),
        InvoiceStatus::Uncollectible => stripe.write_off(id),
        InvoiceStatus::Draft | InvoiceStatus::Open => {}
    }
    Ok(())
}

fn session(stripe: &mut Stripe, given: &SessionSeed, customer: Option<Key<Customer>>) -> Result<()> {
    let (id, line_items) = (stripe.claim(given.id.as_deref())?, items(stripe, &given.items)?);
    let recurs = |item: &ItemFields| {
        stripe
            .find_given::<Price>(&item.price, "")
            .is_ok_and(|price| price.is_some_and(|price| stripe[price].cadence.is_some()))
    };
    let fields = OfferFields {
        mode: Some(if line_items.iter().any(recurs) { Mode::Subscription } else { Mode::Payment }),
        line_items,
        customer: customer.and_then(|customer| involve(stripe, customer)),
        customer_email: given.email.clone(),
        discounts: discounts(&given.coupon),
        success_url: Some("https://shop.example.com/thanks?session={CHECKOUT_SESSION_ID}".into()),
        client_reference_id: given.client_reference_id.clone(),
        metadata: labels(&given.metadata),
        ..OfferFields::default()
    };
    stripe.create_session(id, fields)?;
    let payer =
        Payer { card: Some("pm_card_visa".into()), email: Some("guest@example.com".into()), ..Payer::default() };
    match given.status {
        SessionStatus::Open => {}
        SessionStatus::Complete => drop(stripe.pay_session(id, payer)?),
        SessionStatus::Expired => stripe.expire_session(id),
    }
    Ok(())
}
