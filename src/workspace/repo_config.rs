//! The repository's `.jeff/config.json`: its one reader and writer, and the mode that it sets.

use serde_json::{Map, Value};

use super::{Workspace, paths};
use crate::sys::{Error, Result, files, text};

/// How the project takes part in the task method.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ProjectMode {
    /// It has never opted in, though it may have a file of settings.
    Off,
    /// The tasks stay out of git, and work lands on a branch.
    Lite,
    /// The tasks are committed, and work lands on the trunk.
    Full,
}

#[derive(Debug, Clone, Default)]
pub struct RepoConfig {
    pub keys: Map<String, Value>,
    /// Why it cannot be read. It then counts as empty.
    pub problem: Option<String>,
}

impl Workspace {
    pub fn config(&self) -> RepoConfig {
        let read = files::read_optional_text(&self.root.join(paths::CONFIG));
        let parse = |text: String| text::parse_json(text.as_bytes());
        match read.map_err(|error| error.cause).and_then(|text| text.map(parse).transpose()) {
            Ok(Some(Value::Object(keys))) => RepoConfig { keys, problem: None },
            Ok(_) => RepoConfig::default(),
            Err(problem) => RepoConfig { keys: Map::new(), problem: Some(problem) },
        }
    }

    /// Sets these keys, and leaves the others.
    pub fn configure(&self, new: impl IntoIterator<Item = (&'static str, Value)>) -> Result<()> {
        let mut keys = self.config().readable()?.keys;
        if keys.is_empty() {
            keys.extend([("schemaVersion".into(), 1.into()), ("system".into(), "jeff".into())]);
        }
        keys.extend(new.into_iter().map(|(key, value)| (key.to_owned(), value)));
        files::create_folder(&self.root, paths::STATE)?;
        files::replace(&self.root.join(paths::CONFIG), format!("{:#}\n", Value::Object(keys)))
    }
}

impl RepoConfig {
    pub fn mode(&self) -> ProjectMode {
        match self.text("mode") {
            Some("lite") => ProjectMode::Lite,
            Some("full") => ProjectMode::Full,
            _ if self.keys.contains_key("active") => ProjectMode::Full,
            _ => ProjectMode::Off,
        }
    }

    /// A misspelt `lite` would be read as full mode, which lands work on the trunk.
    pub fn unknown_mode(&self) -> Option<String> {
        let is_known = |mode: &Value| mode.is_null() || mode == "lite" || mode == "full";
        let mode = self.keys.get("mode").filter(|mode| !is_known(mode))?;
        Some(format!("the mode {mode} is neither \"lite\" nor \"full\""))
    }

    pub fn is_active(&self) -> bool {
        self.keys.get("active").is_some_and(|active| active == true)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.keys.get(key)?.as_str()
    }

    pub fn readable(self) -> Result<Self> {
        match &self.problem {
            None => Ok(self),
            Some(problem) => Err(Error::new(format!("{}: {problem}", paths::CONFIG))
                .with_hint("Correct it, or delete it to start again.")),
        }
    }
}
