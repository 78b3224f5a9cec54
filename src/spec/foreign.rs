//! Markdown by someone else, made fit to stand in a file to which jeff adds sections of its own.

use super::markdown::{literal, quoted};
use super::{Heading, Lines, Spec, insert};

/// `text` with a fence or tag that it leaves open put into a quotation, where it ends.
pub fn closed(text: &str) -> String {
    let spec = Spec::new(text.trim_end());
    let (safe, last) = (insert::last_safe_line(&spec), spec.line_count());
    if safe >= last {
        return spec.text().trim_end().to_owned();
    }
    let lines = |lines: Lines| lines.map(|line| spec.line(line)).collect::<Vec<_>>();
    let [whole, open] = [1..=safe, safe + 1..=last].map(|range| lines(range).join("\n"));
    format!("{whole}\n\n{}", quoted(open.trim_start_matches('\n'))).trim_start().to_owned()
}

/// `text` with `label` before each heading that could pass for one of jeff's. `is_reserved` gets
/// only a heading's letters, in lower case, so that no spacing or markup gets one past it.
pub fn labelled(text: &str, label: &str, is_reserved: impl Fn(&str) -> bool) -> String {
    let spec = Spec::new(text);
    let mut lines: Vec<_> = (1..=spec.line_count()).map(|line| spec.line(line).into()).collect();
    for Heading { level, text, lines: section } in spec.outline().headings.iter().rev() {
        if is_reserved(&text.replace(|c: char| !c.is_alphabetic(), "").to_lowercase()) {
            let (first, last) = spec.block_around(*section.start()).into_inner();
            let heading: String = format!("{} {label}: {}", "#".repeat(*level), literal(text));
            lines.splice(first - 1..last, [heading]);
        }
    }
    lines.join("\n")
}
