//! One checkout of the project outside the user's own, with its submodules and filters.

use std::fs;
use std::path::{Path, PathBuf};

use super::submodules::{self, Submodules};
use super::trash;
use crate::sys::git::places::{LINK, TREE, all_places, settings_for};
use crate::sys::git::{AsyncGit, drivers};
use crate::sys::text::{digest, slug, to_json};
use crate::sys::threads::off_thread;
use crate::sys::{Context, Error, Hint, Result, files};

/// Lists the submodules that are checked out. It is written last, so it also marks a whole checkout.
const CONTENTS: &str = "submodules.json";
/// Begins the name of a checkout that a landed task has left to the next. No task's name starts so.
pub const SPARE: &str = "_spare-";

#[derive(Clone)]
pub struct Checkout {
    root: PathBuf,
    /// Holds the checkout, and beside it its build output. All of it can be made again.
    place: PathBuf,
    path: PathBuf,
}

/// Which untracked files go when a checkout is restored.
#[derive(Clone, Copy)]
pub enum Sweep {
    /// Ignored ones stay, since they are dependencies and build output.
    Unignored,
    All,
}

/// The folder of all of a project's checkouts.
pub fn project_folder(root: &Path) -> PathBuf {
    let name = slug(&root.file_name().unwrap_or_default().to_string_lossy());
    all_places().join(format!("{name}-{}", &digest(root.as_os_str().as_encoded_bytes())[..8]))
}

impl Checkout {
    pub fn named(root: &Path, name: &str) -> Self {
        let place = project_folder(root).join(name);
        Self { root: root.to_owned(), path: place.join(TREE), place }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn beside(&self, name: &str) -> PathBuf {
        self.place.join(name)
    }

    pub fn cache(&self) -> PathBuf {
        self.beside("cache")
    }

    pub fn git(&self) -> AsyncGit<'_> {
        AsyncGit(&self.path)
    }

    /// Makes it anew, whatever was there.
    pub async fn create(&self, commit: &str) -> Result<()> {
        self.remove().await?;
        files::create_private_folder(&self.cache())?;
        let path = self.path.to_string_lossy();
        let add = ["worktree", "add", "--force", "--force", "--no-checkout", "--detach"];
        AsyncGit(&self.root).run(&[&add[..], &[&path, commit]].concat()).await?;
        // Nothing has run here yet, so this once the `.git` can be believed.
        let own = pointed_at(&self.path).ok_or_else(|| tampered(&self.path))?;
        self.pin_drivers().await?;
        let link = self.beside(LINK);
        std::os::unix::fs::symlink(own, &link).cannot("create", &link)?;
        self.fill(commit, Sweep::Unignored).await
    }

    /// The same out of a spare one, if there is one. On a large repository that is many times faster.
    pub async fn create_or_take_over(&self, commit: &str) -> Result<()> {
        let places = project_folder(&self.root).read_dir().into_iter().flatten().flatten();
        let names = places.map(|place| place.file_name().to_string_lossy().into_owned());
        for name in names.filter(|name| name.starts_with(SPARE)).collect::<Vec<_>>() {
            let spare = Self::named(&self.root, &name);
            self.remove().await?;
            if spare.move_to(self).await.is_ok() {
                self.pin_drivers().await?;
                return self.refill(commit).await;
            }
        }
        self.create(commit).await
    }

    /// Leaves its files to the next task of this build.
    pub async fn make_spare(&self) -> Result<()> {
        let name = self.place.file_name().unwrap_or_default().to_string_lossy();
        let spare = Self::named(&self.root, &format!("{SPARE}{name}"));
        self.move_to(&spare).await?;
        files::replace_unsynced(&spare.beside(CONTENTS), to_json(&Submodules::default())?)
    }

    /// Makes it hold `commit` and no other file.
    pub async fn refill(&self, commit: &str) -> Result<()> {
        // These decide how files that have not changed are checked out.
        let steers =
            |file: &PathBuf| file.ends_with(".gitattributes") || file.ends_with(".gitmodules");
        let changed = self.git().changed(&["HEAD", commit]).await?;
        if changed.iter().any(steers) || self.restore(commit, Sweep::All).await.is_err() {
            self.create(commit).await?;
        }
        Ok(())
    }

    /// Its build output stays behind, and `other` is not yet whole. Git refuses if it has submodules.
    async fn move_to(&self, other: &Self) -> Result<()> {
        self.submodules()?;
        let (own, contents) = (self.git_files()?, self.beside(CONTENTS));
        // Of two tasks that want it, only one can remove this.
        fs::remove_file(&contents).cannot("remove", &contents)?;
        files::create_private_folder(&other.cache())?;
        let [from, to] = [&self.path, &other.path].map(|path| path.to_string_lossy());
        if let Err(error) = AsyncGit(&self.root).run(&["worktree", "move", &from, &to]).await {
            return other.remove().await.and(Err(error));
        }
        let link = other.beside(LINK);
        std::os::unix::fs::symlink(own, &link).cannot("create", &link)?;
        self.remove().await
    }

    /// Whether it was made to the end, and each `.git` in it is as jeff left it.
    pub fn is_whole(&self) -> bool {
        self.beside(CONTENTS).exists() && self.submodules().is_ok()
    }

    /// Fails if any `.git` has changed, since git reads a submodule's.
    pub fn submodules(&self) -> Result<Submodules> {
        let listed: Submodules = files::read_cached(&self.beside(CONTENTS))?.unwrap_or_default();
        let inner = listed.filled.iter().map(|submodule| (&submodule.path, &submodule.git_files));
        for (folder, own) in [(&self.path, &self.git_files()?)].into_iter().chain(inner) {
            if pointed_at(folder).as_ref() != Some(own) {
                return Err(tampered(folder));
            }
        }
        match listed.empty.iter().find(|folder| folder.join(".git").exists()) {
            Some(folder) => Err(tampered(folder)),
            None => Ok(listed),
        }
    }

    pub async fn restore(&self, commit: &str, sweep: Sweep) -> Result<()> {
        self.submodules()?;
        self.fill(commit, sweep).await?;
        self.sweep(sweep).await
    }

    pub async fn sweep(&self, sweep: Sweep) -> Result<()> {
        self.git().run(&["clean", "--quiet", sweep.flags()]).await.map(drop)
    }

    /// Puts the files of `commit` in place, and leaves all that is untracked.
    pub async fn switch_to(&self, commit: &str) -> Result<()> {
        self.submodules()?;
        self.fill(commit, Sweep::Unignored).await
    }

    /// The first file or submodule that is not as HEAD has it. Untracked files do not count.
    pub async fn first_edit(&self) -> Result<Option<PathBuf>> {
        self.submodules()?;
        let changed = self.git().changed(&["--ignore-submodules=untracked", "HEAD"]).await?;
        Ok(changed.into_iter().next())
    }

    /// Returns the submodules that were not as `commit` has them.
    pub async fn undo_submodule_writes(&self, commit: &str) -> Result<Vec<PathBuf>> {
        let written = submodules::written(&self.path, commit, &self.submodules()?.filled).await?;
        if !written.is_empty() {
            let (own, flags) = (self.git_files()?, Sweep::Unignored.flags());
            submodules::fill(&self.root, &self.path, &own, commit, flags).await?;
        }
        Ok(written)
    }

    /// Takes it over from an earlier build, whose git may have been killed and have left its locks.
    pub async fn reopen(&self) -> Result<()> {
        self.pin_drivers().await?;
        let inner = self.submodules()?.filled.into_iter().map(|submodule| submodule.git_files);
        for folder in inner.chain([self.git_files()?]) {
            for lock in files::entries(&folder)
                .filter(|file| file.extension().is_some_and(|end| end == "lock"))
            {
                let _ = fs::remove_file(lock);
            }
        }
        Ok(())
    }

    pub async fn remove(&self) -> Result<()> {
        let checkout = self.clone();
        off_thread(move || checkout.remove_now()).await
    }

    /// Not with `git worktree remove`, which refuses a checkout that is damaged or has submodules.
    pub fn remove_now(&self) -> Result<()> {
        let _ = fs::remove_file(self.beside(CONTENTS));
        // Git may have given the same name to another checkout since.
        let own = self.git_files().ok().filter(|own| checkout_of(own).as_ref() == Some(&self.path));
        own.iter().try_for_each(|own| files::remove_folder(own))?;
        trash::throw_away(&self.place)
    }

    async fn pin_drivers(&self) -> Result<()> {
        let file = settings_for(&self.path).ok_or_else(|| tampered(&self.path))?;
        drivers::pin(&self.root, &file).await
    }

    fn git_files(&self) -> Result<PathBuf> {
        self.beside(LINK).read_link().map_err(|_| tampered(&self.path))
    }

    async fn fill(&self, commit: &str, sweep: Sweep) -> Result<()> {
        self.git().run(&["checkout", "--quiet", "--force", "--detach", commit]).await?;
        let own = self.git_files()?;
        let filled = submodules::fill(&self.root, &self.path, &own, commit, sweep.flags()).await?;
        files::replace_unsynced(&self.beside(CONTENTS), to_json(&filled)?)
    }
}

impl Sweep {
    fn flags(self) -> &'static str {
        match self {
            Self::Unignored => "-ffd",
            Self::All => "-ffdx",
        }
    }
}

/// The folder that a checkout's `.git` file names.
pub fn pointed_at(checkout: &Path) -> Option<PathBuf> {
    let file = checkout.join(".git");
    let text = file.is_file().then(|| fs::read_to_string(file).ok())??;
    checkout.join(text.strip_prefix("gitdir: ")?.trim_end()).canonicalize().ok()
}

/// The checkout for which git keeps the folder `git_files`.
pub fn checkout_of(git_files: &Path) -> Option<PathBuf> {
    let named = git_files.join(fs::read_to_string(git_files.join("gitdir")).ok()?.trim_end());
    let checkout = named.parent()?;
    Some(checkout.canonicalize().unwrap_or_else(|_| checkout.to_owned()))
}

fn tampered(folder: &Path) -> Error {
    Error::new(format!("a test or a builder has removed or changed {}/.git", folder.display()))
        .with_hint(Hint::retry_after("Your own checkout is untouched. Look at the task's tests"))
}
