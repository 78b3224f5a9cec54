//! The Chef's moves on tickets.

use crate::app::AppCommand;
use crate::cookoff::record::{Amendment, Event, Priority, TicketId};
use crate::sys::text::count;
use crate::tickets::{ExportStatus, Exported};
use crate::tui::keys::TicketAction;
use crate::tui::screens::cookoff::state::{CookoffScreen, Tab};
use crate::tui::ui::{Confirmation, Overlay, Purpose, Ui};
use crate::workspace::settings::TrackerKind;

pub fn act(screen: &mut CookoffScreen, ui: &mut Ui, action: TicketAction) {
    match (action, screen.ticket().map(|ticket| ticket.part.clone())) {
        (TicketAction::Draft, _) => ui.send(AppCommand::DraftTickets),
        (_, None) => {}
        (TicketAction::Retitle, Some(part)) => ui.ask_for(Purpose::Title(part.id), &part.title),
        (TicketAction::Reprioritise, Some(part)) => {
            let next = match part.priority {
                Priority::High => Priority::Medium,
                Priority::Medium => Priority::Low,
                Priority::Low => Priority::High,
            };
            amend(screen, ui, part.id, |amendment| amendment.priority = Some(next));
        }
        (TicketAction::Drop, Some(part)) => {
            amend(screen, ui, part.id, |amendment| amendment.dropped = !amendment.dropped);
        }
    }
}

pub fn amend(
    screen: &mut CookoffScreen,
    ui: &mut Ui,
    id: TicketId,
    change: impl FnOnce(&mut Amendment),
) {
    let ticketing = &screen.snapshot.cookoff.ticketing;
    let mut amendment = ticketing.amendments.get(&id).cloned().unwrap_or_default();
    change(&mut amendment);
    // An id means nothing until the split that gave it is in the journal.
    if ticketing.fixed.as_ref() != Some(&screen.plan.split) {
        screen.apply(Event::Fixed { split: Box::new((*screen.plan.split).clone()) }, ui);
    }
    screen.apply(Event::Amended { id, amendment }, ui);
}

pub fn offer_export(screen: &CookoffScreen, ui: &mut Ui, place: &str) {
    let mut words = format!("{} go to {place}.", count(screen.plan.kept().count(), "ticket"));
    if let open @ 1.. = screen.assessment.open().len() {
        words += &format!(
            " With {} still open, they assume a default for each, and say so.",
            count(open, "card")
        );
    }
    ui.overlays.insert(0, Overlay::Confirm(Confirmation::Export, words));
}

pub fn export(screen: &mut CookoffScreen, ui: &mut Ui) {
    (screen.is_exporting, screen.failure, screen.tab) = (true, None, Tab::Tickets);
    ui.send(AppCommand::Export);
}

pub fn export_in_brief(exported: &Exported) -> String {
    let tally = |wanted| exported.tickets.iter().filter(|(.., status)| *status == wanted).count();
    let mut words =
        format!("{} created in {}", count(tally(ExportStatus::Created), "ticket"), exported.kind);
    if let rewritten @ 1.. = tally(ExportStatus::Rewritten) {
        words += &format!("; {rewritten} rewritten");
    }
    if let stale @ 1.. = tally(ExportStatus::Stale) {
        words += &format!("; {stale} out of date, since the spec has changed");
        words += match exported.kind {
            TrackerKind::Local => " (R on the Tasks view starts one again; then export)",
            TrackerKind::Markdown | TrackerKind::Dahso | TrackerKind::Github => {
                " (y copies a ticket's new text)"
            }
        };
    }
    words + "."
}
