//! A project with tasks, and specialists that build them: task `fig` is to write `fig.txt`.

use serde_json::{Value, json};

use super::agents::{Act, Agents, Call};
use super::{Project, Ran};

pub const SUITE: &str = r#"for test in *_test.sh; do sh "$test" || exit 1; done"#;

impl Call {
    pub fn role(&self) -> &str {
        self.prompt.rsplit_once("\n# Your job: ").unwrap().1.split([' ', '\n']).next().unwrap()
    }

    /// The ids of the points or hits that a judge is to rule on.
    pub fn ids(&self) -> Vec<&str> {
        let listed = self.prompt.rsplit_once("\n# For you\n").unwrap().1;
        let lines = listed.lines().skip(2).take_while(|line| !line.starts_with("```"));
        lines.filter_map(|line| Some(line.split_once(" (")?.0)).collect()
    }

    pub fn task(&self) -> &str {
        self.prompt.split_once("# Add ").unwrap().1.lines().next().unwrap()
    }
}

impl Project {
    /// In full mode, committed, with these tasks locked.
    pub fn with_tasks(names: &[&str]) -> Self {
        Self::new().having_tasks(names)
    }

    pub fn having_tasks(self, names: &[&str]) -> Self {
        let project = self;
        project.git(&["config", "user.name", "Test"]);
        project.git(&["config", "user.email", "test@example.com"]);
        project.write("base_test.sh", "test ! -e broken\n");
        project.write("shared.txt", "one\n");
        project.cook(&["init"]).ok();
        project
            .write(".jeff/config.json", json!({"active": true, "testCommand": SUITE}).to_string());
        names.iter().for_each(|name| drop(project.cook(&["add", "Add", name]).ok()));
        project.cook(&["lock", "all"]).ok();
        project.commit("start");
        project
    }

    /// `odd` may take a call over; it gets the number of earlier calls for that role and task.
    pub fn staff(
        &self,
        mut odd: impl FnMut(&Call, usize) -> Option<Act> + Send + 'static,
    ) -> Agents {
        let mut seen = Vec::new();
        Agents::serve(self, move |call| {
            let key = format!("{} {}", call.role(), call.task());
            let earlier = seen.iter().filter(|other| **other == key).count();
            seen.push(key);
            odd(call, earlier).unwrap_or_else(|| usual(call))
        })
    }

    pub fn build(&self, words: &[&str]) -> Ran {
        self.cook(&[words, &["--unsandboxed"]].concat())
    }

    /// The subjects on a branch since the start, oldest first.
    pub fn landed(&self, branch: &str) -> Vec<String> {
        self.git(&["log", "--reverse", "--format=%s", branch])
            .lines()
            .skip(1)
            .map(str::to_owned)
            .collect()
    }
}

pub fn roles(agents: &Agents) -> String {
    agents.take().iter().map(Call::role).collect::<Vec<_>>().join(" ")
}

pub fn reply(call: &Call) -> Value {
    let (name, evidence) = (call.task(), json!([{"command": "cat", "output": "fine"}]));
    match call.role() {
        "plan" => {
            json!({"slices": ["Write it"], "choices": [], "proof": "red", "test_files": [format!("{name}_test.sh")],
            "test_command": format!("sh {name}_test.sh"), "complexity": "simple", "needs_audit": false, "refactor": null, "question": null})
        }
        "implement" => json!({"dispute": null, "question": null}),
        "refactor" => json!({"summary": ["Tidied"]}),
        "review" => {
            let verdicts: Vec<_> = call.ids().into_iter().map(|id| met(call, id)).collect();
            json!({"verdicts": verdicts, "findings": [], "evidence": evidence})
        }
        "audit" => {
            let harmless = |id| json!({"id": id, "reason": "It is made up", "is_harmless": true});
            let hits: Vec<_> = call.ids().into_iter().map(harmless).collect();
            json!({"hits": hits, "not_examined": [], "findings": [], "evidence": evidence})
        }
        "refute" => json!({"evidence": evidence, "rationale": "It stands", "verdict": "survives"}),
        "vote" => json!({"votes": [{"id": "F1", "reason": "Bad", "blocks": true}]}),
        "ground" => json!({"answer": "Postgres", "file": "shared.txt", "quote": "we use Postgres"}),
        _ => json!({"acceptance": ["The file exists"], "non_goals": [], "questions": []}),
    }
}

pub fn met(call: &Call, id: &str) -> Value {
    let place = json!({"file": format!("{}.txt", call.task()), "line": 1});
    json!({"id": id, "reason": "It exists", "verdict": "met", "place": place})
}

pub fn usual(call: &Call) -> Act {
    changed(call, "", json!({}))
}

/// The usual work, then `script`, then the usual reply with these keys replaced.
pub fn changed(call: &Call, script: &str, keys: Value) -> Act {
    let (name, mut reply) = (call.task(), reply(call));
    reply.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    let work = match call.role() {
        "plan" => format!("echo 'test -s {name}.txt' > {name}_test.sh"),
        "implement" => format!("echo {name} >> {name}.txt"),
        _ => String::new(),
    };
    Act::shell(&work).then(Act::shell(script)).then(Act::reply(&reply))
}

pub fn finds(call: &Call, class: &str, what: &str) -> Act {
    let finding = json!({"file": "fig.txt", "line": 1, "severity": "high", "class": class, "fixed_by": "implement", "what": what, "why": "It is reached"});
    changed(call, "", json!({"findings": [finding]}))
}
