use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::{fs, process, thread};

use super::fixture::*;
use super::pull::small;
use super::servers::{Scripted, serve};
use crate::{Progress, Store};

#[test]
fn concurrent_first_uses_download_once() {
    let (stage, registry) = (Stage::new(), Scripted::new(|asked| serve(&small(), asked)));
    let name = registry.reference();
    let roots = thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(|| stage.obtain(&name).unwrap().root)).map(|thread| thread.join().unwrap())
    });
    assert!(roots.iter().all(|root| *root == roots[0] && contents(root) == ["f a 1"]));
    assert_eq!((registry.asked().len(), stage.leftovers()), (3, 0));
}

#[test]
fn a_pull_that_dies_leaves_no_image_and_is_swept_later() {
    if let Some(errand) = errand() {
        let (name, folder) = errand.split_once(' ').unwrap();
        let mut die = |at: Progress| {
            if at.step == "unpacking layer 2 of 2" {
                process::exit(9);
            }
        };
        return drop(Store::at(folder.into()).pull(&name.parse().unwrap(), &crate::Logins::at(folder), &mut die));
    }
    let (stage, image) = (Stage::new(), Built::new(&[&["d0 shut", "f shut/a 1"], &["f b 2"]]));
    let registry = Scripted::new(move |asked| serve(&image, asked));
    let died = again(&[], &format!("{} {}", registry.reference(), stage.path("store").display()), &[]);
    assert_eq!((died.status.code(), stage.store.list().unwrap(), stage.leftovers()), (Some(9), vec![], 1));
    stage.import("another.tar", tar(&["f a 1"])).unwrap();
    assert_eq!(stage.leftovers(), 0);
    assert_eq!(contents(&stage.obtain(&registry.reference()).unwrap().root), ["f b 2", "d shut", "f shut/a 1"]);
}

#[test]
fn a_full_disk_is_an_error_that_removal_mends() {
    let mut stage = Stage::new();
    let Some(disk) = errand() else {
        let disk = stage.folder.path().to_str().unwrap();
        let mount = r#"mount -t tmpfs -o size=256k tmpfs "$ERRAND" && exec "$@""#;
        return assert_passed(&again(&["unshare", "-Urm", "sh", "-c", mount, "sh"], disk, &[]));
    };
    stage.store = Store::at(format!("{disk}/store").into());
    let error = stage.import("big.tar", tar(&[format!("f a {}", "x".repeat(300 << 10))])).unwrap_err();
    assert!(error.hint().unwrap().contains("free some space"), "{error}");
    assert_eq!(stage.store.list().unwrap(), []);

    stage.import("fits.tar", tar(&[format!("f a {}", "x".repeat(200 << 10))])).unwrap();
    assert!(fs::write(format!("{disk}/filler"), vec![1; 256 << 10]).is_err());
    stage.store.remove("fits", &|_| None).unwrap();
    assert_eq!(stage.store.list().unwrap(), []);
}

#[test]
fn removal_takes_a_name_or_the_image_but_never_one_in_use() {
    let stage = Stage::new();
    let remove = |text: &str| stage.store.remove(text, &|_| None);
    assert_fails(remove("one"), r#"no image "one""#);
    assert!(!stage.path("store").exists());
    let layer = tar(&["d0 shut", "f0 shut/a 1"]);
    let id = ["one", "two", "three"].map(|name| stage.import(name, &layer).unwrap().remove(0).id)[0].clone();

    let image = stage.store.by_id(&format!("sha256:{id}")).unwrap();
    remove("docker.io/library/one").unwrap();
    assert_fails(remove(&id), "a running sandbox uses it");
    drop(image);
    assert_fails(stage.store.remove(&id, &|asked| (asked == id).then(|| "dev".into())), "the sandbox dev needs it");
    assert_eq!(stage.store.by_id(&id).unwrap().names, ["three:latest", "two:latest"]);
    for text in ["", "..", &id[..3], "../work"] {
        assert_fails(remove(text), "no image");
        assert_fails(stage.store.by_id(text), "no image");
    }

    let twin = stage.path(&format!("store/images/{}{}", &id[..8], "0".repeat(56)));
    fs::create_dir(&twin).unwrap();
    assert_fails(remove(&id[..8]), "more than one");
    remove("two").and_then(|()| remove("three")).unwrap();
    stage.assert_empty();
    assert_fails(stage.store.by_id(&id), "no image");
}

#[test]
fn the_store_is_private_and_a_newer_one_is_left_alone() {
    let stage = Stage::new();
    fs::create_dir(stage.path("store"))
        .and_then(|()| fs::set_permissions(stage.path("store"), PermissionsExt::from_mode(0o755)))
        .unwrap();
    let id = stage.import("one.tar", tar(&["f a 1"])).unwrap().remove(0).id;
    assert_eq!(fs::metadata(stage.path("store")).unwrap().mode() & 0o777, 0o700);

    stage.write("store/catalog.json", r#"{"version": 2, "names": 7}"#);
    stage.write("store/work/theirs/file", "");
    let words = "in format 2, and this Soundstage reads format 1";
    assert_fails(stage.store.list(), words);
    assert_fails(stage.store.by_id(&id), words);
    assert_fails(stage.store.remove(&id, &|_| None), words);
    assert_fails(stage.obtain(stage.path("one.tar").to_str().unwrap()), words);
    assert_fails(stage.import("two.tar", tar(&["f a 2"])), words);
    assert_eq!(stage.leftovers(), 1);
}
