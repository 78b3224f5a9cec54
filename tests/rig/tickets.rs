//! Tickets on real specs, Dahso through its stand-in, and GitHub through the real `gh`.

use serde_json::{Value, json};

use crate::harness::{HERE, Rig, specs};
use crate::support::{Project, Ran};

fn five_steps() -> String {
    let step = |(n, name): (usize, &str)| {
        format!("## {n}. Add {name}\n\nIn `src/{name}.rs` and `src/{}.rs`.\n\n", n % 2)
    };
    let steps: String =
        (1..).zip(["apples", "pears", "plums.md", "figs", "limes"]).map(step).collect();
    format!("# _Orchard\n\nAsk @octocat about #12, GH-3 and `@kept`.\n\n{steps}")
}

#[test]
fn offline_every_labelled_unit_gets_a_ticket_and_no_other_section_does() {
    for path in specs() {
        let labels = if path.ends_with("team-exports.md") {
            json!({"work_units": [20, 25, 31, 43, 48, 53], "not_work": [6, 12, 64]})
        } else {
            let labels = std::fs::read_to_string(path.with_file_name("expected.json")).unwrap();
            labels.parse::<Value>().unwrap()[path.file_name().unwrap().to_str().unwrap()].take()
        };
        let result =
            Project::with_spec(std::fs::read(&path).unwrap()).json(&["tickets", "spec.md"]);
        let work: Vec<_> = result["tickets"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|ticket| ticket["acceptance"] == false)
            .collect();
        assert!(!work.is_empty(), "{path:?}");
        let holders = |line: &Value| {
            let holds =
                |range: &Value| (range[0].as_u64()..=range[1].as_u64()).contains(&line.as_u64());
            work.iter()
                .filter(|ticket| ticket["lines"].as_array().unwrap().iter().any(holds))
                .map(|ticket| ticket["id"].as_u64())
                .collect::<Vec<_>>()
        };
        if let Some(units) = labels["work_units"].as_array() {
            assert_eq!(
                units.iter().flat_map(holders).collect::<Vec<_>>(),
                (1..=work.len() as u64).map(Some).collect::<Vec<_>>(),
                "{path:?}"
            );
        }
        assert!(
            work.iter().all(|ticket| !labels["not_work"]
                .as_array()
                .unwrap()
                .contains(&ticket["lines"][0][0])),
            "{path:?}"
        );
    }
}

#[test]
fn both_clis_accept_the_draft_on_every_spec() {
    for (path, agents) in
        specs().into_iter().zip(["claude,codex", "codex,claude"].into_iter().cycle())
    {
        // A task list is its own split.
        if path.ends_with("openspec-tasks.md") {
            continue;
        }
        let rig = Rig::new(Project::with_spec(std::fs::read(&path).unwrap()));
        rig.run(&format!(
            "jeff cookoff parallel spec.md --agents {agents} --to-tickets && cook validate"
        ))
        .ok()
        .prints("The scripted project");
        assert_eq!(rig.requests().len(), 5);
    }
}

fn with_dahso() -> Rig {
    let project = Project::with_spec(five_steps());
    project.write("../dahso/.keep", "");
    std::os::unix::fs::symlink(
        format!("{HERE}/fake_dahso.py"),
        project.outside.join("dahso/dahso"),
    )
    .unwrap();
    let (folder, state) = (project.outside.join("dahso"), project.outside.join("dahso.json"));
    Rig::new(project).with(&[
        "--path",
        folder.to_str().unwrap(),
        "--env",
        &format!("FAKE_DAHSO_STATE={}", state.display()),
    ])
}

fn rows(rig: &Rig, database: &str) -> Vec<Value> {
    let mut rows = rig.run(&format!("dahso query 'Agent {database}' --sort Name:asc")).ok().json()
        ["rows"]
        .as_array()
        .unwrap()
        .clone();
    rows.iter_mut().for_each(|row| {
        *row = crate::support::script::with(row["properties"].clone(), "id", row["id"].clone())
    });
    rows
}

const TO_DAHSO: &str = "jeff cookoff spec.md --offline --to-tickets";

#[test]
fn dahso_ends_with_exactly_five_linked_tickets_whichever_write_fails() {
    // The project is write 1, the tickets 2 to 6, and the links follow.
    for fault in ["1", "1:after", "4", "4:after", "8", "8:after"] {
        let rig = with_dahso();
        let failed =
            rig.run(&format!("FAKE_DAHSO_NOISE=1 FAKE_DAHSO_FAIL={fault} {TO_DAHSO} --go"));
        failed
            .fails("No ticket is created twice")
            .notes("Tickets go to Dahso")
            .prints("## 5. Add limes");
        assert!(rig.requests().is_empty());
        rig.run(&format!("FAKE_DAHSO_NOISE=1 {TO_DAHSO} && {TO_DAHSO}"))
            .ok()
            .prints("Created 0 tickets under project \"_Orchard\" (row row_");

        let (projects, tickets) = (rows(&rig, "Projects"), rows(&rig, "Tickets"));
        assert_eq!((projects.len(), tickets.len()), (1, 5), "{fault}");
        let [apples, figs, _, pears, _] = &tickets[..] else { unreachable!() };
        assert_eq!((&figs["Linked"], &pears["Linked"]), (&pears["id"], &figs["id"]));
        assert_eq!(
            (&apples["Status"], &apples["Files"], &apples["Source"]),
            (&json!("To Do"), &json!("src/apples.rs,src/1.rs"), &json!("cookoff"))
        );
    }
}

#[test]
fn dahsos_cache_is_mended_and_a_schema_that_differs_is_refused() {
    let rig = with_dahso();
    rig.project.write(
        "../rig/home/.dahso/flow-cache.json",
        r#"{"agent_tickets": "db_gone", "theirs": 1}"#,
    );
    rig.run(TO_DAHSO).ok();
    let cache: Value =
        serde_json::from_str(&rig.project.read("../rig/home/.dahso/flow-cache.json")).unwrap();
    assert_eq!(
        cache,
        json!({"agent_tickets": "db_agenttickets", "theirs": 1, "agent_projects": "db_agentprojects"})
    );

    rig.project.edit("../dahso.json", "\"To Do\"", "\"Someday\"");
    rig.run("jeff cookoff spec.md --to-tickets").fails("has no option To Do for Status");
    assert!(rig.requests().is_empty());
}

#[test]
fn swift_run_stands_in_only_when_dahso_is_named_and_go_is_handed_over_only_when_safe() {
    let project = Project::with_spec(five_steps());
    project.write("Package.swift", "DahsoCLI");
    project.install(
        "swift",
        &format!("echo '[1/2] Compiling'; shift 2; exec python3 {HERE}/fake_dahso.py \"$@\""),
    );
    project.write("../own/claude", "#!/bin/sh\nif [ $1 = plugin ]; then echo '[{\"id\":\"dahso@x\",\"enabled\":true}]'; else echo \"handed $1\"; fi\n");
    let (bin, state) = (project.outside.join("bin"), project.outside.join("dahso.json"));
    let rig = Rig::new(project).with(&[
        "--path",
        bin.to_str().unwrap(),
        "--env",
        &format!("FAKE_DAHSO_STATE={}", state.display()),
    ]);
    rig.run(TO_DAHSO).ok().notes("the local ledger");

    let go = format!("{TO_DAHSO}=dahso --go");
    rig.run(&go)
        .ok()
        .prints("uncommitted changes")
        .prints("plugin is not enabled")
        .prints("claude '/dahso:go Work only on tickets with Project=row_");
    rig.project.commit("All");
    let on_a_terminal = format!(
        "chmod +x ../own/claude; PATH=../own:$PATH python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' {go} --no-tui"
    );
    rig.run(&on_a_terminal).ok().prints("handed /dahso:go Work only");
}

pub struct GitHub(pub Rig);

impl GitHub {
    pub fn new(project: Project, faults: Value) -> Self {
        project.git(&["remote", "add", "origin", "https://github.com/acme/shop.git"]);
        let theirs = [
            json!({"number": 1, "title": "Theirs", "body": null}),
            json!({"number": 2, "title": "A change", "body": "", "pull_request": {}}),
        ];
        project.write("../github.json", json!({"issues": theirs, "faults": faults}).to_string());
        Self(Rig::new(project).with(&[
            "--env",
            "GH_TOKEN=dummy",
            "--env",
            "GH_TELEMETRY=false",
            "--env",
            "CLICOLOR_FORCE=1",
        ]))
    }

    pub fn run(&self, script: &str) -> Ran {
        self.0.run(&format!(
            r#"rm -f ../gh.sock; python3 {HERE}/mock_github.py ../gh.sock ../github.json &
               gh config set http_unix_socket "$(realpath ..)/gh.sock"; until [ -S ../gh.sock ]; do sleep 0.05; done; {script}"#
        ))
    }

    fn issues(&self) -> Vec<Value> {
        serde_json::from_str::<Value>(&self.0.project.read("../github.json")).unwrap()["issues"]
            .as_array()
            .unwrap()[2..]
            .to_vec()
    }
}

const TO_GITHUB: &str = "jeff cookoff spec.md --offline --to-tickets=github";

#[test]
fn github_ends_with_exactly_five_issues_that_notify_nobody() {
    for fault in ["before", "after"] {
        let github = GitHub::new(
            Project::with_spec(five_steps()),
            json!({"3": fault, "5": "limit", "9": fault}),
        );
        github
            .run(TO_GITHUB)
            .fails("HTTP 502")
            .notes("acme/shop, which is PUBLIC")
            .prints("## 5. Add limes");
        // This time it is a dependency that fails.
        github.run(TO_GITHUB).fails("HTTP 502").notes("jeff waits 1 s");
        github.run(&format!("{TO_GITHUB} && {TO_GITHUB}")).ok().prints("Created 0 tickets");
        let issues = github.issues();
        let blockers: Value = issues.iter().map(|issue| issue["blocked_by"].clone()).collect();
        assert_eq!(blockers, json!([[], [1003], [1004], [1005], [1006]]), "{fault}");
        assert_eq!(issues.len(), 5, "{fault}");
        let body = issues[2]["body"].as_str().unwrap();
        assert!(
            body.contains("Ask @<!-- -->octocat about #<!-- -->12, GH<!-- -->-3 and `@kept`."),
            "{body}"
        );
        assert!(body.contains("**After:** #4\n- **Linked:** #3\n"), "{body}");
    }
}

#[test]
fn a_forks_tickets_go_to_the_fork_on_its_own_host() {
    let github = GitHub::new(Project::with_spec("# Orchard\n\nPlant apples.\n"), json!({}));
    let project = &github.0.project;
    project.git(&["remote", "set-url", "origin", "https://git.acme.example/acme/shop.git"]);
    project.git(&["remote", "add", "upstream", "https://github.com/stranger/shop.git"]);
    github.run(TO_GITHUB).fails("gh auth login --hostname git.acme.example");

    let login = "git.acme.example: {user: me, oauth_token: dummy}";
    github.run(&format!("echo '{login}' > ~/.config/gh/hosts.yml; {TO_GITHUB}")).ok();
    assert_eq!(github.issues()[0]["host"], "git.acme.example");
}

#[test]
fn a_ticket_too_long_for_github_is_cut_and_says_so() {
    let github = GitHub::new(
        Project::with_spec(format!(
            "{}{}",
            five_steps(),
            "@a line of the last step.\n\n".repeat(9_000)
        )),
        json!({}),
    );
    github.run(TO_GITHUB).ok();
    assert!(
        github.issues()[4]["body"].as_str().unwrap().contains("Cut for length: read on in spec.md")
    );
    github.run(&format!("GH_TOKEN= {TO_GITHUB}")).fails("gh auth login");
}
