use serde::Deserialize;
use serde_json::json;
use soundstage_kit::{Moment, Rejection, Response};

use super::{body, created, defer, edit, id, ok, set, show};
use crate::Call;
use crate::error::{Error, Result, check, require};
use crate::model::{Card, Interval, Limit, Money, Ramp, Receipt, Standing, Status, Transaction, User};

/// A limit's amounts are in cents, and a card's in dollars.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Cents {
    amount: i64,
    currency_code: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LimitRules {
    limit: Cents,
    interval: Interval,
    transaction_amount_limit: Option<Cents>,
    allowed_categories: Option<Vec<u16>>,
    blocked_categories: Option<Vec<u16>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CardRules {
    amount: Money,
    interval: Interval,
    transaction_amount_limit: Option<Money>,
    categories: Option<Vec<u16>>,
    blocked_categories: Option<Vec<u16>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SpendTypes {
    primary_card_enabled: bool,
    reimbursements_enabled: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Terms<Rules> {
    user_id: Option<String>,
    display_name: Option<String>,
    spending_restrictions: Option<Rules>,
    permitted_spend_types: Option<SpendTypes>,
}

impl Cents {
    fn money(self) -> Result<Money> {
        if let Some(other) = self.currency_code.filter(|code| code != "USD") {
            return Err(Rejection::Unsupported(format!("the currency {other}")).into());
        }
        Money::from_cents(self.amount).ok_or_else(|| Error::Invalid("amount".into(), "Too large.".into()))
    }
}

impl Terms<LimitRules> {
    fn in_dollars(self) -> Result<Terms<CardRules>> {
        let convert = |rules: LimitRules| -> Result<CardRules> {
            Ok(CardRules {
                amount: rules.limit.money()?,
                interval: rules.interval,
                transaction_amount_limit: rules.transaction_amount_limit.map(Cents::money).transpose()?,
                categories: rules.allowed_categories,
                blocked_categories: rules.blocked_categories,
            })
        };
        let Self { user_id, display_name, spending_restrictions, permitted_spend_types } = self;
        let spending_restrictions = spending_restrictions.map(convert).transpose()?;
        Ok(Terms { user_id, display_name, spending_restrictions, permitted_spend_types })
    }
}

impl Terms<CardRules> {
    /// New restrictions take the place of all the old.
    fn apply(self, limit: &mut Limit) -> Result {
        require(limit.state != Standing::Terminated, "It has been terminated")?;
        check(self.user_id.is_none(), "user_id", "Unknown field.")?;
        set(&mut limit.name, self.display_name);
        if let Some(rules) = self.spending_restrictions {
            (limit.amount, limit.interval, limit.per_transaction) =
                (rules.amount, rules.interval, rules.transaction_amount_limit);
            limit.allowed_categories = rules.categories.unwrap_or_default();
            limit.blocked_categories = rules.blocked_categories.unwrap_or_default();
        }
        if let Some(types) = self.permitted_spend_types {
            (limit.primary_card, limit.reimbursements) = (types.primary_card_enabled, types.reimbursements_enabled);
        }
        Ok(())
    }

    /// A new limit, and its virtual card.
    fn issue(mut self, ramp: &mut Ramp, call: &Call) -> Result<(Limit, Card)> {
        check(self.user_id.is_some(), "user_id", "Missing data for required field.")?;
        check(self.spending_restrictions.is_some(), "spending_restrictions", "Missing data for required field.")?;
        let (user, created) = (self.user_id.take().unwrap_or_default(), Moment::At(call.now));
        let may_spend = matches!(ramp.get::<User>(&user)?.status, Status::UserActive | Status::InvitePending);
        require(may_spend, "The user is not active")?;
        let mut limit = Limit { user: user.clone(), created, ..Limit::default() };
        self.apply(&mut limit)?;
        let limit = ramp.add(limit)?;
        let card = Card { name: limit.name.clone(), user, limit: Some(limit.id.clone()), created, ..Card::default() };
        Ok((limit, ramp.add(card)?))
    }
}

pub(super) fn add_limit(ramp: &mut Ramp, call: &Call) -> Result<Response> {
    let (limit, _) = body::<Terms<LimitRules>>(call)?.in_dollars()?.issue(ramp, call)?;
    defer(ramp, "spend_limit_id", &limit)
}

pub(super) fn add_card(ramp: &mut Ramp, call: &Call) -> Result<Response> {
    let (_, card) = body::<Terms<CardRules>>(call)?.issue(ramp, call)?;
    defer(ramp, "card_id", &card)
}

pub(super) fn update_limit(ramp: &mut Ramp, call: &Call) -> Result<Response> {
    let terms = body::<Terms<LimitRules>>(call)?.in_dollars()?;
    edit(ramp, call, |limit| terms.apply(limit))
}

pub(super) fn update_card(ramp: &mut Ramp, call: &Call) -> Result<Response> {
    let mut terms = body::<Terms<CardRules>>(call)?;
    let card = ramp.change(&id(call)?, |card: &mut Card| {
        set(&mut card.name, terms.display_name.take());
        require(card.state != Standing::Terminated, "It has been terminated")
    })?;
    match &card.limit {
        Some(limit) => drop(ramp.change(limit, |limit| terms.apply(limit))?),
        None => require(terms.spending_restrictions.is_none(), "The card has no limit of its own")?,
    }
    show(ramp, call, &card)
}

pub(super) fn turn_card(ramp: &mut Ramp, call: &Call, state: Standing) -> Result<Response> {
    let card = ramp.change(&id(call)?, |card: &mut Card| card.state.turn(state))?;
    require(state != Standing::Active || card.standing(ramp) == state, "Its limit is not active")?;
    defer(ramp, "card_id", &card)
}

pub(super) fn turn_limit(ramp: &mut Ramp, call: &Call, state: Standing) -> Result<Response> {
    let limit = ramp.change(&id(call)?, |limit: &mut Limit| limit.state.turn(state))?;

    if state == Standing::Terminated { defer(ramp, "spend_limit_id", &limit) } else { show(ramp, call, &limit) }
}

pub(super) fn memo(ramp: &Ramp, call: &Call) -> Result<Response> {
    let Transaction { id, memo, .. } = ramp.get(&id(call)?)?;
    ok(json!({"id": id, "memo": memo}))
}

pub(super) fn set_memo(ramp: &mut Ramp, call: &Call) -> Result<Response> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Memo {
        memo: String,
    }
    ramp.change(&id(call)?, |it: &mut Transaction| body(call).map(|Memo { memo }| it.memo = Some(memo)))?;
    memo(ramp, call)
}

/// The file itself is not kept.
pub(super) fn upload_receipt(ramp: &mut Ramp, call: &Call) -> Result<Response> {
    let fields = call.request.multipart().unwrap_or_default();
    let field = |name: &str| fields.iter().find(|field| field.name == name);
    let text = |name| field(name).map(|field| String::from_utf8_lossy(&field.bytes).into_owned());
    for name in ["idempotency_key", "user_id", "receipt"] {
        check(field(name).is_some_and(|field| !field.bytes.is_empty()), name, "Missing data for required field.")?;
    }
    // The key decides the id, so that a second try finds the first.
    let id = crate::view::receipt_id(&text("idempotency_key").unwrap_or_default());
    if let Some(receipt) = ramp.receipts.find(&id) {
        return show(ramp, call, receipt);
    }
    let (user, transaction) = (text("user_id").unwrap_or_default(), text("transaction_id"));
    let file_name = field("receipt").and_then(|file| file.file_name.clone()).unwrap_or_default();
    created(ramp, call, Receipt { id, user, transaction, file_name, created: Moment::At(call.now) })
}
