//! Which lines go into which ticket: by structure, and whatever an agent proposes.

use jeff::cookoff::record::{Proposal, Proposed, Split};
use jeff::spec::{Lines, Spec};
use jeff::tickets::reconcile;
use proptest::prelude::*;

use crate::support::{EXAMPLE, seeded};

fn titles(text: &str) -> Vec<String> {
    reconcile(&Spec::new(text), "spec", None)
        .parts
        .into_iter()
        .filter(|part| !part.done)
        .map(|part| part.title)
        .collect()
}

#[test]
fn structure_finds_the_work_in_many_shapes() {
    let two: &[&str] = &["Add a table", "Show it"];
    let cases: &[(&str, &[&str])] = &[
        ("# Todo\n\n- [ ] 1. Add a table\n- [ ] 2. Show it\n", two),
        ("# Todo\n\n1. **Add a table.** It has ids.\n2. **Show it.** It is\n   a list.\n", two),
        ("# X\n\n## 1. Add a table {#table}\n\n## 2. Show it {#show}\n", two),
        (
            "# X\n\n## 1. Add loans\n\n- [x] One\n- [x] Two\n\n## 2. Add a table\n\n- [x] One\n- [ ] Two\n\n## 3. Show it\n",
            two,
        ),
        (
            "Exports\n=======\n\n1. Add a table\n--------------\n\nIds.\n\n2. Show it\n----------\n\nA list.\n",
            two,
        ),
        ("We need exports.\n\n1. Add a table.\n2. Show it. It is a list.\n", two),
        ("Exports\n\nStep 1: add a table\nIt has ids.\nStep 2: show it\n", two),
        (
            "# Todo\r\n\r\n- [x] Read up\r\n- [ ] Add a table\r\n  - [ ] with ids\r\n- [ ] Show it\r\n",
            two,
        ),
        (
            "=======\nExports\n=======\n\nPlan\n----\n\n1. Add a table\n~~~~~~~~~~~~~~\n\nIds.\n\n2. Show it\n~~~~~~~~~~\n\nA list.\n",
            two,
        ),
        ("# X\n\n## Implementation\n\n### Add a table\n\n### Show it\n\n### Risks\n", two),
        (
            "# X\n\n## 1. Overview\n\n## 2. Add a table\n\n## 3. Show it\n\n## 4. Non-goals\n\n## 5. Context menu\n",
            &["Add a table", "Show it", "Implement Context menu"],
        ),
        (
            "# X\n\n## 1. Phone verification\n\n## 2. Login\n\n## 3. Success criteria\n\n- It works.\n",
            &["Implement Phone verification", "Implement Login", "Verify X end to end"],
        ),
        (
            "# 計画\n\n## 一、背景\n\n## 二、数据模型\n\n## 三、界面\n",
            &["Implement 数据模型", "Implement 界面"],
        ),
        (
            "# 計画\n\n## ステップ１：表を作る\n\n## ステップ２：表示する\n",
            &["Implement 表を作る", "Implement 表示する"],
        ),
        (
            "# Plan\n\n## Étape I — La table\n\n## Étape II — La page\n",
            &["Implement La table", "Implement La page"],
        ),
        ("# خطة\n\n## ١. الجدول\n\n## ٢. الصفحة\n", &["Implement الجدول", "Implement الصفحة"]),
        (
            "# Orders\n\nTrack them.\n\n## States\n\n### 1. Pending\n\n### 2. Shipped\n",
            &["Implement Orders"],
        ),
        (
            "# Orders\n\nTrack them.\n\n## 1. Introduction\n\n## 2. Scope\n\n## 3. Requirements\n\nMany.\n",
            &["Implement Orders"],
        ),
        (
            "# Use Postgres\n\n## Status\n\nAccepted\n\n## Considered Options\n\n### Option 1: MySQL\n\n### Option 2: Postgres\n\n## Outcome\n\nMove.\n",
            &["Use Postgres"],
        ),
        (
            "# App\n\n## 1. Login\n\n## 2. Status\n\n## 3. Change log and audit\n\n## 4. Nicht-Ziele\n",
            &["Implement Login", "Implement Status", "Change log and audit"],
        ),
        (
            "# App\n\n## Login\nBuild it.\n\n## Export\nBuild it.\n\n## Before release\n- [ ] Tell support\n- [ ] Tag it\n",
            &["Implement App"],
        ),
        ("# X\n\n##\u{a0}1.\u{a0}Add\u{a0}a table\n\n## 2. Show it\n", two),
        ("# Todo\n\n- [x] Add a table\n- [x] Show it\n", &[]),
        (
            "# Todo\n\n- [x] Read up\n- [ ] Tag the release\n- Support e.g. CSV. Soon.\n",
            &["Tag the release", "Support e.g. CSV"],
        ),
        ("# App\n\n## Back end\n1. Add a table\n\n## Front end\n1. Show it\n", two),
        ("# 仕様\n\n１．表を作る\n２．表示する\n", &["Implement 表を作る", "Implement 表示する"]),
        (
            "# App\n\nPeople ask for it.\nIt is late.\n\n**To do:**\n- Add a table\n- Show it\n\nLimits:\n- No export\n",
            two,
        ),
        ("# App\n\nBack end:\n- Add a table\n\nFront end:\n- Show it\n", two),
        ("# App\n\nIt must:\n- be fast\n- look good\n", &["Implement App"]),
        (
            "# App\n\n## 1. Stack\n\n## 2. Data\n\n## 3. Development phases\n\n### Phase 1: Add a table\n\n### Phase 2: Show it\n",
            two,
        ),
        ("# App\n\n## 1. Stack\n\n## 2. Data\n\n## 3. Tasks\n\n1. Add a table\n2. Show it\n", two),
        (
            "# App\n\n## 1. Add a table\n\n### Step 1: Test\n\n### Step 2: Write\n\n## 2. Show it\n",
            two,
        ),
        (
            "# App\n\n## Parts\n\n### 1. Server\n\n### 2. Page\n\n## Steps\n\n### 1. Add a table\n\n### 2. Show it\n",
            two,
        ),
        (
            "# App\n\nSell.\n\n## Comments on the issue\n\n- [ ] T001 Mine\n- [ ] T002 Pay\n",
            &["Implement App"],
        ),
        ("====\nShop\n====\n\nSell things.\n", &["Implement Shop"]),
        ("Just make the button blue.", &["Implement spec"]),
    ];
    for (text, expected) in cases {
        assert_eq!(titles(text), *expected, "in:\n{text}");
    }
    assert!(titles(&format!("1. {}\n2. b\n", "長".repeat(200)))[0].chars().count() < 80);
}

fn holds(ranges: &[Lines], line: usize) -> bool {
    ranges.iter().any(|lines| lines.contains(&line))
}

fn proposal() -> impl Strategy<Value = Proposal> {
    let number = prop_oneof![9 => -5..80i64, 1 => any::<i64>()];
    let ranges = || prop::collection::vec(prop::collection::vec(number.clone(), 0..4), 0..4);
    let ticket =
        (".{0,100}", ranges(), prop::collection::vec(-1..8i64, 0..4), prop::bool::weighted(0.2));
    let ticket = ticket.prop_map(|(title, lines, after, acceptance)| Proposed {
        title,
        lines,
        after,
        acceptance,
        checks: vec!["c".into()],
        ..Proposed::default()
    });
    (prop::collection::vec(ticket, 0..7), ranges(), ranges()).prop_map(
        |(tickets, constraints, not_work)| Proposal {
            tickets,
            constraints,
            not_work,
            ..Proposal::default()
        },
    )
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn whatever_is_proposed_no_line_of_work_is_lost(proposal in proposal()) {
        let spec = Spec::new(EXAMPLE);
        let Split { parts, shared, not_work, .. } = reconcile(&spec, "spec", Some(&proposal));
        let in_a_ticket = |line| parts.iter().any(|part| holds(&part.lines, line));
        for (line, _) in spec.numbered().filter(|(_, text)| !text.is_empty()) {
            let is_work = (20..=62).contains(&line);
            prop_assert!(in_a_ticket(line) || holds(&shared, line) || (!is_work && holds(&not_work, line)), "line {}", line);
        }
        for unit in [20..=23, 25..=29, 31..=41, 43..=46, 48..=51, 53..=55] {
            prop_assert!(parts.iter().any(|part| !part.acceptance && unit.clone().any(|line| holds(&part.lines, line))));
        }
        for (place, part) in parts.iter().enumerate() {
            prop_assert!((1..80).contains(&part.title.chars().count()));
            prop_assert!(part.lines.iter().all(|lines| spec.has_line(*lines.start()) && spec.has_line(*lines.end()) && !lines.is_empty()));
            prop_assert!(part.after.iter().all(|id| parts[..place].iter().any(|earlier| earlier.id == *id)));
            prop_assert!(parts[..place].iter().all(|earlier| earlier.id != part.id && earlier.acceptance <= part.acceptance));
        }
    }
}
