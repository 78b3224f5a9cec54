//! The footer, with the keys that work right now.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::draw::{fit, plain, span};
use crate::tui::keys::{self, Action, CardAction, CookoffAction, KeyScope};
use crate::tui::ui::{Purpose, Ui};
use crate::workspace::voice::Phrase;

/// What the screen in front has to footer.
pub struct Footer<'a> {
    pub scopes: &'a [KeyScope],
    pub allows: &'a dyn Fn(Action) -> bool,
    pub status: Option<Phrase>,
    pub is_time_to_export: bool,
}

struct KeyHint {
    keys: String,
    words: &'static str,
    need: u8,
}

pub fn draw(ui: &Ui, footer: &Footer<'_>, frame: &mut Frame, area: Rect) {
    let (theme, width) = (ui.theme(), usize::from(area.width));
    if let Some((Purpose::Search, text_box)) = ui.input() {
        frame.render_widget(span(" /", theme.accent.bold()), area);
        return frame
            .render_widget(text_box, Rect { x: area.x + 2, width: area.width - 2, ..area });
    }
    let lead = match (&ui.flash, footer.status) {
        (Some((message, _)), _) => span(format!(" {message}  "), theme.accent.bold()),
        (None, Some(status)) if area.width >= 100 => {
            span(format!(" {}  ", ui.voice.say(status)), Style::new().bold())
        }
        (None, _) => plain(""),
    };
    let mut hints = hints(footer);
    let cells = |hint: &KeyHint| hint.keys.len() + hint.words.len() + 3;
    // What does not fit goes, the least needed first. The way to the help stays.
    while lead.width() + hints.iter().map(cells).sum::<usize>() > width + 1
        && let Some(least) = (0..hints.len()).rev().min_by_key(|place| hints[*place].need)
    {
        hints.remove(least);
    }
    let hints = hints.into_iter().flat_map(|KeyHint { keys, words, .. }| {
        [span(format!(" {keys}"), theme.accent.bold()), span(format!(" {words} "), theme.muted)]
    });
    frame.render_widget(fit([lead].into_iter().chain(hints).collect(), width + 1), area);
}

fn hints(footer: &Footer<'_>) -> Vec<KeyHint> {
    let mut hints: Vec<KeyHint> = Vec::new();
    for binding in keys::active(footer.scopes).filter(|binding| !binding.hint.is_empty()) {
        let is_pick = matches!(binding.action, Action::Card(CardAction::Pick(_)));
        for key in if is_pick { binding.keys } else { &binding.keys[..1] } {
            let action = match key.parse() {
                Ok(key) if is_pick => Action::Card(CardAction::Pick(key)),
                _ => binding.action,
            };
            if !(footer.allows)(action) {
                continue;
            }
            match hints.last_mut().filter(|last| last.words == binding.hint) {
                Some(last) => last.keys += &format!("/{key}"),
                None => hints.push(KeyHint {
                    keys: (*key).to_owned(),
                    words: binding.hint,
                    need: need(footer, action),
                }),
            }
        }
    }
    hints
}

/// Most keys are needed about as much as each other, so only the exceptions are named.
fn need(footer: &Footer<'_>, action: Action) -> u8 {
    use {CardAction as Card, CookoffAction as Cookoff};
    match action {
        Action::Help => 5,
        Action::Cookoff(Cookoff::Resume) | Action::Card(Card::Pick(_) | Card::Confirm) => 4,
        Action::Apply(_) | Action::Card(Card::Rework) => 4,
        Action::Cookoff(Cookoff::Export | Cookoff::Apply) if footer.is_time_to_export => 4,
        Action::Card(Card::Answer | Card::Reopen)
        | Action::Cookoff(Cookoff::Undo | Cookoff::Enough)
        | Action::Back => 3,
        Action::ShowTasks if footer.status.is_none() => 2,
        Action::Card(Card::ShowCode | Card::Sideways(_)) | Action::Quit => 1,
        Action::Cookoff(Cookoff::Export | Cookoff::Apply | Cookoff::Focus(_))
        | Action::Card(Card::ShowLines)
        | Action::ShowTasks
        | Action::Theme
        | Action::Voice => 0,
        _ => 2,
    }
}
