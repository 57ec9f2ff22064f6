//! A control that has moved behind a menu gets one more statement, which opens that menu.

use serde_json::json;
use tenure_core::dom::NodeId;
use tenure_core::locator::Locator;
use tenure_core::locator_gen::Chooser;
use tenure_core::text::{js, pattern};

use super::Adviser;
use crate::commands::heal::diagnose::Scene;
use crate::commands::heal::healer::Healer;
use crate::commands::heal::repair::{Repair, use_key};
use crate::runtime::playwright::{Fault, Line, Usage};
use crate::syntax::source::{Change, Splice};

const MOST_CANDIDATES: usize = 40;

impl Healer<'_> {
    /// The `await` that the use's statement begins with. A chain's tool call has none.
    pub(super) fn place_to_open(&self, usage: &Usage) -> Option<Splice> {
        let place =
            usage.stack.first().filter(|place| !crate::runtime::chain::is_chain(&place.file))?;
        let file = self.witness.sources.get(&place.file)?;
        let before = &file.text[..file.offset(place)?];
        let statement = pattern!(r"(?m)(?:^[ \t]*|[;{] )(await)\s[^;]*\z")
            .captures_iter(before)
            .last()?
            .get(1)?;
        let later = pattern!(r"(?m)^[ \t]*(await)\s")
            .captures_iter(&before[statement.start()..])
            .last()
            .and_then(|found| found.get(1));
        let start = statement.start() + later.map_or(0, |later| later.start());
        // Before a lone body or an argument, a new statement would take the old one's place.
        let is_lone = pattern!(r"(?:\b(?:if|for|while)\b[^\n;]*\)|\belse|\bdo|=>|[(\[,=])\s*\z");
        let code = pattern!(r"(?m)(^|\s)//.*$").replace_all(&before[..start], "");
        if is_lone.is_match(&code) {
            return None;
        }
        Some(Splice {
            file: file.path.clone(),
            range: start..start + "await".len(),
            text: String::new(),
        })
    }

    /// Another test or pass meets a statement that is known to need it.
    pub(super) async fn open_again(
        &self,
        line: &mut Line,
        scene: &Scene<'_>,
    ) -> Result<bool, Fault> {
        let place = self.place_to_open(scene.usage);
        let is_here = |repair: &&Repair| {
            repair.opener.is_some()
                && place.as_ref().is_some_and(|place| place.overlaps(&repair.changes()[0].splice))
        };
        let Some(known) = self.findings.borrow().repairs.iter().find(is_here).cloned() else {
            return Ok(false);
        };
        // On this page the same locator may find a control that does more than open.
        let local = known.opener.as_ref().and_then(|opener| opener.by_frame().pop());
        let found = line.query(scene.view, local.as_slice()).await?;
        match scene.view.ids(&found.concat())[..] {
            [id] if scene.case.only_discloses(id) => {
                self.click_to_open(line, scene.usage, known).await
            }
            _ => Ok(false),
        }
    }

    pub(super) async fn open(
        &self,
        line: &mut Line,
        scene: &Scene<'_>,
        id: NodeId,
        adviser: Adviser,
    ) -> Result<bool, Fault> {
        let Scene { usage, framed, view, case } = *scene;
        let parameters = usage.chain.parameters();
        let chooser = Chooser {
            page: &view.page,
            test_id_attribute: &usage.test_id_attribute,
            typed: &parameters,
        };
        let fresh =
            chooser.for_action(id).into_iter().take(MOST_CANDIDATES).map(|each| each.locator);
        let candidates: Vec<Locator> = adviser.locator.clone().into_iter().chain(fresh).collect();
        let found = line.query(view, &candidates).await?;
        let own = candidates
            .iter()
            .zip(found)
            .find(|(_, numbers)| numbers.len() == 1 && view.ids(numbers) == [id]);
        let Some(((local, _), place)) = own.zip(self.place_to_open(usage)) else {
            return Ok(false);
        };
        let (opener, look) = (framed.before.join(local), case.painter.look(id));
        let Some(change) = self.statement(&opener, place) else { return Ok(false) };
        let id = self.id(&change, &format!("{} {}", usage.locator, look.phrase()), &parameters);
        if self.rejected.contains(&id) {
            return Ok(false);
        }
        let repair = Repair {
            element: look.phrase(),
            role: look.role,
            reason: format!("{} took the control to be behind it, and it was", adviser.name),
            confidence: 0.5,
            opener: Some(opener),
            adviser: Some(adviser),
            ..Repair::new(id, vec![vec![change]], usage)
        };
        self.click_to_open(line, usage, repair).await
    }

    /// In the file's own quotes, line ends and indentation.
    fn statement(&self, opener: &Locator, place: Splice) -> Option<Change> {
        let file = self.witness.sources.get(&place.file)?;
        let (before, after) = file.text.split_at(place.range.start);
        let margin = before.rsplit('\n').next().filter(|margin| margin.trim().is_empty());
        let gap = margin.map_or(" ".to_owned(), |margin| {
            format!("{}{margin}", if file.text.contains("\r\n") { "\r\n" } else { "\n" })
        });
        let named = pattern!(
            r"\Aawait\s+((?:this\.)?\w*[pP]age)\s*\.\s*(?:getBy|locator|click|fill|check)"
        )
        .captures(after);
        let page = named
            .as_ref()
            .map_or(if after.starts_with("await this.") { "this.page" } else { "page" }, |found| {
                &found[1]
            });
        let mark =
            if pattern!(r#"(?:from\s*|require\()""#).is_match(&file.text) { '"' } else { '\'' };
        let quote = |text: &str| format!("{mark}{}{mark}", js::between(mark, text));
        Some(Change::beside_locators(Splice {
            text: format!("await {page}.{}.click();{gap}await", opener.calls(&quote, &quote)),
            ..place
        }))
    }

    async fn click_to_open(
        &self,
        line: &mut Line,
        usage: &Usage,
        repair: Repair,
    ) -> Result<bool, Fault> {
        let selector = repair.opener.as_ref().map(|opener| line.selector(opener));
        self.openings.borrow_mut().insert(use_key(usage), repair);
        line.ask(json!({ "ask": "open", "selector": selector })).await
    }

    /// After the use has ended. An opening counts only if the control was then found.
    pub(in crate::commands::heal) fn settle_opening(&self, usage: &Usage, has_helped: bool) {
        let Some(mut repair) =
            self.openings.borrow_mut().remove(&use_key(usage)).filter(|_| has_helped)
        else {
            return;
        };
        let repairs = &mut self.findings.borrow_mut().repairs;
        match repairs.iter_mut().find(|known| known.choices == repair.choices) {
            Some(known) => drop(known.needed_by.insert(usage.test.clone())),
            None => {
                repair.needed_by.insert(usage.test.clone());
                repairs.push(repair);
            }
        }
    }
}
