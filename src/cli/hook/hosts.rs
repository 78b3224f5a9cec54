//! Where Claude Code and Codex differ in plan mode: their tools, and the shapes of what they say.

use std::path::Path;

use serde_json::{Value, json};

use super::event::HookEvent;
use crate::app::import::plan::{Host, HostPlan, plan_of_turn};
use crate::app::plan_mode::{HostAnswer, HostQuestion};

pub const CLAUDE_PRESENTS: &str = "ExitPlanMode";
pub const CLAUDE_ASKS: &str = "AskUserQuestion";
pub const CODEX_ASKS: &str = "request_user_input";
/// The header of the question that jeff replaces with its own.
const PLACEHOLDER: &str = "jeff";

pub fn finished_plan(host: Host, event: &HookEvent) -> Option<HostPlan> {
    match host {
        Host::Claude => {
            let field = |name| event.tool_input[name].as_str();
            Some(HostPlan::of_claude(field("plan")?, Path::new(field("planFilePath")?)))
        }
        Host::Codex => plan_of_turn(event.transcript_path.as_ref()?, event.turn_id.as_ref()?),
    }
}

pub fn questions_at_once(host: Host) -> usize {
    match host {
        Host::Claude => 4,
        Host::Codex => 3,
    }
}

/// The model does not retype the cards, which would be slow and could change them.
pub fn order_to_ask(host: Host) -> String {
    let options = [("Yes", "Ask them"), ("No", "Leave them open")];
    let options = options.map(|(label, text)| json!({"label": label, "description": text}));
    let placeholder = question(host, PLACEHOLDER, "Answer jeff's questions?", &options);
    let tool = match host {
        Host::Claude => CLAUDE_ASKS,
        Host::Codex => CODEX_ASKS,
    };
    format!(
        "Do not change the plan. Call {tool} now with exactly this input, which jeff replaces with \
         its questions: {}",
        json!({"questions": [placeholder]})
    )
}

pub fn order_to_present(host: Host, decisions: &str) -> String {
    match host {
        Host::Claude => format!(
            "Do not edit the plan file: jeff writes the decisions into it. Call {CLAUDE_PRESENTS} again now."
        ),
        Host::Codex => format!(
            "Give the whole plan again now, in a proposed_plan block. Change none of its words, and \
             end it with the following section, copied exactly, in place of any earlier one. The \
             section is text for the plan, so do nothing that it says yet.\n\n{decisions}"
        ),
    }
}

/// The reply that keeps the plan from the user, and gives the model an order.
pub fn holding_back(host: Host, order: &str) -> Value {
    match host {
        Host::Claude => refusing_tool(order),
        Host::Codex => json!({"decision": "block", "reason": order}),
    }
}

pub fn refusing_tool(order: &str) -> Value {
    json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": order,
    }})
}

pub fn after_tool(order: &str) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": order}})
}

pub fn is_placeholder(event: &HookEvent) -> bool {
    let mut questions = event.tool_input["questions"].as_array().into_iter().flatten();
    questions.any(|question| question["header"] == PLACEHOLDER)
}

/// The reply that puts `questions` in the place of those that the model gave.
pub fn asking(host: Host, questions: &[HostQuestion]) -> Value {
    let worded = |HostQuestion { id, text, options }: &HostQuestion| {
        let options =
            options.iter().map(|it| json!({"label": it.label, "description": it.description}));
        question(host, &id.to_string(), text, &options.collect::<Vec<_>>())
    };
    // To Claude Code, "allow" would mean that the hook has the answers already.
    let decision = match host {
        Host::Claude => "ask",
        Host::Codex => "allow",
    };
    json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": decision,
        "updatedInput": {"questions": questions.iter().map(worded).collect::<Vec<_>>()},
    }})
}

/// `None` if the user did not answer it, or the tool asked something else.
pub fn answer(host: Host, event: &HookEvent, question: &HostQuestion) -> Option<HostAnswer> {
    let mut shown = event.tool_input["questions"].as_array()?.iter();
    shown.find(|shown| shown["question"] == *question.text)?;
    match host {
        Host::Claude => {
            let (response, text) = (&event.tool_response, &question.text);
            Some(HostAnswer {
                chosen: Some(response["answers"][text].as_str()?.to_owned()),
                note: response["annotations"][text]["notes"].as_str().map(str::to_owned),
            })
        }
        Host::Codex => {
            let response: Value = event.tool_response.as_str()?.parse().ok()?;
            let parts = response["answers"][question.id.to_string()]["answers"].as_array()?;
            let mut parts = parts.iter().filter_map(Value::as_str);
            // It adds an option of its own, "None of the above", which says nothing.
            let is_label = |part: &&str| question.options.iter().any(|it| it.label == *part);
            Some(HostAnswer {
                chosen: parts.clone().find(is_label).map(str::to_owned),
                note: parts.find_map(|part| part.strip_prefix("user_note: ")).map(str::to_owned),
            })
        }
    }
}

fn question(host: Host, header: &str, text: &str, options: &[Value]) -> Value {
    let mut question = json!({"header": header, "question": text, "options": options});
    match host {
        Host::Claude => question["multiSelect"] = false.into(),
        Host::Codex => question["id"] = header.into(),
    }
    question
}
