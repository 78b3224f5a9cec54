//! Plan mode, with the hosts' hooks played by hand. The rig drives the real hosts.

use std::io::Write;
use std::process::{Child, Stdio};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::agents::{Act, Agents};
use crate::support::hosts::{claude_plans, codex_plans};
use crate::support::script::{SPEC, Script};
use crate::support::{Project, Ran, decision, signal, wait_for};

const PLAN_FILE: &str = "../home/.claude/plans/plan.md";

fn switched_on() -> (Project, Agents) {
    let project = Project::new();
    let agents = Script::usual().serve(&project);
    project.run(&["plan-mode", "on"]).ok().prints("examined by a and b");
    (project, agents)
}

fn start_hook(project: &Project, mut event: Value, variables: &[(&str, &str)]) -> Child {
    (event["cwd"], event["session_id"]) = (json!(project.root), json!("conversation"));
    let mut hook = project.command(&["hook"]);
    let mut child = hook.envs(variables.iter().copied()).stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(event.to_string().as_bytes()).unwrap();
    child
}

/// Null if the hook says nothing.
fn hook(project: &Project, event: Value) -> Value {
    serde_json::from_str(&Ran::of(start_hook(project, event, &[])).ok().out).unwrap_or_default()
}

fn exit_plan_mode(project: &Project, plan: &str) -> Value {
    let file = claude_plans(project, &project.root, "plan", plan);
    let input = json!({"plan": plan, "planFilePath": file});
    json!({"hook_event_name": "PreToolUse", "tool_name": "ExitPlanMode", "tool_input": input})
}

/// What Claude Code's model is told instead of being let through, if anything.
fn present(project: &Project, plan: &str) -> Option<String> {
    let reply = hook(project, exit_plan_mode(project, plan));
    reply["hookSpecificOutput"]["permissionDecisionReason"].as_str().map(str::to_owned)
}

fn end_turn(project: &Project, turn: &str, plan: &str) -> Value {
    let transcript = codex_plans(project, &project.root, "planning", plan);
    hook(
        project,
        json!({"hook_event_name": "Stop", "transcript_path": transcript, "turn_id": turn}),
    )
}

/// The model calls the question tool as `order` says. Returns what the user is shown.
fn ask(project: &Project, tool: &str, order: &str) -> Vec<Value> {
    let input: Value = order[order.find('{').unwrap()..].parse().unwrap();
    let event = json!({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input});
    hook(project, event)["hookSpecificOutput"]["updatedInput"]["questions"]
        .as_array()
        .unwrap()
        .clone()
}

/// Returns what the model is told next.
fn answered(project: &Project, tool: &str, questions: &[Value], response: Value) -> String {
    let event = json!({
        "hook_event_name": "PostToolUse", "tool_name": tool,
        "tool_input": {"questions": questions}, "tool_response": response,
    });
    hook(project, event)["hookSpecificOutput"]["additionalContext"].as_str().unwrap().to_owned()
}

/// Gives each of Claude Code's questions an answer: the option with those words, or else the words.
fn answer(project: &Project, order: &str, answers: &[&str]) -> String {
    let questions = ask(project, "AskUserQuestion", order);
    assert_eq!(questions.len(), answers.len(), "{questions:#?}");
    let mut given = json!({});
    for (question, words) in questions.iter().zip(answers) {
        let mut labels = question["options"].as_array().unwrap().iter().map(|it| &it["label"]);
        let label = labels.find(|label| label.as_str().unwrap().contains(words));
        given[question["question"].as_str().unwrap()] = label.cloned().unwrap_or(json!(words));
    }
    answered(project, "AskUserQuestion", &questions, json!({"answers": given}))
}

/// Takes [`SPEC`] to Claude Code's prompt, and returns the plan that it shows.
fn approved(project: &Project) -> String {
    let order = present(project, SPEC).unwrap();
    assert!(order.contains("3 questions"), "{order}");
    let next = answer(project, &order, &["Keep both", "Leave it open", "For a week."]);
    assert!(next.contains("Call ExitPlanMode again"), "{next}");
    assert_eq!(present(project, SPEC), None);
    project.read(PLAN_FILE)
}

#[test]
fn it_is_off_until_the_user_turns_it_on_and_holds_in_worktrees() {
    let project = Project::new();
    project.run(&["plan-mode", "on"]).fails("claude");
    let agents = Script::usual().serve(&project);
    let is_silent = || hook(&project, exit_plan_mode(&project, SPEC)).is_null();
    assert!(is_silent());
    project.run(&["plan-mode", "on", "--everywhere"]).ok();
    project.run(&["plan-mode", "off"]).ok().prints("on in your other repositories");
    assert!(is_silent());
    project.run(&["plan-mode", "off", "--everywhere"]).ok();
    project.run(&["plan-mode", "on", "--min-lines", "40"]).ok();
    assert!(is_silent());
    assert!(agents.calls().is_empty() && !project.path(".jeff").exists());
    assert_eq!(project.read(PLAN_FILE), SPEC);

    project.commit("Start");
    project.git(&["worktree", "add", "--quiet", "../worktree"]);
    let mut there = project.command(&["plan-mode"]);
    Ran::from(there.current_dir(project.path("../worktree")).output().unwrap()).prints("is on in");
}

#[test]
fn the_plan_is_approved_with_its_decisions_and_the_repository_stays_clean() {
    let (project, agents) = switched_on();
    let plan = approved(&project);
    assert!(plan.starts_with(SPEC), "{plan}");
    for words in [
        "(the user's choice): Keep both edits. This replaces “The last write wins.”",
        "(both agents): It is refused.",
        "For a week.",
        "(open): Does a link expire?",
    ] {
        assert!(plan.contains(words), "{words}\n{plan}");
    }
    // Two askers, two pickers, and the check of the typed answer.
    assert_eq!(agents.take().len(), 5);
    assert_eq!(present(&project, &plan), None);
    assert_eq!(project.read(PLAN_FILE), plan);
    assert!(agents.calls().is_empty());
    assert_eq!(project.git(&["status", "--short"]), "");
    assert_eq!(decision(&project.json(&["decide", "--plan"]), "two edits")["tag"], "DECIDED");
}

#[test]
fn a_revision_is_examined_where_it_changed_and_keeps_what_its_model_dropped() {
    let (project, agents) = switched_on();
    let plan = approved(&project);
    agents.take();
    let revised = format!("{SPEC}\n## Pins\n\nA note can be pinned.\n");
    assert_eq!(present(&project, &revised), None);
    assert!(agents.take().iter().all(|call| call.prompt.contains("Changed lines: [24-")));
    assert_eq!(project.read(PLAN_FILE), plan.replace(SPEC, &revised));
}

#[test]
fn a_ruling_on_a_plan_reaches_later_plans_and_no_spec_that_is_committed() {
    let (project, agents) = switched_on();
    approved(&project);
    let other = "# Drafts\n\nTwo edits of a draft may meet, and one survives.\n";
    let is_recalled = || agents.take().iter().any(|call| call.prompt.contains("Keep both edits."));
    agents.take();
    present(&project, other);
    assert!(is_recalled());
    project.write("spec.md", other);
    project.run(&["cookoff", "spec.md"]).ok();
    assert!(!is_recalled());
}

#[test]
fn only_the_user_can_change_a_decision() {
    let (project, _agents) = switched_on();
    let changed = approved(&project).replace("It is refused.", "It is split.");
    for (choice, stands) in [("As it was", "It is refused."), ("As the plan", "It is split.")] {
        answer(&project, &present(&project, &changed).unwrap(), &[choice]);
        assert_eq!(present(&project, &changed), None);
        assert!(project.read(PLAN_FILE).contains(stands));
    }
}

#[test]
fn neither_a_model_that_does_not_ask_nor_a_user_who_closes_the_questions_is_held_up() {
    let (project, _agents) = switched_on();
    assert!(present(&project, SPEC).is_some() && present(&project, SPEC).is_some());
    assert_eq!(present(&project, SPEC), None);
    assert_eq!(project.read(PLAN_FILE).matches("(open)").count(), 3);

    let (project, _agents) = switched_on();
    ask(&project, "AskUserQuestion", &present(&project, SPEC).unwrap());
    assert_eq!(present(&project, SPEC), None);
}

#[test]
fn the_model_s_own_questions_and_jeff_s_own_agents_are_left_alone() {
    let (project, agents) = switched_on();
    let input = json!({"questions": [{"header": "Scope", "question": "Q1: Which?"}]});
    for event in ["PreToolUse", "PostToolUse"] {
        let event =
            json!({"hook_event_name": event, "tool_name": "AskUserQuestion", "tool_input": input});
        assert!(hook(&project, event).is_null());
    }
    let inner = start_hook(&project, exit_plan_mode(&project, SPEC), &[("JEFF_AGENT_CALL", "1")]);
    assert_eq!(Ran::of(inner).ok().out, "");
    assert!(agents.calls().is_empty());

    let script = Script::usual();
    let _agents = Agents::serve(&project, move |call| {
        Act::shell("[ -n \"$JEFF_AGENT_CALL\" ] || exit 1").then(script.act(call))
    });
    assert!(present(&project, SPEC).is_some());
}

#[test]
fn a_failure_or_a_time_out_falls_through_and_says_so_in_the_plan() {
    let cases = [
        ("echo overloaded >&2; exit 1", "600", "overloaded"),
        ("exec sleep 600", "1", "longer than 1 second"),
    ];
    for (script, seconds, cause) in cases {
        let project = Project::new();
        let broken = Agents::serve(&project, move |_| Act::shell(script));
        project.run(&["plan-mode", "on", "--seconds", seconds]).ok();
        let reply = hook(&project, exit_plan_mode(&project, SPEC));
        assert_eq!(reply.as_object().unwrap().len(), 1, "{reply}");
        assert!(reply["systemMessage"].as_str().unwrap().contains(cause), "{reply}");
        let plan = project.read(PLAN_FILE);
        assert!(plan.starts_with("Note from jeff: This plan was NOT examined"), "{plan}");
        assert!(plan.contains(cause) && plan.ends_with(SPEC), "{plan}");
        drop(broken);

        let _agents = Script { before: 0.0, ..Script::of([]) }.serve(&project);
        project.run(&["plan-mode", "on"]).ok();
        assert_eq!(present(&project, &plan), None);
        assert!(!project.read(PLAN_FILE).contains("NOT examined"));
    }
}

#[test]
fn an_exam_that_the_user_interrupts_is_not_started_again_at_once() {
    for how in [Signal::TERM, Signal::KILL] {
        let project = Project::new();
        let agents = Agents::serve(&project, |_| Act::hang());
        project.run(&["plan-mode", "on"]).ok();
        let running = start_hook(&project, exit_plan_mode(&project, SPEC), &[]);
        wait_for("both askers", || agents.calls().len() == 2);
        signal(running.id(), how);
        Ran::of(running);
        wait_for("the agents to end", || agents.are_gone());
        assert_eq!(present(&project, SPEC), None);
        assert!(project.read(PLAN_FILE).contains("its exam was interrupted"));
    }
}

#[test]
fn codex_repeats_its_plan_with_the_decisions_and_a_later_turn_does_not_reopen_it() {
    let (project, agents) = switched_on();
    let order = end_turn(&project, "planning", SPEC)["reason"].as_str().unwrap().to_owned();
    let questions = ask(&project, "request_user_input", &order);
    let first = |place: usize| &questions[place]["options"][0]["label"];
    let given = [
        json!([first(0)]),
        json!(["None of the above", "user_note: After a day."]),
        json!([first(2), "user_note: but 7 for guests"]),
    ];
    let ids = questions.iter().map(|question| question["id"].as_str().unwrap().to_owned());
    let answers: serde_json::Map<_, _> = ids.zip(given.map(|it| json!({"answers": it}))).collect();
    let response = json!({"answers": answers}).to_string().into();
    let order = answered(&project, "request_user_input", &questions, response);
    for words in ["Keep both edits.", "After a day.", "For 30 days, but 7 for guests"] {
        assert!(order.contains(words) && !order.contains("None of"), "{order}");
    }

    agents.take();
    let with_decisions = format!("{SPEC}\n{}", &order[order.find("## ").unwrap()..]);
    let done =
        json!({"systemMessage": "jeff examined the plan: 4 decisions and 0 open questions."});
    assert_eq!(end_turn(&project, "planning", &with_decisions), done);
    assert!(end_turn(&project, "building", SPEC).is_null());

    // A model that leaves them out is told twice, and then the user is.
    let replies = [(); 3].map(|()| end_turn(&project, "planning", SPEC));
    assert!(replies[..2].iter().all(|reply| reply["decision"] == "block"));
    assert!(replies[2]["systemMessage"].as_str().unwrap().contains("does NOT list them"));
    assert!(agents.calls().is_empty());
}
