//! Finds replacement locators for a selector, on the page where it first matches.

use std::time::Instant;

use tenure_core::locator::{Locator, LocatorPart, LocatorRevision};
use tenure_core::locator_gen::equivalence::reason_to_keep;
use tenure_core::locator_gen::{LocatorGenerator, all_unique, css};
use tenure_core::matcher::ActionKind;
use tenure_core::timeouts;

use super::{KeptSelector, locator_use};
use crate::commands::heal::build_repair::MAX_CHOICES;
use crate::commands::heal::diagnose::FrameSegment;
use crate::commands::heal::healer::Healer;
use crate::commands::heal::state::{Choice, Repair};
use crate::runtime::playwright::{FrameSnapshot, LocatorCall, WorkerConnection};
use crate::sys::secrets;

const MAX_CANDIDATES: usize = 60;

pub(super) fn needs_visible_element(call: &LocatorCall) -> bool {
    use ActionKind::{Check, Click, Fill, Select};
    matches!(call.action_kind, Some(Click | Fill | Select | Check))
}

impl Healer<'_> {
    pub(super) async fn propose_replacements(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        is_wanted: &dyn Fn(&str) -> bool,
    ) {
        let (locator, made) = (self.repaired_locator(call), self.state().changes());
        for (index, part) in locator.0.iter().enumerate() {
            let LocatorPart::Selector(selector) = part else { continue };
            let is_own = call.locator.0.contains(part)
                && locator.0.get(index + 1) != Some(&LocatorPart::ContentFrame);
            if !is_own || !is_wanted(selector) {
                continue;
            }
            let Some((source, offset)) = call.chain.definition(index, &made) else { continue };
            let place = (self.context.relative(&source.path), offset);
            let kept = KeptSelector {
                file: place.0.clone(),
                line: source.line_of(offset),
                column: source.column_of(offset),
                selector: selector.clone(),
                reason: "it matched no visible element, so there was nothing to compare".to_owned(),
            };
            let is_new = self.modernizations.borrow_mut().needs_replacement(&place, kept);
            // Only a call that requires its element shows which element is meant.
            let may_be_absent =
                call.action_kind.is_none() && (call.is_assertion || worker.method() == "waitFor");
            if !is_new || may_be_absent {
                continue;
            }
            let outcome = if let Some(reason) = reason_to_keep(&part.clone().into()) {
                Err(reason.to_owned())
            } else {
                let head = locator.prefix(index + 1);
                let Some(snapshot) = snapshot_when_visible(worker, call, &head).await else {
                    continue;
                };
                self.find_replacement(worker, call, &snapshot, &locator, index).await
            };
            // Another worker may have been quicker.
            let mut known = self.modernizations.borrow_mut();
            if let Some(seen) = known.selectors.get_mut(&place).filter(|seen| !seen.was_tried) {
                seen.was_tried = true;
                match outcome {
                    Ok(repair) => seen.replacement = Some(repair),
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
        let old = Locator::from(locator.0[index].clone());
        let fresh = candidates(call, worker.method(), snapshot, locator, index);

        let scope = FrameSegment::last(&locator.prefix(index + 1)).local;
        let scope = scope.prefix(scope.0.len() - 1);
        let asked: Vec<Locator> = fresh.iter().chain([&old]).map(|each| scope.join(each)).collect();
        let found = worker.query(snapshot, &asked).await;
        let mut found = found.map_err(|_| "the page changed while it was being inspected")?;
        let wanted = found.pop().unwrap_or_default();
        let same: Vec<_> = all_unique(&found, &wanted).iter().map(|at| &fresh[*at]).collect();
        let features = call.fingerprinter(&snapshot.page).features(snapshot.found[0]);
        let element = features.describe();
        let Some(best) = same.first() else {
            return Err(format!("no role, name or test id locator is equivalent for {element}"));
        };
        let choices = self.replacement_edits(call, index, &same);
        let Some(change) = choices.first().and_then(|choice| choice.first()) else {
            return Err(format!(
                "{best} finds the same elements, but that edit would lose a parameter or change something else"
            ));
        };
        let id = self.repair_id(change, &element, &call.chain.parameter_values());
        if self.rejected.contains(&id) {
            return Err(format!(
                "its replacement was rejected; delete .tenure/rejected/{id}.json to have it offered again"
            ));
        }
        Ok(Repair {
            old: locator.clone(),
            element,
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
    ) -> Vec<Choice> {
        let (made, sources) = (self.state().changes(), &self.context.sources);
        let as_calls = |new: &&Locator| {
            let revision = LocatorRevision::new(index, (*new).clone());
            call.chain.rewrite_with_shorthand(&revision, &made, sources)
        };
        let as_string = |new: &&Locator| {
            let selector = css::to_selector(new, &call.test_id_attribute);
            let part = LocatorPart::Selector(selector.filter(|it| !super::is_css_or_xpath(it))?);
            call.chain.rewrite(&LocatorRevision::new(index, part), &made, sources)
        };
        let mut all: Vec<Choice> = locators.iter().filter_map(as_calls).take(MAX_CHOICES).collect();
        if all.is_empty() {
            all.extend(locators.iter().filter_map(as_string).take(MAX_CHOICES));
        }
        all
    }
}

/// The locators that mean the same as the part at `index`, best first.
fn candidates(
    call: &LocatorCall,
    method: &str,
    snapshot: &FrameSnapshot,
    locator: &Locator,
    index: usize,
) -> Vec<Locator> {
    let FrameSnapshot { page, found, .. } = snapshot;
    let typed_values = &call.chain.parameter_values();
    let generator =
        LocatorGenerator { page, test_id_attribute: &call.test_id_attribute, typed_values };
    let is_subject = index + 1 == locator.0.len();
    let is_many = found.len() > 1
        || locator.0.get(index + 1).is_some_and(LocatorPart::is_filter)
        || is_subject && (call.is_list || method.starts_with("all") || method == "count");
    let all = match call.action_kind {
        _ if is_many => generator.for_list(found[0]),
        Some(ActionKind::Text) if is_subject => {
            [generator.for_text_assertion(found[0]), generator.for_action(found[0])].concat()
        }
        _ => generator.for_action(found[0]),
    };
    let old = Locator::from(locator.0[index].clone());
    let text = page.text(found[0]);
    let is_usable = |new: &Locator| {
        let code = new.to_string();
        !new.uses_selector()
            && !new.uses_position()
            && !secrets::appear_in(&code)
            && !call.dynamic_values.iter().any(|it| code.contains(it) && !typed_values.contains(it))
            && locator_use(call, is_subject, &text).keeps_meaning(&old, new)
    };
    let sound = all.into_iter().filter(|each| each.caveat.is_none()).map(|each| each.locator);
    sound.filter(is_usable).take(MAX_CANDIDATES).collect()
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
        let is_hidden = counts[0] > 0 && counts[1] == 0 && needs_visible_element(call);
        if !is_hidden || began.elapsed() > timeouts::MODERNIZED_ELEMENT {
            return worker.snapshot(locator).await.filter(|snapshot| !snapshot.found.is_empty());
        }
        tokio::time::sleep(timeouts::MODERNIZED_ELEMENT / 40).await;
    }
}
