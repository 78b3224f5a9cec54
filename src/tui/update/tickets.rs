//! The Chef's moves on tickets.

use crate::app::{ExportStatus, Exported};
use crate::cookoff::record::{Amendment, Event, Priority, TicketId};
use crate::sys::text::count;
use crate::tui::keys::Action;
use crate::tui::room::Tab;
use crate::tui::state::{Effect, Purpose, State};

pub fn act(state: &mut State, action: Action) {
    let Some(part) =
        state.room.as_ref().and_then(|room| room.ticket()).map(|ticket| ticket.part.clone())
    else {
        return;
    };
    let next = [Priority::Medium, Priority::Low, Priority::High][part.priority as usize];
    match action {
        Action::Retitle => state.ask_for(Purpose::Title(part.id), &part.title),
        Action::Reprioritise => amend(state, part.id, |amendment| amendment.priority = Some(next)),
        _ => amend(state, part.id, |amendment| amendment.dropped ^= true),
    }
}

pub fn amend(state: &mut State, id: TicketId, change: impl FnOnce(&mut Amendment)) {
    let Some(room) = &mut state.room else { return };
    let ticketing = &room.snapshot.cookoff.ticketing;
    let mut amendment = ticketing.amendments.get(&id).cloned().unwrap_or_default();
    change(&mut amendment);
    // An id means nothing until the split that gave it is in the journal.
    if ticketing.fixed.as_ref() != Some(&room.plan.split) {
        room.apply(Event::Fixed { split: Box::new((*room.plan.split).clone()) }, state.now);
    }
    room.apply(Event::Amended { id, amendment }, state.now);
}

pub fn export(state: &mut State) -> Option<Effect> {
    let room = state.room.as_mut()?;
    (room.is_exporting, room.failure, room.tab) = (true, None, Tab::Tickets);
    Some(Effect::Export)
}

pub fn arrived(state: &mut State, exported: Exported) {
    let tally = |wanted| exported.tickets.iter().filter(|(.., status)| *status == wanted).count();
    let others = [
        (ExportStatus::Rewritten, "rewritten"),
        (ExportStatus::Stale, "changed here but left alone there"),
    ]
    .into_iter();
    let others: String = others
        .filter(|(status, _)| tally(*status) > 0)
        .map(|(status, words)| format!("; {} {words}", tally(status)))
        .collect();
    state.say(format!(
        "{} created in {}{others}.",
        count(tally(ExportStatus::Created), "ticket"),
        exported.kind
    ));
    if let Some(room) = &mut state.room {
        (room.is_exporting, room.exported) = (false, Some(exported));
    }
}
