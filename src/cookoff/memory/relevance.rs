//! Ranks precedents by the rare words that they share with a spec.

use std::collections::HashMap;

use crate::cookoff::Precedent;

/// A word counts by its first letters, so that "expires" meets "expiry".
const STEM: usize = 5;

/// A hash of a stem: there are tens of thousands, and they are only compared.
type Term = u64;

/// The most relevant first, and among equals the latest.
pub fn ranked<'a>(all: Vec<Precedent>, spec: impl Iterator<Item = &'a str>) -> Vec<Precedent> {
    if all.is_empty() {
        return all;
    }
    let distinct = |precedent: &Precedent| {
        let mut terms = [terms(&precedent.question), terms(&precedent.words)].concat();
        terms.sort_unstable();
        terms.dedup();
        terms
    };
    let each: Vec<_> = all.iter().map(distinct).collect();
    let in_precedents = counted(each.iter().flatten().copied());
    let in_spec = counted(spec.flat_map(terms));
    let total = all.len() as f64;
    let weight = |term: &Term| {
        let rarity = ((total + 1.0) / in_precedents[term]).ln();
        in_spec.get(term).map_or(0.0, |uses| rarity * (1.0 + uses.ln_1p()))
    };
    let score = |terms: &Vec<Term>| {
        terms.iter().map(weight).sum::<f64>() / (terms.len() as f64 + 1.0).sqrt()
    };
    let mut scored: Vec<_> = each.iter().map(score).zip(all).collect();
    scored.sort_by(|(ours, first), (theirs, second)| {
        theirs.total_cmp(ours).then(second.at.cmp(&first.at))
    });
    scored.into_iter().map(|(_, precedent)| precedent).collect()
}

fn counted(terms: impl Iterator<Item = Term>) -> HashMap<Term, f64> {
    let mut counts = HashMap::new();
    for term in terms {
        *counts.entry(term).or_default() += 1.0;
    }
    counts
}

fn terms(text: &str) -> Vec<Term> {
    let mut terms = Vec::new();
    for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 2) {
        if word.contains(is_unspaced) {
            let letters: Vec<_> = word.chars().collect();
            terms.extend(letters.windows(2).map(|pair| term(pair.iter().copied())));
        } else {
            let singular = word.strip_suffix('s').unwrap_or(word);
            terms.push(term(singular.chars().take(STEM)));
        }
    }
    terms
}

/// Thai, Japanese and Chinese put no spaces between words, so pairs of letters stand for them.
fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{E00}'..='\u{E7F}' | '\u{3040}'..='\u{9FFF}')
}

fn term(letters: impl Iterator<Item = char>) -> Term {
    let letters = letters.flat_map(char::to_lowercase);
    letters.fold(0, |hash, letter| hash.wrapping_mul(1_114_117).wrapping_add(letter.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(spec: &str, rulings: &[&str]) -> String {
        let all =
            rulings.iter().map(|words| Precedent { words: (*words).into(), ..Default::default() });
        ranked(all.collect(), spec.lines()).remove(0).words
    }

    #[test]
    fn a_rare_word_counts_for_more_than_common_ones_in_any_form_and_script() {
        let rulings = ["The user sees the list.", "The user sees the map.", "A link expires."];
        assert_eq!(first("The user sees Links, and their expiry.", &rulings), rulings[2]);
        let rulings = ["画像は圧縮する。", "請求書は七年間保存する。"];
        assert_eq!(first("古い請求書を削除します。", &rulings), rulings[1]);
    }
}
