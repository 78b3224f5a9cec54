//! Text that is saved as UTF-8, or as UTF-16 behind a byte-order mark.

use encoding_rs::{Encoding, UTF_8};

/// `None` if it is neither. The mark is kept, so that [`encode_like`] gives the same bytes back.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let encoding = Encoding::for_bom(bytes).map_or(UTF_8, |(encoding, _)| encoding);
    encoding.decode_without_bom_handling_and_without_replacement(bytes).map(String::from)
}

/// `text` in the encoding of the file that held `bytes`.
pub fn encode_like(bytes: &[u8], text: &str) -> Vec<u8> {
    match bytes {
        [0xff, 0xfe, ..] => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [0xfe, 0xff, ..] => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into(),
    }
}
