//! `jeff decide`.

use std::path::Path;
use std::slice;

use super::args::{Decide, GlobalArgs};
use super::exit::Exit;
use super::output::{self, hanging};
use super::{answers, json, report, ticket_report, trace};
use crate::agent::Usage;
use crate::app::tasks::{self, trace::SpecCommits};
use crate::cookoff::rules::chef::{self, Move};
use crate::cookoff::rules::{Assessment, Decision};
use crate::cookoff::store::CookoffHandle;
use crate::cookoff::{Id, sheet};
use crate::sys::{Error, Result};
use crate::tasks::store::Store;
use crate::tickets::Plan;
use crate::workspace::settings::Settings;
use crate::workspace::voice::{Phrase, Voice};

pub fn run(arguments: Decide, global: GlobalArgs) -> Result<Exit> {
    if let Some(file) = &arguments.from {
        return from_sheet(&arguments.spec, file, global);
    }
    let moves =
        arguments.defaults || arguments.id.is_some_and(|id| chosen(id, &arguments).is_some());
    let open = if moves { CookoffHandle::open_to_move } else { CookoffHandle::open };
    let mut handle = open(&arguments.spec)?;
    let voice = Settings::load(&handle.paths.workspace, global.layer())?.voice;
    let before = handle.assessment();
    let mut moved = Vec::new();
    if let Some((id, chosen)) = arguments.id.and_then(|id| Some((id, chosen(id, &arguments)?))) {
        if !handle.is_unfinished(&chosen) {
            handle.play(chosen)?;
        }
        moved.push(id);
    }
    let defaults =
        if arguments.defaults { chef::defaultable(&handle.assessment()) } else { Vec::new() };
    if !defaults.is_empty() {
        handle.play(Move::Defaults(defaults.clone()))?;
        moved.extend(defaults);
    }
    if !moved.is_empty() {
        handle.publish().map_err(|error| Error {
            cause: format!("your decision is saved, but {}", error.cause),
            ..error
        })?;
    } else if moves {
        finish_publishing(&mut handle)?;
    }

    let assessment = handle.assessment();
    let single = arguments.id.map(|id| chef::find(&assessment, id)).transpose()?;
    let store = Store::of(&handle.paths.workspace);
    // Also with no export on record, since the tasks may have been built in another clone.
    let commits = SpecCommits::read(&store, handle.cookoff())?;
    let reworked = single.filter(|_| arguments.rework);
    let filed = reworked.map(|it| tasks::rework(&store, handle.cookoff(), it)).transpose()?;
    if global.json {
        let built = || (!commits.0.is_empty()).then(|| Plan::of(handle.cookoff(), &assessment));
        let plan = exported(&handle, &assessment).or_else(built);
        let mut result =
            json::cookoff(&handle, &assessment, plan.as_ref(), &commits, Usage::default());
        if let Some((task, _)) = filed {
            result["rework"] = serde_json::json!(task.id);
        }
        output::json(&result)?;
        return Ok(Exit::Done);
    }
    let offers = match &filed {
        Some(filed) => trace::filed(filed),
        None => offers(&handle, single.map_or(&assessment.decisions, slice::from_ref), &commits),
    };
    let said = if !moved.is_empty() || arguments.defaults {
        receipt(&handle, &before, &assessment, &moved, voice)
    } else if filed.is_some() {
        String::new()
    } else if let Some(decision) = single {
        let spec = &handle.cookoff().spec;
        let settled =
            decision.settled.as_ref().map(|_| hanging("  ", &report::outcome(decision, spec)));
        let card = format!("{}\n{}", report::card(decision, spec), settled.unwrap_or_default());
        let plan = Plan::of(handle.cookoff(), &assessment);
        report::paragraphs([card.trim_end().to_owned(), trace::of(decision, &plan, &commits)])
    } else {
        listing(&handle, &assessment, voice)
    };
    output::print(&report::paragraphs([said, offers]))?;
    Ok(Exit::Done)
}

fn finish_publishing(handle: &mut CookoffHandle) -> Result<()> {
    if handle.finish_publishing()? {
        output::note(
            "An earlier command was cut short. Its decisions are now in the grilled file.",
        );
    }
    Ok(())
}

fn offers(handle: &CookoffHandle, decisions: &[Decision], commits: &SpecCommits) -> String {
    report::paragraphs(decisions.iter().map(|it| trace::offer(it, commits, &handle.paths.spec)))
}

fn from_sheet(spec: &Path, file: &Path, global: GlobalArgs) -> Result<Exit> {
    // First, since stdin may take a while, and the cards may move meanwhile.
    let returned = answers::read(file)?;
    let mut handle = CookoffHandle::open(spec)?;
    let voice = Settings::load(&handle.paths.workspace, global.layer())?.voice;
    let mut before = handle.assessment();
    let sheet::Taking { mut findings, events } =
        sheet::judge(handle.cookoff(), &before, &returned)?;
    if !events.is_empty() {
        // Again under the lock, so that a ruling made this instant is not overwritten.
        (before, findings) = handle.play_all(|cookoff, now| {
            let taking = sheet::judge(cookoff, &now, &returned)?;
            Ok((taking.events, (now, taking.findings)))
        })?;
        handle.publish().map_err(|error| error.within("the answers are saved"))?;
    } else {
        finish_publishing(&mut handle)?;
    }

    let after = handle.assessment();
    let (plan, commits) = (
        exported(&handle, &after),
        SpecCommits::read(&Store::of(&handle.paths.workspace), handle.cookoff())?,
    );
    if global.json {
        let mut result = json::cookoff(&handle, &after, plan.as_ref(), &commits, Usage::default());
        result["sheet"] = answers::json(&findings, &before, &after);
        output::json(&result)?;
    } else {
        output::print(&report::paragraphs([
            answers::receipt(&findings, &before, &after, &handle.paths.spec),
            opened_again(&before, &after).join("\n"),
            plan.map(|plan| ticket_report::affected(&handle, &plan)).unwrap_or_default(),
            report::next_step(&handle, &after, voice),
            offers(&handle, &after.decisions, &commits),
        ]))?;
    }
    Ok(answers::exit(&findings))
}

fn opened_again(before: &Assessment, after: &Assessment) -> Vec<String> {
    let cards = chef::new_clashes(before, after).into_iter();
    cards.map(|card| hanging("", &format!("{} is open again. {}", card.id, card.reason))).collect()
}

/// The tickets, once there has been an export.
fn exported(handle: &CookoffHandle, assessment: &Assessment) -> Option<Plan> {
    (!handle.cookoff().ticketing.exports.is_empty()).then(|| Plan::of(handle.cookoff(), assessment))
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

fn receipt(
    handle: &CookoffHandle,
    before: &Assessment,
    assessment: &Assessment,
    moved: &[Id],
    voice: Voice,
) -> String {
    let head = if moved.is_empty() {
        "No open card can take a default."
    } else {
        voice.say(Phrase::Recorded)
    };
    let mut lines = vec![head.to_owned()];
    lines.extend(
        moved
            .iter()
            .filter_map(|id| assessment.get(*id))
            .map(|decision| hanging("  ", &report::outcome(decision, &handle.cookoff().spec))),
    );
    lines.extend(opened_again(before, assessment));
    lines.push(format!(
        "Ambiguity is now {:.2}, and ready takes {} or less.",
        assessment.report.aggregate, assessment.report.threshold
    ));
    let next = assessment.open().first().map(|card| report::card(card, &handle.cookoff().spec));
    let affected = exported(handle, assessment)
        .map(|plan| ticket_report::affected(handle, &plan))
        .unwrap_or_default();
    report::paragraphs([
        lines.join("\n"),
        affected,
        next.unwrap_or_default(),
        report::next_step(handle, assessment, voice),
    ])
}

fn listing(handle: &CookoffHandle, assessment: &Assessment, voice: Voice) -> String {
    let rest = &assessment.decisions[assessment.open().len()..];
    let rest: Vec<_> = rest.iter().map(|it| report::settled(it, &handle.cookoff().spec)).collect();
    let rest = if rest.is_empty() {
        String::new()
    } else {
        format!("Not waiting for you:\n{}", rest.join("\n"))
    };
    report::paragraphs([
        report::scores(handle, assessment),
        report::tags(assessment),
        rest,
        report::errata(assessment, &handle.cookoff().spec),
        report::cards(handle, assessment),
        report::next_step(handle, assessment, voice),
    ])
}
