//! The state of the tasks on screen.

use crate::app::tasks::overview::{Details, Overview, Row};
use crate::sys::Error;
use crate::tasks::{Stage, Status, TaskId};
use crate::tui::keys::TaskAction;

#[derive(Debug, Clone, Default)]
pub struct TasksScreen {
    pub overview: Overview,
    pub chosen: Option<TaskId>,
    /// Until the Chef turns to a page, it is the one that suits the task.
    pub page: Option<Page>,
    pub scroll: usize,
    /// What the last build was asked for: an id, or `all`.
    pub asked_to_build: String,
    pub failure: Option<Error>,
    /// What the last rejection or retry has done.
    pub news: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Page {
    Report,
    Log,
    Diff,
    Text,
    LastBuild,
}

impl Page {
    pub const ALL: [Self; 5] = [Self::Log, Self::Report, Self::Diff, Self::Text, Self::LastBuild];

    pub fn next(self) -> Self {
        Self::ALL.into_iter().skip_while(|page| *page != self).nth(1).unwrap_or(Self::ALL[0])
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Report => "Report",
            Self::Log => "Log",
            Self::Diff => "Diff",
            Self::Text => "Text",
            Self::LastBuild => "Last build",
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

    pub fn page(&self) -> Page {
        let is_finished = self.row().is_some_and(|row| row.status.is_finished());
        self.page.unwrap_or(if is_finished { Page::Report } else { Page::Log })
    }

    pub fn page_text(&self) -> &str {
        self.details().map_or("", |details| match self.page() {
            Page::Report => &details.report,
            Page::Log => &details.log,
            Page::Diff => &details.diff,
            Page::Text => &details.text,
            Page::LastBuild => &self.overview.last_build,
        })
    }

    /// What leaving would cut short, in words.
    pub fn unfinished_work(&self) -> Option<&'static str> {
        let words = "A build is running. Its finished steps are saved, and you can resume.";
        self.overview.is_building_here.then_some(words)
    }

    pub fn allows(&self, action: TaskAction) -> bool {
        let is_building = self.overview.is_building_here;
        let is_idle = !self.overview.is_building;
        match action {
            TaskAction::Lock | TaskAction::Answer => {
                self.details().is_some_and(|details| details.question.is_some())
            }
            TaskAction::Stop => is_building,
            TaskAction::Build => {
                !is_building && self.row().is_some_and(|row| !row.status.is_finished())
            }
            TaskAction::BuildAll => {
                !is_building && self.overview.rows.iter().any(|row| !row.status.is_finished())
            }
            TaskAction::Reject => is_idle && self.details().is_some_and(|it| it.has_landed),
            TaskAction::Retry => {
                let has_begun =
                    |row: &Row| row.stage > Stage::Capture && row.status != Status::Done;
                is_idle && self.row().is_some_and(has_begun)
            }
            TaskAction::NextPage => true,
        }
    }
}
