//! Set-up, packages and the project's own rules, with a script for `npm`. The rig has the real ones.

use serde_json::json;

use crate::support::kitchen::{SUITE, changed};
use crate::support::{COOK, Project, Ran};

/// Its lockfile is a copy of the manifest, and each `npm ci` is counted.
fn with_npm(tasks: &[&str]) -> Project {
    let project = Project::with_tasks(tasks);
    lend(&project, &["cmp", "cp", "grep", "mkdir"]);
    let log = project.outside.join("npm.log");
    project.install(
        "npm",
        &format!(
            r#"echo "$*" >> '{}'
case $* in
*--dry-run*) cmp package.json package-lock.json ;;
"install --no-save"*) test "$npm_config_ignore_scripts" = true ;;
ci*) cmp package.json package-lock.json && mkdir node_modules && echo good > node_modules/lib && sh prepare.sh ;;
*--offline*) sh prepare.sh ;;
*) cp package.json package-lock.json ;;
esac"#,
            log.display()
        ),
    );
    project.write("package.json", "{\n  \"name\": \"app\"\n}\n");
    project.write("package-lock.json", project.read("package.json"));
    project.write("prepare.sh", "");
    project
        .write("base_test.sh", "grep -q good node_modules/lib && echo used > node_modules/lib\n");
    project.commit("use npm");
    project
}

fn lend(project: &Project, tools: &[&str]) {
    for tool in tools {
        let link = project.outside.join("bin").join(tool);
        let _ = std::os::unix::fs::symlink(which::which(tool).unwrap(), link);
    }
}

fn runs(project: &Project, start: &str) -> usize {
    project.read("../npm.log").lines().filter(|line| line.starts_with(start)).count()
}

#[test]
fn set_up_runs_once_and_nothing_written_into_it_reaches_the_gate() {
    let project = with_npm(&["fig", "yam"]);
    let _agents = project.staff(|call, _| {
        (call.role() == "implement")
            .then(|| changed(call, "echo bad > node_modules/lib", json!({})))
    });
    project.build(&["1"]).ok().notes("Set-up is `npm ci").prints("Landed:");
    project.build(&["2"]).ok().prints("Landed:");
    assert_eq!(runs(&project, "ci"), 1);
    assert!(!project.git(&["ls-files"]).contains("node_modules"));
}

#[test]
fn a_builders_install_script_runs_for_the_gate_but_never_with_the_registrys_settings() {
    let project = with_npm(&["fig"]);
    project.write("package.json", r#"{"scripts": {"prepare": "sh prepare.sh"}}"#);
    project.write("package-lock.json", project.read("package.json"));
    project.write(".gitignore", "*.built\n.npmrc\n");
    let seen =
        format!("$NPM_CONFIG_TOKEN$(cat .npmrc 2>/dev/null) >> {:?}", project.path("../seen"));
    project.write("prepare.sh", format!("echo > old.built; echo user:{seen}"));
    project.commit("build at set-up");
    let script = format!(
        "echo 'echo > new.built; echo builder:{seen}' > prepare.sh; echo theirs > .npmrc
        echo 'test -e new.built -a ! -e old.built' > built_test.sh
        echo '{{\"name\": \"new\", \"scripts\": {{\"prepare\": \"sh prepare.sh\"}}}}' > package.json"
    );
    let _agents = project.staff(move |call, _| {
        (call.role() == "implement").then(|| changed(call, &script, json!({})))
    });
    let mut build = project.program(COOK, &["1", "--unsandboxed"]);
    Ran::from(build.env("NPM_CONFIG_TOKEN", "token").output().unwrap()).ok().prints("Landed:");
    let seen = project.read("../seen");
    assert!(seen.contains("user:token\n") && seen.contains("builder:\n"), "{seen}");
    assert!(!seen.contains("builder:token") && !seen.contains("theirs"), "{seen}");
}

#[test]
fn a_builder_cannot_have_set_up_fetch_from_a_new_address_or_with_new_settings() {
    let project = with_npm(&["fig"]);
    let _agents = project.staff(|call, earlier| {
        let script = match earlier {
            0 => r#"echo '{"dependencies": {"a": "https://a.test/a.tgz"}}' > package.json"#,
            1 => "git checkout main package.json; echo https://a.test >> package-lock.json; echo > .npmrc",
            _ => "",
        };
        (call.role() == "implement").then(|| changed(call, script, json!({})))
    });
    project.build(&["1"]).ok().notes("names the address a.test").prints("it changes .npmrc");
    assert!(!project.git(&["log", "-p", "-1", "jeff-task/1-add-fig"]).contains("+https"));
    assert_eq!((runs(&project, "ci"), runs(&project, "install --package")), (1, 0));
}

#[test]
fn a_manifest_edited_by_hand_lands_with_its_lockfile_and_never_without() {
    let project = with_npm(&["fig"]);
    project.write("package.json", "{\"name\": \"https://a.test\"}\n");
    project.write("package-lock.json", project.read("package.json"));
    project.commit("name a host");
    let _agents = project.staff(|call, earlier| {
        let script = match earlier {
            0 => "rm package-lock.json",
            1 => "cp package.json package-lock.json; echo '<<<<<<< HEAD' >> package.json",
            _ => r#"echo '{"name": "new"}' > package.json"#,
        };
        (call.role() == "implement").then(|| changed(call, script, json!({})))
    });
    let built = project.build(&["1"]).ok().prints("Landed:");
    built.notes("it removes package-lock.json").notes("a conflict marker is left in package.json");
    assert_eq!(project.read("package-lock.json"), "{\"name\": \"new\"}\n");
    assert_eq!((runs(&project, "ci --no"), runs(&project, "install")), (1, 2));
}

#[test]
fn two_versions_of_one_package_go_to_a_builder_and_the_lockfile_does_not() {
    let project = with_npm(&["fig", "yam"]);
    let agents = project.staff(|call, _| {
        let script =
            format!(r#"echo '{{"dependencies": {{"lib": "{}"}}}}' > package.json"#, call.task());
        (call.role() == "implement").then(|| changed(call, &script, json!({})))
    });
    project.build(&["all"]).ok();
    assert!(project.path("fig.txt").exists() && project.path("yam.txt").exists());
    assert_eq!(project.read("package-lock.json"), project.read("package.json"));
    assert!(
        agents.take().iter().any(|call| call.prompt.contains("conflicts in package.json, keeping"))
    );
}

#[test]
fn a_builder_hears_why_a_name_is_refused_and_cannot_ask_for_ever() {
    let project = with_npm(&["fig"]);
    let agents = project.staff(|call, _| {
        let asked = json!({"name": "--global", "version": null, "manifest": "package.json", "is_dev": false});
        (call.role() == "implement").then(|| changed(call, "", json!({"packages": [asked]})))
    });
    project.build(&["1"]).ok().prints("asked for packages 5 times");
    assert!(
        agents.take().last().unwrap().prompt.contains("name in its registry, and nothing more")
    );
    assert_eq!(runs(&project, "install"), 0);
}

#[test]
fn a_set_up_that_fails_stops_the_task_before_any_call_and_can_be_turned_off() {
    let project = with_npm(&["fig"]);
    project.write("package-lock.json", "stale");
    project.write("base_test.sh", "true");
    project.commit("forget the lockfile");
    let agents = project.staff(|_, _| None);
    project.build(&["1"]).prints("the set-up `npm ci");
    assert!(agents.take().is_empty());
    let config = json!({"active": true, "testCommand": SUITE, "setupCommand": ""});
    project.write(".jeff/config.json", config.to_string());
    project.build(&["1"]).ok().prints("Landed:");
}

#[test]
fn imported_rules_and_those_of_subfolders_reach_every_specialist() {
    let project = Project::with_tasks(&["fig"]);
    project.write("CLAUDE.md", "See @docs/style.md, @../private.md and `@docs/other.md`.");
    project.write("docs/style.md", "Use tabs. @./more.md");
    project.write("docs/more.md", "Be brief. @../CLAUDE.md");
    project.write("docs/other.md", "Not a rule.");
    project.write("../private.md", "Not a rule.");
    project.write("api/AGENTS.md", "Never log.");
    project.commit("add rules");
    let agents = project.staff(|_, _| None);
    project.build(&["1"]).ok();
    for call in agents.take() {
        for rule in ["Use tabs.", "Be brief.", "for the files in api/:\n\nNever log."] {
            assert_eq!(call.prompt.matches(rule).count(), 1, "{rule}");
        }
        assert!(!call.prompt.contains("Not a rule."));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn doctor_tries_what_is_committed_and_says_what_it_found() {
    let project = Project::with_tasks(&[]);
    lend(&project, &["bwrap"]);
    let config = json!({"active": true, "testCommand": "test ! -e broken", "setupCommand": "echo > lib", "lintCommand": "test -e lib"});
    project.write(".jeff/config.json", config.to_string());
    project.write("broken", "");
    let green = project.run(&["doctor"]).prints("✓ set-up").prints("✓ lint");
    green.prints("✓ baseline");
    project.commit("break it");
    project.run(&["doctor"]).prints("is red:").prints("--test-command");
    assert!(!project.path("lib").exists());
    assert_eq!(project.git(&["worktree", "list"]).lines().count(), 1);
}
