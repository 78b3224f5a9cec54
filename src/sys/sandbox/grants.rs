//! What the user lets commands have, beyond the usual. A repository can grant nothing.

use std::path::PathBuf;

use serde::Deserialize;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Grants {
    pub network: bool,
    /// The user's own temp folders, to read and write.
    pub temp: bool,
    /// The names of variables.
    pub env: Vec<String>,
    /// Files and folders that may be read.
    pub paths: Vec<PathBuf>,
    /// Ignored files of the checkout, from its root.
    pub copy: Vec<PathBuf>,
}

impl Grants {
    pub fn and(self, more: Self) -> Self {
        Self {
            network: self.network || more.network,
            temp: self.temp || more.temp,
            env: [self.env, more.env].concat(),
            paths: [self.paths, more.paths].concat(),
            copy: [self.copy, more.copy].concat(),
        }
    }
}
