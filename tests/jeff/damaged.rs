//! Journals that still parse after a line was deleted or a number was changed.

use jeff::cookoff::record::Replay;
use jeff::cookoff::rules::{Assessment, grilled, plan};
use jeff::tickets::Plan;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::support::seeded;

const JOURNALS: [&str; 3] = [
    include_str!("../fixtures/journals/v2.jsonl"),
    include_str!("../fixtures/journals/v1.jsonl"),
    include_str!("../fixtures/journals/v1-edited.jsonl"),
];

fn read_and_use(lines: impl Iterator<Item = impl AsRef<str>>) {
    let mut replay = Replay::default();
    for line in lines {
        let _ = replay.read(line.as_ref().as_bytes());
    }
    let cookoff = replay.state;
    let Some(exam) = cookoff.exam() else { return };
    let board = Assessment::of(&cookoff, false);
    let grilled = grilled::render(&cookoff, &exam.setup, &board, "spec.md");
    assert_eq!(jeff::spec::insert::strip(&grilled), *cookoff.saved);
    plan::revision(&cookoff, "# Edited\n");
    let plan = Plan::of(&cookoff, &board);
    plan.kept().for_each(|ticket| drop(plan.body(ticket)));
}

#[test]
fn any_line_may_be_deleted() {
    for journal in JOURNALS {
        for gone in journal.lines() {
            read_and_use(journal.lines().filter(|line| *line != gone));
        }
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn any_number_may_be_absurd(
        journal in select(&JOURNALS),
        place in any::<Index>(),
        number in select(&["0", "255", "4294967295", "18446744073709551615"]),
    ) {
        let numbers = regex::Regex::new(r#"(?:":|[\[,])([0-9.]+)"#).unwrap();
        let spans: Vec<_> = numbers.captures_iter(journal).map(|found| found.get(1).unwrap().range()).collect();
        let mut changed = journal.to_owned();
        changed.replace_range(place.get(&spans).clone(), number);
        read_and_use(changed.lines());
    }
}
