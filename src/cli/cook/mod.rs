//! `cook`, which is also `jeff cook`. Its output and exit codes are those of jeff 3.6.2: any
//! failure is 1, a usage error too.

pub mod args;
mod building;
mod compat;
mod reports;
mod table;
mod verb_output;
mod verbs;

use std::ffi::OsString;

use clap::{CommandFactory, Parser};
use serde_json::Value;

use super::args::GlobalArgs;
use super::{errors, output};
use crate::sys::Result;
use crate::tasks::store::Store;
use crate::workspace::Workspace;
use args::{Baseline, CookCli, Named, Profile, Verb};
use verb_output::VerbOutput;

/// `arguments` start with the program's name.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let CookCli { cook, global } = match CookCli::try_parse_from(arguments) {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return u8::from(error.use_stderr());
        }
    };
    crate::sys::log::start(global.verbose);
    let said = match cook.verb {
        Some(verb) => {
            Workspace::here().and_then(|workspace| run(verb, &Store::of(&workspace), global))
        }
        None => Ok(VerbOutput::new(CookCli::command().render_help().to_string(), Value::Null)),
    };
    said.and_then(|said| said.print(global.json)).unwrap_or_else(|error| {
        output::note(&format!("cook: {}", errors::in_full(&error)));
        1
    })
}

fn run(verb: Verb, store: &Store, global: GlobalArgs) -> Result<VerbOutput> {
    use crate::tasks::validate::RuleSet;
    match verb {
        Verb::Init => verbs::set_up(store, RuleSet::Full),
        Verb::Lite => verbs::set_up(store, RuleSet::Lite),
        Verb::Deinit => verbs::deinit(store),
        Verb::Doctor => Ok(reports::doctor(store)),
        Verb::Validate => reports::validate(store),
        Verb::Ls => reports::ls(store),
        Verb::Status => reports::status(store),
        Verb::Show { id } => reports::show(store, &id),
        Verb::Add { title, body, priority, after } => {
            verbs::add(store, &title.join(" "), body, priority, &after)
        }
        Verb::Lock { id } => verbs::lock(store, &id),
        Verb::Abandon { id, reason } => verbs::abandon(store, &id, &reason.join(" ")),
        Verb::Report { name } => reports::report(store, name.as_deref()),
        Verb::Reject { id, reason, unsandboxed } => {
            verbs::reject(store, &id, &reason.join(" "), unsandboxed)
        }
        Verb::Retry { id } => verbs::retry(store, &id),
        Verb::Prune { id } => verbs::prune(store, id),
        Verb::Renumber => verbs::renumber(store),
        Verb::Record { stage, id, rest } => compat::record(store, &stage, &id, &rest),
        Verb::Verify { task } => compat::verify(store, task.as_deref(), global.json),
        Verb::Baseline(Baseline::Check { hash }) => compat::baseline(store, hash.as_deref()),
        Verb::Scan { base, task } => reports::scan(store, base.as_deref(), task.as_deref()),
        Verb::On { reference } => compat::on(store, &reference),
        Verb::Plan(plan) => compat::plan(store, &plan),
        Verb::Indiff { base, pre } => compat::indiff(store, &base, &pre),
        Verb::Profile { verb: None } => reports::profile(store),
        Verb::Profile { verb: Some(Profile::Init) } => verbs::write_profile(store),
        Verb::Flavor => Ok(reports::flavor(store, global)),
        Verb::Answer { id, text } => verbs::answer(store, &id, &text.join(" ")),
        Verb::Next(building) => building::build(store, &["next".into()], building, global),
        Verb::All(building) => building::build(store, &["all".into()], building, global),
        Verb::Tasks(words) => {
            let named = match Named::try_parse_from(words) {
                Ok(named) => named,
                Err(error) => {
                    return Ok(VerbOutput::new(error.to_string(), Value::Null)
                        .failing(u8::from(error.use_stderr())));
                }
            };
            let global = GlobalArgs {
                json: global.json || named.global.json,
                flavor: named.global.flavor.or(global.flavor),
                verbose: global.verbose || named.global.verbose,
                max_wait: named.global.max_wait.or(global.max_wait),
                allow_overage: global.allow_overage || named.global.allow_overage,
            };
            crate::sys::log::start(global.verbose);
            building::build(store, &named.ids, named.building, global)
        }
    }
}
