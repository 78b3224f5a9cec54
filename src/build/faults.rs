//! Findings of different judges that are about one fault.

use crate::tasks::Finding;

/// Groups the places of `findings`, each given with its judge. One judge's findings stay apart,
/// since by its own account they are different faults.
pub fn grouped<J: PartialEq>(findings: &[(J, &Finding)]) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (place, (judge, finding)) in findings.iter().enumerate() {
        let fits = |group: &&mut Vec<usize>| {
            let first = findings[group[0]].1;
            group.iter().all(|other| findings[*other].0 != *judge)
                && first.file == finding.file
                && (first.line == finding.line || first.what == finding.what)
        };
        match groups.iter_mut().find(fits) {
            Some(group) => group.push(place),
            None => groups.push(vec![place]),
        }
    }
    groups
}

/// The first of a group, with what the others say in other words. They may still be two faults.
pub fn joined<J>(findings: &[(J, &Finding)], group: &[usize]) -> Finding {
    let mut all = findings[group[0]].1.clone();
    for Finding { what, why, .. } in group[1..].iter().map(|place| findings[*place].1) {
        let is_new = |words: &&String| **words != all.what && !all.why.contains(*words);
        let new: Vec<_> = [what, why].into_iter().filter(is_new).map(String::as_str).collect();
        if !new.is_empty() {
            all.why += &format!(" Another judge says of the same place: {}", new.join(" — "));
        }
    }
    all
}
