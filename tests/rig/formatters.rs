//! The real prettier and markdownlint, on a grilled file alone and on its spec too.

use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Rig, specs};
use crate::support::{Project, decisions};

const FORMATTERS: [&[&str]; 3] = [
    &["prettier", "--write"],
    &["prettier", "--write", "--prose-wrap", "always", "--print-width", "60"],
    &["markdownlint", "--quiet", "--fix"],
];

fn format(project: &Project, formatter: &[&str], files: &[&str]) {
    let clis = std::env::var("JEFF_RIG_CLIS").unwrap();
    let mut command = Command::new(format!("{clis}/{}", formatter[0]));
    command.env_clear().env("PATH", format!("{clis}:{}", std::env::var("PATH").unwrap()));
    let ran =
        command.args(&formatter[1..]).args(files).current_dir(&project.root).output().unwrap();
    // markdownlint exits with 1 for what it cannot fix.
    assert!(ran.status.success() || formatter[0] == "markdownlint", "{ran:?}");
}

fn outcomes(project: &Project) -> Vec<Value> {
    let listed = project.json(&["decide", "spec.md"]);
    let outcome = |it: &Value| {
        json!([
            it["id"],
            it["tag"],
            it["answer"]["decision"],
            it["choices"].as_array().map(Vec::len)
        ])
    };
    decisions(&listed).iter().map(outcome).chain([listed["ready"].clone()]).collect()
}

#[test]
fn no_formatter_fails_the_gate_or_loses_anything() {
    let mut reformatted = 0;
    for spec in specs() {
        let rig = Rig::new(Project::with_spec(std::fs::read(&spec).unwrap()));
        rig.run("jeff cookoff parallel spec.md").ok();
        let first = &rig.project;
        for card in
            decisions(&first.json(&["decide", "spec.md"])).iter().filter(|it| it["open"] == true)
        {
            first.run(&["decide", "spec.md", &card["id"].to_string(), "a"]).ok();
        }
        first.run(&["check", "spec.md"]).ok();
        first.commit("Decide");
        let before = outcomes(first);

        for formatter in FORMATTERS {
            let clone = first.cloned("Bo");
            for files in [["spec.grilled.md"], ["spec.md"]] {
                format(&clone, formatter, &files);
                reformatted += usize::from(!clone.git(&["diff", "--name-only"]).is_empty());
                let what = format!("{formatter:?} on {files:?} of {}", spec.display());
                let checked = clone.run(&["check", "spec.md"]);
                assert_eq!(checked.code, Some(0), "{what}: {}", checked.out);
                assert_eq!(outcomes(&clone), before, "{what}");
            }
            clone.run(&["cookoff", "spec.md"]).ok().notes("nothing is asked again");
            let grilled = clone.read("spec.grilled.md");
            let remark = grilled
                .split_once("jeff:remark")
                .map(|(_, rest)| &rest[..rest.floor_char_boundary(300)]);
            assert_eq!(remark, None, "{formatter:?} on {}", spec.display());
        }
    }
    assert!(reformatted >= FORMATTERS.len());
}
