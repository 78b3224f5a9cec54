//! The Agent Client Protocol against a scripted CLI, and the tools that such an agent reads with.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::Project;
use crate::support::script::SPEC;

const COOKOFF: [&str; 5] = ["cookoff", "relay", "spec.md", "--agents", "gemini,gemini"];

/// A `gemini` that opens a session, runs `turn` for a prompt, and notes what it is sent next.
fn with_gemini(turn: &str) -> Project {
    let project = Project::with_spec(SPEC);
    let script = format!(
        r#"read -r _; echo '{{"id": 1, "result": {{"protocolVersion": 1}}}}'
           read -r _; echo '{{"id": 2, "result": {{"sessionId": "s"}}}}'
           read -r _ || exit
           heard='{}'; echo prompt >> "$heard"
           {turn}"#,
        project.outside.join("heard").display()
    );
    project.install("gemini", &script);
    project
}

fn sends(message: &Value) -> String {
    format!("printf '%s\\n' {}\n", shell_words::quote(&message.to_string()))
}

fn replies(text: &str) -> String {
    let update =
        json!({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}});
    sends(&json!({"method": "session/update", "params": {"update": update}}))
        + &sends(&json!({"id": 3, "result": {"stopReason": "end_turn"}}))
}

#[test]
fn every_request_of_the_agent_is_refused_and_prose_around_the_reply_is_dropped() {
    let clear = json!({"before": 0, "after": 0, "gap": ""});
    let scores = json!({"goals": clear, "acceptance": clear, "boundaries": clear, "alternatives": clear, "assumptions": clear});
    let reply = json!({"questions": [], "picks": [], "sealed": [], "moot": [], "errata": [], "clashes": [], "scores": scores});
    let (allow, reject) = (
        json!({"kind": "allow_once", "optionId": "yes"}),
        json!({"kind": "reject_once", "optionId": "no"}),
    );
    let asked = [
        ("session/request_permission", json!({"options": [allow, reject]})),
        ("session/request_permission", json!({"options": [allow]})),
        ("fs/write_text_file", json!({"path": "wrote", "content": ""})),
    ];
    let asking = asked.map(|(method, params)| {
        sends(&json!({"id": 3, "method": method, "params": params}))
            + "read -r answer; echo \"$answer\" >> \"$heard\"\n"
    });
    let project =
        with_gemini(&(asking.concat() + &replies(&format!("Here:\n```json\n{reply}\n```\nDone."))));
    let result = project.json(&COOKOFF);
    assert!(result["ready"] == true && result["usage"]["input_tokens"].as_u64() > Some(0));
    let heard = project.read("../heard");
    let answers: Vec<Value> =
        heard.lines().skip(1).take(3).map(|line| line.parse().unwrap()).collect();
    assert_eq!(answers[0]["result"]["outcome"]["optionId"], "no");
    assert_eq!(answers[1]["result"]["outcome"]["outcome"], "cancelled");
    assert_eq!(answers[2]["error"]["code"], -32601);
}

#[test]
fn each_fault_stops_the_run_by_name() {
    let error = |code| sends(&json!({"id": 3, "error": {"code": code, "message": "No."}}));
    let faults = [
        (replies("Looks good to me."), "gemini did not reply in the form", 2),
        (replies(""), "gemini returned an empty reply", 1),
        (
            "echo Please visit; echo https://accounts.google.com/o; sleep 600".into(),
            "gemini is not logged in",
            1,
        ),
        (error(401), "gemini is not logged in", 1),
        (error(429), "gemini has reached its usage limit: No.", 1),
        (error(503), "gemini could not reach its model: No.", 1),
        (
            "echo Hello; echo broken >&2; exit 3".into(),
            "gemini printed 1 line that could not be read, and ended with exit status: 3: broken",
            1,
        ),
    ];
    for (turn, cause, prompts) in faults {
        let project = with_gemini(&turn);
        project.run(&[&COOKOFF[..], &["--max-wait", "0"]].concat()).fails(cause);
        assert_eq!(project.read("../heard").lines().count(), prompts, "{cause}");
    }
    let project = with_gemini("exec sleep 600");
    project.user_config("idle_seconds = 1");
    project.run(&COOKOFF).fails("gemini was silent for 1 s");
}

#[test]
fn such_an_agent_is_refused_as_a_builder_before_any_call() {
    let project = with_gemini("");
    project.git(&["config", "user.name", "Ann"]);
    project.git(&["config", "user.email", "ann@example.com"]);
    project.commit("Start");
    let go = ["--to-tickets=local", "--go", "--test-command", "true", "--unsandboxed"];
    project
        .run(&[&COOKOFF[..], &go].concat())
        .fails("gemini cannot build")
        .notes("Choose claude, codex or pi");
    project
        .run(&[&COOKOFF[..], &["--effort", "gemini=high"]].concat())
        .exits(2)
        .notes("effort of gemini");
    assert!(!project.path("../heard").exists());
}

#[test]
fn the_tools_reach_the_project_s_text_and_nothing_else() {
    let project = Project::new();
    project.write("src/notes é.txt", "first\nshared-words\n");
    project.write("long.txt", "a line\n".repeat(9_000));
    project.write(".gitignore", "built\n");
    project.write("image.png", "shared-words\0");
    for file in ["$sealed/journal", "../outside", ".git/note", "built/copy"] {
        project.write(file, "sealed-words\n");
    }
    symlink("$sealed", project.path("to-sealed")).unwrap();
    symlink("../outside", project.path("to-outside")).unwrap();
    let call = |name: &str, arguments: Value| {
        let request = json!({"id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}});
        let ran = project.run_with_input(
            &["read-only-tools", ".", "%24sealed"],
            &format!("not JSON\n{request}\n"),
        );
        let result = ran.ok().json()["result"].take();
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    };
    let check = || {
        assert_eq!(
            call("search", json!({"pattern": "words"})).unwrap(),
            "src/notes é.txt:2: shared-words\n"
        );
        assert_eq!(call("list", Value::Null).unwrap(), ".gitignore\nlong.txt\nsrc/notes é.txt\n");
    };
    check();
    assert_eq!(
        call("read", json!({"path": "src/notes é.txt", "line": 2})).unwrap(),
        "2: shared-words\n"
    );
    assert_eq!(
        call("list", json!({"path": "src", "pattern": "txt$"})).unwrap(),
        "src/notes é.txt\n"
    );
    assert!(
        call("read", json!({"path": "long.txt"})).unwrap().ends_with("Read on from the next line.")
    );
    let outside = project.outside.join("outside");
    for path in [
        "$sealed/journal",
        "to-sealed/journal",
        "to-outside",
        "../outside",
        outside.to_str().unwrap(),
        ".git/note",
        "src/../$sealed",
    ] {
        for name in ["read", "search", "list"] {
            assert!(
                call(name, json!({"path": path})).unwrap_err().contains("for you to read"),
                "{path}"
            );
        }
    }
    for (name, arguments) in [
        ("read", json!({"path": "image.png"})),
        ("read", json!({"path": 1})),
        ("search", json!({"pattern": "("})),
        ("write", json!({})),
    ] {
        call(name, arguments).unwrap_err();
    }

    std::fs::remove_dir_all(project.path(".git")).unwrap();
    check();
}
