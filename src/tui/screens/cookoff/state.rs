//! The state of one cookoff on screen.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use crate::app::tasks::trace::SpecCommits;
use crate::app::{AppCommand, Snapshot};
use crate::cookoff::record::{Event, Exam, Item, Split};
use crate::cookoff::rules::{Assessment, Decision};
use crate::cookoff::run::Draft;
use crate::cookoff::{Basis, Id, Mode, Seat};
use crate::spec::{Line, insert};
use crate::sys::Error;
use crate::tickets::{Plan, Ticket};
use crate::tui::messages::Effect;
use crate::tui::reader::Reader;
use crate::tui::ui::{Purpose, Ui};

/// For this long after a card appears or changes by itself, it takes no key that would settle it.
const GUARD: SignedDuration = SignedDuration::from_millis(500);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tab {
    Cookoff,
    Decisions,
    Spec,
    Tickets,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pane {
    Card,
    Stream(Seat),
    Tickets,
}

#[derive(Debug, Clone)]
pub struct CookoffScreen {
    pub snapshot: Snapshot,
    pub assessment: Assessment,
    pub drafts: Vec<Draft>,
    pub notices: Vec<String>,
    pub failure: Option<Error>,
    pub tab: Tab,
    pub focus: Pane,
    pub zoomed: bool,
    /// Once a key has been pressed, only the Chef or the loss of this card changes it.
    pub selected: Option<Id>,
    pub has_had_a_key: bool,
    pub card_scroll: usize,
    pub plan: Plan,
    pub commits: SpecCommits,
    /// The place of the ticket in view, and how far its text is scrolled.
    pub ticket: usize,
    pub ticket_scroll: usize,
    pub is_exporting: bool,
    /// Whether each stream shows its end.
    pub following: [bool; 2],
    pub spec: Reader,
    /// The decisions that follow each line of the spec.
    pub notes: BTreeMap<Line, Vec<Id>>,
    pub deferred: Vec<Id>,
    /// The decisions of each move that can be undone.
    pub moves: Vec<Vec<Id>>,
    /// The digest of the text that was last sent to be coloured.
    coloured: String,
    /// How many events this screen has sent to the journal.
    sent: usize,
    /// What the plan's split was made from. No decision changes it, so no key pays for it.
    split_from: Option<(String, bool, Option<Split>)>,
    places: HashMap<Id, usize>,
    guarded: HashMap<Id, Timestamp>,
}

impl Tab {
    pub const ALL: [Self; 4] = [Self::Cookoff, Self::Decisions, Self::Spec, Self::Tickets];

    pub fn name(self) -> &'static str {
        match self {
            Self::Cookoff => "Cookoff",
            Self::Decisions => "Decisions",
            Self::Spec => "Spec",
            Self::Tickets => "Tickets",
        }
    }
}

impl CookoffScreen {
    pub fn new(snapshot: Snapshot) -> Self {
        let mut screen = Self {
            spec: Reader::new(Arc::clone(&snapshot.cookoff.spec)),
            snapshot,
            assessment: Assessment::default(),
            drafts: Vec::new(),
            notices: Vec::new(),
            failure: None,
            tab: Tab::Cookoff,
            focus: Pane::Card,
            zoomed: false,
            selected: None,
            has_had_a_key: false,
            card_scroll: 0,
            plan: Plan::default(),
            commits: SpecCommits::default(),
            ticket: 0,
            ticket_scroll: 0,
            is_exporting: false,
            split_from: None,
            following: [true; 2],
            notes: BTreeMap::new(),
            deferred: Vec::new(),
            moves: Vec::new(),
            coloured: String::new(),
            sent: 0,
            places: HashMap::new(),
            guarded: HashMap::new(),
        };
        screen.rebuild();
        screen.select_first();
        screen
    }

    pub fn exam(&self) -> Option<&Exam> {
        self.snapshot.cookoff.exam()
    }

    pub fn mode(&self) -> Mode {
        self.exam().map_or(Mode::Offline, |exam| exam.setup.mode)
    }

    pub fn agent(&self, seat: Seat) -> &str {
        self.exam().map_or("", |exam| exam.setup.name(seat))
    }

    /// The decision with this id, or the twin that stands for it.
    pub fn decision(&self, id: Id) -> Option<&Decision> {
        let mut ids = std::iter::successors(Some(id), |id| self.assessment.twins.get(id).copied());
        ids.find_map(|id| self.assessment.decisions.get(*self.places.get(&id)?))
    }

    pub fn card(&self) -> Option<&Decision> {
        self.decision(self.selected?)
    }

    /// The open cards in the order that they come up: by rank, and last those put off.
    pub fn queue(&self) -> Vec<Id> {
        let mut queue: Vec<_> = self.assessment.open().iter().map(|card| card.id).collect();
        queue.sort_by_key(|id| self.deferred.iter().position(|deferred| deferred == id));
        queue
    }

    /// What the agents settled, while that is all that is left to look at.
    pub fn to_review(&self) -> Vec<&Decision> {
        let is_done = self.assessment.finished && self.assessment.open().is_empty();
        if is_done { self.assessment.settled_by_agents() } else { Vec::new() }
    }

    /// Whether the list of what the agents settled stands in the card's place.
    pub fn is_reviewing(&self) -> bool {
        (self.tab, self.focus) == (Tab::Cookoff, Pane::Card)
            && self.card().is_some_and(|card| card.is_closed() && card.is_agents_own)
            && self.assessment.finished
            && self.assessment.open().is_empty()
    }

    /// What the card's pane steps through: the open cards, and after the last what the agents settled.
    pub fn walk(&self) -> Vec<Id> {
        let mut ids = self.queue();
        ids.extend(self.to_review().iter().map(|decision| decision.id));
        ids
    }

    pub fn select_first(&mut self) {
        self.select(self.walk().first().copied());
    }

    /// The questions that one seat has asked.
    pub fn stream(&self, seat: Seat) -> Vec<&Item> {
        let shows =
            |item: &&Item| self.mode() == Mode::Offline || item.asker.unwrap_or(Seat::A) == seat;
        self.snapshot.cookoff.standing().filter(shows).collect()
    }

    pub fn panes(&self) -> &'static [Pane] {
        match self.mode() {
            Mode::Offline => &[Pane::Card, Pane::Stream(Seat::A), Pane::Tickets],
            Mode::Relay | Mode::Parallel => {
                &[Pane::Card, Pane::Stream(Seat::A), Pane::Stream(Seat::B), Pane::Tickets]
            }
        }
    }

    /// What went wrong last, here or in the process that ran the cookoff.
    pub fn error(&self) -> Option<Error> {
        self.failure.clone().or_else(|| self.exam()?.status.error())
    }

    /// Whether the gauges rest on more than the first look of the built-in checks.
    pub fn is_scored(&self) -> bool {
        self.assessment.finished
            || self.exam().is_some_and(|exam| exam.calls.values().any(Option::is_some))
    }

    /// Where a spec with no open card stands, in words that follow its name.
    pub fn at_the_gate(&self) -> String {
        let score = self.assessment.report.aggregate;
        match (self.snapshot.outdated, self.assessment.is_ready()) {
            (true, _) => "is stale: the text has been edited since its exam".into(),
            (false, true) => format!("passes `jeff check`, with an ambiguity of {score:.2}"),
            (false, false) => format!("fails `jeff check`, with an ambiguity of {score:.2}"),
        }
    }

    pub fn is_ready(&self) -> bool {
        self.assessment.is_ready() && !self.snapshot.outdated
    }

    pub fn can_resume(&self) -> bool {
        let Snapshot { live, outdated, cookoff, .. } = &self.snapshot;
        !live
            && (!self.assessment.finished
                || *outdated
                || self.failure.is_some()
                || !cookoff.waiting_follow_ups().is_empty())
    }

    /// The ticket in view. Beside a card, that is the first one which the card touches.
    pub fn ticket(&self) -> Option<&Ticket> {
        let follows_card = self.tab == Tab::Cookoff && self.focus != Pane::Tickets;
        let touched = self
            .card()
            .filter(|_| follows_card)
            .and_then(|card| self.plan.touched_by(card.id).next());
        touched.or(self.plan.tickets.get(self.ticket))
    }

    pub fn is_guarded(&self, now: Timestamp) -> bool {
        self.card().is_some_and(|card| self.has_just_appeared(card.id, now))
    }

    pub fn guard(&mut self, now: Timestamp) {
        self.guarded.extend(self.selected.map(|id| (id, now)));
    }

    pub fn has_just_appeared(&self, id: Id, now: Timestamp) -> bool {
        self.guarded.get(&id).is_some_and(|since| now.duration_since(*since) < GUARD)
    }

    /// Each view comes up on what it is for: the first on an open card, the list on any.
    pub fn switch_to(&mut self, tab: Tab) {
        self.tab = tab;
        match tab {
            Tab::Cookoff if !self.card().is_some_and(Decision::is_open) => self.select_first(),
            Tab::Decisions if self.card().is_none() => {
                self.select(self.assessment.decisions.first().map(|first| first.id))
            }
            Tab::Cookoff | Tab::Decisions | Tab::Spec | Tab::Tickets => {}
        }
    }

    pub fn select(&mut self, id: Option<Id>) {
        (self.selected, self.card_scroll) = (id, 0);
    }

    /// Applies a move at once; the journal follows.
    pub fn apply(&mut self, event: Event, ui: &mut Ui) {
        self.sent += 1;
        ui.send(AppCommand::Record(event.clone()));
        self.snapshot.cookoff.apply(ui.now, event);
        self.rebuild();
    }

    /// Colouring is costly, so it waits until someone looks.
    pub fn colour_spec_on_show(&mut self, ui: &mut Ui) {
        if self.tab == Tab::Spec && self.coloured != self.spec.text.digest() {
            self.spec.text.digest().clone_into(&mut self.coloured);
            ui.effects.push(Effect::Highlight(Arc::clone(&self.spec.text), None));
        }
    }

    pub fn is_off_its_card(&self) -> bool {
        self.zoomed || self.tab != Tab::Cookoff || self.focus != Pane::Card
    }

    pub fn is_time_to_export(&self) -> bool {
        self.tab == Tab::Tickets || self.assessment.open().is_empty()
    }

    /// What leaving would cut short, in words.
    pub fn unfinished_work(&self) -> Option<&'static str> {
        if self.is_exporting {
            Some("The export is under way. Exporting again later creates only what is missing.")
        } else if self.snapshot.ours {
            Some(
                "The agents are still working. Finished calls and your decisions are saved, and you can resume.",
            )
        } else {
            None
        }
    }

    /// The last move made on this screen, or else the last one on the card in view.
    pub fn undoable(&self) -> Option<Vec<Id>> {
        let is_ruled = |id: &Id| {
            self.decision(*id).is_some_and(|card| card.id == *id)
                && !self.snapshot.cookoff.items[id].rulings.is_empty()
        };
        let last = self.moves.iter().rfind(|ids| ids.iter().all(is_ruled)).cloned();
        last.or_else(|| Some(vec![self.card().map(|card| card.id).filter(is_ruled)?]))
    }

    /// The option after the one in the box. `None` once the Chef has typed, which it would overwrite.
    pub fn next_option(&self, ui: &Ui) -> Option<String> {
        let (Purpose::Answer(id), area) = ui.input()? else { return None };
        let choices = &self.decision(id)?.choices;
        let next = match area.lines().concat() {
            text if text.is_empty() => 0,
            text => choices.iter().position(|choice| choice.answer.decision == text)? + 1,
        };
        match choices.get(next) {
            Some(choice) => Some(choice.answer.decision.clone()),
            None => (next > 0).then(String::new),
        }
    }

    /// The lines of code that the card in view quotes.
    pub fn citations(&self) -> Vec<(String, Line)> {
        let choices = self.card().into_iter().flat_map(|card| &card.choices);
        let mut cited = Vec::new();
        for quote in choices.flat_map(|choice| &choice.quotes) {
            if let Basis::Repo { file, line, .. } = quote {
                cited.push((file.clone(), *line));
            }
        }
        cited.dedup_by(|later, first| later.0 == first.0);
        cited
    }

    /// Takes in a newer state, and says whether it calls for the Chef.
    pub fn receive(&mut self, snapshot: Snapshot, now: Timestamp) -> bool {
        // It lacks a move that is already on screen, and a later one will have it.
        if snapshot.recorded < self.sent {
            return false;
        }
        if snapshot.cookoff.spec.digest() != self.spec.text.digest() {
            self.spec =
                Reader { top: self.spec.top, ..Reader::new(Arc::clone(&snapshot.cookoff.spec)) };
        }
        let (shown, ended) = (self.card().cloned(), self.snapshot.live && !snapshot.live);
        let was_reviewing = self.is_reviewing();
        self.snapshot = snapshot;
        let before = self.rebuild();
        let before: HashMap<_, _> =
            before.decisions.iter().map(|decision| (decision.id, decision)).collect();
        for decision in self.assessment.decisions.iter() {
            if before
                .get(&decision.id)
                .is_none_or(|old| old.tag != decision.tag || !old.has_options_of(decision))
            {
                self.guarded.insert(decision.id, now);
            }
        }

        if self.focus == Pane::Card {
            self.selected = self.card().map(|card| card.id);
        }
        let was_settled_elsewhere = shown.as_ref().is_some_and(Decision::is_open)
            && self.card().is_some_and(Decision::is_closed);
        // The list of what the agents settled gives way to a card, such as a clash just found.
        let has_new_card = was_reviewing && !self.assessment.open().is_empty();
        if self.card().is_none()
            || !self.has_had_a_key
            || has_new_card
            || (was_settled_elsewhere && self.tab == Tab::Cookoff)
        {
            self.select_first();
        }
        if let Some(card) =
            self.card().map(|card| card.id).filter(|id| Some(*id) != shown.map(|shown| shown.id))
        {
            self.guarded.insert(card, now);
        }
        ended
            || (!self.assessment.open().is_empty()
                && !before.values().any(|decision| decision.is_open()))
    }

    /// Returns the assessment that it replaces.
    fn rebuild(&mut self) -> Assessment {
        let assessment = Assessment::of(&self.snapshot.cookoff, self.snapshot.live);
        self.places = assessment
            .decisions
            .iter()
            .enumerate()
            .map(|(place, decision)| (decision.id, place))
            .collect();
        self.notes.clear();
        for decision in assessment.decisions.iter() {
            let line = insert::anchor(&self.spec.text, decision.question.lines.first().copied());
            self.notes.entry(line).or_default().push(decision.id);
        }
        self.notes.values_mut().for_each(|ids| ids.sort());
        let cookoff = &self.snapshot.cookoff;
        let source = (
            cookoff.spec.digest().to_owned(),
            self.exam().is_some_and(Exam::lacks_proposal),
            cookoff.ticketing.fixed.clone(),
        );
        self.plan = match self.split_from.replace(source.clone()) == Some(source) {
            true => Plan::with(Arc::clone(&self.plan.split), cookoff, &assessment),
            false => Plan::of(cookoff, &assessment),
        };
        self.ticket = self.ticket.min(self.plan.tickets.len().saturating_sub(1));
        std::mem::replace(&mut self.assessment, assessment)
    }
}
