//! What a ticket's title, What and Done When say, through the binary.

use serde_json::{Value, json};

use crate::support::script::{Script, Topic, overruling, says, ticket};
use crate::support::{Project, id};

const EXPORT: [&str; 4] = ["cookoff", "parallel", "spec.md", "--to-tickets"];

fn each(result: &Value, key: &str) -> Vec<String> {
    let tickets = result["tickets"].as_array().unwrap();
    tickets.iter().map(|ticket| ticket[key].as_str().unwrap().to_owned()).collect()
}

fn offline(spec: &str, key: &str) -> Vec<String> {
    each(&Project::with_spec(spec).json(&["tickets", "spec.md"]), key)
}

/// The bodies of tickets that an agent has drafted, with one line each.
fn drafted(spec: &str, lines: &[usize]) -> Vec<String> {
    let project = Project::with_spec(spec);
    let one = |line| ticket(&format!("Line {line}"), json!([[line, line]]), &[], &[]);
    let tickets = lines.iter().map(one).collect();
    let _agents = Script { tickets, before: 0.0, ..Script::of([]) }.serve(&project);
    each(&project.json(&EXPORT), "body")
}

fn section<'a>(body: &'a str, title: &str) -> &'a str {
    let rest = body.split_once(&format!("## {title}\n")).map_or("", |(_, rest)| rest);
    rest.split("\n## ").next().unwrap()
}

#[test]
fn what_is_to_be_removed_reads_so_under_a_heading_or_a_label() {
    for (removed, title) in [
        ("**Remove:**\n\n- Bookings by fax.", "Remove"),
        ("Remove:\n\n- By telex.\n- Bookings by fax.", "Remove"),
        ("**Removed**\n\nBookings by fax.", "Removed"),
        ("## Old\n\n- To be removed:\n    - By telex.\n    - Bookings by fax.", "To be removed"),
        ("Features to remove:\n• By telex.\n• Bookings by fax.", "Features to remove"),
        ("**Remove:** Bookings by fax.", "Remove"),
        ("## Delete\n\n- [ ] Bookings by fax.", "Delete"),
        ("## REMOVED Requirements\n\n### Fax\n\nBookings by fax.", "REMOVED Requirements"),
    ] {
        let spec = format!("# Kennel\n\n**Keep:**\n\n- Bookings by phone.\n\n{removed}\n");
        let bodies = drafted(&spec, &[5, spec.lines().count()]);
        let body = |words| bodies.iter().find(|it| section(it, "What").contains(words)).unwrap();
        let (kept, gone) = (body("phone"), body("fax"));
        assert!(section(kept, "What").starts_with("\n**Keep:**\n\n- Bookings by phone."), "{kept}");
        let what = section(gone, "What");
        assert!(what.contains(&format!("“{title}” below is to be removed, not built")), "{gone}");
        assert_eq!(what.matches(title).count(), 2, "{gone}");
        let done = section(gone, "Done When");
        assert!(done.contains("above is gone") && !done.contains("fax"), "{gone}");
        assert!(!done.contains("is built") && !section(gone, "Context").contains("Keep"), "{gone}");
    }
}

#[test]
fn one_ticket_may_both_remove_and_build_and_a_feature_that_deletes_is_built() {
    let mixed =
        "# Kennel\n\n## REMOVED Requirements\n\nFaxes.\n\n## ADDED Requirements\n\nCards.\n";
    let body = &offline(mixed, "body")[0];
    let done = section(body, "Done When");
    assert!(done.contains("Everything else under") && done.contains("above is gone"), "{body}");

    let listed = "# Kennel\n\n## Tasks\n\n**Remove:**\n\n1. Faxes\n2. Delete the telex\n";
    assert_eq!(offline(listed, "title"), ["Remove Faxes", "Delete the telex"]);
    for feature in [
        "## Delete\n\nIt asks first.",
        "## Deleted files\n\nThey stay a week.",
        "**List:**\n\n- By name.\n\n**Remove:**\n\n- It asks first.",
        "When an account closes, these are removed:\n\n- Its files.",
    ] {
        let body = &offline(&format!("# Files\n\n{feature}\n"), "body")[0];
        assert!(!body.contains("not built"), "{body}");
    }
}

#[test]
fn a_title_has_no_number_and_no_markup_and_bullets_of_any_kind_are_work() {
    for list in [
        "## Tasks\n\n- [ ] **Step 1.** Add the vet\n- [ ] **Step 2** Add the cat",
        "## Tasks\n\n- [ ] **1.** Add the vet\n- [ ] 2) __Add the cat.__ More",
        "## Tasks\n\n- [ ] 1\\. Add the vet\n- [ ] 2\\. Add the [cat](http://x.example/a.b)",
        "## Tasks\n\n- [ ] (1) Add the vet\n- [ ] Task 2: Add the cat",
        "## 1. Add the vet {: #vet .big }\n\n## 2. Add the cat {.small}",
        "## Next steps\n\n- add the vet\n- add the cat\n\n## Why\n\nPaper is slow.",
        "Paper is slow.\nIt gets lost.\n\n**Next steps**\n\n- Add the vet\n- Add the cat\n\n## Fees\n\nLow.",
        "Paper is slow.\n\nTODO\n• Add the vet. It is\n  urgent.\n• Add the cat",
        "## TODO\n\n•\tAdd the vet\n\n•\tAdd the cat",
    ] {
        let titles = offline(&format!("# Kennel\n\n{list}\n"), "title");
        assert_eq!(titles, ["Add the vet", "Add the cat"], "{list}");
    }
    let mixed = "# K\n\n- [ ] T001 Fill __init__.py\n- [ ] T002 Go\n- [ ] **Step 5.** Add it\n- [ ] 3 retries\n";
    assert_eq!(offline(mixed, "title"), ["Fill __init__.py", "Go", "Add it", "3 retries"]);
    let design = "It works so.\n".repeat(20);
    let spec = format!("# Kennel\n\n## Runs\n\n{design}\n## Next steps\n\n- Ask Bo\n- Tell Al\n");
    assert_eq!(offline(&spec, "title"), ["Implement Kennel"]);
}

#[test]
fn typed_bullets_stay_a_ticket_each_through_an_edit() {
    let project = Project::with_spec("# Kennel\n\nTODO\n• Add the vet\n• Add the cat\n");
    let export = || project.json(&["cookoff", "spec.md", "--offline", "--to-tickets=local"]);
    export();
    project.edit("spec.md", "# Kennel\n", "# Kennel\n\nPaper is slow.\n");
    let bodies = each(&export(), "body");
    assert!(bodies.len() == 2 && !section(&bodies[1], "What").contains("vet"), "{bodies:?}");
}

#[test]
fn an_embedded_file_reaches_no_prompt_and_no_ticket_however_it_is_wrapped() {
    let wrapped = |gap: &str| format!("{}QUJDQQ==", ("QUJD".repeat(19) + gap).repeat(200));
    let spec = format!(
        "# Kennel\n\n<img src=\"data:image/png;base64,{}\" alt=\"Front\">\n\n\
         - ![Back](data:image/png;base64,\n  {})\n  Dogs stay here.\n\n\
         <image href='data:image/png;base64,{}'/>\n",
        wrapped("\n"),
        wrapped("\n  "),
        wrapped("&#10;")
    );
    let project = Project::with_spec(spec);
    let tickets = vec![ticket("All", json!([[1, 999]]), &[], &[])];
    let agents = Script { tickets, before: 0.0, ..Script::of([]) }.serve(&project);
    let bodies = each(&project.json(&EXPORT), "body");
    for text in agents.calls().iter().map(|call| &call.prompt).chain(&bodies) {
        assert!(!text.contains("QUJD") && text.contains("Front") && text.contains("Dogs stay"));
    }
}

#[test]
fn an_overruling_is_struck_across_bold_and_lines_and_a_typed_answer_is_in_done_when() {
    let spec =
        "# Kennel\n\nPhotos are **never\ndeleted** either. They are private.\n\nFees are low.\n";
    let project = Project::with_spec(spec);
    let goes = overruling(says("Photos go."), 3, "Photos are never deleted either.");
    let topics = [
        Topic::new('a', "Photos", "Are they deleted?").picked(goes, says("They stay.")),
        Topic::new('a', "Fees", "How low?").agreed("One.").on("goals", "high"),
    ];
    let _agents = Script::of(topics).serve(&project);
    let result = project.json(&EXPORT[..3]);
    let shown = || project.run(&["tickets", "spec.md", "--show", "1"]).ok();
    shown().prints("([NEEDS MAX]). That tag means open, since only the spec's owner");

    project.run(&["decide", "spec.md", &id(&result, "deleted"), "a"]).ok();
    project.run(&["decide", "spec.md", &id(&result, "How low"), "--answer", "A night is 9."]).ok();
    let body = shown()
        .prints("~~Photos are~~ **~~never~~\n~~deleted~~** ~~either.~~ **[overruled by Q")
        .out;
    assert!(section(&body, "Done When").contains("holds: A night is 9."), "{body}");
}
