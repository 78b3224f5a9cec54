//! What the card says, in groups of rows: a decision, or why there is none to show.

use ratatui::style::Style;
use ratatui::text::Line;

use crate::base::text::{clip, count};
use crate::cookoff::rules::{Decision, Reason, Tag};
use crate::cookoff::{Answer, Seat};
use crate::flow::demo;
use crate::tui::room::Room;
use crate::tui::state::State;
use crate::tui::theme::Theme;
use crate::tui::view::bars::phrase;
use crate::tui::view::draw::{
    Row, fit, keycap, look, plain, prose, span, spinner, wrap, wrap_behind,
};

const LINES_SHOWN: usize = 3;

pub fn card_groups(
    state: &State,
    room: &Room,
    card: &Decision,
    width: usize,
    quote_rows: usize,
) -> Vec<Vec<Row>> {
    let (theme, spec) = (state.theme(), &room.spec.text);
    let heading = card
        .question
        .lines
        .first()
        .and_then(|line| spec.outline().heading_at(*line))
        .map(|heading| &heading.text);
    let mut trail: Vec<_> =
        spec.outline().title.iter().chain(heading).map(String::as_str).collect();
    trail.dedup();
    let mut question = Vec::from_iter(
        (!trail.is_empty()).then(|| fit(vec![span(trail.join(" › "), theme.muted)], width)),
    );
    question.extend(wrap(vec![], prose(&card.question.text, Style::new().bold(), theme), width));

    let quote = |line: &usize| {
        let words = clip(
            &spec.sentences_at(*line).join(" "),
            (width.saturating_sub(7) * quote_rows).saturating_sub(8 * (quote_rows - 1)),
        )
        .into_owned();
        let gutter = |number: String| {
            vec![span(format!("{number:>4} "), theme.muted), span("│ ", theme.border)]
        };
        wrap_behind(
            gutter(line.to_string()),
            &gutter(String::new()),
            prose(&words, Style::new(), theme),
            width,
        )
    };
    let quotes = card.question.lines.iter().take(LINES_SHOWN).flat_map(quote).collect();

    let mut why = Vec::new();
    if let Some((text, is_waiting)) = &card.follow_up {
        let mark = if *is_waiting && room.snapshot.live { spinner(state) } else { "↳" };
        why.extend(wrap(
            vec![span(format!("{mark} "), theme.accent)],
            prose(text, Style::new(), theme),
            width,
        ));
    }
    let reason = match (&card.reason, &card.follow_up) {
        (Reason::AskedBack, Some((_, true))) => {
            "Waiting for their answers; these are the earlier ones.".to_owned()
        }
        (Reason::AskedBack, _) => "Their answers to your follow-up:".to_owned(),
        (reason, _) => reason.to_string(),
    };
    why.extend(wrap(vec![], prose(&reason, look(card.tag, theme).1.italic(), theme), width));

    let mut groups = vec![question, quotes, why];
    let is_an_option =
        |answer: &&Answer| card.choices().any(|(_, option)| option.decision == answer.decision);
    if let Some(answer) = card.settled.as_ref().filter(|answer| !is_an_option(answer)) {
        groups.push(wrap(
            vec![keycap("✓", theme.good), plain(" ")],
            prose(&answer.decision, Style::new().bold(), theme),
            width,
        ));
    }
    groups.extend(card.choices().map(|(seat, answer)| option(card, seat, answer, width, theme)));
    if card.is_open() && card.choices().next().is_none() {
        let offer = |key, words: &str| {
            wrap(vec![keycap(key, theme.accent), plain(" ")], vec![plain(words)], width)
        };
        groups.extend([
            offer("e", "Answer it in your own words."),
            offer("x", "It needs no decision."),
        ]);
    }
    groups
}

fn option(card: &Decision, seat: Seat, answer: &Answer, width: usize, theme: &Theme) -> Vec<Row> {
    let is_taken = card.settled.as_ref().is_some_and(|settled| settled.decision == answer.decision);
    let style = match (is_taken, card.is_closed()) {
        (true, _) => Style::new().bold(),
        (false, true) => theme.muted,
        (false, false) => Style::new(),
    };
    let mut words = prose(&answer.decision, style, theme);
    words.extend(is_taken.then(|| span(" ✓", theme.good.bold())));
    let mut rows = wrap(vec![keycap(seat.key(), theme.seat(seat)), plain(" ")], words, width);

    let backing = span(
        card.backing(seat).replace("; ", " · "),
        if answer.basis.is_evidence() && answer.is_firm() { theme.good } else { theme.muted },
    );
    let indent = || vec![plain("    ")];
    if answer.consequence.is_empty() {
        rows.extend(wrap(indent(), vec![backing], width));
        return rows;
    }
    let mut effect =
        prose(&format!("→ {}", answer.consequence.trim_end_matches('.')), theme.muted, theme);
    if 7 + Line::from(effect.clone()).width() + backing.width() <= width {
        effect.extend([span(" · ", theme.muted), backing]);
        rows.extend(wrap(indent(), effect, width));
    } else {
        rows.extend(
            [effect, vec![backing]].into_iter().flat_map(|part| wrap(indent(), part, width)),
        );
    }
    rows
}

pub fn no_card(state: &State, room: &Room, width: usize) -> Vec<Vec<Row>> {
    let (theme, board) = (state.theme(), &room.board);
    let say = |text: &str, style| wrap(vec![], vec![span(text, style)], width);
    let headline = state.voice.say(phrase(room));
    let demo_label = room
        .snapshot
        .demo
        .then(|| say(&format!("This is {}, and nothing is saved.", demo::LABEL), theme.warn));
    let tally = |tags: &[Tag]| {
        board.decisions.iter().filter(|decision| tags.contains(&decision.tag)).count()
    };
    let mut groups = if room.snapshot.live && !board.finished {
        vec![
            say(&format!("{} {headline}", spinner(state)), theme.accent.bold()),
            say(
                "Whatever the agents cannot settle between them comes up here as a card.",
                Style::new(),
            ),
            room.notices.iter().flat_map(|notice| say(notice, theme.muted)).collect(),
        ]
    } else if board.finished {
        let (mark, style, gate) = if board.is_ready() {
            ("✓", theme.good, "passes")
        } else {
            ("✗", theme.bad, "misses")
        };
        let grilled = room.snapshot.cookoff.grilled_path.display();
        let counts = [
            (&[Tag::Agreed, Tag::Consensus][..], "agreed"),
            (&[Tag::PlausibleDefault], "by default"),
            (&[Tag::Decided], "decided by you"),
        ];
        let counts = counts
            .iter()
            .filter(|(tags, _)| tally(tags) > 0)
            .map(|(tags, how)| format!("{} {how}", tally(tags)));
        let counts = Some(crate::base::text::list(counts)).filter(|counts| !counts.is_empty());
        vec![
            say(&format!("{mark} {headline}"), style.bold()),
            say(
                &format!(
                    "No card is open. {grilled} {gate} the gate at {:.2}.",
                    board.report.aggregate
                ),
                Style::new(),
            ),
            say(
                &counts.map_or("No question was raised.".into(), |counts| {
                    format!("{}: {counts}.", count(board.decisions.len(), "decision"))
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
