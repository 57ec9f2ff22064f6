//! The parts of a page that can tell an element from its look-alikes, nearest first.

use super::{Candidate, Chooser, css, names, nest};
use crate::dom::{NodeId, roles};
use crate::locator::{Locator, Match, Part, Pattern};
use crate::text::{self, js};

/// How many ancestors, and how many texts of each, are tried. More only adds accidents.
const ANCESTORS: usize = 8;
const KEYS: usize = 3;
const KEY_LENGTH: usize = 60;

impl Chooser<'_> {
    /// Rows, dialogs, forms and landmarks.
    pub(super) fn semantic_scopes(&self, id: NodeId) -> Vec<Candidate> {
        let is_scope = |above: &NodeId| {
            let role = &self.page[*above].role;
            roles::is_item(role) || roles::is_region(role)
        };
        let holders: Vec<NodeId> =
            self.frame_ancestors(id).filter(is_scope).take(ANCESTORS).collect();
        let each: Vec<Vec<Candidate>> =
            holders.iter().map(|above| self.as_scope(*above, id)).collect();
        // The same row may be in two tables.
        let pairs =
            each.iter().skip(1).flat_map(|outer| nest(&outer[..outer.len().min(2)], &each[0]));
        each.iter().flatten().cloned().chain(pairs).collect()
    }

    /// The row that holds something the flow typed: a test should act on its own record even
    /// while that is the only one.
    pub(super) fn typed_record_scopes(&self, id: NodeId) -> Vec<Candidate> {
        let label = self.page.label(id);
        let is_other =
            |value: &str| self.typed.iter().any(|typed| typed == value) && !label.contains(value);
        let row = self.frame_ancestors(id).find(|above| roles::is_item(&self.page[*above].role));
        let is_own =
            |row: &NodeId| self.keys(*row, Some(id)).first().is_some_and(|(_, key)| is_other(key));
        let scopes = row.filter(is_own).map(|row| self.as_scope(row, id));
        scopes.into_iter().flatten().take(1).collect()
    }

    /// Containers with a test id, and the hosts of shadow roots.
    pub(super) fn marked_scopes(&self, id: NodeId) -> Vec<Candidate> {
        let marks = self.frame_ancestors(id).flat_map(|above| {
            let tag = &self.page[above].tag;
            let host = tag.contains('-').then(|| Part::Selector(tag.clone()).into());
            self.test_id(above).into_iter().chain(host).map(move |mark| (above, mark))
        });
        marks
            .take(ANCESTORS)
            .flat_map(|(above, mark)| self.alone_or_keyed(above, mark, Some(id)))
            .collect()
    }

    /// The nearest container that holds a nameless control's caption.
    pub(super) fn captioned_scopes(&self, id: NodeId) -> Vec<Candidate> {
        let Some(caption) = self.page.caption(id) else { return Vec::new() };
        let wording = text::readable(&self.page[caption].name);
        let holds = |above: &NodeId| self.page.subtree(*above).contains(&caption);
        let Some(container) = self.frame_ancestors(id).find(holds) else { return Vec::new() };
        if self.has_role(container) {
            let role = Locator::from(Part::role(&self.page[container].role, None));
            return self.keyed(container, &role, Some(id));
        }
        let spaced = js::regex_text(&wording).replace(' ', "\\s+");
        let sources = [
            format!("^{}$", js::regex_text(&wording)),
            format!("^\\s*{spaced}\\s*$"),
            format!("^\\s*{spaced}"),
        ];
        let tag = Locator::from(Part::Selector(self.page[container].tag.clone()));
        sources
            .map(|source| {
                tag.clone().with(Part::has_text(Match::Pattern(Pattern::new(source)))).into()
            })
            .to_vec()
    }

    /// Containers known by an id or a class.
    pub(super) fn css_scopes(&self, id: NodeId) -> Vec<Candidate> {
        let marks = self.frame_ancestors(id).flat_map(|above| {
            css::container(&self.page[above]).into_iter().map(move |mark| (above, mark))
        });
        marks
            .take(ANCESTORS)
            .flat_map(|(above, mark)| self.alone_or_keyed(above, mark, Some(id)))
            .collect()
    }

    /// Containers with nothing to their name but their shape and their text.
    pub(super) fn structural_scopes(&self, id: NodeId) -> Vec<Candidate> {
        let shaped = self.frame_ancestors(id).take(4).flat_map(|above| {
            let shape = css::holding(self.page, above, id);
            let keyed = self.keyed(above, &shape.locator, Some(id)).into_iter();
            keyed.map(move |scope| Candidate { caveat: shape.caveat.clone(), ..scope })
        });
        shaped.collect()
    }

    fn frame_ancestors(&self, id: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        self.page.ancestors(id).take_while(|above| self.page[*above].role != "iframe")
    }

    fn as_scope(&self, holder: NodeId, id: NodeId) -> Vec<Candidate> {
        let node = &self.page[holder];
        let bare = Locator::from(Part::role(&node.role, None));
        if roles::is_item(&node.role) && node.attribute("aria-label").is_none() {
            return self.keyed(holder, &bare, Some(id));
        }
        let named =
            self.wordings(holder, &node.name, |name| Part::role(&node.role, Some(name)).into());
        let unnamed = if roles::is_item(&node.role) {
            self.keyed(holder, &bare, Some(id))
        } else {
            self.alone_or_keyed(holder, bare.into(), Some(id))
        };
        [named, unnamed].concat()
    }

    pub(super) fn alone_or_keyed(
        &self,
        holder: NodeId,
        mark: Candidate,
        except: Option<NodeId>,
    ) -> Vec<Candidate> {
        let keyed = self.keyed(holder, &mark.locator, except).into_iter();
        let keyed =
            keyed.map(|scope| Candidate { caveat: scope.caveat.or(mark.caveat.clone()), ..scope });
        std::iter::once(mark.clone()).chain(keyed).collect()
    }

    /// `base`, filtered by each text that may identify `holder`.
    pub(super) fn keyed(
        &self,
        holder: NodeId,
        base: &Locator,
        except: Option<NodeId>,
    ) -> Vec<Candidate> {
        let is_row = *base == Part::role("row", None).into();
        let keys = self.keys(holder, except);
        let spellings = keys.iter().cloned().flat_map(|(node, key)| {
            let caveat = self.key_caveat(node, &key);
            let part = Match::Loose(text::leading(&key, KEY_LENGTH).to_owned());
            let loose = if is_row {
                Part::role("row", Some(part)).into()
            } else {
                base.clone().with(Part::has_text(part))
            };
            let inner = Locator::text(Match::Exact(key.clone()));
            let whole = base.clone().with(Part::Has { inner, negated: false });
            // "Item 1" is also in "Item 10", which the next run may have.
            let ordered = if key.ends_with(|c: char| c.is_ascii_digit()) {
                [whole, loose]
            } else {
                [loose, whole]
            };
            ordered.map(|locator| Candidate { locator, caveat: caveat.clone() })
        });
        // A room and an hour may identify a row only together.
        let filter = |(_, key): &(NodeId, String)| {
            Part::has_text(Match::Loose(text::leading(key, KEY_LENGTH).to_owned()))
        };
        let pairs = keys
            .iter()
            .enumerate()
            .flat_map(|(index, first)| keys[index + 1..].iter().map(move |second| [first, second]));
        let pairs = pairs.map(|pair| Candidate {
            locator: base.clone().with(filter(pair[0])).with(filter(pair[1])),
            caveat: pair.into_iter().find_map(|(node, key)| self.key_caveat(*node, key)),
        });
        spellings.chain(pairs).collect()
    }

    fn key_caveat(&self, node: NodeId, key: &str) -> Option<String> {
        self.volatile_tokens(node, key).first().map(|token| names::depends_on(key, token.kind))
    }

    /// The texts in `holder` by how well they identify it: typed, a title, the rest in order.
    fn keys(&self, holder: NodeId, except: Option<NodeId>) -> Vec<(NodeId, String)> {
        let page = self.page;
        let within =
            |inner: NodeId| page.ancestors(inner).take_while(move |above| *above != holder);
        let mut keys: Vec<(NodeId, String)> = page
            .subtree(holder)
            .filter(|inner| {
                page[*inner].is_text() && !except.is_some_and(|id| page.subtree(id).contains(inner))
            })
            .filter(|inner| {
                !within(*inner).any(|above| {
                    page[above].role == "button" || roles::takes_input(&page[above].role)
                })
            })
            .map(|inner| (inner, text::readable(&page[inner].name)))
            .filter(|(_, key)| key.contains(char::is_alphanumeric))
            .take(40)
            .collect();
        keys.sort_by_key(|(inner, key)| {
            let is_title =
                within(*inner).any(|above| matches!(&*page[above].role, "heading" | "rowheader"));
            let is_row_number = key.len() < 4 && !text::has_letters(key);
            (is_row_number, !self.typed.contains(key), !is_title)
        });
        keys.truncate(KEYS);
        keys
    }
}
