//! The files on which the part of set-up that has the network runs.
//!
//! An install script can load any file beside it. So a stand-in takes the place of a task's commit:
//! the files as the user has committed them, with only the task's wishes for packages.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::declarations;
use super::manifests::{Manifests, is_lockfile, is_manifest, is_sample, join, split};
use crate::build::checkout::{Checkout, Sweep};
use crate::sys::text::digest;
use crate::sys::{Result, files};

pub struct StandIn {
    pub manifests: Manifests,
    /// The last commit of the user's that the task builds on.
    pub users_commit: String,
    /// The commit that it is made from.
    base: String,
    edits: BTreeMap<String, FileEdit>,
}

enum FileEdit {
    Remove,
    /// A mode, a kind and a hash.
    Take(String),
    Write(String),
}

/// A commit, with what it holds.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub commit: &'a str,
    pub manifests: &'a Manifests,
}

impl StandIn {
    /// With `needs_sources`, the task's plain source files are in it too, and no package's scripts.
    /// The error is for a builder.
    pub fn of(users: Version, tasks: Version, needs_sources: bool) -> Result<Self, String> {
        let base = if needs_sources { tasks } else { users };
        let (manifests, base) = (base.manifests.clone(), base.commit.to_owned());
        let mut stand_in =
            Self { manifests, users_commit: users.commit.to_owned(), base, edits: BTreeMap::new() };
        let (old, new) = (users.manifests, tasks.manifests);
        let has_new_crate = new.differences(old).any(|path| split(path).1 == "Cargo.toml");
        for path in new.differences(old) {
            let is_file = new.object(path).is_none_or(|object| object.starts_with("100"));
            let is_legacy = ["setup.py", "setup.cfg"].contains(&split(path).1);
            if !is_file || is_legacy {
                stand_in.take(path, old);
            } else if is_manifest(path) && new.has(path) {
                match declarations::carried_over(path, old.text(path), new.text(path)) {
                    Ok(text) if text == new.text(path) => stand_in.take(path, new),
                    Ok(text) => stand_in.write(path, text),
                    Err(_) if is_sample(path) => stand_in.take(path, old),
                    Err(why) => return Err(why),
                }
            } else if is_manifest(path) || is_lockfile(path) || needs_sources && is_source(path) {
                stand_in.take(path, new);
            } else if has_new_crate && path.ends_with(".rs") && !old.has(path) {
                // Cargo refuses a crate with no source.
                stand_in.write(path, String::new());
            } else {
                stand_in.take(path, old);
            }
        }
        for path in new.differences(old).filter(|path| split(path).1.starts_with("setup.")) {
            stand_in.declare_legacy(split(path).0, old, new);
        }
        if needs_sources {
            stand_in.drop_scripts();
        }
        Ok(stand_in)
    }

    /// Whether it is `commit` itself.
    pub fn is(&self, commit: &str) -> bool {
        self.base == commit && self.edits.is_empty()
    }

    /// Leaves `checkout` with its files and no others, ignored or not. Returns it as a commit.
    pub async fn check_out(&self, checkout: &Checkout) -> Result<String> {
        let commit =
            if self.edits.is_empty() { self.base.clone() } else { self.commit(checkout).await? };
        checkout.restore(&commit, Sweep::All).await?;
        Ok(commit)
    }

    async fn commit(&self, checkout: &Checkout) -> Result<String> {
        let (index, draft) = (checkout.beside("stand-in.index"), checkout.beside("stand-in.text"));
        let _ = std::fs::remove_file(checkout.beside("stand-in.index.lock"));
        let run = async |arguments: &[&str]| checkout.git().run_on_index(&index, arguments).await;
        run(&["read-tree", &self.base]).await?;
        for (path, edit) in &self.edits {
            let object = match edit {
                FileEdit::Remove => {
                    run(&["update-index", "--force-remove", "--", path]).await?;
                    continue;
                }
                FileEdit::Take(object) => object.clone(),
                FileEdit::Write(text) => {
                    files::replace_unsynced(&draft, text)?;
                    let store = ["hash-object", "-w", "--no-filters", &draft.to_string_lossy()];
                    format!("100644 blob {}", run(&store).await?)
                }
            };
            let words: Vec<_> = object.split(' ').collect();
            let entry = format!("{},{},{path}", words[0], words[words.len() - 1]);
            run(&["update-index", "--add", "--replace", "--cacheinfo", &entry]).await?;
        }
        let tree = run(&["write-tree"]).await?;
        run(&["commit-tree", &tree, "-p", &self.base, "-m", "A stand-in for set-up"]).await
    }

    fn take(&mut self, path: &str, from: &Manifests) {
        let object = from.object(path);
        if self.manifests.object(path) != object {
            self.manifests.edit(path, object, from.text(path));
            let edit = object.map_or(FileEdit::Remove, |object| FileEdit::Take(object.to_owned()));
            self.edits.insert(path.to_owned(), edit);
        }
    }

    fn write(&mut self, path: &str, text: String) {
        if !self.manifests.has(path) || self.manifests.text(path) != text {
            self.manifests.edit(path, Some(&digest(&text)), &text);
            self.edits.insert(path.to_owned(), FileEdit::Write(text));
        }
    }

    /// A `setup.py` is a program, so one that wants other packages is replaced by a list of them.
    fn declare_legacy(&mut self, folder: &str, old: &Manifests, new: &Manifests) {
        let [script, settings] = ["setup.py", "setup.cfg"].map(|name| join(folder, name));
        let wanted = |of: &Manifests| {
            declarations::legacy_requirements(of.text(&script), of.text(&settings))
        };
        let is_new = new.text(&script).contains("setup(") && !old.has(&script);
        if is_new || wanted(old) != wanted(new) {
            let wanted = json!(wanted(new));
            let call = format!("setup(name='stand-in', py_modules=[], install_requires={wanted})");
            self.write(&script, format!("from setuptools import setup\n{call}\n"));
            self.take(&settings, &Manifests::default());
        }
    }

    fn drop_scripts(&mut self) {
        let packages = self.manifests.texts().filter(|(path, _)| split(path).1 == "package.json");
        let without_scripts = |(path, text): (&str, &str)| {
            let mut package: Value =
                serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
            package.as_object_mut()?.shift_remove("scripts")?;
            Some((path.to_owned(), format!("{package:#}\n")))
        };
        for (path, text) in packages.filter_map(without_scripts).collect::<Vec<_>>() {
            self.write(&path, text);
        }
    }
}

/// Whether no package manager would run it, unpack it or take settings from it.
fn is_source(path: &str) -> bool {
    const OTHERS: &str = ".py .pth .gyp .toml .patch .tgz .tar .gz .whl .zip package.json .yaml";
    let path = path.to_lowercase();
    let is_apart = |part: &str| part.starts_with('.') || part == "node_modules";
    !path.split('/').any(is_apart)
        && !path.ends_with("rust-toolchain")
        && !OTHERS.split(' ').any(|end| path.ends_with(end))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stand_in(old: &[(&str, &str)], new: &[(&str, &str)], needs_sources: bool) -> Manifests {
        let (old, new) = (Manifests::of(old), Manifests::of(new));
        let [users, tasks] = [&old, &new].map(|manifests| Version { commit: "", manifests });
        StandIn::of(users, tasks, needs_sources).unwrap().manifests
    }

    #[test]
    fn nothing_that_a_builder_has_written_is_there_to_be_run() {
        let files = "setup.py pip.py .npmrc .cargo/config.toml rust-toolchain binding.gyp a.tgz";
        for (file, needs_sources) in files.split(' ').flat_map(|it| [(it, true), (it, false)]) {
            let new = [(file, "theirs")];
            assert_eq!(stand_in(&[(file, "mine")], &new, needs_sources).text(file), "mine");
            assert!(!stand_in(&[], &new, needs_sources).has(file));
        }
        let new = [("Cargo.toml", "[package]"), ("build.rs", "theirs"), ("Cargo.lock", "lock")];
        let made = stand_in(&[], &new, false);
        assert_eq!(new.map(|(file, _)| made.text(file)), ["[package]", "", "lock"]);
    }

    #[test]
    fn sources_and_scripts_are_never_in_it_together() {
        let package = ("package.json", r#"{"scripts": {"prepare": "node a.js"}}"#);
        for needs_sources in [true, false] {
            let made = stand_in(&[package], &[package, ("a.js", "")], needs_sources);
            assert_eq!(made.has("a.js"), needs_sources);
            assert_eq!(made.text("package.json").contains("prepare"), !needs_sources);
        }
    }
}
