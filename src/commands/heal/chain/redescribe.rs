//! Heals a step that has only a ref and a description, by describing its element anew.

use tenure_core::locator::{Locator, Match};
use tenure_core::matcher::{Case, Verdict, identify};
use tenure_core::text::quoted;

use super::Amendment;
use super::mender::Mender;
use crate::commands::heal::Cause;
use crate::runtime::chain::Play;
use crate::runtime::playwright::{Line, Usage};

impl Mender<'_> {
    pub async fn describe_anew(
        &self,
        play: &Play<'_>,
        line: &mut Line,
        usage: &Usage,
    ) -> Option<Locator> {
        let (old, script) = (usage.description()?, &self.stage.script);
        let view = line.view(&Locator::default()).await?;
        let painter = usage.painter(&view.page);
        let intent =
            usage.intent(&Locator::text(Match::Exact(identify::name_in(old))), 0, false, &[]);
        let sighting = self.healer.sighting(usage, &painter);
        let case = Case::new(&intent, &painter, sighting);
        let (cause, detail) = match case.relocate() {
            Verdict::Found(finding) => {
                let (id, look) = (finding.elements[0], painter.look(finding.elements[0]));
                let (new, locator) = (
                    format!("{} {}", view.page.label(id), look.role),
                    play.locator_for(line, usage, &view, id).await,
                );
                let step = script.step_at(&usage.made_at)?;
                let splice = script
                    .replace_description(step, old, &new)
                    .filter(|_| locator.is_some() && usage.named_by(&view, &new) == Some(id));
                let amendment = splice.map(|splice| Amendment {
                    step: step.number,
                    splice,
                    old: quoted(old),
                    new: quoted(&new),
                    element: look.phrase(),
                    reason: finding.reason,
                    confidence: (finding.confidence * 100.0).round() / 100.0,
                });
                match amendment.map(|amendment| self.amend(amendment)) {
                    Some(true) => return locator,
                    Some(false) => {
                        (Cause::Rejected, format!("a repair to {} was rejected", look.phrase()))
                    }
                    None => (
                        Cause::NoSafeEdit,
                        format!("it is {}, but no description names that alone", look.phrase()),
                    ),
                }
            }
            Verdict::Ambiguous(rivals) => (Cause::Ambiguous, rivals.join("; ")),
            Verdict::Gone(nearest) => {
                (Cause::Gone, nearest.unwrap_or("nothing on the page is like it".to_owned()))
            }
        };
        self.trouble(usage, cause, detail, false);
        None
    }
}
