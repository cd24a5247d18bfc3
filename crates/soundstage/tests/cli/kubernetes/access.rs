//! The ways in which a kubeconfig reaches a cluster.

use super::setting;
use crate::conformance::fixture;

/// The cluster names the user when it refuses one that has no rights.
#[test]
fn certificates_plug_ins_and_proxies() {
    let (setting, cluster) = (setting(), fixture("CLUSTER"));
    let attempt = |server: &str, user: &str| {
        let config = format!(
            "current-context: a\ncontexts: [{{name: a, context: {{cluster: a, user: a}}}}]\n\
             clusters: [{{name: a, cluster: {{{server}}}}}]\nusers: [{{name: a, user: {{{user}}}}}]\n"
        );
        setting.write("../other/config", &config);
        setting.run("soundstage exec --kubeconfig ../other/config -- true")
    };
    let server = format!("server: 'https://127.0.0.1:6443', certificate-authority: {cluster}/ca.crt");
    attempt(&server, "token: wrong").exits(125, &["Unauthorized", "log in"]);
    attempt("server: 'https://127.0.0.1:6443'", "token: wrong").exits(125, &["cannot reach", "certificate"]);
    attempt("server: 'https://localhost:6443', insecure-skip-tls-verify: true", "").exits(125, &["system:anonymous"]);

    let certify = format!(
        "cd ../other; openssl req -new -newkey rsa:2048 -nodes -subj /CN=certified -keyout own.key |
        openssl x509 -req -CA {cluster}/ca.crt -CAkey {cluster}/ca.key -out own.crt"
    );
    setting.run(&certify).success();
    let certified = "client-certificate: own.crt, client-key: own.key";
    attempt(&server, certified).exits(125, &["User \"certified\" cannot"]);

    // The first token that it gives has been revoked.
    let plug_in = r#"#!/bin/sh
        case $KUBERNETES_EXEC_INFO in *ExecCredential*) ;; *) exit 1 ;; esac
        token=$(mkdir ~/asked 2>/dev/null && echo revoked || kubectl create token "$1" --namespace "$WHERE")
        echo "{\"status\": {\"token\": \"$token\"}}""#;
    setting.write("../other/plug-in", plug_in);
    let exec = "exec: {command: ./plug-in, args: [default], env: [{name: WHERE, value: kube-public}]}";
    attempt(&server, exec).exits(125, &["system:serviceaccount:kube-public:default"]);
    attempt(&server, "exec: {command: sh, args: [-c, 'echo log in first >&2; false']}")
        .exits(125, &["plug-in `sh`", "log in first"]);

    let proxy = r#"#!/bin/bash
        read -r request; while read -r line && [[ $line != $'\r' ]]; do :; done
        [[ $request == 'CONNECT cluster.test:443 '* ]] && printf 'HTTP/1.1 200 OK\r\n\r\n' && exec socat - TCP:127.0.0.1:6443"#;
    setting.write("../proxy", proxy);
    let _proxy = setting.background("sh -c 'echo ready; exec socat TCP-LISTEN:3128,bind=127.0.0.1,fork EXEC:../proxy'");
    setting.run("until true </dev/tcp/127.0.0.1/3128; do sleep 0.1; done").success();
    let proxied = server.replace("127.0.0.1:6443", "cluster.test")
        + ", tls-server-name: 10.96.0.1, proxy-url: 'http://127.0.0.1:3128'";
    attempt(&proxied, certified).exits(125, &["User \"certified\" cannot"]);
}
