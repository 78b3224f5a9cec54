//! Exports to GitHub and Dahso, against stand-ins that keep what they are sent beside the project.
//! The rig has the real `gh` and a fuller Dahso.

use serde_json::{Value, json};

use crate::support::{Project, Ran};

const SPEC: &str = "# Orchard

Ask @ann about the fruit.

## 1. Add apples

In `src/apples.rs` and `src/lib.rs`.

## 2. Add pears

In `src/pears.rs`.

## 3. Add plums

In `src/plums.rs` and `src/lib.rs`.
";

/// `store` numbers a write. The one that `../fails` names is stored, and reported as failed.
const STORE: &str = r#"store() {
    n=$(($(cat ../count 2>/dev/null || echo 0) + 1)); echo $n > ../count
    trap '[ "$(cat ../fails 2>/dev/null)" != $n ] || { echo "it timed out" >&2; exit 1; }' EXIT
}"#;

const GH: &str = r#"[ "$1" != auth ] || { [ "$4" = git.acme.example ]; exit; }
host=$3; shift 3
case "$*" in
    repos/*) printf '{"full_name": "%s", "private": false}' "${1#repos/}";;
    '--paginate repos/acme/shop/issues?'*) cat ../issues;;
    '-i -X POST repos/acme/shop/issues --input -')
        store; issue=$(cat); echo "$host" > ../host
        printf '{"id":10%s,"number":%s,%s\n' $n $n "${issue#?}" >> ../issues
        printf 'HTTP/2.0 201 Created\r\n\r\n{"id":10%s,"number":%s}' $n $n;;
    '-i -X POST repos/acme/shop/issues/'*/dependencies/*)
        printf 'HTTP/2.0 404 Not Found\r\n\r\n{}'; echo "Not Found" >&2; exit 1;;
    *) exit 64;;
esac"#;

const DAHSO: &str = r#"echo '[RowStore] loading'
case "$1 $2" in
    'db list') echo '[{"id":"projects","name":"Agent Projects"},{"id":"tickets","name":"Agent Tickets"}]';;
    'db schema') printf '{"id":"%s","properties":%s}' "$3" "$(cat ../properties)";;
    query*) rows=$(cat "../$2"); printf '{"rows":[%s]}' "${rows#,}";;
    create*)
        store; echo "$*" >> ../writes
        printf ',{"id":"row%s","properties":{"Name":"%s"},"body":"%s"}' \
            $n "${4#Name=}" "$(tr -d '\n"\\')" >> "../$2"
        echo "{\"id\":\"row$n\"}";;
    update*) echo "$*" >> ../writes; echo '{}';;
    *) exit 64;;
esac"#;

fn export(project: &Project, tracker: &str) -> Ran {
    project.run(&["cookoff", "spec.md", "--offline", &format!("--to-tickets={tracker}")])
}

fn on_github(first: &str) -> Project {
    let project = Project::with_spec(SPEC);
    project.install("gh", &format!("{first}\n{STORE}\n{GH}"));
    project.git(&["remote", "add", "origin", "git@github.com:acme/shop.git"]);
    project.write("../issues", "");
    project
}

#[test]
fn tickets_go_to_origin_on_its_own_host_and_never_to_a_strangers_upstream() {
    let project = on_github("");
    project.git(&["remote", "add", "upstream", "https://github.com/stranger/shop"]);
    project.git(&["remote", "set-url", "origin", "https://gitlab.example/acme/shop.git"]);
    export(&project, "github").fails("gh has no working login for gitlab.example");

    // As `gh repo clone` leaves a fork.
    project.git(&["config", "remote.upstream.gh-resolved", "base"]);
    export(&project, "github").fails("GH_REPO=github.com/stranger/shop");
    assert_eq!(project.read("../issues"), "");

    project.git(&["config", "--unset", "remote.upstream.gh-resolved"]);
    project.install("ssh", "echo hostname git.acme.example");
    project.git(&["remote", "set-url", "origin", "work:acme/shop.git"]);
    export(&project, "github")
        .ok()
        .notes("git.acme.example/acme/shop")
        .notes("did not take the dependencies of #2, #3");
    assert_eq!(project.read("../host"), "git.acme.example\n");

    project.git(&["remote", "rename", "origin", "mine"]);
    export(&project, "github").fails("several remotes");
    let mut named = project.command(&["tickets", "spec.md", "--to", "github"]);
    assert!(named.env("GH_REPO", "acme/shop").output().unwrap().status.success());
}

#[test]
fn github_gets_each_ticket_once_though_a_write_is_reported_as_failed() {
    let project = on_github("");
    project.write("../fails", "2");
    export(&project, "github").fails("it timed out").notes("acme/shop, which is PUBLIC");
    export(&project, "github").ok().prints("Created 1 ticket");
    export(&project, "github").ok().prints("Created 0 tickets");

    let issues: Vec<Value> =
        project.read("../issues").lines().map(|line| line.parse().unwrap()).collect();
    let titles: Vec<_> = issues.iter().map(|issue| &issue["title"]).collect();
    assert_eq!(titles, ["Add apples", "Add pears", "Add plums"]);
    let body = issues[2]["body"].as_str().unwrap();
    assert!(body.contains("**Linked:** #1\n") && body.contains("@<!-- -->ann"), "{body}");
    assert!(!project.path(".jeff/tasks").exists());
}

fn with_dahso() -> Project {
    let project = Project::with_spec(SPEC);
    project.install("dahso", &format!("{STORE}\n{DAHSO}"));
    let options = ["Active", "To Do", "High", "Medium", "Low"].map(|name| json!({"name": name}));
    let properties = ["Name", "Status", "Priority", "Project", "Files", "Linked", "Source"]
        .map(|name| json!({"name": name, "config": {"options": options}}));
    project.write("../properties", json!(properties).to_string());
    project.write("../projects", "");
    project.write("../tickets", "");
    project
}

#[test]
fn dahso_gets_one_project_and_each_ticket_once_though_a_write_is_reported_as_failed() {
    let project = with_dahso();
    project.write("../fails", "3");
    export(&project, "dahso").fails("it timed out");
    export(&project, "dahso").ok().prints("Created 1 ticket").prints("(row row1)");
    export(&project, "dahso").ok().prints("Created 0 tickets");

    let writes = project.read("../writes");
    assert_eq!(writes.matches("create projects --set Name=Orchard").count(), 1, "{writes}");
    assert_eq!(writes.matches("create tickets").count(), 3, "{writes}");
    assert!(writes.contains("Name=Add plums --set Status=To Do --set Project=row1"), "{writes}");
    assert!(writes.contains("update tickets row2 --set Linked=row4"), "{writes}");
}

#[test]
fn an_export_goes_where_cook_root_has_cook_look() {
    let project = Project::with_spec(SPEC);
    let elsewhere = Project::new();
    let run = |arguments: &[&str]| {
        let mut command = project.command(arguments);
        Ran::from(command.env("COOK_ROOT", &elsewhere.root).output().unwrap()).ok()
    };
    run(&["cookoff", "spec.md", "--offline", "--to-tickets=local"]);
    run(&["cook", "ls"]).prints("Add plums");
    assert!(elsewhere.path(".jeff/tasks").is_dir() && !project.path(".jeff").exists());
}

#[test]
fn a_file_of_settings_alone_is_no_leave_to_land_tickets_on_the_trunk() {
    let project = Project::with_spec(SPEC);
    project.git(&["config", "user.name", "Test"]);
    project.git(&["config", "user.email", "test@example.com"]);
    project.write(".jeff/config.json", r#"{"threshold": 0.3}"#);
    export(&project, "local").ok();
    project.cook(&["doctor"]).prints("mode: lite");
    project.commit("start");

    let _agents = project.staff(|_, _| None);
    project.cook(&["lock", "all"]).ok();
    project.build(&["1", "--test-command", "true"]).ok();
    assert!(project.landed("main").is_empty());
    let branch = project.git(&["branch", "--list", "--format=%(refname:short)", "*/orchard"]);
    assert_eq!(project.landed(&branch).len(), 1);
}

#[test]
fn leaving_during_an_export_asks_and_says_how_to_finish_it() {
    let slow = r#"[ -e ../go ] || [ "$(cat ../count 2>/dev/null)" != 1 ] || exec sleep 600"#;
    let project = on_github(slow);
    let mut screen = project.screen(&["cookoff", "spec.md", "--offline", "--to-tickets=github"]);
    screen.shows("offline").press("X").shows("3 tickets go to").press("y");
    crate::support::wait_for("the first issue", || !project.read("../issues").is_empty());
    screen.press("q").shows("The export is under way").press("y");
    screen.exits(130).shows("`jeff tickets spec.md --to github` finishes it");
    project.write("../go", "");
    project.run(&["tickets", "spec.md", "--to", "github"]).ok().prints("Created 2 tickets");
}

#[test]
fn the_commit_of_a_github_ticket_closes_its_issue() {
    let project = on_github("");
    project.git(&["config", "user.name", "Test"]);
    project.git(&["config", "user.email", "test@example.com"]);
    project.commit("start");
    project.write("../count", "40");
    for tracker in ["local", "github", "local"] {
        export(&project, tracker).ok();
    }
    let _agents = project.staff(|_, _| None);
    project.cook(&["lock", "all"]).ok();
    project.build(&["1", "--test-command", "true"]).ok();
    assert!(project.git(&["log", "-1", "--format=%b", "jeff/orchard"]).contains("Closes #41\n"));
    project.cook(&["report"]).ok().prints("\nCloses #41\n");

    // In a fork, the number alone would close a stranger's issue.
    project.git(&["remote", "add", "upstream", "https://github.com/stranger/shop"]);
    export(&project, "local").ok();
    project.build(&["2", "--test-command", "true"]).ok();
    project.cook(&["report", "2"]).ok().prints("\nCloses acme/shop#42\n");
}

#[test]
fn flags_that_dahsos_builder_would_ignore_are_refused_before_anything_is_written() {
    let project = with_dahso();
    let go = ["cookoff", "spec.md", "--offline", "--to-tickets", "--go"];
    let flagged = project.run(&[&go[..], &["--builder", "codex", "--land", "branch"]].concat());
    flagged.exits(2).notes("ignores --builder, --land").notes("--to-tickets=local");
    assert!(!project.path("../writes").exists());
    project.run(&[&go[..], &["--budget", "200k"]].concat()).ok().prints("budget does not apply");
}

#[test]
fn a_plan_in_an_issue_is_not_written_to_a_strangers_upstream() {
    let issue = r#"{"title": "T", "url": "u", "body": "- [ ] fig", "comments": []}"#;
    let project = on_github(&format!(
        r#"case "$1 $2" in 'issue view') echo '{issue}'; exit;; 'issue edit') echo "$5" > ../edited; exit;; esac"#
    ));
    project.cook(&["lite"]).ok();
    project.git(&["remote", "add", "upstream", "https://github.com/stranger/shop"]);
    project.git(&["config", "remote.upstream.gh-resolved", "base"]);
    project.cook(&["plan", "check", "#3", "fig"]).fails("GH_REPO=github.com/stranger/shop");
    assert!(!project.path("../edited").exists());
    project.cook(&["plan", "check", "https://github.com/stranger/shop/issues/3", "fig"]).ok();
    assert_eq!(project.read("../edited"), "github.com/stranger/shop\n");
}
