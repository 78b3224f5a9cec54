//! Everything recorded about one decision. It is stored, in journals and in grilled files.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::EditHistory;
use crate::cookoff::{Answer, Basis, Id, Pick, Question, Ruling, Seat, Side};
use crate::spec::{Line, Passage};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub id: Id,
    pub question: Question,
    /// `None` if only a ruling on it is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exam: Option<usize>,
    /// When its exam began.
    pub asked: Timestamp,
    /// `None` if code raised it.
    pub asker: Option<Seat>,
    /// It was asked in a later round of a relay, on what the first answers opened.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_follow_up: bool,
    pub exchanges: Vec<Exchange>,
    pub next_turn: u32,
    /// Undo takes the last one off.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rulings: Vec<Ruled>,
    /// The keys of those that were taken back, so that no merge brings one back.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub undone: Vec<String>,
    /// The sentence that was written for it, and that the spec still holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub applied: Option<String>,
    #[serde(default, skip_serializing_if = "EditHistory::is_empty")]
    pub past: EditHistory,
    /// Its text was edited after it was asked.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub touched: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub retired: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ruled {
    /// The same in every clone.
    pub key: String,
    pub ruling: Ruling,
    /// `None` for a ruling from journal 1 or stamp 1.
    pub by: Option<String>,
    /// The rulings that the Chef had before them. Any other was made elsewhere, beside this one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replaces: Vec<String>,
    pub at: Timestamp,
    /// The text has changed since, so it waits to be confirmed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub doubted: bool,
    /// The clash that the Chef saw and ruled in spite of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub despite: Option<Side>,
}

/// All that is kept of a question that an exam has retired, so that no merge brings it back.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Dropped {
    pub asked: Timestamp,
    pub id: Id,
    /// Of its words.
    pub mark: String,
}

/// Who ruled, and when.
#[derive(Debug, Clone, PartialEq)]
pub struct Signature {
    /// Empty if git knows no name.
    pub by: String,
    pub at: Timestamp,
}

/// A question or the Chef's follow-up to it, with its options and each seat's pick.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    pub turn: u32,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_chef: bool,
    /// The key of the ruling that the Chef put in doubt by asking back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doubts: Option<String>,
    /// The seat that offers the options. The other picks blind.
    pub offered_by: Seat,
    /// `None` until they are offered. Shared with each assessment that is worked out from them.
    pub options: Option<Vec<Arc<Answer>>>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reply: String,
    pub picks: [Option<Pick>; 2],
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inherited: Option<Inherited>,
}

/// An outcome from journal 1, where a model compared two answers in free words.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Inherited {
    Agreed(Answer),
    ByDefault(Answer),
    Conflict { why: String, easier_to_reverse: Option<Seat> },
    Open { why: String },
}

impl Item {
    pub fn new(id: Id, question: Question) -> Self {
        Self {
            id,
            question,
            exam: None,
            asked: Timestamp::UNIX_EPOCH,
            asker: None,
            is_follow_up: false,
            exchanges: Vec::new(),
            next_turn: 0,
            rulings: Vec::new(),
            undone: Vec::new(),
            applied: None,
            past: EditHistory::default(),
            touched: false,
            retired: false,
        }
    }

    pub fn follow_up(&mut self, exchange: Exchange) {
        self.next_turn = exchange.turn.saturating_add(1);
        self.exchanges.push(exchange);
    }

    /// Whether its exam stopped before both agents had picked.
    pub fn is_half_asked(&self) -> bool {
        self.exchanges.first().is_some_and(Exchange::is_waiting)
    }

    pub fn as_dropped(&self) -> Dropped {
        Dropped {
            id: self.id,
            mark: crate::sys::text::mark(&self.question.text),
            asked: self.asked,
        }
    }

    /// Whether the Chef has ruled on it or asked back.
    pub fn is_taken_up(&self) -> bool {
        !self.rulings.is_empty() || self.exchanges.iter().any(|exchange| exchange.by_chef)
    }

    /// Whether the spec itself says what this came to.
    pub fn is_applied(&self) -> bool {
        self.applied.is_some() && (self.rulings.is_empty() || self.ruled_sentence() == self.applied)
    }

    pub(super) fn ruled_sentence(&self) -> Option<String> {
        Some(self.rulings.last()?.ruling.answer()?.decision)
    }

    /// The rulings that differ from the last one, and that were made with no sight of it.
    pub fn rivals(&self) -> Vec<&Ruled> {
        let Some((last, earlier)) = self.rulings.split_last() else { return Vec::new() };
        let says = |ruled: &Ruled| {
            (ruled.ruling == Ruling::Reopened, ruled.ruling.answer().map(|answer| answer.decision))
        };
        let is_replaced = |ruled: &Ruled| {
            self.rulings.iter().rev().any(|other| other.replaces.contains(&ruled.key))
        };
        earlier.iter().filter(|ruled| !is_replaced(ruled) && says(ruled) != says(last)).collect()
    }

    /// Gives each line that its answers name a new number, or none if the line is gone.
    pub fn follow_answers(&mut self, follow: &mut dyn FnMut(Line) -> Option<Line>) {
        for ruled in &mut self.rulings {
            ruled.follow(follow);
        }
        for Exchange { options, picks, inherited, .. } in &mut self.exchanges {
            let picked = picks.iter_mut().flatten().filter_map(|pick| pick.answer.as_mut());
            for answer in options.iter_mut().flatten().chain(picked) {
                if !answer.overrules.is_empty() || !answer.basis.is_guess() {
                    follow_answer(Arc::make_mut(answer), follow);
                }
            }
            if let Some(Inherited::Agreed(answer) | Inherited::ByDefault(answer)) = inherited {
                follow_answer(answer, follow);
            }
        }
    }

    pub(super) fn is_latest(&self, exchange: &Exchange) -> bool {
        self.exchanges.last().is_some_and(|last| last.turn == exchange.turn)
    }

    /// The options that it was last offered with, in the order that prompts number them.
    pub fn options(&self) -> &[Arc<Answer>] {
        self.exchanges
            .iter()
            .rev()
            .find_map(|exchange| exchange.options.as_deref())
            .unwrap_or_default()
    }
}

impl Ruled {
    /// Stamp 1 and journal 1 name no ruling, so each clone must come to the same key by itself.
    pub fn unsigned(id: Id, ruling: Ruling) -> Self {
        let key = crate::sys::text::mark(&format!("{id} {}", words_of(&ruling)));
        Self {
            key,
            ruling,
            by: None,
            replaces: Vec::new(),
            at: Timestamp::UNIX_EPOCH,
            doubted: false,
            despite: None,
        }
    }

    /// The same for two rulings that say the same.
    pub(super) fn mark(&self) -> String {
        crate::sys::text::mark(words_of(&self.ruling))
    }

    pub fn signature(&self) -> Option<Signature> {
        self.by.clone().map(|by| Signature { by, at: self.at })
    }

    pub fn follow(&mut self, follow: &mut dyn FnMut(Line) -> Option<Line>) {
        match &mut self.ruling {
            Ruling::Chose { answer } | Ruling::Defaulted { answer } => {
                follow_answer(answer, follow)
            }
            Ruling::Typed { review: Some(review), .. } => {
                follow_passages(&mut review.overrules, follow)
            }
            Ruling::Typed { review: None, .. } | Ruling::Dismissed | Ruling::Reopened => {}
        }
    }
}

impl Exchange {
    pub fn new(turn: u32, text: String, offered_by: Seat) -> Self {
        Self {
            turn,
            text,
            by_chef: false,
            doubts: None,
            offered_by,
            options: None,
            reply: String::new(),
            picks: [None, None],
            inherited: None,
        }
    }

    /// Whether an agent still owes it options or a pick.
    pub fn is_waiting(&self) -> bool {
        self.inherited.is_none()
            && (self.picks.contains(&None) || self.by_chef && self.awaits_options())
    }

    pub fn awaits_options(&self) -> bool {
        self.options.is_none() && self.inherited.is_none()
    }

    pub fn awaits_pick(&self, seat: Seat) -> bool {
        self.options.is_some() && seat != self.offered_by && self.picks[seat].is_none()
    }

    pub fn options(&self) -> &[Arc<Answer>] {
        self.options.as_deref().unwrap_or_default()
    }

    pub fn picked(&self, seat: Seat) -> Option<&Arc<Answer>> {
        self.picks[seat].as_ref()?.answer.as_ref()
    }
}

fn words_of(ruling: &Ruling) -> &str {
    match ruling {
        Ruling::Chose { answer } | Ruling::Defaulted { answer } => &answer.decision,
        Ruling::Typed { text, .. } => text,
        Ruling::Dismissed => "dismissed",
        Ruling::Reopened => "reopened",
    }
}

fn follow_passages(passages: &mut Vec<Passage>, follow: &mut dyn FnMut(Line) -> Option<Line>) {
    passages.retain_mut(|passage| follow(passage.line).map(|line| passage.line = line).is_some());
}

fn follow_answer(answer: &mut Answer, follow: &mut dyn FnMut(Line) -> Option<Line>) {
    follow_passages(&mut answer.overrules, follow);
    if let Basis::Spec { line, .. } = &mut answer.basis {
        match follow(*line) {
            Some(moved) => *line = moved,
            None => {
                answer.basis = Basis::Rejected { cause: "the quoted line has been edited".into() }
            }
        }
    }
}
