//! Notes each action of a recorded test, to give it its effect once all requests are known.

use std::collections::{BTreeMap, BTreeSet};

use tenure_core::dom::{Snapshot, roles};
use tenure_core::matcher::ActionKind;
use tenure_core::page::effect::{self, Effect, RecordedStep, Revealed};
use tenure_core::page::signature::TestValues;

use crate::runtime::playwright::{FrameSnapshot, LocatorCall, Traffic};

#[derive(Default)]
pub struct StepLog(BTreeMap<String, TestSteps>);

#[derive(Default)]
struct TestSteps {
    steps: Vec<RecordedStep>,
    /// For each step, the index of its observation.
    observations: Vec<usize>,
    /// For the last click, until the next call shows what it did.
    before_click: Option<BeforeClick>,
}

/// The page before a click.
struct BeforeClick {
    shown: BTreeSet<String>,
    lists: BTreeMap<String, Vec<String>>,
}

impl StepLog {
    /// Call for every observed call of a test, in order.
    pub fn add(
        &mut self,
        call: &LocatorCall,
        values: TestValues,
        snapshot: &FrameSnapshot,
        observation: usize,
    ) {
        let test = self.0.entry(call.test.clone()).or_default();
        let Some(id) = snapshot.found.first() else { return };
        let fingerprinter = call.fingerprinter(&snapshot.page);
        if let Some(before) = test.before_click.take()
            && let Some(step) = test.steps.last_mut()
        {
            let revealed =
                if call.acts_on_element() { Revealed::Control } else { Revealed::Content };
            step.reveals = fingerprinter.is_new_since(*id, &before.shown).then_some(revealed);
            // A button that moves options between lists enters a value, as a field does.
            let is_changed = |(name, options): &(String, Vec<String>)| {
                before.lists.get(name).is_some_and(|old| old != options)
            };
            step.field_names
                .extend(list_boxes(&snapshot.page).into_iter().filter(is_changed).map(|it| it.0));
            step.is_field |= !step.field_names.is_empty();
        }
        if !call.acts_on_element() {
            return;
        }
        if call.action_kind == Some(ActionKind::Click) {
            test.before_click = Some(BeforeClick {
                shown: fingerprinter.shown_wordings(),
                lists: list_boxes(&snapshot.page),
            });
        }
        // A click on a label is a click on its field.
        let node = &snapshot.page[snapshot.page.labelled_field(*id).unwrap_or(*id)];
        let is_choice = matches!(call.action_kind, Some(ActionKind::Check | ActionKind::Select))
            || roles::is_checkable(&node.role);
        let names = ["name", "id"].into_iter().filter_map(|name| node.attribute(name));
        test.observations.push(observation);
        test.steps.push(RecordedStep {
            number: call.step,
            locator: call.code.clone(),
            is_field: is_choice || !values.entered.is_empty(),
            field_names: names.filter(|_| is_choice).map(str::to_owned).collect(),
            values,
            reveals: None,
        });
    }

    /// Each effect, with the index of its observation.
    pub fn effects(self, traffic: &Traffic) -> Vec<(usize, Effect)> {
        let mut all = Vec::new();
        for (id, test) in self.0 {
            let effects = effect::effects(&test.steps, &traffic.take_sent(&id));
            let each = test.observations.into_iter().zip(effects);
            all.extend(each.filter_map(|(index, effect)| Some((index, effect?))));
        }
        all
    }
}

/// The options of each named select that shows several at once.
fn list_boxes(page: &Snapshot) -> BTreeMap<String, Vec<String>> {
    let lists = page.ids().filter(|id| page[*id].tag == "select" && page[*id].role == "listbox");
    let options = |id| {
        page.subtree(id).filter_map(|it| Some(page[it].attribute("value")?.to_owned())).collect()
    };
    lists.filter_map(|id| Some((page[id].attribute("name")?.to_owned(), options(id)))).collect()
}
