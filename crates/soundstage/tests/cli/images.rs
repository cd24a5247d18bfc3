//! `--image` on `native`, and `soundstage image`.

use crate::conformance::fixture;
use crate::stage::{Background, Stage, User, eventually};

as_each_user![
    a_pulled_image_is_cached_and_has_a_writable_layer,
    a_folder_is_an_image,
    apt_installs_a_package_that_makes_a_user,
    an_image_cannot_uncover_what_is_hidden,
];

/// Puts the image from `docker save` into the registry, with the registry's own API.
const PUSH: &str = r#"mkdir ../saved; cd ../saved; tar -xf "$1"; api=http://localhost:5000/v2/team/busybox
    put() {
        digest=sha256:$(sha256sum <"$2" | cut -c-64)
        place=$(curl -sSf -u tester:made-up -X POST -w '%header{location}' $api/blobs/uploads/)
        curl -sSf -u tester:made-up -T "$2" "$place&digest=$digest"
        echo "{\"mediaType\": \"application/vnd.oci.image.$1\", \"digest\": \"$digest\", \"size\": $(stat -c %s "$2")}"
    }
    field() { python3 -c "import json; print(json.load(open('manifest.json'))[0]$1)"; }
    curl -sSf -u tester:made-up -X PUT -H 'Content-Type: application/vnd.oci.image.manifest.v1+json' $api/manifests/1 -d \
        "{\"schemaVersion\": 2, \"config\": $(put config.v1+json "$(field '["Config"]')"), \"layers\": [$(put layer.v1.tar "$(field '["Layers"][0]')")]}""#;

fn registry(stage: &Stage) -> Background {
    stage.write("../logins", "tester:$2b$04$soundstagesoundstagesu5YlAHw72GK26Ep.FjWfpvobNcP88.xm");
    let settings = "version: 0.1\nhttp: {addr: '127.0.0.1:5000'}\nstorage: {filesystem: {rootdirectory: HOME/blobs}}\n\
                    auth: {htpasswd: {realm: test, path: HOME/logins}}";
    stage.write("../registry.yml", &settings.replace("HOME", stage.home.to_str().unwrap()));
    let registry = stage.background("sh -c 'echo ready; exec docker-registry serve ../registry.yml >/dev/null 2>&1'");
    eventually("the registry answers", || stage.sh("curl -s localhost:5000").code == 0);
    stage.write("../push", PUSH);
    stage.sh(&format!("bash -e ../push {}/busybox-saved.tar", fixture("IMAGES"))).success();
    registry
}

fn a_pulled_image_is_cached_and_has_a_writable_layer(stage: &Stage) {
    let (registry, image) = (registry(stage), "localhost:5000/team/busybox:1");
    let shell =
        |options: &str, script: &str| stage.sh(&format!("soundstage shell --image {image} {options} -c '{script}'"));
    shell("--name box", "true").exits(125, &[image, "docker login"]);
    stage.write("../.docker/config.json", r#"{"auths": {"localhost:5000": {"auth": "dGVzdGVyOm1hZGUtdXA="}}}"#);
    stage.sh("soundstage exec --name box --image localhost:5000/team/busybox:2 -- true").exits(125, &["busybox:2"]);
    assert_eq!(stage.sh("soundstage ls -o json").success(), "[]");

    let ran = shell("--name box", "test ! -e /usr/bin/python3 && rm /bin/vi && echo kept >/etc/mine; id -u");
    assert_eq!(ran.success(), "0");
    assert!(ran.stderr.contains("layer"), "{ran:?}");
    assert!(stage.sh(&format!("soundstage image pull {image}")).success().ends_with(image));
    drop(registry);
    shell("", "test -e /bin/vi -a ! -e /etc/mine").success();
    assert_eq!(shell("--name box", "test ! -e /bin/vi && cat /etc/mine").success(), "kept");

    assert_eq!(stage.sh("soundstage image ls -o json").json()[0]["names"][0], image);
    stage.sh(&format!("soundstage image rm {image}")).exits(1, &["box"]);
    assert_eq!(
        stage.sh(&format!("soundstage rm box && soundstage image rm {image} && soundstage image ls -o json")).success(),
        "[]"
    );
}

fn unpack_busybox(stage: &Stage) {
    stage.sh(&format!("mkdir ../root; tar -C ../root -xf {}/busybox.tar", fixture("IMAGES"))).success();
}

fn a_folder_is_an_image(stage: &Stage) {
    unpack_busybox(stage);
    stage.write("../root/mark", "one");
    let ran = stage.sh("soundstage shell --image ../root -c 'cat /mark; echo two >/mark'; cat ../root/mark");
    assert_eq!(ran.success(), "oneone");
    assert_eq!(ran.stderr.contains("no subordinate ids"), stage.user == User::Ordinary, "{ran:?}");
    stage.sh("soundstage image import ../root mine:1 && rm -r ../root && soundstage exec --image mine:1 -- test -e /mark").success();
    stage.inside("--image ./missing", "true").exits(125, &["./missing", "No such file"]);
}

fn apt_installs_a_package_that_makes_a_user(stage: &Stage) {
    if stage.user == User::Ordinary {
        stage.give_subordinate_ids();
    }
    let control = "Package: service\nVersion: 1\nArchitecture: all\nMaintainer: Tests\nDescription: A test's\n";
    stage.write("../deb/DEBIAN/control", control);
    stage.write(
        "../deb/DEBIAN/postinst",
        "#!/bin/sh -e\nuseradd --system service\ninstall -d -o service -m 700 /var/lib/service",
    );
    stage.write(
        "../deb/usr/bin/serve",
        "#!/bin/sh\nexec setpriv --reuid service sh -c 'touch /var/lib/service/data; whoami'",
    );
    stage.write("../repo/Packages", control);
    let publish = r#"cd ../repo; dpkg-deb --root-owner-group -b ../deb a.deb
        printf 'Filename: ./a.deb\nSize: %s\nSHA256: %s\n' $(stat -c %s a.deb) $(sha256sum <a.deb | cut -c-64) >>Packages"#;
    stage.sh(publish).success();
    let _server = stage.background("sh -c 'echo ready; exec python3 -m http.server -d ../repo 8080 >/dev/null 2>&1'");
    eventually("the repository answers", || stage.sh("curl -s localhost:8080").code == 0);

    let install = "rm -f /etc/apt/sources.list.d/* /etc/apt/apt.conf.d/*proxy*
        echo 'deb [trusted=yes] http://public.test:8080/ ./' >/etc/apt/sources.list
        apt-get update >&2 && apt-get install -y service >&2 && serve && touch made";
    let ran = stage.inside(&format!("--name box --disk 1g --image {}/debian.tar", fixture("IMAGES")), install);
    assert_eq!(ran.success(), "service");
    stage.sh("test -O made && soundstage snapshot box one && soundstage restore box one").success();
    assert_eq!(stage.inside("--name box", "stat -c %U /var/lib/service/data").success(), "service");
    assert_eq!(
        stage.sh("soundstage rm box && find ~/.local/state/soundstage/{sandboxes,layers} -mindepth 1").success(),
        ""
    );
}

/// Once the mount is made, the link leads nowhere, so the cover over the state folder would be passed over.
fn an_image_cannot_uncover_what_is_hidden(stage: &Stage) {
    unpack_busybox(stage);
    stage.sh("mkdir -p ../root/real/data/gone; ln -s /real/data/gone/../.. ../root/via").success();
    let ran = stage
        .sh("SOUNDSTAGE_HOME=$PWD/state soundstage exec --image ../root --volume .:/via/data -- ls /real/data/state");
    ran.exits(125, &["/via is a link"]);
}
