//! A file's text, and what it takes to write it back as it was saved.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

pub(super) struct TextFile {
    pub(super) text: String,
    encoding: &'static Encoding,
    mark: Vec<u8>,
}

impl TextFile {
    /// None if it is binary. Windows-1252 gives every byte back as it was, so an edit spares other old encodings too.
    pub(super) fn decode(bytes: &[u8]) -> Option<Self> {
        let unmarked = || (if str::from_utf8(bytes).is_ok() { UTF_8 } else { WINDOWS_1252 }, 0);
        let (encoding, length) = Encoding::for_bom(bytes).unwrap_or_else(unmarked);
        let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[length..])?;
        (!text.contains('\0')).then(|| Self { text: text.into(), encoding, mark: bytes[..length].into() })
    }

    /// None if the encoding lacks one of the characters.
    pub(super) fn encode(&self) -> Option<Vec<u8>> {
        let wide = |bytes: fn(u16) -> [u8; 2]| self.text.encode_utf16().flat_map(bytes).collect();
        let body: Vec<u8> = match self.encoding {
            encoding if encoding == UTF_16LE => wide(u16::to_le_bytes),
            encoding if encoding == UTF_16BE => wide(u16::to_be_bytes),
            encoding => Some(encoding.encode(&self.text)).filter(|(.., lacks)| !lacks)?.0.into(),
        };
        Some([&self.mark[..], &body].concat())
    }
}
