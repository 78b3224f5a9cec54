//! The pure half of the control room: what it draws, and that no input can break it.

#![allow(clippy::unwrap_used)]

use std::path::Path;
use std::sync::Arc;

use crossterm::event::{
    Event as Input, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use jiff::SignedDuration;
use proptest::prelude::*;
use proptest::sample::select;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::style::{Color, Modifier};

use super::messages::{Effect, UiEvent};
use super::screens::cookoff::state::CookoffScreen;
use super::screens::start::state::StartScreen;
use super::state::{Screen, State};
use super::theme::{Depth, Theme};
use super::ui::Ui;
use super::update::update;
use super::view::view;
use super::{highlight, keys};
use crate::app::discover::{Listing, Standing};
use crate::app::doctor::Check;
use crate::app::{AppCommand, AppEvent, Snapshot};
use crate::cookoff::record::{self, Call, Cookoff, Job, Journal, Stop};
use crate::cookoff::run::Draft;
use crate::cookoff::store::SpecPaths;
use crate::cookoff::{Dimension, Id, Seat};
use crate::spec::Spec;
use crate::sys::Error;
use crate::workspace::settings::Settings;

/// The demo's cookoff.
const JOURNAL: &str = include_str!("../../../tests/fixtures/journals/v2.jsonl");

/// The state just before the `nth` event of a kind, or at the end if there are fewer.
fn before(kind: &str, nth: usize) -> Cookoff {
    let at = JOURNAL
        .match_indices(&format!("\"event\":\"{kind}\""))
        .nth(nth)
        .map_or(JOURNAL.len(), |(at, _)| at);
    fold(&JOURNAL[..at])
}

fn finished() -> Cookoff {
    fold(JOURNAL)
}

fn fold(journal: &str) -> Cookoff {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("journal.jsonl"), journal).unwrap();
    Journal::open(folder.path()).unwrap().state().clone()
}

fn failed() -> Cookoff {
    let mut cookoff = before("replied", 2);
    let next_step = Some(crate::sys::Hint::retry_after(
        "The limit resets at 06:21 UTC on 1 January. Wait for that",
    ));
    let reason = Stop::Failed { cause: "codex has reached its usage limit".into(), next_step };
    cookoff.apply(cookoff.exam().unwrap().active, record::Event::Stopped { reason });
    cookoff
}

fn in_japanese() -> Cookoff {
    let translated = [
        (
            "Only admins may download, but the emailed link works without signing in.",
            "管理者だけがダウンロードできますが、メールのリンクはサインインなしで使えます。🔗",
        ),
        (
            "Only a signed-in admin can use the link; it leads to the download route",
            "サインインした管理者だけが使え、リンクはダウンロード用の経路に移動します",
        ),
        ("Only admins may call these routes.", "これらの経路を呼び出せるのは管理者だけです。"),
        ("Team data exports", "チームのデータ書き出し"),
    ];
    fold(
        &translated
            .iter()
            .fold(JOURNAL.to_owned(), |journal, (from, to)| journal.replace(from, to)),
    )
}

fn snapshot(cookoff: Cookoff, live: bool) -> Box<Snapshot> {
    let place = SpecPaths {
        others: Default::default(),
        workspace: crate::workspace::Workspace { root: "/shop".into() },
        spec: "/shop/team-exports.md".into(),
        named_grilled: None,
    };
    Box::new(Snapshot {
        paths: place,
        cookoff,
        live,
        ours: live,
        outdated: false,
        demo: false,
        recorded: usize::MAX,
    })
}

fn drafts() -> UiEvent {
    let blank = |seat, job| Draft {
        is_paused: false,
        call: Call { seat, job },
        activity: None,
        questions: vec![],
        asking: true,
        picks: 0,
    };
    UiEvent::App(AppEvent::Drafts(vec![
        Draft { asking: false, ..blank(Seat::A, Job::Ask(1)) },
        Draft {
            activity: Some("reading src/storage.ts".into()),
            questions: vec![(Some(Dimension::Goals), "Exports stay for 30 days, but a clo".into())],
            ..blank(Seat::B, Job::Ask(1))
        },
    ]))
}

fn survey() -> UiEvent {
    let entry = |(name, standing): (&str, _)| Listing::new(Path::new(""), name.into(), standing);
    let entries = [
        ("docs/team-exports.md", Standing::Running { open: 2 }),
        ("docs/同期の仕様.md", Standing::Finished { open: 0, ready: true, offline: false }),
        ("docs/billing.md", Standing::Stopped { open: 1 }),
        ("plans/search.md", Standing::Edited),
        ("plans/new idea.md", Standing::NotExamined),
    ];
    UiEvent::Listed(entries.map(entry).into())
}

fn diagnosis(ok: bool) -> UiEvent {
    let finding = |name: &str| Check {
        subject: name.into(),
        ok,
        required: true,
        detail: if ok { "1.0, on your subscription".into() } else { format!("{name} is missing") },
        fix: (!ok).then(|| format!("Install it with `npm install -g {name}`.").into()),
    };
    UiEvent::Diagnosed(["claude", "codex"].map(finding).into())
}

fn cited() -> UiEvent {
    UiEvent::Cited {
        file: "src/storage.ts".into(),
        line: 3,
        text: Arc::new(Spec::new(include_str!("../../../assets/demo/src/storage.ts"))),
    }
}

struct Harness(State);

impl Harness {
    fn new(columns: u16, rows: u16) -> Self {
        let themes = Theme::all(Path::new("/none"), Depth::Rgb).unwrap();
        let ui = Ui::new("shop".into(), &Settings::default(), themes, 0);
        let cookoff = CookoffScreen::new(*snapshot(finished(), false));
        let mut screen = Self(State::new(Screen::Cookoff(Box::new(cookoff)), ui));
        screen.0.ui.now = fold(JOURNAL).exam().unwrap().started + SignedDuration::from_secs(27);
        screen.send(UiEvent::Terminal(Input::Resize(columns, rows)));
        screen
    }

    fn start(&mut self) -> &mut Self {
        self.0.open(Screen::Start(StartScreen::default()));
        self.0.close_hidden_cookoff();
        self
    }

    fn enter(&mut self, cookoff: Cookoff, live: bool) -> &mut Self {
        self.send(UiEvent::App(AppEvent::Opened(snapshot(cookoff, live))))
    }

    fn effects(&mut self, event: UiEvent) -> Vec<Effect> {
        let now = self.0.ui.now;
        update(&mut self.0, event, now)
    }

    fn send(&mut self, event: UiEvent) -> &mut Self {
        self.effects(event);
        self
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        keys.chars().fold(self, |screen, c| screen.send(key(c)))
    }

    fn wait(&mut self, milliseconds: i64) -> &mut Self {
        self.0.ui.now += SignedDuration::from_millis(milliseconds);
        self.send(UiEvent::Tick)
    }

    fn drawn(&self) -> TestBackend {
        let mut terminal =
            Terminal::new(TestBackend::new(self.0.ui.area.width, self.0.ui.area.height)).unwrap();
        terminal.draw(|frame| view(&self.0, frame)).unwrap();
        terminal.backend().clone()
    }

    fn text(&self) -> String {
        let lines = self.drawn().to_string();
        let row = |line: &str| {
            line.split(" Hidden by").next().unwrap().trim_matches('"').trim_end().to_owned()
        };
        lines.lines().map(row).collect::<Vec<_>>().join("\n")
    }

    /// The cell where `words` start.
    fn cell(&self, words: &str) -> ratatui::buffer::Cell {
        let cells = self.drawn().buffer().content.clone();
        let spells = |run: &&[ratatui::buffer::Cell]| {
            run.iter().map(|cell| cell.symbol()).collect::<String>() == words
        };
        cells
            .windows(words.chars().count())
            .find(spells)
            .unwrap_or_else(|| panic!("no {words:?} in\n{}", self.text()))[0]
            .clone()
    }
}

fn key(c: char) -> UiEvent {
    let code = match c {
        '\r' => KeyCode::Enter,
        '\t' => KeyCode::Tab,
        '\x1b' => KeyCode::Esc,
        c => KeyCode::Char(c),
    };
    UiEvent::Terminal(Input::Key(code.into()))
}

type Scene = fn(&mut Harness) -> &mut Harness;

const SCENES: &[(&str, Scene)] = &[
    ("start", |s| s.start().send(survey()).send(diagnosis(true))),
    ("start_empty", |s| s.start().send(UiEvent::Listed(vec![])).send(diagnosis(false))),
    ("start_failed", |s| {
        s.start().send(survey()).send(UiEvent::App(AppEvent::Failed(
            Error::new("plans/new idea.md is empty").with_hint("Write the spec first."),
        )))
    }),
    ("start_paste", |s| {
        s.start()
            .send(survey())
            .send(UiEvent::Terminal(Input::Paste("# 同期\r\rNotes follow their owner.".into())))
    }),
    ("cookoff", |s| s.enter(finished(), false)),
    ("cookoff_empty", |s| s.enter(before("asked", 0), true)),
    ("cookoff_streaming", |s| s.enter(before("asked", 1), true).send(drafts())),
    ("cookoff_failed", |s| s.enter(failed(), false)),
    ("cookoff_cjk", |s| s.enter(in_japanese(), false)),
    ("cookoff_typing", |s| s.enter(finished(), false).press("eOnly 管理者")),
    ("cookoff_cleared", |s| s.enter(finished(), false).press("aaaaa")),
    ("cookoff_agreed", |s| s.enter(finished(), false).press("a")),
    ("cookoff_zoomed", |s| s.enter(finished(), false).press("\tz")),
    ("cookoff_leaving", |s| s.enter(before("asked", 1), true).press("q")),
    ("decisions", |s| s.enter(finished(), false).press("a2G")),
    ("decisions_empty", |s| s.enter(before("asked", 0), true).press("2")),
    ("decisions_failed", |s| s.enter(failed(), false).press("2")),
    ("decisions_cjk", |s| s.enter(in_japanese(), false).press("2")),
    ("spec", |s| s.enter(finished(), false).press("a3/Only admins may call\r")),
    ("spec_empty", |s| s.enter(before("asked", 0), true).press("3")),
    ("spec_failed", |s| s.enter(failed(), false).press("3")),
    ("spec_cjk", |s| s.enter(in_japanese(), false).press("Skkkkk")),
    ("tickets", |s| s.enter(finished(), false).press("a4jxj")),
    ("tickets_empty", |s| s.enter(before("asked", 0), true).press("4")),
    ("tickets_failed", |s| s.enter(failed(), false).press("4")),
    ("tickets_cjk", |s| s.enter(in_japanese(), false).press("4jjeの経路")),
    ("tickets_exporting", |s| {
        s.enter(finished(), false)
            .press("4")
            .send(UiEvent::App(AppEvent::ExportChecked("the local ledger".into())))
    }),
    ("code", |s| s.enter(finished(), false).send(cited())),
    ("help", |s| s.enter(finished(), false).press("?")),
];

#[test]
fn every_screen_at_two_sizes() {
    for (name, scene) in SCENES {
        let drawn = [(80, 24), (160, 48)]
            .map(|(columns, rows)| scene(&mut Harness::new(columns, rows)).text());
        insta::with_settings!({omit_expression => true, prepend_module_to_snapshot => false, snapshot_path => "snapshots"}, {
            insta::assert_snapshot!(*name, drawn.join("\n\n"));
        });
    }
}

#[test]
fn meaning_has_colour_and_the_default_theme_uses_no_fixed_one() {
    let mut screen = Harness::new(160, 48);
    screen.enter(finished(), false);
    assert_eq!(
        [screen.cell("≠ CONFLICT").fg, screen.cell("src/storage.ts:3").fg],
        [Color::Red, Color::Green]
    );
    assert!(screen.cell(" a    Only a signed").modifier.contains(Modifier::REVERSED));
    let is_fixed =
        |colour| matches!(colour, Color::Rgb(..) | Color::White | Color::Black | Color::Yellow);
    assert!(
        screen
            .drawn()
            .buffer()
            .content
            .iter()
            .all(|cell| !is_fixed(cell.fg) && cell.bg == Color::Reset)
    );
    assert!(
        screen
            .press("t")
            .drawn()
            .buffer()
            .content
            .iter()
            .all(|cell| matches!(cell.bg, Color::Rgb(..)))
    );
}

#[test]
fn markdown_code_matches_and_overruled_lines_are_marked() {
    let mut screen = Harness::new(160, 80);
    screen
        .enter(fold(&JOURNAL.replace("## Open questions", "```rust\\nfn main() {}\\n```")), false)
        .press("a");
    let [Effect::Highlight(text, None)] = &screen.effects(key('3'))[..] else {
        panic!("the spec is not highlighted")
    };
    highlight::all(text, None, |tokens| {
        screen.send(UiEvent::Highlighted(Arc::clone(text), Arc::new(tokens)));
    });
    screen.press("G");
    assert_eq!(
        [screen.cell("### 4. Email").fg, screen.cell("fn main").fg],
        [Color::Cyan, Color::Magenta]
    );
    let is_struck = |words| screen.cell(words).modifier.contains(Modifier::CROSSED_OUT);
    assert_eq!(["click, without", "without signing in.  overruled"].map(is_struck), [false, true]);
    assert!(screen.press("/NIGHTLY\r").text().contains("No match."));
    assert!(screen.press("/nightly\r").cell("nightly").modifier.contains(Modifier::REVERSED));
}

#[test]
fn a_key_changes_card_and_gauges_in_the_same_frame_and_undo_puts_all_back() {
    let mut screen = Harness::new(160, 48);
    let first = screen.enter(finished(), false).text();
    let second = screen.press("a").text();
    assert!(second.contains("1 of 4") && second.contains("0.50 ⚠") && !first.contains("0.50 ⚠"));
    assert_eq!(screen.press("Duu").wait(5_000).text(), first);
}

fn arrive(cookoff: Cookoff) -> UiEvent {
    UiEvent::App(AppEvent::Changed(snapshot(cookoff, true)))
}

/// The finished cookoff, before the agents were done with its gravest cards.
fn lesser_cards_only() -> Cookoff {
    let mut cookoff = finished();
    cookoff.items.retain(|_, item| item.asker == Some(Seat::B));
    cookoff
}

#[test]
fn the_gravest_card_is_on_screen_until_a_key_is_pressed() {
    let mut screen = Harness::new(160, 48);
    screen.enter(lesser_cards_only(), true).send(arrive(finished()));
    assert!(screen.text().contains("Q1 · 1 of 5"));
}

#[test]
fn a_card_that_has_just_appeared_takes_no_key_and_displaces_none() {
    let mut screen = Harness::new(160, 48);
    screen.enter(before("asked", 0), true).send(arrive(lesser_cards_only())).wait(300);
    assert!(screen.effects(key('a')).is_empty() && screen.text().contains("only just appeared"));

    let reading = screen.wait(300).0.cookoff().unwrap().selected;
    screen.send(arrive(finished()));
    let [Effect::App(AppCommand::Record(record::Event::Ruled { rulings, .. }))] =
        &screen.effects(key('a'))[..]
    else {
        panic!("the key was lost")
    };
    assert_eq!(Some(rulings[0].0), reading);
    // The next card came with that update, so a second press is too early for it.
    assert!(screen.effects(key('a')).is_empty());
}

#[test]
fn enter_confirms_only_where_both_agree_and_tab_starts_an_answer_from_any_option() {
    let mut screen = Harness::new(80, 24);
    assert!(screen.enter(finished(), false).effects(key('\r')).is_empty());
    screen.press("e\t\t\t Or not.\t\r");
    let typed = "Anyone with the link can download for 15 minutes; after that it asks for a sign-in. Or not.";
    let room = screen.0.cookoff().unwrap();
    assert_eq!(room.decision(Id(1)).unwrap().settled.as_ref().unwrap().decision.trim_end(), typed);
    assert!(screen.text().contains("enter confirm") && screen.effects(key('\r')).len() == 1);
}

#[test]
fn after_the_last_card_what_the_agents_settled_can_be_changed_with_one_key() {
    let mut screen = Harness::new(80, 24);
    assert!(screen.enter(finished(), false).press("aaaaa").effects(key('c')).is_empty());
    let text = screen.wait(600).press("jc").text();
    assert!(
        text.contains("What the agents settled") && text.contains("Exports run only at night. ✓"),
        "{text}"
    );
}

#[test]
fn no_key_settles_a_card_that_is_out_of_sight() {
    for (columns, rows, keys) in [(160, 48, "\tz"), (80, 24, "\t\t\t"), (30, 8, "")] {
        let mut screen = Harness::new(columns, rows);
        screen.enter(finished(), false).press(keys);
        assert!("abx".chars().all(|c| screen.effects(key(c)).is_empty()), "{}", screen.text());
    }
}

#[test]
fn escape_keeps_the_words_and_undo_stops_at_a_follow_up() {
    let mut screen = Harness::new(160, 48);
    assert!(
        screen
            .enter(finished(), false)
            .press("eHalf a thought\x1be")
            .text()
            .contains("Half a thought")
    );
    screen.press("\rrWhy?\r");
    assert!(screen.effects(key('u')).is_empty());
    assert!(screen.press("u").text().contains("Undone: Q1."));
}

#[test]
fn the_voice_changes_live_and_the_bell_rings_only_while_unfocused() {
    let mut screen = Harness::new(160, 48);
    let kitchen = screen.enter(finished(), false).text();
    let plain = screen.press("v").wait(5_000).text();
    assert!(kitchen.contains("Back to you, Chef.") && !plain.contains("Chef"));
    assert_eq!(kitchen.rsplit_once('\n').unwrap().0, plain.rsplit_once('\n').unwrap().0);

    for (focus, rings) in [(Input::FocusGained, 0), (Input::FocusLost, 1)] {
        screen.enter(before("asked", 0), true).send(UiEvent::Terminal(focus));
        assert_eq!(
            screen.effects(UiEvent::App(AppEvent::Changed(snapshot(finished(), false)))).len(),
            rings
        );
    }
}

fn mouse(kind: MouseEventKind, column: u16, row: u16) -> UiEvent {
    UiEvent::Terminal(Input::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE }))
}

#[test]
fn a_click_focuses_the_wheel_scrolls_and_a_resize_keeps_the_place() {
    let mut screen = Harness::new(160, 48);
    let click = MouseEventKind::Down(MouseButton::Left);
    assert!(
        screen
            .enter(finished(), false)
            .send(mouse(click, 70, 5))
            .press("z")
            .text()
            .contains("╭ B  codex on what")
    );
    let column =
        screen.text().lines().next().unwrap().split("3 Spec").next().unwrap().chars().count();
    screen.send(mouse(click, column as u16, 0)).send(mouse(MouseEventKind::ScrollDown, 9, 9));
    assert!(screen.text().contains("line 4 of"));
    assert!(screen.send(UiEvent::Terminal(Input::Resize(60, 20))).text().contains("line 4 of"));
}

#[test]
fn no_two_keys_clash_and_the_manual_lists_them_all() {
    for (_, scene) in SCENES {
        let names: Vec<_> = keys::active(scene(&mut Harness::new(80, 24)).0.scopes())
            .flat_map(|binding| binding.keys)
            .collect();
        assert_eq!(
            names.len(),
            names.iter().collect::<std::collections::HashSet<_>>().len(),
            "{names:?}"
        );
    }
    let page = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/keys.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(page, keys::reference()).unwrap();
    }
    assert_eq!(std::fs::read_to_string(page).unwrap(), keys::reference(), "run with UPDATE_DOCS=1");
}

#[derive(Debug, Clone)]
enum Gesture {
    Key(KeyCode, KeyModifiers),
    Mouse(MouseEventKind, u16, u16),
    Resize(u16, u16),
    Other(usize),
}

fn step() -> impl Strategy<Value = Gesture> {
    use KeyCode::*;
    let letters =
        select("abcdeorsxCSlhz][/nNuD!RXy12345jkgGvtmq?pd 日+-".chars().collect::<Vec<_>>())
            .prop_map(Char);
    let named = select(vec![
        Enter,
        Esc,
        Tab,
        BackTab,
        Up,
        Down,
        PageUp,
        PageDown,
        Home,
        End,
        Backspace,
        F(1),
    ]);
    let held = select(
        [vec![KeyModifiers::NONE; 8], vec![KeyModifiers::CONTROL, KeyModifiers::ALT]].concat(),
    );
    let kinds = select(vec![
        MouseEventKind::ScrollUp,
        MouseEventKind::ScrollDown,
        MouseEventKind::Down(MouseButton::Left),
    ]);
    let size = |most: u16| prop_oneof![1..most / 4, 1..most];
    prop_oneof![
        12 => (prop_oneof![2 => letters, 1 => named], held).prop_map(|(code, held)| Gesture::Key(code, held)),
        1 => (kinds, 0..170u16, 0..50u16).prop_map(|(kind, column, row)| Gesture::Mouse(kind, column, row)),
        3 => (size(180), size(56)).prop_map(|(columns, rows)| Gesture::Resize(columns, rows)),
        3 => (0..14usize).prop_map(Gesture::Other),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_keys_events_or_sizes_cause_a_panic(scene in select(SCENES), steps in prop::collection::vec(step(), 0..60)) {
        let mut screen = Harness::new(100, 30);
        scene.1(screen.start());
        for step in steps {
            screen.wait(200).send(match step {
                Gesture::Key(code, held) => UiEvent::Terminal(Input::Key(KeyEvent::new(code, held))),
                Gesture::Mouse(kind, column, row) => mouse(kind, column, row),
                Gesture::Resize(columns, rows) => UiEvent::Terminal(Input::Resize(columns, rows)),
                Gesture::Other(0) => UiEvent::Terminal(Input::Paste("\x1b✓ 日本\r\n👩‍👩‍👧\t\u{202e}".repeat(9))),
                Gesture::Other(1) => drafts(),
                Gesture::Other(2) => survey(),
                Gesture::Other(3) => cited(),
                Gesture::Other(4) => UiEvent::App(AppEvent::Failed(Error::new("\x1b[2J 失敗 ".repeat(40)))),
                Gesture::Other(5) => UiEvent::App(AppEvent::Changed(snapshot(in_japanese(), false))),
                Gesture::Other(nth) => UiEvent::App(AppEvent::Changed(snapshot(before("replied", nth - 6), nth % 2 == 0))),
            });
            let drawn = screen.drawn();
            let is_active = |c: char| c.is_control() || c == '\u{202e}';
            prop_assert!(drawn.buffer().content.iter().all(|cell| !cell.symbol().contains(is_active)));
        }
    }
}
