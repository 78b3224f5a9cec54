//! Masks keys in text: the values of secret variables, and whatever is shaped like a key.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::sync::LazyLock;

use regex::Regex;

use super::text::pattern;

const MASK: &str = "[masked]";
/// A shorter value, such as `1` or `true`, is a switch, and masking it would garble the text.
const SHORTEST: usize = 6;
/// How a word in the name of a secret variable ends.
const SECRET_WORDS: [&str; 9] =
    ["KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASS", "CREDENTIALS", "AUTH", "HEADERS"];

/// Each has one group: the words that lead up to the key, and are kept.
const SHAPES: [&str; 6] = [
    // Prefixes that vendors give their keys. In JSON, `\n` may come just before one.
    r"((?-u:\b)|\\[nrt])(?:sk-|[sr]k_live_|gh[opsur]_|github_pat_|glpat-|xox[a-z]-|npm_|hf_|AKIA|ASIA|AIza|eyJ)[0-9A-Za-z_.-]{16,}",
    r"((?i-u:bearer|authorization: basic) )[0-9A-Za-z_.~+/=-]{16,}",
    r#"((?i-u:(?:api|access|secret|private)[_-]?key|token|secret|password)[\\"']* ?[:=] ?[\\"']*)[^ \n\\"',}]{8,}"#,
    r#"(://[^ \n/:@"]*:)[^ \n/@"]+@"#,
    r#"(-----BEGIN [A-Z ]*PRIVATE KEY-----)[^"]*"#,
    // A key may be cut between two pieces of a stream. The whole text comes again at its end.
    r#"("delta":(?:\{"type":"[a-z_]+","[a-z_]+":)?")(?:[^"\\]|\\.)+"#,
];

#[derive(Default)]
pub struct Secrets {
    /// Longest first, since one may hold another.
    values: Vec<String>,
}

impl Secrets {
    pub fn of_environment() -> Self {
        let mut secrets = Self::default();
        for (name, value) in std::env::vars_os() {
            secrets.learn(&name, &value);
        }
        secrets
    }

    /// Remembers the value, if the name is that of a secret.
    pub fn learn(&mut self, name: &OsStr, value: &OsStr) {
        let name = name.to_string_lossy().to_uppercase();
        if !name.split('_').any(|word| SECRET_WORDS.iter().any(|end| word.ends_with(end))) {
            return;
        }
        self.add(&value.to_string_lossy());
    }

    pub fn add(&mut self, value: &str) {
        for line in value.lines().filter(|line| line.len() >= SHORTEST) {
            let as_json = serde_json::Value::from(line).to_string();
            self.values.extend([line.to_owned(), as_json[1..as_json.len() - 1].to_owned()]);
        }
        self.values.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        self.values.dedup();
    }

    pub fn mask_values<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut text = Cow::from(text);
        for value in &self.values {
            if text.contains(value) {
                text = text.replace(value, MASK).into();
            }
        }
        text
    }

    pub fn mask(&self, text: &str) -> String {
        static SHAPED: LazyLock<Regex> = LazyLock::new(|| pattern(&SHAPES.join("|")));
        let text = self.mask_values(text);
        let masked = |found: &regex::Captures<'_>| {
            let kept = found.iter().skip(1).flatten().next().map_or("", |lead| lead.as_str());
            format!("{kept}{MASK}")
        };
        SHAPED.replace_all(&text, masked).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_shaped_like_a_key_is_masked() {
        let key = "0a1B".repeat(6);
        let texts = [
            "sk-ant-KEY",
            r"one\nghp_KEY",
            "Authorization: Bearer KEY",
            r#"{\"apiKey\": \"KEY\"}"#,
            "AWS_SECRET_ACCESS_KEY=KEY",
            "postgres://me:KEY@host/db",
            r"-----BEGIN RSA PRIVATE KEY----- \nKEY",
            r#"{"delta":{"type":"input_json_delta","partial_json":"\"KEY"}}"#,
            r#"{"delta":"KEY"}"#,
        ];
        for text in texts {
            let (lead, rest) = text.rsplit_once("KEY").unwrap();
            let masked = Secrets::default().mask(&format!("{lead}{key}{rest}"));
            assert!(masked.contains(MASK) && !masked.contains("0a1B"), "{masked}");
        }
    }

    #[test]
    fn a_secret_variable_is_masked_also_inside_json_and_other_text_is_kept() {
        let mut secrets = Secrets::default();
        for (name, value) in [("PGPASSWORD", "a\"b c d"), ("USE_KEY", "1"), ("AUTHOR", "Someone")] {
            secrets.learn(name.as_ref(), value.as_ref());
        }
        assert_eq!(secrets.mask(r#"a"b c d, "a\"b c d""#), r#"[masked], "[masked]""#);
        let plain = r#"Someone's task-with-a-rather-long-name {"input_tokens":123456789}"#;
        assert_eq!(secrets.mask(plain), plain);
    }
}
