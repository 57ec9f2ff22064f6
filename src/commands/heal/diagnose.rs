//! Puts a broken locator to the matcher, with all that the page and the test can tell.

use std::collections::BTreeSet;

use tenure_core::dom::NodeId;
use tenure_core::locator::{Locator, Match, Part};
use tenure_core::matcher::{self, Case, Intent, Painter, Purpose, Sighting, Verdict};

use super::healer::Healer;
use super::repair::{Miss, use_key};
use super::{Cause, Leftover};
use crate::runtime::playwright::{Fault, Line, Usage, View};

pub enum Diagnosis {
    Repaired,
    Unwritable(Locator, Leftover),
    Declined(Leftover),
}

/// The stretch of a locator that lies within one frame.
pub struct Framed {
    /// Up to and including the step into the frame.
    pub before: Locator,
    pub local: Locator,
    pub after: Locator,
}

impl Framed {
    fn all(locator: &Locator) -> Vec<Self> {
        let mut start = 0;
        let each = locator.by_frame().into_iter().map(|local| {
            let (before, end) = (locator.prefix(start), start + local.0.len());
            start = end + 1;
            Self { before, local, after: Locator(locator.0[end..].to_vec()) }
        });
        each.collect()
    }

    pub fn last(locator: &Locator) -> Self {
        Self::all(locator).swap_remove(locator.by_frame().len() - 1)
    }
}

/// One look at the page where a locator broke.
pub struct Scene<'a> {
    pub usage: &'a Usage,
    pub framed: &'a Framed,
    pub view: &'a View,
    pub case: &'a Case<'a>,
}

impl Healer<'_> {
    /// `count` is how many elements `locator` finds. If it is one, that one is not the recorded one.
    pub async fn diagnose(
        &self,
        line: &mut Line,
        usage: &Usage,
        locator: &Locator,
        count: usize,
    ) -> Result<Diagnosis, Fault> {
        let mut frames = Framed::all(locator);
        let owners: Vec<Locator> =
            frames.iter().map(|each| each.before.join(&each.local)).collect();
        let mut counts =
            line.count(&owners[..owners.len() - 1]).await.or_else(|fault| match fault {
                // Playwright refuses to look into an iframe that is not the only match.
                Fault::Passing => Ok(vec![2]),
                closed => Err(closed),
            })?;
        let broken = counts.iter().position(|count| *count != 1).unwrap_or(frames.len() - 1);
        counts.push(count);
        let (framed, is_ambiguous) = (frames.swap_remove(broken), counts[broken] > 1);
        let intent = self.intent(usage, &framed, !framed.after.0.is_empty());
        if intent.steps.is_empty() {
            return Ok(Diagnosis::Declined(self.leftover(usage, Cause::Gone, String::new())));
        }

        let shown = match intent.purpose {
            _ if is_ambiguous => framed.local.clone(),
            Purpose::Upload => Part::Selector("body, input[type=file]".into()).into(),
            _ => Locator::default(),
        };
        let started = std::time::Instant::now();
        let view = line
            .look(&framed.before.join(&shown))
            .await?
            .and_then(|glimpse| glimpse.view())
            .ok_or(Fault::Passing)?;
        let reading = started.elapsed();
        let painter = usage.painter(&view.page);
        let survey = line.survey(&view, &framed.local, &intent, &painter).await?;
        if counts[broken] == 0 && survey.first_empty.is_none() {
            return Err(Fault::Passing);
        }

        let miss = Miss { count: counts[broken], alternatives: Vec::new() };
        self.findings.borrow_mut().misses.entry(use_key(usage)).or_insert(miss);
        let taken = self.taken(line, usage, &view).await?;
        let sighting = self.sighting(usage, &painter).filter(|_| intent.purpose != Purpose::Frame);
        let case = Case::new(&intent, &painter, sighting).with(&survey, &taken);
        let scene = Scene { usage, framed: &framed, view: &view, case: &case };

        let verdict = match () {
            () if survey.is_scope_hidden() => Verdict::Gone(None),
            () if is_ambiguous => case.disambiguate(&view.found),
            () => case.relocate(),
        };
        self.findings.borrow_mut().reading += reading;
        self.findings.borrow_mut().matching += started.elapsed() - reading;
        if let Some(advised) = self.take_advice(line, &scene, &verdict, survey.first_empty).await? {
            return Ok(advised);
        }
        Ok(match verdict {
            _ if survey.is_scope_hidden() => Diagnosis::Declined(self.leftover(
                usage,
                Cause::BehindMenu,
                "what holds it is on the page, but hidden".into(),
            )),
            Verdict::Found(finding) => {
                self.repair(line, &scene, finding, survey.first_empty, None).await?
            }
            Verdict::Ambiguous(rivals) => {
                self.note_alternatives(line, &scene).await?;
                let what = if is_ambiguous {
                    format!("it finds {} elements", view.found.len())
                } else {
                    "it finds nothing, and several could be meant".into()
                };
                Diagnosis::Declined(self.leftover(
                    usage,
                    Cause::Ambiguous,
                    format!("{what}: {}", rivals.join("; ")),
                ))
            }
            Verdict::Gone(nearest) => {
                Diagnosis::Declined(self.absence(line, &scene, nearest).await?)
            }
        })
    }

    pub fn intent(&self, usage: &Usage, framed: &Framed, is_frame: bool) -> Intent {
        let intent = usage.intent(
            &framed.local,
            framed.before.0.len(),
            is_frame,
            &self.findings.borrow().changes(None),
        );
        Intent { precedents: self.precedents.clone(), ..intent }
    }

    /// What this test recorded for the locator, or else what another recorded on the same page.
    pub fn sighting(&self, usage: &Usage, painter: &Painter) -> Option<&Sighting> {
        let (key, test) =
            (self.witness.scrub(&usage.key(&usage.locator)), self.witness.scrub(&usage.test_name));
        let page = matcher::page_of(painter);
        let all: Vec<_> = self
            .baseline
            .of(&key)
            .filter(|each| each.test == test || each.sighting.page == page)
            .collect();
        let shows = |text: &String| {
            all.len() > 1
                && painter
                    .page
                    .nodes
                    .iter()
                    .any(|node| node.is_text() && painter.lasting(&node.name) == *text)
        };
        let fit = |each: &&&crate::store::Observation| {
            let element = &each.sighting.element;
            (
                each.test == test,
                each.sighting.page == page,
                [&element.section, &element.before, &element.after]
                    .into_iter()
                    .filter(|text| shows(text))
                    .count(),
            )
        };
        all.iter().rev().max_by_key(fit).map(|each| &each.sighting)
    }

    /// The elements that the test's and its page object's other locators find on this page.
    async fn taken(
        &self,
        line: &mut Line,
        usage: &Usage,
        view: &View,
    ) -> Result<BTreeSet<NodeId>, Fault> {
        let places = usage.stack.iter().chain([&usage.made_at]);
        let mut others: Vec<Locator> = places
            .filter_map(|place| Some(self.witness.sources.get(&place.file)?.locators_near(place)))
            .flatten()
            .collect();
        let used: Vec<Usage> = self
            .findings
            .borrow()
            .uses
            .values()
            .filter(|each| each.test == usage.test)
            .cloned()
            .collect();
        others.extend(
            used.iter()
                .filter(|each| each.locator != usage.locator)
                .map(|each| Framed::last(&each.locator).local),
        );
        let spelled = |part: &Part| {
            part.map_matches(&|each| {
                each.literal().map_or(each.clone(), |text| Match::Loose(text.into()))
            })
        };
        others.retain(|other| !matches!(&other.0[..], [only] if usage.locator.0.iter().any(|own| spelled(own) == spelled(only))));
        others.truncate(300);
        let found = line.query(view, &others).await?;
        Ok(found
            .iter()
            .filter(|numbers| numbers.len() == 1)
            .flat_map(|numbers| view.ids(numbers))
            .collect())
    }
}
