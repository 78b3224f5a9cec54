//! Journals that still parse after a line was deleted or a number was changed.

use jeff::cookoff::grilled;
use jeff::cookoff::record::Replay;
use jeff::cookoff::rules::{Assessment, plan};
use jeff::tickets::Plan;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::support::seeded;

const JOURNALS: [&str; 3] = [
    include_str!("../fixtures/journals/v2.jsonl"),
    include_str!("../fixtures/journals/v1.jsonl"),
    include_str!("../fixtures/journals/v1-edited.jsonl"),
];

/// False if no exam is left to use.
fn read_and_use(lines: impl Iterator<Item = impl AsRef<str>>) -> bool {
    let mut replay = Replay::default();
    for line in lines {
        let _ = replay.read(line.as_ref().as_bytes());
    }
    let cookoff = replay.state;
    if cookoff.exam().is_none() {
        return false;
    }
    let board = Assessment::of(&cookoff, false);
    let grilled = grilled::render(&cookoff, &board, "spec.md", Vec::new());
    assert_eq!(jeff::spec::insert::strip(&grilled), *cookoff.saved);
    plan::revision(&cookoff, "# Edited\n");
    let plan = Plan::of(&cookoff, &board);
    plan.kept().for_each(|ticket| drop(plan.body(ticket)));
    true
}

/// Whether `line` is one of those up to the first `began`, without which there may be no exam.
fn leads_up_to_the_exam(journal: &str, line: &str) -> bool {
    journal.find(line).unwrap() <= journal.find(r#""event":"began""#).unwrap()
}

#[test]
fn any_line_may_be_deleted() {
    for journal in JOURNALS {
        for gone in journal.lines() {
            let has_exam = read_and_use(journal.lines().filter(|line| *line != gone));
            assert!(has_exam || leads_up_to_the_exam(journal, gone), "{gone}");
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
        let line = journal.split_inclusive('\n').nth(journal[..place.get(&spans).start].matches('\n').count());
        prop_assert!(read_and_use(changed.lines()) || leads_up_to_the_exam(journal, line.unwrap()));
    }
}
