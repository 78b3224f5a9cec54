//! The verbs of `cook`. The doc comments are the help.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::cli::args::{Build, GlobalArgs, assignment, tokens};
use crate::tasks::Priority;

/// Build tasks with agents, and keep track of them
#[derive(Debug, Parser)]
#[command(name = "cook", version, max_term_width = 100)]
pub struct CookCli {
    #[command(flatten)]
    pub cook: Cook,
    #[command(flatten)]
    pub global: GlobalArgs,
}

#[derive(Debug, Args)]
pub struct Cook {
    #[command(subcommand)]
    pub verb: Option<Verb>,
}

#[derive(Debug, Subcommand)]
pub enum Verb {
    /// Build every open task; or name some, as in `cook 3 7`
    All(Building),
    /// Build the task that comes next
    Next(Building),
    /// Say what was built and how it was checked, as Markdown fit for a pull request
    Report {
        /// A task's id, a commit, a branch, or a range such as main..jeff/loans [default: the last build]
        #[arg(value_name = "ID")]
        name: Option<String>,
    },
    /// Take a task that has landed back, to be built again
    ///
    /// A new commit reverts its work. If later work builds on it, the work stays, and the next build
    /// changes it in place. No commit is ever rewritten.
    Reject {
        /// The task's id
        id: String,
        /// What is wrong with it; the next build is held to these words
        #[arg(required = true)]
        reason: Vec<String>,
        /// Run the tests on the revert with no sandbox
        #[arg(long)]
        unsandboxed: bool,
    },
    /// Start a stuck or abandoned task again, with a new plan, from the trunk as it is now
    Retry {
        /// The task's id
        id: String,
    },
    /// Confirm what a task is, so that it can be planned; `all` confirms every pending one
    Lock {
        /// The task's id, or `all`
        id: String,
    },
    /// Answer what a task has asked, so that the next build goes on with it
    Answer {
        /// The task's id
        id: String,
        /// Your answer
        #[arg(required = true, allow_hyphen_values = true)]
        text: Vec<String>,
    },
    /// List the tasks: id, status, stage, priority and title
    Ls,
    /// File a pending task
    Add {
        /// One line that says what to do
        #[arg(required = true)]
        title: Vec<String>,
        /// Its goal, acceptance criteria and non-goals; - reads them from stdin
        #[arg(
            long,
            value_name = "TEXT",
            allow_hyphen_values = true,
            default_value = "",
            hide_default_value = true
        )]
        body: String,
        /// How urgent it is; p0 comes first
        #[arg(long, default_value = "p2")]
        priority: Priority,
        /// Tasks that must be done first
        #[arg(long, value_name = "ID,…", value_delimiter = ',')]
        after: Vec<String>,
    },
    /// Set up a task store that is committed with the code (full mode)
    Init,
    /// Set up a task store that stays out of git (lite mode)
    Lite,
    /// Mark the store inactive; nothing is deleted
    Deinit,
    /// Print the store's root, mode and state
    Doctor,
    /// Check every task against the rules
    Validate,
    /// Say what is in flight and how much waits
    Status,
    /// Print a task's ledger
    Show {
        /// The task's id
        id: String,
    },
    /// Give a task up; in full mode it is pruned too
    Abandon {
        /// The task's id
        id: String,
        /// Why
        #[arg(required = true)]
        reason: Vec<String>,
    },
    /// Take finished tasks out of a full-mode store
    Prune {
        /// Only this one
        id: Option<String>,
    },
    /// Give new ids to tasks that share one after a merge, and resolve the conflict in BACKLOG.md
    Renumber,
    /// Record what an agent that you ran yourself has reported for a stage
    #[command(
        override_usage = "cook record <STAGE> <ID> <OBSERVED-AGENT-ID> <FILE>\n       cook record council <ID> <FILE>"
    )]
    Record {
        /// plan, implement, refactor, review, audit, refute or council
        stage: String,
        /// The task's id
        id: String,
        /// The agent id that its launcher saw, then the JSON file; for a council only the file
        #[arg(required = true, num_args = 1..=2, value_name = "AGENT-AND-FILE")]
        rest: Vec<PathBuf>,
    },
    /// Run the whole suite with no sandbox, and exit as it does
    Verify {
        /// Record the run as this task's gate
        #[arg(long, value_name = "ID")]
        task: Option<String>,
    },
    /// Check that the tests have a recorded pass at this commit
    #[command(subcommand)]
    Baseline(Baseline),
    /// Scan added lines for what needs an audit; exits 0 (PASS), 1 (REVIEW) or 2 (BLOCK)
    Scan {
        /// Scan what was added since this commit [default: the task's start, or the branch's]
        base: Option<String>,
        /// Require this task's audit if anything is found
        #[arg(long, value_name = "ID")]
        task: Option<String>,
    },
    /// Adopt a plan file, FILE#anchor, #NUMBER or an issue's URL as a task (lite mode)
    On {
        /// Where the task is described
        reference: String,
    },
    /// Read or tick a team's plan, in a file or an issue
    #[command(subcommand)]
    Plan(PlanVerb),
    /// Fail if a refactor since PRE touched files outside BASE..PRE (lite mode)
    Indiff {
        /// The commit before the task
        base: String,
        /// The commit before the refactor
        pre: String,
    },
    /// Print and check the profile
    Profile {
        #[command(subcommand)]
        verb: Option<Profile>,
    },
    /// Print the voice: kitchen or plain
    Flavor,
    #[command(external_subcommand)]
    Tasks(Vec<String>),
}

/// Build these tasks
#[derive(Debug, Parser)]
#[command(name = "cook", no_binary_name = true)]
pub struct Named {
    #[arg(value_name = "ID")]
    pub ids: Vec<String>,
    #[command(flatten)]
    pub building: Building,
    #[command(flatten)]
    pub global: GlobalArgs,
}

#[derive(Debug, Args)]
pub struct Building {
    /// The model of the builder or the reviewer
    #[arg(long, value_name = "AGENT=MODEL", value_parser = assignment)]
    pub model: Vec<(String, String)>,
    /// The reasoning effort of either [default: by role]
    #[arg(long, value_name = "AGENT=EFFORT", value_parser = assignment)]
    pub effort: Vec<(String, String)>,
    /// Start no call once this many tokens are spent, such as 2m
    #[arg(long, value_name = "TOKENS", value_parser = tokens)]
    pub budget: Option<u64>,
    #[command(flatten)]
    pub build: Build,
}

#[derive(Debug, Subcommand)]
pub enum Baseline {
    /// Fail unless HEAD is clean and a green run is logged for it
    Check {
        /// The commit that HEAD must be
        hash: Option<String>,
    },
}

#[derive(Debug, Subcommand)]
pub enum PlanVerb {
    /// Print the first and last line of a section
    Section {
        /// A file, #NUMBER or an issue's URL
        target: String,
        /// The heading's anchor, such as next-steps
        anchor: String,
    },
    /// Tick the first checkbox that holds TEXT
    Check {
        /// A file, #NUMBER or an issue's URL
        target: String,
        /// Words of the checkbox's line
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Add TEXT as the last line of a section
    Append {
        /// A file, #NUMBER or an issue's URL
        target: String,

        /// The heading's anchor, such as next-steps
        anchor: String,
        /// The new line
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
}

#[derive(Debug, Subcommand)]
pub enum Profile {
    /// Write a template, unless there is a profile
    Init,
}
