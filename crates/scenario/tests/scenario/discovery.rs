//! Finding scenario files.

use soundstage_scenario::{Hidden, discover};

use crate::fixture::{Folder, document};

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
fn what_is_hidden_depends_on_how_it_reads_and_where_it_is() {
    for (text, at_the_top, among_scenarios) in [
        ("## Prompt\nGo.\n## Sucess\n- [D] a", true, true),
        ("## Task\nGo.\n## Checks\n- a => `true`", true, true),
        ("## Instructions\nUse tabs.\n## Checks\n- lint", false, true),
        ("# Prompt\r\n## Solution\r\n```\r\nnever closed", false, true),
        ("# Tasks\n- [ ] [P] Can be done in parallel", false, true),
        ("# Plan\n## Solution\nRewrite it.\n## Checks\n- lint", false, false),
        ("# Guide\n```\n## Prompt\n## Success Criteria\n- [D] an example\n```", false, false),
    ] {
        let folder = Folder::new();
        let given = ["a.md", "evals/b.md"].map(|name| {
            folder.write(name, document("- a => true", ""));
            folder.load(name, Vec::new()).unwrap()
        });
        let places = [
            ("AGENTS.md", at_the_top),
            ("docs/c.md", at_the_top),
            ("evals/c.md", among_scenarios),
            ("old/a.md", among_scenarios),
            ("x/scenarios/y/c.md", among_scenarios),
        ];
        let places = places.map(|(name, expected)| (folder.write(name, text).canonicalize().unwrap(), expected));
        let hidden = Hidden::find(
            &given,
            Some(&folder.path("").canonicalize().unwrap()),
            &soundstage_sandbox::Programs(Vec::new()),
        );
        for (path, expected) in places {
            assert_eq!(hidden.files.contains(&path), expected, "{path:?}: {text}");
        }
    }
}
