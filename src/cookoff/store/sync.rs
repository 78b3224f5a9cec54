//! Brings the journal in line with the files. The grilled file is the truth, so the journal yields
//! to whatever git has put there. A reader applies these events in memory, and a writer appends them.

use std::path::Path;

use jiff::Timestamp;

use super::history;
use super::paths::{SpecPaths, spec_of};
use crate::cookoff::grilled::{self, GrilledFile};
use crate::cookoff::record::{Cookoff, EditHistory, Event, Item, Restored, Ticketing, VERSION};
use crate::cookoff::rules::{Assessment, plan};
use crate::spec::{self, Spec};
use crate::sys::text::digest;
use crate::sys::{Error, Result, files};
use crate::workspace::settings;

/// How far to go when the grilled file is not the one that jeff left.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Take the file, and keep only the rulings that no file has had yet.
    FileAlone,
    /// Also keep the exam that has just ended.
    KeepExam,
    /// Also take in both sides of a merge that has just been made, however it was resolved, and
    /// the rulings that an earlier one has dropped.
    BothSides,
    /// The same, and go on with what can be read of a damaged record.
    Salvage,
}

/// A state, and the events that led to it from the journal's.
pub struct Changes {
    pub cookoff: Cookoff,
    pub events: Vec<Event>,
    /// It has taken something from git that the grilled file lacks.
    pub has_recovered: bool,
}

impl Changes {
    pub fn to(cookoff: &Cookoff) -> Self {
        Self { cookoff: cookoff.clone(), events: Vec::new(), has_recovered: false }
    }

    pub fn add(&mut self, event: impl Into<Option<Event>>) {
        if let Some(event) = event.into() {
            self.cookoff.apply(Timestamp::now(), event.clone());
            self.events.push(event);
        }
    }

    /// Names the spec and its grilled file, where the state does not yet.
    pub fn name(&mut self, paths: &SpecPaths, grilled: &Path, threshold: f64) {
        let (spec, grilled) = (paths.key(&paths.spec), paths.key(grilled));
        if self.cookoff.spec_path != spec {
            self.add(Event::Created { version: VERSION, spec: spec.into() });
        }
        if (&*self.cookoff.grilled_path, self.cookoff.threshold) != (grilled, threshold) {
            self.add(Event::Configured { grilled: grilled.into(), threshold });
        }
    }

    /// Takes in the grilled file at `path`, and then what has been done to the spec's layout.
    pub fn sync(&mut self, paths: &SpecPaths, path: &Path, effort: Effort) -> Result<()> {
        let text = read(path)?;
        // Git may have brought the record of a spec that has other files.
        let is_foreign = !text.is_empty() && !is_ours(&self.cookoff, paths.key(path), &text);
        let saved = paths.read(if is_foreign { &text } else { &self.cookoff.saved });
        if let (Some(application), Ok(saved)) = (&self.cookoff.applying, &saved)
            && application.saved == *saved
        {
            self.add(Event::Applied);
        }
        if !text.is_empty() {
            self.yield_to(&text, !is_foreign, paths, path, effort, &saved)?;
        } else if self.cookoff.written.contains_key(paths.key(path))
            && history::is_removed_by_git(path)
        {
            self.drop_rulings();
        }
        // A threshold from a flag holds only for the command that had it.
        if let Some(threshold) = settings::repo_threshold(&paths.workspace)?
            && !self.cookoff.exams.is_empty()
        {
            self.name(paths, path, threshold);
        }
        if let Ok(saved) = saved
            && !self.cookoff.exams.is_empty()
            && *self.cookoff.saved != saved
            && Spec::new(&saved).mark() == self.cookoff.spec.mark()
        {
            self.add(plan::revision(&self.cookoff, &saved));
        }
        Ok(())
    }

    fn yield_to(
        &mut self,
        text: &str,
        is_ours: bool,
        paths: &SpecPaths,
        path: &Path,
        effort: Effort,
        saved: &Result<String>,
    ) -> Result<()> {
        let asks_git = matches!(effort, Effort::BothSides | Effort::Salvage);
        if is_ours && !asks_git {
            return Ok(());
        }
        let saved = saved.clone()?;
        let spec = Spec::new(&saved);
        let read = |text: &String| GrilledFile::read(text, &spec);
        let is_its_own = |file: &GrilledFile| {
            spec_of(path, &file.stamp).canonicalize().ok().is_none_or(|named| named == paths.spec)
        };
        // Writing over any other file is refused later.
        let Some(mut file) = GrilledFile::read(text, &spec).filter(is_its_own) else {
            return Ok(());
        };

        let (merged, losses) = match asks_git {
            true => (history::merge_parents(path), history::losses(path, &file)),
            false => Default::default(),
        };
        // A merge may have brought notes and left their record behind.
        if is_ours && merged.is_empty() && losses.is_empty() && file.missing().is_empty() {
            return Ok(());
        }

        let unwritten_since = self.cookoff.unwritten_since;
        if let Some(since) = unwritten_since {
            let began =
                self.cookoff.exam().filter(|_| effort == Effort::KeepExam).map(|exam| exam.began);
            file.add(read(&self.as_text()).map(|own| own.since(since, began)));
        }
        self.has_recovered = !losses.is_empty();
        losses.give_back(&mut file);
        let mut restored = grilled::restore(&file, &saved, &spec, &self.cookoff);
        if asks_git && (!merged.is_empty() || !file.missing().is_empty()) {
            file.add(merged.iter().filter_map(read));
            let missing = file.missing();
            let earlier =
                if missing.is_empty() { Vec::new() } else { history::latest_versions(path) };
            file.add(earlier.iter().filter_map(read).find(|other| other.knows(&missing)));
            let alone = std::mem::replace(
                &mut restored,
                grilled::restore(&file, &saved, &spec, &self.cookoff),
            );
            self.has_recovered |= essence(&alone) != essence(&restored);
        }
        if is_ours && !self.has_recovered && file.missing().is_empty() {
            return Ok(());
        }
        if effort != Effort::Salvage || file.stamp.version > grilled::VERSION {
            require_whole(&file, path, &paths.spec)?;
        }
        // The file was copied with its spec, and those tickets are the original's.
        if path
            .with_file_name(&file.stamp.spec)
            .canonicalize()
            .is_ok_and(|named| named != paths.spec)
        {
            restored.ticketing = Ticketing::default();
        }
        restored.unwritten_since = unwritten_since;
        self.name(paths, path, settings::gate_threshold(&paths.workspace, file.stamp.threshold)?);
        self.cookoff.restore_on(restored.clone(), spec);
        self.events.push(Event::Restored(Box::new(restored)));
        self.add(Event::TookIn { record: identity(text) });
        Ok(())
    }

    /// They are committed on another branch. The agents' work is only kept to save its calls.
    fn drop_rulings(&mut self) {
        let Some(mut restored) = in_brief(&self.cookoff, &self.as_text()) else { return };
        restored.items.retain(|item| item.exam.is_some());
        for item in &mut restored.items {
            item.rulings.clear();
            item.applied = None;
            item.exchanges.retain(|exchange| !exchange.by_chef);
        }
        restored.ticketing.amendments.clear();
        self.add(Event::Restored(Box::new(restored)));
    }

    fn as_text(&self) -> String {
        grilled::render(&self.cookoff, &Assessment::of(&self.cookoff, false), "", Vec::new())
    }
}

/// The text of a grilled file; empty if there is none.
pub fn read(path: &Path) -> Result<String> {
    if path.is_file() { spec::read_grilled(path) } else { Ok(String::new()) }
}

/// Whether its record is the one that jeff last wrote or read here.
pub fn is_ours(cookoff: &Cookoff, key: &Path, text: &str) -> bool {
    cookoff.written.get(key).is_some_and(|known| match &known.digest {
        Some(digest) if known.record.is_empty() => digest == Spec::new(text).digest(),
        Some(_) | None => known.record == identity(text),
    })
}

pub fn wrote(text: &str) -> Event {
    Event::Wrote { digest: digest(text), record: identity(text) }
}

/// A file of version 1 has no record, so there all of it counts.
fn identity(text: &str) -> String {
    grilled::record_digest(text).unwrap_or_else(|| digest(text))
}

/// `cookoff` without its history, given its own grilled text.
pub fn in_brief(cookoff: &Cookoff, text: &str) -> Option<Restored> {
    let file = GrilledFile::read(text, &cookoff.spec)?;
    let restored = grilled::restore(&file, &cookoff.saved, &cookoff.spec, cookoff);
    Some(Restored { ticketing: cookoff.ticketing.clone(), ..restored })
}

fn essence(restored: &Restored) -> impl PartialEq {
    let standing = restored.items.iter().filter(|item| !item.retired);
    let standing: Vec<_> =
        standing.map(|it| Item { past: EditHistory::default(), ..it.clone() }).collect();
    let sections: Vec<_> = restored.exams.iter().map(|exam| exam.sections.len()).collect();
    (standing, sections, restored.ticketing.exports.len(), restored.ticketing.amendments.len())
}

pub fn require_whole(file: &GrilledFile, path: &Path, spec: &Path) -> Result<()> {
    let name = files::shown(path);
    if file.stamp.version > grilled::VERSION {
        return Err(
            Error::new(format!("{name} was written by a newer jeff")).with_hint("Upgrade jeff.")
        );
    }
    let Some(fault) = file.fault() else { return Ok(()) };
    let cookoff = format!("jeff cookoff {}", files::as_argument(spec));
    let first = if file.damage.is_some() {
        "Restore it from git".into()
    } else {
        format!("`{cookoff}` looks for it in git's history")
    };
    Err(Error::new(format!("{name} is damaged: {fault}")).with_hint(format!(
        "{first}. Failing that, `{cookoff} --fresh` examines the spec again, and keeps such notes as remarks."
    )))
}

/// Fails if a commit has dropped a ruling from `file` by accident.
pub fn require_nothing_lost(file: &GrilledFile, path: &Path, spec: &Path) -> Result<()> {
    let losses = history::losses(&files::resolve(path)?, file);
    if losses.is_empty() {
        return Ok(());
    }
    let (name, spec) = (files::shown(path), files::as_argument(spec));
    Err(Error::new(format!("a merge has dropped {} from {name}", losses.in_words())).with_hint(
        format!(
            "Run `jeff cookoff {spec}` to bring back what was dropped, and commit the grilled file."
        ),
    ))
}
