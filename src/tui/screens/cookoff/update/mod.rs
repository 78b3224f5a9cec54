//! What keys and the worker's events do to a cookoff on screen.

pub mod cards;
pub mod moving;
pub mod tickets;

use super::state::{CookoffScreen, Pane, Tab};
use crate::app::{Activity, AppCommand, Snapshot};
use crate::cookoff::grilled;
use crate::cookoff::rules::chef::{self, Move};
use crate::cookoff::sheet;
use crate::sys::text::one_line;
use crate::tui::applying;
use crate::tui::keys::CookoffAction;
use crate::tui::messages::Effect;
use crate::tui::step::{Step, cycle};
use crate::tui::ui::{Purpose, Ui};
pub use tickets::{export_in_brief, offer_export};

pub fn act(screen: &mut CookoffScreen, ui: &mut Ui, action: CookoffAction) {
    match action {
        CookoffAction::Defaults => cards::accept_defaults(screen, ui),
        CookoffAction::Undo => cards::undo(screen, ui),
        CookoffAction::ShowCard => screen.tab = Tab::Cookoff,
        CookoffAction::Note(direction) => moving::among_notes(screen, direction),
        CookoffAction::Focus(direction) => {
            let panes = screen.panes();
            let here = panes.iter().position(|pane| *pane == screen.focus);
            screen.focus = panes[cycle(here, panes.len(), direction).next().unwrap_or(0)];
        }
        CookoffAction::Zoom => screen.zoomed = !screen.zoomed,
        CookoffAction::Copy => {
            if let Some(text) = copied(screen) {
                ui.effects.push(Effect::Copy(text, screen.snapshot.paths.clone()));
            }
        }
        CookoffAction::EditSpec => {
            let on_card = screen.card().and_then(|card| card.question.lines.first().copied());
            let line = if screen.tab == Tab::Spec { screen.spec.top } else { on_card.unwrap_or(1) };
            ui.effects.push(Effect::Edit(screen.snapshot.paths.file_at(&screen.spec.text, line)));
        }
        CookoffAction::Enough => ui.send(AppCommand::Stop(Activity::Exam)),
        CookoffAction::Resume => {
            (screen.failure, screen.notices) = (None, Vec::new());
            ui.send(AppCommand::Resume);
        }
        CookoffAction::Apply => applying::open(ui, screen.snapshot.paths.clone(), false),
        CookoffAction::Export => ui.send(AppCommand::CheckExport),
    }
}

pub fn receive(screen: &mut CookoffScreen, ui: &mut Ui, snapshot: Snapshot) {
    let (before, taken_in) = (screen.assessment.clone(), screen.snapshot.cookoff.taken_in.clone());
    if screen.receive(snapshot, ui.now) && ui.bell && !ui.has_focus {
        ui.effects.push(Effect::Bell);
    }
    if screen.snapshot.cookoff.taken_in != taken_in {
        // The last ruling on a card may now be a colleague's.
        screen.moves.clear();
        screen.guard(ui.now);
        ui.say("The grilled file has changed, as after a pull. These are its cards.");
    } else if let Some(card) = chef::new_clashes(&before, &screen.assessment).first()
        && before.finished
    {
        ui.say(format!("{} is open again: it clashes with another decision.", card.id));
    }
}

/// False if the words are refused.
pub fn submit(screen: &mut CookoffScreen, ui: &mut Ui, purpose: Purpose, text: String) -> bool {
    // While the Chef typed, the card may have been merged into its twin.
    let shown = |id| screen.decision(id).map_or(id, |card| card.id);
    match purpose {
        Purpose::Answer(id) => cards::play(screen, ui, Move::Answer(shown(id), text)),
        Purpose::AskBack(id) => cards::play(screen, ui, Move::AskBack(shown(id), text)),
        Purpose::Title(id) => {
            tickets::amend(screen, ui, id, |amendment| amendment.title = Some(one_line(&text)));
            true
        }
        Purpose::Task
        | Purpose::Rejection
        | Purpose::TestCommand
        | Purpose::Search
        | Purpose::Spec => false,
    }
}

/// One level nearer to the card.
pub fn back(screen: &mut CookoffScreen) {
    if screen.tab != Tab::Cookoff {
        screen.switch_to(Tab::Cookoff);
    } else if screen.zoomed {
        screen.zoomed = false;
    } else {
        screen.focus = Pane::Card;
        moving::among_cards(screen, Step::Lines(0));
    }
}

fn copied(screen: &CookoffScreen) -> Option<String> {
    if screen.tab == Tab::Tickets {
        return screen.ticket().map(|ticket| screen.plan.page(ticket));
    }
    match screen.card().filter(|_| screen.tab != Tab::Spec) {
        Some(card) => Some(sheet::card(&screen.snapshot.cookoff, card)),
        None => {
            let cookoff = &screen.snapshot.cookoff;
            let name = cookoff.spec_path.to_string_lossy();
            Some(grilled::render(cookoff, &screen.assessment, &name, Vec::new()))
        }
    }
}
