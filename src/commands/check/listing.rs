//! `tenure locators`: every locator of a suite, with its constants resolved.

use tenure_core::locator::structure::StepSyntax;

use super::CheckOptions;
use super::workspace::Workspace;
use crate::lint::{AnalyzedLocator, Finding, PasswordMask};
use crate::syntax::source::{LocatorSite, MatchExpectation, ParsedModule, QueryKind};
use crate::sys::error::Result;

pub struct ListedLocator<'a> {
    pub file: &'a str,
    pub line: usize,
    pub end_line: usize,
    pub column: usize,
    /// How its last call finds elements, such as `role` or `css`.
    pub kind: &'static str,
    pub source: String,
    /// Its calls with constants substituted, if every argument is known statically.
    pub resolved: Option<String>,
    /// Each text that it searches by. `${…}` marks a part that is known only at run time.
    pub values: Vec<String>,
    /// Where the last constant among those values is defined.
    pub defined_at: Option<(String, usize)>,
    /// Each call's name and line.
    pub calls: Vec<(&'a str, usize)>,
    pub expectation: MatchExpectation,
}

/// Calls `list` with each locator. Returns findings for the files that could not be read.
pub fn list(options: &CheckOptions, mut list: impl FnMut(ListedLocator)) -> Result<Vec<Finding>> {
    let workspace = Workspace::open(options)?;
    let mut unparsable = Vec::new();
    let mut files = 0;
    for path in workspace.selected_scripts() {
        let Some(file) = workspace.open_file(&path)? else { continue };
        files += 1;
        unparsable.extend(file.parse_finding);
        let Some(module) = &file.module else { continue };
        let mask = PasswordMask::new(module);
        for site in &module.sites {
            list(describe(&workspace, module, site, &file.display_path, &mask));
        }
    }
    workspace.ensure_tests_found(files).map(|()| unparsable)
}

fn describe<'a>(
    workspace: &Workspace,
    module: &'a ParsedModule,
    site: &LocatorSite,
    display_path: &'a str,
    mask: &PasswordMask,
) -> ListedLocator<'a> {
    let file = &module.file;
    let definition = site.queries.iter().rev().find_map(|query| query.value.definition.as_ref());
    let calls = module.site_calls(site).map(|call| (&*call.name, file.line_of(call.span.start)));
    ListedLocator {
        file: display_path,
        line: file.line_of(site.span.start),
        end_line: file.line_of(site.span.end - 1),
        column: file.column_of(site.span.start),
        kind: locator_kind(module, site),
        source: mask.redacted_code(&site.span),
        resolved: module.resolved_code(site).map(|code| mask.redact(&code)),
        values: site.queries.iter().map(|query| mask.redact(&query.value.display())).collect(),
        defined_at: definition
            .map(|(file, span)| (workspace.display_path(&file.path), file.line_of(span.start))),
        calls: calls.collect(),
        expectation: site.expectation,
    }
}

fn locator_kind(module: &ParsedModule, site: &LocatorSite) -> &'static str {
    let analyzed = AnalyzedLocator::new(site);
    let is_subject = |call: usize| module.calls()[call].name != "filter";
    let Some(last) = site.queries.iter().rfind(|query| is_subject(query.call)) else {
        return "filter";
    };
    let selector = analyzed
        .queries()
        .find(|(query, _)| query.call == last.call && query.kind == QueryKind::Selector);
    match (&*module.calls()[last.call].name, selector.and_then(|(_, steps)| steps.last())) {
        ("getByRole", _) => "role",
        ("getByText", _) => "text",
        ("getByLabel", _) => "label",
        ("getByPlaceholder", _) => "placeholder",
        ("getByAltText", _) => "alt",
        ("getByTitle", _) => "title",
        ("getByTestId", _) => "testid",
        (_, Some(step)) if step.syntax == StepSyntax::XPath => "xpath",
        (_, Some(step)) if step.syntax == StepSyntax::Css => "css",
        (_, Some(_)) => "engine",
        (_, None) => "dynamic",
    }
}
