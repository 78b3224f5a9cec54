//! An examined spec, open for reading and for the Chef's moves, whoever is running it.

use std::path::{Path, PathBuf};

use super::{SpecPaths, publish};
use crate::cookoff::record::{Cookoff, Event, Journal, RunLock};
use crate::cookoff::rules::Assessment;
use crate::cookoff::rules::chef::{self, Move};
use crate::spec::{self, Spec};
use crate::sys::git;
use crate::sys::{Error, Hint, Result, files};

pub struct CookoffHandle {
    pub paths: SpecPaths,
    journal: Journal,
}

impl CookoffHandle {
    pub fn open(spec: &Path) -> Result<Self> {
        let paths = SpecPaths::of(&super::gate::spec_behind(spec))?;
        let unexamined =
            Error::new(format!("{} has not been examined here", files::shown(&paths.spec)))
                .with_hint(Hint::Examine(paths.spec.clone()));
        Self::at(paths)?.ok_or(unexamined)
    }

    /// `None` if the spec has not been examined.
    pub fn at(paths: SpecPaths) -> Result<Option<Self>> {
        let folder = paths.folder();
        let journal = Journal::exists_in(&folder).then(|| Journal::open(&folder)).transpose()?;
        let Some(journal) = journal.filter(|journal| journal.state().exam().is_some()) else {
            return Ok(None);
        };
        let handle = Self { paths, journal };
        // Otherwise a clone could choose where jeff writes.
        if handle.grilled_path() != handle.paths.default_grilled() && git::tracks(&folder) {
            let cause =
                format!("{} is committed to git, so jeff does not trust it", files::shown(&folder));
            return Err(Error::new(cause).with_hint("Remove it with `git rm -r`."));
        }
        Ok(Some(handle))
    }

    pub fn new(paths: SpecPaths, journal: Journal) -> Self {
        Self { paths, journal }
    }

    pub fn cookoff(&self) -> &Cookoff {
        self.journal.state()
    }

    pub fn grilled_path(&self) -> PathBuf {
        self.paths.root().join(&self.cookoff().grilled_path)
    }

    /// Whether some process is running the cookoff now.
    pub fn is_live(&self) -> bool {
        RunLock::is_held(&self.paths.folder())
    }

    /// Whether the spec on disk is no longer the text that was examined.
    pub fn is_outdated(&self) -> bool {
        let saved = spec::read_file(&self.paths.spec);
        !saved.is_ok_and(|saved| Spec::new(&saved).text() == self.cookoff().spec.text())
    }

    /// How many of the Chef's typed answers an agent has yet to check for clashes.
    pub fn unchecked_answers(&self) -> usize {
        let has_agents = self.cookoff().exam().is_some_and(|exam| exam.setup.agents.is_some());
        if has_agents { self.cookoff().unreviewed().count() } else { 0 }
    }

    pub fn assessment(&self) -> Assessment {
        Assessment::of(self.cookoff(), self.is_live())
    }

    /// Grows with every event.
    pub fn position(&self) -> u64 {
        self.journal.position()
    }

    /// Takes in what others have recorded.
    pub fn refresh(&mut self) -> Result<()> {
        self.journal.refresh()
    }

    pub fn play(&mut self, chosen: Move) -> Result<()> {
        let live = self.is_live();
        self.append_move(|cookoff| chef::event(cookoff, &Assessment::of(cookoff, live), chosen))
    }

    /// Appends a move of the Chef's that was worked out on the state that they saw.
    pub fn record(&mut self, event: Event) -> Result<()> {
        self.append_move(|_| Ok(event))
    }

    fn append_move(&mut self, event: impl FnOnce(&Cookoff) -> Result<Event>) -> Result<()> {
        self.journal.locked(|journal| {
            let cookoff = journal.state();
            // These cards may belong to another branch's text.
            let path = self.paths.root().join(&cookoff.grilled_path);
            if let Ok(found) = publish::find(&self.paths, cookoff, &path) {
                found.ours(&self.paths, &path)?;
            }
            journal.append(event(cookoff)?)
        })
    }

    /// A process that was killed may have left the grilled file a move behind. One that is
    /// missing, or no longer jeff's own, is not a reader's to touch or to complain of.
    pub fn mend_grilled(&mut self) {
        if self.grilled_path().exists() {
            let _ = self.publish();
        }
    }

    /// Brings the grilled file up to date and returns its text.
    pub fn publish(&mut self) -> Result<String> {
        let live = self.is_live();
        self.journal.locked(|journal| publish::publish(&self.paths, journal, live))
    }
}
