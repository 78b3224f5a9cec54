//! The key table. It drives dispatch, the footer, the help and the manual's page.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::step::Step;

/// Where a key applies. Several scopes are active at once, and the first that binds a key wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum KeyScope {
    Typing,
    Confirming,
    Seating,
    Applying,
    Start,
    Card,
    Panes,
    Spec,
    Tickets,
    Tasks,
    Views,
    Searchable,
    Cookoff,
    Moving,
    Anywhere,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Typing(TypingAction),
    Start(StartAction),
    Card(CardAction),
    Cookoff(CookoffAction),
    Ticket(TicketAction),
    Task(TaskAction),
    Apply(ApplyAction),
    Yes,
    /// The offered pair of agents with this index.
    Seat(usize),
    ShowTasks,
    Search,
    Match(isize),
    Tab(usize),
    Move(Step),
    Voice,
    Theme,
    Mouse,
    Help,
    Back,
    Quit,
    Interrupt,
    Suspend,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TypingAction {
    Submit,
    NewLine,
    ClearLine,
    Compose,
    NextOption,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StartAction {
    Open,
    Paste,
    ToggleOffline,
    Demo,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CardAction {
    /// The option with this key.
    Pick(char),
    Confirm,
    Answer,
    AskBack,
    Later,
    Dismiss,
    Reopen,
    Rework,
    ShowLines,
    ShowCode,
    Sideways(isize),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CookoffAction {
    Focus(isize),
    Zoom,
    Note(isize),
    ShowCard,
    EditSpec,
    Undo,
    Defaults,
    Enough,
    Resume,
    Copy,
    Apply,
    Export,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ApplyAction {
    Write,
    Offline,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TicketAction {
    Retitle,
    Reprioritise,
    Drop,
    Draft,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TaskAction {
    Lock,
    Answer,
    Build,
    BuildAll,
    Stop,
    Reject,
    Retry,
    NextPage,
}

#[derive(Debug)]
pub struct Binding {
    pub scope: KeyScope,
    pub keys: &'static [&'static str],
    pub action: Action,
    /// For the footer; empty to stay out of it.
    pub hint: &'static str,
    pub help: &'static str,
}

const fn bind(
    scope: KeyScope,
    keys: &'static [&'static str],
    action: Action,
    hint: &'static str,
    help: &'static str,
) -> Binding {
    Binding { scope, keys, action, hint, help }
}

use Action as A;
use KeyScope::*;

#[rustfmt::skip]
pub const BINDINGS: &[Binding] = &[
    bind(Typing, &["enter"], A::Typing(TypingAction::Submit), "done", "Finish"),
    bind(Typing, &["esc", "ctrl-c"], A::Back, "cancel", "Cancel"),
    bind(Typing, &["tab"], A::Typing(TypingAction::NextOption), "start from an option", "Start your answer from the card's next option"),
    bind(Typing, &["alt-enter", "ctrl-j"], A::Typing(TypingAction::NewLine), "new line", "Start a new line"),
    bind(Typing, &["ctrl-g"], A::Typing(TypingAction::Compose), "editor", "Go on in $VISUAL or $EDITOR"),
    bind(Typing, &["ctrl-u"], A::Typing(TypingAction::ClearLine), "", "Delete to the start of the line; the other readline keys work too"),
    bind(Typing, &["f1"], A::Help, "help", "Show the keys"),
    bind(Typing, &["ctrl-z"], A::Suspend, "", "Suspend"),

    bind(Confirming, &["y", "enter"], A::Yes, "yes", "Yes"),
    bind(Confirming, &["n", "esc"], A::Back, "no", "No"),
    bind(Confirming, &["ctrl-c"], A::Interrupt, "", "Stop and leave"),

    bind(Seating, &["1", "enter"], A::Seat(0), "choose", "Examine with the first pair"),
    bind(Seating, &["2"], A::Seat(1), "choose", "The second pair"),
    bind(Seating, &["3"], A::Seat(2), "choose", "The third pair"),
    bind(Seating, &["4"], A::Seat(3), "choose", "The fourth pair"),
    bind(Seating, &["5"], A::Seat(4), "choose", "The fifth pair"),
    bind(Seating, &["esc", "q"], A::Back, "not now", "Choose none"),
    bind(Seating, &["ctrl-c"], A::Interrupt, "", "Leave"),

    bind(Applying, &["y"], A::Apply(ApplyAction::Write), "write", "Write this diff into the spec"),
    bind(Applying, &["n"], A::Back, "not now", "Leave the spec as it is"),
    bind(Applying, &["o"], A::Apply(ApplyAction::Offline), "offline", "Show the diff that needs no model"),

    bind(Start, &["enter"], A::Start(StartAction::Open), "open", "Open the cookoff, or examine the spec"),
    bind(Start, &["p"], A::Start(StartAction::Paste), "paste a spec", "Paste or type a spec"),
    bind(Start, &["o"], A::Start(StartAction::ToggleOffline), "offline", "Switch between the agents and the built-in checks"),
    bind(Start, &["d"], A::Start(StartAction::Demo), "demo", "Play the demo"),

    bind(Card, &["enter"], A::Card(CardAction::Confirm), "confirm", "Confirm the option that both agents picked"),
    bind(Card, &["a", "b", "c", "d", "f", "i", "p", "w"], A::Card(CardAction::Pick('a')), "pick", "Take that option; a and b are the two agents' picks"),
    bind(Card, &["o"], A::Card(CardAction::Reopen), "reopen", "Reopen a closed decision"),
    bind(Card, &["e"], A::Card(CardAction::Answer), "own answer", "Type your own answer; tab then starts it from an option"),
    bind(Card, &["r"], A::Card(CardAction::AskBack), "ask back", "Put a follow-up to both agents"),
    bind(Card, &["s"], A::Card(CardAction::Later), "later", "Put the card at the end of the queue"),
    bind(Card, &["x"], A::Card(CardAction::Dismiss), "dismiss", "Dismiss: it needs no decision"),
    bind(Card, &["U"], A::Card(CardAction::Rework), "rework", "File a task that changes what has landed on an earlier answer"),
    bind(Card, &["S"], A::Card(CardAction::ShowLines), "spec", "Go to its lines in the spec"),
    bind(Card, &["C"], A::Card(CardAction::ShowCode), "code", "Show the code that it cites"),
    bind(Card, &["h", "left"], A::Card(CardAction::Sideways(-1)), "cards", "Previous open card"),
    bind(Card, &["l", "right"], A::Card(CardAction::Sideways(1)), "cards", "Next open card"),

    bind(Panes, &["tab"], A::Cookoff(CookoffAction::Focus(1)), "pane", "Next pane"),
    bind(Panes, &["shift-tab"], A::Cookoff(CookoffAction::Focus(-1)), "", "Previous pane"),
    bind(Panes, &["z"], A::Cookoff(CookoffAction::Zoom), "", "Zoom the pane"),

    bind(Spec, &["]"], A::Cookoff(CookoffAction::Note(1)), "decisions", "Next decision"),
    bind(Spec, &["["], A::Cookoff(CookoffAction::Note(-1)), "decisions", "Previous decision"),
    bind(Spec, &["enter"], A::Cookoff(CookoffAction::ShowCard), "card", "Go to the decision's card"),
    bind(Spec, &["e"], A::Cookoff(CookoffAction::EditSpec), "edit", "Edit the spec in $VISUAL or $EDITOR"),

    bind(Tickets, &["e"], A::Ticket(TicketAction::Retitle), "retitle", "Give the ticket another title"),
    bind(Tickets, &["p"], A::Ticket(TicketAction::Reprioritise), "priority", "Step through High, Medium and Low"),
    bind(Tickets, &["x"], A::Ticket(TicketAction::Drop), "drop", "Drop the ticket, or take it back in"),
    bind(Tickets, &["r"], A::Ticket(TicketAction::Draft), "draft", "Have an agent draft the tickets: one call"),

    bind(Tasks, &["e"], A::Task(TaskAction::Answer), "answer", "Answer the task's question"),
    bind(Tasks, &["L"], A::Task(TaskAction::Lock), "lock", "Confirm the task as it is, so that it goes on"),
    bind(Tasks, &["b"], A::Task(TaskAction::Build), "build", "Build this task"),
    bind(Tasks, &["B"], A::Task(TaskAction::BuildAll), "build all", "Build every open task"),
    bind(Tasks, &["!"], A::Task(TaskAction::Stop), "stop", "Stop the build; it can be resumed"),
    bind(Tasks, &["x"], A::Task(TaskAction::Reject), "reject", "Take the landed task back, with your reason, to be built again"),
    bind(Tasks, &["R"], A::Task(TaskAction::Retry), "retry", "Start the task again with a new plan; asks first"),
    bind(Tasks, &["tab"], A::Task(TaskAction::NextPage), "page", "Show its report, log, diff or text, or the report of the last build"),

    bind(Searchable, &["/"], A::Search, "search", "Search"),
    bind(Searchable, &["n"], A::Match(1), "match", "Next match"),
    bind(Searchable, &["N"], A::Match(-1), "match", "Previous match"),

    bind(Cookoff, &["R"], A::Cookoff(CookoffAction::Resume), "resume", "Resume a stopped run, or examine your edits"),
    bind(Cookoff, &["A"], A::Cookoff(CookoffAction::Apply), "apply", "Write the decisions into the spec; shows the diff first"),
    bind(Cookoff, &["X"], A::Cookoff(CookoffAction::Export), "export", "Export the tickets; asks first"),
    bind(Cookoff, &["u"], A::Cookoff(CookoffAction::Undo), "undo", "Undo your last move"),
    bind(Cookoff, &["D"], A::Cookoff(CookoffAction::Defaults), "defaults", "Accept defaults for the cards that matter least"),
    bind(Cookoff, &["!"], A::Cookoff(CookoffAction::Enough), "enough", "Enough: stop the agents now"),
    bind(Cookoff, &["y"], A::Cookoff(CookoffAction::Copy), "", "Copy the card, spec or ticket, and save it to a file"),

    bind(Views, &["1"], A::Tab(0), "", "Cookoff"),
    bind(Views, &["2"], A::Tab(1), "", "Decisions: browse and reopen"),
    bind(Views, &["3"], A::Tab(2), "", "Spec"),
    bind(Views, &["4"], A::Tab(3), "", "Tickets"),
    bind(Views, &["5"], A::ShowTasks, "Tasks", "Tasks: build them, and read their reports"),

    bind(Moving, &["down", "j"], A::Move(Step::Lines(1)), "", "Down"),
    bind(Moving, &["up", "k"], A::Move(Step::Lines(-1)), "", "Up"),
    bind(Moving, &["ctrl-d"], A::Move(Step::HalfPages(1)), "", "Half a page down"),
    bind(Moving, &["ctrl-u"], A::Move(Step::HalfPages(-1)), "", "Half a page up"),
    bind(Moving, &["pgdn"], A::Move(Step::HalfPages(2)), "", "A page down"),
    bind(Moving, &["pgup"], A::Move(Step::HalfPages(-2)), "", "A page up"),
    bind(Moving, &["g", "home"], A::Move(Step::First), "", "To the top"),
    bind(Moving, &["G", "end"], A::Move(Step::Last), "", "To the end; a stream then follows again"),

    bind(Anywhere, &["v"], A::Voice, "voice", "Kitchen or plain voice"),
    bind(Anywhere, &["t"], A::Theme, "theme", "Next theme"),
    bind(Anywhere, &["m"], A::Mouse, "", "Mouse on or off; off lets you select text"),
    bind(Anywhere, &["esc"], A::Back, "back", "Back one level"),
    bind(Anywhere, &["q"], A::Quit, "quit", "Quit"),
    bind(Anywhere, &["?", "f1"], A::Help, "help", "Show the keys"),
    bind(Anywhere, &["ctrl-c"], A::Interrupt, "", "Stop the agents, save and leave"),
    bind(Anywhere, &["ctrl-z"], A::Suspend, "", "Suspend"),
];

impl KeyScope {
    pub fn title(self) -> &'static str {
        match self {
            Typing => "Typing",
            Confirming => "Confirming",
            Seating => "Choosing agents",
            Applying => "The diff of the spec",
            Start => "Start screen",
            Card => "A card",
            Panes => "Panes",
            Spec => "The spec",
            Tickets => "Tickets",
            Tasks => "Tasks",
            Views => "Views",
            Searchable => "Searching",
            Cookoff => "The cookoff",
            Moving => "Moving",
            Anywhere => "Anywhere",
        }
    }
}

pub fn active(scopes: &[KeyScope]) -> impl Iterator<Item = &'static Binding> {
    scopes.iter().flat_map(|scope| BINDINGS.iter().filter(move |binding| binding.scope == *scope))
}

pub fn action(scopes: &[KeyScope], key: KeyEvent) -> Option<Action> {
    let name = name(key)?;
    match active(scopes).find(|binding| binding.keys.contains(&name.as_str()))?.action {
        Action::Card(CardAction::Pick(_)) => {
            Some(Action::Card(CardAction::Pick(key.code.as_char()?)))
        }
        action => Some(action),
    }
}

fn name(key: KeyEvent) -> Option<String> {
    let bare = match key.code {
        KeyCode::Char(c) => c.to_string(),
        KeyCode::F(number) => format!("f{number}"),
        KeyCode::BackTab => "shift-tab".into(),
        KeyCode::PageUp => "pgup".into(),
        KeyCode::PageDown => "pgdn".into(),
        KeyCode::Enter | KeyCode::Esc | KeyCode::Tab | KeyCode::Home | KeyCode::End => {
            format!("{:?}", key.code).to_lowercase()
        }
        KeyCode::Up | KeyCode::Down | KeyCode::Left | KeyCode::Right => {
            format!("{:?}", key.code).to_lowercase()
        }
        _ => return None,
    };
    let held = |modifier, prefix| if key.modifiers.contains(modifier) { prefix } else { "" };
    Some(format!(
        "{}{}{bare}",
        held(KeyModifiers::CONTROL, "ctrl-"),
        held(KeyModifiers::ALT, "alt-")
    ))
}

/// The manual's page of keys.
#[cfg(test)]
pub fn reference() -> String {
    let mut page = "# Keys\n\nThis page is generated from `src/tui/keys.rs`. In the control room, `?` shows the keys that apply.\n".to_owned();
    for group in BINDINGS.chunk_by(|left, right| left.scope == right.scope) {
        page += &format!("\n## {}\n\n| Key | Action |\n|---|---|\n", group[0].scope.title());
        for Binding { keys, help, .. } in group {
            page += &format!("| `{}` | {help} |\n", keys.join("`, `"));
        }
    }
    page
}
