//! How a project is set up, linted and tested, and how any checkout of it is made ready.
//!
//! [`manifests`] reads a commit. From that, pure rules find its [`projects`], their [`scripts`] and
//! their [`lint`]. [`ready`] runs set-up on a [`stand_in`], which has only a task's [`declarations`],
//! or takes its result from the [`snapshots`]. [`requests`] and [`merging`] say how manifests change,
//! and [`added`] keeps the packages that a task adds from running code with the network.

mod added;
mod commands;
mod declarations;
mod lint;
mod manifests;
pub mod merging;
mod projects;
mod ready;
mod requests;
mod scripts;
mod snapshots;
mod stand_in;

pub use added::RULE as RULE_FOR_ADDED;
pub use commands::Toolchain;
pub use declarations::{is_left_behind, new_host};
pub use manifests::{Manifests, is_lockfile, is_manifest};
pub use ready::{CheckoutUse, Readiness};
pub use requests::{Addition, PackageRequest};
