//! The Chef's moves on tasks.

use super::state::{Page, TasksScreen};
use crate::app::{Activity, AppCommand};
use crate::sys::{Error, Hint};
use crate::tasks::TaskId;
use crate::tui::keys::TaskAction;
use crate::tui::step::Step;
use crate::tui::ui::{Confirmation, Overlay, Purpose, Ui};

pub fn act(screen: &mut TasksScreen, ui: &mut Ui, action: TaskAction) {
    let Some(id) = screen.row().map(|row| row.id.clone()) else { return };
    (screen.failure, screen.news) = (None, None);
    match action {
        TaskAction::Lock => ui.send(AppCommand::LockTask(id)),
        TaskAction::Build => build(screen, ui, id.to_string()),
        TaskAction::BuildAll => build(screen, ui, "all".into()),
        TaskAction::Stop => ui.send(AppCommand::Stop(Activity::Build)),
        TaskAction::Answer => {
            hold(screen, ui, id);
            ui.ask_for(Purpose::Task, "");
        }
        TaskAction::Reject => {
            hold(screen, ui, id);
            ui.ask_for(Purpose::Rejection, "");
        }
        TaskAction::Retry => {
            let words = format!("Task {id} gets a new plan, and its work so far is set aside.");
            hold(screen, ui, id);
            ui.overlays.push(Overlay::Confirm(Confirmation::Retry, words));
        }
        TaskAction::NextPage => (screen.page, screen.scroll) = (Some(screen.page().next()), 0),
    }
}

/// What the Chef says next stays with this task, wherever the list moves meanwhile.
fn hold(screen: &mut TasksScreen, ui: &mut Ui, id: TaskId) {
    screen.chosen = Some(id.clone());
    ui.send(AppCommand::WatchTasks(Some(id)));
}

pub fn retry(screen: &TasksScreen, ui: &mut Ui) {
    if let Some(id) = &screen.chosen {
        ui.send(AppCommand::RetryTask(id.clone()));
    }
}

pub fn reopened(screen: &mut TasksScreen, ui: &mut Ui, news: String) {
    ui.drafts.remove(&Purpose::Rejection);
    screen.news = Some(news + "\nPress b to build it.");
}

pub fn submit(screen: &mut TasksScreen, ui: &mut Ui, purpose: Purpose, text: String) -> bool {
    if purpose == Purpose::TestCommand {
        ui.send(AppCommand::UseTestCommand(text.trim().to_owned()));
        build(screen, ui, screen.asked_to_build.clone());
    } else if let Some(id) = screen.chosen.clone() {
        if purpose == Purpose::Rejection {
            // If it is refused, the words are there for the next try.
            ui.drafts.insert(purpose, text.clone());
            screen.news = Some(format!("Taking task {id} back. That may run the tests first."));
            ui.send(AppCommand::RejectTask(id, text));
        } else {
            ui.send(AppCommand::AnswerTask(id, text));
        }
    }
    true
}

pub fn build_failed(screen: &mut TasksScreen, ui: &mut Ui, error: Error, is_in_front: bool) {
    if let Some(Hint::NameTestCommand(usual)) = &error.hint
        && is_in_front
        && ui.overlays.is_empty()
    {
        return ui.ask_for(Purpose::TestCommand, usual.as_deref().unwrap_or_default());
    }
    screen.failure = Some(error);
}

pub fn step(screen: &mut TasksScreen, ui: &mut Ui, step: Step) {
    if matches!(step, Step::HalfPages(_)) {
        let last = screen.page_text().lines().count().saturating_sub(1);
        // The log is read from its end.
        let distance = step.distance(ui.page()) * if screen.page() == Page::Log { -1 } else { 1 };
        screen.scroll = screen.scroll.saturating_add_signed(distance).min(last);
        return;
    }
    let rows = &screen.overview.rows;
    if let Some(row) = rows.get(step.from(screen.cursor(), rows.len(), ui.page())) {
        (screen.chosen, screen.scroll, screen.news) = (Some(row.id.clone()), 0, None);
        ui.drafts.remove(&Purpose::Rejection);
        ui.send(AppCommand::WatchTasks(screen.chosen.clone()));
    }
}

fn build(screen: &mut TasksScreen, ui: &mut Ui, which: String) {
    screen.asked_to_build.clone_from(&which);
    ui.send(AppCommand::Build { tasks: vec![which], tuned: Vec::new() });
}
