#![expect(clippy::unwrap_used, reason = "a test's own set-up may panic")]

use std::fs;
use std::io::{self, Read};
use std::path::Path;
use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use soundstage_tree::{Folder, Place, copy, measure, pack, remove, unpack};
use tar::{EntryType, Header};
use tempfile::{TempDir, tempdir};

fn sh(folder: &Path, script: &str) -> String {
    let output = Command::new("sh").args(["-ec", script]).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn made_by(script: &str) -> TempDir {
    let folder = tempdir().unwrap();
    sh(folder.path(), script);
    folder
}

/// The tar crate's own builder refuses hostile names.
fn header(kind: EntryType, path: &str, link: &str, size: u64) -> Vec<u8> {
    let mut header = Header::new_gnu();
    header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
    header.set_link_name_literal(link).unwrap();
    header.set_entry_type(kind);
    header.set_mode(0o4755);
    header.set_size(size);
    header.set_cksum();
    header.as_bytes().to_vec()
}

#[test]
fn a_copy_is_exact() {
    let folder = made_by(
        "mkdir -p a/locked/in a/ro; cd a; echo x >file; ln file locked/twin; ln -s /nowhere link; mkfifo pipe
        truncate -s 1G sparse; echo end >>sparse; echo y >ro/secret; chmod 0 ro/secret; chmod 555 ro; touch -d 2001-01-01 file
        python3 -c 'import os; os.setxattr(\"locked\", \"user.overlay.opaque\", b\"y\")'",
    );
    let (a, b) = (folder.path().join("a"), folder.path().join("b"));
    copy(&a, &b).unwrap();
    let facts = "find . -mindepth 1 -printf '%p %y %m %n %T@ %l\\n' | sort; cat file; tail -c 4 sparse
        python3 -c 'import os; print(os.listxattr(\"locked\"))'";
    assert_eq!(sh(&a, facts), sh(&b, facts));
    assert!((8192..100_000).contains(&measure(&b).unwrap()), "the hole is still one");
    for tree in [a, b] {
        remove(&tree).unwrap();
        assert!(!tree.exists());
    }
}

#[test]
fn a_tree_of_any_depth_is_removed_but_not_walked() {
    let folder = made_by(
        "mkdir -p keep top/1; touch keep/file; cd top; ln -s ../keep link
        python3 -c 'import os\nfor _ in range(5000): os.mkdir(\"d\"); os.chdir(\"d\")'",
    );
    assert!(measure(&folder.path().join("top")).unwrap_err().to_string().contains("nested"));
    remove(&folder.path().join("top/link")).unwrap();
    sh(folder.path(), "ln -s ../keep top/link");
    remove(&folder.path().join("top")).unwrap();
    assert_eq!(sh(folder.path(), "find . | sort"), ".\n./keep\n./keep/file\n");
}

#[test]
fn a_tar_that_is_cut_or_bloated_changes_nothing() {
    let folder = made_by("echo new >new; mkdir into; echo old >into/file");
    let mut tar = Vec::new();
    pack(&Place::source(&folder.path().join("new"), None).unwrap(), "file".as_ref(), (0, 0), &[], &mut tar).unwrap();
    let into = Folder::open(&folder.path().join("into")).unwrap();
    assert!(unpack(&tar[..514], &into, None).unwrap_err().to_string().contains("too soon"));
    let long_name = header(EntryType::GNULongName, "name", "", 1 << 26);
    let error = unpack(long_name.chain(io::repeat(b'a').take(1 << 26)), &into, None).unwrap_err();
    assert!(error.to_string().contains("too long"), "{error}");
    assert_eq!(sh(folder.path(), "ls -A into; cat into/file"), "file\nold\n");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_tar_writes_outside_the_name_that_it_was_given(
        entries in prop::collection::vec((0..4usize, "(t|\\.\\.|/t)(/a|/b|/\\.\\.|/secret){0,2}", "(\\.\\./){0,3}(secret|t/a|\\.)"), 1..6),
    ) {
        let folder = tempdir().unwrap();
        let [outside, into] = ["secret", "into"].map(|name| folder.path().join(name));
        fs::create_dir(&into).unwrap();
        fs::write(&outside, "mine").unwrap();
        let kinds = [EntryType::Regular, EntryType::Directory, EntryType::Symlink, EntryType::Link];
        let mut tar: Vec<u8> = entries.iter().flat_map(|(kind, path, link)| header(kinds[*kind], path, link, 0)).collect();
        tar.extend([0; 1024]);
        let _ = unpack(&tar[..], &Folder::open(&into).unwrap(), Some("top".as_ref()));

        let strays = "find . -mindepth 1 -path ./into/top -prune -o ! -path ./into -printf '%p %n %s\\n'; find . -perm /6000";
        prop_assert_eq!(sh(folder.path(), strays), "./secret 1 4\n");
    }
}
