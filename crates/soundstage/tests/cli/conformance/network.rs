use super::Setting;
use crate::network::upstream;

conformance![all: a_published_port_carries_any_exchange, a_port_that_is_taken_is_an_error];
conformance![isolated: fixed_ports_do_not_open_the_network, clones_keep_their_state];

fn a_published_port_carries_any_exchange(setting: &Setting) {
    setting.write("index.html", "served");
    let serve = "./busybox httpd -p 127.0.0.1:3000; ./busybox nc -ll -p 3001 -e cat &";
    setting.run(&format!("box --publish 8080:3000 --publish 0:3001 --publish 8082:3002 '{serve} sleep 0.5'")).success();
    assert_eq!(setting.run("curl -sS 127.0.0.1:8080").success(), "served");
    let port = setting.listed()["ports"][0]["host"].clone();
    let exchange =
        format!("exec 3<>/dev/tcp/127.0.0.1/{port}; for word in one two; do echo $word >&3; head -n 1 <&3; done");
    assert_eq!(setting.run(&exchange).success(), "one\ntwo");
    assert_ne!(setting.run("curl -sS 127.0.0.1:8082").code, 0, "nothing listens there");
    setting.run(&format!("curl -sS {}:8080", crate::stage::PUBLIC_ADDRESS)).exits(7, &[]);
}

fn a_port_that_is_taken_is_an_error(setting: &Setting) {
    let _upstream = upstream(setting, "");
    setting.run("box --publish 8080:80 true").exits(125, &["port 8080", "in use", "--publish"]);
    assert_eq!(setting.leftovers(), "");
}

fn fixed_ports_do_not_open_the_network(setting: &Setting) {
    let _upstream = upstream(setting, "");
    setting.write("index.html", "served ");
    let serve = "for port in 8000 8001 8011 8012; do ./busybox httpd -p $port; done";
    setting.run(&format!("box --fixed-ports --net closed '{serve}'")).success();
    assert_eq!(setting.run("curl -sS 127.0.0.1:{8000,8001,8011,8012}").success(), "served served served served");
    setting.within("./busybox wget -qO- public.test:8080").exits(1, &["403"]);
    setting.within("./busybox wget -qO- 127.0.0.1:8080").exits(1, &["refused"]);
    setting.run("soundstage exec --fixed-ports -- true").exits(125, &["port 8000"]);
    assert_eq!(setting.run("soundstage exec -- ./busybox wget -qO- public.test:8080").success(), "upstream");
}

fn clones_keep_their_state(setting: &Setting) {
    let call =
        r#"./busybox wget -qO- --header "Authorization: Bearer $GH_TOKEN" "$@" http://api.github.com/user/repos"#;
    setting.write("call", &format!(r#"{call} | grep -o '"name":"[a-z]*"' | cut -d'"' -f4 | xargs"#));
    let make =
        |name: &str| setting.within(&format!(r#"sh call --post-data '{{"name":"{name}"}}'"#)).success().to_owned();
    setting.make("--clone github --cow");
    assert_eq!(make("first"), "first");
    setting.run("soundstage snapshot box one").success();
    make("second");
    setting.kill_the_keeper();
    assert_eq!(setting.run("box --trace ../trace.json 'sh call'").success(), "first second");
    assert_eq!(setting.json("../trace.json")["requests"].as_array().unwrap().len(), 1);

    setting.run("soundstage fork box twin; soundstage restore box one").success();
    make("third");
    assert_eq!(
        setting.run("box 'sh call'; soundstage exec --name twin -- sh call").success(),
        "first third\nfirst second"
    );
    setting.within("grep -q BEGIN $SSL_CERT_FILE").success();
}
