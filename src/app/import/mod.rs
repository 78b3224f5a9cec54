//! Specs that start as something else: a document, a GitHub issue, or a host's plan. Each is saved
//! as Markdown at a path that stays the same, and is a spec like any other from then on.

mod document;
mod gate;
mod issue;
mod markup;
pub mod plan;
mod saved;
mod source;

pub use gate::check;
pub use issue::IssueSource;
pub use saved::Imported;
pub use source::{LATEST_PLAN, Source};
