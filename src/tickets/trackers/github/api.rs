//! Requests to one repository on one host, at the pace that GitHub asks for.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

use crate::sys::gh::{self, Gh, Repository};
use crate::sys::text::count;
use crate::sys::{Error, Result};

/// GitHub asks for this between two writes.
const PAUSE: Duration = Duration::from_secs(1);
/// Seconds that GitHub asks for, after a refusal that names no time.
const USUAL_WAIT: i64 = 60;
const LONGEST_WAIT: i64 = 120;

pub struct Api {
    root: PathBuf,
    pub repository: Repository,
    has_written: bool,
}

/// GitHub's answer that it will not do this, now or later.
pub struct Refusal(pub Error);

impl Api {
    pub fn new(root: PathBuf, repository: Repository) -> Self {
        Self { root, repository, has_written: false }
    }

    /// `path` is below the repository's own.
    pub async fn get(&self, path: &str) -> Result<Value> {
        let (host, path) = (&self.repository.host, self.path(path));
        parse(&Gh(&self.root).run(&["api", "--hostname", host, &path], String::new()).await?)
    }

    /// What the jq `filter` keeps of every page.
    pub async fn list(&self, path: &str, filter: &str) -> Result<Vec<Value>> {
        let (host, path) = (&self.repository.host, self.path(path));
        let arguments = ["api", "--hostname", host, "--paginate", &path, "--jq", filter];
        Gh(&self.root).run(&arguments, String::new()).await?.lines().map(parse).collect()
    }

    /// Posts once more after a rate limit: a refused request has stored nothing.
    pub async fn post(
        &mut self,
        path: &str,
        value: &Value,
        notify: &dyn Fn(String),
    ) -> Result<Result<Value, Refusal>> {
        if std::mem::replace(&mut self.has_written, true) {
            tokio::time::sleep(PAUSE).await;
        }
        let (host, path) = (&self.repository.host, self.path(path));
        let arguments = ["api", "--hostname", host, "-i", "-X", "POST", &path, "--input", "-"];
        let mut may_wait = true;
        loop {
            let (text, exit) = Gh(&self.root).attempt(&arguments, value.to_string()).await?;
            let text = text.replace("\r\n", "\n");
            let (head, body) = text.split_once("\n\n").unwrap_or_default();
            if exit.status.success() {
                return parse(body).map(Ok);
            }
            match rate_limit(head, body, jiff::Timestamp::now().as_second()) {
                Some(seconds @ ..=LONGEST_WAIT) if std::mem::take(&mut may_wait) => {
                    notify(format!("GitHub asks for a pause, so jeff waits {seconds} s."));
                    tokio::time::sleep(Duration::from_secs(seconds.unsigned_abs())).await;
                }
                Some(seconds) => {
                    let minutes = count((seconds as usize).div_ceil(60).max(1), "minute");
                    return Err(Error::new("GitHub's rate limit has been reached")
                        .with_hint(format!("Wait {minutes} at least.")));
                }
                None if matches!(status(head), "403" | "404" | "410" | "422") => {
                    return Ok(Err(Refusal(gh::failure(&exit))));
                }
                None => return Err(gh::failure(&exit)),
            }
        }
    }

    fn path(&self, below: &str) -> String {
        format!("repos/{}{below}", self.repository.name)
    }
}

fn status(head: &str) -> &str {
    head.split_whitespace().nth(1).unwrap_or_default()
}

/// The seconds to wait, if this answer is a rate limit. A 403 may also be a missing permission.
fn rate_limit(head: &str, body: &str, now: i64) -> Option<i64> {
    let header = |name: &str| {
        let mut headers = head.lines().filter_map(|line| line.split_once(": "));
        headers.find(|(key, _)| key.eq_ignore_ascii_case(name))?.1.trim().parse::<i64>().ok()
    };
    let reset = header("x-ratelimit-reset").filter(|_| header("x-ratelimit-remaining") == Some(0));
    let named = header("retry-after").or(reset.map(|time| time.saturating_sub(now)));
    let seconds = match status(head) {
        "429" => named.or(Some(USUAL_WAIT)),
        "403" => named.or(body.contains("rate limit").then_some(USUAL_WAIT)),
        _ => None,
    };
    seconds.map(|seconds| seconds.max(1))
}

fn parse(json: &str) -> Result<Value> {
    serde_json::from_str(json)
        .map_err(|error| Error::new(format!("gh printed something other than JSON: {error}")))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_rate_limit_is_waited_out_for_as_long_as_github_says_or_else_a_minute() {
        let wait = |head, body| super::rate_limit(head, body, 1_000);
        let used_up = "HTTP/2.0 403 Forbidden\nX-Ratelimit-Remaining: 0\nX-Ratelimit-Reset: 1900";
        let some_left = "HTTP/2.0 403 Forbidden\nX-Ratelimit-Remaining: 7\nX-Ratelimit-Reset: 1900";
        assert_eq!(wait("HTTP/2.0 429 Too Many\nRetry-After: 7", ""), Some(7));
        assert_eq!(wait(used_up, ""), Some(900));
        assert_eq!(wait(some_left, "You have exceeded a secondary rate limit."), Some(60));
        assert_eq!(wait(some_left, "Resource not accessible"), None);
        assert_eq!(wait("HTTP/2.0 502 Bad Gateway\nRetry-After: 7", ""), None);
    }
}
