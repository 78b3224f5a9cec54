//! Turns a reply into findings: numbers become sentences, and every quote is checked.
//!
//! Each question that a call was given gets a pick, a silent one if the agent gave none.

use std::sync::Arc;

use super::evidence::QuoteChecker;
use super::replies::{
    Asked, Citation, RawClash, RawOffer, RawOption, RawPick, RawRecalled, RawSide, RawTwin,
    Reviews, Sealed,
};
use crate::cookoff::memory::Memory;
use crate::cookoff::record::{Cookoff, Findings, Offer, Posed, Slot};
use crate::cookoff::rules::{Assessment, precedents, questions};
use crate::cookoff::{
    Answer, Basis, ByDimension, Clash, Erratum, Id, Need, Pick, Question, Recalled, Review, Score,
    Scores, Side, Twin,
};
use crate::spec::Passage;
use crate::sys::text::one_line;

pub struct ReplyReader<'a> {
    pub cookoff: &'a Cookoff,
    pub quotes: QuoteChecker<'a>,
    /// What the call was shown.
    pub memory: Option<&'a Memory>,
}

impl ReplyReader<'_> {
    pub fn picks(&self, slots: &[Slot], given: &[RawPick]) -> Vec<(Slot, Pick)> {
        let pick = |slot: Slot| {
            let raw = only(given, |raw| raw.id == slot.id)?;
            let options = self.cookoff.exchange(slot)?.options();
            let own = raw.own.as_ref().map(|own| self.option(own));
            let offered = raw.option.and_then(|number| nth(options, number));
            let answer = own
                .filter(|own| !own.decision.is_empty())
                .or(offered.map(|option| Answer::saying(&option.decision)));
            let wording = |number: Option<usize>| match number {
                Some(number) => nth(options, number).map(|option| option.decision.clone()),
                // No option keeps the ruling, so it has written one that does.
                None => raw.own.as_ref().map(|own| one_line(&own.decision)),
            };
            let pick = self.pick(answer, raw.needs.as_ref(), raw.quote.as_ref());
            Some(Pick {
                stakes: Some(raw.stakes),
                twin: raw.twin.as_ref().and_then(|twin| self.twin(options, twin)),
                ..self.citing(pick, raw.ruling.as_ref(), wording)
            })
        };
        slots.iter().map(|slot| (*slot, pick(*slot).unwrap_or_default())).collect()
    }

    /// The asker's prices and pick. `listed` are the options in the order that it numbers them.
    pub fn sealed(&self, posed: &Posed, listed: &[String], given: &[Sealed]) -> (Offer, Pick) {
        let raw = only(given, |raw| raw.n == posed.number);
        let listed: Vec<_> = listed.iter().map(|option| one_line(option)).collect();
        let in_full = |decision: &String| {
            let place = listed.iter().position(|option| option == decision);
            let Some((raw, place)) = raw.zip(place) else { return Answer::saying(decision) };
            let own = raw.overrules.iter().filter(|overruling| overruling.option == place + 1);
            self.option(&RawOption {
                decision: decision.clone(),
                price: raw.prices.get(place).cloned().unwrap_or_default(),
                overrules: own
                    .map(|own| Passage { line: own.line, words: own.words.clone() })
                    .collect(),
            })
        };
        let options = posed.options.iter().flatten().map(in_full).collect();
        let pick = raw.map(|raw| {
            let picked = nth(&listed, raw.option).filter(|option| !option.is_empty());
            let pick =
                self.pick(picked.map(Answer::saying), raw.needs.as_ref(), raw.quote.as_ref());
            self.citing(pick, raw.ruling.as_ref(), |number| nth(&listed, number?).cloned())
        });
        (Offer { options, reply: String::new() }, pick.unwrap_or_default())
    }

    pub fn offer(&self, slot: Slot, given: &[RawOffer]) -> (Offer, Pick) {
        let offered = only(given, |raw| raw.id == slot.id).filter(|raw| !raw.options.is_empty());
        let Some(raw) = offered else {
            let options =
                self.options_of(slot.id).iter().map(|option| (**option).clone()).collect();
            return (Offer { options, reply: String::new() }, Pick::default());
        };
        let listed: Vec<_> = raw.options.iter().map(|option| self.option(option)).collect();
        let wordings: Vec<_> = listed.iter().map(|option| option.decision.clone()).collect();
        let in_full = |decision: String| listed.iter().find(|option| option.decision == decision);
        let options =
            questions::shuffled(&slot.id.to_string(), &wordings).into_iter().filter_map(in_full);
        let picked = nth(&wordings, raw.option).filter(|option| !option.is_empty());
        let pick = self.pick(picked.map(Answer::saying), raw.needs.as_ref(), raw.quote.as_ref());
        (
            Offer { options: options.cloned().collect(), reply: one_line(&raw.reply) },
            self.citing(pick, raw.ruling.as_ref(), |number| nth(&wordings, number?).cloned()),
        )
    }

    /// `typed` are the answers that the call was given, and `assessment` the state that it saw.
    pub fn reviews(
        &self,
        typed: &[(Id, String)],
        reply: &Reviews,
        assessment: &Assessment,
    ) -> Findings {
        let mut findings = Findings::default();
        let mut answers = Vec::new();
        for (id, text) in typed {
            let review = only(&reply.answers, |raw| raw.id == *id).map(|raw| Review {
                sentence: raw.sentence.as_deref().map(one_line).filter(|text| !text.is_empty()),
                unclear: raw.unclear,
                overrules: self.passages(&raw.overrules),
            });
            let review = review.unwrap_or_default();
            answers.extend(review.sentence.clone().map(|sentence| (*id, sentence)));
            findings.reviews.push((*id, text.clone(), review));
        }
        Findings { clashes: self.clashes(&reply.clashes, &answers, assessment), ..findings }
    }

    /// A side with no option is that question's answer: one of `answers`, or else the assessment's.
    pub fn clashes(
        &self,
        given: &[RawClash],
        answers: &[(Id, String)],
        assessment: &Assessment,
    ) -> Vec<Clash> {
        let side = |RawSide { id, option }: &RawSide| {
            let offered = option.and_then(|number| nth(self.options_of(*id), number));
            let in_reply = answers.iter().find(|(answered, _)| answered == id);
            let decision = offered
                .map(|option| option.decision.clone())
                .or(in_reply.map(|(_, text)| text.clone()))
                .or_else(|| Some(assessment.get(*id)?.standing_answer()?.decision))?;
            Some(Side { id: *id, decision: Some(decision) })
        };
        let clash = |raw: &RawClash| {
            Some(Clash {
                sides: [side(&raw.first)?, side(&raw.second)?],
                note: one_line(&raw.note),
            })
        };
        given.iter().filter_map(clash).collect()
    }

    /// One whose words are not there keeps its fix, which may still tell the owner something.
    pub fn errata(&self, given: &[Erratum]) -> Vec<Erratum> {
        let spec = &self.cookoff.spec;
        let erratum = |Erratum { line, words, fix }: &Erratum| {
            let found = spec.verify(&Passage { line: *line, words: words.clone() });
            let Passage { line, words } =
                found.unwrap_or(Passage { line: *line, words: String::new() });
            Erratum { line, words, fix: one_line(fix) }
        };
        let errata = given.iter().map(erratum);
        errata.filter(|erratum| spec.has_line(erratum.line) && !erratum.fix.is_empty()).collect()
    }

    fn pick(&self, answer: Option<Answer>, need: Option<&Need>, quote: Option<&Citation>) -> Pick {
        let backed = |answer| Arc::new(Answer { basis: self.quotes.check(quote), ..answer });
        Pick {
            answer: answer.map(backed),
            need: need.map(|need| Need { what: one_line(&need.what), blocks: need.blocks }),
            ..Pick::default()
        }
    }

    /// The agent only names a ruling by its number. Code copies the words, so they are the Chef's.
    fn citing(
        &self,
        mut pick: Pick,
        cited: Option<&RawRecalled>,
        wording: impl Fn(Option<usize>) -> Option<String>,
    ) -> Pick {
        let Some(RawRecalled { entry, option, against }) = cited else { return pick };
        if let Some(precedent) = self.memory.and_then(|memory| memory.get(*entry)) {
            let kept_by = wording(*option);
            let precedent = Arc::new(precedents::as_cited(precedent, kept_by.as_deref()));
            pick.recalled = Some(Recalled { precedent, kept_by, is_opposed: *against });
        } else if let Some(answer) = pick.answer.as_mut().filter(|answer| answer.basis.is_guess()) {
            let cause = "there is no such earlier ruling".into();
            Arc::make_mut(answer).basis = Basis::Rejected { cause };
        }
        pick
    }

    fn option(&self, RawOption { decision, price, overrules }: &RawOption) -> Answer {
        let overrules = self.passages(overrules);
        Answer { price: one_line(price), overrules, ..Answer::saying(one_line(decision)) }
    }

    fn passages(&self, claimed: &[Passage]) -> Vec<Passage> {
        let mut found: Vec<_> =
            claimed.iter().filter_map(|one| self.cookoff.spec.verify(one)).collect();
        found.dedup();
        found
    }

    fn twin(&self, options: &[Arc<Answer>], RawTwin { id, same }: &RawTwin) -> Option<Twin> {
        // An earlier ruling must not stand in for a question that the Chef has not seen.
        self.cookoff.items.get(id).filter(|item| self.cookoff.is_new(item))?;
        let theirs = Some(self.options_of(*id)).filter(|options| !options.is_empty())?;
        let pair = |(ours, number): (&Arc<Answer>, &Option<usize>)| {
            Some([ours.decision.clone(), nth(theirs, (*number)?)?.decision.clone()])
        };
        Some(Twin { id: *id, same: options.iter().zip(same).filter_map(pair).collect() })
    }

    fn options_of(&self, id: Id) -> &[Arc<Answer>] {
        self.cookoff.items.get(&id).map_or(&[], |item| item.options())
    }
}

pub fn question(asked: &Asked) -> (Question, Vec<String>) {
    let Asked { kind, dimension, lines, text, options, stakes } = asked.clone();
    (Question { kind, dimension, stakes, lines, text }, options)
}

pub fn scores(given: &Scores) -> Scores {
    ByDimension::from_fn(|dimension| Score {
        gap: one_line(&given[dimension].gap),
        ..given[dimension]
    })
}

/// The sentence of each pick, by its question.
pub fn answers_of(picks: &[(Slot, Pick)]) -> Vec<(Id, String)> {
    let answer =
        |(slot, pick): &(Slot, Pick)| Some((slot.id, pick.answer.as_ref()?.decision.clone()));
    picks.iter().filter_map(answer).collect()
}

/// Two entries under one number may be meant for different questions, so neither counts.
fn only<T>(given: &[T], is_it: impl Fn(&T) -> bool) -> Option<&T> {
    let mut found = given.iter().filter(|entry| is_it(entry));
    found.next().filter(|_| found.next().is_none())
}

/// Counted from 1.
fn nth<T>(options: &[T], number: usize) -> Option<&T> {
    options.get(number.checked_sub(1)?)
}
