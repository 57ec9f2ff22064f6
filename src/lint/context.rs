//! The input of every rule: a parsed module whose locators are analyzed once and shared.

use tenure_core::locator::structure::{Constraint, LocatorStep};
use tenure_core::locator::{Locator, LocatorPart, TextMatch};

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
                if !query.is_pattern && !query.value.text.starts_with(DYNAMIC_MARKER) =>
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
            let own = match (query.kind, query.pattern()) {
                (QueryKind::Selector, _) => None,
                (QueryKind::Role, _) => Some(Constraint::Role(text())),
                (_, Some(pattern)) => Some(Constraint::Wording(TextMatch::Pattern(pattern))),
                (QueryKind::Text, _) => Some(Constraint::Wording(TextMatch::Loose(text()))),
                (QueryKind::TestId, _) => {
                    Some(Constraint::Attribute { attribute: "data-testid".into(), value: text() })
                }
            };
            all.extend(
                own.into_iter()
                    .chain(steps.iter().flat_map(LocatorStep::constraints).cloned())
                    .map(|asks| (query, asks)),
            );
        }
        all
    }
}

impl<'a> LintContext<'a> {
    pub fn new(module: &'a ParsedModule<'a>) -> Self {
        Self {
            module,
            locators: module.sites.iter().map(AnalyzedLocator::new).collect(),
            verified: &[],
            test_id_attribute: None,
        }
    }

    pub fn queries(&self) -> impl Iterator<Item = (&'a LocatorQuery, &[LocatorStep])> {
        self.locators.iter().flat_map(AnalyzedLocator::queries)
    }

    /// Runs `judge` on every query, and keeps at most one violation for each argument.
    pub(super) fn check_queries(
        &self,
        judge: impl Fn(&LocatorQuery, &[LocatorStep]) -> Option<super::Violation>,
    ) -> Vec<super::Violation> {
        let mut all: Vec<_> =
            self.queries().filter_map(|(query, steps)| judge(query, steps)).collect();
        all.dedup_by(|a, b| a.span == b.span);
        all
    }
}

impl super::Violation {
    /// A violation at a query's argument, which also points to the argument's constant, if any.
    pub fn for_query(query: &LocatorQuery, message: impl Into<String>) -> Self {
        let related = query.value.definition.as_ref().map(|(file, span)| super::RelatedLocation {
            file: file.path.clone(),
            line: file.line_of(span.start),
            message: format!(
                "defined here as {}",
                tenure_core::text::quoted(&tenure_core::text::excerpt(&query.value.display(), 120))
            ),
        });
        let violation = Self::new(&query.span, message);
        match related {
            Some(related) => violation.with_details(super::FindingDetails {
                related: vec![related],
                ..Default::default()
            }),
            None => violation,
        }
    }
}
