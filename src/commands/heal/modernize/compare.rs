//! Compares each replacement with its original selector, on the page of one locator call.

use std::collections::BTreeSet;
use std::time::Instant;

use tenure_core::locator::Locator;
use tenure_core::matcher::ActionKind;
use tenure_core::page::timeouts;

use super::SelectorSite;
use super::equivalence::LocatorRewrite;
use super::propose::needs_visible_element;
use crate::commands::heal::healer::Healer;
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
        let (places, mut held) =
            (self.modernizations.borrow().sites_affecting(call), BTreeSet::new());
        for place in places {
            let Some(choices) = self.modernizations.borrow().selectors[&place]
                .replacement
                .as_ref()
                .map(|each| each.choices.clone())
            else {
                continue;
            };
            let Ok(holding) = self.equivalent_choices(worker, call, &choices, is_decisive).await
            else {
                continue;
            };
            let mut modernizations = self.modernizations.borrow_mut();
            let Some(upgrade) =
                modernizations.selectors.get_mut(&place).and_then(|seen| seen.replacement.as_mut())
            else {
                continue;
            };
            upgrade.choices.retain(|choice| holding.contains(choice));
            if upgrade.choices.is_empty() {
                let at = call.stack.first().unwrap_or(&call.created_at);
                let reason = format!(
                    "no role locator is equivalent at {}:{}",
                    self.context.relative(&at.file),
                    at.line
                );
                modernizations.keep_selector(&place, reason);
            }
            held.insert(place);
        }
        held
    }

    async fn equivalent_choices(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        choices: &[Vec<LocatorEdit>],
        is_decisive: bool,
    ) -> Result<Vec<Vec<LocatorEdit>>, PageError> {
        let (made, chain) =
            (self.state.borrow().changes(None), call.chain.up_to_last_edit(&choices[0]));
        let spell =
            |choice: &[LocatorEdit]| chain.locator(&[choice, &made].concat()).unwrap_or_default();
        let all: Vec<Locator> =
            [spell(&[])].into_iter().chain(choices.iter().map(|choice| spell(choice))).collect();
        let is_subject = all[0] == self.repaired_locator(call);
        let text = match call.action_kind {
            Some(ActionKind::Text) if is_subject => worker
                .snapshot(&all[0])
                .await
                .and_then(|snapshot| Some(snapshot.page.text(*snapshot.found.first()?))),
            _ => None,
        };
        let means_the_same = |new: &Locator| {
            let (old, new) = differing_parts(&all[0], new);
            LocatorRewrite {
                old: &old,
                new: &new,
                call,
                is_subject,
                text: text.as_deref().unwrap_or_default(),
            }
            .keeps_meaning()
        };
        let found = query_when_visible(worker, call, &all).await?;
        // `page.click('css')` takes the first of several matches, but a locator throws.
        let is_lenient = !call.is_strict && is_subject && found[0].len() > 1;
        let finds_the_same = |new: &Vec<u32>| {
            !is_lenient
                && if is_decisive {
                    *new == found[0]
                } else {
                    new.iter().all(|each| found[0].contains(each))
                }
        };
        let holds =
            |index: &usize| finds_the_same(&found[index + 1]) && means_the_same(&all[index + 1]);
        Ok((0..choices.len()).filter(holds).map(|index| choices[index].clone()).collect())
    }
}

/// What each locator matches at the same moment. For an action, waits until its element is visible.
async fn query_when_visible(
    worker: &mut WorkerConnection,
    call: &LocatorCall,
    locators: &[Locator],
) -> Result<Vec<Vec<u32>>, PageError> {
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
