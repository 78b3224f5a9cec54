//! The command of the whole suite.

use super::Store;
use crate::sys::{Result, files};
use crate::tasks::profile;
use crate::tasks::validate::RuleSet;
use crate::workspace::paths::PROFILE;

const UNPROVEN: &str = "test-command";

impl Store {
    /// The command of the whole suite, if one is set.
    pub fn test_command(&self) -> Result<Option<String>> {
        let (config, profile) = (
            self.workspace.config().readable()?,
            files::read_optional_text(&self.root().join(PROFILE))?,
        );
        let command = match self.rules() {
            RuleSet::Full => config.text("testCommand"),
            RuleSet::Lite => profile.as_deref().and_then(profile::test_command),
        };
        Ok(command
            .filter(|command| !command.trim().is_empty() && !command.trim().starts_with('#'))
            .map(str::to_owned))
    }

    /// The one that a build was last given. It may be mistyped, so the next one replaces it.
    pub fn unproven_test_command(&self) -> Result<Option<String>> {
        files::read_optional_text(&self.workspace.local_path(UNPROVEN))
    }

    pub fn keep_unproven_test_command(&self, command: &str) -> Result<()> {
        files::replace(&self.workspace.local("")?.join(UNPROVEN), command)
    }

    /// Sets a command that has passed, unless one is set.
    pub fn adopt_test_command(&self, command: &str) -> Result<()> {
        match self.rules() {
            _ if self.test_command()?.is_some() => Ok(()),
            RuleSet::Full => self.workspace.configure([("testCommand", command.into())]),
            RuleSet::Lite => {
                let path = self.root().join(PROFILE);
                let old =
                    files::read_optional_text(&path)?.unwrap_or_else(|| profile::TEMPLATE.into());
                let new = profile::with_test_command(&old, command);
                let fits = profile::check(new.as_bytes()).is_ok()
                    && profile::test_command(&new) == Some(command);
                if fits { files::replace(&path, new) } else { Ok(()) }
            }
        }
    }
}
