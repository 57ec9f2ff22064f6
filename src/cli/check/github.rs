//! Findings as workflow commands, which GitHub Actions shows on the lines of a pull request.

use std::io::{Result, Write};

use super::{Repository, in_full};
use crate::lint::Finding;

fn data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
        .replace(char::is_control, " ")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

pub fn write(out: &mut impl Write, findings: &[&Finding], repository: &Repository) -> Result<()> {
    for finding in findings {
        let ((line, column), (end_line, end_column)) = (finding.start, finding.end);
        // GitHub takes columns only within one line, and counts the last one in.
        let columns = if line == end_line {
            format!(",col={column},endColumn={}", column.max(end_column - 1))
        } else {
            String::new()
        };
        let message =
            format!("{}\n{}", in_full(finding, |file| repository.path(file)), finding.rule.help);
        let (level, file) = (finding.severity.word(), property(&repository.path_of(finding)));
        writeln!(
            out,
            "::{level} file={file},line={line},endLine={end_line}{columns},title=tenure {}::{}",
            finding.rule.name,
            data(&message)
        )?;
    }
    Ok(())
}
