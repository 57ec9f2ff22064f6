//! Chooses among the weighed candidates, or declines.

use super::Case;
use super::candidate::Candidate;
use super::grounds::Kind;
use super::intent::{Family, Purpose, wording_words};
use super::marks::mark_words;
use super::verdict::{Entry, Finding, Verdict};
use super::vocabulary::Words;
use super::weights::{MARGIN, WORTH_NAMING, Weights};
use crate::dom::NodeId;

impl Entry<'_> {
    pub fn kind(&self) -> Option<Kind> {
        self.ground.as_ref().map(|ground| ground.kind)
    }

    pub fn is_relaxed(&self) -> bool {
        self.kind() == Some(Kind::Relaxed)
    }

    pub fn is_nested_with(&self, other: &Entry) -> bool {
        let (page, a, b) =
            (self.candidate.case.painter.page, self.candidate.id, other.candidate.id);
        page.subtree(a).contains(&b) || page.subtree(b).contains(&a)
    }
}

impl Case<'_> {
    /// With the element that is taken, or else the one that came nearest.
    pub(super) fn decide(&self, entries: &[Entry], weights: &Weights) -> (Verdict, Option<NodeId>) {
        let mut fit: Vec<&Entry> = entries.iter().filter(|entry| entry.is_fit()).collect();
        let strongest = fit.iter().filter_map(|entry| entry.kind()).max();
        fit.retain(|entry| {
            entry.kind() == strongest || !entry.kind().is_some_and(Kind::is_reworded)
        });
        // Likeness cannot say which of two rewordings is the true one.
        let is_open =
            strongest == Some(Kind::Echo) && !fit.iter().all(|each| each.reads_like(fit[0]));
        let alike =
            self.leaders(&fit, |entry| entry.score, if is_open { f64::MAX } else { MARGIN });
        let by_layout = self.leaders_by_layout(&alike, &fit, weights);
        let close = by_layout.as_ref().unwrap_or(&alike);
        if close.is_empty() {
            let nearest = nearest(entries, weights);
            let why = nearest.filter(|entry| entry.score >= WORTH_NAMING).map(|entry| {
                let why = entry.objection.as_deref();
                declined(entry, why.unwrap_or("too little shows that it is the same element"))
            });
            return (Verdict::Gone(why), nearest.map(|entry| entry.candidate.id));
        }
        let nearest_id = || nearest(entries, weights).map(|entry| entry.candidate.id);
        let Some((best, tiebreak)) = self.break_tie(close) else {
            let all = close.iter().take(4).map(|entry| place(&entry.candidate)).collect();
            return (Verdict::Ambiguous(all), nearest_id());
        };
        let is_sure = by_layout.is_none() && best.is_anchored();
        let is_by_layout = !matches!(alike[..], [only] if only.is_nested_with(best));
        let tiebreak = tiebreak
            .or(is_by_layout.then_some("of those like it, this one has its place and size"));
        match if is_sure { None } else { best.doubt(entries, weights) } {
            Some(doubt) => (Verdict::Gone(Some(declined(best, doubt))), nearest_id()),
            None => (self.found(best, tiebreak, entries), Some(best.candidate.id)),
        }
    }

    /// Those within `margin` of the best, best first. An element and its wrapper count as one.
    pub(super) fn leaders<'e>(
        &self,
        among: &[&'e Entry<'e>],
        score: impl Fn(&Entry) -> f64,
        margin: f64,
    ) -> Vec<&'e Entry<'e>> {
        // Of an element and its wrapper, a control goes first for an action, and else the inner.
        let depth = |entry: &Entry| {
            let is_control =
                entry.candidate.family() != Family::Other && !self.intent.purpose.is_assertion();
            (entry.is_relaxed(), is_control, entry.candidate.node().depth)
        };
        let mut ranked = among.to_vec();
        ranked.sort_by(|a, b| score(b).total_cmp(&score(a)).then(depth(b).cmp(&depth(a))));
        let mut close: Vec<&Entry> = Vec::new();
        for entry in ranked.iter().filter(|entry| score(ranked[0]) - score(entry) < margin) {
            match close.iter_mut().find(|other| other.is_nested_with(entry)) {
                Some(other) if entry.is_relaxed() && !other.is_relaxed() => *other = entry,
                Some(_) => {}
                None => close.push(entry),
            }
        }
        close
    }

    fn found(&self, best: &Entry, tiebreak: Option<&str>, entries: &[Entry]) -> Verdict {
        let others = entries.iter().filter(|entry| {
            !entry.is_nested_with(best) && !best.elements.contains(&entry.candidate.id)
        });
        let runner_up =
            others.max_by(|a, b| a.score.total_cmp(&b.score)).filter(|entry| entry.score >= 0.1);
        let Some(ground) = &best.ground else { return Verdict::Gone(None) };
        let weight = ground.kind.weight();
        let confidence = if self.sighting.is_some() {
            weight + (1.0 - weight) * best.score.min(0.9)
        } else {
            weight - 0.05
        };
        Verdict::Found(Finding {
            elements: best.elements.clone(),
            reason: tiebreak
                .map_or(ground.reason.clone(), |why| format!("{}; {why}", ground.reason)),
            confidence,
            runner_up: runner_up
                .map(|entry| (place(&entry.candidate), entry.score.min(confidence - 0.15))),
        })
    }

    /// Among equals, what the test's own words or the page's layout single out.
    pub(super) fn break_tie<'e>(
        &self,
        close: &[&'e Entry<'e>],
    ) -> Option<(&'e Entry<'e>, Option<&'static str>)> {
        if let [only] = close {
            return Some((only, None));
        }
        let sole = |test: &dyn Fn(&Candidate) -> bool| {
            let mut passing = close.iter().filter(|entry| test(&entry.candidate));
            passing.next().filter(|_| passing.next().is_none()).copied()
        };
        let sought = self.intent.subject().wording().map(wording_words);
        let exact =
            sole(&|candidate| sought.as_ref().is_some_and(|words| words.say(&candidate.title())));
        let address = |entry: &Entry| {
            self.painter.page[entry.candidate.id]
                .attribute("href")
                .filter(|href| !href.starts_with(['#', 'j']))
        };
        let is_one_link = self.intent.purpose == Purpose::Point
            && address(close[0]).is_some()
            && close.iter().all(|entry| address(entry) == address(close[0]));
        let told: Words =
            [Words::of(&self.intent.test_title), self.intent.name_words()].into_iter().collect();
        let named = |candidate: &Candidate| {
            candidate
                .portrait()
                .containers
                .iter()
                .take(3)
                .any(|mark| mark_words(mark).overlap(&told))
        };
        let in_content = || sole(&|candidate| !candidate.is_in_page_frame());
        let is_a_list = self.intent.takes_first
            && self.sighting.is_none()
            && close[1..].iter().all(|entry| entry.repeats(close[0]));
        let first = close.iter().min_by_key(|entry| entry.candidate.id).filter(|_| is_a_list);
        let plainly_named = sole(&|candidate| !candidate.is_named_for_another_thing());
        let preferred = &self.intent.anchors.prefer;
        let by_anchor = sole(&|candidate| candidate.reads_one_of(preferred))
            .or_else(|| sole(&|candidate| candidate.stands_by_one_of(preferred)));
        let choices = [
            (by_anchor, "only this one has a preferred text"),
            (exact, "only this one has exactly the wording sought"),
            (first.copied(), "the locator takes the first"),
            (plainly_named, "the names of the others say that they are for something else"),
            (
                is_one_link.then(|| sole(&named).or_else(in_content).unwrap_or(close[0])),
                "they all lead to the same address",
            ),
            (
                in_content().filter(|_| {
                    self.sighting.is_none()
                        && close.iter().all(|entry| entry.candidate.family() != Family::Field)
                }),
                "the others are in the page's menus, header or footer",
            ),
        ];
        choices.into_iter().find_map(|(entry, why)| Some((entry?, Some(why))))
    }
}

fn nearest<'e>(entries: &'e [Entry<'e>], weights: &Weights) -> Option<&'e Entry<'e>> {
    let nearness = |entry: &Entry| {
        let has_ground = entry.ground.is_some();
        let bonus = if has_ground { weights.ground } else { 0.0 };
        (entry.resembles(weights).map(|score| score + bonus), has_ground, entry.score)
    };
    let all = entries.iter().map(|entry| (nearness(entry), entry));
    all.max_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(std::cmp::Ordering::Equal)).map(|each| each.1)
}

fn declined(nearest: &Entry, why: &str) -> String {
    format!("the nearest is {}, but {why}", nearest.candidate.look.phrase())
}

pub fn place(candidate: &Candidate) -> String {
    candidate.case.painter.place(candidate.id)
}
