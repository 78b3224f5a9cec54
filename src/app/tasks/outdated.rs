//! Whether a task that is to be built again still says what its spec says.

use crate::cookoff::store::{CookoffHandle, SpecPaths};
use crate::sys::files;
use crate::tasks::Task;
use crate::tasks::store::Store;
use crate::tickets::Plan;

/// What to do first, if it does not. A spec that cannot be read any more gives no advice.
pub fn advice(store: &Store, task: &Task) -> Option<String> {
    let origin = task.ticket.as_ref()?;
    let paths = SpecPaths::of(&store.root().join(&origin.spec)).ok()?;
    let spec = shell_words::quote(&files::shown(paths.named()).to_string()).into_owned();
    let handle = CookoffHandle::at(paths).ok()??;
    let assessment = handle.assessment();
    if origin.is_rework {
        let built = origin.answers.first()?;
        let decision = assessment.decisions.iter().find(|it| it.id.0 == built.decision)?;
        let (id, task) = (decision.id, &task.id);
        return (decision.settled.as_ref()?.decision != built.text).then(|| {
            format!(
                "It still has an earlier answer to {id}. To build the new one instead, run \
                 `cook abandon {task} REASON`, and then `jeff decide {spec} {id} --rework`."
            )
        });
    }
    let plan = Plan::of(handle.cookoff(), &assessment);
    let ticket = plan.kept().find(|ticket| ticket.id() == origin.id)?;
    (plan.digest(ticket) != origin.digest).then(|| {
        format!(
            "Its ticket or one of its decisions has changed since it was exported. \
             Run `jeff tickets {spec} --to local` first, or it is built on the old text."
        )
    })
}
