//! Git, through its own command line.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The top of the checkout that holds `path`. Needs no `git` program.
pub fn top_level(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

/// Whether git ignores `file`. In a checkout where git cannot tell, it counts as ignored.
pub fn ignores(file: &Path) -> bool {
    top_level(file).is_some_and(|top| {
        let asked = git(top).args(["check-ignore", "--quiet", "--"]).arg(file).output();
        !asked.is_ok_and(|asked| asked.status.code() == Some(1))
    })
}

/// Whether `file` is committed, and so may have come with a clone.
pub fn tracks(file: &Path) -> bool {
    top_level(file).is_some_and(|top| {
        let listed = git(top).args(["--literal-pathspecs", "ls-files", "--"]).arg(file).output();
        listed.is_ok_and(|listed| !listed.stdout.is_empty())
    })
}

/// The files under `folder` that git does not ignore. `None` outside a checkout.
pub fn visible_files(folder: &Path) -> Option<Vec<PathBuf>> {
    let listed =
        git(folder).args(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).output();
    let listed = listed.ok().filter(|listed| listed.status.success())?;
    let names = listed.stdout.split(|byte| *byte == 0).filter(|name| !name.is_empty());
    Some(names.map(|name| folder.join(OsStr::from_bytes(name))).collect())
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).stdin(Stdio::null());
    command
}
