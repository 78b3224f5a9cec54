//! What a face and the worker say to each other.

use std::path::PathBuf;

use super::CookoffOptions;
use super::apply::PendingRedraft;
use super::build::BuildOptions;
use super::demo::DemoProject;
use super::tasks::overview::Overview;
use super::tasks::trace::SpecCommits;
use crate::agent::{Cost, Usage};
use crate::build::{BuildProgress, BuildReport};
use crate::cookoff::Id;
use crate::cookoff::record::{Call, Cookoff, Event};
use crate::cookoff::run::Draft;
use crate::cookoff::store::{CookoffHandle, SpecPaths};
use crate::sys::{Error, Result};
use crate::tasks::TaskId;
use crate::tickets::Exported;
use crate::tickets::trackers::HandOver;
use crate::workspace::Workspace;
use crate::workspace::settings::{Layer, TrackerKind};

/// What holds for every command that one worker is sent.
#[derive(Debug, Clone)]
pub struct WorkerOptions {
    pub workspace: Workspace,
    pub flags: Layer,
    pub build: BuildOptions,
    /// Whether the face is sent the open cookoff after each change.
    pub sends_snapshots: bool,
}

impl WorkerOptions {
    pub fn new(workspace: Workspace, flags: Layer, build: BuildOptions) -> Self {
        Self { workspace, flags, build, sends_snapshots: false }
    }
}

#[derive(Debug, Clone)]
pub enum AppCommand {
    Run(Box<Journey>),
    /// Runs the demo's script, which writes this many bytes a second.
    PlayDemo {
        pace: u32,
    },
    /// Opens a spec's cookoff, saved or running.
    Open(PathBuf, IfUnexamined),
    OpenPasted(String, IfUnexamined),
    /// Saves every move on the open cookoff, and stops its run if that is this process's.
    Close,
    /// A move of the Chef's on the open cookoff.
    Record(Event),
    /// Goes on after a stop, or examines what was edited.
    Resume,
    DraftTickets,
    /// Works out a spec with its decisions written in, and leaves the file alone.
    Redraft {
        paths: SpecPaths,
        offline: bool,
        /// Whether to ask again, even if the last reply would do.
        fresh: bool,
    },
    Apply(Box<PendingRedraft>),
    /// Checks the tracker, and says where the tickets would go.
    CheckExport,
    Export,
    /// `tasks` are ids, `all` or `next`. `tuned` are agents whose model or effort was set for it.
    Build {
        tasks: Vec<String>,
        tuned: Vec<String>,
    },
    UseTestCommand(String),
    /// Starts the last journey again with agents that were offered for it.
    UseAgents {
        agents: [String; 2],
        /// Whether they become the user's usual ones.
        are_kept: bool,
    },
    /// An exam is stopped in whichever process it runs.
    Stop(Activity),
    /// Asks for the tasks after each change, with this one in full.
    WatchTasks(Option<TaskId>),
    LockTask(TaskId),
    AnswerTask(TaskId, String),
    RejectTask(TaskId, String),
    RetryTask(TaskId),
    /// Files the task that changes what has landed on an earlier answer to this decision.
    Rework(Id),
}

/// A spec's exam, and what follows it with no pause.
#[derive(Debug, Clone)]
pub struct Journey {
    pub options: CookoffOptions,
    pub export: ExportStep,
    pub builds: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExportStep {
    Skip,
    /// The tracker is checked before the exam, and the export waits for its own command.
    CheckOnly,
    Write,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IfUnexamined {
    SaySo,
    Examine,
    ExamineOffline,
}

/// Long work, of which one of each kind runs at a time. A whole [`Journey`] counts as its exam.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Activity {
    Exam,
    Apply,
    /// Apart from the export, so that its end cannot be taken for the export's.
    ExportCheck,
    Export,
    Build,
    /// It runs the tests on its revert, and cannot be stopped.
    Rejection,
}

#[derive(Debug, Clone)]
pub enum AppEvent {
    Opened(Box<Snapshot>),
    Changed(Box<Snapshot>),
    NotExamined,
    Closed,
    /// `plan` says why this mode, and how much there is to do.
    ExamStarted {
        spec: PathBuf,
        plan: String,
        agents: [String; 2],
    },
    RunningElsewhere(PathBuf),
    /// Something to tell the user once, such as how an agent is billed.
    Notice(String),
    /// Every reply that is being written.
    Drafts(Vec<Draft>),
    CallEnded {
        call: Call,
        usage: Usage,
        replied: bool,
    },
    Redrafted(Box<PendingRedraft>),
    /// What was written into the spec, in words.
    Applied(String),
    /// Where an export would go, in words.
    ExportChecked(String),
    TicketCreated {
        reference: String,
        title: String,
    },
    Exported(Box<Exported>),
    BuildStarted(BuildStart),
    TaskMoved(TaskId, BuildProgress),
    Tasks(Box<Overview>),
    /// What a rejection or a retry has done, in words.
    TaskReopened(String),
    /// What has landed from the open cookoff's tickets.
    Commits(SpecCommits),
    ReworkFiled(TaskId),
    Ended(Activity, Result<()>),
    /// A command could not be carried out.
    Failed(Error),
}

#[derive(Debug, Clone)]
pub struct Snapshot {
    pub paths: SpecPaths,
    pub cookoff: Cookoff,
    /// Some process is running it.
    pub live: bool,
    /// That process is this one.
    pub ours: bool,
    /// The spec on disk has been edited since.
    pub outdated: bool,
    pub demo: bool,
    /// How many of the face's own moves it includes.
    pub recorded: usize,
}

#[derive(Debug, Clone)]
pub struct BuildStart {
    pub tasks: usize,
    /// The builder, and how it is billed.
    pub billing: String,
    /// What it is likely to cost, as a sentence.
    pub estimate: String,
    pub set_up: Option<String>,
    pub lint: Option<String>,
    pub test_command: String,
    /// A file that names another test command, and that command.
    pub overridden: Option<(&'static str, String)>,
    pub is_sandboxed: bool,
    /// What the repository has that the build goes without, as sentences.
    pub cautions: Vec<String>,
}

/// What a worker leaves behind for the face to report.
#[derive(Default)]
pub struct Wrapup {
    pub cookoff: Option<CookoffHandle>,
    /// The grilled file, if an exam ended without failing.
    pub grilled: Option<String>,
    pub redraft: Option<PendingRedraft>,
    pub exported: Option<Exported>,
    /// The tracker of an export that was stopped halfway.
    pub unfinished_export: Option<TrackerKind>,
    /// Of the calls about specs. A build's are in its report.
    pub cost: Cost,
    pub built: Option<BuildReport>,
    pub hand_over: Option<HandOver>,
    /// The latest exam was stopped before its end.
    pub is_interrupted: bool,
    /// The folder that `cookoff` is in, if that is the demo's.
    pub demo: Option<DemoProject>,
}
