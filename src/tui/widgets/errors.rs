//! Errors as the screen words them.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::draw::{self, Row, prose, span, wrap};
use crate::sys::{Error, Hint, log};
use crate::tui::theme::Theme;

const MOST_ROWS: usize = 8;

/// An error, and the key that tries again on this screen.
pub struct Alert<'a> {
    pub error: &'a Error,
    pub retry: &'static str,
}

impl Alert<'_> {
    pub fn height(&self, area: Rect, theme: &Theme) -> u16 {
        (self.rows(area, theme).len().min(MOST_ROWS) as u16 + 2).min(area.height / 2)
    }

    /// Draws it at the top of `area`, and returns the rest.
    pub fn draw(&self, note: &str, frame: &mut Frame, area: Rect, theme: &Theme) -> Rect {
        let own = Rect { height: self.height(area, theme), ..area };
        let title = vec![span("✗ Failed", theme.bad.bold()), span(note, Style::new().bold())];
        let block = draw::frame(title, false, own, theme).border_style(theme.bad);
        draw::pane(frame, block, self.rows(area, theme), own);
        Rect { y: own.bottom(), height: area.height - own.height, ..area }
    }

    fn rows(&self, area: Rect, theme: &Theme) -> Vec<Row> {
        let say = |text: &str, style| wrap(vec![], prose(text, style, theme), draw::inside(area).0);
        let mut rows = say(&self.error.cause, Style::new().bold());
        if let Some(hint) = &self.error.hint {
            rows.extend(say(&next_step(hint, self.retry), Style::new()));
        }
        if let Some(log) = log::whereabouts() {
            rows.extend(say(&log, theme.muted));
        }
        rows
    }
}

pub fn next_step(hint: &Hint, retry: &str) -> String {
    match hint {
        Hint::Retry(first) if first.is_empty() => format!("Press {retry} to go on."),
        Hint::Retry(first) => format!("{first}, then press {retry}."),
        Hint::Examine(_) => "It has to be examined first.".into(),
        Hint::Decide(_) => "Settle its cards first.".into(),
        Hint::NameTestCommand(_) => format!("Press {retry}, and type the command."),
        Hint::Install { how, .. } => format!("Install it with {how}."),
        Hint::ChooseAgents(offer) => {
            let otherwise = offer.otherwise.as_ref().map(|hint| next_step(hint, retry));
            format!("{} To choose other agents, press {retry}.", otherwise.unwrap_or_default())
        }
        Hint::Advice(advice) => advice.clone(),
    }
}
