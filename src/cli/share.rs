//! `jeff share`.

use std::path::Path;

use super::args::GlobalArgs;
use super::exit::Exit;
use super::{json, output};
use crate::agent::Usage;
use crate::cookoff::sheet;
use crate::cookoff::store::CookoffHandle;
use crate::sys::Result;

/// In characters.
const LONGEST_GITHUB_COMMENT: usize = 65_536;

pub fn run(spec: &Path, global: GlobalArgs) -> Result<Exit> {
    let handle = CookoffHandle::open(spec)?;
    let assessment = handle.assessment();
    let markdown = sheet::whole(handle.cookoff(), &assessment, handle.is_outdated());
    if global.json {
        let commits = super::trace::commits_if_exported(&handle)?;
        let mut result = json::cookoff(&handle, &assessment, None, &commits, Usage::default());
        result["markdown"] = markdown.into();
        output::json(&result)?;
    } else {
        output::print(&markdown)?;
        if markdown.chars().count() > LONGEST_GITHUB_COMMENT {
            output::note("This is too long for one comment on GitHub. Split it between questions.");
        }
    }
    Ok(Exit::Done)
}
