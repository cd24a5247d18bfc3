//! Only the operator can mend a limit that `native` cannot enforce, so a caller should not be the first to hear of it.

use serde_json::json;
use soundstage_sandbox::{Choice, Error, Net, Options, Sandbox, Settings};

use crate::Config;

pub(crate) async fn try_the_limits(Config { defaults, state, log, .. }: &Config) {
    let Settings { backend, memory, cpus, pids, .. } = *defaults;
    let has_limit = memory.flatten().is_some() || cpus.flatten().is_some() || pids.flatten().is_some();
    if !has_limit || !matches!(backend, None | Some(Choice::Auto | Choice::Native)) {
        return;
    }
    let (backend, net) = (Some(Choice::Native), Some(Net::None));
    let bare = Settings { backend, net, memory, cpus, pids, empty_workspace: true, ..Settings::default() };
    let start = async { Sandbox::start(Options::new(&bare, state.clone())?, &mut drop).await };
    if let Some(error) = start.await.err().filter(Error::is_of_a_limit) {
        let message = format!("no `native` sandbox will start: {error}");
        log.warn("unenforceable", json!({ "message": message, "hint": error.hint() }));
    }
}
