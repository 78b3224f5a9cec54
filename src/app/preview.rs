//! The cookoff that a spec's tickets come from. It writes nothing and calls no agent.

use super::CookoffOptions;
use super::exam::unsaved_offline;
use crate::cookoff::store::{CookoffHandle, SpecPaths};
use crate::sys::{Error, Hint, Result, files};

/// The saved cookoff; else what the built-in checks make of the spec as it is now.
pub fn cookoff(options: &CookoffOptions) -> Result<CookoffHandle> {
    let saved = examined(options.paths.clone())?;
    match saved {
        Some(handle) if !handle.is_outdated() => Ok(handle),
        saved => {
            let earlier = saved.map(|handle| handle.cookoff().clone()).unwrap_or_default();
            Ok(CookoffHandle::unsaved(options.paths.clone(), unsaved_offline(options, &earlier)?))
        }
    }
}

/// Fails if models have begun on the spec and have more to do, since tickets would lack that.
pub fn examined(paths: SpecPaths) -> Result<Option<CookoffHandle>> {
    let Some(handle) = CookoffHandle::at(paths)? else { return Ok(None) };
    handle.require_nothing_lost()?;
    let assessment = handle.assessment();
    let why = if assessment.offline {
        return Ok(Some(handle));
    } else if handle.is_outdated() {
        "has been edited since it was examined"
    } else if !assessment.finished {
        "has not been examined to the end"
    } else {
        return Ok(Some(handle));
    };
    let spec = handle.paths.named().to_owned();
    Err(Error::new(format!("{} {why}", files::shown(&spec))).with_hint(Hint::Examine(spec)))
}
