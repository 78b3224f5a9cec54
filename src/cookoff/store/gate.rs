//! The gate for CI. It works readiness out from the record, the spec and the repository's
//! threshold, and needs no model and no journal.

use std::path::{Path, PathBuf};

use super::paths::{SpecPaths, spec_behind};
use super::{CookoffHandle, require_whole_spec, sync};
use crate::cookoff::Mode;
use crate::cookoff::grilled::{self, GrilledFile, Stamp};
use crate::cookoff::record::Cookoff;
use crate::cookoff::rules::{Assessment, Decision, plan};
use crate::spec::{Line, Spec, folders};
use crate::sys::text::count;
use crate::sys::{Error, Hint, Result, files};
use crate::workspace::settings;

#[derive(Debug, Default)]
pub struct Checked {
    /// A file or a folder.
    pub spec: PathBuf,
    /// Each of its files.
    pub files: Vec<PathBuf>,
    pub grilled: PathBuf,
    pub failure: Option<Error>,
    /// As it would be written now, whatever the file's own says.
    pub stamp: Option<Stamp>,
    pub open: Vec<OpenCard>,
    /// How many things people have written into the grilled file, none of which counts.
    pub remarks: usize,
    /// How many typed answers no agent has compared with the other decisions.
    pub unchecked_answers: usize,
    /// The decisions for which the spec still states an earlier answer.
    pub withdrawn: Vec<Decision>,
}

#[derive(Debug)]
pub struct OpenCard {
    pub card: Decision,
    /// Where the first line that it concerns is.
    pub file: PathBuf,
    pub line: Line,
}

/// `path` is a spec, one of its files, or its grilled file.
pub fn check(path: &Path, accept_offline: bool) -> Checked {
    let (spec, grilled) = (spec_behind(path), folders::grilled_file(path));
    let mut checked = Checked { spec, grilled, ..Checked::default() };
    checked.failure = checked.judge(path, accept_offline).err();
    checked
}

impl Checked {
    fn judge(&mut self, path: &Path, accept_offline: bool) -> Result<()> {
        let paths = SpecPaths::of(&self.spec)?;
        self.grilled = if self.spec == path { paths.default_grilled() } else { path.to_owned() };
        if self.spec.canonicalize().is_ok_and(|named| named != paths.named()) {
            self.spec = paths.named().to_owned();
        }
        let (argument, name) = (files::as_argument(&self.spec), files::shown(&self.grilled));
        let examine = |why: &str| {
            Err(Error::new(why)
                .with_hint(format!("Run `jeff cookoff {argument}`, and commit the grilled file.")))
        };
        let text = sync::read(&self.grilled)?;
        let sources = paths.sources(&text)?;
        self.files = sources.paths().cloned().collect();
        let saved = sources.read()?;
        let spec = Spec::new(&saved);
        let Some(file) = GrilledFile::read(&text, &spec) else {
            return match self.grilled.exists() {
                true => examine(&format!(
                    "not examined: {name} was not written by jeff, or its report has been cut off"
                )),
                false => examine(&format!("not examined: there is no {name}")),
            };
        };
        if file.has_conflict_markers() {
            return examine(&format!("{name} has conflict markers"));
        }
        sync::require_whole(&file, &self.grilled, &self.spec)?;

        let threshold = settings::gate_threshold(&paths.workspace, file.stamp.threshold)?;
        let mut cookoff = Cookoff { threshold, ..Cookoff::default() };
        let restored = grilled::restore(&file, &saved, &spec, &cookoff);
        cookoff.restore_on(restored, spec);
        let Some(exam) = cookoff.exam() else { return examine("not examined") };
        let assessment = Assessment::of(&cookoff, false);
        let mut stamp = Stamp::of(&cookoff, &exam.setup, &assessment, &file.stamp.spec);
        let mut is_edited = !plan::has_examined(exam, &cookoff.spec);
        // Version 1 has its score only as a figure, and its text only as a digest.
        if file.stamp.version == 1 {
            stamp = Stamp { threshold, ..file.stamp.clone() };
            is_edited |= stamp.hash != cookoff.spec.digest() && !stamp.seals(&text);
        }
        if !is_edited {
            self.remarks = grilled::remarks(&file, &cookoff).len();
        }
        self.unchecked_answers = cookoff.unchecked_answers();
        self.withdrawn = assessment.withdrawn(&cookoff).cloned().collect();
        let placed = |card: &Decision| {
            let line = card.question.lines.first().copied().unwrap_or(1);
            let file = paths.file_at(&cookoff.spec, line);
            OpenCard { card: card.clone(), file, line: cookoff.spec.own_line(line) }
        };
        self.open = assessment.open().iter().map(placed).collect();
        let stamp = self.stamp.insert(stamp);

        let cards = count(stamp.open, "open card");
        let decide = |why: String| Err(Error::new(why).with_hint(Hint::Decide(self.spec.clone())));
        sync::require_nothing_lost(&file, &self.grilled, &self.spec)?;
        if !stamp.finished {
            examine("its cookoff was not finished")
        } else if is_edited {
            // Only this checkout's journal can know, and the verdict is the same without it.
            if let Ok(Some(handle)) = CookoffHandle::at(paths) {
                require_whole_spec(&handle.paths, handle.cookoff())?;
            }
            examine("changed since it was examined")
        } else if stamp.mode == Mode::Offline && !accept_offline {
            Err(Error::new("not examined by models")
                .with_hint(format!("Run `jeff cookoff {argument}`, or check with --offline.")))
        } else if stamp.open_high > 0 {
            let all =
                if stamp.open > stamp.open_high { format!(", of {cards}") } else { String::new() };
            decide(format!("not ready: {} open{all}", count(stamp.open_high, "high-stakes card")))
        } else if let holding @ 1.. = assessment.holding_gate() {
            let what = "a contradiction, a clash or a question that an agent left unanswered";
            decide(format!("not ready: {} open on {what}, of {cards}", count(holding, "card")))
        } else if stamp.score > threshold && stamp.open == 0 {
            let why = format!(
                "not ready: its ambiguity of {:.2} is above the threshold of {threshold}",
                stamp.score
            );
            Err(Error::new(why).with_hint(
                "No card is open. Add what its report says is missing, and examine it again.",
            ))
        } else if stamp.score > threshold {
            let score = stamp.score;
            decide(format!(
                "not ready: its ambiguity of {score:.2} is above the threshold of {threshold}, with {cards}"
            ))
        } else {
            Ok(())
        }
    }
}
