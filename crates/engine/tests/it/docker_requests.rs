use std::env;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde_json::Value;
use soundstage_engine::escape;

use crate::fixture::{Container, carries_everything, engine, login, output_of};

#[test]
fn the_socket_carries_everything() {
    carries_everything(engine().endpoint());
}

#[test]
fn a_refusal_has_its_status_and_no_change_is_null() {
    let engine = engine();
    let error = engine.get("/containers/absent/json").unwrap_err();
    assert_eq!((error.status(), error.message()), (Some(404), Some("No such container: absent")));
    assert_eq!(engine.attach("absent").unwrap_err().status(), Some(404));
    let container = Container::new(&engine, "busybox:test", "sleep 999");
    assert_eq!([container.post("start"), container.post("start")], [Value::Null, Value::Null]);
    let filters = escape(&format!(r#"{{"id": ["{}"]}}"#, container.id));
    assert_eq!(engine.get(&format!("/containers/json?filters={filters}")).unwrap()[0]["Id"], *container.id);
    assert_eq!(engine.delete(&format!("/containers/{}", container.id)).unwrap_err().status(), Some(409));
    assert_eq!(engine.download(&container.id, "/absent").err().unwrap().status(), Some(404));
}

#[test]
fn closing_the_stream_closes_the_containers_input() {
    let engine = engine();
    let container = Container::new(&engine, "busybox:test", "echo; cat; exit 7");
    let mut stream = engine.attach(&container.id).unwrap();
    container.post("start");
    stream.read_exact(&mut [0]).unwrap();
    drop(stream);
    assert_eq!(container.post("wait")["StatusCode"], 7);
}

#[test]
fn an_upload_fails_with_its_source() {
    let engine = engine();
    let container = Container::new(&engine, "busybox:test", "true");
    let error = engine.upload(&container.id, "/", &mut |_| Err(io::Error::other("a bad disk"))).unwrap_err();
    assert!(error.to_string().ends_with("a bad disk"), "{error}");
}

#[test]
fn a_pull_needs_the_right_login_and_means_latest() {
    let (engine, mut steps) = (engine(), Vec::new());
    let private = "localhost:5001/busybox:test";
    assert!(engine.pull(private, None, &mut |_| {}).is_err());
    assert!(engine.pull(private, Some(&login("wrong")), &mut |_| {}).is_err());
    engine.pull(private, Some(&login("made-up")), &mut |progress| steps.push(progress.step)).unwrap();
    assert!(steps.last().unwrap().contains(private), "{steps:?}");
    assert_eq!(output_of(&engine, private, "echo hi"), "hi\n");
    engine.delete(&format!("/images/{private}")).unwrap();

    let error = engine.pull("localhost:5000/busybox", None, &mut |_| {}).unwrap_err();
    assert!(error.to_string().contains("busybox:latest"), "{error}");
}

#[test]
fn a_root_filesystem_becomes_an_image_and_other_bytes_do_not() {
    let engine = engine();
    let mut tar = File::open(Path::new(&env::var("SOUNDSTAGE_TEST_IMAGES").unwrap()).join("busybox.tar")).unwrap();
    engine.import("imported", &mut tar).unwrap();
    assert_eq!(output_of(&engine, "imported:latest", "echo hi"), "hi\n");
    let error = engine.import("noise", &mut io::repeat(b'x').take(8 << 20)).unwrap_err();
    assert!(error.message().is_some_and(|message| message.contains("tar")), "{error}");
}
