mod properties;

use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream, duplex, split};
use tokio::time::timeout;

use crate::frame::{Frame, MAX_DATA};
use crate::handshake::{VERSIONS, hello};
use crate::message::{Control, Event, Signal, receive, send};
use crate::state::{State, window};
use crate::{Error, Incoming, Link, MAX_STREAMS, Open, Side, connect};

const OPEN: Frame<'_> = Frame::Open(br#""Command""#);

async fn side(io: DuplexStream, side: Side) -> Result<(Link, Incoming), Error> {
    let (reader, writer) = split(io);
    connect(reader, writer, side).await
}

async fn pair() -> (Link, Incoming) {
    let (near, far) = duplex(64 * 1024);
    let (host, guest) = tokio::join!(side(near, Side::Host), side(far, Side::Guest));
    (host.unwrap().0, guest.unwrap().1)
}

/// A host whose guest is played by the test, and has said `greeting`.
async fn host_greeted_with(greeting: &[u8]) -> (Result<(Link, Incoming), Error>, DuplexStream) {
    let (near, mut far) = duplex(64 * 1024);
    far.write_all(greeting).await.unwrap();
    (side(near, Side::Host).await, far)
}

fn encoded<'a>(frames: impl IntoIterator<Item = (u64, Frame<'a>)>) -> Vec<u8> {
    let mut bytes = Vec::new();
    frames.into_iter().for_each(|(id, frame)| frame.encode(id, &mut bytes));
    bytes
}

/// How the host's link ends after a guest that never reads has sent `bytes`.
async fn failure_after(bytes: &[u8]) -> Option<Error> {
    let (host, mut guest) = host_greeted_with(&hello(VERSIONS)).await;
    let (link, _incoming) = host.unwrap();
    let _ = guest.write_all(bytes).await;
    tokio::time::sleep(Duration::from_secs(1)).await;
    link.failure()
}

#[tokio::test]
async fn the_handshake_picks_a_shared_version_or_says_why_not() {
    for (theirs, agreed) in [((1, 9), VERSIONS.1), ((1, 1), 1)] {
        assert_eq!(host_greeted_with(&hello(theirs)).await.0.unwrap().0.version(), agreed);
    }
    let newer = host_greeted_with(&hello((7, 9))).await.0.err();
    assert_eq!(newer, Some(Error::Version { ours: VERSIONS, theirs: (7, 9) }));
    assert_eq!(host_greeted_with(b"SSH-2.0-OpenSSH").await.0.err(), Some(Error::Stranger));
}

#[tokio::test]
async fn a_stream_carries_many_windows_and_closes_by_halves() {
    let (host, mut guest) = pair().await;
    let data: Vec<u8> = (0..5_000_000u32).map(|n| (n % 251) as u8).collect();
    let mut near = host.open(&Open::Command);
    let (open, mut far) = guest.recv().await.unwrap();
    assert_eq!((open, far.id()), (Open::Command, near.id()));

    let mut arrived = Vec::new();
    let send = async {
        near.write_all(&data).await.unwrap();
        near.shutdown().await.unwrap();
    };
    tokio::join!(send, far.read_to_end(&mut arrived)).1.unwrap();
    assert!(arrived == data);

    far.write_all(b"ok").await.unwrap();
    drop(far);
    assert_eq!(near.read_u16().await.unwrap().to_be_bytes(), *b"ok");
    assert_eq!(near.read_u8().await.unwrap_err().kind(), std::io::ErrorKind::ConnectionReset);
}

#[tokio::test(start_paused = true)]
async fn a_stalled_stream_holds_up_only_its_own_writer() {
    let (host, mut guest) = pair().await;
    let (mut stalled, mut live) = (host.open(&Open::Command), host.open(&Open::Command));
    let (_unread, mut read) = (guest.recv().await.unwrap(), guest.recv().await.unwrap().1);
    let flood = vec![0; window(1, Side::Guest) + 1];
    assert!(timeout(Duration::from_secs(1), stalled.write_all(&flood)).await.is_err());
    live.write_u8(7).await.unwrap();
    assert_eq!(read.read_u8().await.unwrap(), 7);
}

#[tokio::test(start_paused = true)]
async fn each_side_fills_exactly_the_others_window() {
    let (near, far) = duplex(64 * 1024);
    let (host, guest) = tokio::join!(side(near, Side::Host), side(far, Side::Guest));
    let ((host, mut incoming), (guest, _)) = (host.unwrap(), guest.unwrap());
    let mut of_guest = guest.open(&Open::Command);
    let mut of_host = incoming.recv().await.unwrap().1;
    for (stream, room) in [(&mut of_guest, 256 << 10), (&mut of_host, 1 << 20)] {
        assert!(timeout(Duration::from_secs(1), stream.write_all(&vec![0; room])).await.is_ok());
        assert!(timeout(Duration::from_secs(1), stream.write_u8(0)).await.is_err());
    }
    assert_eq!((host.failure(), guest.failure()), (None, None));
}

#[tokio::test]
async fn closing_the_link_ends_the_other_side() {
    let (host, mut guest) = pair().await;
    let _near = host.open(&Open::Command);
    let mut far = guest.recv().await.unwrap().1;
    host.close();
    assert!(far.read_u8().await.is_err());
    assert!(guest.recv().await.is_none());
}

#[tokio::test(start_paused = true)]
async fn a_guest_that_breaks_the_rules_is_cut_off() {
    let block = vec![0; MAX_DATA];
    let endless_opens = (1..500_000).map(|n| (2 * n, OPEN));
    let cases = [
        (vec![0xff; 64], "a frame of an unknown kind"),
        ([&[2][..], &[0; 8], &[0xff; 4]].concat(), "a frame of the wrong size"),
        (encoded([(1, OPEN)]), "a stream id that it may not use"),
        (encoded([(2, OPEN), (2, OPEN)]), "a stream id that it may not use"),
        (encoded([(2, Frame::Open(b"{}"))]), "a stream of an unknown kind"),
        (encoded([(2, OPEN), (2, Frame::Data(&block)), (2, Frame::Data(b"x"))]), "more data than there was room for"),
        (encoded([(2, OPEN), (2, Frame::End), (2, Frame::Data(b"x"))]), "data after the end of a stream"),
        (encoded([(2, OPEN), (2, Frame::Credit(1))]), "credit for data that was never sent"),
        (encoded(endless_opens), "it sends without reading"),
    ];
    for (bytes, why) in cases {
        assert_eq!(failure_after(&bytes).await, Some(Error::Protocol(why)));
    }
    assert_eq!(failure_after(&encoded([(2, OPEN), (2, Frame::Data(&block))])).await, None);
}

#[test]
fn streams_past_the_limit_are_turned_away_until_one_closes() {
    let mut state = State::new(Side::Host);
    let accepted = (1..=1000).filter(|n| state.receive(2 * n, OPEN).unwrap().is_some()).count();
    assert_eq!(accepted, MAX_STREAMS);
    state.close(2);
    assert!(state.receive(5000, OPEN).unwrap().is_some());
}

#[tokio::test]
async fn an_oversized_message_is_refused_before_it_is_read() {
    let refused = receive::<Event>(&mut &u32::MAX.to_be_bytes()[..]).await;
    assert_eq!(refused, Err(Error::Protocol("a message that is too long")));
}

#[tokio::test(start_paused = true)]
async fn closing_the_link_lets_go_of_a_guest_that_does_not_read() {
    let (host, mut guest) = host_greeted_with(&hello(VERSIONS)).await;
    let (link, mut incoming) = host.unwrap();
    link.open(&Open::Command).write_all(&vec![0; MAX_DATA]).await.unwrap();
    tokio::time::sleep(Duration::from_secs(1)).await;
    link.close();
    let _ = guest.write_all(&encoded([(2, OPEN)])).await;
    assert!(timeout(Duration::from_secs(1), link.ended()).await.is_ok());
    assert!(incoming.recv().await.is_none());
}

#[tokio::test]
async fn a_stream_tells_why_its_link_failed() {
    let (host, mut guest) = host_greeted_with(&hello(VERSIONS)).await;
    let mut stream = host.unwrap().0.open(&Open::Command);
    guest.write_all(&[0xff; 64]).await.unwrap();
    let why = Error::Protocol("a frame of an unknown kind");
    assert_eq!(receive::<Event>(&mut stream).await, Err(why.clone()));
    assert_eq!(send(&mut stream, &Control::Signal(Signal::Kill)).await, Err(why));
}
