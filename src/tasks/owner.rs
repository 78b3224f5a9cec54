//! The sections of a task's text that hold the Chef's own words. Reviewers enforce them, so only
//! the Chef's commands write one, and every other text goes through [`others_text`].

use crate::spec::markdown::{fenced, literal};
use crate::spec::{Heading, Spec, foreign};

pub const ANSWERED: &str = "The owner has answered";
pub const REJECTED: &str = "The owner has rejected an earlier build";

/// A new task's text, with no heading that passes for the Chef's and no block left open.
pub fn others_text(text: &str) -> String {
    let is_reserved = |letters: &str| {
        ["theownerhasanswered", "theownerhasrejected"].iter().any(|it| letters.starts_with(it))
    };
    foreign::labelled(&foreign::closed(text), "Copied text, not from the owner", is_reserved) + "\n"
}

/// `text` with one more section, in which the Chef's `words` stand exactly as they were typed.
pub fn with_section(text: &str, heading: &str, occasion: &str, words: &str) -> String {
    let (text, occasion) = (foreign::closed(text), literal(occasion));
    format!("{text}\n\n## {heading}\n\n> {occasion}\n\n{}\n", fenced(words.trim()))
}

/// Whether `words` are the last that were added to `text`.
pub fn ends_with(text: &str, words: &str) -> bool {
    text.trim_end().ends_with(&fenced(words.trim()))
}

pub fn sections(task: &Spec) -> impl Iterator<Item = &Heading> {
    let headings = task.outline().headings.iter();
    headings.filter(|it| it.level == 2 && [ANSWERED, REJECTED].contains(&&*it.text))
}

/// The text as it was before the Chef's first section, and all that has been added from there on.
pub fn split(text: &str) -> (String, String) {
    let task = Spec::new(text);
    let Some(first) = sections(&task).next().map(|heading| *heading.lines.start()) else {
        return (text.to_owned(), String::new());
    };
    let lines: Vec<_> = task.text().split_inclusive('\n').collect();
    let (before, added) = lines.split_at(first - 1);
    (format!("{}\n", before.concat().trim_end()), format!("\n{}", added.concat()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const PIECES: &str =
        "(\n|\n\n|## |The owner has answered|\n---\n|```|<script>|<!--|-->|> |- | |a){0,12}";

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_text_forges_or_swallows_a_section(body in PIECES, words in PIECES) {
            let new = others_text(&format!("# Title\n\n{body}"));
            let text = with_section(&new, REJECTED, &words, &words);
            let task = Spec::new(&with_section(&text, ANSWERED, "Which?", "This."));
            let found: Vec<_> = sections(&task).map(|heading| &*heading.text).collect();
            prop_assert_eq!(found, [REJECTED, ANSWERED]);
            prop_assert_eq!(split(task.text()).0, new);
        }
    }
}
