//! The gate for CI, which a spec also fails once its source has changed.

use std::path::Path;

use super::source::Source;
use crate::cookoff::store::gate::{self, Checked};
use crate::sys::{Error, Result};

/// `argument` is anything that names a spec. Nothing is written.
pub fn check(argument: &Path, accept_offline: bool) -> Checked {
    let find = || {
        let source = Source::named(argument)?;
        source.as_ref().map(Source::require_imported).transpose().map(|_| source)
    };
    let named = match find() {
        Ok(named) => named,
        Err(error) => {
            return Checked {
                spec: argument.to_owned(),
                failure: Some(error),
                ..Checked::default()
            };
        }
    };
    let spec = named.as_ref().map_or(argument, |source| &source.spec);
    let mut checked = gate::check(spec, accept_offline);
    // It goes before any other failure, since a new exam may mend those too.
    checked.failure = require_unchanged(named, &checked).err().or(checked.failure.take());
    checked
}

fn require_unchanged(named: Option<Source>, checked: &Checked) -> Result<()> {
    let mut sources = Vec::from_iter(named);
    for file in &checked.files {
        if sources.iter().all(|source| source.spec != *file) {
            sources.extend(Source::behind(file)?);
        }
    }
    for source in sources {
        if source.has_changed()? {
            return Err(Error::new(format!("{} has changed since it was examined", source.name()))
                .with_hint(format!("Run `jeff cookoff {}`.", source.argument())));
        }
    }
    Ok(())
}
