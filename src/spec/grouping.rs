//! Tells the round brackets that change what a script means from those that Prettier adds and removes.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Match, Regex};

use crate::sys::text::pattern;

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[\w$]+|//|/\*|\*/|\.\.\.|=>|\?\.|\?\?|\|\||&&|[=!]==?|[<>]=|\S"));
/// Prettier may put brackets around all that follows one of these.
const KEYWORDS: [&str; 9] =
    ["return", "throw", "yield", "case", "default", "in", "of", "else", "extends"];
const CALL: u8 = 7;

struct Open {
    /// Which token it is.
    index: usize,
    /// Of the operators directly inside.
    weakest: Option<u8>,
}

/// What stands between each pair that holds an operator apart from a stronger one beside the pair,
/// as in `(a + b) * c` or `f(a + b)`.
pub fn needed_brackets(code: &str) -> Vec<Range<usize>> {
    let tokens: Vec<_> = TOKEN.find_iter(code).collect();
    let text = |index: usize| tokens.get(index).map_or("", |token| token.as_str());
    let (mut open, mut needed) = (Vec::<Open>::new(), Vec::new());
    for (index, token) in tokens.iter().enumerate() {
        match token.as_str() {
            "(" | "[" | "{" => open.push(Open { index, weakest: None }),
            ")" | "]" | "}" => {
                let Some(Open { index: first, weakest: Some(inner) }) = open.pop() else {
                    continue;
                };
                let before = first.checked_sub(1).map(|before| tokens[before]);
                // After a name on the line above, Prettier may have put a semicolon.
                let is_near = |before: &Match| {
                    strength(before.as_str()).is_some()
                        || !code[before.end()..tokens[first].start()].contains('\n')
                };
                let before = before.filter(is_near).map_or("", |before| before.as_str());
                let is_markup = text(first + 1) == "<";
                if text(first) == "(" && !is_markup && groups(before, inner, text(index + 1)) {
                    needed.push(tokens[first].end()..token.start());
                }
            }
            other => {
                if let (Some(pair), Some(own)) = (open.last_mut(), strength(other)) {
                    pair.weakest = Some(pair.weakest.map_or(own, |weakest| weakest.min(own)));
                }
            }
        }
    }
    needed
}

fn groups(before: &str, inner: u8, after: &str) -> bool {
    let is_name = before.starts_with(char::is_alphabetic) && !KEYWORDS.contains(&before);
    let left = if is_name || before == "!" { Some(CALL) } else { strength(before) };
    let right = if matches!(after, "." | "?.") { Some(CALL) } else { strength(after) };
    // The order matters in `a - (b - c)`, though neither is stronger.
    left.max(right) > Some(inner) || matches!(before, "-" | "/") && left == Some(inner)
}

fn strength(operator: &str) -> Option<u8> {
    Some(match operator {
        "?" => 1,
        "||" | "??" => 2,
        "&&" => 3,
        "==" | "===" | "!=" | "!==" | "<" | ">" | "<=" | ">=" => 4,
        "+" | "-" => 5,
        "*" | "/" | "%" => 6,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn needed(code: &str) -> Vec<&str> {
        needed_brackets(code).into_iter().map(|inside| &code[inside]).collect()
    }

    #[test]
    fn brackets_that_change_the_order_are_needed() {
        for (code, inside) in [
            ("total = (a + b) * c", "a + b"),
            ("admin && (owner || guest)", "owner || guest"),
            ("!(a && b)", "a && b"),
            ("a - (b - c)", "b - c"),
            ("round(net * 100) / 100", "net * 100"),
            ("(a ?? b).length", "a ?? b"),
        ] {
            assert_eq!(needed(code), [inside]);
        }
    }

    #[test]
    fn those_that_prettier_adds_or_removes_are_not() {
        for code in [
            "(a && b) || c",
            "map((x) => (x ? 1 : 2))",
            "return (\n a &&\n b\n)",
            "ok && (\n <p>{a ? b : c} or ?</p>\n)",
            "[...(a || [])]",
            "x = (a + b)\n// why",
            "new Date()",
            "(a: T): void\n(b?: T): void",
            ") ( ] unbalanced",
        ] {
            assert_eq!(needed(code), [""; 0], "{code}");
        }
    }
}
