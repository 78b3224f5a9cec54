//! Compares words without regard to what mail, editors and rendering do to them.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::labels::inert;
use crate::sys::text::pattern;

/// Whether `returned` is jeff's own `text` after a journey.
pub fn is_copy(returned: &str, text: &str) -> bool {
    essence(returned) == essence(&inert(text))
}

/// `text` without spacing, case, quotes and markup. Signs stay, since `< 1.5` is not `15`.
pub fn essence(text: &str) -> String {
    static ENTITY: LazyLock<Regex> =
        LazyLock::new(|| pattern("&(?:amp;)*(lt;|gt;|quot;|nbsp;|#39;)?"));
    static DASHES: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\p{Pd}−]+"));
    let is_lost = |c: char| c.is_whitespace() || is_invisible(c) || "*_`\\>'\"‘’‚“”„«»".contains(c);
    let bare = text.replace(is_lost, "").replace('…', "...").to_lowercase();
    let bare = ENTITY.replace_all(&bare, |found: &Captures<'_>| {
        found.get(1).map_or("&", |name| if name.as_str() == "lt;" { "<" } else { "" })
    });
    // A heading may have been underlined, or closed with hashes.
    DASHES.replace_all(&bare, "-").trim_end_matches(['-', '=', '#']).to_owned()
}

pub fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{fe0e}' | '\u{fe0f}' | '\u{feff}')
}

/// What follows `words` and their full stop, if `text` starts with them.
pub fn after<'a>(text: &'a str, words: &str) -> Option<&'a str> {
    let mut rest = text;
    for wanted in words.chars().filter(|c| c.is_alphanumeric()) {
        let mut chars = rest.trim_start_matches(|c: char| !c.is_alphanumeric()).chars();
        chars.next().filter(|c| c.eq_ignore_ascii_case(&wanted))?;
        rest = chars.as_str();
    }
    Some(rest.strip_prefix('.').unwrap_or(rest))
}
