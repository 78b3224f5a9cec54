//! A decision's options, each with its key, its price and who picked it.

use ratatui::style::Style;

use crate::cookoff::rules::{Choice, Decision};
use crate::spec::Spec;
use crate::tui::screens::cookoff::state::CookoffScreen;
use crate::tui::theme::Theme;
use crate::tui::widgets::draw::{Row, Spans, key_style, keycap, plain, prose, span, wrap};

/// The width of the widest key, `a/b`, in its cap, and a space.
const MARGIN: usize = 6;

pub fn option(
    screen: &CookoffScreen,
    card: &Decision,
    choice: &Choice,
    width: usize,
    theme: &Theme,
) -> Vec<Row> {
    let is_taken = card.is_taken(choice);
    let style = if is_taken { Style::new().bold() } else { Style::new() };
    let mut words = prose(&choice.answer.decision, style, theme);
    words.extend(is_taken.then(|| span(" ✓", theme.good.bold())));
    let mut rows = wrap(cap(&choice.keys(), key_style(choice, theme)), words, width);

    let mut facts = Spans::new();
    if !choice.answer.price.is_empty() {
        let price = format!("Price: {}", choice.answer.price.trim_end_matches('.'));
        facts.extend(prose(&price, theme.muted, theme));
    }
    let backers = backers(screen, choice);
    if !backers.is_empty() {
        facts.extend((!facts.is_empty()).then(|| span(" · ", theme.muted)));
        facts.push(span(backers, key_style(choice, theme)));
    }
    if !facts.is_empty() {
        rows.extend(wrap(margin(""), facts, width));
    }
    for effect in choice.effects(&screen.spec.text) {
        rows.extend(wrap(margin(""), prose(&effect, theme.warn, theme), width));
    }
    rows
}

/// What was quoted for an option, in full. `keys` names the option where it is not just above.
pub fn quotes(spec: &Spec, choice: &Choice, keys: &str, width: usize, theme: &Theme) -> Vec<Row> {
    let rows = choice.quotes.iter().flat_map(|quote| {
        let style = if quote.is_evidence() { theme.good } else { theme.muted };
        wrap(margin(keys), vec![span(quote.in_words(spec), style)], width)
    });
    rows.collect()
}

/// The settled answer, if it is none of the options.
pub fn own_answer(card: &Decision, width: usize, theme: &Theme) -> Vec<Row> {
    let is_an_option = card.choices.iter().any(|choice| card.is_taken(choice));
    let Some(answer) = card.settled.as_ref().filter(|_| !is_an_option) else { return Vec::new() };
    let mut rows =
        wrap(cap("✓", theme.good), prose(&answer.decision, Style::new().bold(), theme), width);
    if let Some(words) = card.typed_words() {
        rows.extend(wrap(
            margin(""),
            vec![span(format!("You wrote: {words}"), theme.muted)],
            width,
        ));
    }
    rows
}

/// By name where there is one picker, since the letter is on the key already.
fn backers(screen: &CookoffScreen, choice: &Choice) -> String {
    match choice.picked_by[..] {
        [seat] if !choice.is_earlier => {
            let name = screen.agent(seat).rsplit('/').next().unwrap_or_default();
            format!("picked by {} ({name})", seat.name())
        }
        _ => choice.backers(),
    }
}

fn cap(keys: &str, style: Style) -> Spans {
    let cap = keycap(keys, style);
    let padding = plain(" ".repeat(MARGIN - cap.width()));
    vec![cap, padding]
}

fn margin(keys: &str) -> Spans {
    vec![span(format!("{keys:>0$}  ", MARGIN - 2), Style::new().bold())]
}
