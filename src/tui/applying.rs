//! The diff that `A` shows before it writes the decisions into the spec.

use ratatui::Frame;
use ratatui::style::Style;

use super::keys::ApplyAction;
use super::step::Step;
use super::ui::{ApplyStage, Overlay, Ui};
use super::widgets::draw::{self, Row, plain, span, wrap};
use crate::app::{AppCommand, PendingRedraft};
use crate::cookoff::rules::apply::FileDiff;
use crate::cookoff::store::SpecPaths;
use crate::spec::splice;
use crate::sys::{Error, Hint};

/// It covers the screen at once, so that no key meant for a card can say yes to a diff.
pub fn open(ui: &mut Ui, paths: SpecPaths, offline: bool) {
    ui.overlays.push(Overlay::Apply {
        paths: paths.clone(),
        stage: ApplyStage::Waiting,
        scroll: 0,
    });
    ui.send(AppCommand::Redraft { paths, offline, fresh: false });
}

pub fn allows(ui: &Ui, action: ApplyAction) -> bool {
    let Some(Overlay::Apply { stage, .. }) = ui.overlays.last() else { return false };
    match (stage, action) {
        (ApplyStage::Shown(pending, _), ApplyAction::Write) => {
            ui.fits() && !pending.redraft.is_empty()
        }
        (ApplyStage::Shown(pending, _), ApplyAction::Offline) => !pending.is_offline,
        (ApplyStage::Failed(_), ApplyAction::Offline) => true,
        (ApplyStage::Waiting | ApplyStage::Failed(_), _) => false,
    }
}

pub fn act(ui: &mut Ui, action: ApplyAction) {
    let Some(Overlay::Apply { paths, stage, .. }) = ui.overlays.pop() else { return };
    match (action, stage) {
        (ApplyAction::Write, ApplyStage::Shown(pending, _)) => ui.send(AppCommand::Apply(pending)),
        (ApplyAction::Write, ApplyStage::Waiting | ApplyStage::Failed(_)) => {}
        (ApplyAction::Offline, _) => open(ui, paths, true),
    }
}

pub fn show(ui: &mut Ui, pending: Box<PendingRedraft>) {
    let diff = pending.redraft.diffs(1);
    if let Some(stage) = waiting(ui) {
        *stage = ApplyStage::Shown(pending, diff);
    }
}

pub fn fail(ui: &mut Ui, error: Error) {
    match waiting(ui) {
        Some(stage) => *stage = ApplyStage::Failed(error),
        None => ui.say(error.cause),
    }
}

pub fn step(ui: &mut Ui, by: Step) {
    let Some(Overlay::Apply { stage, .. }) = ui.overlays.last() else { return };
    let (hidden, page) = (rows(ui, stage).len().saturating_sub(ui.page()), ui.page());
    if let Some(Overlay::Apply { scroll, .. }) = ui.overlays.last_mut() {
        *scroll = by.from(hidden.min(*scroll), hidden + 1, page);
    }
}

pub fn draw(ui: &Ui, stage: &ApplyStage, scroll: usize, frame: &mut Frame) {
    let (theme, body, rows) = (ui.theme(), draw::body(ui), rows(ui, stage));
    let title = match stage {
        ApplyStage::Shown(pending, _) if !pending.redraft.is_empty() => {
            format!("Write {} into the spec?", pending.redraft.tally())
        }
        ApplyStage::Shown(..) | ApplyStage::Failed(_) => "Nothing is written".to_owned(),
        ApplyStage::Waiting => "Apply".to_owned(),
    };
    let hidden = rows.len().saturating_sub(ui.page());
    let block = draw::frame(vec![span(title, Style::new().bold())], true, body, theme);
    draw::blank(frame, body, theme);
    draw::pane(frame, block, rows.into_iter().skip(scroll.min(hidden)).collect(), body);
    if hidden > 0 {
        draw::scrollbar(frame, body, scroll, hidden + 1, theme);
    }
}

fn waiting(ui: &mut Ui) -> Option<&mut ApplyStage> {
    ui.overlays.iter_mut().find_map(|overlay| {
        let Overlay::Apply { stage: stage @ ApplyStage::Waiting, .. } = overlay else {
            return None;
        };
        Some(stage)
    })
}

fn rows(ui: &Ui, stage: &ApplyStage) -> Vec<Row> {
    let (theme, width) = (ui.theme(), draw::inside(draw::body(ui)).0);
    let said = |words: &str, style| wrap(vec![], vec![span(words, style)], width);
    match stage {
        ApplyStage::Waiting => {
            said("Preparing the edits. Nothing is written until you have seen them.", theme.muted)
        }
        ApplyStage::Failed(error) => {
            let mut rows = said(&error.cause, theme.bad);
            if let Some(Hint::Advice(advice) | Hint::Retry(advice)) = &error.hint {
                rows.extend(said(advice, Style::new()));
            }
            rows.extend(said("o inserts the sentences as they stand, with no call.", theme.muted));
            rows
        }
        ApplyStage::Shown(pending, diffs) => {
            let remarks = pending.redraft.remarks();
            let remarks = remarks.iter().flat_map(|remark| said(remark, theme.warn));
            remarks.chain(diffs.iter().flat_map(|diff| diff_rows(ui, diff, width))).collect()
        }
    }
}

/// A line of prose is often a whole paragraph, so the words that differ are marked within it.
fn diff_rows(ui: &Ui, diff: &FileDiff, width: usize) -> Vec<Row> {
    let (theme, mut rows) = (ui.theme(), Vec::new());
    let lines: Vec<_> = diff.hunks.lines().filter_map(|line| line.split_at_checked(1)).collect();
    let is_changed = |(sign, _): &(&str, &str)| matches!(*sign, "-" | "+");
    for run in lines.chunk_by(|left, right| is_changed(left) && is_changed(right)) {
        let removed = run.iter().take_while(|(sign, _)| *sign == "-").count();
        for (place, &(sign, text)) in run.iter().enumerate() {
            let (style, other) = match sign {
                "-" => (theme.bad, run.get(place + removed)),
                "+" => (theme.good, run[..removed].get(place.saturating_sub(removed))),
                "@" => {
                    let line = text.split(['-', ',', ' ']).nth(2).unwrap_or_default();
                    let file = diff.name.as_ref().map_or("line ".into(), |name| format!("{name}:"));
                    rows.push(span(format!("── {file}{line}"), theme.accent).into());
                    continue;
                }
                _ => (theme.muted, None),
            };
            let spans = match other.map(|(_, other)| splice::difference(text, other)) {
                Some([own, _]) => vec![
                    plain(&text[..own.start]),
                    span(&text[own.clone()], style.bold()),
                    plain(&text[own.end..]),
                ],
                None => vec![span(text, style)],
            };
            rows.extend(wrap(vec![span(format!("{sign} "), style.bold())], spans, width));
        }
    }
    rows
}
