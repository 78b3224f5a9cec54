//! Every command and flag. The doc comments are the help.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum};
use clap_complete::Shell;

use crate::app::build::BuildOptions;
use crate::app::import::LATEST_PLAN;
use crate::app::plan_mode::switch::MOST_SECONDS;
use crate::build::Land;
use crate::cookoff::Id;
use crate::cookoff::record::TicketId;
use crate::sys::sandbox::Grants;
use crate::tui::theme::When;
use crate::workspace::max_wait::MaxWait;
use crate::workspace::settings::TrackerKind;
use crate::workspace::settings::{self, Layer};
use crate::workspace::voice::Voice;

/// The hidden command that a detached run is started with.
pub const DETACHED: &str = "detached";

const FIRST_STEPS: &str = "\
First steps:
  jeff demo                  See how it works, with nothing else installed
  jeff doctor                Check your agents and this repository
  jeff cookoff docs/plan.md  Examine a spec of your own
  jeff                       Open the start screen, which lists this project's specs";

/// Takes a spec to reviewed commits, and asks you only what needs a person.
#[derive(Debug, Parser)]
#[command(name = "jeff", version, max_term_width = 100, after_help = FIRST_STEPS)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: GlobalArgs,
}

#[derive(Debug, Clone, Copy, Args)]
#[command(next_help_heading = "Output")]
pub struct GlobalArgs {
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// The voice to speak in [default: kitchen]
    #[arg(long, global = true, value_name = "VOICE")]
    pub flavor: Option<Voice>,
    /// Show the log on stderr as it is written
    #[arg(long, global = true)]
    pub verbose: bool,
    /// How long to wait for a busy service or a usage limit, such as 30m; 0 stops at once
    /// [default: 6h in a build or with --go, else 2m]
    #[arg(long, global = true, value_name = "TIME", help_heading = "Limits")]
    pub max_wait: Option<MaxWait>,
    /// Go on past a subscription's limit on paid extra usage or credits
    #[arg(long, global = true, help_heading = "Limits")]
    pub allow_overage: bool,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Have two agents examine a spec, and list what only you can decide
    ///
    /// The same command again resumes a stopped run, or examines only what changed. The spec is
    /// never written to: decisions go into NAME.grilled.md beside it.
    #[command(override_usage = "jeff cookoff [relay|parallel] <SPEC> [OPTIONS]")]
    Cookoff(Box<CookoffArgs>),
    /// List a spec's decisions, or settle one
    Decide(Decide),
    /// Fail unless each spec is examined, unchanged since, and ready (for CI)
    Check(CheckArgs),
    /// Preview a spec's tickets, or export them
    Tickets(Tickets),
    /// Build the tickets, and report on the work; the same as the `cook` command
    #[command(disable_help_flag = true)]
    Cook {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        words: Vec<OsString>,
    },
    /// Write the settled decisions and corrections into the spec, after showing the diff
    Apply(ApplyArgs),
    /// Print the verdict and the open cards as Markdown, for a colleague to tick
    ///
    /// It writes nothing. `jeff decide SPEC --from FILE` takes the answers back.
    Share {
        /// A spec that has had its cookoff: a path, an issue, or --plan
        #[arg(allow_hyphen_values = true, value_parser = spec_or_plan())]
        spec: PathBuf,
    },
    /// Open the control room: on a spec's cookoff, running or saved, or on the start screen
    Tui {
        /// The spec whose cookoff to open
        #[arg(allow_hyphen_values = true, value_parser = spec_or_plan())]
        spec: Option<PathBuf>,
        #[command(flatten)]
        build: Build,
        #[command(flatten)]
        ui: UiArgs,
    },
    /// Replay a scripted cookoff whose cards you can play; needs nothing installed
    Demo {
        #[command(flatten)]
        ui: UiArgs,
    },
    /// Show what is installed, logged in and sandboxed, with fixes
    Doctor {
        /// The two agents that must work [default: claude,codex]
        #[arg(long, value_name = "A,B")]
        agents: Option<String>,
        /// Also make one tiny real call to each of them, which is billed like any other
        #[arg(long)]
        live: bool,
        /// Print what a bug report needs, with no key and nothing from your repository
        #[arg(long, conflicts_with = "json")]
        report: bool,
    },
    /// Have each plan of Claude Code or Codex examined before you approve it
    ///
    /// Alone, it says whether that is on in this repository. It needs jeff's plugin in the host.
    PlanMode {
        #[command(subcommand)]
        switch: Option<PlanModeSwitch>,
    },
    /// Print a NAME.grilled.md file without jeff's notes, as the spec was
    Strip {
        /// The grilled file
        file: PathBuf,
    },
    /// Run a command in the background, and wait a while for it
    ///
    /// For agents whose shell calls time out. It prints what the command prints and exits as it
    /// does, or exits with 75 while the command goes on.
    Detach {
        #[command(flatten)]
        waiting: WaitArgs,
        /// The command, such as `cookoff plan.md` or `cook all`
        #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
        words: Vec<OsString>,
    },
    /// Wait again for a detached command, or stop it
    Wait {
        /// Its number [default: the latest that still runs, else the latest]
        run: Option<u32>,
        #[command(flatten)]
        waiting: WaitArgs,
        /// Stop it as Ctrl-C would
        #[arg(long)]
        stop: bool,
    },
    #[command(name = DETACHED, hide = true)]
    Detached { folder: PathBuf, words: Vec<OsString> },
    #[command(name = crate::agent::TOOLS_COMMAND, hide = true)]
    ServeTools { folders: Vec<String> },
    /// Answer a hook of Claude Code or Codex, whose input is on stdin
    Hook,
    /// Print a shell's completions
    Completions {
        /// The shell
        shell: Shell,
        /// The program to complete
        #[arg(default_value = "jeff")]
        program: Program,
    },
    /// Print the man page, or write every command's page to a folder
    Man {
        /// Such as ~/.local/share/man/man1
        folder: Option<PathBuf>,
    },
    /// Print the licences of the built-in syntax definitions
    Licenses,
}

#[derive(Debug, Subcommand)]
pub enum PlanModeSwitch {
    /// Turn it on for you, in this repository and its worktrees
    On {
        /// In all your repositories
        #[arg(long)]
        everywhere: bool,
        /// The two agents that examine a plan [default: those of `jeff cookoff`]
        #[arg(long, value_name = "A,B")]
        agents: Option<String>,
        /// How long an exam may take before the host asks you without it
        #[arg(long, value_name = "N", default_value = "600")]
        #[arg(value_parser = clap::value_parser!(u64).range(1..=MOST_SECONDS))]
        seconds: u64,
        /// Let a plan with fewer lines of text through without an exam
        #[arg(long, value_name = "N", default_value = "1")]
        min_lines: usize,
    },
    /// Turn it off in this repository
    Off {
        /// In all your repositories
        #[arg(long)]
        everywhere: bool,
    },
}

#[derive(Debug, Clone, Copy, Args)]
pub struct WaitArgs {
    /// How long to wait
    #[arg(long, value_name = "N", default_value = "60")]
    pub seconds: u64,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum Program {
    Jeff,
    Cook,
}

#[derive(Debug, Args)]
pub struct CookoffArgs {
    /// A file, a folder, several files, a Word document or PDF, an issue as '#42' (with the quotes)
    /// or as its URL, or - for stdin. Put relay or parallel first to choose the mode; otherwise a
    /// spec of 200 lines or more is examined in parallel
    #[arg(value_name = "SPEC")]
    pub words: Vec<PathBuf>,
    /// Take the latest plan that Claude Code or Codex wrote for this repository as the spec
    #[arg(long)]
    pub plan: bool,
    /// Use no model: built-in checks raise the questions
    #[arg(long)]
    pub offline: bool,
    /// Ask again from the start, keeping your own decisions
    #[arg(long)]
    pub fresh: bool,
    /// The two agents, each as NAME or NAME:MODEL: claude, codex, pi, opencode, copilot, gemini, qwen,
    /// companion, or a program
    /// [default: those that last examined the spec, else claude,codex]
    #[arg(long, value_name = "A,B")]
    pub agents: Option<String>,
    /// An agent's model; may be repeated [default: the agent's own]
    #[arg(long, value_name = "AGENT=MODEL", value_parser = assignment)]
    pub model: Vec<(String, String)>,
    /// An agent's reasoning effort; may be repeated [default: the agent's own]
    #[arg(long, value_name = "AGENT=EFFORT", value_parser = assignment)]
    pub effort: Vec<(String, String)>,
    /// The highest ambiguity, from 0 to 1, that counts as ready [default: 0.3]
    #[arg(long, value_name = "T")]
    pub threshold: Option<f64>,
    /// Stop the exam, and then a build, at this many tokens, such as 200k
    #[arg(long, value_name = "TOKENS", value_parser = tokens)]
    pub budget: Option<u64>,
    /// Where to write the grilled spec [default: NAME.grilled.md beside the spec]
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// Then export tickets [default: dahso if the Dahso app's command is installed, else local]
    #[arg(long, value_name = "TRACKER", num_args = 0..=1, require_equals = true)]
    pub to_tickets: Option<Option<TrackerKind>>,
    /// Then build the tickets, with no pause; open cards take their defaults
    #[arg(long, requires = "to_tickets")]
    pub go: bool,
    /// Print plain text, also on a terminal
    #[arg(long)]
    pub no_tui: bool,
    #[command(flatten)]
    pub build: Build,
    #[command(flatten)]
    pub ui: UiArgs,
}

#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "Building")]
pub struct Build {
    /// The agent that plans and writes the code, as NAME or NAME:MODEL [default: the first agent that builds]
    #[arg(long, value_name = "AGENT")]
    pub builder: Option<String>,
    /// The agent that judges the builder's work, as NAME or NAME:MODEL [default: the builder]
    #[arg(long, value_name = "AGENT")]
    pub reviewer: Option<String>,
    /// How many tasks are built at once [default: 3]
    #[arg(long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Where commits go [default: the branch jeff/PROJECT with --go or in lite mode, else trunk]
    #[arg(long, value_name = "WHERE")]
    pub land: Option<Land>,
    /// The command of the whole suite; saved if none is set
    #[arg(long, value_name = "CMD")]
    pub test_command: Option<String>,
    /// Let builders and their tests write anywhere that you can
    #[arg(long)]
    pub unsandboxed: bool,
    /// Let tests reach the network, and servers on this machine
    #[arg(long)]
    pub allow_network: bool,
    /// Let commands read and change the files in your temp folder
    #[arg(long)]
    pub allow_temp: bool,
    /// Give commands this variable of yours; may be repeated
    #[arg(long, value_name = "NAME")]
    pub allow_env: Vec<String>,
    /// Let commands read this file or folder; may be repeated
    #[arg(long, value_name = "PATH")]
    pub allow_path: Vec<PathBuf>,
    /// Give tests a copy of this ignored file, such as .env; may be repeated
    #[arg(long, value_name = "FILE")]
    pub copy: Vec<PathBuf>,
}

#[derive(Debug, Args)]
pub struct ApplyArgs {
    /// A spec that has had its cookoff: a path, an issue, or --plan
    #[arg(allow_hyphen_values = true, value_parser = spec_or_plan())]
    pub spec: PathBuf,
    /// Write without asking
    #[arg(long, short)]
    pub yes: bool,
    /// Ask for new edits, though nothing has changed since the last were proposed
    #[arg(long, conflicts_with = "offline")]
    pub fresh: bool,
    /// Use no model: insert each sentence after its block, and strike out what it overrules
    #[arg(long)]
    pub offline: bool,
}

#[derive(Debug, Args)]
pub struct Tickets {
    /// A spec that has had its cookoff: a path, an issue, or --plan
    #[arg(allow_hyphen_values = true, value_parser = spec_or_plan())]
    pub spec: PathBuf,
    /// Export them [default: dahso if the Dahso app's command is installed, else local]
    #[arg(long, value_name = "TRACKER", num_args = 0..=1)]
    pub to: Option<Option<TrackerKind>>,
    /// Print one ticket in full
    #[arg(long, value_name = "ID", conflicts_with = "to")]
    pub show: Option<TicketId>,
    /// Have an agent draft the split, in one call; an export does that by itself
    #[arg(long, conflicts_with = "offline")]
    pub draft: bool,
    /// Export with no call: split by structure, unless an agent has drafted them already
    #[arg(long)]
    pub offline: bool,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Control room")]
pub struct UiArgs {
    /// terminal, dark, light, colorblind, one of your own, or auto for dark or light
    #[arg(long, value_name = "NAME")]
    pub theme: Option<String>,
    /// When to use colour; auto obeys NO_COLOR
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    pub color: When,
    /// Leave the mouse to the terminal
    #[arg(long)]
    pub no_mouse: bool,
}

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("ruling").requires("id"))]
pub struct Decide {
    /// A spec that has had its cookoff: a path, an issue, or --plan
    #[arg(allow_hyphen_values = true, value_parser = spec_or_plan())]
    pub spec: PathBuf,
    /// The decision, such as 3 or Q3. Alone, it is shown in full
    pub id: Option<Id>,
    /// Take the option with this key; a and b are the two agents' picks
    #[arg(group = "ruling", value_parser = key)]
    pub key: Option<char>,
    /// Settle it in your own words, which may start from an option: "c, but 300 rows"
    #[arg(long, group = "ruling", value_name = "TEXT", allow_hyphen_values = true)]
    pub answer: Option<String>,
    /// It needs no decision
    #[arg(long, group = "ruling")]
    pub dismiss: bool,
    /// Take back your last move on it
    #[arg(long, group = "ruling")]
    pub undo: bool,
    /// Open a closed decision again
    #[arg(long, group = "ruling")]
    pub reopen: bool,
    /// File a task that changes what has landed on an earlier answer to it
    #[arg(long, requires = "id")]
    pub rework: bool,
    /// Accept a default for each open card that is not high-stakes, a contradiction or a clash
    #[arg(long)]
    pub defaults: bool,
    /// Take the answers on a sheet from `jeff share`; - is stdin. Exits with 3 if only some are taken
    #[arg(long, value_name = "FILE", conflicts_with_all = ["id", "defaults"])]
    pub from: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct CheckArgs {
    /// Specs, or their grilled files
    #[arg(required_unless_present = "plan", value_name = "SPEC")]
    pub specs: Vec<PathBuf>,
    /// Check the latest plan that Claude Code or Codex wrote for this repository
    #[arg(long)]
    pub plan: bool,
    /// Also pass a spec that only the built-in checks have examined
    #[arg(long)]
    pub offline: bool,
}

impl GlobalArgs {
    /// These flags as they would be typed.
    pub fn words(self) -> impl Iterator<Item = OsString> {
        let flavor = self.flavor.map(|voice| format!("--flavor={}", voice.name()).into());
        let verbose = self.verbose.then(|| "--verbose".into());
        let json = self.json.then(|| "--json".into());
        let wait = self.max_wait.map(|wait| format!("--max-wait={}s", wait.0.as_secs()).into());
        let overage = self.allow_overage.then(|| "--allow-overage".into());
        [json, flavor, verbose, wait, overage].into_iter().flatten()
    }

    pub fn layer(self) -> Layer {
        Layer {
            flavor: self.flavor,
            max_wait: self.max_wait,
            allow_overage: self.allow_overage.then_some(true),
            ..Layer::default()
        }
    }
}

impl Build {
    pub fn options(&self) -> BuildOptions {
        let Self { builder, reviewer, jobs, land, test_command, unsandboxed, .. } = self.clone();
        let grants = Grants {
            network: self.allow_network,
            temp: self.allow_temp,
            env: self.allow_env.clone(),
            paths: self.allow_path.clone(),
            copy: self.copy.clone(),
        };
        BuildOptions { builder, reviewer, jobs, land, test_command, unsandboxed, grants }
    }
}

impl CookoffArgs {
    pub fn layer(&self, global: GlobalArgs) -> Layer {
        Layer {
            agents: self.agents.as_deref().map(settings::agent_names),
            threshold: self.threshold,
            budget: self.budget,
            models: self.model.iter().cloned().collect(),
            efforts: self.effort.iter().cloned().collect(),
            ..global.layer()
        }
    }
}

/// `--plan` stands in the place of a spec, so that the words after it keep theirs.
fn spec_or_plan() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| match path.to_str() {
        Some(word) if word.starts_with('-') && word != LATEST_PLAN => {
            Err("there is no such flag; for a file of that name, put ./ in front")
        }
        _ => Ok(path),
    })
}

fn key(text: &str) -> Result<char, &'static str> {
    // A card shows `a/b` where both agents picked the same.
    let letter = text.to_ascii_lowercase().trim_end_matches("/b").parse().ok();
    letter
        .filter(char::is_ascii_lowercase)
        .ok_or("expected an option's key, such as a, b or c; for your own words, use --answer")
}

pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let parts =
        text.split_once('=').filter(|(agent, value)| !agent.is_empty() && !value.is_empty());
    parts
        .map(|(agent, value)| (agent.into(), value.into()))
        .ok_or("name the agent first, as in claude=VALUE")
}

pub fn tokens(text: &str) -> Result<u64, &'static str> {
    let text = text.to_ascii_lowercase().replace('_', "");
    let scaled = |(suffix, scale)| Some((text.strip_suffix(suffix)?, scale));
    let (digits, scale) =
        [('k', 1_000), ('m', 1_000_000)].into_iter().find_map(scaled).unwrap_or((&text, 1));
    let number = digits.parse::<u64>().ok().and_then(|number| number.checked_mul(scale));
    number.ok_or("expected a whole number of tokens, such as 200000 or 200k")
}
