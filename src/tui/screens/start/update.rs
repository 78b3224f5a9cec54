//! What keys do on the start screen.

use regex::Regex;

use super::state::StartScreen;
use crate::app::{AppCommand, IfUnexamined, demo};
use crate::tui::keys::StartAction;
use crate::tui::reader::search_pattern;
use crate::tui::step::cycle;
use crate::tui::ui::{Purpose, Ui};

pub fn act(screen: &mut StartScreen, ui: &mut Ui, action: StartAction) {
    match action {
        StartAction::Open => {
            screen.failure = None;
            if let Some(listing) = screen.specs().get(screen.cursor) {
                ui.send(AppCommand::Open(listing.spec.clone(), exam(screen)));
            }
        }
        StartAction::Paste => ui.ask_for(Purpose::Spec, ""),
        StartAction::ToggleOffline => screen.offline = !screen.offline,
        StartAction::Demo => ui.send(AppCommand::PlayDemo { pace: demo::PACE }),
    }
}

pub fn submit(screen: &StartScreen, ui: &mut Ui, spec: String) -> bool {
    ui.send(AppCommand::OpenPasted(spec + "\n", exam(screen)));
    true
}

/// The cursor follows a search as it is typed.
pub fn follow_search(screen: &mut StartScreen, ui: &Ui) {
    if let Some((Purpose::Search, area)) = ui.input()
        && let Some(pattern) = search_pattern(&area.lines().concat())
        && let Some(found) = screen.specs().iter().position(|it| pattern.is_match(&it.name))
    {
        screen.cursor = found;
    }
}

/// False if nothing matches.
pub fn find(screen: &mut StartScreen, pattern: &Regex, direction: isize) -> bool {
    let mut order = cycle(Some(screen.cursor), screen.specs().len(), direction);
    let found = order.find(|index| pattern.is_match(&screen.specs()[*index].name));
    screen.cursor = found.unwrap_or(screen.cursor);
    found.is_some()
}

fn exam(screen: &StartScreen) -> IfUnexamined {
    if screen.offline { IfUnexamined::ExamineOffline } else { IfUnexamined::Examine }
}
