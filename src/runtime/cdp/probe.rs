//! Loads `js/page/probe.js` into each document, and asks it about elements across frames.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tenure_core::dom::{ElementHandle, Node, Snapshot};
use tenure_core::flow::Point;
use tenure_core::locator::Locator;
use tenure_core::text::volatile::BrowserTime;

use super::{BrowserError, BrowserResult, Page};

const ENGINE_ADAPTER: &str = include_str!("../../../js/page/engine.js");
const PROBE: &str = include_str!("../../../js/page/probe.js");

/// Limits recursion, since a frame may embed itself.
const MAX_FRAME_DEPTH: usize = 8;

/// The functions that the adapter needs, and that not every version of the engine exports.
const ENGINE_INTERNALS: [&str; 6] = [
    "beginAriaCaches",
    "endAriaCaches",
    "elementText",
    "getAriaRole",
    "getElementAccessibleName",
    "normalizeWhiteSpace",
];

/// A function that takes the probe's options and returns `{ engine, probe }` for its document.
/// `engine` is the source of Playwright's selector engine.
pub fn probe_loader(engine: &str) -> String {
    let internals = ENGINE_INTERNALS
        .map(|name| format!("{name}: typeof {name} === 'function' && {name}"))
        .join(", ");
    format!(
        "(options) => {{
          const [exported, internals] = (() => {{
            const module = {{}};
            {engine}
            ;return [module.exports.InjectedScript, {{ {internals} }}];
          }})();
          {ENGINE_ADAPTER}
          {PROBE}
          const engine = createEngine(exported, internals, options.testIdAttribute);
          return {{ engine, probe: createProbe(engine, options) }};
        }}"
    )
}

pub(super) struct Probes {
    loader: String,
    /// Indexed by [`ElementHandle::context`].
    documents: Vec<Document>,
    current: HashMap<String, i64>,
}

#[derive(Clone, Copy)]
struct Document {
    world: i64,
    /// The iframe that shows it.
    owner: Option<ElementHandle>,
}

impl Probes {
    pub fn new(engine: &str) -> Self {
        Self { loader: probe_loader(engine), documents: Vec::new(), current: HashMap::new() }
    }

    pub fn for_another_page(&self) -> Self {
        Self { loader: self.loader.clone(), documents: Vec::new(), current: HashMap::new() }
    }
}

/// The state of one element.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ElementState {
    pub visible: bool,
    pub enabled: bool,
    pub checked: Option<bool>,
    pub text: String,
    pub value: Option<String>,
    /// Clicks go through it, to whatever is behind.
    pub ignores_pointer: bool,
    pub is_behind_dialog: bool,
    pub is_password: bool,
    /// The field is in a form that only reads data, and Enter would submit it.
    pub is_search: bool,
}

impl Page {
    /// The probe id for a frame's current document. Loads the probe if necessary.
    async fn document(&self, frame: &str, owner: Option<ElementHandle>) -> BrowserResult<i64> {
        let is_replaced = self.tracker().navigated_frames.remove(frame);
        if is_replaced {
            self.probes.borrow_mut().current.remove(frame);
        }
        if let Some(context) = self.probes.borrow().current.get(frame) {
            return Ok(*context);
        }
        let params = json!({ "frameId": frame, "worldName": "tenure" });
        let created = self.session.send("Page.createIsolatedWorld", params).await?;
        let world = created["executionContextId"].as_i64().ok_or(BrowserError::Stale)?;
        let context = self.probes.borrow().documents.len() as i64;
        let options = json!({ "context": context, "testIdAttribute": self.test_id_attribute });
        let script = format!(
            "{{ const loaded = ({})({options});
                globalThis.engine = loaded.engine;
                (globalThis.probes ??= {{}})[{context}] = loaded.probe;
                undefined }}",
            self.probes.borrow().loader
        );
        self.evaluate(Some(world), &script).await?;
        let mut probes = self.probes.borrow_mut();
        probes.documents.push(Document { world, owner });
        probes.current.insert(frame.to_owned(), context);
        Ok(context)
    }

    async fn main_document(&self) -> BrowserResult<i64> {
        self.document(&self.target, None).await
    }

    /// The element's CDP remote object id.
    pub(super) async fn object_id(&self, element: ElementHandle) -> BrowserResult<Value> {
        let arguments = json!([element.element]);
        let mut object = self.evaluate_probe(element.context, "element", arguments, false).await?;
        Ok(object["objectId"].take())
    }

    /// The element at a point of the window, and where in it that point is.
    pub async fn element_at(&self, (x, y): Point) -> BrowserResult<Option<(ElementHandle, Point)>> {
        let context = self.main_document().await?;
        let found: Option<(u32, Point)> =
            self.call_probe(context, "elementAt", json!([x, y])).await?;
        Ok(found.map(|(element, position)| (ElementHandle { context, element }, position)))
    }

    async fn iframe_document(&self, iframe: ElementHandle) -> BrowserResult<i64> {
        let element = json!({ "objectId": self.object_id(iframe).await? });
        let described = self.session.send("DOM.describeNode", element).await?;
        let frame = described["node"]["frameId"].as_str();
        let frame = frame.ok_or(BrowserError::NotReady("it is not a frame".to_owned()))?;
        self.document(frame, Some(iframe)).await
    }

    async fn evaluate_probe(
        &self,
        context: i64,
        method: &str,
        arguments: Value,
        by_value: bool,
    ) -> BrowserResult<Value> {
        let world = self.probes.borrow().documents[context as usize].world;
        // Chromium reuses execution context ids, so the probe's own id is checked as well.
        let expression = format!(
            "if (!globalThis.probes?.[{context}]) throw 'stale'; \
                probes[{context}].{method}(...{arguments})"
        );
        let result = self.evaluate_raw(Some(world), &expression, by_value).await;
        if matches!(result, Err(BrowserError::Stale)) {
            self.probes.borrow_mut().current.retain(|_, current| *current != context);
        }
        result
    }

    pub(super) async fn call_probe<T: DeserializeOwned>(
        &self,
        context: i64,
        method: &str,
        arguments: Value,
    ) -> BrowserResult<T> {
        let reply =
            self.evaluate_probe(context, "callAsJson", json!([method, arguments]), true).await?;
        serde_json::from_str(reply["value"].as_str().unwrap_or("null"))
            .map_err(|error| BrowserError::Rejected(format!("{method}: {error}")))
    }

    pub(super) async fn call_main_probe<T: DeserializeOwned>(
        &self,
        method: &str,
        arguments: Value,
    ) -> BrowserResult<T> {
        self.call_probe(self.main_document().await?, method, arguments).await
    }

    /// The iframes that an element is in, innermost first.
    pub(super) fn iframes_around(&self, element: ElementHandle) -> Vec<ElementHandle> {
        let probes = self.probes.borrow();
        let owner = |inner: &ElementHandle| probes.documents[inner.context as usize].owner;
        std::iter::successors(owner(&element), owner).collect()
    }

    /// Whether the engine's private API still works the way the adapter uses it.
    pub async fn self_test(&self) -> BrowserResult<()> {
        let context = self.main_document().await?;
        let world = self.probes.borrow().documents[context as usize].world;
        self.evaluate(Some(world), "engine.selfTest()").await.map(drop)
    }

    /// The page with the content of each frame under its iframe.
    pub async fn snapshot(&self) -> BrowserResult<Snapshot> {
        let mut nodes: Vec<Node> = self.call_main_probe("snapshot", json!([])).await?;
        let mut index = 0;
        while let Some(node) = nodes.get(index) {
            index += 1;
            let depth = node.depth + 1;
            let iframe = node.handle.filter(|_| node.role == "iframe" && !node.unseen);
            let is_shallow =
                |iframe: &ElementHandle| self.iframes_around(*iframe).len() < MAX_FRAME_DEPTH;
            let Some(iframe) = iframe.filter(is_shallow) else { continue };
            let content = async {
                let context = self.iframe_document(iframe).await?;
                self.call_probe::<Vec<Node>>(context, "snapshot", json!([])).await
            };
            match content.await {
                Ok(mut content) => {
                    content.iter_mut().for_each(|node| node.depth += depth);
                    nodes.splice(index..index, content);
                }
                Err(BrowserError::Fatal(error)) => return Err(error.into()),
                // A frame that is just loading is empty for now.
                Err(error) => tracing::debug!(?error, "a frame is left out of the snapshot"),
            }
        }
        Ok(Snapshot::new(self.url(), nodes))
    }

    /// Every element that `locator` finds now.
    pub async fn query(&self, locator: &Locator) -> BrowserResult<Vec<ElementHandle>> {
        let mut context = self.main_document().await?;
        let mut found: Vec<ElementHandle> = Vec::new();
        for (depth, link) in locator.split_by_frame().iter().enumerate() {
            match found[..] {
                _ if depth == 0 => {}
                [iframe] => context = self.iframe_document(iframe).await?,
                [] => break,
                _ => {
                    let problem = format!("its frame locator matches {} frames", found.len());
                    return Err(BrowserError::NotReady(problem));
                }
            }
            let selector = link.to_selector(&self.test_id_attribute);
            let numbers: Vec<u32> = self.call_probe(context, "query", json!([selector])).await?;
            found = numbers.into_iter().map(|element| ElementHandle { context, element }).collect();
        }
        Ok(found)
    }

    pub async fn inspect(&self, element: ElementHandle) -> BrowserResult<ElementState> {
        self.call_probe(element.context, "inspect", json!([element.element])).await
    }

    pub async fn visible_ancestor(
        &self,
        hidden: ElementHandle,
    ) -> BrowserResult<Option<ElementHandle>> {
        let ElementHandle { context, element } = hidden;
        let found: Option<u32> =
            self.call_probe(context, "visibleAncestor", json!([element])).await?;
        Ok(found.map(|element| ElementHandle { context, element }))
    }

    pub async fn focused(&self, page: &Snapshot) -> BrowserResult<Option<ElementHandle>> {
        let mut context = self.main_document().await?;
        loop {
            let element: Option<u32> = self.call_probe(context, "focused", json!([])).await?;
            let handle = element.map(|element| ElementHandle { context, element });
            let node = handle.and_then(|handle| page.find_handle(handle));
            match handle.filter(|_| node.is_some_and(|id| page[id].role == "iframe")) {
                Some(iframe) => context = self.iframe_document(iframe).await?,
                None => return Ok(handle),
            }
        }
    }

    pub async fn title(&self) -> BrowserResult<String> {
        self.call_main_probe("title", json!([])).await
    }

    pub async fn today(&self) -> BrowserResult<BrowserTime> {
        self.call_main_probe("today", json!([])).await
    }

    /// Redacts these values wherever the page shows them. This changes the page permanently.
    pub async fn redact(&self, values: &[String]) -> BrowserResult<()> {
        self.snapshot().await?;
        let documents: Vec<i64> = self.probes.borrow().current.values().copied().collect();
        for context in documents {
            match self.call_probe::<()>(context, "redact", json!([values])).await {
                Ok(()) | Err(BrowserError::Stale) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

/// One document of a page, as the core sees it.
pub struct CdpFrame<'a> {
    pub page: &'a Page,
    /// Any element of the document.
    pub near: ElementHandle,
}

impl tenure_core::page::Page for CdpFrame<'_> {
    type Error = BrowserError;

    async fn query(&mut self, locators: &[Locator]) -> BrowserResult<Vec<Vec<ElementHandle>>> {
        let Self { page, near } = *self;
        let selectors: Vec<String> =
            locators.iter().map(|locator| locator.to_selector(&page.test_id_attribute)).collect();
        let found: Vec<Vec<u32>> =
            page.call_probe(near.context, "queryEach", json!([selectors])).await?;
        let handles = |numbers: Vec<u32>| {
            numbers.into_iter().map(|element| ElementHandle { element, ..near }).collect()
        };
        Ok(found.into_iter().map(handles).collect())
    }
}
