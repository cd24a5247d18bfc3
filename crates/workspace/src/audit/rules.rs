//! Which settings make git, or a tool that keeps its settings in git's, run a program.
//!
//! An allow list would remove the harmless keys that editors and other tools invent. So this is a deny list, which
//! goes by how a name ends, and so covers keys that git has yet to add. Within aliases it is an allow list.

use super::config::Setting;

const COMMAND_ENDINGS: &str = "command cmd program helper editor pager askpass hook driver textconv external \
    fsmonitor gitproxy difffilter uploadpack receivepack tunnel clean smudge process httpd browser viewer vcs \
    executable exec shell transferagent";
/// These programs run nothing from the workspace.
const HARMLESS_COMMANDS: &str = "true false yes no on off 0 1 : cat less more vi vim nano";
/// No option of these runs a program.
const HARMLESS_IN_ALIASES: &str = "add blame branch checkout cherry-pick commit describe diff log ls-files merge mv \
    reflog reset restore rev-parse revert rm shortlog show stash status switch tag worktree";
/// With other options, these do.
const HARMLESS_ALIAS_WORDS: &str = "fetch pull push rebase remote grep origin HEAD -i -n -v --abort --all --autosquash \
    --autostash --continue --ff-only --force-with-lease --interactive --prune --rebase --set-upstream --tags";

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// `core.worktree` is not decided here, since it depends on where it leads.
pub(super) fn runs_a_program(setting: &Setting) -> bool {
    let (section, subsection, name) = setting.parts();
    let [section, subsection, name, value] =
        [section, subsection.unwrap_or_default(), name, setting.value.as_deref().unwrap_or_default()]
            .map(String::from_utf8_lossy);
    let is_command = !value.is_empty() && !is_in(HARMLESS_COMMANDS, &value);
    match (&*section, &*name) {
        ("remote" | "branch" | "submodule" | "url", _) if value.starts_with("ext::") => true,
        ("url", _) => subsection.starts_with("ext:") || "ext:".starts_with(&*subsection),
        ("include" | "includeif", _) | ("init", "templatedir") => true,
        ("core", "hookspath") => value != "/dev/null",
        ("protocol", "allow") => value != "never" && !is_in("https http ssh git", &subsection),
        ("alias", _) => !is_harmless_alias(&value),
        ("submodule", "update") => value.starts_with('!'),
        // Git finds a script of its own by this name.
        ("diff" | "merge", "tool" | "guitool") => value.contains('/'),
        ("remote", "vcs") | ("credential", "helper") => !value.is_empty(),
        ("pager" | "hook" | "instaweb", _) | ("sendemail", "smtpserver" | "smtpserveroption") => is_command,
        ("difftool" | "mergetool" | "browser" | "man" | "lfs", "path" | "args") => is_command,
        _ => is_command && COMMAND_ENDINGS.split(' ').any(|ending| name.ends_with(ending)),
    }
}

/// An alias needs no `!` to run a program: `rebase -x`, `bisect run` and `-c core.pager=… log` all do.
fn is_harmless_alias(value: &str) -> bool {
    let value = value.replace(['"', '\'', '\\'], "");
    let mut words = value.split([' ', '\t', '\n', '\r']);
    // `--output` writes any file, and git takes a prefix of an option for the whole.
    words.next().is_some_and(|first| is_in(HARMLESS_IN_ALIASES, first)) && !words.any(|word| word.starts_with("--ou"))
        || value.split(' ').all(|word| is_in(HARMLESS_ALIAS_WORDS, word))
}

/// A line of a rebase's list of things to do.
pub(super) fn is_exec(line: &[u8]) -> bool {
    matches!(line.trim_ascii_start().split(u8::is_ascii_whitespace).next(), Some(b"x" | b"exec"))
}
