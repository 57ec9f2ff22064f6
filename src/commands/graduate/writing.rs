//! Writes a graduated flow's spec and test once they are proven, and says what was done.

use tenure_core::flow::course::{Expectation, Move};
use tenure_core::flow::{Dropped, Note, tidy};

use super::judging::Course;
use super::proving::{Draft, Proven};
use super::{Graduated, Job};
use crate::formats::emit::{Script, Variables};
use crate::formats::spec::Spec;
use crate::store::Ledger;
use crate::sys::error::Result;

impl Job<'_> {
    /// The tidied flow is tried first.
    pub(super) async fn prove_and_write(
        &self,
        course: Course,
        ledger: &mut Ledger,
    ) -> Result<Graduated> {
        let (moves, mess) = tidy::tidy(course.moves.clone());
        let variables = Variables::new(&self.secrets.borrow(), &self.flow.parameters);
        let whole = (
            vec![course.moves.clone()],
            "The tidied flow does not pass; proving it with every step",
        );
        let draft = Draft {
            moves: vec![moves],
            fallback: (!mess.is_empty()).then_some(whole),
            scripts: vec![self.script(&course)],
            notes: &|moves| self.notes(&course, moves),
            variables: &variables,
            wrote: course.wrote,
        };
        let proven = self.prove(draft, ledger).await?;
        let (spec, title) = (&proven.rendered.spec, &*self.name.title);
        let meaning = Spec::meaning_of(&self.venue.project.root.join(&self.paths.spec), spec);
        ledger.write(
            &[(&self.paths.test, &proven.test), (&self.paths.spec, spec)],
            &self.paths.spec,
            &meaning,
        )?;
        self.store_baseline([title, title], &course.sightings, &proven.rendered.test)?;
        self.venue.project.clear_evidence(&self.name.stem);
        let mess = if proven.fell_back { Vec::new() } else { mess };
        Ok(self.summary(&course, proven, &variables, mess))
    }

    fn script<'a>(&'a self, course: &'a Course) -> Script<'a> {
        Script {
            suite: &self.name.title,
            title: &self.name.title,
            source: &self.flow.source,
            moves: &[],
            optional: course.optional.iter().map(|each| (each.0.clone(), 0)).collect(),
            oracle: &course.oracle,
            notes: Vec::new(),
            start: &course.start,
            passages: &[],
        }
    }

    fn notes(&self, course: &Course, moves: &[Move]) -> Vec<String> {
        let number = |call| {
            moves
                .iter()
                .position(|done| done.call == call)
                .map(|index| index + 1 + course.optional.len())
        };
        let recorded = self.flow.notes.iter().filter_map(|note| {
            // A check has no move of its own, and its repair must still be told.
            let follows = || {
                note.text
                    .starts_with(Note::HEALED)
                    .then(|| moves.iter().take_while(|done| done.call < note.call).count())
            };
            Some(format!("Step {}: {}", number(note.call).or_else(follows)?, note.text))
        });
        let weak = (moves.len() > 1 && course.oracle.ignores_last_move()).then(|| {
            "The oracle held before the last step, so it says nothing about that step".to_owned()
        });
        let unseen = course.optional.iter().zip(1..).filter(|(each, _)| !each.1);
        let unseen = unseen.map(|(_, number)| format!("Step {number}: this control did not appear in the replay, so its locator is the recorded one"));
        unseen.chain(recorded).chain(weak).collect()
    }

    fn summary(
        &self,
        course: &Course,
        proven: Proven,
        variables: &Variables,
        mess: Vec<Dropped>,
    ) -> Graduated {
        let (venue, Proven { rendered, notes, seconds, .. }) = (self.venue, proven);
        let prose = |checks: &[Expectation]| {
            checks.iter().map(|check| variables.prose(&check.sentence())).collect()
        };
        let mut dropped = [course.dropped.clone(), mess].concat();
        dropped.sort_by_key(|each| each.call);
        dropped.iter_mut().for_each(|each| each.what = self.secrets.borrow().scrub(&each.what));
        let is_of_repair = |note: &&String| {
            note.split_once(": ").is_some_and(|(_, text)| text.starts_with(Note::HEALED))
        };
        Graduated {
            name: self.name.stem.clone(),
            spec: venue.project.root.join(&self.paths.spec),
            test: venue.project.root.join(&self.paths.test),
            origin: venue.origin.clone(),
            success: prose(&course.oracle.success),
            forbidden: prose(&course.oracle.forbidden),
            variables: rendered.variables.into_iter().map(|each| each.0).collect(),
            steps: rendered.steps,
            healed: notes.iter().filter(is_of_repair).cloned().collect(),
            playwright: venue.runner.installation.version.clone(),
            proven_projects: venue.proven_projects(),
            unproven_projects: venue.config.unproven(&venue.selected),
            set_up: venue.set_up.clone(),
            dropped,
            notes,
            seconds,
        }
    }
}
