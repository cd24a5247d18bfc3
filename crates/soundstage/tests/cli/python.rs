//! The kernels' Rust API and the toolbox, on a sandbox that the caller holds. It has no network at all.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::json;
use soundstage_agent::python::{self, Cell, End, Event, Kernel};
use soundstage_agent::tools::{Config, Toolbox};
use soundstage_sandbox::{Choice, Net, Options, Sandbox, Settings, State};

fn cell(code: &str) -> Cell {
    Cell { code: code.into(), env: BTreeMap::new(), limit: Duration::from_secs(60) }
}

/// Up to and with the last.
async fn events(sandbox: &Sandbox, context: &str, cell: Cell) -> Vec<Event> {
    let mut execution = Kernel::of(sandbox, context, Some("/tmp".as_ref())).await.unwrap().run(cell).await.unwrap();
    let mut events = Vec::new();
    while !matches!(events.last(), Some(Event::Ended(_))) {
        events.push(execution.next().await.unwrap());
    }
    events
}

#[tokio::test]
async fn contexts_stream_typed_events_and_keep_apart() {
    let (workspace, state) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let settings = Settings {
        backend: Some(Choice::Native),
        workspace: Some(workspace.path().canonicalize().unwrap()),
        net: Some(Net::None),
        env: vec![("PATH".into(), "/usr/bin:/bin".into())],
        ..Settings::default()
    };
    let options = Options::new(&settings, State::at(state.path().into())).unwrap();
    let sandbox = &Sandbox::start(options, &mut drop).await.unwrap();

    let code = "import os, sys\nclass A:\n  def _repr_html_(self): return os.getcwd() + os.environ['X']\nprint(1, file=sys.stderr)\nA()";
    let all = events(sandbox, "one", Cell { env: [("X".into(), "/x".into())].into(), ..cell(code) }).await;
    let [Event::Stderr(_), Event::Result { forms, is_main: true }, Event::Ended(End::Finished(1))] = &all[..] else {
        panic!("{all:?}")
    };
    assert_eq!(forms["text/html"], "/tmp/x");
    for (context, failure) in [("one", "KeyError: 'X'"), ("two", "NameError: name 'os' is not defined")] {
        let all = events(sandbox, context, cell("os.environ['X']")).await;
        let Event::Error { name, value, traceback } = &all[0] else { panic!("{all:?}") };
        assert!(format!("{name}: {value}").starts_with(failure) && traceback.contains(failure), "{all:?}");
    }

    // Output comes while the cell runs, and leaving interrupts it.
    let kernel = Kernel::of(sandbox, "one", None).await.unwrap();
    let mut endless = kernel.run(cell("print('begun')\nwhile True: pass")).await.unwrap();
    assert!(matches!(endless.next().await.unwrap(), Event::Stdout(text) if text == "begun\n"));
    drop(endless);
    assert!(matches!(events(sandbox, "one", cell("A;")).await[..], [Event::Ended(End::Finished(4))]));

    assert!(python::stop(sandbox, "one").await.unwrap() && !python::stop(sandbox, "one").await.unwrap());
    let left = python::contexts(sandbox).await.unwrap();
    assert!(matches!(&left[..], [only] if only.name == "two" && only.directory.as_os_str() == "/tmp"));

    let toolbox = Toolbox::new(Config::default());
    assert!(toolbox.list(sandbox).await.unwrap()[0].description.contains("There is no network."));
    assert_eq!(toolbox.call(sandbox, "run_python", json!({"code": "6 * 7"})).await.unwrap().text, "42\n");
    assert!(toolbox.call(sandbox, "snapshot", json!({"tag": "one"})).await.is_none());
}
