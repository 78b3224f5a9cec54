//! Any text as a spec: its outline, the offline checks, its tickets, insertion and strip.

#![no_main]

use jeff::cookoff::rules::{checks, grilled};
use jeff::spec::insert::{self, Note};
use jeff::spec::{Moves, Spec, markdown};
use jeff::tickets::reconcile;

libfuzzer_sys::fuzz_target!(|saved: &str| {
    // It may be a grilled file too.
    grilled::Stamp::read(saved).map(|stamp| stamp.seals(saved));
    grilled::carried(saved);
    insert::strip(saved);

    let spec = Spec::new(saved);
    if jeff::spec::read_stream(saved.as_bytes(), "spec").is_err() {
        return;
    }
    spec.sections();
    checks::run(&spec);
    reconcile(&spec, "spec.md", None);
    Moves::between(&spec, &Spec::new(&saved.replace("a\n", "")));

    let note = |(line, text): (usize, &str)| {
        spec.sentences_at(line);
        Note { label: format!("Q{line}"), about: Some(line), lines: vec![markdown::literal(text)] }
    };
    let notes: Vec<_> = spec.numbered().step_by(3).map(note).collect();
    let grilled = insert::insert(saved, &spec, &notes, "End.".into(), |_| "{}".into());
    assert_eq!(insert::strip(&grilled), saved);
});
