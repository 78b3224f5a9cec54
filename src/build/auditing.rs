//! Holds an audit to a ruling on every hit of the scan.

use super::replies::{Audited, miscount};
use super::scan::{self, Hit};
use crate::sys::text::{clip, list, one_line};
use crate::tasks::returns::{CategoryCheck, Checklist, ScanSummary, categories};
use crate::tasks::{Class, Covered, Finding, HitRuling, Severity, Stage, Unknown};

pub struct AuditCheck {
    hits: Vec<Hit>,
}

/// What one pattern has matched in one file. It gets one ruling, so the list stays short.
struct Group<'a> {
    id: String,
    first: &'a Hit,
    lines: Vec<usize>,
}

impl AuditCheck {
    /// `patch` is the change, without context.
    pub fn of(patch: &str) -> Self {
        Self { hits: scan::patch(patch) }
    }

    pub fn listing(&self) -> String {
        if self.hits.is_empty() {
            return "The scan has no hits.".into();
        }
        let line = |Group { id, first, lines }: Group| {
            let (Hit { file, category, what, .. }, lines) = (first, list(lines));
            format!(
                "{id} ({category}): {what}, in {}, line {}\n",
                one_line(file),
                clip(&lines, 400)
            )
        };
        self.groups().into_iter().map(line).collect()
    }

    /// Why the audit is void, if it is.
    pub fn flaw(&self, audit: &Audited) -> Option<String> {
        if let Some(hit) = self.hits.iter().find(|hit| is_skipped(audit, hit.category)) {
            return Some(format!(
                "it has not examined the scan's hit at {}:{}",
                hit.file, hit.line
            ));
        }
        if categories().all(|category| is_skipped(audit, category)) {
            return Some("it has examined nothing".into());
        }
        let groups = self.groups();
        let wanted = groups.iter().map(|group| &*group.id);
        miscount(wanted, audit.hits.iter().map(|ruled| &*ruled.id)).or_else(|| {
            let bare = audit.hits.iter().find(|ruled| ruled.reason.trim().is_empty())?;
            Some(format!("for {} it gives no reason", bare.id))
        })
    }

    pub fn rulings(&self, audit: &Audited) -> Vec<HitRuling> {
        let ruling = |Group { id, first, lines }: Group| {
            let ruled = audit.hits.iter().find(|ruled| ruled.id == id)?;
            Some(HitRuling {
                file: first.file.clone(),
                lines,
                what: first.what.into(),
                is_harmless: ruled.is_harmless,
                reason: one_line(&ruled.reason),
                other: Unknown::new(),
            })
        };
        self.groups().into_iter().filter_map(ruling).collect()
    }

    pub fn checklist(&self, audit: &Audited, base: &str) -> Checklist {
        let coverage = categories().map(|category| {
            let status = if is_skipped(audit, category) {
                Covered::Not
            } else if self.hits.iter().any(|hit| hit.category == category) {
                Covered::WithHits
            } else {
                Covered::NoHits
            };
            CategoryCheck { category: category.into(), status }
        });
        let scan = ScanSummary {
            command: format!("cook scan {base}"),
            recommendation: scan::recommendation(&self.hits),
            report_path: "-".into(),
        };
        Checklist::Audit { coverage: coverage.collect(), scan }
    }

    fn groups(&self) -> Vec<Group<'_>> {
        let mut groups: Vec<Group> = Vec::new();
        for hit in &self.hits {
            let mut in_file = groups.iter_mut().rev().take_while(|it| it.first.file == hit.file);
            match in_file.find(|group| group.first.what == hit.what) {
                Some(group) => group.lines.push(hit.line),
                None => {
                    let id = format!("H{}", groups.len() + 1);
                    groups.push(Group { id, first: hit, lines: vec![hit.line] });
                }
            }
        }
        groups
    }
}

/// Code makes it, so that no audit can find a hit real and still pass the change.
pub fn finding(ruling: &HitRuling) -> Option<Finding> {
    (!ruling.is_harmless).then(|| Finding {
        file: ruling.file.clone(),
        line: ruling.lines.first().map_or(1, |line| *line as i64),
        severity: Severity::High,
        class: Class::Blocking,
        kick_to: Stage::Implement,
        what: format!("{} has {}", ruling.file, ruling.what),
        why: ruling.reason.clone(),
        ..Finding::default()
    })
}

fn is_skipped(audit: &Audited, category: &str) -> bool {
    audit.not_examined.iter().any(|skipped| skipped.trim().eq_ignore_ascii_case(category))
}
