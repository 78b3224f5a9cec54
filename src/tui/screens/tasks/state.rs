//! The state of the tasks on screen.

use crate::app::tasks::overview::{Details, Overview, Row};
use crate::sys::Error;
use crate::tasks::TaskId;
use crate::tui::keys::TaskAction;

#[derive(Debug, Clone, Default)]
pub struct TasksScreen {
    pub overview: Overview,
    pub chosen: Option<TaskId>,
    pub page: Page,
    pub scroll: usize,
    /// What the last build was asked for: an id, or `all`.
    pub asked_to_build: String,
    pub failure: Option<Error>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Page {
    #[default]
    Work,
    Diff,
    Task,
}

impl Page {
    pub const ALL: [Self; 3] = [Self::Work, Self::Diff, Self::Task];

    pub fn next(self) -> Self {
        match self {
            Self::Work => Self::Diff,
            Self::Diff => Self::Task,
            Self::Task => Self::Work,
        }
    }
}

impl TasksScreen {
    pub fn cursor(&self) -> usize {
        let id = self.chosen.as_ref().or(self.overview.shown.as_ref().map(|shown| &shown.id));
        self.overview.rows.iter().position(|row| Some(&row.id) == id).unwrap_or(0)
    }

    pub fn row(&self) -> Option<&Row> {
        self.overview.rows.get(self.cursor())
    }

    /// `None` for the moment until those of a newly chosen task have come.
    pub fn details(&self) -> Option<&Details> {
        self.overview
            .shown
            .as_ref()
            .filter(|shown| self.row().is_some_and(|row| row.id == shown.id))
    }

    pub fn page_text(&self) -> &str {
        self.details().map_or("", |details| match self.page {
            Page::Work => &details.log,
            Page::Diff => &details.diff,
            Page::Task => &details.text,
        })
    }

    /// What leaving would cut short, in words.
    pub fn unfinished_work(&self) -> Option<&'static str> {
        let words = "A build is running. Its finished steps are saved, and you can resume.";
        self.overview.is_building_here.then_some(words)
    }

    pub fn allows(&self, action: TaskAction) -> bool {
        let is_building = self.overview.is_building_here;
        match action {
            TaskAction::Lock | TaskAction::Answer => {
                self.details().is_some_and(|details| details.question.is_some())
            }
            TaskAction::Stop => is_building,
            TaskAction::Build => {
                !is_building && self.row().is_some_and(|row| !row.status.is_finished())
            }
            TaskAction::BuildAll => !is_building && !self.overview.rows.is_empty(),
            TaskAction::NextPage => true,
        }
    }
}
