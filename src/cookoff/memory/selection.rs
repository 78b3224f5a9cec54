//! Takes as many precedents as a prompt has room for. None is cut short, which could reverse it.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::cookoff::Precedent;

/// With the instructions and the longer schema, a call grows by less than 2,000 tokens.
const MOST_TOKENS: usize = 1_450;
/// Notes tend to be rules for the whole project, which share few words with any one spec.
const KEPT_FOR_NOTES: usize = MOST_TOKENS / 3;
const LONGEST_ENTRY: usize = MOST_TOKENS / 3;
/// A constitution or steering files of about 5,000 words, beside all of the above.
const MOST_FOR_RULES: usize = 10_000;

/// Those of a project's `rules` that fit, in their own order. `ranked` has the same ones.
pub fn rules_within_budget(rules: &[Precedent], ranked: &[Precedent]) -> Vec<Precedent> {
    let (mut taken, mut spent) = (HashSet::new(), 0);
    for rule in ranked {
        let cost = tokens(&entry(rules.len(), rule).to_string());
        if spent + cost <= MOST_FOR_RULES && taken.insert((&rule.question, &rule.words)) {
            spent += cost;
        }
    }
    rules.iter().filter(|rule| taken.remove(&(&rule.question, &rule.words))).cloned().collect()
}

/// Keeps the order of `ranked`.
pub fn within_budget(ranked: Vec<Precedent>) -> Vec<Precedent> {
    let mut taken = Vec::new();
    let mut seen = HashSet::new();
    let mut spent = 0;
    let mut fill = |limit: usize, is_wanted: fn(&Precedent) -> bool| {
        for (rank, precedent) in ranked.iter().enumerate().filter(|(_, one)| is_wanted(one)) {
            let Precedent { question, words, .. } = precedent;
            let cost = tokens(&entry(rank, precedent).to_string());
            if words.is_empty() || cost > LONGEST_ENTRY || seen.contains(&(question, words)) {
                continue;
            }
            if spent + cost > limit {
                break;
            }
            spent += cost;
            seen.insert((question, words));
            taken.push(rank);
        }
    };
    fill(KEPT_FOR_NOTES, |precedent| precedent.id.is_none());
    fill(MOST_TOKENS, |_| true);
    taken.sort_unstable();
    taken.into_iter().map(|rank| ranked[rank].clone()).collect()
}

/// As a prompt lists it. The file's name tells what a ruling was about.
pub fn entry(
    number: usize,
    Precedent { file, id, question, words, since, .. }: &Precedent,
) -> Value {
    let mut entry = match (id, question.is_empty()) {
        (Some(_), _) => {
            let spec = file.trim_end_matches(".grilled.md");
            json!({"entry": number, "spec": spec, "question": question, "ruling": words})
        }
        (None, true) => json!({"entry": number, "note": words}),
        (None, false) => json!({"entry": number, "heading": question, "note": words}),
    };
    if let Some(since) = since {
        entry["but_later_ruled"] = since.as_str().into();
    }
    entry
}

/// Errs high: digits, marks and other scripts take far more tokens a byte than English does.
fn tokens(text: &str) -> usize {
    let quarters = |byte: u8| if byte.is_ascii_lowercase() || byte == b' ' { 1 } else { 2 };
    text.bytes().map(quarters).sum::<usize>().div_ceil(4)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::cookoff::Id;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]

        #[test]
        fn what_is_taken_fits_and_is_whole_and_in_order(
            all in prop::collection::vec((any::<bool>(), "[a-z \"請]{0,900}"), 0..40),
        ) {
            let precedent = |(number, (is_ruling, words)): (u32, (bool, String))| Precedent {
                id: is_ruling.then_some(Id(number)),
                words,
                ..Precedent::default()
            };
            let all: Vec<_> = (0..).zip(all).map(precedent).collect();
            let taken = within_budget(all.clone());
            let cost = |(number, one)| tokens(&entry(number, one).to_string());
            prop_assert!(taken.iter().enumerate().map(cost).sum::<usize>() <= MOST_TOKENS);
            let mut rest = all.iter();
            prop_assert!(taken.iter().all(|one| rest.any(|other| other == one)));
        }
    }
}
