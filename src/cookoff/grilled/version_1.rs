//! Reads a grilled file of version 1. Only the Chef's rulings are data in it, so the agents'
//! questions and answers are taken from its notes, as they were worded then.

use std::sync::{Arc, LazyLock};

use jiff::Timestamp;
use regex::Regex;

use super::Stamp;
use super::entry::{RecordEntry, RulingEntry};
use super::recording;
use crate::agent::{Identity, Usage};
use crate::cookoff::record::{
    Carried, Cookoff, Event, ExamSummary, Exchange, Inherited, Item, Restored, Ruled, Setup,
};
use crate::cookoff::{
    Answer, ByDimension, Dimension, Id, Kind, Level, Mode, Pick, Question, Score, Scores, Seat,
    Stakes,
};
use crate::spec::insert::{self, Insertion, STAMP};
use crate::spec::markdown::{parser, plain};
use crate::spec::{Line, Passage, Spec};
use crate::sys::text::{one_line, pattern};

static NOTE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^Q\d+\. (?<question>.*?) \[(?<tag>DECIDED|PLAUSIBLE DEFAULT|NEEDS MAX|AGREED|CONSENSUS|CONFLICT)(?:: (?<ways>.*?”)?)?\](?: \[(?<only>[AB])-only\])? (?<rest>.*)$",
    )
});
static OPEN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^Open, (low|medium|high) stakes\. ?(.*)$"));
static SAID: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(A|B|Both|The owner) said “(.*?)”(?: / |$)"));
static SETTLED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(.*?)(?: Check: (.*?))?(?: \((?:evidence: |a guess|two guesses).*?\))?(?: Overrules line .*)?$",
    )
});
static OVERRULES: LazyLock<Regex> = LazyLock::new(|| pattern(r"Overrules line (\d+)"));

/// Its record as version 2 has it, and what speaks against trusting that.
pub fn read(
    text: &str,
    insertions: &[Insertion<'_>],
    stamp: &Stamp,
    spec: &Spec,
) -> (Vec<RecordEntry>, Option<String>) {
    let shown = Spec::new(&insert::without(text, insertions));
    // Its lines count in the examined text, from which a formatter may have moved its own copy.
    let examined = if spec.digest() == stamp.hash { spec } else { &shown };
    let (mut items, mut footer, mut damage) = (Vec::new(), String::new(), None);
    let (mut line, mut done) = (1, 0);
    for note in insertions {
        line += text[done..note.span.start.max(done)].matches('\n').count();
        done = note.span.end;
        let (name, data) = note.label.split_once(' ').unwrap_or((note.label, ""));
        if note.label.starts_with(STAMP) {
            footer = words(note);
        } else if let (Ok(id), false) = (name.parse::<Id>(), data == "overrules") {
            let above = shown.anchor_of(*shown.block_around(line).start());
            match item(id, &words(note), data, examined.line_of(&above), stamp.mode) {
                Some(item) => items.push(item),
                None => damage = Some(format!("the note of {id} has been edited")),
            }
        }
    }
    let open: Vec<_> = insertions
        .iter()
        .filter_map(|note| {
            OPEN.captures(NOTE.captures(&words(note))?.name("rest")?.as_str())
                .map(|open| open[1].to_owned())
        })
        .collect();
    let counts = (open.len(), open.iter().filter(|stakes| *stakes == "high").count());
    let says_the_same = footer.contains(&format!("ambiguity {:.2} against", stamp.score))
        && footer.contains("Built-in checks only") == (stamp.mode == Mode::Offline)
        && footer.starts_with("Not finished") != stamp.finished;
    if counts != (stamp.open, stamp.open_high) || !says_the_same {
        damage = Some("its stamp does not agree with its notes".into());
    }

    let identity = |name: &String| Identity { name: name.clone(), model: None, effort: None };
    let exam = ExamSummary {
        setup: Setup {
            mode: stamp.mode,
            agents: stamp.agents.iter().map(identity).collect::<Vec<_>>().try_into().ok(),
        },
        finished: stamp.finished,
        began: Timestamp::UNIX_EPOCH,
        seconds: 0,
        models: [None, None],
        usage: Usage::default(),
        scores: scores(&footer, stamp),
        sections: examined.section_marks(),
        errata: Vec::new(),
        proposal: None,
    };
    let restored = Restored {
        saved: examined.text().to_owned(),
        exams: vec![exam],
        items,
        ..Restored::default()
    };
    let mut cookoff = Cookoff::default();
    cookoff.apply(Timestamp::UNIX_EPOCH, Event::Restored(Box::new(restored)));
    (recording::entries(&cookoff), damage)
}

pub fn ruling_in_marker(line: &str) -> Option<RulingEntry> {
    let (_, json) = line.strip_prefix("<!-- jeff:")?.strip_suffix(" -->")?.split_once(' ')?;
    ruling(json)
}

fn ruling(json: &str) -> Option<RulingEntry> {
    let Carried { id, question, ruling, doubted } =
        serde_json::from_str(Some(json).filter(|json| json.starts_with('{'))?).ok()?;
    Some(RulingEntry { id, question, ruled: Ruled { doubted, ..Ruled::unsigned(id, ruling) } })
}

/// A note as one line, with its code spans.
fn words(note: &Insertion<'_>) -> String {
    let markdown = note.lines.join("\n");
    let mut kept = markdown.clone();
    let spans: Vec<_> = parser(&markdown).into_offset_iter().collect();
    for (event, span) in spans.into_iter().rev() {
        if matches!(event, pulldown_cmark::Event::Code(_)) {
            kept.insert_str(span.end, "\\`");
            kept.insert_str(span.start, "\\`");
        }
    }
    one_line(&plain(&kept))
}

fn item(id: Id, words: &str, data: &str, line: Option<Line>, mode: Mode) -> Option<Item> {
    if let Some(RulingEntry { question, ruled, .. }) = ruling(data) {
        return Some(Item { rulings: vec![ruled], ..Item::new(id, question) });
    }
    let note = NOTE.captures(words)?;
    let open = OPEN.captures(&note["rest"]);
    let stakes = match open.as_ref().map(|open| &open[1]) {
        Some("high") => Stakes::High,
        Some("low") => Stakes::Low,
        _ => Stakes::Medium,
    };
    let text = note["question"].to_owned();
    let question = Question {
        kind: Kind::Missing,
        dimension: Dimension::Assumptions,
        stakes,
        lines: Vec::from_iter(line),
        text,
    };
    let mut item = Item { exam: Some(0), ..Item::new(id, question) };
    if mode == Mode::Offline {
        return Some(item);
    }

    let mut exchange = Exchange::new(0, item.question.text.clone(), Seat::A);
    exchange.picks = [Some(Pick::default()), Some(Pick::default())];
    let mut pick = |who: &str, answer: Answer| {
        for seat in Seat::BOTH.into_iter().filter(|seat| who == seat.name() || who.len() > 1) {
            exchange.picks[seat] =
                Some(Pick { answer: Some(Arc::new(answer.clone())), ..Pick::default() });
        }
    };
    let inherited = if let Some(open) = &open {
        let ways = note.name("ways").map_or(&open[2], |ways| ways.as_str());
        SAID.captures_iter(ways).for_each(|said| pick(&said[1], Answer::saying(&said[2])));
        let why = SAID.replace_all(&open[2], "").trim().to_owned();
        if &note["tag"] == "CONFLICT" {
            Inherited::Conflict { why, easier_to_reverse: None }
        } else {
            Inherited::Open { why }
        }
    } else {
        let settled = SETTLED.captures(&note["rest"])?;
        let overruled = OVERRULES.captures_iter(words).filter_map(|found| found[1].parse().ok());
        let answer = Answer {
            check: settled.get(2).map(|check| check.as_str().to_owned()).unwrap_or_default(),
            overrules: overruled.map(|line| Passage { line, words: String::new() }).collect(),
            ..Answer::saying(&settled[1])
        };
        pick("Both", answer.clone());
        if &note["tag"] == "PLAUSIBLE DEFAULT" {
            Inherited::ByDefault(answer)
        } else {
            Inherited::Agreed(answer)
        }
    };
    item.asker = Some(if note.name("only").is_some_and(|only| only.as_str() == "B") {
        Seat::B
    } else {
        Seat::A
    });
    item.follow_up(Exchange { inherited: Some(inherited), ..exchange });
    Some(item)
}

/// The footer has only the projected gauges, so these are the nearest that keep its verdict.
fn scores(footer: &str, stamp: &Stamp) -> Scores {
    let level = |value: f64| Level::try_from(value).unwrap_or(Level::CLEAR);
    ByDimension::from_fn(|dimension| {
        let shown = footer
            .rsplit_once(&format!("{} ", dimension.name()))
            .and_then(|(_, rest)| rest.get(..4)?.parse().ok());
        let shown: f64 = shown.unwrap_or(0.0);
        let below = level((shown * 4.0).floor() / 4.0);
        let (before, after) = match (stamp.score <= stamp.threshold, stamp.open) {
            (true, 0) => (below, below),
            (true, _) => (below, below.min(level(0.25))),
            (false, 0) => (level(shown), level(shown)),
            (false, _) => (level(shown), below.min(level(0.25))),
        };
        Score { before, after, gap: String::new() }
    })
}
