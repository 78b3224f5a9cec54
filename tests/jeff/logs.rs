//! The log: what it holds, what it must not, and who is told of it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use crate::support::agents::{Act, Agents};
use crate::support::script::{SPEC, Script};
use crate::support::{EXAMPLE, Project, Ran};

const COOKOFF: [&str; 3] = ["cookoff", "parallel", "spec.md"];

fn folder(project: &Project) -> PathBuf {
    let state =
        if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/state" };
    project.outside.join("home").join(state).join("jeff/logs")
}

/// The log that `text` names.
#[track_caller]
fn named_in(text: &str) -> PathBuf {
    text.split_once("The log is ").expect(text).1.lines().next().unwrap().into()
}

#[test]
fn a_failed_call_leaves_a_private_log_with_no_key_in_it() {
    let project = Project::with_spec(SPEC);
    let _agents = Agents::serve(&project, |_| {
        Act::shell(r#"echo "out $SHOP_TOKEN"; echo "err sk-ant-$SHAPED" >&2; exit 3"#)
    });
    let mut command = project.command(&COOKOFF);
    command.env("SHOP_TOKEN", "plain-words").env("SHAPED", "a1b2".repeat(6));
    let path = named_in(&Ran::from(command.output().unwrap()).exits(1).err);

    assert_eq!(path.parent().unwrap(), folder(&project));
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let log = fs::read_to_string(path).unwrap();
    for words in ["bin/agent ", "> out [masked]", "err [masked]", "ended with exit status: 3"] {
        assert!(log.contains(words), "no {words:?} in {log}");
    }
    assert!(!log.contains("plain-words") && !log.contains("a1b2"), "{log}");
}

#[test]
fn queries_and_their_errors_leave_no_log() {
    let project = Project::with_tasks(&["fig"]);
    project.write("spec.md", EXAMPLE);
    project.run(&["cookoff", "spec.md", "--offline"]).ok();
    project.run(&["check", "spec.md"]).exits(1);
    project.cook(&["ls"]).ok();
    project.cook(&["validate"]).ok();
    assert!(!project.cook(&["show", "9"]).exits(1).err.contains("The log is"));
    assert!(!folder(&project).exists());
    project.run(&["doctor"]).prints(folder(&project).to_str().unwrap());
}

#[test]
fn lines_that_are_not_json_are_logged_and_counted() {
    let scripts = [
        ("claude", r#"case "$*" in *"auth status"*) echo '{"loggedIn":true}'; exit;; esac"#),
        ("codex", ""),
        ("pi", ""),
    ];
    for (agent, script) in scripts {
        let project = Project::with_spec(SPEC);
        project.install(agent, &format!("{script}\necho 'Update me'; echo '{{half'"));
        let ran = project.run(&["cookoff", "spec.md", "--agents", &format!("{agent},{agent}")]);
        let ran = ran.fails(&format!("{agent} printed 2 lines that could not be read, and ended"));
        let log = fs::read_to_string(named_in(&ran.err)).unwrap();
        assert!(log.contains("> Update me") && log.contains("could not be read: "), "{log}");
    }
}

#[test]
fn verbose_shows_the_log_on_stderr_but_not_over_the_screen() {
    let project = Project::with_spec(SPEC);
    let _agents = Script::usual().serve(&project);
    let mut screen = project.screen(&["cookoff", "spec.md", "--verbose"]);
    screen.shows("· finished");
    assert!(!screen.text().contains("INFO"), "{}", screen.text());
    screen.press("q").exits(0);

    let again = [&COOKOFF[..], &["--fresh", "--json", "--verbose"]].concat();
    project.run(&again).ok().notes("ended with exit status: 0").json();

    let project = Project::with_tasks(&["fig"]);
    project.run(&["--verbose", "cook", "verify"]).ok().notes("sh -c for test in");
    let ran = project.cook(&["verify", "--verbose"]).ok().notes("sh -c for test in");
    assert!(ran.err.contains(": git "), "{}", ran.err);
}

#[test]
fn a_run_goes_on_where_no_log_can_be_written() {
    let project = Project::with_spec(SPEC);
    let _agents = Script::usual().serve(&project);
    project.write(folder(&project).to_str().unwrap(), "a file in its place");
    assert_eq!(project.json(&COOKOFF)["finished"], true);
}

#[test]
fn a_panic_under_the_screen_is_reported_after_it_and_names_the_log() {
    const NAME: &str = "logs::a_panic_under_the_screen_is_reported_after_it_and_names_the_log";
    if std::env::var_os("IS_THE_PANICKING_COPY").is_some() {
        jeff::sys::crash::report_panics();
        jeff::sys::log::start(false);
        let _screen = jeff::tui::terminal::Tty::take(true);
        panic!("on purpose");
    }
    let (project, this) = (Project::new(), std::env::current_exe().unwrap());
    let mut screen = project.on_terminal(
        &[this.to_str().unwrap(), "--exact", NAME, "--nocapture"],
        &[("IS_THE_PANICKING_COPY", "1")],
    );
    screen.exits(101).shows("Message:  on purpose").shows("The log is /");
    let log = folder(&project).read_dir().unwrap().next().unwrap().unwrap().path();
    assert!(fs::read_to_string(log).unwrap().contains("on purpose"));
}
