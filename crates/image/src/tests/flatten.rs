use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use proptest::prelude::*;

use super::fixture::*;
use crate::flatten::Tree;

/// Flattens layers beside a folder that must stay untouched, whose path stands in for `OUT`.
/// No link here may lead above the scratch folder: if a guard broke, a whiteout would remove real files.
fn flatten(layers: &[&[&str]]) -> (Stage, io::Result<PathBuf>) {
    let stage = Stage::new();
    let (file, outside, root) = (stage.write("out/a", "mine"), stage.path("out"), stage.path("root"));
    let state = || {
        let facts = [&file, &outside].map(|path| fs::metadata(path).map(|it| (it.mode(), it.nlink(), it.mtime())).ok());
        (facts, contents(&outside))
    };
    let (before, mut tree) = (state(), Tree::create(root.clone()).unwrap());
    let applied = layers.iter().try_for_each(|lines| {
        let lines = Vec::from_iter(lines.iter().map(|line| line.replace("OUT", outside.to_str().unwrap())));
        tree.apply(&*tar(&lines)).map(drop)
    });
    let outcome = applied.and_then(|()| tree.finish()).map(|_| root);
    assert_eq!(state(), before);
    assert_eq!(fs::read_dir(stage.folder.path()).unwrap().count(), 2);
    (stage, outcome)
}

#[track_caller]
fn assert_gives(layers: &[&[&str]], expected: &[&str]) {
    let (_stage, root) = flatten(layers);
    assert_eq!(contents(&root.unwrap()), expected);
}

#[test]
fn whiteouts_hide_lower_layers_only() {
    let base: &[&str] = &["f a/b/old 1", "f a/c 2", "f keep 3"];
    assert_gives(&[base, &["f .wh.a", "f .wh.absent", "f no/.wh.such"]], &["f keep 3"]);
    let replaced = ["d a", "d a/b", "f a/b/new 4", "f keep 3"];
    for marker in ["f a/.wh..wh..opq", "f ./.wh.a"] {
        assert_gives(&[base, &[marker, "f a/b/new 4"]], &replaced);
        assert_gives(&[base, &["f a/b/new 4", marker]], &replaced);
    }
    assert_gives(&[base, &["f .wh..wh..opq", "f .wh..wh.plnk/1 x"]], &[]);
    assert_gives(&[base, &["f a file", "d keep"]], &["f a file", "d keep"]);
}

#[test]
fn links_resolve_inside_the_root() {
    let base: &[&str] = &["f usr/lib/old 1", "l lib usr/lib", "l usr/up ../../usr"];
    assert_gives(
        &[base, &["f lib/a 1", "h usr/up/c lib/a", "f lib/.wh.old"]],
        &["l lib usr/lib", "d usr", "f usr/c 1", "d usr/lib", "f usr/lib/a 1", "l usr/up ../../usr"],
    );
    let (stage, root) = flatten(&[&["f OUT/b 1", "l usr/absolute OUT"], &["f usr/absolute/c 2"]]);
    assert_eq!(contents(&root.unwrap().join(stage.path("out").strip_prefix("/").unwrap())), ["f b 1", "f c 2"]);
    assert_gives(&[&["f a 1", "h b a", "h b b"], &["f a 2"]], &["f a 2", "f b 1"]);
}

#[test]
fn nothing_outside_is_written_linked_or_removed() {
    for link in ["l x OUT", "l x ../out", "l x missing/../../out"] {
        for line in ["f x/a theirs", "d700 x/a", "d700 x", "f x/.wh.a", "f x/.wh..wh..opq", "c x/a", "l x/b a"] {
            flatten(&[&[link], &[line]]).1.unwrap();
        }
        assert_fails(flatten(&[&[link, "h b x/a"]]).1, "not in the image");
        // The folder's time is set at the end, when its path leads elsewhere.
        flatten(&[&["d x/a", link]]).1.unwrap();
    }
    flatten(&[&["l x OUT/a", "h y x", "f y theirs", "f x theirs"]]).1.unwrap();
    for target in ["h b OUT/a", "h b ../out/a"] {
        assert_fails(flatten(&[&[target]]).1, "not in the image");
    }
    assert_fails(flatten(&[&["f ../out/a theirs"]]).1, "may not contain `..`");
    for line in ["f .wh...", "f a/.wh..", "f .wh."] {
        assert_fails(flatten(&[&[line]]).1, "must name a file");
    }
    assert_fails(flatten(&[&["l . OUT", "f a theirs"]]).1, "root must be a folder");
    assert_fails(flatten(&[&["l a b", "l b a", "f a/c"]]).1, "links loop");
    assert_fails(flatten(&[&[&format!("f {}a", "a/".repeat(300))]]).1, "too deeply");
    assert_fails(flatten(&[&[&format!("f {}", "a".repeat(2 << 20))]]).1, "header is larger");
}

#[test]
fn attributes_are_kept_but_for_owners_set_id_bits_and_devices() {
    let lines = [
        "d1777 tmp",
        "d2050 shut",
        "f0 shut/shadow x",
        "f6755 su x",
        "h su2 su",
        "l link su",
        "p640 fifo",
        "f null x",
        "c null",
        "h null2 null",
        "f444 implied/a x",
    ];
    let (stage, root) = flatten(&[&lines]);
    let (root, me) = (root.unwrap(), fs::metadata(stage.folder.path()).unwrap().uid());
    let of = |name| fs::symlink_metadata(root.join(name)).unwrap();
    let modes =
        [("tmp", 0o1777), ("shut", 0o750), ("shut/shadow", 0o400), ("su", 0o755), ("link", 0o777), ("fifo", 0o640)];
    for (name, mode) in modes {
        assert_eq!((of(name).mode() & 0o7777, of(name).mtime(), of(name).uid()), (mode, MTIME, me), "{name}");
    }
    assert_eq!((of("su").ino(), of("implied").mode() & 0o7777), (of("su2").ino(), 0o755));
    assert!(!contents(&root).iter().any(|line| line.contains("null")));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn no_layers_reach_outside(layers in prop::collection::vec(prop::collection::vec(
        r"(d700|f|l|l|h|c) (a|b|out)(/(a|b|\.wh\.a|\.wh\.\.wh\.\.opq)){0,2} (OUT|\.\./out|a|b)(/(a|b)){0,2}", 1..5), 1..4)
    ) {
        let layers: Vec<Vec<&str>> = layers.iter().map(|lines| lines.iter().map(String::as_str).collect()).collect();
        if let (_stage, Ok(root)) = flatten(&Vec::from_iter(layers.iter().map(Vec::as_slice))) {
            prop_assert!(contents(&root).iter().all(|line| !line.split(' ').nth(1).unwrap().contains(".wh.")));
        }
    }

    #[test]
    fn a_damaged_layer_fails_or_shows_in_its_digest(kind in 0..3usize, at: prop::sample::Index, flip in 1..=255u8) {
        let (stage, whole) = (Stage::new(), tar(&["d a", "f a/b text", "l c a"]));
        let mut bytes = [gzip, zstd, <[u8]>::to_vec][kind](&whole);
        *at.get_mut(&mut bytes) ^= flip;
        if Tree::create(stage.path("root")).unwrap().apply(&*bytes).is_ok_and(|it| it == crate::digest::Digest::of(&whole)) {
            prop_assert_eq!(contents(&stage.path("root")), ["d a", "f a/b text", "l c a"]);
        }
    }
}
