//! The requests that stay within one repository. They are listed, so that whatever GitHub adds later is refused.
//!
//! Paths are matched as they are spelled. In a pattern, `#` is a number, `*` one segment, and `**` any number of them.
//! Those two come only where no other route lies below, so an escaped slash in them leads nowhere else.

const GIT: &str = "github.com";
const API: &str = "api.github.com";
const UPLOADS: &str = "uploads.github.com";
const ARCHIVES: &str = "codeload.github.com";
const RAW: &str = "raw.githubusercontent.com";
pub(super) const HOSTS: [&str; 5] = [GIT, API, UPLOADS, ARCHIVES, RAW];

/// Left out: keys, hooks, secrets, variables, runners and people, and issues' links to those of other repositories.
const API_READS: &str = "
    actions/artifacts/** actions/jobs/** actions/runs/** actions/workflows/** assignees/** branches/** check-runs/**
    check-suites/** codeowners/errors comments/** commits/** compare/** contents/** contributors deployments/** git/**
    issues issues/# issues/#/comments issues/#/events issues/#/labels issues/#/reactions issues/comments/**
    issues/events/** labels/** languages license milestones/** pulls/** readme/** releases/** rules/branches/**
    stats/* statuses/** tags tarball/** topics zipball/**";
/// Code, and the talk about it. Left out: settings, and whatever makes, moves or opens a repository.
const API_WRITES: &str = "
    actions/jobs/#/rerun actions/runs/#/cancel actions/runs/#/rerun actions/runs/#/rerun-failed-jobs comments/#
    comments/#/reactions contents/** git/blobs git/commits git/refs/** git/tags git/trees issues issues/#
    issues/#/assignees issues/#/comments issues/#/labels/** issues/#/lock issues/#/reactions issues/#/reactions/#
    issues/comments/# issues/comments/#/reactions issues/comments/#/reactions/# labels/** merges milestones milestones/#
    pulls pulls/# pulls/#/comments pulls/#/comments/#/replies pulls/#/merge pulls/#/requested_reviewers pulls/#/reviews
    pulls/#/reviews/# pulls/#/reviews/#/events pulls/#/update-branch pulls/comments/# pulls/comments/#/reactions
    releases releases/# releases/assets/# releases/generate-notes statuses/*";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Need {
    Read,
    Write,
}

/// The owner and the repository that a path names, and its segments below them.
pub(super) fn split<'a>(host: &str, path: &'a str) -> Option<(&'a str, &'a str, Vec<&'a str>)> {
    let path = match host {
        API | UPLOADS => path.strip_prefix("/repos/"),
        GIT | ARCHIVES | RAW => path.strip_prefix('/'),
        _ => None,
    }?;
    let mut segments = path.strip_suffix('/').unwrap_or(path).split('/');
    let (owner, name) = (segments.next()?, segments.next()?);
    Some((owner, name.strip_suffix(".git").filter(|_| host == GIT).unwrap_or(name), segments.collect()))
}

/// None if it is not known to stay within the repository.
pub(super) fn need(host: &str, method: &str, below: &[&str], query: &str) -> Option<Need> {
    let is = |patterns: &str| patterns.split_whitespace().any(|pattern| fits(pattern, below));
    let reads = ["GET", "HEAD"].contains(&method);
    let writes = ["POST", "PUT", "PATCH", "DELETE"].contains(&method);
    let posts = method == "POST";
    match host {
        _ if below.contains(&"") => None,
        GIT if reads && is("info/refs") => match query {
            "service=git-upload-pack" => Some(Need::Read),
            "service=git-receive-pack" => Some(Need::Write),
            _ => None,
        },
        GIT if posts && is("git-upload-pack") => Some(Need::Read),
        GIT if reads && is("archive/** raw/** releases/download/** info/lfs/locks") => Some(Need::Read),
        // Only its body says whether LFS's batch is to fetch or to push.
        GIT if posts && is("git-receive-pack info/lfs/objects/batch info/lfs/locks/**") => Some(Need::Write),
        // `main...owner:branch` reads a fork. Its colon may be escaped, more than once.
        API if is("compare/**")
            && below.iter().any(|part| part.replace("%2F", "").replace("%2f", "").contains([':', '%'])) =>
        {
            None
        }
        API if reads && (below.is_empty() || is(API_READS)) => Some(Need::Read),
        API if writes && is(API_WRITES) || posts && is("commits/*/comments") => Some(Need::Write),
        UPLOADS if posts && is("releases/#/assets") => Some(Need::Write),
        ARCHIVES if reads && is("tar.gz/** zip/** legacy.tar.gz/** legacy.zip/**") => Some(Need::Read),
        RAW if reads => Some(Need::Read),
        _ => None,
    }
}

fn fits(pattern: &str, segments: &[&str]) -> bool {
    let mut segments = segments.iter();
    for part in pattern.split('/') {
        match (part, segments.next()) {
            ("**", _) => return true,
            ("*", Some(_)) => {}
            ("#", Some(segment)) if segment.bytes().all(|byte| byte.is_ascii_digit()) => {}
            (word, Some(segment)) if word == *segment => {}
            _ => return false,
        }
    }
    segments.next().is_none()
}
