//! The built-in checks.

use crate::support::{EXAMPLE, Project, any_agreed, decision, decisions, id};

fn questions(spec: &str) -> Vec<String> {
    let result = Project::with_spec(spec).json(&["cookoff", "spec.md", "--offline"]);
    decisions(&result).iter().map(|d| d["question"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_example_goes_from_cards_to_a_passing_check_with_no_program_at_all() {
    let project = Project::with_spec(EXAMPLE);
    std::fs::remove_dir_all(project.outside.join("bin")).unwrap();
    project.run(&["cookoff", "spec.md", "--offline"]).ok().prints("not examined by models");
    let result = project.json(&["decide", "spec.md"]);
    assert!(!any_agreed(&result) && decisions(&result).len() == 3);
    assert!(
        decision(&result, "“Workspaces larger than TBD are refused with a link to support.”")["stakes"]
            == "high"
    );

    project
        .run(&["decide", "spec.md", &id(&result, "TBD"), "--answer", "The limit is 50 GB."])
        .ok();
    project.run(&["check", "spec.md"]).exits(1).prints("not examined by models");
    project.run(&["check", "spec.md", "--offline"]).ok();
}

#[test]
fn cards_keep_their_ids_through_edits_and_go_when_fixed() {
    let project = Project::with_spec(EXAMPLE);
    let before = project.json(&["cookoff", "spec.md", "--offline"]);
    project.edit("spec.md", "TBD", "50 GB");
    project.edit(
        "spec.md",
        "## Goals",
        "The price is [NEEDS CLARIFICATION: which plan?]\n\n## Goals",
    );
    let after = project.json(&["cookoff", "spec.md", "--offline"]);
    assert_eq!(
        (id(&after, "private projects"), id(&after, "which plan")),
        (id(&before, "private projects"), "4".into())
    );
    assert_eq!(decisions(&after).len(), 3);
}

#[test]
fn code_comments_and_settled_entries_raise_nothing() {
    let quiet = "---\nowner: TBD\n---\n# Todo list\n\nA TODO app keeps `TBD` rows.\n\n<!-- TBD -->\n\n```\n// TODO: x\n```\n\n\
        ## Open questions\n\n- [x] Which port?\n- ~~Which host?~~\n- None left.\n\n\
        ## Acceptance\n\n- It is fast: under 200 ms.\n- A fast-forward merge succeeds.\n";
    assert_eq!(questions(quiet), [""; 0]);
}

#[test]
fn any_spec_needs_acceptance_criteria_and_a_large_one_non_goals() {
    let paragraph = "The importer reads each row of the file and stores it in the table.\n\n";
    for idea in [paragraph, "メモを同期する。全端末で使える。", "```\nfn main() {}\n```\n"]
    {
        let result = Project::with_spec(idea).json(&["cookoff", "spec.md", "--offline"]);
        assert_eq!((decisions(&result).len(), result["ready"].as_bool()), (1, Some(false)));
    }
    let large = paragraph.repeat(50);
    let found = questions(&large);
    assert!(
        found.len() == 2
            && found[0].contains("no acceptance criteria")
            && found[1].contains("no non-goals")
    );
    assert!(
        questions(&format!(
            "{large}**Done when:**\n\n- 3 rows arrive.\n\n## What we're NOT doing\n\nXML.\n"
        ))
        .is_empty()
    );
}

#[test]
fn placeholders_are_found_in_tables_and_in_any_script() {
    let found = questions(
        "| Limit | Value |\n|---|---|\n| Rows | TBD |\n\n上限はTBDです。\n\n**Success criteria**\n\n- SC-01: Search feels snappy.\n",
    );
    assert_eq!(found.len(), 3, "{found:?}");
}

#[test]
fn placeholders_are_found_in_text_that_only_looks_like_code() {
    for text in [
        "<aside>\n💡 The limit is TBD.\n</aside>\n",
        "<table><tr><td>Limit</td><td>TBD</td></tr></table>\n",
        "Limits\n\n    The limit is TBD.\n",
        "Limits\n~~~~~~\n\nThe limit is TBD.\n\nOther\n~~~~~~\n",
    ] {
        let found = questions(&format!("**Done when:**\n\n- 3 rows arrive.\n\n# More\n\n{text}"));
        assert!(
            found.len() == 1 && found[0].contains("TBD") && !found[0].contains('<'),
            "{found:?}"
        );
    }
}

#[test]
fn findings_past_the_limit_become_one_card_that_counts_them() {
    let rows: String = (0..1_020).map(|row| format!("- Row {row} is TBD.\n")).collect();
    let project = Project::with_spec(format!("# Rows\n\n{rows}"));
    let result = project.json(&["cookoff", "spec.md", "--offline"]);
    assert_eq!(decisions(&result).len(), 1_001);
    assert!(result.to_string().contains("found 22 more than these 1000"));
}

#[test]
fn naming_the_acceptance_criteria_is_not_giving_them() {
    for spec in [
        "# Kennel\n\n## Acceptance criteria\n",
        "# Kennel\n\n## Acceptance criteria\n\n<!-- Fill in. -->\n\n## Notes\n\nDogs.\n",
        "An app for kennels. Acceptance criteria come later.\n",
    ] {
        assert!(questions(spec)[0].contains("no acceptance criteria"), "{spec}");
    }
    assert_eq!(questions("An app for kennels. Acceptance criteria: it books one dog.\n"), [""; 0]);
}
