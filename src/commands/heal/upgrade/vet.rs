//! Compares each upgrade with the selector that it would replace, on the page of one use.

use std::collections::BTreeSet;
use std::time::Instant;

use tenure_core::locator::Locator;
use tenure_core::matcher::Purpose;

use super::Definition;
use super::meaning::Respelling;
use super::propose::{APPEARING, needs_display};
use crate::commands::heal::healer::Healer;
use crate::runtime::playwright::{Fault, Line, Usage};
use crate::syntax::source::Change;

/// How often a page that is between two documents is asked again.
const MOST_FAULTS: usize = 5;

impl Healer<'_> {
    /// Returns the upgrades that held. Before the moment that is `decisive`, an upgrade may find
    /// less than its selector, but nothing else.
    pub(super) async fn compare_upgrades(
        &self,
        line: &mut Line,
        usage: &Usage,
        is_decisive: bool,
    ) -> BTreeSet<Definition> {
        let (places, mut held) = (self.upgrades.borrow().touching(usage), BTreeSet::new());
        for place in places {
            let Some(choices) = self.upgrades.borrow().met[&place]
                .upgrade
                .as_ref()
                .map(|each| each.choices.clone())
            else {
                continue;
            };
            let Ok(holding) = self.holding(line, usage, &choices, is_decisive).await else {
                continue;
            };
            let mut upgrades = self.upgrades.borrow_mut();
            let Some(upgrade) = upgrades.met.get_mut(&place).and_then(|met| met.upgrade.as_mut())
            else {
                continue;
            };
            upgrade.choices.retain(|choice| holding.contains(choice));
            if upgrade.choices.is_empty() {
                let at = usage.stack.first().unwrap_or(&usage.made_at);
                let reason = format!(
                    "no role locator would mean the same at {}:{}",
                    self.witness.relative(&at.file),
                    at.line
                );
                upgrades.give_up(&place, reason);
            }
            held.insert(place);
        }
        held
    }

    async fn holding(
        &self,
        line: &mut Line,
        usage: &Usage,
        choices: &[Vec<Change>],
        is_decisive: bool,
    ) -> Result<Vec<Vec<Change>>, Fault> {
        let (made, chain) =
            (self.findings.borrow().changes(None), usage.chain.through(&choices[0]));
        let spell =
            |choice: &[Change]| chain.locator(&[choice, &made].concat()).unwrap_or_default();
        let all: Vec<Locator> =
            [spell(&[])].into_iter().chain(choices.iter().map(|choice| spell(choice))).collect();
        let is_subject = all[0] == self.current(usage);
        let text = match usage.purpose {
            Some(Purpose::Text) if is_subject => {
                line.view(&all[0]).await.and_then(|view| Some(view.page.text(*view.found.first()?)))
            }
            _ => None,
        };
        let means_the_same = |new: &Locator| {
            let (old, new) = differing(&all[0], new);
            Respelling {
                old: &old,
                new: &new,
                usage,
                is_subject,
                text: text.as_deref().unwrap_or_default(),
            }
            .keeps_meaning()
        };
        let found = settled(line, usage, &all).await?;
        // `page.click('css')` takes the first of several, and a locator refuses to.
        let is_lenient = !usage.is_strict && is_subject && found[0].len() > 1;
        let finds_the_same = |new: &Vec<u32>| {
            !is_lenient
                && if is_decisive {
                    *new == found[0]
                } else {
                    new.iter().all(|each| found[0].contains(each))
                }
        };
        let holds =
            |index: &usize| finds_the_same(&found[index + 1]) && means_the_same(&all[index + 1]);
        Ok((0..choices.len()).filter(holds).map(|index| choices[index].clone()).collect())
    }
}

/// What each locator finds at one moment, which for an action is once its element is displayed.
async fn settled(
    line: &mut Line,
    usage: &Usage,
    locators: &[Locator],
) -> Result<Vec<Vec<u32>>, Fault> {
    let (began, mut faults) = (Instant::now(), 0);
    loop {
        match line.find(locators).await {
            Ok(found)
                if needs_display(usage)
                    && found[1].len() < found[0].len()
                    && began.elapsed() < APPEARING => {}
            Err(Fault::Passing) if faults < MOST_FAULTS => faults += 1,
            outcome => return outcome,
        }
        tokio::time::sleep(APPEARING / 40).await;
    }
}

/// Without the parts that both start and end with.
fn differing(old: &Locator, new: &Locator) -> (Locator, Locator) {
    let head = old.0.iter().zip(&new.0).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old.0[head..], &new.0[head..]);
    let tail = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
    (Locator(old[..old.len() - tail].to_vec()), Locator(new[..new.len() - tail].to_vec()))
}
