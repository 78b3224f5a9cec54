//! The Chef's moves on a cookoff.

use std::collections::BTreeSet;

use super::moving;
use crate::cookoff::record::Event;
use crate::cookoff::rules::chef::{self, Move};
use crate::cookoff::rules::{Decision, grilled};
use crate::cookoff::{Basis, Id};
use crate::spec::Line;
use crate::sys::text::{count, list};
use crate::tui::cycle;
use crate::tui::keys::Action;
use crate::tui::room::{Pane, Room, Tab};
use crate::tui::state::{Effect, Purpose, State};
use crate::workspace::voice::Phrase;

pub fn act(state: &mut State, action: Action) -> Option<Effect> {
    let room = state.room.as_mut()?;
    let id = room.card().map(|card| card.id);
    let settles = matches!(
        action,
        Action::Pick(_)
            | Action::Confirm
            | Action::Dismiss
            | Action::Later
            | Action::Answer
            | Action::AskBack
    );
    if settles && room.is_guarded(state.now) {
        state.say("This card has only just appeared. Press the key again if it was meant for it.");
        return None;
    }
    match action {
        Action::Pick(key) => _ = play(state, Move::Pick(id?, key)),
        Action::Confirm => {
            let key = room.card()?.to_confirm()?.key;
            play(state, Move::Pick(id?, key));
        }
        Action::Dismiss => _ = play(state, Move::Dismiss(id?)),
        Action::Reopen => _ = play(state, Move::Reopen(id?)),
        Action::Defaults => {
            let mut ids = chef::defaultable(&room.assessment);
            ids.retain(|id| !room.has_just_appeared(*id, state.now));
            play(state, Move::Defaults(Some(ids).filter(|ids| !ids.is_empty())?));
        }
        Action::Undo => {
            let ids = undoable(room)?;
            room.moves.truncate(room.moves.iter().rposition(|made| *made == ids).unwrap_or(0));
            if ids.is_empty() {
                state
                    .say("A follow-up cannot be taken back. Press u again for the move before it.");
                return None;
            }
            play(state, Move::Undo(ids));
        }
        Action::Answer => {
            let so_far = room.card()?.settled.as_ref().map(|answer| answer.decision.clone());
            state.ask_for(Purpose::Answer(id?), &so_far.unwrap_or_default());
        }
        Action::AskBack => state.ask_for(Purpose::AskBack(id?), ""),
        Action::Later => put_off(room, id?),
        Action::Sideways(direction) => {
            let queue = room.queue();
            let next =
                cycle(queue.iter().position(|open| Some(*open) == id), queue.len(), direction)
                    .next()?;
            room.select(Some(queue[next]));
        }
        Action::ShowLines => {
            room.spec.show(room.card()?.question.lines.clone());
            room.switch_to(Tab::Spec);
        }
        Action::ShowCard => room.tab = Tab::Cookoff,
        Action::ShowCode => {
            let mut cited: Vec<_> =
                citations(room.card()?).map(|(file, line)| (file.to_owned(), line)).collect();
            cited.dedup_by(|later, first| later.0 == first.0);
            return Some(Effect::Cite(cited));
        }
        Action::Note(direction) => moving::among_notes(room, direction),
        Action::Focus(direction) => {
            let panes = room.panes();
            room.focus = panes[cycle(
                panes.iter().position(|pane| *pane == room.focus),
                panes.len(),
                direction,
            )
            .next()?];
        }
        Action::Zoom => room.zoomed ^= true,
        Action::Tab(index) => room.switch_to(*Tab::ALL.get(index)?),
        Action::Copy => return Some(Effect::Copy(copied(room)?)),
        Action::EditSpec => return Some(Effect::EditSpec),
        Action::Enough => return Some(Effect::Enough),
        Action::Resume => {
            (room.failure, room.notices) = (None, Vec::new());
            return Some(Effect::Resume);
        }
        _ => {}
    }
    None
}

/// Shows the move's result in this very frame, and queues it for the journal. `None` if it is refused.
pub fn play(state: &mut State, chosen: Move) -> Option<()> {
    let room = state.room.as_mut()?;
    let event = match chef::event(&room.snapshot.cookoff, &room.assessment, chosen.clone()) {
        Ok(event) => event,
        Err(error) => {
            state.say(error.cause);
            return None;
        }
    };
    let was_open = room.card().is_some_and(Decision::is_open);
    let moved = match &event {
        Event::Ruled { rulings, .. } => rulings.iter().map(|(id, _)| *id).collect(),
        Event::Undone { ids } => ids.clone(),
        _ => Vec::new(),
    };
    if !matches!(event, Event::Undone { .. }) {
        room.moves.push(moved.clone());
    }
    let before = room.assessment.clone();
    room.apply(event.clone(), state.now);

    let heard = state.voice.say(Phrase::Recorded);
    let mut message = match chosen {
        Move::Pick(id, key) => format!("{heard} {id}: option {key}."),
        Move::Answer(id, _) => format!("{heard} {id}: in your words."),
        Move::Dismiss(id) => format!("{heard} {id} is dismissed."),
        Move::Reopen(id) => format!("{id} is open again."),
        Move::Defaults(ids) => format!("{heard} {} accepted.", count(ids.len(), "default")),
        Move::AskBack(id, _) => {
            put_off(room, id);
            format!("{id} goes back to both agents.")
        }
        Move::Undo(ids) => {
            room.select(ids.first().copied());
            format!("Undone: {}.", list(ids.iter().take(8)))
        }
    };
    let clash = chef::new_clashes(&before, &room.assessment).first().map(|card| card.id);
    let clash = clash.filter(|_| matches!(event, Event::Ruled { .. }));
    if let Some(card) = clash {
        room.select(Some(card));
        room.guard(state.now);
        message = format!("That clashes with {card}, which is open again.");
    } else if was_open
        && !matches!(event, Event::Undone { .. })
        && !room.card().is_some_and(Decision::is_open)
    {
        room.focus = Pane::Card;
        if room.tab == Tab::Cookoff || !room.assessment.open().is_empty() {
            room.select_first();
        }
        // One key too many must not change what the agents settled.
        if room.is_reviewing() {
            room.guard(state.now);
        }
    }
    let touched = |id: &Id| {
        room.plan
            .touched_by(*id)
            .filter(|ticket| !ticket.exports.is_empty())
            .map(|ticket| ticket.id())
            .collect::<Vec<_>>()
    };
    let exported: BTreeSet<_> = moved.iter().flat_map(touched).collect();
    let affects = if exported.is_empty() {
        String::new()
    } else {
        format!(" This changes exported ticket {}.", list(exported))
    };
    state.say(message + &affects);
    Some(())
}

/// The last move made on this screen, or else the last one on the card in view.
pub fn undoable(room: &Room) -> Option<Vec<Id>> {
    let is_ruled = |id: &Id| {
        room.decision(*id).is_some_and(|card| card.id == *id)
            && !room.snapshot.cookoff.items[id].rulings.is_empty()
    };
    let last = room.moves.iter().rfind(|ids| ids.iter().all(is_ruled)).cloned();
    last.or_else(|| Some(vec![room.card().map(|card| card.id).filter(is_ruled)?]))
}

pub fn citations(card: &Decision) -> impl Iterator<Item = (&str, Line)> {
    card.choices.iter().flat_map(|choice| &choice.quotes).filter_map(|quote| match quote {
        Basis::Repo { file, line, .. } => Some((file.as_str(), *line)),
        _ => None,
    })
}

fn put_off(room: &mut Room, id: Id) {
    room.deferred.retain(|deferred| *deferred != id);
    room.deferred.push(id);
    room.select(room.queue().first().copied());
}

fn copied(room: &Room) -> Option<String> {
    if room.tab == Tab::Tickets {
        return room.ticket().map(|ticket| room.plan.page(ticket));
    }
    match room.card().filter(|_| room.tab != Tab::Spec) {
        Some(card) => {
            let options =
                card.choices.iter().map(|choice| format!("{}) {choice}\n", choice.keys()));
            Some(format!(
                "{} [{}] {}\n{}",
                card.id,
                card.tag,
                card.question.text,
                options.collect::<String>()
            ))
        }
        None => {
            let cookoff = &room.snapshot.cookoff;
            Some(grilled::render(
                cookoff,
                &room.exam()?.setup,
                &room.assessment,
                &cookoff.spec_path.to_string_lossy(),
            ))
        }
    }
}
