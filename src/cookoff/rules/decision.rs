//! From what was recorded about one question to its tag: the outcome table.

use std::sync::Arc;

use super::{Reason, Tag};
use crate::base::text::list;
use crate::cookoff::record::{Cookoff, Exchange, Item, Ruled};
use crate::cookoff::{
    Answer, Certainty, Id, Mode, Question, Relation, Ruling, Seat, Stakes, Verdict,
};

#[derive(Debug, Clone, PartialEq)]
pub struct Decision {
    pub id: Id,
    pub question: Question,
    pub tag: Tag,
    pub reason: Reason,
    /// In parallel mode, the one stream that raised it.
    pub only: Option<Seat>,
    /// It stands for a whole dimension that the questions left weak.
    pub is_weak_card: bool,
    /// What picking `a` and `b` would settle.
    pub options: [Option<Arc<Answer>>; 2],
    /// What goes into the spec. `None` while it is open, and if it was dismissed.
    pub settled: Option<Answer>,
    pub easier_to_reverse: Option<Seat>,
    /// The latest follow-up, and whether its answers are still to come.
    pub follow_up: Option<(String, bool)>,
}

impl Decision {
    /// `live` says whether answers may still arrive.
    pub(super) fn of(item: &Item, cookoff: &Cookoff, live: bool) -> Self {
        let mode = cookoff.exam_of(item).map_or(Mode::Offline, |exam| exam.setup.mode);
        let answered = |exchange: &&Exchange| exchange.put && !exchange.answers.contains(&None);
        let shown = item.exchanges.iter().rfind(answered).or(item.exchanges.first());
        let options = shown.map(|exchange| exchange.answers.clone()).unwrap_or_default();
        let verdicts = shown.into_iter().flat_map(|exchange| &exchange.verdicts).flatten();
        let mut easier = verdicts.filter_map(|verdict| verdict.easier_to_reverse);
        let follow_up =
            item.exchanges.iter().enumerate().rfind(|(index, e)| *index > 0 || e.by_chef);

        let mut decision = Self {
            id: item.id,
            question: item.question.clone(),
            tag: Tag::Pending,
            reason: Reason::Waiting,
            only: item.asker.filter(|_| mode == Mode::Parallel),
            is_weak_card: cookoff.is_weak_card(item),
            options: options.map(|option| option.filter(|answer| !answer.decision.is_empty())),
            settled: None,
            easier_to_reverse: easier.next().filter(|first| easier.all(|other| other == *first)),
            follow_up: follow_up.map(|(_, e)| (e.text.clone(), e.put && e.answers.contains(&None))),
        };
        decision.reason = match item.rulings.last() {
            Some(ruled) => decision.ruled(ruled),
            None => decision.weighed(item, cookoff, mode),
        };
        if decision.reason == Reason::Waiting && !live {
            decision.reason = Reason::Unfinished;
        }
        decision.tag = decision.reason.tag(mode);
        decision
    }

    /// Whether it waits for the Chef.
    pub fn is_open(&self) -> bool {
        matches!(self.tag, Tag::NeedsMax | Tag::Conflict)
    }

    pub fn is_closed(&self) -> bool {
        !self.is_open() && self.tag != Tag::Pending
    }

    /// Whether the Chef's word stands on it.
    pub fn is_ruled(&self) -> bool {
        self.tag == Tag::Decided
            || matches!(self.reason, Reason::Defaulted | Reason::TextChanged(_))
    }

    /// The options worth showing: one, where both come to the same.
    pub fn choices(&self) -> impl Iterator<Item = (Seat, &Answer)> {
        let same_words = matches!(&self.options, [Some(a), Some(b)] if (&a.decision, a.basis.is_evidence()) == (&b.decision, b.basis.is_evidence()));
        let distinct =
            if same_words || self.reason == (Reason::GuessedAlike { adds: false }) { 1 } else { 2 };
        Seat::BOTH
            .into_iter()
            .filter_map(|seat| Some((seat, self.options[seat].as_deref()?)))
            .take(distinct)
    }

    /// The one firm option with checked evidence, if only one has any.
    pub fn recommended(&self) -> Option<Seat> {
        let options =
            Seat::BOTH.into_iter().filter_map(|seat| Some((seat, self.options[seat].as_deref()?)));
        let mut backed = options.filter(|(_, answer)| answer.basis.is_evidence());
        let only = backed.next().filter(|_| backed.next().is_none());
        only.filter(|(_, answer)| answer.is_firm()).map(|(seat, _)| seat)
    }

    /// The option to take when the Chef does not say: the one with evidence, else the one that is
    /// easier to reverse, else the first that is firm.
    pub fn fallback(&self) -> Option<(Seat, &Answer)> {
        let preferred = self.recommended().or(self.easier_to_reverse);
        self.choices().min_by_key(|(seat, answer)| (Some(*seat) != preferred, !answer.is_firm()))
    }

    /// What an option rests on, in words.
    pub fn backing(&self, seat: Seat) -> String {
        let Some(answer) = &self.options[seat] else { return String::new() };
        let mut parts = vec![match self.reason {
            Reason::TextChanged(_) => "your earlier decision".to_owned(),
            _ if answer.is_firm() => answer.basis.to_string(),
            _ => "only a fallback".to_owned(),
        }];
        if !answer.overrules.is_empty() {
            parts.push(format!("overrules line {}", list(&answer.overrules)));
        }
        parts.extend((self.recommended() == Some(seat)).then(|| "recommended".to_owned()));
        parts.join("; ")
    }

    /// What a settled decision rests on, in words.
    pub fn grounds(&self) -> Option<String> {
        let basis = &self.settled.as_ref()?.basis;
        match self.reason {
            Reason::Typed => None,
            Reason::Chose(_) | Reason::Defaulted => Some(basis.to_string()),
            _ if basis.is_evidence() => Some(basis.to_string()),
            _ => Some(basis.to_string().replacen("a guess", "two guesses", 1)),
        }
    }

    fn ruled(&mut self, Ruled { ruling, doubted }: &Ruled) -> Reason {
        let (reason, answer) = match ruling {
            Ruling::Reopened => return Reason::Reopened,
            Ruling::Chose { seat, answer } => (Reason::Chose(*seat), Some(answer.clone())),
            Ruling::Defaulted { answer, .. } => (Reason::Defaulted, Some(answer.clone())),
            Ruling::Typed { text } => (Reason::Typed, Some(sentence(text))),
            Ruling::Dismissed => (Reason::Dismissed, None),
        };
        if *doubted {
            self.options =
                [Some(Arc::new(answer.unwrap_or_else(|| sentence("It needs no decision.")))), None];
            return Reason::TextChanged(Box::new(ruling.clone()));
        }
        self.settled = answer;
        reason
    }

    fn weighed(&mut self, item: &Item, cookoff: &Cookoff, mode: Mode) -> Reason {
        if item.exchanges.iter().any(|exchange| exchange.by_chef) {
            return Reason::AskedBack;
        }
        if item.touched || item.exam.is_none() {
            return Reason::Outdated;
        }
        let Some(exchange) = item.exchanges.last() else {
            return if self.is_weak_card { Reason::StillWeak } else { Reason::Checked };
        };
        let followed_up = item.exchanges.len() > 1;
        if !exchange.put {
            return if followed_up { Reason::Vague } else { Reason::Unasked };
        }
        let [Some(a), Some(b)] = &exchange.answers else { return Reason::Waiting };
        let verdicts: Vec<&Verdict> = exchange.verdicts.iter().flatten().collect();
        let compared = verdicts.len() >= if mode == Mode::Relay { 1 } else { 2 };
        // In relay a follow-up may yet clear up a doubt.
        if let Some(doubt) = doubt([a, b]).filter(|_| compared || mode == Mode::Parallel) {
            return doubt;
        }
        if !compared {
            return Reason::Waiting;
        }

        let found = |relation| verdicts.iter().find(|verdict| verdict.relation == relation);
        let stands = |id: &Id| {
            cookoff.items.get(id).is_some_and(|other| {
                cookoff.stands(other)
                    && other.rulings.last().is_none_or(|last| last.ruling != Ruling::Dismissed)
            })
        };
        let differ = found(Relation::Different);
        if found(Relation::Unsure).is_some() {
            Reason::Vague
        } else if let Some((with, note)) = item.clashes.iter().find(|(with, _)| stands(with)) {
            Reason::Clash { with: *with, note: note.clone() }
        } else if let Some(Verdict { note, .. }) = differ {
            let unanimous = verdicts.iter().all(|verdict| verdict.relation == Relation::Different);
            (if unanimous { Reason::Differ } else { Reason::ComparisonsDisagree })(note.clone())
        } else if item.question.stakes == Stakes::High
            && !a.basis.is_evidence()
            && !b.basis.is_evidence()
        {
            Reason::GuessedAlike { adds: found(Relation::Adds).is_some() }
        } else {
            let adds = found(Relation::Adds);
            self.settled = Some(common([a, b], adds.map(|adds| adds.note.as_str())));
            match adds {
                Some(_) => Reason::SharedPart,
                None if followed_up => Reason::SameAfterFollowUp,
                None => Reason::Same,
            }
        }
    }
}

fn sentence(text: &str) -> Answer {
    Answer { decision: text.to_owned(), ..Answer::default() }
}

fn doubt(answers: [&Answer; 2]) -> Option<Reason> {
    if answers.iter().any(|answer| answer.certainty != Certainty::Firm) {
        let needs = answers.iter().find_map(|answer| answer.needs.clone());
        let must_act = answers.iter().any(|answer| answer.certainty == Certainty::OwnerMustAct);
        Some(Reason::Unsure { needs, must_act })
    } else {
        answers.iter().any(|answer| answer.decision.is_empty()).then_some(Reason::Silent)
    }
}

/// What both answers say. What only one of them adds or overrules has only one voice.
fn common([a, b]: [&Answer; 2], shared_part: Option<&str>) -> Answer {
    let backed = if b.basis.is_evidence() && !a.basis.is_evidence() { b } else { a };
    let shorter = if b.decision.len() < a.decision.len() { b } else { a };
    let model = if shared_part.is_some() { shorter } else { backed };
    Answer {
        decision: shared_part.filter(|part| !part.is_empty()).unwrap_or(&model.decision).to_owned(),
        overrules: a.overrules.iter().copied().filter(|line| b.overrules.contains(line)).collect(),
        basis: backed.basis.clone(),
        ..model.clone()
    }
}
