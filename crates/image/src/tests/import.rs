use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use super::fixture::*;
use crate::digest::Digest;
use crate::{Error, Image};

fn import(stage: &Stage, path: &Path, name: Option<&str>) -> Result<Vec<Image>, Error> {
    stage.store.import(path, name.map(|name| name.parse().unwrap()).as_ref(), &mut |_| {})
}

fn names(images: &[Image]) -> Vec<String> {
    images.iter().map(|image| image.names.join(" ")).collect()
}

/// Packs a folder with the system's `tar`.
fn pack(folder: &Path, name: &str) -> PathBuf {
    let archive = folder.with_file_name(name);
    assert!(Command::new("tar").arg("-caf").arg(&archive).arg("-C").arg(folder).arg(".").status().unwrap().success());
    archive
}

fn oci_layout(stage: &Stage, blobs: Vec<Vec<u8>>, entries: &[Value]) -> PathBuf {
    for blob in blobs {
        stage.write(&format!("layout/blobs/sha256/{}", Digest::of(&blob).hex()), blob);
    }
    stage.write("layout/oci-layout", r#"{"imageLayoutVersion": "1.0.0"}"#);
    stage.write("layout/index.json", index(entries));
    stage.path("layout")
}

#[test]
fn dockers_older_archive_gives_every_image_its_names() {
    let stage = Stage::new();
    let (one, two) = (Built::new(&[&["f a 1"]]), Built::new(&[&["f a 1"], &["f b 2"]]));
    stage.write("saved/1/layer.tar", tar(&["f a 1"]));
    stage.write("saved/3/layer.tar", tar(&["f b 2"]));
    fs::create_dir(stage.path("saved/2"))
        .and_then(|()| symlink("../1/layer.tar", stage.path("saved/2/layer.tar")))
        .unwrap();
    let entry = |image: &Built, tags: Value, layers: &[&str]| {
        stage.write(&format!("saved/{}.json", image.id()), &image.config);
        json!({ "Config": format!("{}.json", image.id()), "RepoTags": tags, "Layers": layers })
    };
    let entries = [
        entry(&one, json!(["one:1", "docker.io/acme/one:2", format!("one@{}", Digest::of(b""))]), &["1/layer.tar"]),
        entry(&two, Value::Null, &["2/layer.tar", "3/layer.tar"]),
    ];
    stage.write("saved/manifest.json", json!(entries).to_string());
    let archive = pack(&stage.path("saved"), "saved.tar.gz");

    assert_fails(import(&stage, &archive, Some("mine")), "holds 2 images");
    assert_fails(stage.obtain(archive.to_str().unwrap()), "holds 2 images");
    stage.assert_empty();
    let images = import(&stage, &archive, None).unwrap();
    assert_eq!(names(&images), ["acme/one:2 one:1", ""]);
    assert_eq!((&images[1].id, contents(&images[1].root)), (&two.id(), vec!["f a 1".into(), "f b 2".into()]));
    assert_eq!(stage.leftovers(), 0);
}

#[test]
fn a_layout_cannot_name_a_file_outside_itself() {
    let (stage, image) = (Stage::new(), Built::new(&[&["f a 1"]]));
    let outside = stage.write("layer.tar", &image.layers[0]);
    stage.write("saved/config.json", &image.config);
    symlink(&outside, stage.path("saved/link")).unwrap();
    assert!(Command::new("mkfifo").arg(stage.path("saved/fifo")).status().unwrap().success());
    for layer in [outside.to_str().unwrap(), "../layer.tar", "link", "fifo"] {
        stage.write("saved/manifest.json", json!([{ "Config": "config.json", "Layers": [layer] }]).to_string());
        assert_fails(import(&stage, &stage.path("saved"), None), &format!("cannot read {layer:?}"));
    }
}

#[test]
fn oci_layouts_and_dockers_newer_archive_are_read() {
    let (ours, other) = (Built::new(&[&["f a 1"], &["f b 2"]]), Built::on("mips64le", &[&["f a mips"]]));
    let nested = index(&[other.entry(), ours.entry()]);
    let labelled = |annotations: Value| {
        let mut entry = descriptor(INDEX, &nested);
        entry["annotations"] = annotations;
        entry
    };
    let entries = [
        labelled(json!({ "org.opencontainers.image.ref.name": "v1" })),
        labelled(json!({ "org.opencontainers.image.ref.name": "2", "io.containerd.image.name": "ghcr.io/a/b:2" })),
        other.entry(),
    ];
    let blobs = [ours.blobs(), vec![nested.clone()]].concat();
    let stage = Stage::new();
    let layout = oci_layout(&stage, blobs, &entries);

    let imported = |path: &Path, name| {
        let stage = Stage::new();
        let images = import(&stage, path, name).unwrap();
        assert_eq!(contents(&images[0].root), ["f a 1", "f b 2"]);
        names(&images)
    };
    assert_eq!(imported(&layout, None), ["ghcr.io/a/b:2 layout:v1"]);
    assert_eq!(imported(&pack(&layout, "oci.tar"), Some("mine")), ["mine:latest"]);
    assert_fails(import(&stage, &layout, Some(&format!("mine@{}", Digest::of(b"")))), "with a tag");

    let blob = |bytes: &Vec<u8>| format!("blobs/sha256/{}", Digest::of(bytes).hex());
    let layers = Vec::from_iter(ours.layers.iter().map(blob));
    let saved = json!([{ "Config": blob(&ours.config), "RepoTags": ["debian:12"], "Layers": layers }]);
    stage.write("layout/manifest.json", saved.to_string());
    let archive = pack(&layout, "new.tar");
    assert_eq!(imported(&archive, None), ["debian:12"]);
    assert_eq!(stage.obtain_path(&archive).0.names, [archive.to_str().unwrap()]);

    fs::remove_file(layout.join("manifest.json")).unwrap();
    fs::write(layout.join(&layers[1]), tar(&["f b 2"])).unwrap();
    assert_fails(import(&Stage::new(), &layout, None), "layer 2 of 2 is corrupt");
    fs::remove_file(layout.join("oci-layout")).unwrap();
    assert_fails(import(&stage, &layout, None), "no valid manifest.json");
}

#[test]
fn a_root_filesystem_is_one_image_however_it_is_compressed() {
    let (stage, lines) = (Stage::new(), ["d bin", "f bin/sh x", r#"f manifest.json {"name": "a web app"}"#]);
    let whole = tar(&lines);
    stage.import("a.b.tar", &whole).unwrap();
    stage.import("My Root (2).tgz", gzip(&whole)).unwrap();
    let images = stage.import("_.tar.zst", zstd(&whole)).unwrap();
    assert_eq!(names(&images), ["a.b:latest image:latest my-root-2:latest"]);
    assert_eq!(contents(&images[0].root), lines);
}

#[test]
fn what_is_no_image_is_named_and_leaves_nothing() {
    let (stage, whole) = (Stage::new(), tar(&[format!("f a {}", "x".repeat(2048))]));
    assert_fails(import(&stage, &stage.path("absent.tar"), None), "absent.tar as an image");
    assert_fails(import(&stage, stage.folder.path(), None), "its own images inside");
    assert!(!stage.path("store").exists());
    assert_fails(stage.import("a.tar", "text\n".repeat(200)), "not a tar archive");
    assert_fails(stage.import("a.tar", ""), "it is empty");
    assert_fails(stage.import("a.tar", b"\xfd7zXZ\0"), "xz and bzip2");
    assert_fails(stage.import("a.tar", &whole[..2048]), "end of file, at \"a\"");
    assert_fails(stage.import("a.tgz", gzip(&whole).split_last_chunk::<4>().unwrap().0), "a.tgz");
    stage.assert_empty();
}

#[test]
fn a_path_is_imported_again_only_when_it_has_changed() {
    let stage = Stage::new();
    let (file, folder) = (stage.write("root/etc/.wh.a", "1"), stage.path("root"));
    stage.write("out/secret", "x");
    fs::hard_link(&file, folder.join("twin")).and_then(|()| symlink("../out", folder.join("link"))).unwrap();
    let (first, _) = stage.obtain_path(&folder);
    assert_eq!(contents(&first.root), ["d etc", "f etc/.wh.a 1", "l link ../out", "f twin 1"]);
    assert_eq!(fs::metadata(first.root.join("twin")).unwrap().nlink(), 2);
    assert!(!stage.obtain_path(&folder).1);

    // The size and the modification time stay the same. The clock that stamps files ticks coarsely.
    std::thread::sleep(std::time::Duration::from_millis(20));
    let modified = fs::metadata(&file).unwrap().modified().unwrap();
    fs::write(&file, "2").and_then(|()| fs::File::open(&file)?.set_modified(modified)).unwrap();
    assert_eq!(contents(&stage.obtain_path(&folder).0.root)[3], "f twin 2");
    assert_eq!(contents(&first.root)[3], "f twin 1");

    let archive = stage.write("root.tar", tar(&["f a 1"]));
    assert_eq!([stage.obtain_path(&archive).1, stage.obtain_path(&archive).1], [true, false]);
    stage.write("root.tar", tar(&["f a 2", "f b 3"]));
    assert_eq!(contents(&stage.obtain_path(&archive).0.root), ["f a 2", "f b 3"]);
    fs::remove_file(&archive).unwrap();
    stage.store.remove(archive.to_str().unwrap(), &|_| None).unwrap();
    assert_eq!(stage.store.list().unwrap().len(), 3);
}
