//! Pairs the controls of two releases by a key, which is then hidden from the matcher.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::path::Path;
use std::rc::Rc;

use serde::Deserialize;
use tenure_core::dom::roles;
use tenure_core::matcher::benchmark::{self, ActionKind, BaselineEntry, Node, NodeId, Snapshot};
use tenure_core::text::volatile;

/// The attributes that label a pair, the most trusted first.
const KEYS: [&str; 4] = ["data-testid", "name", "href", "id"];

/// Or one long list would be most of an app's cases.
const MAX_ALIKE_ON_A_PAGE: usize = 5;

pub struct App {
    pub name: String,
    pub cases: Vec<Case>,
    /// The pages of both releases, each with its place.
    pages: Vec<(String, Snapshot)>,
}

impl App {
    /// Each control paired with itself, which needs no label. Only the negatives are of interest.
    pub fn with_every_control(self) -> Self {
        let (mut cases, mut seen) = (Vec::new(), BTreeSet::new());
        for (place, page) in &self.pages {
            let page = Rc::new(KEYS.iter().fold(page.clone(), |page, key| without(&page, key)));
            let mut shapes = BTreeMap::new();
            for id in page.ids().filter(|id| is_control(&page[*id])) {
                let alike: &mut usize = shapes.entry(shape(&page, id)).or_default();
                *alike += 1;
                if *alike <= MAX_ALIKE_ON_A_PAGE
                    && seen.insert((shape(&page, id), page[id].name.clone(), *alike))
                {
                    cases.push(Case {
                        place: place.clone(),
                        entry: benchmark::capture(&page, id).unwrap_or_default(),
                        action: benchmark::usual_action(&page[id]),
                        page: page.clone(),
                        answer: id,
                        is_sent: false,
                    });
                }
            }
        }
        Self { cases, ..self }
    }
}

/// An element that is in both releases.
pub struct Case {
    pub place: String,
    pub entry: BaselineEntry,
    pub action: ActionKind,
    /// The new page, without the key.
    pub page: Rc<Snapshot>,
    pub answer: NodeId,
    /// Its key is an address or a field's name, which is what a trial would compare.
    pub is_sent: bool,
}

impl Case {
    pub fn is_right(&self, found: NodeId) -> bool {
        let (page, answer) = (&self.page, self.answer);
        page.subtree(answer).contains(&found)
            || page.subtree(found).contains(&answer) && page.text(found) == page.text(answer)
    }

    /// The new page with the element deleted, and with it any wrapper that held nothing else.
    pub fn negative(&self) -> Snapshot {
        let page = &self.page;
        let holds_only_it = |above: &NodeId| {
            page.children(*above)
                .filter(|it| !page[*it].is_text() || !page[*it].name.trim().is_empty())
                .count()
                == 1
        };
        let deleted =
            page.ancestors(self.answer).take_while(holds_only_it).last().unwrap_or(self.answer);
        let kept = page.ids().filter(|id| !page.subtree(deleted).contains(id));
        Snapshot::new(page.url.clone(), kept.map(|id| page[id].clone()).collect())
    }

    pub fn describe(&self) -> String {
        let new = benchmark::capture(&self.page, self.answer).unwrap_or_default();
        format!(
            "{}: {} -> {}",
            self.place,
            self.entry.element.features.describe(),
            new.element.features.describe()
        )
    }
}

pub fn read_apps(folder: &Path, held_out: bool) -> Result<Vec<App>, Box<dyn Error>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Summary {
        name: String,
        held_out: bool,
    }
    let mut apps = Vec::new();
    for app in sorted_entries(folder)? {
        let summary: Summary = serde_json::from_slice(&std::fs::read(app.join("app.json"))?)?;
        if summary.held_out != held_out {
            continue;
        }
        let (mut cases, mut pages, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
        for old in sorted_entries(&app.join("old"))? {
            let name = old.file_name().unwrap_or_default();
            let place = format!("{}/{}", summary.name, name.display());
            let (old, new) = (read_page(&old)?, read_page(&app.join("new").join(name))?);
            cases.extend(label(&place, &old, &new, &mut seen));
            pages.extend([(format!("{place} (old)"), old), (format!("{place} (new)"), new)]);
        }
        apps.push(App { name: summary.name, cases, pages });
    }
    Ok(apps)
}

fn sorted_entries(folder: &Path) -> std::io::Result<BTreeSet<std::path::PathBuf>> {
    folder.read_dir()?.map(|entry| Ok(entry?.path())).collect()
}

fn read_page(file: &Path) -> Result<Snapshot, Box<dyn Error>> {
    #[derive(Deserialize)]
    struct Saved {
        url: String,
        nodes: Vec<Node>,
    }
    let Saved { url, nodes } = serde_json::from_slice(&std::fs::read(file)?)?;
    Ok(Snapshot::new(url, nodes))
}

/// A menu that is on every page counts once, so `seen` has the keys that the app's earlier pages had.
fn label(place: &str, old: &Snapshot, new: &Snapshot, seen: &mut BTreeSet<String>) -> Vec<Case> {
    let (mut cases, mut labelled, mut shapes) = (Vec::new(), BTreeSet::new(), BTreeMap::new());
    for key in KEYS {
        let (answers, hidden_old, page) =
            (by_unique_key(new, key), without(old, key), Rc::new(without(new, key)));
        for (value, id) in by_unique_key(old, key) {
            let action = benchmark::usual_action(&old[id]);
            let Some(answer) =
                answers.get(&value).copied().filter(|it| action.applies_to(&new[*it]))
            else {
                continue;
            };
            let alike: &mut usize = shapes.entry(shape(old, id)).or_default();
            let is_new =
                labelled.insert(id) && seen.insert(format!("{key} {value} {}", old[id].name));
            if is_new && *alike < MAX_ALIKE_ON_A_PAGE {
                *alike += 1;
                let entry = benchmark::capture(&hidden_old, id).unwrap_or_default();
                cases.push(Case {
                    place: format!("{place} [{key}={value}]"),
                    entry,
                    action,
                    page: page.clone(),
                    answer,
                    is_sent: matches!(key, "href" | "name"),
                });
            }
        }
    }
    cases
}

/// The members of a list have the same one.
fn shape(page: &Snapshot, id: NodeId) -> String {
    let tags: Vec<&str> = page.self_and_ancestors(id).map(|it| &*page[it].tag).collect();
    format!("{tags:?} {:?}", page[id].attribute("class"))
}

fn is_control(node: &Node) -> bool {
    !node.unseen && (roles::is_control(&node.role) || node.tag == "input")
}

/// The visible controls whose value of `key` no other element has.
fn by_unique_key(page: &Snapshot, key: &str) -> BTreeMap<String, NodeId> {
    let mut all: BTreeMap<String, Vec<NodeId>> = BTreeMap::new();
    for id in page.ids() {
        let is_key = |value: &&str| match key {
            "href" => !value.ends_with('#') && !value.starts_with("javascript:"),
            _ => !volatile::looks_generated(value),
        };
        if let Some(value) = page[id].attribute(key).filter(is_key) {
            all.entry(value.to_owned()).or_default().push(id);
        }
    }
    all.into_iter()
        .filter(|(_, ids)| ids.len() == 1 && is_control(&page[ids[0]]))
        .map(|(value, ids)| (value, ids[0]))
        .collect()
}

/// A field's id nearly always repeats its name, so the two are hidden together.
fn without(page: &Snapshot, key: &str) -> Snapshot {
    let mut nodes = page.nodes.clone();
    for node in &mut nodes {
        node.attributes.remove(key);
        if matches!(key, "name" | "id")
            && matches!(&*node.tag, "input" | "select" | "textarea" | "button")
        {
            node.attributes.retain(|name, _| name != "name" && name != "id");
        }
    }
    Snapshot::new(page.url.clone(), nodes)
}
