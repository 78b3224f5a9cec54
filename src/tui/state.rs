//! All that is on screen, and what goes into and comes out of [`super::update`].

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use ratatui::layout::Rect;
use regex::Regex;
use tui_textarea::{TextArea, WrapMode};

use super::highlight::Tokens;
use super::keys::Scope;
use super::reader::Reader;
use super::room::{Room, Tab};
use super::theme::Theme;
use crate::app::doctor::Finding;
use crate::app::line;
use crate::app::survey::Entry;
use crate::app::{News, Snapshot};
use crate::cookoff::Id;
use crate::cookoff::record::{self, TicketId};
use crate::spec::{self, Spec};
use crate::sys::Error;
use crate::tasks::TaskId;
use crate::workspace::settings::Settings;
use crate::workspace::voice::Voice;

pub struct State {
    /// The start screen, if jeff began there. It shows while there is no room.
    pub start: Option<Start>,
    pub room: Option<Room>,
    pub line: Line,
    /// The last one is on top.
    pub overlays: Vec<Overlay>,
    pub drafts: HashMap<Purpose, String>,
    pub search: Option<Regex>,
    /// A passing message, and when it came.
    pub flash: Option<(String, Timestamp)>,
    pub voice: Voice,
    pub themes: Vec<Theme>,
    pub theme: usize,
    pub mouse: bool,
    pub bell: bool,
    pub has_focus: bool,
    pub area: Rect,
    pub now: Timestamp,
}

#[derive(Debug, Clone, Default)]
pub struct Start {
    pub project: String,
    /// `None` until they are known.
    pub entries: Option<Vec<Entry>>,
    pub findings: Option<Vec<Finding>>,
    pub cursor: usize,
    pub offline: bool,
    pub failure: Option<Error>,
}

/// The Line view, which lies over the room or the start screen.
#[derive(Debug, Clone, Default)]
pub struct Line {
    pub is_shown: bool,
    pub tasks: line::Overview,
    pub chosen: Option<TaskId>,
    pub page: Page,
    pub scroll: usize,
    pub failure: Option<Error>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Page {
    #[default]
    Work,
    Diff,
    Task,
}

pub enum Overlay {
    Help {
        scroll: usize,
    },
    Input(Purpose, Box<TextArea<'static>>),
    /// Asks before a running cookoff is stopped.
    Leaving {
        to_start: bool,
    },
    /// Asks before tickets go to this place.
    Exporting(String),
    Code {
        file: String,
        reader: Reader,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    Answer(Id),
    AskBack(Id),
    Title(TicketId),
    /// The answer to the chosen task's question.
    Task,
    Search,
    Spec,
}

#[derive(Debug)]
pub enum Event {
    Terminal(crossterm::event::Event),
    Tick,
    Entered(Box<Snapshot>),
    News(News),
    Line(line::News),
    Surveyed(Vec<Entry>),
    Diagnosed(Vec<Finding>),
    Cited { file: String, line: spec::Line, text: Arc<Spec> },
    Highlighted(Arc<Spec>, Arc<Tokens>),
    Composed(String),
    Said(String),
    Failed(Error),
}

#[derive(Debug, Clone)]
pub enum Effect {
    Open {
        spec: PathBuf,
        offline: bool,
    },
    OpenPasted {
        text: String,
        offline: bool,
    },
    OpenDemo,
    /// Back to the start screen.
    Leave,
    Record(record::Event),
    Enough,
    Resume,
    Draft,
    PrepareExport,
    Export,
    OpenLine,
    Line(line::Command),
    Cite(Vec<(String, spec::Line)>),
    /// Markdown, unless a language is named.
    Highlight(Arc<Spec>, Option<String>),
    Copy(String),
    Compose(String),
    EditSpec,
    Mouse(bool),
    Bell,
    Suspend,
    Quit,
}

impl State {
    pub fn new(settings: &Settings, themes: Vec<Theme>, theme: usize) -> Self {
        Self {
            start: None,
            room: None,
            line: Line::default(),
            overlays: Vec::new(),
            drafts: HashMap::new(),
            search: None,
            flash: None,
            voice: settings.voice,
            themes,
            theme,
            mouse: settings.mouse,
            bell: settings.bell,
            has_focus: true,
            area: Rect::default(),
            now: Timestamp::UNIX_EPOCH,
        }
    }

    pub fn theme(&self) -> &Theme {
        &self.themes[self.theme]
    }

    /// Whether anything on screen changes with time. Otherwise nothing is redrawn.
    pub fn is_moving(&self) -> bool {
        self.flash.is_some() || self.room.as_ref().is_some_and(|room| room.snapshot.live)
    }

    /// Whether words must give way to save room.
    pub fn is_narrow(&self) -> bool {
        self.area.width < 120
    }

    pub fn say(&mut self, message: impl Into<String>) {
        self.flash = Some((message.into(), self.now));
    }

    pub fn scopes(&self) -> &'static [Scope] {
        self.scopes_under(&self.overlays)
    }

    /// The scopes that apply with just these overlays open.
    pub fn scopes_under(&self, overlays: &[Overlay]) -> &'static [Scope] {
        use Scope::*;
        match (overlays.last(), self.room.as_ref().map(|room| room.tab)) {
            (Some(Overlay::Input(..)), _) => &[Typing],
            (Some(Overlay::Leaving { .. } | Overlay::Exporting(_)), _) => &[Confirming],
            (Some(Overlay::Help { .. }), _) => &[Moving, Anywhere],
            (Some(Overlay::Code { .. }), _) => &[Searchable, Moving, Anywhere],
            (None, _) if self.line.is_shown => &[Scope::Line, Views, Moving, Anywhere],
            (None, None) => &[Start, Views, Searchable, Moving, Anywhere],
            (None, Some(Tab::Cookoff)) => &[Card, Room, Views, Panes, Moving, Anywhere],
            (None, Some(Tab::Decisions)) => &[Card, Room, Views, Searchable, Moving, Anywhere],
            (None, Some(Tab::Tickets)) => &[Tickets, Room, Views, Moving, Anywhere],
            (None, Some(Tab::Spec)) => &[Spec, Searchable, Room, Views, Moving, Anywhere],
        }
    }

    /// The box that is being typed into, also under the help.
    pub fn input(&self) -> Option<(Purpose, &TextArea<'static>)> {
        self.overlays.iter().find_map(|overlay| match overlay {
            Overlay::Input(purpose, area) => Some((*purpose, &**area)),
            _ => None,
        })
    }

    pub fn ask_for(&mut self, purpose: Purpose, text: &str) {
        let mut area = TextArea::default();
        area.set_wrap_mode(if purpose == Purpose::Search {
            WrapMode::None
        } else {
            WrapMode::WordOrGlyph
        });
        area.set_cursor_line_style(ratatui::style::Style::new());
        area.set_placeholder_style(self.theme().muted);
        area.set_placeholder_text(match purpose {
            Purpose::Answer(_) => "One sentence that could stand in the spec",
            Purpose::AskBack(_) => "A question, or a fact that the agents lack",
            Purpose::Spec => "Paste or type the spec",
            Purpose::Title(_) => "An imperative under 80 characters",
            Purpose::Task => "What the specialists should know",
            Purpose::Search => "",
        });
        area.insert_str(self.drafts.remove(&purpose).as_deref().unwrap_or(text));
        self.overlays.push(Overlay::Input(purpose, Box::new(area)));
    }
}

impl Start {
    /// Whether an agent that a cookoff needs does not work.
    pub fn lacks_agents(&self) -> bool {
        self.findings.iter().flatten().any(|finding| finding.required && !finding.ok)
    }

    pub fn entries(&self) -> &[Entry] {
        self.entries.as_deref().unwrap_or_default()
    }
}

impl Page {
    pub const ALL: [Self; 3] = [Self::Work, Self::Diff, Self::Task];
}

impl Line {
    pub fn cursor(&self) -> usize {
        let id = self.chosen.as_ref().or(self.tasks.shown.as_ref().map(|shown| &shown.id));
        self.tasks.rows.iter().position(|row| Some(&row.id) == id).unwrap_or(0)
    }

    pub fn row(&self) -> Option<&line::Row> {
        self.tasks.rows.get(self.cursor())
    }

    /// `None` for the moment until those of a newly chosen task have come.
    pub fn details(&self) -> Option<&line::Details> {
        self.tasks.shown.as_ref().filter(|shown| self.row().is_some_and(|row| row.id == shown.id))
    }

    pub fn page_text(&self) -> &str {
        self.details()
            .map_or("", |details| [&details.log, &details.diff, &details.text][self.page as usize])
    }
}
