//! The tickets as they stand: the split, the Chef's amendments and the decisions.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use clap::ValueEnum;

use super::{naming, not_work};
use crate::cookoff::record::{Cookoff, Export, Part, Priority, Split, TicketId};
use crate::cookoff::rules::{Assessment, Decision, Reason, Tag};
use crate::cookoff::{Answer, Erratum, Id};
use crate::spec::{Line, Lines, Spec, topic};
use crate::tasks::PlanBox;
use crate::workspace::settings::TrackerKind;

/// More than this is a spec that was split wrongly, and would flood a tracker.
pub const MOST_TICKETS: usize = 500;

#[derive(Debug, Clone, Default)]
pub struct Plan {
    pub split: Arc<Split>,
    /// In the order of the work, dropped ones too. What is ticked in the plan has none.
    pub tickets: Vec<Ticket>,
    pub(super) spec: Arc<Spec>,
    pub spec_name: String,
    /// The assessment's, and the place of each one that counts.
    decisions: Arc<[Decision]>,
    places: BTreeMap<Id, usize>,
    pub(super) errata: Vec<Erratum>,
    /// Where the drafting agent saw no work.
    pub(super) called_no_work: Vec<Lines>,
    /// Where the spec states acceptance criteria.
    pub(super) criteria: OnceLock<Vec<Lines>>,
    /// The shared lines that say something.
    pub(super) context: OnceLock<Vec<Lines>>,
    /// The lines that describe something to remove, each with the title that says so.
    pub(super) removals: OnceLock<HashMap<Line, String>>,
    /// Every checkbox of the spec, by its line.
    pub(super) box_names: OnceLock<HashMap<Line, PlanBox>>,
}

#[derive(Debug, Clone, Default)]
pub struct Ticket {
    /// With the Chef's title and priority, all its decisions, and no dropped ticket in `after`.
    pub part: Part,
    pub dropped: bool,
    /// Those of its decisions that a later ticket is needed for, and that only that one can meet.
    pub met_later: Vec<Id>,
    /// The other tickets that share a file with it.
    pub linked: Vec<TicketId>,
    pub exports: Vec<(TrackerKind, Export)>,
}

impl Plan {
    pub fn of(cookoff: &Cookoff, assessment: &Assessment) -> Self {
        Self::with(Arc::new(super::split(cookoff)), cookoff, assessment)
    }

    /// For a caller that knows that the split has not changed.
    pub fn with(split: Arc<Split>, cookoff: &Cookoff, assessment: &Assessment) -> Self {
        let ticketing = &cookoff.ticketing;
        let is_dropped =
            |id: &TicketId| ticketing.amendments.get(id).is_some_and(|amendment| amendment.dropped);
        let by_id: HashMap<_, _> = split.parts.iter().map(|part| (part.id, part)).collect();
        let is_out = |id: &TicketId| is_dropped(id) || by_id.get(id).is_some_and(|part| part.done);
        let counts = |decision: &&Decision| {
            decision.tag != Tag::Pending && decision.reason != Reason::Dismissed
        };
        let placed = assessment.decisions.iter().zip(0..).filter(|(decision, _)| counts(decision));
        let places: BTreeMap<_, usize> =
            placed.map(|(decision, place)| (decision.id, place)).collect();
        let mut by_file: BTreeMap<&String, Vec<TicketId>> = BTreeMap::new();
        for part in split.parts.iter().filter(|part| !is_out(&part.id)) {
            part.files.iter().for_each(|file| by_file.entry(file).or_default().push(part.id));
        }
        // Links grow with the square, and so many tickets cannot be exported.
        by_file.retain(|_, sharing| sharing.len() <= MOST_TICKETS);

        let concerns = |part: &Part, id: Id, lines: &[Line]| {
            part.decisions.iter().any(|named| *assessment.twins.get(named).unwrap_or(named) == id)
                || lines.iter().any(|line| {
                    topic::holds(&part.lines, *line) || topic::holds(&part.cited, *line)
                })
        };
        // One that changes the shared text, or that belongs nowhere, goes to every ticket.
        let reach = |place: &usize| {
            let decision = &assessment.decisions[*place];
            let overruled = answer(decision).into_iter().flat_map(|answer| &answer.overrules);
            let overruled: Vec<_> = overruled.map(|words| words.line).collect();
            let lines = [&decision.question.lines[..], &overruled].concat();
            let is_general = overruled.iter().any(|line| topic::holds(&split.shared, *line))
                || !split.parts.iter().any(|part| concerns(part, decision.id, &lines));
            (decision.id, lines, is_general)
        };
        let reaches: Vec<_> = places.values().map(reach).collect();

        let work = || split.parts.iter().filter(|part| !part.acceptance && !is_dropped(&part.id));
        let last_of = |(id, lines, is_general): &(Id, Vec<Line>, bool)| {
            let concerned = work().filter(|part| !is_general && concerns(part, *id, lines));
            Some((*id, concerned.max_by_key(|part| !part.optional)?.id))
        };
        let last: BTreeMap<_, _> = reaches.iter().filter_map(last_of).collect();

        let ticket = |part: &Part| {
            let amendment = ticketing.amendments.get(&part.id).cloned().unwrap_or_default();
            let own = reaches.iter().filter(|(id, lines, is_general)| {
                part.acceptance || *is_general || concerns(part, *id, lines)
            });
            let decisions: Vec<_> = own.map(|(id, ..)| *id).collect();
            let is_met_later =
                |id: &Id| !part.acceptance && last.get(id).is_some_and(|last| *last != part.id);
            let sharing = part.files.iter().flat_map(|file| by_file.get(file)).flatten().copied();
            let trackers = TrackerKind::value_variants().iter().copied();
            Ticket {
                met_later: decisions.iter().copied().filter(is_met_later).collect(),
                part: Part {
                    title: amendment
                        .title
                        .map_or_else(|| part.title.clone(), |title| naming::short(&title)),
                    priority: amendment.priority.unwrap_or(part.priority),
                    decisions,
                    after: awaited(&by_id, part, &is_out),
                    ..part.clone()
                },
                dropped: amendment.dropped,
                linked: sharing
                    .filter(|id| *id != part.id)
                    .collect::<BTreeSet<_>>()
                    .into_iter()
                    .collect(),
                exports: trackers
                    .filter_map(|kind| {
                        Some((kind, ticketing.exports.get(&(kind, part.id))?.clone()))
                    })
                    .collect(),
            }
        };
        let tickets = split.parts.iter().filter(|part| !part.done).map(ticket).collect();
        let proposal = cookoff.exam().and_then(|exam| exam.proposal.as_ref());
        Self {
            called_no_work: proposal
                .map(|proposal| not_work::called_so(proposal, &cookoff.spec))
                .unwrap_or_default(),
            tickets,
            spec: Arc::clone(&cookoff.spec),
            spec_name: cookoff.spec_path.display().to_string(),
            decisions: Arc::clone(&assessment.decisions),
            places,
            errata: assessment.errata.clone(),
            split,
            criteria: OnceLock::new(),
            context: OnceLock::new(),
            removals: OnceLock::new(),
            box_names: OnceLock::new(),
        }
    }

    /// The tickets that will be exported.
    pub fn kept(&self) -> impl Iterator<Item = &Ticket> {
        self.tickets.iter().filter(|ticket| !ticket.dropped)
    }

    /// What each kept ticket comes after, without what follows from the rest of that.
    pub fn directly_after(&self) -> BTreeMap<TicketId, Vec<TicketId>> {
        let mut before: BTreeMap<TicketId, BTreeSet<TicketId>> = BTreeMap::new();
        let direct = |ticket: &Ticket| {
            let (mut all, mut direct) = (BTreeSet::new(), ticket.part.after.clone());
            all.extend(direct.iter().filter_map(|id| before.get(id)).flatten());
            direct.retain(|id| !all.contains(id));
            all.extend(&direct);
            before.insert(ticket.id(), all);
            (ticket.id(), direct)
        };
        self.kept().map(direct).collect()
    }

    /// As [`Spec::places`].
    pub fn places(&self, ranges: &[Lines]) -> String {
        self.spec.places(ranges)
    }

    pub fn touched_by(&self, id: Id) -> impl Iterator<Item = &Ticket> {
        self.kept().filter(move |ticket| ticket.part.decisions.contains(&id))
    }

    pub fn decisions<'a>(&'a self, ticket: &'a Ticket) -> impl Iterator<Item = &'a Decision> {
        ticket.part.decisions.iter().filter_map(|id| self.decisions.get(*self.places.get(id)?))
    }

    /// The open cards for which this ticket takes a default.
    pub fn defaults<'a>(&'a self, ticket: &'a Ticket) -> impl Iterator<Item = &'a Decision> {
        self.decisions(ticket).filter(|decision| decision.is_open())
    }

    /// What the Chef must do before this ticket can be built.
    pub fn blocker(&self, ticket: &Ticket) -> Option<String> {
        self.defaults(ticket).find_map(|decision| {
            Some(format!("{}: {} {}", decision.id, decision.question.text, decision.blocker()?))
        })
    }
}

impl Ticket {
    pub fn id(&self) -> TicketId {
        self.part.id
    }

    pub fn priority(&self) -> Priority {
        self.part.priority
    }
}

/// The tickets that `part` comes after. One that is out, because it is dropped or done, passes on
/// those that it came after.
fn awaited(
    by_id: &HashMap<TicketId, &Part>,
    part: &Part,
    is_out: &dyn Fn(&TicketId) -> bool,
) -> Vec<TicketId> {
    let (mut seen, mut pending) = (BTreeSet::new(), part.after.clone());
    while let Some(id) = pending.pop() {
        if seen.insert(id) && is_out(&id) {
            pending.extend(by_id.get(&id).into_iter().flat_map(|other| &other.after));
        }
    }
    seen.into_iter().filter(|id| !is_out(id)).collect()
}

/// What a builder is to go by: the settled answer, or else the default.
pub fn answer(decision: &Decision) -> Option<&Answer> {
    let default = || decision.fallback().filter(|_| decision.is_open());
    decision.settled.as_ref().or_else(|| default().map(|(choice, _)| &*choice.answer))
}
