//! Any lines as a journal, and all that is worked out from its state.

#![no_main]

use jeff::cookoff::record::Replay;
use jeff::cookoff::grilled;
use jeff::cookoff::rules::{Assessment, plan};
use jeff::tickets::Plan;

libfuzzer_sys::fuzz_target!(|journal: &str| {
    let mut replay = Replay::default();
    for line in journal.lines() {
        let _ = replay.read(line.as_bytes());
    }
    let cookoff = replay.state;
    let board = Assessment::of(&cookoff, false);
    grilled::render(&cookoff, &board, "spec.md", Vec::new());
    plan::revision(&cookoff, "# Edited\n");
    let plan = Plan::of(&cookoff, &board);
    plan.kept().for_each(|ticket| drop(plan.body(ticket)));
});
