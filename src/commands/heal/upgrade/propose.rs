//! Finds the locators that could stand for a selector, on the page where it is first seen to match.

use std::time::{Duration, Instant};

use tenure_core::locator::{Locator, Part, Revision};
use tenure_core::locator_gen::{Chooser, css};
use tenure_core::matcher::Purpose;

use super::meaning::{Respelling, obstacle};
use super::{Kept, Met};
use crate::commands::heal::diagnose::Framed;
use crate::commands::heal::healer::Healer;
use crate::commands::heal::mend::MOST_CHOICES;
use crate::commands::heal::repair::Repair;
use crate::runtime::playwright::{Line, Usage, View};
use crate::syntax::source::Change;

const MOST_CANDIDATES: usize = 60;

/// How long an action's element may take to be displayed, without which it has no role.
pub(super) const APPEARING: Duration = Duration::from_secs(2);

pub(super) fn needs_display(usage: &Usage) -> bool {
    matches!(usage.purpose, Some(Purpose::Point | Purpose::Type | Purpose::Select | Purpose::Tick))
}

impl Healer<'_> {
    pub(super) async fn propose_upgrades(
        &self,
        line: &mut Line,
        usage: &Usage,
        is_wanted: &dyn Fn(&str) -> bool,
    ) {
        let (locator, made) = (self.current(usage), self.findings.borrow().changes(None));
        for (index, part) in locator.0.iter().enumerate() {
            let Part::Selector(selector) = part else { continue };
            let is_own = usage.locator.0.contains(part)
                && locator.0.get(index + 1) != Some(&Part::ContentFrame);
            let Some((source, offset)) =
                usage.chain.definition(index, &made).filter(|_| is_own && is_wanted(selector))
            else {
                continue;
            };
            let place = (self.witness.relative(&source.path), offset);
            let reason =
                "it matched nothing that was displayed, so there was nothing to compare".to_owned();
            let kept = Kept {
                file: place.0.clone(),
                line: source.line_of(offset),
                column: source.column_of(offset),
                selector: selector.clone(),
                reason,
            };
            let is_done = {
                let mut upgrades = self.upgrades.borrow_mut();
                upgrades
                    .met
                    .entry(place.clone())
                    .or_insert(Met { kept, was_tried: false, upgrade: None })
                    .was_tried
                    || upgrades.is_closed
            };
            // Only a use that needs its element shows which one is meant.
            if is_done
                || usage.purpose.is_none() && (usage.is_assertion || line.method() == "waitFor")
            {
                continue;
            }
            let outcome = match obstacle(&part.clone().into()) {
                Some(reason) => Err(reason.to_owned()),
                None => match displayed(line, usage, &locator.prefix(index + 1)).await {
                    Some(view) => self.upgrade_of(line, usage, &view, &locator, index).await,
                    None => continue,
                },
            };
            // Another worker may have been quicker.
            if let Some(met) =
                self.upgrades.borrow_mut().met.get_mut(&place).filter(|met| !met.was_tried)
            {
                met.was_tried = true;
                match outcome {
                    Ok(upgrade) => met.upgrade = Some(upgrade),
                    Err(reason) => met.kept.reason = reason,
                }
            }
        }
    }

    /// For the part at `index`, whose elements `view` has. The error is why there is none.
    async fn upgrade_of(
        &self,
        line: &mut Line,
        usage: &Usage,
        view: &View,
        locator: &Locator,
        index: usize,
    ) -> Result<Repair, String> {
        let (first, parameters) = (view.found[0], usage.chain.parameters());
        let chooser = Chooser {
            page: &view.page,
            test_id_attribute: &usage.test_id_attribute,
            typed: &parameters,
        };
        let is_subject = index + 1 == locator.0.len();
        let is_many = view.found.len() > 1
            || locator.0.get(index + 1).is_some_and(Part::is_filter)
            || is_subject
                && (usage.is_list || line.method().starts_with("all") || line.method() == "count");
        let candidates = match usage.purpose {
            _ if is_many => chooser.for_list(first),
            Some(Purpose::Text) if is_subject => {
                [chooser.for_text_assertion(first), chooser.for_action(first)].concat()
            }
            _ => chooser.for_action(first),
        };
        let (old, text) = (Locator::from(locator.0[index].clone()), view.page.text(first));
        let is_lasting = |new: &Locator| {
            let code = new.to_string();
            self.witness.scrub(&code) == code
                && !usage
                    .blanks
                    .iter()
                    .any(|blank| code.contains(blank) && !parameters.contains(blank))
        };
        let mut fresh: Vec<Locator> = candidates
            .into_iter()
            .filter(|each| each.caveat.is_none())
            .map(|each| each.locator)
            .collect();
        fresh.retain(|new| {
            !new.uses_selector()
                && !new.uses_position()
                && is_lasting(new)
                && Respelling { old: &old, new, usage, is_subject, text: &text }.keeps_meaning()
        });
        fresh.truncate(MOST_CANDIDATES);

        let scope = Framed::last(&locator.prefix(index + 1)).local;
        let scope = scope.prefix(scope.0.len() - 1);
        let asked: Vec<Locator> = fresh.iter().chain([&old]).map(|each| scope.join(each)).collect();
        let mut found = line
            .query(view, &asked)
            .await
            .map_err(|_| "its page changed while it was looked at")?;
        let wanted = found.pop();
        let same: Vec<&Locator> = fresh
            .iter()
            .zip(found)
            .filter(|(_, found)| Some(found) == wanted.as_ref())
            .map(|each| each.0)
            .collect();
        let look = usage.painter(&view.page).look(first);
        if same.is_empty() {
            return Err(format!("no role, name or test id says the same of {}", look.phrase()));
        }
        let choices = self.spellings(usage, index, &same);
        let change = choices.first().and_then(|choice| choice.first());
        let change = change.ok_or_else(|| {
            format!(
                "{} finds the same, but that edit would lose a parameter or change something else",
                same[0]
            )
        })?;
        let id = self.id(change, &look.phrase(), &parameters);
        if self.rejected.contains(&id) {
            return Err(format!(
                "its upgrade was rejected; delete .tenure/rejected/{id}.json to have it offered again"
            ));
        }
        Ok(Repair {
            old: locator.clone(),
            element: look.phrase(),

            role: look.role,
            reason: "it finds the same elements at every use, without a selector".to_owned(),
            ..Repair::new(id, choices, usage)
        })
    }

    /// As calls if the source allows that, and else as `role=` selectors, which a constant can hold.
    fn spellings(&self, usage: &Usage, index: usize, locators: &[&Locator]) -> Vec<Vec<Change>> {
        let (made, sources) = (self.findings.borrow().changes(None), &self.witness.sources);
        let as_calls = |new: &&Locator| {
            usage.chain.respell(&Revision::new(index, (*new).clone()), &made, sources)
        };
        let as_string = |new: &&Locator| {
            let selector = css::as_selector(new, &usage.test_id_attribute)
                .filter(|selector| !super::is_css_or_xpath(selector))?;
            usage.chain.rewrite(&Revision::new(index, Part::Selector(selector)), &made, sources)
        };
        let calls: Vec<Vec<Change>> =
            locators.iter().filter_map(as_calls).take(MOST_CHOICES).collect();
        if calls.is_empty() {
            locators.iter().filter_map(as_string).take(MOST_CHOICES).collect()
        } else {
            calls
        }
    }
}

/// The page, if the locator finds something on it that is displayed.
async fn displayed(line: &mut Line, usage: &Usage, locator: &Locator) -> Option<View> {
    let (began, visible) = (Instant::now(), locator.clone().with(Part::Visible(true)));
    loop {
        let counts = line.count(&[locator.clone(), visible.clone()]).await.ok()?;
        if counts[0] == 0 || counts[1] > 0 || !needs_display(usage) || began.elapsed() > APPEARING {
            return line.view(locator).await.filter(|view| !view.found.is_empty());
        }
        tokio::time::sleep(APPEARING / 40).await;
    }
}
