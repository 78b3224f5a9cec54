//! A small language for the shape of JSON, which reports every breach with its path.

use std::fmt;

use serde_json::Value;

#[derive(Clone, Copy)]
pub enum Shape {
    /// A description, and its test.
    Is(&'static str, fn(&Value) -> bool),
    /// One of these words, which spaces separate.
    Word(&'static str),
    OrNull(&'static Shape),
    List(&'static Shape),
    NonEmptyList(&'static Shape),
    /// An object that may have other keys too. A name that ends in `?` may be absent.
    Open(Fields),
    Closed(Fields),
}

pub type Fields = &'static [(&'static str, Shape)];

/// The way to a value. It lives on the stack, so that valid data costs no allocation.
#[derive(Clone, Copy)]
enum Path<'a> {
    Root,
    Key(&'a Path<'a>, &'a str),
    Index(&'a Path<'a>, usize),
}

pub const FILLED: Shape = Shape::Is("a string that is not empty", |value| {
    value.as_str().is_some_and(|text| !text.is_empty())
});

impl Shape {
    pub fn breaches(&self, value: &Value) -> Vec<String> {
        let mut found = Vec::new();
        self.check(value, Path::Root, &mut found);
        found
    }

    fn check(&self, value: &Value, path: Path<'_>, found: &mut Vec<String>) {
        match (self.without_null(), value) {
            (_, Value::Null) if matches!(self, Self::OrNull(_)) => {}
            (Self::Is(_, test), _) if test(value) => {}
            (Self::Word(words), Value::String(word))
                if words.split(' ').any(|known| known == word) => {}
            (Self::NonEmptyList(_), Value::Array(items)) if items.is_empty() => {
                found.push(format!("{path} is invalid: it is empty"))
            }
            (Self::List(shape) | Self::NonEmptyList(shape), Value::Array(items)) => {
                items
                    .iter()
                    .enumerate()
                    .for_each(|(index, item)| shape.check(item, Path::Index(&path, index), found));
            }
            (whole @ (Self::Open(fields) | Self::Closed(fields)), Value::Object(object)) => {
                for (name, shape) in *fields {
                    let key = name.trim_end_matches('?');
                    match object.get(key) {
                        Some(value) => shape.check(value, Path::Key(&path, key), found),
                        None if key == *name => found
                            .push(format!("{} is invalid: it is missing", Path::Key(&path, key))),
                        None => {}
                    }
                }
                if matches!(whole, Self::Closed(_)) {
                    let unknown = object.keys().filter(|key| {
                        fields.iter().all(|(name, _)| name.trim_end_matches('?') != *key)
                    });
                    found.extend(unknown.map(|key| {
                        format!("{} is invalid: there is no such key", Path::Key(&path, key))
                    }));
                }
            }
            _ => found.push(format!("{path} is invalid: expected {self}")),
        }
    }

    fn without_null(&self) -> &Self {
        if let Self::OrNull(shape) = self { shape } else { self }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Is(what, _) => f.write_str(what),
            Self::Word(words) => write!(f, "one of: {words}"),
            Self::OrNull(shape) => write!(f, "null or {shape}"),
            Self::List(_) | Self::NonEmptyList(_) => f.write_str("an array"),
            Self::Open(_) | Self::Closed(_) => f.write_str("an object"),
        }
    }
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => f.write_str("the whole"),
            Self::Key(Self::Root, key) => f.write_str(key),
            Self::Key(parent, key) => write!(f, "{parent}.{key}"),
            Self::Index(parent, index) => write!(f, "{parent}[{index}]"),
        }
    }
}
