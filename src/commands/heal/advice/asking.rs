//! Puts a broken locator of an action to the model. What a test asserts is never put to it.

use tenure_core::matcher::Purpose;

use super::{Adviser, Pick};
use crate::commands::heal::diagnose::Scene;
use crate::commands::heal::healer::Healer;
use crate::runtime::llm::Question;

const MOST_OPENERS: usize = 8;
const MOST_ELEMENTS: usize = 30;

impl Healer<'_> {
    pub(super) async fn ask_model(
        &self,
        scene: &Scene<'_>,
        may_open: bool,
    ) -> Option<(Pick, Adviser)> {
        let Scene { usage, view, case, .. } = *scene;
        let model = self.advice.model.as_deref()?;
        let verb = match case.intent.purpose {
            _ if usage.is_assertion || usage.is_list => return None,
            Purpose::Point => "clicks",
            Purpose::Type => "types into",
            Purpose::Select => "selects an option in",
            Purpose::Tick => "ticks",
            Purpose::Upload => "uploads a file to",
            _ => return None,
        };
        let among = if view.found.len() > 1 { &view.found[..] } else { &[] };
        let elements =
            case.open_to_advice(among).into_iter().take(MOST_ELEMENTS).map(Pick::Element);
        let may_open = may_open && self.place_to_open(usage).is_some();
        let openers =
            view.page.ids().filter(|id| may_open && case.only_discloses(*id)).take(MOST_OPENERS);
        // A closed menu is offered only as something to open.
        let elements = elements.filter(
            |pick| !matches!(pick, Pick::Element(id) if may_open && case.only_discloses(*id)),
        );
        let mut picks: Vec<Pick> = elements.chain(openers.map(Pick::Opener)).collect();
        let options = picks.iter().map(|pick| match pick {
            Pick::Element(id) => format!("It is now {}", case.painter.place(*id)),
            Pick::Opener(id) => {
                format!("It is now in the closed menu of {}", case.painter.place(*id))
            }
        });
        let recorded =
            case.sighting.map(|sighting| format!(" It was {}.", sighting.element.look.phrase()));
        // A small model declines a menu unless it is told that guessing at one is in order.
        let hint = match picks.last() {
            Some(Pick::Opener(_)) => " It is not in sight, and may have moved into a closed menu.",
            _ => "",
        };
        let task = format!(
            "The test {:?} {verb} {}, which a redesign of the page has broken.{}{hint} Where is the control that does the same?",
            usage.title,
            usage.locator,
            recorded.unwrap_or_default(),
        );
        let question = Question { task, page: &view.page, options: options.collect() };
        let chosen = model.choose(question, &|text| self.witness.scrub(text)).await?;
        let name = format!("the model {}", model.name());
        Some((
            picks.swap_remove(chosen),
            Adviser { held: Some(format!("{name} chose it")), name, locator: None },
        ))
    }
}
