//! Two clones decide, undo, reopen, edit, apply, branch and merge at random, with real git. A model
//! of every ruling that each branch should hold is compared with what jeff shows.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use crate::support::script::SPEC;
use crate::support::{Project, decision, decisions, seeded};

const EDITS: [(&str, &str); 6] = [
    ("## Storage", "## Tags\n\nNotes can be tagged.\n\n## Storage"),
    ("## Deleting", "## Print\n\nNotes can be printed.\n\n## Deleting"),
    ("by link.", "by link, or by mail."),
    ("The last write wins.", "The last write wins, mostly."),
    ("- Notes are stored", "* Notes are   stored"),
    (" holds.", " is void."),
];

#[derive(Debug, Clone)]
enum Step {
    Decide(Index),
    Undo(Index),
    Reopen(Index),
    Edit(usize),
    Apply,
    /// Applies, commits, and then takes the spec alone back.
    ApplyAndRevert,
    Switch,
    /// From the clone's other branch or from the other clone, and how a conflict is resolved.
    Merge(bool, &'static str),
    LoseJournal,
}

/// What one branch has seen.
#[derive(Clone, Default)]
struct Seen {
    /// By number: the question, the words or none for a reopening, and what it replaces.
    rulings: BTreeMap<usize, (String, Option<String>, Vec<usize>)>,
    undone: BTreeSet<usize>,
}

struct Checkout {
    project: Project,
    /// The branch that is checked out, then the other.
    branches: [(&'static str, Seen); 2],
}

impl Seen {
    fn live(&self, question: &str) -> Vec<usize> {
        let on_it = self.rulings.iter().filter(|(_, (about, ..))| about == question);
        on_it.map(|(number, _)| *number).filter(|number| !self.undone.contains(number)).collect()
    }

    fn standing(&self, question: &str) -> BTreeSet<Option<String>> {
        let live = self.live(question);
        let is_last =
            |number: &&usize| live.iter().all(|other| !self.rulings[other].2.contains(number));
        live.iter().filter(is_last).map(|number| self.rulings[number].1.clone()).collect()
    }

    fn rule(&mut self, number: usize, question: &str, words: Option<String>) {
        self.rulings.insert(number, (question.into(), words, self.live(question)));
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// It fails if it has to leave out all that is due.
fn apply(project: &Project) {
    let ran = project.run(&["apply", "spec.md", "--offline", "--yes"]);
    assert!(ran.code == Some(0) || ran.err.contains("Nothing can be written"), "{}", ran.err);
}

impl Checkout {
    fn take(&mut self, number: usize, step: &Step, other: &Self) {
        let (project, [(_, seen), (side, aside)]) = (&self.project, &mut self.branches);
        let listed = project.json(&["decide", "spec.md"]);
        let card = |index: &Index| {
            let card = index.get(decisions(&listed));
            (card["id"].to_string(), text(&card["question"]), card["open"] == true)
        };
        match step {
            Step::Decide(index) => {
                let ((id, question, _), words) = (card(index), format!("Ruling {number} holds."));
                project.run(&["decide", "spec.md", &id, "--answer", &words]).ok();
                seen.rule(number, question, Some(words));
            }
            Step::Undo(index) => {
                let (id, question, _) = card(index);
                let last = seen
                    .live(question)
                    .into_iter()
                    .max_by_key(|it| (seen.rulings[it].2.len(), *it));
                project.run(&["decide", "spec.md", &id, "--undo"]).exits(i32::from(last.is_none()));
                seen.undone.extend(last);
            }
            Step::Reopen(index) => {
                let (id, question, is_open) = card(index);
                project.run(&["decide", "spec.md", &id, "--reopen"]).exits(i32::from(is_open));
                if !is_open {
                    seen.rule(number, question, None);
                }
            }
            Step::Edit(which) => {
                let ((from, to), spec) = (EDITS[*which], project.read("spec.md"));
                if !spec.contains(to) {
                    project.write("spec.md", spec.replace(from, to));
                }
                project.json(&["cookoff", "spec.md"]);
            }
            Step::Apply => apply(project),
            Step::ApplyAndRevert => {
                apply(project);
                project.commit("Apply");
                project.git(&["checkout", "HEAD^", "spec.md"]);
                let after = project.json(&["cookoff", "spec.md"]);
                let told = |it: &Value| json!([it["tag"], it["lines"], it["applied"]]);
                for card in decisions(&listed).iter().filter(|card| card["tag"] == "DECIDED") {
                    assert_eq!(told(decision(&after, text(&card["question"]))), told(card));
                }
            }
            Step::Switch => {
                project.git(&["switch", "--quiet", side]);
                return self.branches.reverse();
            }
            Step::Merge(is_own, way) => {
                let (from, branch, theirs) = match is_own {
                    true => (project, *side, &*aside),
                    false => (&other.project, other.branches[0].0, &other.branches[0].1),
                };
                if !project.merges(&["pull", "--no-edit", from.root.to_str().unwrap(), branch]) {
                    let conflicts = project.git(&["diff", "--name-only", "--diff-filter=U"]);
                    for file in
                        conflicts.lines().filter(|file| *file == "spec.md" || !way.is_empty())
                    {
                        project.git(&[
                            "checkout",
                            if way.is_empty() { "--ours" } else { way },
                            file,
                        ]);
                    }
                }
                // Half of the time, jeff is run only some commits after one side was taken.
                if !way.is_empty() && number.is_multiple_of(2) {
                    project.commit("Merge");
                    project.write("other.txt", number.to_string());
                    project.commit("Go on");
                }
                project.json(&["cookoff", "spec.md"]);
                seen.rulings.extend(theirs.rulings.clone());
                seen.undone.extend(&theirs.undone);
            }
            Step::LoseJournal => drop(project.git(&["clean", "-xfd"])),
        }
        project.commit("Go on");
    }

    fn verify(&self, ids: &mut BTreeMap<String, String>) {
        let (listed, seen) = (self.project.json(&["decide", "spec.md"]), &self.branches[0].1);
        for card in decisions(&listed) {
            let question = text(&card["question"]);
            assert_eq!(ids.entry(card["id"].to_string()).or_insert(question.into()), question);
            if card["applied"] == true {
                let (spec, words) =
                    (self.project.read("spec.md"), text(&card["answer"]["decision"]));
                assert!(
                    spec.replace(&format!("~~{words}~~"), "").contains(words),
                    "{card:#}\n{spec}"
                );
            }
            let standing: Vec<_> = seen.standing(question).into_iter().collect();
            let offered = |words: &String| {
                card["choices"].as_array().unwrap().iter().any(|it| it["decision"] == *words)
            };
            match (&standing[..], text(&card["tag"])) {
                ([Some(words)], "DECIDED") => assert_eq!(card["answer"]["decision"], *words),
                (_, "DECIDED") => panic!("{standing:?} became {card:#}"),
                ([], _) => {}
                ([Some(words)], _) => assert!(
                    offered(words) && text(&card["why"]).contains("was changed"),
                    "{card:#}"
                ),
                _ => assert!(
                    card["open"] == true && standing.iter().flatten().all(offered),
                    "{standing:?}: {card:#}"
                ),
            }
        }
        for (question, ..) in
            seen.rulings.values().filter(|(about, ..)| !seen.live(about).is_empty())
        {
            assert!(
                decisions(&listed).iter().any(|card| card["question"] == *question),
                "{question} is lost"
            );
        }
        let is_grave = |card: &Value| card["stakes"] == "high" && card["open"] == true;
        let passes = self.project.run(&["check", "spec.md"]).code == Some(0);
        assert_eq!(passes, listed["ready"] == true);
        assert!(!passes || !decisions(&listed).iter().any(is_grave));
        assert!(!passes || seen.standing("Which edit wins?").len() == 1);
        let grilled = self.project.read("spec.grilled.md");
        assert!(!grilled.contains("Remark"), "{grilled}");
    }
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        5 => any::<Index>().prop_map(Step::Decide),
        2 => any::<Index>().prop_map(Step::Undo),
        1 => any::<Index>().prop_map(Step::Reopen),
        3 => (0..EDITS.len()).prop_map(Step::Edit),
        3 => Just(Step::Apply),
        2 => Just(Step::ApplyAndRevert),
        1 => Just(Step::Switch),
        4 => (prop::bool::weighted(0.25), select(vec!["", "", "--ours", "--theirs"])).prop_map(|(is_own, way)| Step::Merge(is_own, way)),
        1 => Just(Step::LoseJournal),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 40, ..seeded(5) })]

    #[test]
    fn no_ruling_is_lost_or_invented(steps in prop::collection::vec((any::<bool>(), step()), 16..24)) {
        let first = Project::with_spec(SPEC);
        let _ours = crate::teams::script().serve(&first);
        first.json(&["cookoff", "parallel", "spec.md"]);
        first.commit("Examine the spec");
        let second = first.cloned("Bo");
        let _theirs = crate::teams::script().serve(&second);
        let [mut first, mut second] = [first, second].map(|project| {
            project.git(&["branch", "side"]);
            Checkout { project, branches: [("main", Seen::default()), ("side", Seen::default())] }
        });
        let mut ids = BTreeMap::new();
        for (number, (is_first, step)) in steps.iter().enumerate() {
            let (own, other) = if *is_first { (&mut first, &second) } else { (&mut second, &first) };
            own.take(number, step, other);
            own.verify(&mut ids);
        }
    }
}
