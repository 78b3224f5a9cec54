//! Runs a project's commands so that they can write only to a worktree, temp and build caches.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::sys::env;
use crate::sys::git::AsyncGit;
use crate::sys::process::{Child, ChildFault, Command};
use crate::sys::sandbox::Shell;
use crate::sys::transcript::Transcript;
use crate::sys::{Error, Result};

/// Where package managers keep downloads, below the home folder.
const DOWNLOADS: [&str; 4] = [".cargo/registry", ".cargo/git", ".npm", "go/pkg/mod"];
/// The same, below the user's cache folder.
const CACHED_DOWNLOADS: [&str; 2] = ["pip", "uv"];
/// Build output goes to a folder of the task's own, which a judge may write to as well.
const OUTPUTS: [&str; 3] = ["CARGO_TARGET_DIR", "GOCACHE", "PYTHONPYCACHEPREFIX"];

pub struct Confinement {
    /// `None` if the user has said `--unsandboxed`.
    bubblewrap: Option<PathBuf>,
    /// The user's checkout and git's own files, which may lie under the temp folder.
    guarded: [PathBuf; 2],
    idle: Duration,
}

/// What jeff runs one of the project's commands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Installing packages, which alone has the network.
    SetUp,
    /// Tests, lint and anything else.
    Check,
}

pub struct Ran {
    pub code: i32,
    /// Its output, in short.
    pub output: String,
}

impl Confinement {
    pub async fn prepare(root: &Path, unsandboxed: bool, idle: Duration) -> Result<Self> {
        let bubblewrap = if unsandboxed { None } else { Some(Self::probe(idle).await?) };
        let common = root.join(AsyncGit(root).run(&["rev-parse", "--git-common-dir"]).await?);
        Ok(Self { bubblewrap, guarded: [root.to_owned(), common], idle })
    }

    /// Finds bubblewrap, and sees it work.
    pub async fn probe(idle: Duration) -> Result<PathBuf> {
        let refuse = |why: &str| {
            Error::new(format!("the tests that builders write cannot be confined: {why}"))
                .with_hint(
                    "On Linux, install bubblewrap and allow user namespaces. \
                 Or accept the risk with --unsandboxed.",
                )
        };
        let bubblewrap =
            which::which("bwrap").map_err(|_| refuse("`bwrap` is not on your PATH"))?;
        let root = PathBuf::from("/");
        let guarded = [root.clone(), root.clone()];
        let trial = Self { bubblewrap: Some(bubblewrap.clone()), guarded: guarded.clone(), idle };
        let shell = Shell { git_files: guarded, ..trial.shell(&root, None, false) };
        match trial.run("true", [&root, &root], &shell).await? {
            Ran { code: 0, .. } => Ok(bubblewrap),
            Ran { output, .. } => Err(refuse(&output)),
        }
    }

    pub fn is_on(&self) -> bool {
        self.bubblewrap.is_some()
    }

    /// What a command in `worktree` may do, whether jeff or an agent runs it.
    pub fn shell(&self, worktree: &Path, cache: Option<&Path>, may_edit: bool) -> Shell {
        let downloads = DOWNLOADS
            .iter()
            .map(|folder| env::home().join(folder))
            .chain(CACHED_DOWNLOADS.map(|folder| env::cache_folder().join(folder)))
            .filter(|folder| folder.is_dir());
        let variables = cache
            .iter()
            .flat_map(|cache| OUTPUTS.map(|name| (name, cache.join(name.to_lowercase()))));
        Shell {
            may_edit,
            bubblewrap: self.bubblewrap.clone(),
            checkout: self.guarded[0].clone(),
            caches: downloads.chain(cache.map(Path::to_owned)).collect(),
            git_files: [worktree.join(".git"), self.guarded[1].clone()],
            variables: variables.collect(),
        }
    }

    /// Runs `script` in `folder`, which is a checkout or lies in one. It may write to all of that
    /// checkout, and to `cache`, which must exist and takes its build output.
    pub async fn run_in(
        &self,
        script: &str,
        folder: &Path,
        cache: &Path,
        _: Purpose,
    ) -> Result<Ran> {
        let tree = folder.ancestors().find(|above| above.join(".git").exists()).unwrap_or(folder);
        self.run(script, [tree, folder], &self.shell(tree, Some(cache), true)).await
    }

    /// A command that goes silent for the idle limit has failed.
    async fn run(&self, script: &str, [tree, folder]: [&Path; 2], shell: &Shell) -> Result<Ran> {
        let wrapper = shell.wrapper(tree);
        let mut command = Command::new(&wrapper[0]);
        command
            .args(&wrapper[1..])
            .args(["/bin/sh", "-c", &format!("exec 2>&1\n{script}")])
            .current_dir(folder);

        let mut transcript = Transcript::begin();
        let ended = async {
            let mut child = Child::run(command, String::new(), self.idle)?;
            while let Some(line) = child.line().await? {
                transcript.push(&line);
            }
            child.exit().await
        };
        let (code, closing) = match ended.await {
            Ok(exit) => (exit.status.code().unwrap_or(1), exit.stderr),
            Err(fault @ ChildFault::Start(_)) => {
                return Err(Error::new(format!("`{script}` {fault}")));
            }
            Err(fault) => (1, format!("It {fault}, and was stopped.")),
        };
        closing.lines().for_each(|line| transcript.push(line));
        let output = transcript.finish();
        Ok(Ran { code, output: if output.is_empty() { format!("exit {code}") } else { output } })
    }
}
