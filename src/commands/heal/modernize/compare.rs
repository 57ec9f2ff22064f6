//! Compares each replacement with its original selector, on the page of one locator call.

use std::collections::BTreeSet;
use std::time::Instant;

use tenure_core::locator::Locator;
use tenure_core::matcher::ActionKind;
use tenure_core::timeouts;

use super::propose::needs_visible_element;
use super::{SelectorSite, locator_use};
use crate::commands::heal::PageResult;
use crate::commands::heal::healer::Healer;
use crate::commands::heal::state::Choice;
use crate::runtime::playwright::{LocatorCall, PageError, WorkerConnection};
use crate::syntax::source::LocatorEdit;

/// How many times to retry while the page is navigating.
const MAX_TRANSIENT_ERRORS: usize = 5;

impl Healer<'_> {
    /// Returns the selectors that were compared. Unless `is_decisive`, a replacement may match a
    /// subset of its selector's elements, but no others.
    pub(super) async fn compare_replacements(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        is_decisive: bool,
    ) -> BTreeSet<SelectorSite> {
        let places = self.modernizations.borrow().sites_affecting(call);
        let mut compared = BTreeSet::new();
        for place in places {
            let choices = self.modernizations.borrow_mut().choices(&place).cloned();
            let Some(choices) = choices else { continue };
            let holding = self.equivalent_choices(worker, call, &choices, is_decisive).await;
            let mut known = self.modernizations.borrow_mut();
            let (Ok(holding), Some(choices)) = (holding, known.choices(&place)) else { continue };
            choices.retain(|choice| holding.contains(choice));
            if choices.is_empty() {
                let at = call.stack.first().unwrap_or(&call.created_at);
                let file = self.context.relative(&at.file);
                let reason = format!("no role locator is equivalent at {file}:{}", at.line);
                known.keep_selector(&place, reason);
            }
            compared.insert(place);
        }
        compared
    }

    async fn equivalent_choices(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        choices: &[Choice],
        is_decisive: bool,
    ) -> PageResult<Vec<Choice>> {
        let made = self.state().changes();
        let chain = call.chain.up_to_last_edit(&choices[0]);
        let with =
            |choice: &[LocatorEdit]| chain.locator(&[choice, &made].concat()).unwrap_or_default();
        let mut all = vec![with(&[])];
        all.extend(choices.iter().map(|choice| with(choice)));
        let is_subject = all[0] == self.repaired_locator(call);
        let mut text = String::new();
        if is_subject
            && call.action_kind == Some(ActionKind::Text)
            && let Some(snapshot) = worker.snapshot(&all[0]).await
        {
            text.extend(snapshot.found.first().map(|id| snapshot.page.text(*id)));
        }
        let found = query_when_visible(worker, call, &all).await?;
        // `page.click('css')` takes the first of several matches, but a locator throws.
        if !call.is_strict && is_subject && found[0].len() > 1 {
            return Ok(Vec::new());
        }
        let holds = |index: &usize| {
            let own = &found[index + 1];
            let is_subset = || own.iter().all(|each| found[0].contains(each));
            let finds_the_same = if is_decisive { *own == found[0] } else { is_subset() };
            let (old, new) = differing_parts(&all[0], &all[index + 1]);
            finds_the_same && locator_use(call, is_subject, &text).keeps_meaning(&old, &new)
        };
        Ok((0..choices.len()).filter(holds).map(|index| choices[index].clone()).collect())
    }
}

/// What each locator matches at the same moment. For an action, waits until its element is visible.
async fn query_when_visible(
    worker: &mut WorkerConnection,
    call: &LocatorCall,
    locators: &[Locator],
) -> PageResult<Vec<Vec<u32>>> {
    let (began, mut faults) = (Instant::now(), 0);
    loop {
        match worker.query_together(locators).await {
            Ok(found)
                if needs_visible_element(call)
                    && found[1].len() < found[0].len()
                    && began.elapsed() < timeouts::MODERNIZED_ELEMENT => {}
            Err(PageError::Transient) if faults < MAX_TRANSIENT_ERRORS => faults += 1,
            outcome => return outcome,
        }
        tokio::time::sleep(timeouts::SNAPSHOT_POLL).await;
    }
}

/// Strips the common prefix and suffix of two locators.
fn differing_parts(old: &Locator, new: &Locator) -> (Locator, Locator) {
    let head = old.0.iter().zip(&new.0).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old.0[head..], &new.0[head..]);
    let tail = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
    (Locator(old[..old.len() - tail].to_vec()), Locator(new[..new.len() - tail].to_vec()))
}
