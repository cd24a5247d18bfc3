use std::io::{self, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use serde_json::json;

use super::fixture::*;
use super::servers::*;
use crate::digest::Digest;
use crate::manifest::MAX_DOCUMENT;

pub(super) fn small() -> Built {
    Built::new(&[&["f a 1"]])
}

#[test]
fn a_pull_flattens_this_machines_image_and_then_needs_no_registry() {
    let stage = Stage::new();
    let registry = Distribution::start(&stage, |_| {});
    let ours = Built::new(&[&["f a gzip", "f gone x"], &["f b zstd", "f .wh.gone"], &["f c plain"]]);
    let other = Built::on("mips64le", &[&["f a mips"]]);
    registry.push("ours", &ours);
    registry.push("other", &other);
    let both = index(&[other.entry(), ours.entry()]);
    registry.push_document("v1", INDEX, &both);
    registry.push_document("others", INDEX, &index(&[other.entry()]));
    let repository = format!("{}/acme/app", registry.host);
    let (name, pinned) = (format!("{repository}:v1"), format!("{repository}@{}", Digest::of(&both)));

    let mut reports = Vec::new();
    let image = stage.store.pull(&name.parse().unwrap(), &stage.logins, &mut |it| reports.push(it)).unwrap();
    assert_eq!(contents(&image.root), ["f a gzip", "f b zstd", "f c plain"]);
    assert_eq!((&image.id, &image.names), (&ours.id(), &vec![name.clone()]));
    assert_eq!(image.env, [("PATH".into(), "/bin".into()), ("OPTIONS".into(), "a=b".into())]);
    let size = ours.layers[1].len() as u64;
    assert!(reports.contains(&crate::Progress {
        step: "downloading layer 2 of 3".into(),
        done: size,
        total: Some(size)
    }));
    let listed = json!([{ "id": ours.id(), "names": [name], "size": 13, "created": "2024-05-01T09:30:00Z" }]);
    assert_eq!(json!(stage.store.list().unwrap()), listed);

    assert_eq!(stage.pull(&pinned).unwrap().names, [name.clone(), pinned]);
    assert_fails(stage.pull(&format!("{repository}:other")), "is for linux/mips64le");
    assert_fails(stage.pull(&format!("{repository}:others")), "is for linux/mips64le");
    assert_fails(stage.pull(&format!("{repository}:none")), "404: manifest unknown");
    drop(registry);
    assert_eq!(stage.obtain(&name).unwrap().root, image.root);
}

#[test]
fn a_moved_tag_is_followed_by_pull_alone_and_the_old_image_stays() {
    let stage = Stage::new();
    let registry = Distribution::start(&stage, |_| {});
    let (name, old, new) = (format!("{}/acme/app", registry.host), small(), Built::new(&[&["f a 2"]]));
    registry.push("latest", &old);
    stage.obtain(&name).unwrap();

    // This time in Docker's media types, and through its kind of index.
    registry.push("new", &new);
    let docker = |bytes: Vec<u8>| {
        let text = String::from_utf8(bytes).unwrap();
        let text = text.replace("oci.image.manifest.v1", "docker.distribution.manifest.v2");
        let text = text.replace("oci.image.index.v1", "docker.distribution.manifest.list.v2");
        text.replace("oci.image.config.v1", "docker.container.image.v1").into_bytes()
    };
    let (manifest, kind) = (docker(new.manifest()), "application/vnd.docker.distribution.manifest.v2+json");
    registry.push_document("new", kind, &manifest);
    let mut entry = descriptor(kind, &manifest);
    entry["platform"] = new.entry()["platform"].take();
    registry.push_document("latest", &kind.replace(".v2", ".list.v2"), &docker(index(&[entry])));

    assert_eq!(stage.obtain(&name).unwrap().id, old.id());
    assert_eq!(stage.pull(&name).unwrap().id, new.id());
    assert!(stage.store.by_id(&old.id()).unwrap().names.is_empty());
    stage.store.remove(&old.id()[..12], &|_| None).unwrap();
    assert_eq!(stage.store.list().unwrap().len(), 1);
}

#[test]
fn a_private_registry_takes_the_saved_login() {
    let stage = Stage::new();
    Distribution::start(&stage, |_| {}).push("v1", &small());
    let registry = Distribution::with_password(&stage);
    let name = format!("{}/acme/app:v1", registry.host);
    assert!(stage.pull(&name).unwrap_err().hint().unwrap().contains("docker login"));
    stage.log_in("127.0.0.1:1", PASSWORD);
    assert_fails(stage.pull(&name), "401");
    stage.log_in(&registry.host, "wrong");
    assert_fails(stage.pull(&name), "401");
    stage.write("docker/config.json", "{");
    assert_fails(stage.pull(&name), "cannot read the logins");
    stage.log_in(&registry.host, PASSWORD);
    assert_eq!(stage.pull(&name).unwrap().id, small().id());
}

#[test]
fn https_needs_a_trusted_certificate_and_goes_through_the_proxy() {
    let stage = Stage::new();
    if let Some(name) = errand() {
        return assert_eq!(stage.pull(&name).unwrap().id, small().id());
    }
    Distribution::start(&stage, |_| {}).push("v1", &small());
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".into(), "registry.localhost".into()]).unwrap();
    let certificate = stage.write("certificate.pem", made.cert.pem());
    let key = stage.write("key.pem", made.signing_key.serialize_pem());
    let registry =
        Distribution::start(&stage, |it| it["http"]["tls"] = json!({ "certificate": certificate, "key": key }));
    let (name, host) = (format!("{}/acme/app:v1", registry.host), registry.host.clone());
    assert_fails(stage.pull(&name), "cannot trust");

    let proxy = Scripted::raw(move |_, client| {
        let server = TcpStream::connect(&host).unwrap();
        (&client).write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        thread::scope(|scope| {
            scope.spawn(|| io::copy(&mut &client, &mut &server));
            drop(io::copy(&mut &server, &mut &client));
        });
    });
    let variables =
        [("SSL_CERT_FILE", certificate.to_str().unwrap()), ("HTTPS_PROXY", &format!("http://{}", proxy.host))];
    assert_passed(&again(&[], &name, &variables));
    assert!(proxy.asked().is_empty());
    let proxied = registry.host.replace("127.0.0.1", "registry.localhost");
    assert_passed(&again(&[], &format!("{proxied}/acme/app:v1"), &variables));
    assert_eq!((&*proxy.asked()[0].method, &proxy.asked()[0].target), ("CONNECT", &proxied));
}

/// A registry that takes each token twice, and its token service.
fn with_tokens() -> (Scripted, Scripted) {
    let issued = AtomicUsize::new(0);
    let tokens = Scripted::new(move |asked| {
        let field = if asked.method == "POST" { "access_token" } else { "token" };
        reply(200, "", json!({ field: issued.fetch_add(1, SeqCst).to_string() }).to_string())
    });
    let challenge = format!(r#"www-authenticate: Bearer realm="http://{}/token",service="the hub""#, tokens.host);
    let served = AtomicUsize::new(0);
    let registry = Scripted::new(move |asked| {
        if asked.authorization() != Some(&format!("Bearer {}", served.load(SeqCst) / 2)) {
            return reply(401, &challenge, "");
        }
        served.fetch_add(1, SeqCst);
        serve(&small(), asked)
    });
    (registry, tokens)
}

#[test]
fn a_token_is_had_anonymously_or_with_either_kind_of_login_and_renewed() {
    const QUERY: &str = "service=the+hub&scope=repository%3Aacme%2Fapp%3Apull";
    let token_request = |prepare: &dyn Fn(&Stage, &str)| {
        let (stage, (registry, tokens)) = (Stage::new(), with_tokens());
        prepare(&stage, &registry.host);
        assert_eq!(stage.pull(&registry.reference()).unwrap().id, small().id());
        assert_eq!(tokens.asked().len(), 2);
        tokens.asked().remove(0)
    };
    let asked =
        token_request(&|stage, _| drop(stage.write("docker/config.json", r#"{"credsStore": "not-installed"}"#)));
    assert_eq!((&asked.target, asked.authorization()), (&format!("/token?{QUERY}"), None));
    assert_eq!(token_request(&|stage, host| stage.log_in(host, PASSWORD)).authorization(), Some(&*basic()));
    let asked = token_request(&|stage, host| {
        stage.write("docker/config.json", json!({ "auths": { host: { "identitytoken": "r&t" } } }).to_string());
    });
    let form = format!("{QUERY}&grant_type=refresh_token&client_id=soundstage&refresh_token=r%26t");
    assert_eq!((&*asked.method, &*asked.target, asked.authorization(), &asked.body), ("POST", "/token", None, &form));
}

/// A private registry that redirects for blobs: first to itself, then to `storage`.
fn redirecting(stage: &Stage, storage: &Scripted) -> Scripted {
    let storage = storage.host.clone();
    let registry = Scripted::new(move |asked| match asked.target.strip_prefix("/moved") {
        _ if asked.authorization() != Some(&basic()) => reply(401, "www-authenticate: Basic realm=x", ""),
        Some(rest) => reply(307, &format!("location: http://{storage}{rest}"), ""),
        None if asked.target.contains("/blobs/") => reply(302, &format!("location: /moved{}", asked.target), ""),
        None => serve(&small(), asked),
    });
    stage.log_in(&registry.host, PASSWORD);
    registry
}

#[test]
fn blob_storage_never_sees_the_login_nor_can_ask_for_it() {
    let (stage, storage) = (Stage::new(), Scripted::new(|asked| serve(&small(), asked)));
    assert_eq!(stage.pull(&redirecting(&stage, &storage).reference()).unwrap().id, small().id());
    assert_eq!(Vec::from_iter(storage.asked().iter().map(Asked::authorization)), [None, None]);

    let stage = Stage::new();
    let storage = Scripted::new(|asked| {
        reply(401, &format!(r#"www-authenticate: Bearer realm="http://{}/""#, asked.headers["host"]), "")
    });
    assert_fails(stage.pull(&redirecting(&stage, &storage).reference()), "401");
    assert_eq!(Vec::from_iter(storage.asked().iter().map(Asked::authorization)), [None]);
}

#[test]
fn an_identity_token_does_not_follow_a_redirect() {
    let (stage, elsewhere) = (Stage::new(), Scripted::new(|_| reply(404, "", "")));
    let location = format!("location: http://{}/", elsewhere.host);
    let registry = Scripted::new(move |asked| match &*asked.method {
        "POST" => reply(307, &location, ""),
        _ => reply(401, &format!(r#"www-authenticate: Bearer realm="http://{}/""#, asked.headers["host"]), ""),
    });
    stage.write("docker/config.json", json!({ "auths": { &registry.host: { "identitytoken": "t" } } }).to_string());
    assert_fails(stage.pull(&registry.reference()), "307");
    assert!(elsewhere.asked().is_empty());
}

#[test]
fn whatever_does_not_match_its_digest_is_refused() {
    let (stage, image) = (Stage::new(), small());
    let listing = index(&[image.entry()]);
    for (victim, words) in image.blobs().into_iter().zip(["configuration", "the manifest", "layer 1 of 1"]) {
        let listing = listing.clone();
        let registry = Scripted::new(move |asked| {
            let mut answer =
                if asked.target.ends_with("v1") { reply(200, "", &listing) } else { serve(&small(), asked) };
            *answer.last_mut().unwrap() ^= u8::from(asked.is_for(&victim));
            answer
        });
        assert_fails(stage.pull(&registry.reference()), &format!("{words} is corrupt"));
    }

    let wrong = Digest::of(b"another");
    let registry = Scripted::new(|asked| serve(&small(), asked));
    assert_fails(stage.pull(&format!("{}@{wrong}", registry.reference())), "the manifest is corrupt");
    let registry = Scripted::new(move |_| reply(200, &format!("docker-content-digest: {wrong}"), small().manifest()));
    assert_fails(stage.pull(&registry.reference()), "the manifest is corrupt");

    for (layers, words) in [(vec![tar(&["f a 2"])], "the content of layer 1 of 1 is corrupt"), (vec![], "has 1 layers")]
    {
        let impostor = Built { layers, ..small() };
        assert_fails(stage.pull(&Scripted::new(move |asked| serve(&impostor, asked)).reference()), words);
    }
    stage.assert_empty();
}

#[test]
fn a_broken_transfer_resumes_and_an_unchanged_image_is_not_downloaded() {
    for honours_ranges in [true, false] {
        let (stage, layer, tries) = (Stage::new(), small().layers.remove(0), AtomicUsize::new(0));
        let rest = layer.len() - 9;
        let registry = Scripted::new(move |asked| match asked.is_for(&layer).then(|| tries.fetch_add(1, SeqCst)) {
            Some(0) => reply(503, "", ""),
            Some(1) => reply(200, "", &layer).split_last_chunk::<9>().unwrap().0.into(),
            Some(_) if honours_ranges => reply(206, "", &layer[rest..]),
            _ => serve(&small(), asked),
        });
        assert_eq!(contents(&stage.pull(&registry.reference()).unwrap().root), ["f a 1"]);
        assert_eq!(registry.asked()[4].headers["range"], format!("bytes={rest}-"));
        stage.pull(&registry.reference()).unwrap();
        assert_eq!(Vec::from_iter(registry.asked()[5..].iter().map(|it| &it.target)), ["/v2/acme/app/manifests/v1"]);
    }
}

#[test]
fn a_registry_cannot_stall_flood_or_loop_a_pull() {
    let mut stage = Stage::new();
    let pull = |stage: &Stage, registry: Scripted| stage.pull(&registry.reference());
    assert_fails(pull(&stage, Scripted::new(|_| reply(200, "", vec![b' '; MAX_DOCUMENT as usize + 1]))), "larger than");
    assert_fails(pull(&stage, Scripted::new(|_| reply(307, "location: again", ""))), "redirects too many");
    assert_fails(pull(&stage, Scripted::new(|_| reply(200, "", r#"{"schemaVersion": 1}"#))), "schema 2");
    let rude = r#"{"errors": [{"message": "slow\u001b[2Jdown"}]}"#;
    assert_fails(pull(&stage, Scripted::new(move |_| reply(429, "", rude))), "429: slow [2Jdown");
    let padding = |extra: fn(&[u8]) -> Vec<u8>| {
        let layer = small().layers.remove(0);
        Scripted::new(move |it| if it.is_for(&layer) { reply(200, "", extra(&layer)) } else { serve(&small(), it) })
    };
    assert_fails(pull(&stage, padding(|layer| layer[..9].into())), "ended early");
    stage.assert_empty();
    assert_eq!(pull(&stage, padding(|layer| [layer, b"beyond its size"].concat())).unwrap().id, small().id());

    stage.store.patience = Duration::from_millis(200);
    assert_fails(pull(&stage, Scripted::raw(|_, _stream| thread::sleep(Duration::from_secs(9)))), "in time");
    let dripping = Scripted::raw(|_, mut stream| {
        let _ = stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n");
        let _ = (0..200).try_for_each(|_| stream.write_all(b" ").map(|()| thread::sleep(Duration::from_millis(20))));
    });
    assert_fails(pull(&stage, dripping), "time");
}
