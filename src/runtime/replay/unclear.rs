//! Handles a spec sentence that the grammar cannot parse or that matches no element. Without a
//! model the replay stops. With one, the model picks from the page's possible actions or messages.

use std::cmp::Reverse;

use tenure_core::dom::{NodeId, Snapshot, changes, roles};
use tenure_core::flow::{
    Action, Click, ElementAction, OptionChoice, Step, StepFailure, UpcomingSteps,
};
use tenure_core::matcher;
use tenure_core::text::volatile::VolatileKind;
use tenure_core::text::{self, quoted};

use super::{Replay, ReplayResult};
use crate::runtime::llm::{Model, ModelQuestion};

/// The most actions that a model may take for one sentence.
const MAX_ACTIONS: usize = 6;

impl Replay<'_> {
    pub(super) async fn resolve_unclear(
        &mut self,
        step: &Step,
        sentence: &str,
        values: &[String],
        is_check: bool,
        upcoming: UpcomingSteps<'_>,
    ) -> ReplayResult<()> {
        self.finish_step(None).await?;
        let mut problem = "the sentence is unclear".to_owned();
        // Skip a sentence with a secret: its rewording would be stored for review, secret included.
        let has_secret = self.secrets().searchable().any(|each| sentence.contains(&each.value));
        if let Some(model) = self.context.project_data.model.as_deref().filter(|_| !has_secret) {
            let is_settled = match is_check {
                true => self.ask_for_check(model, step.call, sentence).await?,
                false => self.ask_for_actions(model, step, sentence, values, upcoming).await?,
            };
            if is_settled {
                self.model_resolved_lines.insert(step.call);
                return Ok(());
            }
            problem += &format!(", and {}", model.last_refusal());
        }
        let failure = StepFailure::new(step.call, sentence).because(problem);
        Err(StepFailure { is_check, is_unclear: true, ..failure }.into())
    }

    async fn ask_for_actions(
        &mut self,
        model: &Model,
        step: &Step,
        sentence: &str,
        values: &[String],
        upcoming: UpcomingSteps<'_>,
    ) -> ReplayResult<bool> {
        let mut done: Vec<String> = Vec::new();
        for _ in 0..=MAX_ACTIONS {
            let page = self.snapshot().await?;
            let mut offers = self.candidate_actions(step.call, &page, sentence, values);
            offers.retain(|offer| !done.contains(&offer.2));
            let mut options: Vec<String> = offers.iter().map(|offer| offer.2.clone()).collect();
            let mut so_far = String::new();
            if !done.is_empty() {
                so_far = format!(" Done for it so far: {}.", done.join("; "));
                options.insert(0, "Nothing more: the step is complete".to_owned());
            }
            let task = format!(
                "A step of a test reads: {sentence}\n{so_far} Which action comes next to carry out \
                that step?"
            );
            let question = ModelQuestion { task, page: &page, options };
            let Some(chosen) = model.choose(question).await else { return Ok(false) };
            let Some(index) = chosen.checked_sub(usize::from(!done.is_empty())) else {
                return Ok(true);
            };
            let (id, gesture, words) = offers.swap_remove(index);
            let target = self.locator(&page, id).await?.into();
            self.act(step, &Action::On(target, gesture), upcoming).await?;
            self.finish_step(None).await?;
            done.push(words);
        }
        Ok(false)
    }

    /// The actions that the model may pick from. Excludes destructive or payment controls that the
    /// sentence does not ask for, and values that are not in the sentence.
    fn candidate_actions(
        &self,
        call: usize,
        page: &Snapshot,
        sentence: &str,
        values: &[String],
    ) -> Vec<(NodeId, ElementAction, String)> {
        let fingerprinter = self.fingerprinter(page, "");
        let is_allowed = |id: &NodeId| {
            let node = &page[*id];
            roles::is_control(&node.role)
                && !node.unseen
                && node.tag != "option"
                && matcher::is_risk_requested(&page.label(*id), sentence)
                && self.check_anchors(call, page, *id).is_ok()
        };
        let mut offers = Vec::new();
        for id in page.ids().filter(is_allowed) {
            let (role, element) = (&page[id].role, fingerprinter.describe_in_context(id));
            let mut offer = |gesture, words| offers.push((id, gesture, words));
            if page[id].tag == "select" {
                for value in values {
                    let select =
                        ElementAction::Select(vec![OptionChoice::ValueOrLabel(value.clone())]);
                    offer(select, format!("Select {} in {element}", quoted(value)));
                }
            } else if roles::takes_input(role) && !roles::is_checkable(role) {
                for value in values {
                    let fill = ElementAction::Fill(value.clone());
                    offer(fill, format!("Fill {element} with {}", quoted(value)));
                }
            } else {
                offer(ElementAction::Click(Click::default()), format!("Click {element}"));
            }
        }
        let said = text::words(sentence);
        offers.sort_by_cached_key(|each| Reverse(text::words(&each.2).intersection(&said).count()));
        offers
    }

    /// Offers only messages that appeared after the last action, since no others can confirm it.
    async fn ask_for_check(
        &mut self,
        model: &Model,
        line: usize,
        sentence: &str,
    ) -> ReplayResult<bool> {
        let page = self.snapshot().await?;
        let Some(last) = self.steps.last() else { return Ok(false) };
        let mut news = changes::new_messages(&last.effect.before, &page);
        news.retain(|message| self.stable_text_match(&message.text, |_| false).is_some());
        let options = news.iter().map(|message| {
            format!("The page shows {}", quoted(&text::excerpt(&message.text, 100)))
        });
        let task = format!(
            "A test expects: {sentence}\nWhich observation shows that this is true? Decline if \
            none does."
        );
        let question = ModelQuestion { task, page: &page, options: options.collect() };
        let Some(message) = model.choose(question).await.map(|index| &news[index]) else {
            return Ok(false);
        };
        let wording =
            self.stable_text_match(&message.text, |token| token.kind != VolatileKind::Amount);
        let Some(wording) = wording else { return Ok(false) };
        let Some(check) = self.visibility_check(&page, message, wording).await? else {
            return Ok(false);
        };
        self.run_spec_check(line, &check.map(|located| located.locator.clone().into()), true)
            .await?;
        Ok(true)
    }
}
