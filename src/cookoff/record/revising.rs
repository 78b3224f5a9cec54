//! Takes a cookoff from one text of its spec to the next.

use std::sync::Arc;

use super::{Application, Cookoff, ExamText, Item};
use crate::cookoff::Id;
use crate::spec::{Line, Moves, Spec, Trace};

impl Cookoff {
    /// Someone has edited the spec.
    pub(super) fn take_revision(
        &mut self,
        saved: String,
        moves: &Moves,
        touched: &[Id],
        mut pasted: Vec<(Id, String)>,
    ) {
        let (old, new) = (Arc::clone(&self.spec), Arc::new(Spec::new(&saved)));
        let changed: Vec<_> =
            touched.iter().chain(pasted.iter().map(|(id, _)| id)).copied().collect();
        // Some files of an application that was cut short may be in this text.
        let cut_short = self.applying.take();
        if let Some(application) = &cut_short {
            self.note_writings(application);
        }
        self.each(&changed, |item| item.leave(&|line| old.anchor_of(line), &new, false));
        self.each(touched, Item::touch);

        // The edits that were made for an answer say more than its sentence, if only some are there.
        let is_traced = |(id, sentence): &(Id, String)| {
            let is_pending = cut_short.iter().flat_map(|it| &it.decisions).any(|it| it.0 == *id);
            let item = self.items.get(id);
            is_pending || item.is_some_and(|it| it.past.written_in(&new).any(|it| it == sentence))
        };
        pasted.retain(|it| !is_traced(it));
        for (id, sentence) in pasted {
            let edits = Vec::from_iter(pasting(&sentence, &old, &new, moves));
            self.each(&[id], |item| item.past.note_writing(sentence.clone(), edits.clone()));
        }
        self.revise(saved, new, moves, &|line| moves.follow(line));
    }

    /// The new text says only what was decided on the old, so it counts as examined.
    pub(super) fn take_application(&mut self) {
        let Some(application) = self.applying.take() else { return };
        let Application { saved, moves, traces, errata, decisions } = &*application;
        let (old, new) = (Arc::clone(&self.spec), Arc::new(Spec::new(saved)));
        for exam in &mut self.exams {
            exam.errata.retain(|erratum| !errata.contains(erratum));
        }
        let edits: Vec<_> = traces.iter().flat_map(|(_, edits)| edits).collect();
        for item in self.items.values_mut().filter(|item| !item.retired) {
            item.leave(&|line| old.anchor_of(line), &new, true);
            if decisions.iter().all(|(id, _)| *id != item.id) {
                item.follow_writing(&edits, &old, &new);
            }
        }
        self.note_writings(&application);
        // An edited line may still hold words that another decision overrules, or an erratum.
        let follow = |line| Some(moves.likeliest(&old, &new, line));
        self.revise(saved.clone(), Arc::clone(&new), moves, &follow);
        if let Some(exam) = self.exams.get_mut(self.current) {
            exam.text = ExamText::Whole(new);
        }
    }

    fn note_writings(&mut self, Application { decisions, traces, .. }: &Application) {
        for (id, sentence) in decisions {
            let own = traces.iter().filter(|(owner, _)| owner == id);
            let edits: Vec<_> = own.flat_map(|(_, edits)| edits.clone()).collect();
            self.each(&[*id], |item| item.past.note_writing(sentence.clone(), edits.clone()));
        }
    }

    fn revise(
        &mut self,
        saved: String,
        new: Arc<Spec>,
        moves: &Moves,
        follow: &dyn Fn(Line) -> Option<Line>,
    ) {
        self.ticketing.follow(&self.spec, moves);
        let old = std::mem::replace(&mut self.spec, Arc::clone(&new));
        self.saved = saved.into();
        for item in self.items.values_mut() {
            for line in &mut item.question.lines {
                *line = moves.likeliest(&old, &new, *line).min(new.line_count());
            }
            item.question.lines.dedup();
            item.follow_answers(&mut |line| follow(line));
            item.arrive(&new);
        }
        for exam in &mut self.exams {
            exam.errata.retain_mut(|erratum| {
                follow(erratum.line).map(|line| erratum.line = line).is_some()
            });
            if let Some(proposal) = &mut exam.proposal {
                // What is written just after a range belongs to it.
                proposal.follow(&mut |first, last| {
                    [
                        moves.nearest(first),
                        moves.follow(last + 1).map_or(moves.nearest(last), |next| next - 1),
                    ]
                });
            }
        }
    }
}

/// The edit by which `sentence` has come into `new`.
fn pasting(sentence: &str, old: &Spec, new: &Spec, moves: &Moves) -> Option<Trace> {
    let words = Spec::new(sentence);
    let mut blocks = new.outline().blocks.iter().map(|block| block.lines.clone());
    let is = blocks.rfind(|lines| new.says(lines.clone(), &words))?;
    let above = moves.kept_above(*is.start());
    let is_replaced =
        |line: &Line| old.has_line(*line) && moves.follow(*line).is_none_or(|it| is.contains(&it));
    Some(match (above + 1..).take_while(is_replaced).last() {
        Some(last) => Trace::of_edit(old, above + 1..=last, new, is),
        None => Trace::of_insertion(old, above, new, is),
    })
}
