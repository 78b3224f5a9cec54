//! Git, through its own command line.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::sys::log::ChildLog;
use crate::sys::text::one_line;
use crate::sys::{Error, Result, files};

/// Leaves jeff's own state out of a status or a diff.
const ALL_BUT_STATE: [&str; 3] = ["--", ".", ":(exclude).jeff"];
/// An editor's `git status` holds the index for a moment, and git itself never waits for it.
const BUSY_INDEX: Duration = Duration::from_secs(3);

/// The top of the checkout that holds `path`. Needs no `git` program.
pub fn top_level(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

/// Whether git ignores `file`. In a checkout where git cannot tell, it counts as ignored.
pub fn ignores(file: &Path) -> bool {
    top_level(file).is_some_and(|top| {
        let asked =
            ChildLog::output(Git(top).command().args(["check-ignore", "--quiet", "--"]).arg(file));
        !asked.is_ok_and(|asked| asked.status.code() == Some(1))
    })
}

/// Whether `file` is committed, and so may have come with a clone.
pub fn tracks(file: &Path) -> bool {
    let listed = |top| {
        Git(top).paths([
            OsStr::new("--literal-pathspecs"),
            "ls-files".as_ref(),
            "-z".as_ref(),
            "--".as_ref(),
            file.as_ref(),
        ])
    };
    top_level(file).is_some_and(|top| listed(top).is_ok_and(|listed| !listed.is_empty()))
}

/// A checkout or worktree.
#[derive(Debug, Clone, Copy)]
pub struct Git<'a>(pub &'a Path);

impl Git<'_> {
    /// What the command prints, without its last line break.
    pub fn run<S: AsRef<OsStr>>(self, arguments: impl IntoIterator<Item = S>) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.output(arguments)?).trim_end_matches('\n').to_owned())
    }

    /// The paths that a command with `-z` prints.
    pub fn paths<S: AsRef<OsStr>>(
        self,
        arguments: impl IntoIterator<Item = S>,
    ) -> Result<Vec<PathBuf>> {
        let listed = self.output(arguments)?;
        let names = listed.split(|byte| *byte == 0).filter(|name| !name.is_empty());
        Ok(names.map(|name| OsStr::from_bytes(name).into()).collect())
    }

    /// The full hash of a commit, if there is such a commit.
    pub fn commit(self, revision: &str) -> Option<String> {
        self.run([
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ])
        .ok()
    }

    pub fn require_commit(self, revision: &str) -> Result<String> {
        let unknown = || {
            Error::new(format!("`{revision}` is not a commit here"))
                .with_hint("Name a branch, a tag or a hash.")
        };
        self.commit(revision).ok_or_else(unknown)
    }

    /// Whether anything outside `.jeff` differs from HEAD, untracked files included.
    pub fn is_dirty(self) -> Result<bool> {
        let status = ["--no-optional-locks", "status", "--porcelain", "--untracked-files=normal"];
        Ok(!self.run(status.into_iter().chain(ALL_BUT_STATE))?.is_empty())
    }

    /// The tracked files that differ between two commits, or between one and the working tree.
    pub fn changed(self, revisions: &[&str]) -> Result<Vec<PathBuf>> {
        self.paths(
            [&["diff", "-z", "--name-only", "--no-renames"], revisions, &ALL_BUT_STATE].concat(),
        )
    }

    /// The same as a patch, whatever the user's settings for diffs.
    pub fn patch(self, revisions: &[&str]) -> Result<String> {
        self.diff(&["--unified=3"], revisions)
    }

    /// A patch with no context, from which no attribute can hide a file.
    pub fn additions(self, revisions: &[&str]) -> Result<String> {
        self.diff(&["--unified=0", "--text"], revisions)
    }

    fn diff(self, options: &[&str], revisions: &[&str]) -> Result<String> {
        let diff = [
            "-c",
            "core.quotePath=false",
            "diff",
            "--no-color",
            "--no-ext-diff",
            "--no-textconv",
            "--find-renames",
        ];
        self.run(
            [
                &diff[..],
                &["--src-prefix=a/", "--dst-prefix=b/"],
                options,
                revisions,
                &ALL_BUT_STATE,
            ]
            .concat(),
        )
    }

    pub fn untracked(self) -> Result<Vec<PathBuf>> {
        self.paths(
            ["ls-files", "-z", "--others", "--exclude-standard"].into_iter().chain(ALL_BUT_STATE),
        )
    }

    /// The files that git does not ignore.
    pub fn visible_files(self) -> Result<Vec<PathBuf>> {
        self.paths(["ls-files", "-z", "--cached", "--others", "--exclude-standard"])
    }

    /// Lists `pattern` once in `info/exclude`, which is never committed.
    pub fn exclude(self, pattern: &str) -> Result<()> {
        let path = self.0.join(self.run(["rev-parse", "--git-path", "info/exclude"])?);
        let mut listed = files::read_optional(&path)?.unwrap_or_default();
        if String::from_utf8_lossy(&listed).lines().any(|line| line == pattern) {
            return Ok(());
        }
        listed.extend(listed.last().filter(|last| **last != b'\n').map(|_| b'\n'));
        listed.extend(format!("{pattern}\n").bytes());
        files::create_folder(path.parent().unwrap_or(self.0), "")?;
        files::replace(&path, listed)
    }

    fn output<S: AsRef<OsStr>>(self, arguments: impl IntoIterator<Item = S>) -> Result<Vec<u8>> {
        let (mut command, began) = (self.command(), Instant::now());
        command.args(arguments);
        loop {
            let output = ChildLog::output(&mut command).map_err(|error| {
                Error::new(format!("git could not be started: {error}")).with_hint("Install git.")
            })?;
            if output.status.success() {
                return Ok(output.stdout);
            }
            let errors = String::from_utf8_lossy(&output.stderr);
            if !errors.contains("index.lock") || began.elapsed() > BUSY_INDEX {
                let said = if errors.is_empty() {
                    String::from_utf8_lossy(&output.stdout)
                } else {
                    errors
                };
                return Err(Error::new(format!("git failed: {}", one_line(&said))));
            }
            std::thread::sleep(BUSY_INDEX / 30);
        }
    }

    fn command(self) -> Command {
        let mut command = Command::new("git");
        command.current_dir(self.0).stdin(Stdio::null());
        // Inside a git hook these would aim every command at that hook's checkout.
        command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        command
    }
}
