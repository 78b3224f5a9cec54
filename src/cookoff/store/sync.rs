//! Brings the journal in line with the files. The grilled file is the truth, so the journal yields
//! to whatever git has put there. A reader applies these events in memory, and a writer appends them.

use std::path::Path;

use jiff::Timestamp;

use super::paths::{SpecPaths, spec_of};
use crate::cookoff::grilled::{self, GrilledFile};
use crate::cookoff::record::{Cookoff, Event, Restored, Ticketing, VERSION};
use crate::cookoff::rules::{Assessment, plan};
use crate::spec::{self, Spec};
use crate::sys::git::{self, Git};
use crate::sys::{Error, Result, files};
use crate::workspace::settings;

/// How far to go when the grilled file is not the one that jeff left.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Take the file as it is.
    FileAlone,
    /// Keep what the journal has and the file lacks, since no file has had it yet.
    KeepUnwritten,
    /// Also take in both sides of a merge that has just been made, however it was resolved.
    BothSides,
    /// The same, and go on with what can be read of a damaged record.
    Salvage,
}

/// A state, and the events that led to it from the journal's.
pub struct Changes {
    pub cookoff: Cookoff,
    pub events: Vec<Event>,
}

impl Changes {
    pub fn to(cookoff: &Cookoff) -> Self {
        Self { cookoff: cookoff.clone(), events: Vec::new() }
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
        let saved = spec::read_file(&paths.spec);
        if let (Some(application), Ok(saved)) = (&self.cookoff.applying, &saved)
            && application.saved == *saved
        {
            self.add(Event::Applied);
        }
        let text = read(path)?;
        if !text.is_empty() {
            self.yield_to(&text, paths, path, effort, &saved)?;
        } else if self.cookoff.written.contains_key(paths.key(path)) && is_removed_by_git(path) {
            self.drop_rulings();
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
        paths: &SpecPaths,
        path: &Path,
        effort: Effort,
        saved: &Result<String>,
    ) -> Result<()> {
        let merged = if matches!(effort, Effort::BothSides | Effort::Salvage) {
            merge_parents(path)
        } else {
            Vec::new()
        };
        if merged.is_empty() && is_ours(&self.cookoff, paths.key(path), text) {
            return Ok(());
        }
        let saved = saved.clone()?;
        let spec = Spec::new(&saved);
        let is_its_own = |file: &GrilledFile| {
            spec_of(path, &file.stamp).canonicalize().ok().is_none_or(|named| named == paths.spec)
        };
        // Writing over any other file is refused later.
        let Some(mut file) = GrilledFile::read(text, &spec).filter(is_its_own) else {
            return Ok(());
        };
        let is_ours = is_ours(&self.cookoff, paths.key(path), text);
        let alone = (is_ours).then(|| grilled::restore(&file, &saved, &spec, &self.cookoff));
        let unwritten =
            (effort == Effort::KeepUnwritten && self.cookoff.has_unwritten).then(|| self.as_text());
        for other in
            merged.iter().chain(&unwritten).filter_map(|other| GrilledFile::read(other, &spec))
        {
            file.add(other);
        }
        if effort != Effort::Salvage || file.stamp.version > grilled::VERSION {
            require_whole(&file, path)?;
        }

        let mut restored = grilled::restore(&file, &saved, &spec, &self.cookoff);
        if alone.is_some_and(|alone| essence(&alone) == essence(&restored)) {
            return Ok(());
        }
        // The file was copied with its spec, and those tickets are the original's.
        if path
            .with_file_name(&file.stamp.spec)
            .canonicalize()
            .is_ok_and(|named| named != paths.spec)
        {
            restored.ticketing = Ticketing::default();
        }
        self.name(paths, path, settings::gate_threshold(&paths.workspace, file.stamp.threshold)?);
        self.cookoff.restore_on(restored.clone(), spec);
        self.events.push(Event::Restored(Box::new(restored)));
        // With no digest of the whole, so that the next writer looks for remarks in it.
        let record = grilled::record_digest(text);
        self.add(if record.is_empty() {
            wrote(text)
        } else {
            Event::Wrote { digest: String::new(), record }
        });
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
    cookoff.written.get(key).is_some_and(|[whole, record]| {
        if record.is_empty() {
            whole == Spec::new(text).digest()
        } else {
            *record == grilled::record_digest(text)
        }
    })
}

pub fn wrote(text: &str) -> Event {
    Event::Wrote {
        digest: Spec::new(text).digest().to_owned(),
        record: grilled::record_digest(text),
    }
}

/// `cookoff` without its history, given its own grilled text.
pub fn in_brief(cookoff: &Cookoff, text: &str) -> Option<Restored> {
    let file = GrilledFile::read(text, &cookoff.spec)?;
    let restored = grilled::restore(&file, &cookoff.saved, &cookoff.spec, cookoff);
    Some(Restored { ticketing: cookoff.ticketing.clone(), ..restored })
}

fn essence(restored: &Restored) -> impl PartialEq {
    let standing: Vec<_> = restored.items.iter().filter(|item| !item.retired).collect();
    let sections: Vec<_> = restored.exams.iter().map(|exam| exam.sections.len()).collect();
    (standing, sections, restored.ticketing.exports.len(), restored.ticketing.amendments.len())
}

pub fn require_whole(file: &GrilledFile, path: &Path) -> Result<()> {
    let name = files::shown(path);
    if file.stamp.version > grilled::VERSION {
        return Err(
            Error::new(format!("{name} was written by a newer jeff")).with_hint("Upgrade jeff.")
        );
    }
    match file.fault() {
        None => Ok(()),
        Some(fault) => Err(Error::new(format!("{name} is damaged: {fault}")).with_hint(
            "Restore it from git. Or run `jeff cookoff --fresh`, which keeps the rulings that can be read.",
        )),
    }
}

/// The file on each side of the merge that is under way, or that is the last commit.
fn merge_parents(path: &Path) -> Vec<String> {
    let (Some(folder), Some(name), Some(_)) =
        (path.parent(), path.file_name(), git::top_level(path))
    else {
        return Vec::new();
    };
    let git = Git(folder);
    let named = ["rev-list", "--no-walk", "--ignore-missing", "MERGE_HEAD", "HEAD^2", "--"];
    if !git.run(named).is_ok_and(|found| !found.is_empty()) {
        return Vec::new();
    }
    let parents = if git.commit("MERGE_HEAD").is_ok_and(|it| it.is_some()) {
        ["MERGE_HEAD", "HEAD"]
    } else {
        ["HEAD^2", "HEAD^1"]
    };
    let version = |commit: &str| {
        git.run(["cat-file", "blob", &format!("{commit}:./{}", name.display())]).ok()
    };
    let versions: Vec<_> = parents.into_iter().filter_map(version).collect();
    // If only one side changed it, git has taken that side whole, with any revert in it.
    let base = git.run(["merge-base", parents[0], parents[1]]).ok().and_then(|base| version(&base));
    if base.is_some_and(|base| versions.contains(&base)) { Vec::new() } else { versions }
}

/// Whether some commit has the file, though the one that is checked out has not.
fn is_removed_by_git(path: &Path) -> bool {
    let (Some(folder), Some(name)) =
        (path.parent().filter(|folder| folder.is_dir()), path.file_name())
    else {
        return false;
    };
    let name = name.to_string_lossy();
    let log = ["--literal-pathspecs", "rev-list", "-1", "--all", "--reflog", "--", &name];
    git::top_level(path).is_some()
        && Git(folder).run(["cat-file", "-e", &format!("HEAD:./{name}")]).is_err()
        && Git(folder).run(log).is_ok_and(|commit| !commit.is_empty())
}
