//! Repairs a control that has moved into a menu, by inserting a statement that opens the menu.

use serde_json::json;
use tenure_core::dom::NodeId;
use tenure_core::locator::Locator;
use tenure_core::text::{js, pattern};

use super::Assistant;
use crate::commands::heal::PageResult;
use crate::commands::heal::diagnose::{BreakContext, new_locators};
use crate::commands::heal::healer::Healer;
use crate::commands::heal::state::{Repair, call_key};
use crate::runtime::chain::is_chain;
use crate::runtime::playwright::{LocatorCall, WorkerConnection};
use crate::syntax::source::{LocatorEdit, Splice};

impl Healer<'_> {
    /// The `await` that starts the call's statement. A chain's tool call has none.
    pub(super) fn opener_insertion_point(&self, call: &LocatorCall) -> Option<Splice> {
        let place = call.stack.first().filter(|place| !is_chain(&place.file))?;
        let file = self.context.sources.get(&place.file)?;
        let before = &file.text[..file.offset(place)?];
        let statement = pattern!(r"(?m)(?:^[ \t]*|[;{] )(await)\s[^;]*\z").captures_iter(before);
        let start = statement.last()?.get(1)?.start();
        let later = pattern!(r"(?m)^[ \t]*(await)\s").captures_iter(&before[start..]).last();
        let start = start + later.and_then(|found| found.get(1)).map_or(0, |later| later.start());
        // In a body without braces or in an argument, a new statement would displace the old one.
        let is_lone = pattern!(r"(?:\b(?:if|for|while)\b[^\n;]*\)|\belse|\bdo|=>|[(\[,=])\s*\z");
        let code = pattern!(r"(?m)(^|\s)//.*$").replace_all(&before[..start], "");
        let range = start..start + "await".len();
        let place = Splice { file: file.path.clone(), range, text: String::new() };
        (!is_lone.is_match(&code)).then_some(place)
    }

    /// Opens the menu if an earlier test or pass found that this statement needs it.
    pub(super) async fn reuse_opener(
        &self,
        worker: &mut WorkerConnection,
        broken: &BreakContext<'_>,
    ) -> PageResult<bool> {
        let place = self.opener_insertion_point(broken.call);
        let is_here = |repair: &&Repair| {
            repair.opener.is_some()
                && place.as_ref().is_some_and(|place| place.overlaps(&repair.changes()[0].splice))
        };
        let Some(known) = self.state().repairs.iter().find(is_here).cloned() else {
            return Ok(false);
        };
        // On this page the same locator may find a control that does more than open.
        let local = known.opener.as_ref().and_then(|opener| opener.split_by_frame().pop());
        let found = worker.query(broken.snapshot, local.as_slice()).await?;
        match broken.snapshot.node_ids(&found.concat())[..] {
            [id] if broken.case.is_disclosure_control(id) => {
                self.click_opener(worker, broken.call, known).await
            }
            _ => Ok(false),
        }
    }

    pub(super) async fn try_opener(
        &self,
        worker: &mut WorkerConnection,
        broken: &BreakContext<'_>,
        id: NodeId,
        assistant: Assistant,
    ) -> PageResult<bool> {
        let BreakContext { call, segment, snapshot, case, .. } = *broken;
        let parameters = call.chain.parameter_values();
        let mut candidates = Vec::from_iter(assistant.locator.clone());
        candidates.extend(new_locators(call, snapshot, id, &parameters));
        let own = worker.first_unique(snapshot, &candidates, id).await?;
        let Some((local, place)) = own.zip(self.opener_insertion_point(call)) else {
            return Ok(false);
        };
        let (opener, features) = (segment.before.join(&local), case.fingerprinter.features(id));
        let Some(change) = self.opener_statement(&opener, place) else { return Ok(false) };
        let element = features.describe();
        let id = self.repair_id(&change, &format!("{} {element}", call.locator), &parameters);
        if self.rejected.contains(&id) {
            return Ok(false);
        }
        let name = &assistant.name;
        let repair = Repair {
            element,
            role: features.role,
            reason: format!("{name} chose this menu, and opening it revealed the control"),
            confidence: 0.5,
            opener: Some(opener),
            held_because: assistant.review_reason.clone(),
            ..Repair::new(id, vec![vec![change]], call)
        };
        self.click_opener(worker, call, repair).await
    }

    /// Builds the statement that clicks `opener`, in the file's quotes, line ends and indentation.
    fn opener_statement(&self, opener: &Locator, place: Splice) -> Option<LocatorEdit> {
        let file = self.context.sources.get(&place.file)?;
        let (before, after) = file.text.split_at(place.range.start);
        let margin = before.rsplit('\n').next().filter(|margin| margin.trim().is_empty());
        let gap = margin.map_or(" ".to_owned(), |margin| {
            format!("{}{margin}", if file.text.contains("\r\n") { "\r\n" } else { "\n" })
        });
        let receiver = pattern!(
            r"\Aawait\s+((?:this\.)?\w*[pP]age)\s*\.\s*(?:getBy|locator|click|fill|check)"
        );
        let usual = if after.starts_with("await this.") { "this.page" } else { "page" };
        let page = receiver.captures(after).map_or(usual.to_owned(), |found| found[1].to_owned());
        let mark =
            if pattern!(r#"(?:from\s*|require\()""#).is_match(&file.text) { '"' } else { '\'' };
        let quote = |text: &str| format!("{mark}{}{mark}", js::escape_for_quote(mark, text));
        let text =
            format!("await {page}.{}.click();{gap}await", opener.to_call_chain(&quote, &quote));
        Some(LocatorEdit::from_splice(Splice { text, ..place }))
    }

    async fn click_opener(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        repair: Repair,
    ) -> PageResult<bool> {
        let selector = repair.opener.as_ref().map(|opener| worker.selector(opener));
        self.pending_openers.borrow_mut().insert(call_key(call), repair);
        worker.request(json!({ "type": "open", "selector": selector })).await
    }

    /// Runs after the call has ended. Keeps the repair only if the control was then found.
    pub fn finish_opener(&self, call: &LocatorCall, has_helped: bool) {
        let pending = self.pending_openers.borrow_mut().remove(&call_key(call));
        let Some(mut repair) = pending.filter(|_| has_helped) else { return };
        let repairs = &mut self.state_mut().repairs;
        match repairs.iter_mut().find(|known| known.choices == repair.choices) {
            Some(known) => drop(known.needed_by.insert(call.test.clone())),
            None => {
                repair.needed_by.insert(call.test.clone());
                repairs.push(repair);
            }
        }
    }
}
