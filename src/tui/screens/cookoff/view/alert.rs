//! Why nothing is running, and the key that goes on.

use ratatui::Frame;
use ratatui::layout::Rect;

use crate::tui::screens::cookoff::state::CookoffScreen;
use crate::tui::ui::Ui;
use crate::tui::widgets::draw::{self, keycap, span};
use crate::tui::widgets::errors::Alert;
use crate::workspace::voice::Phrase;

pub fn height(ui: &Ui, screen: &CookoffScreen) -> u16 {
    match screen.error() {
        Some(error) => Alert { error: &error, retry: "R" }.height(draw::body(ui), ui.theme()),
        None => u16::from(screen.can_resume()),
    }
}

pub fn draw(ui: &Ui, screen: &CookoffScreen, frame: &mut Frame) {
    let (theme, body) = (ui.theme(), draw::body(ui));
    if let Some(error) = screen.error() {
        let note = if screen.can_resume() { "  R resumes" } else { "" };
        Alert { error: &error, retry: "R" }.draw(note, frame, body, theme);
    } else if screen.can_resume() {
        let words = if screen.snapshot.outdated {
            " The spec has been edited. R examines the changes.".to_owned()
        } else {
            format!(" {} The agents have not finished. R resumes.", ui.voice.say(Phrase::Stopped))
        };
        let row = vec![keycap("!", theme.warn), span(words, theme.warn)];
        frame.render_widget(draw::fit(row, body.width.into()), Rect { height: 1, ..body });
    }
}
