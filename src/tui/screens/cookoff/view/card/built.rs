//! The commits that are built on a decision, with their tests.

use crate::app::tasks::trace::Use;
use crate::cookoff::rules::Decision;
use crate::sys::text::list;
use crate::tui::screens::cookoff::state::CookoffScreen;
use crate::tui::theme::Theme;
use crate::tui::widgets::draw::{Row, keycap, plain, span, wrap};

pub fn rows(screen: &CookoffScreen, card: &Decision, width: usize, theme: &Theme) -> Vec<Row> {
    let (uses, mut rows) = (screen.commits.built_on(card), Vec::new());
    if let Some(Use { answer, .. }) = uses.iter().rfind(|used| used.outdated) {
        let offer = format!("File the task that undoes what has landed on “{answer}”");
        rows = wrap(vec![keycap("U", theme.warn), plain(" ")], vec![plain(offer)], width);
    }
    for Use { commit, task, title, tests, .. } in uses {
        let tests = match list(tests) {
            none if none.is_empty() => none,
            tests => format!(", tested in {tests}"),
        };
        let words = vec![
            span(format!("{commit:.8}"), theme.link),
            span(format!(" task {task}: {title}{tests}"), theme.muted),
        ];
        rows.extend(wrap(vec![span("Built in ", theme.muted)], words, width));
    }
    rows
}
