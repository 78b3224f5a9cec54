//! Plan mode in the real hosts, on a terminal. Their model is `planner`, which does as it is told.

use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{HERE, Rig};
use crate::plugins::install;
use crate::support::Project;
use crate::support::pty::Pty;

/// The responder asks about the one long line, and each asker's first question is a card.
const PLAN: &str = "# Notes\n\n## Sync\n\nNotes are kept on every device of their owner.\n";
const CHOSEN: &str = "Q1 (the user's choice): ";
const PATIENCE: Duration = Duration::from_secs(120);
const DOWN: &str = "\x1b[B";

struct Host {
    screen: Pty,
    rig: Rig,
}

impl Host {
    /// Starts it in plan mode, and asks for a plan. `rules` go before the planner.
    fn planning(host: &str, rules: Value) -> Self {
        let project = Project::new();
        project.write("../plan.md", PLAN);
        let settings = json!({
            "hasCompletedOnboarding": true,
            "customApiKeyResponses": {"approved": ["dummy-key"]},
            "projects": {project.root.to_str().unwrap(): {"hasTrustDialogAccepted": true}},
        });
        project.write("../rig/home/.claude/.claude.json", settings.to_string());
        let planner = shell_words::join([&format!("{HERE}/planner"), "../plan.md"]);
        let rig = Rig::new(project).with(&["--responder", &planner]);
        rig.rules(rules);
        let start = if host == "claude" { "claude --permission-mode plan" } else { host };
        let screen = rig.screen(&format!("{} && jeff plan-mode on && {start}", install(host)));

        let mut started = Self { screen, rig };
        if host == "claude" {
            started.shows("plan mode on");
        } else {
            started.shows("Trust and continue").keys(&["\r"]);
            started.shows("Trust all and continue").keys(&[DOWN, "\r"]);
            started.shows("? for shortcuts").keys(&["\x1b[Z"]).shows("Plan mode");
        }
        started.says("Plan it");
        started
    }

    #[track_caller]
    fn shows(&mut self, words: &str) -> &mut Self {
        self.screen.shows_within(words, PATIENCE);
        self
    }

    /// The hosts ignore keys for a moment after a prompt appears, and take quick ones for a paste.
    fn keys(&mut self, keys: &[&str]) -> &mut Self {
        for key in keys {
            self.screen.read_card().press(key);
        }
        self
    }

    #[track_caller]
    fn says(&mut self, words: &str) -> &mut Self {
        self.keys(&[words]).shows(words).keys(&["\r"])
    }

    /// What jeff's agents were sent.
    fn exam_calls(&self) -> Vec<String> {
        let prompts = self.rig.requests().into_iter().map(|request| request["prompt"].to_string());
        prompts.filter(|prompt| prompt.contains("5|Notes are kept")).collect()
    }

    /// Each of the two exams made four calls, and the check of a typed answer one.
    fn has_examined_only_the_revision(&self) {
        let calls = self.exam_calls();
        let askers = calls.iter().filter(|call| call.contains("Changed lines: [7-"));
        assert_eq!((calls.len(), askers.count()), (9, 2), "{calls:#?}");
    }

    /// `--plan` finds the plan in the host's own files.
    fn leaves_the_plan_to_other_commands(self) {
        drop(self.screen);
        let listed = self.rig.run("jeff decide --plan").ok().prints("Q4 [DECIDED]");
        assert_eq!(listed.err, "");
        assert_eq!(self.rig.project.git(&["status", "--short"]), "");
    }
}

#[test]
fn claude_asks_the_cards_and_builds_the_revised_plan_with_its_decisions() {
    let mut claude = Host::planning("claude", json!([]));
    claude.shows("Q1: Point").shows("Price: Slower").keys(&["\r"]);
    claude.shows("Q2: Point").keys(&[DOWN; 4]).says("Page the owner.");
    claude.shows("Submit answers").keys(&["\r"]);
    claude.shows("Would you like to proceed?").shows(CHOSEN).keys(&[DOWN, DOWN]).says("Add pins");
    claude.shows("Q3: Point").keys(&["\r"]);
    claude.shows("Q4: Point").keys(&["\r"]).shows("Submit answers").keys(&["\r"]);
    claude.shows("Would you like to proceed?").shows(CHOSEN).keys(&[DOWN, "\r"]);
    claude.shows("Building it.");

    let mut told = claude.rig.requests().into_iter().map(|it| it["tool_output"].to_string());
    let approved = told.rfind(|output| output.contains("approved")).unwrap();
    for words in [CHOSEN, "Page the owner.", "can be pinned."] {
        assert!(approved.contains(words), "{approved}");
    }
    claude.has_examined_only_the_revision();
    claude.leaves_the_plan_to_other_commands();
}

#[test]
fn codex_asks_the_cards_and_offers_the_revised_plan_with_its_decisions() {
    let mut codex = Host::planning("codex", json!([]));
    codex.shows("Q1: Point").shows("Price: Slower").keys(&["\r"]);
    codex.shows("Q2: Point").keys(&["\t"]).says("but page the owner");
    codex.shows("Implement this plan?").shows(CHOSEN).shows("but page the owner");
    codex.keys(&[DOWN, DOWN, "\r"]).says("Add pins");
    codex.shows("Q3: Point").keys(&["\r"]).shows("Q4: Point").keys(&["\r"]);
    codex.shows("jeff examined the plan: 4 decisions").shows("Implement this plan?").shows(CHOSEN);
    codex.keys(&["\r"]).shows("Building it.");
    codex.has_examined_only_the_revision();
    codex.leaves_the_plan_to_other_commands();
}

#[test]
fn when_the_agents_fail_each_host_asks_as_usual_and_says_so() {
    let refused = json!([{"match": r"5\|Notes are kept", "status": 401}]);
    Host::planning("claude", refused.clone())
        .shows("Would you like to proceed?")
        .shows("This plan was NOT examined");
    Host::planning("codex", refused)
        .shows("Implement this plan?")
        .shows("jeff did NOT examine this plan");
}
