//! Merges two changes to a manifest that git cannot, since both add packages at one place.

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Map, Value};

use super::manifests::{is_manifest, split};

/// `None` if it is no manifest, or if the changes need a builder's judgment.
pub fn manifest(path: &str, [base, ours, theirs]: [&str; 3]) -> Option<String> {
    match split(path).1 {
        "package.json" => {
            let [base, one, other] =
                [base, ours, theirs].map(|text| serde_json::from_str(text).ok());
            let merged = values(base.as_ref(), Some(&one?), Some(&other?), "")??;
            let second = ours.lines().nth(1).unwrap_or("  ");
            let indent = &second[..second.len() - second.trim_start().len()];
            let (mut text, format) = (Vec::new(), PrettyFormatter::with_indent(indent.as_bytes()));
            merged.serialize(&mut Serializer::with_formatter(&mut text, format)).ok()?;
            Some(String::from_utf8(text).ok()? + "\n")
        }
        "setup.py" => None,
        name if is_manifest(path) => additions(base, ours, theirs)
            .filter(|text| !name.ends_with(".toml") || toml::from_str::<toml::Table>(text).is_ok()),
        _ => None,
    }
}

/// The outer `None` is a conflict, and the inner one a key that is not there.
fn values(
    base: Option<&Value>,
    ours: Option<&Value>,
    theirs: Option<&Value>,
    key: &str,
) -> Option<Option<Value>> {
    if ours == theirs || theirs == base {
        return Some(ours.cloned());
    }
    if ours == base {
        return Some(theirs.cloned());
    }
    let (ours, theirs, mut merged) = (ours?.as_object()?, theirs?.as_object()?, Map::new());
    for key in ours.keys().chain(theirs.keys()) {
        let value =
            values(base.and_then(|base| base.get(key)), ours.get(key), theirs.get(key), key)?;
        merged.extend(value.map(|value| (key.clone(), value)));
    }
    if key.ends_with("ependencies") {
        merged.sort_keys();
    }
    Some(Some(merged.into()))
}

/// Both sides' lines, if both have only added lines.
fn additions(base: &str, ours: &str, theirs: &str) -> Option<String> {
    let (ours, theirs) = (gaps(base, ours)?, gaps(base, theirs)?);
    let (mut kept, mut merged) = (base.lines(), Vec::new());
    for (one, other) in ours.iter().zip(&theirs) {
        // A heading or a bracket that both have added is wanted once.
        let same = |(a, b): &(&&str, &&str)| a == b;
        let start = one.iter().zip(other).take_while(same).count();
        let end =
            one[start..].iter().rev().zip(other[start..].iter().rev()).take_while(same).count();
        merged.extend(
            one[..one.len() - end].iter().chain(&other[start..]).copied().chain(kept.next()),
        );
    }
    Some(merged.join("\n") + "\n")
}

/// The lines that `new` has before each line of `base`, and after the last.
fn gaps<'a>(base: &str, new: &'a str) -> Option<Vec<Vec<&'a str>>> {
    let (mut wanted, mut gaps) = (base.lines().peekable(), vec![Vec::new()]);
    for line in new.lines() {
        match wanted.next_if_eq(&line) {
            Some(_) => gaps.push(Vec::new()),
            None => gaps.last_mut()?.push(line),
        }
    }
    wanted.next().is_none().then_some(gaps)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn additions_merge_and_two_versions_of_one_package_do_not() {
        let with = |entry: &str| format!("{{\n\t\"dependencies\": {{{entry}}}\n}}");
        let merge = |a, b| manifest("package.json", ["{}", &with(a), &with(b)]);
        let both = "{\n\t\"dependencies\": {\n\t\t\"a\": \"1\",\n\t\t\"b\": \"1\"\n\t}\n}\n";
        assert_eq!(merge(r#""b": "1""#, r#""a": "1""#).as_deref(), Some(both));
        assert_eq!(merge(r#""a": "1""#, r#""a": "2""#), None);

        let merge = |a, b| manifest("Cargo.toml", ["[p]\n", a, b]);
        assert_eq!(
            merge("[p]\n[d]\na = 1", "[p]\n[d]\nb = 1").as_deref(),
            Some("[p]\n[d]\na = 1\nb = 1\n")
        );
        assert_eq!(merge("[p]\na = 1", "[p]\na = 2"), None);
        assert_eq!(merge("[q]\na = 1", "[p]\nb = 1"), None);
    }
}
