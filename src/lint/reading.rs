//! A module with its locators taken apart, once for all rules.

use tenure_core::locator::anatomy::{Step, Trait};
use tenure_core::locator::{Locator, Match, Part};

use crate::store::Verified;
use crate::syntax::source::{By, HOLE, Module, Seek, Site};

pub struct Reading<'a> {
    pub module: &'a Module<'a>,
    /// In the order of the module's sites.
    pub sought: Vec<Sought<'a>>,
    /// What the baseline has for this file.
    pub verified: &'a [Verified],
    /// `None` if only a run can tell.
    pub test_id_attribute: Option<&'a str>,
}

pub struct Sought<'a> {
    pub site: &'a Site,
    /// For each of the site's seeks. Empty unless it is a selector.
    steps: Vec<Vec<Step>>,
}

impl<'a> Sought<'a> {
    pub fn new(site: &'a Site) -> Self {
        let steps = |seek: &Seek| match seek.by {
            By::Selector if !seek.is_pattern && !seek.spelling.text.starts_with(HOLE) => {
                Locator::from(Part::Selector(seek.spelling.text.clone())).steps()
            }
            _ => Vec::new(),
        };
        Self { site, steps: site.seeks.iter().map(steps).collect() }
    }

    pub fn seeks(&self) -> impl Iterator<Item = (&'a Seek, &[Step])> {
        self.site.seeks.iter().zip(self.steps.iter().map(Vec::as_slice))
    }

    /// What its seeks ask for, whether by a call or in a selector. A role comes before its name.
    pub fn traits(&self) -> Vec<(&'a Seek, Trait)> {
        let mut all = Vec::new();
        for (seek, steps) in self.seeks() {
            let text = || seek.spelling.text.clone();
            let own = match (seek.by, seek.pattern()) {
                (By::Selector, _) => None,
                (By::Role, _) => Some(Trait::Role(text())),
                (_, Some(pattern)) => Some(Trait::Wording(Match::Pattern(pattern))),
                (By::Wording, _) => Some(Trait::Wording(Match::Loose(text()))),
                (By::TestId, _) => {
                    Some(Trait::Mark { attribute: "data-testid".into(), value: text() })
                }
            };
            all.extend(
                own.into_iter()
                    .chain(steps.iter().flat_map(Step::traits).cloned())
                    .map(|asks| (seek, asks)),
            );
        }
        all
    }
}

impl<'a> Reading<'a> {
    pub fn new(module: &'a Module<'a>) -> Self {
        Self {
            module,
            sought: module.sites.iter().map(Sought::new).collect(),
            verified: &[],
            test_id_attribute: None,
        }
    }

    pub fn seeks(&self) -> impl Iterator<Item = (&'a Seek, &[Step])> {
        self.sought.iter().flat_map(Sought::seeks)
    }

    /// One remark for each argument of which `judge` has something to say.
    pub(super) fn remarks(
        &self,
        judge: impl Fn(&Seek, &[Step]) -> Option<super::Remark>,
    ) -> Vec<super::Remark> {
        let mut all: Vec<_> = self.seeks().filter_map(|(seek, steps)| judge(seek, steps)).collect();
        all.dedup_by(|a, b| a.span == b.span);
        all
    }
}

impl super::Remark {
    /// About an argument, and the constant behind it if there is one.
    pub fn about(seek: &Seek, message: impl Into<String>) -> Self {
        let related = seek.spelling.definition.as_ref().map(|(file, span)| super::Related {
            file: file.path.clone(),
            line: file.line_of(span.start),
            message: format!(
                "it reads {}",
                tenure_core::text::quoted(&tenure_core::text::excerpt(&seek.spelling.shown(), 120))
            ),
        });
        let remark = Self::new(&seek.span, message);
        match related {
            Some(related) => {
                remark.with(super::Details { related: vec![related], ..Default::default() })
            }
            None => remark,
        }
    }
}
