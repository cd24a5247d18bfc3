//! Says why a check came out as it did, by evaluating its parts.

use cel::common::ast::{CallExpr, Expr, operators};
use cel::common::types::{CelBool, CelList};
use cel::common::value::Val;
use cel::{Context, IdedExpr, Value};

use super::cel_name;
use super::meter::instrument;
use super::syntax::{Macro, operation, path, unparse};
use super::variables::{HISTORY, to_json};
use crate::facts::Facts;
use crate::wording::{clip, some_of};

const MAX_LISTED: usize = 4;

pub(super) fn explain(expr: &IdedExpr, context: &Context<'_, '_>, facts: &Facts) -> Option<String> {
    Some(clip(&Scope { context, facts }.why(expr, true)?, 2000))
}

pub(super) fn show(value: &dyn Val) -> String {
    to_json(value).map_or_else(|| format!("a value of type {}", value.get_type().name()), |json| brief(&json))
}

fn brief(json: &serde_json::Value) -> String {
    match json {
        serde_json::Value::Array(items) => clip(&format!("[{}]", some_of(items.iter().map(brief), 12)), 160),
        serde_json::Value::String(text) => serde_json::Value::from(clip(text, 120)).to_string(),
        other => clip(&other.to_string(), 120),
    }
}

struct Scope<'a, 'v> {
    context: &'a Context<'a, 'v>,
    facts: &'a Facts,
}

impl<'v> Scope<'_, 'v> {
    /// `wanted` is the result that the criterion needs from this part; a `!` above it makes that false.
    fn why(&self, expr: &IdedExpr, wanted: bool) -> Option<String> {
        let holds = self.holds(expr)?;
        match (&expr.expr, operation(expr)) {
            (_, Some((operators::LOGICAL_NOT, [operand]))) => self.why(operand, !wanted),
            (_, Some((operators::LOGICAL_AND | operators::LOGICAL_OR, parts))) => {
                let deciding = parts.iter().filter(|part| self.holds(part) == Some(holds));
                let mut reasons: Vec<_> = deciding.map(|part| self.why(part, wanted)).collect::<Option<_>>()?;
                reasons.dedup();
                Some(reasons.join("; "))
            }
            (_, Some((operators::CONDITIONAL, [test, then, otherwise]))) => {
                let taken = self.holds(test)?;
                Some(format!("{}; {}", self.why(test, taken)?, self.why(if taken { then } else { otherwise }, wanted)?))
            }
            (_, Some((operator, [left, right]))) if expectation(operator, true).is_some() => {
                self.comparison(operator, left, right, (holds != wanted).then_some(wanted))
            }
            (Expr::Comprehension(fold), _) => self.quantifier(&Macro::of(fold), wanted),
            (Expr::Call(CallExpr { target: Some(target), .. }), _) if !is_constant(target) => {
                Some(format!("{} is {holds}, as {} is {}", name(expr), name(target), self.describe(target)?))
            }
            _ => Some(format!("{} is {holds}", name(expr))),
        }
    }

    /// `missed` is the result that was wanted, if the comparison gave the other.
    fn comparison(&self, operator: &str, left: &IdedExpr, right: &IdedExpr, missed: Option<bool>) -> Option<String> {
        let side = |expr| Some(format!("{} is {}", name(expr), self.describe(expr)?));
        let (mut text, subject) = match (is_constant(left), is_constant(right)) {
            (true, false) => (side(right)?, right),
            (_, true) => (side(left)?, left),
            (false, false) => (format!("{}, and {}", side(left)?, side(right)?), left),
        };
        if let Some(wanted) = missed {
            text += &match (is_constant(left), is_constant(right)) {
                (_, true) => format!(", expected {}{}", expectation(operator, wanted)?, self.describe(right)?),
                (true, _) if operator == operators::IN => {
                    format!(", expected {} {}", if wanted { "to include" } else { "not to include" }, name(left))
                }
                (true, _) => format!(", expected {}{}", expectation(mirrored(operator), wanted)?, self.describe(left)?),
                _ => String::new(),
            };
        }
        let list = counted(subject).filter(|_| missed.is_some());
        if let Some(labels) = list.and_then(|list| self.members(list, self.value(list)?.as_ref())) {
            text += &format!(": {labels}");
        }
        Some(text)
    }

    fn quantifier(&self, fold: &Macro<'_>, wanted: bool) -> Option<String> {
        let (range, test) = (name(fold.range), *fold.arguments.first()?);
        let (list, metered) = (self.value(fold.range)?, instrument(test));
        let (is_all, mut total, mut notable) = (fold.name == "all", 0, Vec::new());
        let mut items = list.as_iterable()?.iter();
        while let Some(item) = items.next() {
            total += 1;
            if self.with(fold.variable, item, |scope| scope.holds_metered(&metered)) == Some(!is_all) {
                notable.push(item);
            }
        }
        if list.downcast_ref::<CelList>().is_none() {
            notable.sort_by_cached_key(|key| show(*key));
        }
        let labels = || some_of(notable.iter().map(|item| self.label(fold.range, *item)), MAX_LISTED);
        Some(match (notable.len(), is_all) {
            _ if total == 0 => format!("{range} is empty"),
            (0, true) => format!("{total} of {total} in {range} {}", matches(total)),
            (0, false) => format!("none of {total} in {range} matches"),
            (found, false) => format!("{found} of {total} in {range} {}: {}", matches(found), labels()),
            (broken, true) => {
                let reason = self.with(fold.variable, notable[0], |scope| scope.why(test, wanted))?;
                let (verb, which) = if broken == 1 { ("fails", "") } else { ("fail", "for the first, ") };
                format!("{broken} of {total} in {range} {verb}: {} ({which}{})", labels(), clip(&reason, 300))
            }
        })
    }

    fn with<T>(&self, variable: &str, item: &(dyn Val + 'v), work: impl FnOnce(&Scope<'_, 'v>) -> T) -> T {
        let mut context = self.context.new_inner_scope();
        context.add_variable_as_val(variable, item.clone_as_boxed());
        work(&Scope { context: &context, facts: self.facts })
    }

    fn holds(&self, expr: &IdedExpr) -> Option<bool> {
        self.holds_metered(&instrument(expr))
    }

    fn holds_metered(&self, metered: &IdedExpr) -> Option<bool> {
        Value::resolve_val(metered, self.context).ok()?.downcast_ref::<CelBool>().map(|holds| *holds.inner())
    }

    fn value(&self, expr: &IdedExpr) -> Option<Box<dyn Val + 'v>> {
        Some(Value::resolve_val(&instrument(expr), self.context).ok()?.into_owned())
    }

    fn describe(&self, expr: &IdedExpr) -> Option<String> {
        let value = self.value(expr)?;
        Some(self.members(expr, value.as_ref()).map_or_else(|| show(value.as_ref()), |labels| format!("[{labels}]")))
    }

    /// The labels of a list of records or requests that is not empty.
    fn members(&self, expr: &IdedExpr, value: &dyn Val) -> Option<String> {
        let items = value.downcast_ref::<CelList>().filter(|items| !items.is_empty() && origin(expr).is_some())?;
        Some(some_of(items.iter().map(|item| self.label(expr, item.as_ref())), MAX_LISTED))
    }

    fn label(&self, list: &IdedExpr, item: &dyn Val) -> String {
        let known = || {
            let record = to_json(item)?;
            let text = |field: &str| record.get(field).and_then(|value| value.as_str()).unwrap_or_default();
            match origin(list)?[..] {
                [_, service, collection] => {
                    let (service, _) = self.facts.clones.iter().find(|(each, _)| cel_name(*each) == service)?;
                    Some(service.identify(collection, &record))
                }
                _ if text("method").is_empty() => Some(format!("{} ({})", text("host"), text("outcome"))),
                _ => Some(format!("{} {}{}", text("method"), text("host"), text("path"))),
            }
        };
        known().map_or_else(|| show(item), |label| clip(&label, 120))
    }
}

/// The collection that a list's items come from, or `requests`.
fn origin(list: &IdedExpr) -> Option<Vec<&str>> {
    match (&list.expr, operation(list)) {
        (Expr::Comprehension(fold), _) if Macro::of(fold).name == "filter" => origin(&fold.iter_range),
        (_, Some((operators::ADD, [left, right]))) => {
            let right = origin(right)?;
            origin(left).filter(|left| left[1..] == right[1..])
        }
        _ => path(list).filter(|names| names == &["requests"] || (names.len() == 3 && HISTORY.contains(&names[0]))),
    }
}

/// The `x` of `x.size()` or `size(x)`.
fn counted(expr: &IdedExpr) -> Option<&IdedExpr> {
    match &expr.expr {
        Expr::Call(call) if call.func_name == "size" => call.target.as_deref().or(call.args.first()),
        _ => None,
    }
}

fn is_constant(expr: &IdedExpr) -> bool {
    match &expr.expr {
        Expr::Literal(_) => true,
        Expr::List(list) => list.elements.iter().all(is_constant),
        _ => false,
    }
}

/// What goes between "expected" and the right side, for the comparison to give `wanted`.
fn expectation(operator: &str, wanted: bool) -> Option<&'static str> {
    let (to_hold, to_fail) = match operator {
        operators::EQUALS => ("", "anything but "),
        operators::NOT_EQUALS => ("anything but ", ""),
        operators::LESS => ("less than ", "at least "),
        operators::LESS_EQUALS => ("at most ", "more than "),
        operators::GREATER => ("more than ", "at most "),
        operators::GREATER_EQUALS => ("at least ", "less than "),
        operators::IN => ("one of ", "none of "),
        _ => return None,
    };
    Some(if wanted { to_hold } else { to_fail })
}

fn mirrored(operator: &str) -> &str {
    match operator {
        operators::LESS => operators::GREATER,
        operators::LESS_EQUALS => operators::GREATER_EQUALS,
        operators::GREATER => operators::LESS,
        operators::GREATER_EQUALS => operators::LESS_EQUALS,
        symmetric => symmetric,
    }
}

fn name(expr: &IdedExpr) -> String {
    clip(&unparse(expr), 160)
}

fn matches(number: usize) -> &'static str {
    if number == 1 { "matches" } else { "match" }
}
