//! What the agents' citations of earlier rulings come to.
//!
//! One agent's word is enough to open a card. Closing a question takes both.

use std::sync::Arc;

use crate::cookoff::record::{Exchange, Item};
use crate::cookoff::{Pick, Precedent, Stakes};

/// The ruling that the spec, or an agent's pick, goes against. A sealed pick does not count.
pub fn opposed(item: &Item) -> Option<&Arc<Precedent>> {
    let whole = item.exchanges.iter().filter(|exchange| !exchange.is_waiting());
    whole.rev().find_map(|exchange| {
        exchange.picks.iter().flatten().find_map(|pick| opposed_in(pick, exchange))
    })
}

fn opposed_in<'a>(pick: &'a Pick, exchange: &Exchange) -> Option<&'a Arc<Precedent>> {
    let recalled = pick.recalled.as_ref()?;
    let kept_by = recalled.kept_by.as_ref();
    let departs = pick.answer.as_ref().is_some_and(|answer| Some(&answer.decision) != kept_by);
    let mut options = exchange.options().iter().chain(&pick.answer);
    let overrules_spec =
        options.any(|option| Some(&option.decision) == kept_by && !option.overrules.is_empty());
    (recalled.is_opposed || departs || overrules_spec).then_some(&recalled.precedent)
}

/// Whether both agents cite one ruling for `decision`, which the Chef has not gone against since.
///
/// An agent's wording may decide more than the Chef did, so high stakes take the Chef's own.
pub fn settles(exchange: &Exchange, decision: &str, stakes: Stakes) -> bool {
    let cited = exchange.picks.each_ref().map(|pick| {
        let recalled = pick.as_ref()?.recalled.as_ref()?;
        (recalled.kept_by.as_deref() == Some(decision)).then_some(&recalled.precedent)
    });
    let [Some(first), Some(second)] = cited else { return false };
    first == second
        && first.since.is_none()
        && (stakes < Stakes::High || has_sentences(&first.words, decision))
}

/// What a grilled file may hold of `precedent`. Of a note that git ignores, that is no more than
/// the option which repeats it.
pub fn as_cited(precedent: &Precedent, kept_by: Option<&str>) -> Precedent {
    if precedent.private.is_none() {
        return precedent.clone();
    }
    let repeated = kept_by.filter(|option| has_sentences(&precedent.words, option));
    let words = repeated.unwrap_or_default().to_owned();
    Precedent { question: String::new(), words, ..precedent.clone() }
}

/// Only whole sentences count, since "Never log tokens" holds the words "log tokens".
fn has_sentences(text: &str, wanted: &str) -> bool {
    let sentences = |text: &str| -> Vec<String> {
        let text = text.replace(['*', '`'], "").replace('。', ". ").to_lowercase();
        let each = text.split(". ").map(|one| one.trim().trim_start_matches("- "));
        let each = each.map(|one| one.trim_end_matches('.')).filter(|one| !one.is_empty());
        each.map(str::to_owned).collect()
    };
    let (text, wanted) = (sentences(text), sentences(wanted));
    !wanted.is_empty() && text.windows(wanted.len()).any(|run| run == wanted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_sentences_are_the_owners_words() {
        let note = "- Never log `tokens`. They leaked once.";
        assert!(has_sentences(note, "Never log tokens"));
        assert!(has_sentences(note, "Never log tokens. They leaked once."));
        for other in ["Log tokens.", "Never log tokens, or names.", "."] {
            assert!(!has_sentences(note, other));
        }
    }
}
