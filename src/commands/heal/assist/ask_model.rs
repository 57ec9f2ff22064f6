//! Asks the model which element an action's broken locator meant. Assertions are never sent.

use tenure_core::dom::NodeId;
use tenure_core::matcher::ActionKind;

use super::{Assistant, Pick};
use crate::commands::heal::diagnose::BreakContext;
use crate::commands::heal::healer::Healer;
use crate::runtime::llm::ModelQuestion;

const MAX_OPENERS: usize = 8;
const MAX_ELEMENTS: usize = 30;

impl Healer<'_> {
    pub(super) async fn ask_model(
        &self,
        broken: &BreakContext<'_>,
        may_open: bool,
    ) -> Option<(Pick, Assistant)> {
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
        let may_open = may_open && self.statement(call).is_some();
        let is_opener = |id: &NodeId| may_open && case.is_disclosure_control(*id);
        let elements = case.suggestable_controls(broken.ambiguous()).into_iter().take(MAX_ELEMENTS);
        // A closed menu is offered only as something to open.
        let mut picks: Vec<_> = elements.filter(|id| !is_opener(id)).map(Pick::Element).collect();
        picks.extend(snapshot.page.ids().filter(is_opener).take(MAX_OPENERS).map(Pick::Opener));
        let describe = |id: &NodeId| case.fingerprinter.describe_in_context(*id);
        let options = picks.iter().map(|pick| match pick {
            Pick::Element(id) => format!("It is now {}", describe(id)),
            Pick::Opener(id) => format!("It is now in the closed menu of {}", describe(id)),
        });
        let recorded =
            case.baseline_entry.map(|it| format!(" It was {}.", it.element.features.describe()));
        // A small model never picks a menu unless the prompt says that it may.
        let hint = match picks.last() {
            Some(Pick::Opener(_)) => " It is not in sight, and may have moved into a closed menu.",
            _ => "",
        };
        let task = format!(
            "The test {:?} {verb} {}, which a redesign of the page has broken.{}{hint} Where is the control that does the same?",
            call.title,
            call.locator,
            recorded.unwrap_or_default(),
        );
        let question = ModelQuestion { task, page: &snapshot.page, options: options.collect() };
        let chosen = model.choose(question).await?;
        let name = format!("the model {}", model.name());
        let review_reason = Some(format!("{name} chose it"));
        Some((picks.swap_remove(chosen), Assistant { name, review_reason, locator: None }))
    }
}
