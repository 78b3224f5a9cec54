//! Ignored files that the user has named. They are in a checkout only while jeff runs a command
//! there, so no builder can read or commit them.

use std::fs::File;
use std::path::{Path, PathBuf};

pub struct Copies {
    tree: PathBuf,
    files: Vec<PathBuf>,
}

impl Copies {
    pub fn make(names: &[PathBuf], checkout: &Path, tree: &Path) -> std::io::Result<Self> {
        let mut copies = Self { tree: tree.canonicalize()?, files: Vec::new() };
        for name in names {
            let (from, to) = (checkout.join(name), tree.join(name));
            if from.is_file() && copies.is_inside(&to) && to.symlink_metadata().is_err() {
                let mut copy = File::create_new(&to)?;
                copies.files.push(to);
                std::io::copy(&mut File::open(from)?, &mut copy)?;
            }
        }
        Ok(copies)
    }

    /// A folder on the way may be a link that leads out.
    fn is_inside(&self, file: &Path) -> bool {
        let folder = file.parent().and_then(|folder| folder.canonicalize().ok());
        folder.is_some_and(|folder| folder.starts_with(&self.tree))
    }
}

impl Drop for Copies {
    fn drop(&mut self) {
        for file in self.files.iter().filter(|file| self.is_inside(file)) {
            let _ = std::fs::remove_file(file);
        }
    }
}

/// What follows `=` on each line, or else the line.
pub fn values(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    lines.flat_map(|line| {
        let value = line.split_once('=').map_or(line, |(_, value)| value);
        let uncommented = value.split(" #").next().unwrap_or(value);
        [value, uncommented].map(|value| value.trim().trim_matches(['"', '\'']))
    })
}
