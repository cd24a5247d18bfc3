//! What a hostile guest can send the host.

use std::io::Cursor;

use soundstage_wire::message::{Event, receive};
use soundstage_wire::{Open, Side, connect, job};
use tokio::io::sink;

const HELLO: &[u8] = b"SNDSTAGE\0\x01\0\x02";

/// The input follows a good handshake. It is taken if it opens a stream that carries a message.
pub fn wire(input: &[u8]) -> bool {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    runtime.block_on(async {
        let (link, mut incoming) = connect(Cursor::new([HELLO, input].concat()), sink(), Side::Host).await.unwrap();
        let (mut own, mut is_taken) = (link.open(&Open::Command), false);
        while let Some((_, mut stream)) = incoming.recv().await {
            is_taken |= receive::<Event>(&mut stream).await.is_ok();
            let _ = receive::<job::Reply>(&mut stream).await;
        }
        while receive::<Event>(&mut own).await.is_ok() {}
        assert!(link.failure().is_some(), "the link outlived its input");
        is_taken
    })
}
