//! An examined spec, open for reading and for the Chef's moves, whoever is running it.
//!
//! Opening and reading write nothing. In a clone, the first move starts a journal.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use super::sync::{self, Changes, Effort};
use super::{SpecPaths, publish};
use crate::cookoff::grilled::GrilledFile;
use crate::cookoff::record::{Application, Cookoff, Event, Journal, Locked, RunLock};
use crate::cookoff::rules::chef::{self, Move};
use crate::cookoff::rules::{Assessment, plan};
use crate::cookoff::{Erratum, Id, Ruling};
use crate::spec::rewriting::Rewriting;
use crate::spec::{Moves, Spec, Trace};
use crate::sys::git::{self, Git};
use crate::sys::{Error, Hint, Result, files};

pub struct CookoffHandle {
    pub paths: SpecPaths,
    journal: Option<Journal>,
    /// The state, where the files say something that the journal does not.
    ahead: Option<Cookoff>,
    /// The grilled file and the spec as they were when that was worked out.
    seen: Option<Vec<FileVersion>>,
    times_read: u64,
    /// Who the Chef is, once that has been asked.
    chef: Option<String>,
    asking_for_chef: Option<JoinHandle<String>>,
}

type FileVersion = Option<(u64, u64, i64, i64)>;

/// A new text for the spec that holds some of its decisions.
#[derive(Debug, Clone, PartialEq)]
pub struct Rewrite {
    /// The spec as it was saved when the edits were made.
    pub old: String,
    pub new: String,
    /// Each with what its edits leave in the new text.
    pub decisions: Vec<(Id, Vec<Trace>)>,
    pub errata: Vec<Erratum>,
}

impl CookoffHandle {
    /// `path` is a spec, or its grilled file.
    pub fn open(path: &Path) -> Result<Self> {
        let paths = SpecPaths::behind(path)?;
        let unexamined =
            Error::new(format!("{} has not been examined", files::shown(paths.named())))
                .with_hint(Hint::Examine(paths.named().to_owned()));
        Self::at(paths)?.ok_or(unexamined)
    }

    /// The same, for a move that follows at once: git is asked who makes it while the files are read.
    pub fn open_to_move(path: &Path) -> Result<Self> {
        let root = SpecPaths::behind(path)?.workspace.root;
        let asking_for_chef = Some(std::thread::spawn(move || chef_of(&root)));
        Ok(Self { asking_for_chef, ..Self::open(path)? })
    }

    /// `None` if the spec has not been examined.
    pub fn at(paths: SpecPaths) -> Result<Option<Self>> {
        let mut handle = Self::unsaved(paths, Cookoff::default());
        handle.refresh()?;
        Ok(handle.cookoff().exam().is_some().then_some(handle))
    }

    pub fn new(paths: SpecPaths, journal: Journal) -> Self {
        Self {
            paths,
            journal: Some(journal),
            ahead: None,
            seen: None,
            times_read: 0,
            chef: None,
            asking_for_chef: None,
        }
    }

    /// For a query, on a state that no file holds.
    pub fn unsaved(paths: SpecPaths, cookoff: Cookoff) -> Self {
        Self {
            paths,
            journal: None,
            ahead: Some(cookoff),
            seen: None,
            times_read: 0,
            chef: None,
            asking_for_chef: None,
        }
    }

    pub fn cookoff(&self) -> &Cookoff {
        static EMPTY: std::sync::LazyLock<Cookoff> = std::sync::LazyLock::new(Cookoff::default);
        self.ahead.as_ref().or(self.journal.as_ref().map(Journal::state)).unwrap_or(&EMPTY)
    }

    pub fn grilled_path(&self) -> PathBuf {
        let kept = Some(&self.cookoff().grilled_path).filter(|path| !path.as_os_str().is_empty());
        let kept = kept.map(|path| self.paths.root().join(path));
        self.paths.named_grilled.clone().or(kept).unwrap_or_else(|| self.paths.default_grilled())
    }

    /// Whether some process is running the cookoff now.
    pub fn is_live(&self) -> bool {
        RunLock::is_held(&self.paths.folder())
    }

    /// The spec as it is on disk now.
    pub fn read_spec(&self) -> Result<String> {
        self.paths.read(&self.cookoff().saved)
    }

    /// Whether the spec on disk says something that has not been examined.
    pub fn is_outdated(&self) -> bool {
        let cookoff = self.cookoff();
        let Ok(saved) = self.read_spec() else { return true };
        let is_unseen = |exam| !plan::has_examined(exam, &cookoff.spec);
        (*cookoff.saved != saved && Spec::new(&saved).mark() != cookoff.spec.mark())
            || cookoff.exam().filter(|exam| exam.is_finished()).is_some_and(is_unseen)
    }

    /// Fails if a merge has dropped a ruling. This asks git, so it is for what builds on the decisions.
    pub fn require_nothing_lost(&self) -> Result<()> {
        let path = self.grilled_path();
        let file = GrilledFile::read(&sync::read(&path)?, &self.cookoff().spec);
        file.map_or(Ok(()), |file| sync::require_nothing_lost(&file, &path, self.paths.named()))
    }

    /// How many of the Chef's typed answers an agent has yet to check for clashes.
    pub fn unchecked_answers(&self) -> usize {
        self.cookoff().unchecked_answers()
    }

    pub fn assessment(&self) -> Assessment {
        Assessment::of(self.cookoff(), self.is_live())
    }

    /// Changes whenever the state does.
    pub fn position(&self) -> (u64, u64) {
        (self.journal.as_ref().map_or(0, Journal::position), self.times_read)
    }

    /// Takes in what other processes have recorded, and what git has done to the files.
    pub fn refresh(&mut self) -> Result<()> {
        let (folder, before) = (self.paths.folder(), self.position());
        match &mut self.journal {
            Some(journal) => journal.refresh()?,
            None if Journal::exists_in(&folder) => self.open_journal(&folder)?,
            None => {}
        }
        let is_stale = self.ahead.is_some() && self.position() != before;
        let (path, versions) = (self.grilled_path(), Some(self.versions()));
        if versions == self.seen && !is_stale {
            return Ok(());
        }
        let (paths, live) = (&self.paths, self.is_live());
        let changes = match &mut self.journal {
            Some(journal) => {
                journal.locked(|journal| changes(paths, &path, journal.state(), live))?
            }
            None => changes(paths, &path, &Cookoff::default(), live)?,
        };
        let ahead = (!changes.events.is_empty()).then_some(changes.cookoff);
        self.times_read += u64::from(ahead.is_some() || self.ahead.is_some());
        (self.ahead, self.seen) = (ahead, versions.filter(|_| !live));
        Ok(())
    }

    pub fn play(&mut self, chosen: Move) -> Result<()> {
        let (live, chef) = (self.is_live(), self.chef());
        self.write(|journal, _| {
            let cookoff = journal.state();
            journal
                .append(chef::event(cookoff, &Assessment::of(cookoff, live), chosen)?.signed(&chef))
        })
    }

    /// Works out several moves and appends them, with no other process's move in between.
    pub fn play_all<T>(
        &mut self,
        moves: impl FnOnce(&Cookoff, Assessment) -> Result<(Vec<Event>, T)>,
    ) -> Result<T> {
        let (live, chef) = (self.is_live(), self.chef());
        self.write(|journal, _| {
            let (events, result) = moves(journal.state(), Assessment::of(journal.state(), live))?;
            events.into_iter().try_for_each(|event| journal.append(event.signed(&chef)))?;
            Ok(result)
        })
    }

    /// Appends a move of the Chef's that was worked out on the state that they saw.
    pub fn record(&mut self, event: Event) -> Result<()> {
        let event =
            if matches!(event, Event::Ruled { .. }) { event.signed(&self.chef()) } else { event };
        let seen: Vec<_> =
            event.ruled_on().into_iter().map(|id| (id, question(self.cookoff(), id))).collect();
        self.write(|journal, _| {
            // Git may have brought another branch's cards meanwhile.
            if let Some((id, _)) =
                seen.iter().find(|(id, text)| question(journal.state(), *id) != *text)
            {
                return Err(Error::new(format!("{id} has changed in the grilled file meanwhile"))
                    .with_hint("Look at it again."));
            }
            journal.append(event)
        })
    }

    /// Appends events that are no moves of the Chef's, and waits for the disk once.
    pub fn record_all(&mut self, events: Vec<Event>) -> Result<()> {
        if events.is_empty() {
            return Ok(());
        }
        self.write(|journal, _| journal.append_all(events))
    }

    /// Brings the grilled file up to date and returns its text.
    pub fn publish(&mut self) -> Result<String> {
        let live = self.is_live();
        if self.ahead.is_some() {
            self.write(|_, _| Ok(()))?;
        }
        let Some(journal) = &mut self.journal else { return Ok(String::new()) };
        let text = journal.locked(|journal| publish::publish(&self.paths, journal, live))?;
        self.seen = Some(self.versions()).filter(|_| !live);
        Ok(text)
    }

    /// Replaces the spec. After a kill, the next command sees from its text how far this got.
    pub fn apply(&mut self, Rewrite { old, new, decisions, errata }: Rewrite) -> Result<()> {
        if self.is_live() || self.is_outdated() {
            return Err(changed_meanwhile(self.paths.named()));
        }
        self.write(|journal, paths| {
            let cookoff = journal.state();
            let assessment = Assessment::of(cookoff, false);
            let sentence = |id: &Id| Some(assessment.get(*id)?.settled.as_ref()?.decision.clone());
            let (mut sentences, mut traces) = (Vec::new(), Vec::new());
            for (shown, edits) in &decisions {
                let twins = assessment.twins.iter().filter(|(_, it)| *it == shown);
                for id in twins.map(|(twin, _)| twin).chain([shown]) {
                    sentences.extend(sentence(shown).map(|sentence| (*id, sentence)));
                    traces.push((*id, edits.clone()));
                }
            }
            let rewriting = Rewriting::of(&paths.sources(&cookoff.saved)?, &old, &new)?;
            let rewriting = rewriting.ok_or_else(|| changed_meanwhile(paths.named()))?;
            let saved = rewriting.saved.clone();
            let moves = Moves::between(&cookoff.spec, &Spec::new(&saved));
            let application = Application { saved, moves, decisions: sentences, traces, errata };
            journal.append(Event::Applying(Box::new(application)))?;
            rewriting.write(&paths.folder())?;
            journal.append(Event::Applied)
        })?;
        self.publish().map(drop)
    }

    /// Writes the files that a kill has kept an application from reaching. False if there are none.
    pub fn finish_applying(&mut self) -> Result<bool> {
        let rest = unwritten_files(&self.paths, self.cookoff())?;
        let Some(rest) = rest.filter(|_| !self.is_live()) else { return Ok(false) };
        self.write(|journal, paths| {
            rest.write(&paths.folder())?;
            journal.append(Event::Applied)
        })?;
        self.publish().map(|_| true)
    }

    /// Writes the grilled file if a kill has kept something from it. False if it lacks nothing.
    pub fn finish_publishing(&mut self) -> Result<bool> {
        let is_behind = self.cookoff().unwritten_since.is_some() && !self.is_live();
        if is_behind { self.publish().map(|_| true) } else { Ok(false) }
    }

    /// Whether `chosen` was made already by a command that was killed before it had finished.
    pub fn is_unfinished(&self, chosen: &Move) -> bool {
        let cookoff = self.cookoff();
        let is_reopened = |id: &Id| {
            let last = cookoff.items.get(id).and_then(|item| item.rulings.last());
            last.is_some_and(|last| last.ruling == Ruling::Reopened)
        };
        match chosen {
            Move::Undo(ids) => *ids == cookoff.unwritten_undo,
            Move::Reopen(id) => cookoff.unwritten_since.is_some() && is_reopened(id),
            // To make one of these twice changes nothing.
            Move::Pick(..)
            | Move::Answer(..)
            | Move::Dismiss(_)
            | Move::AskBack(..)
            | Move::Defaults(_) => false,
        }
    }

    /// Runs `work` on a journal that says all that the files do.
    fn write<T>(
        &mut self,
        work: impl FnOnce(&mut Locked<'_>, &SpecPaths) -> Result<T>,
    ) -> Result<T> {
        let (path, live) = (self.grilled_path(), self.is_live());
        let is_in_line = self.ahead.is_none() && self.seen == Some(self.versions());
        let journal = match self.journal.take() {
            Some(journal) => journal,
            None => Journal::open(&self.paths.create_folder()?)?,
        };
        let (paths, journal) = (&self.paths, self.journal.insert(journal));
        journal.locked(|journal| {
            if !is_in_line {
                let events = changes(paths, &path, journal.state(), live)?.events;
                events.into_iter().try_for_each(|event| journal.append(event))?;
            }
            self.ahead = None;
            work(journal, paths)
        })
    }

    fn open_journal(&mut self, folder: &Path) -> Result<()> {
        (self.journal, self.ahead, self.seen) = (Some(Journal::open(folder)?), None, None);
        // Otherwise a clone could choose where jeff writes.
        if self.grilled_path() != self.paths.default_grilled() && git::tracks(folder) {
            let cause =
                format!("{} is committed to git, so jeff does not trust it", files::shown(folder));
            return Err(Error::new(cause).with_hint("Remove it with `git rm -r`."));
        }
        Ok(())
    }

    fn versions(&self) -> Vec<FileVersion> {
        let spec = &self.cookoff().spec;
        let others = spec.files().iter().skip(1);
        let others = others.map(|file| self.paths.folder_of_spec().join(&file.name));
        let version = |path: PathBuf| {
            let file = path.metadata().ok()?;
            Some((file.ino(), file.size(), file.ctime(), file.ctime_nsec()))
        };
        [self.grilled_path(), self.paths.spec.clone()]
            .into_iter()
            .chain(others)
            .map(version)
            .collect()
    }

    fn chef(&mut self) -> String {
        let asked = self.asking_for_chef.take().and_then(|asking| asking.join().ok());
        self.chef.get_or_insert_with(|| asked.unwrap_or_else(|| chef_of(self.paths.root()))).clone()
    }
}

/// Fails while a kill has left the spec with only some of the files that `jeff apply` was writing.
pub fn require_whole_spec(paths: &SpecPaths, cookoff: &Cookoff) -> Result<()> {
    if unwritten_files(paths, cookoff)?.is_none() {
        return Ok(());
    }
    let step = format!("Run `jeff apply {}` to write the rest.", files::as_argument(paths.named()));
    Err(Error::new(
        "the last `jeff apply` was cut short, and has written only some of the spec's files",
    )
    .with_hint(step))
}

fn unwritten_files(paths: &SpecPaths, cookoff: &Cookoff) -> Result<Option<Rewriting>> {
    let Some(application) = &cookoff.applying else { return Ok(None) };
    Rewriting::rest(&paths.sources(&cookoff.saved)?, &cookoff.saved, &application.saved)
}

/// A run in progress has the journal to itself, and takes in the file when it ends.
fn changes(paths: &SpecPaths, grilled: &Path, cookoff: &Cookoff, live: bool) -> Result<Changes> {
    let mut changes = Changes::to(cookoff);
    if !live {
        changes.sync(paths, grilled, Effort::FileAlone)?;
    }
    Ok(changes)
}

fn chef_of(root: &Path) -> String {
    Git(root).run(["config", "user.name"]).unwrap_or_default()
}

fn question(cookoff: &Cookoff, id: Id) -> Option<String> {
    cookoff.items.get(&id).map(|item| item.question.text.clone())
}

fn changed_meanwhile(spec: &Path) -> Error {
    Error::new(format!("{} has changed meanwhile, so nothing is written", files::shown(spec)))
        .with_hint(Hint::Examine(spec.to_owned()))
}
