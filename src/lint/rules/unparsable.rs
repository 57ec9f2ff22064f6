use super::{Rule, Severity, Violation};
use crate::syntax::source::{ParseFailure, SourceFile};

pub const RULE: Rule = Rule {
    name: "unparsable",
    severity: Severity::Error,
    about: "The file has a syntax error, cannot be read, is larger than 4 MB or is nested more than \
        500 levels deep. The other files are still checked.",
    help: "Repair the file, or list it under `exclude` in tenure.toml.",
    bad: "await page.getByText('Save'.click();",
    good: "await page.getByText('Save').click();",
    check: None,
};

pub fn to_violation(file: &SourceFile, failure: ParseFailure) -> Violation {
    let has_conflict = file.text.contains("\n=======") && file.text.contains("<<<<<<< ");
    let (at, message) = match failure {
        ParseFailure::TooLarge => (0, "the file is larger than 4 MB"),
        ParseFailure::TooDeep => (0, "the file is nested more than 500 levels deep"),
        ParseFailure::Syntax(at) if has_conflict => (at, "the file has a merge conflict"),
        ParseFailure::Syntax(at) => (at, "the file has a syntax error here"),
    };
    let at = at.min(file.text.trim_end().len());
    Violation::new(&(at..at), message)
}
