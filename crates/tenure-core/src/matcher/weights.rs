//! The weights and thresholds for ranking and accepting elements.

// Similarity weights, for an element's text, attributes and context. Set by hand.

pub const LABEL: f64 = 3.0;
/// For each id, name, test id and address.
pub const IDENTIFIER: f64 = 1.2;
pub const OTHER_ATTRIBUTES: f64 = 1.0;
pub const ROLE: f64 = 0.6;
pub const TAG: f64 = 0.3;
/// High, because only the row's title distinguishes one row's button from the next row's.
pub const ROW: f64 = 2.0;
pub const SECTION: f64 = 0.8;
pub const CONTAINERS: f64 = 1.5;
pub const NEIGHBOUR: f64 = 0.5;

/// How far the best element must lead every other. This prevents more wrong repairs than a higher
/// threshold would.
pub const MARGIN: f64 = 0.08;
/// An element less similar than this to the recorded one is rejected, whatever the evidence.
pub const MIN_SIMILARITY: f64 = 0.15;
/// An element less similar than this is not mentioned in a report.
pub const MIN_REPORTED_SIMILARITY: f64 = 0.2;

// Layout distances, in pixels. Set by hand.

/// How far from an element a text still counts as near it.
pub const NEARBY_DISTANCE: f64 = 50.0;
/// A horizontal move of this size, about a sidebar's width, halves the horizontal score.
pub const HORIZONTAL_SCALE: f64 = 200.0;
/// Added to distances from the top, so that a move within a page's header is a small one.
pub const HEADER_HEIGHT: f64 = 100.0;

/// The weights of the layout score, in which similarity has weight 1. They are fitted to labelled
/// pages, as `docs/benchmarks.md` describes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weights {
    /// Horizontal position. A redesign keeps it more often than the vertical position.
    pub horizontal: f64,
    /// The ratio of distances from the top. It distinguishes a header link from its copy in the
    /// footer, and tolerates a page that grew.
    pub vertical: f64,
    pub size: f64,
    /// The DOM path. It distinguishes siblings, but any new wrapper changes it.
    pub path: f64,
    /// The nearby texts that are still there.
    pub nearby: f64,
    /// The words of a link's URL, which survive a new host or folder.
    pub address: f64,
    /// The words of its id, name and classes, which survive a new naming scheme.
    pub names: f64,
    /// Below this score, an uncorroborated element may be a copy from elsewhere on the page.
    pub threshold: f64,
    /// The lead that the best element needs over every other, including ineligible ones.
    pub lead: f64,
    /// The lead that it needs over another eligible element.
    pub margin: f64,
    /// The bonus for having evidence, used only to pick the closest element for a report.
    pub evidence_bonus: f64,
}

impl Weights {
    pub const DEFAULT: Self = Self {
        horizontal: 0.47,
        vertical: 0.42,
        size: 0.38,
        path: 0.37,
        nearby: 0.19,
        address: 0.31,
        names: 0.21,
        threshold: 0.57,
        lead: 0.03,
        margin: 0.06,
        evidence_bonus: 0.1,
    };
}
