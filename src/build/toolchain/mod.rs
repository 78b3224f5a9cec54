//! How a project is set up, linted and tested, and how any checkout of it is made ready.
//!
//! [`manifests`] reads a commit. From that, pure rules find its [`projects`], their [`scripts`] and
//! their [`lint`]. [`ready`] runs set-up, or takes its result from the [`snapshots`]. [`requests`]
//! and [`merging`] say how manifests change.

mod commands;
mod lint;
mod manifests;
pub mod merging;
mod projects;
mod ready;
mod requests;
mod scripts;
mod snapshots;

pub use commands::Toolchain;
pub use manifests::{Manifests, is_lockfile, is_manifest};
pub use ready::{CheckoutUse, Readiness};
pub use requests::{Addition, PackageRequest};
