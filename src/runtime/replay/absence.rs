//! Any locator that finds nothing proves an absence, so one that misses what a sentence means would
//! pass for ever.

use tenure_core::dom::roles;
use tenure_core::flow::Check;
use tenure_core::locator::Locator;
use tenure_core::locator::mention::{Kind, Mention};
use tenure_core::matcher::identify::Use;

use super::Replay;
use crate::runtime::cdp::{Fault, Outcome};

impl Replay<'_> {
    /// `check` holds as `mention` spells it. Returns it with a scope that is really on the page.
    pub(super) async fn grounded(
        &self,
        mention: &Mention,
        check: Check<Locator>,
    ) -> Outcome<Check<Locator>> {
        let (subject, scope) = (mention.subject(), mention.scope());
        let is_plain_text = subject.kind == Kind::Text && scope.is_none();
        if !check.is_absence() || subject.name.is_none() || is_plain_text {
            return Ok(check);
        }
        let page = self.look().await?;
        if let Some(id) = self.seek(&page, mention, Use::Look).first() {
            let shown = self.locate(&page, *id).await?.located.phrase();
            return Err(Fault::Obstacle(format!("the page has {shown}")));
        }
        let Some(scope) = scope else { return Ok(check) };
        let (spelled, holder) = (scope.locator(), scope.subject());
        let is_text = matches!(holder.kind, Kind::Any | Kind::Text);
        if !is_text && !self.page.query(&spelled).await?.is_empty() {
            return Ok(check);
        }
        let place = match self.seek(&page, &scope, Use::Look)[..] {
            [only] if is_text => page.lineage(only).find(|up| roles::is_item(&page[*up].role)),
            [only] => Some(only),
            // A named row or a dialog may have gone with what it held.
            [] if holder.name.is_none()
                && holder.filters.is_empty()
                && holder.kind != Kind::Role("dialog".to_owned())
                || holder.kind == Kind::Role("tabpanel".to_owned()) =>
            {
                return Err(Fault::Obstacle("the page has no such place to look in".to_owned()));
            }
            _ => None,
        };
        let Some(place) = place else { return Ok(check) };
        let outer = self.locate(&page, place).await?.located.locator;
        Ok(check.map(|whole| match whole.0.strip_prefix(&spelled.0[..]) {
            Some(inner) => outer.join(&Locator(inner.to_vec())),
            None => whole.clone(),
        }))
    }
}
