//! Finds what a sentence describes but does not name as the page does: "the trash icon", "the
//! username field", a "sidebar" with no such role. Only used when no name fits.

use std::collections::BTreeSet;

use super::mention::{MentionAction, MentionResolver, name_match_rank};
use crate::dom::{NodeId, changes, roles};
use crate::locator::{LocatorPart, TextMatch};
use crate::mention::{MentionKind, MentionName, MentionSegment};
use crate::sentence::word_groups;
use crate::text::pattern;

/// An icon is this small, so its markup is about its picture.
const MAX_ICON_NODES: usize = 8;

fn split_words(text: &str) -> BTreeSet<String> {
    let spaced = pattern!(r"(\p{Ll})(\p{Lu})").replace_all(text, "$1 $2").to_lowercase();
    pattern!(r"[\p{L}\d]+|[+×✕…⋯]")
        .find_iter(&spaced)
        .map(|word| word.as_str().to_owned())
        .collect()
}

/// The text that a segment names or is filtered by.
fn sought(segment: &MentionSegment) -> Option<&TextMatch> {
    match (&segment.name, &segment.filters[..]) {
        (Some(MentionName::Visible(text) | MentionName::By(_, text)), _)
        | (_, [LocatorPart::HasText { text, negated: false }]) => Some(text),
        _ => None,
    }
}

impl MentionResolver<'_> {
    fn markup_words(&self, id: NodeId) -> BTreeSet<String> {
        let is_telling = |name: &str| {
            matches!(name, "id" | "class" | "name" | "type" | "title" | "alt" | "aria-label")
                || name.starts_with("data-")
        };
        let telling = self.page[id]
            .attributes
            .iter()
            .filter(|(name, value)| is_telling(name) && value.len() < 100);
        telling.flat_map(|(_, value)| split_words(value)).collect()
    }

    /// Whether a control shows this picture, or does what that picture stands for.
    fn is_icon(&self, id: NodeId, picture: &str) -> bool {
        let picture = picture.to_lowercase();
        let groups = word_groups("ICON").iter().filter(|group| group.contains(&&*picture));
        let meanings = Vec::from_iter(groups.flatten().copied().chain([&*picture]));
        let inner = self.page.subtree(id);
        let mut own = BTreeSet::from_iter(
            inner.clone().take(MAX_ICON_NODES).flat_map(|inner| self.markup_words(inner)),
        );
        own.extend(
            split_words(&self.page[id].name)
                .into_iter()
                .filter(|_| self.page.text(id).chars().count() < 12),
        );
        inner.len() <= 2 * MAX_ICON_NODES
            && meanings
                .iter()
                .map(|it| split_words(it))
                .any(|words| !words.is_empty() && words.is_subset(&own))
    }

    pub(super) fn closing_rank(&self, id: NodeId) -> Option<u8> {
        let node = &self.page[id];
        (roles::is_clickable(&node.role) || node.attribute("onclick").is_some()).then_some(())?;
        let label = self.page.label(id).to_lowercase();
        let says = |all: &[&str]| {
            all.contains(&label.trim_end_matches(" dialog").trim_end_matches(" modal"))
        };
        let is_close = says(&["close", "×", "✕", "x", "閉じる"])
            || label.is_empty() && self.is_icon(id, "close");
        is_close.then_some(0).or(says(&["cancel", "dismiss", "キャンセル"]).then_some(1))
    }

    pub(super) fn find_described(
        &self,
        within: &[NodeId],
        segment: &MentionSegment,
        action: MentionAction,
    ) -> Vec<NodeId> {
        if segment.is_place() && action == MentionAction::Inspect || segment.is_item() {
            return self.find_place(within, segment);
        }
        let Some(wanted) =
            sought(segment).and_then(TextMatch::literal).filter(|_| segment.filters.is_empty())
        else {
            return Vec::new();
        };
        let described = segment
            .description
            .split_last()
            .filter(|_| segment.kind != MentionKind::Any)
            .map_or(&segment.description[..], |it| it.1);
        let wanted = if described.is_empty() { wanted.to_owned() } else { described.join(" ") };
        let (words, whole) = (split_words(&wanted), TextMatch::Loose(wanted.clone()));
        let rank = |id: NodeId| {
            let node = &self.page[id];
            let kind = self.kind_rank(id, segment, action)?;
            let is_field = roles::takes_input(&node.role);
            let is_usable = roles::is_control(&node.role) || node.attribute("onclick").is_some();
            let caption = self
                .page
                .caption(id)
                .filter(|_| is_field)
                .map(|caption| self.page[caption].name.clone());
            let labels = Vec::from_iter(
                [self.page.label(id)]
                    .into_iter()
                    .chain(caption)
                    .chain(node.attribute("placeholder").map(str::to_owned)),
            );
            let without_count =
                |label: &str| pattern!(r"^\d+\+? | \d+\+?$").replace(label, "").into_owned();
            let own = match () {
                () if !is_usable || words.is_empty() => return None,
                () if labels
                    .iter()
                    .any(|label| name_match_rank(&without_count(label), &whole).is_some()) =>
                {
                    0
                }
                () if is_field
                    && ["name", "id", "type"].iter().any(|name| {
                        node.attribute(name).is_some_and(|it| split_words(it) == words)
                    }) =>
                {
                    1
                }
                // "Delete" is never "Delete account", but a field may well be called by one of its words.
                () if is_field
                    && labels.iter().any(|label| words.is_subset(&split_words(label))) =>
                {
                    2
                }
                // "The posts collection" is the link "posts".
                () if !is_field
                    && segment.kind == MentionKind::Any
                    && described.len() == 2
                    && name_match_rank(&labels[0], &TextMatch::Loose(described[0].clone()))
                        .is_some() =>
                {
                    2
                }
                () if !is_field
                    && (segment.kind == MentionKind::Icon || !described.is_empty())
                    && self.page.text(id).chars().filter(|c| c.is_alphabetic()).count() < 2
                    && self.is_icon(id, &wanted) =>
                {
                    3
                }
                () => return None,
            };
            Some(((kind, own), id))
        };
        let ranked = Vec::from_iter(within.iter().filter_map(|id| rank(*id)));
        let best = ranked.iter().map(|each| each.0).min();
        at_position(
            ranked.into_iter().filter(|each| Some(each.0) == best).map(|each| each.1).collect(),
            segment,
        )
    }

    /// A part of the page that lacks the role that the sentence gives it.
    fn find_place(&self, within: &[NodeId], segment: &MentionSegment) -> Vec<NodeId> {
        let shown =
            within.iter().copied().filter(|id| !self.page[*id].unseen && !self.page[*id].is_text());
        let has_text = |id: &NodeId| {
            sought(segment).is_none_or(|text| {
                !segment.description.is_empty() || text.is_match(&self.page.text(*id))
            })
        };
        if segment.is_item() {
            return at_position(
                self.find_records(
                    within,
                    Vec::from_iter(sought(segment).and_then(TextMatch::literal).map(str::to_owned))
                        .as_slice(),
                )
                .into_iter()
                .filter(has_text)
                .collect(),
                segment,
            );
        }
        let groups = word_groups("MARKUP").iter().filter(|group| Some(group[0]) == segment.role());
        let nouns = Vec::from_iter(
            groups.flatten().copied().chain(segment.description.last().map(String::as_str)),
        );
        // `modal-header` is a part of a modal, and `modal-open` on the body is not one at all.
        let is_marked = |id: &NodeId| {
            let names = ["class", "id"]
                .into_iter()
                .filter_map(|name| self.page[*id].attribute(name))
                .flat_map(str::split_whitespace);
            let mut endings = names.filter_map(|name| name.rsplit(['-', '_']).next());
            self.page[*id].tag != "body"
                && endings.any(|ending| nouns.contains(&ending) && ending != "region")
        };
        let marked = Vec::from_iter(shown.filter(is_marked).filter(has_text));
        let outermost = marked
            .iter()
            .copied()
            .filter(|id| !self.page.ancestors(*id).any(|above| marked.contains(&above)));
        at_position(outermost.collect(), segment)
    }

    /// `places` are what the first segment named, and they do not have the rest.
    pub(super) fn narrow_loosely(
        &self,
        within: &[NodeId],
        places: &[NodeId],
        segments: &[MentionSegment],
        action: MentionAction,
    ) -> Vec<NodeId> {
        let (segment, rest) = (&segments[0], &segments[1..]);
        let described = self.find_described(within, segment, MentionAction::Inspect);
        let places = [places, &described].concat();
        // What is "under the Email field" is not in it.
        let found = if segment.is_place() {
            self.inside(&places, rest, action)
        } else {
            self.beside(&places, rest, action)
        };
        let found = if found.is_empty() && segment.is_landmark {
            self.beside(&places, rest, action)
        } else {
            found
        };
        let is_any_list =
            matches!(segment.role(), Some("list" | "region")) || segment.kind == MentionKind::Any;
        if !found.is_empty() {
            found
        } else if segment.is_loose() && (places.is_empty() || is_any_list) {
            // The page has no such part, so the element must be the only one. A toast is in no list.
            let is_lasting = |id: &NodeId| {
                !changes::is_announced(self.page, *id)
                    || !matches!(segment.role(), Some("list" | "table"))
            };
            self.narrow(&Vec::from_iter(within.iter().copied().filter(is_lasting)), rest, action)
        } else if let Some(text) =
            sought(segment).filter(|_| places.is_empty() || !segment.is_item())
        {
            let caption = MentionSegment {
                kind: MentionKind::Text,
                name: Some(MentionName::Visible(text.clone())),
                ..MentionSegment::default()
            };
            self.beside(
                &self.best_matches(within, &caption, MentionAction::Inspect, true),
                rest,
                action,
            )
        } else {
            found
        }
    }
}

fn at_position(mut all: Vec<NodeId>, segment: &MentionSegment) -> Vec<NodeId> {
    match segment.position {
        None => all,
        Some(..0) => Vec::from_iter(all.pop()),
        Some(index) => Vec::from_iter(all.get(index as usize).copied()),
    }
}
