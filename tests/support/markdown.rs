//! Compares a spec and its grilled file as a reader sees them.

use pulldown_cmark::html;

fn rendered(text: &str) -> String {
    let spec = jeff::spec::Spec::new(text);
    let (front, body) = spec.text().split_at(jeff::spec::markdown::front_matter_len(spec.text()));
    let mut page = front.to_owned();
    html::push_html(&mut page, jeff::spec::markdown::parser(body));
    page
}

/// Every insertion renders as one blockquote of its own, and the rest exactly as before.
#[track_caller]
pub fn assert_renders_alike(original: &str, grilled: &str) {
    let insertion = r"<!-- jeff:[^\n]* -->\n<blockquote>\n(?:<p>[^\n]*</p>\n|</?ul>\n|<li>[^\n]*</li>\n|(?s:<table>.*?</table>)\n)+</blockquote>\n(?:<!-- jeff-record [^\n]*\n)* *<!-- /jeff -->";
    let insertion = regex::Regex::new(insertion).unwrap();
    let words =
        |page: String| insertion.replace_all(&page, "").split_whitespace().collect::<String>();
    assert_eq!(words(rendered(grilled)), words(rendered(original)), "in:\n{grilled}");
}
