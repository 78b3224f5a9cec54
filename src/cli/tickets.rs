//! `jeff tickets`.

use super::args::{GlobalArgs, Tickets};
use super::exit::Exit;
use super::headless::{self, Shows};
use super::{json, output, ticket_report};
use crate::agent::Usage;
use crate::app::build::BuildOptions;
use crate::app::{CookoffOptions, ExportStep, Journey, WorkerOptions, preview};
use crate::cookoff::Mode;
use crate::cookoff::store::SpecPaths;
use crate::sys::Result;
use crate::tickets::Plan;
use crate::workspace::settings::Settings;

pub fn run(arguments: &Tickets, global: GlobalArgs) -> Result<Exit> {
    let paths = SpecPaths::behind(&arguments.spec)?;
    let settings = Settings::load(&paths.workspace, global.layer())?;
    let options = CookoffOptions::new(paths.clone(), settings);
    if arguments.to.is_none() && !arguments.draft {
        let handle = preview::cookoff(&options)?;
        let assessment = handle.assessment();
        let plan = Plan::of(handle.cookoff(), &assessment);
        if global.json {
            let commits = super::trace::commits_if_exported(&handle)?;
            output::json(&json::cookoff(
                &handle,
                &assessment,
                Some(&plan),
                &commits,
                Usage::default(),
            ))?;
        } else {
            output::print(&ticket_report::preview(&handle, &plan, arguments.show)?)?;
        }
        return Ok(Exit::Done);
    }

    let mut options = match preview::examined(paths.clone())? {
        Some(handle) => options.continuing(&handle),
        None => CookoffOptions { mode: Some(Mode::Offline), ..options },
    };
    options.drafts_tickets = !arguments.offline;
    options.reviews_answers = !arguments.offline;
    options.offers_agents = false;
    options.tracker = arguments.to.flatten();
    let export = if arguments.to.is_some() { ExportStep::Write } else { ExportStep::Skip };
    let worker = WorkerOptions::new(paths.workspace, global.layer(), BuildOptions::default());
    let journey = Journey { options, export, builds: false };
    headless::journey(worker, journey, Shows::Tickets(arguments.show), global)
}
