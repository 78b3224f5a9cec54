//! The Chef's moves on a card.

use std::collections::BTreeSet;

use crate::app::AppCommand;
use crate::cookoff::Id;
use crate::cookoff::record::Event;
use crate::cookoff::rules::Decision;
use crate::cookoff::rules::chef::{self, Move};
use crate::sys::text::{count, list};
use crate::tui::keys::CardAction;
use crate::tui::messages::Effect;
use crate::tui::screens::cookoff::state::{CookoffScreen, Pane, Tab};
use crate::tui::step::cycle;
use crate::tui::ui::{Purpose, Ui};
use crate::workspace::voice::Phrase;

pub fn act(screen: &mut CookoffScreen, ui: &mut Ui, action: CardAction) {
    let is_guarded = screen.is_guarded(ui.now);
    let chosen = match (action, screen.card()) {
        (CardAction::Sideways(direction), card) => {
            let (queue, id) = (screen.queue(), card.map(|card| card.id));
            let here = queue.iter().position(|open| Some(*open) == id);
            return screen
                .select(cycle(here, queue.len(), direction).next().map(|next| queue[next]));
        }
        (_, None) => return,
        (CardAction::ShowLines, Some(card)) => {
            screen.spec.show(card.question.lines.clone());
            return screen.switch_to(Tab::Spec);
        }
        (CardAction::ShowCode, _) => {
            let root = screen.snapshot.paths.root().to_owned();
            return ui.effects.push(Effect::Cite(root, screen.citations()));
        }
        (CardAction::Rework, Some(card)) => return ui.send(AppCommand::Rework(card.id)),
        (CardAction::Reopen, Some(card)) => Move::Reopen(card.id),
        _ if is_guarded => {
            return ui.say(
                "This card has only just appeared. Press the key again if it was meant for it.",
            );
        }
        (CardAction::Pick(key), Some(card)) => Move::Pick(card.id, key),
        (CardAction::Confirm, Some(card)) => match card.to_confirm() {
            Some(choice) => Move::Pick(card.id, choice.key),
            None => return,
        },
        (CardAction::Dismiss, Some(card)) => Move::Dismiss(card.id),
        (CardAction::Answer, Some(card)) => {
            let so_far = card.settled.as_ref().map_or("", |answer| &answer.decision);
            return ui.ask_for(Purpose::Answer(card.id), so_far);
        }
        (CardAction::AskBack, Some(card)) => return ui.ask_for(Purpose::AskBack(card.id), ""),
        (CardAction::Later, Some(card)) => return put_off(screen, card.id),
    };
    play(screen, ui, chosen);
}

/// A key that looks as if it should settle the card says why it did not.
pub fn explain_refusal(screen: &CookoffScreen, ui: &mut Ui, action: CardAction) {
    let Some(card) = screen.card().filter(|card| card.is_open()) else { return };
    if action == CardAction::Confirm && card.to_confirm().is_none() {
        ui.say("There is no agreed option to confirm. Press an option's key, or e.");
    } else if let CardAction::Pick(key) = action
        && card.choice(key).is_none()
    {
        ui.say(format!("This card has no option {key}."));
    }
}

pub fn accept_defaults(screen: &mut CookoffScreen, ui: &mut Ui) {
    let mut ids = chef::defaultable(&screen.assessment);
    ids.retain(|id| !screen.has_just_appeared(*id, ui.now));
    if !ids.is_empty() {
        play(screen, ui, Move::Defaults(ids));
    }
}

pub fn undo(screen: &mut CookoffScreen, ui: &mut Ui) {
    let Some(ids) = screen.undoable() else { return };
    screen.moves.truncate(screen.moves.iter().rposition(|made| *made == ids).unwrap_or(0));
    if ids.is_empty() {
        ui.say("A follow-up cannot be taken back. Press u again to undo the answer before it.");
    } else {
        play(screen, ui, Move::Undo(ids));
    }
}

/// Shows the move's result in this very frame, and sends it to be saved. False if it is refused.
pub fn play(screen: &mut CookoffScreen, ui: &mut Ui, chosen: Move) -> bool {
    let event = match chef::event(&screen.snapshot.cookoff, &screen.assessment, chosen.clone()) {
        Ok(event) => event,
        Err(error) => {
            ui.say(error.cause);
            return false;
        }
    };
    let was_open = screen.card().is_some_and(Decision::is_open);
    let moved = event.ruled_on();
    if !matches!(event, Event::Undone { .. }) {
        screen.moves.push(moved.clone());
    }
    let before = screen.assessment.clone();
    screen.apply(event.clone(), ui);

    let heard = ui.voice.say(Phrase::Recorded);
    let mut message = match chosen {
        Move::Pick(id, key) => format!("{heard} {id}: option {key}."),
        Move::Answer(id, _) => format!("{heard} {id}: in your words."),
        Move::Dismiss(id) => format!("{heard} {id} is dismissed."),
        Move::Reopen(id) => format!("{id} is open again."),
        Move::Defaults(ids) => format!("{heard} {} accepted.", count(ids.len(), "default")),
        Move::AskBack(id, _) => {
            put_off(screen, id);
            format!("{id} goes back to both agents.")
        }
        Move::Undo(ids) => {
            screen.select(ids.first().copied());
            format!("Undone: {}.", list(ids.iter().take(8)))
        }
    };
    let clash = chef::new_clashes(&before, &screen.assessment).first().map(|card| card.id);
    let clash = clash.filter(|_| matches!(event, Event::Ruled { .. }));
    if let Some(card) = clash {
        screen.select(Some(card));
        screen.guard(ui.now);
        message = format!("That clashes with {card}, which is open again.");
    } else if was_open
        && !matches!(event, Event::Undone { .. })
        && !screen.card().is_some_and(Decision::is_open)
    {
        screen.focus = Pane::Card;
        if screen.tab == Tab::Cookoff || !screen.assessment.open().is_empty() {
            screen.select_first();
        }
        // One key too many must not change what the agents settled.
        if screen.is_reviewing() {
            screen.guard(ui.now);
        }
    }
    let touched = |id: &Id| {
        screen
            .plan
            .touched_by(*id)
            .filter(|ticket| !ticket.exports.is_empty())
            .map(|ticket| ticket.id())
            .collect::<Vec<_>>()
    };
    let exported: BTreeSet<_> = moved.iter().flat_map(touched).collect();
    let is_outdated =
        |id: &&Id| screen.decision(**id).is_some_and(|it| screen.commits.is_outdated(it));
    let affects = if let Some(id) = moved.iter().find(is_outdated) {
        screen.select(Some(*id));
        " Work has landed on the earlier answer.".into()
    } else if exported.is_empty() {
        String::new()
    } else {
        format!(" This changes exported ticket {}.", list(exported))
    };
    ui.say(message + &affects);
    true
}

fn put_off(screen: &mut CookoffScreen, id: Id) {
    screen.deferred.retain(|deferred| *deferred != id);
    screen.deferred.push(id);
    screen.select(screen.queue().first().copied());
}
