//! An examined spec, open for reading and for the Chef's moves, whoever is running it.

use std::path::{Path, PathBuf};

use super::{Place, publish};
use crate::base::{Error, Result, files};
use crate::cookoff::record::{Cookoff, Event, Journal, RunLock};
use crate::cookoff::rules::Board;
use crate::cookoff::rules::chef::{self, Move};
use crate::spec::{self, Spec};

pub struct Desk {
    pub place: Place,
    journal: Journal,
}

impl Desk {
    pub fn open(spec: &Path) -> Result<Self> {
        let place = Place::of(&super::check::spec_behind(spec))?;
        let journal = Journal::exists_in(&place.folder()).then(|| Journal::open(&place.folder()));
        match journal.transpose()? {
            Some(journal) if journal.state().exam().is_some() => Ok(Self { place, journal }),
            _ => {
                Err(Error::new(format!("{} has not been examined here", files::shown(&place.spec)))
                    .next(format!("Run `jeff cookoff {}` first.", files::as_argument(&place.spec))))
            }
        }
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

    /// Takes in what others have recorded. True if there was any.
    pub fn refresh(&mut self) -> Result<bool> {
        self.journal.refresh()
    }

    pub fn play(&mut self, chosen: Move) -> Result<()> {
        let live = self.is_live();
        self.journal.locked(|journal| {
            let cookoff = journal.state();
            journal.append(chef::event(cookoff, &Board::of(cookoff, live), chosen)?)
        })
    }

    /// Asks the running process, whichever it is, to stop.
    pub fn say_enough(&mut self) -> Result<()> {
        self.journal.append(Event::Enough)
    }

    /// Brings the grilled file up to date and returns its text.
    pub fn publish(&mut self) -> Result<String> {
        let live = self.is_live();
        self.journal.locked(|journal| publish::publish(&self.place, journal, live))
    }
}
