//! One byte stream that outlasts the connections that carry it, for a backend whose connection can drop.
//!
//! A frame is a kind (1 byte) and a big-endian number (8): the length of the data that follows, or how many bytes the
//! sender has delivered in all. Each side keeps what it has sent until it is told that, and starts every connection by
//! saying it, so the other knows where to go on. It says it again at each pulse, so silence means a dead connection.

use std::time::Duration;

use bytes::{Buf, BufMut, BytesMut};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadHalf, WriteHalf, split};
use tokio::time::{Instant, MissedTickBehavior, interval};

use crate::Error;

const HEADER: usize = 9;
const DATA: u8 = 1;
const DELIVERED: u8 = 2;
const END: u8 = 3;
const MAX_DATA: usize = 128 * 1024;
/// The most that a side sends before it hears of its delivery.
const WINDOW: usize = 4 * 1024 * 1024;
/// How many pulses may pass with no word from the other side.
const MISSED_PULSES: u32 = 4;

/// Why a connection is of no more use.
#[derive(Debug, PartialEq, Eq)]
pub enum Parting {
    /// Another can take its place.
    Dropped,
    /// One side's stream has ended.
    Ended,
}

pub struct Resumable<S> {
    reader: ReadHalf<S>,
    writer: WriteHalf<S>,
    has_ended: bool,
    /// What the other side has not delivered yet, and how much came before it.
    kept: BytesMut,
    confirmed: u64,
    delivered: u64,
    pulse: Duration,
    heard: Instant,
}

/// What goes with a connection.
#[derive(Default)]
struct Passage {
    incoming: BytesMut,
    outgoing: BytesMut,
    undelivered: BytesMut,
    /// How much of what is kept has gone out. None until the other side has said where it stands.
    sent: Option<usize>,
    reported: Option<u64>,
    has_sent_end: bool,
    has_heard_end: bool,
}

impl<S: AsyncRead + AsyncWrite> Resumable<S> {
    /// `patience` is how long the other side waits for a new connection.
    pub fn new(stream: S, patience: Duration) -> Self {
        let ((reader, writer), kept) = (split(stream), BytesMut::new());
        let pulse = (patience / (2 * MISSED_PULSES)).clamp(Duration::from_millis(10), Duration::from_secs(5));
        Self { reader, writer, has_ended: false, kept, confirmed: 0, delivered: 0, pulse, heard: Instant::now() }
    }

    /// When the other side last said anything.
    pub fn heard(&self) -> Instant {
        self.heard
    }

    /// Nothing is lost if this is cancelled.
    pub async fn carry(&mut self, connection: impl AsyncRead + AsyncWrite) -> Result<Parting, Error> {
        let ((mut from, mut to), mut passage) = (split(connection), Passage::default());
        // Pulses are counted, and not time, so that being suspended is not taken for the other side's silence.
        let (mut pulses, mut missed) = (interval(self.pulse), 0);
        pulses.set_missed_tick_behavior(MissedTickBehavior::Delay);
        while missed <= MISSED_PULSES {
            if passage.has_heard_end && passage.undelivered.is_empty() {
                return Ok(Parting::Ended);
            }
            self.queue(&mut passage);
            let room = MAX_DATA.min(WINDOW - self.kept.len());
            self.kept.reserve(room);
            passage.incoming.reserve(HEADER + MAX_DATA);
            let mut more = (&mut self.kept).limit(room);
            tokio::select! {
                read = self.reader.read_buf(&mut more), if room > 0 && !self.has_ended => {
                    self.has_ended = !matches!(read, Ok(1..));
                }
                written = self.writer.write_buf(&mut passage.undelivered), if !passage.undelivered.is_empty() => {
                    // What nobody reads any more counts as delivered.
                    let length = written.unwrap_or_else(|_| passage.undelivered.split().len());
                    self.delivered += length as u64;
                }
                read = from.read_buf(&mut passage.incoming), if !passage.has_heard_end => {
                    let Ok(1..) = read else { break };
                    (self.heard, missed) = (Instant::now(), 0);
                    self.receive(&mut passage)?;
                }
                written = to.write_buf(&mut passage.outgoing), if !passage.outgoing.is_empty() => {
                    let Ok(1..) = written else { break };
                }
                _ = pulses.tick() => (passage.reported, missed) = (None, missed + 1),
            }
        }
        Ok(if passage.has_sent_end { Parting::Ended } else { Parting::Dropped })
    }

    fn queue(&self, Passage { outgoing, sent, reported, has_sent_end, .. }: &mut Passage) {
        if !outgoing.is_empty() || *has_sent_end {
            return;
        }
        let mut header = |kind, number| {
            outgoing.put_u8(kind);
            outgoing.put_u64(number);
        };
        if reported.is_none_or(|reported| self.delivered - reported >= WINDOW as u64 / 8) {
            header(DELIVERED, *reported.insert(self.delivered));
        }
        let Some(sent) = sent else { return };
        let data = &self.kept[*sent..self.kept.len().min(*sent + MAX_DATA)];
        if !data.is_empty() {
            header(DATA, data.len() as u64);
            outgoing.put_slice(data);
            *sent += data.len();
        } else if self.has_ended {
            header(END, 0);
            *has_sent_end = true;
        }
    }

    fn receive(
        &mut self,
        Passage { incoming, undelivered, sent, has_heard_end, .. }: &mut Passage,
    ) -> Result<(), Error> {
        while let Some((mut header, rest)) = incoming.split_at_checked(HEADER) {
            let mut length = 0;
            match (header.get_u8(), header.get_u64()) {
                (DATA, wanted) if wanted <= MAX_DATA.min(WINDOW - undelivered.len()) as u64 => {
                    let Some(data) = rest.get(..wanted as usize) else { break };
                    undelivered.put_slice(data);
                    length = data.len();
                }
                (DELIVERED, count) => {
                    let most = sent.unwrap_or(self.kept.len()) as u64;
                    let news = count.checked_sub(self.confirmed).filter(|news| *news <= most);
                    let news = news.ok_or(Error::Protocol("a count of bytes that were never sent"))? as usize;
                    self.kept.advance(news);
                    (self.confirmed, *sent) = (count, Some(sent.map_or(0, |sent| sent - news)));
                }
                (END, _) => *has_heard_end = true,
                _ => return Err(Error::Protocol("a frame of an unknown kind, or more data than there is room for")),
            }
            incoming.advance(HEADER + length);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use tokio::io::{DuplexStream, copy, duplex};

    use super::*;

    fn run<T>(future: impl Future<Output = T>) -> T {
        tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap().block_on(future)
    }

    fn side(patience: Duration) -> (DuplexStream, Resumable<DuplexStream>) {
        let (users, ours) = duplex(50_000);
        (users, Resumable::new(ours, patience))
    }

    async fn exchange(users: &mut DuplexStream, bytes: &[u8]) -> Vec<u8> {
        let ((mut from, mut to), mut read) = (split(users), vec![0; bytes.len()]);
        tokio::try_join!(to.write_all(bytes), from.read_exact(&mut read)).unwrap();
        read
    }

    /// Sends bytes both ways over connections that each carry this much one way, and lose what is under way then.
    fn survives(length: usize, cuts: &[u64]) -> bool {
        let bytes: Vec<u8> = (0..length).map(|n| (n % 251) as u8).collect();
        run(async {
            let [(mut one, mut left), (mut other, mut right)] = [(); 2].map(|()| side(Duration::from_secs(60)));
            let connections = async {
                for cut in cuts.iter().chain([&u64::MAX]) {
                    let ((near, a), (far, b)) = (duplex(20_000), duplex(20_000));
                    let wire = async move {
                        let ((from_a, mut to_a), (mut from_b, mut to_b)) = (split(a), split(b));
                        let mut from_a = from_a.take(*cut);
                        tokio::select! { _ = copy(&mut from_a, &mut to_b) => {}, _ = copy(&mut from_b, &mut to_a) => {} }
                    };
                    let partings = tokio::join!(left.carry(near), right.carry(far), wire);
                    assert_eq!(partings, (Ok(Parting::Dropped), Ok(Parting::Dropped), ()));
                }
            };
            tokio::select! {
                (a, b) = async { tokio::join!(exchange(&mut one, &bytes), exchange(&mut other, &bytes)) } => a == bytes && b == bytes,
                () = connections => false,
            }
        })
    }

    #[test]
    fn more_than_a_window_passes() {
        assert!(survives(3 * WINDOW, &[WINDOW as u64, 5]));
    }

    #[test]
    fn an_end_comes_after_the_last_bytes() {
        run(async {
            let [(mut one, mut left), (mut other, mut right)] = [(); 2].map(|()| side(Duration::from_secs(60)));
            one.write_all(b"last").await.unwrap();
            drop(one);
            let (near, far) = duplex(64);
            assert_eq!(tokio::join!(left.carry(near), right.carry(far)), (Ok(Parting::Ended), Ok(Parting::Ended)));
            assert_eq!(other.read_u32().await.unwrap().to_be_bytes(), *b"last");
        });
    }

    #[test]
    fn a_silent_connection_counts_as_dropped() {
        let ((_users, mut ours), (near, _far)) = (side(Duration::ZERO), duplex(4096));
        assert_eq!(run(ours.carry(near)), Ok(Parting::Dropped));
    }

    #[test]
    fn a_peer_cannot_make_us_hold_more_than_the_window_or_skip_bytes() {
        let frame =
            |kind: u8, number: usize, data: usize| [&[kind][..], &number.to_be_bytes(), &vec![0; data]].concat();
        for said in [frame(DATA, MAX_DATA, MAX_DATA).repeat(40), frame(DATA, usize::MAX, 0), frame(DELIVERED, 1, 0)] {
            let ((_users, mut ours), (near, mut far)) = (side(Duration::from_secs(2)), duplex(8 << 20));
            let parting = run(async { tokio::join!(ours.carry(near), far.write_all(&said)).0 });
            assert!(matches!(parting, Err(Error::Protocol(_))), "{parting:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_byte_is_lost_or_repeated_wherever_a_connection_drops(
            length in 1..400_000usize,
            cuts in prop::collection::vec(prop_oneof![0..30u64, 0..200_000u64], 0..8),
        ) {
            prop_assert!(survives(length, &cuts));
        }
    }
}
