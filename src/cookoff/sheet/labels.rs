//! The labels that give a sheet its structure: a few words and a colon.
//!
//! Only letters and digits count in a label. The writer looks for them in foreign text just as the
//! reader does, so whatever markup is lost on the way, no label can appear that jeff did not write.

use std::sync::LazyLock;

use regex::Regex;

use crate::cookoff::rules::OTHER_KEYS;
use crate::cookoff::{Id, Seat};
use crate::spec::markdown::literal;
use crate::sys::text::{one_line, pattern};

/// More letters than any label has.
const LONGEST: usize = 24;
const WORD_JOINER: char = '\u{2060}';

/// What follows [`Label::PickedBy`]. A tick stands between these words and the next label, where
/// no foreign text can reach.
pub const BY_ONE: [&str; 2] = ["reviewer A", "reviewer B"];
pub const BY_BOTH: &str = "both reviewers";
pub const BY_NEITHER: &str = "neither reviewer";
pub const BY_UNKNOWN: &str = "not known yet";
/// What follows [`Label::Dismiss`].
pub const FINE_AS_IT_IS: &str = "the spec is fine as it is";

/// In the order of a card.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Label {
    Question(Id),
    Spec,
    Standing,
    Boxes,
    Choice(char),
    Price,
    PickedBy,
    Dismiss,
    OwnAnswer,
    End(Id),
}

impl std::fmt::Display for Label {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Question(id) => write!(f, "Question {id}:"),
            Self::Spec => f.write_str("Spec file:"),
            Self::Standing => f.write_str("Where it stands:"),
            Self::Boxes => f.write_str("Tick one:"),
            Self::Choice(key) => write!(f, "Option {key}:"),
            Self::Price => f.write_str("Its price:"),
            Self::PickedBy => f.write_str("Picked by:"),
            Self::Dismiss => f.write_str("No decision needed:"),
            Self::OwnAnswer => f.write_str("Your own answer:"),
            Self::End(id) => write!(f, "{id} ends here:"),
        }
    }
}

/// The label that `text` would end in if a colon followed, and where it starts.
pub fn ending(text: &str) -> Option<(Label, usize)> {
    static LABEL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            "(?:questionq([0-9]{1,9})|q([0-9]{1,9})endshere|option([a-z])|specfile|whereitstands\
             |tickone|itsprice|pickedby|nodecisionneeded|yourownanswer)$",
        )
    });
    let backwards = text.char_indices().rev().filter(|(_, c)| c.is_alphanumeric());
    let mut tail: Vec<_> = backwards.take(LONGEST).collect();
    tail.reverse();
    let one_byte = |c: char| if c.is_ascii() { c.to_ascii_lowercase() } else { '?' };
    let letters: String = tail.iter().map(|(_, c)| one_byte(*c)).collect();
    let found = LABEL.captures(&letters)?;
    let label = match (&found[0], found.get(1), found.get(2), found.get(3)) {
        (_, Some(id), ..) => Label::Question(id.as_str().parse().ok()?),
        (_, _, Some(id), _) => Label::End(id.as_str().parse().ok()?),
        (.., Some(key)) => Label::Choice(key.as_str().parse().ok().filter(is_key)?),
        ("specfile", ..) => Label::Spec,
        ("whereitstands", ..) => Label::Standing,
        ("tickone", ..) => Label::Boxes,
        ("itsprice", ..) => Label::Price,
        ("pickedby", ..) => Label::PickedBy,
        ("nodecisionneeded", ..) => Label::Dismiss,
        _ => Label::OwnAnswer,
    };
    Some((label, tail[found.get(0)?.start()].0))
}

fn is_key(key: &char) -> bool {
    OTHER_KEYS.contains(key) || Seat::BOTH.map(Seat::key).contains(key)
}

/// Foreign text as Markdown that holds no markup, no label, no @mention and no `#12`.
pub fn inert(text: &str) -> String {
    static NOTIFIES: LazyLock<Regex> = LazyLock::new(|| pattern(r"((?-u:\B)@|_@)|(#)([0-9])"));
    let quiet = literal(&without_labels(&one_line(text)));
    NOTIFIES.replace_all(&quiet, format!("${{1}}${{2}}{WORD_JOINER}${{3}}")).into_owned()
}

/// A dash takes the place of each colon that would end a label.
fn without_labels(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    // The last letters since a colon that stayed.
    let mut letters: Vec<char> = Vec::new();
    for c in text.chars() {
        let tail = || String::from_iter(&letters[letters.len().saturating_sub(LONGEST)..]);
        if c == ':' && ending(&tail()).is_some() {
            kept.push_str(" –");
            continue;
        }
        if c == ':' {
            letters.clear();
        } else if c.is_alphanumeric() {
            letters.push(c);
        }
        kept.push(c);
    }
    kept
}
