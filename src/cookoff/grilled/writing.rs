//! Puts the whole file together.

use serde_json::json;

use super::entry::RecordEntry;
use super::{Stamp, notes, recording, summary};
use crate::cookoff::record::Cookoff;
use crate::cookoff::rules::Assessment;
use crate::spec::insert::{self, Note, STAMP};

/// `spec_path` leads from the grilled file's folder to the spec.
pub fn render(
    cookoff: &Cookoff,
    assessment: &Assessment,
    spec_path: &str,
    remarks: Vec<Note>,
) -> String {
    let Some(exam) = cookoff.exam() else { return String::new() };
    let mut all = vec![notes::sealed(summary::verdict(cookoff, exam, assessment, remarks.len()))];
    all.extend(notes::all(cookoff, assessment).into_iter().map(notes::sealed));
    all.extend(remarks);
    let stamp = json!(Stamp::of(cookoff, &exam.setup, assessment, spec_path)).to_string();
    all.push(Note {
        label: format!("{STAMP}{}", insert::hidden(&stamp)),
        about: None,
        lines: summary::report(assessment),
        comments: recording::entries(cookoff).iter().map(RecordEntry::line).collect(),
    });
    insert::insert(&cookoff.saved, &cookoff.spec, &all)
}
