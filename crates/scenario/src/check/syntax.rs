//! Reads CEL's syntax tree as its author wrote it, with the macros folded back.

use cel::IdedExpr;
use cel::common::ast::{ComprehensionExpr, EntryExpr, Expr, LiteralValue, operators};

/// `range.name(variable, arguments…)`.
pub(super) struct Macro<'a> {
    pub name: &'static str,
    pub range: &'a IdedExpr,
    pub variable: &'a str,
    pub arguments: Vec<&'a IdedExpr>,
}

impl<'a> Macro<'a> {
    /// The parser keeps only a macro's expansion, and each macro's step has a shape of its own.
    pub(super) fn of(fold: &'a ComprehensionExpr) -> Self {
        let appended = |step: &'a IdedExpr| match operation(step) {
            Some((operators::ADD, [_, IdedExpr { expr: Expr::List(list), .. }])) => list.elements.first(),
            _ => None,
        };
        let (name, arguments) = match operation(&fold.loop_step) {
            Some((operators::LOGICAL_AND, [_, test])) => ("all", vec![test]),
            Some((operators::LOGICAL_OR, [_, test])) => ("exists", vec![test]),
            Some((operators::CONDITIONAL, [test, step, _])) => match appended(step) {
                None => ("exists_one", vec![test]),
                Some(item) if matches!(&item.expr, Expr::Ident(name) if *name == fold.iter_var) => {
                    ("filter", vec![test])
                }
                Some(item) => ("map", vec![test, item]),
            },
            _ => ("map", appended(&fold.loop_step).into_iter().collect()),
        };
        Self { name, range: &fold.iter_range, variable: &fold.iter_var, arguments }
    }
}

/// An operator or a global function, and its operands.
pub(super) fn operation(expr: &IdedExpr) -> Option<(&str, &[IdedExpr])> {
    match &expr.expr {
        Expr::Call(call) if call.target.is_none() => Some((&call.func_name, &call.args)),
        _ => None,
    }
}

pub(super) fn string_literal(expr: &IdedExpr) -> Option<&str> {
    match &expr.expr {
        Expr::Literal(LiteralValue::String(text)) => Some(text.inner()),
        _ => None,
    }
}

/// The names in `a.b["c"]`, if the expression is nothing more.
pub(super) fn path(expr: &IdedExpr) -> Option<Vec<&str>> {
    let (operand, last) = match (&expr.expr, operation(expr)) {
        (Expr::Ident(name), _) => return Some(vec![name]),
        (Expr::Select(select), _) => (&*select.operand, select.field.as_str()),
        (_, Some((operators::INDEX, [operand, key]))) => (operand, string_literal(key)?),
        _ => return None,
    };
    let mut names = path(operand)?;
    names.push(last);
    Some(names)
}

/// A binary operator's symbol and how tightly it binds.
fn infix(function: &str) -> Option<(&str, u8)> {
    let symbol = function.strip_prefix('@').or_else(|| function.strip_prefix('_')?.strip_suffix('_'))?;
    let binding = match symbol {
        "||" => 1,
        "&&" => 2,
        "==" | "!=" | "<" | "<=" | ">" | ">=" | "in" => 3,
        "+" | "-" => 4,
        "*" | "/" | "%" => 5,
        _ => return None,
    };
    Some((symbol, binding))
}

pub(super) fn unparse(expr: &IdedExpr) -> String {
    written(expr, 0)
}

fn written(expr: &IdedExpr, context: u8) -> String {
    const PREFIX: u8 = 6;
    const MEMBER: u8 = 7;
    let list = |items: &[IdedExpr]| items.iter().map(unparse).collect::<Vec<_>>().join(", ");
    let (text, binding) = match &expr.expr {
        Expr::Ident(name) => (name.clone(), MEMBER),
        Expr::Literal(literal) => (super::evidence::show(literal.to_val().as_ref()), MEMBER),
        Expr::List(items) => (format!("[{}]", list(&items.elements)), MEMBER),
        Expr::Map(map) => {
            let entries = map.entries.iter().filter_map(|entry| match &entry.expr {
                EntryExpr::MapEntry(entry) => Some(format!("{}: {}", unparse(&entry.key), unparse(&entry.value))),
                EntryExpr::StructField(_) => None,
            });
            (format!("{{{}}}", entries.collect::<Vec<_>>().join(", ")), MEMBER)
        }
        Expr::Select(select) => {
            let text = format!("{}.{}", written(&select.operand, MEMBER), select.field);
            (if select.test { format!("has({text})") } else { text }, MEMBER)
        }
        Expr::Comprehension(fold) => {
            let Macro { name, range, variable, arguments } = Macro::of(fold);
            let arguments = arguments.into_iter().map(unparse).collect::<Vec<_>>().join(", ");
            (format!("{}.{name}({variable}, {arguments})", written(range, MEMBER)), MEMBER)
        }
        Expr::Call(call) => match (call.func_name.as_str(), &call.args[..], &call.target, infix(&call.func_name)) {
            (name, arguments, Some(target), _) => {
                (format!("{}.{name}({})", written(target, MEMBER), list(arguments)), MEMBER)
            }
            (_, [left, right], _, Some((symbol, binding))) => {
                let associative = binding <= 2;
                let right = written(right, binding + u8::from(!associative));
                (format!("{} {symbol} {right}", written(left, binding)), binding)
            }
            (operators::CONDITIONAL, [test, then, otherwise], ..) => {
                (format!("{} ? {} : {}", written(test, 1), written(then, 1), unparse(otherwise)), 0)
            }
            (operators::INDEX, [operand, key], ..) => {
                (format!("{}[{}]", written(operand, MEMBER), unparse(key)), MEMBER)
            }
            (operators::LOGICAL_NOT, [operand], ..) => (format!("!{}", written(operand, MEMBER)), PREFIX),
            (operators::NEGATE, [operand], ..) => (format!("-{}", written(operand, MEMBER)), PREFIX),
            (name, arguments, ..) => (format!("{name}({})", list(arguments)), MEMBER),
        },
        Expr::Struct(_) | Expr::Unspecified => ("…".to_owned(), MEMBER),
    };
    if binding < context { format!("({text})") } else { text }
}
