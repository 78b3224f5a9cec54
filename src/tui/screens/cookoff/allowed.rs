//! Which actions would do anything now.

use super::state::{CookoffScreen, Pane, Tab};
use super::view::layout::Layout;
use crate::cookoff::record::Exam;
use crate::cookoff::rules::apply::SpecChange;
use crate::cookoff::rules::{Decision, chef};
use crate::tui::keys::{CardAction, CookoffAction, TicketAction};
use crate::tui::ui::Ui;

pub fn card(screen: &CookoffScreen, ui: &Ui, action: CardAction) -> bool {
    let open = screen.assessment.open();
    // No key may settle a card that cannot be seen.
    let seen = |test: &dyn Fn(&Decision) -> bool| {
        screen.card().is_some_and(test) && shows_card(screen, ui)
    };
    match action {
        CardAction::Pick(key) => seen(&|card| card.choice(key).is_some()),
        CardAction::Confirm => seen(&|card| card.to_confirm().is_some()),
        CardAction::Answer | CardAction::Dismiss => seen(&|_| true),
        CardAction::AskBack => seen(&|_| !screen.assessment.offline),
        CardAction::Later => seen(&|card| card.is_open() && open.len() > 1),
        CardAction::Reopen => seen(&Decision::is_closed),
        CardAction::Rework => screen.card().is_some_and(|card| screen.commits.is_outdated(card)),
        CardAction::ShowLines => screen.card().is_some(),
        CardAction::ShowCode => !screen.citations().is_empty(),
        CardAction::Sideways(_) => open.iter().any(|open| Some(open.id) != screen.selected),
    }
}

pub fn cookoff(screen: &CookoffScreen, ui: &Ui, action: CookoffAction) -> bool {
    match action {
        CookoffAction::ShowCard => screen.card().is_some(),
        CookoffAction::Undo => ui.fits() && screen.undoable().is_some(),
        CookoffAction::Defaults => ui.fits() && !chef::defaultable(&screen.assessment).is_empty(),
        CookoffAction::Enough => screen.snapshot.live,
        CookoffAction::Resume => screen.can_resume(),
        CookoffAction::Note(_) => !screen.notes.is_empty(),
        CookoffAction::Apply => {
            is_idle(screen) && !screen.snapshot.outdated && SpecChange::any_in(&screen.assessment)
        }
        CookoffAction::Export => {
            is_idle(screen) && !screen.snapshot.outdated && !screen.is_exporting
        }
        CookoffAction::Focus(_)
        | CookoffAction::Zoom
        | CookoffAction::EditSpec
        | CookoffAction::Copy => true,
    }
}

pub fn ticket(screen: &CookoffScreen, action: TicketAction) -> bool {
    match action {
        TicketAction::Retitle | TicketAction::Reprioritise | TicketAction::Drop => {
            screen.ticket().is_some() && !screen.is_exporting
        }
        TicketAction::Draft => {
            is_idle(screen)
                && !screen.plan.split.listed
                && screen.exam().is_some_and(Exam::lacks_proposal)
        }
    }
}

fn is_idle(screen: &CookoffScreen) -> bool {
    screen.assessment.finished && !screen.snapshot.live
}

fn shows_card(screen: &CookoffScreen, ui: &Ui) -> bool {
    // The footer asks for each of its keys, so the usual case does without a layout.
    let has_focus = (screen.tab, screen.focus) == (Tab::Cookoff, Pane::Card);
    ui.fits() && (has_focus || !Layout::of(ui, screen).area_of(Pane::Card).is_empty())
}
