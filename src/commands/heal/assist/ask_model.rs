//! Asks the model which element an action's broken locator meant. Assertions are never sent.

use tenure_core::dom::NodeId;
use tenure_core::matcher::ActionKind;

use super::{Assistant, Pick};
use crate::commands::heal::diagnose::BreakContext;
use crate::commands::heal::healer::Healer;
use crate::runtime::llm::ModelQuestion;

const MAX_ELEMENTS: usize = 30;

impl Healer<'_> {
    pub(super) async fn ask_model(&self, broken: &BreakContext<'_>) -> Option<(Pick, Assistant)> {
        let BreakContext { call, snapshot, case, .. } = *broken;
        let model = self.assistance.model.as_deref()?;
        let verb = match case.intent.action_kind {
            _ if call.is_assertion || call.is_list => return None,
            ActionKind::Click => "clicks",
            ActionKind::Fill => "types into",
            ActionKind::Select => "selects an option in",
            ActionKind::Check => "ticks",
            ActionKind::Upload => "uploads a file to",
            _ => return None,
        };
        let mut picks = case.suggestable_controls(broken.ambiguous());
        // A closed menu is explored instead, with no model.
        let openers = case.likely_openers();
        picks.retain(|id| !openers.contains(id));
        picks.truncate(MAX_ELEMENTS);
        let describe = |id: &NodeId| case.fingerprinter.describe_in_context(*id);
        let options = picks.iter().map(|id| format!("It is now {}", describe(id)));
        let recorded =
            case.baseline_entry.map(|it| format!(" It was {}.", it.element.features.describe()));
        let task = format!(
            "The test {:?} {verb} {}, which a redesign of the page has broken.{} Where is the control that does the same?",
            call.title,
            call.locator,
            recorded.unwrap_or_default(),
        );
        let question = ModelQuestion { task, page: &snapshot.page, options: options.collect() };
        let chosen = model.choose(question).await?;
        let name = format!("the model {}", model.name());
        let review_reason = Some(format!("{name} chose it"));
        Some((Pick::Element(picks[chosen]), Assistant { name, review_reason, locator: None }))
    }
}
