//! Validates a spec's absence checks. Any locator that finds nothing passes one, so a locator that
//! misses what the sentence means would always pass.

use tenure_core::dom::roles;
use tenure_core::flow::Check;
use tenure_core::locator::Locator;
use tenure_core::matcher::identify::MentionAction;
use tenure_core::mention::{ElementMention, MentionKind, MentionName};

use super::Replay;
use crate::runtime::cdp::BrowserError::{NotReady, Rejected};
use crate::runtime::cdp::BrowserResult;

impl Replay<'_> {
    /// `check` is the literal form of `mention`, and holds. Returns it with a scope that exists on
    /// the page.
    pub(super) async fn validate_absence_check(
        &self,
        mention: &ElementMention,
        check: Check<Locator>,
    ) -> BrowserResult<Check<Locator>> {
        let (subject, scope) = (mention.subject(), mention.scope());
        if let Some(MentionName::Visible(name)) =
            subject.name.as_ref().filter(|_| subject.must_have_been_seen)
        {
            let mut pages = self.steps.iter().map(|done| &done.effect.before);
            if !self.typed_texts.iter().any(|typed| name.is_match(typed))
                && !pages.any(|page| page.nodes.iter().any(|node| name.is_match(&node.name)))
            {
                return Err(Rejected(
                    "no page has shown that name; put it in quotes if it is the page's own wording"
                        .to_owned(),
                ));
            }
        }
        let is_plain_text = subject.kind == MentionKind::Text && scope.is_none();
        if !check.is_absence() || subject.name.is_none() || is_plain_text {
            return Ok(check);
        }
        let page = self.snapshot().await?;
        if let Some(id) = self.find_mention(&page, mention, MentionAction::Inspect).first() {
            let shown = self.locate(&page, *id).await?.located.describe();
            return Err(NotReady(format!("the page has {shown}")));
        }
        let Some(scope) = scope else { return Ok(check) };
        let (literal, holder) = (scope.to_locator(), scope.subject());
        let is_text = matches!(holder.kind, MentionKind::Any | MentionKind::Text);
        if !is_text && !self.page.query(&literal).await?.is_empty() {
            return Ok(check);
        }
        let place = match self.find_mention(&page, &scope, MentionAction::Inspect)[..] {
            [only] if is_text => {
                page.self_and_ancestors(only).find(|up| roles::is_item(&page[*up].role))
            }
            [only] => Some(only),
            // The page has no part of that description, so the element must be nowhere.
            _ if holder.is_loose()
                && (holder.name.is_some()
                    || is_text
                    || holder.role().is_some_and(|role| roles::PAGE_CHROME.contains(&role))) =>
            {
                let anywhere = check.map(|whole| {
                    Locator(whole.0.strip_prefix(&literal.0[..]).unwrap_or(&whole.0).to_vec())
                });
                return self
                    .verify_check(&anywhere.map(|it| it.clone().into()))
                    .await
                    .map(|()| anywhere);
            }
            // A named row or a dialog may have disappeared together with its content.
            [] if holder.name.is_none()
                && holder.filters.is_empty()
                && holder.kind != MentionKind::Role("dialog".to_owned())
                || holder.kind == MentionKind::Role("tabpanel".to_owned()) =>
            {
                return Err(NotReady("the page has no such place to look in".to_owned()));
            }
            _ => None,
        };
        let Some(place) = place else { return Ok(check) };
        let outer = self.locator(&page, place).await?;
        Ok(check.map(|whole| match whole.0.strip_prefix(&literal.0[..]) {
            Some(inner) => outer.join(&Locator(inner.to_vec())),
            None => whole.clone(),
        }))
    }
}
