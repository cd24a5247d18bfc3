use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use soundstage_kit::Instance;

use crate::notes::{SERVICE, clock, send, start};

fn resume(file: &Path) -> Instance {
    Instance::resume(SERVICE, file, clock()).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_resumed_clone_is_the_one_that_was_kept(steps in prop::collection::vec((0..5, 1..120u64), 0..300)) {
        let folder = tempfile::tempdir().unwrap();
        let (file, twin) = (folder.path().join("notes.jsonl"), start("three"));
        start("three").keep_in(&file).unwrap();
        let mut kept = resume(&file);
        for (step, id) in steps {
            let (method, path) = match step {
                0 => ("PUT", format!("/notes/{id}")),
                1 => ("DELETE", format!("/notes/{id}")),
                _ => ("POST", "/notes".into()),
            };
            let [one, other] = [&kept, &twin].map(|notes| send(notes, method, &path, json!({"text": path})));
            prop_assert_eq!(one.response.body(), other.response.body());
            if id % 20 == 0 {
                kept = resume(&file);
            }
        }
        prop_assert_eq!(resume(&file).history().after, twin.history().after);
    }
}

#[test]
fn a_write_that_was_cut_short_is_dropped_and_the_file_stays_small() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("notes.jsonl");
    start("three").keep_in(&file).unwrap();
    fs::write(&file, fs::read_to_string(&file).unwrap() + &r#"{"version":1,"parts":{"0":[9,"#.repeat(50)).unwrap();
    send(&resume(&file), "POST", "/notes", json!({"text": "d"}));

    let notes = resume(&file);
    assert_eq!(notes.history().after["notes"].len(), 4);
    for round in 0..40 {
        send(&notes, "PUT", "/notes/1", json!({"text": format!("{round}{}", "x".repeat(100_000))}));
    }
    assert!(fs::metadata(&file).unwrap().len() < 1_500_000);
    assert_eq!(resume(&file).history().after, notes.history().after);

    fs::write(&file, "{\"version\":2}\n").unwrap();
    assert!(Instance::resume(SERVICE, &file, clock()).unwrap_err().to_string().contains("newer"));
}
