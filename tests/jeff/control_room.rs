//! The real binary on a pseudo-terminal.

use rustix::process::Signal;

use crate::support::agents::{Act, Agents, Job};
use crate::support::script::{SPEC, Script, Topic, says};
use crate::support::{EXAMPLE, JEFF, Project, Ran, decision, id, is_running, signal, wait_for};

const RELAY: [&str; 3] = ["cookoff", "relay", "spec.md"];
const PARALLEL: [&str; 3] = ["cookoff", "parallel", "spec.md"];

/// Agents of whom A waits for the file `go` before it picks. One card is open before that.
fn stalling(project: &Project) -> Agents {
    let script = Script::usual();
    Agents::serve(project, move |call| match call.job {
        Job::Pick if call.seat == 'a' => Act::wait_for("go").then(script.act(call)),
        _ => script.act(call),
    })
}

#[test]
fn bare_jeff_opens_the_start_screen_on_a_terminal_and_shows_help_elsewhere() {
    let project = Project::with_spec(SPEC);
    project.run(&[]).exits(2).notes("First steps:");
    project.screen(&[]).shows("spec.md").press("q").exits(0);
}

#[test]
fn keys_give_the_same_grilled_file_as_jeff_decide() {
    let [by_key, by_command] = [(); 2].map(|()| Project::with_spec(SPEC));
    let _agents = [&by_key, &by_command].map(|project| Script::usual().serve(project));

    let mut screen = by_key.screen(&RELAY);
    screen
        .shows("· finished")
        .read_card()
        .shows("Which of two edits survives?")
        .press("b")
        .shows("option b");
    screen
        .press("u")
        .shows("Undone")
        .press("a")
        .shows("1 of 2")
        .press("s")
        .shows("Only the owner can say");
    screen
        .press("e")
        .shows("Your answer")
        .press("Keep it a qé week\r")
        .shows("1 of 1")
        .press("x")
        .shows("What the agents settled");
    wait_for("the typed answer's check", || by_key.read("spec.grilled.md").contains("\"review\""));
    screen
        .press("2/larger\r")
        .shows("AGREED · medium")
        .press("o")
        .shows("is open again")
        .press("Dq");
    screen.exits(0).shows("Ambiguity Report:").shows("1 card still open");

    let result = by_command.json(&RELAY);
    let moves: [(&str, &[&str]); 4] = [
        ("two edits", &["a"]),
        ("bin", &["--answer", "Keep it a qé week"]),
        ("link", &["--dismiss"]),
        ("larger", &["--reopen"]),
    ];
    for (words, how) in moves {
        by_command.run(&[&["decide", "spec.md", &id(&result, words)], how].concat()).ok();
    }
    by_command.json(&RELAY);
    let [by_key, by_command] =
        [by_key, by_command].map(|it| crate::support::visible(&it.read("spec.grilled.md")));
    assert_eq!(by_key, by_command);
}

#[test]
fn a_card_is_settled_while_the_grill_runs_and_enough_and_resume_lose_nothing() {
    let project = Project::with_spec(SPEC);
    let agents = stalling(&project);
    let mut screen = project.screen(&PARALLEL);
    screen.shows("picking on its own").shows("1 of 1").settle("a", "On the grill.");
    wait_for("both picks", || agents.calls().len() == 4);
    screen.press("!").shows("R resumes");
    wait_for("the agents to end", || agents.calls().iter().all(|call| !is_running(call.pid)));

    project.write("go", "");
    screen.press("R").shows("· finished").press("q").exits(0);
    assert_eq!(agents.calls().len(), 5);
    assert_eq!(decision(&project.json(&["decide", "spec.md"]), "two edits")["tag"], "DECIDED");
}

#[test]
fn a_failure_shows_in_place_and_a_key_resumes() {
    let project = Project::with_spec(SPEC);
    let (script, mut may_fail) = (Script::usual(), true);
    let _agents = Agents::serve(&project, move |call| match call.job {
        Job::Ask if call.seat == 'b' && std::mem::take(&mut may_fail) => {
            Act::shell("echo 'out of gas' >&2; exit 9")
        }
        _ => script.act(call),
    });
    let mut screen = project.screen(&RELAY);
    screen
        .shows("b ended with exit status: 9: out of gas")
        .shows("R resumes")
        .press("R")
        .shows("· finished");
    assert!(!screen.text().contains("out of gas"));
    screen.press("q").exits(0);
}

#[test]
fn a_second_process_attaches_settles_and_says_enough() {
    let project = Project::with_spec(SPEC);
    let agents = stalling(&project);
    let running = project.spawn(&PARALLEL);
    wait_for("B's picks", || agents.calls().len() == 4 && project.events("replied").len() == 3);

    project.screen(&PARALLEL).shows("(attached)").press("\x03").exits(0);
    let mut screen = project.screen(&["tui"]);
    screen
        .shows("running, 1 open card")
        .press("\r")
        .shows("picking on its own (attached)")
        .press("a")
        .shows("option a");
    screen.press("!").shows("R resumes").press("q").exits(0);
    Ran::of(running).exits(130).prints("[DECIDED] [A-only] Keep both edits.");
}

#[test]
fn asking_back_goes_to_both_agents_and_the_card_stays_open() {
    let project = Project::with_spec(SPEC);
    let agents =
        Script::of([Topic::new('a', "by link", "Does it expire?").disputed()]).serve(&project);
    project.json(&RELAY);
    agents.take();

    let mut screen = project.screen(&["tui", "spec.md"]);
    screen
        .shows("Do it now.")
        .press("r")
        .shows("Ask both agents")
        .press("Links are public.\r")
        .shows("both agents agree. Enter confirms.")
        .shows("A replies: Noted.");
    let calls = agents.take();
    assert!(calls.len() == 2 && calls.iter().all(|call| call.prompt.contains("Links are public.")));
    screen.shows("· finished").read_card().press("\r").shows("Ready to serve.").press("q").exits(0);
    assert!(project.read("spec.grilled.md").contains("[DECIDED] As the owner says."));

    // On a card that is settled, it opens the card with that answer among the options.
    let mut screen = project.screen(&["tui", "spec.md"]);
    screen.press("2").shows("1 in all, 0 open").press("rWhy?\r").shows("1 in all, 1 open");
    screen
        .shows("both agents agree")
        .shows("the owner's earlier answer")
        .shows("· finished")
        .press("q")
        .exits(0);
}

#[test]
fn a_typed_answer_is_checked_in_the_background_and_a_clash_comes_up_as_a_card() {
    let project = Project::with_spec(SPEC);
    let topics = [
        Topic::new('a', "by link", "Does it expire?").disputed(),
        Topic::new('a', "plain text", "Who reads it?").agreed("Only its owner."),
    ];
    let _agents =
        Script { clashes: vec![["It is public.", "Only its owner."]], ..Script::of(topics) }
            .serve(&project);
    project.json(&RELAY);
    let mut screen = project.screen(&["tui", "spec.md"]);
    screen.shows("Do it now.").press("eIt is public.\r").shows("Clashes with Q1, “It is public.”");
    screen.shows("· finished").press("q").exits(0);
}

#[test]
fn a_signal_or_ctrl_c_restores_the_terminal_ends_the_agents_and_keeps_decisions() {
    for sent in [Some(Signal::TERM), Some(Signal::HUP), None] {
        let project = Project::with_spec(SPEC);
        let agents = stalling(&project);
        let mut screen = project.screen(&PARALLEL);
        screen.shows("picking on its own").shows("1 of 1").settle("a", "option a");
        wait_for("both picks", || agents.calls().len() == 4);
        match sent {
            Some(sent) => signal(screen.pid(), sent),
            None => _ = screen.press("q").shows("Leave?").press("n\x03"),
        }
        screen.exits(130).shows("to resume");
        assert!(agents.calls().iter().all(|call| !is_running(call.pid)));
        assert!(project.read("spec.grilled.md").contains("[DECIDED]"));
    }
}

#[test]
fn a_panic_restores_the_terminal_and_leaves_no_child() {
    const NAME: &str = "control_room::a_panic_restores_the_terminal_and_leaves_no_child";
    if std::env::var_os("IS_THE_PANICKING_COPY").is_some() {
        let _ = jeff::sys::process::block_on::<()>(async {
            let mut sleeper = jeff::sys::process::Command::new("sh");
            sleeper.args(["-c", "echo $$ > child; echo; exec sleep 600"]);
            let mut child =
                jeff::sys::process::Child::run(sleeper, String::new(), std::time::Duration::MAX)
                    .unwrap();
            child.line().await.unwrap();
            // Neither is dropped, as when another thread panics.
            std::mem::forget((child, jeff::tui::terminal::Tty::take(true)?));
            panic!("on purpose");
        });
    }
    let (project, this) = (Project::new(), std::env::current_exe().unwrap());
    let mut screen = project.on_terminal(
        &[this.to_str().unwrap(), "--exact", NAME, "--nocapture"],
        &[("IS_THE_PANICKING_COPY", "1")],
    );
    screen.exits(101).shows("on purpose").shows("This is a bug in jeff");
    wait_for("the child to end", || !is_running(project.read("child").trim().parse().unwrap()));
}

#[test]
fn control_bytes_never_reach_a_small_terminal() {
    let noisy = "\u{1b}]0;pwned\u{7}\u{1b}✓ 日本語 👩‍👩‍👧 \u{9b}31m";
    let project = Project::with_spec(format!("odd {noisy}\n\n{SPEC}"));
    let _agents = Script::of([Topic::new('a', "odd", noisy).picked(says(noisy), says("No."))])
        .serve(&project);
    let mut screen = project.screen(&RELAY);
    screen
        .shows("· finished")
        .resize(40, 10)
        .press("2")
        .shows("1 in all")
        .press("3")
        .shows("line 1 of")
        .resize(5, 2)
        .press("q")
        .exits(0);
    assert!(
        !screen.raw().contains("\u{1b}]0;")
            && !screen.raw().contains(['\u{9b}', '\u{7}'])
            && screen.raw().contains('語')
    );
}

#[test]
fn a_paste_is_one_edit_that_never_submits_and_the_editor_takes_over() {
    let project = Project::with_spec(EXAMPLE);
    project.install("my editor", r#"read -r typed; echo " $1 $typed" >> "$2""#);
    let mut screen = project
        .on_terminal(&[JEFF, "cookoff", "spec.md", "--offline"], &[("EDITOR", "'my editor' -w")]);
    screen
        .shows("1 of 3")
        .press("e")
        .shows("Your answer")
        .press("\x1b[200~Fifty\rq GB\x1b[201~")
        .shows("q GB")
        .press("\x07");
    wait_for("the editor", || screen.is_restored());
    screen
        .press("at most\n")
        .shows("q GB -w at most")
        .press("\r")
        .shows("1 of 2")
        .press("y")
        .shows("copied.md")
        .press("q")
        .exits(0);
    assert!(project.read("spec.grilled.md").contains("[DECIDED] Fifty q GB -w at most"));
    assert!(screen.raw().contains("\x1b]52;c;"));
}

#[test]
fn ctrl_z_gives_the_terminal_back_and_fg_repaints() {
    let project = Project::with_spec(EXAMPLE);
    let script = format!("set -m; {JEFF} cookoff spec.md --offline; echo suspended; read -r _; fg");
    let mut screen = project.on_terminal(&["/bin/sh", "-c", &script], &[]);
    screen.shows("1 of 3").press("\x1a").shows("suspended");
    assert!(screen.is_restored());
    screen.press("\n").shows("1 of 3").press("xq").exits(0);
}

#[test]
fn an_edit_to_the_spec_is_noticed_and_a_key_examines_it() {
    let project = Project::with_spec(EXAMPLE);
    let mut screen = project.screen(&["cookoff", "spec.md", "--offline"]);
    screen.shows("1 of 3");
    project.edit("spec.md", "TBD", "50 GB");
    screen.shows("The spec has been edited").press("R").shows("1 of 2").press("q").exits(0);
}

#[test]
fn a_cookoff_with_no_call_to_make_is_left_without_a_question() {
    let project = Project::with_spec(EXAMPLE);
    let mut screen = project.screen(&["cookoff", "spec.md", "--offline"]);
    // Typed ahead, so it meets the very first frame.
    screen.press("q").exits(0);
    assert!(project.read("spec.grilled.md").contains("not examined by models"));
}

#[test]
fn a_first_run_explains_what_is_missing_and_works_offline_on_a_pasted_spec() {
    let project = Project::new();
    let mut screen = project.screen(&["tui"]);
    screen
        .shows("claude is missing")
        .shows("codex is missing")
        .shows("Offline mode is on")
        .shows("There is no spec");
    screen
        .press("\x1b[200~# Limits\r\rThe limit is TBD.\x1b[201~")
        .shows("A new spec")
        .press("\r")
        .shows("1 of 2");
    screen.press("\x1b").shows(".jeff/specs/limits-").shows("2 open cards").press("q").exits(0);
}

#[test]
fn the_demo_is_labelled_playable_and_leaves_nothing_behind() {
    let project = Project::new();
    std::fs::create_dir(project.outside.join("tmp")).unwrap();
    let mut screen = project
        .on_terminal(&[JEFF, "demo"], &[("TMPDIR", project.outside.join("tmp").to_str().unwrap())]);
    screen
        .shows("DEMO: a scripted replay")
        .shows("reading src/queue.ts")
        .shows("Only admins may download")
        .shows("· finished");
    assert!(!screen.raw().contains("{\""));
    screen
        .read_card()
        .shows("1 of 5")
        .press("C")
        .shows("SIGNED_URL_SECONDS")
        .press("qaaaaa")
        .shows("passes `jeff check`")
        .press("q")
        .exits(0);
    assert_eq!(std::fs::read_dir(&project.root).unwrap().count(), 1);
    assert_eq!(std::fs::read_dir(project.outside.join("tmp")).unwrap().count(), 0);
    project.run(&["demo"]).ok().notes("scripted replay").prints("CONFLICT");
}

#[test]
fn tickets_are_amended_exported_on_a_yes_and_a_later_change_is_pointed_out() {
    let project = Project::with_spec(EXAMPLE);
    let mut screen = project.screen(&["cookoff", "spec.md", "--offline", "--to-tickets"]);
    screen
        .shows("touches tickets 2, 7")
        .press("4pe")
        .shows("╭ Title")
        .press("\x15Create the table\r")
        .shows("Med  Create the table");
    screen
        .press("jjjjjx")
        .shows("dropped")
        .press("X")
        .shows("6 tickets go to the local ledger")
        .press("n?")
        .shows("╭ Keys")
        .press("?");
    assert!(!project.path(".jeff/tasks").exists());
    screen.press("X").shows("Export?").press("y").shows("6 tickets created in the local ledger");
    assert!(project.cook(&["ls"]).out.starts_with("1\tpending\tcapture\tp2\tCreate the table\n"));

    screen.press("1e50 GB.\r").shows("This changes exported ticket 2").press("4").shows("changed");
    screen
        .press("X")
        .shows("Export?")
        .press("y")
        .shows("2 rewritten")
        .press("q")
        .exits(0)
        .shows("rewritten)");
}

#[test]
fn an_idle_screen_writes_nothing() {
    let project = Project::with_spec(EXAMPLE);
    project.run(&["cookoff", "spec.md", "--offline"]).ok();
    let mut screen = project.screen(&["tui", "spec.md"]);
    let written = screen.shows("1 of 3").read_card().raw().len();
    assert_eq!(screen.read_card().read_card().raw().len(), written);
}

#[test]
fn colour_follows_the_flag_then_no_color_and_a_theme_of_ones_own_is_a_patch() {
    let project = Project::with_spec(EXAMPLE);
    project.write("../home/.config/jeff/themes/mine.toml", "accent = 'bold #ff0000'");
    let drawn = |flags: &[&str], variables: &[(&str, &str)]| {
        let mut screen = project.on_terminal(
            &[&[JEFF, "cookoff", "spec.md", "--offline", "--theme", "mine"], flags].concat(),
            variables,
        );
        screen.shows("1 of 3").press("q").exits(0).raw()
    };
    assert!(drawn(&[], &[("COLORTERM", "truecolor")]).contains("38;2;255;0;0"));
    assert!(!drawn(&[], &[("NO_COLOR", "1")]).contains("38;5;"));
    assert!(drawn(&["--color", "always"], &[("NO_COLOR", "1")]).contains("38;5;196"));

    project.write("../home/.config/jeff/themes/mine.toml", "accent = 'blod'");
    project.screen(&["tui"]).exits(1).shows("`blod` is not a colour");
}

#[test]
fn without_a_usable_terminal_the_output_is_plain() {
    let project = Project::with_spec(EXAMPLE);
    let mut dumb =
        project.on_terminal(&[JEFF, "cookoff", "spec.md", "--offline"], &[("TERM", "dumb")]);
    assert!(!dumb.exits(0).raw().contains('\x1b'));
    assert!(
        !project
            .screen(&["cookoff", "spec.md", "--offline", "--no-tui"])
            .exits(0)
            .raw()
            .contains('\x1b')
    );
    project.run(&["tui"]).exits(2).notes("needs a terminal");
}
