//! Respells a working selector by role or wording. Every further use vets it like any repair.

use super::healer::Healer;
use super::mend::MOST_CHOICES;
use super::repair::{Repair, use_key};
use crate::choose::Chooser;
use crate::locator::anatomy::Trait;
use crate::locator::{Locator, Part, Revision};
use crate::matching::{Intent, Purpose};
use crate::source::Change;
use crate::suite::{Line, Usage};

const MOST_CANDIDATES: usize = 60;

impl Healer<'_> {
    /// `is_wanted` picks the selectors to respell.
    pub async fn upgrade(&self, line: &mut Line, usage: &Usage, is_wanted: impl Fn(&str) -> bool) {
        let was_withdrawn = self
            .findings
            .borrow()
            .repairs
            .iter()
            .any(|repair| repair.withdrawn_by.is_some() && repair.touches(usage));
        // What is only sought, or sought to be absent, is the claim itself.
        let is_claim = usage.purpose == Some(Purpose::Presence)
            || usage.purpose.is_none() && line.method() != "all";
        if was_withdrawn || is_claim || usage.locator.by_frame().len() > 1 {
            return;
        }
        for index in (0..self.current(usage).0.len()).rev() {
            if matches!(&self.current(usage).0[index], Part::Selector(selector) if is_wanted(selector))
            {
                self.upgrade_part(line, usage, index).await;
            }
        }
    }

    async fn upgrade_part(&self, line: &mut Line, usage: &Usage, index: usize) -> Option<()> {
        let locator = self.current(usage);
        let (old, steps) =
            (locator.prefix(index + 1), Locator::from(locator.0[index].clone()).steps());
        // A state, a content or a position says which elements are meant at each moment.
        let is_qualified = steps
            .iter()
            .flat_map(|step| step.traits())
            .any(|asks| matches!(asks, Trait::Condition | Trait::Position | Trait::Content(_)));
        (!is_qualified && Intent::states(&steps).is_empty()).then_some(())?;
        let view = line.view(&old).await?;
        let (first, parameters) = (*view.found.first()?, usage.chain.parameters());
        let chooser = Chooser {
            page: &view.page,
            test_id_attribute: &usage.test_id_attribute,
            typed: &parameters,
        };
        let is_narrowed = locator.0.get(index + 1).is_some_and(Part::is_filter);
        let candidates = match usage.purpose {
            _ if view.found.len() > 1
                || is_narrowed
                || usage.is_list
                || usage.purpose.is_none() =>
            {
                chooser.for_list(first)
            }
            Some(Purpose::Text) => chooser.for_text_assertion(first),
            _ => chooser.for_action(first),
        };
        let plain = candidates.into_iter().filter(|each| {
            each.caveat.is_none() && !each.locator.uses_selector() && !each.locator.uses_position()
        });
        let revisions: Vec<Revision> =
            plain.take(MOST_CANDIDATES).map(|each| Revision::new(index, each.locator)).collect();
        let mut locators: Vec<Locator> =
            revisions.iter().map(|each| old.revised(std::slice::from_ref(each))).collect();
        locators.push(old.clone());
        let mut found = line.query(&view, &locators).await.ok()?;
        let (wanted, made) = (found.pop()?, self.findings.borrow().changes(None));
        let same = revisions.iter().zip(found).filter(|(_, found)| *found == wanted);
        let choices: Vec<Vec<Change>> = same
            .filter_map(|(revision, _)| usage.chain.rewrite(revision, &made, &self.witness.sources))
            .take(MOST_CHOICES)
            .collect();
        let look = usage.painter(&view.page).look(first);
        let id = self.id(choices.first()?.first()?, &look.phrase(), &parameters);
        self.findings.borrow_mut().repairs.push(Repair {
            id,
            choices,
            usage: usage.clone(),
            old: locator,
            element: look.phrase(),
            title: None,
            role: look.role,
            reason: "it finds the same elements without a selector".to_owned(),
            confidence: 1.0,
            runner_up: None,
            precedent: None,
            needed_by: Default::default(),
            vetted: [use_key(usage)].into(),
            withdrawn_by: None,
        });
        Some(())
    }
}
