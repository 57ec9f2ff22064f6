//! Finds an element again when the app has changed since the recording, with `heal`'s matcher.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tenure_core::anchors::{self, Anchors};
use tenure_core::dom::{NodeId, Snapshot};
use tenure_core::flow::{Action, Check, Gesture, Note, Op, State, Target};
use tenure_core::locator::{Locator, Match, Part};
use tenure_core::matcher::{
    self, Case, Found, Intent, Painter, Precedent, Purpose, Sighting, Survey, Verdict, identify,
};
use tenure_core::text;

use super::Replay;
use super::locate::handle;
use crate::runtime::cdp::{Fault, Outcome};
use crate::store::Baseline;

/// How long a still page is watched for a missing element.
const CONFIRMATION: Duration = Duration::from_millis(4500);

/// What the project knows that the recording does not.
pub struct Lore {
    pub baseline: Baseline,
    /// The recording's path in the project, under which a chain has its baseline.
    pub file: String,
    pub anchors: Anchors,
    pub precedents: Rc<[Precedent]>,
    pub members: Rc<[crate::formats::conventions::Member]>,
    /// For a spec's unclear sentences.
    pub model: Option<Rc<crate::runtime::llm::Model>>,
}

impl Replay<'_> {
    fn anchors(&self, call: usize) -> Anchors {
        let own = self.stage.flow.anchors.get(call.wrapping_sub(1)).cloned().unwrap_or_default();
        self.stage.lore.anchors.with(&own)
    }

    fn painter<'p>(&'p self, page: &'p Snapshot, locator: &'p str) -> Painter<'p> {
        Painter { page, test_id_attribute: &self.page.test_id_attribute, blanks: &[], locator }
    }

    pub(super) fn check_anchors(&self, call: usize, page: &Snapshot, id: NodeId) -> Outcome<()> {
        let (anchors, look) = (self.anchors(call), self.painter(page, "").look(id));
        let avoided = anchors::found(&anchors.avoid, &look.texts());
        avoided.map_or(Ok(()), |anchor| {
            Err(Fault::Rejected(format!("{} is never to be touched", text::quoted(anchor))))
        })
    }

    /// Whether an element that has been sought since `started` can be taken for missing.
    pub(super) async fn is_confirmed_missing(&self, started: Instant) -> bool {
        let has_timers = self.page.calm().await.is_ok_and(|calm| calm.delayed > 0);
        started.elapsed() >= CONFIRMATION.min(self.stage.timeout.mul_f64(0.9))
            && !has_timers
            && !self.page.is_working().await
    }

    /// The action with each element that is missing replaced, and a note on each. `None` if none was.
    pub(super) async fn healed_action(
        &self,
        call: usize,
        action: &Action<Target>,
    ) -> Option<(Action<Target>, Vec<String>)> {
        let page = self.look().await.ok()?;
        let (mut healed, mut notes) = (action.clone(), Vec::new());
        let (targets, gesture) = match &mut healed {
            Action::On(target, gesture) => (vec![target], Some(&*gesture)),
            Action::Drag(from, to) => (vec![from, to], None),
            _ => return None,
        };
        let (purpose, values) = match gesture {
            Some(Gesture::Fill(text) | Gesture::Type(text)) => (Purpose::Type, vec![text.clone()]),
            Some(Gesture::Select(choices)) => (
                Purpose::Select,
                choices.iter().filter_map(|choice| choice.text()).map(str::to_owned).collect(),
            ),
            Some(Gesture::SetChecked(_)) => (Purpose::Tick, Vec::new()),
            Some(Gesture::Upload(_)) => (Purpose::Upload, Vec::new()),
            Some(Gesture::Focus | Gesture::Press(_) | Gesture::Evaluate(_)) => {
                (Purpose::State, Vec::new())
            }
            _ => (Purpose::Point, Vec::new()),
        };
        for target in targets {
            if self.resolve(target, &page, gesture).await.is_err() {
                let (id, note) =
                    self.relocate(call, target, &page, purpose, values.clone()).await?;
                *target = self.locate(&page, id).await.ok()?.located.locator.into();
                notes.push(note);
            }
        }
        (!notes.is_empty()).then_some((healed, notes))
    }

    /// For a check on an element's text, value or state. That something is there, or what it must
    /// read to be found, is the claim itself.
    pub(super) async fn healed_check(
        &self,
        call: usize,
        check: &Check<Target>,
    ) -> Option<(Check<Target>, String, bool)> {
        let Check::That(target, state) = check else { return None };
        let purpose = match state {
            State::Text(_) | State::ContainsText(_) => Purpose::Text,
            State::Value(_) | State::Checked(_) | State::Enabled(_) => Purpose::State,
            _ => return None,
        };
        let is_missing = self.elements(target).await.unwrap_or_default().is_empty();
        let page = self.look().await.ok().filter(|_| is_missing)?;
        let (id, note) = self.relocate(call, target, &page, purpose, Vec::new()).await?;
        let locator = self
            .choose(&page, id, self.chooser(&page).for_text_assertion(id))
            .await
            .ok()?
            .located
            .locator;
        let keeps_claim = |old: &Locator| {
            Intent::new(old, purpose).claim_is_kept_by(&locator.steps(), &page.text(id))
        };
        let held_at_start = self.start.as_ref().is_some_and(|start| start.has_like(&page, id));
        target
            .locator
            .as_ref()
            .is_none_or(keeps_claim)
            .then(|| (Check::That(locator.clone().into(), state.clone()), note, held_at_start))
    }

    async fn relocate(
        &self,
        call: usize,
        target: &Target,
        whole: &Snapshot,
        purpose: Purpose,
        values: Vec<String>,
    ) -> Option<(NodeId, String)> {
        let locator = sought(target)?;
        let local = locator.by_frame().pop().filter(|local| !local.steps().is_empty())?;
        // The matcher is given the document that the locator ends in.
        let offset = match locator.0.len().checked_sub(local.0.len() + 1) {
            Some(entry) => {
                1 + whole
                    .find_handle(*self.page.query(&locator.prefix(entry)).await.ok()?.first()?)?
            }
            None => 0,
        };
        let end =
            offset.checked_sub(1).map_or(whole.nodes.len(), |iframe| whole.subtree(iframe).end);
        let page = Snapshot::new(whole.url.clone(), whole.nodes[offset..end].to_vec());
        let near = handle(Some(&page).filter(|page| !page.nodes.is_empty())?, 0).ok()?;
        let query = async |locators: Vec<Locator>| -> Outcome<Vec<Found>> {
            let found = |all: Vec<_>| Found {
                count: all.len(),
                shown: all.into_iter().filter_map(|each| page.find_handle(each)).collect(),
            };
            Ok(self.page.query_each(near, &locators).await?.into_iter().map(found).collect())
        };

        let code = locator.to_string();
        let painter = self.painter(&page, &code);
        let names = target.description.iter().cloned().collect();
        let intent = Intent {
            values,
            names,
            anchors: self.anchors(call),
            precedents: self.stage.lore.precedents.clone(),
            is_strict: !target.takes_first,
            ..Intent::new(&local, purpose)
        };
        let survey = Survey::take(&local, &intent, &painter, &query)
            .await
            .ok()
            .filter(|survey| !survey.is_scope_hidden())?;
        let others = self.stage.flow.steps.iter().filter_map(|step| {
            if let Op::Act(action) = &step.op { Some(action.targets()) } else { None }
        });
        let others = others
            .flatten()
            .filter_map(|other| other.locator.clone())
            .filter(|other| *other != locator)
            .take(300);
        let mut found = query([local].into_iter().chain(others).collect()).await.ok()?;
        let own = found.remove(0).shown;
        let taken: BTreeSet<NodeId> =
            found.into_iter().filter(|each| each.count == 1).flat_map(|each| each.shown).collect();

        let sighting = self.sighting(target, &code, &painter);
        let case = Case::new(&intent, &painter, sighting.as_ref()).with(&survey, &taken);
        // A recording that saw its element knows better than its code which of several it was.
        let verdict = match own.len() {
            0 => case.relocate(),
            _ if target.sighting.is_some() => return None,
            _ => case.disambiguate(&own),
        };
        let Verdict::Found(finding) = verdict else { return None };
        let id = finding.elements[0];
        Some((
            offset + id,
            Note::healed(call, &target.phrase(), &painter.look(id).phrase(), &finding.reason).text,
        ))
    }

    /// From the recording's own snapshot, or else from a chain's baseline.
    fn sighting(&self, target: &Target, code: &str, painter: &Painter) -> Option<Sighting> {
        let Some(seen) = &target.sighting else {
            let Lore { baseline, file, .. } = self.stage.lore;
            let stored =
                baseline.of(code).filter(|each| each.file == *file).map(|each| &each.sighting);
            return stored.max_by_key(|each| each.page == matcher::page_of(painter)).cloned();
        };
        // Older servers do not say which page a snapshot is of.
        let sighting = Sighting::take(&self.painter(&seen.snapshot, code), &[seen.node])?;
        Some(Sighting { page: matcher::page_of(painter), ..sighting })
    }
}

/// The recording's locator, or one from what else it says of the element.
fn sought(target: &Target) -> Option<Locator> {
    let seen = target
        .sighting
        .as_ref()
        .map(|seen| (&seen.snapshot[seen.node].role, seen.snapshot.label(seen.node)));
    let by_role = seen
        .filter(|(role, name)| !role.is_empty() && !name.is_empty())
        .map(|(role, name)| Part::role(role, Some(Match::Exact(name))).into());
    let described = target
        .description
        .as_deref()
        .map(|words| Locator::text(Match::Exact(identify::name_in(words))));
    target.locator.clone().or(by_role).or(described)
}
