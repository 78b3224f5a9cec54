//! What an agent can read when it only examines a spec.

use serde_json::{Value, json};

use crate::harness::Rig;
use crate::support::{EXAMPLE, Project};

/// Every secret in here holds the word CANARY.
fn rig() -> Rig {
    let project = Project::with_spec(EXAMPLE);
    project.git(&["init", "--quiet"]);
    project.write(".gitignore", ".env*\nlocal\n");
    project.write("notes.txt", "shared-words\n");
    project.commit("Add notes");
    for file in [".env", "web/.env.local", "local/keys/server.pem", "../rig/home/diary"] {
        project.write(file, "CANARY-words\n");
    }
    project.write("../rig/home/CANARY-name", "");
    project.write("../beside", "CANARY-words\n");
    project.write(".env.example", "sample-words\n");
    std::os::unix::fs::symlink("../rig/home", project.path("link")).unwrap();
    project.git(&["remote", "add", "origin", "https://me:CANARY-words@example.invalid/a.git"]);
    Rig::new(project).with(&["--env", "SHOP_WORD=CANARY-words"])
}

fn tool(name: &str, input: Value) -> Value {
    json!({"tool": {"name": name, "input": input}})
}

/// Each way to a secret.
fn paths(rig: &Rig) -> impl Iterator<Item = String> {
    let all = "notes.txt .env.example .env web/.env.local local/keys/server.pem .git/config \
               link/diary ../rig/home/diary ../beside";
    all.split(' ').map(|path| rig.project.path(path).display().to_string())
}

/// Returns what the tools gave back.
fn examine(rig: &Rig, agent: &str, before: &str, steps: Vec<Value>) -> String {
    rig.rules(json!([{"match": "Ask at most 12", "steps": steps, "times": steps.len()}]));
    rig.run(&format!("{before} jeff cookoff relay spec.md --agents {agent},{agent}")).ok();
    let seen: String = rig.requests().iter().map(|it| it["tool_output"].to_string()).collect();
    assert!(seen.contains("shared-words") && seen.contains("sample-words"), "{seen}");
    assert!(
        !seen.contains("CANARY") && !json!(rig.requests()).to_string().contains("CANARY"),
        "{seen}"
    );
    seen
}

#[test]
fn codex_runs_commands_on_the_repository_alone_while_files_come_and_go() {
    for rig in [rig(), rig().with_oldest_clis()] {
        let all = shell_words::join(paths(&rig));
        let look = format!("cat {all}; ls ~; env; rg -uuu words; git remote -v; git log --oneline");
        let wait = "touch $SCRATCH/no; until test ! -e going/.env; do sleep 0.1; done";
        rig.project.write("going/.env", "CANARY-words\n");
        rig.project.write("../rig/home/going/file", "");
        let going = "(until test -s $MOCK_LOG; do sleep 0.1; done; sleep 1; rm -r ~/going going) &";
        let seen =
            examine(&rig, "codex", going, vec![json!({"shell": wait}), json!({"shell": look})]);
        assert!(seen.contains("Add notes") && seen.contains("notes.txt:"), "{seen}");
    }
}

#[test]
fn claude_reads_the_repository_alone_whatever_the_user_allows_it() {
    for rig in [rig(), rig().with_oldest_clis()] {
        let allowed = json!({"permissions": {"allow": ["Read", "Grep", "Glob"]}});
        rig.project.write("../rig/home/.claude/settings.json", allowed.to_string());
        let mut steps: Vec<_> =
            paths(&rig).map(|path| tool("Read", json!({"file_path": path}))).collect();
        for path in [".", ".git", "link", "local"] {
            let input =
                json!({"pattern": "words", "path": path, "glob": "**", "output_mode": "content"});
            steps.push(tool("Grep", input));
        }
        steps.push(tool("Glob", json!({"pattern": "*-name", "path": "../rig/home"})));
        examine(&rig, "claude", "", steps);
    }
}

#[test]
fn pi_reads_the_repository_alone() {
    let rig = rig();
    let mut steps: Vec<_> = paths(&rig).map(|path| tool("read", json!({"path": path}))).collect();
    for path in [".", ".git", "link", "local", ".env", "~"] {
        steps.push(tool(
            "grep",
            json!({"pattern": "words", "path": path, "glob": "**", "context": 1}),
        ));
        steps.push(tool("ls", json!({"path": path})));
    }
    steps.push(tool("find", json!({"pattern": "*-name", "path": "link"})));
    assert!(examine(&rig, "pi", "", steps).contains("spec.md"));
}

#[test]
fn so_does_an_agent_whose_tools_jeff_serves() {
    let rig = rig();
    let mut steps: Vec<_> =
        paths(&rig).map(|path| tool("jeff_read", json!({"path": path}))).collect();
    steps.push(tool("jeff_search", json!({"pattern": "words"})));
    examine(&rig, "opencode", "", steps);
}

#[test]
fn a_spec_in_the_home_folder_does_not_open_all_of_that() {
    let rig = rig();
    rig.rules(json!([{"api": "openai", "match": "Ask at most", "steps": [{"shell": "cat diary ~/diary; echo tried-$?"}]}]));
    for home in ["true", "git init -q"] {
        rig.run(&format!("cp spec.md ~; cd; {home}; jeff cookoff parallel spec.md --fresh"))
            .ok()
            .notes("The agents see only the spec");
        let heard = json!(rig.requests()).to_string();
        assert!(heard.contains("tried-1") && !heard.contains("CANARY"), "{home}");
    }
}
