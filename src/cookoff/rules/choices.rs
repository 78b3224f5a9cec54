//! The options on a card, and the key that takes each.
//!
//! `a` and `b` are always A's and B's pick. The options that nobody picked follow.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use crate::cookoff::record::Exchange;
use crate::cookoff::{Answer, Basis, Id, Seat};
use crate::spec::Spec;

/// The letters from `c` on that mean nothing else on a card.
pub const OTHER_KEYS: [char; 6] = ['c', 'd', 'f', 'i', 'p', 'w'];

#[derive(Debug, Clone, PartialEq)]
pub struct Choice {
    pub key: char,
    pub answer: Arc<Answer>,
    pub picked_by: Vec<Seat>,
    /// What its pickers quote for it, rejected citations too.
    pub quotes: Vec<Basis>,
    /// It is what the Chef ruled before the card opened again.
    pub is_earlier: bool,
    /// The settled decisions that it cannot hold with.
    pub clashes_with: Vec<Id>,
    /// The same build, as a twin question words it.
    pub other_wordings: Vec<String>,
}

impl Choice {
    pub(super) fn new(key: char, answer: Arc<Answer>) -> Self {
        Self {
            key,
            answer,
            picked_by: Vec::new(),
            quotes: Vec::new(),
            is_earlier: false,
            clashes_with: Vec::new(),
            other_wordings: Vec::new(),
        }
    }

    pub fn has_key(&self, key: char) -> bool {
        self.key == key || self.picked_by.iter().any(|seat| seat.key() == key)
    }

    /// `a/b` where both picked it.
    pub fn keys(&self) -> String {
        if self.picked_by.len() == 2 { "a/b".into() } else { self.key.into() }
    }

    pub fn says(&self, decision: &str) -> bool {
        self.answer.decision == decision
            || self.other_wordings.iter().any(|other| other == decision)
    }

    /// Takes in a twin's wording of the same build. One that only adds to it takes its place.
    pub(super) fn also_worded(&mut self, wording: &str) {
        let own = self.answer.decision.clone();
        if words(&own).len() < words(wording).len() && words(&own).is_subset(&words(wording)) {
            wording.clone_into(&mut Arc::make_mut(&mut self.answer).decision);
            self.other_wordings.push(own);
        } else {
            self.other_wordings.push(wording.to_owned());
        }
    }

    /// The other wordings that may hold a detail which this one lacks.
    fn fuller_wordings(&self) -> impl Iterator<Item = &String> {
        let own = words(&self.answer.decision);
        let has_figure = |word: &String| word.contains(|c: char| c.is_ascii_digit());
        self.other_wordings.iter().filter(move |other| {
            let other = words(other);
            other.len() > own.len() || other.difference(&own).any(has_figure)
        })
    }

    /// An earlier ruling goes before the other quotes, since it counts for more.
    pub(super) fn cite(&mut self, ruling: Basis) {
        if !self.quotes.contains(&ruling) {
            self.quotes.insert(0, ruling);
        }
    }

    pub(super) fn keeps_a_ruling(&self) -> bool {
        self.quotes.iter().any(Basis::is_ruling)
    }

    pub fn evidence(&self) -> Option<&Basis> {
        self.quotes.iter().find(|quote| quote.is_evidence())
    }

    /// The option with the best that was quoted for it.
    pub fn to_answer(&self) -> Answer {
        let basis = self.evidence().or(self.quotes.first()).unwrap_or(&self.answer.basis);
        Answer { basis: basis.clone(), ..(*self.answer).clone() }
    }

    /// What else taking it would do, in words.
    pub fn effects(&self, spec: &Spec) -> Vec<String> {
        let overruled = self.answer.overrules.iter();
        let overruled = overruled.map(|words| {
            format!("overrules {}: “{}”", spec.place_in_words(words.line), spec.words_of(words))
        });
        let clashes =
            self.clashes_with.iter().map(|id| format!("clashes with {id}, which is settled"));
        let worded = self.fuller_wordings().map(|other| format!("is also worded: “{other}”"));
        clashes.chain(overruled).chain(worded).collect()
    }

    /// Who stands behind it, in words. Empty if nobody does.
    pub fn backers(&self) -> String {
        let agents = match self.picked_by[..] {
            [] => None,
            [seat] => Some(format!("picked by {}", seat.name())),
            _ => Some("picked by both".to_owned()),
        };
        let owner = self.is_earlier.then(|| "the owner's earlier answer".to_owned());
        owner.into_iter().chain(agents).collect::<Vec<_>>().join(", ")
    }
}

/// On one line, with its price and its backers.
impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.answer.decision)?;
        if !self.answer.price.is_empty() {
            write!(f, " Price: {}.", self.answer.price.trim_end_matches('.'))?;
        }
        match self.backers() {
            backers if backers.is_empty() => Ok(()),
            backers => write!(f, " ({backers})"),
        }
    }
}

fn words(text: &str) -> BTreeSet<String> {
    let each = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    each.map(str::to_lowercase).collect()
}

pub fn of(exchange: &Exchange) -> Vec<Choice> {
    let mut choices: Vec<Choice> = Vec::new();
    for seat in Seat::BOTH {
        let Some(picked) = exchange.picked(seat) else { continue };
        // A blind pick is made before the asker has written the prices.
        let offered = exchange.options().iter().find(|option| option.decision == picked.decision);
        let place = choices.iter().position(|choice| choice.says(&picked.decision));
        let place = place.unwrap_or_else(|| {
            choices.push(Choice::new(seat.key(), Arc::clone(offered.unwrap_or(picked))));
            choices.len() - 1
        });
        let choice = &mut choices[place];
        choice.picked_by.push(seat);
        if !picked.basis.is_guess() && !choice.quotes.contains(&picked.basis) {
            choice.quotes.push(picked.basis.clone());
        }
    }
    for option in exchange.options() {
        add(&mut choices, option);
    }
    for recalled in exchange.picks.iter().flatten().filter_map(|pick| pick.recalled.as_ref()) {
        let Some(kept_by) = &recalled.kept_by else { continue };
        if let Some(choice) = choices.iter_mut().find(|choice| choice.says(kept_by)) {
            choice.cite(Basis::Ruling(Arc::clone(&recalled.precedent)));
        }
    }
    choices
}

/// The choice that says what `answer` does, which is added if need be. `None` if no key is left.
pub fn add<'a>(choices: &'a mut Vec<Choice>, answer: &Arc<Answer>) -> Option<&'a mut Choice> {
    if let Some(place) = choices.iter().position(|choice| choice.says(&answer.decision)) {
        return choices.get_mut(place);
    }
    let key = OTHER_KEYS.into_iter().find(|key| choices.iter().all(|choice| choice.key != *key))?;
    choices.push(Choice::new(key, Arc::clone(answer)));
    choices.last_mut()
}
