use std::io::{Read, Write};
use std::net::Shutdown;
use std::path::Path;
use std::process::Command;
use std::{env, io, thread};

use serde_json::json;
use soundstage_engine::{Endpoint, Engine, Error, Login};

pub(crate) fn socket() -> String {
    env::var("SOUNDSTAGE_TEST_ENGINE").expect("run this under scripts/with-engine")
}

pub(crate) fn engine() -> Engine {
    Engine::connect(&Endpoint::parse(&format!("unix://{}", socket())).unwrap()).unwrap()
}

pub(crate) fn endpoint(variables: &[(&str, &str)]) -> Result<Endpoint, Error> {
    Endpoint::from_variables(&|name| variables.iter().find(|(set, _)| *set == name).map(|(_, value)| value.into()))
}

pub(crate) fn login(secret: &str) -> Login {
    Login { username: "tester".into(), secret: secret.into(), is_identity_token: false }
}

/// Runs a script in a folder that is also its home, and returns what it prints.
pub(crate) fn shell(folder: &Path, script: &str) -> String {
    let mut shell = Command::new("bash");
    shell.args(["-ec", script]).current_dir(folder).env_clear().env("HOME", folder);
    let output = shell.env("PATH", env::var_os("PATH").unwrap()).output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Runs the current test again with another `PATH`, and says whether this is that second run.
pub(crate) fn with_path(path: impl FnOnce() -> String) -> bool {
    if env::var_os("INNER_TEST").is_some() {
        return true;
    }
    let mut again = Command::new(env::current_exe().unwrap());
    again.args(["--exact", thread::current().name().unwrap()]).env("INNER_TEST", "1").env("PATH", path());
    let output = String::from_utf8(again.output().unwrap().stdout).unwrap();
    assert!(output.contains("ok. 1 passed"), "{output}");
    false
}

pub(crate) struct Container<'a> {
    engine: &'a Engine,
    pub(crate) id: String,
}

impl<'a> Container<'a> {
    pub(crate) fn new(engine: &'a Engine, image: &str, script: &str) -> Self {
        let host = json!({ "NetworkMode": "none", "LogConfig": { "Type": "none" } });
        let spec = json!({ "Image": image, "Cmd": ["sh", "-c", script], "OpenStdin": true, "StdinOnce": true, "HostConfig": host });
        Self { engine, id: engine.post("/containers/create", Some(&spec)).unwrap()["Id"].as_str().unwrap().into() }
    }

    pub(crate) fn post(&self, action: &str) -> serde_json::Value {
        self.engine.post(&format!("/containers/{}/{action}", self.id), None).unwrap()
    }

    pub(crate) fn run(&self, input: &[u8]) -> Vec<u8> {
        let (stream, mut output) = (self.engine.attach(&self.id).unwrap(), Vec::new());
        self.post("start");
        thread::scope(|scope| {
            scope.spawn(|| (&stream).write_all(input).and_then(|()| stream.shutdown(Shutdown::Write)).unwrap());
            (&stream).read_to_end(&mut output).unwrap();
        });
        output
    }
}

impl Drop for Container<'_> {
    fn drop(&mut self) {
        let _ = self.engine.delete(&format!("/containers/{}?force=1", self.id));
    }
}

pub(crate) fn output_of(engine: &Engine, image: &str, script: &str) -> String {
    String::from_utf8(Container::new(engine, image, script).run(b"")).unwrap()
}

/// What must work on every transport: more than any buffer holds, both ways at once, and a refusal in mid-request.
pub(crate) fn carries_everything(endpoint: &Endpoint) {
    let engine = Engine::connect(endpoint).unwrap();
    let input: Vec<u8> = (0..2_000_000u32).flat_map(u32::to_le_bytes).collect();
    let container = Container::new(&engine, "busybox:test", "echo noise >&2; cat; echo end");
    assert!(container.run(&input) == [&input[..], b"end\n"].concat());

    let mut tar = tar::Builder::new(Vec::new());
    let mut header = tar::Header::new_gnu();
    header.set_size(input.len() as u64);
    header.set_mode(0o640);
    header.set_uid(1234);
    header.set_gid(5678);
    tar.append_data(&mut header, "a b&c", &input[..]).unwrap();
    let tar = tar.into_inner().unwrap();
    engine.upload(&container.id, "/tmp", &mut |out| out.write_all(&tar)).unwrap();
    let mut back = tar::Archive::new(engine.download(&container.id, "/tmp/a b&c").unwrap());
    let mut file = back.entries().unwrap().next().unwrap().unwrap();
    let header = file.header();
    assert_eq!((header.uid().unwrap(), header.gid().unwrap(), header.mode().unwrap() & 0o777), (1234, 5678, 0o640));
    let mut content = Vec::new();
    file.read_to_end(&mut content).unwrap();
    assert!(content == input);

    let endless = engine.upload("absent", "/", &mut |out| io::copy(&mut io::repeat(0), out).map(drop)).unwrap_err();
    // A forwarder may drop the answer when the engine hangs up on it.
    assert!(endless.status() == Some(404) || !endpoint.is_unix(), "{endless}");
}
