//! `tenure locators`: every locator of a suite, with its constants resolved.

use std::path::PathBuf;

use tenure_core::locator::Locator;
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
    let (mut flaws, mut files) = (Vec::new(), 0);
    for path in workspace.selected_scripts() {
        let Some(file) = workspace.open_file(&path)? else { continue };
        files += 1;
        flaws.extend(file.parse_finding);
        let Some(module) = &file.module else { continue };
        let mask = PasswordMask::new(module);
        module.sites.iter().for_each(|site| {
            list(describe_locator(module, site, &file.display_path, &mask, |path| {
                workspace.display_path(path)
            }))
        });
    }
    workspace.ensure_tests_found(files).map(|()| flaws)
}

fn describe_locator<'a>(
    module: &'a ParsedModule,
    site: &LocatorSite,
    shown: &'a str,
    mask: &PasswordMask,
    show: impl Fn(&PathBuf) -> String,
) -> ListedLocator<'a> {
    let file = &module.file;
    let parts = module
        .site_calls(site)
        .try_fold(Locator::default(), |all, call| Some(all.join(&module.locator_parts(call)?)));
    let definition = site.queries.iter().rev().find_map(|query| query.value.definition.as_ref());
    let string = &tenure_core::text::js::string;
    ListedLocator {
        file: shown,
        line: file.line_of(site.span.start),
        end_line: file.line_of(site.span.end - 1),
        column: file.column_of(site.span.start),
        kind: locator_kind(module, site),
        source: mask.redacted_code(&site.span),
        resolved: parts.map(|locator| mask.redact(&locator.to_call_chain(string, string))),
        values: site.queries.iter().map(|query| mask.redact(&query.value.display())).collect(),
        defined_at: definition.map(|(file, span)| (show(&file.path), file.line_of(span.start))),
        calls: module
            .site_calls(site)
            .map(|call| (&*call.name, file.line_of(call.span.start)))
            .collect(),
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
