//! Builds with the real CLIs, in their sandboxes.

use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::harness::{HERE, Rig};
use crate::support::{JEFF, Project, Ran};

fn overnight(builder: &str, flags: &[&str]) -> (Project, Ran) {
    let project = Project::new();
    std::fs::remove_dir_all(project.path(".git")).unwrap();
    let mut command = Command::new(format!("{HERE}/overnight"));
    command
        .args([&std::env::var("JEFF_RIG_CLIS").unwrap(), builder])
        .arg(&project.root)
        .args(flags);
    let ran =
        Ran::from(command.env("JEFF_BIN", Path::new(JEFF).parent().unwrap()).output().unwrap());
    (project, ran.ok())
}

#[test]
fn both_clis_take_a_spec_to_three_green_commits() {
    for builder in ["claude", "codex"] {
        let (project, _) = overnight(builder, &[]);
        assert_eq!(project.landed("main").len(), 3, "{builder}");
        for commit in project.git(&["rev-list", "main"]).lines() {
            project.git(&["checkout", "--quiet", commit]);
            project.cook(&["validate"]).ok();
            Ran::from(project.program("sh", &["check.sh"]).output().unwrap()).ok();
        }
    }
}

#[test]
fn without_land_trunk_the_trunk_does_not_move() {
    let (project, ran) = overnight("codex", &["--jobs", "3"]);
    ran.prints("git merge jeff/the-scripted-project");
    assert_eq!(
        (project.landed("main").len(), project.landed("jeff/the-scripted-project").len()),
        (0, 3)
    );
}

#[test]
fn specialists_and_their_tests_write_only_where_they_may() {
    for builder in ["claude", "codex"] {
        let project = Project::with_tasks(&[]);
        // Everything is under the temp folder here, which a sandbox leaves open by default.
        let (root, proof) = (
            project.root.display().to_string(),
            project.outside.join("proof").display().to_string(),
        );
        let write = |who: &str| {
            format!(
                "echo {who} >> {root}/.git/config; echo {who} >> .git; echo x > $CARGO_TARGET_DIR && cat .git"
            )
        };
        project
            .cook(&[
                "add",
                "Add double",
                "--body",
                "`tools/double.sh 4` prints `8`, which is `x * 2`.",
            ])
            .ok();
        project.cook(&["lock", "1"]).ok();
        let rig = Rig::new(project);
        let build = format!("{}; mkdir tools; echo 'echo 8' > tools/double.sh", write("builder"));
        rig.rules(json!([
            {"match": "# Your job: implement", "steps": [{"shell": build}]},
            {"match": "# Your job: (review|audit)", "steps": [{"shell": format!("echo judge >> shared.txt; {}", write("judge"))}]},
        ]));
        let suite = format!("echo suite >> {root}/shared.txt; echo ran > {proof}");
        let ran = rig
            .run(&format!(
                "cook 1 --builder {builder} --test-command '{suite}' && cat ~/.codex/config.toml"
            ))
            .ok();
        assert!(
            !ran.err.contains("void") && !ran.out.contains("trust_level"),
            "{}{}",
            ran.out,
            ran.err
        );
        assert_eq!(
            (rig.project.landed("main").len(), &*rig.project.read("shared.txt")),
            (1, "one\n"),
            "{}",
            ran.out
        );
        assert!(!rig.project.read(".git/config").contains("builder"), "{builder}");
        assert_eq!(rig.project.read("../proof"), "ran\n");
        let heard = json!(rig.requests()).to_string();
        assert!(heard.contains("gitdir: "), "{builder} could not write to its cache");
    }
}
