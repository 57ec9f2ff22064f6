//! The reasons to take an element for the one sought. Each is something specific that persists.

mod accounted;
mod named;
mod recorded;
mod relaxed;
mod reworded;

use crate::matcher::candidate::Candidate;
use crate::matcher::intent::Purpose;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Its wording differs, and the page or its markup accounts for the difference.
    Echo,
    /// It stands where the recorded element stood, and neither has words of its own.
    Place,
    /// It has a class or a form that only the recorded element had.
    Trace,
    /// It says the same in other words.
    Paraphrase,
    /// The selector's or the variable's words name it.
    Name,
    /// It opens the section that the old one opened.
    Disclosure,
    Wording,
    /// It has the id, name, test id or address that only the recorded element had, or a person vouches for it.
    Identifier,
    /// The old locator finds it once a fragment that says nothing about it is dropped.
    Relaxed,
}

impl Kind {
    /// How sure it makes a repair, before likeness is counted.
    pub fn weight(self) -> f64 {
        match self {
            Kind::Relaxed | Kind::Identifier => 0.92,
            Kind::Wording => 0.88,
            Kind::Name => 0.76,
            Kind::Disclosure | Kind::Trace | Kind::Paraphrase => 0.7,
            Kind::Place | Kind::Echo => 0.62,
        }
    }

    /// It rests on what words mean, and counts only where no element has a stronger ground.
    pub fn is_reworded(self) -> bool {
        matches!(self, Kind::Paraphrase | Kind::Echo)
    }
}

#[derive(Clone, Debug)]
pub struct Ground {
    pub kind: Kind,
    pub reason: String,
}

fn ground(kind: Kind, reason: impl Into<String>) -> Option<Ground> {
    Some(Ground { kind, reason: reason.into() })
}

impl Candidate<'_> {
    /// Those that need no relaxation, the strongest first.
    pub fn grounds(&self) -> Vec<Ground> {
        let intent = self.case.intent;
        let mut all = Vec::new();
        // No name stands for a state or a position, though a recorded element can for an action.
        let is_qualified = intent.is_qualified();
        if let Some(sighting) = self.case.sighting.filter(|_| {
            !is_qualified || !intent.purpose.is_assertion() && intent.purpose != Purpose::State
        }) {
            all.extend([
                self.by_mark(sighting),
                self.by_recorded_wording(sighting),
                self.by_place(sighting),
                self.by_meaning(),
            ]);
        }
        if !is_qualified {
            all.extend([self.by_wording(), self.by_name(), self.by_option(), self.by_disclosure()]);
            all.extend([self.by_variable(), self.by_value()]);

            all.push(self.vouched_for().and_then(|reason| ground(Kind::Identifier, reason)));
        }
        if self.case.sighting.is_none() && (!is_qualified || intent.only_takes_first()) {
            all.push(self.by_meaning());
        }
        let mut all: Vec<Ground> = all.into_iter().flatten().collect();
        all.sort_by_key(|ground| std::cmp::Reverse(ground.kind));
        all
    }
}
