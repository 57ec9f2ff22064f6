//! Every weight and threshold by which elements are ranked and accepted.

// Likeness: what an element says, what it is marked with, and the words around it. Set by judgement.

pub const WORDING: f64 = 3.0;
/// For each id, name, test id and address.
pub const IDENTIFIER: f64 = 1.2;
pub const OTHER_MARKS: f64 = 1.0;
pub const ROLE: f64 = 0.6;
pub const TAG: f64 = 0.3;
/// It is all that tells one row's button from the next row's.
pub const RECORD: f64 = 2.0;
pub const SECTION: f64 = 0.8;
pub const CONTAINERS: f64 = 1.5;
pub const NEIGHBOUR: f64 = 0.5;

/// How far ahead of any other element the best must be. It prevents more wrong repairs than a
/// higher bar would.
pub const MARGIN: f64 = 0.08;
/// A recorded element that is less alike than this is another, whatever it shares.
pub const LEAST_LIKENESS: f64 = 0.15;
/// An element that is less alike than this is not worth naming in a report.
pub const WORTH_NAMING: f64 = 0.2;

// Layout, in pixels. Set by judgement.

/// How far from an element a text still counts as near it.
pub const NEAR: f64 = 50.0;
/// A move this far sideways, about a sidebar's width, halves the agreement.
pub const SIDEWAYS: f64 = 200.0;
/// Added to distances from the top, so that a move within a page's header is a small one.
pub const HEADER: f64 = 100.0;

/// Resemblance: likeness, which weighs 1, together with layout. These are fitted to labelled pages;
/// `docs/benchmarks.md` says how.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weights {
    /// A redesign keeps a control on its side of the page more often than at its height.
    pub across: f64,
    /// The ratio of distances from the top. It tells a header's link from the footer's copy, and
    /// forgives a page that grew.
    pub down: f64,
    pub size: f64,
    /// It tells siblings apart, but any new wrapper disturbs it.
    pub path: f64,
    /// Texts around it that survived.
    pub nearby: f64,
    /// The words of a link's address, which outlast a new host or folder.
    pub address: f64,
    /// The words of its id, name and classes, which outlast a new naming scheme.
    pub names: f64,
    /// Below this, an element that nothing anchors may be a copy from elsewhere on the page.
    pub bar: f64,
    /// How far it must be ahead of every other element, also of those that could not be taken.
    pub lead: f64,
    /// How far it must be ahead of another that could be taken.
    pub margin: f64,
    /// What a ground is worth when the nearest element is named. It accepts nothing.
    pub ground: f64,
}

impl Weights {
    pub const SHIPPED: Self = Self {
        across: 0.47,
        down: 0.42,
        size: 0.38,
        path: 0.37,
        nearby: 0.19,
        address: 0.31,
        names: 0.21,
        bar: 0.57,
        lead: 0.03,
        margin: 0.06,
        ground: 0.1,
    };
}
