//! Tickets in plain text and as JSON: the preview, and what an export did.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use super::exit::Exit;
use super::output::{self, hanging};
use super::report;
use crate::app::Wrapup;
use crate::cookoff::record::{Exam, TicketId};
use crate::cookoff::store::CookoffHandle;
use crate::sys::log::ChildLog;
use crate::sys::text::{count, list};
use crate::sys::{Context, Error, Result, files};
use crate::tickets::trackers::HandOver;
use crate::tickets::{ExportStatus, Exported, Plan, Ticket};
use crate::tui::terminal;
use crate::workspace::settings::TrackerKind;

pub fn preview(handle: &CookoffHandle, plan: &Plan, shown: Option<TicketId>) -> Result<String> {
    if let Some(id) = shown {
        let ticket = plan.tickets.iter().find(|ticket| ticket.id() == id);
        let ticket = ticket.ok_or_else(|| {
            Error::new(format!("there is no ticket {id}"))
                .with_hint(format!("They are {}.", list(plan.tickets.iter().map(Ticket::id))))
        })?;
        return Ok(plan.page(ticket));
    }
    let how = match (plan.split.listed, plan.split.drafted) {
        (true, _) => "from the plan's own task list",
        (false, true) => "drafted by an agent",
        (false, false) => "split at the spec's headings and lists, with no model",
    };
    let head = format!(
        "{} for project \"{}\", {how}:",
        count(plan.kept().count(), "ticket"),
        plan.split.project
    );
    let mark = |ticket: &Ticket| match (ticket.dropped, ticket.exports.first()) {
        (true, _) => "  (dropped)".to_owned(),
        (_, Some((_, export))) => format!(
            "  (exported as {}{})",
            export.reference,
            if plan.is_stale(ticket) { ", changed since" } else { "" }
        ),
        _ => String::new(),
    };
    let after = plan.directly_after();
    let each = |ticket: &Ticket| {
        row(ticket, after.get(&ticket.id()).map_or(&[], Vec::as_slice), &mark(ticket))
    };
    let rows = plan.tickets.iter().map(each).collect::<Vec<_>>().join("\n");
    let spec = files::as_argument(handle.paths.named());
    let mut next = vec![format!("  jeff tickets {spec} --show ID    # read one")];
    if !plan.split.listed && handle.cookoff().exam().is_some_and(Exam::lacks_proposal) {
        next.push(format!("  jeff tickets {spec} --draft      # have an agent split it, as an export does: one call"));
    }
    next.push(format!("  jeff tickets {spec} --to local   # export; or dahso, github or markdown"));
    let next = next.join("\n");
    Ok(report::paragraphs([head, rows, defaults(plan), left_out(plan), next]))
}

/// What came of an export, if there was one.
pub fn export(wrapup: &Wrapup, with_next_step: bool) -> String {
    if let (Some(kind), Some(handle)) = (wrapup.unfinished_export, &wrapup.cookoff) {
        let (spec, name) = (files::as_argument(handle.paths.named()), json!(kind));
        let name = name.as_str().unwrap_or_default();
        return format!(
            "The export was stopped halfway. `jeff tickets {spec} --to {name}` finishes it."
        );
    }
    let Some(exported) = &wrapup.exported else { return String::new() };
    let next = if with_next_step { next_step(exported.kind) } else { "" };
    report::paragraphs([summary(exported), next.to_owned()])
}

fn summary(Exported { kind, plan, project, tickets, orphans, ticked }: &Exported) -> String {
    let statuses: BTreeMap<_, _> =
        tickets.iter().map(|(id, reference, status)| (*id, (reference, *status))).collect();
    let created = tickets.iter().filter(|(.., status)| *status == ExportStatus::Created).count();
    let place = match (kind, project) {
        (TrackerKind::Dahso, Some(row)) => format!("row {row}"),
        (_, Some(repository)) => repository.clone(),
        (_, None) => ".jeff/tasks".into(),
    };
    let kept = if created < tickets.len() {
        format!(", beside {} exported before", tickets.len() - created)
    } else {
        String::new()
    };
    let head = format!(
        "Created {} under project \"{}\" ({place}){kept}:",
        count(created, "ticket"),
        plan.split.project
    );
    let mark = |ticket: &Ticket| {
        let (reference, status) = statuses[&ticket.id()];
        let name = if *kind == TrackerKind::Local {
            format!("task {reference}")
        } else {
            reference.clone()
        };
        let remark = match status {
            ExportStatus::Created | ExportStatus::Unchanged => "",
            ExportStatus::Rewritten => ", rewritten",
            ExportStatus::Stale => ", out of date, since the spec has changed",
            ExportStatus::Retired => ", done or removed there",
        };
        format!("  ({name}{remark})")
    };
    let rows =
        plan.kept().map(|ticket| row(ticket, &[], &mark(ticket))).collect::<Vec<_>>().join("\n");
    let orphans = if orphans.is_empty() {
        String::new()
    } else {
        let step = match kind {
            TrackerKind::Local => "`cook abandon ID REASON` gives up one that is still open.",
            TrackerKind::Markdown | TrackerKind::Dahso | TrackerKind::Github => {
                "Close them there if you do not want them."
            }
        };
        format!("No longer in the plan, and left alone in {kind}: {}.\n{step}", list(orphans))
    };
    let ticked = if ticked.is_empty() {
        String::new()
    } else {
        format!("Ticked in the plan, but still open in {kind}: {}.", list(ticked))
    };
    let has_stale = tickets.iter().any(|(.., status)| *status == ExportStatus::Stale);
    let stale = if has_stale { how_to_renew(*kind) } else { "" }.to_owned();
    report::paragraphs([head, rows, stale, defaults(plan), left_out(plan), orphans, ticked])
}

fn how_to_renew(kind: TrackerKind) -> &'static str {
    match kind {
        TrackerKind::Local => {
            "To renew a task that is out of date, do this and export again:\n  \
             - If it has a plan or was abandoned, run `cook retry ID`.\n  \
             - If you have edited its task.md, move that file elsewhere.\n  \
             - If it has landed, run `cook reject ID REASON`. To keep it and change one\n    \
             answer, `jeff decide SPEC CARD --rework` files a task instead."
        }
        TrackerKind::Markdown | TrackerKind::Dahso | TrackerKind::Github => {
            "To renew a ticket that is out of date, paste in what `jeff tickets SPEC --show ID` prints."
        }
    }
}

fn next_step(kind: TrackerKind) -> &'static str {
    match kind {
        TrackerKind::Local => {
            "Read them in .jeff/tasks. `cook lock all` confirms them, and `cook all` builds them."
        }
        TrackerKind::Markdown => "Edit the spec and not this file, which each export writes anew.",
        TrackerKind::Dahso => {
            "Review them in the Dahso app. To have Dahso build them, run `/dahso:go` in Claude Code."
        }
        TrackerKind::Github => {
            "Review them on GitHub. `jeff cookoff` with --to-tickets=github --go builds them."
        }
    }
}

/// Starts `dahso:go` if nothing speaks against it or the user says so. Otherwise prints how.
pub fn hand_over(
    HandOver { command, objections }: &HandOver,
    root: &Path,
    as_json: bool,
) -> Result<Exit> {
    let has_terminal = terminal::is_available() && !as_json;
    let objections: String =
        objections.iter().map(|objection| format!("\n  - {objection}")).collect();
    if has_terminal
        && (objections.is_empty()
            || output::confirm(&format!("About `dahso:go`:{objections}\nStart it anyway?")))
    {
        let mut child = std::process::Command::new(&command[0]);
        let status = ChildLog::status(child.args(&command[1..]).current_dir(root));
        return Ok(Exit::passed(status.cannot("start", Path::new(&command[0]))?.success()));
    }
    let why = if objections.is_empty() { " it needs a terminal." } else { &objections };
    let text = format!(
        "\n`dahso:go` was not started:{why}\nTo start it:\n  {}",
        shell_words::join(command)
    );
    if as_json {
        output::note(&text)
    } else {
        output::print(&text)?
    }
    Ok(Exit::Done)
}

/// The exported tickets that no longer say what the plan says.
pub fn affected(handle: &CookoffHandle, plan: &Plan) -> String {
    let stale: Vec<_> = plan.kept().filter(|ticket| plan.is_stale(ticket)).collect();
    let Some((kind, _)) = stale.first().and_then(|ticket| ticket.exports.first()) else {
        return String::new();
    };
    let rows: Vec<_> =
        stale.iter().map(|ticket| format!("  {}. {}", ticket.id(), ticket.part.title)).collect();
    let step = match kind {
        TrackerKind::Local => format!(
            "`jeff tickets {} --to local` rewrites those that have no plan yet.",
            files::as_argument(handle.paths.named())
        ),
        TrackerKind::Markdown => format!(
            "`jeff tickets {} --to markdown` writes the file anew.",
            files::as_argument(handle.paths.named())
        ),
        TrackerKind::Dahso | TrackerKind::Github => format!(
            "jeff does not rewrite tickets in {kind}; `jeff tickets --show ID` prints the new text."
        ),
    };
    format!("Changed since the export:\n{}\n{step}", rows.join("\n"))
}

pub fn json(plan: &Plan) -> Value {
    let each = |ticket: &Ticket| {
        let part = &ticket.part;
        json!({
            "id": part.id,
            "title": part.title,
            "priority": part.priority,
            "task": Some(&part.label).filter(|label| !label.is_empty()),
            "optional": part.optional,
            "lines": ranges(&part.lines),
            "places": plan.places(&part.lines),
            "cites": plan.places(&part.cited),
            "files": part.files,
            "after": part.after,
            "linked": ticket.linked,
            "decisions": part.decisions,
            "acceptance": part.acceptance,
            "blocked": plan.blocker(ticket),
            "exported": ticket.exports.iter().map(|(kind, export)| (json!(kind).as_str().unwrap_or_default().to_owned(), export.reference.clone())).collect::<Value>(),
            "changed_since_export": plan.is_stale(ticket),
            "body": plan.body(ticket),
        })
    };
    json!({"project": plan.split.project, "tickets": plan.kept().map(each).collect::<Value>(), "constraints": ranges(&plan.split.shared), "not_work": ranges(&plan.split.not_work)})
}

fn ranges(ranges: &[crate::spec::Lines]) -> Value {
    ranges.iter().map(|lines| json!([lines.start(), lines.end()])).collect()
}

/// `#1, #4-#9`.
fn numbers(ids: &[TicketId]) -> String {
    list(ids.chunk_by(|id, next| id + 1 == *next).map(|run| match run {
        [first, _, .., last] => format!("#{first}-#{last}"),
        few => list(few.iter().map(|id| format!("#{id}"))),
    }))
}

fn row(ticket: &Ticket, after: &[TicketId], mark: &str) -> String {
    let part = &ticket.part;
    let label = match part.label.chars().next() {
        Some(first) if first.is_alphabetic() => format!("{}: ", part.label),
        Some(_) if part.label != part.id.to_string() => format!("Task {}: ", part.label),
        _ => String::new(),
    };
    let optional = if part.optional { " (optional)" } else { "" };
    let after =
        if after.is_empty() { String::new() } else { format!("  after {}", numbers(after)) };
    let files: Vec<_> = part.files.iter().filter(|file| !part.title.contains(*file)).collect();
    let files = match files.len() {
        0 => String::new(),
        1..=4 => format!(" — {}", list(files)),
        all => format!(" — {} and {} more", list(&files[..4]), all - 4),
    };
    let linked = if ticket.linked.is_empty() {
        String::new()
    } else {
        format!("  <-> linked to {}", list(ticket.linked.iter().take(8).map(|id| format!("#{id}"))))
    };
    hanging(
        &format!("{:>3}. {:<9}", part.id, format!("[{}]", part.priority)),
        &format!("{label}{}{optional}{files}{after}{linked}{mark}", part.title),
    )
}

fn left_out(plan: &Plan) -> String {
    let done = plan.split.parts.iter().filter(|part| part.done);
    let done =
        done.map(|it| if it.label.is_empty() { format!("#{}", it.id) } else { it.label.clone() });
    let files: Vec<_> = plan.files_left_out().collect();
    let is_in_those = |line: &usize| {
        files.iter().any(|file| (file.heading_line()..=file.lines.end() + 1).contains(line))
    };
    let lines = plan.split.not_work.iter().cloned().flatten().filter(|line| !is_in_those(line));
    let lines: Vec<_> = lines.collect();
    let ranges: Vec<_> =
        lines.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..=run[run.len() - 1]).collect();
    let rows = [
        ("Ticked in the plan, so no ticket: ", list(done)),
        ("Named in each ticket, but not copied: ", list(files.iter().map(|file| &file.name))),
        ("Lines left out as not work: ", plan.places(&ranges)),
    ];
    let rows = rows.iter().filter(|(_, text)| !text.is_empty());
    let notice = plan.not_work_notice();
    let quotes = notice.lines().map(|line| match line.strip_prefix("  - ") {
        Some(quote) => hanging("  - ", quote),
        None => line.to_owned(),
    });
    rows.map(|(head, text)| hanging(head, text)).chain(quotes).collect::<Vec<_>>().join("\n")
}

fn defaults(plan: &Plan) -> String {
    let mut cards: BTreeMap<_, (String, Vec<String>)> = BTreeMap::new();
    for (ticket, card) in
        plan.kept().flat_map(|ticket| plan.defaults(ticket).map(move |card| (ticket, card)))
    {
        cards
            .entry(card.id)
            .or_insert_with(|| (Plan::choice(card), Vec::new()))
            .1
            .push(format!("#{}", ticket.id()));
    }
    let resting = plan.kept().filter(|ticket| plan.defaults(ticket).next().is_some()).count();
    let lines = cards.iter().map(|(id, (choice, tickets))| {
        hanging("  - ", &format!("{} ({id}): {choice}.", list(tickets.iter().take(12))))
    });
    let blocked = plan.kept().filter_map(|ticket| {
        Some(hanging("  - ", &format!("#{} is blocked by {}", ticket.id(), plan.blocker(ticket)?)))
    });
    let head = format!(
        "Of these, {resting} {} based on [NEEDS MAX] or [CONFLICT] items, which are questions that you have left open (agent picked defaults):",
        if resting == 1 { "is" } else { "are" }
    );
    if resting == 0 {
        String::new()
    } else {
        [head].into_iter().chain(lines).chain(blocked).collect::<Vec<_>>().join("\n")
    }
}
