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
use crate::base::Error;
use crate::config::Settings;
use crate::cookoff::Id;
use crate::cookoff::record::{self, TicketId};
use crate::flow::doctor::Finding;
use crate::flow::survey::Entry;
use crate::flow::{News, Snapshot};
use crate::spec::{Line, Spec};
use crate::voice::Voice;

pub struct State {
    /// The start screen, if jeff began there. It shows while there is no room.
    pub start: Option<Start>,
    pub room: Option<Room>,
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
    Search,
    Spec,
}

#[derive(Debug)]
pub enum Event {
    Terminal(crossterm::event::Event),
    Tick,
    Entered(Box<Snapshot>),
    News(News),
    Surveyed(Vec<Entry>),
    Diagnosed(Vec<Finding>),
    Cited { file: String, line: Line, text: Arc<Spec> },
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
    Cite(Vec<(String, Line)>),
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
            (None, None) => &[Start, Searchable, Moving, Anywhere],
            (None, Some(Tab::Cookoff)) => &[Card, Room, Panes, Moving, Anywhere],
            (None, Some(Tab::Decisions)) => &[Card, Room, Searchable, Moving, Anywhere],
            (None, Some(Tab::Tickets)) => &[Tickets, Room, Moving, Anywhere],
            (None, Some(Tab::Spec)) => &[Spec, Searchable, Room, Moving, Anywhere],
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
