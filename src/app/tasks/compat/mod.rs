//! The verbs that jeff 3.6.2's skills call while a host drives the method by hand. A build uses none.

mod adopt;
mod gate;
mod record;

pub use adopt::{PlanTarget, adopt, require_lite};
pub use gate::{baseline, outside_diff, verify};
pub use record::record;
