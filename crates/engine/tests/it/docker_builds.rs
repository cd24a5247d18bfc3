use soundstage_engine::{Error, Progress};
use tempfile::{TempDir, tempdir};

use crate::fixture::{engine, login, output_of, shell, socket};

const LIST: &str = "cd /sent; find . -mindepth 1 | sort | xargs";

fn project(script: &str) -> TempDir {
    let folder = tempdir().unwrap();
    shell(
        folder.path(),
        &format!("mkdir app; cd app; printf 'FROM busybox:test\\nCOPY . /sent\\n' >Dockerfile; {script}"),
    );
    folder
}

fn build(folder: &TempDir, dockerfile: &str, left_out: &[&str]) -> Result<String, Error> {
    let app = folder.path().canonicalize().unwrap().join("app");
    let left_out: Vec<_> = left_out.iter().map(|path| app.join(path)).collect();
    engine().build(&app.join(dockerfile), &app, &left_out, &[], &mut |_| {})
}

#[test]
fn the_files_sent_are_those_that_the_docker_command_sends() {
    let files = "mkdir -p a/b/c docs keep; touch {.,a,a/b,a/b/c,docs,keep}/{x.md,y.log,z1,'#n'} $(printf 'a/%0200d' 0)";
    let rules = [
        r"\xef\xbb\xbf*.md\r\n#n\r\n  /a/b/ \r\n!a/b/c/z?\r\n.dockerignore\r\nDockerfile",
        r"**/*.log\n*/z[0-9]\n./docs/../keep/**\n! keep/[^y].*\na/**/x.md",
        r"*\n!keep\nkeep/x*",
    ];
    for rules in rules {
        let folder = project(&format!("{files}; printf '{rules}' >.dockerignore"));
        let theirs = shell(folder.path(), &format!("DOCKER_BUILDKIT=0 docker -H unix://{} build -q app", socket()));
        let ours = build(&folder, "Dockerfile", &[]).unwrap();
        assert_eq!(output_of(&engine(), &ours, LIST), output_of(&engine(), theirs.trim(), LIST), "{rules}");
    }
}

#[test]
fn links_stay_links_and_hidden_paths_stay_behind() {
    let folder = project(
        "mv Dockerfile ..; mkdir ../out state; touch ../out/secret state/key .env; ln -s ../out link; mkfifo pipe; \
         install -m 750 /dev/null run; echo '!state/key' >../Dockerfile.dockerignore",
    );
    let image = build(&folder, "../Dockerfile", &["state", ".env"]).unwrap();
    let listing = output_of(&engine(), &image, &format!("{LIST}; readlink link; stat -c %a run"));
    assert_eq!(listing, "./link ./run\n../out\n750\n");
}

#[test]
fn a_planted_link_does_not_make_us_read_a_file_outside() {
    let refusal = |script, dockerfile, left_out| build(&project(script), dockerfile, left_out).unwrap_err().to_string();
    assert!(refusal("mv Dockerfile ..; ln -s ../Dockerfile .", "Dockerfile", &[]).contains("a link leads it out"));
    assert!(refusal("mv Dockerfile ..; ln -s .. up", "up/Dockerfile", &[]).contains("a link leads it out"));
    assert!(refusal("touch ../secret; ln -s ../secret .dockerignore", "Dockerfile", &[]).ends_with("it is a link"));
    assert!(refusal("mv Dockerfile .env; ln -s .env Dockerfile", "Dockerfile", &[".env"]).contains("hidden"));
    assert!(refusal("mkfifo .dockerignore", "Dockerfile", &[]).contains("regular file"));
}

#[test]
fn a_failure_quotes_the_last_lines_and_leaves_no_container() {
    let folder = project(r#"echo 'RUN seq 100; sleep 1; printf "last\033[2J" >&2; exit 3 # doomed' >>Dockerfile"#);
    let error = build(&folder, "Dockerfile", &[]).unwrap_err().to_string();
    assert!(error.contains("code: 3") && error.contains("\n  | 100\n  | last\u{fffd}[2J"), "{error}");
    assert!(!error.contains("| 50\n"), "{error}");
    assert!(!engine().get("/containers/json?all=1").unwrap().to_string().contains("doomed"));
}

#[test]
fn a_build_logs_in_and_reports_each_instruction() {
    let (engine, mut steps) = (engine(), Vec::new());
    let pulled = "localhost:5001/private:test";
    let folder = project(&format!(
        "printf 'FROM {pulled}\\nRUN echo built >/mark\\n' >Dockerfile; export DOCKER_HOST=unix://{}; \
         docker tag busybox:test localhost:5000/private:test; docker push localhost:5000/private:test",
        socket()
    ));
    assert!(build(&folder, "Dockerfile", &[]).is_err());
    let (app, logins) = (folder.path().join("app"), [("localhost:5001".into(), login("made-up"))]);
    let image = engine.build(&app.join("Dockerfile"), &app, &[], &logins, &mut |step| steps.push(step)).unwrap();
    assert_eq!(output_of(&engine, &image, "cat /mark"), "built\n");
    assert_eq!(steps.last(), Some(&Progress { step: "RUN echo built >/mark".into(), done: 1, total: Some(2) }));
}
