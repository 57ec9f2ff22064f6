//! The input of every rule: a parsed module whose locators are analyzed once and shared.

use tenure_core::locator::structure::{Constraint, LocatorStep};
use tenure_core::locator::{Locator, LocatorPart, TextMatch};

use super::Violation;
use crate::store::VerifiedLocator;
use crate::syntax::source::{DYNAMIC_MARKER, LocatorQuery, LocatorSite, ParsedModule, QueryKind};

pub struct LintContext<'a> {
    pub module: &'a ParsedModule<'a>,
    /// In the order of the module's sites.
    pub locators: Vec<AnalyzedLocator<'a>>,
    /// What the baseline has for this file.
    pub verified: &'a [VerifiedLocator],
    /// `None` if it is known only at run time.
    pub test_id_attribute: Option<&'a str>,
    pub playwright_minor_version: Option<u32>,
}

pub struct AnalyzedLocator<'a> {
    pub site: &'a LocatorSite,
    /// The selector steps of each of the site's queries. Empty for a query that is not a selector.
    steps: Vec<Vec<LocatorStep>>,
}

impl<'a> AnalyzedLocator<'a> {
    pub fn new(site: &'a LocatorSite) -> Self {
        let steps = |query: &LocatorQuery| match query.kind {
            QueryKind::Selector
                if query.pattern.is_none() && !query.value.text.starts_with(DYNAMIC_MARKER) =>
            {
                Locator::from(LocatorPart::Selector(query.value.text.clone())).steps()
            }
            _ => Vec::new(),
        };
        Self { site, steps: site.queries.iter().map(steps).collect() }
    }

    pub fn queries(&self) -> impl Iterator<Item = (&'a LocatorQuery, &[LocatorStep])> {
        self.site.queries.iter().zip(self.steps.iter().map(Vec::as_slice))
    }

    /// The constraints of all its queries, from calls and selectors. A role comes before its name.
    pub fn constraints(&self) -> Vec<(&'a LocatorQuery, Constraint)> {
        let mut all = Vec::new();
        for (query, steps) in self.queries() {
            let text = || query.value.text.clone();
            let own = match (query.kind, query.pattern.clone()) {
                (QueryKind::Selector, _) => None,
                (QueryKind::Role, _) => Some(Constraint::Role(text())),
                (_, Some(pattern)) => Some(Constraint::Wording(TextMatch::Pattern(pattern))),
                (QueryKind::Text, _) => Some(Constraint::Wording(TextMatch::Loose(text()))),
                (QueryKind::TestId, _) => {
                    Some(Constraint::Attribute { attribute: "data-testid".into(), value: text() })
                }
            };
            let of_steps = steps.iter().flat_map(LocatorStep::constraints).cloned();
            all.extend(own.into_iter().chain(of_steps).map(|constraint| (query, constraint)));
        }
        all
    }
}

impl<'a> LintContext<'a> {
    pub fn new(module: &'a ParsedModule<'a>) -> Self {
        let locators = module.sites.iter().map(AnalyzedLocator::new).collect();
        Self {
            module,
            locators,
            verified: &[],
            test_id_attribute: None,
            playwright_minor_version: None,
        }
    }

    /// Runs `check` on every query, and keeps at most one violation for each argument.
    pub(super) fn check_queries(
        &self,
        check: impl Fn(&LocatorQuery, &[LocatorStep]) -> Option<Violation>,
    ) -> Vec<Violation> {
        let queries = self.locators.iter().flat_map(AnalyzedLocator::queries);
        let mut all: Vec<_> = queries.filter_map(|(query, steps)| check(query, steps)).collect();
        all.dedup_by(|a, b| a.span == b.span);
        all
    }
}
