//! What scripted agents say: a table of topics, each with what both agents pick.

use jeff::sys::text::one_line;
use serde_json::{Value, json};

use super::Project;
use super::agents::{Act, Agents, Call};

pub const SPEC: &str = "\
# Notes sync

Notes are kept on every device of their owner.

## Conflicts

Edits never get lost.

The last write wins.

## Storage

- Notes are stored as plain text.
- A note holds at most 1 MB.

## Sharing

A note can be shared by link.

## Deleting

A deleted note goes to the bin.
";

/// The option that every topic offers and nobody picks.
pub const SPARE: &str = "Do something else.";

#[derive(Clone)]
pub struct Topic {
    pub asker: char,
    /// In relay.
    pub round: u64,
    /// Words of the line at stake.
    pub about: String,
    pub text: String,
    pub kind: &'static str,
    pub dimension: &'static str,
    pub stakes: &'static str,
    /// By seat. Null is no answer.
    pub picks: [Value; 2],
    /// Words of the question that this one is a twin of.
    pub twin: Option<&'static str>,
}

#[derive(Clone)]
pub struct Script {
    pub topics: Vec<Topic>,
    pub before: f64,
    pub after: f64,
    pub tickets: Vec<Value>,
    pub errata: Vec<Value>,
    /// Pairs of answers, which every call that sees both reports as a clash.
    pub clashes: Vec<[&'static str; 2]>,
    /// What a review makes of typed words.
    pub reviews: Vec<(&'static str, Value)>,
    /// Words of an earlier question that the askers now call moot.
    pub moot: Option<&'static str>,
}

pub fn says(decision: &str) -> Value {
    json!({"decision": decision, "overrules": [], "quote": null, "needs": null})
}

pub fn with(mut pick: Value, key: &str, value: Value) -> Value {
    pick[key] = value;
    pick
}

pub fn citing(decision: &str, file: Option<&str>, words: &str) -> Value {
    with(says(decision), "quote", json!({"file": file, "line": 9, "words": words}))
}

/// Cites the remembered entry that holds `words`, as saying what the option `kept_by` does.
pub fn recalling(pick: Value, words: &str, kept_by: &str, against: bool) -> Value {
    with(pick, "ruling", json!({"words": words, "kept_by": kept_by, "against": against}))
}

pub fn overruling(pick: Value, line: usize, words: &str) -> Value {
    with(pick, "overrules", json!([{"line": line, "words": words}]))
}

/// An answer that the asker did not offer.
pub fn writing(decision: &str) -> Value {
    with(says(decision), "is_own", true.into())
}

pub fn ticket(title: &str, lines: Value, files: &[&str], after: &[u32]) -> Value {
    json!({
        "title": title, "priority": "Medium", "lines": lines, "files": files, "after": after,
        "decisions": [], "checks": [format!("{title} is seen to work.")], "acceptance": false,
    })
}

pub fn unsure(decision: &str, what: &str) -> Value {
    with(says(decision), "needs", json!({"what": what, "blocks": false}))
}

impl Topic {
    /// Medium stakes, and both sides pick alike.
    pub fn new(asker: char, about: &str, text: &str) -> Self {
        Self {
            asker,
            round: 1,
            about: about.into(),
            text: text.into(),
            kind: "missing",
            dimension: "goals",
            stakes: "medium",
            picks: [says("Do the plain thing."), says("Do the plain thing.")],
            twin: None,
        }
    }

    pub fn picked(self, a: Value, b: Value) -> Self {
        Self { picks: [a, b], ..self }
    }

    pub fn agreed(self, decision: &str) -> Self {
        self.picked(says(decision), says(decision))
    }

    pub fn disputed(self) -> Self {
        self.picked(says("Do it now."), says("Do it later."))
    }

    pub fn on(self, dimension: &'static str, stakes: &'static str) -> Self {
        Self { dimension, stakes, ..self }
    }

    fn options(&self) -> Vec<Value> {
        let offered = self.picks.iter().filter(|pick| !pick.is_null() && pick["is_own"].is_null());
        let mut options: Vec<_> = offered.map(|pick| pick["decision"].clone()).collect();
        options.dedup();
        options.push(SPARE.into());
        options
    }

    fn pick_of(&self, call: &Call) -> Option<&Value> {
        Some(&self.picks[usize::from(call.seat == 'b')]).filter(|pick| !pick.is_null())
    }

    fn sealed(&self, call: &Call, n: Value, options: &[Value]) -> Option<Value> {
        let own = self.pick_of(call)?;
        let overrules = self.picks.iter().flat_map(|pick| {
            let passages = pick["overrules"].as_array().into_iter().flatten();
            passages.map(|words| with(words.clone(), "option", number(options, &pick["decision"])))
        });
        let price = |option: &Value| format!("The price of {}", option.as_str().unwrap());
        Some(json!({
            "n": n, "prices": options.iter().map(price).collect::<Vec<_>>(),
            "option": number(options, &own["decision"]), "overrules": overrules.collect::<Vec<_>>(),
            "needs": own["needs"], "quote": own["quote"], "ruling": recalled(call, own, options),
        }))
    }
}

impl Script {
    pub fn of(topics: impl IntoIterator<Item = Topic>) -> Self {
        Self {
            topics: topics.into_iter().collect(),
            before: 0.5,
            after: 0.0,
            moot: None,
            tickets: Vec::new(),
            errata: Vec::new(),
            clashes: Vec::new(),
            reviews: Vec::new(),
        }
    }

    /// Four topics on [`SPEC`]: two conflicts, one doubt and one agreement.
    pub fn usual() -> Self {
        let keep_both = citing("Keep both edits.", None, "Edits never get lost");
        Self::of([
            Topic::new('a', "never get lost", "Which of two edits survives?")
                .on("goals", "high")
                .picked(
                    overruling(keep_both, 9, "The last write wins."),
                    says("The later edit survives."),
                ),
            Topic::new('a', "at most 1 MB", "What happens to a larger note?")
                .on("acceptance", "medium")
                .picked(citing("It is refused.", None, "at most 1 MB"), says("It is refused.")),
            Topic::new('b', "shared by link", "Does a link expire?")
                .on("boundaries", "medium")
                .disputed(),
            Topic::new('b', "goes to the bin", "How long does the bin keep a note?")
                .on("assumptions", "low")
                .picked(says("For 30 days."), unsure("For 30 days.", "the retention policy")),
        ])
    }

    pub fn serve(self, project: &Project) -> Agents {
        Agents::serve(project, move |call| self.act(call))
    }

    pub fn act(&self, call: &Call) -> Act {
        Act::reply(&self.reply(call))
    }

    pub fn reply(&self, call: &Call) -> Value {
        let score =
            json!({"before": self.before, "after": self.after, "gap": "nothing is said of limits"});
        let names = ["goals", "acceptance", "boundaries", "alternatives", "assumptions"];
        let (questions, sealed) = self.questions_and_sealed(call);
        let picks = call
            .listing("Questions to pick on")
            .into_iter()
            .filter_map(|put| self.pick(call, &put));
        let option =
            |decision| json!({"decision": decision, "price": "Some work", "overrules": []});
        let offer = |shown: Value| {
            let options = ["As the owner says.", "As before."].map(option);
            json!({"id": shown["id"], "reply": "Noted.", "options": options, "option": 1, "needs": null, "quote": null})
        };
        let review = |shown: Value| {
            let scripted = self.reviews.iter().find(|(words, _)| shown["answer"] == *words);
            let blank = json!({"sentence": null, "unclear": false, "overrules": []});
            with(scripted.map_or(blank, |(_, review)| review.clone()), "id", shown["id"].clone())
        };
        let clash = |pair: &[&str; 2]| {
            Some(
                json!({"first": side(call, pair[0])?, "second": side(call, pair[1])?, "note": "Not both."}),
            )
        };
        let mut reply = json!({
            "picks": picks.collect::<Vec<_>>(),
            "questions": questions,
            "sealed": sealed,
            "offers": call.listing("Questions that need options").into_iter().map(offer).collect::<Vec<_>>(),
            "answers": call.listing("The owner's answers").into_iter().map(review).collect::<Vec<_>>(),
            "project": "Notes sync",
            "tickets": self.tickets,
            "constraints": [[1, 3]],
            "not_work": [],
            "clashes": self.clashes.iter().filter_map(clash).collect::<Vec<_>>(),
            "errata": self.errata,
            "moot": Vec::from_iter(self.moot.and_then(|words| Some(asking(call.listing("Earlier decisions"), words)?["id"].clone()))),
            "scores": names.into_iter().map(|name| (name, score.clone())).collect::<Value>(),
        });
        reply.as_object_mut().unwrap().retain(|key, _| call.wants(key));
        reply
    }

    fn questions_and_sealed(&self, call: &Call) -> (Vec<Value>, Vec<Value>) {
        if call.prompt.contains("Ask nothing more in this turn.") {
            let each = |shown: Value| {
                self.topic(&shown)?.sealed(call, shown["n"].clone(), &listed(&shown))
            };
            return (
                Vec::new(),
                call.listing("Your questions").into_iter().filter_map(each).collect(),
            );
        }
        let round = (2..=3).find(|round| call.prompt.contains(&format!("This is round {round}.")));
        let is_relay = call.prompt.contains("\n# Turns\n");
        let is_mine = |topic: &&Topic| {
            topic.asker == call.seat
                && (!is_relay || topic.round == round.unwrap_or(1))
                && call.line_of(&topic.about).is_some()
        };
        let asked: Vec<_> = self.topics.iter().filter(is_mine).collect();
        let question = |topic: &&Topic| {
            json!({
                "kind": topic.kind, "dimension": topic.dimension, "lines": [call.line_of(&topic.about)],
                "text": topic.text, "options": topic.options(), "stakes": topic.stakes,
            })
        };
        let sealed = |(n, topic): (u32, &&Topic)| topic.sealed(call, n.into(), &topic.options());
        (asked.iter().map(question).collect(), (1..).zip(&asked).filter_map(sealed).collect())
    }

    fn pick(&self, call: &Call, put: &Value) -> Option<Value> {
        let options = listed(put);
        let (to_chef, topic) = (says("As the owner says."), self.topic(put));
        let pick =
            if options.contains(&to_chef["decision"]) { &to_chef } else { topic?.pick_of(call)? };
        let own = json!({"decision": pick["decision"], "price": "Its own price", "overrules": pick["overrules"]});
        let twin =
            topic.and_then(|topic| asking(call.listing("Also raised"), topic.twin?)).map(|twin| {
                let same: Vec<_> =
                    options.iter().map(|option| same_as(&listed(&twin), option)).collect();
                json!({"id": twin["id"], "same": same})
            });
        let stakes = pick["stakes"].as_str().or(topic.map(|topic| topic.stakes)).unwrap_or("low");
        Some(json!({
            "id": put["id"], "option": number(&options, &pick["decision"]),
            "own": pick["is_own"].as_bool().map(|_| own), "stakes": stakes,
            "needs": pick["needs"], "quote": pick["quote"], "twin": twin,
            "ruling": recalled(call, pick, &options),
        }))
    }

    fn topic(&self, shown: &Value) -> Option<&Topic> {
        self.topics.iter().find(|topic| one_line(&topic.text) == shown["question"])
    }
}

/// Words that no entry holds are cited by a number that none has.
fn recalled(call: &Call, pick: &Value, options: &[Value]) -> Option<Value> {
    let cited = pick.get("ruling")?;
    let holds = |entry: &Value| entry.to_string().contains(cited["words"].as_str().unwrap());
    let entry = call.listing("Remembered").into_iter().find(holds);
    Some(json!({
        "entry": entry.map_or(999.into(), |entry| entry["entry"].clone()),
        "option": number(options, &cited["kept_by"]), "against": cited["against"],
    }))
}

/// A question's options in the order that the prompt numbers them.
fn listed(shown: &Value) -> Vec<Value> {
    shown["options"].as_object().into_iter().flat_map(|options| options.values().cloned()).collect()
}

fn number(options: &[Value], decision: &Value) -> Value {
    let words = |value: &Value| value.as_str().map(one_line);
    options.iter().position(|option| words(option) == words(decision)).map(|place| place + 1).into()
}

fn asking(listing: Vec<Value>, words: &str) -> Option<Value> {
    listing.into_iter().find(|shown| shown["question"].as_str().unwrap().contains(words))
}

/// Wherever the prompt has `decision`: as an answer that is given, or as an option.
fn side(call: &Call, decision: &str) -> Option<Value> {
    let lines = call.prompt.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    lines.into_iter().find_map(|shown| {
        let option = number(&listed(&shown), &decision.into());
        let is_there =
            !option.is_null() || shown["decision"] == decision || shown["answer"] == decision;
        is_there.then(|| json!({"id": shown["id"], "option": option}))
    })
}

/// The number of the option that `option` is, or that one of the two goes on from.
fn same_as(options: &[Value], option: &Value) -> Option<usize> {
    let start = |option: &Value| one_line(option.as_str().unwrap().trim_end_matches('.'));
    let own = start(option);
    let is_same = |other: String| other.starts_with(&own) || own.starts_with(&other);
    options.iter().map(start).position(is_same).map(|place| place + 1)
}
