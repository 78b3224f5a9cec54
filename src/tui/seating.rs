//! The choice of other agents, when one of the usual ones does not work here.

use super::ui::{Overlay, Ui};
use crate::app::AppCommand;
use crate::sys::{Error, Hint};

pub fn offer(ui: &mut Ui, error: &Error) {
    if let Some(Hint::ChooseAgents(offer)) = &error.hint {
        // Beneath any text box, so that a digit that is being typed chooses nothing.
        ui.overlays.insert(0, Overlay::Agents(error.cause.clone(), offer.clone()));
    }
}

pub fn allows(ui: &Ui, index: usize) -> bool {
    matches!(ui.overlays.last(), Some(Overlay::Agents(_, offer)) if index < offer.pairs.len())
}

pub fn choose(ui: &mut Ui, index: usize) {
    if let Some(Overlay::Agents(_, offer)) = ui.overlays.pop()
        && let Some(agents) = offer.pairs.get(index).cloned()
    {
        ui.send(AppCommand::UseAgents { agents, are_kept: offer.kept_in.is_some() });
    }
}
