//! An examined spec, open for reading and for the Chef's moves, whoever is running it.

use std::path::{Path, PathBuf};

use super::{Place, publish};
use crate::base::{Error, Result, files};
use crate::cookoff::record::{Cookoff, Event, Journal, RunLock};
use crate::cookoff::rules::Board;
use crate::cookoff::rules::chef::{self, Move};
use crate::git;
use crate::spec::{self, Spec};

pub struct Desk {
    pub place: Place,
    journal: Journal,
}

impl Desk {
    pub fn open(spec: &Path) -> Result<Self> {
        let place = Place::of(&super::check::spec_behind(spec))?;
        let (shown, argument) = (files::shown(&place.spec), files::as_argument(&place.spec));
        Self::at(place)?.ok_or_else(|| {
            Error::new(format!("{shown} has not been examined here"))
                .next(format!("Run `jeff cookoff {argument}` first."))
        })
    }

    /// `None` if the spec has not been examined.
    pub fn at(place: Place) -> Result<Option<Self>> {
        let folder = place.folder();
        let journal = Journal::exists_in(&folder).then(|| Journal::open(&folder)).transpose()?;
        let Some(journal) = journal.filter(|journal| journal.state().exam().is_some()) else {
            return Ok(None);
        };
        let desk = Self { place, journal };
        // Otherwise a clone could choose where jeff writes.
        if desk.grilled_path() != desk.place.default_grilled() && git::tracks(&folder) {
            let cause =
                format!("{} is committed to git, so jeff does not trust it", files::shown(&folder));
            return Err(Error::new(cause).next("Remove it with `git rm -r`."));
        }
        Ok(Some(desk))
    }

    pub(super) fn new(place: Place, journal: Journal) -> Self {
        Self { place, journal }
    }

    pub fn cookoff(&self) -> &Cookoff {
        self.journal.state()
    }

    pub fn grilled_path(&self) -> PathBuf {
        self.place.root.join(&self.cookoff().grilled_path)
    }

    /// Whether some process is running the cookoff now.
    pub fn is_live(&self) -> bool {
        RunLock::is_held(&self.place.folder())
    }

    /// Whether the spec on disk is no longer the text that was examined.
    pub fn is_outdated(&self) -> bool {
        let saved = spec::read_file(&self.place.spec);
        !saved.is_ok_and(|saved| Spec::new(&saved).text() == self.cookoff().spec.text())
    }

    pub fn board(&self) -> Board {
        Board::of(self.cookoff(), self.is_live())
    }

    /// Grows with every event.
    pub(super) fn position(&self) -> u64 {
        self.journal.position()
    }

    /// Takes in what others have recorded.
    pub fn refresh(&mut self) -> Result<()> {
        self.journal.refresh()
    }

    pub fn play(&mut self, chosen: Move) -> Result<()> {
        let live = self.is_live();
        self.append_move(|cookoff| chef::event(cookoff, &Board::of(cookoff, live), chosen))
    }

    /// Appends a move of the Chef's that was worked out on the state that they saw.
    pub(super) fn record(&mut self, event: Event) -> Result<()> {
        self.append_move(|_| Ok(event))
    }

    fn append_move(&mut self, event: impl FnOnce(&Cookoff) -> Result<Event>) -> Result<()> {
        self.journal.locked(|journal| {
            let cookoff = journal.state();
            // These cards may belong to another branch's text.
            let path = self.place.root.join(&cookoff.grilled_path);
            if let Ok(found) = publish::find(&self.place, cookoff, &path) {
                found.ours(&self.place, &path)?;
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
        self.journal.locked(|journal| publish::publish(&self.place, journal, live))
    }
}
