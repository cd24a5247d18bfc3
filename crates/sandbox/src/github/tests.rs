use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// Takes `METHOD HOST/PATH?QUERY`.
fn judge(repositories: &str, request: &str) -> Result<(), String> {
    let fence = Repositories(repositories.split(' ').map(|one| one.parse().unwrap()).collect());
    let (method, url) = request.split_once(' ').unwrap();
    let (url, query) = url.split_once('?').unwrap_or((url, ""));
    let (host, path) = url.split_at(url.find('/').unwrap());
    assert!(fence.surrounds(host), "{host}");
    fence.admits(host, method, path, query)
}

#[test]
fn reads_pass_and_writes_pass_unless_it_is_read_only() {
    for request in [
        "GET github.com/Acme/WebApp.git/info/refs?service=git-upload-pack",
        "POST github.com/acme/webapp/git-upload-pack",
        "GET github.com/acme/webapp/releases/download/v1/a.zip",
        "GET api.github.com/repos/ACME/webapp",
        "HEAD api.github.com/repos/acme/webapp/contents/",
        "GET api.github.com/repos/acme/webapp/compare/main...fix%2Fa",
        "GET codeload.github.com/acme/webapp/legacy.tar.gz/refs/heads/main",
        "GET raw.githubusercontent.com/acme/webapp/main/README.md",
    ] {
        assert_eq!(judge("acme/webapp:ro", request), Ok(()), "{request}");
    }
    for request in [
        "GET github.com/acme/webapp.git/info/refs?service=git-receive-pack",
        "POST github.com/acme/webapp.git/git-receive-pack",
        "POST github.com/acme/webapp.git/info/lfs/objects/batch",
        "POST api.github.com/repos/acme/webapp/pulls",
        "DELETE api.github.com/repos/acme/webapp/git/refs/heads/fix/a",
        "POST uploads.github.com/repos/acme/webapp/releases/1/assets?name=a",
    ] {
        assert_eq!(judge("acme/other:ro acme/webapp", request), Ok(()), "{request}");
        assert!(judge("acme/other acme/webapp:ro", request).unwrap_err().contains("read-only"), "{request}");
    }
}

#[test]
fn what_leads_elsewhere_is_refused_with_its_reason() {
    for (request, reason) in [
        ("POST github.com/acme/webapp2.git/git-receive-pack", "with --github-repo acme/webapp2"),
        ("POST github.com/acme/webapp.wiki.git/git-receive-pack", "outside"),
        ("POST github.com/acme/webapp.git.git/git-receive-pack", "outside"),
        ("GET api.github.com/repos/acme/webapp.git", "outside"),
        ("GET api.github.com/repos/acme/webapp%2F..%2Fbilling", "outside"),
        ("GET api.github.com/repos/acme2/webapp", "outside"),
        ("GET raw.githubusercontent.com/acme/billing/main/a", "outside"),
        ("GET codeload.github.com/acme/billing/zip/main", "outside"),
        ("POST api.github.com/graphql", "REST"),
        ("GET api.github.com/repositories/1/issues?page=2", "?page=N"),
        ("GET api.github.com/search/code?q=repo:acme/webapp", "cannot be shown"),
        ("GET api.github.com/user", "cannot be shown"),
        ("GET www.github.com/acme/webapp/info/refs?service=git-upload-pack", "cannot be shown"),
        ("GET github.com/acme/webapp/info/refs?service=git-upload-pack&service=git-receive-pack", "beyond"),
        ("GET api.github.com/repos/acme/webapp/compare/main...otto:main", "beyond"),
        ("GET api.github.com/repos/acme/webapp/compare/main...otto%253Amain", "beyond"),
        ("GET api.github.com/repos/acme/webapp/issues/1/timeline", "beyond"),
        ("POST api.github.com/repos/acme/webapp/issues/1%2Fsub_issues", "beyond"),
        ("POST api.github.com/repos/acme/webapp//forks", "beyond"),
        ("POST api.github.com/repos/acme/webapp", "beyond"),
    ] {
        assert!(judge("acme/webapp", request).is_err_and(|said| said.contains(reason)), "{request}");
    }
    let said = judge("acme/webapp", "GET api.github.com/repos/a/$(b)").unwrap_err();
    assert_eq!(said, "it is outside --github-repo acme/webapp");
}

/// The GitHub clone has the table of every operation.
#[test]
fn none_of_githubs_operations_on_access_or_settings_is_admitted() {
    let table = concat!(env!("CARGO_MANIFEST_DIR"), "/../../clones/github/operations.txt");
    let (table, mut admitted) = (std::fs::read_to_string(table).unwrap(), 0);
    let risky = "fork transfer generate hooks keys collaborators invitations secrets variables runners codespaces import \
                 pages environments dispatches sub_issue dependencies relates_to variant-analyses permissions merge-upstream";
    for line in table.lines().skip(1) {
        let [method, path, ..] = line.split(' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let named = path.replace("{owner}/{repo}", "acme/webapp");
        let filled = Vec::from_iter(named.split('/').map(|part| if part.starts_with('{') { "1" } else { part }));
        let request = format!("{method} api.github.com{}", filled.join("/"));
        assert!(method == "GET" || judge("acme/webapp:ro", &request).is_err(), "{line}");
        if judge("acme/webapp", &request).is_ok() {
            admitted += 1;
            assert!(path.starts_with("/repos/{owner}/{repo}"), "{line}");
            assert!(
                method == "GET" || filled.len() > 4 && !path.contains("protection") && !path.contains("rule"),
                "{line}"
            );
            let is_risky = risky.split_whitespace().any(|word| path.contains(word));
            assert!(!is_risky || path.ends_with("generate-notes"), "{line}");
        }
    }
    assert!(admitted > 150, "{admitted}");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn whatever_is_admitted_starts_with_the_repository(
        host in prop::sample::select(&HOSTS[..]),
        method in "GET|POST",
        path in "(/repos)?/(acme|ACME|acme2|%61cme|)/(webapp|WebApp|web|billing)(\\.git|2|%2F|;|\\.)?(/(issues|1|zip|git-upload-pack|billing|)){0,3}",
    ) {
        if judge("acme/webapp", &format!("{method} {host}{path}")).is_ok() {
            let path = format!("{}/", path.to_lowercase());
            let starts = ["/repos/acme/webapp/", "/acme/webapp/", "/acme/webapp.git/"];
            prop_assert!(starts.iter().any(|start| path.starts_with(start)), "{}", path);
        }
    }

    #[test]
    fn a_repository_reads_back_as_itself(text in "(a|B|\\.|\\.git|-|\\*| ){0,3}/(a|B|\\.|\\.git|/|%|\\*){0,3}(:ro|:rw|:)?") {
        if let Ok(repository) = text.parse::<Repository>() {
            prop_assert!(!repository.name.contains(['/', '%', '*']) && repository.name != "..");
            prop_assert_eq!(repository.is_writable, !text.ends_with(":ro"));
            prop_assert_eq!(repository.to_string().parse(), Ok(repository));
        }
    }
}
