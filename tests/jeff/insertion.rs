//! Insertion and strip, on documents made of the pieces that break them.

use jeff::spec::insert::{self, Note};
use jeff::spec::markdown::{literal, plain};
use jeff::spec::{Moves, Spec};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::support::markdown::assert_renders_alike;
use crate::support::seeded;

const PIECES: &[&str] = &[
    "",
    "",
    "",
    "text",
    "日本語の文",
    "# Title",
    "## Part",
    "===",
    "---",
    "key: value",
    "***",
    "- item",
    "  - nested",
    "* other",
    "1. first",
    "10. tenth",
    "   more",
    "-",
    "- [ ] task",
    "-\ttab",
    "\tcode",
    "    code",
    "> quote",
    "> - both",
    "```",
    "````md",
    "  ```",
    "~~~",
    "| a | b |",
    "|---|---|",
    "<div>",
    "</div>",
    "<!--",
    "-->",
    "<pre>",
    "</pre>",
    "[link]",
    "[link]: /url",
    "[^1]: note",
    "a[^1]",
    "hard  ",
    "- ```",
];
const MARKERS: &[&str] = &[
    "<!-- jeff:Q1 -->",
    "  <!-- jeff:~Q2 -->",
    "<!-- /jeff -->",
    "<!-- jeff:stamp {} -->",
    "\u{feff}",
];

fn document(
    pieces: Vec<&'static str>,
    endings: Vec<&'static str>,
) -> impl Strategy<Value = String> {
    (prop::collection::vec((select(pieces), select(endings)), 1..16), any::<bool>()).prop_map(
        |(lines, is_ended)| {
            let text: String = lines.iter().flat_map(|(line, ending)| [*line, *ending]).collect();
            if is_ended { text } else { text.trim_end_matches(['\r', '\n']).to_owned() }
        },
    )
}

fn grill(saved: &str, places: &[Index], words: &str) -> String {
    let spec = Spec::new(saved);
    let note = |place: &Index| Note {
        label: "Q1".into(),
        about: Some(place.index(spec.line_count() + 1)),
        lines: vec![format!("**Q1.** {}", literal(words)), String::new(), "[CONSENSUS] So.".into()],
        comments: Vec::new(),
    };
    let last = Note {
        label: format!("stamp {}", insert::hidden("{\"a\":\"-->\"}")),
        about: None,
        lines: vec!["Ready.".into()],
        comments: vec!["<!-- jeff-record 0 {} -->".into()],
    };
    insert::insert(saved, &spec, &places.iter().map(note).chain([last]).collect::<Vec<_>>())
}

fn words() -> impl Strategy<Value = String> {
    let bits = [
        "`",
        "``",
        "*",
        "_",
        "<b>",
        "&amp;",
        "[x](y)",
        "\\",
        "~~",
        "\n",
        " ",
        "a",
        "<!-- /jeff -->",
        "![i]",
        "\r",
    ];
    prop::collection::vec(select(bits.to_vec()), 0..8).prop_map(|bits| bits.concat())
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn strip_returns_the_original_byte_for_byte(
        saved in document([PIECES, MARKERS].concat(), vec!["\n", "\n", "\r\n", "\r"]),
        places in prop::collection::vec(any::<Index>(), 0..5),
        words in words(),
    ) {
        let grilled = grill(&saved, &places, &words);
        prop_assert_eq!(insert::stamp(&grilled), Some("{\"a\":\"--\\u003e\"}"));
        prop_assert_eq!(insert::strip(&grilled), saved);
    }

    #[test]
    fn no_insertion_changes_how_the_rest_renders(
        saved in document(PIECES.to_vec(), vec!["\n"]),
        places in prop::collection::vec(any::<Index>(), 0..5),
        words in words(),
    ) {
        assert_renders_alike(&saved, &grill(&saved, &places, &words));
    }

    #[test]
    fn foreign_text_renders_as_its_own_words(words in words().prop_filter("no code", |words| !words.contains('`'))) {
        let sentence = format!("x {words} x");
        prop_assert_eq!(plain(&literal(&sentence)), jeff::sys::text::one_line(&sentence));
    }

    #[test]
    fn a_line_is_only_followed_to_where_its_words_are(
        old in document(PIECES.to_vec(), vec!["\n"]),
        new in document(PIECES.to_vec(), vec!["\n"]),
    ) {
        let (old, new) = (Spec::new(&old), Spec::new(&new));
        let moves = Moves::between(&old, &new);
        for (line, text) in old.numbered() {
            let word = text.split_whitespace().last().filter(|word| !["-", "*"].contains(word)).unwrap_or("");
            let is_there = |moved| new.has_line(moved) && new.slice(moved.saturating_sub(15)..=moved + 15).contains(word);
            prop_assert!(moves.follow(line).is_none_or(is_there));
            prop_assert_eq!(Moves::between(&old, &old).follow(line), Some(line));
        }
    }
}

#[test]
fn a_note_on_a_list_item_stays_beside_it() {
    let saved = "1. one\n   - inner\n2. two\n";
    let note =
        Note { label: "Q1".into(), about: Some(2), lines: vec!["Note.".into()], comments: vec![] };
    let grilled = insert::insert(saved, &Spec::new(saved), &[note]);
    assert!(grilled.starts_with(
        "1. one\n   - inner\n     <!-- jeff:Q1 -->\n     > Note.\n     <!-- /jeff -->\n2. two\n"
    ));
}
