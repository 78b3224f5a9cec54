//! All that is on screen.

use super::keys::{Action, KeyScope, TypingAction};
use super::screens::cookoff::allowed;
use super::screens::cookoff::state::{CookoffScreen, Tab};
use super::screens::start::state::StartScreen;
use super::screens::tasks::state::TasksScreen;
use super::ui::{Overlay, Purpose, Ui};
use super::{applying, seating};
use crate::sys::Error;

pub struct State {
    pub screen: Screen,
    /// The other screens that are open. They keep their place, and go on hearing events.
    hidden: Vec<Screen>,
    pub ui: Ui,
}

pub enum Screen {
    Start(StartScreen),
    Cookoff(Box<CookoffScreen>),
    Tasks(Box<TasksScreen>),
}

impl Screen {
    pub fn failure(&mut self) -> &mut Option<Error> {
        match self {
            Self::Start(screen) => &mut screen.failure,
            Self::Cookoff(screen) => &mut screen.failure,
            Self::Tasks(screen) => &mut screen.failure,
        }
    }
}

impl State {
    pub fn new(screen: Screen, ui: Ui) -> Self {
        Self { screen, hidden: Vec::new(), ui }
    }

    /// Puts a new screen in front.
    pub fn open(&mut self, screen: Screen) {
        self.hidden.push(std::mem::replace(&mut self.screen, screen));
    }

    /// Brings an open screen to the front. False if there is none such.
    pub fn show(&mut self, is_wanted: fn(&Screen) -> bool) -> bool {
        if let Some(hidden) = self.hidden.iter_mut().find(|screen| is_wanted(screen)) {
            std::mem::swap(hidden, &mut self.screen);
        }
        is_wanted(&self.screen)
    }

    pub fn close_hidden_cookoff(&mut self) {
        self.hidden.retain(|screen| !matches!(screen, Screen::Cookoff(_)));
    }

    pub fn cookoff(&self) -> Option<&CookoffScreen> {
        self.screens().find_map(|screen| match screen {
            Screen::Cookoff(cookoff) => Some(&**cookoff),
            Screen::Start(_) | Screen::Tasks(_) => None,
        })
    }

    /// Each screen that is open, in front or not, beside what they share.
    pub fn parts(&mut self) -> Parts<'_> {
        let mut parts = Parts { start: None, cookoff: None, tasks: None, ui: &mut self.ui };
        for screen in self.hidden.iter_mut().chain([&mut self.screen]) {
            match screen {
                Screen::Start(start) => parts.start = Some(start),
                Screen::Cookoff(cookoff) => parts.cookoff = Some(cookoff),
                Screen::Tasks(tasks) => parts.tasks = Some(tasks),
            }
        }
        parts
    }

    fn screens(&self) -> impl Iterator<Item = &Screen> {
        [&self.screen].into_iter().chain(&self.hidden)
    }

    /// What leaving would cut short, in words.
    pub fn unfinished_work(&self) -> Option<&'static str> {
        self.screens().find_map(|screen| match screen {
            Screen::Start(_) => None,
            Screen::Cookoff(cookoff) => cookoff.unfinished_work(),
            Screen::Tasks(tasks) => tasks.unfinished_work(),
        })
    }

    /// Whether anything on screen changes with time. Otherwise nothing is redrawn.
    pub fn is_moving(&self) -> bool {
        self.ui.flash.is_some() || self.cookoff().is_some_and(|cookoff| cookoff.snapshot.live)
    }

    pub fn scopes(&self) -> &'static [KeyScope] {
        self.scopes_under(&self.ui.overlays)
    }

    /// The scopes of what the help lies over.
    pub fn scopes_under_help(&self) -> &'static [KeyScope] {
        self.scopes_under(self.ui.overlays.split_last().map_or(&[], |(_, beneath)| beneath))
    }

    fn scopes_under(&self, overlays: &[Overlay]) -> &'static [KeyScope] {
        use KeyScope::*;
        match (overlays.last(), &self.screen) {
            (Some(Overlay::Input(..)), _) => &[Typing],
            (Some(Overlay::Confirm(..)), _) => &[Confirming],
            (Some(Overlay::Agents(..)), _) => &[Seating],
            (Some(Overlay::Apply { .. }), _) => &[Applying, Moving, Anywhere],
            (Some(Overlay::Help { .. }), _) => &[Moving, Anywhere],
            (Some(Overlay::Code { .. }), _) => &[Searchable, Moving, Anywhere],
            (None, Screen::Tasks(_)) => &[Tasks, Views, Moving, Anywhere],
            (None, Screen::Start(_)) => &[Start, Views, Searchable, Moving, Anywhere],
            (None, Screen::Cookoff(cookoff)) => match cookoff.tab {
                Tab::Cookoff => &[Card, Cookoff, Views, Panes, Moving, Anywhere],
                Tab::Decisions => &[Card, Cookoff, Views, Searchable, Moving, Anywhere],
                Tab::Tickets => &[Tickets, Cookoff, Views, Moving, Anywhere],
                Tab::Spec => &[Spec, Searchable, Cookoff, Views, Moving, Anywhere],
            },
        }
    }

    /// Whether `action` would do anything now. The footer shows only these.
    pub fn allows(&self, action: Action) -> bool {
        let ui = &self.ui;
        match (action, &self.screen) {
            (Action::Start(action), Screen::Start(start)) => start.allows(action),
            (Action::Card(action), Screen::Cookoff(screen)) => allowed::card(screen, ui, action),
            (Action::Cookoff(action), Screen::Cookoff(screen)) => {
                allowed::cookoff(screen, ui, action)
            }
            (Action::Ticket(action), Screen::Cookoff(screen)) => allowed::ticket(screen, action),
            (Action::Task(action), Screen::Tasks(tasks)) => tasks.allows(action),
            (
                Action::Start(_)
                | Action::Card(_)
                | Action::Cookoff(_)
                | Action::Ticket(_)
                | Action::Task(_),
                _,
            ) => false,
            (Action::Seat(index), _) => seating::allows(ui, index),
            (Action::Apply(action), _) => applying::allows(ui, action),
            (Action::Typing(TypingAction::NextOption), _) => {
                self.cookoff().is_some_and(|cookoff| cookoff.next_option(ui).is_some())
            }
            (Action::Typing(TypingAction::NewLine | TypingAction::Compose), _) => {
                ui.input().is_some_and(|(purpose, _)| purpose != Purpose::Search)
            }
            (Action::Typing(TypingAction::Submit | TypingAction::ClearLine), _) => true,
            (Action::ShowTasks, screen) => {
                !matches!(screen, Screen::Tasks(_))
                    && !self.cookoff().is_some_and(|cookoff| cookoff.snapshot.demo)
            }
            (Action::Tab(_), _) => self.cookoff().is_some(),
            (Action::Match(_), _) => ui.search.is_some(),
            (Action::Back, _) if !ui.overlays.is_empty() || ui.search.is_some() => true,
            (Action::Back, Screen::Start(_)) => false,
            (Action::Back, Screen::Tasks(_)) => true,
            (Action::Back, Screen::Cookoff(cookoff)) => {
                cookoff.is_off_its_card()
                    || self.hidden.iter().any(|screen| matches!(screen, Screen::Start(_)))
            }
            (
                Action::Yes
                | Action::Search
                | Action::Move(_)
                | Action::Voice
                | Action::Theme
                | Action::Mouse
                | Action::Help
                | Action::Quit
                | Action::Interrupt
                | Action::Suspend,
                _,
            ) => true,
        }
    }
}

pub struct Parts<'a> {
    pub start: Option<&'a mut StartScreen>,
    pub cookoff: Option<&'a mut CookoffScreen>,
    pub tasks: Option<&'a mut TasksScreen>,
    pub ui: &'a mut Ui,
}
