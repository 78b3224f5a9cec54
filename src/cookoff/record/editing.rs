//! What an edit of the spec does to a question, and what undoing that edit gives back.

use super::edit_history::{EditHistory, OverruledWords, Place};
use super::{Item, Ruled};
use crate::cookoff::{Answer, Basis, Ruling};
use crate::spec::{Line, Passage, Spec, Trace};
use crate::sys::text::mark;

impl Item {
    /// An edit has changed what it is about.
    pub fn touch(&mut self) {
        self.touched = true;
        for ruled in &mut self.rulings {
            ruled.doubted = true;
        }
    }

    /// Notes where it stands, if `new` has changed that. `anchor` names the lines that it has now.
    pub fn leave(&mut self, anchor: &dyn Fn(Line) -> String, new: &Spec, by_apply: bool) {
        let is_gone = |anchor: &String| new.line_of(anchor).is_none();
        let mut left = EditHistory::default();
        let place = self.place(anchor, by_apply);
        left.places.extend(place.filter(|place| place.anchors.iter().any(is_gone)));
        self.each_overruling(&mut |answer, passages| {
            left.overruled.extend(passages.iter().map(|passage| OverruledWords {
                answer: mark(answer),
                anchor: anchor(passage.line),
                words: passage.words.clone(),
            }));
        });
        left.overruled.retain(|words| is_gone(&words.anchor));
        self.past.add(left);
    }

    /// Works out from `spec` whether its answer is written there, and whether its text is back.
    ///
    /// An answer whose writing is undone is due again. One whose words are edited is in doubt.
    pub fn arrive(&mut self, spec: &Spec) {
        let answer = self.ruled_sentence();
        let written = self.past.written_in(spec).max_by_key(|it| Some(*it) == answer.as_ref());
        let before = std::mem::replace(&mut self.applied, written.cloned());
        let is_sound = self.past.is_intact_or_undone_in(spec);
        if before.is_some() && !is_sound {
            let places = Vec::from_iter(self.place(&|line| spec.anchor_of(line), false));
            self.past.add(EditHistory { places, ..EditHistory::default() });
            self.touch();
        }

        let places = self.past.places_in(spec);
        if let Some((_, lines)) = places.first() {
            self.question.lines.clone_from(lines);
            self.question.lines.dedup();
        }
        let is_back_for = |ruled: Option<&Ruled>| {
            let is_answer = ruled.is_none_or(|ruled| ruled.ruling.answer().is_some());
            places.iter().any(|(place, _)| {
                place.ruling == ruled.map(Ruled::mark) || (place.is_left_by_apply && is_answer)
            })
        };
        let is_written = self.is_applied();
        // With no line of its own, it is about nothing but the words that were written for it.
        let is_undone = before.is_some() && self.question.lines.is_empty();
        if is_sound || self.past.writings.is_empty() {
            self.touched &= !(is_back_for(None) || is_written || is_undone);
            let last = self.rulings.len().saturating_sub(1);
            for (index, ruled) in self.rulings.iter_mut().enumerate() {
                let holds = index == last && (is_written || is_undone);
                ruled.doubted &= !(holds || is_back_for(Some(ruled)));
            }
        }
        self.overrule_again(spec);
    }

    /// The edits `later` may have reworded what was written for it, and have made `spec`.
    pub(super) fn follow_writing(&mut self, later: &[&Trace], old: &Spec, spec: &Spec) {
        let was_there = |edits: &[Trace]| edits.iter().all(|edit| edit.is_in(old));
        let Some(sentence) = self.applied.clone() else { return };
        let mut writings = self.past.writings.iter();
        if let Some(writing) = writings.rfind(|it| it.sentence == sentence && was_there(&it.edits))
        {
            let edits = writing.edits.iter().map(|edit| edit.after(later, spec)).collect();
            self.past.note_writing(sentence, edits);
        }
    }

    /// An agent has put the Chef's answer `from` in other words, which mean the same.
    pub(super) fn reword_writings(&mut self, from: &str) {
        let Some(to) = self.ruled_sentence() else { return };
        let writings = self.past.writings.iter_mut().map(|writing| &mut writing.sentence);
        for sentence in writings.chain(&mut self.applied).filter(|sentence| *sentence == from) {
            sentence.clone_from(&to);
        }
    }

    /// `None` if it is in doubt, since it was not settled on the text where it stands now.
    fn place(&self, anchor: &dyn Fn(Line) -> String, is_left_by_apply: bool) -> Option<Place> {
        let is_in_doubt = self.rulings.last().map_or(self.touched, |last| last.doubted);
        (!is_in_doubt).then(|| Place {
            anchors: self.lines_concerned().into_iter().map(anchor).collect(),
            own: self.question.lines.len(),
            ruling: self.rulings.last().map(Ruled::mark),
            is_left_by_apply,
        })
    }

    fn lines_concerned(&self) -> Vec<Line> {
        let mut lines = self.question.lines.clone();
        let mut add = |answer: &Answer| {
            lines.extend(answer.overrules.iter().map(|passage| passage.line));
            if let Basis::Spec { line, .. } = answer.basis {
                lines.push(line);
            }
        };
        if let Some(answer) = self.rulings.last().and_then(|last| last.ruling.answer()) {
            add(&answer);
        } else if let Some(exchange) = self.exchanges.last() {
            let picked = exchange.picks.iter().flatten().filter_map(|pick| pick.answer.as_ref());
            picked.for_each(|answer| add(answer));
        }
        lines
    }

    fn overrule_again(&mut self, spec: &Spec) {
        let found = |it: &OverruledWords| {
            let passage = Passage { line: spec.line_of(&it.anchor)?, words: it.words.clone() };
            Some((it.answer.clone(), passage))
        };
        let back: Vec<_> = self.past.overruled.iter().filter_map(found).collect();
        if back.is_empty() {
            return;
        }
        self.each_overruling(&mut |answer, passages| {
            let answer = mark(answer);
            for (_, passage) in back.iter().filter(|(own, _)| *own == answer) {
                if !passages.contains(passage) {
                    passages.retain(|it| it.words != passage.words || spec.verify(it).is_some());
                    passages.push(passage.clone());
                }
            }
        });
    }

    /// Calls `visit` with the words of each answer, and what that answer overrules.
    fn each_overruling(&mut self, visit: &mut dyn FnMut(&str, &mut Vec<Passage>)) {
        for ruled in &mut self.rulings {
            match &mut ruled.ruling {
                Ruling::Chose { answer } | Ruling::Defaulted { answer } => {
                    visit(&answer.decision, &mut answer.overrules);
                }
                Ruling::Typed { text, review: Some(review), .. } => {
                    visit(text, &mut review.overrules);
                }
                Ruling::Typed { review: None, .. } | Ruling::Dismissed | Ruling::Reopened => {}
            }
        }
        for exchange in &mut self.exchanges {
            let picked = exchange.picks.iter_mut().flatten().filter_map(|it| it.answer.as_mut());
            for answer in exchange.options.iter_mut().flatten().chain(picked) {
                let answer = std::sync::Arc::make_mut(answer);
                visit(&answer.decision, &mut answer.overrules);
            }
        }
    }
}
