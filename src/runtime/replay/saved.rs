//! Adds checks that the page shows what the flow has saved.

use tenure_core::flow::executed::{Expectation, ExpectationSource, LocatedElement};
use tenure_core::flow::{Action, Check, State, Target};
use tenure_core::locator::{Locator, LocatorPart, TextMatch};
use tenure_core::oracle::saved::{self, SavedValue};
use tenure_core::timeouts;

use super::Replay;
use crate::runtime::cdp::BrowserResult;

/// How many of the places that show a value are tried.
const MAX_PLACES: usize = 3;

#[derive(Default)]
pub(super) struct SavedValues {
    /// No page has shown them yet.
    unseen: Vec<SavedValue>,
    seen: Vec<SavedValue>,
}

impl Replay<'_> {
    /// Call when the last step has finished. A value is checked on the first page that shows it,
    /// and again if the flow reloads.
    pub(super) async fn check_saved_values(&mut self) -> BrowserResult<()> {
        let Some(last) = self.steps.last() else { return Ok(()) };
        let is_reload = last.action == Action::Reload;
        let SavedValues { mut unseen, mut seen } = std::mem::take(&mut self.saved_values);
        if is_reload {
            unseen.append(&mut seen);
        }
        // A page that has not changed shows nothing new, and a field's text is not yet saved.
        let earlier = if last.action.typed_text().is_some() {
            Vec::new()
        } else {
            std::mem::take(&mut unseen)
        };
        let fresh = saved::values(&self.steps).into_iter().map(|value| (value, false));
        let mut checks = Vec::new();
        for (value, is_later) in earlier.into_iter().map(|value| (value, !is_reload)).chain(fresh) {
            if self.is_expected_already(&value.text) {
                seen.push(value);
                continue;
            }
            let places = value.locators(&self.steps, is_later, self.page.today().await?);
            tracing::debug!(value = value.text, places = places.len(), "saved");
            let mut check = self.first_shown(places).await?;
            if let Some(field) =
                value.in_field.as_ref().filter(|_| check.is_none() && last.effect.loaded_page)
                && self.holds(&field.map(|it| Target::from(it.locator.clone()))).await?
            {
                check = Some(field.clone());
            }
            if check.is_some() {
                seen.push(value)
            } else {
                unseen.push(value)
            }
            checks.extend(check);
        }
        let state = saved::new_state(&self.steps).filter(|state| {
            let text = state.subject().and_then(|part| part.text()?.literal());
            !text.is_some_and(|text| self.is_expected_already(text))
        });
        checks.extend(self.first_shown(Vec::from_iter(state)).await?);
        self.saved_values = SavedValues { unseen, seen };

        let slow = last.effect.duration > timeouts::SLOW_THRESHOLD && !self.is_checked();
        let Some(last) = self.steps.last_mut() else { return Ok(()) };
        for check in checks.iter().filter(|check| !checks.iter().any(|other| implies(other, check)))
        {
            if last.expectations.iter().all(|known| known.check != *check) {
                let expectation = Expectation::new(check.clone(), ExpectationSource::Saved);
                last.expectations.push(Expectation { slow, ..expectation });
            }
        }
        Ok(())
    }

    /// Whether the run itself checked for this text after the last step, anywhere on the page.
    fn is_expected_already(&self, text: &str) -> bool {
        let own = self.steps.last().into_iter().flat_map(|last| &last.expectations);
        let given = own.filter(|each| each.is_recorded()).chain(&self.flag_expectations);
        let mut expected = given
            .filter(|each| !each.already_held.before_action)
            .filter_map(|each| each.check.expected_text());
        let Some(first_line) = text.lines().find(|line| !line.trim().is_empty()) else {
            return false;
        };
        let wanted = TextMatch::Loose(first_line.to_owned());
        expected.any(|it| it.literal().is_some_and(|it| wanted.is_match(it)))
    }

    async fn first_shown(
        &self,
        locators: Vec<Locator>,
    ) -> BrowserResult<Option<Check<LocatedElement>>> {
        for locator in locators.into_iter().filter(|it| self.is_usable(it)).take(MAX_PLACES) {
            let found = self.page.query(&locator).await?;
            let (locator, state) =
                match (found.len(), self.filter_visible(&found).await.unwrap_or_default().len()) {
                    (_, 0) => continue,
                    (1, _) => (locator, State::Visible),
                    (_, 1) => (locator.with(LocatorPart::Visible(true)), State::Visible),
                    _ => (locator, State::SomeVisible),
                };
            return Ok(Some(Check::That(locator.into(), state)));
        }
        Ok(None)
    }
}

/// A check on a text in a row also shows that the row is there.
fn implies(check: &Check<LocatedElement>, other: &Check<LocatedElement>) -> bool {
    let (Check::That(inner, _), Check::That(outer, _)) = (check, other) else { return false };
    inner != outer && inner.locator.0.starts_with(&outer.locator.0)
}
