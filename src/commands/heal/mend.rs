//! Turns the element that the matcher found into edits that find it.

use tenure_core::locator::anatomy::Trait;
use tenure_core::locator::{Locator, Revision};
use tenure_core::locator_gen::revise::Proposer;
use tenure_core::matcher::{Finding, Purpose, Sighting};

use super::Cause;
use super::advice::Adviser;
use super::diagnose::{Diagnosis, Scene};
use super::healer::Healer;
use super::repair::{Repair, use_key};
use crate::runtime::playwright::{Fault, Line};
use crate::syntax::source::Change;
use crate::sys::files;

/// Each is tried on every further caller, so more only cost time.
pub const MOST_CHOICES: usize = 12;

impl Healer<'_> {
    pub async fn repair(
        &self,
        line: &mut Line,
        scene: &Scene<'_>,
        finding: Finding,
        first_empty: Option<usize>,
        adviser: Option<Adviser>,
    ) -> Result<Diagnosis, Fault> {
        let Scene { usage, framed, view, case } = *scene;
        let parameters = usage.chain.parameters();
        let proposer = Proposer {
            case,
            locator: &framed.local,
            elements: &finding.elements,
            first_empty,
            parameters: &parameters,
        };
        // An adviser's own spelling goes first, unless it would lose what callers pass in.
        let wished = adviser
            .iter()
            .filter_map(|adviser| adviser.locator.clone())
            .filter(|_| parameters.is_empty());
        let whole_locator = |new: Locator| {
            let rest =
                (1..framed.local.0.len()).map(|part| Revision::new(part, Locator::default()));
            [Revision::new(0, new)].into_iter().chain(rest).collect()
        };
        let proposals: Vec<Vec<Revision>> =
            wished.map(whole_locator).chain(proposer.all()).collect();
        let revised: Vec<Locator> =
            proposals.iter().map(|each| framed.local.revised(each)).collect();
        let is_exact = |numbers: &[u32]| {
            let picked = if case.intent.is_strict || case.intent.is_list {
                numbers
            } else {
                &numbers[..numbers.len().min(1)]
            };
            view.ids(picked) == finding.elements && (case.intent.is_list || picked.len() == 1)
        };
        let found = line.query(view, &revised).await?;
        let exact: Vec<usize> =
            (0..proposals.len()).filter(|index| is_exact(&found[*index])).collect();
        let whole = |local: &Locator| framed.before.join(local).join(&framed.after);
        let look = case.painter.look(finding.elements[0]);

        let mut sound: Vec<usize> = exact
            .iter()
            .copied()
            .filter(|index| {
                case.intent.claim_is_kept_by(
                    &revised[*index].steps(),
                    &view.page.text(finding.elements[0]),
                )
            })
            .collect();
        // A fresh locator should find its element alone, and not trade a wording for a class.
        let relaxed = case.relaxations_for(&finding.elements);
        sound.sort_by_cached_key(|index| {
            let is_fresh = !relaxed.iter().any(|each| each.revisions == proposals[*index]);
            let is_shared = !case.intent.is_list && found[*index].len() > 1;
            let is_by_class = case.intent.subject().wording().is_some()
                && revised[*index].steps().last().is_some_and(|step| {
                    step.traits().all(|asks| {
                        matches!(asks, Trait::Tag(_))
                            || matches!(asks, Trait::Mark { attribute, .. } if attribute == "class")
                    })
                });
            (is_fresh && is_shared, is_fresh && is_by_class)
        });
        if self.prefers_roles {
            sound.sort_by_key(|index| revised[*index].uses_selector());
        }
        let Some(best) = sound.first().map(|index| whole(&revised[*index])) else {
            let fresh = proposer.suggestions();
            let found = line.query(view, &fresh).await?;
            let suggestion = fresh
                .iter()
                .zip(&found)
                .find(|(_, numbers)| is_exact(numbers))
                .map(|(local, _)| whole(local));
            let (cause, detail) = match case.intent.asserts_its_wording() {
                true => (
                    Cause::Expectation,
                    format!(
                        "the text sought is what the test asserts, and the page now has {}",
                        look.phrase()
                    ),
                ),
                false => (
                    Cause::NoSafeEdit,
                    format!(
                        "it is probably {}, but no repair keeps what the locator asks for",
                        look.phrase()
                    ),
                ),
            };
            return Ok(Diagnosis::Declined(
                self.leftover(usage, cause, detail).suggesting(suggestion),
            ));
        };

        let made = self.findings.borrow().changes(None);
        let shifted = |revision: &Revision| Revision {
            part: revision.part + framed.before.0.len(),
            ..revision.clone()
        };
        let edits = |index: &usize| -> Option<Vec<Change>> {
            let each = proposals[*index].iter().map(|revision| {
                usage.chain.rewrite(&shifted(revision), &made, &self.witness.sources)
            });
            Some(each.collect::<Option<Vec<_>>>()?.concat())
        };
        let mut choices: Vec<Vec<Change>> = Vec::new();
        sound
            .iter()
            .filter_map(edits)
            .for_each(|choice| choices.extend((!choices.contains(&choice)).then_some(choice)));
        // What counts is what the edited source would make, not what it was meant to make.
        let local = |choice: &Vec<Change>| {
            let edited = usage.chain.locator(&[&made[..], choice].concat()).unwrap_or_default();
            edited.by_frame().get(framed.before.by_frame().len() - 1).cloned().unwrap_or_default()
        };
        let found = line.query(view, &choices.iter().map(local).collect::<Vec<_>>()).await?;
        let mut found = found.iter();
        choices.retain(|_| found.next().is_some_and(|numbers| is_exact(numbers)));
        // A page may show a secret, and an edit must not carry it into the source.
        let is_clean = |text: &str| self.witness.scrub(text) == text;
        if is_clean(&usage.code) {
            choices.retain(|choice| choice.iter().all(|change| is_clean(&change.splice.text)));
        }
        choices.truncate(MOST_CHOICES);

        let is_withdrawn = self
            .findings
            .borrow()
            .repairs
            .iter()
            .any(|repair| repair.withdrawn_by.is_some() && repair.touches(usage));
        let Some(first) =
            choices.first().and_then(|choice| choice.first()).filter(|_| !is_withdrawn)
        else {
            let why = if is_withdrawn {
                "no edit holds for every caller"
            } else {
                "an edit would lose a parameter or change something else"
            };
            let leftover = self.leftover(
                usage,
                Cause::NoSafeEdit,
                format!("it is {}, but {why}", look.phrase()),
            );
            return Ok(Diagnosis::Unwritable(best.clone(), leftover.suggesting(Some(best))));
        };
        let id = self.id(first, &look.phrase(), &parameters);
        if self.rejected.contains(&id) {
            let detail = format!(
                "a repair to {} was rejected; delete .tenure/rejected/{id}.json to have it offered again",
                look.phrase()
            );
            return Ok(Diagnosis::Declined(self.leftover(usage, Cause::Rejected, detail)));
        }

        let subject = case.intent.subject().parts.start;
        let is_fresh = !relaxed.iter().any(|each| each.revisions == proposals[sound[0]]);
        let is_same_for_all = parameters.is_empty()
            && subject == 0
            && case.intent.purpose == Purpose::Point
            && is_fresh;
        let before = self.picture(line, Some(&best)).await;
        let mut findings = self.findings.borrow_mut();
        if findings.changes(None) != made {
            return Err(Fault::Passing);
        }
        findings.sightings.extend(
            Sighting::take(case.painter, &finding.elements).map(|seen| (use_key(usage), seen)),
        );
        findings.repairs.push(Repair {
            old: whole(&framed.local),
            element: look.phrase(),
            title: is_same_for_all.then(|| look.title().to_owned()),
            role: look.role,
            reason: finding.reason,
            confidence: finding.confidence,
            runner_up: finding.runner_up,
            precedent: Some(case.precedent(finding.elements[0])),
            pictures: [before, None],
            needed_by: [usage.test.clone()].into(),
            vetted: [use_key(usage)].into(),
            adviser,
            ..Repair::new(id, choices, usage)
        });
        Ok(Diagnosis::Repaired)
    }

    /// The same for the same source text and the same element, wherever the text moves in its file.
    pub fn id(&self, change: &Change, element: &str, parameters: &[String]) -> String {
        let old = self
            .witness
            .sources
            .get(&change.splice.file)
            .map(|file| file.locator_text(change.splice.range.start))
            .unwrap_or_default();
        let element = parameters
            .iter()
            .fold(element.to_lowercase(), |text, value| text.replace(&value.to_lowercase(), ""));
        files::digest(&format!("{}\n{old}\n{element}", self.witness.relative(&change.splice.file)))
            [..8]
            .to_owned()
    }
}
