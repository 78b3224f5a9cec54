//! The rules that write decisions into a spec's text.

use jeff::cookoff::Id;
use jeff::cookoff::rules::apply::{
    ChangeOutcome, Edit, EditFault, Obstacle, ProposedEdits, Redraft, Source, SpecChange,
};
use jeff::spec::{Passage, Spec, Trace, markdown};
use jiff::civil::date;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use pulldown_cmark::{Event, Tag, TagEnd};

use crate::support::seeded;

const TEXT: &str =
    "# T\n\nKeep 100 rows for 10\ndays. It ends. It ends.\n\n## Far\n\n1\n\n2\n\nLast.\n";

fn change(id: u32, line: usize, overrules: &str) -> SpecChange {
    let passage = (!overrules.is_empty()).then(|| Passage { line, words: overrules.into() });
    SpecChange {
        source: Source::Decision(Id(id)),
        question: "Why?".into(),
        sentence: format!("Rule{id}."),
        needs_question: false,
        settles_contradiction: false,
        lines: Vec::from_iter((line > 0).then_some(line)),
        overrules: Vec::from_iter(passage),
    }
}

fn edit(ids: &str, line: usize, old: &str, new: &str) -> Edit {
    Edit { ids: ids.split(' ').map(String::from).collect(), line, old: old.into(), new: new.into() }
}

fn redraft(saved: &str, changes: Vec<SpecChange>, edits: Option<&[Edit]>) -> Redraft {
    let reply = edits.map(|edits| ProposedEdits { edits: edits.to_vec(), elsewhere: Vec::new() });
    Redraft::of(saved, changes, reply.as_ref(), date(2027, 1, 2))
}

fn outcomes(changes: Vec<SpecChange>, edits: &[Edit]) -> Vec<ChangeOutcome> {
    redraft(TEXT, changes, Some(edits)).outcomes.into_iter().map(|(_, outcome)| outcome).collect()
}

#[test]
fn an_unsound_edit_is_refused_and_its_sentence_inserted() {
    for (line, old, new, refusal) in [
        (3, "Keep", "Keep", EditFault::Missing),
        (3, "Hold", "Drop", EditFault::NotFound(3)),
        (usize::MAX, "Keep", "Drop", EditFault::NotFound(usize::MAX)),
        (4, "It ends.", "No.", EditFault::Ambiguous(4)),
        (12, "Last.", "First.", EditFault::Far(12)),
        (3, "Keep", &"long ".repeat(1_000), EditFault::Large(3)),
        (3, "Keep", "<!-- Keep", EditFault::Markup(3)),
        (3, "Keep", "```\nKeep", EditFault::Markup(3)),
        (3, "Keep", "![](x.png) Keep", EditFault::Markup(3)),
        (3, "Keep 100 rows", "Keep 5 notes. Keep 100 rows", EditFault::LeavesOverruled(3)),
    ] {
        let found = outcomes(vec![change(1, 3, "100 rows")], &[edit("Q1", line, old, new)]);
        assert_eq!(found, [ChangeOutcome::Inserted(Some(refusal))]);
    }
}

#[test]
fn an_edit_that_no_reader_would_see_does_not_write_a_decision() {
    let edits = [edit("Q1", 3, "| 1 |", "| 1 | Rule1.")];
    let redraft = redraft("| a |\n|---|\n| 1 |\n", vec![change(1, 3, "")], Some(&edits));
    assert_eq!(redraft.outcomes[0].1, ChangeOutcome::Inserted(Some(EditFault::NoNewWords(3))));
}

#[test]
fn an_edit_finds_whole_words_also_across_a_line_break() {
    for (old, new, result) in [("10", "7", "for 7\ndays"), ("10 days", "a week", "for a week.")] {
        let edits = [edit("Q1", 3, old, new)];
        let new = redraft(TEXT, vec![change(1, 3, "10")], Some(&edits)).new;
        assert!(new.contains(&format!("Keep 100 rows {result}")), "{new}");
    }
}

#[test]
fn a_change_gets_all_of_its_edits_or_none() {
    let three = || vec![change(1, 3, ""), change(2, 3, ""), change(3, 3, "")];
    let edits = [
        edit("Q1", 3, "100 rows", "200 rows"),
        edit("Q2", 3, "100 rows", "100 notes"),
        edit("Q2 Q3", 3, "Keep", "Hold"),
    ];
    let refused =
        [EditFault::Overlaps(3), EditFault::Shared].map(|why| ChangeOutcome::Inserted(Some(why)));
    assert_eq!(outcomes(three(), &edits), [ChangeOutcome::Edited, refused[0], refused[1]]);
    assert!(redraft(TEXT, three(), Some(&edits)).new.contains("Keep 200 rows"));

    let reworded = outcomes(vec![change(1, 3, ""), change(2, 3, "100 rows")], &edits[..1]);
    assert_eq!(reworded[1], ChangeOutcome::LeftOut(Some(EditFault::Missing), Obstacle::Reworded));
}

#[test]
fn offline_text_lands_where_it_reads_well() {
    for (old, line, overrules, new) in [
        ("Do:\n\n- a\n- b\n", 1, "", "Do:\n\n- a\n- b\n\nRule1.\n"),
        ("1. a\n2. b\n", 1, "", "1. a\n   - Rule1.\n2. b\n"),
        ("# A\ntext", 1, "", "# A\n\nRule1.\n\ntext"),
        ("# A\n", 0, "", "# A\n\n## Further decisions\n\nRule1.\n"),
        ("Use **a** `b c`.\n", 1, "a b", "Use **~~a~~** ~~`b c`~~.\n\nRule1.\n"),
        ("消す。残す。\n", 1, "消す。", "<del>消す。</del>残す。\n\nRule1.\n"),
    ] {
        assert_eq!(redraft(old, vec![change(1, line, overrules)], None).new, new);
    }
}

#[test]
fn a_spec_kit_spec_records_its_answers_by_the_day() {
    let head = "# Feature Specification: X\n\n";
    let rest = "## User Scenarios\n\nA user waits.\n";
    let once = redraft(&format!("{head}{rest}"), vec![change(1, 5, "")], None).new;
    let session = "## Clarifications\n\n### Session 2027-01-02\n\n- Q: Why? → A: Rule1.\n";
    assert_eq!(once, format!("{head}{session}\n{rest}\nRule1.\n"));

    let other = || vec![SpecChange { question: "How?".into(), ..change(2, 11, "") }];
    let twice = redraft(&once, other(), None).new;
    assert!(twice.contains(&format!("{session}- Q: How? → A: Rule2.\n\n## User")));
    let later = Redraft::of(&once, other(), None, date(2027, 1, 3)).new;
    assert!(later.contains(&format!("{session}\n### Session 2027-01-03\n\n- Q: How? → A: Rule2.")));

    let wrapped = once.replace("- Q: Why? → A:", "* Q: Why?\n  → A:");
    let changed = Redraft::of(&wrapped, vec![change(2, 12, "")], None, date(2027, 1, 3)).new;
    assert!(changed.contains("2027-01-02\n\n* Q: Why? → A: Rule2.\n\n## User"), "{changed}");
}

/// Markdown in which each `@` has become a word of its own, such as `w3x`.
fn specs() -> impl Strategy<Value = String> {
    let pieces = vec![
        "# @",
        "## @ @",
        "@\n===",
        "@ @.",
        "@:",
        "- @",
        "- [ ] @ **@**",
        "  - @",
        "   @",
        "1. @",
        "* @\n\n  @",
        "> @ @",
        "> - @",
        "| @ | @ |\n|---|---|\n| @ | `@` |",
        "```\n@\n```",
        "```",
        "    @",
        "<!-- @ -->",
        "<div>",
        "---",
        "[@](x) é \\* &amp; @",
        "~~@~~ @",
        "\x1b[1m@\x1b[0m",
    ];
    prop::collection::vec((select(pieces), select(vec!["\n", "\n\n"])), 1..12).prop_map(|pieces| {
        let text: String = pieces.into_iter().flat_map(<[_; 2]>::from).collect();
        let words = text.split('@').enumerate();
        words.map(|(n, rest)| if n == 0 { rest.into() } else { format!("w{n}x{rest}") }).collect()
    })
}

fn word_of(spec: &Spec, index: Index) -> Option<(usize, String)> {
    let words: Vec<_> = regex::Regex::new(r"w\d+x").unwrap().find_iter(spec.text()).collect();
    let word = words.get(index.index(words.len().max(1)))?;
    Some((spec.line_at(word.start()), word.as_str().to_owned()))
}

/// The words that a reader takes as true.
fn standing(text: &str) -> String {
    let (spec, mut words, mut struck) = (Spec::new(text), String::new(), 0);
    for event in markdown::parser(&spec.text()[markdown::front_matter_len(spec.text())..]) {
        match event {
            Event::Start(Tag::Strikethrough) => struck += 1,
            Event::End(TagEnd::Strikethrough) => struck -= 1,
            Event::InlineHtml(tag) if &*tag == "<del>" => struck += 1,
            Event::InlineHtml(tag) if &*tag == "</del>" => struck -= 1,
            Event::Text(text) | Event::Code(text) if struck == 0 => words += &text,
            _ => {}
        }
    }
    words
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn an_edit_changes_its_own_bytes_and_no_others(
        text in specs(), word: Index, ending in select(vec!["\n", "\r\n", "\r"]), is_bare: bool,
    ) {
        let saved = format!("\u{feff}{}", if is_bare { text.trim_end() } else { &text });
        let saved = saved.replace('\n', ending);
        let Some((line, word)) = word_of(&Spec::new(&saved), word) else { return Ok(()) };
        let edits = [edit("Q1", line, &word, "wéx")];
        let redraft = redraft(&saved, vec![change(1, line, &word)], Some(&edits));
        prop_assert_eq!(&redraft.new, &saved.replace(&word, "wéx"));
        let (old, new) = (Spec::new(&saved), Spec::new(&redraft.new));
        let is_told = |it: &Trace| it.is_in(&new) && !it.is_in(&old) && it.is_undone_in(&old);
        prop_assert!(redraft.traces[0].iter().all(is_told), "{}", redraft.new);
    }

    #[test]
    fn a_change_is_written_with_its_words_struck_or_else_not_at_all(
        text in specs(), words in prop::collection::vec(any::<(Index, bool)>(), 1..4),
        lead in select(vec!["", "# ", "- ", "1. ", "<b>", "> ", "*a* [b](c) ", "```"]),
    ) {
        let spec = Spec::new(&text);
        let each = (1..).zip(words).filter_map(|(id, (word, overrules))| {
            let (line, word) = word_of(&spec, word)?;
            let change = change(id, line, if overrules { &word } else { "" });
            Some(SpecChange { sentence: format!("{lead}{}", change.sentence), ..change })
        });
        let redraft = redraft(&text, each.collect(), None);
        let read = standing(&redraft.new);
        for (change, outcome) in &redraft.outcomes {
            prop_assert_eq!(read.contains(&change.sentence), outcome.is_written(), "{}", redraft.new);
            let stands = change.overrules.iter().any(|passage| read.contains(&passage.words));
            prop_assert!(!(stands && outcome.is_written()), "{}", redraft.new);
        }
        let new = Spec::new(&redraft.new);
        for ((_, outcome), traces) in redraft.outcomes.iter().zip(&redraft.traces) {
            prop_assert!(traces.iter().all(|it| it.is_in(&new)), "{}", redraft.new);
            prop_assert_eq!(traces.iter().all(|it| it.is_in(&spec)), !outcome.is_written(), "{}", redraft.new);
            prop_assert!(traces.iter().all(|it| it.is_undone_in(&spec)), "{}", redraft.new);
        }
        let mut kept = redraft.new.chars();
        prop_assert!(text.chars().all(|c| kept.any(|other| other == c)));
    }
}
