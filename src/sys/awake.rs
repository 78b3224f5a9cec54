//! Keeps the machine from going to sleep while long work runs.

use std::path::Path;
use std::time::Duration;

use super::process::{Child, Command, Input};

/// The machine may sleep again once this is dropped, or jeff dies.
pub struct Awake {
    _holder: (Child, Input),
}

impl Awake {
    /// `None` where the system offers no way. The work goes on either way, and the log says why.
    pub fn keep(why: &str) -> Option<Self> {
        let mut command;
        if which::which("caffeinate").is_ok() {
            command = Command::new("caffeinate");
            command.arg("-i");
        } else if Path::new("/run/systemd/system").is_dir() {
            command = Command::new("systemd-inhibit");
            command.args(["--what=idle:sleep", "--who=jeff", "--why", why]);
        } else {
            return None;
        }
        // Each holds its lock for as long as this runs, which is until its input is closed.
        command.arg("cat");
        Child::converse(command, Duration::MAX).ok().map(|holder| Self { _holder: holder })
    }
}
