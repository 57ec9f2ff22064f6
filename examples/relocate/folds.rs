//! Cross-validation: each site is scored with weights that were fitted on all the other sites.

use std::error::Error;
use std::io;

use serde::Deserialize;
use tenure_core::matcher::benchmark::Weights;

use crate::page::Element;
use crate::{Reply, ask, tuning};

#[derive(Deserialize)]
struct Site {
    candidates: Vec<Element>,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    element: Element,
    answer: usize,
    equivalent: Vec<usize>,
    remove: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    targets: u32,
    pub right: u32,
    pub accepted: u32,
    pub accepted_right: u32,
    /// Without those of the targets that have a twin.
    pub false_accepts: u32,
    twins: u32,
    twins_accepted: u32,
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            targets: a.targets + b.targets,
            right: a.right + b.right,
            accepted: a.accepted + b.accepted,
            accepted_right: a.accepted_right + b.accepted_right,
            false_accepts: a.false_accepts + b.false_accepts,
            twins: a.twins + b.twins,
            twins_accepted: a.twins_accepted + b.twins_accepted,
        })
    }
}

#[derive(Clone, Copy)]
enum Requests {
    WholePage,
    OneTarget,
}

impl Site {
    /// What is left of the page once the target is deleted.
    fn without(&self, target: &Target) -> Vec<&Element> {
        let all = self.candidates.iter().enumerate();
        all.filter(|(index, _)| !target.remove.contains(index)).map(|(_, each)| each).collect()
    }

    /// Whether another link with the same text and address outlasts the target's deletion.
    fn has_twin(&self, target: &Target) -> bool {
        let is_twin = |own: &Element, other: &Element| {
            own.href == other.href && own.text.to_lowercase() == other.text.to_lowercase()
        };
        self.candidates
            .get(target.answer)
            .filter(|own| !own.href.is_empty() && !own.text.is_empty())
            .is_some_and(|own| self.without(target).iter().any(|other| is_twin(own, other)))
    }

    /// How each of `tables` does here.
    fn tallies(&self, requests: Requests, tables: &[Weights]) -> Vec<Tally> {
        let page = Vec::from_iter(&self.candidates);
        let targets: Vec<&Element> = self.targets.iter().map(|target| &target.element).collect();
        let present: Vec<Vec<Reply>> = match requests {
            Requests::WholePage => ask(&page, &targets, tables),
            Requests::OneTarget => {
                targets.chunks(1).flat_map(|one| ask(&page, one, tables)).collect()
            }
        };
        let mut tallies = vec![Tally::default(); tables.len()];
        for (target, present) in self.targets.iter().zip(present) {
            let absent = ask(&self.without(target), &[&target.element], tables).concat();
            let has_twin = self.has_twin(target);
            for ((tally, present), absent) in tallies.iter_mut().zip(present).zip(absent) {
                let is_right = present.best.is_some_and(|best| target.equivalent.contains(&best));
                tally.targets += 1;
                tally.right += u32::from(is_right);
                tally.accepted += u32::from(present.accept);
                tally.accepted_right += u32::from(present.accept && is_right);
                tally.false_accepts += u32::from(absent.accept && !has_twin);
                tally.twins += u32::from(has_twin);
                tally.twins_accepted += u32::from(absent.accept && has_twin);
            }
        }
        tallies
    }
}

pub fn report() -> Result<(), Box<dyn Error>> {
    let lines = serde_json::Deserializer::from_reader(io::stdin().lock()).into_iter();
    let sites: Vec<Site> = lines.collect::<Result<_, _>>()?;
    if sites.len() < 2 {
        return Err("cross-validation needs two sites or more on stdin".into());
    }
    let drawn = tuning::drawn();
    let by_site: Vec<Vec<Tally>> =
        sites.iter().map(|site| site.tallies(Requests::WholePage, &drawn)).collect();
    let fitted = |held_out: Option<usize>| {
        let others = || by_site.iter().enumerate().filter(|(site, _)| Some(*site) != held_out);
        let total = |table: usize| others().map(|(_, tallies)| tallies[table]).sum();
        tuning::fitted(&drawn, &(0..drawn.len()).map(total).collect::<Vec<Tally>>())
    };

    println!(
        "| Weights | Request | Top-1 | Precision | Coverage | False accepts | Without twins | Twins |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    for (requests, name) in
        [(Requests::WholePage, "whole page"), (Requests::OneTarget, "one target")]
    {
        let score = |(index, site): (usize, &Site)| {
            site.tallies(requests, &[Weights::DEFAULT, fitted(Some(index))])
        };
        let scored: Vec<Vec<Tally>> = sites.iter().enumerate().map(score).collect();
        for (table, weights) in ["Shipped", "Cross-validated"].into_iter().enumerate() {
            let total = scored.iter().map(|tallies| tallies[table]).sum();
            println!("| {weights} | {name} | {} |", figures(total));
        }
    }
    println!("\nFitted on all {} sites: {:?}", sites.len(), fitted(None));
    Ok(())
}

fn figures(tally: Tally) -> String {
    let shares = [
        (tally.right, tally.targets),
        (tally.accepted_right, tally.accepted),
        (tally.accepted, tally.targets),
        (tally.false_accepts + tally.twins_accepted, tally.targets),
        (tally.false_accepts, tally.targets - tally.twins),
        (tally.twins_accepted, tally.twins),
    ];
    let shown = |(part, whole): (u32, u32)| match whole {
        0 => "n/a".to_owned(),
        _ => format!("{:.1}% ({part}/{whole})", 100.0 * f64::from(part) / f64::from(whole)),
    };
    shares.map(shown).join(" | ")
}
