//! Runs set-up, lint and the suite on exactly one commit.

use super::findings;
use super::remarks::is_test_file;
use crate::build::BuildSetup;
use crate::build::checkout::Checkout;
use crate::build::log::TaskReporter;
use crate::build::report::Halt;
use crate::build::shared::SharedState;
use crate::build::toolchain::{CheckoutUse, Readiness};
use crate::sys::git::AsyncGit;
use crate::sys::sandbox::Purpose;
use crate::sys::threads::off_thread;
use crate::sys::{Error, Hint, Result, files};

const MOST_FINDINGS: usize = 30;

#[derive(Clone, Copy)]
pub struct Gatekeeper<'a> {
    pub setup: &'a BuildSetup,
    pub shared: &'a SharedState,
    pub reporter: TaskReporter<'a>,
}

pub enum GateResult {
    Green,
    /// What failed on its first line, and then its output.
    Red(String),
}

#[derive(Clone, Copy, PartialEq)]
enum GateStep {
    SetUp,
    /// By its place among the toolchain's linters.
    Lint(usize),
    Suite,
}

struct StepFailure {
    step: GateStep,
    why: String,
    /// All that a linter has printed.
    lint_output: String,
}

impl Gatekeeper<'_> {
    /// The gate for `commit`, which is a task's work on top of `base`. Red is the work's fault.
    pub async fn run(self, base: &str, commit: &str) -> Result<GateResult, Halt> {
        let linters = (0..self.setup.toolchain.linters.len()).map(GateStep::Lint);
        let steps: Vec<_> = linters.chain([GateStep::Suite]).collect();
        let mut red = self.twice(commit, &steps).await?;
        while let Some(failure @ StepFailure { step: GateStep::Lint(linter), .. }) = &red {
            let later = &steps[linter + 1..];
            match self.lint_fault(base, commit, failure).await? {
                Some(why) => {
                    red = red.map(|failure| StepFailure { why, ..failure });
                    break;
                }
                None => red = self.twice(commit, later).await?,
            }
        }
        self.log(commit, red.is_none()).await?;
        let Some(red) = red else { return Ok(GateResult::Green) };
        self.require_green_now(base).await?;
        Ok(GateResult::Red(red.why))
    }

    /// What the work is to blame for, of a linter's failure. It may have been red at `base` too.
    async fn lint_fault(
        self,
        base: &str,
        commit: &str,
        red: &StepFailure,
    ) -> Result<Option<String>> {
        let before = self.once(base, &[red.step]).await?;
        let Some(before) = before.filter(|before| before.step == red.step) else {
            return Ok(Some(red.why.clone()));
        };
        let changed = AsyncGit(self.setup.store.root()).changed(&[base, commit]).await?;
        let added = findings::added(&before.lint_output, &red.lint_output, &changed);
        if added.is_empty() {
            let at = &base[..8];
            self.warn(format!(
                "Lint is red at {at} already, so only new findings held a task back."
            ));
            return Ok(None);
        }
        let added = added[..added.len().min(MOST_FINDINGS)].join("\n");
        Ok(Some(format!("{}\nIt was red before. Mend only what this task adds:\n{added}", red.why)))
    }

    /// Fails unless the suite is green at `commit`. A repository with no test yet needs no baseline.
    pub async fn require_green(self, commit: &str) -> Result<(), Halt> {
        if self.setup.store.was_green_afresh(commit, &self.setup.test_command)? {
            return Ok(());
        }
        self.require_green_now(commit).await
    }

    /// The same on this build's own evidence, since a service or a grant may have gone meanwhile.
    async fn require_green_now(self, commit: &str) -> Result<(), Halt> {
        let (store, command) = (&self.setup.store, &self.setup.test_command);
        let mut known = self.shared.baselines.lock().await;
        if !known.contains_key(commit) {
            self.reporter.began("the baseline", "running the tests without this task");
            let red = self.twice(commit, &[GateStep::Suite]).await?;
            self.log(commit, red.is_none()).await?;
            let listing = ["ls-tree", "-r", "-z", "--name-only", commit];
            let fault = match red {
                None => None,
                Some(StepFailure { step: GateStep::SetUp, why, .. }) => Some(why),
                Some(StepFailure { step: GateStep::Lint(_) | GateStep::Suite, why, .. }) => {
                    let files = AsyncGit(store.root()).run(&listing).await?;
                    // Cargo's tests may be in any file, and with none it is green.
                    let has_tests = |file: &str| is_test_file(file) || file == "Cargo.toml";
                    files.split('\0').any(has_tests).then_some(why)
                }
            };
            known.insert(commit.to_owned(), fault);
        }
        let Some(Some(why)) = known.get(commit) else { return Ok(()) };
        let cause = format!(
            "`{command}` is red without this task, in a fresh checkout of {} that has only committed files: {why}",
            &commit[..8]
        );
        let step = "Commit a fix, name another --test-command, or install what it needs with a setupCommand";
        Err(Error::new(cause).with_hint(Hint::retry_after(step)).into())
    }

    pub async fn log(self, commit: &str, is_green: bool) -> Result<()> {
        let (store, command) = (self.setup.store.clone(), self.setup.test_command.clone());
        let commit = commit.to_owned();
        off_thread(move || store.log_fresh_run(&command, is_green, &commit)).await
    }

    /// The second run is alone, since the first may have met another task's on a port or a file.
    async fn twice(self, commit: &str, steps: &[GateStep]) -> Result<Option<StepFailure>> {
        let beside_others = self.shared.test_runs.read().await;
        let first = self.once(commit, steps).await?;
        drop(beside_others);
        let Some(first) = first else { return Ok(None) };
        if matches!(first.step, GateStep::Lint(_)) {
            return Ok(Some(first));
        }
        self.reporter.note("red, so it runs once more".into());
        let _alone = self.shared.test_runs.write().await;
        let second = self.once(commit, steps).await?;
        if second.is_none() && first.step == GateStep::Suite {
            let at = &commit[..8];
            self.warn(format!(
                "The suite is flaky: at {at} it was red, and then green. The first time, {}",
                first.why
            ));
        }
        Ok(second)
    }

    async fn once(self, commit: &str, steps: &[GateStep]) -> Result<Option<StepFailure>> {
        let slot = self.shared.gates.take(self.setup.store.root(), commit).await?;
        let red = self.run_in(&slot.checkout, commit, steps).await?;
        if red.is_some() {
            files::require_space(slot.checkout.path())?;
        }
        self.shared.gates.give_back(slot);
        Ok(red)
    }

    async fn run_in(
        self,
        checkout: &Checkout,
        commit: &str,
        steps: &[GateStep],
    ) -> Result<Option<StepFailure>> {
        let BuildSetup { toolchain, confinement, test_command, .. } = self.setup;
        let (path, cache) = (checkout.path(), checkout.cache());
        let set_up =
            async |command: &str, purpose| confinement.run_in(command, path, &cache, purpose).await;
        if let Readiness::Failed(why) =
            toolchain.make_ready(checkout, commit, CheckoutUse::Gate, set_up).await?
        {
            return Ok(Some(StepFailure {
                step: GateStep::SetUp,
                why,
                lint_output: String::new(),
            }));
        }
        for &step in steps {
            let (name, command) = match step {
                GateStep::SetUp => continue,
                GateStep::Lint(linter) => ("lint", &toolchain.linters[linter]),
                GateStep::Suite => ("the whole suite", test_command),
            };
            let command = toolchain.activated(command);
            let ran = confinement.run_in(&command, path, &cache, Purpose::Check).await?;
            let ran = ran.after_changing(checkout.first_edit().await?);
            if ran.code != 0 {
                let why = format!("{name} is red:\n{}", ran.output);
                let is_lint = step != GateStep::Suite;
                let lint_output = if is_lint { ran.whole_output()? } else { String::new() };
                return Ok(Some(StepFailure { step, why, lint_output }));
            }
        }
        Ok(None)
    }

    pub fn warn(self, warning: String) {
        self.shared.warn(self.reporter, warning);
    }
}
