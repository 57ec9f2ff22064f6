//! `check --live`: finds the broken locators as `heal` does, and neither proves nor keeps a repair.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use tenure_core::locator::Locator;
use tenure_core::locator_gen::Chooser;
use tenure_core::text::{self, counted};

use super::diagnose::Scene;
use super::healer::Healer;
use super::repair::{Findings, use_key};
use super::{Cause, explore};
use crate::runtime::playwright::{
    Fault, Line, Options, Plan, Results, Status, Suite, Usage, Witness,
};
use crate::store::Baseline;
use crate::syntax::source::Place;
use crate::sys::error::Result;
use crate::sys::ui::Audience;

const MOST_ALTERNATIVES: usize = 3;
const MOST_CANDIDATES: usize = 40;

/// A broken locator, or a test that failed for another reason.
pub struct Fail {
    pub is_of_locator: bool,
    /// Where the locator is made, or the test failed.
    pub place: Place,
    pub message: String,
    /// Each was seen to find one element on that page.
    pub suggestions: Vec<String>,
    pub used_at: Option<Place>,
    pub tests: BTreeSet<String>,
}

/// Returns the fails, and how many tests ran.
pub async fn survey(
    options: &Options,
    plan: Plan,
    audience: &dyn Audience,
) -> Result<(Vec<Fail>, usize)> {
    let suite = Suite::open(options, audience).await?;
    let witness = Witness::new(suite.root(), &options.environment, &options.anchors);
    plan.overlay.iter().for_each(|(file, bytes)| witness.sources.substitute(file, bytes.clone()));
    let baseline = Baseline::load(suite.root())?;
    let healer = Healer::new(&witness, &baseline)?;
    audience.announce(&format!(
        "Running the affected tests with Playwright {}",
        suite.installation.version
    ));
    let results = explore(&suite, &healer, plan)
        .await
        .map_err(|error| error.scrubbed(|text| witness.scrub(text)))?;

    let mut merged: BTreeMap<(Place, bool), Fail> = BTreeMap::new();
    let config: PathBuf = suite.project.config_file.clone().unwrap_or_default();
    for mut fail in fails(&healer.findings.borrow(), &results, config) {
        fail.suggestions
            .iter_mut()
            .chain([&mut fail.message])
            .for_each(|text| *text = witness.scrub(text));
        let tests: Vec<String> =
            std::mem::take(&mut fail.tests).iter().map(|test| witness.scrub(test)).collect();
        merged.entry((fail.place.clone(), fail.is_of_locator)).or_insert(fail).tests.extend(tests);
    }
    Ok((
        merged.into_values().collect(),
        results.count(Status::Passed) + results.count(Status::Failed),
    ))
}

fn fails(findings: &Findings, results: &Results, config: PathBuf) -> Vec<Fail> {
    let of_locator = |usage: &Usage, detail: &str, suggestions: Vec<String>| {
        let found = match findings.misses.get(&use_key(usage)).map_or(0, |miss| miss.count) {
            0 => "nothing".to_owned(),
            count => counted(count, "element"),
        };
        let detail = detail
            .strip_prefix(&format!("it finds {found}"))
            .map_or(format!("; {detail}"), str::to_owned);
        Fail {
            is_of_locator: true,
            place: usage.made_at.clone(),
            message: format!("this locator matches {found}{}", detail.trim_end_matches("; ")),
            used_at: usage
                .stack
                .first()
                .filter(|at| (&at.file, at.line) != (&usage.made_at.file, usage.made_at.line))
                .cloned(),
            tests: [usage.test_name.clone()].into(),
            suggestions,
        }
    };
    let (changes, mut all) = (findings.changes(None), Vec::new());
    for repair in &findings.repairs {
        let suggestion = repair
            .usage
            .chain
            .locator(&[repair.changes(), &changes].concat())
            .map(|each| each.to_string());
        let mut fail = of_locator(
            &repair.usage,
            &format!("{} seems to be meant", repair.element),
            Vec::from_iter(suggestion),
        );
        fail.tests
            .extend(repair.needed_by.iter().filter_map(|id| Some(results.get(id)?.name.clone())));
        all.push(fail);
    }
    for trouble in &findings.troubles {
        let (leftover, miss) = (&trouble.leftover, findings.misses.get(&use_key(&trouble.usage)));
        let alternatives = miss.iter().flat_map(|miss| &miss.alternatives).map(Locator::to_string);
        let mut fail = of_locator(
            &trouble.usage,
            &leftover.detail,
            leftover.suggestion.iter().cloned().chain(alternatives).collect(),
        );
        if matches!(leftover.cause, Cause::Timing | Cause::NetworkOrSession) {
            (fail.is_of_locator, fail.message) = (
                false,
                format!("the test fails ({}): {}", leftover.cause.words(), leftover.detail),
            );
        }
        all.push(fail);
    }
    let of_test = |place: Place, error: &str, tests| {
        let message = format!("the test fails: {}", text::excerpt(&Cause::of_error(error).1, 300));
        Fail { is_of_locator: false, place, message, suggestions: Vec::new(), used_at: None, tests }
    };
    let is_stuck = |id: &str| {
        findings.troubles.iter().any(|trouble| trouble.usage.test == id && !trouble.was_passed_over)
    };
    let failed =
        results.tests.iter().filter(|test| test.status == Status::Failed && !is_stuck(&test.id));
    all.extend(
        failed.map(|test| of_test(test.place.clone(), &test.error, [test.name.clone()].into())),
    );
    let outside = Place { file: config, line: 1, column: 1 };
    all.extend(
        results
            .errors
            .iter()
            .filter(|_| !is_stuck(""))
            .map(|error| of_test(outside.clone(), error, BTreeSet::new())),
    );
    all
}

impl Healer<'_> {
    /// For a locator that finds several elements, of which a person must choose.
    pub(super) async fn note_alternatives(
        &self,
        line: &mut Line,
        scene: &Scene<'_>,
    ) -> std::result::Result<(), Fault> {
        let Scene { usage, framed, view, .. } = *scene;
        let chooser =
            Chooser { page: &view.page, test_id_attribute: &usage.test_id_attribute, typed: &[] };
        let mut alternatives = Vec::new();
        for id in view.found.iter().take(MOST_ALTERNATIVES).filter(|_| view.found.len() > 1) {
            let candidates: Vec<Locator> = chooser
                .for_action(*id)
                .into_iter()
                .take(MOST_CANDIDATES)
                .map(|each| each.locator)
                .collect();
            let found = line.query(view, &candidates).await?;
            let own = candidates
                .iter()
                .zip(found)
                .find(|(_, numbers)| numbers.len() == 1 && view.ids(numbers) == [*id]);
            alternatives
                .extend(own.map(|(local, _)| framed.before.join(local).join(&framed.after)));
        }
        self.findings.borrow_mut().misses.entry(use_key(usage)).or_default().alternatives =
            alternatives;
        Ok(())
    }
}
