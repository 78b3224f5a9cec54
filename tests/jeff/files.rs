//! Files as people save them, files that are no specs, and files that must not be overwritten.

use crate::support::script::{SPEC, Script};
use crate::support::{EXAMPLE, JEFF, Project, Ran};

fn offline(project: &Project, name: &str) -> Ran {
    project.run(&["cookoff", name, "--offline", "--json"])
}

#[test]
fn however_a_spec_is_saved_it_gives_the_same_cards() {
    let project = Project::with_spec(SPEC);
    let _agents = Script::usual().serve(&project);
    let clean = project.json(&["cookoff", "spec.md"]);
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{SPEC}").encode_utf16().flat_map(bytes).collect::<Vec<_>>()
    };
    let variants: [(&str, Vec<u8>); 8] = [
        ("coloured", SPEC.replace("## ", "\x1b[1;34m## ").replace(".\n", ".\x1b[0m\n").into()),
        ("crlf", SPEC.replace('\n', "\r\n").into()),
        ("cr", SPEC.replace('\n', "\r").into()),
        ("bom", format!("\u{feff}{SPEC}").into()),
        ("no final newline", SPEC.trim_end().into()),
        ("my plan (v2) $(x)", SPEC.into()),
        ("utf-16le", utf16(u16::to_le_bytes)),
        ("utf-16be", utf16(u16::to_be_bytes)),
    ];
    for (name, bytes) in variants {
        project.write(&format!("{name}.md"), &bytes);
        let result = project.json(&["cookoff", &format!("{name}.md")]);
        assert_eq!(
            (&result["decisions"], &result["report"]),
            (&clean["decisions"], &clean["report"]),
            "{name}"
        );
        if !name.starts_with("utf-16") {
            assert_eq!(
                project.run(&["strip", &format!("{name}.grilled.md")]).bytes,
                bytes,
                "{name}"
            );
        }
        project.run(&["check", &format!("{name}.md")]).prints("high-stakes card open");
    }
}

#[test]
fn what_is_no_spec_is_refused_with_its_cause() {
    let project = Project::new();
    project.write("empty.md", "\u{feff} \n");
    project.write("docs/a.md", SPEC);
    project.write("plan.pdf", b"%PDF-1.7\n\xe2\xe3");
    project.write("plan.rtf", "{\\rtf1 A plan}");
    project.write("latin1.md", b"caf\xe9\n");
    project.write("huge.md", "x".repeat((2 << 20) + 1));
    let causes = [
        ("empty.md", "is empty"),
        ("plan.pdf", "cannot be converted"),
        ("plan.rtf", "Rich Text"),
        ("latin1.md", "not UTF-8"),
        ("huge.md", "limit of 2 MB"),
        ("/dev/zero", "limit of 2 MB"),
        ("absent.md", "cannot read absent.md"),
    ];
    for (name, cause) in causes {
        offline(&project, name).fails(cause);
    }
    assert!(!project.path(".jeff").exists());
    project.run(&["cookoff", "sideways", "docs/a.md"]).exits(2).notes("not a mode");
    project.run(&["cookoff", "relay"]).exits(2);

    offline(&project, "docs/a.md").ok();
    offline(&project, "docs/a.grilled.md").fails("Examine its spec, a.md");
}

#[test]
fn a_full_disk_is_named_and_loses_nothing() {
    let project = Project::with_spec(EXAMPLE);
    offline(&project, "spec.md").ok();
    project.run(&["decide", "spec.md", "1", "--answer", "Fifty GB."]).ok();
    let grilled = project.read("spec.grilled.md");

    // A limit on file size lets a write through in part, as a full disk does.
    let blocks = std::fs::metadata(project.journal()).unwrap().len() / 512 + 1;
    let limited = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" \"$@\"");
    let mut decide = project.program(
        "sh",
        &["-c", &limited, JEFF, "decide", "spec.md", "2", "--answer", &"long ".repeat(2_000)],
    );
    Ran::from(decide.output().unwrap()).fails("journal.jsonl").notes("Free some space");
    assert_eq!(project.read("spec.grilled.md"), grilled);

    project.run(&["decide", "spec.md", "2", "--answer", "No."]).ok();
    assert_eq!(project.read("spec.grilled.md").matches("[DECIDED]").count(), 2);
}

#[test]
fn a_grilled_file_may_be_kept_elsewhere() {
    let project = Project::with_spec(EXAMPLE);
    offline(&project, "spec.md").ok();
    project.run(&["decide", "spec.md", "1", "--dismiss"]).ok();
    project.write("out/.keep", "");
    project.run(&["cookoff", "spec.md", "--offline", "-o", "out/g.md"]).ok();
    project.run(&["decide", "spec.md", "2", "--dismiss"]).ok();
    assert_eq!(project.read("out/g.md").matches("[DECIDED]").count(), 2);
    project.run(&["check", "--offline", "out/g.md"]).ok();
    project.commit("Decide");
    project.cloned("Bo").run(&["decide", "out/g.md", "2"]).ok().prints("DECIDED");
}

#[test]
fn nothing_else_is_overwritten_either() {
    let project = Project::with_spec(EXAMPLE);
    project.write("notes.md", "mine\n");
    project
        .run(&["cookoff", "spec.md", "--offline", "-o", "./spec.md"])
        .fails("is the spec itself");
    project
        .run(&["cookoff", "spec.md", "--offline", "-o", "notes.md"])
        .fails("not written by jeff");
    offline(&project, "spec.md").ok();
    project.write("spec.txt", SPEC);
    offline(&project, "spec.txt").fails("belongs to spec.md");
}

#[test]
fn a_linked_state_folder_is_refused() {
    let project = Project::with_spec(SPEC);
    std::os::unix::fs::symlink(project.outside.join("home"), project.path(".jeff")).unwrap();
    offline(&project, "spec.md").fails("symbolic link");
}

#[test]
fn an_empty_git_folder_is_no_checkout() {
    let project = Project::with_spec(EXAMPLE);
    std::fs::remove_dir_all(project.path(".git")).unwrap();
    std::fs::create_dir(project.outside.join(".git")).unwrap();
    project.run(&["cookoff", "spec.md", "--offline", "--to-tickets=local"]).ok();
    assert!(project.path(".jeff/tasks").exists());
}

#[test]
fn a_state_folder_that_anyone_could_have_left_marks_no_project() {
    let project = Project::with_spec(EXAMPLE);
    std::fs::remove_dir_all(project.path(".git")).unwrap();
    std::fs::create_dir(project.outside.join(".jeff")).unwrap();
    let like_tmp = std::os::unix::fs::PermissionsExt::from_mode(0o1777);
    std::fs::set_permissions(&project.outside, like_tmp).unwrap();
    project.run(&["cookoff", "spec.md", "--offline", "--to-tickets=local"]).ok();
    assert!(project.path(".jeff/tasks").exists());
    assert!(!project.outside.join(".jeff/tasks").exists());
}

#[test]
fn a_cookoff_is_found_from_any_folder() {
    let project = Project::new();
    project.write("docs/spec.md", EXAMPLE);
    offline(&project, "docs/spec.md").ok();
    let mut from_docs = project.command(&["decide", "spec.md", "1", "--dismiss"]);
    Ran::from(from_docs.current_dir(project.path("docs")).output().unwrap()).ok();
    project.run(&["decide", "docs/spec.grilled.md", "1"]).ok().prints("DECIDED");
}
