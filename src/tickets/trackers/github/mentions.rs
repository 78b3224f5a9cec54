//! Keeps a spec's words from notifying people and linking to issues.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Tag, TagEnd};
use regex::Regex;

use crate::spec::markdown;
use crate::sys::text::pattern;

/// The first character of whatever would notify a person or link to an issue. Addresses and
/// comments match first, with no group, and so are passed over.
static LIVE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"https?://\S+|<!--(?s:.*?)(?:-->|$)|(?-u)\B(@)[A-Za-z0-9]|(#)[0-9]|\b((?i:GH))-[0-9]")
});

/// Keeps `@name` from notifying and `#12` from linking. Code is left as it is.
pub fn defuse(body: &str) -> String {
    let (mut defused, mut done, mut depth) = (String::new(), 0, 0);
    for (event, span) in markdown::parser(body).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::Link { .. }) => depth += 1,
            Event::End(TagEnd::CodeBlock | TagEnd::Link) => depth -= 1,
            Event::Text(_) | Event::Html(_) if depth == 0 && span.start >= done => {
                defused
                    .extend([&body[done..span.start], &interrupt(&body[span.clone()], "<!-- -->")]);
                done = span.end;
            }
            _ => {}
        }
    }
    defused + &body[done..]
}

pub fn interrupt(text: &str, with: &str) -> String {
    let (mut interrupted, mut done) = (String::new(), 0);
    for sign in LIVE.captures_iter(text).filter_map(|found| found.iter().skip(1).flatten().next()) {
        // Not the number of a character, as in `&#39;`.
        if !text[..sign.start()].ends_with('&') {
            interrupted.extend([&text[done..sign.end()], with]);
            done = sign.end();
        }
    }
    interrupted + &text[done..]
}

#[cfg(test)]
mod tests {
    #[test]
    fn mentions_are_defused_but_addresses_and_code_are_not() {
        let kept = "See https://example.com/@bob/post#3 and `@code`.\n\n";
        assert_eq!(
            super::defuse(&format!("{kept}Ask @ann of #12.\n\n<div><!-- @c --> @eve</div>\n")),
            format!(
                "{kept}Ask @<!-- -->ann of #<!-- -->12.\n\n<div><!-- @c --> @<!-- -->eve</div>\n"
            )
        );
    }
}
