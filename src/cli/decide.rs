//! `jeff decide`.

use super::args::{Decide, Shared};
use super::output::{self, hanging};
use super::{Exit, json, report, tickets};
use crate::agent::Usage;
use crate::base::{Error, Result};
use crate::config::Settings;
use crate::cookoff::Id;
use crate::cookoff::rules::Board;
use crate::cookoff::rules::chef::{self, Move};
use crate::flow::Desk;
use crate::tickets::Plan;
use crate::voice::{Phrase, Voice};

pub fn run(arguments: Decide, shared: Shared) -> Result<Exit> {
    let mut desk = Desk::open(&arguments.spec)?;
    let voice = Settings::load(&desk.place.root, shared.layer())?.voice;
    let before = desk.board();
    let mut moved = Vec::new();
    if let Some((id, chosen)) = arguments.id.and_then(|id| Some((id, chosen(id, &arguments)?))) {
        desk.play(chosen)?;
        moved.push(id);
    }
    let defaults = if arguments.defaults { chef::defaultable(&desk.board()) } else { Vec::new() };
    if !defaults.is_empty() {
        desk.play(Move::Defaults(defaults.clone()))?;
        moved.extend(defaults);
    }
    if moved.is_empty() {
        desk.mend_grilled();
    } else {
        desk.publish().map_err(|error| Error {
            cause: format!("your decision is saved, but {}", error.cause),
            ..error
        })?;
    }

    let board = desk.board();
    let single = arguments.id.map(|id| chef::find(&board, id)).transpose()?;
    if shared.json {
        output::json(&json::cookoff(
            &desk,
            &board,
            exported(&desk, &board).as_ref(),
            Usage::default(),
        ))?;
    } else if !moved.is_empty() || arguments.defaults {
        output::print(&receipt(&desk, &before, &board, &moved, voice))?;
    } else if let Some(decision) = single {
        let settled = decision.settled.as_ref().map(|_| hanging("  ", &report::outcome(decision)));
        output::print(&format!(
            "{}\n{}",
            report::card(decision, &desk.cookoff().spec),
            settled.unwrap_or_default()
        ))?;
    } else {
        output::print(&listing(&desk, &board, voice))?;
    }
    Ok(Exit::Done)
}

/// The tickets, once there has been an export.
fn exported(desk: &Desk, board: &Board) -> Option<Plan> {
    (!desk.cookoff().ticketing.exports.is_empty()).then(|| Plan::of(desk.cookoff(), board))
}

fn chosen(id: Id, arguments: &Decide) -> Option<Move> {
    Some(match arguments {
        Decide { key: Some(key), .. } => Move::Pick(id, *key),
        Decide { answer: Some(text), .. } => Move::Answer(id, text.clone()),
        Decide { dismiss: true, .. } => Move::Dismiss(id),
        Decide { undo: true, .. } => Move::Undo(vec![id]),
        Decide { reopen: true, .. } => Move::Reopen(id),
        _ => return None,
    })
}

fn receipt(desk: &Desk, before: &Board, board: &Board, moved: &[Id], voice: Voice) -> String {
    let head = if moved.is_empty() {
        "No open card can take a default."
    } else {
        voice.say(Phrase::Recorded)
    };
    let mut lines = vec![head.to_owned()];
    lines.extend(
        moved
            .iter()
            .filter_map(|id| board.get(*id))
            .map(|decision| hanging("  ", &report::outcome(decision))),
    );
    for card in chef::new_clashes(before, board) {
        lines.push(hanging("", &format!("{} is open again. {}", card.id, card.reason)));
    }
    lines.push(format!(
        "Projected ambiguity: {:.2} (threshold {}).",
        board.report.aggregate, board.report.threshold
    ));
    let next = board.open().first().map(|card| report::card(card, &desk.cookoff().spec));
    let affected =
        exported(desk, board).map(|plan| tickets::affected(desk, &plan)).unwrap_or_default();
    report::paragraphs([
        lines.join("\n"),
        affected,
        next.unwrap_or_default(),
        report::next_step(desk, board, voice),
    ])
}

fn listing(desk: &Desk, board: &Board, voice: Voice) -> String {
    let rest = &board.decisions[board.open().len()..];
    let rest: Vec<_> = rest.iter().map(report::settled).collect();
    let rest = if rest.is_empty() {
        String::new()
    } else {
        format!("Not waiting for you:\n{}", rest.join("\n"))
    };
    report::paragraphs([
        report::scores(desk, board),
        rest,
        report::errata(board),
        report::cards(desk, board),
        report::next_step(desk, board, voice),
    ])
}
