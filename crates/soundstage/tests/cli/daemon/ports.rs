//! Sandboxes' ports, through the daemon's.

use serde_json::{Value, json};

use super::{Daemon, OTHER_TOKEN, TOKEN, URL, as_alice, call, create, output};
use crate::stage::{Stage, User};

/// Makes a sandbox with `programs/reflect.py` on port 3000, and gives its id and token.
fn reflecting(stage: &Stage, name: &str) -> (String, String) {
    let made = create(stage, &json!({ "name": name }));
    as_alice(stage, &format!("soundstage cp $PROGRAMS/reflect.py {name}:")).success();
    output(stage, name, "python3 reflect.py 2>/dev/null & until curl -s localhost:3000; do sleep 0.05; done; rm seen");
    (made["id"].as_str().unwrap().into(), made["token"].as_str().unwrap().into())
}

#[test]
fn a_port_opens_to_its_sandboxs_token_alone_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let daemon = Daemon::start(
        stage,
        "--domain localhost --allow-origin https://app.example --public-url http://localhost:8843/s/",
    );
    let ((id, token), (_, others)) = (reflecting(stage, "one"), reflecting(stage, "two"));
    let (path, host) = (format!("{URL}/{id}/3000"), format!("http://3000-{id}.localhost:8843"));
    let status = |arguments: &str| stage.sh(&format!("curl -s -o /dev/null -w '%{{http_code}}' {arguments}")).stdout;
    for (token, expected) in [(&token, "200"), (&others, "401"), (&OTHER_TOKEN.into(), "401")] {
        for way in [
            format!("{URL}/{id}{token}/3000/"),
            format!("{URL}/s/{id}{token}/3000/"),
            format!("{path}/?soundstage_token={token}"),
            format!("{path}/ -H 'Soundstage-Token: {token}'"),
            format!("{host} -H 'Authorization: Bearer {token}'"),
            format!("{host} -b soundstage_token={token} -H 'Sec-Fetch-Site: none'"),
            format!("http://3000-{id}{token}.localhost:8843 --http2-prior-knowledge"),
        ] {
            assert_eq!(status(&way), expected, "{way}");
        }
    }
    let cookie = format!("-b soundstage_token={token}");
    assert_eq!(status(&format!("{path}/ {cookie} -H 'Sec-Fetch-Site: none'")), "401");
    assert_eq!(status(&format!("{host} {cookie} -H 'Origin: http://3001-{id}.localhost:8843'")), "403");
    assert_eq!(status(&format!("{host} {cookie} -H 'Origin: https://app.example'")), "200");
    assert_eq!(
        status(&format!("{host} -X OPTIONS -H 'Origin: https://app.example' -H 'Access-Control-Request-Method: PUT'")),
        "204"
    );
    assert_eq!(status(&format!("{URL}/v1/about -H 'X-API-Key: {TOKEN}' -H 'Origin: null'")), "403");
    assert_eq!(status(&format!("{URL}/{id}{token}/3001/")), "502");

    let urls = call(stage, "GET /v1/sandboxes/one/ports/3000", &Value::Null).1;
    assert_eq!(urls["by_path"], format!("http://localhost:8843/s/{id}{token}/3000/"));
    assert_eq!(as_alice(stage, "soundstage url one 3000").success(), format!("{host}/?soundstage_token={token}"));

    let seen = stage.sh(&format!("curl -s '{host}/a%20b?x=1&soundstage_token={token}' -H 'Authorization: Bearer {TOKEN}' -b 'soundstage_token={token}; own=1' -d text"));
    assert!(!seen.stdout.contains(&token) && !seen.stdout.contains(TOKEN), "{seen:?}");
    let seen = seen.json();
    assert_eq!([&seen["path"], &seen["body"], &seen["headers"]["cookie"]], ["/a%20b?x=1", "text", "own=1"]);

    let wishes = "header=Set-Cookie:a=1;%20Domain=localhost&header=X-Accel-Redirect:/x&header=Location:/next&header=Clear-Site-Data:*";
    let headers = |url: &str| {
        stage.sh(&format!("curl -s -o /dev/null -D - '{url}/?{wishes}' -H 'Soundstage-Token: {token}'")).stdout
    };
    let (by_path, by_host) = (headers(&path), headers(&host));
    assert!(by_path.contains(&format!("location: /s/{id}/3000/next")) && !by_path.contains("set-cookie"), "{by_path}");
    assert!(by_host.contains("set-cookie: a=1\r"), "{by_host}");
    assert!(["redirect", "clear-site"].iter().all(|word| !by_path.contains(word) && !by_host.contains(word)));

    let upgrade = format!(
        r"exec 3<>/dev/tcp/127.0.0.1/8843; printf 'GET /{id}{token}/3000/ HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n' >&3
        while read -r -u 3 line && [ ${{#line}} -gt 1 ]; do :; done; for word in one two; do echo $word >&3; head -n 1 <&3; done"
    );
    assert_eq!(stage.sh(&upgrade).success(), "ONE\nTWO");
    assert!(!Value::from(daemon.log()).to_string().contains(&token));
}

/// Shows the page in a browser that has first opened `before`, and gives what the page reports to its own server.
fn browse(stage: &Stage, before: &str, page: &str) -> String {
    let _browser = stage.background(&format!(
        r#"sh -c 'echo ready; exec chromium --headless --no-sandbox --disable-gpu --disable-background-networking \
         --disable-component-update --no-first-run --remote-debugging-port=0 --user-data-dir=$(mktemp -d -p ~) "$0"' \
         '{before}#{page}' 2>/dev/null"#
    ));
    output(stage, "hostile", "timeout 90 sh -c 'until grep -s report seen; do sleep 0.1; done'; rm seen")
        .replace("GET /report?", "")
}

#[test]
fn a_page_cannot_act_on_the_daemon_or_another_sandbox_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let _daemon = Daemon::start(stage, "--domain sandbox.localhost");
    let ((victim, victims), (id, token)) = (reflecting(stage, "victim"), reflecting(stage, "hostile"));
    let host = |id: &str| format!("http://3000-{id}.sandbox.localhost:8843");
    let put = |sandbox: &str, page: &str| {
        stage.write("page.html", page);
        as_alice(stage, &format!("soundstage cp page.html {sandbox}:")).success();
    };
    put("victim", "<script>fetch('/own').then(() => location = location.hash.slice(1))</script>");
    let page = format!(
        r#"<body><script type="module">
        const works = (attempt) => Promise.resolve().then(attempt).then((result) => result?.ok !== false, () => false);
        const target = "{}/acted", options = {{ credentials: "include", mode: "no-cors", referrerPolicy: "no-referrer" }};
        await works(() => fetch(target, {{ ...options, method: "POST" }}));
        await works(() => fetch(target, options));
        await new Promise((done) => (new WebSocket(target.replace("http", "ws")).onclose = done));
        await new Promise((done) => document.body.append(Object.assign(document.createElement("iframe"), {{ src: target, onload: done }})));
        fetch("report?" + [await works(() => fetch("own", {{ headers: {{ "x-own": 1 }} }})), await works(() => fetch("{URL}/healthz")), origin]);
        </script>"#,
        host(&victim)
    );
    put("hostile", &page);

    let logged_in = format!("{}/page?soundstage_token={victims}", host(&victim));
    assert_eq!(
        browse(stage, &logged_in, &format!("{}/page?soundstage_token={token}", host(&id))),
        format!("true,false,{}", host(&id))
    );
    assert_eq!(browse(stage, &logged_in, &format!("{URL}/{id}{token}/3000/page")), "true,false,null");
    assert_eq!(output(stage, "victim", "grep -v favicon seen | sort -u"), "GET /own\nGET /page");
}
