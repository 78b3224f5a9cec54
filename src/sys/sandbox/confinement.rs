//! Decides what each of a project's commands may do, and runs those that are jeff's to run.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::copies::{self, Copies};
use super::git_logins::GitLogins;
use super::grants::Grants;
use super::shell::{Confiner, Shell};
use super::temp::Temp;
use super::{advice, folders, judges, sockets, variables};
use crate::sys::git::{AsyncGit, places};
use crate::sys::process::{Child, ChildFault, Command, capture};
use crate::sys::secrets::Secrets;
use crate::sys::text::digest;
use crate::sys::transcript::Transcript;
use crate::sys::{Context, Error, Result, env, files, log};

pub struct Confinement {
    /// `None` if the user has said `--unsandboxed`.
    confiner: Option<Confiner>,
    checkout: PathBuf,
    git: GitLogins,
    /// This project's packages. The user's own caches are never used.
    downloads: PathBuf,
    grants: Grants,
    /// The values of granted variables and copied files.
    secrets: Secrets,
    idle: Duration,
}

/// What jeff runs one of the project's commands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Installing packages, which alone has the network.
    SetUp,
    /// The project's own part of set-up, which a builder may have changed.
    Rebuild,
    /// Tests, lint and anything else.
    Check,
}

pub struct Ran {
    pub code: i32,
    /// Its output, in short.
    pub output: String,
    /// The file that has all of it, if that is more.
    log: Option<PathBuf>,
}

impl Ran {
    pub fn new(code: i32, output: String) -> Self {
        Self { code, output, log: None }
    }

    pub fn whole_output(&self) -> Result<String> {
        let whole = self.log.as_deref().map(files::read_optional_text).transpose()?.flatten();
        Ok(whole.unwrap_or_else(|| self.output.clone()))
    }

    /// A command that changes a committed file has tested something else than the commit.
    pub fn after_changing(self, file: Option<PathBuf>) -> Self {
        let Some(file) = file.filter(|_| self.code == 0) else { return self };
        let file = file.display();
        Self::new(1, format!("It passed, but only after changing {file}, which is committed."))
    }
}

impl Confinement {
    pub async fn prepare(root: &Path, unsandboxed: bool, idle: Duration) -> Result<Self> {
        let confiner = if unsandboxed { None } else { Some(find_confiner(idle).await?) };
        let git = GitLogins::find(root, AsyncGit(root).common_folder().await?).await?;
        let name = digest(root.as_os_str().as_encoded_bytes());
        let downloads = env::state_folder().join("downloads").join(&name[..12]);
        files::create_private_folder(&downloads)?;
        folders::link_cargo_settings(&downloads);
        Ok(Self {
            confiner,
            checkout: root.to_owned(),
            git,
            downloads,
            grants: Grants::default(),
            secrets: Secrets::default(),
            idle,
        })
    }

    pub fn granting(mut self, mut grants: Grants) -> Result<Self> {
        let mut values: Vec<_> = grants.env.iter().filter_map(|name| env::variable(name)).collect();
        for name in &grants.copy {
            let content = files::read_optional(&self.checkout.join(name))?.unwrap_or_default();
            values.extend(copies::values(&String::from_utf8_lossy(&content)).map(str::to_owned));
        }
        for value in &values {
            self.secrets.add(value);
            log::keep_secret(value);
        }
        for path in &mut grants.paths {
            let in_home = path.strip_prefix("~").map(|rest| env::home().join(rest));
            *path = in_home.unwrap_or_else(|_| self.checkout.join(&path));
        }
        Ok(Self { grants, ..self })
    }

    /// Sees that commands can be confined here.
    pub async fn probe(idle: Duration) -> Result<()> {
        find_confiner(idle).await.map(drop)
    }

    pub fn is_on(&self) -> bool {
        self.confiner.is_some()
    }

    /// `text` without the values of granted variables and copied files.
    pub fn mask(&self, text: &str) -> String {
        self.secrets.mask_values(text).into_owned()
    }

    /// What a specialist's commands may do in `tree`.
    pub fn shell(&self, tree: &Path, cache: &Path, may_edit: bool) -> Result<Shell> {
        let guarded = if may_edit || !self.is_on() { Vec::new() } else { judges::guarded(tree) };
        // Not inside the cache, where a command could put a link in its place.
        let temp = cache.with_file_name("tmp");
        files::create_private_folder(&temp)?;
        Ok(Shell { may_edit, guarded, ..self.shell_for(Purpose::Check, tree, cache, &temp)? })
    }

    fn shell_for(
        &self,
        purpose: Purpose,
        tree: &Path,
        cache: &Path,
        own_temp: &Path,
    ) -> Result<Shell> {
        self.git.divert(tree)?;
        let is_set_up = purpose == Purpose::SetUp;
        let hidden = self.hidden();
        let temp = if self.shares_temp() { Temp::Shared } else { Temp::own(own_temp, &hidden) };
        let is_allowed = |name: &String| {
            (variables::is_for_all(name)
                || self.grants.env.contains(name)
                || is_set_up && variables::is_for_set_up(name))
                && (name == "HOME" || !variables::points_into(name, &self.checkout))
        };
        let search_path = variables::search_path(&self.checkout);
        let scratch = if is_set_up { &self.downloads } else { cache };
        let mut set = folders::caches(&self.downloads, scratch);
        set.extend(folders::large_files(&self.git.folder, scratch));
        set.push(("PATH", std::env::join_paths(&search_path).unwrap_or_default().into()));
        // `pip install --user -e .` would lead to the user's code.
        set.extend((!is_set_up).then(|| ("PYTHONNOUSERSITE", "1".into())));
        // Otherwise `uv run` would install the project again, for which it needs the network.
        set.extend((!is_set_up).then(|| ("UV_NO_SYNC", "1".into())));
        set.extend(temp.folder().map(|folder| ("TMPDIR", folder.to_owned())));
        // zsh keeps its here-documents there.
        set.extend(temp.folder().map(|folder| ("TMPPREFIX", folder.join("zsh"))));
        let is_overridden =
            |name: &String| set.iter().any(|(own, _)| own.eq_ignore_ascii_case(name));

        let mut readable = folders::toolchains(&search_path);
        readable.extend(is_set_up.then(folders::registry_settings).into_iter().flatten());
        readable.retain(|path| {
            !hidden.iter().chain(temp.hidden()).any(|folder| folder.starts_with(path))
                && !variables::lies_in(path, &self.checkout)
        });
        // Codex's sandbox lets no command connect to a socket.
        let is_bubblewrap = matches!(self.confiner, Some(Confiner::Bubblewrap(_)));
        let mut sockets = Vec::new();
        if is_bubblewrap && !self.grants.network {
            sockets.push(sockets::OF_SERVERS.into());
        }
        if is_bubblewrap && self.shares_temp() {
            sockets.extend(sockets::in_temp());
        }
        readable.extend(sockets::needed());
        readable.extend(self.grants.paths.iter().cloned());
        readable.extend((!is_set_up).then(|| self.downloads.clone()));
        let real: Vec<_> = readable.iter().filter_map(|path| path.canonicalize().ok()).collect();
        readable.extend(real);
        let covered = [&hidden, &sockets, temp.hidden()].concat();
        let is_covered = |path: &Path| covered.iter().any(|folder| path.starts_with(folder));
        readable.retain(|path| path.exists() && is_covered(path));
        let readable = folders::outermost(readable);

        Ok(Shell {
            tree: tree.to_owned(),
            may_edit: true,
            guarded: Vec::new(),
            has_network: is_set_up || self.grants.network,
            confiner: self.confiner.clone(),
            checkout: self.checkout.clone(),
            hidden,
            sockets,
            readable,
            caches: vec![scratch.to_owned()],
            temp,
            git_files: [tree.join(".git"), self.git.folder.clone()],
            git_logins: self.git.files(),
            inherited: variables::names()
                .filter(is_allowed)
                .filter(|name| !is_overridden(name))
                .collect(),
            variables: set,
        })
    }

    fn shares_temp(&self) -> bool {
        !self.is_on() || self.grants.temp
    }

    /// None of them lies in another.
    fn hidden(&self) -> Vec<PathBuf> {
        let sessions = PathBuf::from("/run/user");
        let all = [
            env::home(),
            env::state_folder(),
            places::all_places(),
            self.checkout.clone(),
            sessions,
        ];
        let real = all.iter().filter_map(|folder| folder.canonicalize().ok());
        folders::outermost(real.filter(|folder| folder.parent().is_some()).collect())
    }

    /// Runs `script` in `folder`, which is a checkout or lies in one. It may write to all of that
    /// checkout, and to `cache`, which must exist and takes its build output. A command that goes
    /// silent for the idle limit has failed.
    pub async fn run_in(
        &self,
        script: &str,
        folder: &Path,
        cache: &Path,
        purpose: Purpose,
    ) -> Result<Ran> {
        let is_top =
            |above: &&Path| above.join(".git").exists() && above.parent() == cache.parent();
        let tree = folder.ancestors().find(is_top).unwrap_or(folder);
        // A new one each time, so that no run is green by what an earlier one has left there.
        let place = cache.parent().unwrap_or(cache);
        let temp = tempfile::TempDir::with_prefix_in("tmp-", place).cannot("write to", place)?;
        let shell = self.shell_for(purpose, tree, cache, temp.path())?;
        // What set-up leaves is kept and shown to builders, so it gets no copies.
        let names = if purpose == Purpose::Check { &self.grants.copy[..] } else { &[] };
        let _copies = Copies::make(names, &self.checkout, tree).map_err(|error| {
            Error::new(format!("a file could not be copied to {}: {error}", tree.display()))
                .with_hint("Check the files that --copy names.")
        })?;
        let wrapper = shell.wrapper(folder);
        let mut command = Command::new(&wrapper[0]);
        command
            .args(&wrapper[1..])
            .args(["/bin/sh", "-c", &format!("exec 2>&1\n{script}")])
            .current_dir(folder);

        let (mut transcript, keys) = (Transcript::begin(), Secrets::of_environment());
        let mut push = |line: &str| transcript.push(&keys.mask_values(&self.mask(line)));
        let ended = async {
            let mut child = Child::run(command, String::new(), self.idle)?;
            while let Some(line) = child.line().await? {
                push(&line);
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
        closing.lines().for_each(push);
        let (shown, log) = transcript.finish();
        let advice = (code != 0).then(|| advice::for_failure(&shown, &shell)).flatten();
        let mut lines = vec![if shown.is_empty() { format!("exit {code}") } else { shown }];
        lines.extend(log.iter().map(|file| format!("The whole log is in {}", file.display())));
        lines.extend(advice);
        Ok(Ran { code, output: lines.join("\n"), log })
    }
}

/// Finds the program, and sees it work.
async fn find_confiner(idle: Duration) -> Result<Confiner> {
    let uses_codex = cfg!(target_os = "macos")
        || env::variable("JEFF_SANDBOX").is_some_and(|name| name == "codex");
    let (name, trial, fix) = if uses_codex {
        ("codex", "sandbox --", "Install Codex, whose sandbox needs no login")
    } else {
        (
            "bwrap",
            "--ro-bind / / --unshare-net --unshare-pid --proc /proc",
            "Install bubblewrap and allow user namespaces",
        )
    };
    let refuse = |why: String| {
        Error::new(format!("the tests that builders write cannot be confined: `{name}` {why}"))
            .with_hint(format!("{fix}. Or accept the risk with --unsandboxed."))
    };
    let program = which::which(name).map_err(|_| refuse("is not on your PATH".into()))?;
    let mut command = Command::new(&program);
    command.args(trial.split(' ')).args(["/bin/sh", "-c", ":"]);
    match capture(command, String::new(), idle).await {
        Ok((_, exit)) if !exit.status.success() => Err(refuse(exit.to_string())),
        Ok(_) if uses_codex => Ok(Confiner::Codex(program)),
        Ok(_) => Ok(Confiner::Bubblewrap(program)),
        Err(fault) => Err(refuse(fault.to_string())),
    }
}
