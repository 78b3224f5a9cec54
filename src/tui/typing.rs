//! The text box: letters are text here, never commands.

use crossterm::event::KeyEvent;
use tui_textarea::TextArea;

use super::ui::{Overlay, Purpose, Ui};
use crate::sys::text::{one_line, printable};

fn text_box(ui: &mut Ui) -> Option<(Purpose, &mut TextArea<'static>)> {
    let Overlay::Input(purpose, area) = ui.overlays.last_mut()? else { return None };
    Some((*purpose, area))
}

pub fn text(ui: &mut Ui) -> Option<(Purpose, String)> {
    text_box(ui).map(|(purpose, area)| (purpose, area.lines().join("\n")))
}

pub fn key(ui: &mut Ui, key: KeyEvent) {
    if let Some((_, area)) = text_box(ui) {
        area.input(key);
    }
}

pub fn clear_line(ui: &mut Ui) {
    if let Some((_, area)) = text_box(ui) {
        area.delete_line_by_head();
    }
}

/// Words that are left with Esc come back when the same box is opened again.
pub fn keep_draft(ui: &mut Ui) {
    if let Some((purpose, text)) = text(ui)
        && !matches!(purpose, Purpose::Search | Purpose::Task)
    {
        ui.drafts.insert(purpose, text);
    }
}

/// One edit, which never submits.
pub fn paste(ui: &mut Ui, pasted: &str) {
    let text = pasted.replace("\r\n", "\n").replace('\r', "\n");
    if let Some((purpose, area)) = text_box(ui) {
        area.insert_str(if purpose == Purpose::Search {
            one_line(&text).into()
        } else {
            printable(&text)
        });
    }
}

pub fn replace(ui: &mut Ui, text: &str) {
    if let Some((_, area)) = text_box(ui) {
        area.clear();
        paste(ui, text.trim_end());
    }
}
