//! Finds replacement locators for a selector, on the page where it first matches.

use std::time::Instant;

use tenure_core::locator::{Locator, LocatorPart, LocatorRevision};
use tenure_core::locator_gen::{LocatorGenerator, all_unique, css};
use tenure_core::matcher::ActionKind;
use tenure_core::page::timeouts;

use super::equivalence::{LocatorRewrite, reason_to_keep};
use super::{KeptSelector, SeenSelector};
use crate::commands::heal::build_repair::MAX_CHOICES;
use crate::commands::heal::diagnose::FrameSegment;
use crate::commands::heal::healer::Healer;
use crate::commands::heal::state::Repair;
use crate::runtime::playwright::{FrameSnapshot, LocatorCall, WorkerConnection};
use crate::syntax::source::LocatorEdit;
use crate::sys::secrets;

const MAX_CANDIDATES: usize = 60;

pub(super) fn needs_visible_element(call: &LocatorCall) -> bool {
    matches!(
        call.action_kind,
        Some(ActionKind::Click | ActionKind::Fill | ActionKind::Select | ActionKind::Check)
    )
}

impl Healer<'_> {
    pub(super) async fn propose_replacements(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        is_wanted: &dyn Fn(&str) -> bool,
    ) {
        let (locator, made) = (self.repaired_locator(call), self.state.borrow().changes(None));
        for (index, part) in locator.0.iter().enumerate() {
            let LocatorPart::Selector(selector) = part else { continue };
            let is_own = call.locator.0.contains(part)
                && locator.0.get(index + 1) != Some(&LocatorPart::ContentFrame);
            let Some((source, offset)) =
                call.chain.definition(index, &made).filter(|_| is_own && is_wanted(selector))
            else {
                continue;
            };
            let place = (self.context.relative(&source.path), offset);
            let reason =
                "it matched no visible element, so there was nothing to compare".to_owned();
            let kept = KeptSelector {
                file: place.0.clone(),
                line: source.line_of(offset),
                column: source.column_of(offset),
                selector: selector.clone(),
                reason,
            };
            let is_done = {
                let mut modernizations = self.modernizations.borrow_mut();
                modernizations
                    .selectors
                    .entry(place.clone())
                    .or_insert(SeenSelector { kept, was_tried: false, replacement: None })
                    .was_tried
                    || modernizations.is_final_pass
            };
            // Only a call that requires its element shows which element is meant.
            if is_done
                || call.action_kind.is_none() && (call.is_assertion || worker.method() == "waitFor")
            {
                continue;
            }
            let outcome = match reason_to_keep(&part.clone().into()) {
                Some(reason) => Err(reason.to_owned()),
                None => match snapshot_when_visible(worker, call, &locator.prefix(index + 1)).await
                {
                    Some(snapshot) => {
                        self.find_replacement(worker, call, &snapshot, &locator, index).await
                    }
                    None => continue,
                },
            };
            // Another worker may have been quicker.
            if let Some(seen) = self
                .modernizations
                .borrow_mut()
                .selectors
                .get_mut(&place)
                .filter(|seen| !seen.was_tried)
            {
                seen.was_tried = true;
                match outcome {
                    Ok(upgrade) => seen.replacement = Some(upgrade),
                    Err(reason) => seen.kept.reason = reason,
                }
            }
        }
    }

    /// Finds a replacement for the part at `index`. The error says why there is none.
    async fn find_replacement(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        snapshot: &FrameSnapshot,
        locator: &Locator,
        index: usize,
    ) -> Result<Repair, String> {
        let (first, parameters) = (snapshot.found[0], call.chain.parameter_values());
        let generator = LocatorGenerator {
            page: &snapshot.page,
            test_id_attribute: &call.test_id_attribute,
            typed_values: &parameters,
        };
        let is_subject = index + 1 == locator.0.len();
        let is_many = snapshot.found.len() > 1
            || locator.0.get(index + 1).is_some_and(LocatorPart::is_filter)
            || is_subject
                && (call.is_list
                    || worker.method().starts_with("all")
                    || worker.method() == "count");
        let candidates = match call.action_kind {
            _ if is_many => generator.for_list(first),
            Some(ActionKind::Text) if is_subject => {
                [generator.for_text_assertion(first), generator.for_action(first)].concat()
            }
            _ => generator.for_action(first),
        };
        let (old, text) = (Locator::from(locator.0[index].clone()), snapshot.page.text(first));
        let is_lasting = |new: &Locator| {
            let code = new.to_string();
            !secrets::appear_in(&code)
                && !call
                    .dynamic_values
                    .iter()
                    .any(|blank| code.contains(blank) && !parameters.contains(blank))
        };
        let mut fresh: Vec<Locator> = candidates
            .into_iter()
            .filter(|each| each.caveat.is_none())
            .map(|each| each.locator)
            .collect();
        fresh.retain(|new| {
            !new.uses_selector()
                && !new.uses_position()
                && is_lasting(new)
                && LocatorRewrite { old: &old, new, call, is_subject, text: &text }.keeps_meaning()
        });
        fresh.truncate(MAX_CANDIDATES);

        let scope = FrameSegment::last(&locator.prefix(index + 1)).local;
        let scope = scope.prefix(scope.0.len() - 1);
        let asked: Vec<Locator> = fresh.iter().chain([&old]).map(|each| scope.join(each)).collect();
        let mut found = worker
            .query(snapshot, &asked)
            .await
            .map_err(|_| "the page changed while it was being inspected")?;
        let wanted = found.pop().unwrap_or_default();
        let same: Vec<&Locator> =
            all_unique(&found, &wanted).iter().map(|at| &fresh[*at]).collect();
        let features = call.fingerprinter(&snapshot.page).features(first);
        if same.is_empty() {
            return Err(format!(
                "no role, name or test id locator is equivalent for {}",
                features.describe()
            ));
        }
        let choices = self.replacement_edits(call, index, &same);
        let change = choices.first().and_then(|choice| choice.first());
        let change = change.ok_or_else(|| {
            format!(
                "{} finds the same elements, but that edit would lose a parameter or change something else",
                same[0]
            )
        })?;
        let id = self.repair_id(change, &features.describe(), &parameters);
        if self.rejected.contains(&id) {
            return Err(format!(
                "its replacement was rejected; delete .tenure/rejected/{id}.json to have it offered again"
            ));
        }
        Ok(Repair {
            old: locator.clone(),
            element: features.describe(),
            role: features.role,
            reason: "it finds the same elements at every use, without a selector".to_owned(),
            ..Repair::new(id, choices, call)
        })
    }

    /// Edits that write method calls if possible, or else `role=` selectors, which fit in a
    /// constant.
    fn replacement_edits(
        &self,
        call: &LocatorCall,
        index: usize,
        locators: &[&Locator],
    ) -> Vec<Vec<LocatorEdit>> {
        let (made, sources) = (self.state.borrow().changes(None), &self.context.sources);
        let as_calls = |new: &&Locator| {
            call.chain.rewrite_with_shorthand(
                &LocatorRevision::new(index, (*new).clone()),
                &made,
                sources,
            )
        };
        let as_string = |new: &&Locator| {
            let selector = css::to_selector(new, &call.test_id_attribute)
                .filter(|selector| !super::is_css_or_xpath(selector))?;
            call.chain.rewrite(
                &LocatorRevision::new(index, LocatorPart::Selector(selector)),
                &made,
                sources,
            )
        };
        let calls: Vec<Vec<LocatorEdit>> =
            locators.iter().filter_map(as_calls).take(MAX_CHOICES).collect();
        if calls.is_empty() {
            locators.iter().filter_map(as_string).take(MAX_CHOICES).collect()
        } else {
            calls
        }
    }
}

/// A snapshot of the page, if the locator matches a visible element on it.
async fn snapshot_when_visible(
    worker: &mut WorkerConnection,
    call: &LocatorCall,
    locator: &Locator,
) -> Option<FrameSnapshot> {
    let (began, visible) = (Instant::now(), locator.clone().with(LocatorPart::Visible(true)));
    loop {
        let counts = worker.count(&[locator.clone(), visible.clone()]).await.ok()?;
        if counts[0] == 0
            || counts[1] > 0
            || !needs_visible_element(call)
            || began.elapsed() > timeouts::MODERNIZED_ELEMENT
        {
            return worker.snapshot(locator).await.filter(|snapshot| !snapshot.found.is_empty());
        }
        tokio::time::sleep(timeouts::MODERNIZED_ELEMENT / 40).await;
    }
}
