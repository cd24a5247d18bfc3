//! Files that may be a stranger's.

use std::fs;
use std::sync::LazyLock;

use soundstage_image::Store;
use soundstage_kit::Blueprint;
use soundstage_scenario::{Context, Facts, Scenario};

const SEED: &str = "stale-issues";

pub fn scenario(input: &[u8]) -> bool {
    load(input).is_some()
}

/// One criterion, in English or with CEL. One that is understood is decided too.
pub fn criteria(input: &[u8]) -> bool {
    static FACTS: LazyLock<Facts> =
        LazyLock::new(|| Facts::of_seeds(&[Blueprint::named(soundstage_github::SERVICE, SEED).unwrap()]));
    let line = String::from_utf8_lossy(input).replace(['\r', '\n'], " ");
    let text = format!("## Prompt\nGo.\n## Config\nclones: github\nseed: {SEED}\n## Criteria\n- [D] {line}\n");
    load(text.as_bytes()).map(|scenario| scenario.judge(FACTS.clone())).is_some()
}

fn load(text: &[u8]) -> Option<Scenario> {
    let project = tempfile::tempdir().unwrap();
    let (path, services) = (project.path().join("a.md"), [soundstage_github::SERVICE]);
    fs::write(&path, text).unwrap();
    Scenario::load(path, &Context::new(&services, project.path())).ok()
}

/// The input is a tar. Its checksums are mended, or nearly every change would stop at one.
pub fn layers(input: &[u8]) -> bool {
    let mut tar = input.to_vec();
    for header in tar.chunks_exact_mut(512).filter(|block| block[257..].starts_with(b"ustar")) {
        header[148..156].fill(b' ');
        let sum = header.iter().map(|byte| u32::from(*byte)).sum::<u32>();
        header[148..155].copy_from_slice(format!("{sum:06o}\0").as_bytes());
    }
    let folder = tempfile::tempdir().unwrap();
    let (file, store) = (folder.path().join("root.tar"), Store::at(folder.path().join("store")));
    fs::write(&file, tar).unwrap();
    let is_taken = store.import(&file, None, &mut drop).is_ok();
    let names = Vec::from_iter(fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().file_name()));
    assert!(names.iter().all(|name| name == "root.tar" || name == "store"), "it wrote beside the store: {names:?}");
    is_taken
}
