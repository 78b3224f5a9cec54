//! Takes a plan from the moment that the host's model has finished it to the host's own prompt.

use std::path::Path;

use super::conversation::{Conversation, Orders};
use super::exam::{self, Ending};
use super::questions::{HostAnswer, HostQuestion};
use super::switch::{Preferences, Switches};
use crate::app::import::Source;
use crate::app::import::plan::{HostPlan, section};
use crate::cookoff::Id;
use crate::cookoff::rules::{Assessment, Decision};
use crate::cookoff::store::{CookoffHandle, SpecPaths};
use crate::spec::significant;
use crate::sys::text::count;
use crate::sys::{Context, Error, Result, files};
use crate::workspace::Workspace;

/// A model that does not do as it is told must not keep the user from the plan.
const MOST_ORDERS: u32 = 2;
const DECISIONS_HOLD: &str =
    "Where the text above differs from a decision below, the decision holds.";

/// What happens next.
pub enum Step {
    /// The host's model is to call its question tool. So many questions are waiting.
    Ask(usize),
    /// It is to give the plan again, with this section at its end.
    AddDecisions(String),
    /// The host asks for approval, and the user is told this.
    Present(String),
    /// The host asks for approval of a plan that was not examined to the end.
    FallThrough(Error),
}

pub struct Review {
    workspace: Workspace,
    preferences: Preferences,
    id: String,
    conversation: Conversation,
}

impl Review {
    /// `None` if plan mode is off in `folder`. `id` is the host's for the conversation.
    pub fn open(switches: &Switches, folder: &Path, id: &str) -> Result<Option<Self>> {
        let workspace = Workspace::around(&folder.canonicalize().cannot("find", folder)?)?;
        let Some(preferences) = switches.of(&workspace)? else { return Ok(None) };
        let conversation = Conversation::read(&workspace, id)?;
        Ok(Some(Self { workspace, preferences, id: id.to_owned(), conversation }))
    }

    /// `None` for a plan that is too short to examine, or if the user interrupts.
    pub fn examine(&mut self, plan: &HostPlan) -> Result<Option<Step>> {
        let source = Source::of_plan(plan.clone(), self.workspace.clone())?;
        let lines = plan.own_text.lines().filter(|line| !line.trim().is_empty()).count();
        if lines == 0 || (lines < self.preferences.min_lines && !source.spec.exists()) {
            return Ok(None);
        }
        if self.conversation.spec.as_ref() != Some(&source.spec) {
            self.conversation =
                Conversation { spec: Some(source.spec.clone()), ..Conversation::default() };
        }
        // Questions that got no answer were closed, and so those behind them are not wanted either.
        if !std::mem::take(&mut self.conversation.on_screen).is_empty()
            && let Ok(handle) = self.cookoff()
        {
            self.mark_asked(&self.waiting(&handle), &handle);
        }
        let examined = source.import().and_then(|_| {
            if std::mem::replace(&mut self.conversation.is_examining, true) {
                return Err(Error::new("its exam was interrupted"));
            }
            self.save()?;
            exam::run(&source.spec, &self.preferences)
        });
        let step = match examined {
            Ok(Ending::Interrupted) => return Ok(None),
            Ok(Ending::Finished) => self.after_exam(plan),
            Err(error) => self.fall_through(plan, error),
        };
        self.conversation.is_examining = false;
        self.save()?;
        step.map(Some)
    }

    /// The next questions, which count as asked from now on.
    pub fn take_questions(&mut self, most: usize) -> Result<Vec<HostQuestion>> {
        let handle = self.cookoff()?;
        let questions: Vec<_> = self.waiting(&handle).into_iter().take(most).collect();
        self.mark_asked(&questions, &handle);
        self.conversation.on_screen.clone_from(&questions);
        self.conversation.orders = Orders::default();
        self.save()?;
        Ok(questions)
    }

    /// `None` if none of the questions was jeff's.
    pub fn record(
        &mut self,
        answer_to: impl Fn(&HostQuestion) -> Option<HostAnswer>,
    ) -> Result<Option<Step>> {
        let on_screen = self.conversation.on_screen.iter();
        let answers: Vec<_> = on_screen.filter_map(|it| Some((it, answer_to(it)?))).collect();
        if answers.is_empty() {
            return Ok(None);
        }
        let mut handle = self.cookoff()?;
        for chosen in answers.into_iter().filter_map(|(it, answer)| it.move_for(answer)) {
            handle.play(chosen)?;
        }
        handle.publish()?;
        self.conversation.on_screen.clear();
        self.save()?;

        if self.waiting(&handle).is_empty() && handle.unchecked_answers() > 0 {
            // The check may reword an answer or open a card. Without it, the answers stand as typed.
            if let Err(error) = exam::run(&handle.paths.spec, &self.preferences) {
                tracing::warn!("the typed answers are not checked: {error}");
            }
            handle.refresh()?;
        }
        Ok(Some(match self.waiting(&handle).len() {
            0 => Step::AddDecisions(decisions_of(&handle)),
            waiting => Step::Ask(waiting),
        }))
    }

    fn after_exam(&mut self, plan: &HostPlan) -> Result<Step> {
        let handle = self.cookoff()?;
        self.note_rewordings(plan, &handle.assessment());
        let waiting = self.waiting(&handle);
        let orders = &mut self.conversation.orders;
        if !waiting.is_empty() && orders.to_ask < MOST_ORDERS {
            orders.to_ask += 1;
            return Ok(Step::Ask(waiting.len()));
        }
        self.mark_asked(&waiting, &handle);

        let decisions = decisions_of(&handle);
        let text = section::append(&plan.own_text, &decisions);
        let is_in_plan = self.rewrite(plan, &text)? || section::is_in(&plan.text, &decisions);
        let orders = &mut self.conversation.orders;
        if !is_in_plan && orders.to_add_decisions < MOST_ORDERS {
            orders.to_add_decisions += 1;
            return Ok(Step::AddDecisions(decisions));
        }
        *orders = Orders::default();
        Ok(Step::Present(summary(&handle.assessment(), is_in_plan)))
    }

    /// Claude Code shows a hook's message only after its prompt, so the plan says it too.
    fn fall_through(&mut self, plan: &HostPlan, error: Error) -> Result<Step> {
        let cause = error.cause.trim_end_matches('.');
        let note =
            format!("This plan was NOT examined: {cause}. `jeff cookoff --plan` examines it.");
        let text = match self.cookoff() {
            Ok(handle) if !handle.assessment().decisions.is_empty() => {
                let so_far = format!("This was found before the exam stopped. {DECISIONS_HOLD}");
                let found = section::write(&so_far, &handle.assessment(), &handle.cookoff().spec);
                section::append(&plan.own_text, &found)
            }
            Ok(_) | Err(_) => plan.own_text.clone(),
        };
        self.rewrite(plan, &section::warn(&note, &text))?;
        self.conversation.orders = Orders::default();
        Ok(Step::FallThrough(error))
    }

    /// False if the plan has no file, or someone has edited that while jeff was at work.
    fn rewrite(&mut self, plan: &HostPlan, text: &str) -> Result<bool> {
        let Some(file) = &plan.file else { return Ok(false) };
        if files::read_optional_text(file)?.is_none_or(|now| now.trim() != plan.text.trim()) {
            return Ok(false);
        }
        files::replace(file, text)?;
        self.conversation.listed = section::split(text).1;
        Ok(true)
    }

    fn note_rewordings(&mut self, plan: &HostPlan, assessment: &Assessment) {
        let earlier = std::mem::replace(&mut self.conversation.listed, plan.listed.clone());
        for (id, now) in &plan.listed {
            let decided = assessment.get(*id).and_then(section::sentence);
            let differs = |other: Option<&String>| {
                other.is_some_and(|it| significant(it) != significant(now))
            };
            if differs(earlier.get(id)) && differs(decided.as_ref()) {
                self.conversation.reworded.insert(*id, now.clone());
            }
        }
    }

    /// A card that was left open is asked again only after a ruling on it.
    fn waiting(&self, handle: &CookoffHandle) -> Vec<HostQuestion> {
        let assessment = handle.assessment();
        let is_new = |card: &&Decision| {
            self.conversation.asked.get(&card.id) != Some(&rulings_on(card.id, handle))
        };
        let cards = assessment.open().iter().filter(is_new);
        let reworded = self.conversation.reworded.iter().filter_map(|(id, now)| {
            let decision = assessment.get(*id)?;
            Some(HostQuestion::of_rewording(decision, &section::sentence(decision)?, now))
        });
        cards
            .map(|card| HostQuestion::of_card(card, &handle.cookoff().spec))
            .chain(reworded)
            .collect()
    }

    fn mark_asked(&mut self, questions: &[HostQuestion], handle: &CookoffHandle) {
        for HostQuestion { id, .. } in questions {
            self.conversation.asked.insert(*id, rulings_on(*id, handle));
            self.conversation.reworded.remove(id);
        }
    }

    fn cookoff(&self) -> Result<CookoffHandle> {
        let spec = self.conversation.spec.as_deref().map(SpecPaths::of).transpose()?;
        let handle = spec.map(CookoffHandle::at).transpose()?.flatten();
        handle.ok_or_else(|| Error::new("no plan of this conversation has been examined"))
    }

    fn save(&self) -> Result<()> {
        self.conversation.save(&self.workspace, &self.id)
    }
}

fn rulings_on(id: Id, handle: &CookoffHandle) -> usize {
    handle.cookoff().items.get(&id).map_or(0, |item| item.rulings.len())
}

fn decisions_of(handle: &CookoffHandle) -> String {
    let assessment = handle.assessment();
    let is_listed = |decision: &Decision| decision.is_open() || decision.settled.is_some();
    let note = if !assessment.decisions.iter().any(is_listed) && assessment.errata.is_empty() {
        "Two agents examined this plan, and there is nothing to add.".into()
    } else if assessment.open().is_empty() {
        format!("Two agents examined this plan. {DECISIONS_HOLD}")
    } else {
        format!(
            "Two agents examined this plan. {DECISIONS_HOLD} Ask the user before building anything that rests on an open question."
        )
    };
    section::write(&note, &assessment, &handle.cookoff().spec)
}

fn summary(assessment: &Assessment, is_in_plan: bool) -> String {
    let settled = assessment.decisions.iter().filter(|it| it.settled.is_some()).count();
    let (settled, open) =
        (count(settled, "decision"), count(assessment.open().len(), "open question"));
    match is_in_plan {
        true => format!("jeff examined the plan: {settled} and {open}."),
        false => format!(
            "jeff examined the plan: {settled} and {open}, but the plan does NOT list them as they stand. `jeff decide --plan` does."
        ),
    }
}
