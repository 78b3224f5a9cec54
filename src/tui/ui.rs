//! What every screen shares: the look, the overlays, and the effects that wait to be run.

use std::collections::HashMap;

use jiff::Timestamp;
use ratatui::layout::Rect;
use regex::Regex;
use tui_textarea::{TextArea, WrapMode};

use super::messages::Effect;
use super::reader::Reader;
use super::theme::Theme;
use crate::app::{AppCommand, PendingRedraft};
use crate::cookoff::Id;
use crate::cookoff::record::TicketId;
use crate::cookoff::rules::apply::FileDiff;
use crate::cookoff::store::SpecPaths;
use crate::sys::AgentOffer;
use crate::sys::Error;
use crate::workspace::settings::Settings;
use crate::workspace::voice::Voice;

/// The fewest columns and rows in which anything is drawn.
pub const SMALLEST: (u16, u16) = (40, 10);

pub struct Ui {
    /// The name of the project's folder.
    pub project: String,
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
    pub effects: Vec<Effect>,
}

pub enum Overlay {
    Help {
        scroll: usize,
    },
    Input(Purpose, Box<TextArea<'static>>),
    /// A question to answer with yes or no, and what it says.
    Confirm(Confirmation, String),
    /// Why the exam cannot start, and the agents with which it could.
    Agents(String, Box<AgentOffer>),
    Code {
        file: String,
        reader: Reader,
    },
    Apply {
        paths: SpecPaths,
        stage: ApplyStage,
        scroll: usize,
    },
}

pub enum ApplyStage {
    Waiting,
    Failed(Error),
    /// With its diff.
    Shown(Box<PendingRedraft>, Vec<FileDiff>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Confirmation {
    Quit,
    BackToStart,
    Export,
    Retry,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    Answer(Id),
    AskBack(Id),
    Title(TicketId),
    /// The answer to the chosen task's question.
    Task,
    /// Why the chosen task is rejected.
    Rejection,
    TestCommand,
    Search,
    Spec,
}

impl Ui {
    pub fn new(project: String, settings: &Settings, themes: Vec<Theme>, theme: usize) -> Self {
        Self {
            project,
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
            effects: Vec::new(),
        }
    }

    pub fn theme(&self) -> &Theme {
        &self.themes[self.theme]
    }

    /// Whether words must give way to save room.
    pub fn is_narrow(&self) -> bool {
        self.area.width < 120
    }

    pub fn say(&mut self, message: impl Into<String>) {
        self.flash = Some((message.into(), self.now));
    }

    pub fn fits(&self) -> bool {
        self.area.width >= SMALLEST.0 && self.area.height >= SMALLEST.1
    }

    /// How many rows a page of a list or text is.
    pub fn page(&self) -> usize {
        usize::from(self.area.height).saturating_sub(4)
    }

    pub fn send(&mut self, command: AppCommand) {
        self.effects.push(Effect::App(command));
    }

    /// The box that is being typed into, also under the help.
    pub fn input(&self) -> Option<(Purpose, &TextArea<'static>)> {
        self.overlays.iter().find_map(|overlay| match overlay {
            Overlay::Input(purpose, area) => Some((*purpose, &**area)),
            Overlay::Help { .. }
            | Overlay::Confirm(..)
            | Overlay::Agents(..)
            | Overlay::Code { .. }
            | Overlay::Apply { .. } => None,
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
            Purpose::Title(_) => "A short title, such as “Add the export route”",
            Purpose::Task => "What the agents that build it should know",
            Purpose::Rejection => "What is wrong with it. The next build is held to your words",
            Purpose::TestCommand => "Such as make test",
            Purpose::Search => "",
        });
        area.insert_str(self.drafts.remove(&purpose).as_deref().unwrap_or(text));
        self.overlays.push(Overlay::Input(purpose, Box::new(area)));
    }
}
