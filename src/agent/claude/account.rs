//! The user's own settings that say how to log in and which model to use. A builder is started
//! with no settings file, and without these it would bill another account or use another model.

use std::collections::BTreeMap;

use serde_json::Value;
use shell_words::quote;

use crate::sys::sandbox::{Shell, is_login, logins_in_environment};
use crate::sys::{env, files, log};

const KEPT: [&str; 7] = [
    "model",
    "modelOverrides",
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "gcpAuthRefresh",
    "proxyAuthHelper",
];

/// Names a script that Claude Code runs in its shell before each command.
pub const PRELUDE: &str = "CLAUDE_ENV_FILE";

#[derive(Default)]
pub struct Account {
    /// For the environment, since a command line shows its keys to every user.
    pub env: BTreeMap<String, String>,
    file: Value,
}

impl Account {
    /// Claude Code itself goes on without a file that it cannot read.
    pub fn read() -> Self {
        let folder = env::claude_folder();
        let text = files::read_optional_text(&folder.join("settings.json")).ok().flatten();
        let parse = |text: String| log::if_unreadable("claude's settings.json", text.parse());
        let file: Value = text.and_then(parse).unwrap_or_default();
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let variables = file["env"].as_object().into_iter().flatten();
        Self { env: variables.map(|(name, value)| (name.clone(), text(value))).collect(), file }
    }

    pub fn settings(&self) -> impl Iterator<Item = (&str, &Value)> {
        KEPT.into_iter().filter_map(|key| Some((key, self.file.get(key)?)))
    }

    pub fn denied_tools(&self) -> impl Iterator<Item = String> {
        let rules = self.file["permissions"]["deny"].as_array().into_iter().flatten();
        rules.filter_map(|rule| rule.as_str().map(str::to_owned))
    }

    /// The variables that Claude Code gets and its commands must not.
    pub fn logins(&self) -> impl Iterator<Item = String> {
        logins_in_environment().chain(self.env.keys().filter(|name| is_login(name)).cloned())
    }

    /// Leaves only the variables of `shell`, whatever a start-up file has exported, and those of the
    /// user's own prelude that are no login.
    ///
    /// `CLAUDE_CODE_SUBPROCESS_ENV_SCRUB` would hide them too, but leaves files in the worktree.
    pub fn prelude(&self, shell: &Shell) -> String {
        let kept: Vec<_> = shell.variable_names().filter(|name| can_unset(name)).collect();
        let clean = format!(
            "for name in $(/usr/bin/env | sed -n 's/^\\([A-Za-z_][A-Za-z0-9_]*\\)=.*/\\1/p'); do \
             case $name in {}|PWD|TMPDIR) ;; *) unset $name 2>/dev/null || :;; esac; done\n",
            kept.join("|")
        );
        let set = shell
            .variables
            .iter()
            .map(|(name, value)| format!("export {name}={}\n", quote(&value.to_string_lossy())));
        let own = self.env.get(PRELUDE).cloned().or_else(|| env::variable(PRELUDE));
        let own = own.map(|path| format!(". {}\n", quote(&path)));
        let unset = self
            .logins()
            .filter(|name| can_unset(name) && !shell.gets(name))
            .map(|name| format!("unset {name}\n"));
        [clean].into_iter().chain(set).chain(own).chain(unset).collect()
    }
}

/// A shell passes on a variable with any other name, and cannot remove it.
pub fn can_unset(name: &str) -> bool {
    !name.starts_with(|c: char| c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
