//! The tasks that a full store has pruned. Their folders are kept where git does not see them.

use super::Store;
use crate::sys::git::Git;
use crate::sys::{Result, files};
use crate::tasks::Task;
use crate::tasks::validate::Summary;
use crate::workspace::paths::{LOCAL, PRUNED, TASKS};

impl Store {
    /// The task whose id reads `id` and its file: in the store, or else as it was last pruned.
    pub fn find_anywhere(&self, id: &str) -> Result<Option<(String, Task)>> {
        self.find_among(&self.list()?, id)
    }

    /// The same for a caller that has listed the store.
    pub fn find_among(&self, listed: &[Summary], id: &str) -> Result<Option<(String, Task)>> {
        match listed.iter().find(|task| task.id.to_string() == id) {
            Some(Summary { file, .. }) => Ok(Some((file.clone(), self.read(file)?))),
            None => Ok(self.find_pruned(id)),
        }
    }

    pub fn find_pruned(&self, id: &str) -> Option<(String, Task)> {
        let ledgers = self.pruned_where(|name| may_be_folder_of(name, id));
        let ledgers = ledgers.into_iter().filter(|(_, task)| task.id.to_string() == id);
        ledgers.max_by_key(|(file, task)| (task.updated_at.clone(), file.len(), file.clone()))
    }

    /// Every task that was pruned in this checkout.
    pub fn pruned(&self) -> Vec<Task> {
        self.pruned_where(|_| true).into_iter().map(|(_, task)| task).collect()
    }

    /// One that cannot be read counts as absent, since no rule watches over these.
    fn pruned_where(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<(String, Task)> {
        let folders = self.workspace.local_path(PRUNED).read_dir().into_iter().flatten().flatten();
        let names = folders.map(|folder| folder.file_name().display().to_string());
        let ledgers = names.filter(|name| is_wanted(name)).filter_map(|name| {
            let file = format!("{LOCAL}/{PRUNED}/{name}/task.json");
            self.read(&file).ok().map(|task| (file, task))
        });
        ledgers.collect()
    }

    /// Copies a task's folder out of a commit that still had it, for a clone that never did.
    pub fn prune_from(&self, commit: &str, id: &str) -> Result<Option<(String, Task)>> {
        let (git, tasks) = (Git(self.root()), format!("{TASKS}/"));
        let listed = git.ask(["ls-tree", "-r", "-z", "--name-only", commit, &tasks])?;
        for file in listed.unwrap_or_default().split('\0') {
            let Some((folder, name)) = file.strip_prefix(&tasks).and_then(|it| it.split_once('/'))
            else {
                continue;
            };
            let is_plain = !folder.starts_with('.');
            if is_plain
                && may_be_folder_of(folder, id)
                && ["task.json", "task.md", "notes.md"].contains(&name)
            {
                let text = git.run(["cat-file", "blob", &format!("{commit}:{file}")])?;
                let place = self.workspace.local(&format!("{PRUNED}/{folder}"))?;
                files::replace(&place.join(name), text + "\n")?;
            }
        }
        Ok(self.find_pruned(id))
    }
}

/// A numbered task's folder starts with its number.
fn may_be_folder_of(name: &str, id: &str) -> bool {
    let number = name.split('-').next().and_then(|digits| digits.parse::<u64>().ok());
    number == id.parse().ok()
}
