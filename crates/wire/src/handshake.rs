//! The first bytes each way: a magic word, then the oldest and newest protocol version that the sender speaks.
//!
//! This layout never changes, so that any two releases can at least tell why they cannot talk.

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use crate::Error;

const MAGIC: &[u8; 8] = b"SNDSTAGE";
/// Version 2 adds jobs.
pub(crate) const VERSIONS: (u16, u16) = (1, 2);

pub(crate) fn hello((oldest, newest): (u16, u16)) -> Vec<u8> {
    [&MAGIC[..], &oldest.to_be_bytes(), &newest.to_be_bytes()].concat()
}

/// Returns the newest version that both sides speak.
pub(crate) async fn exchange(
    reader: &mut (impl AsyncRead + Unpin),
    writer: &mut (impl AsyncWrite + Unpin),
) -> Result<u16, Error> {
    writer.write_all(&hello(VERSIONS)).await?;
    writer.flush().await?;

    let mut magic = [0; MAGIC.len()];
    reader.read_exact(&mut magic).await?;
    if &magic != MAGIC {
        return Err(Error::Stranger);
    }
    let (ours, theirs) = (VERSIONS, (reader.read_u16().await?, reader.read_u16().await?));
    let version = ours.1.min(theirs.1);
    if version < ours.0.max(theirs.0) {
        return Err(Error::Version { ours, theirs });
    }
    Ok(version)
}
