//! Turns a file or a stream into the text of a spec, or says why it is not one.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::sys::{Context, Error, Result, encoding, files};

pub const MAX_BYTES: u64 = 2 << 20;
/// Room for a note on every line of the largest spec.
const MAX_GRILLED_BYTES: u64 = 256 << 20;

/// The text of a spec file as it was saved, with its byte-order mark and line endings.
pub fn read_file(path: &Path) -> Result<String> {
    read_stream(open(path)?, &files::shown(path))
}

pub fn read_maybe_empty(path: &Path) -> Result<String> {
    read_at_most(MAX_BYTES, open(path)?, &files::shown(path))
}

pub fn read_stream(stream: impl Read, name: &str) -> Result<String> {
    let text = read_at_most(MAX_BYTES, stream, name)?;
    if text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}').is_empty() {
        return Err(Error::new(format!("{name} is empty")).with_hint("Write the spec first."));
    }
    Ok(text)
}

pub fn read_grilled(path: &Path) -> Result<String> {
    let (file, name) = (open(path)?, files::shown(path));
    within(MAX_GRILLED_BYTES, file.metadata().cannot("read", path)?.len(), &name)?;
    read_at_most(MAX_GRILLED_BYTES, file, &name)
}

fn open(path: &Path) -> Result<File> {
    let name = files::shown(path);
    if path.is_dir() {
        return Err(Error::new(format!("{name} is a folder")).with_hint("Name a file in it."));
    }
    File::open(path).cannot("read", Path::new(&name))
}

fn read_at_most(limit: u64, stream: impl Read, name: &str) -> Result<String> {
    let mut bytes = Vec::new();
    stream.take(limit + 1).read_to_end(&mut bytes).cannot("read", Path::new(name))?;
    within(limit, bytes.len() as u64, name)?;
    decode(&bytes, name)
}

pub(super) fn within(limit: u64, size: u64, name: &str) -> Result<()> {
    if size <= limit {
        return Ok(());
    }
    let cause = format!("{name} is larger than the limit of {} MB", limit >> 20);
    Err(Error::new(cause).with_hint("Split it into several specs; models may need less still."))
}

/// Decodes UTF-8, or UTF-16 behind a byte-order mark. The mark is kept.
fn decode(bytes: &[u8], name: &str) -> Result<String> {
    let refuse = |what: &str, step: &str| Error::new(format!("{name} {what}")).with_hint(step);
    if bytes.starts_with(b"%PDF-") {
        return Err(refuse("is a PDF", "Save it under a name that ends in .pdf, and name that."));
    }
    if bytes.starts_with(b"{\\rtf") {
        return Err(refuse("is in Rich Text Format", "Save it as a .docx, or as plain text."));
    }
    match encoding::decode(bytes) {
        Some(text) if !text.contains('\0') => Ok(text),
        _ => Err(refuse(
            "is not UTF-8 text",
            "Save it as Markdown or plain text in UTF-8, or as a .docx.",
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn utf_16_is_read_and_what_is_not_text_is_refused() {
        let read = |bytes: &[u8]| read_stream(bytes, "it").map_err(|error| error.cause);
        assert_eq!(read(b"\xff\xfeH\0i\0").unwrap(), "\u{feff}Hi");
        assert_eq!(read(b"H\0i\0").unwrap_err(), "it is not UTF-8 text");
        assert_eq!(read(b"%PDF-1.7").unwrap_err(), "it is a PDF");
        assert_eq!(read(b"\xef\xbb\xbf \n").unwrap_err(), "it is empty");
    }
}
