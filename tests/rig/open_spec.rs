//! OpenSpec's own validator, on a change that jeff has examined and edited.

use serde_json::{Value, json};

use crate::support::agents::{Act, Agents};
use crate::support::script::{Script, Topic, overruling, says};
use crate::support::{Project, Ran};

const CHANGE: &str = "openspec/changes/add-bin";
const DELTA: &str = "openspec/changes/add-bin/specs/notes/spec.md";
const DELETING: &str = "\
### Requirement: Deleting
The system SHALL erase a deleted note.

#### Scenario: A note is deleted
- **WHEN** a user deletes a note
- **THEN** it leaves the list
";
const BIN: &str = "\
### Requirement: The bin
The system SHALL keep a note for 30 days.

#### Scenario: A note is restored
- **WHEN** a user restores a note
- **THEN** it is back
";

fn openspec(project: &Project, arguments: &[&str]) -> Ran {
    let clis = std::env::var("JEFF_RIG_CLIS").unwrap();
    let mut command = project.program(format!("{clis}/openspec"), arguments);
    command.env("PATH", format!("{clis}:{}", std::env::var("PATH").unwrap()));
    command.env("OPENSPEC_TELEMETRY", "0").env("DO_NOT_TRACK", "1").output().unwrap().into()
}

fn change() -> Project {
    let project = Project::new();
    openspec(&project, &["init", "--tools", "none"]).ok();
    openspec(&project, &["new", "change", "add-bin"]).ok();
    let purpose = "Notes are short texts that a user writes, keeps and deletes on any device.";
    let current = format!("# notes\n\n## Purpose\n{purpose}\n\n## Requirements\n{DELETING}");
    project.write("openspec/specs/notes/spec.md", current);
    let proposal = format!("## Why\n{purpose}\n\n## What Changes\n- Add a bin.\n");
    project.write(&format!("{CHANGE}/proposal.md"), proposal);
    project.write(
        DELTA,
        format!("## ADDED Requirements\n\n{BIN}\n## MODIFIED Requirements\n\n{DELETING}"),
    );
    project.write(&format!("{CHANGE}/tasks.md"), "## 1. Bin\n\n- [ ] 1.1 Add the bin\n");
    project
}

#[test]
fn a_change_still_validates_and_archives_whatever_edit_an_agent_proposes() {
    let edits = [
        ("30 days", "7 days", "edited"),
        ("SHALL keep a note for 30 days", "keeps a note for 7 days", "inserted"),
        ("30 days.", "7 days.\n\n### Requirement: More\nIt SHALL warn.", "inserted"),
    ];
    for (old, new, how) in edits {
        let project = change();
        let pick = overruling(says("A note is kept for 7 days."), 14, "30 days");
        let script = Script::of([
            Topic::new('a', "30 days", "How long?").picked(pick.clone(), pick),
            Topic::new('a', "A note is deleted", "By whom?").agreed("Only its owner deletes it."),
        ]);
        let _agents = Agents::serve(&project, move |call| {
            if !call.wants("edits") {
                return script.act(call);
            }
            let due = call.listing("Decisions to write");
            let edit = |id: &Value, old: &str, new: &str| json!({"ids": [id], "line": call.line_of(old), "old": old, "new": new});
            let renaming = edit(&due[1]["id"], "A note is deleted", "Its owner deletes a note");
            Act::reply(
                &json!({"elsewhere": [], "edits": [edit(&due[0]["id"], old, new), renaming]}),
            )
        });
        project.json(&["cookoff", "parallel", CHANGE]);
        let applied = project.json(&["apply", CHANGE, "--yes"]);
        let ways = [0, 1].map(|index| applied["changes"][index]["how"].clone());
        assert_eq!(ways, [how, "inserted"], "{applied}");
        assert!(project.read(DELTA).contains("7 days"));
        project.run(&["check", CHANGE]).ok();
        openspec(&project, &["validate", "add-bin", "--strict"]).ok();
        openspec(&project, &["archive", "add-bin", "--yes"]).ok();
    }
}
