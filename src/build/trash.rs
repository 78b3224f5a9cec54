//! Removes a checkout without waiting for it, since a large one can take a minute.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use crate::sys::git::places::all_places;
use crate::sys::{Result, files};

/// Long enough for most, so that their space is free when this returns.
const WAIT: Duration = Duration::from_millis(200);
/// The first line is for folders that are read-only. The second takes what a shutdown has left.
const REMOVE: &str = r#"rm -rf "$1" || { find "$1" -type d -exec chmod u+rwx {} \; ; rm -rf "$1"; }
find "$0" -mindepth 1 -maxdepth 1 -mtime +0 -exec rm -rf {} +"#;

/// The name of `place` is free when this returns. The removal may outlive jeff.
pub fn throw_away(place: &Path) -> Result<()> {
    if place.symlink_metadata().is_ok() && remove_in_background(place).is_none() {
        return files::remove_folder(place);
    }
    Ok(())
}

fn remove_in_background(place: &Path) -> Option<()> {
    let trash = files::create_folder(&all_places(), ".trash").ok()?;
    let bag = tempfile::tempdir_in(&trash).ok()?;
    std::fs::rename(place, bag.path().join("place")).ok()?;
    let mut command = Command::new("/bin/sh");
    command.args(["-c", REMOVE]).arg(&trash).arg(bag.path()).current_dir("/").process_group(0);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = command.spawn().ok()?;
    let _ = bag.keep();
    let (ended, end) = mpsc::channel();
    std::thread::spawn(move || ended.send(child.wait().is_ok()));
    let _ = end.recv_timeout(WAIT);
    Some(())
}
