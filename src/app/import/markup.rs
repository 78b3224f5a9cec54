//! What a `.docx` or `.odt` holds beside its text. The converter reads hidden text like any other,
//! runs the comments of an `.odt` into the text, and says nothing of those or of tracked changes.

use std::collections::HashMap;
use std::error::Error;
use std::io::{Cursor, Read, Write};
use std::ops::Range;

use roxmltree::{Document, Node};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

/// How the names start of the parts that hold text.
const TEXTS: [&str; 4] = ["word/document", "word/footnotes", "word/endnotes", "content.xml"];
/// The converter's own limit for one part.
const MOST_BYTES: u64 = 128 << 20;
/// Styles may be based on each other in a circle.
const MOST_BASES: usize = 32;

#[derive(Debug, Default)]
pub struct Markup {
    pub comments: usize,
    pub has_tracked_changes: bool,
    pub has_hidden_text: bool,
    /// The file without what the converter should not read, if it has any.
    pub cleaned: Option<Vec<u8>>,
}

/// By name: whether a style says that it hides text, and the style that it is based on.
#[derive(Default)]
struct Styles(HashMap<String, (Option<bool>, Option<String>)>);

impl Markup {
    pub fn of(file: &[u8]) -> Result<Self, Box<dyn Error>> {
        let mut archive = ZipArchive::new(Cursor::new(file))?;
        let names: Vec<_> = archive.file_names().map(str::to_owned).collect();
        let mut read = |name: &str| -> Result<_, Box<dyn Error>> {
            let mut xml = String::new();
            archive.by_name(name)?.take(MOST_BYTES).read_to_string(&mut xml)?;
            Ok(xml)
        };
        let parts = |starts: &'static [&str]| {
            let is_one = |name: &&String| starts.iter().any(|start| name.starts_with(start));
            names.iter().filter(move |name| is_one(name) && name.ends_with(".xml"))
        };
        let (mut markup, mut styles, mut cleaned) =
            (Self::default(), Styles::default(), HashMap::new());
        for name in parts(&["word/styles.", "word/styles2.", "styles.xml"]) {
            styles.add(&Document::parse(&read(name)?)?);
        }
        for name in parts(&TEXTS) {
            let xml = read(name)?;
            let part = Document::parse(&xml)?;
            styles.add(&part);
            let unwanted = part.descendants().filter(|node| markup.leaves_out(*node, &styles));
            let unwanted: Vec<_> = unwanted.map(|node| node.range()).collect();
            if !unwanted.is_empty() {
                cleaned.insert(name, without(&xml, &unwanted));
            }
        }
        if cleaned.is_empty() {
            return Ok(markup);
        }

        let mut copy = ZipWriter::new(Cursor::new(Vec::new()));
        let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        for name in &names {
            match cleaned.get(name) {
                Some(xml) => {
                    copy.start_file(name, stored)?;
                    copy.write_all(xml.as_bytes())?;
                }
                None => copy.raw_copy_file(archive.by_name(name)?)?,
            }
        }
        Ok(Self { cleaned: Some(copy.finish()?.into_inner()), ..markup })
    }

    /// Takes note of `node`, and says whether it has to go.
    fn leaves_out(&mut self, node: Node<'_, '_>, styles: &Styles) -> bool {
        let name = node.tag_name().name();
        let is_hidden = styles.hide(node) && has_text(node);
        self.comments += usize::from(["commentReference", "annotation"].contains(&name));
        self.has_tracked_changes |= ["ins", "del", "moveTo", "changed-region"].contains(&name);
        self.has_hidden_text |= is_hidden;
        is_hidden || name == "annotation"
    }
}

impl Styles {
    fn add(&mut self, part: &Document<'_>) {
        for style in part.descendants().filter(|node| node.tag_name().name() == "style") {
            let display = child(style, "text-properties").and_then(|it| attribute(it, "display"));
            let hides = vanishes(style).or(display.map(|display| display == "none"));
            let base = value(style, "basedOn").or(attribute(style, "parent-style-name"));
            if let Some(name) = attribute(style, "styleId").or(attribute(style, "name")) {
                self.0.insert(name.to_owned(), (hides, base.map(str::to_owned)));
            }
        }
    }

    fn says(&self, name: &str) -> Option<bool> {
        let chain = std::iter::successors(self.0.get(name), |(_, base)| self.0.get(base.as_ref()?));
        chain.take(MOST_BASES).find_map(|(hides, _)| *hides)
    }

    fn hide(&self, node: Node<'_, '_>) -> bool {
        let is_switched_off = |field| attribute(field, "is-hidden") == Some("true");
        match node.tag_name().name() {
            // Word's run of text.
            "r" => {
                let paragraph = node.ancestors().find(|it| it.tag_name().name() == "p");
                vanishes(node)
                    .or_else(|| self.says(value(child(node, "rPr")?, "rStyle")?))
                    .or_else(|| self.says(value(child(paragraph?, "pPr")?, "pStyle")?))
                    .unwrap_or(false)
            }
            // The rest is OpenDocument's.
            "p" | "h" | "span" => {
                attribute(node, "style-name").and_then(|style| self.says(style)) == Some(true)
                    || child(node, "hidden-paragraph").is_some_and(is_switched_off)
            }
            "hidden-text" => is_switched_off(node),
            "section" => attribute(node, "display") == Some("none") || is_switched_off(node),
            _ => false,
        }
    }
}

/// What a run or a style of Word's says itself about being hidden.
fn vanishes(node: Node<'_, '_>) -> Option<bool> {
    let switch = child(child(node, "rPr")?, "vanish")?;
    Some(!matches!(attribute(switch, "val"), Some("0" | "false" | "off")))
}

/// Word also hides the codes of its fields, which are no text and must stay in pairs.
fn has_text(node: Node<'_, '_>) -> bool {
    let is_code = |text: Node<'_, '_>| text.parent().is_some_and(|it| it.has_tag_name("instrText"));
    let is_text =
        |it: Node<'_, '_>| it.is_text() && it.text().is_some_and(|it| !it.trim().is_empty());
    node.descendants().any(|it| is_text(it) && !is_code(it))
}

/// `ranges` are in order, and one may lie within another.
fn without(xml: &str, ranges: &[Range<usize>]) -> String {
    let (mut kept, mut done) = (String::new(), 0);
    for range in ranges {
        kept.push_str(&xml[done..range.start.max(done)]);
        done = done.max(range.end);
    }
    kept + &xml[done..]
}

fn child<'a, 'xml>(node: Node<'a, 'xml>, name: &str) -> Option<Node<'a, 'xml>> {
    node.children().find(|child| child.tag_name().name() == name)
}

/// In any namespace, since Word has two.
fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.attributes().find(|it| it.name() == name).map(|it| it.value())
}

fn value<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    attribute(child(node, name)?, "val")
}
