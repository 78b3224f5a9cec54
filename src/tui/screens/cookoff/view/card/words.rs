//! What the card says, in groups of rows: a decision, or why there is none to show.

use ratatui::style::Style;

use super::options;
use crate::app::demo;
use crate::cookoff::rules::{Decision, Tag};
use crate::sys::text::{clip, count, list};
use crate::tui::screens::cookoff::state::CookoffScreen;
use crate::tui::screens::cookoff::view::header::phrase;
use crate::tui::ui::Ui;
use crate::tui::widgets::draw::{
    Row, fit, keycap, look, plain, prose, span, spinner, wrap, wrap_behind,
};

const LINES_SHOWN: usize = 3;
/// Only a line that is data, and not prose, is longer.
const CONTEXT_CELLS: usize = 1_500;

/// Where the spec's lines and the agents' quotes stand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quotes {
    InPlace,
    Last,
}

pub fn card_groups(
    ui: &Ui,
    screen: &CookoffScreen,
    card: &Decision,
    width: usize,
    quotes: Quotes,
) -> Vec<Vec<Row>> {
    let (theme, spec) = (ui.theme(), &screen.spec.text);
    let heading = card
        .question
        .lines
        .first()
        .and_then(|line| spec.outline().heading_at(*line))
        .map(|heading| &heading.text);
    let mut trail: Vec<_> =
        spec.outline().title.iter().chain(heading).map(String::as_str).collect();
    trail.dedup();
    let mut question = Vec::new();
    if !trail.is_empty() && quotes == Quotes::InPlace {
        question.push(fit(vec![span(trail.join(" › "), theme.muted)], width));
    }
    question.extend(wrap(vec![], prose(&card.question.text, Style::new().bold(), theme), width));

    let mut context = lines_at_stake(ui, screen, card, width);
    for text in &card.also_asked {
        context.extend(wrap(
            vec![span("Also asked: ", theme.muted)],
            prose(text, theme.muted, theme),
            width,
        ));
    }
    let mut groups = vec![question];
    if quotes == Quotes::InPlace {
        groups.push(std::mem::take(&mut context));
    }
    groups.push(why(ui, screen, card, width));
    groups.push(options::own_answer(card, width, theme));
    for choice in &card.choices {
        let mut rows = options::option(screen, card, choice, width, theme);
        match quotes {
            Quotes::InPlace => rows.extend(options::quotes(spec, choice, "", width, theme)),
            Quotes::Last => {
                context.extend(options::quotes(spec, choice, &choice.keys(), width, theme))
            }
        }
        groups.push(rows);
    }
    if card.is_open() && card.choices.is_empty() {
        let offer = |key, words: &str| {
            wrap(vec![keycap(key, theme.accent), plain(" ")], vec![plain(words)], width)
        };
        groups.extend([
            offer("e", "Answer it in your own words."),
            offer("x", "It needs no decision."),
        ]);
    }
    groups.push(super::built::rows(screen, card, width, theme));
    groups.push(context);
    groups
}

fn lines_at_stake(ui: &Ui, screen: &CookoffScreen, card: &Decision, width: usize) -> Vec<Row> {
    let theme = ui.theme();
    let gutter =
        |number: String| vec![span(format!("{number:>4} "), theme.muted), span("│ ", theme.border)];
    let mut shown: Vec<_> = card
        .question
        .lines
        .iter()
        .map(|line| (line, screen.spec.text.sentences_at(*line).join(" ")))
        .collect();
    shown.dedup_by(|later, first| later.1 == first.1);
    let (spec, mut rows, mut above) = (&screen.spec.text, Vec::new(), None);
    for (line, words) in shown.into_iter().take(LINES_SHOWN) {
        // A name in the gutter would leave too little room for the words.
        if let Some(file) = spec.file_at(*line).filter(|file| above.replace(*file) != Some(*file)) {
            rows.push(fit(vec![span(&file.name, theme.link)], width));
        }
        let words = prose(&clip(&words, CONTEXT_CELLS), Style::new(), theme);
        let number = spec.own_line(*line).to_string();
        rows.extend(wrap_behind(gutter(number), &gutter(String::new()), words, width));
    }
    rows
}

fn why(ui: &Ui, screen: &CookoffScreen, card: &Decision, width: usize) -> Vec<Row> {
    let theme = ui.theme();
    let mut rows = Vec::new();
    if let Some(follow_up) = &card.follow_up {
        let mark = if follow_up.is_waiting && screen.snapshot.live { spinner(ui) } else { "↳" };
        let lead = vec![span(format!("{mark} "), theme.accent)];
        rows.extend(wrap(lead, prose(&follow_up.text, Style::new(), theme), width));
        if !follow_up.reply.is_empty() {
            let lead = vec![span("  A replies: ", theme.muted)];
            rows.extend(wrap(lead, prose(&follow_up.reply, Style::new(), theme), width));
        }
    }
    let mut words = prose(&card.why(), look(card.tag, theme).1.italic(), theme);
    if card.to_confirm().is_some() {
        words.push(span(" Enter confirms.", Style::new().bold()));
    }
    rows.extend(wrap(vec![], words, width));
    rows
}

pub fn no_card(ui: &Ui, screen: &CookoffScreen, width: usize) -> Vec<Vec<Row>> {
    let (theme, assessment) = (ui.theme(), &screen.assessment);
    let say = |text: &str, style| wrap(vec![], vec![span(text, style)], width);
    let headline = ui.voice.say(phrase(screen));
    let demo_label = screen
        .snapshot
        .demo
        .then(|| say(&format!("This is {}, and nothing is saved.", demo::LABEL), theme.warn));
    let tally = |tags: &[Tag]| {
        assessment.decisions.iter().filter(|decision| tags.contains(&decision.tag)).count()
    };
    let mut groups = if screen.snapshot.live && !assessment.finished {
        vec![
            say(&format!("{} {headline}", spinner(ui)), theme.accent.bold()),
            match screen.drafts.iter().find(|draft| draft.is_paused) {
                Some(draft) => say(draft.activity.as_deref().unwrap_or_default(), theme.warn),
                None => say(
                    "Whatever the agents cannot settle between them comes up here as a card.",
                    Style::new(),
                ),
            },
            screen.notices.iter().flat_map(|notice| say(notice, theme.muted)).collect(),
        ]
    } else if assessment.finished {
        let (mark, style) =
            if screen.is_ready() { ("✓", theme.good) } else { ("✗", theme.bad) };
        let grilled = screen.snapshot.cookoff.grilled_path.display();
        let counts = [
            (&[Tag::Agreed, Tag::Consensus][..], "agreed"),
            (&[Tag::PlausibleDefault], "by default"),
            (&[Tag::Remembered], "remembered"),
            (&[Tag::Decided], "decided by you"),
        ];
        let counts = counts
            .iter()
            .filter(|(tags, _)| tally(tags) > 0)
            .map(|(tags, how)| format!("{} {how}", tally(tags)));
        let counts = Some(list(counts)).filter(|counts| !counts.is_empty());
        vec![
            say(&format!("{mark} {headline}"), style.bold()),
            say(&format!("No card is open. {grilled} {}.", screen.at_the_gate()), Style::new()),
            say(
                &counts.map_or("No question was raised.".into(), |counts| {
                    format!("{}: {counts}.", count(assessment.decisions.len(), "decision"))
                }),
                theme.muted,
            ),
            say(
                "Press 2 for the decisions, 3 for the spec, 4 for the tickets, or X to export them.",
                theme.muted,
            ),
        ]
    } else {
        vec![
            say(headline, Style::new().bold()),
            say("No card is open, but the run is not finished.", Style::new()),
        ]
    };
    groups.extend(demo_label);
    groups
}
