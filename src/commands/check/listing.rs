//! `tenure locators`: every locator of a suite, with its constants resolved.

use std::path::PathBuf;

use tenure_core::locator::Locator;
use tenure_core::locator::anatomy::Syntax;

use super::Options;
use super::workspace::Workspace;
use crate::lint::{Finding, Mask, Sought};
use crate::syntax::source::{By, Demand, Module, Site};
use crate::sys::error::Result;

pub struct Listed<'a> {
    pub file: &'a str,
    pub line: usize,
    pub end_line: usize,
    pub column: usize,
    /// How its last call seeks.
    pub kind: &'static str,
    pub source: String,
    /// Its calls with every constant in place, if the source tells them all.
    pub resolved: Option<String>,
    /// Each text that it seeks by. `${…}` stands for what only a run knows.
    pub values: Vec<String>,
    /// Where the constant is that gives the last of them.
    pub defined_at: Option<(String, usize)>,
    /// Each call's name and line.
    pub calls: Vec<(&'a str, usize)>,
    pub demand: Demand,
}

/// Gives each to `list` as it is found. Returns the files that could not be read.
pub fn list(options: &Options, mut list: impl FnMut(Listed)) -> Result<Vec<Finding>> {
    let workspace = Workspace::open(options)?;
    let (mut flaws, mut files) = (Vec::new(), 0);
    for path in workspace.chosen() {
        let Some(file) = workspace.file(&path)? else { continue };
        files += 1;
        flaws.extend(file.flaw);
        let Some(module) = &file.module else { continue };
        let mask = Mask::of(module);
        module.sites.iter().for_each(|site| {
            list(listed(module, site, &file.shown, &mask, |path| workspace.shown(path)))
        });
    }
    workspace.check_found(files).map(|()| flaws)
}

fn listed<'a>(
    module: &'a Module,
    site: &Site,
    shown: &'a str,
    mask: &Mask,
    show: impl Fn(&PathBuf) -> String,
) -> Listed<'a> {
    let file = &module.file;
    let parts = module
        .links(site)
        .try_fold(Locator::default(), |all, call| Some(all.join(&module.parts(call)?)));
    let definition = site.seeks.iter().rev().find_map(|seek| seek.spelling.definition.as_ref());
    let string = &tenure_core::text::js::string;
    Listed {
        file: shown,
        line: file.line_of(site.span.start),
        end_line: file.line_of(site.span.end - 1),
        column: file.column_of(site.span.start),
        kind: kind(module, site),
        source: mask.code(&site.span),
        resolved: parts.map(|locator| mask.text(&locator.calls(string, string))),
        values: site.seeks.iter().map(|seek| mask.text(&seek.spelling.shown())).collect(),
        defined_at: definition.map(|(file, span)| (show(&file.path), file.line_of(span.start))),
        calls: module
            .links(site)
            .map(|call| (&*call.name, file.line_of(call.span.start)))
            .collect(),
        demand: site.demand,
    }
}

fn kind(module: &Module, site: &Site) -> &'static str {
    let sought = Sought::new(site);
    let is_subject = |call: usize| module.calls()[call].name != "filter";
    let Some(last) = site.seeks.iter().rfind(|seek| is_subject(seek.call)) else { return "filter" };
    let selector =
        sought.seeks().find(|(seek, _)| seek.call == last.call && seek.by == By::Selector);
    match (&*module.calls()[last.call].name, selector.and_then(|(_, steps)| steps.last())) {
        ("getByRole", _) => "role",
        ("getByText", _) => "text",
        ("getByLabel", _) => "label",
        ("getByPlaceholder", _) => "placeholder",
        ("getByAltText", _) => "alt",
        ("getByTitle", _) => "title",
        ("getByTestId", _) => "testid",
        (_, Some(step)) if step.syntax == Syntax::XPath => "xpath",
        (_, Some(step)) if step.syntax == Syntax::Css => "css",
        (_, Some(_)) => "engine",
        (_, None) => "dynamic",
    }
}
