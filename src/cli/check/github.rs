//! Findings as workflow commands, which GitHub Actions shows on the lines of a pull request.

use super::{RepositoryPaths, full_message};
use crate::lint::Finding;

/// GitHub shows only this many of a kind on the lines. The rest are only in the log.
pub const MAX_ANNOTATIONS: usize = 10;

fn escape_data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
        .replace(char::is_control, " ")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}

pub fn format_finding(finding: &Finding, repository: &RepositoryPaths) -> String {
    let (line, column) = finding.start;
    let (end_line, end_column) = finding.end;
    let file = escape_property(&repository.finding_path(finding));
    let mut place = format!("file={file},line={line},endLine={end_line}");
    // GitHub accepts columns only within one line, and its end column is inclusive.
    if line == end_line {
        place += &format!(",col={column},endColumn={}", column.max(end_column - 1));
    }
    let message = escape_data(&format!(
        "{}:{line}: {}\n{}",
        repository.finding_path(finding),
        full_message(finding, repository),
        finding.rule.help
    ));
    format!(
        "::{} {place},title=tenure {}::{message}\n",
        finding.severity.as_str(),
        finding.rule.name
    )
}
