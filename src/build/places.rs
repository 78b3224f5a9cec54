//! Checks the places that a review cites.

use std::path::Path;

use super::replies::Cited;
use crate::sys::Result;
use crate::sys::git::AsyncGit;
use crate::sys::text::{clip, count, one_line};
use crate::tasks::Place;

/// The place, or why there is none. `commits` are tried in turn, since a change also removes lines.
pub async fn find(
    git: AsyncGit<'_>,
    commits: [&str; 2],
    cited: &Cited,
) -> Result<Result<Place, String>> {
    let named = Path::new(cited.file.trim());
    let file = named.strip_prefix(git.0).or(named.strip_prefix(".")).unwrap_or(named);
    let mut flaw = file.starts_with(".jeff").then(|| "that is no part of the work".to_owned());
    let file = file.display().to_string();
    if flaw.is_none() {
        for commit in commits {
            let Some(text) = git.file_at(commit, &file).await? else { continue };
            match line_in(&text, cited.line as usize, &cited.quote) {
                Ok(line) => return Ok(Ok(Place { file, line })),
                Err(why) => flaw = flaw.or(Some(why)),
            }
        }
    }
    let flaw = flaw.unwrap_or_else(|| "there is no such file".into());
    Ok(Err(format!("cites {file}:{}, and {flaw}", cited.line)))
}

/// Models copy words well and count lines badly, so the quote decides where there is one.
fn line_in(text: &str, claimed: usize, quote: &str) -> Result<usize, String> {
    let squeeze = |text: &str| text.split_whitespace().collect::<String>();
    // It may come from the diff, run over several lines, or leave words out.
    let pieces = quote.lines().flat_map(|line| line.trim_start_matches(['+', '-']).split("..."));
    let pieces = pieces.flat_map(|piece| piece.split('…')).map(squeeze);
    let Some(words) = pieces.filter(|piece| !piece.is_empty()).max_by_key(String::len) else {
        let lines = text.lines().count();
        let is_there = (1..=lines.max(1)).contains(&claimed);
        return is_there
            .then_some(claimed)
            .ok_or_else(|| format!("that file has {}", count(lines, "line")));
    };
    let (mut whole, mut starts) = (String::new(), Vec::new());
    for line in text.lines() {
        starts.push(whole.len());
        whole.push_str(&squeeze(line));
    }
    whole
        .match_indices(&words)
        .map(|(offset, _)| starts.partition_point(|start| *start <= offset))
        .min_by_key(|line| line.abs_diff(claimed))
        .ok_or_else(|| format!("“{}” is not in that file", clip(&one_line(quote), 80)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "fn a() {\n\n    go(1,\n       2);\n}\n\n    go(1, 2);\n";

    #[test]
    fn a_quote_corrects_the_line_to_the_nearest_that_has_it() {
        for (claimed, quote, found) in
            [(1, "go(1, 2);", 3), (90, "+  go(1,2)", 7), (0, "fn a() { ... }", 1), (5, "", 5)]
        {
            assert_eq!(line_in(TEXT, claimed, quote), Ok(found), "{quote}");
        }
        assert_eq!(line_in("", 1, " "), Ok(1));
    }

    #[test]
    fn words_or_a_line_that_are_not_there_are_no_place() {
        for (claimed, quote) in [(3, "stop()"), (8, ""), (0, "")] {
            assert!(line_in(TEXT, claimed, quote).is_err(), "{claimed} {quote}");
        }
    }
}
