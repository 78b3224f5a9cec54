//! Any text as a spec: its outline, the offline checks, its tickets, insertion and strip.

#![no_main]

use jeff::cookoff::grilled::{self, GrilledFile};
use jeff::cookoff::rules::checks;
use jeff::spec::insert::{self, Note};
use jeff::spec::{Moves, Spec, markdown};
use jeff::tickets::reconcile;

libfuzzer_sys::fuzz_target!(|saved: &str| {
    // It may be a grilled file too.
    grilled::Stamp::read(saved).map(|stamp| stamp.seals(saved));
    grilled::standing_rulings(saved);
    insert::strip(saved);

    let spec = Spec::new(saved);
    if let Some(file) = GrilledFile::read(saved, &spec) {
        grilled::restore(&file, saved, &spec, &Default::default());
    }
    if jeff::spec::read_stream(saved.as_bytes(), "spec").is_err() {
        return;
    }
    spec.sections();
    checks::run(&spec);
    reconcile(&spec, "spec.md", None);
    Moves::between(&spec, &Spec::new(&saved.replace("a\n", "")));

    let note = |(line, text): (usize, &str)| {
        spec.sentences_at(line);
        let lines = vec![markdown::literal(text)];
        Note { label: format!("Q{line}"), about: Some(line), lines, comments: Vec::new() }
    };
    let mut notes: Vec<_> = spec.numbered().step_by(3).map(note).collect();
    notes.push(Note { label: "stamp {}".into(), lines: vec!["End.".into()], ..Note::default() });
    let grilled = insert::insert(saved, &spec, &notes);
    assert_eq!(insert::strip(&grilled), saved);
});
