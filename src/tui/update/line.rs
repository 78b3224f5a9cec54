//! The Chef's moves on the line.

use crate::app::line::{Command, News};
use crate::tui::keys::{Action, Step};
use crate::tui::state::{Effect, Line, Page, Purpose, State};

pub fn hear(state: &mut State, news: News) {
    match news {
        News::Tasks(tasks) => state.line.tasks = *tasks,
        News::Failed(error) => state.line.failure = Some(error),
    }
}

pub fn allows(line: &Line, action: Action) -> bool {
    let is_open = line.row().is_some_and(|row| !row.status.is_finished());
    match action {
        Action::LockTask | Action::AnswerTask => {
            line.details().is_some_and(|details| details.question.is_some())
        }
        Action::StopBuild => line.tasks.is_building_here,
        Action::BuildTask => is_open && !line.tasks.is_building_here,
        _ => !line.tasks.is_building_here && !line.tasks.rows.is_empty(),
    }
}

pub fn act(state: &mut State, action: Action) -> Option<Effect> {
    let line = &mut state.line;
    let id = line.row()?.id.clone();
    line.failure = None;
    Some(Effect::Line(match action {
        Action::LockTask => Command::Lock(id),
        Action::BuildTask => Command::Build(id.to_string()),
        Action::BuildAll => Command::Build("all".into()),
        Action::StopBuild => Command::Stop,
        Action::AnswerTask => {
            // The answer stays with this task, wherever the list moves meanwhile.
            line.chosen = Some(id.clone());
            state.ask_for(Purpose::Task, "");
            Command::Show(id)
        }
        _ => {
            (line.page, line.scroll) = (Page::ALL[(line.page as usize + 1) % Page::ALL.len()], 0);
            return None;
        }
    }))
}

pub fn step(line: &mut Line, step: Step, page: usize) -> Option<Effect> {
    if matches!(step, Step::HalfPages(_)) {
        let rows = line.page_text().lines().count();
        // The log is read from its end.
        let distance = step.distance(page) * if line.page == Page::Work { -1 } else { 1 };
        line.scroll = line.scroll.saturating_add_signed(distance).min(rows.saturating_sub(1));
        return None;
    }
    let id = line.tasks.rows.get(step.from(line.cursor(), line.tasks.rows.len(), page))?.id.clone();
    (line.chosen, line.scroll) = (Some(id.clone()), 0);
    Some(Effect::Line(Command::Show(id)))
}
