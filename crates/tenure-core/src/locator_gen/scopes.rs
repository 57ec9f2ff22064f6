//! Generates scopes: locators for the containers that distinguish an element from its lookalikes,
//! nearest first.

use super::preferences::Scope;
use super::text_matches::data_caveat;
use super::{LocatorCandidate, LocatorGenerator, css, nest};
use crate::dom::{NodeId, roles};
use crate::locator::{JsRegex, Locator, LocatorPart, TextMatch};
use crate::text::{self, js, volatile};

/// How many ancestors, and how many texts of each, are tried. More would only add accidental
/// matches.
const MAX_ANCESTORS: usize = 8;
const MAX_KEY_TEXTS: usize = 3;
const MAX_KEY_LENGTH: usize = 60;

impl LocatorGenerator<'_> {
    pub(super) fn scopes(&self, id: NodeId, scope: Scope) -> Vec<LocatorCandidate> {
        match scope {
            Scope::Page => vec![Locator::default().into()],
            Scope::TypedRow => self.typed_row_scopes(id),
            Scope::Semantic => self.semantic_scopes(id),
            Scope::WithTestId => self.containers(id, |above| {
                let tag = &self.page[above].tag;
                let mut own = self.test_ids(above);
                own.extend(tag.contains('-').then(|| LocatorPart::Selector(tag.clone()).into()));
                own
            }),
            Scope::WithCaption => self.caption_scopes(id),
            Scope::WithCss => self.containers(id, |above| css::for_container(&self.page[above])),
            Scope::Structural => self.structural_scopes(id),
        }
    }

    pub(super) fn semantic_scopes(&self, id: NodeId) -> Vec<LocatorCandidate> {
        let is_scope = |above: &NodeId| {
            let role = &self.page[*above].role;
            roles::is_item(role) || roles::is_region(role)
        };
        let holders: Vec<NodeId> =
            self.frame_ancestors(id).filter(is_scope).take(MAX_ANCESTORS).collect();
        let each: Vec<Vec<LocatorCandidate>> =
            holders.iter().map(|above| self.scope_candidates(*above, id)).collect();
        // The same row may be in two tables.
        let pairs =
            each.iter().skip(1).flat_map(|outer| nest(&outer[..outer.len().min(2)], &each[0]));
        each.iter().flatten().cloned().chain(pairs).collect()
    }

    /// A test should target its own record, even if there is no other yet.
    fn typed_row_scopes(&self, id: NodeId) -> Vec<LocatorCandidate> {
        let label = self.page.label(id);
        let is_other = |value: &str| {
            self.typed_values.iter().any(|typed| typed == value) && !label.contains(value)
        };
        let row = self.frame_ancestors(id).find(|above| roles::is_item(&self.page[*above].role));
        let is_own = |row: &NodeId| {
            self.key_texts(*row, Some(id)).first().is_some_and(|(_, key)| is_other(key))
        };
        let scopes = row.filter(is_own).map(|row| self.scope_candidates(row, id));
        scopes.into_iter().flatten().take(1).collect()
    }

    /// The ancestors for which `locate` has a locator, alone and filtered by their texts.
    fn containers(
        &self,
        id: NodeId,
        locate: impl Fn(NodeId) -> Vec<LocatorCandidate>,
    ) -> Vec<LocatorCandidate> {
        let ancestors = self.frame_ancestors(id);
        let all = ancestors.flat_map(|above| locate(above).into_iter().map(move |it| (above, it)));
        let scopes = |(above, own)| self.plain_and_filtered(above, own, id);
        all.take(MAX_ANCESTORS).flat_map(scopes).collect()
    }

    fn caption_scopes(&self, id: NodeId) -> Vec<LocatorCandidate> {
        let node = &self.page[id];
        if !roles::is_control(&node.role) || !text::readable(&node.name).is_empty() {
            return Vec::new();
        }
        let Some(caption) = self.page.caption(id) else { return Vec::new() };
        let wording = text::readable(&self.page[caption].name);
        let holds = |above: &NodeId| self.page.subtree(*above).contains(&caption);
        let Some(container) = self.frame_ancestors(id).find(holds) else { return Vec::new() };
        if self.has_role(container) {
            let role = Locator::from(LocatorPart::role(&self.page[container].role, None));
            return self.filtered_by_text(container, &role, Some(id));
        }
        let exact = js::escape_regex(&wording);
        let spaced = exact.replace(' ', "\\s+");
        let tag = LocatorPart::Selector(self.page[container].tag.clone());
        let filtered = |source| {
            let filter = LocatorPart::has_text(TextMatch::Pattern(JsRegex::new(source)));
            Locator(vec![tag.clone(), filter]).into()
        };
        [format!("^{exact}$"), format!("^\\s*{spaced}\\s*$"), format!("^\\s*{spaced}")]
            .map(filtered)
            .to_vec()
    }

    fn structural_scopes(&self, id: NodeId) -> Vec<LocatorCandidate> {
        let shaped = self.frame_ancestors(id).take(4).flat_map(|above| {
            let shape = css::has_child_path(self.page, above, id);
            let keyed = self.filtered_by_text(above, &shape.locator, Some(id)).into_iter();
            keyed.map(move |scope| LocatorCandidate { caveat: shape.caveat.clone(), ..scope })
        });
        shaped.collect()
    }

    fn frame_ancestors(&self, id: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        self.page.ancestors(id).take_while(|above| self.page[*above].role != "iframe")
    }

    fn scope_candidates(&self, holder: NodeId, id: NodeId) -> Vec<LocatorCandidate> {
        let node = &self.page[holder];
        let bare = Locator::from(LocatorPart::role(&node.role, None));
        if roles::is_item(&node.role) && node.attribute("aria-label").is_none() {
            return self.filtered_by_text(holder, &bare, Some(id));
        }
        let named = self.candidates_for_text(holder, &node.name, |name| {
            LocatorPart::role(&node.role, Some(name)).into()
        });
        let unnamed = if roles::is_item(&node.role) {
            self.filtered_by_text(holder, &bare, Some(id))
        } else if self.page.ids().filter(|other| self.page[*other].role == node.role).count() == 1 {
            // A filter tells nothing apart, and would only crowd out the scopes that do.
            vec![bare.into()]
        } else {
            self.plain_and_filtered(holder, bare.into(), id)
        };
        [named, unnamed].concat()
    }

    /// `scope` alone, then filtered by each text outside `id`.
    fn plain_and_filtered(
        &self,
        holder: NodeId,
        scope: LocatorCandidate,
        id: NodeId,
    ) -> Vec<LocatorCandidate> {
        let filtered = self.with_key_texts(holder, &scope, Some(id));
        [vec![scope], filtered].concat()
    }

    /// Like `filtered_by_text`, but keeps the caveat of `base`.
    pub(super) fn with_key_texts(
        &self,
        holder: NodeId,
        base: &LocatorCandidate,
        except: Option<NodeId>,
    ) -> Vec<LocatorCandidate> {
        let mut all = self.filtered_by_text(holder, &base.locator, except);
        all.iter_mut().for_each(|each| each.caveat = each.caveat.take().or(base.caveat.clone()));
        all
    }

    /// `base`, filtered by each text that may identify `holder`.
    pub(super) fn filtered_by_text(
        &self,
        holder: NodeId,
        base: &Locator,
        except: Option<NodeId>,
    ) -> Vec<LocatorCandidate> {
        let is_row = *base == LocatorPart::role("row", None).into();
        let keys = self.key_texts(holder, except);
        let part = |key: &str| TextMatch::Loose(text::truncate(key, MAX_KEY_LENGTH).to_owned());
        let filtered =
            |base: &Locator, key: &str| base.clone().with(LocatorPart::has_text(part(key)));
        let caveat = |node: &NodeId, key: &str| data_caveat(key, &self.volatile_tokens(*node, key));
        let mut all = Vec::new();
        for (node, key) in &keys {
            let loose = if is_row {
                LocatorPart::role("row", Some(part(key))).into()
            } else {
                filtered(base, key)
            };
            let inner = Locator::text(TextMatch::Exact(key.clone()));
            let whole = base.clone().with(LocatorPart::Has { inner, negated: false });
            // "Item 1" is also in "Item 10", which the next run may have.
            let is_numbered = key.ends_with(|c: char| c.is_ascii_digit());
            let both = if is_numbered { [whole, loose] } else { [loose, whole] };
            all.extend(both.map(|locator| LocatorCandidate { locator, caveat: caveat(node, key) }));
        }
        // A room and an hour may identify a row only together.
        for (index, (node, key)) in keys.iter().enumerate() {
            all.extend(keys[index + 1..].iter().map(|(other, second)| LocatorCandidate {
                locator: filtered(&filtered(base, key), second),
                caveat: caveat(node, key).or_else(|| caveat(other, second)),
            }));
        }
        all
    }

    /// The texts in `holder`, most identifying first: typed values, titles, then the rest in order.
    fn key_texts(&self, holder: NodeId, except: Option<NodeId>) -> Vec<(NodeId, String)> {
        let page = self.page;
        let within =
            |inner: NodeId| page.ancestors(inner).take_while(move |above| *above != holder);
        let is_outside =
            |inner: &NodeId| !except.is_some_and(|id| page.subtree(id).contains(inner));
        let is_control =
            |id: NodeId| page[id].role == "button" || roles::takes_input(&page[id].role);
        let mut keys: Vec<(NodeId, String)> = page
            .subtree(holder)
            .filter(|inner| page[*inner].is_text() && is_outside(inner))
            .filter(|inner| !within(*inner).any(is_control))
            .map(|inner| (inner, text::readable(&page[inner].name)))
            .filter(|(_, key)| key.contains(char::is_alphanumeric))
            .take(40)
            .collect();
        keys.sort_by_key(|(inner, key)| {
            let is_title =
                within(*inner).any(|above| matches!(&*page[above].role, "heading" | "rowheader"));
            let is_row_number = key.len() < 4 && !text::has_letters(key);
            let is_typed = self.typed_values.contains(key);
            let may_vary = !is_typed && key.split([' ', '_', '.']).any(volatile::looks_random);
            (is_row_number, may_vary, !is_typed, !is_title)
        });
        keys.truncate(MAX_KEY_TEXTS);
        keys
    }
}
