//! Finds the cards in a sheet that has come back, and what was ticked and written on each.

use std::sync::LazyLock;

use regex::Regex;

use super::labels::{self, Label};
use super::words::{after, is_invisible};
use crate::cookoff::Id;
use crate::sys::text::{one_line, pattern};

/// One copy of a card. Its texts are as they came, with whatever markup is left.
#[derive(Debug, Clone, PartialEq)]
pub struct ReturnedCard {
    pub(super) id: Id,
    pub(super) question: String,
    /// `None` if that part of the card is gone.
    pub(super) spec: Option<String>,
    pub(super) standing: String,
    pub(super) options: Vec<ReturnedOption>,
    pub(super) is_dismissed: bool,
    pub(super) written: String,
    /// Words and marks among the options that are no tick.
    pub(super) remarks: Vec<String>,
    /// A rendered page gives up its words, but not its boxes.
    pub(super) has_boxes: bool,
    pub(super) has_end: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct ReturnedOption {
    pub key: char,
    pub text: String,
    pub price: String,
    pub is_ticked: bool,
}

/// A label, and all that stands between it and the next.
struct Field<'a> {
    label: Label,
    text: &'a str,
    /// Where the label starts in the sheet.
    start: usize,
}

/// Every copy of every card, in order. Text outside the cards is passed over.
pub fn read(sheet: &str) -> Vec<ReturnedCard> {
    let sheet =
        sheet.replace("\r\n", "\n").replace(['\r', '\u{2028}'], "\n").replace(is_invisible, "");
    let fields = fields(&sheet);
    let same_card = |one: &Field<'_>, next: &Field<'_>| {
        !matches!(one.label, Label::End(_)) && !matches!(next.label, Label::Question(_))
    };
    fields.chunk_by(same_card).filter_map(|fields| card(&sheet, fields)).collect()
}

fn fields(sheet: &str) -> Vec<Field<'_>> {
    let mut found: Vec<(Label, usize, usize)> = Vec::new();
    let mut from = 0;
    for (colon, _) in sheet.match_indices(':') {
        let is_in_answer = matches!(found.last(), Some((Label::OwnAnswer, ..)));
        // An answer may well start with "Option b:".
        let counts = |label| !is_in_answer || matches!(label, Label::Question(_) | Label::End(_));
        if let Some((label, start)) = labels::ending(&sheet[from..colon])
            && counts(label)
        {
            found.push((label, from + start, colon + 1));
        }
        from = colon + 1;
    }
    let ends = found.iter().skip(1).map(|(_, start, _)| *start).chain([sheet.len()]);
    let field = |(&(label, start, body), end)| Field { label, text: &sheet[body..end], start };
    found.iter().zip(ends).map(field).collect()
}

fn card(sheet: &str, fields: &[Field<'_>]) -> Option<ReturnedCard> {
    let id = fields.iter().find_map(|field| match field.label {
        Label::Question(id) | Label::End(id) => Some(id),
        _ => None,
    })?;
    let mut card = ReturnedCard {
        id,
        question: String::new(),
        spec: None,
        standing: String::new(),
        options: Vec::new(),
        is_dismissed: false,
        written: String::new(),
        remarks: Vec::new(),
        has_boxes: false,
        has_end: false,
    };
    // What follows the last of jeff's fixed words, which only the reader can have changed.
    let mut gap = "";
    for &Field { label, text, start } in fields {
        let has_box = matches!(label, Label::Choice(_) | Label::Dismiss);
        let (before, tick) = if has_box { split_box(gap) } else { (gap, None) };
        card.has_boxes |= tick.is_some();
        card.remarks.extend(remark(before));
        let is_ticked = tick == Some(true);
        gap = "";
        match label {
            Label::Question(_) => card.question = text.into(),
            Label::Spec => card.spec = Some(text.into()),
            Label::Standing => card.standing = text.into(),
            Label::Boxes => gap = text,
            Label::Choice(key) => {
                card.options.push(ReturnedOption {
                    key,
                    text: without_bullet(text).into(),
                    price: String::new(),
                    is_ticked,
                });
            }
            Label::Price => {
                if let Some(option) = card.options.last_mut() {
                    option.price = without_bullet(text).into();
                }
            }
            Label::PickedBy => gap = after_pickers(text),
            Label::Dismiss => {
                card.is_dismissed |= is_ticked;
                gap = after(text, labels::FINE_AS_IT_IS).unwrap_or(text);
            }
            Label::OwnAnswer => card.written = written(text, quote_depth(&sheet[..start])),
            Label::End(end) => card.has_end = end == id,
        }
    }
    Some(card)
}

fn after_pickers(text: &str) -> &str {
    let others = [labels::BY_BOTH, labels::BY_NEITHER, labels::BY_UNKNOWN];
    let mut pickers = labels::BY_ONE.into_iter().chain(others);
    pickers.find_map(|words| after(text, words)).unwrap_or(text)
}

/// `text` without the bullet of the item that follows it. Word's second bullet is the letter o.
fn without_bullet(text: &str) -> &str {
    static BULLET: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?:\s[-–*+•◦○▪·]|\n[\s>]*o)[\s>]*$"));
    BULLET.find(text).map_or(text, |bullet| &text[..bullet.start()])
}

/// Takes the box off the end of `gap`, and says whether it is ticked.
fn split_box(gap: &str) -> (&str, Option<bool>) {
    const TICK: &str = "[xX×хХ✓✔√✅✗✘☑☒🗹🗸]";
    static BOX: LazyLock<Regex> = LazyLock::new(|| {
        let framed = format!(r"\\?[\[(][\s>]*(?<inside>{TICK}+|(?i:v|y|yes)|[*+])?[\s>]*\\?[\])]");
        pattern(&format!(
            r"(?:(?:{framed}|[☐□⬜])(?:\s*(?<beside>{TICK}))?|(?<bare>{TICK}))(?<space>[\s>*_]*)$"
        ))
    });
    // "Type an x in front of the option" may put it before the bullet or the box.
    static IN_FRONT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(r"\n[-*•>\s]*{TICK}(?:[-*•☐\t\p{{Zs}}]|\[\p{{Zs}}*\])*$"))
    });
    if let Some(found) = IN_FRONT.find(gap) {
        return (&gap[..found.start()], Some(true));
    }
    let Some(found) = BOX.captures(gap) else { return (gap, None) };
    let before = &gap[..gap.len() - found[0].len()];
    if ["inside", "beside", "bare"].iter().all(|name| found.name(name).is_none()) {
        return (before, Some(false));
    }
    // A mark at the end of one option must never tick the next, so it takes two signs of three.
    let lead = before.trim_end_matches(|c: char| c.is_whitespace() || c == '>');
    let has_bullet = lead.ends_with(['-', '–', '*', '+', '•', '·']);
    let is_on_its_line = !found["space"].contains('\n');
    let is_a_box = found.name("bare").is_none_or(|mark| "☑☒🗹".contains(mark.as_str()));
    let signs = [has_bullet, is_on_its_line, is_a_box].into_iter().filter(|sign| *sign).count();
    if signs >= 2 { (before, Some(true)) } else { (gap, None) }
}

fn remark(text: &str) -> Option<String> {
    let is_layout = |c: char| c.is_whitespace() || "->*+_–•◦○▪·".contains(c);
    Some(one_line(text.trim_matches(is_layout))).filter(|words| !words.is_empty())
}

/// How many times the line that `before` ends in has been quoted.
fn quote_depth(before: &str) -> usize {
    /// Keeps the work linear in a sheet that has lost its line ends.
    const WIDEST: usize = 1_000;
    let line: Vec<_> = before.chars().rev().take_while(|c| *c != '\n').take(WIDEST).collect();
    let marks = line.iter().rev().take_while(|c| **c == '>' || c.is_whitespace());
    marks.filter(|c| **c == '>').count()
}

/// The reader's own words. A `>` beyond the mail's quoting is one of them.
fn written(text: &str, depth: usize) -> String {
    fn unquoted(line: &str, depth: usize) -> &str {
        (0..depth).fold(line, |line, _| line.trim_start().strip_prefix('>').unwrap_or(line))
    }
    let mut lines = text.trim_end().trim_end_matches('(').split('\n');
    let first = lines.next().into_iter();
    let lines: Vec<_> = first.chain(lines.map(|line| unquoted(line, depth))).collect();
    let mut words = one_line(&lines.join(" "));
    while words.ends_with(" >") {
        words.truncate(words.len() - 2);
    }
    if remark(&words).is_some() { words } else { String::new() }
}
