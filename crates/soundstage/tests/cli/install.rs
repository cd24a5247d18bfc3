//! What `scripts/package` makes, and the reference that is generated from the help.

use std::collections::BTreeMap;
use std::fs;

use crate::stage::{REPOSITORY, Stage, User};

#[test]
fn the_package_and_the_archive_work_outside_the_checkout_as_root() {
    let stage = &Stage::new(User::Root);
    stage.administer(&format!("{REPOSITORY}/scripts/package ../dist {}", env!("CARGO_BIN_EXE_soundstage")));
    let dpkg = "PATH=$PATH:/usr/sbin:/sbin dpkg --root ~/root --log /dev/null --force-script-chrootless,depends";
    let install = format!("mkdir -p ~/root/var/lib/dpkg ~/root/etc/apparmor.d/abi; {dpkg} --install ~/dist/*.deb");
    let profiles = || stage.sh("find ~/root/etc -type l -printf %l").success().to_owned();
    stage.sh(&install).success();
    assert_eq!(profiles(), "");
    stage.write("../root/etc/apparmor.d/abi/4.0", "");
    stage.sh(&install).success();
    assert!(stage.sh(&format!("cat ~/root{}", profiles())).success().contains("soundstage \"/usr/bin/soundstage\" "));
    assert!(stage.sh("zcat ~/root/usr/share/man/man1/soundstage-exec.1.gz").success().contains(r"\-\-secret"));
    stage.sh("source ~/root/usr/share/bash-completion/completions/soundstage; complete -p soundstage").success();

    let ran =
        stage.sh("(cd ~/dist; sha256sum --quiet -c SHA256SUMS) && tar -xf ~/dist/*.tar.gz --strip-components 1 &&
        diff -r . ~/root/usr && cd share/soundstage &&
        ../../bin/soundstage run scenarios/github/close-stale-issues.md -o json -- python3 examples/scripted_agent.py");
    assert_eq!(ran.json()["scenarios"][0]["satisfaction"], 100.0);
    assert_eq!(
        stage.sh(&format!("{dpkg} --remove soundstage >/dev/null; find ~/root -name '*soundstage*'")).success(),
        ""
    );
}

#[test]
fn docs_list_every_command_and_flag_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let mut page =
        String::from("# Commands\n\n`UPDATE_DOCS=1 scripts/test install::` writes this page from `--help`.\n");
    // Each group of flags is given once, under the first command that has it.
    let (mut left, mut groups) = (vec!["soundstage".to_owned()], BTreeMap::new());
    while let Some(command) = left.pop() {
        let help = stage.sh(&format!("{command} -h")).success().to_owned();
        let mut parts = Vec::new();
        for part in help.split("\n\n") {
            let (heading, body) = part.split_once(":\n").unwrap_or_default();
            let words = Vec::from_iter(part.split_whitespace()).join(" ");
            let first = groups.entry(words).or_insert(command.clone());
            let is_repeated = *first != command && body.lines().count() > 3;
            parts.push(if is_repeated { format!("{heading}: as for `{first}`") } else { part.to_owned() });
            let names =
                body.lines().filter(|_| heading == "Commands").filter_map(|line| line.split_whitespace().next());
            left.extend(names.rev().filter(|name| *name != "help").map(|name| format!("{command} {name}")));
        }
        let lines = Vec::from_iter(parts.join("\n\n").lines().map(|line| line.trim_end().to_owned()));
        page += &format!("\n## `{command}`\n\n```text\n{}\n```\n", lines.join("\n"));
    }
    let path = format!("{REPOSITORY}/docs/commands.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(
        fs::read_to_string(path).is_ok_and(|old| old == page),
        "docs/commands.md is out of date; set UPDATE_DOCS=1"
    );
}

#[test]
fn every_example_in_the_manual_has_a_real_command_and_real_flags_as_user() {
    let (stage, top) = (Stage::new(User::Ordinary), std::path::Path::new(REPOSITORY));
    let pages = fs::read_dir(top.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let (mut helps, mut count) = (BTreeMap::new(), 0);
    for page in pages.chain([top.join("README.md")]).filter(|page| page.extension().is_some_and(|it| it == "md")) {
        let text = fs::read_to_string(&page).unwrap().replace("\\\n", " ");
        let blocks =
            text.split("```").skip(1).step_by(2).filter(|it| it.starts_with("sh") || it.starts_with("console"));
        for line in blocks.flat_map(str::lines).filter_map(|it| it.trim_start_matches("$ ").strip_prefix("soundstage "))
        {
            let words = Vec::from_iter(line.split_whitespace().take_while(|it| !["--", "|", "&&", "#"].contains(it)));
            let command = words[..if ["clone", "image", "profile"].contains(&words[0]) { 2 } else { 1 }].join(" ");
            let ask = || stage.sh(&format!("soundstage help {command}")).success().to_owned();
            let help = helps.entry(command.clone()).or_insert_with(ask);
            for flag in words.iter().filter(|word| word.starts_with("--")).flat_map(|word| word.split('=').next()) {
                assert!(
                    help.split([' ', '\n', ',', '[', ']']).any(|it| it == flag),
                    "{}: {line}: {flag}",
                    page.display()
                );
                count += 1;
            }
        }
    }
    assert!(count > 100, "{count}");
}
