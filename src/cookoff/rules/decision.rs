//! One question as its readers see it: its tag, its choices and what settles it.

use std::sync::Arc;

use super::{Choice, Reason, Tag, choices, outcome, precedents};
use crate::cookoff::record::{Cookoff, Exchange, Inherited, Item, Ruled, Signature};
use crate::cookoff::{Answer, Id, Kind, Mode, Need, Precedent, Question, Ruling, Seat, Stakes};
use crate::spec::Spec;

#[derive(Debug, Clone, PartialEq)]
pub struct Decision {
    pub id: Id,
    /// With the higher of the two agents' stakes.
    pub question: Question,
    pub tag: Tag,
    pub reason: Reason,
    /// In parallel mode, the one agent that raised it.
    pub only: Option<Seat>,
    /// The other agent's wording of the same question.
    pub also_asked: Vec<String>,
    /// It stands for a whole dimension that the questions left weak.
    pub is_weak_card: bool,
    pub choices: Vec<Choice>,
    /// What each agent says that only the owner can supply.
    pub needs: [Option<Need>; 2],
    /// The ruling on another spec that this one goes against.
    pub against: Option<Arc<Precedent>>,
    /// What goes into the spec. `None` while it is open, and if it was dismissed.
    pub settled: Option<Answer>,
    /// The Chef's word on it, also where that waits to be confirmed.
    pub ruling: Option<Ruling>,
    /// Who made the last ruling on it, and when.
    pub ruled: Option<Signature>,
    /// The spec itself now says what it came to.
    pub is_applied: bool,
    /// The agents settled it between them, whatever the Chef has done with it since.
    pub is_agents_own: bool,
    /// One agent's pick is still sealed, because the other has not picked.
    pub is_sealed: bool,
    /// An agent gave no answer, and none has come since.
    pub is_unanswered: bool,
    pub follow_up: Option<FollowUp>,
    easier_to_reverse: Option<Seat>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct FollowUp {
    pub text: String,
    pub reply: String,
    pub is_waiting: bool,
}

impl Decision {
    /// `live` says whether picks may still arrive.
    pub(super) fn of(item: &Item, cookoff: &Cookoff, live: bool) -> Self {
        let mode = cookoff.exam_of(item).map_or(Mode::Offline, |exam| exam.setup.mode);
        let is_whole =
            |exchange: &&Exchange| !exchange.is_waiting() && !exchange.picks.contains(&None);
        let shown = item.exchanges.iter().rfind(is_whole).or(item.exchanges.first());
        let latest = item.exchanges.last();
        let is_weak_card = cookoff.is_weak_card(item);
        let reason = match latest.map(|exchange| outcome::of(item, exchange)) {
            Some(Reason::Waiting) if !live => Reason::Unfinished,
            Some(reason) => reason,
            None if item.touched || item.exam.is_none() => Reason::Outdated,
            None if is_weak_card => Reason::StillWeak,
            None => Reason::Checked,
        };
        let follow_up = latest.filter(|latest| latest.by_chef || item.exchanges.len() > 1);
        let inherited = latest.and_then(|latest| latest.inherited.as_ref());

        let mut decision = Self {
            id: item.id,
            question: Question {
                stakes: outcome::stakes(item),
                kind: outcome::kind(item),
                ..item.question.clone()
            },
            tag: reason.tag(mode),
            reason,
            only: item.asker.filter(|_| mode == Mode::Parallel),
            also_asked: Vec::new(),
            is_weak_card,
            choices: shown.map(choices::of).unwrap_or_default(),
            needs: Seat::BOTH.map(|seat| shown?.picks[seat].as_ref()?.need.clone()),
            against: precedents::opposed(item).cloned(),
            settled: None,
            ruling: None,
            ruled: item.rulings.last().and_then(Ruled::signature),
            is_applied: false,
            is_agents_own: false,
            is_sealed: shown.is_some_and(Exchange::is_waiting),
            is_unanswered: shown.is_some_and(outcome::is_unanswered),
            follow_up: follow_up.map(|exchange| FollowUp {
                text: exchange.text.clone(),
                reply: exchange.reply.clone(),
                is_waiting: exchange.is_waiting(),
            }),
            easier_to_reverse: match inherited {
                Some(Inherited::Conflict { easier_to_reverse, .. }) => *easier_to_reverse,
                _ => None,
            },
        };
        if decision.is_closed() {
            decision.is_agents_own = true;
            decision.settled = match inherited {
                Some(Inherited::Agreed(answer) | Inherited::ByDefault(answer)) => {
                    Some(answer.clone())
                }
                _ => decision.agreed().map(Choice::to_answer),
            };
        }
        if let Some(ruled) = item.rulings.last() {
            let agents_reason = decision.reason.clone();
            decision.take_ruling(ruled, mode);
            if let rivals @ [_, ..] = &item.rivals()[..] {
                decision.contest(ruled, rivals);
            } else if latest.is_some_and(|latest| latest.doubts.as_ref() == Some(&ruled.key)) {
                decision.reopen(agents_reason);
            } else if ruled.ruling.is_unclear() && decision.is_closed() {
                decision.reopen(Reason::Unclear);
            }
        }
        let is_written = |it: &&mut Answer| item.applied.as_ref() == Some(&it.decision);
        if let Some(settled) = decision.settled.as_mut().filter(is_written) {
            decision.is_applied = true;
            settled.overrules.clear();
        }
        decision
    }

    /// Whether it waits for the Chef.
    pub fn is_open(&self) -> bool {
        matches!(self.tag, Tag::NeedsMax | Tag::Conflict)
    }

    pub fn is_closed(&self) -> bool {
        !self.is_open() && self.tag != Tag::Pending
    }

    /// Whether the spec cannot be ready while this is open, whatever its score.
    pub fn holds_gate(&self) -> bool {
        self.is_open()
            && (self.question.stakes == Stakes::High
                || self.question.kind == Kind::Contradiction
                || self.is_unanswered
                || matches!(
                    self.reason,
                    Reason::Unclear | Reason::Clash { .. } | Reason::RuledTwoWays(_)
                ))
    }

    pub fn choice(&self, key: char) -> Option<&Choice> {
        self.choices.iter().find(|choice| choice.has_key(key))
    }

    pub fn pick_of(&self, seat: Seat) -> Option<&Choice> {
        self.choice(seat.key())
    }

    /// The option that both agents picked.
    pub fn agreed(&self) -> Option<&Choice> {
        self.choices.iter().find(|choice| choice.picked_by.len() == 2)
    }

    /// What Enter confirms. A clash, or setting a ruling aside, has to be looked at and chosen.
    pub fn to_confirm(&self) -> Option<&Choice> {
        match self.reason {
            Reason::TextChanged => self.choices.iter().find(|choice| choice.is_earlier),
            Reason::Clash { .. }
            | Reason::RuledTwoWays(_)
            | Reason::TwinsDiffer
            | Reason::AskedBack
            | Reason::Unclear => None,
            _ => self.agreed().filter(|agreed| {
                self.is_open() && (self.against.is_none() || agreed.keeps_a_ruling())
            }),
        }
    }

    /// What it comes to as things stand, also where that waits for the Chef to confirm it.
    pub fn standing_answer(&self) -> Option<Answer> {
        let ruled = || self.ruling.as_ref()?.answer();
        self.settled.clone().or_else(ruled).or_else(|| self.agreed().map(Choice::to_answer))
    }

    /// Whether each key takes the same option on both.
    pub fn has_options_of(&self, other: &Self) -> bool {
        fn keyed(card: &Decision) -> impl Iterator<Item = (String, &String)> {
            card.choices.iter().map(|choice| (choice.keys(), &choice.answer.decision))
        }
        keyed(self).eq(keyed(other))
    }

    pub fn is_taken(&self, choice: &Choice) -> bool {
        self.settled.as_ref().is_some_and(|settled| choice.says(&settled.decision))
    }

    /// The need that matters most.
    pub fn need(&self) -> Option<&Need> {
        self.needs.iter().flatten().min_by_key(|need| !need.blocks)
    }

    /// Why it stands as it does, with what an agent needs from the owner.
    pub fn why(&self) -> String {
        let reason = match self.against.as_ref().filter(|_| self.is_open()) {
            Some(earlier) => {
                format!("{} An earlier ruling is at stake. {}", self.reason, earlier.in_full())
            }
            None => self.reason.to_string(),
        };
        match self.need().map(Need::to_string) {
            Some(need) if self.is_open() && !self.reason.answers_need() => {
                format!("{reason} {need}")
            }
            _ => reason,
        }
    }

    /// What the owner must do before anything that rests on this card can be built.
    pub fn blocker(&self) -> Option<&Need> {
        self.need().filter(|need| need.blocks && self.is_open())
    }

    /// The option that both picked, or else the only one with checked evidence.
    pub fn recommended(&self) -> Option<&Choice> {
        let mut backed = self.choices.iter().filter(|choice| choice.evidence().is_some());
        self.agreed().or(backed.next().filter(|_| backed.next().is_none()))
    }

    /// The option to take when the Chef does not say, and why.
    pub fn fallback(&self) -> Option<(&Choice, &'static str)> {
        let is_firm =
            |choice: &Choice| choice.picked_by.iter().any(|seat| self.needs[*seat].is_none());
        let ranked = self.choices.iter().filter_map(|choice| {
            let (rank, why) = if choice.is_earlier {
                (0, "the owner decided so earlier")
            } else if choice.picked_by.len() == 2 {
                (1, "both agents picked it")
            } else if choice.keeps_a_ruling() {
                (1, "an earlier ruling speaks for it")
            } else if self.recommended() == Some(choice) {
                (2, "only it has a quote behind it")
            } else if self.easier_to_reverse.is_some_and(|seat| choice.has_key(seat.key())) {
                (3, "it is easier to reverse")
            } else if is_firm(choice) && self.need().is_some() {
                (4, "its agent did not need the owner's word")
            } else if is_firm(choice) {
                (4, "it is the first agent's pick, and nothing favours another")
            } else if !choice.picked_by.is_empty() {
                (5, "one agent thought it the safest until the owner says")
            } else {
                return None;
            };
            Some((!choice.clashes_with.is_empty(), rank, choice, why))
        });
        let best = ranked.min_by_key(|(clashes, rank, ..)| (*clashes, *rank));
        best.map(|(_, _, choice, why)| (choice, why))
    }

    /// The Chef's own words, where the settled sentence is an agent's wording of them.
    pub fn typed_words(&self) -> Option<&str> {
        let Some(Ruling::Typed { text, review, .. }) = &self.ruling else { return None };
        let is_reworded =
            review.as_ref()?.sentence.as_ref().is_some_and(|sentence| sentence != text);
        (is_reworded && self.settled.is_some()).then_some(text)
    }

    /// What a settled decision rests on, in words.
    pub fn grounds(&self, spec: &Spec) -> Option<String> {
        let basis = &self.settled.as_ref()?.basis;
        match self.typed_words() {
            Some(words) => Some(format!("the owner wrote “{words}”")),
            None => basis.is_evidence().then(|| basis.in_words(spec)),
        }
    }

    /// Makes it a card again. A ruling on it stays among the choices.
    pub(super) fn reopen(&mut self, reason: Reason) {
        self.tag = reason.tag(Mode::Parallel);
        self.reason = reason;
        let Some(settled) = self.settled.take() else { return };
        if let Some(choice) = choices::add(&mut self.choices, &Arc::new(settled)) {
            choice.is_earlier = self.ruling.is_some();
        }
    }

    /// Two clones or branches settled it in different ways, and each way is a choice.
    fn contest(&mut self, last: &Ruled, rivals: &[&Ruled]) {
        let (mut ways, mut named) = (Vec::new(), Vec::new());
        for ruled in rivals.iter().copied().chain([last]) {
            let name = ruled.by.as_deref().filter(|by| !by.is_empty()).unwrap_or("someone");
            let elsewhere = if named.contains(&name) { "on another branch " } else { "" };
            let who = format!("{elsewhere}{name}");
            named.push(name);
            let added = ruled.ruling.answer().and_then(|answer| {
                choices::add(&mut self.choices, &Arc::new(answer)).map(|choice| choice.keys())
            });
            ways.push(match (added, &ruled.ruling) {
                (Some(key), _) => format!("{who} took {key}"),
                (None, Ruling::Reopened) => format!("{who} reopened it"),
                (None, Ruling::Dismissed) => format!("{who} dismissed it"),
                (None, _) => format!("{who} gave another answer"),
            });
        }
        (self.settled, self.ruling) = (None, None);
        self.reopen(Reason::RuledTwoWays(ways.join(", and ")));
    }

    fn take_ruling(&mut self, Ruled { ruling, doubted, .. }: &Ruled, mode: Mode) {
        self.settled = ruling.answer();
        self.ruling = Some(ruling.clone()).filter(|ruling| *ruling != Ruling::Reopened);
        self.reason = match ruling {
            Ruling::Reopened => Reason::Reopened,
            _ if *doubted => Reason::TextChanged,
            Ruling::Chose { .. } => Reason::Chose,
            Ruling::Defaulted { .. } => Reason::Defaulted,
            Ruling::Typed { .. } => Reason::Typed,
            Ruling::Dismissed => Reason::Dismissed,
        };
        self.tag = self.reason.tag(mode);
        if self.reason == Reason::TextChanged {
            // The agents' picks were about the earlier text, so `a` is free to confirm the ruling.
            let earlier =
                self.settled.take().unwrap_or_else(|| Answer::saying("It needs no decision."));
            let first =
                Choice { is_earlier: true, ..Choice::new(Seat::A.key(), Arc::new(earlier)) };
            for option in std::mem::replace(&mut self.choices, vec![first]) {
                choices::add(&mut self.choices, &option.answer);
            }
            self.needs = [None, None];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cookoff::Basis;
    use crate::cookoff::record::Replay;

    /// An open card of low stakes, on which each agent picked an option of its own.
    fn conflict() -> Decision {
        let mut replay = Replay::default();
        for line in include_str!("../../../tests/fixtures/journals/v2.jsonl").lines() {
            replay.read(line.as_bytes()).unwrap();
        }
        let mut card = Decision::of(replay.state.standing().next().unwrap(), &replay.state, false);
        card.reopen(Reason::Reopened);
        card.question = Question { stakes: Stakes::Low, kind: Kind::Missing, ..card.question };
        card.needs = [None, None];
        let pick = |seat: Seat| Choice {
            picked_by: vec![seat],
            ..Choice::new(seat.key(), Arc::new(Answer::saying(seat.name())))
        };
        Decision { choices: Seat::BOTH.map(pick).into(), is_unanswered: false, ..card }
    }

    #[test]
    fn only_a_grave_card_holds_the_gate() {
        let mut card = conflict();
        assert!(card.is_open() && !card.holds_gate());
        card.question.kind = Kind::Contradiction;
        assert!(card.holds_gate());
    }

    #[test]
    fn the_fallback_is_the_first_pick_unless_a_quote_or_the_owner_favours_another() {
        let taken = |card: &Decision| card.fallback().unwrap().0.keys();
        let mut card = conflict();
        assert_eq!(taken(&card), "a");
        card.choices[1].quotes.push(Basis::Spec { line: 1, quote: "Export".into() });
        assert_eq!(taken(&card), "b");
        card.choices[0].is_earlier = true;
        assert_eq!(taken(&card), "a");
    }
}
