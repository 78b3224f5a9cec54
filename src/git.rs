//! Git, through its own command line.

use std::path::Path;
use std::process::{Command, Stdio};

/// The top of the checkout that holds `path`. Needs no `git` program.
pub fn top_level(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

/// Whether git ignores `file`. In a checkout where git cannot tell, it counts as ignored.
pub fn ignores(file: &Path) -> bool {
    let Some(top) = top_level(file) else { return false };
    let status = Command::new("git")
        .args(["check-ignore", "--quiet", "--"])
        .arg(file)
        .current_dir(top)
        .stdin(Stdio::null())
        .stderr(Stdio::null())
        .status();
    !status.is_ok_and(|status| status.code() == Some(1))
}
