//! Holds a returned sheet against the cookoff as it is now, and says what may be taken from it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::labels::inert;
use super::read::{ReturnedCard, ReturnedOption};
use super::words::{essence, is_copy};
use super::{standing, write};
use crate::cookoff::record::{Cookoff, Event};
use crate::cookoff::rules::chef::{self, Move};
use crate::cookoff::rules::{Assessment, Choice, Decision};
use crate::cookoff::{Id, Ruling};
use crate::sys::Result;
use crate::sys::text::{one_line, pattern};

#[derive(Debug, Default)]
pub struct Taking {
    /// One for each card, in the sheet's order.
    pub findings: Vec<Judgement>,
    pub events: Vec<Event>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Judgement {
    pub id: Id,
    pub outcome: Outcome,
    /// Each thing that was ticked or written on it.
    pub said: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    Taken,
    /// It is settled just so.
    Already,
    Blank {
        has_boxes: bool,
    },
    Refused(Objection),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Objection {
    OtherSpec(String),
    CutShort,
    Gone,
    QuestionChanged,
    OptionsChanged,
    SettledOtherwise,
    OpenedAgain,
    SeveralAnswers,
    StrayWords,
}

/// One thing that the reader did on a card.
#[derive(Clone, Copy)]
enum Response<'a> {
    Tick(&'a ReturnedOption),
    Dismissal,
    Written(&'a str),
    Remark(&'a str),
}

pub fn judge(cookoff: &Cookoff, assessment: &Assessment, sheet: &[ReturnedCard]) -> Result<Taking> {
    let judge = Judge { cookoff, assessment };
    let mut taking = Taking::default();
    let mut plain = Vec::new();
    for copies in by_card(sheet) {
        let (finding, chosen) = judge.card(&copies);
        taking.findings.push(finding);
        // Each is worked out on the state that the reader saw, so none is "in spite of" another.
        match chosen.map(|chosen| chef::event(cookoff, assessment, chosen)).transpose()? {
            Some(Event::Ruled { rulings, despite: None, .. }) => plain.extend(rulings),
            other => taking.events.extend(other),
        }
    }
    if !plain.is_empty() {
        taking.events.push(Event::Ruled { rulings: plain, despite: None, by: Some(String::new()) });
    }
    Ok(taking)
}

/// A reply often has the original below it, and may hold the sheets of several specs.
fn by_card(sheet: &[ReturnedCard]) -> Vec<Vec<&ReturnedCard>> {
    let mut places = BTreeMap::new();
    let mut cards: Vec<Vec<_>> = Vec::new();
    for copy in sheet {
        let place =
            *places.entry((copy.id, copy.spec.as_deref().map(essence))).or_insert(cards.len());
        cards.resize_with(cards.len().max(place + 1), Vec::new);
        cards[place].push(copy);
    }
    cards
}

fn replies(copy: &ReturnedCard) -> impl Iterator<Item = Response<'_>> {
    // All that is left of this card is its heading, such as "Question Q3: b, please" in a mail.
    let heading = copy.spec.is_none().then_some(Response::Remark(&copy.question));
    let ticks = copy.options.iter().filter(|option| option.is_ticked).map(Response::Tick);
    ticks
        .chain(copy.is_dismissed.then_some(Response::Dismissal))
        .chain((!copy.written.is_empty()).then_some(Response::Written(&copy.written)))
        .chain(copy.remarks.iter().map(|words| Response::Remark(words)))
        .chain(heading.filter(|_| !copy.question.is_empty()))
}

impl Response<'_> {
    fn words(self) -> String {
        match self {
            Self::Tick(option) => {
                format!("option {}, {}", option.key, shown(option.text.trim_start_matches('*')))
            }
            Self::Dismissal => "no decision needed".into(),
            Self::Written(words) => words.into(),
            Self::Remark(words) => shown(words),
        }
    }

    fn is_same(self, other: Self) -> bool {
        match (self, other) {
            (Self::Tick(one), Self::Tick(other)) => {
                one.key == other.key && essence(&one.text) == essence(&other.text)
            }
            (Self::Dismissal, Self::Dismissal) => true,
            (Self::Written(one), Self::Written(other))
            | (Self::Remark(one), Self::Remark(other)) => is_same_answer(one, other),
            (Self::Tick(_) | Self::Dismissal | Self::Written(_) | Self::Remark(_), _) => false,
        }
    }
}

/// In an answer, unlike on the rest of a sheet, `>` is no quoting.
fn is_same_answer(one: &str, other: &str) -> bool {
    essence(&one.replace('>', "›")) == essence(&other.replace('>', "›"))
}

fn shown(text: &str) -> String {
    let lines = text.lines().map(|line| line.trim_start_matches(['>', ' ']));
    one_line(&lines.collect::<Vec<_>>().join(" "))
}

struct Judge<'a> {
    cookoff: &'a Cookoff,
    assessment: &'a Assessment,
}

impl Judge<'_> {
    fn card(&self, copies: &[&ReturnedCard]) -> (Judgement, Option<Move>) {
        /// Enough to show what went wrong.
        const MOST_SHOWN: usize = 8;
        let mut given: Vec<(&ReturnedCard, Response<'_>)> = Vec::new();
        for (copy, reply) in
            copies.iter().flat_map(|copy| replies(copy).map(|reply| (*copy, reply)))
        {
            if given.len() < MOST_SHOWN && !given.iter().any(|(_, known)| known.is_same(reply)) {
                given.push((copy, reply));
            }
        }
        let first = copies[0];
        let path = self.cookoff.spec_path.to_string_lossy();
        let has_remark = given.iter().any(|(_, reply)| matches!(reply, Response::Remark(_)));
        let verdict = match (&first.spec, &given[..]) {
            (Some(spec), _) if !is_copy(spec, &path) => Err(Objection::OtherSpec(shown(spec))),
            (_, []) => self.blank(copies).map(|outcome| (outcome, None)),
            (None, _) => Err(Objection::CutShort),
            (_, [(copy, reply)]) => self.answer(copy, *reply),
            _ if has_remark => Err(Objection::StrayWords),
            _ => Err(Objection::SeveralAnswers),
        };
        let (outcome, chosen) = verdict.unwrap_or_else(|refusal| (Outcome::Refused(refusal), None));
        let said = given.iter().map(|(_, reply)| reply.words()).collect();
        (Judgement { id: first.id, outcome, said }, chosen)
    }

    /// What looks blank may have been answered by editing its words.
    fn blank(&self, copies: &[&ReturnedCard]) -> Result<Outcome, Objection> {
        for copy in copies {
            match self.assessment.get(copy.id).filter(|card| card.is_open()) {
                Some(card) if !is_copy(&copy.question, &card.question.text) => {
                    return Err(Objection::QuestionChanged);
                }
                Some(card) if !self.has_options_of(copy, card) => {
                    return Err(Objection::OptionsChanged);
                }
                _ => {}
            }
        }
        Ok(Outcome::Blank { has_boxes: copies.iter().all(|copy| copy.has_boxes) })
    }

    fn answer(
        &self,
        copy: &ReturnedCard,
        reply: Response<'_>,
    ) -> Result<(Outcome, Option<Move>), Objection> {
        // Without its last line, a written answer would run on into the signature.
        if copy.question.is_empty() || matches!(reply, Response::Written(_)) && !copy.has_end {
            return Err(Objection::CutShort);
        }
        let card = self.assessment.get(copy.id).ok_or(Objection::Gone)?;
        if !is_copy(&copy.question, &card.question.text) {
            return Err(Objection::QuestionChanged);
        }
        if card.is_closed() && self.is_settled_so(card, copy, reply) {
            return Ok((Outcome::Already, None));
        }
        let standing = essence(&inert(&standing::sentence(card)));
        if standing::must_be_seen(card) && !essence(&copy.standing).starts_with(&standing) {
            return Err(if card.is_closed() {
                Objection::SettledOtherwise
            } else {
                Objection::OpenedAgain
            });
        }
        if !self.has_options_of(copy, card) {
            return Err(Objection::OptionsChanged);
        }
        let chosen = match reply {
            Response::Tick(option) => {
                Move::Pick(card.id, choice_of(card, option).ok_or(Objection::OptionsChanged)?.key)
            }
            Response::Dismissal => Move::Dismiss(card.id),
            Response::Written(words)
                if self.names_option(card, words) && !has_keys_of(copy, card) =>
            {
                return Err(Objection::OptionsChanged);
            }
            Response::Written(words) => Move::Answer(card.id, words.into()),
            Response::Remark(_) => return Err(Objection::StrayWords),
        };
        Ok((Outcome::Taken, Some(chosen)))
    }

    fn is_settled_so(&self, card: &Decision, copy: &ReturnedCard, reply: Response<'_>) -> bool {
        match reply {
            Response::Tick(option) => match choice_of(card, option) {
                Some(choice) => card.is_taken(choice),
                None => is_copy(&option.text, standing::settled_as(card)),
            },
            Response::Dismissal => card.ruling == Some(Ruling::Dismissed),
            Response::Written(words) => match (&card.ruling, self.ruling(card, words)) {
                (Some(Ruling::Typed { text, .. }), _) if is_same_answer(text, words) => true,
                (_, Some(Ruling::Chose { answer })) => {
                    has_keys_of(copy, card) && answer.decision == standing::settled_as(card)
                }
                _ => is_same_answer(words, standing::settled_as(card)),
            },
            Response::Remark(_) => false,
        }
    }

    fn has_options_of(&self, copy: &ReturnedCard, card: &Decision) -> bool {
        let is_shown = |choice: &Choice| copy.options.iter().any(|option| says(option, choice));
        let price = |choice| lasting(&inert(&write::price(&self.cookoff.spec, choice)));
        let is_offered = |option: &ReturnedOption| {
            choice_of(card, option).is_some_and(|choice| price(choice) == lasting(&option.price))
        };
        card.choices.iter().all(is_shown) && copy.options.iter().all(is_offered)
    }

    /// Such as "b, but 300 rows".
    fn names_option(&self, card: &Decision, words: &str) -> bool {
        !matches!(self.ruling(card, words), Some(Ruling::Typed { expanded: None, .. }))
    }

    fn ruling(&self, card: &Decision, words: &str) -> Option<Ruling> {
        let event = chef::event(self.cookoff, self.assessment, Move::Answer(card.id, words.into()));
        let Ok(Event::Ruled { mut rulings, .. }) = event else { return None };
        rulings.pop().map(|(_, ruling)| ruling)
    }
}

fn says(option: &ReturnedOption, choice: &Choice) -> bool {
    is_copy(&option.text, &choice.answer.decision)
}

/// By its words. The key only tells apart two options that differ in nothing but markup.
fn choice_of<'a>(card: &'a Decision, option: &ReturnedOption) -> Option<&'a Choice> {
    let alike = card.choices.iter().filter(|choice| says(option, choice));
    alike.min_by_key(|choice| choice.key != option.key)
}

/// A price without the sentences that come and go as other cards are settled.
fn lasting(price: &str) -> String {
    static PASSING: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"itwouldreopenq[0-9]+\.|thiswastheearlieranswer\."));
    essence(&PASSING.replace_all(&essence(price), ""))
}

fn has_keys_of(copy: &ReturnedCard, card: &Decision) -> bool {
    let has_key = |option: &ReturnedOption| {
        choice_of(card, option).is_some_and(|choice| choice.key == option.key)
    };
    copy.options.iter().all(has_key)
}
