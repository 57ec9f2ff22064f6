//! Chooses a flow's file name and title.

use tenure_core::text::{self, pattern};

use crate::sys::error::{Error, Result};

const MAX_NAME_LENGTH: usize = 60;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FlowName {
    /// Safe as a file name on every system.
    pub stem: String,
    pub title: String,
}

impl FlowName {
    /// `given` is from the command line, `suggested` from the recording or its path.
    pub fn choose(given: Option<&str>, suggested: Option<&str>) -> Result<Self> {
        let is_path = |name: &str| name.contains(['/', '\\']);
        if given.is_some_and(|name| is_path(name) || !name.contains(char::is_alphanumeric)) {
            let problem = "--name must be a file name with a letter or digit in it, not a path";
            return Err(Error::Usage(problem.to_owned()));
        }
        let name = given.or(suggested).unwrap_or_default().replace(text::is_invisible, " ");
        let name = text::readable(&name);
        let is_safe = pattern!(r"^\w[\w-]*(\.[\w-]+)*$").is_match(&name);
        if is_safe && name.chars().count() <= MAX_NAME_LENGTH {
            let title = text::capitalize(&name.replace(['-', '_'], " "));
            return Ok(Self { stem: name, title });
        }
        let words = pattern!(r"\w+").find_iter(text::truncate(&name, MAX_NAME_LENGTH));
        let stem = words.map(|word| word.as_str()).collect::<Vec<_>>().join("-").to_lowercase();
        if stem.is_empty() {
            let problem = "the recording suggests no name for the flow; pass --name";
            return Err(Error::Usage(problem.to_owned()));
        }
        Ok(Self { stem, title: text::capitalize(&name) })
    }

    pub fn test_file(&self) -> String {
        format!("{}.spec.ts", self.stem)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_never_leaves_its_folder() {
        let stem = |suggested| FlowName::choose(None, Some(suggested)).unwrap().stem;
        assert_eq!(stem("add-group"), "add-group");
        assert_eq!(stem("Add a group"), "add-a-group");
        assert_eq!(stem("../../etc/cron"), "etc-cron");
        assert_eq!(stem("注文"), "注文");
        assert!(FlowName::choose(Some("../up"), None).is_err());
    }
}
