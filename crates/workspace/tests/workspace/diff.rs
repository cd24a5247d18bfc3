use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::apply::{EDITS, SETUP};
use crate::scene::{Sandbox, Scene, TREE, both};

fn assert_git_applies(scene: &Scene, sandbox: &Sandbox<'_>) {
    let expected = sandbox.sh(TREE);
    sandbox.layer().diff(&[]).unwrap().write_patch(&mut fs::File::create(scene.path("patch")).unwrap()).unwrap();
    scene.sh("git apply --allow-empty ../patch");
    assert_eq!(scene.tree(), expected);
}

#[test]
fn git_applies_the_patch() {
    let setup =
        format!("{SETUP}; printf 'a\\0b' | tee bin old-bin > bin-mode; printf x > bare; : > nil; seq 9000 > long");
    both(&setup, &[], |scene, sandbox| {
        sandbox.sh(EDITS);
        sandbox.sh(r#"head -c 99999 /dev/urandom >> bin; rm old-bin nil; chmod +x bin-mode; printf 'x\ny' > bare
            seq 2 2 18000 > long; printf 'a\r\n' > dos; : > 'no thing'
            for name in 'a b' 'q"\' "$(printf 'l\n\t\377')" é ' ' -; do echo odd > "./$name"; done"#);
        assert_git_applies(scene, sandbox);
    });
}

#[test]
fn json_and_notices_account_for_everything() {
    let scene = Scene::new("seq 9 > a; echo b > b; echo p > private; mkdir .git");
    let sandbox = scene.sandbox(true, &[]);
    sandbox.sh("sed -i s/5/five/ a; rm b; chmod 600 private; echo x > .git/HEAD; mkdir e; seq 1300000 > large");
    scene.sh("printf '\\0' > b");
    let (old, new) = (scene.sh("git hash-object a"), sandbox.sh("git hash-object a"));
    let patch = format!(
        "diff --git a/a b/a\nindex {}..{} 100644\n--- a/a\n+++ b/a\n@@ -2,7 +2,7 @@\n 2\n 3\n 4\n-5\n+five\n 6\n 7\n 8\n",
        old.trim(),
        new.trim()
    );
    let file = |path, status, conflict, binary, patch: Option<&str>| json!({"path": path, "status": status, "conflict": conflict, "binary": binary, "patch": patch});
    let files = [
        file(".git/HEAD", "added", false, false, None),
        file("a", "modified", false, false, Some(&patch)),
        file("b", "deleted", true, true, None),
        file("large", "added", false, true, None),
        file("private", "modified", false, false, None),
    ];
    assert_eq!(sandbox.json(), json!({"version": 1, "files": files}));
    let notices = [
        "changed on the host too, so apply will refuse: b",
        "too large to compare by line, so treated as binary: large",
        "a patch cannot show the new permissions of: private",
        "a patch cannot show the change to these folders: e",
        "the patch omits 1 changed file under .git, which apply carries",
    ];
    assert_eq!(sandbox.layer().diff(&[]).unwrap().notices(), notices);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 8, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn git_applies_the_patch_between_any_texts(pairs in prop::collection::vec(["([ab]?\n){0,30}a?", "([abc]?\n){0,30}a?"], 50)) {
        let scene = Scene::new("");
        let write = |folder: &std::path::Path, side: usize| {
            pairs.iter().enumerate().for_each(|(name, pair)| fs::write(folder.join(name.to_string()), &pair[side]).unwrap());
        };
        write(&scene.host, 0);
        let sandbox = scene.sandbox(true, &[]);
        write(&sandbox.layer().upper(), 1);
        assert_git_applies(&scene, &sandbox);
    }
}
