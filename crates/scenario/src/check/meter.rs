//! Bounds a check's work, and keeps it from reading what was truncated.
//!
//! The interpreter has no budget and no hooks, so each operand is wrapped in a call to a gate. Gates' names start with
//! `@`, which no check can spell.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use cel::common::ast::{CallExpr, EntryExpr, Expr, operators};
use cel::common::types::{CelBytes, CelList, CelMap, CelString};
use cel::common::value::{CowVal, Val};
use cel::{Context, ExecutionError, FunctionContext, IdedExpr};

use super::syntax::string_literal;
use super::variables::{HTTP_FIELDS, Truncated, blank_http_fields};

const MAX_STEPS: u64 = 10_000_000;
const BYTES_PER_STEP: usize = 32;
/// Steps bound memory. This bounds what they miss, such as compiling a regular expression for each record.
const MAX_TIME: Duration = Duration::from_secs(5);

/// What the operator around an operand does with it.
#[derive(Clone, Copy, PartialEq)]
enum Gate {
    /// Looks at one member, or at the size.
    Peek,
    /// Looks at a member that a pass-through connection lacks.
    PeekHttp,
    /// May copy or scan all of it, without looking into its members.
    Carry,
    /// Compares all of it.
    Compare,
    /// Compares a list's items, or a map's keys.
    Search,
    /// May make a value of each byte.
    Split,
}

impl Gate {
    const ALL: [Self; 6] = [Self::Peek, Self::PeekHttp, Self::Carry, Self::Compare, Self::Search, Self::Split];

    fn name(self) -> &'static str {
        ["@peek", "@peek_http", "@carry", "@compare", "@search", "@split"][self as usize]
    }

    fn for_member(name: Option<&str>) -> Self {
        if name.is_some_and(|name| HTTP_FIELDS.contains(&name)) { Self::PeekHttp } else { Self::Peek }
    }
}

type Function =
    Box<dyn for<'c, 'v> Fn(&mut FunctionContext<'c, 'v>) -> Result<CowVal<'c, 'v>, ExecutionError> + Send + Sync>;

pub(super) struct Meter {
    steps: AtomicU64,
    started: Mutex<Instant>,
}

impl Meter {
    pub(super) fn install(context: &mut Context<'_, '_>) -> Arc<Self> {
        let meter = Arc::new(Self { steps: AtomicU64::new(0), started: Mutex::new(Instant::now()) });
        for gate in Gate::ALL {
            let meter = meter.clone();
            let function: Function = Box::new(move |call| {
                let value = call.args.pop().ok_or(ExecutionError::MissingArgumentOrTarget)?;
                meter.admit(gate, value).map_err(|message| call.error(message))
            });
            // This fails only on a clash of names, and then every check errs.
            let _ = context.add_function(gate.name(), function);
        }
        meter
    }

    pub(super) fn is_spent(&self) -> bool {
        self.steps.load(Ordering::Relaxed) > MAX_STEPS
    }

    pub(super) fn refill(&self) {
        self.steps.store(0, Ordering::Relaxed);
        *self.started.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
    }

    fn admit<'c, 'v>(&self, gate: Gate, value: CowVal<'c, 'v>) -> Result<CowVal<'c, 'v>, String> {
        if self.started.lock().unwrap_or_else(PoisonError::into_inner).elapsed() > MAX_TIME {
            self.steps.fetch_max(MAX_STEPS + 1, Ordering::Relaxed);
        }
        if self.is_spent() {
            return Err(limit());
        }
        let mut within = None;
        let steps = match gate {
            Gate::Peek | Gate::PeekHttp => 1,
            Gate::Search if value.downcast_ref::<CelMap>().is_some() => 1,
            Gate::Split => weigh(value.as_ref(), &mut within) * BYTES_PER_STEP as u64,
            _ => weigh(value.as_ref(), &mut within),
        };
        if self.steps.fetch_add(steps, Ordering::Relaxed) + steps > MAX_STEPS {
            return Err(limit());
        }
        let itself = value.downcast_ref::<Truncated>().map(|truncated| truncated.0);
        match itself.or(within.filter(|_| gate != Gate::Carry)) {
            Some(what) => Err(format!("the check reads {what}, which was too long to keep whole")),
            None if gate == Gate::PeekHttp => Ok(blank_http_fields(value.as_ref()).map_or(value, CowVal::Owned)),
            None => Ok(value),
        }
    }
}

pub(super) fn limit() -> String {
    format!("the check was stopped at the limit of {} million steps or {MAX_TIME:?}", MAX_STEPS / 1_000_000)
}

fn weigh(value: &dyn Val, truncated: &mut Option<&'static str>) -> u64 {
    let bytes = |length: usize| (length / BYTES_PER_STEP) as u64;
    1 + if let Some(text) = value.downcast_ref::<CelString>() {
        bytes(text.inner().len())
    } else if let Some(members) = value.downcast_ref::<CelMap>() {
        members.iter().map(|(key, value)| weigh(key.inner(), truncated) + weigh(value.as_ref(), truncated)).sum()
    } else if let Some(items) = value.downcast_ref::<CelList>() {
        items.iter().map(|item| weigh(item.as_ref(), truncated)).sum()
    } else if let Some(data) = value.downcast_ref::<CelBytes>() {
        bytes(data.inner().len())
    } else {
        *truncated = truncated.or(value.downcast_ref::<Truncated>().map(|truncated| truncated.0));
        0
    }
}

/// The same expression, with every operand behind a gate.
pub(super) fn instrument(expr: &IdedExpr) -> IdedExpr {
    let mut expr = expr.clone();
    wrap(&mut expr, Some(Gate::Peek));
    expr
}

fn wrap(expr: &mut IdedExpr, gate: Option<Gate>) {
    match &mut expr.expr {
        Expr::Select(select) => {
            wrap(&mut select.operand, Some(Gate::for_member((!select.test).then_some(&select.field))));
        }
        Expr::List(list) => list.elements.iter_mut().for_each(|item| wrap(item, Some(Gate::Carry))),
        Expr::Map(map) => {
            for entry in &mut map.entries {
                if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                    wrap(&mut entry.key, Some(Gate::Carry));
                    wrap(&mut entry.value, Some(Gate::Carry));
                }
            }
        }
        Expr::Comprehension(fold) => {
            wrap(&mut fold.iter_range, Some(Gate::Carry));
            wrap(&mut fold.loop_step, None);
        }
        Expr::Call(call) => {
            // The interpreter recognizes a macro's step by its shape, to defer errors and to append in place.
            let is_step = call.args.iter().any(|arg| matches!(&arg.expr, Expr::Ident(name) if name.starts_with('@')));
            let [first, others] = match call.func_name.as_str() {
                _ if is_step => [None; 2],
                operators::EQUALS | operators::NOT_EQUALS => [Some(Gate::Compare); 2],
                operators::IN => [Some(Gate::Compare), Some(Gate::Search)],
                operators::INDEX => {
                    [Some(Gate::for_member(call.args.get(1).and_then(string_literal))), Some(Gate::Peek)]
                }
                operators::CONDITIONAL | operators::LOGICAL_AND | operators::LOGICAL_OR | "size" => {
                    [Some(Gate::Peek); 2]
                }
                "split" => [Some(Gate::Split), Some(Gate::Carry)],
                _ => [Some(Gate::Carry); 2],
            };
            for (position, operand) in call.target.as_deref_mut().into_iter().chain(&mut call.args).enumerate() {
                wrap(operand, if position == 0 { first } else { others });
            }
        }
        Expr::Ident(_) | Expr::Literal(_) | Expr::Struct(_) | Expr::Unspecified => {}
    }
    if let Some(gate) = gate {
        let args = vec![std::mem::take(expr)];
        expr.expr = Expr::Call(CallExpr { func_name: gate.name().to_owned(), target: None, args });
    }
}
