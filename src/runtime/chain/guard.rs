//! A last look before an action: a locator that works may still have come to find something else.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::json;
use tenure_core::dom::{NodeId, roles};
use tenure_core::locator::Locator;
use tenure_core::matcher::{self, Case, Purpose, Sighting, Verdict};
use tenure_core::{anchors, text};

use super::Play;
use crate::runtime::playwright::{Line, Usage, View};

pub enum Objection {
    /// An anchor forbids the element.
    Avoided(String),
    /// The baseline shows it to be another than the recorded one.
    Astray(String),
}

impl Objection {
    pub fn reason(&self) -> &str {
        let (Self::Avoided(reason) | Self::Astray(reason)) = self;
        reason
    }
}

impl Usage {
    /// It does something to an element.
    pub fn touches(&self) -> bool {
        !self.locator.0.is_empty()
            && matches!(
                self.purpose,
                Some(
                    Purpose::Point
                        | Purpose::Type
                        | Purpose::Select
                        | Purpose::Tick
                        | Purpose::Upload
                )
            )
    }
}

impl Play<'_> {
    /// For a run that records the baseline, and so is not held to it.
    pub async fn avoided(&self, line: &mut Line, usage: &Usage) -> Option<String> {
        Some(self.inspect(line, usage, &usage.locator, Vec::new()).await?.reason().to_owned())
    }

    /// `locator` is the one about to be used.
    pub async fn objection(
        &self,
        line: &mut Line,
        usage: &Usage,
        locator: &Locator,
    ) -> Option<Objection> {
        let witness = &self.stage.witness;
        let (key, step) =
            (witness.scrub(&usage.key(&usage.locator)), witness.scrub(&usage.test_name));
        // A repaired locator was found by way of the baseline.
        let recorded = self
            .stage
            .baseline
            .of(&key)
            .filter(|each| each.test == step && *locator == usage.locator);
        self.inspect(line, usage, locator, recorded.map(|each| &each.sighting).collect()).await
    }

    async fn inspect(
        &self,
        line: &mut Line,
        usage: &Usage,
        locator: &Locator,
        recorded: Vec<&Sighting>,
    ) -> Option<Objection> {
        let witness = &self.stage.witness;
        let keeps_crop = self.stage.options.keeps_crops && usage.purpose == Some(Purpose::Point);
        if !usage.touches() || recorded.is_empty() && usage.anchors.avoid.is_empty() && !keeps_crop
        {
            return None;
        }
        let view = line.view(locator).await?;
        let [id] = *usage.picks(&view.found) else { return None };
        let painter = usage.painter(&view.page);
        let look = painter.look(id);
        if let Some(anchor) = anchors::found(&usage.anchors.avoid, &look.texts()) {
            return Some(Objection::Avoided(format!(
                "it finds {}, and {} is never to be touched",
                look.phrase(),
                text::quoted(anchor)
            )));
        }
        let here =
            recorded.into_iter().filter(|sighting| sighting.page == matcher::page_of(&painter));
        let doubts: Option<Vec<String>> =
            here.map(|sighting| doubt(usage, &view, id, sighting)).collect();
        if let Some(doubt) = doubts.and_then(|doubts| doubts.into_iter().next()) {
            return Some(Objection::Astray(format!("it now finds {}, but {doubt}", look.phrase())));
        }
        if keeps_crop
            && witness.scrub(&view.page.text(id)) == view.page.text(id)
            && !roles::takes_input(&view.page[id].role)
        {
            self.keep_crop(line, locator).await;
        }
        None
    }

    async fn keep_crop(&self, line: &mut Line, locator: &Locator) {
        let question = json!({ "ask": "screenshot", "selector": line.selector(locator) });
        let picture =
            line.ask::<String>(question).await.ok().and_then(|picture| BASE64.decode(picture).ok());
        self.crops.set(self.crops.get() + 1);
        let name = format!("crops/{:03}-step-{}.png", self.crops.get(), self.step());
        if let Some(Err(error)) = picture.map(|picture| self.stage.keep(&name, picture)) {
            self.note(error.to_string());
        }
    }
}

/// Why `id` is not the recorded element, if it is not.
fn doubt(usage: &Usage, view: &View, id: NodeId, sighting: &Sighting) -> Option<String> {
    let (page, painter) = (&view.page, usage.painter(&view.page));
    let (old, new) = (&sighting.element, painter.portrait(id));
    let is_unchanged =
        (&old.look, &old.record, &old.section) == (&new.look, &new.record, &new.section);
    // "The first result" is whichever comes first today.
    let is_other_record =
        !old.record.is_empty() && !new.record.is_empty() && old.record != new.record
            || roles::is_item(&new.look.role);
    let is_by_position =
        !usage.is_strict || usage.locator.steps().iter().any(|step| step.has_position());
    if is_unchanged
        || is_by_position
            && is_other_record
            && old.look.role == new.look.role
            && usage.purpose != Some(Purpose::Type)
            && !roles::takes_input(&old.look.role)
    {
        return None;
    }
    let local = usage.locator.by_frame().pop()?;
    let intent = usage.intent(&local, usage.locator.0.len() - local.0.len(), false, &[]);
    let case = Case::new(&intent, &painter, Some(sighting));
    let is_same =
        |other: &NodeId| page.subtree(id).contains(other) || page.subtree(*other).contains(&id);
    match case.relocate() {
        Verdict::Found(finding) if finding.elements.iter().any(is_same) => None,
        Verdict::Found(finding) => {
            Some(format!("the recorded element is {}", painter.look(finding.elements[0]).phrase()))
        }
        _ => case.objection_to(id),
    }
}
