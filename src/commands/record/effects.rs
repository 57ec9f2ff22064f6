//! Notes each action of a recorded test, to give it its effect once all requests are known.

use std::collections::{BTreeMap, BTreeSet};

use tenure_core::matcher::{ActionKind, BaselineEntry, wording};
use tenure_core::page::effect::{self, Effect, RecordedStep};
use tenure_core::page::signature::TestValues;

use crate::runtime::playwright::{FrameSnapshot, LocatorCall, Traffic};

#[derive(Default)]
pub struct StepLog(BTreeMap<String, TestSteps>);

#[derive(Default)]
struct TestSteps {
    steps: Vec<RecordedStep>,
    /// For each step, the index of its observation.
    observations: Vec<usize>,
    /// The last click, until a call shows what it revealed.
    click: Option<Click>,
}

struct Click {
    /// The wordings on the page before it.
    shown: BTreeSet<String>,
    /// Its element's markup says that it opens something.
    discloses: bool,
}

impl StepLog {
    /// Call for every observed call of a test, in order.
    pub fn add(
        &mut self,
        call: &LocatorCall,
        values: TestValues,
        snapshot: &FrameSnapshot,
        entry: &BaselineEntry,
        observation: usize,
    ) {
        let test = self.0.entry(call.test.clone()).or_default();
        let title = entry.element.features.title();
        // Any button may show a message. That does not make it an opener.
        if let Some(click) = test.click.take()
            && let Some(step) = test.steps.last_mut()
            && (call.acts_on_element() || click.discloses)
            && !title.is_empty()
            && !click.shown.contains(&wording::normalize(title))
        {
            step.reveals = Some(title.to_owned());
        }
        let Some(id) = snapshot.found.first().filter(|_| call.acts_on_element()) else { return };
        let node = &snapshot.page[*id];
        if call.action_kind == Some(ActionKind::Click) {
            let shown = call.fingerprinter(&snapshot.page).shown_wordings();
            let has_state = ["aria-expanded", "aria-haspopup", "aria-controls"]
                .iter()
                .any(|it| node.attribute(it).is_some());
            test.click = Some(Click {
                shown,
                discloses: has_state || node.tag == "summary" || node.role == "tab",
            });
        }
        let is_choice = matches!(call.action_kind, Some(ActionKind::Check | ActionKind::Select))
            || tenure_core::dom::roles::is_checkable(&node.role);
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
