//! `jeff share` and `jeff decide --from`.

use jeff::cookoff::sheet::{self, Outcome};
use jeff::cookoff::store::CookoffHandle;
use jeff::cookoff::{Ruling, record::Event, rules::Assessment};
use proptest::prelude::*;
use pulldown_cmark::{Event as Markdown, Tag, TagEnd};
use serde_json::Value;

use crate::support::script::{SPEC, Script, Topic, says};
use crate::support::{Project, Ran, decision, id, seeded};

const BOTH: &str = "Keep both edits.";
const LATER: &str = "The later edit survives.";

fn examined_by(script: Script) -> (Project, Value, String) {
    let project = Project::with_spec(SPEC);
    let _agents = script.serve(&project);
    let result = project.json(&["cookoff", "parallel", "spec.md"]);
    let sheet = project.run(&["share", "spec.md"]).ok().out;
    (project, result, sheet)
}

fn examined() -> (Project, Value, String) {
    examined_by(Script::usual())
}

/// Ticks the last box before `words`.
fn tick(sheet: &str, words: &str) -> String {
    let place = sheet[..sheet.find(&format!("** {words}")).unwrap()].rfind("[ ]").unwrap();
    format!("{}[x]{}", &sheet[..place], &sheet[place + 3..])
}

fn write(sheet: &str, question: &str, answer: &str) -> String {
    let (before, after) = sheet.split_at(sheet.find(question).unwrap());
    before.to_owned() + &after.replacen("own answer:", &format!("own answer: {answer}"), 1)
}

fn outcomes(project: &Project, sheet: &str, code: i32) -> Vec<String> {
    let arguments = ["decide", "spec.md", "--from", "-", "--json"];
    let result = project.run_with_input(&arguments, sheet).exits(code).json();
    let each = result["sheet"].as_array().unwrap().iter();
    each.map(|card| card["outcome"].as_str().unwrap().into()).collect()
}

fn quoted(text: &str) -> String {
    text.lines().map(|line| format!("> {line}\n")).collect()
}

fn wrapped(text: &str, width: usize) -> String {
    let options = textwrap::Options::new(width).break_words(false);
    text.split("\n\n")
        .map(|part| textwrap::fill(&part.replace('\n', " "), &options) + "\n\n")
        .collect()
}

/// The words of the page, with `ticked` where a box is ticked and nothing where it is not.
fn rendered(text: &str, ticked: &str) -> String {
    let each = jeff::spec::markdown::parser(text).map(|event| match event {
        Markdown::Text(words) | Markdown::Code(words) => words.to_string(),
        Markdown::TaskListMarker(true) => ticked.into(),
        Markdown::SoftBreak => " ".into(),
        Markdown::Start(Tag::Item) | Markdown::End(TagEnd::Paragraph | TagEnd::Heading(_)) => {
            "\n".into()
        }
        _ => String::new(),
    });
    each.collect()
}

fn mailed(reply: &str, original: &str) -> String {
    format!(
        "Hi Sam,\n\nSee below.\n\n{reply}\nThanks,\nPat\n-- \nx\n\nOn Monday, Sam wrote:\n{}",
        quoted(original)
    )
}

fn journeys(reply: &str, original: &str) -> Vec<String> {
    let marks = ["[X]", "[ x]", "[x ]", "[✓]", "☑", "☑️", "[ ] x", "✅", "\\[x\\]", "x", "x [ ]"];
    let mut all = Vec::from(marks.map(|mark| reply.replace("\n- [x]", &format!("\n- {mark}"))));
    all.extend([
        reply.into(),
        quoted(&reply.replace("\n- [x]", "\nX - [ ]")),
        quoted(&quoted(reply)),
        wrapped(reply, 30),
        quoted(&wrapped(reply, 17)),
        wrapped(&quoted(reply), 72),
        reply.replace('\'', "’").replace(' ', "\u{a0}").replace('\n', "\r\n"),
        reply.replace(['“', '”'], "\"").replace("...", "…").replace("--", "—"),
        rendered(reply, "x "),
        rendered(reply, "☒ ").replace("\nIts price", "\no\tIts price"),
        mailed(&rendered(reply, "[x] "), original),
        mailed(reply, original),
    ]);
    all
}

#[test]
fn the_sheet_explains_itself_and_nothing_is_written() {
    let (project, _, sheet) = examined();
    // Ids follow whichever asker is faster.
    insta::assert_snapshot!(regex::Regex::new(r"Q\d").unwrap().replace_all(&sheet, "Q…"));
    project.commit("Examine the spec");
    let journal = std::fs::read(project.journal()).unwrap();
    assert_eq!(project.json(&["share", "spec.md"])["markdown"], sheet);
    assert_eq!(project.git(&["status", "--porcelain"]).trim(), "");
    assert_eq!(std::fs::read(project.journal()).unwrap(), journal);
    project.edit("spec.md", "1 MB", "2 MB");
    project.run(&["share", "spec.md"]).ok().prints("has been edited since");
}

#[test]
fn a_sheet_reads_alike_however_it_travelled_and_twice_changes_nothing() {
    let (project, _, sheet) = examined();
    let reply = write(&tick(&sheet, LATER), "Does a link", "After > 7 days, if it's unused.");
    assert_eq!(outcomes(&project, &reply, 0), ["taken", "taken", "blank"]);
    let (grilled, journal) =
        (project.read("spec.grilled.md"), std::fs::read(project.journal()).unwrap());
    let result = project.json(&["decide", "spec.md"]);
    assert_eq!(decision(&result, "two edits")["answer"]["decision"], LATER);
    assert_eq!(decision(&result, "link")["answer"]["decision"], "After > 7 days, if it's unused.");

    for text in journeys(&reply, &sheet) {
        assert_eq!(outcomes(&project, &text, 0), ["already", "already", "blank"], "{text}");
    }
    let utf_16 = "\u{feff}".encode_utf16().chain(reply.encode_utf16()).flat_map(u16::to_le_bytes);
    project.write("reply.txt", utf_16.collect::<Vec<_>>());
    project.run(&["decide", "spec.md", "--from", "reply.txt"]).ok().prints("already settled");
    assert_eq!(project.read("spec.grilled.md"), grilled);
    assert_eq!(std::fs::read(project.journal()).unwrap(), journal);
}

#[test]
fn a_doubtful_card_is_named_and_the_rest_is_taken() {
    let (project, _, sheet) = examined();
    let (once, sound) = (tick(&sheet, BOTH), tick(&sheet, "For 30 days."));
    let first = |text: &str| outcomes(&project, text, 1).swap_remove(0);
    assert_eq!(first(&sheet), "blank");
    assert_eq!(first(&tick(&once, LATER)), "several_answers");
    assert_eq!(first(&mailed(&once, &tick(&sheet, LATER))), "several_answers");
    assert_eq!(first(&write(&once, "two edits", "Only for admins.")), "several_answers");
    assert_eq!(first(&once.replace("reviewer A.", "reviewer A.\nBut not yet")), "stray_words");
    assert_eq!(first(&rendered(&sheet, "").replace("reviewer A.", "reviewer A. ☑")), "stray_words");
    assert_eq!(first(&once.replace("[x]", "[?]")), "stray_words");
    assert_eq!(first(&once.replace("two edits", "three edits")), "question_changed");
    assert_eq!(first(&once.replace(LATER, "Ask.")), "options_changed");
    assert_eq!(first(&sheet.replace(LATER, &format!("{LATER} <- this"))), "options_changed");
    assert_eq!(
        first(&once.replace("\n  - Picked", "\nOnly for admins\n  - Picked")),
        "options_changed"
    );
    assert_eq!(first(&once.replace("spec.md", "old/spec.md")), "other_spec");
    assert_eq!(first(&once.replace("Question Q", "Question Q9")), "gone");
    let unended = write(&sheet, "two edits", "Neither.");
    assert_eq!(first(&mailed(&unended[..unended.find("\n(Q").unwrap()], "")), "cut_short");

    let reply = tick(&tick(&sound, BOTH), LATER);
    assert_eq!(outcomes(&project, &reply, 3), ["several_answers", "blank", "taken"]);
    project.run_with_input(&["decide", "spec.md", "--from", "-"], "b, please").fails("no question");
    project.run(&["decide", "spec.md", "--from", "lost.txt"]).fails("lost.txt");
    project.run(&["decide", "spec.md", "--from", "-", "--defaults"]).exits(2);
}

#[test]
fn an_option_is_known_by_its_words_and_not_its_key() {
    let (project, _, sheet) = examined();
    let swapped = sheet
        .replace("Option a", "Option _")
        .replace("Option b", "Option a")
        .replace("Option _", "Option b");
    let reply = write(&tick(&swapped, BOTH), "Does a link", "a, but log it");
    assert_eq!(outcomes(&project, &reply, 3), ["taken", "options_changed", "blank"]);
    assert_eq!(
        outcomes(&project, &write(&sheet, "Does a link", "Option a: but log it"), 0)[1],
        "taken"
    );
    let result = project.json(&["decide", "spec.md"]);
    assert_eq!(decision(&result, "two edits")["answer"]["decision"], BOTH);
    assert_eq!(decision(&result, "link")["answer"]["decision"], "Do it now, but log it");
}

#[test]
fn a_ruling_made_meanwhile_stays() {
    let (project, result, sheet) = examined();
    let (card, reply) = (id(&result, "two edits"), tick(&sheet, LATER));
    project.run(&["decide", "spec.md", &card, "a"]).ok();
    let taken = project.run_with_input(&["decide", "spec.md", "--from", "-"], &reply);
    taken.exits(1).prints("settled meanwhile, and stays as “Keep both edits.”").prints(LATER);
    project.run(&["decide", "spec.md", &card, "--reopen"]).ok();
    assert_eq!(outcomes(&project, &reply, 1)[0], "opened_again");
    let fresh = tick(&project.run(&["share", "spec.md"]).ok().out, LATER);
    assert_eq!(outcomes(&project, &fresh, 0)[0], "taken");
}

#[test]
fn of_two_sheets_taken_at_once_only_one_settles_a_card() {
    let (project, _, sheet) = examined();
    let running = [BOTH, LATER].map(|words| {
        project.write(words, tick(&sheet, words));
        project.spawn(&["decide", "spec.md", "--from", words])
    });
    let mut codes = running.map(|child| Ran::of(child).code);
    codes.sort_unstable();
    assert_eq!(codes, [Some(0), Some(1)]);
}

#[test]
fn answers_that_clash_are_not_forced_through_by_a_second_taking() {
    let (project, _, sheet) =
        examined_by(Script { clashes: vec![[LATER, "Do it now."]], ..Script::usual() });
    let reply = tick(&tick(&sheet, LATER), "Do it now.");
    project
        .run_with_input(&["decide", "spec.md", "--from", "-"], &reply)
        .ok()
        .prints("is open again");
    let grilled = project.read("spec.grilled.md");
    assert_eq!(outcomes(&project, &reply, 3), ["opened_again", "already", "blank"]);
    assert_eq!(project.read("spec.grilled.md"), grilled);
}

#[test]
fn a_copied_card_comes_back_also_where_it_was_settled() {
    let (project, result, _) = examined();
    let handle = CookoffHandle::open(&project.path("spec.md")).unwrap();
    let card = handle.assessment().get(id(&result, "larger").parse().unwrap()).cloned().unwrap();
    let reply = tick(&sheet::card(handle.cookoff(), &card), "the spec is fine");
    let taken = project.run_with_input(&["decide", "spec.md", "--from", "-"], &reply);
    taken.ok().prints("This replaces “It is refused.”");
    assert_eq!(outcomes(&project, &reply, 0), ["already"]);
}

#[test]
fn a_card_with_no_options_is_answered_in_a_clone() {
    let project = Project::with_spec("# Limits\n\nA note holds TBD bytes, says @ann.\n");
    project.run(&["cookoff", "--offline", "spec.md"]).ok();
    project.commit("Examine the spec");
    std::fs::remove_dir_all(project.path(".jeff")).unwrap();
    let sheet = project.run(&["share", "spec.md"]).ok().prints("There are no options here").out;
    assert!(!sheet.contains("@ann") && !project.path(".jeff").exists());
    assert_eq!(outcomes(&project, &write(&sheet, "TBD", "A million."), 0)[0], "taken");
    assert!(project.read("spec.grilled.md").contains("A million."));
}

fn foreign_text() -> impl Strategy<Value = String> {
    const PIECES: &str = "- [x] |[x]|☑| x|Option| a|b|:|**|`|_|\\|\n| |> |Question Q1|Q1 ends here|\
        Your own answer|Picked by|reviewer A.|Its price|No decision needed|Tick one|@|team|#12|<!--|\
        &lt;|&|\u{200b}|é|-|'|...|<|## |~~|(|o";
    let pieces = prop::sample::select(PIECES.split('|').collect::<Vec<_>>());
    prop::collection::vec(pieces, 0..12).prop_map(|pieces| pieces.concat())
}

#[test]
fn foreign_text_forges_nothing_and_hides_no_tick() {
    let topic = Topic::new('a', "never get lost", "Which?").picked(says("One."), says("Two."));
    let (project, ..) = examined_by(Script::of([topic]));
    let handle = CookoffHandle::open(&project.path("spec.md")).unwrap();
    let (cookoff, plain) = (handle.cookoff(), handle.assessment());
    let notifies = regex::Regex::new(r"(?:^|[^a-zA-Z0-9])@\w").unwrap();
    proptest!(seeded(64), |(texts in prop::collection::vec(foreign_text(), 7), place in 0..3_usize)| {
        let mut card = plain.decisions[0].clone();
        card.question.text = format!("Which {}", texts[6]);
        for (n, (choice, texts)) in card.choices.iter_mut().zip(texts.chunks(2)).enumerate() {
            let answer = std::sync::Arc::make_mut(&mut choice.answer);
            (answer.decision, answer.price) = (format!("{n} {}", texts[0]), texts[1].clone());
        }
        let wanted = vec![(card.id, Ruling::Chose { answer: card.choices[place].to_answer() })];
        let assessment = Assessment { decisions: [card].into(), ..plain.clone() };
        let blank = sheet::whole(cookoff, &assessment, false);
        prop_assert!(!notifies.is_match(&rendered(&blank, "")), "{}", blank);
        prop_assert_eq!(rendered(&blank, "ticked"), rendered(&blank, ""));
        let judge = |text: &str| sheet::judge(cookoff, &assessment, &sheet::read(text)).unwrap();
        for text in journeys(&blank, &blank) {
            let found = judge(&text).findings;
            let is_blank = found.len() == 1 && matches!(found[0].outcome, Outcome::Blank { .. });
            prop_assert!(is_blank, "{:?} in {}", found, text);
        }
        let start = blank.match_indices("\n- [ ]").nth(place).unwrap().0;
        let reply = format!("{}\n- [x]{}", &blank[..start], &blank[start + 6..]);
        for text in journeys(&reply, &blank) {
            let taking = judge(&text);
            let is_taken = matches!(&taking.events[..], [Event::Ruled { rulings, .. }] if *rulings == wanted);
            prop_assert!(is_taken, "{:?} in {}", taking, text);
        }
    });
}
