//! Real clients trust the sandbox's authority, with no change to them. Each asks the GitHub clone for a path of its
//! own, which gets into the trace only if the handshake succeeded.

use std::fs;
use std::path::Path;

use crate::conformance::Setting;
use crate::stage::{REPOSITORY, Stage};

/// Runs each function on a fresh `Setting` of each kind.
macro_rules! in_each {
    ($kinds:tt: $($test:ident),*) => {$(in_each!(@one $test $kinds);)*};
    (@one $test:ident [$($kind:ident)*]) => {
        mod $test {$(
            #[test]
            fn $kind() {
                super::$test(&super::setting(stringify!($kind)));
            }
        )*}
    };
}

in_each!([native_as_root native_as_user native_image_as_root docker_as_user docker_image_as_root]:
    the_systems_clients, clients_from_conda);
in_each!([kubernetes_as_user]: an_image_that_cannot_be_written_to);
in_each!([native_as_user docker_as_user]: a_toolchains_jdk_has_every_authority, npm_and_a_virtualenv_from_the_host);
in_each!([native_as_user]: python_keeps_a_private_authority_pinned, python_starts_as_it_would_outside);
in_each!([native_image_as_root docker_image_as_root]: other_distributions_stores_are_replaced_but_no_mounted_file);

/// What OpenClaw leaves of the environment, and then nothing that matters.
const STRIPPED: Environment = ("stripped", "env -u GIT_SSL_CAINFO -u JAVA_TOOL_OPTIONS -u PYTHONPATH -u NODE_OPTIONS");
const BARE: Environment = ("bare", "env -i PATH=\"$PATH\" HOME=\"$HOME\"");
const PYTHON_CLIENTS: [&str; 6] = ["aiohttp", "httplib2", "httpx", "requests", "stripe", "urllib"];
const JAVA_CLIENT: &str = "class Get {
    public static void main(String[] url) throws Exception { java.net.URI.create(url[0]).toURL().openStream(); }
}";

/// A name, and what to put before a command.
type Environment = (&'static str, &'static str);
/// A name, and a command that asks for `$url`.
type Client = (&'static str, String);

fn tool(name: &str) -> String {
    let path = Path::new(REPOSITORY).join(".tools").join(name);
    path.canonicalize().expect("`scripts/test` installs what this needs").display().to_string()
}

fn setting(kind: &str) -> Setting {
    let mut setting = Setting::new(kind);
    if kind.contains("image") {
        setting.use_image(tool("clients.tar"));
    }
    setting.write("Get.java", JAVA_CLIENT);
    setting.sh("cp $PROGRAMS/https_client.py .").success();
    setting
}

/// Links files where it can. The user may be unable to reach the original, and Docker cannot see the stage's mounts.
fn bring(stage: &Stage, from: &str, to: &Path) {
    let to = to.display();
    stage.administer(&format!(
        "cp -al '{from}' {to} || {{ rm -rf {to}; cp -a --no-preserve=ownership '{from}' {to}; }}"
    ));
}

/// Returns the command that makes the virtualenv `.venv`, and the clients in that.
fn virtualenv(stage: &Stage, python: &str) -> (String, Vec<Client>) {
    bring(stage, &tool("wheels"), &stage.project.join("wheels"));
    let make = format!(
        "{python} -m venv .venv; .venv/bin/pip install -q --no-compile --no-index -f wheels {}",
        PYTHON_CLIENTS[..5].join(" ")
    );
    let mut clients =
        Vec::from(PYTHON_CLIENTS.map(|name| (name, format!(".venv/bin/python https_client.py {name} $url"))));
    clients.push(("pip", ".venv/bin/pip download --retries 0 --disable-pip-version-check --index-url $url six".into()));
    (make, clients)
}

/// Runs `first` in a sandbox, and then each client in its environments. `host` comes before `soundstage`.
fn assert_trusted(stage: &Stage, host: &str, first: &str, groups: &[(&[Environment], &[Client])]) {
    let (mut script, mut wanted) = (format!("set -e\n{first}\n"), Vec::new());
    for (environments, clients) in groups {
        for ((environment, launcher), (name, command)) in
            environments.iter().flat_map(|environment| clients.iter().map(move |client| (environment, client)))
        {
            let path = format!("/{environment}/{name}/x");
            script += &format!("url=https://api.github.com{path}\n");
            script += &format!("echo {path} $({launcher} {command} 2>&1 | tail -n 3) >&2\n");
            wanted.push(path);
        }
    }
    stage.write("clients.sh", &script);
    let ran =
        stage.sh(&format!("{host} soundstage exec --clone github --net closed --trace trace.json -- bash clients.sh"));
    ran.success();
    let trace = stage.json("trace.json");
    let asked: Vec<_> =
        trace["requests"].as_array().unwrap().iter().filter_map(|entry| entry["path"].as_str()).collect();
    wanted.retain(|path| !asked.iter().any(|asked| asked.starts_with(path)));
    assert!(wanted.is_empty(), "no request for {wanted:?}\n{}", ran.stderr);
}

fn an_image_that_cannot_be_written_to(setting: &Setting) {
    let (make, mut clients) = virtualenv(setting, "/usr/bin/python3");
    let others = [("curl", "curl -sS $url"), ("git", "git ls-remote $url"), ("java", "java Get.java $url")];
    clients.extend(others.map(|(name, command)| (name, command.into())));
    // With `--cow`, the virtualenv is not copied back.
    let host = "SOUNDSTAGE_IMAGE=clients:test SOUNDSTAGE_COW=true";
    assert_trusted(
        setting,
        host,
        &make,
        &[(&[("usual", "")], &clients), (&[BARE], &clients[clients.len() - 3..][..2])],
    );
}

fn the_systems_clients(setting: &Setting) {
    bring(setting, env!("CARGO"), &setting.project.join("cargo"));
    let (make, mut clients) = virtualenv(setting, "/usr/bin/python3");
    clients.extend([
        ("cargo", "./cargo search --index sparse+$url/ serde".into()),
        ("curl", "curl -sS $url".into()),
        ("git", "git ls-remote $url".into()),
        ("java", "java Get.java $url".into()),
    ]);
    let node = ("node", "node -e 'require(`https`).get(process.argv[1], (reply) => reply.resume())' $url".into());
    assert_trusted(setting, "", &make, &[(&[STRIPPED, BARE], &clients), (&[STRIPPED], &[node])]);
}

fn clients_from_conda(setting: &Setting) {
    let is_image = setting.env.iter().any(|(name, _)| *name == "SOUNDSTAGE_IMAGE");
    let conda = if is_image { "/opt/conda".into() } else { setting.path("conda") };
    if !is_image {
        bring(setting, &tool("conda"), &conda);
    }
    let conda = conda.display();
    let (make, mut clients) = virtualenv(setting, &format!("{conda}/bin/python3.13"));
    clients.extend([
        ("gh", format!("GH_TOKEN=made-up GH_TELEMETRY=0 {conda}/bin/gh api $url")),
        // What conda's own curl and git read.
        ("bundle", format!("curl -sS --capath /nowhere --cacert {conda}/ssl/cacert.pem $url")),
    ]);
    assert_trusted(setting, &format!("PATH=$PATH:{conda}/bin"), &make, &[(&[STRIPPED, BARE], &clients)]);
}

fn npm_and_a_virtualenv_from_the_host(setting: &Setting) {
    let (make, mut clients) = virtualenv(setting, "/usr/bin/python3");
    setting.run(&make).success();
    clients.retain(|(name, _)| *name == "stripe");
    clients.push(("npm", "npm view --no-update-notifier --fetch-retries 0 --registry $url ws".into()));
    let bundles = "cat $(find .venv -name '*.crt' -o -name '*.pem') /usr/lib/python3*/urllib/__init__.py | sha256sum";
    let before = setting.run(bundles);
    assert_trusted(setting, "", "", &[(&[STRIPPED], &clients)]);
    assert_eq!(setting.run(bundles).success(), before.success());
}

/// As SDKMAN and the like install one: with a keystore of its own, and not a link to the system's.
fn a_toolchains_jdk_has_every_authority(setting: &Setting) {
    let (jdk, system) = (setting.path("jdk"), setting.sh("realpath $(command -v java)"));
    bring(setting, system.success().trim_end_matches("/bin/java"), &jdk);
    let (keystore, jdk) = (jdk.join("lib/security/cacerts"), jdk.display());
    fs::remove_file(&keystore).unwrap();
    fs::write(&keystore, "the host's").unwrap();
    let count = format!(
        "listed=$({jdk}/bin/keytool -list -cacerts -storepass changeit | grep -c trustedCertEntry)
        test $listed = $(grep -c BEGIN $SSL_CERT_FILE)"
    );
    let java = ("java", format!("{jdk}/bin/java Get.java $url"));
    assert_trusted(setting, &format!("PATH=$PATH:{jdk}/bin"), &count, &[(&[BARE], &[java])]);
    assert_eq!(fs::read_to_string(keystore).unwrap(), "the host's");
}

fn python_keeps_a_private_authority_pinned(setting: &Setting) {
    let program = r#"
import os, ssl, subprocess, urllib.request

def trusts(**authorities):
    context = ssl.create_default_context(**authorities)
    try:
        urllib.request.urlopen("https://api.github.com/repos/acme/webapp", context=context)
    except urllib.error.URLError as error:
        assert isinstance(error.reason, ssl.SSLCertVerificationError), error
        return False
    return True

end = "-----END CERTIFICATE-----\n"
private, public = open("private.pem").read(), open(os.environ["SSL_CERT_FILE"]).read().split(end)[1] + end
os.mkfifo("pipe")
subprocess.Popen("cat private.pem >pipe", shell=True)
print(trusts(cafile="private.pem"), trusts(cadata=private), trusts(cafile="pipe"))
print(trusts(cadata=public), trusts(cafile="many.pem"))
"#;
    setting.write("pinned.py", program);
    let make = "for number in {1..20}; do
        openssl req -x509 -newkey ed25519 -nodes -subj /CN=$number -keyout ../key | tee private.pem >>many.pem
    done";
    setting.run(make).success();
    let ran = setting.inside("--clone github:stale-issues", "python3 pinned.py");
    assert_eq!(ran.success(), "False False False\nTrue True");
}

fn python_starts_as_it_would_outside(setting: &Setting) {
    setting.write("own/sitecustomize.py", "print('customised')");
    let script = r#"PYTHONPATH=own python3 -c "import sys, urllib; print('ssl' in sys.modules, dir(urllib))""#;
    let ran = setting.inside("--clone github", script);
    assert!(ran.success().starts_with("customised\nFalse"), "{ran:?}");
    assert_eq!(ran.success(), setting.sh(script).success());
    setting.inside("--net none", "test ! -s /usr/lib/python3.*/urllib/__init__.py").success();
}

fn other_distributions_stores_are_replaced_but_no_mounted_file(setting: &Setting) {
    let fedoras = "etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem";
    for path in [&format!("../root/{fedoras}"), "conda/ssl/cacert.pem"] {
        setting.write(path, "old");
    }
    let ran = setting.run(&format!(
        "tar -C ../root -xf {}/busybox.tar; mkdir -p ../root/opt/conda; ln -s $PWD/conda/ssl ../root/opt/conda
        soundstage exec --image ../root -- sh -ec 'cmp /{fedoras} $SSL_CERT_FILE; cat /opt/conda/ssl/cacert.pem'",
        crate::conformance::fixture("IMAGES")
    ));
    assert_eq!(ran.success(), "old");
}
