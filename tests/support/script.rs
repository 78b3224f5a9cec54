//! What scripted agents say: a table of topics, each with both answers and how they compare.

use serde_json::{Value, json};

use super::Project;
use super::agents::{Act, Agents, Call, Job};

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

#[derive(Clone)]
pub struct Topic {
    /// Who asks in parallel mode; in relay A asks all.
    pub asker: char,
    pub round: u64,
    /// Words of the line at stake.
    pub about: String,
    pub text: String,
    pub dimension: &'static str,
    pub stakes: &'static str,
    /// By seat. Null is no answer.
    pub answers: [Value; 2],
    pub relations: [&'static str; 2],
    /// Words of the question that this one follows up, is a twin of, or clashes with.
    pub follows: Option<&'static str>,
    pub twin: Option<&'static str>,
    pub clash: Option<&'static str>,
}

#[derive(Clone)]
pub struct Script {
    pub topics: Vec<Topic>,
    pub before: f64,
    pub after: f64,
    pub tickets: Vec<Value>,
    /// Words of an earlier question that the askers now call moot.
    pub moot: Option<&'static str>,
}

pub fn says(decision: &str) -> Value {
    json!({
        "decision": decision, "consequence": "It has a price", "check": "A test sees it",
        "overrules": [], "basis": null, "certainty": "firm", "needs": null,
    })
}

pub fn with(mut answer: Value, key: &str, value: Value) -> Value {
    answer[key] = value;
    answer
}

pub fn citing(decision: &str, file: Option<&str>, quote: &str) -> Value {
    with(says(decision), "basis", json!({"file": file, "line": 9, "quote": quote}))
}

pub fn ticket(title: &str, lines: Value, files: &[&str], after: &[u32]) -> Value {
    json!({
        "title": title, "priority": "Medium", "lines": lines, "files": files, "after": after,
        "decisions": [], "checks": [format!("{title} is seen to work.")], "acceptance": false,
    })
}

pub fn unsure(needs: &str) -> Value {
    with(with(says(""), "certainty", "owner_knows".into()), "needs", needs.into())
}

impl Topic {
    /// Medium stakes, and both sides guess alike.
    pub fn new(asker: char, about: &str, text: &str) -> Self {
        Self {
            asker,
            round: 1,
            about: about.into(),
            text: text.into(),
            dimension: "goals",
            stakes: "medium",
            answers: [says("Do the plain thing."), says("Do the plain thing.")],
            relations: ["same"; 2],
            follows: None,
            twin: None,
            clash: None,
        }
    }

    pub fn answered(self, a: Value, b: Value, relation: &'static str) -> Self {
        Self { answers: [a, b], relations: [relation; 2], ..self }
    }

    pub fn disputed(self) -> Self {
        self.answered(says("Do it now."), says("Do it later."), "different")
    }

    pub fn on(self, dimension: &'static str, stakes: &'static str) -> Self {
        Self { dimension, stakes, ..self }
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
        }
    }

    /// Four topics on [`SPEC`]: two conflicts, one doubt and one agreement.
    pub fn usual() -> Self {
        let keep_both =
            with(citing("Keep both edits.", None, "Edits never get lost"), "overrules", json!([9]));
        Self::of([
            Topic::new('a', "never get lost", "Which of two edits survives?")
                .on("goals", "high")
                .answered(keep_both, says("The later edit survives."), "different"),
            Topic::new('a', "at most 1 MB", "What happens to a larger note?")
                .on("acceptance", "medium")
                .answered(
                    citing("It is refused.", None, "at most 1 MB"),
                    says("Refuse it."),
                    "same",
                ),
            Topic::new('b', "shared by link", "Does a link expire?")
                .on("boundaries", "medium")
                .disputed(),
            Topic::new('b', "goes to the bin", "How long does the bin keep a note?")
                .on("assumptions", "low")
                .answered(says("For 30 days."), unsure("the retention policy"), "unsure"),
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
        let (questions, answers) = self.questions_and_answers(call);
        let pairs = call.listing("Pairs to compare");
        let verdict = |pair: &Value| {
            let relation = self
                .topic(pair)
                .map_or("same", |topic| topic.relations[usize::from(call.seat == 'b')]);
            let note = if relation == "adds" { "Do the shared part." } else { "Now or later." };
            json!({"id": pair["id"], "relation": relation, "note": note, "undo": null})
        };
        let linked = |link: fn(&Topic) -> Option<&'static str>| {
            let ids =
                |pair: &Value| Some(json!([pair["id"], id_of(&pairs, link(self.topic(pair)?)?)?]));
            pairs.iter().filter_map(ids).collect::<Vec<_>>()
        };
        let clashes = linked(|topic| topic.clash)
            .into_iter()
            .map(|ids| json!({"ids": ids, "note": "Not both."}));
        let mut reply = json!({
            "questions": questions,
            "answers": answers,
            "project": "Notes sync",
            "tickets": self.tickets,
            "constraints": [[1, 3]],
            "not_work": [],
            "moot": Vec::from_iter(self.moot.and_then(|words| id_of(&call.listing("Earlier decisions"), words))),
            "verdicts": pairs.iter().map(verdict).collect::<Vec<_>>(),
            "twins": linked(|topic| topic.twin),
            "clashes": clashes.collect::<Vec<_>>(),
            "scores": names.into_iter().map(|name| (name, score.clone())).collect::<Value>(),
        });
        reply.as_object_mut().unwrap().retain(|key, _| call.wants(key));
        reply
    }

    fn questions_and_answers(&self, call: &Call) -> (Vec<Value>, Vec<Value>) {
        let answer = |answers: &[Value; 2], n: Value| {
            Some(answers[usize::from(call.seat == 'b')].clone())
                .filter(|a| !a.is_null())
                .map(|a| with(a, "n", n))
        };
        let put = [call.listing("Questions to answer"), call.listing("Your questions")].concat();
        if call.job != Job::Ask || !put.is_empty() {
            let to_chef = [says("As the owner says."), says("As the owner wants.")];
            let each = |q: &Value| {
                let answers =
                    if q.get("owner_says").is_some() { &to_chef } else { &self.topic(q)?.answers };
                answer(answers, q["n"].clone())
            };
            return (Vec::new(), put.iter().filter_map(each).collect());
        }

        let is_relay = call.wants("verdicts");
        let round =
            (1..=3).find(|round| call.prompt.contains(&format!("This is round {round} of")));
        let round = round.unwrap_or(if call.prompt.contains("one extra round") { 4 } else { 0 });
        let is_mine =
            |topic: &&Topic| if is_relay { topic.round == round } else { topic.asker == call.seat };
        let asked: Vec<_> = self
            .topics
            .iter()
            .filter(is_mine)
            .filter(|t| call.line_of(&t.about).is_some())
            .collect();
        let pairs = call.listing("Pairs to compare");
        let question = |topic: &&Topic| {
            json!({
                "dimension": topic.dimension, "stakes": topic.stakes, "lines": [call.line_of(&topic.about)],
                "text": topic.text, "follows": topic.follows.and_then(|words| id_of(&pairs, words)),
            })
        };
        let answers =
            (1..).zip(&asked).filter_map(|(n, topic): (u32, _)| answer(&topic.answers, n.into()));
        (asked.iter().map(question).collect(), answers.collect())
    }

    fn topic(&self, shown: &Value) -> Option<&Topic> {
        let text = shown.get("follow_up").unwrap_or(&shown["question"]);
        self.topics.iter().find(|topic| jeff::base::text::one_line(&topic.text) == *text)
    }
}

fn id_of(pairs: &[Value], words: &str) -> Option<Value> {
    pairs
        .iter()
        .find(|pair| pair["question"].as_str().unwrap().contains(words))
        .map(|pair| pair["id"].clone())
}
