use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::fixture::*;
use crate::{Login, Logins};

fn found(logins: &Logins, registry: &str) -> Option<String> {
    let Login { username, secret, is_identity_token } = logins.find(registry).unwrap()?;
    Some(format!("{username} {secret} {is_identity_token}"))
}

#[test]
fn the_file_is_read_in_each_of_its_forms() {
    let stage = Stage::new();
    assert_eq!((found(&stage.logins, "docker.io"), stage.logins.registries()), (None, vec![]));
    let auths = json!({
        "https://index.docker.io/v1/": { "auth": "bWlyYTphOmI=" },
        "https://index.docker.io/v1/access-token": { "auth": "eDp5" },
        "a.example:5000": { "username": "u", "password": "hunter2" },
        "b.example": { "auth": "dTo=", "identitytoken": "t" },
        "c.example": {},
        "d.example": { "auth": "hunter2" },
    });
    stage.write("docker/config.json", format!("\u{feff}{}\r\n", json!({ "auths": auths })));
    let all = ["docker.io", "a.example:5000", "b.example", "c.example", "a.example"].map(|it| found(&stage.logins, it));
    assert_eq!(
        all.each_ref().map(Option::as_deref),
        [Some("mira a:b false"), Some("u hunter2 false"), Some("u t true"), None, None]
    );
    assert_eq!(stage.logins.registries(), ["a.example:5000", "b.example", "c.example", "d.example", "docker.io"]);

    let mut said =
        format!("{:?} {:?}", stage.logins.find("a.example:5000"), stage.logins.find("d.example").unwrap_err());
    stage.write("docker/config.json", r#"{"auths": {"a.example": "hunter2"}}"#);
    said += &stage.logins.find("a.example").unwrap_err().to_string();
    assert!(!said.contains("hunter2"), "{said}");
}

#[test]
fn helpers_are_asked_as_docker_asks_them() {
    if errand().is_some() {
        let logins = Logins::of_user();
        assert_eq!(found(&logins, "docker.io").unwrap(), "get https://index.docker.io/v1/ false");
        assert_eq!(found(&logins, "own.example").unwrap(), "<token> t true");
        assert_eq!(found(&logins, "filed.example").unwrap(), "x y false");
        assert_eq!(found(&logins, "none.example"), None);
        assert_fails(logins.find("locked.example"), "docker-credential-store: it failed. locked");
        assert_fails(logins.find("absent.example"), "docker-credential-absent");
        return assert_fails(logins.find("path.example"), "not a path");
    }
    let stage = Stage::new();
    let store = r#"case $(tee "$0.asked") in
        https*) echo "{\"Username\": \"$1\", \"Secret\": \"$(cat "$0.asked")\"}" ;;
        locked*) echo locked; exit 1 ;;
        *) echo credentials not found in native keychain; exit 1 ;;
    esac"#;
    for (name, script) in [("store", store), ("own", r#"echo '{"Username": "<token>", "Secret": "t"}'"#)] {
        let path = stage.write(&format!("bin/docker-credential-{name}"), format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
    }
    let helpers = json!({ "own.example": "own", "absent.example": "absent", "path.example": "../x" });
    let config =
        json!({ "credsStore": "store", "credHelpers": helpers, "auths": { "filed.example": { "auth": "eDp5" } } });
    stage.write(".docker/config.json", config.to_string());
    let (home, path) =
        (stage.folder.path().to_str().unwrap(), format!("{}:/usr/bin:/bin", stage.path("bin").display()));
    assert_passed(&again(&[], "ask", &[("PATH", &path), ("HOME", home)]));
    let (named, elsewhere) = (format!("{home}/.docker"), format!("{home}/bin"));
    assert_passed(&again(&[], "ask", &[("PATH", &path), ("HOME", &elsewhere), ("DOCKER_CONFIG", &named)]));
}
