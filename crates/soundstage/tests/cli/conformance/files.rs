use std::os::fd::AsFd;
use std::path::Path;

use soundstage_sandbox::remote::{Access, Far};
use soundstage_sandbox::{Kind, Named, Settings, State};

use super::Setting;

conformance![all: trees_are_copied_both_ways, tars_are_streamed_both_ways];
conformance!(@each [the_handle_reads_writes_lists_and_greps] [native_as_root native_as_user native_image_as_root
    native_image_as_user docker_as_user docker_image_as_root docker_remote_as_user kubernetes_as_user local_as_user daemon_as_root]);
conformance![shared: the_host_follows_no_link_that_the_agent_planted];

const TREE: &str = r#"mkdir -p ../tree/{empty,'odd name/é'}; cd ../tree
    head -c 3000000 /dev/urandom >'odd name/é/bytes'; echo '#!' >run; chmod 750 run; touch -d 2001-02-03 run
    ln -s run near; ln -s /etc/passwd far; ln -s "$(printf 'x%.0s' {1..150})" long; chmod 500 empty; cd ../project
    facts() { (cd "$1"; find . -mindepth 1 -printf '%p %y %m %l %U\n' | sort; stat -c %Y run; cksum odd*/*/bytes); }
    home=$(box 'echo ~')
"#;

fn trees_are_copied_both_ways(setting: &Setting) {
    let script = r#"soundstage cp ../tree box:$home; box 'test -x ~/tree/run -a -O ~/tree/run -a -L ~/tree/far'
        soundstage cp box:$home/tree ../back; diff <(facts ../tree) <(facts ../back)
        soundstage cp box:$home/tree/. ../contents; diff <(facts ../tree) <(facts ../contents)
        soundstage cp box:$home/tree box:$home/twin; soundstage cp box:$home/twin ../back; diff <(facts ../tree) <(facts ../back/twin)
        soundstage cp ../tree/run box:renamed; box 'cat renamed'
        box 'chmod 6755 renamed; mkfifo ~/tree/pipe'; soundstage cp box:renamed ../back/; stat -c %a ../back/renamed
        soundstage cp box:$home/tree ../again
        chmod 700 ../tree/empty; touch ../tree/empty/file; chmod 500 ../tree/empty
        soundstage cp ../tree box:$home; box 'test -e ~/tree/empty/file'; chmod 700 ../tree/empty"#;
    let ran = setting.run(&format!("{TREE}{script}"));
    assert_eq!(ran.success(), "#!\n755");
    ran.exits(0, &["pipe was left out"]);

    setting.run("soundstage cp box:missing ../new/").exits(1, &["missing", "No such file"]);
    setting.run("soundstage cp missing box:").exits(1, &["missing", "No such file"]);
    setting.run("soundstage cp box:busybox ../no/such/file").exits(1, &["no/such/file", "No such file"]);
    setting.run("soundstage cp busybox box:/no/such/file").exits(1, &["/no/such/file", "No such file"]);
    setting.run("mkfifo ../pipe; soundstage cp box:busybox ../pipe").exits(1, &["not replaced"]);
    setting.run("soundstage cp a b").exits(2, &["NAME:PATH"]);
    assert!(!setting.home.join("new").exists());
}

fn tars_are_streamed_both_ways(setting: &Setting) {
    let script = "tar -C ../tree -c . | soundstage cp - box:$home/new
        mkdir ../back; soundstage cp box:$home/new - | tar -C ../back -xp --no-same-owner; diff <(facts ../tree) <(facts ../back/new)";
    setting.run(&format!("{TREE}{script}")).success();
    setting.run("seq 999 | soundstage cp - box:").exits(1, &["not a whole tar"]);
    setting.run("tar -cP ../tree/run | soundstage cp - box:").exits(1, &["leads out of the folder"]);
}

fn the_host_follows_no_link_that_the_agent_planted(setting: &Setting) {
    setting.write("../private/key", "secret");
    let private = setting.home.join("private").display().to_string();
    let plant =
        format!("ln -s {private} out; ln -s {private}/key key; mkdir -p dest /tmp/loot/sub; ln -s {private} dest/sub");
    setting
        .within(&format!("{plant}; echo evil | tee /tmp/loot/sub/key /tmp/key; ln -s {private}/key /tmp/link"))
        .success();

    for copy in [
        "box:/tmp/key out",
        "box:/tmp/key out/key",
        "box:/tmp/loot/. dest",
        "out/key box:/tmp/got",
        "out/. box:/tmp/got",
    ] {
        setting.run(&format!("soundstage cp {copy}")).exits(1, &["link", "not followed"]);
    }
    setting.run("soundstage cp box:/tmp/key key").exits(1, &["link", "not followed"]);
    setting.run("soundstage cp box:/tmp/key .; soundstage cp box:/tmp/link ../link; test -L ../link").success();
    setting.run("soundstage cp dest box:/tmp/got; box 'test -L /tmp/got/sub; ! cat /tmp/got/sub/key'").success();
    setting
        .run("soundstage cp box:out ../out; soundstage cp box:/tmp/loot/sub/. ../out")
        .exits(1, &["copied from a sandbox"]);
    setting.run("box --trace out/key true").exits(125, &["link", "not followed"]);
    setting.run("soundstage exec --trace dest/sub/key -- true").exits(125, &["link", "not followed"]);
    assert_eq!(setting.run("ls ../private; cat ../private/key").success(), "key\nsecret");
}

/// Moves this thread to the stage's network, where the daemon is.
fn far(setting: &Setting) -> Far {
    rustix::thread::move_into_link_name_space(setting.network().as_fd(), None).unwrap();
    let file = |name: &str| Some(setting.home.join(name).into());
    let access = Access {
        remote: Some("https://127.0.0.1:8843".into()),
        token_file: file("tokens"),
        ca_cert: file("tls/ca.pem"),
        client_cert: file("tls/client.pem"),
        client_key: file("tls/client.key"),
    };
    let state = State::at(setting.state());
    Far::new("box".parse().unwrap(), access.find(&state).unwrap().unwrap(), state, &[])
}

fn the_handle_reads_writes_lists_and_greps(setting: &Setting) {
    setting.within("mkdir -p src/.git; printf 'one\\nfind me\\r\\n' | tee src/a src/.git/b; printf 'find\\0' >src/binary; ln -s a src/link").success();
    let named = Named::new("box".parse().unwrap(), State::at(setting.state()), &[]);
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let sandbox = match setting.is_on_a_daemon() {
            true => far(setting).join(&Settings::default(), false).await.unwrap(),
            false => named.join(&Settings::default(), false).await.unwrap(),
        };
        let bytes: Vec<u8> = (0..3_000_000u32).map(|n| (n % 251) as u8).collect();
        sandbox.write(Path::new("new/folder/file"), &bytes).await.unwrap();
        assert!(sandbox.read(Path::new("new/folder/file")).await.unwrap() == bytes);
        sandbox.write(Path::new("src/link"), "find\nfind €\n".as_bytes()).await.unwrap();

        let entries = sandbox.list(Path::new("src")).await.unwrap();
        let listed: Vec<_> = entries.iter().map(|entry| (entry.name.to_str().unwrap(), entry.kind.clone())).collect();
        assert_eq!(
            listed,
            [(".git", Kind::Folder), ("a", Kind::File), ("binary", Kind::File), ("link", Kind::Link("a".into()))]
        );

        let all = sandbox.grep(Path::new("src"), "^fi.d", 9).await.unwrap();
        let found: Vec<_> =
            all.found.iter().map(|found| (found.path.to_str().unwrap(), found.line, &*found.text)).collect();
        assert_eq!((found, all.truncated), (vec![("src/a", 1, "find"), ("src/a", 2, "find €")], false));
        assert!(sandbox.grep(Path::new("src/a"), "find", 1).await.unwrap().truncated);

        let errors = [
            (sandbox.read(Path::new("missing")).await.err(), "No such file"),
            (sandbox.read(Path::new("/dev/zero")).await.err(), "not a plain file"),
            (sandbox.write(Path::new("src"), b"").await.err(), "directory"),
            (sandbox.grep(Path::new("src"), "(", 1).await.err(), "pattern is invalid"),
        ];
        for (error, said) in errors {
            assert!(error.as_ref().unwrap().to_string().contains(said), "{error:?}");
        }
        sandbox.stop().await;
    });
}
