//! Git's binary patch: the whole new file as a zlib stream, in base 85. The blocks are stored, not compressed.

use std::io::{self, Read, Write};

use ring::digest::{Context, SHA1_FOR_LEGACY_USE_ONLY};

use crate::folder::chunks;
use crate::stored::hash;

const DIGITS: &[u8; 85] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const LINE_BYTES: usize = 52;
const ADLER_MODULUS: u64 = 65521;

/// Git applies a binary patch only between two full ids.
pub(super) fn blob_id(size: u64, content: &mut dyn Read) -> io::Result<String> {
    let mut context = Context::new(&SHA1_FOR_LEGACY_USE_ONLY);
    context.update(format!("blob {size}\0").as_bytes());
    hash(context, content)
}

pub(super) fn write(to: &mut dyn Write, size: u64, content: &mut dyn Read) -> io::Result<()> {
    writeln!(to, "GIT binary patch\nliteral {size}")?;
    let (mut pending, mut low, mut high) = (vec![0x78, 0x01], 1, 0);
    chunks(content, |chunk| {
        let length = chunk.len() as u16;
        pending.extend([&[0][..], &length.to_le_bytes(), &(!length).to_le_bytes(), chunk].concat());
        for &byte in chunk {
            low += u64::from(byte);
            high += low;
        }
        (low, high) = (low % ADLER_MODULUS, high % ADLER_MODULUS);
        let whole = pending.len() - pending.len() % LINE_BYTES;
        lines(to, pending.drain(..whole).as_slice())
    })?;
    pending.extend([1, 0, 0, 0xff, 0xff].into_iter().chain(((high << 16 | low) as u32).to_be_bytes()));
    lines(to, &pending)?;
    writeln!(to)
}

fn lines(to: &mut dyn Write, bytes: &[u8]) -> io::Result<()> {
    let mut text = Vec::new();
    for line in bytes.chunks(LINE_BYTES) {
        // The letters stand for the lengths 1 to 52.
        text.push(DIGITS[9 + line.len()]);
        for group in line.chunks(4) {
            let number = (0..4).fold(0, |number, at| number << 8 | u32::from(*group.get(at).unwrap_or(&0)));
            text.extend([4, 3, 2, 1, 0].map(|place| DIGITS[(number / 85u32.pow(place) % 85) as usize]));
        }
        text.push(b'\n');
    }
    to.write_all(&text)
}
