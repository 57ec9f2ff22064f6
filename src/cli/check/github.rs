//! Findings as workflow commands, which GitHub Actions shows on the lines of a pull request.

use std::io::{Result, Write};

use super::{RepositoryPaths, full_message};
use crate::lint::Finding;

fn escape_data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
        .replace(char::is_control, " ")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}

pub fn write(
    out: &mut impl Write,
    findings: &[&Finding],
    repository: &RepositoryPaths,
) -> Result<()> {
    for element_match in findings {
        let ((line, column), (end_line, end_column)) = (element_match.start, element_match.end);
        // GitHub accepts columns only within one line, and its end column is inclusive.
        let columns = if line == end_line {
            format!(",col={column},endColumn={}", column.max(end_column - 1))
        } else {
            String::new()
        };
        let message = format!(
            "{}\n{}",
            full_message(element_match, |file| repository.relative_path(file)),
            element_match.rule.help
        );
        let (level, file) = (
            element_match.severity.as_str(),
            escape_property(&repository.finding_path(element_match)),
        );
        writeln!(
            out,
            "::{level} file={file},line={line},endLine={end_line}{columns},title=tenure {}::{}",
            element_match.rule.name,
            escape_data(&message)
        )?;
    }
    Ok(())
}
