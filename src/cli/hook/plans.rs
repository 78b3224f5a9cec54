//! The hooks of plan mode. Whatever goes wrong in them, the host goes on.

use serde_json::{Value, json};

use super::event::HookEvent;
use super::hosts;
use crate::agent::OWN_CALL;
use crate::app::import::plan::Host;
use crate::app::plan_mode::switch::Switches;
use crate::app::plan_mode::{Review, Step};
use crate::cli::exit::Exit;
use crate::cli::{errors, output};
use crate::sys::text::count;
use crate::sys::{Error, Hint, Result, env};

const NOT_EXAMINED: &str = "jeff did NOT examine this plan";

#[derive(Clone, Copy)]
pub enum Moment {
    /// For Codex this is the end of any turn.
    PlanFinished,
    Asking,
    Answered,
}

pub fn run(host: Host, moment: Moment, event: &HookEvent) -> Result<Exit> {
    if env::variable(OWN_CALL).is_some() {
        return Ok(Exit::Done);
    }
    let reply = reply(host, moment, event).unwrap_or_else(|error| {
        let what = match moment {
            Moment::PlanFinished => NOT_EXAMINED,
            Moment::Asking => "jeff cannot ask its questions",
            Moment::Answered => "jeff may not have recorded your answers",
        };
        Some(warning(what, error))
    });
    reply.map(|reply| output::json(&reply)).transpose().map(|_| Exit::Done)
}

fn reply(host: Host, moment: Moment, event: &HookEvent) -> Result<Option<Value>> {
    let switches = Switches::read()?;
    if !switches.is_on_anywhere() {
        return Ok(None);
    }
    let open = || Review::open(&switches, &event.cwd, &event.session_id);
    match moment {
        Moment::PlanFinished => {
            let Some(plan) = hosts::finished_plan(host, event) else { return Ok(None) };
            let Some(mut review) = open()? else { return Ok(None) };
            let step = review.examine(&plan)?;
            let news = "jeff has examined the plan";
            Ok(step.map(|step| worded(host, step, news, |order| hosts::holding_back(host, order))))
        }
        Moment::Asking if hosts::is_placeholder(event) => {
            let Some(mut review) = open()? else { return Ok(None) };
            Ok(Some(match &review.take_questions(hosts::questions_at_once(host))?[..] {
                [] => {
                    hosts::refusing_tool("jeff has no more questions. Present the plan again now.")
                }
                questions => hosts::asking(host, questions),
            }))
        }
        Moment::Asking => Ok(None),
        Moment::Answered => {
            let Some(mut review) = open()? else { return Ok(None) };
            let step = review.record(|question| hosts::answer(host, event, question))?;
            let news = "jeff has recorded the answers";
            Ok(step.map(|step| worded(host, step, news, hosts::after_tool)))
        }
    }
}

/// Models follow an order where they would pass over a remark. `to_model` makes a reply of one.
fn worded(host: Host, step: Step, news: &str, to_model: impl Fn(&str) -> Value) -> Value {
    match step {
        Step::Ask(waiting) => to_model(&format!(
            "{news}, and has {} for the user. {}",
            count(waiting, "question"),
            hosts::order_to_ask(host)
        )),
        Step::AddDecisions(decisions) => {
            to_model(&format!("{news}. {}", hosts::order_to_present(host, &decisions)))
        }
        Step::Present(summary) => json!({"systemMessage": summary}),
        Step::FallThrough(error) => warning(NOT_EXAMINED, error),
    }
}

/// The usual next steps speak of a command that the user has typed, and here there is none.
fn warning(what: &str, error: Error) -> Value {
    let again = "ask the agent to present its plan again.";
    let error = match error.hint.clone() {
        Some(Hint::Retry(first)) if first.is_empty() => {
            error.with_hint(format!("To go on, {again}"))
        }
        Some(Hint::Retry(first)) => error.with_hint(format!("{first}, then {again}")),
        Some(_) | None => errors::with_command(error, "jeff plan-mode on"),
    };
    json!({"systemMessage": format!("{what}: {}", errors::in_full(&error))})
}
