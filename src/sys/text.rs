//! Keeps text from users and models inert, and cuts it to size.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;
use sha2::{Digest, Sha256};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern("\x1b\\[[0-9;:]*m"));

/// Characters that a terminal would act on, or that reorder what it shows.
fn is_active(c: char) -> bool {
    let reorders = matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    reorders || (c.is_control() && c != '\n' && c != '\t')
}

/// `text` without anything that a terminal would act on.
pub fn printable(text: &str) -> Cow<'_, str> {
    if text.contains(is_active) { text.replace(is_active, "").into() } else { text.into() }
}

/// Text that was piped from a program may still have its colour codes.
pub fn without_colours(text: &str) -> Cow<'_, str> {
    if text.contains('\x1b') { COLOUR.replace_all(text, "") } else { text.into() }
}

/// The length of the colour code that `text` starts with, or 0.
pub fn colour_len(text: &str) -> usize {
    let found = text.starts_with('\x1b').then(|| COLOUR.find(text)).flatten();
    found.filter(|code| code.start() == 0).map_or(0, |code| code.len())
}

/// Printable, on one line, with single spaces.
pub fn one_line(text: &str) -> String {
    let words = text.split_whitespace().map(printable).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// At most `cells` terminal cells of `text`, ending in an ellipsis if any was cut.
pub fn clip(text: &str, cells: usize) -> Cow<'_, str> {
    let (mut used, mut keep) = (0, 0);
    for (offset, grapheme) in text.grapheme_indices(true) {
        used += grapheme.width();
        if used > cells {
            let ellipsis = if cells == 0 { "" } else { "…" };
            return format!("{}{ellipsis}", text[..keep].trim_end()).into();
        }
        if used < cells {
            keep = offset + grapheme.len();
        }
    }
    text.into()
}

/// `1 card`, `2 cards`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `950`, `31k`, `1.2M`.
pub fn compact(number: u64) -> String {
    match number {
        0..1_000 => number.to_string(),
        1_000..1_000_000 => format!("{}k", number / 1_000),
        _ => format!("{:.1}M", number as f64 / 1e6),
    }
}

/// `40 s`, `3 min 20 s`, `6 h`, `2 h 5 min`.
pub fn duration(seconds: u64) -> String {
    match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (0, 0, seconds) => format!("{seconds} s"),
        (0, minutes, 0) => format!("{minutes} min"),
        (0, minutes, seconds) => format!("{minutes} min {seconds} s"),
        (hours, 0, _) => format!("{hours} h"),
        (hours, minutes, _) => format!("{hours} h {minutes} min"),
    }
}

/// In their order, without repeats.
pub fn each_once<T: ToString>(items: impl IntoIterator<Item = T>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    items.into_iter().map(|item| item.to_string()).filter(|it| seen.insert(it.clone())).collect()
}

/// `1, 2, 3`.
pub fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// `1-4, 9-9`.
pub fn spans(ranges: &[std::ops::RangeInclusive<usize>]) -> String {
    list(ranges.iter().map(|range| format!("{}-{}", range.start(), range.end())))
}

/// Lower-case words joined by hyphens, safe as a file or branch name. May be empty.
pub fn slug(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut slug = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    if slug.len() > 48 {
        slug.truncate(slug[..49].rfind('-').unwrap_or(48));
    }
    slug
}

/// The first 128 bits of SHA-256, in hex. Stored, so it must never change.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes)[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// CRC-32, in hex: short enough to stand beside text, and stored like [`digest`].
pub fn mark(text: &str) -> String {
    format!("{:08x}", checksum(text))
}

pub fn checksum(text: &str) -> u32 {
    static CRC: crc::Crc<u32, crc::Table<16>> =
        crc::Crc::<u32, crc::Table<16>>::new(&crc::CRC_32_ISO_HDLC);
    CRC.checksum(text.as_bytes())
}

/// Compiles a pattern that is part of the program.
pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("built-in patterns are valid")
}

pub fn to_json(value: &impl serde::Serialize) -> super::Result<String> {
    serde_json::to_string(value).map_err(|error| super::Error::new(error.to_string()))
}

/// Exactly one JSON object, read as JavaScript would read the file.
pub fn parse_json(bytes: &[u8]) -> Result<Value, String> {
    static HALF_PAIR: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f].."));
    let text = String::from_utf8_lossy(bytes);
    // JavaScript writes half a surrogate pair for text that was cut inside an emoji.
    let mended = || {
        HALF_PAIR.replace_all(&text, |found: &Captures<'_>| {
            found.get(1).map_or("\\ufffd", |whole| whole.as_str()).to_owned()
        })
    };
    match serde_json::from_str::<Value>(&text).or_else(|_| serde_json::from_str(&mended())) {
        Ok(value) if value.is_object() => Ok(value),
        Ok(_) => Err("it is not a JSON object".into()),
        Err(_) if bytes.starts_with("\u{feff}".as_bytes()) => {
            Err("it starts with a byte-order mark; save it as plain UTF-8".into())
        }
        Err(error) => Err(format!("it is not valid JSON: {error}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clip_counts_cells_and_keeps_characters_whole() {
        assert_eq!(clip("日本語です", 10), "日本語です");
        assert_eq!(clip("日本語です", 6), "日本…");
        assert_eq!(clip("abcd", 3), "ab…");
        assert_eq!(clip("abcd", 0), "");
    }

    #[test]
    fn one_line_drops_what_a_terminal_would_obey() {
        assert_eq!(one_line("a\x1b[2J✓\r\n \u{9b}b\u{202e} \x07"), "a[2J✓ b");
    }
}
