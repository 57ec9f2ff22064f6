//! Holds a repair to each further use of the locator that it edits: it must find what the old
//! locator finds where that still works, and the right element where it does not.

use tenure_core::locator::Locator;
use tenure_core::matcher::{Case, Purpose, Sighting};

use super::diagnose::Framed;
use super::healer::Healer;
use super::repair::use_key;
use crate::runtime::playwright::{Fault, Line, Usage};

impl Healer<'_> {
    /// At least one of `readings` works. Returns the one to go on with, or `None` if the choices
    /// have changed so that none does.
    pub async fn vet(
        &self,
        line: &mut Line,
        usage: &Usage,
        readings: &[Locator],
        counts: &[usize],
    ) -> Result<Option<Locator>, Fault> {
        let key = use_key(usage);
        let works = |locator: &Locator| {
            readings
                .iter()
                .zip(counts)
                .any(|(each, count)| each == locator && usage.works_with(*count))
        };
        let untried = |healer: &Self| {
            let findings = healer.findings.borrow();
            let is_due = |repair: &super::repair::Repair| {
                repair.touches(usage) && (!repair.vetted.contains(&key) || !works(&readings[0]))
            };
            findings
                .standing()
                .filter(|(_, repair)| is_due(repair))
                .map(|(index, _)| index)
                .collect::<Vec<_>>()
        };
        for index in untried(self) {
            self.vet_one(line, usage, index, &works).await?;
        }
        Ok(Some(self.current(usage)).filter(works))
    }

    /// A probe or a negative assertion that finds something now must find the same once repaired.
    pub async fn vet_probe(&self, line: &mut Line, usage: &Usage) {
        let readings = self.readings(usage);
        if readings.len() > 1
            && let Ok(counts) = line.count(&readings).await
        {
            let finds_any = readings
                .iter()
                .zip(&counts)
                .any(|(each, count)| *each == usage.locator && *count > 0);
            let mut whole = usage.clone();
            whole.is_list = true;
            if finds_any {
                let _ = self.vet(line, &whole, &readings, &counts).await;
            }
            for repair in
                self.findings.borrow_mut().repairs.iter_mut().filter(|repair| repair.touches(usage))
            {
                repair.vetted.insert(use_key(usage));
            }
        }
    }

    async fn vet_one(
        &self,
        line: &mut Line,
        usage: &Usage,
        index: usize,
        works: &dyn Fn(&Locator) -> bool,
    ) -> Result<(), Fault> {
        let (choices, spelled) = {
            let findings = self.findings.borrow();
            let choices = findings.repairs[index].choices.clone();
            let all = [&[][..]].into_iter().chain(choices.iter().map(Vec::as_slice));
            let spelled: Vec<Locator> = all
                .map(|changes| {
                    usage
                        .chain
                        .locator(&findings.changes(Some((index, changes))))
                        .unwrap_or_default()
                })
                .collect();
            (choices, spelled)
        };
        let is_needed = !works(&spelled[0]);
        let mut holding: Vec<bool> = spelled[1..]
            .iter()
            .map(|each| works(each) || is_needed && !spelled.iter().any(works))
            .collect();
        if let Some(working) = spelled.iter().find(|each| works(each)) {
            let view = line
                .look(working)
                .await?
                .and_then(|glimpse| glimpse.view())
                .ok_or(Fault::Passing)?;
            // A choice for an outer frame is judged by whether the rest can be found in it.
            let local: Vec<Locator> = spelled.iter().map(|each| Framed::last(each).local).collect();
            let found = line.query(&view, &local).await?;

            let painter = usage.painter(&view.page);
            let intent = self.intent(usage, &Framed::last(&spelled[0]), false);
            let sighting = self.sighting(usage, &painter);
            let case = Case::new(&intent, &painter, sighting);
            let title =
                self.findings.borrow().repairs[index].title.clone().filter(|_| sighting.is_none());
            let element = self.findings.borrow().repairs[index].element.clone();
            let is_advised = self.findings.borrow().repairs[index].adviser.is_some();
            let is_right = |numbers: &[u32]| match view.ids(usage.picks(numbers)).first() {
                _ if !is_needed => usage.picks(numbers) == usage.picks(&found[0]),
                // With no baseline to say otherwise, it is the element that was accepted.
                Some(id)
                    if (sighting.is_none() || is_advised)
                        && painter.look(*id).phrase() == element =>
                {
                    true
                }
                Some(id) => {
                    case.objection_to(*id).is_none()
                        && title.as_ref().is_none_or(|title| painter.look(*id).title() == title)
                }
                None => true,
            };
            let right: Vec<bool> = found[1..]
                .iter()
                .zip(&holding)
                .map(|(numbers, works)| *works && is_right(numbers))
                .collect();
            // Where every choice that finds anything finds the wrong thing, the element is gone.
            let is_gone = is_needed && !right.contains(&true);
            holding = if is_gone { holding.iter().map(|works| !works).collect() } else { right };
            // That a control is there says nothing more of it than the action which repaired it.
            let is_same_control = intent.purpose == Purpose::Presence
                && self.findings.borrow().repairs[index].usage.made_at == usage.made_at;
            let text = view.found.first().map(|id| view.page.text(*id)).unwrap_or_default();
            for (holds, choice) in
                holding.iter_mut().zip(&local[1..]).filter(|_| !is_gone && !is_same_control)
            {
                *holds &= intent.claim_is_kept_by(&choice.steps(), &text);
            }
            let seen = holding.iter().position(|holds| *holds).filter(|_| !is_gone);
            let seen = seen.and_then(|first| {
                Sighting::take(&painter, &view.ids(usage.picks(&found[first + 1])))
            });
            self.findings.borrow_mut().sightings.extend(seen.map(|seen| (use_key(usage), seen)));
        }

        let mut findings = self.findings.borrow_mut();
        let repair = &mut findings.repairs[index];
        repair.vetted.insert(use_key(usage));
        repair.needed_by.extend(is_needed.then(|| usage.test.clone()));
        let holds = |choice: &Vec<_>| {
            choices.iter().zip(&holding).any(|(each, holds)| *holds && each == choice)
        };
        if repair.choices.iter().any(holds) {
            repair.choices.retain(holds);
        } else {
            findings.withdraw(index, usage);
        }
        Ok(())
    }
}
