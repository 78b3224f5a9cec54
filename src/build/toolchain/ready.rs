//! Makes a checkout ready to run the project's commands.

use std::path::Path;

use super::commands::Toolchain;
use crate::sys::Result;
use crate::sys::sandbox::Ran;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CheckoutUse {
    /// Specialists work in it, so nothing in it is trusted.
    Work,
    /// It is fresh, and nothing has run in it.
    Gate,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Readiness {
    Ready,
    /// Why not, with the end of the command's output.
    Failed(String),
}

impl Toolchain {
    /// `folder` is a checkout of `commit`. `run` runs a command at its top, with the network.
    pub async fn make_ready(
        &self,
        _folder: &Path,
        _commit: &str,
        _purpose: CheckoutUse,
        run: impl AsyncFn(&str) -> Result<Ran>,
    ) -> Result<Readiness> {
        let Some(command) = &self.named_set_up else { return Ok(Readiness::Ready) };
        let ran = run(command).await?;
        Ok(match ran.code {
            0 => Readiness::Ready,
            _ => Readiness::Failed(format!("the set-up `{command}` failed:\n{}", ran.output)),
        })
    }
}
