//! Finding scenario files.

use soundstage_scenario::{discover, looks_like_scenario};

use crate::fixture::Folder;

#[test]
fn folders_are_searched_in_order_and_files_taken_as_given() {
    let folder = Folder::new();
    for name in ["s/b.md", "s/a/z.MD", "s/README.md", "s/.git/x.md", "s/node_modules/x.md", "s/seed.yaml", "plain.txt"]
    {
        folder.write(name, "");
    }
    std::os::unix::fs::symlink(folder.path("s"), folder.path("s/loop")).unwrap();
    let found = discover(&["plain.txt", "s", "s/b.md"].map(|name| folder.path(name))).unwrap();
    assert_eq!(found, ["plain.txt", "s/a/z.MD", "s/b.md"].map(|name| folder.path(name)));
}

#[test]
fn paths_without_a_scenario_are_errors() {
    let folder = Folder::new();
    folder.write("docs/README.md", "");
    for (error, expected) in [
        (discover(&[folder.path("gone")]).unwrap_err(), "gone: no such file or folder"),
        (discover(&[folder.path("docs")]).unwrap_err(), "docs: no scenarios here"),
        (folder.load("gone.md", Vec::new()).unwrap_err(), "gone.md: no such file or folder"),
        (folder.load("docs", Vec::new()).unwrap_err(), "docs: not a regular file"),
    ] {
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn even_a_broken_scenario_looks_like_one() {
    let folder = Folder::new();
    for (text, expected) in [
        ("## task\nGo.\n## checks\n- a", true),
        ("# Plan\n## Solution\nRewrite it.\n## Checks\n- lint", false),
        ("# Prompt\r\n## Solution\r\n```\r\nnever closed", true),
        ("## Sucess\n- [D] a", true),
        ("# Guide\n## Setup\nRun it.", false),
        ("# Guide\n```\n## Success Criteria\n- [D] an example\n```", false),
    ] {
        assert_eq!(looks_like_scenario(&folder.write("a.md", text)), expected, "{text}");
    }
    assert!(!looks_like_scenario(&folder.path("gone.md")));
}
