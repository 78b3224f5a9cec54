//! The oldest version of each CLI that jeff works with.

use super::Failure;

pub struct Oldest {
    pub version: &'static str,
    pub update: &'static str,
}

impl Oldest {
    /// A version that cannot be read passes: a fork or a wrapper may word it in any way.
    pub fn check(&self, installed: Option<String>) -> Result<(), Failure> {
        let is_older = |installed: &String| {
            numbers(installed).is_some_and(|installed| Some(installed) < numbers(self.version))
        };
        installed.filter(is_older).map_or(Ok(()), |installed| {
            Err(Failure::TooOld { installed, oldest: self.version, update: self.update })
        })
    }
}

pub fn is_known(version: &str) -> bool {
    numbers(version).is_some()
}

/// `0.0.0` is what a build from source calls itself.
fn numbers(version: &str) -> Option<[u64; 3]> {
    let mut parts = version.trim_start_matches('v').split(['.', '-', '+']).map(str::parse);
    let mut next = || parts.next()?.ok();
    Some([next()?, next()?, next()?]).filter(|numbers| *numbers != [0; 3])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_as_numbers() {
        let oldest = Oldest { version: "2.1.303", update: "" };
        let passes = |version: &str| oldest.check(Some(version.into())).is_ok();
        assert!(
            ["2.1.303", "2.1.1000", "2.2.0-alpha.1", "10.0.0", "0.0.0", "dev."].map(passes)
                == [true; 6]
        );
        assert!(["2.1.302", "2.1.99", "v1.9.400", "2.0.999-beta"].map(passes) == [false; 4]);
    }
}
