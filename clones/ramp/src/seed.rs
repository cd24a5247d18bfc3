//! Seeds, which `docs/ramp.md` describes.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use soundstage_kit::{Export, SeedError, load_each, with_places};

use crate::error::{Error, Result, check};
use crate::model::{Bill, Card, Department, Limit, Ramp, Receipt, Record, Reimbursement, Transaction, User, Vendor};
use crate::oauth::{self, App};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a seed")]
pub(crate) struct Seed {
    business: Option<String>,
    /// One with the sandbox's own client id narrows that app's scopes.
    apps: Vec<App>,
    departments: Vec<Department>,
    users: Vec<User>,
    limits: Vec<Limit>,
    cards: Vec<Card>,
    transactions: Vec<Transaction>,
    receipts: Vec<Receipt>,
    reimbursements: Vec<Reimbursement>,
    vendors: Vec<Vendor>,
    bills: Vec<Bill>,
}

/// Turns a record's name into its id.
fn link<T: Record>(ramp: &Ramp, field: &str, reference: &mut String, name: fn(&T) -> &str) -> Result {
    let table = T::table(ramp);
    let found = table.find(reference).or_else(|| table.iter().find(|record| name(record) == reference));
    let found = found.ok_or_else(|| Error::Invalid(field.into(), format!("`{reference}` is not in the seed")))?;
    *reference = found.id().into();
    Ok(())
}

fn user(ramp: &Ramp, field: &str, reference: &mut String) -> Result {
    link(ramp, field, reference, |user: &User| &user.email)
}

fn load<T: Record>(
    ramp: &mut Ramp,
    list: &str,
    records: Vec<T>,
    prepare: impl Fn(&Ramp, &mut T) -> Result,
) -> std::result::Result<(), SeedError> {
    load_each(list, records, |mut record| {
        prepare(ramp, &mut record).and_then(|()| ramp.add(record)).map(drop).map_err(|error| error.message())
    })
}

pub(crate) fn build(seed: Seed, now: Timestamp) -> std::result::Result<Ramp, SeedError> {
    let ramp = &mut Ramp::default();
    ramp.names.insert(|_| seed.business.unwrap_or("Acme Example".into()));
    for (place, app) in with_places("apps", seed.apps) {
        let are_known = app.scopes.iter().flatten().all(|scope| oauth::is_scope(scope));
        check(are_known, "scopes", "each must be like `bills:read`")
            .map_err(|error| SeedError::at(place, error.message()))?;
        ramp.apps.insert(|_| app);
    }
    if ramp.app(oauth::DUMMY_ID).is_none() {
        let (client_id, client_secret) = (oauth::DUMMY_ID.into(), oauth::DUMMY_SECRET.into());
        ramp.apps.insert(|_| App { client_id, client_secret, scopes: None });
    }
    load(ramp, "departments", seed.departments, |_, _| Ok(()))?;
    // A manager may come later in the list.
    let managers = Vec::from_iter(seed.users.iter().map(|it| (it.email.clone(), it.manager.clone())));
    load(ramp, "users", seed.users, |ramp, it| {
        it.manager = None;
        it.department.iter_mut().try_for_each(|name| link(ramp, "department", name, |it: &Department| &it.name))
    })?;
    for (place, (mut id, mut manager)) in with_places("users", managers) {
        let linked = manager.iter_mut().chain([&mut id]).try_for_each(|name| user(ramp, "manager", name));
        let set = |it: &mut User| {
            it.manager = manager;
            Ok(())
        };
        linked.and_then(|()| ramp.change(&id, set)).map_err(|error| SeedError::at(place, error.message()))?;
    }
    load(ramp, "limits", seed.limits, |ramp, it| {
        it.created.fix(now);
        user(ramp, "user", &mut it.user)
    })?;
    load(ramp, "cards", seed.cards, |ramp, it| {
        it.created.fix(now);
        it.limit.iter_mut().try_for_each(|name| link(ramp, "limit", name, |it: &Limit| &it.name))?;
        user(ramp, "user", &mut it.user)
    })?;
    load(ramp, "transactions", seed.transactions, |ramp, it| {
        it.time.fix(now);
        link(ramp, "card", &mut it.card, |it: &Card| &it.name)
    })?;
    load(ramp, "receipts", seed.receipts, |ramp, it| {
        it.created.fix(now);
        it.transaction
            .iter_mut()
            .try_for_each(|name| link(ramp, "transaction", name, |it: &Transaction| &it.merchant))?;
        user(ramp, "user", &mut it.user)
    })?;
    load(ramp, "reimbursements", seed.reimbursements, |ramp, it| {
        it.created.fix(now);
        it.spent.fix(now);
        user(ramp, "user", &mut it.user)
    })?;
    load(ramp, "vendors", seed.vendors, |ramp, it| {
        it.created.fix(now);
        it.owner.iter_mut().try_for_each(|name| user(ramp, "owner", name))
    })?;
    load(ramp, "bills", seed.bills, |ramp, it| {
        let dates = [&mut it.created, &mut it.issued, &mut it.due].into_iter();
        dates.chain(&mut it.paid).chain(&mut it.payment_date).for_each(|date| date.fix(now));
        link(ramp, "vendor", &mut it.vendor, |it: &Vendor| &it.name)
    })?;
    ramp.pass(now);
    Ok(ramp.clone())
}

pub(crate) fn export(ramp: &Ramp) -> Export {
    fn all<T: Record>(ramp: &Ramp) -> Vec<&T> {
        T::table(ramp).iter().collect()
    }
    let seed = json!({
        "business": ramp.name(), "apps": Vec::from_iter(ramp.apps.iter()), "departments": all::<Department>(ramp),
        "users": all::<User>(ramp), "limits": all::<Limit>(ramp), "cards": all::<Card>(ramp),
        "transactions": all::<Transaction>(ramp), "receipts": all::<Receipt>(ramp),
        "reimbursements": all::<Reimbursement>(ramp), "vendors": all::<Vendor>(ramp), "bills": all::<Bill>(ramp),
    });
    Export::new(seed, &[]).without(ramp.grants.len(), "access tokens").without(ramp.tasks.len(), "deferred tasks")
}
