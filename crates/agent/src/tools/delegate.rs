//! `delegate`, which hands a task to the built-in agent. It spends the host's model key, so it is offered only on request.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Definition, Draft, Outcome, Target, Toolbox, schema};
use crate::builtin::Builtin;
use crate::invalid;

pub(super) const NAME: &str = "delegate";

/// Hands a task to another agent, which works in the same sandbox with the same tools, and gives its report.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Delegate {
    /// The whole task. The other agent sees nothing of this conversation.
    task: String,
}

pub(super) fn definition() -> Definition {
    let (description, schema) = schema::of::<Delegate>();
    Definition { name: NAME, description, schema, is_read_only: false }
}

/// It takes no turn of the toolbox's, since each of its own calls does.
pub(super) async fn run(agent: &Builtin, toolbox: &Toolbox, target: &dyn Target, arguments: Value) -> Outcome {
    let work = async {
        let Delegate { task } = serde_json::from_value(arguments)
            .map_err(|error| invalid(format!("the arguments will not do: {error}")))?;
        agent.begin(toolbox, target).await?.ask(&task, &mut |_| {}).await.map_err(invalid)
    };
    work.await.map_or_else(|error| Draft::of_error(&error), Draft::from).finish(None).await
}
